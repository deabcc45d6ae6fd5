"""Scripted programs, and the breakpoints and listeners that can stop them."""

import asyncio
import operator
import re
import secrets
from collections import ChainMap
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any

from attrs import Factory, define, frozen

from adt_testkit.simulator.object_sets import Text
from adt_testkit.simulator.state.repository import MAIN, Key
from adt_testkit.simulator.state.sessions import Logons

_PATH = re.compile(r"\[(\d+)\]|(?:^|->|-)([^-\[]+)")
_CONDITION = re.compile(r"\s*(\S+)\s+(=|<>|<=|>=|<|>)\s+(?:'(.*)'|(-?\d+))\s*")
_TESTS = {"=": "eq", "<>": "ne", "<": "lt", ">": "gt", "<=": "le", ">=": "ge"}


class Instance(dict[str, Any]):
    """An object, by its attributes. A plain dict is a structure, and a list is a table."""


@frozen(kw_only=True)
class ProgramStep:
    """One executed statement. A callable among its values is given the variables by name."""

    line: int
    include: str = MAIN
    event: str = "IF_OO_ADT_CLASSRUN~MAIN"
    depth: int = 0
    declares: Mapping[str, Any] = Factory(dict)
    """Variables of this frame that exist before the statement runs."""
    sets: Mapping[str, Any] = Factory(dict)
    writes: str | Callable[[Mapping[str, Any]], str] | None = None
    dumps: str = ""
    """The runtime error with which the program ends here."""


Script = list[tuple[ProgramStep, Text]]


@frozen
class Breakpoint:
    """A line breakpoint that SAP has accepted."""

    id: str
    place: tuple[Key, str, int]
    condition: str


@define
class Listener:
    """A registration. It outlives its poll, and goes on catching programs."""

    ide: str
    poll: "asyncio.Future[Debuggee | None] | None" = None


@define(eq=False)
class Debuggee:
    """A scripted program on its way."""

    user: str
    script: Script
    id: str = ""
    index: int = 0
    frames: list[tuple[int, dict[str, Any]]] = Factory(list)
    """For each level, the index of its step and its variables."""
    cursor: int = -1
    output: list[str] = Factory(list)
    context: str | None = None
    is_stopped: bool = False
    is_over: bool = False
    is_terminated: bool = False
    error: str = ""
    """The runtime error that has ended it. A debugger can still look at it."""
    breakpoints: dict[str, Breakpoint] = Factory(dict)
    watchpoints: dict[str, tuple[str, str, Any]] = Factory(dict)
    reached: tuple[list[str], list[str]] = Factory(lambda: ([], []))
    wants: Callable[["Debuggee"], bool] = lambda _: False
    stirred: asyncio.Event = Factory(asyncio.Event)

    @property
    def step(self) -> ProgramStep:
        """The statement that runs next."""
        return self.script[self.index][0]

    @property
    def place(self) -> tuple[Key, str, int]:
        """Where that statement stands."""
        step, text = self.script[self.index]
        return text.holder.key, text.part, step.line

    def slot(self, path: str) -> tuple[Any, Any] | None:
        """Find the container and key of an expression such as `LT[2]-NAME`."""
        value: Any = self.frames[self.cursor][1]
        holder, key = None, None
        try:
            for row, name in _PATH.findall(path):
                holder, key = value, int(row) - 1 if row else name
                value = holder[key]
        except (LookupError, TypeError):
            return None
        return (holder, key) if isinstance(holder, dict | list) else None

    def holds(self, condition: str) -> bool:
        """Evaluate `NAME op literal`. Any other condition counts as true."""
        found = _CONDITION.fullmatch(condition)
        if not (found and (slot := self.slot(found[1].upper()))):
            return True
        value = slot[0][slot[1]]
        pair = (value, int(found[4])) if found[4] and isinstance(value, int) else None
        left, right = pair or (str(value), found[3] or found[4] or "")
        return bool(getattr(operator, _TESTS[found[2]])(left, right))

    def enter(self) -> None:
        """Make the frames those of the next statement."""
        depth, self.cursor = self.step.depth, -1
        declared = {k: deepcopy(self._value(v)) for k, v in self.step.declares.items()}
        own = self.frames[depth][1] if depth < len(self.frames) else {}
        self.frames[depth:] = [(self.index, declared | own)]

    def execute(self) -> None:
        """Run the statement."""
        for name, value in self.step.sets.items():
            scopes = [variables for _, variables in reversed(self.frames)]
            next((x for x in scopes if name in x), scopes[0])[name] = deepcopy(self._value(value))
        if self.step.writes is not None:
            self.output.append(self._value(self.step.writes))
        self.index += 1

    def _value(self, value: Any) -> Any:
        return value(ChainMap(*(x for _, x in reversed(self.frames)))) if callable(value) else value

    def changed_watchpoints(self) -> list[str]:
        """List those whose variable has changed since the last look."""
        changed = []
        for ident, (name, condition, old) in self.watchpoints.items():
            if (slot := self.slot(name)) and (new := slot[0][slot[1]]) != old:
                self.watchpoints[ident] = name, condition, deepcopy(new)
                changed += [ident] if self.holds(condition) else []
        return changed

    def stir(self) -> None:
        """Wake the program, and whoever waits for it."""
        self.stirred.set()
        self.stirred = asyncio.Event()


@define
class Debugging:
    """The debugger's state in one system. Breakpoints and listeners are by user."""

    scripts: dict[Key, Script] = Factory(dict)
    breakpoints: dict[str, dict[str, Breakpoint]] = Factory(dict)
    listeners: dict[str, Listener] = Factory(dict)
    running: list[Debuggee] = Factory(list)
    attach_window: float = 15

    async def play(self, logons: Logons, run: Debuggee) -> Debuggee:
        """Run a program to its end. Only a listener that is there at its start can catch it."""
        is_watched = run.user in self.listeners
        self.running.append(run)
        try:
            while run.index < len(run.script) and not run.is_terminated:
                run.enter()
                if self._stops(run, is_watched=is_watched):
                    index = run.index
                    await self._stand(logons, run)
                    run.cursor = -1
                    if run.index != index or run.is_terminated:
                        continue
                if run.step.dumps:
                    run.error, run.reached = run.step.dumps, ([], [])
                    if is_watched and run.user in self.listeners and not run.context:
                        await self._stand(logons, run)
                    break
                run.execute()
        finally:
            self.running.remove(run)
            run.is_over = True
            run.stir()
        return run

    def _stops(self, run: Debuggee, *, is_watched: bool) -> bool:
        if not run.context:
            listens = is_watched and run.user in self.listeners
            run.breakpoints = dict(self.breakpoints.get(run.user, {})) if listens else {}
        hit = [x for x in run.breakpoints.values() if x.place == run.place]
        run.reached = [x.id for x in hit if run.holds(x.condition)], run.changed_watchpoints()
        return any(run.reached) or bool(run.context and run.wants(run))

    async def _stand(self, logons: Logons, run: Debuggee) -> None:
        clock = asyncio.get_running_loop().time
        closes, run.is_stopped = clock() + self.attach_window, True
        if not run.context:
            run.id = secrets.token_hex(16).upper()
            if (poll := self.listeners[run.user].poll) and not poll.done():
                poll.set_result(run)
        run.stir()
        while run.is_stopped:
            if run.context not in logons.contexts if run.context else clock() >= closes:
                run.is_stopped, run.context, run.watchpoints = False, None, {}
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(0.02):  # Before 3.12, wait_for can lose a cancellation.
                    await run.stirred.wait()
