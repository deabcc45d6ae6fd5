"""The versions that SAP keeps of a source."""

import re
from urllib.parse import unquote

from attrs import frozen

from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, locate
from adt_core.ops.documents import CODECS, editable_text
from adt_core.ops.source import decode_text
from adt_core.ops.system import FEED
from adt_core.wire import xml
from adt_core.wire.http import Response, get
from adt_core.wire.operation import Effect, Operation

ACTIVE, DRAFT = "00000", "99999"

VERSIONED = tuple(row for row in types.TYPES if row.version_feeds)
_CONTENT = re.compile(
    r"(?P<object>[^?#]+?)(?P<rest>(?:/source/main|/includes/[a-z]+)?/versions/\d+/\d+/content)",
    re.ASCII,
)


@frozen(kw_only=True)
class Revision:
    """One version of a source.

    The id `00000` is the active version, and `99999` the draft. `uri` leads to the text.
    """

    id: str
    author: str
    timestamp: str
    title: str
    transport: str
    uri: str


def feeds(ref: ObjectRef, part: str) -> list[Operation[list[Revision]]]:
    """The reads of a part's versions, to try in turn: clients disagree on some of the paths."""
    if ref.type not in VERSIONED:
        raise InvalidInput(f"SAP serves no versions of a {ref.type.label}.")
    paths = (path.format(part=part) for path in ref.type.version_feeds)
    return [Operation(get(f"{ref.uri}/{p}", accept=FEED), decode_feed, Effect.READ) for p in paths]


def decode_feed(response: Response) -> list[Revision]:
    """The versions, newest first. Times cannot order them: the oldest entry can have none."""
    found = [
        Revision(
            id=entry.text("id").strip(),
            author=entry.text("author/name"),
            timestamp=entry.text("updated"),
            title=entry.text("title"),
            transport=_transport(entry),
            uri=entry.child("content")["src"],
        )
        for entry in xml.parse(response.body, "feed").children("entry")
    ]
    return sorted(found, key=lambda r: (r.id == DRAFT, r.id == ACTIVE, r.id), reverse=True)


def _transport(entry: xml.Node) -> str:
    for link in entry.children("link"):
        if "transportrequests" in link["type"] or "/transport" in link["rel"]:
            return link["adtcore:name"] or link["href"].rpartition("/")[2]
    return ""


def content(uri: str) -> Operation[str]:
    """Read the text of one version. For a type without source, that is its fields as JSON.

    Some GETs change a system, so the path is built anew from the parts that are understood.
    """
    found, ref = _CONTENT.fullmatch(uri.strip()), locate(uri.strip()).ref
    if not (found and ref and unquote(found["object"]).lower() == unquote(ref.uri).lower()):
        raise InvalidInput(
            f"{uri[:200]!r} is not the URI of a version.",
            hint="Take one from the list of versions. It ends in /versions/<time>/<id>/content.",
        )
    is_document = ref.type.content is types.Content.DOCUMENT and ref.type in VERSIONED
    accept = "text/plain, */*;q=0.8" if is_document else "text/plain"
    request = get(ref.uri + found["rest"], accept=accept)

    def decode(response: Response) -> str:
        text = decode_text(None, response).text
        is_fields = ref.type in CODECS and text.startswith("<")
        return editable_text(ref, text.encode()) if is_fields else text

    return Operation(request, decode, Effect.READ)
