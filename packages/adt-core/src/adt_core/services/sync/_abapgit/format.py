"""What the formats of all types share, and templates that serve for reading and for writing."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from attrs import field, frozen

from adt_core.errors import InvalidInput
from adt_core.objects import file_names
from adt_core.objects.refs import ObjectRef
from adt_core.ops.content import fields_part
from adt_core.ops.documents.fields import Text, Values
from adt_core.services.sync._abapgit.markup import FileNode, Rows, Spec

DEFINITION = "definition"
"""The part for what the XML repeats of a source: a table's fields, or a module's signature."""

Texts: TypeAlias = Mapping[str, str]


@frozen(kw_only=True)
class TypeFacts:
    """What abapGit's XML repeats of a type wherever it is used."""

    kind: str = "E"
    """A data element (E), a structure (S), a table type (L), a class (C) or an interface (I)."""
    description: str = ""
    data_type: str = ""
    length: int = 0
    decimals: int = 0
    has_fixed_values: bool = False
    has_search_help: bool = False
    fields: tuple[tuple[str, str], ...] = ()
    """A structure's components, each with its named type. An include has no name."""


@frozen
class Subject:
    """An object, with all that its XML is made from besides the parts that it holds."""

    ref: ObjectRef
    language: str = "E"
    iso_language: str = "EN"
    sources: Texts = field(factory=dict)
    types: Mapping[str, TypeFacts] = field(factory=dict)


@frozen
class TemplateScope:
    """What a computed element of a template sees. In a row, `values` are those of the row."""

    subject: Subject
    values: Values
    position: int = 0
    outer: Values = field(factory=dict)
    """In a row, the object's values."""


@frozen
class ValueElement:
    """An element that holds one of the object's values, as text."""

    name: str
    limit: int = field(default=255, kw_only=True)

    def read(self, node: FileNode, tag: str) -> Any:
        return Text("", self.limit).check(f"<{tag}>", node[tag])

    def write(self, value: Any) -> str:
        return str(value)


@frozen
class NameElement(ValueElement):
    def read(self, node: FileNode, tag: str) -> Any:
        return node.name(tag)


@frozen
class Flag(ValueElement):
    def read(self, node: FileNode, tag: str) -> Any:
        return node.flag(tag)

    def write(self, value: Any) -> str:
        return "X" if value else ""


@frozen
class NumberElement(ValueElement):
    digits: int = 6

    def read(self, node: FileNode, tag: str) -> Any:
        return node.number(tag)

    def write(self, value: Any) -> str:
        return padded(value, self.digits)


@frozen
class DigitsElement(NumberElement):
    """A number that is kept as text, with its leading zeros."""

    def read(self, node: FileNode, tag: str) -> Any:
        return str(node.number(tag)).zfill(self.digits)


@frozen
class Code(ValueElement):
    """One of SAP's codes for a word of ADT. Where several stand for one, the first is written."""

    words: Mapping[str, str]

    def read(self, node: FileNode, tag: str) -> Any:
        return node.choice(tag, self.words)

    def write(self, value: Any) -> str:
        return code_of(self.words, value)


@frozen
class Each:
    """A table with one row for each entry of a list among the object's values."""

    name: str
    tag: str
    key: tuple[str, ...]
    row: "Template"
    is_sorted: bool = False


Template: TypeAlias = (
    "Mapping[str, Template | ValueElement | Each | str | Callable[[TemplateScope], Spec]]"
)
"""The elements in their order. A text or a function gives one that is only written."""


def padded(number: int | str, digits: int = 6) -> str:
    return str(number).zfill(digits) if int(number or 0) else ""


def code_of(words: Mapping[str, str], word: str) -> str:
    return next((code for code, own in words.items() if own == word), "")


def own_name(scope: TemplateScope) -> str:
    return scope.subject.ref.name


def language(scope: TemplateScope) -> str:
    return scope.subject.language


def iso_language(scope: TemplateScope) -> str:
    return scope.subject.iso_language


def position(scope: TemplateScope) -> str:
    return padded(scope.position, 4)


def extract(template: Template, node: FileNode) -> Values:
    values: Values = {}
    for tag, own in template.items():
        if isinstance(own, ValueElement):
            values[own.name] = own.read(node, tag)
        elif isinstance(own, Each):
            rows = node.at(tag).children
            if own.is_sorted:
                rows = sorted(rows, key=lambda row, key=own.key: [*map(row.name, key)])  # type: ignore[misc]
            values[own.name] = [extract(own.row, row) for row in rows]
        elif isinstance(own, Mapping):
            values |= extract(own, node.at(tag))
    return values


def fill(template: Template, scope: TemplateScope) -> dict[str, Spec]:
    spec: dict[str, Spec] = {}
    for tag, own in template.items():
        if isinstance(own, ValueElement):
            spec[tag] = own.write(scope.values.get(own.name, ""))
        elif isinstance(own, Each):
            entries = enumerate(scope.values.get(own.name, ()), 1)
            rows = [
                fill(own.row, TemplateScope(scope.subject, v, n, scope.values)) for n, v in entries
            ]
            spec[tag] = Rows(own.tag, rows, own.key, own.is_sorted)
        elif isinstance(own, Mapping):
            spec[tag] = fill(own, scope)
        else:
            spec[tag] = own if isinstance(own, str) else own(scope)
    return spec


def dump(values: Values) -> str:
    """The values as `ops.documents` has them, the description first."""
    first = {"description": values["description"]} if "description" in values else {}
    return json.dumps(first | values, indent=2, ensure_ascii=False)


def load(text: str) -> Values:
    try:
        return dict(json.loads(text or "{}"))
    except ValueError:
        raise InvalidInput("The merged fields are not valid.") from None


@frozen(kw_only=True)
class Format:
    """How abapGit keeps the objects of one type."""

    template: Template
    settle: Callable[[Values, FileNode], Values] = lambda values, _: values
    """Completes what the template has read, where one value takes several elements."""
    unseen: str = ""
    """What abapGit keeps of such an object, and a pull cannot get. An import can remove it."""
    attributes_in: int = 0
    """Which of its files has the attributes."""
    entry_defaults: Values = field(factory=dict)
    """What a new entry of a list gets beside the values in the file."""

    def files(self, ref: ObjectRef) -> tuple[str, ...]:
        """The names of the XML files that describe the object. The first marks it."""
        return (file_names.metadata_file_name(ref),)

    def parts(self, ref: ObjectRef) -> tuple[str, ...]:
        return (fields_part(ref),)

    def read(self, ref: ObjectRef, files: Sequence[FileNode]) -> dict[str, str]:
        """The text of each part, as ADT has it. There is none if the files lack the object."""
        section = next(iter(self.template))
        if not files[0].at(section).tag:
            raise InvalidInput(f"It lacks <{section}>.")
        return {fields_part(ref): dump(self.settle(extract(self.template, files[0]), files[0]))}

    def write(self, subject: Subject, texts: Texts) -> Sequence[Spec]:
        """The content of each file."""
        values = load(texts.get(fields_part(subject.ref), ""))
        return [fill(self.template, TemplateScope(subject, values))]

    def to_send(self, text: str, stored: str, iso_language: str) -> str:  # noqa: ARG002
        """A part other than the fields as SAP takes it, where it has `stored`."""
        return text

    def unexpressed(self, ref: ObjectRef, source: str) -> list[str]:  # noqa: ARG002
        """What a source has that its `DEFINITION` cannot hold."""
        return []

    def used_types(self, text: str) -> list[str]:  # noqa: ARG002
        """The types whose facts it takes to write the main part."""
        return []
