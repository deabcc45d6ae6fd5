"""The gateway's error log and the system messages, both as feeds."""

import re

from adt_testkit.simulator.metadata import timestamp
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.operations import LoggedError, Operations, Place
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import ADT, FEED, HTML, Reply, segment
from adt_testkit.simulator.wire.xml import Markup, document, element, xmlns

_HANDLER = "/IWBEP/CL_OD_ROOT_HANDLER"
_GATEWAY = Place(_HANDLER, "DISPATCH", f"{ADT}oo/classes/{segment(_HANDLER)}/source/main", 297, 258)
_ICF = Place("SAPMHTTP", "%_HTTP_START", f"{ADT}programs/programs/sapmhttp/source/main", 12)
_BRANCH = "\N{EN DASH}"
_LABELS = (
    *("Type", "Short Text", "Transaction ID", "Package", "Application Component", "Date/Time"),
    *("Username", "Client", "Request Kind"),
)


@route("GET", "gw/errorlog")
def _feed(call: Call) -> Reply:
    """It ignores `from` and `to`. The conditions are on `username` and `timestamp`."""
    found, query = call.system.state(Operations).errors[::-1], call.request.query
    for test, name, value in re.findall(r"(\w+)\((\w+),([^()]*)\)", query.get("$query", "")):
        if (test, name) == ("equals", "username"):
            found = [each for each in found if each.user == value]
        elif name == "timestamp" and test in {"greaterOrEquals", "lessOrEquals"}:
            sign = 1 if test == "greaterOrEquals" else -1
            found = [x for x in found if sign * (int(f"{x.time:%Y%m%d%H%M%S}") - int(value)) >= 0]
        else:
            raise errors.invalid_data(f"Attribute {name} is not supported")
    is_cloud = call.system.release.cloud
    entries = (
        _entry(
            f"{x.kind}Error/{x.key}" + (f"/{x.time:%Y%m%d%H%M%S.%f}0" if is_cloud else ""),
            f"{x.kind} Error: {x.failure.text}",
            f"{x.user} (Full Name)",
            timestamp(x.time),
            _page(call, x),
        )
        for x in found[: int(query.get("$top") or 0) or None]
    )
    return document(element("atom:feed", xmlns("atom"), *entries), call.negotiate(FEED))


@route("GET", "gw/errorlog/{type}/{key}")
def _error(call: Call) -> Reply:
    """For an unknown key, the page comes with nothing filled in."""
    blank = " " if call.system.release.cloud else ""
    logged = {(f"{x.kind}{blank}Error", x.key): x for x in call.system.state(Operations).errors}
    found = logged.get((call.params["type"], call.params["key"]))
    empty = _section("HEADER", *(_row(label, "") for label in _LABELS))
    return Reply.of(_page(call, found) if found else empty, call.negotiate(HTML))


@route("GET", "runtime/systemmessages")
def _messages(call: Call) -> Reply:
    entries = (
        _entry(
            str(number), each.text[:60], each.author, timestamp(each.time), element("p", each.text)
        )
        for number, each in enumerate(call.system.state(Operations).broadcasts, 1)
    )
    return document(element("atom:feed", xmlns("atom"), *entries), call.negotiate(FEED))


def _entry(id: str, title: str, author: str, time: str, page: str) -> Markup:
    return element(
        "atom:entry",
        element("atom:author", element("atom:name", author)),
        element("atom:id", id),
        element("atom:summary", {"type": "html"}, "".join(page)),
        element("atom:title", title),
        element("atom:updated", time),
    )


def _page(call: Call, error: LoggedError) -> str:
    """The extract and the stack count lines within the include, and the links in the source."""
    system, failure = call.system, error.failure
    origin = "https://sap.invalid:443" if system.release.cloud else f"adt://{system.sid}"
    places = [*filter(None, [failure.place]), _GATEWAY, _ICF]
    top = places[0]

    def link(place: Place, text: str) -> Markup:
        return element("a", {"href": f"{origin}{place.uri}#start={place.line}"}, text)

    header = (
        *(f"{error.kind} Error", failure.text, error.transaction, "", "n/a"),
        *(f"{error.time:%d.%m.%Y %H:%M:%S} (System)", f"{error.user} (Full Name)", system.client),
        f"Server OData {'V4' if error.is_v4 else 'V2'}",
    )
    context = (
        *(("ERROR_INFO", failure.text), (f"{_BRANCH}Exceptions", "")),
        *((f"{_BRANCH}/IWCOR/CX_OD_HTTP_ERROR", ""), ("Text", "Unknown http error")),
        ("Raise Location", link(_GATEWAY, _HANDLER)),
        *((f"{_BRANCH}{failure.code}", ""), ("Text", failure.text), (f"{_BRANCH}Attributes", "")),
        *(("HTTP_STATUS_CODE", str(failure.status)), ("Raise Location", link(top, top.program))),
        *((f"{_BRANCH}SYSTEM_INFO", ""), ("REQUEST_URI", error.request_uri)),
    )
    numbered = list(enumerate(top.source.split("\n"), 1))
    extract = (
        element("div", {"class": "sourceline highlight"}, link(top, text))
        if number == top.line
        else element("div", {"class": "sourceline"}, text or " ")
        for number, text in numbered[max(top.line - 11, top.start - 1) : top.line + 10]
    )
    stack = (
        _row(
            link(x, str(len(places) - n)), "METHOD", x.program, x.method, str(x.line - x.start + 1)
        )
        for n, x in enumerate(places)
    )
    anchor = "HEADER_INFO" if system.release.cloud else "HEADER"
    return (
        _section(anchor, *map(_row, _LABELS, header))
        + _section("SERVICE", _row("Service Name", error.service))
        + _section("CONTEXT", *(_row(*cells) for cells in context))
        + _section("SOURCE", *extract)
        + _section("STACK", *stack)
    )


def _section(anchor: str, *rows: Markup) -> str:
    return element("h4", {"id": anchor}, element("u", anchor.title())) + element("table", *rows)


def _row(*cells: str) -> Markup:
    return element("tr", *(element("td", " ", cell) for cell in cells))
