"""The description and the attributes of an object that has source, in its metadata document."""

from collections.abc import Mapping

from attrs import frozen

from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.ops.documents.codec import Codec
from adt_core.ops.documents.dom import Tree
from adt_core.ops.documents.fields import ChoiceField, Switch, Text, Values
from adt_core.wire import xml

FIXED_POINT, OPTION = "fixPointArithmetic", "enhancementOption"


@frozen
class _Options(Text):
    """The places of a plug-in, parted by blanks."""

    def read(self, root: xml.Node) -> str:
        return " ".join(node["full_name"] for node in root.children(self.path))

    def check(self, name: str, value: object) -> str:
        return str(super().check(name, value)).strip().upper()


_PLUG_IN = {OPTION: _Options("contentSpecific/hookTechnology/hookImplementation", 255)}


@frozen
class _OnUnlessOff(Switch):
    def decode(self, stored: str) -> bool:
        return stored != "false"


_PROGRAM = {FIXED_POINT: _OnUnlessOff(f"@{FIXED_POINT}", default=True)}
_MODULE = {
    "processingType": ChoiceField(
        "@processingType",
        options=("normal", "rfc", "update"),
        aliases={"remote": "rfc"},
        default="normal",
    ),
    "updateTaskKind": ChoiceField(
        "@updateTaskKind",
        options=("startImmediate", "immediateStartNoRestart", "startDelayed", "collectiveRun"),
    ),
}


class PropertiesCodec(Codec):
    """The codec of every type that has source. Which fields it has depends on the type's row."""

    def __init__(self, ref: ObjectRef) -> None:
        super().__init__(ref)
        row = ref.type
        self.fields: Mapping[str, Text] = {  # type: ignore[misc]
            "description": Text("@adtcore:description", row.max_description),
            **(_PROGRAM if row.is_classic_program else {}),
            **(_MODULE if row.has_signature else {}),
            **(_PLUG_IN if row.is_hooked else {}),
        }

    def settle(self, old: Values, new: Values, given: Values) -> None:
        if new["description"] != old["description"]:
            self.need(new, "description")
        if old.get(OPTION) and new[OPTION] != old[OPTION]:
            raise InvalidInput(
                f"{self.ref} stays at {old[OPTION]}.", hint="Create another plug-in for that place."
            )
        if not given.keys() & _MODULE.keys() & new.keys():
            return
        is_implied = "processingType" not in given and new["processingType"] != "rfc"
        if given.get("updateTaskKind") and is_implied:  # A remote module would lose its callers.
            new["processingType"] = "update"
        if new["processingType"] == "update":
            new["updateTaskKind"] = new["updateTaskKind"] or "startImmediate"
        elif given.get("updateTaskKind"):
            raise InvalidInput("updateTaskKind goes with the processingType update only.")
        else:
            new["updateTaskKind"] = ""

    def skeleton(self) -> list[xml.Element]:
        return []

    def start(self, root: Tree, values: Values) -> None:
        """Leave the skeleton as it is: the fields are attributes of the root."""

    def write(self, root: Tree, old: Values, new: Values) -> None:
        for name, kind in self.fields.items():
            if new[name] == old[name]:
                continue
            if name == FIXED_POINT:
                root.set_foreign(
                    "abapsource", f"{xml.SAP}adt/abapsource", name, kind.encode(new[name])
                )
            elif new[name] or name == "description":
                root.set(kind.path, new[name])
            else:  # A choice has no empty value.
                root.unset(name)
