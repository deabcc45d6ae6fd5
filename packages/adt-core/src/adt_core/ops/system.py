"""What a system is and what it offers."""

import json
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from attrs import frozen

from adt_core.errors import UnexpectedReply
from adt_core.objects.refs import ADT
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation

FEED = "application/atom+xml;type=feed"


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
    """What the components tell. `name` and `level` are those of SAP_BASIS, if that is listed."""

    name: str | None
    level: str
    is_cloud: bool

    @property
    def number(self) -> int | None:
        return int(self.name) if self.name and self.name.isdecimal() else None


def release_of(installed: Iterable[Component]) -> Release:
    by_name = {each.name: each for each in installed}
    basis, is_cloud = by_name.get("SAP_BASIS"), "SAP_CLOUD" in by_name
    return Release(basis.release, basis.level, is_cloud) if basis else Release(None, "", is_cloud)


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
