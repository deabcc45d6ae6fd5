"""A server that several callers share: HTTP, access rights and the web admin."""
