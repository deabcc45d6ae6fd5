"""The MCP protocol: the server, its stdio transport, prompts and resources."""
