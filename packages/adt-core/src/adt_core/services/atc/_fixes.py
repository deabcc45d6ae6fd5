"""Finding a quick fix for a line, and working out the text that it leads to."""

import re
from collections.abc import Iterable, Mapping

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._repository.positions import line_at
from adt_core._repository.subjects import SourceDocument
from adt_core.abap.merge import unified_diff
from adt_core.abap.statements import without_comments
from adt_core.abap.text import normalize, width, within_limits
from adt_core.errors import AdtError, InvalidInput, SapError, UnexpectedReply
from adt_core.objects.refs import ObjectRef, locate
from adt_core.objects.types import Content
from adt_core.ops import quickfix
from adt_core.ops.deltas import Delta, with_deltas
from adt_core.ops.quickfix import QuickFix

_MAX_NAMES = 20
_LITERAL_OR_NAME = re.compile(r"'[^']*'|`[^`]*`|\d\w*|(<[\w/]+>|(?:/\w+/)?\w+)")

Part = tuple[ObjectRef, str]


@frozen(kw_only=True)
class QuickFixes:
    """What SAP proposes in one line."""

    proposals: tuple[QuickFix, ...]
    line_text: str
    """The line that was asked about."""
    notes: tuple[str, ...] = ()


@frozen(kw_only=True)
class FixedSource:
    """One source part as it would be after the fix."""

    ref: ObjectRef
    part: str
    text: str
    diff: str
    """A unified diff from the text before the fix."""


@frozen(kw_only=True)
class FixPreview:
    """What a fix would change. Nothing of it is saved."""

    fix: QuickFix
    deltas: tuple[Delta, ...]
    sources: tuple[FixedSource, ...]
    """Those that differ afterwards."""

    @property
    def ok(self) -> bool:
        """False for a fix that changes nothing, as those do that need a dialog."""
        return bool(self.sources)


async def propose(
    ctx: ServiceContext,
    document: SourceDocument,
    line: int,
    column: int | None,
    wanted: str | None = None,
) -> QuickFixes:
    """Ask at the column. If that gives nothing, or not the `wanted` URI, ask at each name."""
    text = line_at(document.text, line, column or 1)
    notes = []
    if column:
        found = await ctx.executor.run(quickfix.evaluate(document.uri, document.text, line, column))
        if any(wanted in {None, fix.uri} for fix in found):
            return QuickFixes(proposals=tuple(found), line_text=text)
    columns = _name_columns(text, is_abap=document.ref.type.content is Content.ABAP)
    if len(columns) > _MAX_NAMES:
        notes.append(f"Only the first {_MAX_NAMES} names were tried. Give `column` for another.")
    ops = {
        at: quickfix.evaluate(document.uri, document.text, line, at)
        for at in columns[:_MAX_NAMES] or [1]
        if at != column
    }
    proposals: dict[tuple[str, ...], QuickFix] = {}
    failures = {}
    for at, fixes in (await ctx.executor.run_each(ops)).items():
        if isinstance(fixes, AdtError):
            failures[at] = fixes
            continue
        for fix in fixes:
            proposals.setdefault((fix.uri, fix.name, fix.user_content), fix)
    if failures and not proposals:
        raise next(iter(failures.values()))
    notes += [f"SAP failed at column {at}: {error.message}" for at, error in failures.items()]
    return QuickFixes(proposals=tuple(proposals.values()), line_text=text, notes=tuple(notes))


def _name_columns(line: str, *, is_abap: bool) -> list[int]:
    """Where each name first stands, outside of comments and quoted literals."""
    first: dict[str, int] = {}
    for found in _LITERAL_OR_NAME.finditer(without_comments(line) if is_abap else line):
        if found[1]:
            first.setdefault(found[1].upper(), width(line[: found.start()]) + 1)
    return list(first.values())


async def preview(
    ctx: ServiceContext,
    document: SourceDocument,
    uri: str,
    line: int,
    column: int | None,
    *,
    user_content: str | None,
    unsaved: Mapping[str, str],
) -> FixPreview:
    """Apply a fix in memory. SAP is asked for its proposals again, so no other one is sent."""
    offered = await propose(ctx, document, line, column, uri)
    fix = _choose(offered, uri, line, user_content)
    affected = {other: _part_at(other) for other in fix.affected}
    texts = {
        _part_at(other, InvalidInput): within_limits(text, abap=False, keep_blanks=True)
        for other, text in unsaved.items()
    }
    texts[document.ref, document.part] = document.text
    texts |= await _newest(ctx, (part for part in affected.values() if part not in texts))
    units = {other: texts[part] for other, part in affected.items()}
    try:
        deltas = await ctx.executor.run(
            quickfix.apply(fix, document.ref, document.part, document.text, units)
        )
    except SapError as error:
        if error.status == 500:
            error.add_note("Some fixes, such as renaming and extracting, need Eclipse's dialogs.")
        raise
    touched = dict.fromkeys((delta.ref, delta.part) for delta in deltas)
    texts |= await _newest(ctx, (part for part in touched if part not in texts))
    changed = []
    for ref, part in touched:
        old, label = texts[ref, part], ref.label(part)
        new = with_deltas(
            old, [delta for delta in deltas if (delta.ref, delta.part) == (ref, part)]
        )
        before, after = (normalize(text, keep_blanks=True) for text in (old, new))
        if diff := unified_diff(before, after, old_label=label, new_label=f"{label}, fixed"):
            changed.append(FixedSource(ref=ref, part=part, text=new, diff=diff))
    return FixPreview(fix=fix, deltas=tuple(deltas), sources=tuple(changed))


def _choose(offered: QuickFixes, uri: str, line: int, user_content: str | None) -> QuickFix:
    """The proposal meant. One URI may be offered for several names of the line."""
    same_kind = [fix for fix in offered.proposals if fix.uri == uri]
    if not same_kind:
        raise InvalidInput(
            f"SAP does not propose {uri} in line {line}, which reads: {offered.line_text.strip()}",
            hint="Ask for the proposals again, with the same source and include.",
        )
    exact = [fix for fix in same_kind if fix.user_content == user_content]
    fix, *others = exact or same_kind
    if others:
        listed = "; ".join(f"{each.name} at column {each.column}" for each in (fix, *others))
        raise InvalidInput(
            f"Line {line} has several such proposals: {listed}.",
            hint="Give the `column` and the user content of the one that you mean.",
        )
    return fix if user_content is None else evolve(fix, user_content=user_content)


def _part_at(uri: str, fault: type[AdtError] = UnexpectedReply) -> Part:
    at = locate(uri)
    if not at.ref or at.ref.type.content is Content.DOCUMENT:
        raise fault(f"The fix needs {uri}, which is no source that can be read.")
    return at.ref, at.part


async def _newest(ctx: ServiceContext, parts: Iterable[Part]) -> dict[Part, str]:
    read = await sources.fetch(ctx, ((*part, "inactive") for part in parts))
    return {key[:2]: sources.newest_text(ctx, *key[:2], found) for key, found in read.items()}
