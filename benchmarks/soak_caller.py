"""A chat of the soak test. Like a model, it knows only what the answers told it."""

import asyncio
import itertools
import random
import re
from collections import Counter
from functools import partial

from mcp_process import Answer
from soak_oracle import NOT_MADE, OPEN, SAVED, Oracle, Slots, Write, slots_in
from soak_process import Process
from soak_sets import Sets
from soak_system import CLASSES, FAILING, PROGRAMS, SLOTS, source_of, statement, type_of

CANCELLED = 0.04
_CONFLICT = re.compile("Read it again|is not in|expectedHash")
_HASH = re.compile(r"(?:, hash |expectedHash=)(\w+)")
_REVIEW = re.compile(r"reviewToken=(\w+).*accept=(\[[\d, ]+\])")
_STEPS = {
    "read": 14,
    "search": 5,
    "scan": 2,
    "deps": 5,
    "unittest": 5,
    "update": 14,
    "replace": 10,
    "edit_method": 10,
    "burst": 4,
    "delete": 9,
    "activate": 6,
    "undo": 7,
    "lock": 2,
    "set": 4,
}


class Work:
    """What all chats share. One chat at a time takes an object, and none sees another's answers."""

    def __init__(self, sets: Sets) -> None:
        self.sets = sets
        self.calls: Counter[str] = Counter()
        self.outcomes: Counter[str] = Counter()
        self.free = CLASSES + PROGRAMS
        self.tokens = (f"o{number}" for number in itertools.count())


class Chat:
    """The server cannot tell it from the other chats, of its own process or of another."""

    def __init__(self, process: Process, work: Work, oracle: Oracle, trace, dice) -> None:
        self._process, self._oracle, self._trace, self._dice = process, oracle, trace, dice
        self.calls, self.outcomes = work.calls, work.outcomes
        self._free, self._tokens, self._sets = work.free, work.tokens, work.sets
        self.kept = process.kept
        self._pictures: dict[str, Slots] = {}
        self._hashes: dict[str, str | None] = {}
        """The hash in the answer to its last read or change."""
        self._absent = set(PROGRAMS)

    async def run(self, until: int) -> None:
        while self.calls.total() < until:
            await self._process.ready()
            name = self._free.pop(self._dice.randrange(len(self._free)))
            await self._step(self._dice, name)
            self._free.append(name)

    async def settle_sets(self) -> None:
        for group in self._sets.free:
            await self._sets.settle(partial(self._call, self._dice), self._dice, group)

    async def _step(self, dice: random.Random, name: str) -> None:
        step = dice.choices(list(_STEPS), list(_STEPS.values()))[0]
        if name in self.kept and dice.random() < 0.3:
            await self._unlock(dice, name)
        elif step == "set":
            await self._sets.step(partial(self._call, dice), dice, next(self._tokens))
        elif step in {"search", "scan", "deps", "unittest"}:
            await self._look(dice, step)
        elif name in self._absent and step != "undo":
            await self._create(dice, name)
        elif step in {"undo", "activate", "lock"}:
            await getattr(self, f"_{step}")(dice, name)
        elif step == "read" or name not in self._pictures:
            await self._read(dice, name)
        elif name in PROGRAMS and (step in {"delete", "edit_method"} or not self._pictures[name]):
            await self._write(dice, "delete", name, {})
            self._pictures.pop(name, None)
        elif step == "burst":
            slots = dice.sample(range(SLOTS), 3)
            await asyncio.gather(*(self._edit(dice, "replace", name, slot) for slot in slots))
        else:
            action = "update" if step == "delete" else step
            digest = self._hashes.get(name) if dice.random() < 0.5 else None
            await self._edit(dice, action, name, dice.randrange(SLOTS), digest)

    async def _call(self, dice, label: str, tool: str, **arguments) -> Answer | None:
        self.calls[label] += 1
        cancel_after = dice.expovariate(1 / 0.02) if dice.random() < CANCELLED else None
        started = self._oracle.now()
        answer = await self._process.call(tool, arguments, cancel_after)
        self._trace.append(f"{started}-{self._oracle.now()} CALL {label} {arguments} -> {answer}")
        self.outcomes["cancelled" if answer is None else "ok" if answer.ok else "error"] += 1
        if answer and "Internal error" in answer.text:
            self._oracle.fail("internal error", f"{label} at {started}")
        return answer

    async def _on(self, dice, action: str, name: str, **more) -> Answer | None:
        tool = {"read": "SAPRead", "activate": "SAPActivate"}.get(action, "SAPWrite")
        more |= {"action": action} if tool == "SAPWrite" else {}
        more |= {"type": type_of(name), "name": name}
        answer = await self._call(dice, action, tool, **more)
        if not (answer and (asked := _REVIEW.search(answer.text))):
            return answer
        # The person accepts all but the deletion of lines that this chat has not seen.
        newest = answer.text.partition("--- active main")[0]
        if action == "delete" and slots_in(newest) != self._pictures.get(name):
            self.outcomes["declined"] += 1
            return answer
        self.outcomes["reviewed"] += 1
        return await self._call(dice, action, tool, **more, reviewToken=asked[1], accept=asked[2])

    async def _read(self, dice, name: str) -> None:
        started = self._oracle.now()
        answer = await self._on(dice, "read", name, version="auto")
        if not answer or not (answer.ok or "HTTP 404" in answer.text):
            return
        state = slots_in(answer.text) if answer.ok else None
        if state not in [moment.state for moment in self._oracle.during(name, started)]:
            self._oracle.fail("stale answer", f"{name} at {started}: {answer.text}")
        if state is None:
            self._absent.add(name)
        else:
            self._pictures[name] = state
            given = _HASH.search(answer.result["content"][-1]["text"])
            self._hashes[name] = given and given[1]
            self._absent.discard(name)

    async def _look(self, dice, step: str) -> None:
        name = dice.choice(CLASSES)
        named = {"type": "CLAS", "name": name}
        tool, arguments, expected = {
            "search": (
                "SAPSearch",
                {"query": "ZCL_SOAK*", "maxResults": dice.randint(9, 999)},
                name,
            ),
            "scan": ("SearchSource", {"query": "METHOD m0", "packages": ["$TMP"]}, name),
            "deps": ("SAPContext", named, "ZIF_ORDER"),
            "unittest": ("SAPDiagnose", named | {"action": "unittest"}, '"passed"'),
        }[step]
        if step == "unittest" and name == FAILING:
            expected = "It fails"
        answer = await self._call(dice, step, tool, **arguments)
        if answer and answer.ok and expected.lower() not in answer.text.lower():
            self._oracle.fail("false success", f"{step} lacks {expected}: {answer.text}")

    async def _write(self, dice, action: str, name: str, arguments, **details) -> Write:
        seen = dict(self._pictures.get(name, {}))
        write = self._oracle.begin(action, name, seen=seen, **details)
        if action != "delete" and dice.random() < 0.25:
            arguments |= {"activate": True}
        if answer := await self._on(dice, action, name, **arguments):
            self._oracle.end(write, answer.text, ok=answer.ok)
            self.outcomes["merged"] += "Merged with" in answer.text
            if "HTTP 404" in answer.text:
                self._pictures.pop(name, None)
            if _CONFLICT.search(answer.text):
                self.outcomes["conflict"] += 1
                self._pictures.pop(name, None)
        self.outcomes[f"change {write.verdict}"] += 1
        return write

    async def _edit(
        self, dice, action: str, name: str, slot: int, digest: str | None = None
    ) -> None:
        token, picture = next(self._tokens), self._pictures[name]
        sent = picture | {slot: token} if action == "update" else {}
        new = statement(slot, token)
        arguments = {
            "update": {"source": source_of(name, sent)},
            "replace": {"edits": [{"old": statement(slot, picture[slot]), "new": new}]},
            "edit_method": {"method": f"m{slot}", "source": new},
        }[action]
        arguments |= {"expectedHash": digest} if digest else {}
        write = await self._write(dice, action, name, arguments, slot=slot, token=token, sent=sent)
        given = _HASH.search(write.text)
        if write.verdict == SAVED:
            picture[slot] = token
            self._hashes[name] = given[1]
        elif "expectedHash=" in write.text and action != "replace" and dice.random() < 0.6:
            # It takes over what the refusal shows, and tries again.
            self._pictures[name] = picture | slots_in(re.sub(r"(?m)^-.*", "", write.text))
            self.outcomes["sent again with the hash"] += 1
            await self._edit(dice, action, name, slot, given[1])

    async def _create(self, dice, name: str) -> None:
        token = next(self._tokens)
        sent = {slot: f"{token}_{slot}" for slot in range(SLOTS)}
        self._pictures.pop(name, None)
        self._hashes.pop(name, None)
        self._absent.discard(name)
        source = {"source": source_of(name, sent)}
        if (await self._write(dice, "create", name, source, sent=sent)).verdict == SAVED:
            self._pictures[name] = dict(sent)

    async def _undo(self, dice, name: str) -> None:
        verdict = (await self._write(dice, "undo", name, {})).verdict
        if verdict == OPEN:  # Not knowing the outcome, it tries again.
            await self._write(dice, "undo", name, {})
        if verdict != NOT_MADE:
            self._pictures.pop(name, None)
            self._absent.discard(name)

    async def _activate(self, dice, name: str) -> None:
        await self._claim(dice, "activate", name, lambda moment: moment.active)

    async def _lock(self, dice, name: str) -> None:
        server = self._process.server
        answer = await self._claim(dice, "lock", name, lambda moment: moment.locked)
        if (answer is None or answer.ok) and self._process.server is server:
            self.kept.add(name)

    async def _unlock(self, dice, name: str) -> None:
        if await self._claim(dice, "unlock", name, lambda moment: not moment.locked):
            self.kept.discard(name)

    async def _claim(self, dice, action: str, name: str, is_true) -> Answer | None:
        started = self._oracle.now()
        answer = await self._on(dice, action, name)
        claims = answer and answer.ok and "holds no lock" not in answer.text
        if claims and not any(map(is_true, self._oracle.during(name, started))):
            self._oracle.fail("false success", f"{action} {name} at {started}: {answer.text}")
        return answer
