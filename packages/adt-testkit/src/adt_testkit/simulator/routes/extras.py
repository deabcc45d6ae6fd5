"""The UI5 file store and feature toggles."""

import json
from urllib.parse import quote

from multidict import CIMultiDict

from adt_testkit.simulator.documents.extras import Extras
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import ADT, FEED, Reply
from adt_testkit.simulator.wire.xml import Markup, document, element, xmlns

_BYTES = "application/octet-stream"
_STORE = Collection(
    "filestore/ui5-bsp/objects",
    "SAPUI5 Filestore",
    ("adt/categories/filestore", "filestore-ui5-bsp"),
)
_TOGGLES = Collection("sfw/featuretoggles", "Feature Toggle", ("wbobj/sfw", "ftg2ft"))


def _feed(call: Call, title: str, entries: list[Markup]) -> Reply:
    root = element(
        "atom:feed",
        xmlns("atom"),
        {"xml:base": f"{ADT}{_STORE.path}/"},
        element("atom:id", title),
        element("atom:title", title),
        *entries,
    )
    return document(root, call.negotiate(FEED))


def _entry(path: str, *content: Markup) -> Markup:
    own = element("atom:id", quote(path, safe="")), element("atom:title", path)
    return element("atom:entry", *content, *own)


@route("GET", _STORE.path, listed=_STORE)
def _applications(call: Call) -> Reply:
    start, limit = call.request.query.get("name", "").upper(), call.request.query.get("maxResults")
    entries = [
        _entry(name, element("atom:summary", application.description))
        for name, application in sorted(call.system.state(Extras).applications.items())
        if name.startswith(start.rstrip("*"))
    ]
    return _feed(call, "BSP Applications", entries[: int(limit)] if limit else entries)


@route("GET", _STORE.path + "/{path}/content")
def _content(call: Call) -> Reply:
    path = call.params["path"]
    files = {
        f"{name}/{inner}": content
        for name, application in call.system.state(Extras).applications.items()
        for inner, content in application.files.items()
    }
    if path in files:
        return Reply(200, files[path], CIMultiDict({"Content-Type": call.negotiate(_BYTES)}))
    below = {x[len(path) + 1 :].partition("/")[0] for x in files if x.startswith(f"{path}/")}
    if not below and path not in call.system.state(Extras).applications:
        raise errors.not_found(path)
    entries = []
    for child in sorted(f"{path}/{name}" for name in below):
        term, media_type = ("file", _BYTES) if child in files else ("folder", FEED)
        source = {"type": media_type, "src": f"./{quote(child, safe='')}/content"}
        category = element("atom:category", {"term": term})
        entries.append(_entry(child, category, element("atom:content", source)))
    return _feed(call, path, entries)


@route("GET", _TOGGLES.path + "/{name}/states", listed=_TOGGLES)
def _toggle(call: Call) -> Reply:
    name = call.params["name"].upper()
    states = call.system.state(Extras).toggles.get(name)
    if states is None:
        raise errors.not_found(name)
    values = {
        "NAME": name,
        "CLIENT_STATE": states.get(call.system.client, "off"),
        "CLIENT_CHANGED_BY": "",
        "CLIENT_CHANGED_ON": "",
        "USER_STATE": "undefined",
        "CLIENT_STATES": [
            {"CLIENT": client, "DESCRIPTION": f"Client {client}", "STATE": state}
            for client, state in sorted(states.items())
        ],
        "USER_STATES": [],
    }
    media_type = call.negotiate("application/vnd.sap.adt.states.v1+asjson")
    return Reply.of(json.dumps({"STATES": values}), media_type)
