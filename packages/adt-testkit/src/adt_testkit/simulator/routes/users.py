"""The users of the system."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from urllib.parse import quote

from adt_testkit.simulator.metadata import timestamp
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.repository import now
from adt_testkit.simulator.wire.http import ADT, FEED, Reply
from adt_testkit.simulator.wire.xml import document, element, xmlns

_PATH = "system/users"


@route("GET", _PATH)
def _search(call: Call) -> Reply:
    mask, most = call.request.query.get("querystring", "*"), call.request.query.get("maxcount", "")
    found = [name for name in sorted(call.system.logons.users) if fnmatchcase(name, mask.upper())]
    return _feed(call, found[: int(most) if most.isdecimal() else None])


@route("GET", _PATH + "/{name}")
def _read(call: Call) -> Reply:
    return _feed(call, {call.params["name"].upper()} & call.system.logons.users.keys())


def _feed(call: Call, names: Iterable[str]) -> Reply:
    entries = (
        element(
            "atom:entry",
            element("atom:id", name),
            element(
                "atom:link",
                {"href": f"{ADT}{_PATH}/{quote(name, safe='')}", "rel": "self"},
                {"type": "application/atom+xml;type=entry"},
            ),
            element("atom:title", name.title()),
        )
        for name in names
    )
    root = element(
        "atom:feed",
        xmlns("atom"),
        element("atom:author", element("atom:name", "SAP AG")),
        element("atom:title", "Users"),
        element("atom:updated", timestamp(now())),
        *entries,
    )
    return document(root, call.negotiate(FEED))
