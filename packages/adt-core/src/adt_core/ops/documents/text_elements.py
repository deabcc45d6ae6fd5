"""Reading text symbols, selection texts and list headings."""

import re
from urllib.parse import unquote

from attrs import frozen

from adt_core.abap.text import to_lf
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import ADT, ObjectRef, segment
from adt_core.ops.metadata import PartInfo, part_info
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation

CATEGORIES = ("symbols", "selections", "headings")

_POOL_URI = re.compile(rf"{ADT}/textelements/(\w+)/([^/?#]+)")


@frozen
class TextElement:
    """A text symbol, selection text or heading.

    Only a symbol has `max_length`, and only a selection text can be `from_dictionary`.
    """

    key: str
    text: str
    max_length: int | None = None
    from_dictionary: bool | None = None


def pool_uri(ref: ObjectRef) -> str:
    if not ref.type.text_pool:
        raise InvalidInput(
            f"A {ref.type.label} has no text elements.",
            hint="Programs, classes and function groups have them.",
        )
    return f"{ADT}/textelements/{ref.type.text_pool}/{segment(ref.name)}"


def pool_owner(uri: str) -> ObjectRef | None:
    """The object whose text elements the URI names, if it is of that kind."""
    if match := _POOL_URI.match(uri):
        for row in types.TYPES:
            if row.text_pool == match[1]:
                return ObjectRef(row, unquote(match[2]))
    return None


def read_pool_state(ref: ObjectRef) -> Operation[PartInfo]:
    """Read whether the text elements are active, which the owner's metadata does not tell."""
    accept = f"{VENDOR}textelements.v1+xml, application/*;q=0.8"
    request = get(pool_uri(ref), {"version": "inactive"}, accept=accept)
    return Operation(request, decode_pool_state, Effect.READ)


def decode_pool_state(response: Response) -> PartInfo:
    return part_info(CATEGORIES[0], xml.parse(response.body, "textElement"))


def read_elements(ref: ObjectRef, category: str) -> Operation[tuple[TextElement, ...]]:
    accept = f"{VENDOR}textelements.{category}.v1"
    request = get(f"{pool_uri(ref)}/source/{category}", {"version": "inactive"}, accept=accept)
    return Operation(request, decode_elements, Effect.READ)


def decode_elements(response: Response) -> tuple[TextElement, ...]:
    return parse_elements(response.text)


def parse_elements(pool: str) -> tuple[TextElement, ...]:
    found, notes = [], {}
    for line in to_lf(pool).split("\n"):
        if line.startswith("@"):
            name, _, value = line.partition(":")
            notes[name.strip()] = value.strip()
        elif "=" in line:
            key, _, text = line.partition("=")
            limit = notes.get("@MaxLength", "")
            length = int(limit) if limit.isdecimal() else None
            found.append(TextElement(key.strip(), text, length, "@DDICReference" in notes or None))
            notes = {}
    return tuple(found)
