"""SAPDiagnose: the ABAP profiler."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

from adt_core import Effect
from adt_core.choices import Process
from adt_core.errors import InvalidInput
from adt_mcp import tools
from adt_mcp.actions._places import place, utc
from adt_mcp.actions._shaped import Shaped
from adt_mcp.declare import Call, action, arg
from adt_mcp.render import filled, with_notes
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.traces import Analysis, DbAccess, Measured, Trace, TraceRequest

_OWN = "Default: your own."
_MAX_INDENT = 20
_KINDS = {"any": None, "transaction": "TRAN", "report": "PROG", "functionmodule": "FUNC"}
"""ADT's own words for what a trace request matches."""


@action(tools.DIAGNOSE, "traces", needs=Effect.READ, example={}, listed="List, or read one by id")
class Traces(Shaped):
    """List profiler traces, or analyse one by id.

    hitlist (the default) has the most net time first. statements is the call tree along its
    costliest paths, and dbAccesses has the slowest table accesses first. Times in the rows
    of JSON are microseconds.
    """

    id: str | None = arg("", default=None, more="From the list of traces.")
    analysis: Literal["hitlist", "statements", "dbAccesses"] | None = arg(
        "", default=None, more="The view of the trace that `id` names."
    )
    user: str | None = arg("", default=None, more=_OWN, aliases=("traceUser",))
    max_results: int = arg("", default=20, more="Traces, or rows; at most 5,000.")

    async def run(self, call: Call) -> Reply:
        traces, limit = call.sap.traces, self.max_results
        if not self.id:
            if self.analysis:
                raise InvalidInput("analysis needs the id of a trace. Leave both out for the list.")
            listed = await traces.list(user=self.user, limit=limit)
            rows = [_trace(x) for x in listed.traces]
            return Reply.json(rows, _cut(len(rows), listed.total), data=listed)
        if self.analysis == "dbAccesses":
            accesses = await traces.db_accesses(self.id, limit=limit)
            head = "ms | % of run | count | buffered | access | from"
            total = f"All {accesses.total} access(es) took {_ms(accesses.total_time)} ms."
            return _table(accesses, head, _access, _access_value, total)
        if self.analysis == "statements":
            tree = await traces.statements(self.id, limit=limit)
            head = "gross ms | gross % | net ms | count | call | from"
            return _table(tree, head, _call, _call_value, "SAP expands only the costly calls.")
        hits = await traces.hitlist(self.id, limit=limit)
        return _table(hits, "net ms | net % | gross ms | count | what | from", _hit, _hit_value)


@action(
    tools.DIAGNOSE,
    "trace_start",
    needs=Effect.EXECUTE,
    example={"type": "PROG", "name": "ZORDER_REPORT"},
)
class TraceStart:
    """Trace the next run.

    It runs nothing itself: start the program afterwards, then look at action=traces.
    The request ends when its executions are used up, or when it expires.
    """

    type: str | None = arg(
        "",
        default=None,
        more="PROG, TRAN, FUNC, URL, or CLAS for a class run.",
        aliases=("objectType",),
    )
    name: str | None = arg("", default=None, more="Or the path of a URL. Default: any.")
    process_type: Process | None = arg(
        "", default=None, more="Follows from type, and is http without one. PROG: dialog or batch."
    )
    user: str | None = arg(
        "", default=None, more=f"Whose runs are traced. {_OWN}", aliases=("traceUser",)
    )
    max_executions: int = arg("", default=1, more="At most 100.")
    expires_hours: int = arg("", default=1, more="At most 24.")
    aggregate: bool = arg("", default=False, more="A smaller trace, without the call tree.")
    sql_trace: bool = arg("", default=False, more="Have SAP record an SQL trace of the run too.")
    description: str | None = arg("", default=None, more="The title; up to 60 characters.")

    async def run(self, call: Call) -> Reply:
        started = await call.sap.traces.start(
            _KINDS.get((self.type or "").strip().lower(), self.type),
            self.name,
            process=self.process_type,
            user=self.user,
            max_executions=self.max_executions,
            expires_hours=self.expires_hours,
            description=self.description,
            aggregate=self.aggregate,
            sql_trace=self.sql_trace,
        )
        then = f"Now run it, then call action=traces user={started.request.user}."
        return Reply.json(_request(started.request), *started.notes, then, data=started)


@action(tools.DIAGNOSE, "trace_requests", needs=Effect.READ, example={}, listed="")
class TraceRequests:
    """List trace requests."""

    user: str | None = arg("", default=None, more=_OWN, aliases=("traceUser",))

    async def run(self, call: Call) -> Reply:
        found = await call.sap.traces.requests(user=self.user)
        return Reply.json([_request(each) for each in found], data=found)


@action(
    tools.DIAGNOSE,
    "trace_cancel",
    needs=Effect.EXECUTE,
    example={"id": "5%2c20260915024805"},
    listed="",
)
class TraceCancel:
    """Remove a trace request.

    The traces that it has produced stay.
    """

    id: str = arg("", more="From trace_start or trace_requests.")

    async def run(self, call: Call) -> Reply:
        removed = await call.sap.traces.cancel(self.id)
        text = "The trace request is removed." if removed else "The trace request was gone already."
        return Reply(text, {"removed": removed})


def _ms(microseconds: int) -> float:
    return round(microseconds / 1000, 3)


def _cut(shown: int, total: int) -> str:
    return f"{shown} of {total}: raise maxResults for more." if total > shown else ""


def _trace(trace: "Trace") -> dict[str, object]:
    return {
        "id": trace.id,
        "title": trace.title,
        "objectName": trace.object_name,
        "timestamp": utc(trace.time),
        "state": trace.state,
        "ms": _ms(trace.runtime),
        "abapMs": _ms(trace.abap_time),
        "databaseMs": _ms(trace.database_time),
    } | ({"aggregated": True} if trace.aggregated else {})


def _request(request: "TraceRequest") -> dict[str, object]:
    return {
        "id": request.id,
        "description": request.description,
        "user": request.user,
        "processType": request.process,
        "name": request.object_name or "*",
        "executions": f"{request.completed} of {request.max_executions}",
        "expires": utc(request.expires),
    } | ({} if request.created_by == request.user else {"createdBy": request.created_by})


def _hit(row: "Measured") -> tuple[object, ...]:
    times = _ms(row.net_time), round(row.net_percent, 1), _ms(row.gross_time)
    return *times, row.count, row.description, place(row.location, row.program)


def _call(row: "Measured") -> tuple[object, ...]:
    times = _ms(row.gross_time), round(row.gross_percent, 1), _ms(row.net_time)
    indent = ". " * row.level if row.level <= _MAX_INDENT else f"(level {row.level}) "
    return *times, row.count, indent + row.description, place(row.location, row.program)


def _access(row: "DbAccess") -> tuple[object, ...]:
    what, where = f"{row.statement} {row.table}".strip(), place(row.location, row.program)
    return _ms(row.time), round(row.percent, 1), row.count, row.buffered, what, where


def _measured(row: "Measured") -> dict[str, object]:
    times = {"hitCount": row.count, "grossTime": row.gross_time, "netTime": row.net_time}
    return times | filled(at=place(row.location, ""))


def _hit_value(row: "Measured") -> dict[str, object]:
    return {"calledProgram": row.description, "callingProgram": row.program} | _measured(row)


def _call_value(row: "Measured") -> dict[str, object]:
    return {"callLevel": row.level, "description": row.description} | _measured(row)


def _access_value(row: "DbAccess") -> dict[str, object]:
    return {
        "tableName": row.table,
        "statement": row.statement,
        "totalCount": row.count,
        "bufferedCount": row.buffered,
        "accessTime": row.time,
    } | filled(at=place(row.location, row.program))


def _table(
    found: "Analysis[Any]",
    head: str,
    cells: Callable[[Any], tuple[object, ...]],
    value: Callable[[Any], object],
    *notes: str,
) -> Reply:
    facts = _trace(found.trace) if found.trace else {}
    about = (
        ["Trace " + ", ".join(f"{name} {fact}" for name, fact in facts.items())] if facts else []
    )
    lines = [" | ".join(map(str, cells(row))) for row in found.rows]
    table = [head, *lines] if lines else ["The trace has no such rows."]
    gaps = [*found.notes, _cut(len(lines), found.total)]
    text = with_notes("\n".join([*about, *table]), found, *gaps, *notes)
    return text.or_json(list(map(value, found.rows)), *gaps)
