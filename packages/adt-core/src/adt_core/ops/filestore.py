"""The files of UI5 applications."""

from urllib.parse import quote

from attrs import frozen

from adt_core.errors import InvalidInput
from adt_core.objects.refs import ADT, object_name
from adt_core.wire import xml
from adt_core.wire.http import Response, get
from adt_core.wire.operation import Effect, Operation

_STORE = f"{ADT}/filestore/ui5-bsp/objects"
_FEED = "application/atom+xml"


@frozen
class Application:
    """A BSP application."""

    name: str
    description: str


@frozen
class FolderEntry:
    """A file or folder of an application. `path` is relative to the application."""

    path: str
    is_folder: bool


def applications() -> Operation[list[Application]]:
    return Operation(get(_STORE, accept=_FEED), decode_applications, Effect.READ)


def decode_applications(response: Response) -> list[Application]:
    entries = xml.parse(response.body, "feed").children("entry")
    return [Application(entry.text("title"), entry.text("summary")) for entry in entries]


def content(application: str, path: str) -> Operation[list[FolderEntry] | bytes]:
    """Read a file or list a folder. The path, which is case-sensitive, may follow the name."""
    given = application.strip()
    head = given.split("/")[: 3 if given.startswith("/") else 1]
    name = object_name("/".join(head))
    path = f"{given[len(name) :]}/{path.strip()}"
    steps = [step for step in path.replace("\\", "/").split("/") if step not in {"", "."}]
    if ".." in steps:
        raise InvalidInput(f"The path {path!r} leaves the application.")

    def decode(response: Response) -> list[FolderEntry] | bytes:
        return decode_folder(name, response) if response.media_type == _FEED else response.body

    request = get(f"{_STORE}/{quote('/'.join([name, *steps]), safe='')}/content")
    return Operation(request, decode, Effect.READ, expects_page=bool(steps))


def decode_folder(application: str, response: Response) -> list[FolderEntry]:
    return [
        FolderEntry(
            entry.text("title").removeprefix(f"{application}/"),
            entry.child("category")["term"] == "folder",
        )
        for entry in xml.parse(response.body, "feed").children("entry")
    ]
