"""Listing and reading transport requests and their tasks."""

from datetime import timedelta
from fnmatch import fnmatchcase

from attrs import evolve

from adt_testkit.simulator import object_types, workbench
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import Key, now
from adt_testkit.simulator.state.transports import TARGETS, Transport
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.http import ABAP_XML, ADT, Reply, vendor
from adt_testkit.simulator.wire.xml import Markup, core, element, prefixed

_PATH = "cts/transportrequests"
_SEARCHES = f"{_PATH}/searchconfiguration/configurations"
_SAVED_SEARCH = f"{ADT}{_SEARCHES}/{1:032X}"
TM = "http://www.sap.com/cts/adt/tm"
ONE = vendor("transportorganizer.v1")
NAMESPACES = {"xmlns:tm": TM, **xml.xmlns("adtcore", "atom")}
_LIST = Collection(
    _PATH, "Transport Management", ("adt/categories/cts", "transportmanagement"), (ONE,)
)
_STATUSES = {"D": "Modifiable", "O": "Release Started", "R": "Released"}
_TASK_TYPES = {"S": "Development/Correction", "R": "Repair", "X": "Unclassified"}
_CATEGORIES = {"workbench": "KT", "customizing": "W"}


@route("GET", _PATH, listed=_LIST)
def _list(call: Call) -> Reply:
    media_type = call.negotiate(vendor("transportorganizertree.v1"))
    query, transports = call.request.query, call.system.transports
    user, statuses = query.get("user") or call.user, query.get("requestStatus", "R")
    if transports.has_saved_search and query.get("configUri") == _SAVED_SEARCH:
        user, statuses = call.user, "DR"
    elif transports.hides_modifiable:
        statuses = statuses.replace("D", "")
    by_target = query.get("targets") == "true"
    first = query.get("releasedFromDate", f"{now() - timedelta(14):%Y%m%d}")
    last = query.get("releasedToDate", "99991231")
    found = [
        each
        for each in transports.requests.values()
        if each.target or not (by_target and each.released)
        if each.status in statuses and each.type in query.get("requestType", "KWT")
        if any(fnmatchcase(x.owner, user) for x in (each, *each.tasks))
        if not each.released or first <= f"{each.released:%Y%m%d}" <= last
    ]
    return xml.document(_tree(call, found, by_target=by_target), media_type)


@route("GET", _SEARCHES)
def _saved_searches(call: Call) -> Reply:
    own = element("configuration:configuration", element("atom:link", {"href": _SAVED_SEARCH}))
    root = element(
        "configurations:configurations",
        {f"xmlns:{x}": f"http://www.sap.com/adt/{x}" for x in ("configuration", "configurations")},
        xml.xmlns("atom"),
        own if call.system.transports.has_saved_search else None,
    )
    return xml.document(root, call.negotiate(vendor("configurations.v1")))


def _tree(call: Call, found: list[Transport], *, by_target: bool) -> Markup:
    def by_status(requests: list[Transport]) -> list[Markup]:
        return [
            element(f"tm:{tag}", {"tm:status": tag.title()}, *nodes)
            for tag, status in (("modifiable", "D"), ("released", "R"))
            if (nodes := [request_node(call, x, x.tasks) for x in requests if x.status == status])
        ]

    def levels(requests: list[Transport]) -> list[Markup]:
        if not by_target:
            return by_status(requests)
        return [
            element(
                "tm:target",
                prefixed("tm", name=name or "Local Change Requests", desc=TARGETS.get(name, "")),
                *by_status([x for x in requests if x.target == name]),
            )
            for name in dict.fromkeys(x.target for x in requests)
        ]

    categories = (
        element(f"tm:{tag}", {"tm:category": tag.title()}, *levels(own))
        for tag, types in _CATEGORIES.items()
        if (own := [x for x in found if x.type in types])
    )
    return element("tm:root", NAMESPACES, core(name=call.user), *categories)


@route("GET", _PATH + "/valuehelp/target")
def _targets(call: Call) -> Reply:
    if not call.system.release.modern:
        raise errors.no_resource(call.request.path)
    return _value_help(call, [(name, text, "") for name, text in TARGETS.items()])


@route("GET", "packages/valuehelps/transportlayers")
def _layers(call: Call) -> Reply:
    own = (f"Z{call.system.sid}", "Standard layer", call.system.transports.route)
    return _value_help(call, [own, ("SAP", "SAP objects", "")])


def _value_help(call: Call, items: list[tuple[str, str, str]]) -> Reply:
    rows = (
        element(
            "nameditem:namedItem",
            element("nameditem:name", name),
            element("nameditem:description", text),
            element("nameditem:data", data),
        )
        for name, text, data in items
    )
    namespace = {"xmlns:nameditem": "http://www.sap.com/adt/nameditem"}
    root = element("nameditem:namedItemList", namespace, *rows)
    return xml.document(root, call.negotiate(vendor("nameditems.v1")))


@route("GET", _PATH + "/{number}")
def _read(call: Call) -> Reply:
    media_type = call.negotiate(ONE)
    number = call.params["number"]
    if not (call.system.release.modern or call.system.transports.find(number)):
        return xml.document(_own_list(call), media_type)
    request, asked = call.system.transports.locate(number)
    task = None if asked is request else asked
    if request.reads_in_release:
        request.reads_in_release -= 1
        request = evolve(request, status="O")
    if task:
        content = [request_node(call, request, []), _node(call, task, request)]
    else:
        content = [request_node(call, request, request.tasks)]
    head = core(name=number, type="RQRQ", changedAt=f"{asked.changed:%Y-%m-%dT%H:%M:%SZ}")
    people = core(changedBy=asked.owner, createdBy=asked.owner)
    kind = prefixed("tm", object_type="T" if task else "R")
    root = element("tm:root", NAMESPACES, kind, head, people, link(asked), *content)
    return xml.document(root, media_type)


@route("GET", "oo/classes/{name}/transports")
def _holder(call: Call) -> Reply:
    """The request that holds a class, in the shape of a lock's result. Without one, no body."""
    found = workbench.target(call, object_types.CLASS)
    media_type = call.negotiate(f"{ABAP_XML}; charset=utf-8; dataname=com.sap.adt.lock.result2")
    holder = call.system.transports.holder(found.transport_key)
    if holder is None:
        return Reply()
    data = xml.fields(CORRNR=holder.number, CORRUSER=holder.owner, CORRTEXT=holder.description)
    return xml.document(xml.abap_data(data), media_type)


def _own_list(call: Call) -> Markup:
    requests = call.system.transports.requests.values()
    own = [each for each in requests if each.owner == call.user and each.modifiable]
    return _tree(call, own, by_target=False)


def request_node(call: Call, request: Transport, tasks: list[Transport]) -> Markup:
    return _node(call, request, None, *(_node(call, task, request) for task in tasks))


def _node(call: Call, own: Transport, parent: Transport | None, *tasks: Markup) -> Markup:
    head = prefixed(
        "tm",
        number=own.number,
        parent=parent.number if parent else "",
        owner=own.owner,
        desc=own.description,
        type=_TASK_TYPES.get(own.type, own.type) if parent else own.type,
        status=own.status,
        status_text=_STATUSES[own.status],
        target=own.target,
        target_desc=None if parent else TARGETS.get(own.target, ""),
        source_client=None if parent else call.system.client,
        lastchanged_timestamp=f"{own.changed:%Y%m%d%H%M%S}",
        uri=f"{ADT}{_PATH}/{own.number}",
    )
    locked = own.modifiable and own.type != "T"
    released = (task for task in own.tasks if not task.modifiable)
    entries = [
        *(_comment(task, place) for place, task in enumerate(released, 1)),
        *(_entry(call, key, place, locked=locked) for place, key in own.rows().items()),
    ]
    tag = "tm:task" if parent else "tm:request"
    return element(tag, head, element("tm:long_desc"), link(own), *entries, *tasks)


def _comment(task: Transport, place: int) -> Markup:
    """The line that the release of a task leaves in its request."""
    name = f"{task.number} {task.released:%Y%m%d %H%M%S} {task.owner}"
    head = prefixed("tm", pgmid="CORR", type="RELE", name=name, position=f"{place:06}")
    return element("tm:abap_object", head, prefixed("tm", obj_info="Comment Entry: Released"))


def _entry(call: Call, key: Key, position: str, *, locked: bool) -> Markup:
    found = call.system.repository.objects.get(key)
    head = prefixed(
        "tm",
        pgmid="R3TR",
        type=key[0],
        name=key[1],
        wbtype=found.type.code if found else key[0],
        uri=found.uri if found else None,
        obj_desc=found.description if found else "",
        lock_status=("X" if locked else "") if call.system.release.modern else None,
        position=position,
    )
    return element("tm:abap_object", head)


def link(own: Transport) -> Markup:
    return element(
        "atom:link",
        {"href": f"{ADT}{_PATH}/{own.number}", "rel": "http://www.sap.com/cts/relations/adturi"},
        {"type": vendor("transportrequests.v1"), "title": "Transport Organizer ADT URI"},
    )
