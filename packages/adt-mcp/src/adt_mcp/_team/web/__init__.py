"""Serving over HTTP: the MCP endpoint, who may use it, and the port that it shares."""
