"""Export files and tables, as people have them, read into tasks."""
