"""Reading server-driven objects: types of newer releases with one header and one source."""

from attrs import frozen

from adt_core.errors import InvalidInput
from adt_core.objects.refs import ADT, object_name, segment
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation

_COLLECTIONS = {
    "EVTB": "businessservices/evtbevb",
    "EVTO": "businessservices/evtoevo",
    "DESD": "ddic/desd",
    "DTSC": "ddic/dtsc/sources",
    "CSNM": "csn/csnm",
    "COTA": "conn/commtargets",
}


@frozen(kw_only=True)
class ServerDrivenObject:
    """The header and source of a server-driven object.

    The newest version, which `version` names. `source` is JSON, or DDL for a DTSC.
    """

    name: str
    type: str
    description: str
    package: str
    version: str
    changed_at: str
    changed_by: str
    source: str = ""


def reads(type: str, name: str) -> tuple[Operation[ServerDrivenObject], Operation[str]]:
    """The reads of an object's header and of its source."""
    code = type.strip().upper().partition("/")[0]
    if code not in _COLLECTIONS:
        raise InvalidInput(f"The type is one of {', '.join(_COLLECTIONS)}, not {type!r}.")
    path = f"{ADT}/{_COLLECTIONS[code]}/{segment(object_name(name))}"
    header = get(path, accept=f"{VENDOR}blues.v{2 if code == 'EVTO' else 1}+xml")
    source = get(f"{path}/source/main", accept="application/json, */*")
    return (
        Operation(header, decode_header, Effect.READ),
        Operation(source, lambda response: response.text, Effect.READ),
    )


def decode_header(response: Response) -> ServerDrivenObject:
    root = xml.parse(response.body, "blueSource")
    return ServerDrivenObject(
        name=root["adtcore:name"],
        type=root["adtcore:type"],
        description=root["adtcore:description"],
        package=root.child("adtcore:packageRef")["adtcore:name"],
        version=root["adtcore:version"],
        changed_at=root["adtcore:changedAt"],
        changed_by=root["adtcore:changedBy"],
    )
