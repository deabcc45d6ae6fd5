"""The MCP endpoint over HTTP: its routes, authentication and limits."""
