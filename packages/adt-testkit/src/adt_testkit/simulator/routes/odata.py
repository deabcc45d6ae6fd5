"""The OData services of published bindings, for reading. Each failure goes to the gateway's log."""

import json
import re
import secrets
from functools import partial
from urllib.parse import unquote

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.odata import services
from adt_testkit.simulator.odata.queries import Query, bad_request
from adt_testkit.simulator.routes import application_log
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.operations import Failure, LoggedError, Operations, Place
from adt_testkit.simulator.state.repository import MAIN, now
from adt_testkit.simulator.wire import xml
from adt_testkit.simulator.wire.http import TEXT, XML, Reply

_JSON = "application/json"
_DEPTH = 5
_RAISE = re.compile(
    r"(?ims)^[ \t]*METHOD\s+(\S+~(?:select|calculate))\s*\.(?:(?!\b(?:IF|CASE|TRY|ENDMETHOD)\b).)*?"
    r"^[ \t]*(RAISE\s+EXCEPTION\s+(?:TYPE|NEW)\s+([\w/]+))"
)


def _serve(length: int, call: Call) -> Reply:
    """`length` is the number of segments in the path of a service."""
    parts = call.request.path.split("/")[1:]
    root, is_v4 = "/" + "/".join(parts[:length]), parts[2] == "odata4"
    try:
        return _answer(call, root, [unquote(each) for each in parts[length:]], is_v4=is_v4)
    except Failure as failure:
        return _logged(call, failure, parts[7 if is_v4 else 4].upper(), is_v4=is_v4)


def _answer(call: Call, root: str, segments: list[str], *, is_v4: bool) -> Reply:
    state, options = call.system.state(Operations), call.request.query
    if root.lower() == application_log.SERVICE.lower() and state.serves_logs:
        service = application_log.service(call.system)
    elif found := services.published_at(call.system, root):
        service = found
    elif is_v4:
        text = f"Service group '{root.split('/')[5].upper()}' not published"
        raise Failure(404, "/IWBEP/CX_V4_ACCESS_CHECK", text)
    else:
        raise Failure(403, "/IWFND/MED/170", f"No service found for name '{root.split('/')[5]}'")
    if segments == ["$metadata"]:
        if "$format" in options:
            raise bad_request("The system query option '$format' is not allowed here")
        return xml.document(services.metadata(service), call.negotiate(XML))
    if any(segments[0] in each.actions for each in service.sets.values()) and not is_v4:
        raise bad_request("The specified HTTP method is not allowed for the resource", 405)
    query = Query(service)
    value = query.answer(segments, options)
    for name in (name for each in query.touched for name in each.entity.classes):
        _run(call, name)
    # The first request fills the caches. Each further set that is read costs one more statement.
    database, framework = 4 * len(query.touched), 2 if root in state.warm else 150
    state.warm.add(root)
    times = state.times or {"gwfw": framework, "gwapp": database + 1, "gwappdb": database}
    total = sum(times.get(key, 0) for key in ("gwfw", "gwhub", "gwapp"))
    figures = ",".join(f"{key}={ms}" for key, ms in ({"gwtotal": total} | times).items())
    headers = {"sap-statistics": figures} if options.get("sap-statistics") == "true" else {}
    if value is None:
        return Reply(204)
    if isinstance(value, int):
        return Reply.of(str(value), call.negotiate(TEXT), headers=headers)
    return Reply.of(json.dumps(value), call.negotiate(_JSON), headers=headers)


def _run(call: Call, name: str) -> None:
    """No ABAP runs. But a query or a calculation that raises without a condition fails there."""
    found = call.system.repository.objects.get((types.CLASS.pool, name))
    active = found.parts[MAIN].active if found else None
    if found and active and (raised := _RAISE.search(active.text)):
        start, line = (active.text.count("\n", 0, raised.start(n)) + 1 for n in (1, 2))
        place = Place(name, raised[1].upper(), f"{found.uri}/source/main", line, start, active.text)
        raise Failure(500, raised[3].upper(), "An exception was raised", place)


def _logged(call: Call, failure: Failure, service: str, *, is_v4: bool) -> Reply:
    transaction, time, request = secrets.token_hex(16).upper(), now(), call.request
    query = "&".join(f"{name}={value}" for name, value in request.query_items)
    for kind in ("Backend", "Frontend") if failure.place else ("Frontend",):
        entry = LoggedError(
            kind=kind,
            key=secrets.token_hex(16).upper(),
            transaction=transaction,
            time=time,
            user=call.user,
            service=service,
            request_uri=f"{request.path}?{query}",
            is_v4=is_v4,
            failure=failure
            if kind == "Backend"
            else Failure(failure.status, failure.code, failure.text),
        )
        call.system.state(Operations).errors.append(entry)
    inner = {"transactionid": transaction, "timestamp": f"{time:%Y%m%d%H%M%S.%f}0"}
    if _JSON not in request.headers["Accept"]:
        details = xml.element("innererror", xml.fields(**inner))
        root = xml.element("error", xml.fields(code=failure.code, message=failure.text), details)
        return xml.document(root, XML, failure.status)
    message = failure.text if is_v4 else {"lang": "en", "value": failure.text}
    error = {"code": failure.code, "message": message, "innererror": inner}
    return Reply.of(json.dumps({"error": error}), _JSON, failure.status)


def _register() -> None:
    for kind, length in (("odata", 5), ("odata4", 9)):
        for depth in range(length + 1, length + 1 + _DEPTH):
            segments = "/".join(f"{{s{number}}}" for number in range(3, depth))
            route("GET", f"/sap/opu/{kind}/{segments}")(partial(_serve, length))


_register()
