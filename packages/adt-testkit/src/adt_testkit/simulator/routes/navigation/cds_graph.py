"""The dependency graph of a CDS view, from the FROM and JOIN clauses of the active sources."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.routes.navigation import symbols
from adt_testkit.simulator.routes.navigation.tokens import NAME
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.sql.catalog import sql_views
from adt_testkit.simulator.state.repository import RepositoryObject
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import Reply, vendor
from adt_testkit.simulator.wire.xml import Attributes, Markup, core, document, element, xmlns

_PATH = "ddic/ddl/dependencies/graphdata"
_GRAPH = Collection(
    _PATH,
    "DDL Dependency Analyzer Resource",
    ("adt/categories/ddic/ddlsources", "dependencies/graphdata"),
    templates=(
        (f"http://www.sap.com/adt/categories/{_PATH}", _PATH + "{?ddlsourceName*,addMetrics*}"),
    ),
)
_JOIN_WORDS = {"LEFT", "RIGHT", "OUTER", "INNER", "OF", "TO", "EXACT", "ONE", "MANY"}
_NAME = re.compile(NAME)


@route("GET", _PATH, listed=_GRAPH)
def _graph(call: Call) -> Reply:
    modern = call.system.release.modern
    media_type = call.negotiate(vendor("ddl.SQLDependencyModel.v3" if modern else "elementinfo"))
    name = call.parameter("ddlsourceName").upper()
    view = call.system.repository.objects.get((types.VIEW.pool, name))
    if view is None:
        raise errors.not_found(name)
    if not symbols.main_text(view).source:
        text = f"{name} has no active version"
        raise SapError(400, "NoDependencyGraphDataCalculationPossible", text)
    return document(_view(call.system, view, "", ()), media_type)


def _words(item: RepositoryObject) -> list[str]:
    return [token.text for token in symbols.main_text(item).parsed.tokens]


def _node(about: Attributes, properties: dict[str, str], *children: Markup | None) -> Markup:
    entries = (element("abapsource:entry", {"abapsource:key": k}, v) for k, v in properties.items())
    listed = element("abapsource:properties", *entries)
    return element("abapsource:elementInfo", about, listed, *children)


def _selected(words: list[str]) -> Iterator[tuple[str, str]]:
    """Each data source with its relation. The branches of a union are listed side by side."""
    for index, word in enumerate(words):
        if word == "JOIN":
            lead = set(takewhile(_JOIN_WORDS.__contains__, reversed(words[:index])))
            side = next((each for each in ("LEFT", "RIGHT") if each in lead), "")
            relation = f"{side}_OUTER_JOIN" if side else "INNER_JOIN"
        elif word == "FROM" or words[index - 1 : index + 1] == ["PROJECTION", "ON"]:
            relation = "FROM"
        else:
            continue
        name = next((each for each in words[index + 1 :] if each != "("), "")
        if _NAME.fullmatch(name) and words[index - 1] != ".":
            yield name, relation
    for index, word in enumerate(words):  # An association is joined once an element follows it.
        if word == "ASSOCIATION" and "AS" in words[index:]:
            at = words.index("AS", index)
            paths = [i for i, pair in enumerate(pairwise(words)) if pair == (words[at + 1], ".")]
            if "{" in words[at:] and any(i > words.index("{", at) for i in paths):
                yield words[at - 1], "LEFT_OUTER_JOIN"


def _view(
    system: System, view: RepositoryObject, relation: str, above: tuple[RepositoryObject, ...]
) -> Markup:
    words, entity = _words(view), symbols.own_name(view).text
    kind = "CDS_VIEW_ENTITY" if "ENTITY" in words else "CDS_VIEW"
    controls = [
        item
        for item in system.repository.objects.values()
        if item.type is types.ACCESS_CONTROL and ("ON", entity) in pairwise(_words(item))
    ]
    kind = "CDS_PROJECTION_VIEW" if "PROJECTION" in words else kind
    is_function = ("TABLE", "FUNCTION") in pairwise(words)  # SAP does not tell what it reads.
    properties = {
        "TYPE": "CDS_TABLE_FUNCTION" if is_function else kind,
        "RELATION": relation,
        "ENTITY_NAME": entity,
        "NODE_NAME": next((k for k, v in sql_views(system).items() if v == view.name), entity),
    }
    if system.release.modern:
        properties |= {"DB_EXISTS": "X", "AC_STATE": "DEFINED" if controls else "NONE"}
    selected = () if view in above else _selected(words)
    about = core(uri=view.uri, type=view.type.code, name=view.name)
    return _node(
        about if above else {**about, **xmlns("abapsource", "adtcore")},
        properties,
        *(_source(system, name, how, (*above, view)) for name, how in selected),
        _related(view, controls) if controls and system.release.modern else None,
    )


def _source(system: System, name: str, how: str, above: tuple[RepositoryObject, ...]) -> Markup:
    """A name that the repository lacks is taken for one of SAP's own tables."""
    found = symbols.global_object(system.repository, name)
    if found and found.type is types.VIEW:
        return _view(system, found, how, above)
    properties = {"TYPE": "TABLE", "RELATION": how, "ENTITY_NAME": "", "NODE_NAME": name}
    if system.release.modern:
        properties |= {"DB_EXISTS": "X", "AC_STATE": "NA"}
    return _node(core(uri=found.uri if found else None, type="TABL/DT", name=name), properties)


def _related(view: RepositoryObject, controls: list[RepositoryObject]) -> Markup:
    leaves = (_node(core(uri=x.uri, type=x.type.code, name=x.name), {}) for x in controls)
    listed = _node(core(name="DCLS_OBJECT_LIST"), {"TYPE": "DCLS_OBJECT_LIST"}, *leaves)
    entry = _node(core(uri=view.uri, name=view.name), {"TYPE": "RELATED_OBJECTS_ENTRY"}, listed)
    return _node(core(name="RELATED_OBJECTS_TREE"), {"TYPE": "RELATED_OBJECTS_TREE"}, entry)
