"""Creating, changing, releasing and deleting transport requests."""

from xml.etree import ElementTree as ET

from adt_testkit.simulator.routes.transport_requests import NAMESPACES, ONE, TM, link, request_node
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import now
from adt_testkit.simulator.state.transports import TARGETS, LogStep, Transport, organizer_refusal
from adt_testkit.simulator.wire import xml
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import ABAP_XML, ADT, Reply
from adt_testkit.simulator.wire.xml import element, prefixed

_PATH = "cts/transportrequests"
_FAILED, _INACTIVE = "abortrelapifail", "abortrelinacobj"
_ROOT = f"{{{TM}}}root"
_CREATION = Collection("cts/transports", "Transports", ("adt/categories/cts", "transports"))


def _value(node: ET.Element | None, name: str) -> str:
    return "" if node is None else node.get(f"{{{TM}}}{name}", "")


def _child(root: ET.Element, path: str) -> ET.Element | None:
    return root.find(path, {"tm": TM})


def _known_user(call: Call, name: str) -> str:
    if name not in call.system.logons.users:
        raise organizer_refusal(
            f"User {name} does not exist in the system (or locked)", "SCTS_ADT_MSG/009"
        )
    return name


def _modifiable(call: Call) -> tuple[Transport, Transport]:
    request, own = call.system.transports.locate(call.params["number"])
    if not own.modifiable:
        raise organizer_refusal(f"Request/task {own.number} already released (not modifiable)")
    return request, own


def _open(call: Call, text: str, target: str, kind: str) -> Transport:
    request = call.system.transports.create(text[:60], call.user, target)
    request.type, request.tasks[0].type = kind, "X"
    if kind == "T":
        request.tasks.clear()
    return request


@route("POST", _CREATION.path, listed=_CREATION)
def _create_for_package(call: Call) -> Reply:
    root = call.document("asx:abap", ABAP_XML)
    media_type = call.negotiate("text/plain")
    asked = {x.tag: x.text or "" for x in root.findall("asx:values/DATA/*", xml.NAMESPACES)}
    package = call.system.repository.packages.get(asked.get("DEVCLASS", ""))
    if package is None:
        text = f"Package {asked.get('DEVCLASS', '')} does not exist"
        raise SapError(500, "ExceptionResourceCreationFailure", text)
    layer = call.request.query.get("transportLayer")
    routed = layer == f"Z{call.system.sid}" if layer else package.transportable
    target = call.system.transports.route if routed else ""
    request = _open(call, asked.get("REQUEST_TEXT", ""), target, "K")
    return Reply.of(f"/com.sap.cts/object_record/{request.number}", media_type)


@route("POST", _PATH)
def _create_for_target(call: Call) -> Reply:
    root, media_type = call.document(_ROOT, "text/plain"), call.negotiate(ONE)
    new = _child(root, "tm:request")
    target, kind = _value(new, "target"), _value(new, "type")
    if _value(root, "useraction") != "newrequest" or not call.system.release.modern:
        raise organizer_refusal("User action is not supported")
    if target not in {*TARGETS, "LOCAL"}:
        raise organizer_refusal(f"Target {target} does not exist")
    if kind not in {"K", "W", "T"}:
        raise organizer_refusal(f"Specified request type or task type {kind} is unknown")
    request = _open(call, _value(new, "desc"), target if target in TARGETS else "", kind)
    reply = element("tm:root", NAMESPACES, request_node(call, request, request.tasks))
    return xml.document(reply, media_type, 201)


@route("POST", _PATH + "/{number}/tasks")
def _add_task(call: Call) -> Reply:
    root, media_type = call.document(_ROOT, "text/plain"), call.negotiate(ONE)
    request, own = _modifiable(call)
    if own is not request or request.type == "T":
        raise organizer_refusal(f"{own.number} cannot have tasks")
    user = _known_user(call, _value(root, "targetuser"))
    task = call.system.transports.add_task(request, user, "X")
    uri = f"{ADT}{_PATH}/{task.number}"
    head = prefixed("tm", targetuser=user, useraction="tasks", number=task.number, uri=uri)
    return xml.document(element("tm:root", NAMESPACES, head, link(task)), media_type)


@route("PUT", _PATH + "/{number}")
def _change(call: Call) -> Reply:
    root, media_type = call.document(_ROOT), call.negotiate(ONE)
    request, own = _modifiable(call)
    action, modern = _value(root, "useraction"), call.system.release.modern
    entry, user = _child(root, "tm:request/tm:abap_object"), None
    key = _value(entry, "type"), _value(entry, "name")
    if action == "changeowner":
        user = _value(root, "targetuser") if modern else call.request.query.get("targetuser", "")
        own.owner = _known_user(call, user)
    elif action == "changetasktype" and modern:
        kind = _value(_child(root, "tm:task"), "type")
        if own is request or kind not in {"S", "R", "X"}:
            raise organizer_refusal(f"Specified request type or task type {kind} is unknown")
        own.type = kind
    elif action == "addobject" and modern:
        holder = call.system.transports.holder(key)
        if own.type == "X":
            raise organizer_refusal("Changes to objects are only allowed in correction/repair")
        if holder and holder is not request and request.type != "T":
            raise organizer_refusal(
                f"Object R3TR {' '.join(key)} is locked in request {holder.number}"
            )
        own.hold(key)
    elif action == "removeobject" and modern:
        # With a wrong position, or none, SAP answers 200 and removes nothing.
        if own.rows().get(_value(entry, "position")) == key:
            if not own.repeated.get(key, True):
                raise organizer_refusal("Object entry exists more than once", "TR/292")
            del (own.repeated if key in own.repeated else own.objects)[key]
    else:
        raise organizer_refusal(f"User action {action} is not supported")
    head = prefixed("tm", targetuser=user, useraction=action, number=own.number)
    return xml.document(element("tm:root", NAMESPACES, head), media_type)


@route("DELETE", _PATH + "/{number}")
def _delete(call: Call) -> Reply:
    if call.system.transports.find(call.params["number"]) is None:
        return Reply()
    request, own = _modifiable(call)
    if own.type != "T" and any(each.objects for each in (own, *own.tasks)):
        text = f"Request/task {own.number} cannot be deleted because it contains locked objects"
        raise organizer_refusal(text)
    if own is request:
        del call.system.transports.requests[own.number]
    else:
        request.tasks.remove(own)
    return Reply.of("", "text/plain")


@route("POST", _PATH + "/{number}/newreleasejobs")
def _release(call: Call) -> Reply:
    media_type = call.negotiate(ONE)
    if not call.system.release.modern:
        raise organizer_refusal("user action newreleasejobs is not supported")
    request, own = call.system.transports.locate(call.params["number"])
    (status, obstacle), uri = _obstacle(call, own), f"{ADT}{_PATH}/{own.number}"
    is_released = not obstacle or (own.overcomes and obstacle == own.obstacle)
    if is_released:
        _mark_released(call, request, own)
    # The time stamp proves nothing: two kinds of failure have a real one.
    stamp = f"{now():%Y%m%d%H%M%S} " if is_released or status == _INACTIVE else "0 "
    text = (
        f"Release of transport request/task {own.number} has failed. See Problems view"
        if obstacle
        else f"Transport request/task {own.number} was successfully released"
    )
    message = element(
        "chkrun:checkMessage", prefixed("chkrun", uri=uri, type="E", shortText=obstacle)
    )
    report = element(
        "chkrun:checkReport",
        xml.xmlns("chkrun"),
        prefixed("chkrun", reporter="transportrelease", triggeringUri=uri),
        prefixed("chkrun", status=status, statusText=text),
        element("chkrun:checkMessageList", message) if obstacle else None,
    )
    head = prefixed("tm", useraction="newreleasejobs", releasetimestamp=stamp, number=own.number)
    root = element("tm:root", NAMESPACES, head, link(own), element("tm:releasereports", report))
    return xml.document(root, media_type)


def _mark_released(call: Call, request: Transport, own: Transport) -> None:
    """A task hands its entries and their locks to the request, and keeps an unlocked copy."""
    transports = call.system.transports
    if own is request:
        transports.seal(request, call.system.repository)
        own.reads_in_release = 1  # The export goes on after the report.
    else:
        request.objects = own.objects | request.objects
    own.status, own.released = "R", now()
    own.tasks[:] = (task for task in own.tasks if not task.modifiable)
    if own is request and own.target:
        transports.log += [
            LogStep(own.number, call.system.sid, call.system.client, "E"),
            LogStep(own.number, own.target, "ALL", "<"),
        ]


def _obstacle(call: Call, own: Transport) -> tuple[str, str]:
    """The status of the release report, and its error."""
    if not own.modifiable:
        return _FAILED, f"Request/task {own.number} is already released"
    if own.type == "X":
        return _FAILED, f"Task {own.number} is unclassified (it cannot be released)"
    for task in own.tasks:
        if task.modifiable and task.objects:
            return _FAILED, f"Referencing task {task.number} is not yet released"
    for found in call.system.repository.objects.values():
        if found.drafts and found.transport_key in own.objects:
            return _INACTIVE, f"Object {found.transport_key[0]} {found.name} is inactive"
    return _FAILED if own.obstacle else "released", own.obstacle
