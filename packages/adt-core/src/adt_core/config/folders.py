"""Where the toolkit's own files are."""

import os
from pathlib import Path

import platformdirs

APP = "adt-mcp"


def home(kind: str) -> Path:
    """The user's folder for `config`, `state` or `cache`. ADT_MCP_HOME moves all three."""
    if root := os.environ.get("ADT_MCP_HOME"):
        return Path(root).expanduser() / ("" if kind == "config" else kind)
    return Path(getattr(platformdirs.PlatformDirs(APP, appauthor=False), f"user_{kind}_dir"))
