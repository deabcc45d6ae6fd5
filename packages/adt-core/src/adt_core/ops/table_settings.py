"""The technical settings of a database table, which its source does not have.

They go by the fields of SAP's table DD09L, and have that table's codes.
"""

from collections.abc import Mapping

from attrs import frozen

from adt_core.errors import UnexpectedReply
from adt_core.objects.refs import ADT, ObjectRef, segment
from adt_core.ops import locks
from adt_core.ops.documents.dom import Tree
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation

_NEWEST = f"{VENDOR}table.settings.v2+xml"
_WRITABLE = {
    "TABKAT": "sizeCategory",
    "TABART": "dataClassCategory",
    "PUFFERUNG": "buffering/type",
    "SCHFELDANZ": "buffering/areaKeyFields",
    "PROTOKOLL": "loggingEnabled",
    "BUFALLOW": "buffering/allowed",
    "ROWORCOLST": "storageType",
}


@frozen
class TableSettings:
    """The values by field, and the document that has them."""

    values: Mapping[str, str]
    body: bytes
    media_type: str


def settings_uri(table: ObjectRef) -> str:
    return f"{ADT}/ddic/db/settings/{segment(table.name)}"


def read_settings(table: ObjectRef) -> Operation[TableSettings]:
    accept = f"{_NEWEST}, {VENDOR}table.settings.v1+xml"
    request = get(settings_uri(table), {"version": "inactive"}, accept=accept)
    return Operation(request, decode_settings, Effect.READ)


def decode_settings(response: Response) -> TableSettings:
    root = xml.parse(response.body, "tableSettings")
    if not root.child("dataClassCategory"):
        raise UnexpectedReply("The technical settings have no data class.")
    values = {name: root.text(path) for name, path in _WRITABLE.items()}
    key_fields = values["SCHFELDANZ"].lstrip("0")
    values["SCHFELDANZ"] = key_fields and key_fields.zfill(3)
    values["PROTOKOLL"] = "X" * (values["PROTOKOLL"] == "true")
    values["UEBERSETZ"] = root.child("translation")["value"]
    return TableSettings(values, response.body, response.media_type or _NEWEST)


def changes_to(stored: TableSettings, values: Mapping[str, str]) -> dict[str, str]:
    """Those of the values that differ, and that can be written."""
    return {k: v for k, v in values.items() if k in _WRITABLE and v != stored.values[k]}


def write_settings(
    lock: locks.Lock, stored: TableSettings, changes: Mapping[str, str], transport: str | None
) -> Operation[None]:
    """Save the whole document, since SAP resets what it lacks. The lock is the settings' own."""
    root = Tree.parse(stored.body)
    for name, value in changes.items():
        spelled = {"PROTOKOLL": str(bool(value)).lower(), "SCHFELDANZ": value.lstrip("0") or "0"}
        root.set(_WRITABLE[name], spelled.get(name, value))
    uri, body, kind = settings_uri(lock.ref), root.markup().document(), stored.media_type
    return locks.change(lock, "PUT", uri, transport, body=body, content_type=kind, accept=kind)
