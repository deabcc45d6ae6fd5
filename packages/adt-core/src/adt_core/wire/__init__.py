"""Requests, replies and their encodings. Pure."""
