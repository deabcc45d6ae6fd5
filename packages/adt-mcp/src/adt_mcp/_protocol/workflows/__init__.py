"""Prompts and skills. The server imports only `handlers`; the rest is loaded on use."""
