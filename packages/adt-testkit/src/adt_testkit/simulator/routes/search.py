"""Quick search by name."""

import re
from collections.abc import Callable, Iterator
from fnmatch import translate
from heapq import nsmallest
from typing import NamedTuple
from urllib.parse import quote

from adt_testkit.simulator import metadata
from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import Package, Repository, RepositoryObject
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import ADT, XML, Reply
from adt_testkit.simulator.wire.xml import Attributes, core, document

_PATH = "repository/informationsystem/search"
_SEARCH = Collection(
    _PATH,
    "Search",
    ("adt/categories/respository", "search"),
    templates=(
        (
            metadata.RELATIONS + "informationsystem/search/quicksearch",
            _PATH + "{?operation,query,maxResults}{&objectType*}{&packageName*}{&userName*}",
        ),
    ),
)
_PACKAGE, _ENTITY = "DEVC/K", "STOB/DO"
# Types that SAP knows, whether or not the simulator can hold objects of them.
_KNOWN = {row.code[:4] for row in types.TYPES} | {"DEVC", "STOB"}


class _Hit(NamedTuple):
    name: str
    code: str
    item: RepositoryObject | Package


@route("POST", _PATH)
def _posted(call: Call) -> Reply:
    call.parameter("ris_request_type")
    raise errors.bad_request("Only the quick search is simulated")


@route("GET", _PATH, listed=_SEARCH)
def _search(call: Call) -> Reply:
    limit = call.request.query.get("maxResults", "100")
    if call.parameter("operation") != "quickSearch" or not limit.isdecimal():
        raise errors.bad_request("Invalid operation or maxResults")
    media_type = call.negotiate(XML)
    hits = filter(_selection(call), _named(call.system.repository, call.parameter("query").upper()))
    first = nsmallest(int(limit), hits, key=lambda hit: hit[:2])
    return document(metadata.references([_row(call.system, hit) for hit in first]), media_type)


def _named(repository: Repository, mask: str) -> Iterator[_Hit]:
    matches = re.compile(translate(re.sub(r"[?\[]", r"[\g<0>]", mask))).match
    if "*" in mask:
        objects = [found for found in repository.objects.values() if matches(found.name)]
    else:
        keys = {(row.pool, mask) for row in types.TYPES}
        objects = [repository.objects[key] for key in keys if key in repository.objects]
    for found in objects:
        yield _Hit(found.name, found.type.code, found)
        if found.type is types.VIEW:
            yield _Hit(found.name, _ENTITY, found)
    for name, package in repository.packages.items():
        if matches(name):
            yield _Hit(name, _PACKAGE, package)


def _selection(call: Call) -> Callable[[_Hit], bool]:
    system, values = call.system, call.request.query_values
    codes = tuple("FUGR/FF" if x.upper() == "FUNC" else x.upper() for x in values("objectType"))
    if unknown := [code for code in codes if code.partition("/")[0] not in _KNOWN]:
        raise SapError(406, "ExceptionResourceNotAcceptable", f"Unknown object type {unknown[0]}")
    packages = {name.upper() for name in values("packageName")}
    users = {name.upper() for name in values("userName")}
    if not system.release.modern:
        codes, packages = tuple(code[:4] for code in codes), set()

    def selected(hit: _Hit) -> bool:
        item = hit.item
        if codes and hit.code not in codes and hit.code[:4] not in codes:
            return False
        if isinstance(item, Package):
            return not users or item.responsible in users
        if packages and packages.isdisjoint(system.repository.ancestry(item.package)):
            return False
        return not users or item.author in users

    return selected


def _row(system: System, hit: _Hit) -> Attributes:
    name, code, item = hit
    uri = item.uri
    if not system.release.serves(uri.removeprefix(ADT)):
        kind = code.replace("/", "").lower()
        uri = f"{ADT}vit/wb/object_type/{kind}/object_name/{quote(name, safe='')}"
    elif code == _ENTITY:
        uri += f"/source/main#name={quote(name.lower(), safe='')}"
    label, package = (
        ("Package", name) if isinstance(item, Package) else (item.type.label, item.package)
    )
    return core(
        uri=uri,
        type=code,
        name=name if system.release.modern else f"{name} ({label})",
        packageName=package,
        description=item.description or None,
    )
