"""The reference text of tools and actions, for SAPHelp and for docs/tools.md."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from adt_core import Effect, Policy
from adt_mcp.catalog import Catalog
from adt_mcp.declare import Action, Parameter
from adt_mcp.schema import Json, type_schema
from adt_mcp.tools import Tool

_COMMON = """\
Every tool also takes `system`, where several are configured, and `page`, to get the rest of a
long result by repeating the call. Parameter names are read in any letter case, with or without
underscores. A blank value counts as left out, and a parameter of another action is ignored,
with a remark. `reviewToken` and `accept` answer a request for confirmation."""


def overview(offered: Mapping[Tool, Sequence[Action]]) -> str:
    lines = [
        f"- {tool.name}: {tool.description} ({', '.join(action.name for action in actions)})"
        for tool, actions in offered.items()
    ]
    return "\n".join([*lines, "", _COMMON])


def tool_reference(tool: Tool, actions: Sequence[Action]) -> str:
    return "\n\n".join([f"## {tool.name}", tool.description, *map(action_reference, actions)])


def action_reference(action: Action) -> str:
    needs = "" if action.needs is Effect.READ else f"Effect: {str(action.needs.name).lower()}."
    aliases = f"Also accepted as: {', '.join(action.aliases)}." if action.aliases else ""
    rows = ["| Parameter | Type | Default | Meaning |", "|---|---|---|---|"]
    table = "\n".join([*rows, *map(_row, action.parameters)]) if action.parameters else ""
    example = json.dumps(example_arguments(action), ensure_ascii=False)
    sections = [f"### {action.id}", action.doc, f"{needs} {aliases}".strip(), table]
    return "\n\n".join([*filter(None, sections), f"```json\n{example}\n```"])


def example_arguments(action: Action) -> dict[str, object]:
    tool = action.tool
    chosen = {} if action.name == tool.default else {tool.selector: action.name}
    return {**chosen, **action.example}


def page() -> str:
    """The whole of docs/tools.md."""
    offered = Catalog([Policy.permissive()]).offered
    head = (
        f"# Tools\n\nGenerated from the action declarations by `uv run nox -s docs`.\n\n{_COMMON}"
    )
    return "\n\n".join([head, *(tool_reference(*entry) for entry in offered.items())]) + "\n"


def _row(parameter: Parameter) -> str:
    default = "" if parameter.default is None else "required"
    if default and not parameter.required:
        default = f"`{json.dumps(parameter.default)}`"
    meaning = f"{parameter.doc} {parameter.more}".strip().replace("|", "\\|")
    return f"| `{parameter.name}` | {_type(type_schema(parameter.type))} | {default} | {meaning} |"


def _type(schema: Json) -> str:
    if "enum" in schema:
        return ", ".join(f"`{option}`" for option in schema["enum"])
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    if "properties" in schema:
        return f"{{{', '.join(schema['properties'])}}}"
    return str(schema["type"])


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(page(), "utf-8")
