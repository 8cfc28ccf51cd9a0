"""The report: its data, and its HTML, JSON and CSV forms."""
