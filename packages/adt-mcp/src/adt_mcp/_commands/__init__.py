"""The subcommands of `adt-mcp`."""
