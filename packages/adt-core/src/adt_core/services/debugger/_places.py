"""From a line, a URI or the text of a statement to a place in active source."""

from adt_core._context.base import ServiceContext
from adt_core._repository import resolve
from adt_core._repository.positions import LineFinder, adt_uri, line_at
from adt_core._repository.sources import Source, read_parts, read_source
from adt_core.abap.statements import split
from adt_core.errors import InvalidInput
from adt_core.objects.naming import TypeName
from adt_core.objects.refs import Location, ObjectRef, locate
from adt_core.objects.types import MAIN
from adt_core.services.debugger._model import Breakpoint

_LISTED = 10


async def by_uri(ctx: ServiceContext, uri: str, line: int | None) -> Breakpoint:
    found = locate(uri := adt_uri(uri))
    if not (found.line or line):
        raise InvalidInput("The URI names no line.", hint="End it with #start=LINE, or give line.")
    if found.ref is None:
        uri = f"{uri.partition('#')[0]}#start={line}" if line else uri
        return Breakpoint(uri=uri, location=locate(uri))
    source = await read_source(ctx, found.ref, found.part, "active")
    if not (line := line or LineFinder(source.text).line(uri)):
        raise InvalidInput(f"{found.ref.label(found.part)} lacks the member that the URI names.")
    return _at(source, line)


async def by_name(
    ctx: ServiceContext,
    subject: tuple[TypeName, str, str | None],
    include: str | None,
    line: int | None,
    statement: str | None,
) -> Breakpoint:
    ref = await resolve.for_reading(ctx, *subject)
    ref.source_uri(part := ref.type.part(include))
    if statement and statement.strip():
        return await _by_text(ctx, ref, (part,) if include else ref.type.parts, statement, line)
    if line is None:
        raise InvalidInput("A breakpoint needs a line, or the text of a statement.")
    return _at(await read_source(ctx, ref, part, "active"), line)


async def _by_text(
    ctx: ServiceContext, ref: ObjectRef, parts: tuple[str, ...], text: str, line: int | None
) -> Breakpoint:
    wanted = _plain(text)
    found = [
        (source, each.first_line)
        for source in await read_parts(ctx, [(ref, part) for part in parts], "active")
        for each in split(source.text)
        if wanted in _plain(source.text[each.start : each.end]) and line in {None, each.first_line}
    ]
    found = list(dict.fromkeys(found))
    if len(found) == 1:
        return _at(*found[0])
    if not found:
        where = f" at line {line}" if line else ""
        raise InvalidInput(f"No statement of the active {ref}{where} holds {text[:200]!r}.")
    listed = (
        f"{'' if source.part == MAIN else source.part + ' '}line {number}:"
        f" {line_at(source.text, number, 1).strip()}"
        for source, number in found[:_LISTED]
    )
    raise InvalidInput(
        "\n".join([f"{len(found)} statements of {ref} hold {text[:200]!r}:", *listed]),
        hint="Give more of the text, or the line and include.",
    )


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _at(source: Source, line: int) -> Breakpoint:
    ref, part = source.ref, source.part
    if source.version != "active":
        raise InvalidInput(f"{ref.label(part)} has no active version.", hint="Activate it first.")
    draft = f"{ref.label(part)} has a draft. What runs, and counts here, is the active version."
    return Breakpoint(
        uri=f"{ref.source_uri(part)}#start={line}",
        location=Location(ref, part, line),
        code=line_at(source.text, line, 1).strip(),
        notes=(draft,) if source.has_draft else (),
    )
