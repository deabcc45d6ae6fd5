"""What a CDS view selects from, down to the tables."""

from collections.abc import Iterator

from attrs import frozen

from adt_core.objects.refs import ADT, ObjectRef
from adt_core.objects.types import ACCESS_CONTROL
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation

_RELATED = "RELATED_OBJECTS_TREE"


@frozen(kw_only=True)
class DataSource:
    """A node of the graph, in SAP's terms.

    `kind` is such as TABLE, CDS_VIEW or CDS_VIEW_ENTITY; SELECT and UNION only group their sources.
    `relation` is how the parent uses it, such as FROM or INNER_JOIN.
    """

    name: str
    kind: str
    relation: str
    entity: str
    """The CDS name, which can differ from that of its source."""
    database_name: str
    uri: str
    access_controls: tuple[str, ...]
    sources: tuple["DataSource", ...]

    def walk(self) -> Iterator["DataSource"]:
        """The node and all below it."""
        yield self
        for source in self.sources:
            yield from source.walk()

    @property
    def tables(self) -> list[str]:
        return sorted({node.name for node in self.walk() if node.kind == "TABLE"})

    @property
    def unexpanded(self) -> list[str]:
        """The leaves that are not tables, such as table functions, which may read more tables."""
        return sorted({x.name for x in self.walk() if x.kind != "TABLE" and not x.sources})


def dependency_graph(view: ObjectRef, *, old_release: bool = False) -> Operation[DataSource]:
    media_type = "elementinfo+xml" if old_release else "ddl.SQLDependencyModel.v3+xml"
    query = {"ddlsourceName": view.name, "addMetrics": "false"}
    request = get(f"{ADT}/ddic/ddl/dependencies/graphdata", query, accept=VENDOR + media_type)
    return Operation(request, decode_graph, Effect.READ)


def decode_graph(response: Response) -> DataSource:
    return _source(xml.parse(response.body, "elementInfo"))


def _properties(node: xml.Node) -> dict[str, str]:
    return {entry["key"]: entry.text().strip() for entry in node.children("properties/entry")}


def _source(node: xml.Node) -> DataSource:
    """Decode a node. Its access controls are in a branch whose nodes are no data sources."""
    known = _properties(node)
    sources: list[DataSource] = []
    related: list[xml.Node] = []
    for child in node.children("elementInfo"):
        if _properties(child).get("TYPE") == _RELATED:
            related += child.descendants("elementInfo")
        else:
            sources.append(_source(child))
    controls = (
        x["adtcore:name"].upper() for x in related if x["adtcore:type"] == ACCESS_CONTROL.code
    )
    return DataSource(
        # A table entity on cloud comes without name, type and URI.
        name=(node["adtcore:name"] or known.get("ENTITY_NAME", "")).upper(),
        kind=known.get("TYPE", ""),
        relation=known.get("RELATION", ""),
        entity=known.get("ENTITY_NAME", ""),
        database_name=known.get("NODE_NAME", ""),
        uri=node["adtcore:uri"],
        access_controls=tuple(dict.fromkeys(controls)),
        sources=tuple(sources),
    )
