"""The choice between JSON and text, for the actions that can answer in both."""

from typing import Literal

from adt_mcp.declare import arg, arguments

DEFAULT_FORMAT = "Default: json over MCP, and text on the command line."


@arguments
class Shaped:
    """An action that answers with `Reply.or_json`. The dispatcher picks one of the two forms."""

    format: Literal["json", "text"] | None = arg("", default=None, hidden=True, more=DEFAULT_FORMAT)
