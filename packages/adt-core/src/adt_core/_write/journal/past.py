"""Reading the journal: which changes are in force, and which of them belong together."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from itertools import islice

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry
from adt_core._write.model import PartChange
from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef


@frozen
class PastChange:
    """A change in the journal. `entry.state` tells whether it is known to have reached SAP."""

    entry: JournalEntry
    is_undone: bool
    undo: JournalEntry | None = None
    """The entry that took it back."""

    @property
    def parts(self) -> list[PartChange]:
        """The text of each part before and after the change."""
        before, after = self.entry.before, self.entry.after
        return [PartChange(p, before.get(p, ""), after.get(p, "")) for p in {**before, **after}]

    @property
    def is_in_force(self) -> bool:
        """It did or may have reached SAP, is not undone, and is no undo itself."""
        return not (self.is_undone or self.entry.undoes or self.entry.state == "not made")

    @property
    def awaits_activation(self) -> bool:
        """Whether it is undone, or is an undo, in the draft only."""
        return (self.undo or self.entry).awaits_activation

    @property
    def marks(self) -> list[str]:
        """Short labels, such as `undone` or `in doubt`. A change that is in force has none."""
        entry = self.entry
        marks = {
            "sent, outcome not known yet": entry.state == "sent",
            entry.state: entry.state in {"in doubt", "not made"},
            "unfinished": entry.state == "confirmed" and not entry.is_complete,
            "undone": self.is_undone,
            "undo not activated": self.awaits_activation,
        }
        return [mark for mark, applies in marks.items() if applies]


def set_name(name: str) -> str:
    """The name of a change set as the journal holds it, in lower case."""
    if not re.fullmatch(r"\w[\w./#-]{0,59}", name.strip()):
        raise InvalidInput(
            f"{name[:70]!r} cannot name a change set.",
            hint="Use up to 60 letters, digits and . / # - _ without blanks, such as add-currency.",
        )
    return name.strip().lower()


async def find(
    ctx: ServiceContext,
    wanted: Callable[[PastChange], bool],
    limit: int | None = None,
    *,
    since: str = "",
) -> list[PastChange]:
    """The wanted changes, newest first. With `since`, older ones than that batch are not read."""
    undone: dict[str, JournalEntry] = {}

    def judge(entry: JournalEntry) -> PastChange:
        # An undo that was itself undone no longer counts.
        if entry.is_complete and entry.id not in undone:
            undone.update(dict.fromkeys(entry.undoes, entry))
        return PastChange(entry, entry.id in undone, undone.get(entry.id))

    def read() -> list[PastChange]:
        # Without the id's random end, as a coarse clock can give an entry the same time.
        entries = reversed(ctx.journal.since(since[:-2])) if since else ctx.journal
        return list(islice(filter(wanted, map(judge, entries)), limit))

    return await asyncio.to_thread(read)


async def of_batch(ctx: ServiceContext, batch: str) -> list[PastChange]:
    return await find(ctx, lambda change: change.entry.batch == batch, since=batch)


async def objects_of(ctx: ServiceContext, change_set: str) -> list[ObjectRef]:
    """The objects that a set has changed and that are not deleted since, oldest first."""
    name, changes = set_name(change_set), await find(ctx, lambda _: True)
    own = [c for c in reversed(changes) if name in {c.entry.change_set, c.entry.batch}]
    if not own:
        names = list(dict.fromkeys(filter(None, (c.entry.change_set for c in changes))))
        raise InvalidInput(
            f"On {ctx.config.name} you have no change set {name}.",
            hint=f"Your latest are: {', '.join(names[:10])}." if names else "",
        )
    last = {c.entry.ref: c.entry.kind for c in reversed(changes) if c.entry.state != "not made"}
    held = (c.entry.ref for c in own if not c.is_undone or c.awaits_activation)
    if refs := [ref for ref in dict.fromkeys(held) if last.get(ref, "delete") != "delete"]:
        return refs
    raise InvalidInput(f"The change set {name} has no object left: all is undone or deleted.")


async def sets_holding(
    ctx: ServiceContext, refs: Collection[ObjectRef]
) -> dict[str, tuple[JournalEntry, ...]]:
    """The changes in force of each set that has one of these objects, newest first.

    A set goes by its name or, without one, by the id of its batch.
    """
    sets, wanted = defaultdict(list), set(refs)
    for change in await find(ctx, lambda change: change.is_in_force):
        if name := change.entry.change_set or change.entry.batch:
            sets[name].append(change.entry)
    return {name: tuple(own) for name, own in sets.items() if any(e.ref in wanted for e in own)}
