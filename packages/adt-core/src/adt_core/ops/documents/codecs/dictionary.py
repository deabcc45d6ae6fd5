"""Domains, data elements and table types."""

from collections.abc import Mapping
from typing import ClassVar

from adt_core.abap.text import width
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops.documents import builtin
from adt_core.ops.documents.codec import DESCRIPTION, Codec, empty
from adt_core.ops.documents.dom import Tree
from adt_core.ops.documents.fields import (
    ChoiceField,
    Digits,
    Name,
    Number,
    Switch,
    Text,
    Values,
    entries,
)
from adt_core.wire import xml

_VALUES = "content/valueInformation"
_FIXED_VALUE = {"low": Text("low", 10), "high": Text("high", 10), "description": Text("text", 60)}
_LABELS = {"short": 10, "medium": 20, "long": 40, "heading": 55}
_PREDEFINED = {"predefinedAbapType", "refToPredefinedAbapType", "rangeTypeOnPredefinedType"}


class DomainCodec(Codec):
    """The codec of a domain (DOMA)."""

    row = types.DOMAIN
    fields: ClassVar[Mapping[str, Text]] = {
        **DESCRIPTION,
        "dataType": builtin.data_type("content/typeInformation/datatype"),
        "length": Number("content/typeInformation/length", 6),
        "decimals": Number("content/typeInformation/decimals", 6),
        "outputLength": Number("content/outputInformation/length", 6),
        "outputStyle": Digits("content/outputInformation/style", 2, default="00"),
        "conversionExit": Name("content/outputInformation/conversionExit", 5),
        "signExists": Switch("content/outputInformation/signExists"),
        "lowercase": Switch("content/outputInformation/lowercase"),
        "ampmFormat": Switch("content/outputInformation/ampmFormat"),
        "valueTable": Name(f"{_VALUES}/valueTableRef@adtcore:name"),
    }
    lists = ("fixedValues",)

    def read(self, root: xml.Node) -> Values:
        found = [
            {name: kind.read(node) for name, kind in _FIXED_VALUE.items()}
            for node in root.children(f"{_VALUES}/fixValues/fixValue")
        ]
        return super().read(root) | {"fixedValues": found}

    def settle(self, old: Values, new: Values, given: Values) -> None:
        self.need(new, "dataType")
        builtin.settle_length("dataType", old, new, given)
        usual = old["outputLength"] in {old["length"], builtin.output_length(old)}
        moved = builtin.output_length(new) != builtin.output_length(old)
        if "outputLength" not in given and usual and moved:
            new["outputLength"] = builtin.output_length(new)
        if "fixedValues" in given:
            new["fixedValues"] = _fixed_values(given["fixedValues"], old["fixedValues"])
        if {"fixedValues", "length"} & given.keys() and new["dataType"] in {"CHAR", "NUMC"}:
            for entry in new["fixedValues"]:
                if width(longer := max(entry["low"], entry["high"], key=width)) > new["length"]:
                    raise InvalidInput(
                        f"The fixed value {longer!r} does not fit into length {new['length']}."
                    )

    def skeleton(self) -> list[xml.Element]:
        values = xml.element(
            "doma:valueInformation",
            None,
            xml.element("doma:appendExists", None, "false"),
            xml.element("doma:fixValues"),
        )
        parts = empty("doma", "typeInformation outputInformation")
        return [self.child("doma:content", *parts, values)]

    def write(self, root: Tree, old: Values, new: Values) -> None:
        super().write(root, old | {"valueTable": new["valueTable"]}, new)
        values = root.at(_VALUES)
        if new["valueTable"] != old.get("valueTable", ""):
            values.clear("valueTableRef")
            if new["valueTable"]:
                table = ObjectRef(types.TABLE, new["valueTable"])
                refer(values.add("valueTableRef", before=values.at("appendExists")), table)
        if new["fixedValues"] != old.get("fixedValues"):
            values.at("fixValues").clear("fixValue")
            for position, entry in enumerate(new["fixedValues"], 1):
                node = values.at("fixValues").add("fixValue")
                node.set("position", f"{position:04}")
                for name, kind in _FIXED_VALUE.items():
                    node.set(kind.path, entry[name])


def _fixed_values(given: object, old: list[Values]) -> list[Values]:
    """Check a new list of fixed values. A value that stays keeps its text unless given one."""
    texts = {(entry["low"], entry["high"]): entry["description"] for entry in old}
    found: dict[tuple[str, str], Values] = {}
    for index, entry in enumerate(entries("fixedValues", given, list(_FIXED_VALUE))):
        value = {
            name: kind.check(f"fixedValues[{index}].{name}", entry.get(name, ""))
            for name, kind in _FIXED_VALUE.items()
        }
        key = (value["low"], value["high"])
        if key in found:
            raise InvalidInput(f"The fixed value {value['low']!r} is given twice.")
        found[key] = (
            value if "description" in entry else value | {"description": texts.get(key, "")}
        )
    return list(found.values())


def refer(node: Tree, ref: ObjectRef) -> None:
    for name, value in {"uri": ref.uri, "type": ref.type.code, "name": ref.name}.items():
        node.set(f"@adtcore:{name}", value)


class DataElementCodec(Codec):
    """The codec of a data element (DTEL). What SAP copies from the domain is left blank."""

    row = types.DATA_ELEMENT
    fields: ClassVar[Mapping[str, Text]] = {
        **DESCRIPTION,
        "typeKind": ChoiceField(
            "dataElement/typeKind",
            options=(
                *("domain", "predefinedAbapType"),
                *("refToPredefinedAbapType", "refToDictionaryType", "refToClifType"),
            ),
            aliases={"builtin": "predefinedAbapType"},
        ),
        "typeName": Name("dataElement/typeName"),
        "dataType": builtin.data_type("dataElement/dataType"),
        "length": Number("dataElement/dataTypeLength", 6),
        "decimals": Number("dataElement/dataTypeDecimals", 6),
        **{
            name: kind
            for size, limit in _LABELS.items()
            for name, kind in {
                f"{size}Label": Text(f"dataElement/{size}FieldLabel", limit),
                f"{size}LabelLength": Number(f"dataElement/{size}FieldLength", 2, default=limit),
            }.items()
        },
        "searchHelp": Name("dataElement/searchHelp"),
        "searchHelpParameter": Name("dataElement/searchHelpParameter"),
        "setGetParameter": Name("dataElement/setGetParameter", 20),
        "defaultComponentName": Name("dataElement/defaultComponentName"),
        "deactivateInputHistory": Switch("dataElement/deactivateInputHistory"),
        "changeDocument": Switch("dataElement/changeDocument"),
        "leftToRightDirection": Switch("dataElement/leftToRightDirection"),
        "deactivateBidiFiltering": Switch("dataElement/deactivateBIDIFiltering"),
    }
    inputs = ("domainName",)
    _DERIVED: ClassVar[Values] = {"dataType": "", "length": 0, "decimals": 0}

    def read(self, root: xml.Node) -> Values:
        values = super().read(root)
        return values if values["typeKind"] in _PREDEFINED else values | self._DERIVED

    def settle(self, old: Values, new: Values, given: Values) -> None:
        if domain := Name("").check("domainName", given.get("domainName", "")):
            if given.get("typeName") and new["typeName"] != domain:
                raise InvalidInput("typeName and domainName differ. Give one of them.")
            new["typeName"] = domain
        named = domain or given.get("typeName")
        if "typeKind" not in given:
            if domain or (named and old["typeKind"] in {"", *_PREDEFINED}):
                new["typeKind"] = "domain"
            elif given.get("dataType") and not named and old["typeKind"] not in _PREDEFINED:
                new["typeKind"] = "predefinedAbapType"
        self._settle_type(old, new, given)
        for size, limit in _LABELS.items():
            if width(new[f"{size}Label"]) > new[f"{size}LabelLength"] and f"{size}Label" in given:
                new[f"{size}LabelLength"] = limit

    def _settle_type(self, old: Values, new: Values, given: Values) -> None:
        if not new["typeKind"]:
            raise InvalidInput(f"{self.ref} needs typeName, which is its domain, or dataType.")
        if new["typeKind"] in _PREDEFINED:
            if old["typeKind"] != new["typeKind"]:
                new["typeName"] = ""
            if given.get("typeName") and not new["dataType"]:
                new["dataType"] = self.fields["dataType"].check("typeName", given["typeName"])
            self.need(new, "dataType")
            builtin.settle_length("dataType", old, new, given)
            return
        self.need(new, "typeName")
        # Beside a type's name they only repeat what it says; alone they would be lost.
        if not {"typeName", "domainName"} & given.keys() and any(map(given.get, self._DERIVED)):
            raise InvalidInput(
                f"{self.ref} takes its data type and length from {new['typeName']}.",
                hint="Change that, or give dataType and length to detach the data element.",
            )
        new.update(self._DERIVED)

    def skeleton(self) -> list[xml.Element]:
        content = empty("dtel", "typeKind typeName dataType dataTypeLength dataTypeDecimals")
        for size, limit in _LABELS.items():
            content += empty("dtel", f"{size}FieldLabel {size}FieldLength")
            content.append(xml.element(f"dtel:{size}FieldMaxLength", None, str(limit)))
        return [self.child("dtel:dataElement", *content, namespace="adt/dictionary/dataelements")]


class TableTypeCodec(Codec):
    """The codec of a table type. `rowType` is a built-in type or a name, as `rowTypeKind` says."""

    row = types.TABLE_TYPE
    _BUILTIN = builtin.data_type("rowType/builtInType/dataType")
    fields: ClassVar[Mapping[str, Text]] = {
        **DESCRIPTION,
        "rowTypeKind": ChoiceField(
            "rowType/typeKind",
            options=(
                *("dictionaryType", "predefinedAbapType", "refToPredefinedAbapType"),
                *("refToDictionaryType", "refToClassOrInterfaceType"),
                *("rangeTypeOnPredefinedType", "rangeTypeOnDataelement"),
            ),
            aliases={"builtin": "predefinedAbapType", "structure": "dictionaryType"},
        ),
        "rowType": Name(""),
        "length": Number("rowType/builtInType/length", 6),
        "decimals": Number("rowType/builtInType/decimals", 6),
        "rangeType": Name("rowType/rangeType"),
        "initialRowCount": Number("initialRowCount", 5),
        "accessType": ChoiceField(
            "accessType",
            options=("standard", "sorted", "hashed", "index", "notSpecified"),
            default="standard",
        ),
        "keyDefinition": ChoiceField(
            "primaryKey/definition",
            options=("standard", "rowType", "keyComponents", "empty", "notSpecified"),
            default="standard",
        ),
        "keyKind": ChoiceField(
            "primaryKey/kind", options=("nonUnique", "unique", "notSpecified"), default="nonUnique"
        ),
        "keyAlias": Name("primaryKey/alias"),
        "secondaryKeys": ChoiceField(
            "secondaryKeys/allowed",
            options=("allowed", "notAllowed", "notSpecified"),
            default="notSpecified",
        ),
    }
    lists = ("keyComponents",)

    def read(self, root: xml.Node) -> Values:
        values = super().read(root)
        if values["rowTypeKind"] in _PREDEFINED:
            values["rowType"] = self._BUILTIN.read(root) or root.text("rowType/typeName").strip()
        else:
            values |= {"rowType": root.text("rowType/typeName").strip(), "length": 0, "decimals": 0}
        keys = [node["name"] for node in root.children("primaryKey/components/component")]
        return values | {"keyComponents": keys}

    def settle(self, old: Values, new: Values, given: Values) -> None:
        self.need(new, "rowType")
        known = self._BUILTIN.find(new["rowType"])
        is_plain = old["rowTypeKind"] in {"", "dictionaryType", "predefinedAbapType"}
        if "rowTypeKind" not in given and new["rowType"] != old["rowType"] and is_plain:
            new["rowTypeKind"] = "predefinedAbapType" if known else "dictionaryType"
        if new["rowTypeKind"] not in _PREDEFINED:
            if given.get("length") or given.get("decimals"):
                raise InvalidInput(f"The row type {new['rowType']} has its own length.")
            new |= {"length": 0, "decimals": 0}
        elif {"rowType", "rowTypeKind", "length", "decimals"} & given.keys():
            if new["rowTypeKind"] == "predefinedAbapType" or known:
                new["rowType"] = self._BUILTIN.check("rowType", new["rowType"])
            builtin.settle_length("rowType", old, new, given)
        self._settle_key(new, given)

    def _settle_key(self, new: Values, given: Values) -> None:
        if "keyComponents" in given:
            names = given["keyComponents"]
            if not isinstance(names, list | tuple):
                raise InvalidInput("keyComponents must be a list of names.")
            new["keyComponents"] = [Name("").check("keyComponents", name) for name in names]
            if "keyDefinition" not in given:
                new["keyDefinition"] = "keyComponents" if names else "standard"
        if new["keyDefinition"] != "keyComponents" and "keyDefinition" in given:
            if given.get("keyComponents"):
                raise InvalidInput("keyComponents need the keyDefinition keyComponents.")
            new["keyComponents"] = []
        elif "keyDefinition" in given:
            self.need(new, "keyComponents")
        only = {"standard": "nonUnique", "hashed": "unique"}.get(new["accessType"])
        if only and {"accessType", "keyKind"} & given.keys():
            if "keyKind" in given and new["keyKind"] != only:
                raise InvalidInput(f"The key of a {new['accessType']} table is always {only}.")
            new["keyKind"] = only

    def skeleton(self) -> list[xml.Element]:
        inner = xml.element("ttyp:builtInType", None, *empty("ttyp", "dataType length decimals"))
        row = [*empty("ttyp", "typeKind typeName"), inner, *empty("ttyp", "rangeType")]
        return [
            self.child("ttyp:rowType", *row),
            self.child("ttyp:initialRowCount"),
            self.child("ttyp:accessType"),
            self.child("ttyp:primaryKey", *empty("ttyp", "definition kind components alias")),
            self.child("ttyp:secondaryKeys"),
        ]

    def write(self, root: Tree, old: Values, new: Values) -> None:
        super().write(root, old, new)
        if any(new[name] != old.get(name) for name in ("rowType", "rowTypeKind")):
            is_builtin = new["rowTypeKind"] in _PREDEFINED and self._BUILTIN.find(new["rowType"])
            other = "STRU" if new["rowTypeKind"] == "dictionaryType" else ""
            root.set("rowType/typeName", "" if is_builtin else new["rowType"])
            root.set(self._BUILTIN.path, new["rowType"] if is_builtin else other)
        if new["keyComponents"] != old.get("keyComponents"):
            components = root.at("primaryKey/components")
            components.clear("component")
            for name in new["keyComponents"]:
                components.add("component").set("@name", name)

    def extras(self, root: Tree) -> dict[str, Tree]:
        keys = root.at("secondaryKeys").children("secondaryKey")
        return {f"secondary key {key.get('identifier')}": key for key in keys}

    def add_extra(self, root: Tree, extra: Tree) -> None:
        root.at("secondaryKeys").add_copy(extra)
