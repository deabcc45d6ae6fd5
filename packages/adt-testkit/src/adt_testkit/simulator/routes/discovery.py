"""The service documents and the compatibility graph."""

from attrs import evolve

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.releases import BATCH
from adt_testkit.simulator.routing import COLLECTIONS, Call, Collection, route
from adt_testkit.simulator.wire.http import ADT, XML, Reply
from adt_testkit.simulator.wire.xml import Markup, document, element, xmlns

_GRAPH = "compatibility/graph"
_CORE = [
    Collection(_GRAPH, "Compatibility graph", ("adt/categories/compatibility", "graph")),
    Collection(
        BATCH,
        "ADT Batch Resource",
        ("adt/categories/system/communication/services", "batch"),
        ("multipart/mixed",),
    ),
]


@route("GET", "core/discovery")
def _core(call: Call) -> Reply:
    return _service(call, _CORE)


@route("GET", "discovery")
def _full(call: Call) -> Reply:
    objects = [
        Collection(row.collection, row.label, row.category, _announced(call, row))
        for row in types.TYPES
        if row.category
    ]
    bare = call.system.release.unannounced
    others = [evolve(each, accepts=()) if each.path in bare else each for each in COLLECTIONS]
    return _service(call, objects + others)


def _announced(call: Call, row: types.ObjectType) -> tuple[str, ...]:
    return () if row is types.MESSAGE_CLASS else tuple(call.system.media_types(row))


def _service(call: Call, collections: list[Collection]) -> Reply:
    media_type = call.negotiate("application/atomsvc+xml", XML)
    served = (_workspace(each) for each in collections if call.system.release.serves(each.path))
    return document(element("app:service", xmlns("app", "atom"), *served), media_type)


def _workspace(collection: Collection) -> Markup:
    scheme, term = collection.category
    title = element("atom:title", collection.title)
    links = (
        element("adtcomp:templateLink", {"rel": relation, "template": ADT + template})
        for relation, template in collection.templates
    )
    entry = element(
        "app:collection",
        {"href": ADT + collection.path},
        title,
        *(element("app:accept", media_type) for media_type in collection.accepts),
        element("atom:category", {"term": term, "scheme": f"http://www.sap.com/{scheme}"}),
        element("adtcomp:templateLinks", xmlns("adtcomp"), *links),
    )
    return element("app:workspace", title, entry)


@route("GET", _GRAPH)
def _graph(_call: Call) -> Reply:
    """Answer a graph without features: no recording says which nodes a release has."""
    root = element(
        "compatibility:graph", xmlns("compatibility"), element("nodes"), element("edges")
    )
    return document(root, XML)
