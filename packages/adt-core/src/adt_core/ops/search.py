"""Quick search by name, and other replies that are lists of object references."""

from attrs import frozen

from adt_core.objects.refs import ADT, ObjectRef, locate
from adt_core.wire import xml
from adt_core.wire.http import Response, get
from adt_core.wire.operation import Effect, Operation


@frozen(kw_only=True)
class Hit:
    """An object as SAP lists it. `type` is a slash code, also of types that we cannot open."""

    type: str
    name: str
    uri: str = ""
    package: str = ""
    description: str = ""

    @property
    def ref(self) -> ObjectRef | None:
        return locate(self.uri).ref


def quick_search(query: str, limit: int, object_type: str | None = None) -> Operation[list[Hit]]:
    """Search by name. The hits are SAP's, uncorrected: see `_repository.name_search`."""
    parameters: dict[str, str | int | None] = {
        "operation": "quickSearch",
        "query": query,
        "maxResults": limit,
        "objectType": None if object_type == "FUGR/I" else object_type,  # It would match nothing.
    }
    path = f"{ADT}/repository/informationsystem/search"
    return Operation(get(path, parameters, accept="application/xml"), decode_hits, Effect.READ)


def main_programs(include: ObjectRef) -> Operation[list[Hit]]:
    return Operation(get(f"{include.uri}/mainprograms"), decode_hits, Effect.READ)


def decode_hits(response: Response) -> list[Hit]:
    root = xml.parse(response.body, "adtcore:objectReferences")
    return [hit(node) for node in root.children("adtcore:objectReference")]


def hit(node: xml.Node) -> Hit:
    return Hit(
        type=node["adtcore:type"],
        name=node["adtcore:name"].partition(" (")[0].upper(),  # 7.50 appends a type label.
        uri=node["adtcore:uri"],
        package=node["adtcore:packageName"],
        description=node["adtcore:description"],
    )
