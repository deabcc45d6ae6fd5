"""Server-driven objects: their header, and the schema of their JSON source."""

from attrs import frozen

from adt_core.objects.refs import ADT
from adt_core.objects.types import ObjectType
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, get
from adt_core.wire.operation import Effect, Operation

_SCHEMA_TYPES = (
    f"{VENDOR}serverdriven.schema.v1+json; framework=objectTypes.v1,"
    f" {VENDOR}objecttypeschema.v1+json"
)


@frozen(kw_only=True)
class ServerDrivenObject:
    """The header and source of a server-driven object.

    `version` is `active` or `inactive`. `source` is JSON, or DDL for the CDS types.
    """

    name: str
    type: str
    description: str
    package: str
    version: str
    changed_at: str
    changed_by: str
    source: str = ""


def read_schema(type: ObjectType) -> Operation[str]:
    request = get(f"{ADT}/{type.collection}/$schema", accept=_SCHEMA_TYPES)
    return Operation(request, lambda response: response.text, Effect.READ)


def header(root: xml.Node) -> ServerDrivenObject:
    return ServerDrivenObject(
        name=root["adtcore:name"],
        type=root["adtcore:type"],
        description=root["adtcore:description"],
        package=root.child("adtcore:packageRef")["adtcore:name"],
        version=root["adtcore:version"],
        changed_at=root["adtcore:changedAt"],
        changed_by=root["adtcore:changedBy"],
    )
