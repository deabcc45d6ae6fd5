"""Judges a soak run from what the simulator stored and what the server said. No adt_core here.

Every source has numbered slots, and every edit puts a token that exists only once into one slot:
`o…` if it is ours, `c…` if it is the colleague's. So each stored change names the call behind it.
"""

import itertools
import re
from collections import defaultdict
from dataclasses import dataclass, field

Slots = dict[int, str]
State = Slots | None
"""None if the object does not exist, and empty while it has only SAP's template."""

SAVED, NOT_MADE, OPEN = "saved", "not made", "open"

_SLOT = re.compile(r"'slot (\d) (\w+)'")
_DONE = re.compile(r"^(?:Created|Updated|Deleted) ", re.MULTILINE)
_DOUBT = re.compile(
    "is unknown, as|does not show on SAP, but|now exists|Written before|SAP accepted"
)


def slots_in(text: str) -> Slots:
    return {int(number): token for number, token in _SLOT.findall(text)}


def verdict_of(text: str, *, ok: bool) -> str:
    """An error that voices no doubt is taken to say that nothing was changed."""
    if _DOUBT.search(text):
        return OPEN
    return SAVED if _DONE.search(text) or (ok and "Nothing to write" in text) else NOT_MADE


@dataclass(eq=False)
class Write:
    """A call that may change an object. Its verdict stays open if it is cancelled."""

    action: str
    name: str
    started: int
    slot: int | None = None
    token: str = ""
    sent: Slots = field(default_factory=dict)
    """All slots of a whole source."""
    seen: Slots = field(default_factory=dict)
    """The object as the caller knew it."""
    verdict: str = OPEN
    ended: int | None = None
    text: str = ""
    landed: list[int] = field(default_factory=list)


@dataclass
class Moment:
    """An object from this time on."""

    time: int
    state: State
    active: bool
    locked: bool


def _with_draft(now: Slots, active: Slots, draft: Slots) -> Slots | None:
    """`now` with a draft's changes. None if that would replace a token that is not `active`."""
    changed = {slot: token for slot, token in draft.items() if token != active.get(slot)}
    return now | changed if all(now.get(slot) == active.get(slot) for slot in changed) else None


class Oracle:
    """`faults` lists the broken promises."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        self.history: dict[str, list[Moment]] = defaultdict(list)
        self._clock = itertools.count()
        self._writes: dict[str, list[Write]] = defaultdict(list)
        self._by_token: dict[str, Write] = {}
        self._edits: dict[str, list[set[tuple[int, str | None, str | None]]]] = defaultdict(list)
        """Our edits that are not undone, oldest first: each slot with its old and new token."""
        self._deleted: dict[str, list[Slots]] = defaultdict(list)
        self.under_draft: dict[str, Slots] = {}
        """The active version of each object that has a draft, or had one when it was deleted."""
        self._deleted_pairs: list[tuple[str, Slots, Slots]] = []
        """An undo that activates brings back the active version first, and then the draft."""

    def now(self) -> int:
        return next(self._clock)

    def fail(self, kind: str, detail: object) -> None:
        self.faults.append(f"{kind}: {detail}")

    def begin(self, action: str, name: str, **details) -> Write:
        write = Write(action, name, self.now(), **details)
        self._writes[name].append(write)
        self._by_token[write.token] = write
        return write

    def end(self, write: Write, text: str, *, ok: bool) -> None:
        write.verdict, write.text, write.ended = verdict_of(text, ok=ok), text, self.now()
        if write.action == "undo" and "Nothing to write" in text:
            write.verdict = NOT_MADE
            # The undo before it, which got no answer, may have landed while this one ran.
            first = self._writes[write.name][-2:][0]
            if (first.action, first.verdict, first.landed) == ("undo", OPEN, []):
                first.landed, write.landed = write.landed, []
        moments = self.during(write.name, write.started)
        if write.verdict == SAVED:
            is_filled = not text.startswith("Created") or not write.sent or moments[-1].state
            if not (write.landed and is_filled):
                self.fail("false success", write)
        if "It is active." in text and not any(moment.active for moment in moments):
            self.fail("false success", f"not active: {write}")

    def during(self, name: str, started: int) -> list[Moment]:
        """What was true of the object at any time since then."""
        moments = self.history[name]
        first = len(moments) - 1
        while moments[first].time > started:
            first -= 1
        return moments[first:]

    def observe(self, name: str, state: State, *, active: bool, locked: bool, ours: bool) -> None:
        moments = self.history[name]
        last = moments[-1] if moments else None
        if last and (last.state, last.active, last.locked) == (state, active, locked):
            return
        moments.append(Moment(self.now(), state, active, locked))
        if last and ours and last.state != state:
            if write := self._author(name, last.state, state):
                write.landed.append(moments[-1].time)
            else:
                self.fail("lost change", f"no call accounts for {name}: {last.state} -> {state}")

    def finish(self) -> None:
        for write in itertools.chain(*self._writes.values()):
            if write.verdict == NOT_MADE and write.landed:
                self.fail("applied though reported as not made", write)
            if len(write.landed) > {"create": 2, "undo": 3}.get(write.action, 1):
                self.fail("applied twice", write)

    def _author(self, name: str, old: State, new: State) -> Write | None:
        """The call that was entitled to make this change."""
        if old is None:
            return self._latest(name, "create", "undo")
        if new is None:
            self._deleted[name].append(old)
            if running := self.under_draft.get(name):
                self._deleted[name].append(running)
                self._deleted_pairs.append((name, running, old))
            write = self._latest(name, "delete", "undo")
            seen = write.seen if write and write.action == "delete" else {}
            unseen = [t for slot, t in old.items() if t != seen.get(slot) and self._is_owed(t)]
            if write and write.action == "undo":  # It may take back a creation, whoever wrote that.
                filled = next((m.state for m in self._life(name) if m.state), {})
                unseen = [token for slot, token in old.items() if token != filled.get(slot)]
            return None if unseen else write
        if not old:
            updates = (w for w in self._writes[name] if w.action == "update" and not w.landed)
            if whole := next((w for w in updates if w.sent == new), None):
                return whole  # It has replaced nothing but SAP's template.
            write = self._latest(name, "create", "undo")
            return write if write and new in [write.sent, *self._deleted[name]] else None
        pairs = (pair for each, *pair in self._deleted_pairs if each == name)
        is_put_back = any(_with_draft(old, *pair) == new for pair in pairs)
        if is_put_back and (write := self._latest(name, "undo")):
            return write
        changes = [(s, old.get(s), new.get(s)) for s in old | new if old.get(s) != new.get(s)]
        return self._editor(name, changes)

    def _editor(self, name: str, changes) -> Write | None:
        fresh = [w for _, _, t in changes if (w := self._by_token.get(t)) and not w.landed]
        if not fresh:
            return self._undoer(name, changes)
        write = fresh[0]
        for slot, old, new in changes:
            wanted = write.token if slot == write.slot else write.sent.get(slot)
            knew = slot == write.slot and old == write.seen.get(slot)
            if new != wanted or (self._is_owed(old) and not knew):
                return None
        self._edits[name].append(set(changes))
        return write

    def _undoer(self, name: str, changes) -> Write | None:
        """An undo must take back our latest edit that still stands, whatever failed before."""
        edits, edit = self._edits[name], {(slot, new, old) for slot, old, new in changes}
        if edit in edits:
            if edit != edits[-1]:
                self.fail("wrong undo", f"{name} at {self.now()}: {edit}, not {edits[-1]}")
            edits.remove(edit)
        elif changes[0][2]:
            return None
        return self._latest(name, "undo")

    def _is_owed(self, token: str) -> bool:
        """All must survive, but for a change of ours whose outcome we were never told."""
        return token not in self._by_token or self._by_token[token].verdict != OPEN

    def _life(self, name: str) -> list[Moment]:
        """The moments of the object that has just been deleted."""
        earlier = reversed(self.history[name][:-1])
        return list(itertools.takewhile(lambda moment: moment.state is not None, earlier))[::-1]

    def _latest(self, name: str, *actions: str) -> Write | None:
        """A call without a verdict can land late, so it is preferred to one that has ended."""
        recent = [w for w in reversed(self._writes[name][-8:]) if w.action in actions]
        return next((w for w in recent if w.verdict == OPEN), recent[0] if recent else None)
