"""Tables and structures: abapGit has the rows of DD02V and DD03P, and ADT has DDL source."""

import re
from collections.abc import Iterator, Sequence

from attrs import Factory, define, frozen

from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.ops.documents import builtin
from adt_core.services.sync._abapgit import table_source
from adt_core.services.sync._abapgit.attributes import SETTING_TAGS, SETTINGS
from adt_core.services.sync._abapgit.dictionary import LONG_NAMES, reference_kind, type_code
from adt_core.services.sync._abapgit.format import (
    DEFINITION,
    Format,
    Subject,
    TemplateScope,
    Texts,
    TypeFacts,
    code_of,
    padded,
)
from adt_core.services.sync._abapgit.markup import FileNode, Rows, Spec
from adt_core.services.sync._abapgit.table_source import Link, TableField, TableSource


@frozen
class _Note:
    """An annotation, and the element that holds its value: a code, a number, or else a text."""

    name: str
    tag: str
    words: dict[str, str] | None = None
    digits: int = 0
    is_usual: bool = False
    """It is written even where the element is empty."""

    def line(self, row: FileNode) -> Iterator[str]:
        if self.is_usual or row[self.tag]:
            if self.words:
                value = row.choice(self.tag, self.words)
            else:
                value = str(row.number(self.tag)) if self.digits else quoted(row[self.tag])
            yield f"@{self.name} : {value}" if value else f"@{self.name}"

    def take(self, notes: dict[str, str]) -> str:
        """The element's text. An annotation that it cannot hold stays among the notes."""
        value = notes.get(self.name.upper())
        if self.words:
            codes = [code for code, word in self.words.items() if word.upper() == _upper(value)]
        elif self.digits:
            codes = [padded(value, self.digits)] if value and value.isdecimal() else []
        else:
            codes = [value[1:-1].replace("''", "'")] if value and value[0] == "'" else []
        if codes:
            del notes[self.name.upper()]
        return next(iter(codes), "")


def _upper(value: str | None) -> str | None:
    return value and value.upper()


def quoted(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))


def _catalog(name: str, tag: str, *codes: str, digits: int = 0, is_usual: bool = False) -> _Note:
    words = {code: word for code, _, word in (each.partition("=") for each in codes)}
    return _Note(f"AbapCatalog.{name}", tag, words or None, digits, is_usual)


_LABEL = _Note("EndUserText.label", "DDTEXT")
_HEAD = (
    _Note(_LABEL.name, _LABEL.tag, is_usual=True),
    _catalog(
        "enhancement.category",
        "EXCLASS",
        *("=#NOT_CLASSIFIED", "0=#NOT_CLASSIFIED", "1=#NOT_EXTENSIBLE", "2=#EXTENSIBLE_CHARACTER"),
        *("3=#EXTENSIBLE_CHARACTER_NUMERIC", "4=#EXTENSIBLE_ANY"),
        is_usual=True,
    ),
    _catalog("enhancement.fieldSuffix", "FIELD_SUFFIX"),
    _catalog("enhancement.quotaMaximumFields", "QUOTA_MAX_FIELDS", digits=5),
    _catalog("enhancement.quotaMaximumBytes", "QUOTA_MAX_BYTES", digits=7),
    _catalog("enhancement.quotaSharePartner", "QUOTA_SHARE_PARTNER", digits=3),
    _catalog("enhancement.quotaShareCustomer", "QUOTA_SHARE_CUSTOMER", digits=3),
)
_STORAGE = (
    _catalog("tableCategory", "IS_GTT", "=#TRANSPARENT", "X=#GLOBAL_TEMPORARY", is_usual=True),
    _catalog("deliveryClass", "CONTFLAG", *(f"{code}=#{code}" for code in "ACLGESW")),
    _catalog(
        "dataMaintenance",
        "MAINFLAG",
        *("=#RESTRICTED", "X=#ALLOWED", "N=#NOT_ALLOWED", "D=#DISPLAY"),
        is_usual=True,
    ),
    _catalog("primaryKey.invertedHashIndex", "PK_IS_INVHASH", "X=true"),
)
_HEAD_ORDER = (
    "TABNAME DDLANGUAGE TABCLASS SQLTAB CLIDEP LANGDEP DDTEXT MASTERLANG MAINFLAG CONTFLAG EXCLASS"
    " IS_GTT"
)
_FIELD = (
    _catalog("textLanguage", "LANGUFLAG", "X="),
    _catalog("anonymizedWhenDelivered", "ANONYMOUS", "X=true"),
)
_FIELD_ORDER = (
    "FIELDNAME KEYFLAG ROLLNAME ADMINFIELD INTTYPE INTLEN REFTABLE PRECFIELD REFFIELD CHECKTABLE"
    " NOTNULL DATATYPE LENG DECIMALS MASK VALEXI DDTEXT SHLPORIGIN COMPTYPE GROUPNAME REFTYPE"
)
_FOREIGN_KEY = (
    _catalog("foreignKey.keyType", "FRKART", "KEY=#KEY", "TEXT=#TEXT_KEY", "REF=#NON_KEY"),
    _catalog("foreignKey.screenCheck", "CHECKFLAG", "=true", "N=true", "X=false", is_usual=True),
    _catalog("foreignKey.label", "DDTEXT"),
    _catalog("foreignKey.messageClass", "ARBGB"),
    _catalog("foreignKey.messageNumber", "MSGNR"),
)
_CARDINALITY = {"": "", "1": "1", "C": "0..1", "N": "1..*", "CN": "0..*"}
_AMOUNT, _QUANTITY = "Semantics.amount.currencyCode", "Semantics.quantity.unitOfMeasure"
_UNIT_NAME = re.compile(r"MEIN|UNIT|UOM|GEWEI|VOLEH|VRKME|MEABM|EINH|MSEH")
_APPENDED = frozenset({".INCLU--AP", ".APPEND"})
_SIZED = frozenset({"CHAR", "NUMC", "RAW", "UNIT", "LCHR", "LRAW", "STRG", "RSTR", "SSTR"})
_PACKED = frozenset({"DEC", "CURR", "QUAN", "D16D", "D34D"})
# The ABAP type and its bytes. 0 stands for two bytes a character.
_INTERNAL = {
    "NUMC": ("N", 0), "ACCP": ("N", 0), "DATS": ("D", 0), "DATN": ("D", 0), "TIMS": ("T", 0),
    "TIMN": ("T", 0), "INT1": ("X", 1), "INT2": ("X", 2), "PREC": ("X", 2), "INT4": ("X", 4),
    "INT8": ("8", 8), "FLTP": ("F", 8), "STRG": ("g", 8), "SSTR": ("g", 8), "RSTR": ("y", 8),
    "GGM1": ("y", 8), "UTCL": ("p", 8),
    **{f"D16{kind}": ("a", 8) for kind in "DRSN"}, **{f"D34{kind}": ("e", 16) for kind in "DRSN"},
}  # fmt: skip


@frozen(kw_only=True)
class TableFormat(Format):
    """The format of tables, structures and append structures."""

    def parts(self, ref: ObjectRef) -> tuple[str, ...]:  # noqa: ARG002
        return (DEFINITION,)

    def read(self, ref: ObjectRef, files: Sequence[FileNode]) -> dict[str, str]:
        return {DEFINITION: "\n".join(_source(ref.name.lower(), files[0]))}

    def write(self, subject: Subject, texts: Texts) -> Sequence[Spec]:
        return [_Rows(subject, table_source.parse(texts[DEFINITION])).file()]

    def used_types(self, text: str) -> list[str]:
        return [each.type for each in table_source.parse(text).components if each.is_named]

    def unexpressed(self, ref: ObjectRef, source: str) -> list[str]:
        table = table_source.parse(source)
        _Rows(Subject(ref), table).file()
        notes = [*table.notes, *(name for each in table.components for name in each.notes)]
        return list(dict.fromkeys([*(f"@{name}" for name in notes), *table.unread]))


def _source(name: str, file: FileNode) -> Iterator[str]:
    head = file.at("DD02V")
    kinds = {"TRANSP": "table", "INTTAB": "structure", "APPEND": "append"}
    kind = file.choice("DD02V/TABCLASS", kinds)
    for note in (*_HEAD, *(_STORAGE if kind == "table" else ())):
        yield from note.line(head)
    if kind == "append":
        yield f"extend type {head['SQLTAB'].lower()} with {name} {{"
    else:
        yield f"define {kind} {name} {{"
    yield ""
    for row in file.at("DD03P_TABLE").children:
        # Older files also list the fields of includes and of substructures.
        is_own = not (row.number("ADMINFIELD") or row.number("DEPTH"))
        if is_own and row.name("FIELDNAME") not in _APPENDED:
            yield from (f"  {line}" for line in _component(row, file))
    yield from ("", "}")


def _component(row: FileNode, file: FileNode) -> list[str]:
    name, key = row.name("FIELDNAME"), "key " * row.flag("KEYFLAG")
    not_null = " not null" * row.flag("NOTNULL")
    if name.startswith(".INCLU"):
        group, suffix = row["GROUPNAME"].lower(), name.partition("-")[2].lower()
        group = group if re.fullmatch(r"[\w/]*", group) else f'"{group}"'
        head = f"{key}{group and f'{group} : '}include {row['PRECFIELD'].lower()}"
        return [f"{head}{suffix and f' with suffix {suffix}'}{not_null};"]
    if not name:
        raise InvalidInput("A <DD03P> lacks its <FIELDNAME>.")
    notes = [*(() if row["ROLLNAME"] else _LABEL.line(row))]
    notes += (line for note in _FIELD for line in note.line(row))
    if row["REFFIELD"]:
        is_quantity = _is_quantity(row, file)
        reference = quoted(f"{row['REFTABLE']}.{row['REFFIELD']}".lower())
        notes.append(f"@{_QUANTITY if is_quantity else _AMOUNT} : {reference}")
    lines = [f"{key}{name.lower()} : {_type(row)}{not_null}"]
    for own in _of_field(file, "DD08V_TABLE", name):
        notes += (line for note in _FOREIGN_KEY for line in note.line(own))
        sides = [own.choice(tag, _CARDINALITY) for tag in ("CARD", "CARDLEFT") if own["CARD"]]
        counts = f"[{','.join(sides)}] " if sides and all(sides) else ""
        lines.append(f"  with foreign key {counts}{own['CHECKTABLE'].lower()}")
        lines += _conditions(_of_field(file, "DD05M_TABLE", name), "CHECKFIELD FORTABLE FORKEY")
    for own in _of_field(file, "DD35V_TALE", name):
        lines.append(f"  with value help {own['SHLPNAME'].lower()}")
        bound = (each for each in _of_field(file, "DD36M", name) if each["SHTYPE"] != "G")
        lines += _conditions(list(bound), "SHLPFIELD SHTABLE SHFIELD")
    return [*notes, *lines[:-1], f"{lines[-1]};"]


def _is_quantity(row: FileNode, file: FileNode) -> bool:
    """The XML does not say which of the two a reference field is, unless a type is built in."""
    pair = [row, *_of_field(file, "DD03P_TABLE", row.name("REFFIELD"))]
    if types := {each.name("DATATYPE") for each in pair} & {"QUAN", "UNIT", "CURR", "CUKY"}:
        return bool(types & {"QUAN", "UNIT"})
    return bool(_UNIT_NAME.search(" ".join([row["REFFIELD"], *(e["ROLLNAME"] for e in pair[1:])])))


def _of_field(file: FileNode, table: str, name: str) -> list[FileNode]:
    return [row for row in file.at(table).children if row.name("FIELDNAME") == name]


def _conditions(rows: Sequence[FileNode], tags: str) -> list[str]:
    lines: list[str] = []
    for own, table, other in ([row[tag] for tag in tags.split()] for row in rows):
        if table not in {"*", ""}:
            value = table if table[0] == "'" else f"{table}.{other}".lower()
            lines.append(f"    {'  and' if lines else 'where'} {own.lower()} = {value}")
    return lines


def _type(row: FileNode) -> str:
    code, prefix = row.name("DATATYPE"), "reference to " * (row.name("COMPTYPE") == "R")
    if row["ROLLNAME"] and row.name("REFTYPE") != "B":
        return prefix + row["ROLLNAME"].lower()
    if not code:
        raise InvalidInput(f"The field {row['FIELDNAME']} has neither <ROLLNAME> nor <DATATYPE>.")
    size = f"({row.number('LENG')})" if code in _SIZED else ""
    size = f"({row.number('LENG')},{row.number('DECIMALS')})" if code in _PACKED else size
    return f"{prefix}abap.{LONG_NAMES.get(code, code).lower()}{size}"


def _ordered(row: dict[str, str], order: str) -> dict[str, str]:
    return dict.fromkeys(order.split(), "") | row


@define
class _Rows:
    """Makes the XML's content from a source, and takes from that the annotations that it uses."""

    subject: Subject
    table: TableSource
    rows: dict[str, list[Spec]] = Factory(dict)

    def file(self) -> Spec:
        table, name, language = self.table, self.subject.ref.name, self.subject.language
        is_stored = table.kind == "TRANSP"
        head = {"TABNAME": name, "DDLANGUAGE": language, "TABCLASS": table.kind}
        head |= {"SQLTAB": table.base, "MASTERLANG": language}
        head |= {n.tag: n.take(table.notes) for n in (*_HEAD, *(_STORAGE if is_stored else ()))}
        if is_stored and table.components and self._is_client(table.components[0]):
            head["CLIDEP"] = "X"
        head["LANGDEP"] = "X" * any(not each.name for each in table.components)  # Of includes.
        fields = [_ordered(self._field(each), _FIELD_ORDER) for each in table.components]
        settings = {"TABNAME": name, "AS4LOCAL": "A", **dict.fromkeys(SETTING_TAGS, "")}
        return {
            "DD02V": _ordered(head, _HEAD_ORDER),
            SETTINGS: settings if is_stored else None,
            "DD03P_TABLE": Rows("DD03P", fields, ("FIELDNAME", "PRECFIELD")),
            "DD05M_TABLE": self._table("DD05M", "CHECKFIELD"),
            "DD08V_TABLE": self._table("DD08V"),
            "DD35V_TALE": self._table("DD35V"),  # So abapGit spells it.
            "DD36M": self._table("DD36M", "SHLPFIELD"),
        }

    def _table(self, tag: str, *key: str) -> Rows:
        return Rows(tag, self.rows.get(tag, []), ("FIELDNAME", *key))

    def _is_client(self, first: TableField) -> bool:
        facts = self.subject.types.get(first.type, TypeFacts())
        if not first.name and facts.fields:
            facts = self.subject.types.get(facts.fields[0][1], TypeFacts())
        return first.type in {"ABAP.CLNT", "MANDT"} or facts.data_type == "CLNT"

    def _field(self, own: TableField) -> dict[str, str]:
        facts = self.subject.types.get(own.type, TypeFacts())
        row = {"FIELDNAME": own.name, "KEYFLAG": "X" * own.is_key, "ADMINFIELD": "0"}
        row["NOTNULL"] = "X" * own.is_not_null
        if not own.name:
            return row | {
                "FIELDNAME": f".INCLU-{own.suffix}" if own.suffix else ".INCLUDE",
                "PRECFIELD": own.type,
                "MASK": "      S",
                "DDTEXT": facts.description,
                "COMPTYPE": "S",
                "GROUPNAME": own.group,
            }
        row |= self._named(own, facts) if own.is_named else _built_in(own)
        row |= {note.tag: note.take(own.notes) for note in _FIELD}
        for name in (_AMOUNT, _QUANTITY):
            if reference := _Note(name, "").take(own.notes).upper():
                row["REFTABLE"], _, row["REFFIELD"] = reference.rpartition(".")
        if own.foreign_key:
            row |= {"CHECKTABLE": own.foreign_key.target, "SHLPORIGIN": "P"}
            self._foreign_key(own, own.foreign_key)
        if own.value_help:
            row["SHLPORIGIN"] = "X"
            self._value_help(own.name, own.value_help)
        return row

    def _named(self, own: TableField, facts: TypeFacts) -> dict[str, str]:
        row = {"ROLLNAME": own.type, "COMPTYPE": facts.kind}
        if own.is_reference:
            kind = reference_kind(TemplateScope(self.subject, {}), own.type, "C")
            return row | {
                "DATATYPE": "REF",
                "MASK": f"  REF R{kind}",
                "COMPTYPE": "R",
                "REFTYPE": kind,
            }
        if code := {"S": "STRU", "L": "TTYP"}.get(facts.kind):
            return row | {"DATATYPE": code, "MASK": f"  {code}{facts.kind}"}
        origins = {
            "D": facts.has_search_help,
            "F": facts.has_fixed_values,
            "T": facts.data_type in {"DATS", "TIMS"},
        }
        origin = next((letter for letter, applies in origins.items() if applies), "")
        return row | {"VALEXI": "X" * facts.has_fixed_values, "SHLPORIGIN": origin}

    def _foreign_key(self, own: TableField, link: Link) -> None:
        row = {"FIELDNAME": own.name, "CHECKTABLE": link.target}
        sides = (code_of(_CARDINALITY, each) for each in link.cardinality)
        row |= dict(zip(("CARD", "CARDLEFT"), sides, strict=False))
        row |= {note.tag: note.take(own.notes) for note in _FOREIGN_KEY}
        order = "FIELDNAME CHECKTABLE FRKART CARD CHECKFLAG DDTEXT ARBGB MSGNR CARDLEFT"
        self.rows.setdefault("DD08V", []).append(_ordered(row, order))
        for number, (name, table, other) in enumerate(link.conditions, 1):
            self.rows.setdefault("DD05M", []).append(
                {"FIELDNAME": own.name, "FORTABLE": table, "FORKEY": other}
                | {"CHECKTABLE": link.target, "CHECKFIELD": name, "PRIMPOS": padded(number, 4)}
            )

    def _value_help(self, field: str, link: Link) -> None:
        row = {"FIELDNAME": field, "SHLPNAME": link.target}
        self.rows.setdefault("DD35V", []).append(row)
        for name, table, other in link.conditions:
            kind = "" if other else "C"
            self.rows.setdefault("DD36M", []).append(
                row | {"SHLPFIELD": name, "SHTYPE": kind, "SHTABLE": table, "SHFIELD": other}
            )


def _built_in(own: TableField) -> dict[str, str]:
    name = own.type.removeprefix("ABAP.")
    code = type_code(name)
    values = {"type": LONG_NAMES.get(code, code), "length": own.length, "decimals": own.decimals}
    if code not in _SIZED | _PACKED:
        builtin.settle_length("type", {"type": ""}, values, {})
    length = int(str(values["length"]))
    letter, size = _INTERNAL.get(code) or ("C", 0)
    if code in {"RAW", "LRAW"}:
        letter, size = "X", length
    elif code in {"DEC", "CURR", "QUAN"}:
        letter, size = "P", length // 2 + 1
    row = {"INTTYPE": letter, "INTLEN": padded(size or 2 * length), "DATATYPE": code}
    row |= {"LENG": padded(length), "DECIMALS": padded(str(values["decimals"]))}
    row |= {"MASK": f"  {code}", "DDTEXT": _LABEL.take(own.notes)}
    row["SHLPORIGIN"] = "T" * (code in {"DATS", "TIMS"})
    return row | ({"COMPTYPE": "R", "REFTYPE": "B"} if own.is_reference else {})
