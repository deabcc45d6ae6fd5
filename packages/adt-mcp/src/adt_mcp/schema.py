"""The published form of a tool: flat, with one plain type per property, as all clients take it."""

import typing
from collections.abc import Sequence
from typing import Any, Literal

import attrs

from adt_mcp.declare import Action, Parameter, parameters_of
from adt_mcp.tools import Tool

Json = dict[str, Any]

_TYPES = {str: "string", int: "integer", bool: "boolean", dict: "object"}


def describe_tool(tool: Tool, actions: Sequence[Action], systems: Sequence[str]) -> Json:
    """The entry of `tools/list`, with only the given actions and their parameters."""
    properties: Json = {}
    if tool.selector and not tool.open_selector:
        properties[tool.selector] = {"type": "string", "enum": [a.name for a in actions]}
    for action in actions:
        for parameter in action.parameters:
            _merge(properties, parameter)
    if len(systems) > 1 and not all(action.local for action in actions):
        properties["system"] = {"type": "string", "enum": list(systems)}
    if tool.reviewed:
        properties |= {"reviewToken": type_schema(str), "accept": type_schema(list[int])}
    properties["page"] = {"type": "integer"}
    always = [
        name
        for name in properties
        if all(any(p.name == name and p.required for p in a.parameters) for a in actions)
        or (name == tool.selector and not tool.default)
    ]
    changes = any(action.needs.changes or action.destructive for action in actions)
    annotations = {"readOnlyHint": not changes}
    if changes:
        annotations["destructiveHint"] = any(action.destructive for action in actions)
    return {
        "name": tool.name,
        "description": "\n".join([tool.description, *(_line(a) for a in actions if tool.selector)]),
        "inputSchema": _object(properties, always),
        "annotations": annotations,
    }


def _line(action: Action) -> str:
    needed = [p.name for p in action.parameters if p.required and p.name != action.tool.selector]
    return f"{action.name}({','.join(needed)}): {action.summary}"


def _merge(properties: Json, parameter: Parameter) -> None:
    """Actions share a property by name. The first one words it; their choices add up."""
    new = _property(parameter)
    known = properties.setdefault(parameter.name, new)
    if known["type"] != new["type"]:
        raise TypeError(f"Two actions of one tool declare {parameter.name} with different types.")
    if "enum" in known and "enum" in new:
        known["enum"] = list(dict.fromkeys(known["enum"] + new["enum"]))
    else:
        known.pop("enum", None)


def _property(parameter: Parameter) -> Json:
    return type_schema(parameter.type) | ({"description": parameter.doc} if parameter.doc else {})


def type_schema(annotation: Any) -> Json:
    origin = typing.get_origin(annotation) or annotation
    if origin is Literal:
        return {"type": "string", "enum": list(typing.get_args(annotation))}
    if origin is list:
        return {"type": "array", "items": type_schema(typing.get_args(annotation)[0])}
    if attrs.has(annotation):
        listed = getattr(annotation, "LISTED", None)  # The others are taken too, but not repeated.
        members = [m for m in parameters_of(annotation) if not listed or m.name in listed]
        required = [member.name for member in members if member.required]
        return _object(
            {m.name: type_schema(m.type) if listed else _property(m) for m in members}, required
        )
    return {"type": _TYPES[origin]}


def _object(properties: Json, required: list[str]) -> Json:
    return {"type": "object", "properties": properties} | (
        {"required": required} if required else {}
    )
