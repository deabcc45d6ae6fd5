"""The ABAP profiler: requests for traces, and the traces that they leave."""

import re
from datetime import UTC, datetime

from attrs import frozen

from adt_core.choices import Process
from adt_core.errors import InvalidInput, UnexpectedReply
from adt_core.objects.refs import ADT
from adt_core.ops.dumps import moment
from adt_core.ops.system import FEED
from adt_core.wire import xml
from adt_core.wire.http import Request, Response, get, post
from adt_core.wire.operation import Effect, Operation, no_content

TRACES = f"{ADT}/runtime/traces/abaptraces"
REQUESTS = f"{TRACES}/requests"


_ID = re.compile(r"\w(?:[\w-]|%2[cC]|\.(?=\w)){0,199}", re.ASCII)
_NOT_TRACES = {"requests", "parameters", "processtypes", "objecttypes", "objectreferences"}
_STATES = {"R": "finished", "A": "active", "E": "error", "S": "size limit", "T": "time limit"}


@frozen(kw_only=True)
class Trace:
    """One traced run. Times are in microseconds."""

    id: str
    title: str
    user: str
    time: datetime
    object_name: str
    state: str
    """`finished`, `active`, `error`, `size limit` or `time limit`; else SAP's own word."""
    aggregated: bool
    runtime: int
    abap_time: int
    database_time: int


@frozen(kw_only=True)
class TraceRequest:
    """An order to trace the next runs of a user."""

    id: str
    description: str
    user: str
    created_by: str
    client: str
    process: str
    object_type: str
    object_name: str
    aggregated: bool
    expires: datetime
    max_executions: int
    completed: int
    """How many of the `max_executions` runs have been traced."""


@frozen(kw_only=True)
class Order:
    """What a new request is to trace."""

    description: str
    user: str
    client: str
    process: Process
    object_type: str
    object_name: str
    expires: datetime
    max_executions: int


def _segment(given: str, collection: str, kind: str) -> str:
    """An id as one path segment below its collection, so that it can name nothing else."""
    bare = given.strip().removeprefix(f"{collection}/").replace(",", "%2c").replace("%2C", "%2c")
    if not _ID.fullmatch(bare) or bare.lower() in _NOT_TRACES:
        raise InvalidInput(
            f"{given[:200]!r} is not the id of a {kind}.",
            hint=f"Take an id from the list of {kind}s.",
        )
    return bare


def trace_path(id: str) -> str:
    return f"{TRACES}/{_segment(id, TRACES, 'trace')}"


def request_id(given: str) -> str:
    return _segment(given, REQUESTS, "trace request")


def number(text: str) -> float:
    """A figure of a trace. SAP writes large ones with an exponent, and leaves some out."""
    if not re.fullmatch(r"(-?\d{1,20}(\.\d+)?(E[+-]?\d\d?)?)?", text.strip()):
        raise UnexpectedReply(f"SAP's reply has {text[:40]!r} in place of a number.")
    return float(text.strip() or 0)


def _last(path: str) -> str:
    return path.strip().rpartition("/")[2]


def traces(user: str) -> Operation[list[Trace]]:
    return Operation(get(TRACES, {"user": user}, accept=FEED), decode_traces, Effect.READ)


def decode_traces(response: Response) -> list[Trace]:
    return [_trace(node) for node in xml.parse(response.body, "feed").children("entry")]


def trace(id: str) -> Operation[Trace]:
    request = get(trace_path(id), accept="application/atom+xml;type=entry")
    return Operation(request, decode_trace, Effect.READ)


def decode_trace(response: Response) -> Trace:
    return _trace(xml.parse(response.body, "entry"))


def _trace(node: xml.Node) -> Trace:
    data = node.child("extendedData")
    state = data.child("state")
    return Trace(
        id=_last(node.text("id")),
        title=node.text("title"),
        user=data.text("user") or node.text("author/name"),
        time=moment(node.text("published")),
        object_name=data.text("objectName"),
        state=_STATES.get(state["value"]) or state["text"] or state["value"],
        aggregated=data.text("isAggregated") == "true",
        runtime=int(number(data.text("runtime"))),
        abap_time=int(number(data.text("runtimeABAP"))),
        database_time=int(number(data.text("runtimeDatabase"))),
    )


def requests(user: str) -> Operation[list[TraceRequest]]:
    return Operation(get(REQUESTS, {"user": user}, accept=FEED), decode_requests, Effect.READ)


def decode_requests(response: Response) -> list[TraceRequest]:
    return [_request(node) for node in xml.parse(response.body, "feed").children("entry")]


def _request(node: xml.Node) -> TraceRequest:
    data = node.child("extendedData")
    users = {each["role"]: each.text("name") for each in node.children("author")}
    clients = {each["role"]: each.text() for each in data.children("client")}
    return TraceRequest(
        id=_last(node.text("id")),
        description=data.text("description") or node.text("title"),
        user=users.get("trace", ""),
        created_by=users.get("admin", ""),
        client=clients.get("trace", ""),
        process=_last(data.child("processType")["processTypeId"]),
        object_type=_last(data.child("object")["objectTypeId"]),
        object_name=data.text("object"),
        aggregated=data.text("isAggregated") == "true",
        expires=moment(data.text("expires")),
        max_executions=int(number(data.child("executions")["maximal"])),
        completed=int(number(data.child("executions")["completed"])),
    )


def parameters(description: str, *, aggregate: bool, sql_trace: bool) -> Operation[str]:
    """Store what a trace is to record: procedures and the database. The result names the set."""
    values = {
        "allMiscAbapStatements": "false",
        "allProceduralUnits": "true",
        "allInternalTableEvents": "false",
        "allDynproEvents": "false",
        "description": description,
        "aggregate": str(aggregate).lower(),
        "explicitOnOff": "false",
        "withRfcTracing": "false",
        "allSystemKernelEvents": "false",
        "sqlTrace": str(sql_trace).lower(),
        "allDbEvents": "true",
        "maxSizeForTraceFile": "30720",
        "maxTimeForTracing": "1800",
    }
    body = xml.element(
        "trc:parameters",
        {"xmlns:trc": f"{xml.SAP}adt/runtime/traces/abaptraces"},
        *(xml.element(f"trc:{name}", {"value": value}) for name, value in values.items()),
    ).document()
    request = post(f"{TRACES}/parameters", body=body, content_type="application/xml")
    return Operation(request, _location, Effect.EXECUTE)


def _location(response: Response) -> str:
    if not (location := response.headers.get("location")):
        raise UnexpectedReply("SAP gave the trace's parameters no id, so nothing is traced.")
    return location


def create(order: Order, parameters_id: str) -> Operation[list[TraceRequest]]:
    query: dict[str, str | int] = {
        "server": "*",
        "description": order.description,
        "traceUser": order.user,
        "traceClient": order.client,
        "processType": f"{TRACES}/processtypes/{order.process}",
        "objectType": f"{TRACES}/objecttypes/{order.object_type}",
        "objectName": order.object_name,
        "expires": f"{order.expires.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "maximalExecutions": order.max_executions,
        "parametersId": parameters_id,
    }
    return Operation(post(REQUESTS, query, accept=FEED), decode_requests, Effect.EXECUTE)


def cancel(id: str, *, own: bool) -> Operation[None]:
    request = Request("DELETE", f"{REQUESTS}/{request_id(id)}", headers={"accept": "*/*"})
    return Operation(request, no_content, Effect.EXECUTE, cleanup=own)
