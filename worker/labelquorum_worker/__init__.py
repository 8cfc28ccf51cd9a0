"""Label Studio gateway, jobs, sync and store."""
