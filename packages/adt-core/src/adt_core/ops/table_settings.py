"""The technical settings of a database table, which its source does not have."""

from attrs import frozen

from adt_core.errors import UnexpectedReply
from adt_core.objects.refs import ADT, ObjectRef, segment
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation


@frozen(kw_only=True)
class TableSettings:
    """The settings in the dictionary's own codes. The defaults are the usual ones."""

    data_class: str = "APPL0"
    size_category: str = "0"
    buffering: str = "N"
    buffering_type: str = ""
    buffered_key_fields: int = 0
    is_logged: bool = False
    storage_type: str = "C"
    translation: str = ""


def read_settings(table: ObjectRef) -> Operation[TableSettings]:
    accept = f"{VENDOR}table.settings.v2+xml, {VENDOR}table.settings.v1+xml"
    path = f"{ADT}/ddic/db/settings/{segment(table.name)}"
    request = get(path, {"version": "inactive"}, accept=accept)
    return Operation(request, decode_settings, Effect.READ)


def decode_settings(response: Response) -> TableSettings:
    root = xml.parse(response.body, "tableSettings")
    if not (data_class := root.text("dataClassCategory")):
        raise UnexpectedReply("The technical settings have no data class.")
    return TableSettings(
        data_class=data_class,
        size_category=root.text("sizeCategory"),
        buffering=root.text("buffering/allowed"),
        buffering_type=root.text("buffering/type"),
        buffered_key_fields=xml.number(root.text("buffering/areaKeyFields")),
        is_logged=root.text("loggingEnabled") == "true",
        storage_type=root.text("storageType"),
        translation=root.child("translation")["value"],
    )
