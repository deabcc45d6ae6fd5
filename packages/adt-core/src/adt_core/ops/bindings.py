"""Publishing the service of a service binding, and withdrawing it."""

import re
from functools import partial
from urllib.parse import quote

from attrs import evolve, frozen

from adt_core.errors import AdtError, InvalidInput, NotFound, UnexpectedReply
from adt_core.objects.refs import ADT, ObjectRef
from adt_core.ops.metadata import is_active
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get, post
from adt_core.wire.operation import Effect, Operation


@frozen(kw_only=True)
class Binding:
    """What a service binding says about its service."""

    ref: ObjectRef
    is_active: bool
    published: bool
    """This can stay true after the service is gone. `read_published` has the real state."""
    protocol: str
    """Such as `ODATA V4`."""
    service: str
    service_version: str
    definition: str
    is_for_ui: bool = False
    further: tuple["Binding", ...] = ()
    """The same for each of its other services and versions."""

    @property
    def collection(self) -> str | None:
        """Where its service is described and published. Only OData has such a place."""
        kinds = {"ODATA V2": "odatav2", "ODATA V4": "odatav4"}
        return f"{ADT}/businessservices/{kinds[self.protocol]}" if self.protocol in kinds else None


@frozen
class ServiceState:
    """What SAP says about one service. The paths are empty where it does not tell them."""

    published: bool
    path: str = ""
    preview: str = ""
    """The path of the Fiori elements preview of its leading entity set."""


@frozen
class JobReply:
    """SAP's verdict on a publication, which comes with status 200 either way."""

    severity: str
    text: str

    def failure(self) -> AdtError | None:
        is_refusal = self.severity.upper().startswith(("E", "A", "X"))
        return AdtError(self.text or "SAP gave no reason.") if is_refusal else None


def read_binding(ref: ObjectRef, version: str = "inactive") -> Operation[Binding]:
    request = get(ref.uri, {"version": version})
    return Operation(request, partial(decode_binding, ref), Effect.READ)


def decode_binding(ref: ObjectRef, response: Response) -> Binding:
    if not response.body.strip():
        raise NotFound(f"SAP has no metadata for {ref}.")
    root = xml.parse(response.body, "serviceBinding")
    binding = root.child("binding")
    first, *further = (
        Binding(
            ref=ref,
            is_active=is_active(root),
            published=root["published"] == "true",
            protocol=f"{binding['type']} {binding['version']}".strip().upper(),
            service=service["name"] or ref.name,
            service_version=content["version"] or "0001",
            definition=content.child("serviceDefinition")["adtcore:name"].upper(),
            is_for_ui=binding["category"] == "0",
        )
        for service in root.children("services") or [root.child("services")]
        for content in service.children("content") or [service.child("content")]
    )
    return evolve(first, further=tuple(further))


def read_published(binding: Binding) -> Operation[ServiceState]:
    """Read whether a service is published, and where.

    The name stays in upper case: in lower case, SAP describes a service that does not exist.
    """
    query = {
        "servicename": binding.service,
        "serviceversion": binding.service_version,
        "srvdname": binding.definition,
    }
    newest = "odatav4.v2" if binding.protocol == "ODATA V4" else "odatav2.v3"
    accept = f"{VENDOR}businessservices.{newest}+xml, application/*;q=0.8"
    request = get(f"{binding.collection}/{quote(binding.ref.name, safe='')}", query, accept=accept)
    return Operation(request, partial(decode_published, binding), Effect.READ)


def decode_published(binding: Binding, response: Response) -> ServiceState:
    """V4 says on the service group whether it is published, and V2 on the service."""
    root = xml.parse(response.body, "serviceGroup", "serviceList")
    own = (
        each
        for each in root.children("services")
        if (each["serviceId"].upper(), each["serviceVersion"])
        == (binding.service.upper(), binding.service_version)
    )
    service = next(own, root.child("services"))
    if (root["published"] or service["published"]) != "true":
        return ServiceState(published=False)
    path = re.sub(r"^\w+://[^/]*", "", service["serviceUrl"].strip())
    preview = _preview(binding, service, path) if binding.is_for_ui and path else ""
    return ServiceState(published=True, path=path, preview=preview)


def _preview(binding: Binding, service: xml.Node, path: str) -> str:
    """The link that ADT makes: its fields are joined, and each character is shifted by 20."""
    about = service.child("serviceInformation")
    sets = about.children("collection")
    if not sets:
        return ""
    first = min(sets, key=lambda each: (each["isLeading"] != "true", each["isRoot"] != "true"))
    links = ["@@".join(x[key] for x in first.children("navigation")) for key in ("name", "target")]
    name, version = about["name"] or binding.service, about["version"] or binding.service_version
    if binding.protocol == "ODATA V4":
        form = "feap/{}/flp.html"
        fields = [path, first["name"], *links, name, version, binding.ref.name]
    else:
        form = "feap?feapParams={}"
        fields = [service["serviceId"], first["name"], *links, f"{name[:28]}_VAN", version]
    shifted = "".join(chr(ord(each) + 20) for each in "##".join(fields))
    return f"{binding.collection}/{form.format(quote(shifted, safe=''))}"


def publication(binding: Binding, *, published: bool) -> Operation[JobReply]:
    if not binding.collection:
        raise InvalidInput(
            f"Only OData bindings can be published, and {binding.ref} is of type"
            f" {binding.protocol or 'unknown'}."
        )
    is_v4 = binding.protocol == "ODATA V4"
    # V4 publishes a service group, which is named like the binding.
    name = binding.ref.name if is_v4 else binding.service
    reference = xml.element(
        "adtcore:objectReference", {"adtcore:name": name, "adtcore:type": "SCGR" if is_v4 else None}
    )
    job = "publishjobs" if published else "unpublishjobs"
    request = post(
        f"{binding.collection}/{job}",
        {"servicename": name, "serviceversion": binding.service_version},
        body=xml.element("adtcore:objectReferences", xml.ADTCORE, reference).document(),
        content_type="application/xml",
        accept="application/vnd.sap.as+xml, application/*;q=0.8",
        slow=True,
    )
    return Operation(request, decode_job, Effect.WRITE, (binding.ref,), failure=JobReply.failure)


def decode_job(response: Response) -> JobReply:
    """Decode a publication's result. Where SAP states none, reading the binding back decides."""
    try:
        data = xml.abap_values(response.body)
    except UnexpectedReply:
        return JobReply("", "")
    texts = (data.text(name).strip() for name in ("SHORT_TEXT", "LONG_TEXT"))
    return JobReply(data.text("SEVERITY").strip(), " ".join(dict.fromkeys(filter(None, texts))))
