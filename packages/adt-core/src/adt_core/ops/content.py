"""Whatever can be changed, as a text: source, the fields of a document, or text symbols."""

from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Content
from adt_core.ops import documents, locks
from adt_core.ops.documents.text_elements import pool_uri
from adt_core.ops.locks import Lock
from adt_core.ops.source import StoredText, Version, decode_text, read_text, write_text
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation

SYMBOLS = "symbols"
"""The part that stands for the text symbols of a program, class or function group."""

_SYMBOLS_TYPE = f"{VENDOR}textelements.symbols.v1"


def read_content(
    ref: ObjectRef, part: str, version: Version, known: StoredText | None = None
) -> Operation[StoredText]:
    def decode_document(response: Response) -> StoredText:
        return StoredText(documents.editable_text(ref, response.body), body=response.body)

    if part == SYMBOLS:
        request = get(f"{pool_uri(ref)}/source/symbols", {"version": version}, accept=_SYMBOLS_TYPE)
        return Operation(request, lambda response: decode_text(None, response), Effect.READ)
    if ref.type.content is Content.DOCUMENT:
        return Operation(
            documents.read_document(ref, version).request, decode_document, Effect.READ
        )
    return read_text(ref, part, version, known)


def write_content(
    lock: Lock, part: str, stored: StoredText, text: str, transport: str | None, *, language: str
) -> Operation[None]:
    """Replace `stored`, which must have been read under this lock if it is a document."""
    if part == SYMBOLS:
        path, kind = f"{pool_uri(lock.ref)}/source/symbols", _SYMBOLS_TYPE
        return locks.change(lock, "PUT", path, transport, body=text, content_type=kind, accept=kind)
    if lock.ref.type.content is Content.DOCUMENT:
        return documents.write_document(lock, stored.body, text, transport, language)
    return write_text(lock, part, text, transport)
