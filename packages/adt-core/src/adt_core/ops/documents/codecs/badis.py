"""Enhancement implementations that implement BAdIs."""

import re
from collections.abc import Mapping
from typing import ClassVar

from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import ADT, ObjectRef, segment
from adt_core.ops.documents.codec import DESCRIPTION, Codec
from adt_core.ops.documents.codecs.dictionary import refer
from adt_core.ops.documents.dom import Tree
from adt_core.ops.documents.fields import Name, Switch, Text, Values, entries
from adt_core.wire import xml

_LIST = "badiImplementations"
_PLACE = f"contentSpecific/badiTechnology/{_LIST}"
_ATTRIBUTES = {
    "name": Name("@name"),
    "shortText": Text("@shortText", 255),
    "example": Switch("@example"),
    "default": Switch("@default"),
    "active": Switch("@active", default=True),
    "customizingLock": Text("@customizingLock", 1),
}
_ENTRY = {
    **_ATTRIBUTES,
    "badiDefinition": Name("badiDefinition@adtcore:name"),
    "implementingClass": Name("implementingClass@adtcore:name"),
}
_FILTER = "filterTree"
"""The filter values, as SAP's XML. They cannot be given, but an undo must bring them back."""
_DECLARATION = re.compile(r' xmlns:(?:xsi|enho|adtcore)="[^"]*"')
_DECLARED = (
    ' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
    f' xmlns:enho="{xml.SAP}{types.ENHANCEMENT.namespace}" xmlns:adtcore="{xml.SAP}adt/core"'
)


class BadiCodec(Codec):
    """The codec of an enhancement implementation (ENHO/XHB). Entries are merged by name."""

    row = types.ENHANCEMENT
    fields: ClassVar[Mapping[str, Text]] = {**DESCRIPTION, "enhancementSpot": Name("")}
    lists = (_LIST,)

    def read(self, root: xml.Node) -> Values:
        nodes = root.children(f"{_PLACE}/badiImplementation")
        used = root.children("contentCommon/usages/referencedObject/objectReference")
        spots = [node for node in used if node["adtcore:type"].startswith("ENHS/")]
        spots += [node.child("enhancementSpot") for node in nodes]
        found = [{key: kind.read(node) for key, kind in _ENTRY.items()} for node in nodes]
        return super().read(root) | {
            "enhancementSpot": spots[0]["adtcore:name"] if spots else "",
            _LIST: sorted(found, key=lambda entry: str(entry["name"])),
        }

    def read_markup(self, values: Values, body: bytes) -> None:
        by_name = {entry["name"]: entry for entry in values[_LIST]}
        for node in Tree.parse(body).at(_PLACE).children():
            for tree in node.children(_FILTER):
                by_name[node.get("name")][_FILTER] = _DECLARATION.sub("", tree.markup().markup)

    def settle(self, old: Values, new: Values, given: Values) -> None:
        if not new["enhancementSpot"]:
            raise InvalidInput(
                f"{self.ref} needs enhancementSpot and badiImplementations.",
                hint="For a source code plug-in, give enhancementOption and source instead.",
            )
        if old["enhancementSpot"] not in {"", new["enhancementSpot"]}:
            raise InvalidInput(
                f"{self.ref} stays with the enhancement spot {old['enhancementSpot']}.",
                hint="Create another enhancement implementation for the other spot.",
            )
        found, seen = {entry["name"]: entry for entry in old[_LIST]}, set()
        for index, entry in enumerate(entries(_LIST, given.get(_LIST, ()), [*_ENTRY, "delete"])):
            is_deletion = Switch("").check("delete", entry.pop("delete", False))
            own = {k: _ENTRY[k].check(f"{_LIST}[{index}].{k}", v) for k, v in entry.items()}
            if not (name := own.get("name")) or name in seen:
                raise InvalidInput(f"{_LIST}[{index}] needs a name of its own.")
            seen.add(name)
            if not is_deletion:
                found[name] = _changed(found.get(name), own)
            elif not found.pop(name, None):
                raise InvalidInput(f"{self.ref} has no implementation {name} to delete.")
        new[_LIST] = [found[name] for name in sorted(found)]

    def skeleton(self) -> list[xml.Element]:
        usage = xml.element(
            "enhcore:referencedObject",
            {
                "xmlns:enhcore": f"{xml.SAP}abapsource/enhancementscore",
                "enhcore:program_id": "R3TR",
                "enhcore:element_usage": "EXTO",
            },
            xml.element("enhcore:objectReference"),
            xml.element("enhcore:mainObjectReference"),
        )
        common = self.child("enho:contentCommon", xml.element("enho:usages", None, usage))
        return [common, self.child("enho:contentSpecific")]

    def start(self, root: Tree, values: Values) -> None:
        """Leave the implementations out. SAP refuses them here, and then keeps a broken object."""
        root.set("contentCommon@toolType", "BADI_IMPL")
        spot = "contentCommon/usages/referencedObject/objectReference"
        root.set(f"{spot}@adtcore:name", values["enhancementSpot"])
        root.set(f"{spot}@adtcore:type", "ENHS/XS")
        root.at(_PLACE)

    def write(self, root: Tree, old: Values, new: Values) -> None:
        super().write(root, old, new)
        if old[_LIST] == new[_LIST]:
            return
        holder, before = root.at(_PLACE), {entry["name"]: entry for entry in old[_LIST]}
        nodes = {node.get("name"): node for node in holder.children()}
        for entry in new[_LIST]:
            node = nodes.pop(entry["name"], None) or holder.add("badiImplementation")
            _fill(node, new["enhancementSpot"], before.get(entry["name"], {}), entry)
        for node in nodes.values():
            node.remove()


def _changed(entry: Values | None, given: Values) -> Values:
    new = (entry or {key: kind.default for key, kind in _ENTRY.items()}) | given
    for key in ("badiDefinition", "implementingClass"):
        if not new[key]:
            raise InvalidInput(f"The implementation {new['name']} needs {key}.")
    if entry and _FILTER in entry and entry["badiDefinition"] != new["badiDefinition"]:
        raise InvalidInput(
            f"The implementation {new['name']} has filter values for {entry['badiDefinition']}.",
            hint="Delete it and add another, or change it in SE19.",
        )
    return new


def _fill(node: Tree, spot: str, old: Values, new: Values) -> None:
    """Change what differs. The children of a new entry come in the schema's order."""
    changed = {key for key in new | old if new.get(key) != old.get(key)}
    for key, kind in _ATTRIBUTES.items():
        if key in changed:
            node.set(kind.path, kind.encode(new[key]))
    uri = f"{ADT}/enhancements/enhsxsb/{segment(spot)}"
    if not old:
        _name(node.at("enhancementSpot"), uri, "ENHS/XSB", spot)
    if "badiDefinition" in changed:
        badi = new["badiDefinition"]
        _name(
            node.at("badiDefinition"), f"{uri}#type=enhs%2fxb;name={segment(badi)}", "ENHS/XB", badi
        )
    if "implementingClass" in changed and new["implementingClass"]:
        refer(node.at("implementingClass"), ObjectRef(types.CLASS, new["implementingClass"]))
    if _FILTER in changed:
        node.clear(_FILTER)
        if _FILTER in new:
            node.add_markup(xml.Element(re.sub(r"^<[\w:]+", rf"\g<0>{_DECLARED}", new[_FILTER])))


def _name(node: Tree, uri: str, code: str, name: str) -> None:
    for attribute, value in {"uri": uri, "type": code, "name": name}.items():
        node.set(f"@adtcore:{attribute}", value)
