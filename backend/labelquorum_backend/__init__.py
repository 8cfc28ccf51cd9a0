"""ML backend routes, pages, command line and demo."""
