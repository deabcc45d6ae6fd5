"""Creating and deleting packages, and moving objects between them."""

from xml.etree import ElementTree as ET

from adt_testkit.simulator.routes.objects import unlock
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.repository import Package, RepositoryObject
from adt_testkit.simulator.state.sessions import Lock
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import ABAP_XML, XML, Reply, vendor

_CHILDREN = (
    *("packageRef", "attributes", "superPackage", "applicationComponent", "transport"),
    *("translation", "useAccesses", "packageInterfaces", "subPackages"),
)
_GENERIC = "{http://www.sap.com/adt/refactoring/genericrefactoring}"
_MOVE = "{http://www.sap.com/adt/refactoring/changepackagerefactoring}"
_RELATION = "http://www.sap.com/adt/relations/refactoring/changepackage"


@route("POST", "packages")
def _create(call: Call) -> Reply:
    packages = call.system.repository.packages
    root = call.document("pak:package", vendor("packages.v2"), vendor("packages.v1"))
    if tuple(child.tag.rpartition("}")[2] for child in root) != _CHILDREN:
        raise errors.invalid_data(f"System expected the elements {', '.join(_CHILDREN)}")
    name = xml.attribute(root, "adtcore:name").upper()
    responsible = xml.attribute(root, "adtcore:responsible")
    parent = xml.attribute(root[2], "adtcore:name").upper()
    component = xml.attribute(root[4].find(xml.qualified("pak:softwareComponent")), "pak:name")
    if responsible not in call.system.logons.users:
        raise errors.bad_request(
            f"Enter a valid user, not {responsible}, as the person responsible"
        )
    if name in packages:
        raise SapError(400, "ExceptionResourceAlreadyExists", f"Package {name} already exists")
    if parent not in packages and (parent or call.system.release.cloud):
        raise errors.bad_request(f"Package {parent} does not exist")
    if component not in ({"LOCAL"} if name.startswith("$") else {"LOCAL", "HOME"}):
        raise errors.bad_request(
            f"Package {name} may not be assigned to software component {component}"
        )
    description = xml.attribute(root, "adtcore:description")
    recorded = component != "LOCAL" and xml.attribute(root[1], "pak:recordChanges") == "true"
    new = Package(name, parent or None, recorded, description, responsible)
    new.type = xml.attribute(root[1], "pak:packageType")
    new.layer = xml.attribute(root[4].find(xml.qualified("pak:transportLayer")), "pak:name")
    _record(call, new)
    packages[name] = new
    return Reply.of("", XML, 201, {"Location": new.uri})


@route("POST", "packages/{name}")
def _lock_or_unlock(call: Call) -> Reply:
    key, logons = ("DEVC", call.params["name"].upper()), call.system.logons
    if call.parameter("_action") != "LOCK":
        return unlock(call, key)
    package = _package(call, key[1])
    call.parameter("accessMode")
    media_type = call.negotiate(f"{ABAP_XML}; charset=utf-8; dataname=com.sap.adt.lock.Result")
    if other := logons.locks.get(key):
        raise errors.being_edited(other.user, package.name)
    held = Lock(*key, call.user, call.context.id if call.context else None)
    if call.context:
        logons.locks[key] = held
    holder = call.system.transports.holder(key)
    data = xml.fields(
        LOCK_HANDLE=held.handle,
        CORRNR=holder.number if holder else "",
        IS_LOCAL="" if package.transportable else "X",
    )
    return xml.document(xml.abap_data(data), media_type)


@route("DELETE", "packages/{name}")
def _delete(call: Call) -> Reply:
    repository, package = call.system.repository, _package(call, call.params["name"])
    handle = call.parameter("lockHandle")
    held = call.system.logons.holds(call.context, ("DEVC", package.name))
    if held is None or held.handle != handle:
        raise errors.invalid_handle(package.name, handle)
    existing = {each.transport_key: each.package for each in repository.objects.values()}
    used = set((call.system.transports.directory() | existing).values())
    if package.name in used | {each.parent for each in repository.packages.values()}:
        raise errors.bad_request(f"Package {package.name} still contains objects")
    _record(call, package)
    del repository.packages[package.name]
    return Reply()


def move(call: Call) -> Reply:
    """Preview or execute the refactoring that changes an object's package."""
    if call.parameter("step") == "preview":
        if call.parameter("rel") != _RELATION:
            raise errors.bad_request("The refactoring is not supported")
        root = call.document(f"{_MOVE}changePackageRefactoring")
        generic = root.find(f"{_GENERIC}genericRefactoring")
        if generic is None:
            raise errors.invalid_data("System expected the element 'genericRefactoring'")
        found, _ = _planned(call, generic)
        holder = call.system.transports.holder(found.transport_key)
        for transport in generic.findall(f"{_GENERIC}transport"):
            transport.text = transport.text or (holder.number if holder else "")
        return Reply.of(ET.tostring(root, "unicode"), XML)
    if call.parameter("step") != "execute":
        raise errors.bad_request("The step is not supported")
    root = call.document(f"{_GENERIC}genericRefactoring")
    found, target = _planned(call, root)
    if held := call.system.logons.locks.get(found.key):
        raise errors.being_edited(held.user, found.name)
    if target.transportable or _package(call, found.package).transportable:
        number = root.findtext(f"{_GENERIC}transport", "")
        call.system.transports.record(found.transport_key, number, call.user)
    found.own_package = target.name
    return Reply.of(ET.tostring(root, "unicode"), XML)


def _planned(call: Call, generic: ET.Element) -> tuple[RepositoryObject, Package]:
    uri = generic.findtext(f"{_GENERIC}adtObjectUri", "")
    found = call.system.repository.at(uri)
    if found is None:
        raise errors.not_found(uri)
    return found, _package(call, generic.findtext(f".//{_GENERIC}newPackage", ""))


def _package(call: Call, name: str) -> Package:
    if found := call.system.repository.packages.get(name.upper()):
        return found
    raise errors.not_found(name)


def _record(call: Call, package: Package) -> None:
    if package.transportable:
        key, number = ("DEVC", package.name), call.request.query.get("corrNr", "")
        is_new = package.name not in call.system.repository.packages
        call.system.transports.record(key, number, call.user, creating=is_new)
