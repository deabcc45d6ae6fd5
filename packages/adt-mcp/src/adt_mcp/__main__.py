"""Lets `python -m adt_mcp` stand in for `adt-mcp`."""

from adt_mcp.cli import main

raise SystemExit(main())
