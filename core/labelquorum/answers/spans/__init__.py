"""Stretches of text, sound, a time series or a video."""
