"""Tables, structures and appends: abapGit keeps the dictionary's rows, ADT shows DDL."""

from collections.abc import Iterator
from xml.etree import ElementTree as ET

from adt_testkit.simulator.abapgit.values import (
    Content,
    built_in,
    choice,
    code,
    flag,
    head,
    number,
    text,
)

_KINDS = {"TRANSP": "table", "INTTAB": "structure", "APPEND": "append"}
_CATEGORIES = {
    **dict.fromkeys(("", "0"), "NOT_CLASSIFIED"),
    "1": "NOT_EXTENSIBLE",
    "2": "EXTENSIBLE_CHARACTER",
    "3": "EXTENSIBLE_CHARACTER_NUMERIC",
    "4": "EXTENSIBLE_ANY",
}
_QUOTAS = {
    "QUOTA_MAX_FIELDS": "quotaMaximumFields",
    "QUOTA_MAX_BYTES": "quotaMaximumBytes",
    "QUOTA_SHARE_CUSTOMER": "quotaShareCustomer",
    "QUOTA_SHARE_PARTNER": "quotaSharePartner",
}
_MAINTENANCE = {"": "RESTRICTED", "X": "ALLOWED", "N": "NOT_ALLOWED"}
_WITH_DECIMALS = {"DEC", "CURR", "QUAN", "DF16_DEC", "DF34_DEC"}
_WITH_LENGTH = {"CHAR", "NUMC", "RAW", "UNIT", "LCHR", "LRAW", "STRING", "RAWSTRING", "SSTRING"}
_KEY_TYPES = {"KEY": "KEY", "REF": "NON_KEY", "TEXT": "TEXT_KEY"}
_CARDINALITIES = {"1": "1", "C": "0..1", "N": "1..*", "CN": "0..*"}
_FIELDS = "DD03P_TABLE/DD03P"


def table(values: ET.Element) -> Content:
    own = head(values, "DD02V")
    kind, name = choice(own, "TABCLASS", _KINDS), code(own, "TABNAME").lower()
    opening = f"define {kind} {name}"
    if kind == "append":
        opening = f"extend type {code(own, 'SQLTAB').lower()} with {name}"
    # An append is listed in its base, and fields that come from an include have a depth.
    fields = [
        each
        for each in values.findall(_FIELDS)
        if code(each, "FIELDNAME") != ".INCLU--AP" and not number(each, "ADMINFIELD")
    ]
    width = max((len(_label(each)) for each in fields if _name(each)), default=0)
    body = [f"  {line}" for each in fields for line in _component(values, each, width)]
    source = "\n".join([*_annotations(own, kind), f"{opening} {{", "", *body, "", "}"])
    return Content("TABL/DT" if kind == "table" else "TABL/DS", text(own, "DDTEXT"), source)


def _quoted(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def _annotations(own: ET.Element, kind: str) -> Iterator[str]:
    yield f"@EndUserText.label : {_quoted(text(own, 'DDTEXT'))}"
    yield f"@AbapCatalog.enhancement.category : #{choice(own, 'EXCLASS', _CATEGORIES)}"
    if suffix := code(own, "FIELD_SUFFIX"):
        yield f"@AbapCatalog.enhancement.fieldSuffix : {_quoted(suffix)}"
    for tag, annotation in _QUOTAS.items():
        if quota := number(own, tag):
            yield f"@AbapCatalog.enhancement.{annotation} : {quota}"
    if kind == "table":
        category = "GLOBAL_TEMPORARY" if flag(own, "IS_GTT") else "TRANSPARENT"
        yield f"@AbapCatalog.tableCategory : #{category}"
        yield f"@AbapCatalog.deliveryClass : #{code(own, 'CONTFLAG')}"
        yield f"@AbapCatalog.dataMaintenance : #{choice(own, 'MAINFLAG', _MAINTENANCE)}"


def _is_include(field: ET.Element) -> bool:
    return code(field, "FIELDNAME").startswith(".INCLU")


def _name(field: ET.Element) -> str:
    """An include has a name only as a group."""
    name = code(field, "GROUPNAME" if _is_include(field) else "FIELDNAME").lower()
    return f'"{name}"' if name.startswith("%") else name


def _label(field: ET.Element) -> str:
    return "key " * flag(field, "KEYFLAG") + _name(field)


def _component(values: ET.Element, field: ET.Element, width: int) -> list[str]:
    start = f"{_label(field):{width}} : " if _name(field) else _label(field)
    line = start + _type(field) + " not null" * flag(field, "NOTNULL")
    if _is_include(field):
        return [f"{line};"]
    name = code(field, "FIELDNAME")
    lines = [*_field_annotations(values, field)]
    clauses = []
    for key in _rows(values, "DD08V_TABLE/DD08V", name):
        lines += _key_annotations(key)
        clauses += _foreign_key(key, _rows(values, "DD05M_TABLE/DD05M", name))
    for search_help in _rows(values, "DD35V_TALE/DD35V", name):  # abapGit spells it so.
        clauses.append(f"  with value help {code(search_help, 'SHLPNAME').lower()}")
        parameters = (x for x in _rows(values, "DD36M/DD36M", name) if code(x, "SHTYPE") != "G")
        clauses += _conditions([*parameters], "SHLPFIELD", "SHTABLE", "SHFIELD")
    lines += [line, *clauses]
    return [*lines[:-1], f"{lines[-1]};"]


def _rows(values: ET.Element, path: str, field: str) -> list[ET.Element]:
    return [each for each in values.findall(path) if code(each, "FIELDNAME") == field]


def _type(field: ET.Element) -> str:
    if _is_include(field):
        suffix = code(field, "FIELDNAME").partition("-")[2].lower()
        return f"include {code(field, 'PRECFIELD').lower()}" + (suffix and f" with suffix {suffix}")
    reference = "reference to " * (code(field, "COMPTYPE") == "R")
    named = code(field, "ROLLNAME").lower()
    if named and code(field, "REFTYPE") != "B":
        return reference + named
    kind, length, decimals = built_in(field).values()
    kind = named.upper() or kind
    if not kind:
        raise ValueError(f"field {code(field, 'FIELDNAME')} has no type")
    sizes = f"({length},{decimals})" if kind in _WITH_DECIMALS else ""
    return f"{reference}abap.{kind.lower()}{f'({length})' if kind in _WITH_LENGTH else sizes}"


def _field_annotations(values: ET.Element, field: ET.Element) -> Iterator[str]:
    if text(field, "DDTEXT") and not code(field, "ROLLNAME"):
        yield f"@EndUserText.label : {_quoted(text(field, 'DDTEXT'))}"
    if flag(field, "LANGUFLAG"):
        yield "@AbapCatalog.textLanguage"
    if target := code(field, "REFFIELD"):
        # The file does not have the type behind a data element, so names have to tell.
        related = [field, *_rows(values, _FIELDS, target)]
        clues = " ".join([target, *(code(x, "DATATYPE") + code(x, "ROLLNAME") for x in related)])
        is_amount = any(clue in clues for clue in ("CURR", "CUKY", "WAER"))
        meaning = "amount.currencyCode" if is_amount else "quantity.unitOfMeasure"
        yield f"@Semantics.{meaning} : '{code(field, 'REFTABLE').lower()}.{target.lower()}'"


def _key_annotations(key: ET.Element) -> Iterator[str]:
    if label := text(key, "DDTEXT"):
        yield f"@AbapCatalog.foreignKey.label : {_quoted(label)}"
    if key_type := _KEY_TYPES.get(code(key, "FRKART")):
        yield f"@AbapCatalog.foreignKey.keyType : #{key_type}"
    yield f"@AbapCatalog.foreignKey.screenCheck : {'false' if flag(key, 'CHECKFLAG') else 'true'}"
    for tag, annotation in (("ARBGB", "messageClass"), ("MSGNR", "messageNumber")):
        if value := code(key, tag):
            yield f"@AbapCatalog.foreignKey.{annotation} : {_quoted(value)}"


def _foreign_key(key: ET.Element, columns: list[ET.Element]) -> list[str]:
    sides = [_CARDINALITIES.get(code(key, tag), "") for tag in ("CARD", "CARDLEFT")]
    cardinality = f"[{','.join(sides)}] " if all(sides) else ""
    bound = [each for each in columns if code(each, "FORTABLE") != "*"]
    return [
        f"  with foreign key {cardinality}{code(key, 'CHECKTABLE').lower()}",
        *_conditions(bound, "CHECKFIELD", "FORTABLE", "FORKEY"),
    ]


def _conditions(rows: list[ET.Element], left: str, table: str, field: str) -> list[str]:
    """In place of a table, a row may have a literal."""
    lines: list[str] = []
    for row in rows:
        right = text(row, table)
        if not right.startswith("'"):
            right = f"{right}.{code(row, field)}".lower()
        lines.append(f"{'and' if lines else 'where':>9} {code(row, left).lower()} = {right}")
    return lines
