"""Creating and deleting objects."""

from collections.abc import Mapping

from attrs import field, frozen

from adt_core.abap.extensions import Extension
from adt_core.objects.refs import ObjectRef
from adt_core.ops import documents, locks, plug_ins
from adt_core.ops.documents.properties import FIXED_POINT
from adt_core.ops.locks import Lock
from adt_core.ops.plug_ins import EnhancementOption
from adt_core.wire import xml
from adt_core.wire.http import post
from adt_core.wire.operation import Effect, Operation, no_content


@frozen(kw_only=True)
class CreationHeader:
    """What a new object starts with. The language must be the logon language."""

    ref: ObjectRef
    package: str
    description: str
    language: str
    responsible: str | None = None
    language_version: str | None = None
    document: str
    """Its fields, as `ops.documents` writes them."""
    given: Mapping[str, object] = field(factory=dict, eq=False)
    """The caller's own fields. Some are for the creation alone, and so are not in `document`."""
    extension: Extension | None = None
    """What it extends. That is final: a definition refuses the source of an extension."""
    attributes: Mapping[str, str] = field(factory=dict)
    """Those of the root that follow from the source."""
    option: EnhancementOption | None = None
    """The place of a plug-in."""


def create(header: CreationHeader, transport: str | None) -> Operation[None]:
    """Create an empty, inactive object."""
    ref, group = header.ref, header.ref.container
    own = {**ref.type.create_attributes, **header.attributes}
    if header.extension and ref.type.as_extension:
        own |= ref.type.as_extension.attributes
    attributes: dict[str, str | None] = {
        "xmlns:o": xml.SAP + ref.type.namespace,
        **xml.ADTCORE,
        "adtcore:name": ref.name,
        "adtcore:type": ref.type.code,
        "adtcore:description": header.description,
        **{f"o:{name}": value for name, value in own.items()},
    }
    if ref.type.is_classic_program:
        attributes["xmlns:abapsource"] = f"{xml.SAP}adt/abapsource"
        is_on = documents.values_of(ref, header.document)[FIXED_POINT]
        attributes[f"abapsource:{FIXED_POINT}"] = str(is_on).lower()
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
    content = documents.create_content(ref, header.document, header.given)
    content += plug_ins.create_content(header.option) if header.option else []
    children = [*_template(header), parent, *content]
    request = post(
        ref.collection_uri,
        {"corrNr": transport},
        body=xml.element(f"o:{ref.type.root}", attributes, *children).document(),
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


def _template(header: CreationHeader) -> list[xml.Element]:
    """The element that names an extension's base. SAP ignores it after the package."""
    keys, extension = header.ref.type.as_extension, header.extension
    if not (extension and keys and keys.base_key):
        return []
    given = {keys.base_key: extension.base, keys.interface_key: extension.interface}
    properties = (
        xml.element("adtcore:adtProperty", {"adtcore:key": key}, value)
        for key, value in given.items()
        if key and value
    )
    return [xml.element("adtcore:adtTemplate", None, *properties)]


def reference(ref: ObjectRef, name: str) -> xml.Element:
    attributes = {
        "adtcore:uri": ref.uri,
        "adtcore:type": ref.type.code,
        "adtcore:name": ref.name,
    }
    return xml.element(name, attributes)


def delete(lock: Lock, transport: str | None) -> Operation[None]:
    return locks.change(lock, "DELETE", lock.ref.uri, transport)
