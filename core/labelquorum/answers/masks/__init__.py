"""Brush masks, bitmasks and polygons."""
