"""What a trace measured, cut to its costliest rows."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core.errors import (
    NotFound,
    SapError,
)
from adt_core.ops import traces as ops
from adt_core.ops import traces_analysis as analysis
from adt_core.ops.traces import Trace
from adt_core.ops.traces_analysis import DbAccess, Measured, TreeRow
from adt_core.wire.operation import Operation

T = TypeVar("T")
_STATE_NOTES = {
    "active": "The run is still being traced, so the figures are not final.",
    "error": "The trace ended with an error, so the figures may be incomplete.",
    "size limit": "The trace stopped at its size limit, and covers only the start of the run.",
    "time limit": "The trace stopped at its time limit, and covers only the start of the run.",
}


@frozen(kw_only=True)
class Analysis(Generic[T]):
    """The costliest rows of a trace. The totals include the rows beyond the limit."""

    trace: Trace | None
    """None if SAP does not describe the trace."""
    rows: tuple[T, ...]
    total: int
    """How many rows the trace has."""
    total_time: int
    """The sum of the net times or of the access times, in microseconds."""
    notes: tuple[str, ...]


async def hitlist(ctx: ServiceContext, id: str, limit: int) -> Analysis[Measured]:
    trace, rows = await _read(ctx, id, analysis.hitlist(id))
    rows.sort(key=lambda row: row.net_time, reverse=True)
    return _result(trace, rows[:limit], [row.net_time for row in rows])


async def statements(ctx: ServiceContext, id: str, limit: int) -> Analysis[Measured]:
    hint = "An aggregated trace has no call tree: read the hit list, or trace without that."
    trace, rows = await _read(ctx, id, analysis.statements(id), hint)
    return _result(trace, _tree(rows, limit), [row.measured.net_time for row in rows])


async def db_accesses(ctx: ServiceContext, id: str, limit: int) -> Analysis[DbAccess]:
    hint = "Some systems need an aggregated trace for this. The hit list has `DB:` rows too."
    trace, rows = await _read(ctx, id, analysis.db_accesses(id), hint)
    rows.sort(key=lambda row: row.time, reverse=True)
    return _result(trace, rows[:limit], [row.time for row in rows])


async def _read(
    ctx: ServiceContext, id: str, op: Operation[list[T]], hint: str = ""
) -> tuple[Trace | None, list[T]]:
    """The trace and its rows. `hint` is for SAP's refusal of this kind of analysis."""
    about = ops.trace(id)
    results = await ctx.executor.batch([about, op])
    rows, trace = results.get(op), results.get(about)
    if isinstance(rows, NotFound):
        rows.hint = "Take the id from the list of traces. A request's id is not a trace's."
    elif isinstance(rows, SapError) and rows.status == 400:
        rows.hint = hint
    return trace if isinstance(trace, Trace) else None, results[op]


def _tree(rows: Sequence[TreeRow], limit: int) -> list[Measured]:
    """The costliest rows in call order. A caller outlasts its callees, so none is missing."""
    kept = sorted(rows, key=lambda row: (-row.measured.gross_time, row.measured.level))[:limit]
    levels = {row.id: row.measured.level for row in kept}
    callees: dict[str | None, list[TreeRow]] = {}
    for row in reversed(kept):
        has_caller = levels.get(row.caller_id, row.measured.level) < row.measured.level
        callees.setdefault(row.caller_id if has_caller else None, []).append(row)
    ordered, waiting = [], callees.pop(None, [])
    while waiting:
        row = waiting.pop()
        ordered.append(row.measured)
        waiting += callees.pop(row.id, [])
    return ordered


def _result(trace: Trace | None, shown: Sequence[T], times: Sequence[int]) -> Analysis[T]:
    state = trace.state if trace else ""
    unknown = "SAP does not say that the trace is complete."
    notes = () if state == "finished" else (_STATE_NOTES.get(state, unknown),)
    return Analysis(
        trace=trace, rows=tuple(shown), total=len(times), total_time=sum(times), notes=notes
    )
