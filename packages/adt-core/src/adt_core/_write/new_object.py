"""The description of an object that is to be created."""

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise

from attrs import field, frozen

from adt_core._repository import resolve
from adt_core._write.model import document_fields, storable
from adt_core._write.unused import refuse_options
from adt_core.abap import cds, json_source
from adt_core.abap.function_source import compose
from adt_core.abap.signature import FunctionParameter
from adt_core.abap.skeleton import in_enhancement_block
from adt_core.errors import (
    InvalidInput,
)
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content, ObjectType, Verb
from adt_core.ops import documents
from adt_core.ops.content import PROPERTIES, fields_part, is_source
from adt_core.ops.documents import text_elements
from adt_core.ops.documents.properties import OPTION
from adt_core.ops.documents.text_elements import CATEGORIES, Texts


@frozen(kw_only=True)
class NewObject:
    """An object to be created. The members of a function group take its package."""

    type: str | ObjectType
    name: str
    source: str = ""
    includes: Mapping[str, str] = field(factory=dict)
    """The texts of a class's includes."""
    fields: Mapping[str, object] = field(factory=dict)
    """The content of a type that has no source, or attributes such as `processingType`."""
    text_elements: Mapping[str, Texts] = field(factory=dict)
    """Its `symbols`, `selections` and `headings`, as for `objects.set_text_elements`."""
    parameters: Sequence[FunctionParameter] | None = None
    """The signature of a function module."""
    description: str | None = None
    package: str | None = None
    """By default `$TMP`."""
    group: str | None = None
    transport: str | None = None
    language_version: str | None = None
    """`standard`, `keyUser` or `cloudDevelopment`. By default, SAP takes that of the package."""
    document: str | None = None
    """All fields as the journal holds them, in place of `fields`."""

    @property
    def ref(self) -> ObjectRef:
        """The checked type and name. For a `TABL`, the source tells a table from a structure.

        An `ENHO` with source is a plug-in.
        """
        if self.name not in {self.name.upper(), self.name.lower()}:
            raise InvalidInput(
                f"Object names are upper case: use {self.name.upper()}, not {self.name}.",
                hint="Inside the source, the name can keep its mixed case.",
            )
        ref = resolve.as_named(self.type, self.name, self.group)
        if ref.type in types.TABLE_OR_STRUCTURE and self.source.strip():
            is_table = _defines_table(storable(ref.type, self.source))
            ref = ObjectRef(types.TABLE if is_table else types.STRUCTURE, ref.name)
        if ref.type in types.ENHANCEMENTS and (self.source.strip() or self.fields.get(OPTION)):
            ref = ObjectRef(types.PLUG_IN, ref.name)
        ref.type.require(Verb.CREATE)
        for what, text, limit in [
            ("name", ref.name, ref.type.max_name),
            ("description", self.description or "", ref.type.max_description),
        ]:
            if len(text) > limit:
                raise InvalidInput(f"The {what} of {ref} may have at most {limit} characters.")
        return ref

    @property
    def fields_text(self) -> str:
        """All its fields, as the JSON that is journalled."""
        ref = self.ref
        given = document_fields(ref, self.fields, self.source)
        named = {"description": self.description or ref.name}
        return self.document or documents.change(ref, "", named | given)

    @property
    def texts(self) -> dict[str, str]:
        """The content by part, main first. Properties are a part only if an attribute is set."""
        ref, source, fields = self.ref, self.source, self.fields_text
        if not ref.type.has_signature:
            refuse_options({"parameters": self.parameters}, ref, "parameters")
        pool = {
            category: text
            for category, given in self.text_elements.items()
            if given and (text := text_elements.merged(ref, category, given, ""))
        }
        if ref.type.content is Content.DOCUMENT:
            return {MAIN: fields}
        if ref.type.has_signature and (source.strip() or self.parameters):
            source = compose(ref.name, storable(ref.type, source), self.parameters)
        if ref.type.content is Content.JSON and source.strip():
            source = json_source.laid_out(storable(ref.type, source), self.description)
        if ref.type.is_hooked:
            source = in_enhancement_block(storable(ref.type, source))
        raw = {MAIN: source} | {ref.type.part(part): text for part, text in self.includes.items()}
        texts = {
            part: text for part in ref.type.parts if (text := storable(ref.type, raw.get(part, "")))
        }
        return texts | ({} if documents.is_plain(ref, fields) else {PROPERTIES: fields}) | pool


def from_texts(
    ref: ObjectRef,
    texts: Mapping[str, str],
    package: str | None,
    description: str | None,
    transport: str | None,
    *,
    language_version: str | None,
) -> NewObject:
    """The object that has these texts, which are keyed by part as in the journal."""
    document = texts.get(fields_part(ref))
    return NewObject(
        type=ref.type,
        name=ref.name,
        group=ref.group,
        package=package,
        description=json.loads(texts.get(PROPERTIES, "{}")).get("description") or description,
        transport=transport,
        source=texts.get(MAIN, "") if is_source(ref, MAIN) else "",
        document=document,
        language_version=language_version,
        text_elements={part: text for part, text in texts.items() if part in CATEGORIES},
        includes={part: text for part, text in texts.items() if part in ref.type.includes},
    )


def _defines_table(source: str) -> bool:
    words = [token.text.lower() for token in cds.tokenize(source)]
    pairs = set(pairwise(words))
    return not pairs & {("define", "structure"), ("define", "type"), ("extend", "type")}
