"""Agreement, error bounds and consensus."""
