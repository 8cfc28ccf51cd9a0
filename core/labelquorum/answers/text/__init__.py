"""Free text, merged word by word."""
