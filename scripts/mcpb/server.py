"""The start of the server in the MCP bundle."""

import os
from pathlib import Path

from adt_mcp.cli import main

# Agents may write files under the working directory, so that must not be the bundle's own code.
folder = Path.home() / "adt-mcp-files"
folder.mkdir(exist_ok=True)
os.chdir(folder)
raise SystemExit(main())
