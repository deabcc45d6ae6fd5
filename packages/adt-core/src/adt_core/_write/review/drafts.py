"""Asking before an activation puts another person's draft in force.

A review over MCP runs the call again from its start, so all is asked before anything is written.
The returned context lists the accepted drafts, and `activate` lets no other draft through.
"""

from collections.abc import Sequence

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._write.activation.scope import PendingDraft, survey
from adt_core._write.model import ChangeResult, WriteOptions
from adt_core._write.review.changes import Question, ReviewResult, review
from adt_core.abap.merge import unified_diff
from adt_core.errors import AdtError, Conflict, Declined, NotFound
from adt_core.objects.refs import ObjectRef
from adt_core.ops import screen_texts
from adt_core.ops.content import SYMBOLS
from adt_core.ops.source import StoredText, Version

_VERSIONS: tuple[Version, ...] = ("active", "inactive")


async def review_change(
    ctx: ServiceContext,
    changes: Sequence[ChangeResult],
    pending: Sequence[PendingDraft],
    options: WriteOptions,
) -> tuple[ServiceContext, ReviewResult]:
    """Review changes together with the drafts that their activation would take along."""
    foreign = [draft for draft in pending if draft.others]
    if not options.get("activate") or ctx.config.review == "never":
        foreign = []
    questions = await _questions(ctx, foreign)
    if foreign and not ctx.reviewer and ctx.config.review != "always":
        raise Conflict(
            "\n".join(f"This would activate {q.subject}.\n{q.details}" for q in questions)
            + "\nNothing was written.",
            hint="Leave out activate, or give the client a reviewer.",
        )
    verdict = await review(ctx, changes, options, questions)
    decided = zip(foreign, questions, strict=True)
    return _accepting(ctx, [d for d, q in decided if q not in verdict.declined]), verdict


async def review_activation(ctx: ServiceContext, pending: Sequence[PendingDraft]) -> ServiceContext:
    """Ask about an activation by itself: about every draft, if the system reviews always."""
    asked = [draft for draft in pending if draft.others or ctx.config.review == "always"]
    if asked and ctx.config.review != "never":
        questions = await _questions(ctx, asked)
        verdict = await review(ctx, [], {}, questions)
        if verdict.declined:
            raise Declined("\n".join(["Nothing was activated.", *verdict.notes]))
        # A review can take minutes, and holds no lock.
        if ctx.reviewer and await _questions(ctx, asked) != questions:
            raise Conflict("A draft changed on SAP during the review. Nothing was activated.")
    return _accepting(ctx, asked)


async def review_ahead(ctx: ServiceContext, refs: Sequence[ObjectRef]) -> ServiceContext:
    """Like `review_activation`, for objects that are activated later or in several steps."""
    return await review_activation(ctx, (await survey(ctx, refs)).pending)


def _accepting(ctx: ServiceContext, drafts: Sequence[PendingDraft]) -> ServiceContext:
    return evolve(ctx, accepted_drafts=ctx.accepted_drafts | {draft.key for draft in drafts})


async def _questions(ctx: ServiceContext, drafts: Sequence[PendingDraft]) -> list[Question]:
    found = await sources.fetch(ctx, [(d.ref, d.part, v) for d in drafts for v in _VERSIONS])
    questions = []
    for draft in drafts:
        active, newest = (_text(found[draft.ref, draft.part, version]) for version in _VERSIONS)
        if draft.part == SYMBOLS:
            texts = {SYMBOLS: newest, **await _screen_texts(ctx, draft.ref)}
            listed = (f"\n--- {name}\n{text}" for name, text in texts.items() if text)
            details = f"SAP gives no older version to compare. The texts are:{''.join(listed)}"
        else:
            diff = unified_diff(active, newest, old_label="active", new_label="draft")
            details = diff or "Its text is that of the active version."
        whose = f" by {draft.others}" if draft.others else ""
        subject = f"the draft of {draft.ref.label(draft.part)}{whose}"
        questions.append(Question("activate", subject, details, destructive=bool(draft.others)))
    return questions


async def _screen_texts(ctx: ServiceContext, ref: ObjectRef) -> dict[str, str]:
    """Selection texts and headings are activated with the symbols."""
    ops = {name: screen_texts.read(ref, name) for name in screen_texts.categories(ref)}
    results = await ctx.executor.batch(ops.values())
    return {
        name: results[op] for name, op in ops.items() if not isinstance(results.get(op), NotFound)
    }


def _text(outcome: StoredText | AdtError) -> str:
    if isinstance(outcome, NotFound):
        return ""
    if isinstance(outcome, AdtError):
        raise outcome
    return outcome.text
