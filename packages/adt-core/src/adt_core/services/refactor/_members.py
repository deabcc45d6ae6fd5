"""Renaming a name within ABAP sources. SAP says where it stands, and we write the edits."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache

from adt_core._context.base import ServiceContext
from adt_core._util import progress
from adt_core._util.spelling import spelled
from adt_core._util.tasks import gather
from adt_core.abap import names
from adt_core.abap.names import DeclaredName
from adt_core.abap.statements import split
from adt_core.errors import Conflict, InvalidInput, SapError, UnexpectedReply
from adt_core.ops import refactoring
from adt_core.ops.deltas import Delta, spans
from adt_core.ops.search import main_programs
from adt_core.services.refactor import _sources
from adt_core.services.refactor._naming import Place, checked_name
from adt_core.services.refactor._plan import (
    MentionKind,
    Part,
    RefactoringPlan,
    line_around,
    line_of,
    mention_at,
    position_of,
    zones_of,
)

Span = tuple[int, int]

_CONSTRUCTORS = {"CONSTRUCTOR", "CLASS_CONSTRUCTOR"}
_FIXTURES = {"SETUP", "TEARDOWN", "CLASS_SETUP", "CLASS_TEARDOWN"}
_OPENINGS = {"CLASS", "INTERFACE", "FUNCTION", "REPORT", "PROGRAM"}
_MAX_SELECTION = 8

_NOTES = {
    "component": "CORRESPONDING, INTO CORRESPONDING FIELDS and serializers match components by"
    " name, and no syntax check reports one that they miss now.",
    "selection": "Selection texts, variants and SUBMIT ... WITH know this field by its old name.",
    "function": "Callers in other systems know this parameter by its old name.",
    "screens": "A screen field is bound to a global variable by name, and screens are not changed.",
}


async def plan_rename(
    ctx: ServiceContext, place: Place, new: str, transport: str | None
) -> RefactoringPlan:
    old, new = place.name, checked_name(new, place.name)
    proposal = await _evaluate(ctx, place)
    by_part: dict[Part, list[Delta]] = defaultdict(list)
    for delta in proposal.places:
        by_part[delta.ref, delta.part].append(delta)
    refs = [ref for ref, _ in by_part]
    newest = await _sources.texts_of(ctx, refs)
    bases = await _bases(ctx, by_part, newest, old)
    text, found = bases.get(place.part, ("", []))
    if text != place.text or place.offset not in {start for start, _ in found}:
        raise _moved(place.part, old)

    plan, declared = RefactoringPlan(f"Rename {old} to {new}"), []
    for part, (text, found) in bases.items():
        offsets = {start for start, _ in found}
        own = [each for each in names.declarations_of(text, old) if each.offset in offsets]
        _require_renamable(part, text, own, offsets, (old, new))
        parameters = (each for each in own if each.role == "parameter")
        found += [span for each in parameters for span in names.documented(text, each, old)]
        plan.change(part, text, [(*at, names.spelt_like(text[slice(*at)], new)) for at in found])
        declared += [(part, each) for each in own]

    async def ask_sap() -> None:
        try:
            await ctx.executor.run(refactoring.preview_rename(proposal, new, transport))
        except SapError as error:
            error.add_note(f"SAP does not accept renaming {old} to {new}. Nothing was written.")
            raise

    local = next((d for _, d in declared if d.scope.procedure and d.role != "parameter"), None)
    if local:
        await ask_sap()
        _mention_locally(plan, place, local)
    else:
        await gather([ask_sap(), _mention_everywhere(ctx, plan, newest, place)])
    notes = dict.fromkeys([await _unseen_users(ctx, part, each) for part, each in declared])
    plan.notes += filter(None, notes)
    plan.is_incomplete = any(notes)
    return plan


async def _evaluate(ctx: ServiceContext, place: Place) -> refactoring.RenameProposal:
    ref, part = place.part
    at = position_of(place.text, place.offset + place.name.startswith("<"))
    progress.report(f"Asking SAP where {place.name} stands")
    try:
        return await ctx.executor.run(refactoring.evaluate_rename(ref.source_uri(part), at))
    except SapError as error:
        error.add_note(f"That is about {place.name} in line {at[0]} of {ref.label(part)}.")
        raise


async def _bases(
    ctx: ServiceContext, by_part: Mapping[Part, list[Delta]], newest: Mapping[Part, str], old: str
) -> dict[Part, tuple[str, list[Span]]]:
    """The text that each source's positions fit. SAP does not say which version it has searched."""
    texts = dict(newest)
    found = {part: _fit(texts.get(part, ""), own, old) for part, own in by_part.items()}
    if others := [part for part, fitting in found.items() if not fitting]:
        active = await _sources.active_texts(ctx, others)
        for part in others:
            texts[part] = active.get(part, "")
            found[part] = _fit(texts[part], by_part[part], old)
            if not found[part]:
                raise _moved(part, old)
    return {part: (texts[part], fitting) for part, fitting in found.items()}


def _fit(text: str, deltas: Sequence[Delta], old: str) -> list[Span]:
    """The spans of the name, if every range holds it. A range may take in `!` or `interface~`."""
    whole = {each.span() for each in names.occurrences(text, old)}
    with suppress(UnexpectedReply):
        found = []
        for start, end in spans(text, deltas):
            last = end + (old.endswith(">") and text[end - 1 : end] != ">")
            first = last - len(old)
            is_named = re.fullmatch(r"!?|[\w/]+~", text[start:first]) and start <= first + 1
            if not (is_named and (first, last) in whole):
                return []
            found.append((first, last))
        return found
    return []


def _moved(part: Part, old: str) -> Conflict:
    return Conflict(
        f"SAP's positions of {old} do not fit the text of {part[0].label(part[1])}. Nothing was"
        " written.",
        hint="It may have changed just now: try again. If it has a draft, activate that first.",
    )


def _require_renamable(
    part: Part,
    text: str,
    declared: Sequence[DeclaredName],
    offsets: set[int],
    pair: tuple[str, str],
) -> None:
    old, new = pair
    ref, label, both = part[0], part[0].label(part[1]), {old.upper(), new.upper()}
    if old.upper() == ref.name and any(
        token.start in offsets
        for each in split(text)
        if each.keyword in _OPENINGS
        for token in each.tokens[1:2]
    ):
        raise InvalidInput(
            f"{old} is the name of {ref} itself.", hint=f"Use {spelled('refactor.rename_object')}."
        )
    for each in declared:
        is_test = each.role == "method" and _is_test_class(text, each.scope.owner)
        special = both & (_CONSTRUCTORS | _FIXTURES if is_test else _CONSTRUCTORS)
        if special and each.role == "method":
            raise InvalidInput(f"A method named {special.pop()} is called because of its name.")
        if each.role == "selection":
            checked_name(new, old, _MAX_SELECTION)
    if (taken := names.clash(text, offsets, old, new)) is not None:
        raise InvalidInput(
            f"The name {new} is taken in line {line_of(text, taken)} of {label}:"
            f" {line_around(text, taken).strip()}",
            hint="Choose another name. Nothing was written.",
        )


def _is_test_class(text: str, name: str) -> bool:
    return any("TESTING" in each.statement.words for each in names.declarations_of(text, name))


async def _unseen_users(ctx: ServiceContext, part: Part, declared: DeclaredName) -> str | None:
    """A note on what finds it by its name, and would miss it without any error."""
    if declared.role == "parameter":
        return _NOTES["function"] if declared.statement.keyword == "FUNCTION" else None
    is_global = declared.statement.keyword == "DATA" and not any(declared.scope)
    if not is_global or (ref := part[0]).type.is_object_oriented:
        return _NOTES.get(declared.role)
    programs = [ref.container or ref]
    if ref.type.needs_main_program:
        programs += (hit.ref for hit in await ctx.executor.run(main_programs(ref)) if hit.ref)
    mains = "\n".join((await _sources.texts_of(ctx, programs)).values())
    return _NOTES["screens"] if await _sources.has_screens(ctx, mains) else None


def _mention_locally(plan: RefactoringPlan, place: Place, declared: DeclaredName) -> None:
    text = plan.texts[place.part][1]
    own = [each for each, scope in names.scoped(text) if scope[:2] == declared.scope[:2]]
    plan.mention(place.part, text, place.name)
    first = line_of(text, text.rfind(".", 0, own[0].start))
    plan.mentions = [each for each in plan.mentions if first <= each.line <= own[-1].last_line]


async def _mention_everywhere(
    ctx: ServiceContext, plan: RefactoringPlan, newest: Mapping[Part, str], place: Place
) -> None:
    """In the objects that change, and in the user's drafts."""
    changed, name = {ref for ref, _ in newest}, place.name
    drafts = await _sources.texts_of(
        ctx, (each for each in await _sources.drafted(ctx) if each not in changed)
    )
    holding = {part: text for part, text in (drafts | dict(newest)).items() if _holds(text, name)}
    active = await _sources.active_texts(ctx, list(holding))
    for part, text in holding.items():
        before, after = plan.texts.get(part, (text, text))
        shown = after if before == text else text
        if part[0] in changed:
            _mention_in(plan, part, shown, name)
        if text != active.get(part) and part[0] != place.part[0]:
            _mention_in_draft(plan, part, shown, active, name)
    plan.notes.append(
        f"Other objects can name {name} in a literal or a dynamic call, which SAP does not find."
        f" {spelled('search.scan')} does."
    )


def _holds(text: str, name: str) -> bool:
    return any(names.occurrences(text, name))


def _mention_in(plan: RefactoringPlan, part: Part, text: str, name: str) -> None:
    @cache
    def macros() -> list[range]:
        return [range(each.start, each.end) for each in split(text) if each.in_macro]

    def judge(offset: int) -> MentionKind | None:
        return "macro" if any(offset in each for each in macros()) else None

    plan.mention(part, text, name, judge)


def _mention_in_draft(
    plan: RefactoringPlan, part: Part, text: str, active: Mapping[Part, str], name: str
) -> None:
    known, zones = set(active.get(part, "").split("\n")), zones_of(part[0], text)
    plan.mentions += [
        mention_at(part, text, each.start(), "draft")
        for each in names.occurrences(text, name)
        if zones.of(*each.span()) == "code" and line_around(text, each.start()) not in known
    ]
