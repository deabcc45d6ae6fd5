"""Domains, data elements, table types, lock objects and message classes."""

from typing import Any

from attrs import frozen

from adt_core.ops.documents import builtin
from adt_core.ops.documents.fields import Values
from adt_core.services.sync._abapgit.format import (
    Code,
    DigitsElement,
    Each,
    Flag,
    Format,
    NameElement,
    NumberElement,
    TemplateScope,
    TypeFacts,
    ValueElement,
    code_of,
    language,
    load,
    own_name,
    padded,
    position,
)
from adt_core.services.sync._abapgit.markup import FileNode, Rows

LONG_NAMES = {
    "STRG": "STRING", "RSTR": "RAWSTRING", "SSTR": "SSTRING", "UTCL": "UTCLONG",
    "D16D": "DF16_DEC", "D16R": "DF16_RAW", "D16S": "DF16_SCL", "D16N": "DECFLOAT16",
    "D34D": "DF34_DEC", "D34R": "DF34_RAW", "D34S": "DF34_SCL", "D34N": "DECFLOAT34",
    "GGM1": "GEOM_EWKB",
}  # fmt: skip
"""The built-in types that ADT spells out, by the codes of SAP's tables."""

_DESCRIPTION = ValueElement("description", limit=60)
_LOCK_MODES = {mode: mode for mode in ("E", "S", "X", "")}
_SIGNED = frozenset({"INT2", "INT4", "INT8"})
_TO_CLASS, _TO_BUILT_IN = frozenset("CIO"), "B"


@frozen
class _DataType(ValueElement):
    def read(self, node: FileNode, tag: str) -> Any:
        return LONG_NAMES.get(node.name(tag), node.name(tag))

    def write(self, value: Any) -> str:
        return type_code(value)


def type_code(name: str) -> str:
    return code_of(LONG_NAMES, name) or name


def reference_kind(scope: TemplateScope, name: str, usual: str) -> str:
    """SAP's letter for what a reference points to."""
    facts = scope.subject.types.get(name)
    return {"DATA": "D", "OBJECT": "O", "ANY": "A"}.get(name) or (facts.kind if facts else usual)


DOMAIN = Format(
    template={
        "DD01V": {
            "DOMNAME": own_name,
            "DDLANGUAGE": language,
            "DATATYPE": _DataType("dataType"),
            "LENG": NumberElement("length"),
            "OUTPUTLEN": NumberElement("outputLength"),
            "DECIMALS": NumberElement("decimals"),
            "LOWERCASE": Flag("lowercase"),
            "SIGNFLAG": Flag("signExists"),
            "VALEXI": lambda scope: "X" if scope.values["fixedValues"] else "",
            "ENTITYTAB": NameElement("valueTable"),
            "CONVEXIT": NameElement("conversionExit"),
            "DDTEXT": _DESCRIPTION,
            "DOMMASTER": language,
            "OUTPUTSTYLE": DigitsElement("outputStyle", 2),
            "AMPMFORMAT": Flag("ampmFormat"),
        },
        "DD07V_TAB": Each(
            "fixedValues",
            "DD07V",
            ("DOMVALUE_L", "DOMVALUE_H"),
            {
                "VALPOS": position,
                "DDLANGUAGE": language,
                "DOMVALUE_L": ValueElement("low", limit=10),
                "DOMVALUE_H": ValueElement("high", limit=10),
                "DDTEXT": _DESCRIPTION,
            },
        ),
    },
    unseen="documentation",
)


def _element_kind(values: Values, file: FileNode) -> Values:
    own = file.at("DD04V")
    if own.name("REFKIND") != "R":
        kind = "domain" if values["typeName"] else "predefinedAbapType"
    elif own.name("REFTYPE") == _TO_BUILT_IN:
        kind = "refToPredefinedAbapType"
    else:
        kind = "refToClifType" if own.name("REFTYPE") in _TO_CLASS else "refToDictionaryType"
    if kind.endswith("AbapType"):
        data_type = _DataType("").read(own, "DATATYPE")
        return values | {"typeKind": kind, "typeName": "", "dataType": data_type}
    return values | {"typeKind": kind, "dataType": "", "length": 0, "decimals": 0}


def _output_length(scope: TemplateScope) -> str:
    values = scope.values
    is_signed = values["dataType"] in _SIGNED
    return padded(values["length"] and builtin.output_length(values | {"signExists": is_signed}))


def _element_reference(scope: TemplateScope) -> str:
    usual = {"refToClifType": "C", "refToDictionaryType": "E"}.get(scope.values["typeKind"])
    if usual:
        return reference_kind(scope, scope.values["typeName"], usual)
    return _TO_BUILT_IN if scope.values["typeKind"].startswith("ref") else ""


@frozen(kw_only=True)
class _UsesType(Format):
    """A format that says what kind of type the value `field` names."""

    field: str

    def used_types(self, text: str) -> list[str]:
        values = load(text)
        return [] if values.get("typeKind") == "domain" else [values[self.field]]


DATA_ELEMENT = _UsesType(
    field="typeName",
    template={
        "DD04V": {
            "ROLLNAME": own_name,
            "DDLANGUAGE": language,
            "DOMNAME": NameElement("typeName"),
            "MEMORYID": NameElement("setGetParameter"),
            "LOGFLAG": Flag("changeDocument"),
            "HEADLEN": NumberElement("headingLabelLength", 2),
            "SCRLEN1": NumberElement("shortLabelLength", 2),
            "SCRLEN2": NumberElement("mediumLabelLength", 2),
            "SCRLEN3": NumberElement("longLabelLength", 2),
            "DDTEXT": _DESCRIPTION,
            "REPTEXT": ValueElement("headingLabel", limit=55),
            "SCRTEXT_S": ValueElement("shortLabel", limit=10),
            "SCRTEXT_M": ValueElement("mediumLabel", limit=20),
            "SCRTEXT_L": ValueElement("longLabel", limit=40),
            "DTELMASTER": language,
            "SHLPNAME": NameElement("searchHelp"),
            "SHLPFIELD": NameElement("searchHelpParameter"),
            "DEFFDNAME": NameElement("defaultComponentName"),
            "DATATYPE": lambda scope: (
                type_code(scope.values["dataType"]) or ("REF" if _element_reference(scope) else "")
            ),
            "LENG": NumberElement("length"),
            "DECIMALS": NumberElement("decimals"),
            "OUTPUTLEN": _output_length,
            "REFKIND": lambda scope: {"dom": "D", "ref": "R"}.get(scope.values["typeKind"][:3]),
            "REFTYPE": _element_reference,
            "LTRFLDDIS": Flag("leftToRightDirection"),
            "BIDICTRLC": Flag("deactivateBidiFiltering"),
            "NOHISTORY": Flag("deactivateInputHistory"),
        }
    },
    settle=_element_kind,
    unseen="documentation",
)


def _row_kind(values: Values, file: FileNode) -> Values:
    own = file.at("DD40V")
    name, target = own.name("ROWTYPE"), own.name("REFTYPE")
    if own.name("TTYPKIND") == "R":
        kind = "rangeTypeOnDataelement" if name else "rangeTypeOnPredefinedType"
    elif own.name("ROWKIND") != "R":
        kind = "dictionaryType" if name else "predefinedAbapType"
    elif target == _TO_BUILT_IN:
        kind = "refToPredefinedAbapType"
    else:
        kind = "refToClassOrInterfaceType" if target in _TO_CLASS else "refToDictionaryType"
    is_built_in = "redefined" in kind
    keys = [row for row in file.at("DD42V").children if not row["SECKEYNAME"]]
    keys.sort(key=lambda row: row.number("KEYFDPOS"))
    return values | {
        "rowTypeKind": kind,
        "rowType": _DataType("").read(own, "DATATYPE") if is_built_in else name,
        "length": own.number("LENG") if is_built_in else 0,
        "decimals": own.number("DECIMALS") if is_built_in else 0,
        "keyComponents": [
            row.name("KEYFIELD") for row in keys if values["keyDefinition"] == "keyComponents"
        ],
    }


def _row(scope: TemplateScope) -> dict[str, str]:
    """The elements that describe a table type's row."""
    values = scope.values
    kind, name = values["rowTypeKind"], values["rowType"]
    row = {"ROWKIND": "R"} if kind.startswith("ref") else {}
    if "redefined" in kind:
        facts = TypeFacts(data_type=name, length=values["length"], decimals=values["decimals"])
        row |= {"REFTYPE": _TO_BUILT_IN} if row else {}
    elif row:
        target = reference_kind(scope, name, "C" if "Class" in kind else "E")
        return row | {"ROWTYPE": name, "DATATYPE": "REF", "REFTYPE": target}
    else:
        facts = scope.subject.types.get(name, TypeFacts(kind="E" if "range" in kind else "S"))
        row = {"ROWTYPE": name, "ROWKIND": facts.kind}
    return row | {
        "DATATYPE": {"S": "STRU", "L": "TTYP"}.get(facts.kind, type_code(facts.data_type)),
        "LENG": padded(facts.length),
        "DECIMALS": padded(facts.decimals),
    }


def _components(scope: TemplateScope, name: str, depth: int = 0) -> list[str]:
    """The components of a structure, each followed by its own."""
    facts, lines = scope.subject.types.get(name, TypeFacts()), []
    for own, named in facts.fields if depth < 10 else ():
        inner = _components(scope, named, depth + 1)
        lines += [own, *(f"{own}-{each}" for each in inner)] if own else inner
    return lines


def _key_rows(scope: TemplateScope) -> Rows:
    lines = _components(scope, scope.values["rowType"])
    rows = [
        {
            "TYPENAME": own_name(scope),
            "SECKEYNAME": "",
            "KEYFDPOS": padded(number, 4),
            "ROWTYPEPOS": padded(lines.index(name) + 1 if name in lines else number, 4),
            "KEYFIELD": name,
        }
        for number, name in enumerate(scope.values["keyComponents"], 1)
    ]
    return Rows("DD42V", rows, ("SECKEYNAME", "KEYFIELD"))


def _of_row(*tags: str) -> dict[str, Any]:
    return {tag: lambda scope, tag=tag: _row(scope).get(tag) for tag in tags}


_ACCESS = {"T": "standard", "S": "sorted", "H": "hashed", "I": "index", "A": "notSpecified"}
_KEYS = {"D": "standard", "T": "rowType", "K": "keyComponents", "N": "empty", "G": "notSpecified"}
TABLE_TYPE = _UsesType(
    field="rowType",
    template={
        "DD40V": {
            "TYPENAME": own_name,
            "DDLANGUAGE": language,
            **_of_row("ROWTYPE", "ROWKIND", "DATATYPE", "LENG", "DECIMALS"),
            "ACCESSMODE": Code("accessType", _ACCESS | {"": "standard"}),
            "KEYDEF": Code("keyDefinition", _KEYS | {"": "standard"}),
            "KEYKIND": Code(
                "keyKind", {"N": "nonUnique", "U": "unique", "G": "notSpecified", "": "nonUnique"}
            ),
            "KEYFDCOUNT": lambda scope: padded(len(scope.values["keyComponents"]), 4),
            "DDTEXT": _DESCRIPTION,
            "TTYPKIND": lambda scope: "R" if "range" in scope.values["rowTypeKind"] else "",
            "RANGE_CTYP": NameElement("rangeType"),
            **_of_row("REFTYPE"),
            "ALIAS": NameElement("keyAlias"),
        },
        "DD42V": _key_rows,
    },
    settle=_row_kind,
    unseen="secondary keys, documentation",
)


def _locked(values: Values, file: FileNode) -> Values:
    modes = {
        row.name("TABNAME"): row.choice("ENQMODE", _LOCK_MODES)
        for row in file.at("DD26E_TABLE").children
    }
    parameters = [
        {
            "parameterWanted": row.name("VIEWFIELD") != "*",
            "parameterName": row.name("VIEWFIELD").replace("*", row.name("FIELDNAME")),
            "tableName": row.name("TABNAME"),
            "fieldName": row.name("FIELDNAME"),
        }
        for row in file.at("DD27P_TABLE").children
    ]
    return values | {
        "lockMode": modes.pop(values["primaryTable"], "E"),
        "secondaryTables": [{"tableName": name, "lockMode": mode} for name, mode in modes.items()],
        "lockParameters": parameters,
    }


def _lock_modes(scope: TemplateScope) -> dict[str, str]:
    values = scope.values
    others = {each["tableName"]: each["lockMode"] for each in values["secondaryTables"]}
    return {values["primaryTable"]: values["lockMode"], **others}


def _locked_tables(scope: TemplateScope) -> Rows:
    rows = [
        {
            "VIEWNAME": own_name(scope),
            "TABNAME": name,
            "TABPOS": padded(number, 4),
            "FORTABNAME": name if number == 1 else "",
            "ENQMODE": mode,
        }
        for number, (name, mode) in enumerate(_lock_modes(scope).items(), 1)
    ]
    return Rows("DD26E", rows, ("TABNAME",))


def _lock_parameters(scope: TemplateScope) -> Rows:
    rows = [
        {
            "VIEWNAME": own_name(scope),
            "OBJPOS": padded(number, 4),
            "VIEWFIELD": each["parameterName"] if each["parameterWanted"] else "*",
            "TABNAME": each["tableName"],
            "FIELDNAME": each["fieldName"],
            "KEYFLAG": "X",
            "ENQMODE": _lock_modes(scope).get(each["tableName"]),
        }
        for number, each in enumerate(scope.values["lockParameters"], 1)
    ]
    return Rows("DD27P", rows, ("TABNAME", "FIELDNAME"))


LOCK_OBJECT = Format(
    template={
        "DD25V": {
            "VIEWNAME": own_name,
            "DDLANGUAGE": language,
            "AGGTYPE": "E",
            "ROOTTAB": NameElement("primaryTable"),
            "DDTEXT": _DESCRIPTION,
        },
        "DD26E_TABLE": _locked_tables,
        "DD27P_TABLE": _lock_parameters,
    },
    settle=_locked,
    unseen="how secondary tables are joined",
)

MESSAGE_CLASS = Format(
    template={
        "T100A": {"ARBGB": own_name, "MASTERLANG": language, "STEXT": _DESCRIPTION},
        "T100": Each(
            "messages",
            "T100",
            ("MSGNR",),
            {
                "SPRSL": language,
                "ARBGB": own_name,
                "MSGNR": NameElement("number"),
                "TEXT": ValueElement("shortText", limit=73),
            },
            is_sorted=True,
        ),
    },
    entry_defaults={"selfExplanatory": True},
    unseen="long texts",
)
