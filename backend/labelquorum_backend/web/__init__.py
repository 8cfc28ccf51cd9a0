"""The HTTP server: the ML backend protocol, the pages, the JSON API and metrics."""
