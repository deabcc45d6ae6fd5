"""Positions: from a caller's to SAP's, and from SAP's to a line of the whole source."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from adt_core._context.base import ServiceContext
from adt_core._repository.sources import Key, fetch
from adt_core.abap.outline import Kind, outline, walk
from adt_core.errors import AdtError, InvalidInput
from adt_core.objects.refs import ADT, locate
from adt_core.objects.types import Content
from adt_core.ops.where_used import member_in

_ADT_URI = re.compile(rf"{ADT}/[!-~]+")
_IDENTIFIER = re.compile(r"<[\w/]+>|(?:/\w+/)?[\w$%]+")
_MAX_URI = 2000


def adt_uri(uri: str) -> str:
    """The URI, if it is a path within ADT."""
    uri = uri.strip()
    steps = re.split(r"[?#]", uri)[0].lower().replace("%2e", ".").split("/")
    if not _ADT_URI.fullmatch(uri) or len(uri) > _MAX_URI or {".", ".."} & set(steps):
        raise InvalidInput(
            f"{uri[:200]!r} is not an ADT URI.",
            hint=f"Give a percent-encoded path under {ADT}/, or `type` and `name`.",
        )
    return uri


def line_at(text: str, line: int, column: int) -> str:
    """The line of a position that counts from 1. The column may stand just after its end."""
    lines = text.split("\n")
    if not 1 <= line <= len(lines):
        raise InvalidInput(f"There is no line {line}: the source has lines 1 to {len(lines)}.")
    found = lines[line - 1]
    if not 1 <= column <= len(found) + 1:
        raise InvalidInput(
            f"There is no column {column}: line {line} has columns 1 to {len(found) + 1}.",
            hint=f"It reads: {found[:255]}",
        )
    return found


def identifier_at(text: str, line: int, column: int) -> re.Match[str]:
    """The name under a position, or the one that ends just before it."""
    found = line_at(text, line, column)
    names = list(_IDENTIFIER.finditer(found))
    for name in reversed(names):
        if name.start() < column <= name.end() + 1:
            return name
    listed = ", ".join(f"{name[0]} at {name.start() + 1}" for name in names[:30])
    raise InvalidInput(
        f"No name stands at line {line}, column {column}.",
        hint=f"That line has: {listed}." if names else "That line has no names.",
    )


class LineFinder:
    """Finds SAP's positions in a source. One whose URI names a member counts from that member."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.lines = text.split("\n")

    @cached_property
    def _starts(self) -> dict[str, int]:
        blocks = reversed(list(walk(outline(self._text))))
        return {b.name.upper(): b.start_line for b in blocks if b.kind in {Kind.METHOD, Kind.FORM}}

    def line(self, uri: str, expected: str = "") -> int | None:
        """The line in the whole source. With `expected`, only a line that reads so will do."""
        given, member = locate(uri).line, member_in(uri)
        if not member:
            return given
        start = self._starts.get(member[1].upper())
        counted = start and start + (given or 1) - 1
        if not expected:
            return counted
        first = expected.split("\n", 1)[0].strip()
        matches = [number for number, text in enumerate(self.lines, 1) if text.strip() == first]
        sure = [number for number in (counted, given) if number in matches]
        return sure[0] if sure else matches[0] if len(matches) == 1 else None


async def line_finders(ctx: ServiceContext, uris: Iterable[str]) -> Callable[[str], LineFinder]:
    """A `LineFinder` for each URI. Only the active sources in which a URI names a member are read.

    If that fails, those positions have no line: a result is worth more than its line numbers.
    """
    keys: dict[str, Key] = {
        uri: (at.ref, at.part, "active")
        for uri in uris
        if member_in(uri) and (at := locate(uri)).ref
        if at.ref.type.content is not Content.DOCUMENT
    }
    try:
        texts = await fetch(ctx, keys.values())
    except AdtError:
        texts = {}
    read = {key: LineFinder(x.text) for key, x in texts.items() if not isinstance(x, AdtError)}
    by_uri, blank = {uri: read[key] for uri, key in keys.items() if key in read}, LineFinder("")
    return lambda uri: by_uri.get(uri, blank)
