"""What a trace measured. Times are in microseconds."""

from attrs import frozen

from adt_core.objects.refs import Location
from adt_core.ops.dumps import position
from adt_core.ops.traces import number, trace_path
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation

_XML = "application/xml"
_TYPES = f"{VENDOR}runtime.traces.abaptraces."
_NO_SYSTEM_EVENTS = {"withSystemEvents": "false"}


@frozen(kw_only=True)
class Measured:
    """A call or a statement, in microseconds. Gross time includes its callees; net does not."""

    description: str
    count: int
    gross_time: int
    gross_percent: float
    net_time: int
    net_percent: float
    program: str
    """The caller."""
    location: Location
    level: int = 0
    """Its depth in the call tree."""


@frozen
class TreeRow:
    """A statement and its place in the call tree. The root is its own caller."""

    id: str
    caller_id: str
    measured: Measured


@frozen(kw_only=True)
class DbAccess:
    """The accesses to one table from one place. `time` is in microseconds."""

    table: str
    statement: str
    count: int
    buffered: int
    """How many of them the table buffer served."""
    time: int
    percent: float
    """Of the whole run."""
    program: str
    location: Location


def hitlist(id: str) -> Operation[list[Measured]]:
    request = get(f"{trace_path(id)}/hitlist", _NO_SYSTEM_EVENTS, accept=_XML)
    return Operation(request, decode_hitlist, Effect.READ)


def decode_hitlist(response: Response) -> list[Measured]:
    return [_measured(node) for node in xml.parse(response.body, "hitlist").children("entry")]


def statements(id: str) -> Operation[list[TreeRow]]:
    query = {"id": "1", "withDetails": "false", "autoDrillDownThreshold": "80"}
    request = get(f"{trace_path(id)}/statements", query, accept=f"{_TYPES}aggcalltree+xml, {_XML}")
    return Operation(request, decode_statements, Effect.READ)


def decode_statements(response: Response) -> list[TreeRow]:
    nodes = xml.parse(response.body, "statements").children("statement")
    return [TreeRow(node["id"], node["callerId"], _measured(node)) for node in nodes]


def _measured(node: xml.Node) -> Measured:
    gross, net = node.child("grossTime"), node.child("traceEventNetTime")
    caller = node.child("callingProgram")
    return Measured(
        description=" ".join(node["description"].split()),
        count=int(_figure(node["hitCount"])),
        gross_time=int(_figure(gross["time"])),
        gross_percent=_figure(gross["percentage"]),
        net_time=int(_figure(net["time"])),
        net_percent=_figure(net["percentage"]),
        program=caller["adtcore:context"],
        location=position(caller["adtcore:uri"]),
        level=int(_figure(node["callLevel"])),
    )


def db_accesses(id: str) -> Operation[list[DbAccess]]:
    accept = f"{_TYPES}dbaccesses+xml, {_XML}"
    request = get(f"{trace_path(id)}/dbAccesses", _NO_SYSTEM_EVENTS, accept=accept)
    return Operation(request, decode_db_accesses, Effect.READ)


def decode_db_accesses(response: Response) -> list[DbAccess]:
    return [
        DbAccess(
            table=node["tableName"],
            statement=node["statement"],
            count=int(_figure(node["totalCount"])),
            buffered=int(_figure(node["bufferedCount"])),
            time=int(_figure(node.child("accessTime")["total"])),
            percent=_figure(node.child("accessTime")["ratioOfTraceTotal"]),
            program=node.child("callingProgram")["adtcore:context"],
            location=position(node.child("callingProgram")["adtcore:uri"]),
        )
        for node in xml.parse(response.body, "dbAccesses").children("dbAccess")
    ]


def _figure(text: str) -> float:
    """SAP writes -1 for none."""
    return max(number(text), 0.0)
