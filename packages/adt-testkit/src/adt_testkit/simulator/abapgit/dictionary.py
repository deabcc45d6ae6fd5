"""Domains, data elements, table types and lock objects."""

from typing import Any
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

_LABELS = {
    "short": ("SCRTEXT_S", "SCRLEN1"),
    "medium": ("SCRTEXT_M", "SCRLEN2"),
    "long": ("SCRTEXT_L", "SCRLEN3"),
    "heading": ("REPTEXT", "HEADLEN"),
}
_REFERENCES = {
    "B": "refToPredefinedAbapType",
    **dict.fromkeys("CIO", "refToClassOrInterfaceType"),
    **dict.fromkeys(("", *"DELS"), "refToDictionaryType"),
}
_ACCESS = {"T": "standard", "S": "sorted", "H": "hashed", "I": "index", "A": "notSpecified"}
_KEYS = {"D": "standard", "T": "rowType", "K": "keyComponents", "N": "empty", "G": "notSpecified"}
_KEY_KINDS = {"U": "unique", "N": "nonUnique", "G": "notSpecified"}
_FURTHER_KEYS = {"": "notSpecified", "X": "allowed", "N": "notAllowed"}


def domain(values: ET.Element) -> Content:
    own = head(values, "DD01V")
    fields = {
        **built_in(own),
        "output_length": number(own, "OUTPUTLEN"),
        "style": number(own, "OUTPUTSTYLE"),
        "conversion_exit": code(own, "CONVEXIT"),
        "sign_exists": flag(own, "SIGNFLAG"),
        "lowercase": flag(own, "LOWERCASE"),
        "ampm_format": flag(own, "AMPMFORMAT"),
        "value_table": code(own, "ENTITYTAB"),
        "fixed_values": [fixed_value(each) for each in values.findall("DD07V_TAB/DD07V")],
    }
    return Content("DOMA", text(own, "DDTEXT"), fields=fields)


def fixed_value(node: ET.Element) -> dict[str, str]:
    low, high = text(node, "DOMVALUE_L"), text(node, "DOMVALUE_H")
    return {"low": low, "high": high, "text": text(node, "DDTEXT")}


def data_element(values: ET.Element) -> Content:
    own = head(values, "DD04V")
    kind = "domain" if code(own, "DOMNAME") else "predefinedAbapType"
    fields = {
        "type_kind": choice(own, "REFTYPE", _REFERENCES) if code(own, "REFKIND") == "R" else kind,
        "type_name": code(own, "DOMNAME"),
        **built_in(own),
        **labels(own),
        **{f"{size}_length": number(own, tag) for size, (_, tag) in _LABELS.items()},
        "search_help": code(own, "SHLPNAME"),
        "search_help_parameter": code(own, "SHLPFIELD"),
        "set_get_parameter": code(own, "MEMORYID"),
        "default_component_name": code(own, "DEFFDNAME"),
        "deactivate_input_history": flag(own, "NOHISTORY"),
        "change_document": flag(own, "LOGFLAG"),
        "left_to_right": flag(own, "LTRFLDDIS"),
        "deactivate_bidi_filtering": flag(own, "BIDICTRLC"),
    }
    return Content("DTEL", text(own, "DDTEXT"), fields=fields)


def labels(node: ET.Element) -> dict[str, str]:
    return {f"{size}_label": text(node, tag) for size, (tag, _) in _LABELS.items()}


def table_type(values: ET.Element) -> Content:
    own = head(values, "DD40V")
    primary = (each for each in values.findall("DD42V/DD42V") if not code(each, "SECKEYNAME"))
    fields = {
        **_row_type(own),
        "initial_row_count": number(own, "OCCURS"),
        "access_type": choice(own, "ACCESSMODE", _ACCESS),
        "key_definition": choice(own, "KEYDEF", _KEYS),
        "key_kind": choice(own, "KEYKIND", _KEY_KINDS),
        "key_components": [{"name": code(each, "KEYFIELD")} for each in primary],
        "key_alias": code(own, "ALIAS"),
        "secondary_keys": _FURTHER_KEYS.get(code(own, "FURTHER_SECKEY"), "notSpecified"),
    }
    return Content("TTYP", text(own, "DDTEXT"), fields=fields)


def _row_type(own: ET.Element) -> dict[str, Any]:
    name = code(own, "ROWTYPE")
    if code(own, "TTYPKIND") == "R":
        element = code(own, "RANGE_CTYP")
        kind = "rangeTypeOnDataelement" if element else "rangeTypeOnPredefinedType"
        return {"type_kind": kind, "type_name": element, "range_type": name, **built_in(own, "CT")}
    kind = "dictionaryType" if name else "predefinedAbapType"
    if code(own, "ROWKIND") == "R":
        kind = choice(own, "REFTYPE", _REFERENCES)
    return {"type_kind": kind, "type_name": name, **built_in(own)}


def lock_object(values: ET.Element) -> Content:
    own = head(values, "DD25V")
    root = code(own, "ROOTTAB")
    modes = {code(x, "TABNAME"): code(x, "ENQMODE") for x in values.findall("DD26E_TABLE/DD26E")}
    fields = {
        "allow_rfc": flag(own, "RFCENABLE"),
        "table": root,
        "mode": modes.pop(root, "E"),
        "secondary_tables": [{"table": name, "mode": mode} for name, mode in modes.items()],
        "parameters": [
            {
                "wanted": flag(each, "KEYFLAG"),
                "name": code(each, "VIEWFIELD"),
                "table": code(each, "TABNAME"),
                "field": code(each, "FIELDNAME"),
            }
            for each in values.findall("DD27P_TABLE/DD27P")
        ],
    }
    return Content("ENQU", text(own, "DDTEXT"), fields=fields)
