"""Searching source text by reading it, which works on every system."""
