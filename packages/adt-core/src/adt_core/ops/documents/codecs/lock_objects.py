"""Lock objects."""

from collections.abc import Mapping
from typing import ClassVar

from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.ops.documents.codec import DESCRIPTION, Codec, empty
from adt_core.ops.documents.dom import Tree
from adt_core.ops.documents.fields import ChoiceField, Name, Switch, Text, Values, entries
from adt_core.wire import xml


def _mode(path: str) -> ChoiceField:
    """A table that only links two others has none."""
    return ChoiceField(path, options=("E", "S", "X"), aliases={"": "", "none": ""}, default="E")


# For each list: the element of an entry, and its values in the schema's order.
_LISTS: Mapping[str, tuple[str, Mapping[str, Text]]] = {
    "secondaryTables": (
        "secondaryTable",
        {"tableName": Name("tableName"), "lockMode": _mode("lockMode")},
    ),
    "lockParameters": (
        "lockParameter",
        {
            "parameterWanted": Switch("parameterWanted", default=True),
            "parameterName": Name("parameterName"),
            "tableName": Name("tableName"),
            "fieldName": Name("fieldName"),
        },
    ),
}
_NO_PARAMETERS = (
    "Give lockParameters, with a tableName and a fieldName for each key field. Without them, SAP"
    " would generate lock modules that take no key."
)


class LockObjectCodec(Codec):
    """The codec of a lock object (ENQU). Its first activation derives missing parameters."""

    row = types.LOCK_OBJECT
    fields: ClassVar[Mapping[str, Text]] = {
        **DESCRIPTION,
        "allowRFC": Switch("content/allowRFC"),
        "primaryTable": Name("content/primaryTable/tableName"),
        "lockMode": _mode("content/primaryTable/lockMode"),
    }
    lists = tuple(_LISTS)

    def read(self, root: xml.Node) -> Values:
        return super().read(root) | {
            name: [
                {key: kind.read(node) for key, kind in kinds.items()}
                for node in root.children(f"content/{name}/{element}")
            ]
            for name, (element, kinds) in _LISTS.items()
        }

    def is_completion(self, sent: Values, stored: Values) -> bool:
        return sent == stored | {"lockParameters": []} and all(
            each["parameterWanted"] and each["parameterName"] == each["fieldName"]
            for each in stored["lockParameters"]
            if each["tableName"] == stored["primaryTable"]
        )

    def settle(self, old: Values, new: Values, given: Values) -> None:
        self.need(new, "primaryTable")
        if not (old["primaryTable"] or self.ref.name.rpartition("/")[2].startswith("E")):
            raise InvalidInput(f"The name of a lock object starts with E: use E{self.ref.name}.")
        for name in self.lists:
            if given.get(name):
                listed = entries(name, given[name], list(_LISTS[name][1]))
                new[name] = [_entry(name, n, entry, new) for n, entry in enumerate(listed)]
        tables = _tables(new)
        if len(set(tables)) < len(tables):
            raise InvalidInput(f"{self.ref} names a table twice.")
        if old["primaryTable"] and tables != _tables(old) and not given.get("lockParameters"):
            raise InvalidInput(f"The tables of {self.ref} would change.", hint=_NO_PARAMETERS)
        for each in new["lockParameters"]:
            if each["tableName"] not in tables:
                raise InvalidInput(
                    f"lockParameters names {each['tableName']}, which is not locked."
                )

    def skeleton(self) -> list[xml.Element]:
        content = empty("enqu", "allowRFC primaryTable secondaryTables lockParameters")
        return [self.child("enqu:content", *content)]

    def write(self, root: Tree, old: Values, new: Values) -> None:
        if old and not new["lockParameters"]:
            raise InvalidInput(
                f"{self.ref} cannot be saved without parameters. A new one gets them when it is"
                " activated.",
                hint=_NO_PARAMETERS,
            )
        super().write(root, old, new)
        for name, (element, kinds) in _LISTS.items():
            if new[name] != old.get(name):
                holder = root.at(f"content/{name}")
                holder.clear()
                for entry in new[name]:
                    node = holder.add(element)
                    for key, kind in kinds.items():
                        node.set(kind.path, kind.encode(entry[key]))


def _tables(values: Values) -> list[str]:
    return [values["primaryTable"], *(each["tableName"] for each in values["secondaryTables"])]


def _entry(name: str, index: int, given: Values, lock: Values) -> Values:
    """A checked entry. A parameter is by default of the primary table, and named like its field."""
    if name == "lockParameters":
        given = {
            "tableName": lock["primaryTable"],
            "parameterName": given.get("fieldName", ""),
        } | given
    entry = {
        key: kind.check(f"{name}[{index}].{key}", given.get(key, kind.default))
        for key, kind in _LISTS[name][1].items()
    }
    for key in ("fieldName", "tableName", "parameterName"):
        if entry.get(key) == "":
            raise InvalidInput(f"{name}[{index}] needs {key}.")
    return entry
