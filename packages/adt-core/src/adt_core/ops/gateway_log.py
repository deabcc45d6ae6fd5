"""The error log of SAP Gateway, and the system messages. Both are feeds with HTML in them."""

import html
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from urllib.parse import quote, unquote

from attrs import frozen

from adt_core.errors import InvalidInput, NotFound
from adt_core.objects.refs import ADT
from adt_core.ops import dumps, dumps_text
from adt_core.ops.dumps_text import plain
from adt_core.ops.system import FEED
from adt_core.wire import xml
from adt_core.wire.http import Response, get
from adt_core.wire.operation import Effect, Operation

_LOG = f"{ADT}/gw/errorlog"
_STAMP = "%Y%m%d%H%M%S"
_ID = re.compile(r"(?:([A-Za-z]+ ?[A-Za-z]*)/)?([0-9A-Za-z]{1,64})(/[\d.]{1,30})?")
# SAP's markup has unbalanced quotes and tags, at which an HTML parser swallows text.
_SECTION = re.compile(r'<h4 id="([A-Z]+)\w*"[^<>]*>')
_ROW = re.compile(r"<tr\b[^<>]*>")
_CELL = re.compile(r"<td\b[^<>]*>")
_LINK = re.compile(rf'href="[^"]*?({ADT}/[^"]*)"')
_CLASS = re.compile(r"(/\w+/|[YZ])?CX_\w+")
_BRANCH = "\N{EN DASH}"
_HEADER = ("type", "text", "transaction", "package", "component", "time", "user", "client", "kind")
"""The rows of the header, by their order: the labels may be translated."""


@frozen(kw_only=True)
class GatewayEntry:
    """An entry of the gateway's error log."""

    id: str
    type: str
    """`Frontend Error` is logged by the hub, and `Backend Error` where the service runs."""
    short_text: str
    user: str
    time: datetime | None
    """In UTC."""
    transaction_id: str
    """The one that the failed request's answer names. Some entries lack it."""
    service: str
    package: str


@frozen
class LoggedFrame:
    """A row of the call stack. Its own line counts within the include, so only its link is kept."""

    number: int
    event: str
    program: str
    name: str
    uri: str


@frozen
class LoggedException:
    """An exception, with the link to where it was raised."""

    type: str
    text: str
    program: str
    uri: str


@frozen(kw_only=True)
class ErrorPage:
    """One error. `context` and the texts can hold the values that the request worked with."""

    header: dict[str, str]
    service: dict[str, str]
    exceptions: tuple[LoggedException, ...]
    frames: tuple[LoggedFrame, ...]
    extract: str
    context: str
    unread: str
    """The text of a page that is not of the known shape."""


@frozen(kw_only=True)
class SystemMessage:
    """A message to all users, from transaction SM02."""

    id: str
    title: str
    text: str
    author: str
    time: datetime | None


def feed(
    top: int, user: str = "", since: datetime | None = None, until: datetime | None = None
) -> Operation[list[GatewayEntry]]:
    """The newest entries, each of about 30 KB.

    This feed ignores `from` and `to`, and has only recent entries unless there is a query.
    """
    conditions = [
        f"equals(username,{user})" if user else "",
        f"greaterOrEquals(timestamp,{_stamp(since) if since else '19700101000000'})",
        f"lessOrEquals(timestamp,{_stamp(until)})" if until else "",
    ]
    query = {"$top": str(top), "$query": f"and({','.join(filter(None, conditions))})"}
    return Operation(get(_LOG, query, accept=FEED), decode_feed, Effect.READ)


def decode_feed(response: Response) -> list[GatewayEntry]:
    return [_entry(node) for node in xml.parse(response.body, "feed").children("entry")]


def of_request(
    entries: Iterable[GatewayEntry], transaction: str, timestamp: str = ""
) -> list[GatewayEntry]:
    """The entries of one request, those of the backend first: they have the service's stack.

    An entry without a transaction id counts if it is of the very second of the failure.
    """
    found = [
        each
        for each in entries
        if transaction.upper() in {each.transaction_id, id_parts(each.id)[1]} - {""}
        or (not each.transaction_id and each.time and _stamp(each.time) == timestamp[:14])
    ]
    return sorted(found, key=lambda each: not each.id.startswith("Backend"))


def id_parts(id: str) -> tuple[str, str]:
    """The type, as the page's path spells it, and the key. A bare key has no type."""
    bare = unquote(id.strip()).rpartition("/gw/errorlog/")[2]
    if not (found := _ID.fullmatch(bare)):
        raise InvalidInput(
            f"{id[:200]!r} is not the id of a gateway error.",
            hint="Take an id from the list of errors, or the transaction id of a failed request.",
        )
    kind = found[1] or ""
    # The ids of a cloud system end in a time, and its paths have a blank in the type.
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", kind) if found[3] else kind, found[2].upper()


def page(kind: str, key: str) -> Operation[ErrorPage]:
    request = get(f"{_LOG}/{quote(kind, safe='')}/{key}", accept="text/html")
    return Operation(request, lambda reply: decode_page(reply.text), Effect.READ, expects_page=True)


def decode_page(markup: str) -> ErrorPage:
    sections = _sections(markup)
    header = _header(sections)
    # For an unknown id, SAP sends the page with nothing filled in.
    if not markup.strip() or (header and not (header.get("text") or header.get("user"))):
        raise NotFound("The gateway's log has no such error.", hint="List the errors.")
    context = _rows(sections.get("CONTEXT", ""))
    return ErrorPage(
        header=header,
        service=_service(sections),
        exceptions=tuple(_exceptions(context)),
        frames=tuple(_frames(sections.get("STACK", ""))),
        extract=dumps_text.extract(sections.get("SOURCE", "")),
        context="\n".join(": ".join(filter(str.strip, cells)) for cells, _ in context),
        unread="" if header else plain(markup).strip(),
    )


def system_messages() -> Operation[list[SystemMessage]]:
    request = get(f"{ADT}/runtime/systemmessages", accept=FEED)
    return Operation(request, decode_system_messages, Effect.READ)


def decode_system_messages(response: Response) -> list[SystemMessage]:
    def text(node: xml.Node) -> str:
        return (plain(node.text()) if "html" in node["type"] else node.text()).strip()

    return [
        SystemMessage(
            id=node.text("id").strip(),
            title=text(node.child("title")),
            text=text(node.child("summary")) or text(node.child("content")),
            author=_author(node),
            time=_time(node),
        )
        for node in xml.parse(response.body, "feed").children("entry")
    ]


def _entry(node: xml.Node) -> GatewayEntry:
    sections = _sections(node.text("summary"))
    header, (kind, _, text) = _header(sections), node.text("title").strip().partition(":")
    return GatewayEntry(
        id=node.text("id").strip(),
        type=header.get("type") or (kind if text else ""),
        short_text=header.get("text") or text.strip() or kind,
        user=_author(node),
        time=_time(node),
        transaction_id=header.get("transaction", ""),
        service=_service(sections).get("Service Name", ""),
        package=header.get("package", ""),
    )


def _author(node: xml.Node) -> str:
    return node.text("author/name").partition(" (")[0].strip()


def _time(node: xml.Node) -> datetime | None:
    text = node.text("updated").strip() or node.text("published").strip()
    return dumps.moment(text) if text else None


def _stamp(time: datetime) -> str:
    return time.astimezone(UTC).strftime(_STAMP)


def _sections(markup: str) -> dict[str, str]:
    """By anchor. A cloud system has `HEADER_INFO` for `HEADER`."""
    pieces = _SECTION.split(markup)[1:]
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


def _rows(markup: str) -> list[tuple[list[str], str]]:
    """The texts of each row's cells, and its first link."""
    found = []
    for row in _ROW.split(markup)[1:]:
        cells = [plain(cell).rstrip() for cell in _CELL.split(row.partition("</tr>")[0])[1:]]
        if cells:
            found.append((cells, html.unescape(link[1]) if (link := _LINK.search(row)) else ""))
    return found


def _header(sections: dict[str, str]) -> dict[str, str]:
    values = (cells[-1].strip() for cells, _ in _rows(sections.get("HEADER", "")))
    header = dict(zip(_HEADER, values, strict=False))
    for key in {"transaction", "user"} & header.keys():  # A link, or a full name, follows these.
        header[key] = header[key].partition("(")[0].strip().upper()
    return header


def _service(sections: dict[str, str]) -> dict[str, str]:
    rows = (cells for cells, _ in _rows(sections.get("SERVICE", "")) if len(cells) == 2)
    return {label.strip(): value.strip() for label, value in rows if value.strip()}


def _frames(markup: str) -> Iterable[LoggedFrame]:
    for cells, uri in _rows(markup):
        number, event, program, name, *_ = *(each.strip() for each in cells), "", "", ""
        if number.isdecimal():
            yield LoggedFrame(int(number), event, program, name, uri)


def _exceptions(context: Sequence[tuple[list[str], str]]) -> Iterable[LoggedException]:
    """From the outermost to its first cause. Each is a branch, with its text as the first row."""
    labels = [cells[0].strip() for cells, _ in context]
    starts = [
        index
        for index, label in enumerate(labels)
        if label.startswith(_BRANCH) and _CLASS.fullmatch(label[1:].strip())
    ]
    for start, end in zip(starts, [*starts[1:], len(context)], strict=False):
        own = context[start + 1 : end]
        text = own[0][0][-1] if own and not labels[start + 1].startswith(_BRANCH) else ""
        program, uri = next(((cells[-1], uri) for cells, uri in own if uri), ("", ""))
        yield LoggedException(labels[start][1:].strip(), text.strip(), program.strip(), uri)
