"""SAP's own search in source text, and the catalogue of release states."""

import re
from urllib.parse import unquote

from attrs import evolve, frozen

from adt_core.errors import AdtError, NotFound, SapError, UnexpectedReply, Unsupported
from adt_core.objects.refs import ADT, locate
from adt_core.objects.types import MAIN
from adt_core.wire import xml
from adt_core.wire.http import Response, get
from adt_core.wire.operation import Effect, Operation

_BASE = f"{ADT}/repository/informationsystem"
_SWITCHED_OFF = {"SADT_REST/020", "SRIS_SEARCH/006"}
_NAME = re.compile(r"objectName:([^,;&#=\s]+)")
"""A class is named by its pool, which pads the name with `=`."""
_LINE = re.compile(r"(?:#start=|position:)(\d+)")
_MARK = re.compile(r"</?b>")


@frozen
class LineHit:
    """A matching line of one source unit. `line` counts from 1, and is None if SAP names none."""

    type: str
    name: str
    part: str
    line: int | None
    text: str


@frozen
class TextPage:
    """One page of hits. `entries` counts the objects in the reply, those without lines too."""

    hits: tuple[LineHit, ...]
    entries: int


@frozen
class ReleaseState:
    """One way in which SAP releases objects as APIs."""

    name: str
    description: str


def text_search(
    text: str, limit: int, object_type: str | None, package: str | None
) -> Operation[TextPage]:
    query: dict[str, str | int | None] = {
        "searchString": text,
        "searchFromIndex": 1,
        "searchToIndex": limit,
        "objectType": object_type,
        "packageName": package,
    }
    request = evolve(get(f"{_BASE}/textsearch", query), slow=True)
    return Operation(request, decode_text_search, Effect.READ)


def is_unavailable(error: AdtError) -> bool:
    """Whether an error means that the search is absent, switched off or unreadable."""
    return isinstance(error, NotFound | Unsupported | UnexpectedReply) or (
        isinstance(error, SapError) and str(error.key) in _SWITCHED_OFF
    )


def decode_text_search(response: Response) -> TextPage:
    entries = list(xml.parse(response.body, "textSearchResult").descendants("textSearchObject"))
    hits = (_hit(entry, line) for entry in entries for line in entry.children("textLines/textLine"))
    return TextPage(tuple(hits), len(entries))


def _hit(entry: xml.Node, line: xml.Node) -> LineHit:
    uri = line["uri"] or line["adtcore:uri"]
    position = _LINE.search(unquote(uri))
    number, text = int(position[1]) if position else None, _MARK.sub("", line.text("content"))
    place = locate(uri)
    if place.ref:
        return LineHit(place.ref.type.name, place.ref.name, place.part, number, text.strip())
    main = entry.child("adtMainObject")
    proxied = _NAME.search(unquote(entry["uri"] or entry["adtcore:uri"]))
    name = unquote(proxied[1]) if proxied else main["adtcore:name"] or main["name"]
    if not name:
        raise UnexpectedReply("SAP's text search lists a line without its object.")
    return LineHit(main["adtcore:type"] or main["type"], name.upper(), MAIN, number, text.strip())


def release_states() -> Operation[list[ReleaseState]]:
    return Operation(get(f"{_BASE}/releasestates"), decode_release_states, Effect.READ)


def decode_release_states(response: Response) -> list[ReleaseState]:
    rows = xml.parse(response.body, "namedItemList").children("namedItem")
    return [ReleaseState(row.text("name"), row.text("description")) for row in rows]
