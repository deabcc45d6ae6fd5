"""Asking before an activation puts another person's draft in force.

A review over MCP runs the call again from its start, so all is asked before anything is written.
What was accepted travels with the link, and `activation.activate` lets no other draft through.
"""

from collections.abc import Sequence

from attrs import evolve

from adt_core.abap.merge import unified_diff
from adt_core.errors import AdtError, Conflict, Declined, NotFound
from adt_core.objects.refs import ObjectRef
from adt_core.ops import screen_texts
from adt_core.ops.content import SYMBOLS
from adt_core.ops.source import StoredText, Version
from adt_core.services import sources
from adt_core.services.activation_scope import Pending, survey
from adt_core.services.base import Link
from adt_core.services.writing.model import ChangeResult, WriteOptions
from adt_core.services.writing.review import Question, Verdict, review

_VERSIONS: tuple[Version, ...] = ("active", "inactive")


async def review_change(
    link: Link, changes: Sequence[ChangeResult], pending: Sequence[Pending], options: WriteOptions
) -> tuple[Link, Verdict]:
    """Review changes together with the drafts that their activation would take along."""
    foreign = [draft for draft in pending if draft.others]
    if not options.get("activate") or link.config.review == "never":
        foreign = []
    questions = await _questions(link, foreign)
    if foreign and not link.reviewer and link.config.review != "always":
        raise Conflict(
            "\n".join(f"This would activate {q.subject}.\n{q.details}" for q in questions)
            + "\nNothing was written.",
            hint="Leave out activate, or give the client a reviewer.",
        )
    verdict = await review(link, changes, options, questions)
    decided = zip(foreign, questions, strict=True)
    return _accepting(link, [d for d, q in decided if q not in verdict.declined]), verdict


async def review_activation(link: Link, pending: Sequence[Pending]) -> Link:
    """Ask about an activation by itself: about every draft, if the system reviews always."""
    asked = [draft for draft in pending if draft.others or link.config.review == "always"]
    if asked and link.config.review != "never":
        questions = await _questions(link, asked)
        verdict = await review(link, [], {}, questions)
        if verdict.declined:
            raise Declined("\n".join(["Nothing was activated.", *verdict.notes]))
        # A review can take minutes, and holds no lock.
        if link.reviewer and await _questions(link, asked) != questions:
            raise Conflict("A draft changed on SAP during the review. Nothing was activated.")
    return _accepting(link, asked)


async def review_ahead(link: Link, refs: Sequence[ObjectRef]) -> Link:
    """Like `review_activation`, for objects that are activated later or in several steps."""
    return await review_activation(link, (await survey(link, refs)).pending)


def _accepting(link: Link, drafts: Sequence[Pending]) -> Link:
    return evolve(link, accepted_drafts=link.accepted_drafts | {draft.key for draft in drafts})


async def _questions(link: Link, drafts: Sequence[Pending]) -> list[Question]:
    found = await sources.fetch(link, [(d.ref, d.part, v) for d in drafts for v in _VERSIONS])
    questions = []
    for draft in drafts:
        active, newest = (_text(found[draft.ref, draft.part, version]) for version in _VERSIONS)
        if draft.part == SYMBOLS:
            texts = {SYMBOLS: newest, **await _screen_texts(link, draft.ref)}
            listed = (f"\n--- {name}\n{text}" for name, text in texts.items() if text)
            details = f"SAP gives no older version to compare. The texts are:{''.join(listed)}"
        else:
            diff = unified_diff(active, newest, old_label="active", new_label="draft")
            details = diff or "Its text is that of the active version."
        whose = f" by {draft.others}" if draft.others else ""
        subject = f"the draft of {draft.ref.label(draft.part)}{whose}"
        questions.append(Question("activate", subject, details, destructive=bool(draft.others)))
    return questions


async def _screen_texts(link: Link, ref: ObjectRef) -> dict[str, str]:
    """Selection texts and headings are activated with the symbols."""
    ops = {name: screen_texts.read(ref, name) for name in screen_texts.categories(ref)}
    results = await link.executor.batch(ops.values())
    return {
        name: results[op] for name, op in ops.items() if not isinstance(results.get(op), NotFound)
    }


def _text(outcome: StoredText | AdtError) -> str:
    if isinstance(outcome, NotFound):
        return ""
    if isinstance(outcome, AdtError):
        raise outcome
    return outcome.text
