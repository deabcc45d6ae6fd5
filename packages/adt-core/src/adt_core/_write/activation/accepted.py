"""Holding the acceptance of a draft to the text that the review has shown."""

import asyncio
from collections.abc import Sequence

from attrs import field, frozen

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import new_id
from adt_core._repository import sources
from adt_core._write.activation.scope import PendingDraft
from adt_core._write.journal import backup
from adt_core._write.model import is_alike
from adt_core.errors import AdtError, Conflict, NotFound
from adt_core.objects.refs import ObjectRef
from adt_core.ops.source import StoredText


@frozen
class ShownDraft:
    """The newest text of one part, as a review has shown it."""

    ref: ObjectRef
    part: str
    text: str
    since: str = field(factory=new_id)
    """Journal entries with a later id are changes that were made after that."""


def text_of(outcome: StoredText | AdtError) -> str:
    if isinstance(outcome, NotFound):
        return ""
    if isinstance(outcome, AdtError):
        raise outcome
    return outcome.text


async def require_as_shown(ctx: ServiceContext, pending: Sequence[PendingDraft]) -> None:
    """Refuse if anybody else has changed an accepted draft. A review takes time, without a lock."""
    refs = {draft.ref for draft in pending}
    accepted = (each for each in ctx.accepted_drafts if isinstance(each, ShownDraft))
    latest = {(x.ref, x.part): x for x in sorted(accepted, key=lambda x: x.since) if x.ref in refs}
    found = await sources.fetch(ctx, [(*key, "inactive") for key in latest]) if latest else {}
    for (ref, part), shown in latest.items():
        expected = shown.text
        for entry in await asyncio.to_thread(ctx.journal.since, shown.since, ref):
            if part in entry.after and _is_same(shown, entry.before.get(part, ""), expected):
                expected = expected if entry.state == "not made" else entry.after[part]
        if not _is_same(shown, text_of(found[ref, part, "inactive"]), expected):
            raise Conflict(
                f"The draft of {ref.label(part)} changed on SAP during the review."
                " Nothing was activated.",
                hint="An activation by itself puts the new draft before the user.",
            )


def _is_same(shown: ShownDraft, *texts: str) -> bool:
    return is_alike(*(backup.comparable(shown.ref, {shown.part: x})[shown.part] for x in texts))
