"""The definition of the name at a position, and what could be typed there."""

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import resolve, sources
from adt_core._repository.positions import LineFinder, identifier_at, line_at
from adt_core._repository.subjects import SourceDocument
from adt_core.errors import InvalidInput, NotFound, SapError, Unsupported
from adt_core.objects.refs import ObjectRef, locate
from adt_core.objects.types import Content
from adt_core.ops import keyword_help as keyword_ops
from adt_core.ops import navigation
from adt_core.ops.navigation import CompletionProposal
from adt_core.ops.source import StoredText
from adt_core.ops.where_used import member_in

_NOTHING_THERE = {400, 404, 422}
_IS_HERE = "ED", "263"
"""The message with which SAP refuses to go from a declaration to itself."""


@frozen(kw_only=True)
class NavigationTarget:
    """Where SAP points. Line and column count from 1, and are None outside of source text."""

    uri: str
    ref: ObjectRef | None
    """None for a type that the SDK cannot open."""
    part: str
    line: int | None
    column: int | None
    text: str
    """That line, if it could be read."""


@frozen(kw_only=True)
class SymbolDefinition:
    """Where a name is defined."""

    symbol: str
    """The name that stood at the position."""
    target: NavigationTarget | None
    """None if SAP names none. `notes` then say why."""
    notes: tuple[str, ...] = ()


@frozen(kw_only=True)
class Completion:
    """SAP's proposals for a position, in its order."""

    proposals: tuple[CompletionProposal, ...]
    found: int
    """The number of proposals before `limit` was applied."""
    truncated: bool
    notes: tuple[str, ...] = ()


async def definition(
    ctx: ServiceContext,
    document: SourceDocument,
    position: tuple[int, int],
    *,
    implementation: bool,
    main_program: str | None,
) -> SymbolDefinition:
    if main_program and not document.ref.type.needs_main_program:
        raise InvalidInput(f"{document.ref} is no include, so it has no main program.")
    name = identifier_at(document.text, *position)
    op = navigation.target(
        document.uri,
        document.text,
        position[0],
        name.span(),
        implementation=implementation,
        main_program=await resolve.main_program(ctx, document.ref, main_program),
    )
    try:
        uri, reason = await ctx.executor.run(op), "SAP names no target."
    except SapError as error:
        if error.status not in _NOTHING_THERE or isinstance(error, Unsupported):
            raise
        uri, reason = "", f"SAP names no target: {error.message}"
        if (error.properties.get("T100KEY-ID"), error.properties.get("T100KEY-NO")) == _IS_HERE:
            uri = f"{document.uri}#start={position[0]},{name.start()}"
    if not uri:
        return SymbolDefinition(symbol=name[0], target=None, notes=(reason, *document.notes))
    target = await _target(ctx, document, uri)
    return SymbolDefinition(symbol=name[0], target=target, notes=document.notes)


async def _target(ctx: ServiceContext, document: SourceDocument, uri: str) -> NavigationTarget:
    at, text = locate(uri), ""
    if (at.ref, at.part) == (document.ref, document.part):
        text = document.text
    elif at.ref and at.ref.type.content is not Content.DOCUMENT and (at.line or member_in(uri)):
        (stored,) = (await sources.fetch(ctx, [(at.ref, at.part, "active")])).values()
        text = stored.text if isinstance(stored, StoredText) else ""
    finder = LineFinder(text)
    line = finder.line(uri)
    return NavigationTarget(
        uri=uri,
        ref=at.ref,
        part=at.part,
        line=line,
        column=(at.column or 0) + 1 if line else None,
        text="".join(finder.lines[line - 1 : line]).strip() if line else "",
    )


async def keyword_help(
    ctx: ServiceContext, document: SourceDocument, position: tuple[int, int]
) -> str:
    if document.ref.type.content is not Content.ABAP:
        raise InvalidInput(f"The keyword documentation is for ABAP, which {document.ref} is not.")
    line, column = position
    line_at(document.text, line, column)
    language = "DE" if ctx.config.language == "DE" else "EN"  # SAP has it in these two.
    op = keyword_ops.read(document.uri, document.text, line, column - 1, language)
    if page := await ctx.executor.run(op):
        return page
    raise NotFound(f"SAP has no keyword documentation for line {line}, column {column}.")


async def completion(
    ctx: ServiceContext, document: SourceDocument, position: tuple[int, int], limit: int
) -> Completion:
    if document.ref.type.content is not Content.ABAP:
        raise InvalidInput(f"Completion works in ABAP, and {document.ref} is not written in it.")
    line, column = position
    line_at(document.text, line, column)
    op = navigation.proposals(document.uri, document.text, line, column - 1)
    found = await ctx.executor.run(op)
    return Completion(
        proposals=tuple(found[:limit]),
        found=len(found),
        truncated=len(found) > limit,
        notes=document.notes,
    )
