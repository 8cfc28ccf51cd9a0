"""A real Label Studio with sample projects, started on this machine. The tests start theirs the same way."""
