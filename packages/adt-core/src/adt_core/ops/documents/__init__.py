"""Objects that are XML documents, as texts that can be compared, merged and journalled.

The text is indented JSON of all editable values, and holds nothing that changes by itself. Of an
object that has source, these are its description and its attributes.
"""

import json
from collections.abc import Mapping

from adt_core.errors import InvalidInput, NotFound
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Content
from adt_core.ops import locks
from adt_core.ops.documents.codec import Codec
from adt_core.ops.documents.codecs import CODECS as CODECS
from adt_core.ops.documents.codecs.messages import add_handles
from adt_core.ops.documents.dom import Tree
from adt_core.ops.documents.fields import Values
from adt_core.ops.documents.properties import PropertiesCodec
from adt_core.ops.locks import Lock
from adt_core.ops.metadata import metadata_request
from adt_core.ops.source import Version
from adt_core.wire import xml
from adt_core.wire.http import VENDOR
from adt_core.wire.operation import Effect, Operation


def read_document(ref: ObjectRef, version: Version) -> Operation[bytes]:
    """Read an object's XML. `inactive` is the newest document, draft or not."""
    return Operation(metadata_request(ref, version), lambda reply: reply.body, Effect.READ)


def root_of(ref: ObjectRef, body: bytes) -> xml.Node:
    if not body.strip():
        raise NotFound(f"SAP has no document for {ref}.")
    return xml.parse(body, ref.type.root)


def editable_text(ref: ObjectRef, body: bytes) -> str:
    return _dump(_read(_codec(ref), body))


def is_completion(ref: ObjectRef, sent: str, stored: str) -> bool:
    """Whether SAP has only added what it derives, such as the parameters of a lock object."""
    is_document = ref.type.content is Content.DOCUMENT and bool(sent and stored)
    return is_document and _codec(ref).is_completion(json.loads(sent), json.loads(stored))


def change(ref: ObjectRef, text: str, given: Mapping[str, object]) -> str:
    """The text with the given fields set, as it will read once SAP has stored it.

    An empty `text` is a new object. None counts as not given, and `clear` lists fields to reset.
    """
    codec = _codec(ref)
    blank = codec.blank()
    old = _load(codec, text) if text else blank | {"description": ref.name}
    stated = {name: value for name, value in given.items() if value is not None}
    cleared = stated.pop("clear", ())
    if not isinstance(cleared, list | tuple):
        raise InvalidInput("clear must be a list of field names.")
    for name in [*cleared, *filter(stated.get, stated)]:
        if name not in blank and (name in cleared or name not in codec.inputs):
            raise InvalidInput(
                f"A {ref.type.label} has no field {name!r}. It has: {', '.join(blank)}."
            )
        if name in cleared and stated.get(name):
            raise InvalidInput(f"{name} is both given and listed in clear.")
    old |= {name: [] for name in cleared if name in codec.lists}
    new: Values = old | {
        name: kind.check(name, stated[name])
        for name, kind in codec.fields.items()
        if name in stated
    }
    reset = {name: blank[name] for name in cleared}
    new |= reset
    codec.settle(old, new, stated | reset)
    return _dump(new)


def values_of(ref: ObjectRef, text: str) -> Values:
    return _load(_codec(ref), text)


def field_names(ref: ObjectRef) -> list[str]:
    return list(_codec(ref).blank())


def is_plain(ref: ObjectRef, text: str) -> bool:
    """Whether all fields but the description have the values that a new object gets."""
    return values_of(ref, text) | {"description": ""} == _codec(ref).blank()


def has_entries(ref: ObjectRef, text: str) -> bool:
    """Whether any list in the text, such as the messages of a message class, has an entry."""
    values = json.loads(text)
    return any(values[name] for name in _codec(ref).lists)


def extras(ref: ObjectRef, body: bytes) -> list[str]:
    """The names of what the document holds beyond its editable text, such as secondary keys."""
    root_of(ref, body)
    return list(_codec(ref).extras(Tree.parse(body)))


def with_extras(ref: ObjectRef, body: bytes, former: bytes) -> bytes:
    """The document with those `extras` of a former one that it lacks."""
    codec, present, root = _codec(ref), extras(ref, body), Tree.parse(body)
    for name, extra in codec.extras(Tree.parse(former)).items():
        if name not in present:
            codec.add_extra(root, extra)
    return root.markup().document()


def create_content(
    ref: ObjectRef, text: str, given: Mapping[str, object] | None = None
) -> list[xml.Element]:
    """The children after `packageRef` in the create body. `given` has the codec's `inputs`."""
    codec = _codec(ref)
    values = _load(codec, text)
    holder = xml.element("holder", xml.ADTCORE, *codec.skeleton())
    root = Tree.parse(holder.document())
    codec.start(root, {k: v for k, v in (given or {}).items() if k in codec.inputs} | values)
    return [child.markup() for child in root.children()]


def create_media_type(ref: ObjectRef) -> str:
    """The whole `Content-Type` of the create."""
    return ref.type.create_content_type or VENDOR + ref.type.media_type


def write_document(
    lock: Lock, body: bytes, text: str, transport: str | None, language: str, *, served: str = ""
) -> Operation[None]:
    """Store `body`, which is the current document, changed to match `text`.

    `served` is the media type that it came with, for a type of which systems have several.
    """
    ref = lock.ref
    codec = _codec(ref)
    old = _read(codec, body)
    root = Tree.parse(body)
    codec.write(root, old, _load(codec, text))
    add_handles(root, lock)
    if language:
        # Without it, the texts of messages are stored under a blank language.
        root.set("@adtcore:language", language)
    document, kind = root.markup().document(), served or VENDOR + ref.type.media_type
    return locks.change(lock, "PUT", ref.uri, transport, body=document, content_type=kind)


def _codec(ref: ObjectRef) -> Codec:
    if ref.type.content is not Content.DOCUMENT:
        return PropertiesCodec(ref)
    if ref.type not in CODECS:
        raise InvalidInput(f"A {ref.type.label} has no fields that can be edited.")
    return CODECS[ref.type](ref)


def _read(codec: Codec, body: bytes) -> Values:
    values = codec.read(root_of(codec.ref, body))
    codec.read_markup(values, body)
    return values


def _dump(values: Values) -> str:
    return json.dumps(values, indent=2, ensure_ascii=False)


def _load(codec: Codec, text: str) -> Values:
    """Parse and check an editable text, which can come from a merge or a part of a change."""
    blank = codec.blank()
    try:
        values = json.loads(text)
    except ValueError as error:
        raise InvalidInput(f"The fields of {codec.ref} are not valid JSON: {error}.") from None
    if not isinstance(values, dict) or any(
        type(value) is not type(blank.get(name)) for name, value in values.items()
    ):
        raise InvalidInput(f"The text is not the fields of a {codec.ref.type.label}.")
    return blank | values
