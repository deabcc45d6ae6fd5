"""Reading one value of a TOML file or a variable, with an error that names it."""

import difflib
import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import attrs

from adt_core.errors import ConfigError


def variable(name: str) -> str:
    value = os.environ.get(name, "")
    return value if value.strip() else ""


def as_table(table: object, prefix: str, known: Collection[str] | None = None) -> dict[str, Any]:
    """The table with its keys in lower case. A mistyped key could drop a guard, so it fails."""
    if not isinstance(table, dict):
        raise ConfigError(f"{prefix.rstrip('.')} must be a table.")
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise ConfigError(f"{prefix}{key} stands twice, in different letter case.")
        if known is not None and key.lower() not in known:
            near = difflib.get_close_matches(key.lower(), list(known), n=1)
            hint = f"Did you mean {near[0]}?" if near else f"Known keys: {', '.join(known)}."
            raise ConfigError(f"{prefix}{key} is not a setting.", hint=hint)
        lowered[key.lower()] = value
    return lowered


def as_text(value: object, label: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ConfigError(f"{label} must be text.")
    return str(value)


def as_path(value: object, label: str) -> Path:
    if "\0" in (text := as_text(value, label)):
        raise ConfigError(f"{label} holds a NUL character, which no path has.")
    try:
        return Path(text).expanduser()
    except RuntimeError:
        raise ConfigError(f"{label} is {value!r}, and there is no such home folder.") from None


def as_boolean(value: object, label: str) -> bool:
    try:
        return attrs.converters.to_bool(str(value).strip())
    except ValueError:
        raise ConfigError(f"{label} must be true or false, not {value!r}.") from None


def as_number(kind: type[int] | type[float]) -> Callable[[object, str], float]:
    def read(value: object, label: str) -> float:
        try:
            return kind(str(value))
        except ValueError:
            wanted = "a whole number" if kind is int else "a number"
            raise ConfigError(f"{label} must be {wanted}, not {value!r}.") from None

    return read


def as_list(value: object, label: str) -> list[str]:
    items = value if isinstance(value, list) else as_text(value, label).split(",")
    return [as_text(item, label) for item in items]
