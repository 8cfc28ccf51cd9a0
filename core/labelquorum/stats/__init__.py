"""Statistics on plain arrays. Nothing here knows Label Studio."""
