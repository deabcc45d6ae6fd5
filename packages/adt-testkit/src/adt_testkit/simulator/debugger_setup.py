"""Giving a simulated system programs to run, and looking at its debugger."""

import asyncio
from collections.abc import Iterable

from adt_testkit.simulator.actors import require
from adt_testkit.simulator.object_sets import Text
from adt_testkit.simulator.state.debugger import Debuggee, Debugging, ProgramStep, Script
from adt_testkit.simulator.state.system import System


class DebuggerSetup:
    """The part of `Simulator` that concerns running and debugging."""

    _system: System
    user: str

    def script_program(self, type: str, name: str, steps: Iterable[ProgramStep]) -> None:
        """Say which statements a run of the object executes, in order."""
        found = require(self._system, type, name)
        script: Script = []
        for step in steps:
            part = found.parts.get(step.include)
            text = part.active.text if part and part.active else ""
            if not (text and 1 <= step.line <= text.count("\n") + 1):
                raise ValueError(f"{type} {name} has no line {step.line} in {step.include!r}.")
            if not 0 <= step.depth <= (script[-1][0].depth + 1 if script else 0):
                raise ValueError("The steps start at depth 0, and go down one level at a time.")
            script.append((step, Text(found, step.include, text)))
        self._system.state(Debugging).scripts[found.key] = script

    def start_program(self, type: str, name: str, user: str | None = None) -> "asyncio.Task[str]":
        """Start a scripted program as a request from elsewhere would. The task gives its output."""
        state = self._system.state(Debugging)
        script = state.scripts[require(self._system, type, name).key]

        async def play() -> str:
            run = Debuggee((user or self.user).upper(), script)
            return "\n".join((await state.play(self._system.logons, run)).output)

        return asyncio.create_task(play())

    def set_attach_window(self, seconds: float) -> None:
        """Say how long a caught program waits for a debugger. At first it is 15 s."""
        self._system.state(Debugging).attach_window = seconds

    @property
    def stopped_programs(self) -> list[str]:
        """The names of the programs that stand in the debugger, or wait for one."""
        running = self._system.state(Debugging).running
        return [run.script[0][1].holder.name for run in running if run.is_stopped]

    @property
    def breakpoints(self) -> list[str]:
        """The ids of all users' external breakpoints."""
        return [
            ident for own in self._system.state(Debugging).breakpoints.values() for ident in own
        ]

    @property
    def listeners(self) -> list[str]:
        """The users for whom a debugger is registered."""
        return list(self._system.state(Debugging).listeners)
