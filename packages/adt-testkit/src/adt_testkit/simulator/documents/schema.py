"""The layout of a document, from which it is both written and read."""

from collections.abc import Iterator, Mapping
from typing import Any
from xml.etree import ElementTree as ET

from attrs import Factory, field, frozen

from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.xml import Markup

Values = dict[str, Any]


@frozen
class Slot:
    """One value, of the type of its default. A number is padded to `size`; a text must fit it."""

    key: str
    default: str | int | bool = ""
    size: int = 255

    def show(self, values: Values) -> str:
        """Write the value as SAP does."""
        value = values.get(self.key, self.default)
        if isinstance(value, bool):
            return str(value).lower()
        return f"{value:0{self.size}}" if isinstance(value, int) else str(value)

    def read(self, text: str) -> str | int | bool:
        """Deserialise, or refuse with 400."""
        if isinstance(self.default, bool):
            if text in {"true", "false", ""}:
                return text == "true"
        elif isinstance(self.default, int):
            if (text or "0").isdecimal() and len(text) <= self.size:
                return int(text or "0")
        elif len(text.rstrip(" ")) <= self.size:
            return text.rstrip(" ")
        raise errors.invalid_data(f"The value of {self.key} cannot be deserialized")


@frozen
class Shape:
    """An element. With `each`, it stands once for every entry of the list of that name."""

    name: str
    content: "Slot | tuple[Shape, ...]" = ()
    attributes: Mapping[str, Slot | str] = Factory(dict)
    each: str = field(default="", kw_only=True)

    def slots(self) -> Iterator[Slot]:
        """Yield the values at and below it, but for those in lists."""
        for item in (self.content, *self.attributes.values()):
            if isinstance(item, Slot):
                yield item
        for child in self._children():
            yield from () if child.each else child.slots()

    def lists(self) -> dict[str, "Shape"]:
        """Find the lists below it."""
        found = {child.each: child for child in self._children() if child.each}
        for child in self._children():
            found |= {} if child.each else child.lists()
        return found

    def blank(self) -> Values:
        """Give the defaults."""
        return {slot.key: slot.default for slot in self.slots()} | {x: [] for x in self.lists()}

    def inside(self, prefix: str, values: Values) -> list[str]:
        """Write the content."""
        if isinstance(self.content, Slot):
            return [self.content.show(values)]
        return [
            child.write(prefix, entry)
            for child in self.content
            for entry in (values[child.each] if child.each else [values])
        ]

    def write(self, prefix: str, values: Values, *more: Markup) -> Markup:
        """Write the element. A name without a prefix gets this one."""
        attributes = {
            name if ":" in name else f"{prefix}:{name}": (
                slot if isinstance(slot, str) else slot.show(values)
            )
            for name, slot in self.attributes.items()
        }
        name = self.name if ":" in self.name else f"{prefix}:{self.name}"
        return xml.element(name, attributes, *self.inside(prefix, values), *more)

    def read(self, namespace: str, node: ET.Element) -> Values:
        """Read what is there. Children out of the schema's order are refused."""
        values: Values = {}
        for name, slot in self.attributes.items():
            if isinstance(slot, Slot) and (text := node.get(_tag(namespace, name))) is not None:
                values[slot.key] = slot.read(text)
        if isinstance(self.content, Slot):
            return values | {self.content.key: self.content.read(node.text or "")}
        tags = [_tag(namespace, child.name) for child in self.content]
        places = [tags.index(child.tag) for child in node if child.tag in tags]
        if places != sorted(places):
            raise errors.invalid_data(f"System expected the end of the element '{node.tag}'")
        for child, tag in zip(self.content, tags, strict=True):
            found = [child.read(namespace, each) for each in node.findall(tag)]
            if child.each:
                values[child.each] = [child.blank() | entry for entry in found]
            elif found:
                values |= found[0]
        return values

    def _children(self) -> "tuple[Shape, ...]":
        return () if isinstance(self.content, Slot) else self.content


def _tag(namespace: str, name: str) -> str:
    if name.startswith("enhcore:"):
        return "{http://www.sap.com/abapsource/enhancementscore}" + name.removeprefix("enhcore:")
    return xml.qualified(name) if ":" in name else f"{{{namespace}}}{name}"
