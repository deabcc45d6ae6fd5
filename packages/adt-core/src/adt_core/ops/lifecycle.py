"""Creating and deleting objects."""

from attrs import frozen

from adt_core.objects.refs import ObjectRef
from adt_core.ops import documents, locks
from adt_core.ops.locks import Lock
from adt_core.wire import xml
from adt_core.wire.http import post
from adt_core.wire.operation import Effect, Operation, no_content


@frozen(kw_only=True)
class Header:
    """What a new object starts with. The language must be the logon language."""

    ref: ObjectRef
    package: str
    description: str
    language: str
    responsible: str | None = None
    language_version: str | None = None
    document: str | None = None
    """The fields of a type that has no source, as `ops.documents` writes them."""


def create(header: Header, transport: str | None) -> Operation[None]:
    """Create an empty, inactive object."""
    ref, group = header.ref, header.ref.container
    attributes: dict[str, str | None] = {
        "xmlns:o": xml.SAP + ref.type.namespace,
        **xml.ADTCORE,
        "adtcore:name": ref.name,
        "adtcore:type": ref.type.code,
        "adtcore:description": header.description,
        **{f"o:{name}": value for name, value in ref.type.create_attributes.items()},
    }
    if group:
        parent = reference(group, "adtcore:containerRef")
    else:
        parent = xml.element("adtcore:packageRef", {"adtcore:name": header.package})
        attributes |= {
            "adtcore:language": header.language,
            "adtcore:masterLanguage": header.language,
            "adtcore:responsible": header.responsible,
            "adtcore:abapLanguageVersion": header.language_version,
        }
    content = documents.create_content(ref, header.document) if header.document else []
    request = post(
        ref.collection_uri,
        {"corrNr": transport},
        body=xml.element(f"o:{ref.type.root}", attributes, parent, *content).document(),
        content_type=documents.create_media_type(ref),
    )
    targets, package = ((group,), None) if group else ((), header.package)
    return Operation(
        request,
        no_content,
        Effect.WRITE,
        targets,
        package=package,
        creates=ref,
        transport=transport,
    )


def reference(ref: ObjectRef, name: str) -> xml.Element:
    attributes = {
        "adtcore:uri": ref.uri,
        "adtcore:type": ref.type.code,
        "adtcore:name": ref.name,
    }
    return xml.element(name, attributes)


def delete(lock: Lock, transport: str | None) -> Operation[None]:
    return locks.change(lock, "DELETE", lock.ref.uri, transport)
