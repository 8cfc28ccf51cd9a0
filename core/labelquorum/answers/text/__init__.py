"""Typed text: transcripts, free wording and remarks."""
