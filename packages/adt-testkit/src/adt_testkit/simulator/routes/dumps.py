"""The feed of short dumps, and each dump in detail."""

import html
import re
from collections.abc import Callable
from datetime import UTC, timedelta
from urllib.parse import quote, urlencode

from adt_testkit.simulator.metadata import RELATIONS, timestamp
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.dumps import CHAPTERS, Dump, Dumps
from adt_testkit.simulator.state.repository import now
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import ADT, FEED, HTML, TEXT, Reply, vendor
from adt_testkit.simulator.wire.xml import Markup, document, element, xmlns

_DETAIL_TYPE = vendor("runtime.dump.v1")
_GUI_TYPE = "application/vnd.sap.adt.sapgui"
_FIELDS = {
    "user": "user",
    "responsible": "responsible",
    "runtimeError": "error",
    "exception": "exception",
    "objectName": "object_name",
    "package": "package",
}
_ANCHORS = {
    "kap1": "WHATHAPPENED",
    "kap3": "ERROR",
    "kap7": "TERMINATION",
    "kap8": "SOURCE",
    "kap11": "STACK",
}
_OPERATORS: dict[str, Callable[[str, str], bool]] = {
    "equals": str.__eq__,
    "notEquals": str.__ne__,
    "contains": str.__contains__,
    "notContains": lambda text, part: part not in text,
}
_USER_OPERATORS = ("equals", "notEquals")
_COMPARISON = re.compile(rf"({'|'.join(_OPERATORS)})\((\w+),([^(),]+)\)")
_JUNCTION = re.compile(r"(and|or)\(")

_Filter = Callable[[Dump], bool]


@route("GET", "runtime/dumps")
def _feed(call: Call) -> Reply:
    system, query = call.system, call.request.query
    media_type = call.negotiate(FEED)
    top, first, last = query.get("$top", "100"), query.get("from", "0"), query.get("to", "9" * 14)
    if not (top.isdecimal() and first.isdecimal() and last.isdecimal()):
        raise _bad_query()
    wanted = _filter(query.get("$query", ""))
    dumps = [
        dump
        for dump in sorted(system.state(Dumps).by_id.values(), key=lambda x: x.id, reverse=True)
        if first <= _stamp(call, dump) <= last and wanted(dump) and _is_recent(call, dump)
    ]
    own = f"{call.request.path}?{urlencode(call.request.query_items, quote_via=quote)}".rstrip("?")
    icon = f"adt://{system.sid}{ADT}feeds/icons/sap/public/bc/adt/runtimeerrors/feed_icon.gif"
    root = element(
        "atom:feed",
        xmlns("atom"),
        element("atom:author", element("atom:name", "SAP AG")),
        element("atom:contributor", element("atom:name", system.sid)),
        element("atom:icon", icon),
        element("atom:link", {"href": own, "rel": "self", "type": "application/atom+xml"}),
        element("atom:title", "ABAP Short Dump Analysis: Selected ABAP Runtime Errors"),
        element("atom:updated", timestamp(now())),
        *(_entry(call, dump) for dump in dumps[: int(top)]),
    )
    return document(root, media_type)


def _stamp(call: Call, dump: Dump) -> str:
    """Clients say that `from` and `to` are the system's time. A 7.50 recording has them in UTC."""
    return f"{dump.time if call.system.release.modern else dump.time.astimezone(UTC):%Y%m%d%H%M%S}"


def _is_recent(call: Call, dump: Dump) -> bool:
    """The feed has today and the seven days before; that of 7.50 has 24 hours."""
    if not call.system.release.modern:
        return now() - dump.time <= timedelta(hours=24)
    return now().astimezone(dump.time.tzinfo).date() - dump.time.date() <= timedelta(days=7)


def _bad_query() -> errors.SapError:
    return errors.invalid_data("Data is invalid and could not be converted")


def _filter(expression: str) -> _Filter:
    """Read `and ( equals ( user , X ) , ... )`. The outer junction is required."""
    text = re.sub(r"\s*([(),])\s*", r"\1", expression.strip())
    if not text:
        return lambda _dump: True
    if not _JUNCTION.match(text) or text.count("(") > 100:
        raise _bad_query()
    condition, end = _condition(text, 0)
    if end != len(text):
        raise _bad_query()
    return condition


def _condition(text: str, start: int) -> tuple[_Filter, int]:
    if (found := _COMPARISON.match(text, start)) and found[2] in _FIELDS:
        if found[2] == "user" and found[1] not in _USER_OPERATORS:
            raise _bad_query()
        compare = _OPERATORS[found[1]]
        name, value = _FIELDS[found[2]], found[3].upper()
        return lambda dump: compare(getattr(dump, name), value), found.end()
    junction = _JUNCTION.match(text, start)
    if junction is None:
        raise _bad_query()
    operands: list[_Filter] = []
    position = junction.end() - 1
    while not operands or text.startswith(",", position):
        operand, position = _condition(text, position + 1)
        operands.append(operand)
    if not text.startswith(")", position):
        raise _bad_query()
    join = all if junction[1] == "and" else any
    return lambda dump: join(each(dump) for each in operands), position + 1


def _path(dump: Dump) -> str:
    return f"{ADT}runtime/dump/{quote(dump.id, safe='')}"


def _entry(call: Call, dump: Dump) -> Markup:
    modern, host = call.system.release.modern, f"adt://{call.system.sid}"
    in_gui = f"{ADT}vit/runtime/dumps/{quote(dump.id, safe='')}"
    link = (
        {"href": host + _path(dump), "rel": "self", "type": TEXT}
        if modern
        else {"href": host + in_gui, "rel": "alternate", "type": _GUI_TYPE}
    )
    return element(
        "atom:entry",
        {"xml:lang": dump.language if modern else None},
        element(
            "atom:author",
            {"FullName": dump.user if modern else None},
            element("atom:name", dump.user),
        ),
        element("atom:category", {"term": dump.error, "label": "ABAP runtime error"}),
        element("atom:category", {"term": dump.program, "label": "Terminated ABAP program"}),
        None if modern else element("atom:content", {"type": _GUI_TYPE, "src": host + in_gui}),
        element("atom:id", in_gui),
        element("atom:link", link),
        element("atom:published", _utc(dump)),
        element("atom:summary", {"type": "html"}, _page(call, dump)),
        None if modern else element("atom:title", dump.text),
        None if modern else element("atom:updated", _utc(dump)),
    )


def _page(call: Call, dump: Dump) -> str:
    """Write the summary, which has some of the chapters and never the variables."""
    header = {"Short Text": dump.text, "Runtime Error": dump.error, "Exception": dump.exception}
    rows = "".join(
        f"<tr><td><b>{label}</b></td><td> {html.escape(value)} </td></tr>"
        for label, value in (header | {"Program": dump.program, "User": dump.user}).items()
        if value
    )
    bodies = {
        name: "<br>".join(html.escape(line.strip()) for line in lines)
        for name, lines in dump.chapters().items()
    }
    ended_at = f'<a href="adt://{call.system.sid}{dump.source_uri}#start={dump.line}">'
    bodies["kap8"] = "".join(
        f'<div class="sourceline highlight">{ended_at}{html.escape(text)}</a></div>'
        if number == dump.line
        else f'<div class="sourceline">{html.escape(text)}</div>'
        for number, text in dump.extract()
    )
    return f'<h4 id="HEADER">Header Information</h4><table>{rows}</table>' + "".join(
        f'<h4 id="{anchor}">{dump.title(name)}</h4>{bodies[name]}'
        for name, anchor in _ANCHORS.items()
    )


def _utc(dump: Dump) -> str:
    return timestamp(dump.time.astimezone(UTC))


def _named(call: Call) -> Dump:
    dump = call.system.state(Dumps).by_id.get(call.params["id"])
    if dump is None:
        raise errors.not_found(call.params["id"])
    return dump


@route("GET", "runtime/dump/{id}")
def _detail(call: Call) -> Reply:
    dump = _named(call)
    path, date, time = _path(dump), f"{dump.time:%d.%m.%Y}", f"{dump.time:%H:%M:%S}"
    ended_at = f"adt://{call.system.sid}{dump.source_uri}#start={dump.line}"
    links = (
        element("dump:link", {"relation": relation, "uri": uri, "contentType": media_type})
        for relation, uri, media_type in (
            ("contents", f"{path}/formatted", TEXT),
            ("self", path, _DETAIL_TYPE),
            (f"{RELATIONS}runtime/dump/termination", ended_at, ""),
            (f"{RELATIONS}runtime/dump/summary", f"{path}/summary", HTML),
        )
    )
    starts = dump.formatted()[1]
    chapters = (
        element(
            "dump:chapter",
            {"name": name, "title": dump.title(name), "category": category},
            {"line": str(starts[name]), "chapterOrder": str(order), "categoryOrder": str(rank)},
        )
        for order, (name, (_, category, rank)) in enumerate(CHAPTERS.items(), 1)
        if name in starts
    )
    root = element(
        "dump:dump",
        {"title": f"Runtime Error: {dump.error} {date} {time} {dump.user} ({dump.user})"},
        {"error": dump.error, "author": dump.user, "exception": dump.exception},
        {"terminatedProgram": dump.program, "serverInstance": dump.server},
        {"datetime": _utc(dump), "systemDate": date, "systemTime": time},
        {"language": dump.language, **xmlns("dump")},
        element("dump:links", *links),
        element("dump:chapters", *chapters),
    )
    return document(root, call.negotiate(_DETAIL_TYPE))


@route("GET", "runtime/dump/{id}/formatted")
def _formatted(call: Call) -> Reply:
    return Reply.of(_named(call).formatted()[0], call.negotiate(TEXT))


@route("GET", "runtime/dump/{id}/summary")
def _summary(call: Call) -> Reply:
    return Reply.of(_page(call, _named(call)), call.negotiate(HTML))
