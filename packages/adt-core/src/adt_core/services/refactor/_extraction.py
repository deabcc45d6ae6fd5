"""Moving statements into a new method. SAP works out the signature, and we write the edits."""

from collections import defaultdict
from collections.abc import Mapping

from adt_core._context.base import ServiceContext
from adt_core._repository.positions import line_at
from adt_core._write.model import is_alike
from adt_core.abap.names import declarations_of, scoped
from adt_core.abap.statements import Statement
from adt_core.errors import Conflict, InvalidInput, SapError, UnexpectedReply
from adt_core.ops import refactoring
from adt_core.ops.deltas import Delta, spans, with_deltas
from adt_core.services.refactor import _sources
from adt_core.services.refactor._naming import checked_name
from adt_core.services.refactor._plan import Part, RefactoringPlan, position_of


async def plan_extraction(
    ctx: ServiceContext,
    part: Part,
    texts: Mapping[Part, str],
    lines: tuple[int, int],
    name: str,
    *,
    transport: str | None,
) -> RefactoringPlan:
    ref, name = part[0], checked_name(name)
    text = texts.get(part, "")
    owner, first, last = _selection(text, *lines)
    declared = (each for source in texts.values() for each in declarations_of(source, name))
    if any(each.scope == (owner, "", "") for each in declared):
        raise InvalidInput(f"The name {name} is taken: {owner} has such a member.")
    start, end = position_of(text, first.start), position_of(text, last.end)
    try:
        proposal = await ctx.executor.run(
            refactoring.evaluate_extract(ref.source_uri(part[1]), start, end)
        )
        previewed = await ctx.executor.run(refactoring.preview_extract(proposal, name, transport))
    except SapError as error:
        error.add_note(f"SAP cannot extract lines {start[0]} to {end[0]} of {ref.label(part[1])}.")
        raise

    by_part: dict[Part, list[tuple[Delta, str]]] = defaultdict(list)
    for delta, old in previewed:
        by_part[delta.ref, delta.part].append((delta, old))
    # An insertion quotes no old text, so only a second read shows that its position still holds.
    now = await _sources.texts_of(ctx, (each for each, _ in by_part))
    plan = RefactoringPlan(
        f"Extract lines {start[0]} to {end[0]} of {ref.label(part[1])} into {name}"
    )
    for each, own in by_part.items():
        before, deltas = now.get(each, ""), [delta for delta, _ in own]
        quoted = zip(spans(before, deltas), own, strict=True)
        if before != texts.get(each, before) or not all(
            is_alike(before[slice(*span)], old) for span, (_, old) in quoted if old
        ):
            raise Conflict(
                f"SAP's changes do not fit {each[0].label(each[1])}. Nothing was written.",
                hint="It may have been changed just now: read it, and try again.",
            )
        plan.replace(each, before, with_deltas(before, deltas), len(deltas))
    made = [found for _, after in plan.texts.values() for found in declarations_of(after, name)]
    signature = next(
        (e.statement.text for e in made if e.statement.keyword.endswith("METHODS")), ""
    )
    if not signature or all(each.statement.keyword != "METHOD" for each in made):
        raise UnexpectedReply(
            f"SAP's changes do not declare and implement {name}, so none is made."
        )
    plan.notes.append(f"SAP's signature: {signature}.")
    return plan


def _selection(text: str, start: int, end: int) -> tuple[str, Statement, Statement]:
    """The class, and the first and the last statement in a range of lines."""
    for number in (start, end):
        line_at(text, number, 1)
    chosen = [
        pair for pair in scoped(text) if pair[0].last_line >= start and pair[0].first_line <= end
    ]
    if start > end or not chosen:
        raise InvalidInput(f"Lines {start} to {end} hold no statement.")
    (first, scope), (last, _) = chosen[0], chosen[-1]
    is_inside = all(s[:2] == scope[:2] and each.keyword != "ENDMETHOD" for each, s in chosen)
    if not (scope.owner and scope.procedure and is_inside):
        raise InvalidInput(
            f"Lines {start} to {end} do not lie between one METHOD and its ENDMETHOD."
        )
    if first.first_line < start or last.last_line > end or first.prefix or last.terminator != ".":
        raise InvalidInput(
            f"Lines {start} to {end} cut through a statement or a chain.",
            hint=f"The statements there span lines {first.first_line} to {last.last_line}.",
        )
    return scope.owner, first, last
