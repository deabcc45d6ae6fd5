"""Who uses an object, or a name in its source."""

import asyncio
import re
from collections.abc import Callable, Iterator
from heapq import nsmallest

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._context.recent import recent
from adt_core._repository.name_search import check_limit
from adt_core._repository.positions import adt_uri, line_finders
from adt_core._util import progress
from adt_core.errors import (
    InvalidInput,
    LogonFailed,
    MediaTypeRefused,
    NotFound,
    SapError,
    Unsupported,
)
from adt_core.objects.refs import locate
from adt_core.objects.types import PROGRAM, family, find_type
from adt_core.ops import where_used
from adt_core.ops.metadata import read_info
from adt_core.ops.where_used import Snippet, Usage, UsageLine
from adt_core.wire import xml

_TYPE_CODE = re.compile(r"[A-Z0-9]{4}(/\w{1,3})?")
_ABSENT = (NotFound, Unsupported, MediaTypeRefused)
_NO_LINES = "SAP gave no lines: "
_DEFAULT_SCOPE = (
    "This system offers no choice of scope. Its default scope can leave out types such as"
    " function modules, transactions and enhancements."
)
_NO_INDEX = "Uses in SAP's own code are listed only where report SAPRSEUB has built their index."


@frozen(kw_only=True)
class References:
    """A where-used list of the active sources, ordered by owner. An object can have many usages."""

    usages: tuple[Usage, ...]
    total: int
    """SAP's own count of using objects; ours, if we had to filter its list."""
    found: int
    """The number of usages before the cut."""
    truncated: bool
    subject: str = ""
    """What was looked for: an object, or the name that stood at the position."""
    notes: tuple[str, ...] = ()
    """Why the list, or its lines, may be incomplete."""
    age: float | None = None
    """Seconds since SAP gave this answer, if it was reused. Pass it on."""


async def references(
    ctx: ServiceContext,
    uri: str,
    *,
    object_type: str | None = None,
    limit: int = 200,
    snippets: bool = False,
    indirect: bool = False,
    fresh: bool = False,
) -> References:
    """The usages of an object's URI, or of the name at a source URI's `#start=line,column`."""
    check_limit(limit)
    uri, code = adt_uri(uri), _type_code(object_type) if object_type else ""

    async def ask() -> References:
        result, identifiers = await _search(ctx, uri, code, limit, indirect=indirect)
        return await _with_lines(ctx, result, identifiers) if snippets else result

    key = ("references", uri, code, limit, snippets, indirect)
    result, age = await recent(ctx, key, ask, fresh=fresh)
    if age is not None and any(note.startswith(_NO_LINES) for note in result.notes):
        result, age = await recent(ctx, key, ask, fresh=True)
    return evolve(result, age=age)


async def _search(
    ctx: ServiceContext, uri: str, code: str, limit: int, *, indirect: bool
) -> tuple[References, list[str]]:
    progress.report("Searching the where-used index")
    within = await _scope(ctx, uri, code, indirect=indirect)
    body = await ctx.executor.run(where_used.usages(uri, within))
    result, identifiers = await asyncio.to_thread(_select, body, code, limit, indirect=indirect)
    notes = [] if within else [_DEFAULT_SCOPE]
    if not result.found and (ref := locate(uri).ref):
        await ctx.executor.run(read_info(ref))  # "Unused" must not stand for "misspelt".
        notes += [] if ref.name.startswith(("Y", "Z")) else [_NO_INDEX]
    return evolve(result, notes=tuple(notes)), identifiers


def _type_code(name: str) -> str:
    """A slash code, or the four letters that stand for all of its kind."""
    code, row = name.strip().upper(), find_type(name)
    if row and "/" not in code:
        return row.name if len(family(row.name)) > 1 and row is not PROGRAM else row.code
    if not _TYPE_CODE.fullmatch(code):
        raise InvalidInput(f"{name!r} is not an object type such as CLAS, PROG/P or FUGR/FF.")
    return code


def _is_of(code: str, usage: Usage) -> bool:
    codes = {row.code for row in family(code)}
    return usage.type in codes or code in {"", usage.type, usage.type.partition("/")[0]}


async def _scope(ctx: ServiceContext, uri: str, code: str, *, indirect: bool) -> xml.Element | None:
    try:
        offered = await ctx.executor.run(where_used.scope(uri))
    except _ABSENT:
        return None
    if not offered.types:
        return None
    return offered.element(_selection(offered.types, code), indirect=indirect)


def _selection(offered: tuple[str, ...], code: str) -> Callable[[str], bool]:
    """A test for the types to search in.

    A scope has codes of its own: the code of a function group is searched as `PROG/1F`.
    """
    kinds = {"PROG", "FUGR"} if code[:4] in {"PROG", "FUGR", "INCL"} else {code[:4]}
    chosen = {name for name in offered if name[:4] in kinds} or set(offered)
    return chosen.__contains__


def _select(body: bytes, code: str, limit: int, *, indirect: bool) -> tuple[References, list[str]]:
    listed = where_used.read_usages(body)
    owners: list[tuple[str, str]] = []

    def kept() -> Iterator[tuple[Usage, str]]:
        for usage, identifier in listed.entries:
            if _is_of(code, usage) and (indirect or usage.is_direct):
                owners.append((usage.type, usage.name))
                yield usage, identifier

    first = nsmallest(limit, kept(), key=lambda e: (not e[0].is_direct, e[0].name, e[0].uri))
    total = listed.total
    if total is None or len(owners) < listed.length:
        total = len(set(owners))
    result = References(
        usages=tuple(usage for usage, _ in first),
        total=total,
        found=len(owners),
        truncated=len(owners) > limit,
    )
    return result, [identifier for _, identifier in first]


async def _with_lines(
    ctx: ServiceContext, result: References, identifiers: list[str]
) -> References:
    if not any(identifiers):
        return result
    progress.report("Reading the lines of use")
    try:
        body = await ctx.executor.run(where_used.snippets(filter(None, dict.fromkeys(identifiers))))
    except SapError as error:
        if isinstance(error, LogonFailed):
            raise
        return evolve(result, notes=(*result.notes, f"{_NO_LINES}{error.message}"))
    found = await asyncio.to_thread(where_used.read_snippets, body)
    finder = await line_finders(ctx, (each.uri for group in found.values() for each in group))

    def line(snippet: Snippet) -> UsageLine:
        number = finder(snippet.uri).line(snippet.uri, snippet.text)
        return UsageLine(line=number, text=snippet.text, part=locate(snippet.uri).part)

    def filled() -> tuple[Usage, ...]:
        return tuple(
            evolve(usage, lines=tuple(dict.fromkeys(map(line, found.get(identifier, ())))))
            for usage, identifier in zip(result.usages, identifiers, strict=True)
        )

    return evolve(result, usages=await asyncio.to_thread(filled))
