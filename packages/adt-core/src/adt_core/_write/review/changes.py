"""Putting a prepared change before a person, hunk by hunk. No lock is held meanwhile."""

import asyncio
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from attrs import astuple, frozen

from adt_core._context.base import ServiceContext
from adt_core._write.model import ChangeResult, WriteOptions
from adt_core._write.review.consequences import reaching_out, with_users
from adt_core.abap.hunk_groups import HunkGroup, grouped
from adt_core.abap.merge import Hunk, apply_hunks, hunks, show_hunks, unified_diff
from adt_core.errors import Conflict, Declined, Refused
from adt_core.objects.types import MAIN, Content, Verb
from adt_core.ops.api_release import API_PARTS
from adt_core.policy import setting
from adt_core.proposal import Proposal, ReviewItem

_AS_A_WHOLE = {Content.DOCUMENT, Content.JSON}
"""Some of the hunks of these would not be valid JSON."""
_MOST_UNITS = 4
"""How many methods an item's subject names."""


@frozen
class Question:
    """An item that is not a change of text. A destructive one is asked about by default."""

    kind: str
    subject: str
    details: str = ""
    destructive: bool = False
    loses_data: bool = False


@frozen
class ReviewResult:
    """What the person has accepted."""

    texts: list[dict[str, str] | None]
    """For each change, the texts to write by part, or None if all of it was declined."""
    notes: tuple[str, ...] = ()
    declined: tuple[Question, ...] = ()


async def review(
    ctx: ServiceContext,
    changes: Sequence[ChangeResult],
    options: WriteOptions,
    questions: Sequence[Question] = (),
    *,
    destructive: bool = False,
) -> ReviewResult:
    """Ask if the system's setting calls for it. Deletions and enhancements are destructive.

    So is an append or an extension of an object outside the allowed packages.
    It is an error if no change is accepted or, where no text changes, no question.
    """
    require_somebody(ctx, [each.details for each in questions if each.loses_data])
    can_ask = ctx.reviewer and ctx.config.review != "never"
    reaching = await reaching_out(ctx, changes) if can_ask else {}
    changes = [change.noted(reaching.get(change.ref, "")) for change in changes]
    grave = {c.ref for c in changes if destructive or _is_destructive(c) or c.ref in reaching}
    risky = destructive or bool(grave)
    is_due = _is_due(ctx, destructive=risky or any(q.destructive for q in questions))
    items = await asyncio.to_thread(lambda: list(map(_items, changes))) if is_due else []
    if options.get("activate") and not (any(items) or questions):
        questions = _activation(changes)
    if not (is_due and ctx.reviewer and (any(items) or questions)):
        return ReviewResult([_after(change) for change in changes])

    written = [
        Question(change.kind, item.subject, item.diff, change.ref in grave, change.loses_data)
        for change, own in zip(changes, items, strict=True)
        for item in own
    ]
    proposal = _proposal(ctx, [*written, *questions], await with_users(ctx, changes), options)
    decision = await ctx.reviewer(proposal)
    ctx.executor.record_review(proposal, decision, about=proposal.objects, by=decision.by or None)
    accepted = [item.number in decision.accepted for item in proposal.items]
    if not any(accepted[: len(written)] if written else accepted):
        raise Declined("\n".join(["Nothing was changed.", *decision.report(proposal)]))
    taken = iter(accepted)  # The changes' items come first, and then the questions.
    chosen = [[item for item in own if next(taken)] for own in items]
    return ReviewResult(
        [_texts(*triple) for triple in zip(changes, items, chosen, strict=True)],
        decision.report(proposal),
        tuple(question for question in questions if not next(taken)),
    )


async def confirm(
    ctx: ServiceContext,
    kind: str,
    subject: str,
    details: str,
    *,
    destructive: bool,
    loses_data: bool = False,
) -> None:
    """Ask about a change that is not one of text, such as a release. Declining it is an error."""
    await review(ctx, [], {}, [Question(kind, subject, details, destructive, loses_data)])


def require_somebody(ctx: ServiceContext, costly: Sequence[str]) -> None:
    """Refuse these losses of table data if nobody can be asked. They are a call's side effects."""
    if costly and not ctx.reviewer and ctx.config.review != "never":
        raise Conflict(
            "\n".join(["This can lose table data.", *costly, "Nothing was changed."]),
            hint=f"Give the client a reviewer who accepts it, or set {setting('review')} to never.",
        )


def _is_destructive(change: ChangeResult) -> bool:
    """An enhancement counts, since it reaches into packages that the policy does not allow.

    So does an API state, which others build on.
    """
    return (
        change.kind == "delete"
        or change.is_lossy
        or change.ref.type.enhances
        or _sets_api_state(change)
    )


def _sets_api_state(change: ChangeResult) -> bool:
    return any(part.part in API_PARTS for part in change.parts)


def _is_live_at_once(change: ChangeResult) -> bool:
    return Verb.ACTIVATE not in change.ref.type.verbs or _sets_api_state(change)


def _activation(changes: Sequence[ChangeResult]) -> list[Question]:
    """The question for a call that changes no text, but would activate a draft."""
    drafts = ", ".join(str(change.ref) for change in changes if not change.is_active)
    return [Question("activate", drafts, "The draft has this text already.")] if drafts else []


def _is_due(ctx: ServiceContext, *, destructive: bool) -> bool:
    mode = ctx.config.review
    if mode == "always" and ctx.reviewer is None:
        with ctx.executor.auditing_refusals():
            raise Refused(
                f"Refused: {setting('review')} is always, and this client has no reviewer."
            )
    return mode == "always" or (mode == "destructive" and destructive)


def _proposal(
    ctx: ServiceContext,
    asked: Sequence[Question],
    changes: Sequence[ChangeResult],
    options: WriteOptions,
) -> Proposal:
    items = tuple(ReviewItem(number, *astuple(own)) for number, own in enumerate(asked, 1))
    details = tuple(_details(changes, options))
    texts = [(c.ref.uri, [(p.part, p.before, p.after) for p in c.parts]) for c in changes]
    facts = json.dumps([ctx.config.identity, list(map(astuple, items)), details, texts])
    token = hashlib.sha256(facts.encode()).hexdigest()[:16]
    return Proposal(ctx.config.name, items, token, details, tuple(str(c.ref) for c in changes))


def _details(changes: Sequence[ChangeResult], options: WriteOptions) -> Iterator[str]:
    """What the person should know beside the diffs: activation, transport and notes."""
    if any(change.kind != "delete" for change in changes):
        within = f", within {name}" if (name := options.get("main_program")) else ""
        yield (
            f"Activation: yes{within}. What you accept goes live."
            if options.get("activate")
            else "Activation: not needed. What you accept goes live."
            if all(map(_is_live_at_once, changes))
            else "Activation: no. This call leaves a draft."
        )
        if options.get("check") is False:
            yield "Syntax check: errors do not stop the write."
    by_transport = defaultdict(list)
    for change in changes:
        by_transport[change.transport or "none"].append(str(change.ref))
    for transport, names in by_transport.items():
        which = f", for {', '.join(names)}" if len(by_transport) > 1 else ""
        yield f"Transport: {transport}{which}."
    for change in changes:
        if change.description:
            yield f"Description of {change.ref}: {change.description!r}"
        yield from (f"{change.ref}: {note}" if len(changes) > 1 else note for note in change.notes)


@frozen
class _Item:
    """What a person accepts or declines as one: some hunks or, without any, a whole object."""

    subject: str
    diff: str
    hunks: tuple[tuple[str, Hunk], ...] = ()


def _items(change: ChangeResult) -> list[_Item]:
    changed = [part for part in change.parts if part.is_changed]
    is_one = change.ref.type.content in _AS_A_WHOLE or _sets_api_state(change)
    if change.kind != "update" or (changed and is_one):
        diffs = (
            unified_diff(p.before, p.after, old_label=p.part, new_label=p.part) for p in changed
        )
        return [_Item(f"{change.ref.label(MAIN)} in {change.package}", "\n".join(diffs))]
    before = {part.part: part.before for part in changed}
    if change.ref.type.content is Content.ABAP:
        groups = grouped(before, {part.part: part.after for part in changed})
    else:
        groups = [
            HunkGroup(((p.part, hunk),)) for p in changed for hunk in hunks(p.before, p.after)
        ]
    lines = {part: text.split("\n") if text else [] for part, text in before.items()}
    return [_item(change, group, lines) for group in groups]


def _item(change: ChangeResult, group: HunkGroup, lines: dict[str, list[str]]) -> _Item:
    shown = {
        part: show_hunks(lines[part], [hunk for _, hunk in own])
        for part, own in groupby(group.hunks, lambda placed: placed[0])
    }
    (part, diff), *others = shown.items()
    if others:
        part, diff = MAIN, "\n".join(f"--- {p}\n+++ {p}\n{text}" for p, text in shown.items())
    units = list(group.units[:_MOST_UNITS])
    if more := len(group.units) - len(units):
        units.append(f"{more} more")
    subject = ", ".join([f"{change.ref.label(part)} in {change.package}", *units])
    return _Item(subject, diff, group.hunks)


def _texts(
    change: ChangeResult, offered: list[_Item], chosen: list[_Item]
) -> dict[str, str] | None:
    if len(chosen) == len(offered):
        return _after(change)
    if not chosen:
        return None
    kept = [placed for item in chosen for placed in item.hunks]
    return {
        own.part: apply_hunks(own.before, [hunk for part, hunk in kept if part == own.part])
        for own in change.parts
    }


def _after(change: ChangeResult) -> dict[str, str]:
    return {part.part: part.after for part in change.parts}
