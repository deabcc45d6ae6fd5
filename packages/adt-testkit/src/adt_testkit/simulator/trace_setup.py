"""Giving a simulated system profiler traces."""

from collections.abc import Iterable
from datetime import UTC, datetime

from adt_testkit.simulator.actors import require
from adt_testkit.simulator.state.repository import now
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.state.traces import Access, Profiler, Step, Trace
from adt_testkit.simulator.wire.http import ADT, segment

_RUNS = {"PROG": "report", "FUNC": "functionmodule", "CLAS": "url"}


class TraceSetup:
    """The part of `Simulator` that concerns the profiler."""

    _system: System
    user: str

    def add_trace(
        self,
        type: str,
        name: str,
        calls: Iterable[tuple[int, str, int] | tuple[int, str, int, int]],
        accesses: Iterable[tuple[str, str, int, int] | tuple[str, str, int, int, int]] = (),
        *,
        user: str | None = None,
        state: str = "R",
        aggregated: bool = False,
        time: datetime | None = None,
    ) -> str:
        """Record a traced run of a PROG, FUNC or CLAS, and give the trace's id.

        A call is `(level, description, net time)` and an access `(table, statement, count,
        time)`, in microseconds and with an optional line at the end. A request that waits for
        this run counts it, and decides the title and the aggregation.
        """
        kind, steps = _RUNS.get(type.upper()), tuple(Step(*call) for call in calls)
        if kind is None or state not in {"R", "A", "E", "S", "T"}:
            raise ValueError("Give a PROG, FUNC or CLAS, and a state of R, A, E, S or T.")
        levels = [-1, *(step.level for step in steps)]
        if any(not 0 <= step.level <= last + 1 for step, last in zip(steps, levels, strict=False)):
            raise ValueError("The calls start at level 0, and go down one level at a time.")
        subject, profiler = require(self._system, type, name), self._system.state(Profiler)
        user, time, title = (user or self.user).upper(), (time or now()).astimezone(UTC), name
        run = f"{ADT}oo/classrun/{segment(name).upper()}" if kind == "url" else subject.name
        for request in profiler.requests.values():
            if (
                (request.user, request.client) == (user, self._system.client)
                and request.object_type in {kind, "any"}
                and request.object_name in {run, ""}
                and request.completed < request.maximal
                and time < request.expires
            ):
                request.completed += 1
                title, aggregated = request.description, request.aggregated
                break
        trace = Trace(
            id=f"{len(profiler.traces) + 1:032X}",
            title=title,
            user=user,
            time=time,
            subject=subject,
            object_name=run,
            state=state,
            aggregated=aggregated,
            steps=steps,
            accesses=tuple(Access(*access) for access in accesses),
        )
        profiler.traces[trace.id] = trace
        return trace.id
