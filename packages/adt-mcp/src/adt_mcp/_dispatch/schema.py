"""The published form of a tool: flat, with one plain type per property, as all clients take it."""

import typing
from collections.abc import Collection, Sequence
from typing import Any, Literal

import attrs

from adt_mcp._dispatch.settings import Settings
from adt_mcp.declare import Action, Parameter, parameters_of
from adt_mcp.tools import Tool

Json = dict[str, Any]

_TYPES = {str: "string", int: "integer", bool: "boolean", dict: "object"}
_ADDING_FILES = {"toFile"}
"""Parameters that write a local file, but never overwrite other work."""
_ALTER_THE_SERVER = {"SAPManage.report_issue", "SAPManage.job_cancel", "SAPManage.refresh_logon"}
_ABRIDGED = "For more, see SAPHelp."


def describe_tool(
    tool: Tool,
    actions: Sequence[Action],
    systems: Sequence[str],
    settings: Settings | None = None,
    *,
    has_files: bool = True,
) -> Json:
    """The entry of `tools/list`, with only the given actions and their parameters.

    `systems` are the choices of `system`, if there is a choice to make.
    Without `has_files` there are no file roots, so no parameter can write a file.
    """
    settings = settings or Settings()
    annotations = _annotations(actions, has_files=has_files)
    actions = [action for action in actions if not action.hidden] or actions
    properties = _properties(tool, actions)
    always = [
        name
        for name in properties
        if all(any(p.name == name and p.required for p in a.parameters) for a in actions)
        or (name == tool.selector and not tool.default)
    ]
    described, names = list(actions), set(properties)
    if settings.core_only:
        described, names = _essentials(tool, actions)
        names |= {tool.selector, *always}
    lines = [tool.description, *_lines(tool, described, always)]
    if tool.open_selector and len(described) < len(actions):  # There is no enum to name them.
        lines.append(",".join(action.name for action in actions if action not in described))
    if len(described) < len(actions) or not names >= set(properties):
        lines.append(_ABRIDGED)

    properties = {name: schema for name, schema in properties.items() if name in names}
    if systems and not all(action.local for action in actions):
        properties["system"] = {"type": "string", "enum": list(systems)}
    if tool.reviewed:
        properties |= {"reviewToken": type_schema(str), "accept": type_schema(list[int])}
    if "page" not in tool.rare.split():
        properties["page"] = {"type": "integer"}
    arguments = _object(properties, always)

    return {
        "name": tool.name,
        "description": "\n".join(lines),
        "inputSchema": _with_nulls(arguments) if settings.nullable_optionals else arguments,
        "annotations": annotations,
    }


def _annotations(actions: Sequence[Action], *, has_files: bool) -> Json:
    """The tool's hints. Clients skip confirmations by them, so they state its strongest effect."""
    names = {p.name for action in actions for p in action.parameters if has_files}
    replaces = any(action.can_harm(has_files=has_files) for action in actions)
    adds = bool(names & _ADDING_FILES) or any(action.id in _ALTER_THE_SERVER for action in actions)
    if not (replaces or adds):
        return {"readOnlyHint": True}
    return {"readOnlyHint": False, "destructiveHint": replaces}


def _properties(tool: Tool, actions: Sequence[Action]) -> Json:
    properties: Json = {}
    if tool.selector and not tool.open_selector:
        properties[tool.selector] = {"type": "string", "enum": [a.name for a in actions]}
    rare = tool.rare.split()
    for action in actions:
        for parameter in action.parameters:
            is_rare = action.built_in and parameter.name in rare and not parameter.required
            if not (parameter.hidden or is_rare):
                _merge(properties, parameter)
    for holder, _, member in (name.partition(".") for name in rare):
        if member and holder in properties:
            properties[holder]["items"]["properties"].pop(member, None)
    return properties


def _essentials(tool: Tool, actions: Sequence[Action]) -> tuple[list[Action], set[str]]:
    """The actions that core mode describes, and the parameters that it lists."""
    chosen = tool.essentials
    whole = [action for action in actions if not (chosen and action.built_in)]
    names = {parameter.name for action in whole for parameter in action.parameters}
    if not chosen:
        return whole, names
    described = [a for a in actions if a in whole or a.name in chosen.actions.split()]
    needed = {p.name for action in described for p in action.parameters if p.required}
    return described, names | needed | set(chosen.parameters.split())


def _lines(tool: Tool, actions: Sequence[Action], always: Collection[str]) -> list[str]:
    """`name(what it requires): what it does`. Actions that read the same share a line."""
    names: dict[str, list[str]] = {}
    for action in actions if tool.selector else ():
        known = {tool.selector, *always, *(tool.usual.split() if action.built_in else ())}
        needed = ",".join(p.name for p in action.parameters if p.required and p.name not in known)
        words = (action.summary if action.listed is None else action.listed).removesuffix(".")
        rest = (needed and f"({needed})") + (words and f": {words}")
        if rest or (tool.open_selector and action.name != tool.default):  # Else the enum says all.
            names.setdefault(rest, []).append(action.name)
    return [",".join(alike) + rest for rest, alike in names.items()]


def _merge(properties: Json, parameter: Parameter) -> None:
    """Add a parameter to `properties`. The first of a name gives the description.

    The choices of all parameters of that name add up.
    """
    new = _property(parameter)
    known = properties.setdefault(parameter.name, new)
    if known["type"] != new["type"]:
        raise TypeError(f"Two actions of one tool declare {parameter.name} with different types.")
    if parameter.shown:  # Its items have members of their own.
        old, own = known["items"], new["items"]
        required = [name for name in own.get("required", ()) if name in old.get("required", ())]
        known["items"] = _object(own["properties"] | old["properties"], required)
    if "enum" in known and "enum" in new:
        known["enum"] = list(dict.fromkeys(known["enum"] + new["enum"]))
    else:
        known.pop("enum", None)


def _property(parameter: Parameter) -> Json:
    words = parameter.doc.removesuffix(".")
    return type_schema(parameter.shown or parameter.type) | (
        {"description": words} if words else {}
    )


def type_schema(annotation: Any) -> Json:
    origin = typing.get_origin(annotation) or annotation
    if origin is Literal:
        return {"type": "string", "enum": list(typing.get_args(annotation))}
    if origin is list:
        return {"type": "array", "items": type_schema(typing.get_args(annotation)[0])}
    if attrs.has(annotation):
        listed = getattr(annotation, "LISTED", None)  # The others are taken too, but not repeated.
        members = [
            m for m in parameters_of(annotation) if (m.name in listed if listed else not m.hidden)
        ]
        required = [member.name for member in members if member.required]
        return _object(
            {m.name: type_schema(m.type) if listed else _property(m) for m in members}, required
        )
    return {"type": _TYPES[origin]}


def _object(properties: Json, required: list[str]) -> Json:
    return {"type": "object", "properties": properties} | (
        {"required": required} if required else {}
    )


def _with_nulls(schema: Json, *, optional: bool = False) -> Json:
    """A copy in which each optional property, at any depth, also takes null."""
    copy = dict(schema)
    if "items" in schema:
        copy["items"] = _with_nulls(schema["items"])
    if "properties" in schema:
        copy["properties"] = {
            name: _with_nulls(member, optional=name not in schema.get("required", ()))
            for name, member in schema["properties"].items()
        }
    if optional:
        copy["type"] = [schema["type"], "null"]
        if "enum" in schema:  # A value must satisfy `type` and `enum` both.
            copy["enum"] = [*schema["enum"], None]
    return copy
