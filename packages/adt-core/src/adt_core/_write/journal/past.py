"""Reading the journal: which changes are in force, and which of them belong together."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import islice, takewhile

from attrs import evolve, field, frozen

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry
from adt_core._write.journal import backup, reconcile
from adt_core._write.model import PartChange
from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef


@frozen
class PastChange:
    """A change in the journal. `entry.state` tells whether it is known to have reached SAP."""

    entry: JournalEntry
    undo: JournalEntry | None = None
    """The entry that took it back."""
    is_undone: bool = field(init=False)

    @is_undone.default
    def _has_undo(self) -> bool:
        return self.undo is not None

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
    def deleted_only_a_draft(self) -> bool:
        """Whether it deleted an object that, as far as SAP showed, had never been active."""
        entry = self.entry
        if entry.kind != "delete" or not entry.metadata or backup.active_texts(entry):
            return False
        return not backup.info_of(entry).is_active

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


def combined(changes: Sequence[PastChange]) -> list[PastChange]:
    """Sum changes up into one for each object, as for the diff of a whole set.

    Args:
        changes: Newest first, as the history has them. What is undone counts only if all is.

    Returns:
        The net change of each object, in the order in which they were first changed.

    """
    by_ref = defaultdict(list)
    made = [change for change in changes if change.entry.state != "not made"] or changes
    for change in reversed([each for each in made if not each.is_undone] or made):
        by_ref[change.entry.ref].append(change)
    return [_sum(own) for own in by_ref.values() if not _is_passing(own)]


def _is_passing(own: Sequence[PastChange]) -> bool:
    return (own[0].entry.kind, own[-1].entry.kind) == ("create", "delete")


def _sum(own: Sequence[PastChange]) -> PastChange:
    """The changes of one object, oldest first, as one. What came between them is left out."""
    first, last = own[0].entry, own[-1].entry
    before: dict[str, str] = {}
    after: dict[str, str] = {}
    for entry in (change.entry for change in reversed(own)):
        for part in {**entry.before, **entry.after}:
            text = before.get(part, after.setdefault(part, entry.after.get(part, "")))
            is_update = entry.kind == "update" and part in entry.after and text
            reverted = reconcile.without(entry, part, text) if is_update else None
            before[part] = entry.before.get(part, "") if reverted is None else reverted
    kind = (
        first.kind if first.kind == "create" else "update" if last.kind == "create" else last.kind
    )
    return evolve(own[-1], entry=evolve(last, kind=kind, before=before, after=after))


def set_name(name: str) -> str:
    """The name of a change set as the journal holds it, in lower case."""
    if not re.fullmatch(r"\w[\w./#-]{0,59}", name.strip()):
        raise InvalidInput(
            f"{name[:70]!r} cannot name a change set.",
            hint="Use up to 60 letters, digits and . / # - _ without blanks, such as add-currency.",
        )
    return name.strip().lower()


def set_of(entry: JournalEntry) -> str | None:
    """The name of its set or, without one, the id of its batch. A sync, for one, is no set."""
    return entry.change_set or (entry.batch if entry.is_joint else None)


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
        return PastChange(entry, undone.get(entry.id))

    def read() -> list[PastChange]:
        # Without the id's random end, as a coarse clock can give an entry the same time.
        entries = takewhile(lambda entry: entry.id > since[:-2], ctx.journal)
        return list(islice(filter(wanted, map(judge, entries)), limit))

    return await asyncio.to_thread(read)


async def of_batch(ctx: ServiceContext, batch: str) -> list[PastChange]:
    return await find(ctx, lambda change: change.entry.batch == batch, since=batch)


async def of_set(ctx: ServiceContext, change_set: str) -> list[PastChange]:
    """The changes of a set, by its name or the id of its batch. An unknown one is an error."""
    return (await _read_set(ctx, set_name(change_set)))[0]


async def _read_set(
    ctx: ServiceContext, name: str
) -> tuple[list[PastChange], dict[ObjectRef, str]]:
    """The set's changes, and the kind of each object's last change. No other texts are kept."""
    names: dict[str | None, None] = {}
    last: dict[ObjectRef, str] = {}

    def is_own(change: PastChange) -> bool:
        entry = change.entry
        names[entry.change_set] = None
        if entry.state != "not made":
            last.setdefault(entry.ref, entry.kind)
        return name in {entry.change_set, entry.batch}

    if not (own := await find(ctx, is_own)):
        latest = ", ".join(islice(filter(None, names), 10))
        raise InvalidInput(
            f"On {ctx.config.name} you have no change set {name}.",
            hint=f"Your latest are: {latest}." if latest else "",
        )
    return own, last


async def objects_of(ctx: ServiceContext, change_set: str) -> list[ObjectRef]:
    """The objects that a set has changed and that are not deleted since, oldest first."""
    own, last = await _read_set(ctx, name := set_name(change_set))
    held = (c.entry.ref for c in reversed(own) if not c.is_undone or c.awaits_activation)
    if refs := [ref for ref in dict.fromkeys(held) if last.get(ref, "delete") != "delete"]:
        return refs
    raise InvalidInput(f"The change set {name} has no object left: all is undone or deleted.")


async def sets_holding(
    ctx: ServiceContext, refs: Collection[ObjectRef]
) -> dict[str, tuple[JournalEntry, ...]]:
    """The changes in force of each set that has one of these objects, newest first."""
    sets, wanted = defaultdict(list), set(refs)
    for change in await find(ctx, lambda change: change.is_in_force):
        if name := set_of(change.entry):
            sets[name].append(change.entry)
    return {name: tuple(own) for name, own in sets.items() if any(e.ref in wanted for e in own)}
