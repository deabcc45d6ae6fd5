"""Asking before an activation puts another person's draft in force, or costs table data.

A review over MCP runs the call again from its start, so all is asked before anything is written.
The returned context lists what was accepted, and `activate` lets nothing else through.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._util.tasks import gather
from adt_core._write import table_data
from adt_core._write.activation.accepted import ShownDraft, text_of
from adt_core._write.activation.scope import PendingDraft, survey
from adt_core._write.model import ChangeResult, WriteOptions
from adt_core._write.review.changes import Question, ReviewResult, review
from adt_core._write.review.consequences import users_of
from adt_core._write.table_data import Loss
from adt_core.abap.merge import unified_diff
from adt_core.errors import Conflict, Declined
from adt_core.objects.refs import ObjectRef
from adt_core.ops.content import SYMBOLS, drafted_parts
from adt_core.ops.source import Version
from adt_core.policy import setting

_VERSIONS: tuple[Version, ...] = ("active", "inactive")


async def review_change(
    ctx: ServiceContext,
    changes: Sequence[ChangeResult],
    pending: Sequence[PendingDraft],
    options: WriteOptions,
) -> tuple[ServiceContext, ReviewResult]:
    """Review changes together with the drafts that their activation would take along."""
    is_due = options.get("activate") and ctx.config.review != "never"
    foreign = [draft for draft in pending if draft.others and is_due]
    losses = await table_data.lost_by_changes(ctx, changes) if is_due else []
    costly = await _loss_questions(ctx, losses)
    questions, shown = await _questions(ctx, foreign, changes)
    _require_reviewer(ctx, questions, "Nothing was written.")
    verdict = await review(ctx, changes, options, [*questions, *costly.values()])
    decided = [
        *((draft.key, question) for draft, question in zip(foreign, questions, strict=True)),
        *((loss, costly[loss.ref]) for loss in losses),
    ]
    accepted = (key for key, question in decided if question not in verdict.declined)
    return _accepting(ctx, [*accepted, *shown]), verdict


async def review_activation(ctx: ServiceContext, pending: Sequence[PendingDraft]) -> ServiceContext:
    """Ask about an activation by itself: about every draft, if the system reviews always."""
    asked = [draft for draft in pending if draft.others or ctx.config.review == "always"]
    is_due = ctx.config.review != "never"
    losses = await table_data.lost_by_drafts(ctx, (each.ref for each in pending if is_due))
    if is_due and (asked or losses):
        costly = await _loss_questions(ctx, losses)
        questions, shown = await _questions(ctx, asked)
        _require_reviewer(ctx, questions, "Nothing was activated.")
        verdict = await review(ctx, [], {}, [*questions, *costly.values()])
        if verdict.declined:
            raise Declined("\n".join(["Nothing was activated.", *verdict.notes]))
        ctx = _accepting(ctx, shown)
    return _accepting(ctx, [*(draft.key for draft in asked), *losses])


async def review_ahead(ctx: ServiceContext, refs: Sequence[ObjectRef]) -> ServiceContext:
    """Like `review_activation`, for objects that are activated later or in several steps."""
    return await review_activation(ctx, (await survey(ctx, refs)).pending)


def _require_reviewer(ctx: ServiceContext, drafts: Sequence[Question], otherwise: str) -> None:
    """Where nobody can be asked, another person's draft stays as it is."""
    if drafts and not ctx.reviewer and ctx.config.review != "always":
        told = (f"This would activate {each.subject}.\n{each.details}" for each in drafts)
        raise Conflict(
            "\n".join([*told, otherwise]),
            hint=f"Give the client a reviewer who accepts it, or set {setting('review')} to never.",
        )


def _accepting(ctx: ServiceContext, keys: Iterable[Hashable]) -> ServiceContext:
    return evolve(ctx, accepted_drafts=ctx.accepted_drafts.union(keys))


async def _loss_questions(ctx: ServiceContext, losses: Sequence[Loss]) -> dict[ObjectRef, Question]:
    """A question for each table."""
    tables = table_data.by_table(losses)
    users = await gather(users_of(ctx, ref) for ref in tables)
    return {
        ref: Question(
            "activate",
            f"{ref}, with LOSS OF DATA",
            f"In {ref}, {what} No undo brings the data back.\n{used}".rstrip(),
            destructive=True,
            loses_data=True,
        )
        for (ref, what), used in zip(tables.items(), users, strict=True)
    }


async def _questions(
    ctx: ServiceContext, drafts: Sequence[PendingDraft], changes: Sequence[ChangeResult] = ()
) -> tuple[list[Question], list[ShownDraft]]:
    """A question for each draft, and the texts that these are about."""
    found = await sources.fetch(
        ctx, [(d.ref, part, v) for d in drafts for part in _covered(d) for v in _VERSIONS]
    )
    planned = {(change.ref, each.part): each.after for change in changes for each in change.parts}
    questions, shown = [], list[ShownDraft]()
    for draft in drafts:
        ref = draft.ref
        active, newest = (
            {p: text_of(found[ref, p, v]) for p in _covered(draft)} for v in _VERSIONS
        )
        shown += (ShownDraft(ref, part, text) for part, text in newest.items())
        if draft.part == SYMBOLS:
            listed = (f"\n--- {name}\n{text}" for name, text in newest.items() if text)
            details = f"SAP gives no older version to compare. The texts are:{''.join(listed)}"
        else:
            coming = {part: planned.get((ref, part), text) for part, text in newest.items()}
            # For an object that has never been active, SAP may serve the draft as both versions.
            whole = "\n".join(["SAP shows no other active version. The text is:", *newest.values()])
            details = _diff(active, coming if draft.returning else newest) or whole
        whose = f" by {draft.others}" if draft.others else ""
        subject = f"the draft of {ref.label(draft.part)}{whose}"
        questions.append(Question("activate", subject, details, destructive=bool(draft.others)))
    return questions, shown


def _diff(active: Mapping[str, str], draft: Mapping[str, str]) -> str:
    diffs = (
        unified_diff(active[p], draft[p], old_label="active", new_label="draft") for p in draft
    )
    return "\n".join(filter(None, diffs))


def _covered(draft: PendingDraft) -> Sequence[str]:
    """The parts that are activated as this draft."""
    return drafted_parts(draft.ref, draft.part) or [draft.part]
