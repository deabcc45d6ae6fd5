"""The ABAP profiler: parameters, requests, and the analyses of a trace."""

from datetime import datetime, timedelta

from adt_testkit.simulator import object_sets
from adt_testkit.simulator.metadata import timestamp
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import now
from adt_testkit.simulator.state.traces import Profiler, Step, Trace, TraceRequest
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import ADT, FEED, XML, Reply, vendor
from adt_testkit.simulator.wire.xml import Markup, core, document, element, xmlns

_BASE = "runtime/traces/abaptraces"
_URI = ADT + _BASE
_NAMESPACE = f"http://www.sap.com/adt/{_BASE}"
_TRC = {"xmlns:trc": _NAMESPACE}
_ENTRY = "application/atom+xml;type=entry"
_PARAMETERS = (
    *("allMiscAbapStatements", "allProceduralUnits", "allInternalTableEvents", "allDynproEvents"),
    *("description", "aggregate", "explicitOnOff", "withRfcTracing", "allSystemKernelEvents"),
    *("sqlTrace", "allDbEvents", "maxSizeForTraceFile", "maxTimeForTracing"),
)
_PAIRS = {
    *(("http", "url"), ("dialog", "transaction"), ("dialog", "report")),
    *(("batch", "report"), ("rfc", "functionmodule"), ("any", "any")),
}
_STATES = {"R": "Finished", "A": "Active", "E": "Error", "S": "Size limit", "T": "Time limit"}


def _listed(path: str, title: str, term: str) -> Collection:
    return Collection(_BASE + path, title, (f"adt/categories/{_BASE}", term))


def _fields(**values: object) -> Markup:
    return Markup("".join(element(f"trc:{name}", str(value)) for name, value in values.items()))


def _feed(call: Call, title: str, entries: list[Markup]) -> Reply:
    origin = {"trc:role": "orgination", **_TRC}  # SAP's spelling.
    root = element(
        "atom:feed",
        xmlns("atom"),
        element("atom:contributor", origin, element("atom:name", call.system.sid)),
        element("atom:title", f"{title} {call.system.sid}"),
        element("atom:updated", timestamp(now())),
        *entries,
    )
    return document(root, call.negotiate(FEED))


@route("POST", f"{_BASE}/parameters")
def _parameters(call: Call) -> Reply:
    root = call.document(f"{{{_NAMESPACE}}}parameters", XML)
    values = {child.tag.removeprefix(f"{{{_NAMESPACE}}}"): child.get("value") for child in root}
    if tuple(values) != _PARAMETERS or None in values.values():
        raise errors.invalid_data("Data is invalid and could not be converted")
    known = call.system.state(Profiler).aggregating
    uri = f"{_URI}/parameters/{len(known) + 1:032X}"
    known[uri] = values["aggregate"] == "true"
    reply = Reply()
    reply.headers["Location"] = uri
    return reply


@route("POST", f"{_BASE}/requests", listed=_listed("/requests", "Trace requests", "trace-requests"))
def _create(call: Call) -> Reply:
    call.negotiate(FEED)
    profiler, query = call.system.state(Profiler), call.request.query
    process = call.parameter("processType").partition(f"{_URI}/processtypes/")[2]
    kind = call.parameter("objectType").partition(f"{_URI}/objecttypes/")[2]
    try:
        expires = datetime.strptime(call.parameter("expires"), "%Y-%m-%dT%H:%M:%S%z")
        maximal = int(call.parameter("maximalExecutions"))
        aggregated = profiler.aggregating[call.parameter("parametersId")]
    except (ValueError, KeyError):
        raise errors.invalid_data("Data is invalid and could not be converted") from None
    if (process, kind) not in _PAIRS:
        raise errors.invalid_data("The object type does not suit the process type")
    profiler.requests_made += 1
    request = TraceRequest(
        index=profiler.requests_made,
        created=now(),
        admin=call.user,
        user=call.parameter("traceUser"),
        client=call.parameter("traceClient"),
        description=query.get("description", ""),
        process=process,
        object_type=kind,
        object_name=query.get("objectName", ""),
        aggregated=aggregated,
        expires=expires,
        maximal=maximal,
    )
    profiler.requests[request.id] = request
    return _feed(call, "ABAP Trace Requests", [_request(call, request)])


@route("GET", f"{_BASE}/requests")
def _requests(call: Call) -> Reply:
    user = call.request.query.get("user", call.user)
    found = (x for x in call.system.state(Profiler).requests.values() if user in {x.user, x.admin})
    return _feed(call, "ABAP Trace Requests", [_request(call, each) for each in found])


@route("DELETE", f"{_BASE}/requests/{{id}}")
def _cancel(call: Call) -> Reply:
    if call.system.state(Profiler).requests.pop(call.params["id"], None) is None:
        raise errors.not_found(call.params["id"])
    return Reply()


def _request(call: Call, request: TraceRequest) -> Markup:
    uri = f"{_URI}/requests/{request.id.replace(',', '%2c')}"
    kind = {"trc:objectTypeId": f"{_URI}/objecttypes/{request.object_type}"}
    runs = {"trc:maximal": str(request.maximal), "trc:completed": str(request.completed)}
    data = element(
        "trc:extendedData",
        _TRC,
        _fields(host="", server="", serverIsCurrent="false", requestIndex=request.index),
        element("trc:client", {"trc:role": "admin"}, call.system.client),
        element("trc:client", {"trc:role": "trace"}, request.client),
        _fields(description=request.description, isAggregated=str(request.aggregated).lower()),
        _fields(expires=timestamp(request.expires)),
        element("trc:processType", {"trc:processTypeId": f"{_URI}/processtypes/{request.process}"}),
        element("trc:object", kind, request.object_name),
        element("trc:executions", runs),
    )
    return element(
        "atom:entry",
        {"xml:lang": "EN"},
        *(
            element("atom:author", {"trc:role": role, **_TRC}, element("atom:name", user))
            for role, user in (("admin", request.admin), ("trace", request.user))
        ),
        element("atom:content", {"type": "application/atom+xml", "src": uri}),
        element("atom:id", uri),
        element("atom:published", timestamp(request.created)),
        element("atom:title", request.description),
        element("atom:updated", timestamp(request.created)),
        data,
    )


@route("GET", _BASE, listed=_listed("", "Trace files", "trace-files"))
def _traces(call: Call) -> Reply:
    user = call.request.query.get("user", call.user)
    found = (each for each in call.system.state(Profiler).traces.values() if each.user == user)
    return _feed(call, "ABAP Traces in", [_entry(call, each) for each in found])


def _named(call: Call) -> Trace:
    trace = call.system.state(Profiler).traces.get(call.params["id"])
    if trace is None:
        raise errors.not_found(call.params["id"])
    return trace


@route("GET", f"{_BASE}/{{id}}")
def _trace(call: Call) -> Reply:
    return document(_entry(call, _named(call)), call.negotiate(_ENTRY))


def _entry(call: Call, trace: Trace) -> Markup:
    uri, database = f"{_URI}/{trace.id}", sum(access.time for access in trace.accesses)
    data = _fields(
        host="simulator",
        size=len(trace.steps),
        runtime=trace.runtime,
        runtimeABAP=max(trace.runtime - database, 0),
        runtimeSystem=0,
        runtimeDatabase=database,
        expiration=timestamp(trace.time + timedelta(days=28)),
        system=call.system.sid,
        client=call.system.client,
        user=trace.user,
        isAggregated=str(trace.aggregated).lower(),
        objectName=trace.object_name,
    )
    state = element("trc:state", {"value": trace.state, "text": _STATES[trace.state]})
    hitlist = {"type": vendor("runtime.traces.abaptraces.hitlist"), "src": f"{uri}/hitlist"}
    own = {"href": uri, "rel": "self", "type": _ENTRY, "title": "Trace File Self Link"}
    return element(
        "atom:entry",
        {"xml:lang": "EN", **xmlns("atom")},
        element("atom:author", element("atom:name", trace.user)),
        element("atom:content", hitlist),
        element("atom:id", uri),
        element("atom:link", own),
        element("atom:published", timestamp(trace.time)),
        element("atom:title", trace.title),
        element("atom:updated", timestamp(trace.time)),
        element("trc:extendedData", _TRC, data, state, _fields(amdpFileSize=0)),
    )


def _analysis(trace: Trace, tag: str, *content: dict[str, str] | Markup) -> Markup:
    parent = element("atom:link", {"rel": "parent", "href": f"{_URI}/{trace.id}"}, xmlns("atom"))
    return element(f"trc:{tag}", _TRC, parent, *content)


def _caller(trace: Trace, line: int) -> Markup:
    found = trace.subject
    uri = f"{found.uri}/source/main#start={line}"
    return element(
        "trc:callingProgram",
        core(context=object_sets.main_program(found)),
        {"byteCodeOffset": str(line)},
        core(uri=uri, type=found.type.code, name=found.name),
        xmlns("adtcore"),
    )


def _share(trace: Trace, time: int, digits: int) -> str:
    return str(round(100 * time / max(trace.runtime, 1), digits))


def _times(trace: Trace, gross: int, net: int) -> Markup:
    times = {"grossTime": gross, "traceEventNetTime": net, "proceduralNetTime": net}
    return Markup(
        "".join(
            element(f"trc:{name}", {"time": str(time), "percentage": _share(trace, time, 4)})
            for name, time in times.items()
        )
    )


@route("GET", f"{_BASE}/{{id}}/hitlist")
def _hitlist(call: Call) -> Reply:
    trace = _named(call)
    groups: dict[tuple[str, int], list[tuple[Step, int]]] = {}
    for step, _, gross in trace.tree():
        groups.setdefault((step.description, step.line), []).append((step, gross))
    entries = (
        element(
            "trc:entry",
            {"topDownIndex": str(index), "index": str(index), "hitCount": str(len(hits))},
            {"recursionDepth": "0", "description": description},
            _caller(trace, line),
            element("trc:calledProgram", core(context=""), xmlns("adtcore")),
            _times(trace, sum(gross for _, gross in hits), sum(x.net_time for x, _ in hits)),
        )
        for index, ((description, line), hits) in enumerate(groups.items(), 1)
    )
    return document(_analysis(trace, "hitlist", *entries), call.negotiate(XML))


@route("GET", f"{_BASE}/{{id}}/statements")
def _statements(call: Call) -> Reply:
    trace = _named(call)
    if trace.aggregated:
        raise errors.invalid_data("Data is invalid and could not be converted")
    rows = (
        element(
            "trc:statement",
            {"index": str(index), "id": str(index), "description": step.description},
            {"hitCount": "1", "callerId": str(caller + 1), "callLevel": str(step.level)},
            _caller(trace, step.line),
            _times(trace, gross, step.net_time),
        )
        for index, (step, caller, gross) in enumerate(trace.tree(), 1)
    )
    root = _analysis(trace, "statements", {"withDetails": "false", "withSysEvents": "false"}, *rows)
    return document(root, call.negotiate(vendor("runtime.traces.abaptraces.aggcalltree"), XML))


@route("GET", f"{_BASE}/{{id}}/dbAccesses")
def _db_accesses(call: Call) -> Reply:
    trace = _named(call)
    rows = (
        element(
            "trc:dbAccess",
            {"index": str(index), "tableName": access.table, "statement": access.statement},
            {"type": "OpenSQL", "totalCount": str(access.executions), "bufferedCount": "0"},
            element(
                "trc:accessTime",
                {"total": str(access.time), "applicationServer": "0", "database": str(access.time)},
                {"ratioOfTraceTotal": _share(trace, access.time, 1)},
            ),
            _caller(trace, access.line),
        )
        for index, access in enumerate(trace.accesses, 1)
    )
    root = _analysis(trace, "dbAccesses", {"totalDbTime": "0"}, *rows, element("trc:tables"))
    return document(root, call.negotiate(vendor("runtime.traces.abaptraces.dbaccesses"), XML))
