"""The reference text of tools and actions, for SAPHelp and for docs/tools.md."""

import json
import typing
from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_mcp._dispatch.catalog import Catalog
from adt_mcp._dispatch.schema import Json, type_schema
from adt_mcp.declare import Action, Parameter, parameters_of
from adt_mcp.tools import Tool

COMMON_PARAMETERS = """\
Every tool also takes `system`, where several are configured, and `page`, to get the rest of a
long result by repeating the call. Parameter names are read in any letter case, with or without
underscores. A blank value counts as left out, and a parameter of another action is ignored,
with a remark. `reviewToken` and `accept` answer a request for confirmation."""


def help_text(catalog: Catalog, tool_name: str | None, action_name: str | None) -> str:
    """The answer of SAPHelp. `tool_name` may name the action too, as in SAPWrite.update."""
    if not tool_name:
        if action_name:
            raise InvalidInput("Name the tool of that action too.")
        return overview(catalog.offered, catalog.permitted)
    tool_name, _, suffix = tool_name.partition(".")
    tool, name = catalog.tool(tool_name), action_name or suffix
    offered = catalog.permitted.get(tool, [])
    chosen = [catalog.action(tool, name)] if name else offered
    if not chosen or chosen[0] not in offered:
        raise InvalidInput(f"The configuration does not permit {tool.name} {name}".strip() + ".")
    return tool_reference(tool, chosen)


def overview(offered: Mapping[Tool, Sequence[Action]], permitted: Iterable[Tool] = ()) -> str:
    lines = [
        f"- {tool.name}: {tool.description} ({', '.join(action.name for action in actions)})"
        for tool, actions in offered.items()
    ]
    if unlisted := ", ".join(tool.name for tool in permitted if tool not in offered):
        lines.append(f"Permitted, but not listed with ADT_MCP_TOOLS=core: {unlisted}.")
    return "\n".join([*lines, "", COMMON_PARAMETERS])


def tool_reference(tool: Tool, actions: Sequence[Action]) -> str:
    return "\n\n".join([f"## {tool.name}", tool.description, *map(action_reference, actions)])


def action_reference(action: Action) -> str:
    needs = "" if action.needs is Effect.READ else f"Effect: {str(action.needs.name).lower()}."
    aliases = _also(action.aliases)
    rows = ["| Parameter | Type | Default | Meaning |", "|---|---|---|---|"]
    table = "\n".join([*rows, *_rows(action.parameters)]) if action.parameters else ""
    example = json.dumps(example_arguments(action), ensure_ascii=False)
    sections = [f"### {action.id}", action.doc, f"{needs} {aliases}".strip(), table]
    return "\n\n".join([*filter(None, sections), f"```json\n{example}\n```"])


def example_arguments(action: Action) -> dict[str, object]:
    tool = action.tool
    chosen = {} if action.name == tool.default else {tool.selector: action.name}
    return {**chosen, **action.example}


def _also(aliases: Sequence[str]) -> str:
    return f"Also accepted as: {', '.join(aliases)}." if aliases else ""


def _rows(parameters: Iterable[Parameter], prefix: str = "") -> Iterator[str]:
    """A row for each parameter, followed by those of its members."""
    for parameter in parameters:
        name = prefix + parameter.name
        yield _row(name, parameter)
        is_list = typing.get_origin(parameter.type) is list
        member = typing.get_args(parameter.type)[0] if is_list else parameter.type
        if attrs.has(member):
            yield from _rows(parameters_of(member), f"{name}[]." if is_list else f"{name}.")


def _row(name: str, parameter: Parameter) -> str:
    default = "" if parameter.default is None else "required"
    if default and not parameter.required:
        default = f"`{json.dumps(parameter.default)}`"
    words = (parameter.doc, parameter.more, _also(parameter.aliases))
    meaning = " ".join(filter(None, words)).replace("|", "\\|")
    return f"| `{name}` | {_type(type_schema(parameter.type))} | {default} | {meaning} |"


def _type(schema: Json) -> str:
    if "enum" in schema:
        return ", ".join(f"`{option}`" for option in schema["enum"])
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    return str(schema["type"])
