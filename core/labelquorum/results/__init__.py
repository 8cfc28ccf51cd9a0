"""Label Studio configs, exports and results, to and from typed values."""
