"""Publishing the service of a binding, and withdrawing it. A refusal comes with status 200."""

from functools import partial

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.documents import store
from adt_testkit.simulator.odata import services as odata
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.repository import MAIN, Address, RepositoryObject
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.http import ABAP_XML, Reply, vendor

_CATEGORIES = "http://www.sap.com/categories/"


def _job(version: str, published: bool, call: Call) -> Reply:  # noqa: FBT001
    call.negotiate(ABAP_XML)
    if version == "V2":
        call.parameter("servicename")
        call.parameter("serviceversion")
    # abap-adt-api sends its HTTP library's default as the content type.
    root = call.document("adtcore:objectReferences")
    reference = root.find("adtcore:objectReference", xml.NAMESPACES)
    name = xml.attribute(reference, "adtcore:name").upper()
    if not name:
        raise errors.invalid_data("Check of condition failed")
    found = _binding(call, version, name)
    if not found:
        return _verdict("ERROR", f"No OData {version} service binding for {name} exists")
    if refusal := _obstacle(call, found, published=published):
        return _verdict("ERROR", refusal)
    found.published, found.withdrawn = published, False
    return _verdict("OK", f"{name} {'published' if published else 'unpublished'} locally")


def _binding(call: Call, version: str, name: str) -> RepositoryObject | None:
    """V4 goes by the name of the binding, and V2 by that or the name of its service."""
    for found in call.system.repository.objects.values():
        if found.type is types.BINDING:
            values = store.load(found.parts[MAIN].newest)
            names = {found.name, values["service_name"] if version == "V2" else ""}
            if values["odata_version"] == version and name in names:
                return found
    return None


def _obstacle(call: Call, found: RepositoryObject, *, published: bool) -> str:
    if not published:
        return ""
    if found.drafts:
        return f"Service binding {found.name} is not active"
    values = store.load(found.parts[MAIN].newest)
    if call.request.query.get("serviceversion", values["version"]) != values["version"]:
        return f"Service binding {found.name} has no such service version"
    name = values["service_definition"].upper()
    definition = call.system.repository.find(Address(types.SERVICE, name))
    if not definition or not definition.parts[MAIN].active:
        return f"Service definition {name} has no active version"
    return ""


def _details(version: str, call: Call) -> Reply:
    """A name in lower case or an unknown version is no error, but a service that is not created."""
    prefix, query = f"odata{version.lower()}", call.request.query
    newest = "v3" if version == "V2" else "v2"
    media_type = call.negotiate(vendor(f"businessservices.{prefix}.{newest}"))
    name, number = call.params["name"], query.get("serviceversion", "")
    found = _binding(call, version, name)
    active = found.parts[MAIN].active if found else None
    created = bool(active and store.load(active)["version"] == number)
    published = bool(found and created and found.published)
    service = query.get("servicename", name)
    url = odata.path_of(found) if found and created else ""
    served = odata.service_of(call.system, found) if found and created else None
    state = xml.prefixed(prefix, published=published)
    services = xml.element(
        f"{prefix}:services",
        xml.prefixed(prefix, serviceId=service, serviceVersion=number, created=created),
        xml.prefixed(prefix, serviceUrl=url if published or version == "V4" else ""),
        state if version == "V2" else None,
        xml.element(
            "serviceInfo:serviceInformation",
            {"xmlns:serviceInfo": f"{_CATEGORIES}serviceinformation"},
            xml.prefixed("serviceInfo", name=service, version=number),
            *(_collection(served, each) for each in served.sets.values()) if served else (),
        ),
    )
    namespace = {f"xmlns:{prefix}": _CATEGORIES + prefix}
    if version == "V2":
        return xml.document(xml.element("odatav2:serviceList", namespace, services), media_type)
    head = {**namespace, **state, **xml.core(name=name), **xml.xmlns("adtcore")}
    return xml.document(xml.element("odatav4:serviceGroup", head, services), media_type)


def _collection(service: odata.Service, of: odata.Exposed) -> xml.Markup:
    links = (
        xml.element("serviceInfo:navigation", xml.prefixed("serviceInfo", name=name, target=x.name))
        for name, (_, x) in service.navigations(of).items()
    )
    return xml.element("serviceInfo:collection", xml.prefixed("serviceInfo", name=of.name), *links)


def _verdict(severity: str, text: str) -> Reply:
    data = xml.abap_data(xml.fields(SEVERITY=severity, SHORT_TEXT=text, LONG_TEXT=""))
    return xml.document(data, ABAP_XML)


def _register() -> None:
    for version in ("V2", "V4"):
        route("GET", f"businessservices/odata{version.lower()}/{{name}}")(
            partial(_details, version)
        )
        for job, published in (("publishjobs", True), ("unpublishjobs", False)):
            path = f"businessservices/odata{version.lower()}/{job}"
            route("POST", path)(partial(_job, version, published))


_register()
