"""Whatever can be changed, as a text: source, fields, properties, text elements or API state."""

from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.ops import api_release, documents
from adt_core.ops.api_release import API_PARTS
from adt_core.ops.documents import text_elements
from adt_core.ops.documents.text_elements import CATEGORIES
from adt_core.ops.documents.text_elements import SYMBOLS as SYMBOLS  # noqa: PLC0414
from adt_core.ops.locks import Lock
from adt_core.ops.source import StoredText, Version, read_text, write_text
from adt_core.wire.http import Response
from adt_core.wire.operation import Effect, Operation

PROPERTIES = "properties"
"""The part that holds the description and the attributes of an object that has source."""


def all_parts(ref: ObjectRef) -> tuple[str, ...]:
    """The parts that can be changed, in the order in which they are written."""
    return tuple(dict.fromkeys((*ref.type.parts, fields_part(ref), *text_elements.categories(ref))))


def fields_part(ref: ObjectRef) -> str:
    """The part whose text is the JSON of the object's fields."""
    return MAIN if ref.type.content is Content.DOCUMENT else PROPERTIES


def is_source(ref: ObjectRef, part: str) -> bool:
    return part in ref.type.parts and ref.type.content is not Content.DOCUMENT


def draft_part(part: str) -> str:
    """The part under whose name SAP reports a draft of this one."""
    return SYMBOLS if part in CATEGORIES else MAIN if part == PROPERTIES else part


def drafted_parts(ref: ObjectRef, draft: str) -> tuple[str, ...]:
    """The parts that are activated as the draft of this name."""
    return tuple(part for part in all_parts(ref) if draft_part(part) == draft)


def read_content(
    ref: ObjectRef, part: str, version: Version, known: StoredText | None = None
) -> Operation[StoredText]:
    def decode_document(response: Response) -> StoredText:
        text = documents.editable_text(ref, response.body)
        return StoredText(text, body=response.body, media_type=response.media_type)

    if part in CATEGORIES:
        return text_elements.read_texts(ref, part, version)
    if part in API_PARTS:
        return api_release.read(ref, part)
    if part == fields_part(ref):
        return Operation(
            documents.read_document(ref, version).request, decode_document, Effect.READ
        )
    return read_text(ref, part, version, known)


def read_text_pool(ref: ObjectRef) -> dict[str, Operation[StoredText]]:
    """The reads of the object's newest text elements, by category."""
    return {name: read_content(ref, name, "inactive") for name in text_elements.categories(ref)}


def write_content(
    lock: Lock, part: str, stored: StoredText, text: str, transport: str | None, *, language: str
) -> Operation[None]:
    """Replace `stored`, which must have been read under this lock if the part holds fields."""
    if part in CATEGORIES:
        return text_elements.write_texts(lock, part, stored, text, transport)
    if part in API_PARTS:
        return api_release.write(lock.ref, part, stored, text, transport)
    if part == fields_part(lock.ref):
        served = stored.media_type if part == PROPERTIES else ""
        return documents.write_document(lock, stored.body, text, transport, language, served=served)
    return write_text(lock, part, text, transport)
