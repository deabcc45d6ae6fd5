"""Changing an XML document in place, so that what we do not know of it survives.

A path is of local names, such as `a/b` or `a/b@attribute`. As in `wire.xml`, only `adtcore:`
keeps its prefix.
"""

from typing import TYPE_CHECKING, Self
from xml.parsers.expat import ExpatError

from attrs import frozen

from adt_core.errors import UnexpectedReply
from adt_core.wire import xml

if TYPE_CHECKING:
    from xml.dom import minidom

_CORE = xml.ADTCORE["xmlns:adtcore"]


@frozen
class Tree:
    """An element that can be changed."""

    _document: "minidom.Document"
    _node: "minidom.Element"

    @classmethod
    def parse(cls, body: bytes) -> Self:
        """Parse a body. It must have passed `xml.parse`, which refuses entities."""
        from xml.dom import minidom

        try:
            document = minidom.parseString(body.lstrip())  # noqa: S318
        except ExpatError as error:
            raise UnexpectedReply(f"SAP's document cannot be written back: {error}.") from None
        assert document.documentElement  # noqa: S101
        return cls(document, document.documentElement)

    @property
    def parent(self) -> "Tree":
        """The element above. The root is its own."""
        above = self._node.parentNode
        return Tree(self._document, above) if isinstance(above, type(self._node)) else self

    def children(self, name: str = "*") -> list["Tree"]:
        return [
            Tree(self._document, node)
            for node in self._node.childNodes
            if isinstance(node, type(self._node)) and name in {"*", node.localName}
        ]

    def at(self, path: str) -> "Tree":
        """The first element at the path. What is missing of it is appended."""
        tree = self
        for name in filter(None, path.split("/")):
            tree = next(iter(tree.children(name)), None) or tree.add(name)
        return tree

    def add(self, name: str, *, before: "Tree | None" = None) -> "Tree":
        """A new child in this element's namespace."""
        node = self._document.createElementNS(self._node.namespaceURI, self._prefixed(name))
        self._node.insertBefore(node, before._node if before else None)  # noqa: SLF001
        return Tree(self._document, node)

    def add_markup(self, element: xml.Element) -> None:
        """Append an element that declares all its namespaces."""
        xml.parse(element.document())
        node = Tree.parse(element.document())._node  # noqa: SLF001
        self._node.appendChild(self._document.importNode(node, True))  # noqa: FBT003

    def add_copy(self, other: "Tree", *, before: "Tree | None" = None) -> None:
        """Add an element of another document, with the namespaces that are declared above it."""
        source = other._node  # noqa: SLF001
        node, above = self._document.importNode(source, True), source.parentNode  # noqa: FBT003
        while isinstance(above, type(node)):
            for name, value in above.attributes.items():
                if name.startswith("xmlns:") and not node.hasAttribute(name):
                    node.setAttribute(name, value)
            above = above.parentNode
        self._node.insertBefore(node, before._node if before else None)  # noqa: SLF001

    def text(self) -> str:
        return "".join(str(node.nodeValue or "") for node in self._node.childNodes).strip()

    def remove(self) -> None:
        if self._node.parentNode:
            self._node.parentNode.removeChild(self._node)

    def clear(self, name: str = "*") -> None:
        """Remove the child elements of this name."""
        for child in self.children(name):
            child.remove()

    def get(self, attribute: str) -> str:
        return self._node.getAttributeNS(self._node.namespaceURI, attribute)

    def set(self, path: str, value: str) -> None:
        steps, _, attribute = path.partition("@")
        self.at(steps)._set(attribute, value)  # noqa: SLF001

    def set_foreign(self, prefix: str, namespace: str, attribute: str, value: str) -> None:
        """Set an attribute of another namespace, which is declared if it has to be."""
        known = self._node.getAttributeNodeNS(namespace, attribute)
        if not known:
            self._node.setAttribute(f"xmlns:{prefix}", namespace)
        self._node.setAttributeNS(
            namespace, known.name if known else f"{prefix}:{attribute}", value
        )

    def unset(self, attribute: str) -> None:
        if self._node.hasAttributeNS(self._node.namespaceURI, attribute):
            self._node.removeAttributeNS(self._node.namespaceURI, attribute)

    def markup(self) -> xml.Element:
        return xml.Element(self._node.toxml())

    def _set(self, attribute: str, value: str) -> None:
        node = self._node
        if attribute.startswith("adtcore:"):
            self.set_foreign("adtcore", _CORE, attribute.removeprefix("adtcore:"), value)
        elif attribute:
            node.setAttributeNS(node.namespaceURI, self._prefixed(attribute), value)
        else:
            for child in list(node.childNodes):
                node.removeChild(child)
            if value:
                node.appendChild(self._document.createTextNode(value))

    def _prefixed(self, name: str) -> str:
        return f"{self._node.prefix}:{name}" if self._node.prefix else name
