"""Short dumps: the feed, and the head and the text of one dump."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from urllib.parse import quote, unquote

from attrs import evolve, field, frozen

from adt_core.errors import InvalidInput, UnexpectedReply
from adt_core.objects.refs import ADT, Location, locate
from adt_core.ops import dumps_text
from adt_core.ops.dumps_text import Heading
from adt_core.ops.system import FEED
from adt_core.ops.where_used import member_in
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation

PAGE = 100
"""An entry is about 12 KB."""

_STAMP = "%Y%m%d%H%M%S"
_SYSTEM = re.compile(r"^adt://[^/]*")
_OWN_PATH = re.compile(rf"^(adt://[^/]*)?{ADT}/(vit/runtime/dumps|runtime/dump)/")
_ENCODED = re.compile(r"(?:[\w.*$@!=,+:~-]|%[0-9A-Fa-f]{2})+", re.ASCII)
_FOREIGN = re.compile(r"[/\\%\x00-\x1f\x7f]|\.\.|^[. ]*$")
_ID_START = re.compile(r"(\d{14})(\S{0,32})")


@frozen(kw_only=True)
class DumpEntry:
    """A dump in a list."""

    id: str
    error: str
    """The runtime error, such as `COMPUTE_INT_ZERODIVIDE`."""
    program: str
    user: str
    time: datetime
    """In UTC."""
    system_time: datetime
    """By the clock of the system, which ST22 shows. It has no zone."""
    host: str
    short_text: str
    """Empty if it can quote business data, and `allow_data_preview` is off."""


@frozen
class FeedItem:
    """An entry with its HTML summary, which is large."""

    entry: DumpEntry
    summary: str = field(repr=False)


@frozen(kw_only=True)
class Head:
    """What SAP tells about a dump apart from its text."""

    error: str
    exception: str
    program: str
    user: str
    time: datetime
    host: str
    uri: str
    headings: tuple[Heading, ...]


def dump_id(given: str) -> str:
    """An id as one path segment. One that is encoded already stays as it is."""
    bare = _OWN_PATH.sub("", given.strip())
    if len(bare) > 300 or re.search("[?#]", bare) or _FOREIGN.search(unquote(bare)):
        raise InvalidInput(
            f"{given[:200]!r} is not the id of a dump.",
            hint="Take an id from the list of dumps, exactly as it is written there.",
        )
    return bare if _ENCODED.fullmatch(bare) else quote(unquote(bare), safe="")


def id_parts(id: str) -> tuple[datetime | None, str]:
    """The system time and the application server that an id starts with."""
    found = _ID_START.match(unquote(id))
    try:
        return (datetime.strptime(found[1], _STAMP), found[2]) if found else (None, "")  # noqa: DTZ007
    except ValueError:
        return None, ""


def moment(text: str) -> datetime:
    """A time stamp of a feed."""
    try:
        parsed = datetime.fromisoformat(text.strip())
    except ValueError:
        raise UnexpectedReply(f"SAP's reply has {text[:40]!r} in place of a time.") from None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def position(uri: str) -> Location:
    """Where a link points. A line that counts from a member's start is left out, not misread."""
    found = locate(_SYSTEM.sub("", uri))
    return evolve(found, line=None, column=None) if member_in(uri) else found


def condition(attribute: str, mask: str) -> str:
    """The closest that SAP's filter comes to a mask. It is empty where SAP cannot narrow it.

    For `user`, SAP has no `contains`.
    """
    if not re.fullmatch(r"[^(),\s]+", mask):
        raise InvalidInput(f"The {attribute} {mask!r} cannot hold blanks, commas or parentheses.")
    if "*" not in mask:
        return f"equals ( {attribute} , {mask.upper()} )"
    text = max(mask.upper().split("*"), key=len)
    return f"contains ( {attribute} , {text} )" if text and attribute != "user" else ""


def feed(
    top: int,
    conditions: Sequence[str] = (),
    since: datetime | None = None,
    until: datetime | None = None,
) -> Operation[list[FeedItem]]:
    """The newest dumps that meet all conditions. The times are inclusive."""
    joined = " , ".join(filter(None, conditions))
    query: dict[str, str | int | None] = {
        "$top": top,
        "$query": joined and f"and ( {joined} )",
        "from": since.strftime(_STAMP) if since else None,
        "to": until.strftime(_STAMP) if until else None,
    }
    return Operation(get(f"{ADT}/runtime/dumps", query, accept=FEED), decode_feed, Effect.READ)


def decode_feed(response: Response) -> list[FeedItem]:
    return [_item(node) for node in xml.parse(response.body, "feed").children("entry")]


def _item(node: xml.Node) -> FeedItem:
    # The categories' labels are translated, so only their order tells them apart.
    error, program, *_ = *(each["term"] for each in node.children("category")), "", ""
    key, summary = node.text("id").strip().rpartition("/")[2], node.text("summary")
    if not (key and error):
        raise UnexpectedReply("An entry of SAP's dump feed names no id or no runtime error.")
    time, (system_time, host) = moment(node.text("published")), id_parts(key)
    entry = DumpEntry(
        id=key,
        error=error,
        program=program,
        user=node.text("author/name").strip(),
        time=time,
        system_time=system_time or time.replace(tzinfo=None),
        host=host,
        short_text=node.text("title").strip() or dumps_text.short_text(summary),
    )
    return FeedItem(entry, summary)


def head(id: str) -> Operation[Head]:
    request = get(f"{ADT}/runtime/dump/{dump_id(id)}", accept=f"{VENDOR}runtime.dump.v1+xml")
    return Operation(request, decode_head, Effect.READ)


def decode_head(response: Response) -> Head:
    root = xml.parse(response.body, "dump")
    links = root.children("links/link")
    ended = (link["uri"] for link in links if link["relation"].endswith("/dump/termination"))
    return Head(
        error=root["error"],
        exception=root["exception"],
        program=root["terminatedProgram"],
        user=root["author"],
        time=moment(root["datetime"]),
        host=root["serverInstance"],
        uri=_SYSTEM.sub("", next(ended, "")),
        headings=tuple(
            Heading(node["name"], node["title"], xml.number(node["line"]))
            for node in root.children("chapters/chapter")
        ),
    )


def text(id: str, effect: Effect = Effect.DATA) -> Operation[str]:
    """Read the whole text, which has business data. With `READ`, the caller must withhold that."""
    request = get(f"{ADT}/runtime/dump/{dump_id(id)}/formatted", accept="text/plain")
    return Operation(request, lambda response: response.text.replace("\r\n", "\n"), effect)
