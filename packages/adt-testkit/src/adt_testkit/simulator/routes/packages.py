"""Reading a package."""

from adt_testkit.simulator import metadata
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import Package
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import Reply, vendor
from adt_testkit.simulator.wire.xml import Attributes, core, document, element, prefixed, xmlns

_TYPES = (vendor("packages.v2"), vendor("packages.v1"))
_PACKAGES = Collection("packages", "Package", ("wbobj/packages", "devck"), _TYPES[:1])


@route("GET", "packages/{name}", listed=_PACKAGES)
def _read(call: Call) -> Reply:
    packages, name = call.system.repository.packages, call.params["name"].upper()
    if name not in packages:
        text = f"Error while importing object {name} from the database"
        raise SapError(404, "ExceptionResourceNotFound", text, "SWB_TOOL/025", name)
    package = packages[name]
    owner, created = package.responsible, metadata.timestamp(package.created)
    children = (each for each in packages.values() if each.parent == name)
    root = element(
        "pak:package",
        core(responsible=owner, masterLanguage="EN", name=name, type="DEVC/K", version="active"),
        core(changedAt=created, createdAt=created, changedBy=owner, createdBy=owner),
        core(description=package.description, descriptionTextLimit="60", language="EN"),
        xmlns("pak", "adtcore"),
        metadata.link("versions", "versions", title="Historic versions"),
        element("pak:attributes", _attributes(package)),
        element("pak:superPackage", _ref(packages[package.parent]) if package.parent else None),
        element("pak:applicationComponent", _setting("")),
        element(
            "pak:transport",
            element("pak:softwareComponent", _setting(package.component)),
            element(
                "pak:transportLayer",
                _setting(package.layer or (f"Z{call.system.sid}" if package.transportable else "")),
            ),
        ),
        element("pak:useAccesses", {"pak:isVisible": False}),
        element("pak:packageInterfaces", {"pak:isVisible": False}),
        element("pak:subPackages", *(element("pak:packageRef", _ref(each)) for each in children)),
    )
    return document(root, call.negotiate(*_TYPES))


def _ref(package: Package) -> Attributes:
    return core(uri=package.uri, type="DEVC/K", name=package.name, description=package.description)


def _setting(name: str) -> Attributes:
    return prefixed("pak", name=name, description="", isVisible=True, isEditable=False)


def _attributes(package: Package) -> Attributes:
    return prefixed(
        "pak",
        packageType=package.type,
        isPackageTypeEditable=False,
        isAddingObjectsAllowed=False,
        isAddingObjectsAllowedEditable=True,
        isEncapsulated=False,
        isEncapsulationEditable=False,
        isEncapsulationVisible=False,
        recordChanges=package.transportable,
        isRecordChangesEditable=False,
        isSwitchVisible=False,
        languageVersion="",
        isLanguageVersionVisible=True,
        isLanguageVersionEditable=True,
    )
