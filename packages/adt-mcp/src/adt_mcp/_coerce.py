"""Reading arguments as models send them: lenient where the intent is clear, else precise."""

import json
import re
import typing
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar, cast

import attrs

from adt_core.errors import InvalidInput, LimitExceeded
from adt_mcp._names import no_such_parameter, plain
from adt_mcp.declare import Parameter, parameters_of

T = TypeVar("T")


def is_blank(value: object) -> bool:
    """Whether a value counts as left out: None, blank text, or a list of blank texts."""
    if isinstance(value, list):
        return all(isinstance(item, str) and is_blank(item) for item in value)
    return value is None or (isinstance(value, str) and not value.strip())


def split_names(items: Iterable[str] | None) -> list[str]:
    """The names in `items`, where an item may hold several between commas or blanks."""
    return [name for item in items or () for name in item.replace(",", " ").split()]


def names_of(parameters: Iterable[Parameter]) -> dict[str, str]:
    """The published name for each `plain` name and alias of the parameters."""
    return {plain(name): p.name for p in parameters for name in (p.name, *p.aliases)}


def unknown_keys(raw: Mapping[str, object], known: Mapping[str, str]) -> list[str]:
    """The keys that have a value, and whose `plain` name is not known."""
    return [key for key, value in raw.items() if plain(key) not in known and not is_blank(value)]


def by_plain_name(
    raw: Mapping[str, object], known: Mapping[str, str], where: str
) -> dict[str, Any]:
    """The arguments, keyed by `plain` name. `known` maps those to the published names."""
    if keys := unknown_keys(raw, known):
        raise no_such_parameter(where, keys, dict.fromkeys(known.values()))
    found: dict[str, Any] = {}
    for key, value in raw.items():
        name = known.get(plain(key), key)
        if not is_blank(found.get(plain(name))):
            if not is_blank(value) and value != found[plain(name)]:
                raise InvalidInput(f"{name} is given twice, in different spellings.")
        elif value is not None:
            found[plain(name)] = value
    return found


def build(cls: type[T], given: Mapping[str, object], where: str) -> T:
    """An instance from arguments under their plain names. Those it does not take are ignored."""
    values, missing = {}, []
    for parameter in parameters_of(cast("type", cls)):
        value = _without_fillers(given.get(plain(parameter.name)), parameter)
        keeps_text = parameter.keep_blank and parameter.type is not int
        if value is not None and (keeps_text or not is_blank(value)):
            value = convert(value, parameter.type, parameter.name, parameter.most)
            is_filler = parameter.type is int and value == 0 and not parameter.required
            if is_filler and not parameter.keep_blank:
                continue
            if (least := parameter.least) is not None and value < least:
                raise InvalidInput(f"{parameter.name} must be at least {least}, not {value}.")
            values[parameter.attribute] = value
        elif parameter.required:
            missing.append(parameter.name)
    if missing:
        raise InvalidInput(f"{where} needs {' and '.join(missing)}.")
    return cls(**values)


def _without_fillers(value: object, parameter: Parameter) -> object:
    """A list or an object with its JSON decoded. None if it is only a form that was left empty."""
    is_list = typing.get_origin(parameter.type) is list
    item = typing.get_args(parameter.type)[0] if is_list else parameter.type
    if is_blank(value) or not (is_list or attrs.has(item)):
        return value
    items = _items(value, item, parameter.name)
    if attrs.has(item) and all(map(is_empty_form, items)):
        return None
    return items if is_list else value


def is_empty_form(value: object) -> bool:
    """Whether it is an object in which nothing is set, as models send for one they do not need."""
    return isinstance(value, dict) and all(
        v is False or v in (None, "", []) for v in value.values()
    )


def convert(value: object, wanted: Any, name: str, most: int | None = None) -> Any:
    """`value` as the type `wanted`. `name` is for errors; `most` limits a list's length."""
    origin = typing.get_origin(wanted) or wanted
    if origin is Literal:
        return _choice(value, typing.get_args(wanted), name)
    if origin is list:
        [item] = typing.get_args(wanted)
        items = _items(value, item, name)
        if most and len(items) > most:
            raise LimitExceeded(f"{len(items)} {name} are over the limit of {most} in one batch.")
        return [
            convert(v, item, f"{name}[{i}]")
            for i, v in enumerate(items)
            if not (item is str and is_blank(v))
        ]
    if origin is dict or attrs.has(wanted):
        members = _decoded(value, name)
        if not isinstance(members, dict):
            raise InvalidInput(f"{name} must be an object.")
        if origin is dict:
            return {key: member for key, member in members.items() if member is not None}
        known = names_of(parameters_of(wanted))
        return build(wanted, by_plain_name(members, known, name), name)
    return _scalar(value, wanted, name)


def _scalar(value: object, wanted: type, name: str) -> object:
    if name == "source" and isinstance(value, dict) and "formatVersion" in value:
        value = json.dumps(value, ensure_ascii=False)  # SAPRead gives a JSON source as an object.
    text = str(value).strip()
    if wanted is str and isinstance(value, str | int | float) and not isinstance(value, bool):
        if re.search("[\ud800-\udfff]", text):
            raise InvalidInput(f"{name} is not valid Unicode text.")
        return str(value)
    if wanted is int and re.fullmatch(r"[+-]?[0-9]{1,18}(\.0*)?", text):
        return int(text.partition(".")[0])
    if wanted is bool and text.lower() in {"true", "false", "yes", "no", "1", "0"}:
        return text.lower() in {"true", "yes", "1"}
    if wanted is str:  # Not quoted, as it may be a password.
        raise InvalidInput(f"{name} must be text, not of type {type(value).__name__}.")
    kind = {int: "a whole number", bool: "true or false"}[wanted]
    raise InvalidInput(f"{name} must be {kind}, not {text[:60]!r}.")


def _choice(value: object, options: tuple[str, ...], name: str) -> str:
    for option in options:
        if plain(option) == plain(str(value).strip()):
            return option
    raise InvalidInput(f"{name} must be one of {', '.join(options)}, not {str(value)[:60]!r}.")


def _items(value: object, item: Any, name: str) -> list[object]:
    """The items of a list, which may also come as JSON text or as its only item. Null is none."""
    if isinstance(value, str) and (attrs.has(item) or re.match(r'\s*\[\s*["{\]\d]', value)):
        value = _decoded(value, name)
    return [each for each in (value if isinstance(value, list) else [value]) if each is not None]


def _decoded(value: object, name: str) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{name} is not valid JSON: {error}.") from None
