"""An MCP server that lets AI agents work on ABAP through the adt-core SDK."""
