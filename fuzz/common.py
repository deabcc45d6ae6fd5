"""What the targets share."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from adt_core.errors import AdtError

T = TypeVar("T")

SEPARATOR = "\x1e"
"""Divides an input into several texts."""


def attempt(function: Callable[..., T], *arguments: object, **options: object) -> T | None:
    """None for a refusal. Any other exception is a finding."""
    try:
        return function(*arguments, **options)
    except AdtError:
        return None


def texts(data: bytes, count: int) -> list[str]:
    found = data.decode(errors="replace").split(SEPARATOR, count - 1)
    return found + [""] * (count - len(found))


def contents(files: Iterable[Path], *suffixes: str) -> Iterator[str]:
    return (path.read_text("utf-8", "replace") for path in files if path.suffix in suffixes)
