"""Selection texts and list headings, each as the one text that SAP serves."""

from adt_core.abap.text import to_lf
from adt_core.objects.refs import ObjectRef
from adt_core.ops import locks
from adt_core.ops.documents.text_elements import CATEGORIES, parse_elements, pool_uri, read_elements
from adt_core.ops.locks import Lock
from adt_core.wire.http import VENDOR, Response
from adt_core.wire.operation import Effect, Operation

_UNSET = {"", "?..."}
"""SAP lists all five headings, and the fields of the selection screen, with or without a text."""


def categories(ref: ObjectRef) -> tuple[str, ...]:
    """The kinds of text element, beside symbols, that the object can have."""
    return CATEGORIES[1:] if ref.type.is_classic_program else ()


def read_all(ref: ObjectRef) -> dict[str, Operation[str]]:
    """The reads of all text elements, symbols included, by category. Empty if there are none."""
    names = (CATEGORIES[0], *categories(ref)) if ref.type.text_pool else ()
    return {name: read(ref, name) for name in names}


def read(ref: ObjectRef, category: str) -> Operation[str]:
    return Operation(read_elements(ref, category).request, decode, Effect.READ)


def decode(response: Response) -> str:
    """The texts of one category, or an empty string if nobody has set any."""
    elements = parse_elements(response.text)
    is_set = any(each.from_dictionary or each.text.strip() not in _UNSET for each in elements)
    return to_lf(response.text).rstrip("\n") if is_set else ""


def write(lock: Lock, category: str, text: str, transport: str | None) -> Operation[None]:
    path, kind = f"{pool_uri(lock.ref)}/source/{category}", f"{VENDOR}textelements.{category}.v1"
    return locks.change(lock, "PUT", path, transport, body=text, content_type=kind, accept=kind)
