"""Source that is JSON, in SAP's ABAP file format. SAP stores its values, and not its layout."""

import json
from typing import Any

from adt_core.errors import InvalidInput

_EMPTY: tuple[object, ...] = ("", 0, [], {}, None)
"""SAP leaves these out. False equals 0."""


def parse(text: str) -> dict[str, Any]:
    """The values of a source. An error names the place of its fault."""
    try:
        values = json.loads(text, object_pairs_hook=_unique, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The source is not valid JSON: {error}.") from None
    if not isinstance(values, dict):
        raise InvalidInput("The source must be a JSON object, with formatVersion and header.")
    return values


def laid_out(text: str, description: str | None = None) -> str:
    """The source with one value on each line, as SAP serves it, so that it merges by lines."""
    values = parse(text)
    if description and isinstance(values.get("header"), dict):
        values["header"]["description"] = description
    return json.dumps(values, indent=2, ensure_ascii=False)


def header(text: str, key: str) -> str:
    """A value of the header, such as `description`. It is empty if the source has none."""
    found = (_values(text) or {}).get("header")
    value = found.get(key) if isinstance(found, dict) else None
    return value if isinstance(value, str) else ""


def is_bare(text: str) -> bool:
    """It has no value beside its header, as that of a new object."""
    return set(_plain(_values(text) or {})) <= {"formatVersion", "header"}


def is_same(one: str, other: str) -> bool:
    """Both are such sources, and differ only in layout, order, letter case and empty values."""
    ours, theirs = _values(one), _values(other)
    return bool(ours and theirs) and _plain(ours) == _plain(theirs)


def is_stored(sent: str, stored: str) -> bool:
    """Like `is_same`, but SAP may have added what it derives, and left single defaults out."""
    ours, theirs = _values(sent), _values(stored)
    return bool(ours and theirs) and _covers(_plain(ours), _plain(theirs))


def _values(text: str) -> dict[str, Any] | None:
    try:
        return parse(text) if text.startswith("{") and '"formatVersion"' in text else None
    except InvalidInput:
        return None


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: own for key in value if (own := _plain(value[key])) not in _EMPTY}
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.casefold() if isinstance(value, str) else value


def _covers(sent: Any, stored: Any) -> bool:
    if isinstance(sent, dict) and isinstance(stored, dict):
        return all(
            _covers(value, stored[key]) if key in stored else not isinstance(value, dict | list)
            for key, value in sent.items()
        )
    if isinstance(sent, list) and isinstance(stored, list):
        return len(sent) == len(stored) and all(map(_covers, sent, stored))
    return bool(sent == stored)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise ValueError(f"the key {key!r} stands twice in one object")
        values[key] = value
    return values


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is no number")
