"""Database tables as a service is built on them: fields, references and foreign keys."""

import re
from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve, frozen

from adt_core.abap import cds
from adt_core.abap.cds_tokens import CdsToken, TokenKind, after_group, key_at, one_line, tokenize
from adt_core.abap.text import to_lf
from adt_core.errors import InvalidInput

_LABEL = re.compile(r"@EndUserText\.label\s*:\s*'((?:[^'\\]|\\.|'')*)'", re.IGNORECASE)
_REFERENCE = re.compile(
    r"@Semantics\.(amount\.currencyCode|quantity\.unitOfMeasure)\s*:\s*'([\w/]+)\.([\w/]+)'",
    re.IGNORECASE,
)
_CLIENT_TYPES = frozenset({"abap.clnt", "mandt", "symandt", "clnt"})
_UUID_TYPES = frozenset({"sysuuid_x16", "sysuuid_x", "guid_16", "raw16", "abap.raw(16)"})

Pairs = tuple[tuple[str, str], ...]
"""Fields of this table, each with the field of another table that it equals."""


@frozen
class ForeignKey:
    """A check table. `pairs` is empty if the condition is more than equal fields."""

    table: str
    pairs: Pairs


@frozen
class UnitReference:
    """The field that holds the currency of an amount, or the unit of a quantity."""

    is_amount: bool
    table: str
    """Empty for the field's own table."""
    field: str

    def annotation(self, value: str) -> str:
        path = "amount.currencyCode" if self.is_amount else "quantity.unitOfMeasure"
        return f"@Semantics.{path}: '{value}'"


@frozen(kw_only=True)
class Field:
    """A field. Names and types are in lower case."""

    name: str
    type: str
    is_key: bool
    reference: UnitReference | None = None
    foreign_key: ForeignKey | None = None

    @property
    def is_uuid(self) -> bool:
        return self.type in _UUID_TYPES


@frozen(kw_only=True)
class TableDefinition:
    """A database table, with its includes expanded. The client is not among its `fields`."""

    name: str
    label: str
    client: Field | None
    fields: tuple[Field, ...]

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.fields if field.is_key)

    def field(self, name: str) -> Field | None:
        return next((field for field in self.fields if field.name == name), None)


def includes_of(source: str) -> list[str]:
    """Return the structures that a table or structure includes, in upper case."""
    found = cds.parse(to_lf(source)).sources
    return [each.name.upper() for each in found if each.relation == "include"]


def fields_of(name: str, sources: Mapping[str, str]) -> list[Field]:
    """Return all fields of a table or structure, with `sources` as for `parse`."""
    return list(_fields((name.upper(),), sources))


def parse(name: str, sources: Mapping[str, str]) -> TableDefinition:
    """Read a table. `sources` has its source and those of its includes, by upper-case name."""
    source = to_lf(sources[name.upper()])
    if cds.parse(source).kind != "table":
        raise InvalidInput(f"{name} is not a database table, so it cannot store an entity.")
    fields = fields_of(name, sources)
    first = fields[0] if fields and fields[0].is_key else None
    is_client = first and (first.type in _CLIENT_TYPES or first.name in {"client", "mandt"})
    notes = (token.text for token in tokenize(source) if token.kind is TokenKind.ANNOTATION)
    label = next(filter(None, map(_LABEL.match, notes)), None)
    table = TableDefinition(
        name=name.lower(),
        label=re.sub(r"[\\'](.)", r"\1", label[1]) if label else "",
        client=first if is_client else None,
        fields=tuple(fields[1:] if is_client else fields),
    )
    if not table.keys:
        raise InvalidInput(f"The table {name} has no key field apart from the client.")
    return table


def _fields(trail: tuple[str, ...], sources: Mapping[str, str]) -> Iterator[Field]:
    """Yield the fields of the last of `trail`, which the others include one in another."""
    for notes, code in _items(tokenize(to_lf(sources[trail[-1]]))):
        is_key = key_at(code, 0) == "KEY" and key_at(code, 1) != ":"
        item = code[is_key:]
        rest = item[2:] if key_at(item, 1) == ":" else item
        keys = [token.key for token in rest]
        if keys[:1] != ["INCLUDE"]:
            end = next((at for at, key in enumerate(keys) if key in {"NOT", "WITH"}), len(keys))
            yield Field(
                name=item[0].text.lower(),
                type="".join(token.text for token in rest[:end]).lower(),
                is_key=is_key,
                reference=_reference(notes, trail),
                foreign_key=_foreign_key(rest[end:], trail),
            )
            continue
        structure = key_at(rest, 1)
        if structure in trail or structure not in sources:
            raise InvalidInput(f"The include {structure} of {trail[-1]} cannot be expanded.")
        suffix = one_line(rest[4:5]).lower() if keys[2:4] == ["WITH", "SUFFIX"] else ""
        for field in _fields((*trail, structure), sources):
            yield _included(field, suffix, is_key=is_key)


def _included(field: Field, suffix: str, *, is_key: bool) -> Field:
    reference, foreign_key = field.reference, field.foreign_key
    if reference and not reference.table:
        reference = evolve(reference, field=reference.field + suffix)
    if foreign_key:
        pairs = tuple((own + suffix, other) for own, other in foreign_key.pairs)
        foreign_key = evolve(foreign_key, pairs=pairs)
    name = field.name + suffix
    return evolve(field, name=name, is_key=is_key, reference=reference, foreign_key=foreign_key)


def _items(tokens: Sequence[CdsToken]) -> Iterator[tuple[list[str], list[CdsToken]]]:
    """Yield the annotations and the code of each item between the braces."""
    start = next((at for at, token in enumerate(tokens) if token.key == "{"), len(tokens))
    notes: list[str] = []
    code: list[CdsToken] = []
    for token in tokens[start + 1 :]:
        if token.kind is TokenKind.ANNOTATION:
            notes.append(token.text)
        elif token.key not in {";", "}"}:
            code.append(token)
        elif code:
            yield notes, code
            notes, code = [], []


def _reference(notes: Sequence[str], own: Sequence[str]) -> UnitReference | None:
    found = next(filter(None, map(_REFERENCE.match, notes)), None)
    if not found:
        return None
    table = "" if found[2].upper() in own else found[2].lower()
    return UnitReference(found[1].lower().startswith("amount"), table, found[3].lower())


def _foreign_key(tokens: Sequence[CdsToken], own: Sequence[str]) -> ForeignKey | None:
    """Read `with foreign key [0..*,1] table where field = own.field and ...`."""
    keys = [token.key for token in tokens]
    if "FOREIGN" not in keys:
        return None
    at = keys.index("FOREIGN") + 2
    if key_at(tokens, at) == "[":
        at = after_group(tokens, at)
    table, pairs = key_at(tokens, at).lower(), []
    at += 1
    while key_at(tokens, at) in {"WHERE", "AND"}:
        match keys[at + 1 : at + 6]:
            case [other, "=", owner, ".", field] if owner in own:
                pairs.append((field.lower(), other.lower()))
            case [_, "=", "SYST", ".", "MANDT"]:
                pass
            case _:
                return ForeignKey(table, ())
        at += 6
    return ForeignKey(table, tuple(pairs))
