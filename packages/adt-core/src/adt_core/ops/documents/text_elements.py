"""Text symbols, selection texts and list headings: the parts of a text pool."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from attrs import frozen

from adt_core.abap import screen_texts
from adt_core.abap.text import to_lf, within_limits
from adt_core.abap.text_symbols import merge_symbols
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import ADT, ObjectRef, segment
from adt_core.ops import locks
from adt_core.ops.locks import Lock
from adt_core.ops.metadata import PartInfo, part_info
from adt_core.ops.source import StoredText, Version, decode_text
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation

SYMBOLS = "symbols"
CATEGORIES = (SYMBOLS, screen_texts.SELECTIONS, screen_texts.HEADINGS)

_POOL_URI = re.compile(rf"{ADT}/textelements/(\w+)/([^/?#]+)")


@frozen
class TextElement:
    """A text symbol, selection text or heading.

    Only a symbol has `max_length`, and only a selection text can be `from_dictionary`. The text
    is empty for a field or a heading that has none.
    """

    key: str
    text: str
    max_length: int | None = None
    from_dictionary: bool | None = None


Texts = str | Sequence[TextElement]
"""Text elements of one category, as values or as lines of `KEY=text`."""


def categories(ref: ObjectRef) -> tuple[str, ...]:
    """The kinds of text element that the object can have."""
    if not ref.type.text_pool:
        return ()
    return CATEGORIES if ref.type.is_classic_program else (SYMBOLS,)


def merged(ref: ObjectRef, category: str, given: Texts, current: str) -> str:
    """The text of one category, with the given entries added, changed or removed."""
    lines = within_limits(given if isinstance(given, str) else _lines(given), abap=False)
    require_category(ref, category)
    if category == SYMBOLS:
        return merge_symbols(current, lines).rstrip("\n")
    return screen_texts.merge_texts(category, current, lines)


def require_category(ref: ObjectRef, category: str) -> None:
    pool_uri(ref)
    if category not in categories(ref):
        raise InvalidInput(
            f"A {ref.type.label} has no {category}. It has: {', '.join(categories(ref))}."
        )


def _lines(elements: Sequence[TextElement]) -> str:
    lines = []
    for each in elements:
        if "\n" in to_lf(each.key + each.text):
            raise InvalidInput(f"The text element {each.key!r} holds a line break.")
        lines += [f"@MaxLength:{each.max_length}"] if each.max_length else []
        lines += [screen_texts.FROM_DICTIONARY] if each.from_dictionary else []
        lines.append(f"{each.key}={each.text}")
    return "\n".join(lines)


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
    return part_info(SYMBOLS, xml.parse(response.body, "textElement"))


def read_texts(ref: ObjectRef, category: str, version: Version) -> Operation[StoredText]:
    """Read one category. The result's `body` is SAP's own form of it."""

    def decode(response: Response) -> StoredText:
        text = decode_text(None, response).text
        editable = text if category == SYMBOLS else screen_texts.editable(category, text)
        return StoredText(editable, body=text.encode())

    path, kind = _place(ref, category)
    return Operation(get(path, {"version": version}, accept=kind), decode, Effect.READ)


def write_texts(
    lock: Lock, category: str, stored: StoredText, text: str, transport: str | None
) -> Operation[None]:
    """Replace one category whole, under the lock of the text pool."""
    path, kind = _place(lock.ref, category)
    labels = {each.key: each.text for each in parse_elements(stored.body.decode())}
    body = text if category == SYMBOLS else screen_texts.for_sap(category, text, labels)
    return locks.change(lock, "PUT", path, transport, body=body, content_type=kind, accept=kind)


def _place(ref: ObjectRef, category: str) -> tuple[str, str]:
    """The path and the media type."""
    return f"{pool_uri(ref)}/source/{category}", f"{VENDOR}textelements.{category}.v1"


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
            text = "" if text == screen_texts.NO_TEXT and not length else text
            found.append(TextElement(key.strip(), text, length, "@DDICReference" in notes or None))
            notes = {}
    return tuple(found)
