"""Creating and deleting packages, and moving an object between them."""

from attrs import evolve, frozen

from adt_core.objects import types
from adt_core.objects.refs import ADT, ObjectRef
from adt_core.ops import lifecycle, locks
from adt_core.ops.metadata import ObjectInfo
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get, post
from adt_core.wire.operation import Effect, Operation, no_content

_GENERIC = {"xmlns:generic": f"{xml.SAP}adt/refactoring/genericrefactoring", **xml.ADTCORE}


@frozen(kw_only=True)
class PackageInfo:
    """The properties of a package."""

    name: str
    description: str
    parent: str
    type: str
    software_component: str
    transport_layer: str
    records_changes: bool
    """Changes in it need a transport request."""
    responsible: str


def read_package(name: str) -> Operation[PackageInfo]:
    return Operation(get(ObjectRef(types.PACKAGE, name).uri), decode_package, Effect.READ)


def decode_package(response: Response) -> PackageInfo:
    root = xml.parse(response.body, "package")
    return PackageInfo(
        name=root["adtcore:name"].upper(),
        description=root["adtcore:description"],
        parent=root.child("superPackage")["adtcore:name"].upper(),
        type=root.child("attributes")["packageType"],
        software_component=root.child("transport/softwareComponent")["name"],
        transport_layer=root.child("transport/transportLayer")["name"],
        records_changes=root.child("attributes")["recordChanges"] == "true",
        responsible=root["adtcore:responsible"],
    )


def create(new: PackageInfo, language: str, transport: str | None) -> Operation[None]:
    """Create a package. SAP needs every child element, in this order."""
    ref = ObjectRef(types.PACKAGE, new.name)
    header = {
        "xmlns:pak": xml.SAP + ref.type.namespace,
        **xml.ADTCORE,
        "adtcore:name": new.name,
        "adtcore:type": ref.type.code,
        "adtcore:description": new.description,
        "adtcore:version": "active",
        "adtcore:responsible": new.responsible,
        "adtcore:language": language,
        "adtcore:masterLanguage": language,
    }
    kind = {"pak:packageType": new.type, "pak:recordChanges": str(new.records_changes).lower()}
    empty = ("translation", "useAccesses", "packageInterfaces", "subPackages")
    root = xml.element(
        "pak:package",
        header,
        xml.element("adtcore:packageRef", {"adtcore:name": new.name}),
        xml.element("pak:attributes", kind),
        xml.element("pak:superPackage", {"adtcore:name": new.parent}),
        xml.element("pak:applicationComponent"),
        xml.element(
            "pak:transport",
            None,
            xml.element("pak:softwareComponent", {"pak:name": new.software_component}),
            xml.element("pak:transportLayer", {"pak:name": new.transport_layer}),
        ),
        *(xml.element(f"pak:{name}") for name in empty),
    )
    request = post(
        ref.collection_uri,
        {"corrNr": transport},
        body=root.document(),
        content_type=VENDOR + ref.type.media_type,
    )
    return Operation(
        request, no_content, Effect.WRITE, package=new.name, creates=ref, transport=transport
    )


def lock(name: str) -> Operation[locks.Lock]:
    """Lock a package. The policy goes by its own name, so the gate has nothing to look up."""
    return evolve(locks.lock(ObjectRef(types.PACKAGE, name)), targets=(), package=name)


def delete(held: locks.Lock, transport: str | None) -> Operation[None]:
    return evolve(lifecycle.delete(held, transport), targets=(), package=held.ref.name)


def preview_move(info: ObjectInfo, to: str, transport: str | None) -> Operation[str]:
    """Ask in which transport request SAP would record a move. The result can be empty."""
    root = xml.element(
        "move:changePackageRefactoring",
        {"xmlns:move": f"{xml.SAP}adt/refactoring/changepackagerefactoring"},
        xml.element("move:oldPackage", None, info.package),
        xml.element("move:newPackage", None, to),
        _refactoring(info, to, transport),
        xml.element("move:userContent"),
    )
    query = {"step": "preview", "rel": f"{xml.SAP}adt/relations/refactoring/changepackage"}
    request = post(
        f"{ADT}/refactorings",
        query,
        body=root.document(),
        content_type="application/*",
        accept="application/*",
    )
    return Operation(request, _decode_preview, Effect.READ)


def _decode_preview(response: Response) -> str:
    root = xml.parse(response.body, "changePackageRefactoring", "genericRefactoring")
    return (root.child("genericRefactoring") or root).text("transport").strip().upper()


def move(info: ObjectInfo, to: str, transport: str | None) -> Operation[None]:
    request = post(
        f"{ADT}/refactorings",
        {"step": "execute"},
        body=_refactoring(info, to, transport).document(),
        content_type="application/*",
        accept="application/*",
    )
    return Operation(
        request, no_content, Effect.WRITE, (info.ref,), package=to, transport=transport
    )


def _refactoring(info: ObjectInfo, to: str, transport: str | None) -> xml.Element:
    def generic(name: str, *content: xml.Element | str) -> xml.Element:
        return xml.element(f"generic:{name}", None, *content)

    affected = xml.element(
        "generic:affectedObject",
        {
            "adtcore:uri": info.ref.uri,
            "adtcore:type": info.ref.type.code,
            "adtcore:name": info.ref.name,
            "adtcore:packageName": info.package,
            "adtcore:description": info.description,
        },
        generic("userContent"),
        generic("changePackageDelta", generic("newPackage", to)),
    )
    return xml.element(
        "generic:genericRefactoring",
        _GENERIC,
        generic("title", "Change Package"),
        generic("adtObjectUri", info.ref.uri),
        generic("affectedObjects", affected),
        generic("transport", transport or ""),
        generic("ignoreSyntaxErrorsAllowed", "false"),
        generic("ignoreSyntaxErrors", "false"),
        generic("userContent"),
    )
