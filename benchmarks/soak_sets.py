"""Change sets in the soak test: none may end half applied without saying so.

Each set puts one token into slot 0 of three programs, and creates or deletes a fourth. The
colleague locks those programs, and edits their other slots. The simulator is the judge.
"""

import asyncio
import re
from collections import Counter
from dataclasses import dataclass

from soak_oracle import Oracle, slots_in
from soak_system import SET_GROUPS, source_of, statement

from adt_testkit import Simulator

ALL, NONE, HALF = "all", "none", "half"
_REVIEW = re.compile(r"reviewToken=(\w+).*accept=(\[[\d, ]+\])")
_TRIES = 6


@dataclass
class Job:
    """One set, with the slot 0 of each program before and after it. None is for a missing one."""

    name: str
    before: dict[str, str | None]
    after: dict[str, str | None]
    said: str | None = None
    """What an answer has said that stands, if it said all or none."""
    is_undoing: bool = False
    """Its undo has not said yet that it is done."""


class Sets:
    """The sets of all chats. `call` is that of the chat that has taken a group."""

    def __init__(self, sim: Simulator, oracle: Oracle) -> None:
        self._sim, self._oracle = sim, oracle
        self.free = list(SET_GROUPS)
        self.outcomes: Counter[str] = Counter()
        self._jobs: dict[tuple[str, ...], Job] = {}

    async def step(self, call, dice, token: str) -> None:
        if self.free:
            group = self.free.pop(dice.randrange(len(self.free)))
            if await self.settle(call, dice, group):
                await self._make(call, dice, group, token)
                await self.settle(call, dice, group)
            self.free.append(group)

    async def settle(self, call, dice, group) -> bool:
        """Judge the group's last set, and finish or undo it. False if that is still to do."""
        job = self._jobs.get(group)
        for _ in range(_TRIES if job else 0):
            was = self._standing(job)
            listing = await _write(call, "history", maxResults=1)
            if not (listing and listing.ok):
                continue
            listed = re.search(rf"UNFINISHED.*{group[0]}.*id=([\w-]+)", listing.text)
            if job.is_undoing:
                if was == HALF == self._standing(job) and not listed:
                    self._fail(job, "half undone, but the history lists nothing")
                await self._undo(call, dice, job)
            elif listed:
                job.said = None
                await self._recover(call, dice, job, listed[1])
            elif was == self._standing(job):
                if was == HALF or job.said not in {None, was}:
                    self._fail(job, f"{was} stands, but the history lists nothing")
                    del self._jobs[group]
                return True
        return not job

    async def _make(self, call, dice, group, token: str) -> None:
        *kept, passing = group
        before = {name: self._slot(name) for name in group}
        after = dict.fromkeys(kept, token) | {passing: None if before[passing] else token}
        job = self._jobs[group] = Job(token, before, after)
        last = {"action": "delete"}
        if after[passing]:
            last = {"action": "create", "source": source_of(passing, {0: token})}
        items = [last | {"type": "PROG", "name": passing}]
        for name in kept:
            edit = {"old": statement(0, before[name]), "new": statement(0, token)}
            items.append({"type": "PROG", "name": name, "edits": [edit]})
        dice.shuffle(items)
        activate = dice.random() < 0.5
        answer = await _write(call, "batch_edit", objects=items, changeSet=token, activate=activate)
        self.outcomes[self._judge(job, answer)] += 1
        if answer and re.search("Read it again|is not in|expectedHash", answer.text):
            for name in group:
                await call("read", "SAPRead", type="PROG", name=name, version="auto")
        job.is_undoing = job.said == ALL and dice.random() < 0.3

    def _judge(self, job: Job, answer) -> str:
        """Hold an answer against the simulator, and name its kind."""
        if answer is None:
            return "cancelled"
        text, changed = answer.text, self._changed(job)
        if "HALF APPLIED" in text:
            said = text.partition("HALF APPLIED")[2].partition("Rolled back:")[0]
            if unnamed := [name for name in changed if name not in said + _late(text)]:
                self._fail(job, f"{unnamed} not named in: {text}")
            return "half applied, and said so"
        if "Finish it with" in text:
            return "unfinished, and said so"
        is_written = answer.ok or "The change set is written" in text
        job.said = ALL if is_written else NONE
        if self._standing(job) != job.said and not _late(text):
            self._fail(job, f"{changed} changed, but the answer is: {text}")
        return "made" if is_written else "rolled back" if "Rolled back" in text else "not begun"

    async def _recover(self, call, dice, job: Job, batch: str) -> None:
        finishes = dice.random() < 0.5
        answer = await _write(call, "batch_edit" if finishes else "undo", id=batch)
        if answer and answer.ok:
            self.outcomes["finished later" if finishes else "undone later"] += 1
            job.said = ALL if finishes else NONE
        elif answer and "still running" in answer.text:
            await asyncio.sleep(0.3)

    async def _undo(self, call, dice, job: Job) -> None:
        answer = await _write(call, "undo", changeSet=job.name, activate=dice.random() < 0.5)
        if answer and (answer.ok or "nothing left to undo" in answer.text):
            self.outcomes["undone"] += 1
            job.said, job.is_undoing = NONE, False

    def _slot(self, name: str) -> str | None:
        if not self._sim.exists("PROG", name):
            return None
        return slots_in(self._sim.source("PROG", name)).get(0, "empty")

    def _changed(self, job: Job) -> list[str]:
        return [name for name, old in job.before.items() if self._slot(name) != old]

    def _standing(self, job: Job) -> str:
        now = {name: self._slot(name) for name in job.before}
        return ALL if now == job.after else NONE if now == job.before else HALF

    def _fail(self, job: Job, detail: str) -> None:
        now = {name: self._slot(name) for name in job.before}
        self._oracle.fail("half applied", f"{job} at {self._oracle.now()}, now {now}: {detail}")


def _late(text: str) -> str:
    """The lines on writes that may still arrive."""
    return "".join(line for line in text.split("\n") if "may still arrive" in line)


async def _write(call, action: str, **arguments):
    """The person accepts whatever is asked."""
    label, arguments = f"set {action}", arguments | {"action": action}
    answer = await call(label, "SAPWrite", **arguments)
    if answer and (asked := _REVIEW.search(answer.text)):
        return await call(label, "SAPWrite", **arguments, reviewToken=asked[1], accept=asked[2])
    return answer
