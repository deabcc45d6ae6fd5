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
_PACKAGE, _ENTITY, _MODULE = "DEVC/K", "STOB/DO", "FUGR/FF"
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
    if call.request.query_values("objectType"):
        # Rows of a search by type have no description, and only a module's has its package.
        rows = [_row(call.system, hit, "", with_package=hit.code == _MODULE) for hit in first]
    else:
        rows = [_row(call.system, hit, text) for hit, text in _mispaired(first)]
    return document(metadata.references(rows), media_type)


def _mispaired(hits: list[_Hit]) -> Iterator[tuple[_Hit, str]]:
    """Tables and programs are sorted by subtype, and their descriptions stay sorted by name."""
    by_subtype = {
        kind: iter(sorted((hit for hit in hits if hit.code[:4] == kind), key=lambda hit: hit.code))
        for kind in ("TABL", "PROG")
    }
    for hit in hits:
        others = by_subtype.get(hit.code[:4])
        yield next(others) if others else hit, hit.item.description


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
    codes = {_filter_code(code.upper()) for code in values("objectType")}
    if unknown := [code for code in codes if code.partition("/")[0] not in _KNOWN]:
        raise SapError(406, "ExceptionResourceNotAcceptable", f"Unknown object type {unknown[0]}")
    packages = {name.upper() for name in values("packageName")}
    users = {name.upper() for name in values("userName")}
    if not system.release.modern or "DEVC" in codes:
        packages = set()

    def selected(hit: _Hit) -> bool:
        item = hit.item
        if codes and (hit.code == "FUGR/I" or _filter_code(hit.code) not in codes):
            return False
        home = item.name if isinstance(item, Package) else item.package
        if packages and packages.isdisjoint(system.repository.ancestry(home)):
            return False
        return (
            not users or (item.responsible if isinstance(item, Package) else item.author) in users
        )

    return selected


def _filter_code(code: str) -> str:
    """The part after the slash counts only in a function group. `FUGR` alone means the group."""
    if code in {"FUNC", _MODULE}:
        return _MODULE
    return code if code == "FUGR/I" else code.partition("/")[0]


def _row(system: System, hit: _Hit, description: str, *, with_package: bool = True) -> Attributes:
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
        packageName=package if with_package else None,
        description=description or None,
    )
