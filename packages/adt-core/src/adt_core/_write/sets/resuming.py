"""What is left to do of a change set that stopped."""

from functools import partial

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry
from adt_core._repository import presence
from adt_core._write.journal import past, reconcile
from adt_core._write.model import Edit
from adt_core._write.new_object import from_texts
from adt_core._write.sets.items import ObjectEdit, ObjectRemoval, SetItem
from adt_core._write.sets.planning import FindAttempt
from adt_core._write.sets.unfinished import UnfinishedSet
from adt_core.abap.merge import unified_diff
from adt_core.abap.text import source_hash
from adt_core.errors import Conflict
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Verb


async def rest_of(ctx: ServiceContext, plan: UnfinishedSet) -> tuple[list[SetItem], FindAttempt]:
    """The items that finish the set, and a way to find the creations that it has begun.

    What is written already stays as it is now, and takes part only in the activation.
    """
    later = [change.entry for change in await past.find(ctx, lambda _: True, since=plan.id)]
    taken_back = {undone for entry in later for undone in entry.undoes}
    own = [await reconcile.settle(ctx, entry) for entry in later if entry.batch == plan.id]
    made = [entry for entry in own if entry.state == "confirmed" and entry.id not in taken_back]
    created = {entry.ref: entry for entry in reversed(own) if entry.kind == "create"}

    async def find_attempt(ref: ObjectRef) -> JournalEntry | None:
        return created.get(ref)

    items: list[SetItem] = []
    for planned in plan.planned:
        ref, transport = planned.ref, planned.transport
        done = {
            part
            for e in made
            if e.ref == ref and (e.is_complete or e.kind == "update")
            for part in e.after
        }
        if planned.kind == "delete":
            if await presence.exists(ctx, ref):
                expected = source_hash(planned.before.get(MAIN, ""))
                items.append(ObjectRemoval(ref, expected_hash=expected, transport=transport))
        elif planned.kind == "create" and not (done and done >= planned.after.keys()):
            header = (planned.package, planned.description, transport)
            items.append(
                from_texts(ref, planned.after, *header, language_version=planned.language_version)
            )
        elif Verb.UPDATE in ref.type.verbs:
            edits = [
                Edit(
                    str if part in done else partial(_redo, planned, part), part, is_own_merge=True
                )
                for part in planned.after or [MAIN]
            ]
            items.append(ObjectEdit(ref, edits, transport=transport))
    return items, find_attempt


def _redo(planned: JournalEntry, part: str, text: str) -> str:
    """`text` with the planned update in it."""
    reverse = evolve(planned, before=planned.after, after=planned.before)
    if (result := reconcile.without(reverse, part, text)) is None:
        raise Conflict(
            f"{planned.ref.label(part)} was changed in the lines that the set was to change.\n"
            + unified_diff(planned.before[part], text, old_label="before", new_label="on SAP now"),
            hint="Undo the set, and make it anew.",
        )
    return result
