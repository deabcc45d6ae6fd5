"""What a system is and what it offers."""

import json
from collections.abc import Mapping
from urllib.parse import urlsplit

from attrs import field, frozen

from adt_core.errors import UnexpectedReply
from adt_core.objects.refs import ADT
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation

FEED = "application/atom+xml;type=feed"
_S4_VERSIONS = {
    "100": "1511",
    "101": "1610",
    "102": "1709",
    "103": "1809",
    "104": "1909",
    "105": "2020",
    "106": "2021",
    "107": "2022",
    "108": "2023",
    "109": "2025",
}


@frozen
class Discovery:
    """The collections of a system, by path, with the media types that each announces."""

    collections: Mapping[str, tuple[str, ...]]

    def offers(self, collection: str) -> bool:
        return f"{ADT}/{collection}" in self.collections

    def media_types(self, path: str) -> tuple[str, ...]:
        """Of a collection or of one of its direct children."""
        return self.collections.get(path) or self.collections.get(path.rpartition("/")[0], ())


def discovery() -> Operation[Discovery]:
    request = get(f"{ADT}/discovery", accept="application/atomsvc+xml")
    return Operation(request, decode_discovery, Effect.READ)


def decode_discovery(response: Response) -> Discovery:
    collections: dict[str, tuple[str, ...]] = {}
    for node in xml.parse(response.body, "service").children("workspace/collection"):
        path = urlsplit(node["href"]).path
        accepted = (accept.text().strip() for accept in node.children("accept"))
        collections[path] = (*collections.get(path, ()), *filter(None, accepted))
    return Discovery(collections)


@frozen
class Component:
    """An installed software component."""

    name: str
    release: str
    support_package: str
    level: str
    description: str


def components() -> Operation[list[Component]]:
    return Operation(get(f"{ADT}/system/components", accept=FEED), decode_components, Effect.READ)


def decode_components(response: Response) -> list[Component]:
    return [
        Component(entry.text("id"), *[*entry.text("title").split(";", 3), "", "", ""][:4])
        for entry in xml.parse(response.body, "feed").children("entry")
    ]


@frozen
class Release:
    """The release and the kind of a system, as they follow from its components."""

    components: Mapping[str, Component] = field(factory=dict)
    """By name. There are none where SAP does not tell."""

    @property
    def name(self) -> str | None:
        """The release of SAP_BASIS, such as `758`."""
        return basis.release if (basis := self.components.get("SAP_BASIS")) else None

    @property
    def number(self) -> int | None:
        return int(self.name) if self.name and self.name.isdecimal() else None

    @property
    def level(self) -> str:
        """The support package level of SAP_BASIS, or an empty text."""
        return basis.level if (basis := self.components.get("SAP_BASIS")) else ""

    @property
    def is_cloud(self) -> bool:
        return "SAP_CLOUD" in self.components

    @property
    def product(self) -> str | None:
        return product_of({name: each.release for name, each in self.components.items()})


def product_of(releases: Mapping[str, str]) -> str | None:
    """The product, such as `S/4HANA 2023`, from the release of each component. None if unknown."""
    if "SAP_CLOUD" in releases:
        return "Cloud"
    for component, product in (("S4CORE", "S/4HANA"), ("S4FND", "ABAP Platform")):
        if release := releases.get(component):
            return f"{product} {_S4_VERSIONS.get(release, f'({component} {release})')}"
    if "SAP_APPL" in releases:
        return "ECC"
    return "NetWeaver" if "SAP_ABA" in releases else None


@frozen
class Identity:
    """Whom SAP takes us for."""

    system_id: str
    client: str
    user: str
    language: str


def identity() -> Operation[Identity]:
    accept = f"{VENDOR}core.http.systeminformation.v1+json"
    request = get(f"{ADT}/core/http/systeminformation", accept=accept)
    return Operation(request, decode_identity, Effect.READ)


def decode_identity(response: Response) -> Identity:
    try:
        data = json.loads(response.text)
        return Identity(*(str(data[key]) for key in ("systemID", "client", "userName", "language")))
    except (ValueError, KeyError, TypeError):
        raise UnexpectedReply("SAP's system information is not the expected JSON.") from None


@frozen
class Platform:
    """What a system runs on. A value that SAP does not give is empty."""

    kernel: str = ""
    kernel_patch: str = ""
    database: str = ""
    database_release: str = ""
    operating_system: str = ""


def platform() -> Operation[Platform]:
    return Operation(get(f"{ADT}/system/information", accept=FEED), decode_platform, Effect.READ)


def decode_platform(response: Response) -> Platform:
    entries = xml.parse(response.body, "feed").children("entry")
    values = {entry.text("id"): entry.text("title").strip() for entry in entries}
    keys = ("KernelRelease", "KernelPatchLevel", "DBSystem", "DBRelease", "OSName")
    return Platform(*(values.get(key, "") for key in keys))
