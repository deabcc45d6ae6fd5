"""Reading and writing XML.

Prefixes vary between systems, so names are matched without them. The exception is `adtcore:`,
whose `name`, `type` and `version` stand beside attributes of the same local name.
"""

import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any
from xml.parsers.expat import ExpatError, ParserCreate
from xml.sax.saxutils import escape, quoteattr

import xmltodict
from attrs import frozen

from adt_core.errors import InvalidInput, LimitExceeded, UnexpectedReply

SAP = "http://www.sap.com/"
ADTCORE = {"xmlns:adtcore": f"{SAP}adt/core"}
MAX_DEPTH = 200

_PIECE = 32 * 1024
_CONTROLS = bytes(code for code in range(32) if code not in b"\t\n\r")
_BLANK_CONTROLS = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))
_CONTROL_REFERENCE = re.compile(
    rb"&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?:[0-8bcef]|1[\da-f]));", re.IGNORECASE
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Prefixes(dict[str, str]):
    """The prefix for each namespace. One that is not listed has none."""

    def __missing__(self, _uri: str) -> str:
        return ""


_PREFIXES = _Prefixes(
    {f"{SAP}adt/core": "adtcore", "http://www.w3.org/2001/XMLSchema-instance": "xsi"}
)


@frozen
class Node:
    """An element. A missing one is falsy and reads as empty, so lookups can be chained."""

    name: str
    _data: Any = None

    def __bool__(self) -> bool:
        return bool(self.name)

    def __getitem__(self, attribute: str) -> str:
        return str(self._members().get(f"@{attribute}") or "")

    def text(self, path: str = "") -> str:
        """The unstripped text of this element, or of the one at `path`."""
        if path:
            return self.child(path).text()
        data = self._data
        return str((data.get("#text") if isinstance(data, dict) else data) or "")

    def children(self, path: str = "*") -> list["Node"]:
        """The elements at a path of direct children, such as `a/b`."""
        step, _, rest = path.partition("/")
        members = self._members()
        names = [key for key in members if key[0] not in "@#"] if step == "*" else [step]
        found = [
            Node(name, item)
            for name in names
            if name in members
            for item in (members[name] if isinstance(members[name], list) else [members[name]])
        ]
        return [leaf for node in found for leaf in node.children(rest)] if rest else found

    def child(self, path: str) -> "Node":
        return next(iter(self.children(path)), Node(""))

    def descendants(self, name: str) -> Iterator["Node"]:
        """The elements of this name at any depth."""
        for node in self.children():
            if node.name == name:
                yield node
            yield from node.descendants(name)

    def _members(self) -> dict[str, Any]:
        return self._data if isinstance(self._data, dict) else {}


def parse(body: bytes, *roots: str) -> Node:
    """The root element, which must be one of `roots` if any are given."""
    return _expected(Node(*next(iter(_read(body).items()))), roots)


def stream(body: bytes, root: str, path: str, visit: Callable[[Node], None]) -> Node:
    """Hand each element at `path` below the root to `visit`, without building the document.

    The root that is returned has only its unprefixed attributes. A large body belongs in a thread.
    """
    steps = path.split("/")
    top = Node("")

    def emit(trail: list[tuple[str, dict[str, Any] | None]], item: Any) -> bool:
        nonlocal top
        if not top:
            name, attributes = trail[0]
            top = Node(name, {f"@{key}": value for key, value in (attributes or {}).items()})
            _expected(top, [root])
        if [name for name, _ in trail[1:]] == steps:
            visit(Node(steps[-1], item))
        return True

    _read(body, item_depth=len(steps) + 1, item_callback=emit)
    return top or parse(body, root)


def _read(body: bytes, **streaming: Any) -> Any:
    try:
        return xmltodict.parse(
            _within_limits(_pieces(body.lstrip())),
            encoding="utf-8",
            process_namespaces=True,
            namespaces=_PREFIXES,
            strip_whitespace=False,
            **streaming,
        )
    except ExpatError as error:
        raise UnexpectedReply(f"SAP's reply is not the expected XML: {error}.") from None


def _within_limits(pieces: Iterable[bytes]) -> Generator[bytes, None, None]:
    """Pass on each piece once it is known to hold nothing that takes far more memory than bytes.

    xmltodict has no limits, and calls back only when an element closes, which is too late. So a
    parser that builds nothing reads ahead of it.
    """
    depth = 0

    def enter(_name: str, _attributes: object) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_DEPTH:
            raise LimitExceeded(f"The XML is nested deeper than the limit of {MAX_DEPTH} levels.")

    def leave(_name: str) -> None:
        nonlocal depth
        depth -= 1

    def refuse(*_declaration: object) -> None:
        raise LimitExceeded("The XML declares entities or attribute lists, which are refused.")

    parser = ParserCreate("utf-8")
    parser.ordered_attributes = True  # A list is quicker to make than a dict.
    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse
    for piece in pieces:
        parser.Parse(piece)
        yield piece
    parser.Parse(b"", True)  # noqa: FBT003


def _pieces(body: bytes) -> Iterator[bytes]:
    """The body in pieces, with blanks for the control characters that SAP lets in from texts.

    One substitution over a large body would copy it, and keep every other thread waiting.
    A piece ends before a `<`, and so never within a character reference.
    """
    start = 0
    while start < len(body):
        end = body.find(b"<", start + _PIECE)
        end = len(body) if end < 0 else end
        yield _CONTROL_REFERENCE.sub(b" ", body[start:end].translate(_BLANK_CONTROLS))
        start = end


def _expected(root: Node, names: Sequence[str]) -> Node:
    if names and root.name not in names:
        raise UnexpectedReply(f"SAP answered with <{root.name}> in place of <{names[0]}>.")
    return root


def abap_values(body: bytes) -> Node:
    """The `DATA` element of an `asx:abap` document."""
    return parse(body, "abap").child("values/DATA")


def number(text: str) -> int:
    """A count or a position in a reply. It is 0 where SAP gives none."""
    return int(text) if text.strip().isdecimal() else 0


@frozen
class Element:
    """Finished markup. Everything else that is put into an element is escaped as text."""

    markup: str

    def document(self) -> bytes:
        return f'<?xml version="1.0" encoding="UTF-8"?>{self.markup}'.encode()


def element(
    name: str,
    attributes: Mapping[str, str | None] | None = None,
    *content: Element | str,
) -> Element:
    """Build an element. Attributes that are None are left out."""
    listed = "".join(
        f" {key}={quoteattr(_legal(value))}"
        for key, value in (attributes or {}).items()
        if value is not None
    )
    inner = "".join(
        item.markup if isinstance(item, Element) else escape(_legal(item), {"\r": "&#13;"})
        for item in content
    )
    return Element(f"<{name}{listed}>{inner}</{name}>" if inner else f"<{name}{listed}/>")


def abap_document(*content: Element, **values: str) -> bytes:
    """An `asx:abap` document whose `DATA` has this content, and one element per value."""
    data = element("DATA", None, *content, *(element(k, None, v) for k, v in values.items()))
    root = {"xmlns:asx": f"{SAP}abapxml", "version": "1.0"}
    return element("asx:abap", root, element("asx:values", None, data)).document()


def _legal(text: str) -> str:
    if bad := _NOT_XML.search(text):
        raise InvalidInput(f"The character U+{ord(bad[0]):04X} cannot be sent to SAP in XML.")
    return text
