"""What the codecs of all writable document types share."""

from collections.abc import Mapping
from typing import ClassVar

from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.ops.documents.dom import Tree
from adt_core.ops.documents.fields import Text, Values
from adt_core.wire import xml

DESCRIPTION = {"description": Text("@adtcore:description", 60)}


class Codec:
    """Maps the document of one object to its editable values and back."""

    row: ClassVar[ObjectType]
    """The type whose documents it maps."""
    fields: ClassVar[Mapping[str, Text]] = DESCRIPTION
    """The values that stand at one place each."""
    lists: ClassVar[tuple[str, ...]] = ()
    """The other values, which the subclass reads, checks and writes."""
    inputs: ClassVar[tuple[str, ...]] = ()
    """Further parameters, which `settle` turns into values."""

    def __init__(self, ref: ObjectRef) -> None:
        self.ref = ref

    def blank(self) -> Values:
        defaults = {name: kind.default for name, kind in self.fields.items()}
        return defaults | {name: [] for name in self.lists}

    def read(self, root: xml.Node) -> Values:
        return {name: kind.read(root) for name, kind in self.fields.items()}

    def read_markup(self, values: Values, body: bytes) -> None:
        """Add the values that are pieces of XML, which `read` cannot see."""

    def is_completion(self, sent: Values, stored: Values) -> bool:  # noqa: ARG002
        """Whether `stored` is `sent` with only what SAP derives by itself."""
        return False

    def settle(self, old: Values, new: Values, given: Values) -> None:
        """Complete and check `new`, which is `old` with the given `fields` set."""

    def skeleton(self) -> list[xml.Element]:
        """The content of a new document, with the elements in the schema's order."""
        raise NotImplementedError

    def start(self, root: Tree, values: Values) -> None:
        """Fill the skeleton."""
        self.write(root, {}, values)

    def write(self, root: Tree, old: Values, new: Values) -> None:
        """Change what differs, and nothing else."""
        for name, kind in self.fields.items():
            if new[name] != old.get(name) and kind.path:
                root.set(kind.path, kind.encode(new[name]))

    def extras(self, root: Tree) -> dict[str, Tree]:  # noqa: ARG002
        """The content that no field holds, by a name for messages. A change leaves it as it is."""
        return {}

    def add_extra(self, root: Tree, extra: Tree) -> None:
        """Put in one of the `extras` of another document."""
        raise NotImplementedError

    def need(self, values: Values, name: str) -> None:
        if not values[name]:
            raise InvalidInput(f"The {self.ref.type.label} {self.ref.name} needs {name}.")

    def child(self, name: str, *content: xml.Element, namespace: str = "") -> xml.Element:
        """A child of the root, which declares its own namespace."""
        declared = f"xmlns:{name.partition(':')[0]}"
        uri = xml.SAP + (namespace or self.ref.type.namespace)
        return xml.element(name, {declared: uri}, *content)


def empty(prefix: str, names: str) -> list[xml.Element]:
    return [xml.element(f"{prefix}:{name}") for name in names.split()]
