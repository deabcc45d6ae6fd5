"""Whether a change needs a transport request, and which one."""

from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import Address, Key, Package
from adt_testkit.simulator.state.transports import Transport
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.http import ABAP_XML, Reply
from adt_testkit.simulator.wire.xml import Markup, element, fields

_TYPE = f"{ABAP_XML}; charset=utf-8; dataname=com.sap.adt.transport.service.checkData"
_CHECKS = Collection(
    "cts/transportchecks", "Transport Checks", ("adt/categories/cts", "transportchecks")
)


@route("POST", _CHECKS.path, listed=_CHECKS)
def _check(call: Call) -> Reply:
    system = call.system
    root = call.document("asx:abap", _TYPE)
    media_type = call.negotiate(_TYPE)
    asked = {
        node.tag: node.text or "" for node in root.findall("asx:values/DATA/*", xml.NAMESPACES)
    }
    address = Address.parse(asked.get("URI", ""))
    if address:
        key = address.type.code[:4], address.group or address.name
        known = system.repository.find(address) or system.repository.objects.get(key)
    elif own := Address.package(asked.get("URI", "")):
        key, known = ("DEVC", own), None
    else:
        raise errors.SapError(400, "uriMappingError", "No URI-Mapping defined for URI")
    stated = asked.get("DEVCLASS", "").upper() or system.transports.directory().get(key, "")
    stated = stated or ("" if address else key[1])
    name = known.package if known else stated
    exists = name in system.repository.packages
    package = system.repository.packages.get(name, Package(name))
    holder = system.transports.holder(key) if package.transportable else None
    recording = package.transportable and holder is None
    usable = [
        element("CTS_REQUEST", _request(call, request, []))
        for request in system.transports.requests.values()
        if recording and request.modifiable
        if any(each.owner == call.user for each in (request, *request.tasks))
    ]
    data = xml.abap_data(
        fields(PGMID="R3TR", OBJECT=key[0], OBJECTNAME=key[1]),
        fields(OPERATION=asked.get("OPERATION", ""), DEVCLASS=name, CTEXT=package.description),
        fields(KORRFLAG="X" if package.transportable else "", AS4USER=package.responsible),
        fields(PDEVCLASS="", DLVUNIT=package.component),
        fields(NAMESPACE="/0CUST/" if package.transportable else "/*/"),
        fields(RESULT="S" if exists else "E", RECORDING="X" if recording else ""),
        fields(EXISTING_REQ_ONLY=""),
        element("MESSAGES", None if exists else _no_package(name)),
        element("REQUESTS", *usable),
        element("LOCKS", _lock(call, key, holder) if holder else None),
        fields(TADIRDEVC=name, URI=asked["URI"], CTS_PROJECTS=""),
    )
    return xml.document(data, media_type)


def _no_package(name: str) -> Markup:
    return element(
        "CTS_MESSAGE",
        fields(SEVERITY="E", ARBGB="", MSGNR="000"),
        element("VARIABLES", element("CTS_VARIABLE", fields(VARIABLE=name))),
        fields(TEXT=f"Package {name} does not exist"),
    )


def _lock(call: Call, key: Key, holder: Transport) -> Markup:
    return element(
        "CTS_OBJECT_LOCK",
        element("OBJECT_KEY", fields(PGMID="R3TR", OBJECT=key[0], OBJ_NAME=key[1])),
        element("LOCK_HOLDER", _request(call, holder, holder.tasks)),
    )


def _request(call: Call, request: Transport, tasks: list[Transport]) -> Markup:
    headers = (element("CTS_TASK_HEADER", _header(call, task)) for task in tasks)
    head = element("REQ_HEADER", _header(call, request))
    return Markup(head + element("REQ_ATTRS") + element("TASK_HEADERS", *headers))


def _header(call: Call, transport: Transport) -> Markup:
    return fields(
        TRKORR=transport.number,
        TRFUNCTION=transport.type,
        TRSTATUS=transport.status,
        TARSYSTEM=transport.target,
        AS4USER=transport.owner,
        AS4DATE=f"{transport.changed:%Y-%m-%d}",
        AS4TIME=f"{transport.changed:%H:%M:%S}",
        AS4TEXT=transport.description,
        CLIENT=call.system.client,
    )
