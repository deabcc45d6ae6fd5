"""Version feeds. Every active version that was replaced is kept, as if it had been released."""

from adt_testkit.simulator import metadata, workbench
from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.documents import store
from adt_testkit.simulator.object_types import ObjectType
from adt_testkit.simulator.routing import Call
from adt_testkit.simulator.state.repository import MAIN, RepositoryObject, Version
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import ADT, FEED, TEXT, Reply, vendor
from adt_testkit.simulator.wire.xml import Markup, core, document, element, xmlns
from adt_testkit.simulator.workbench import typed_route

_DOCUMENTS = (types.DOMAIN, types.DATA_ELEMENT, types.TABLE_TYPE, types.DOCUMENTATION)
_AT_OBJECT = (types.VIEW, types.ACCESS_CONTROL, *_DOCUMENTS)
_AT_SOURCE = [row for row in types.SOURCE_TYPES if row not in {*_AT_OBJECT, types.CLASS}]
_FEEDS = {
    "/{name}/versions": _AT_OBJECT,
    "/{name}/source/main/versions": _AT_SOURCE,
    "/{name}/includes/{part}/versions": [types.CLASS],
}


def _versions(call: Call, found: RepositoryObject) -> dict[str, Version]:
    part = found.parts.get(call.params.get("part", MAIN))
    if part is None:
        raise errors.not_found(f"{found.name:=<30}CCAU")
    older = {f"{number:05}": each for number, each in enumerate(part.history, 1)}
    current = {"00000": part.active, "99999": part.draft}
    return {key: each for key, each in current.items() if each} | dict(reversed(older.items()))


def _feed(call: Call, row: ObjectType) -> Reply:
    found = workbench.target(call, row)
    versions = _versions(call, found)
    stamp = max(each.time for each in versions.values())
    root = element(
        "atom:feed",
        xmlns("atom", "adtcore"),
        element("atom:title", f"Version List of {found.name} ({row.kind})"),
        element("atom:updated", metadata.timestamp(stamp)),
        *(
            element(
                "atom:entry",
                element("atom:author", element("atom:name", each.author)),
                element(
                    "atom:content",
                    {
                        "type": TEXT,
                        "src": f"{call.request.path}/{stamp:%Y%m%d%H%M%S}/{key}/content",
                    },
                ),
                element("atom:id", key),
                _transport(call, found, each, is_current=key in {"00000", "99999"}),
                element("atom:updated", metadata.timestamp(each.time)),
            )
            for key, each in versions.items()
        ),
    )
    return document(root, call.negotiate(FEED))


def _transport(
    call: Call, found: RepositoryObject, version: Version, *, is_current: bool
) -> Markup | None:
    request = call.system.transports.carrier(found.transport_key, version, is_current=is_current)
    if request is None:
        return None
    link = element(
        "atom:link",
        core(name=request.number),
        {"href": f"{ADT}cts/transportrequests/{request.number}"},
        {"rel": f"{metadata.RELATIONS}transport/request", "type": vendor("transportrequests.v1")},
    )
    return Markup(link + element("atom:title", request.description))


def _content(call: Call, row: ObjectType) -> Reply:
    found = workbench.target(call, row)
    version = _versions(call, found).get(call.params["number"])
    if version is None:
        raise errors.not_found(call.params["number"])
    if row in _DOCUMENTS:
        media_type = call.negotiate(*call.system.media_types(row))
        return document(
            store.describe(call.system, found, version, call.session.language), media_type
        )
    return Reply.of(version.text.replace("\n", "\r\n"), call.negotiate(TEXT))


for _suffix, _rows in _FEEDS.items():
    typed_route("GET", _suffix, _rows)(_feed)
    typed_route("GET", _suffix + "/{stamp}/{number}/content", _rows)(_content)
