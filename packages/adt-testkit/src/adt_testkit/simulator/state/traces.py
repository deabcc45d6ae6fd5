"""Profiler traces, and the requests for them. Times are in microseconds."""

from datetime import datetime
from typing import NamedTuple

from attrs import Factory, define, frozen

from adt_testkit.simulator.state.repository import RepositoryObject


class Step(NamedTuple):
    """A call. It is made by the last one before it with a lower `level`."""

    level: int
    description: str
    net_time: int
    line: int = 1


class Access(NamedTuple):
    """The accesses to a table from one line."""

    table: str
    statement: str
    executions: int
    time: int
    line: int = 1


@frozen(kw_only=True)
class Trace:
    """One traced run."""

    id: str
    title: str
    user: str
    time: datetime
    subject: RepositoryObject
    object_name: str
    state: str
    aggregated: bool
    steps: tuple[Step, ...]
    accesses: tuple[Access, ...]

    @property
    def runtime(self) -> int:
        """The time of the whole run."""
        return sum(step.net_time for step in self.steps)

    def tree(self) -> list[tuple[Step, int, int]]:
        """Give each step with the index of its caller and its gross time."""
        callers: list[int] = []
        gross = [0] * len(self.steps)
        stack: list[int] = []
        for index, step in enumerate(self.steps):
            stack[step.level :] = [index]
            callers.append(stack[max(step.level - 1, 0)])
            for each in stack:
                gross[each] += step.net_time
        return list(zip(self.steps, callers, gross, strict=True))


@define(kw_only=True)
class TraceRequest:
    """An order to trace runs."""

    index: int
    created: datetime
    admin: str
    user: str
    client: str
    description: str
    process: str
    object_type: str
    object_name: str
    aggregated: bool
    expires: datetime
    maximal: int
    completed: int = 0

    @property
    def id(self) -> str:
        """The id before encoding."""
        return f"{self.index},{self.created:%Y%m%d%H%M%S}"


@define
class Profiler:
    """The traces and requests of a system, by their id before encoding."""

    traces: dict[str, Trace] = Factory(dict)
    requests: dict[str, TraceRequest] = Factory(dict)
    aggregating: dict[str, bool] = Factory(dict)
    """By the URI of a set of parameters."""
    requests_made: int = 0
