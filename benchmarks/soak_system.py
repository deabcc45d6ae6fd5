"""The simulated system of the soak test: its objects, its faults and the colleague."""

import asyncio
import itertools
import random
import re
from collections import Counter, deque
from contextlib import suppress

from attrs import evolve
from soak_oracle import Oracle, Slots, slots_in

from adt_testkit import Simulator
from adt_testkit.simulator import object_types
from adt_testkit.simulator.faults import Effects
from adt_testkit.simulator.server import Front
from adt_testkit.simulator.wire.http import Reply, Request

SLOTS = 6
CLASSES = [f"ZCL_SOAK_{number}" for number in range(8)]
PROGRAMS = [f"ZSOAK_{number}" for number in range(6)]
SET_GROUPS = [tuple(f"ZSET_{group}{letter}" for letter in "ABCX") for group in range(3)]
"""The programs of one change set. The last comes and goes."""
_IN_SETS = [name for group in SET_GROUPS for name in group[:-1]]
FAILING = CLASSES[0]
"""Its unit test fails."""
TIMEOUT = 0.5

_FAULTS = {
    "drop before": 4,
    "drop after": 4,
    "timeout before": 1,
    "timeout after": 1,
    "5xx before": 4,
    "5xx after": 3,
    "session expired": 2,
    "token expired": 2,
}
_TESTS = """CLASS ltcl DEFINITION FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    METHODS works FOR TESTING.
ENDCLASS.
CLASS ltcl IMPLEMENTATION.
  METHOD works.
  ENDMETHOD.
ENDCLASS."""


def type_of(name: str) -> str:
    return "CLAS" if name in CLASSES else "PROG"


def statement(slot: int, token: str) -> str:
    return f"    WRITE 'slot {slot} {token}'."


def source_of(name: str, slots: Slots) -> str:
    unit = "METHOD" if name in CLASSES else "FORM"
    units = "\n\n".join(
        f"  {unit} m{n}.\n{statement(n, t)}\n  END{unit}." for n, t in slots.items()
    )
    if name not in CLASSES:
        return f"REPORT {name.lower()}.\n{units}"
    declared = "".join(f"    METHODS m{number}.\n" for number in slots)
    return (
        f"CLASS {name.lower()} DEFINITION PUBLIC.\n  PUBLIC SECTION.\n"
        f"    DATA order TYPE REF TO zif_order.\n{declared}ENDCLASS.\n"
        f"CLASS {name.lower()} IMPLEMENTATION.\n{units}\nENDCLASS."
    )


class StormyFront(Front):
    """Draws a fault for each round trip, and shows the oracle the state after each."""

    def __init__(self, sim: Simulator, oracle: Oracle, seed: int) -> None:
        super().__init__(sim._system, 0)  # noqa: SLF001
        sim._front = self  # noqa: SLF001
        self.sim, self.oracle = sim, oracle
        self.rate = 0.0
        self.injected: Counter[str] = Counter()
        self.colleague: Counter[str] = Counter()
        self.trace: deque[str] = deque(maxlen=200_000)
        self._random = random.Random(seed)
        self._tokens = (f"c{number}" for number in itertools.count())
        self._locked: str | None = None
        self._texts: dict[str, tuple[str, Slots]] = {}
        self._theirs: dict[str, Slots] = {}
        """What the colleague has left in the slots that no change set writes."""
        for name in CLASSES + _IN_SETS:
            slots = {slot: next(self._tokens) for slot in range(SLOTS)}
            tests = {"testclasses": _TESTS} if name in CLASSES else None
            sim.add(type_of(name), name, source_of(name, slots), includes=tests)
        sim.script_unit_tests("CLAS", FAILING, failed={"LTCL->WORKS": "It fails"})
        self._observe(ours=False)

    @property
    def is_idle(self) -> bool:
        return not self._in_flight

    async def _serve(self, request: Request, _effects: Effects) -> Reply | None:
        self.requests.clear()
        if self.rate and self._random.random() < 0.06:
            self._let_colleague_act()
        fault = "none"
        if self._random.random() < self.rate:
            fault = self._random.choices(list(_FAULTS), list(_FAULTS.values()))[0]
        self.injected[fault] += 1
        self._arm(fault, request)
        started = self.oracle.now()
        effects = self.system.faults.draw(request)
        self.system.faults.rules.clear()
        reply = await super()._serve(request, effects)
        self._observe(ours=True)
        self.trace.append(
            f"{started}-{self.oracle.now()} {request.method} {request.path}"
            f" {request.query.get('_action', '')} {reply and reply.status} [{fault}]"
            f" logon={request.cookie(self._session_cookie)[:4]}"
            f" context={request.cookie('sap-contextid')[13:17]}"
        )
        if fault == "timeout after":
            await asyncio.sleep(TIMEOUT * 1.2)
        return reply

    def _arm(self, fault: str, request: Request) -> None:
        """The rule meets this very request, since nothing is awaited before it is drawn."""
        sessions = self.system.logons.sessions
        if fault.startswith("drop"):
            self.sim.on("*", "*").drop(after=fault == "drop after")
        elif fault == "timeout before":
            self.sim.on("*", "*").delay(TIMEOUT * self._random.choice([1.2, 1.2, 2.4]))
        elif fault.startswith("5xx"):
            status = self._random.choice([500, 502, 503, 504])
            text = "Connection timed out" if status == 500 else ""
            self.sim.on("*", "*").status(status, text, after=fault == "5xx after")
        elif fault == "session expired":
            self.sim.on("*", "*").expire_session()
        elif fault == "token expired" and (key := request.cookie(self._session_cookie)) in sessions:
            sessions[key] = evolve(sessions[key], token=f"renewed{self.oracle.now()}")

    def _let_colleague_act(self) -> None:
        anna, name = self.sim.as_user("ANNA"), self._random.choice(CLASSES + PROGRAMS + _IN_SETS)
        slot, chance = self._random.randrange(name in _IN_SETS, SLOTS), self._random.random()
        with suppress(PermissionError, LookupError):
            if self._locked:
                anna.unlock(type_of(self._locked), self._locked)
                self._locked = None
            if chance < 0.2 and name not in PROGRAMS:
                anna.lock(type_of(name), name)
                self._locked = name
                self.colleague["locks"] += 1
            elif slots_in(text := self.sim.source(type_of(name), name)):
                text = re.sub(rf"(?<='slot {slot} )\w+", next(self._tokens), text)
                anna.edit(type_of(name), name, text, activate=chance < 0.8)
                self.colleague["edits"] += 1
        self._observe(ours=False)

    def _observe(self, *, ours: bool) -> None:
        locked = {lock.name for lock in self.sim.locks if lock.user == self.sim.user}
        for name in CLASSES + PROGRAMS:
            found = self.system.repository.objects.get(self._key(name))
            state = self._slots(name, found.parts["main"].newest.text) if found else None
            active = bool(found and not found.drafts)
            if found and not active and (running := found.parts["main"].active):
                self.oracle.under_draft[name] = slots_in(running.text)
            elif found:
                self.oracle.under_draft.pop(name, None)
            self.oracle.observe(name, state, active=active, locked=name in locked, ours=ours)
        for name in _IN_SETS:
            theirs = self._slots(name, self.sim.source("PROG", name)) | {0: ""}
            if ours and theirs != self._theirs[name]:
                self.oracle.fail("lost change", f"{name}: {self._theirs[name]} -> {theirs}")
            self._theirs[name] = theirs

    @staticmethod
    def _key(name: str) -> tuple[str, str]:
        return object_types.named(type_of(name)).pool, name

    def _slots(self, name: str, text: str) -> Slots:
        if name not in self._texts or self._texts[name][0] != text:
            slots = slots_in(text)
            self._texts[name] = text, slots
            if slots and text != source_of(name, slots):
                self.oracle.fail("lost change", f"{name} is damaged outside its slots:\n{text}")
        return self._texts[name][1]
