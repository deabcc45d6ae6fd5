"""Reading one transport request, or one of its tasks."""

from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.repository import Key
from adt_testkit.simulator.state.transports import Transport
from adt_testkit.simulator.wire import xml
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import ADT, Reply, vendor
from adt_testkit.simulator.wire.xml import Markup, core, element, prefixed

_PATH = "cts/transportrequests"
_NAMESPACES = {"xmlns:tm": "http://www.sap.com/cts/adt/tm", **xml.xmlns("adtcore", "atom")}


@route("GET", _PATH + "/{number}")
def _read(call: Call) -> Reply:
    media_type = call.negotiate(vendor("transportorganizer.v1"))
    number = call.params["number"]
    request = call.system.transports.find(number)
    if request is None:
        if call.system.release.modern:
            raise SapError(404, "ExceptionResourceNotFound", f"Request {number} does not exist")
        return xml.document(_own_list(call), media_type)
    task = next((each for each in request.tasks if each.number == number), None)
    if task:
        content = [_request(call, request, []), _node(call, task, request)]
    else:
        content = [_request(call, request, request.tasks)]
    asked = task or request
    head = core(name=number, type="RQRQ", changedAt=f"{asked.changed:%Y-%m-%dT%H:%M:%SZ}")
    people = core(changedBy=asked.owner, createdBy=asked.owner)
    kind = prefixed("tm", object_type="T" if task else request.type)
    root = element("tm:root", _NAMESPACES, kind, head, people, _link(asked), *content)
    return xml.document(root, media_type)


def _own_list(call: Call) -> Markup:
    requests = (
        _request(call, each, each.tasks)
        for each in call.system.transports.requests.values()
        if each.owner == call.user and each.modifiable
    )
    modifiable = element("tm:modifiable", {"tm:status": "Modifiable"}, *requests)
    workbench = element("tm:workbench", {"tm:category": "Workbench"}, modifiable)
    return element("tm:root", _NAMESPACES, core(name=call.user), workbench)


def _request(call: Call, request: Transport, tasks: list[Transport]) -> Markup:
    return _node(call, request, None, *(_node(call, task, request) for task in tasks))


def _node(call: Call, own: Transport, parent: Transport | None, *tasks: Markup) -> Markup:
    head = prefixed(
        "tm",
        number=own.number,
        parent=parent.number if parent else "",
        owner=own.owner,
        desc=own.description,
        type=own.type,
        status=own.status,
        status_text="Modifiable" if own.modifiable else "Released",
        target="",
        target_desc=None if parent else "",
        source_client=None if parent else call.system.client,
        lastchanged_timestamp=f"{own.changed:%Y%m%d%H%M%S}",
        uri=f"{ADT}{_PATH}/{own.number}",
    )
    locked = (parent or own).modifiable
    entries = (
        _entry(call, key, position, locked=locked)
        for position, key in enumerate(sorted(own.objects), 1)
    )
    tag = "tm:task" if parent else "tm:request"
    return element(tag, head, element("tm:long_desc"), _link(own), *entries, *tasks)


def _entry(call: Call, key: Key, position: int, *, locked: bool) -> Markup:
    found = call.system.repository.objects.get(key)
    head = prefixed(
        "tm",
        pgmid="R3TR",
        type=key[0],
        name=key[1],
        wbtype=key[0],
        uri=found.uri if found else None,
        obj_desc=found.description if found else "",
        lock_status=("X" if locked else "") if call.system.release.modern else None,
        position=str(position),
    )
    return element("tm:abap_object", head)


def _link(own: Transport) -> Markup:
    return element(
        "atom:link",
        {"href": f"{ADT}{_PATH}/{own.number}", "rel": "http://www.sap.com/cts/relations/adturi"},
        {"type": vendor("transportrequests.v1"), "title": "Transport Organizer ADT URI"},
    )
