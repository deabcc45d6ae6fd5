"""Writes docs/tools.md from the declarations of the actions."""

import sys
from pathlib import Path

from adt_core import Policy
from adt_mcp._dispatch.catalog import Catalog
from adt_mcp._dispatch.reference import COMMON_PARAMETERS, tool_reference

_HEAD = "# Tools\n\nGenerated from the action declarations by `uv run nox -s docs`."


def page() -> str:
    offered = Catalog([Policy.permissive()]).offered
    sections = (tool_reference(*entry) for entry in offered.items())
    return "\n\n".join([_HEAD, COMMON_PARAMETERS, *sections]) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(page(), "utf-8")
