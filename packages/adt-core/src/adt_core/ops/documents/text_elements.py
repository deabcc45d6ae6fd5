"""Reading text symbols, selection texts and list headings."""

from attrs import frozen

from adt_core.abap.text import to_lf
from adt_core.errors import InvalidInput
from adt_core.objects.refs import ADT, ObjectRef, segment
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation

CATEGORIES = ("symbols", "selections", "headings")


@frozen
class TextElement:
    """Only a symbol has `max_length`, and only a selection text can be `from_dictionary`."""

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


def read_elements(ref: ObjectRef, category: str) -> Operation[tuple[TextElement, ...]]:
    accept = f"{VENDOR}textelements.{category}.v1"
    request = get(f"{pool_uri(ref)}/source/{category}", accept=accept)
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
