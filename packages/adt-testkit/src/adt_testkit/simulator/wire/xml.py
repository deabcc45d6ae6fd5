"""Writing and reading XML."""

from collections.abc import Mapping
from xml.etree import ElementTree as ET
from xml.sax.saxutils import escape

from adt_testkit.simulator.wire.http import Reply

NAMESPACES = {
    "abapoo": "http://www.sap.com/adt/oo",
    "abapsource": "http://www.sap.com/adt/abapsource",
    "adtcomp": "http://www.sap.com/adt/compatibility",
    "adtcore": "http://www.sap.com/adt/core",
    "app": "http://www.w3.org/2007/app",
    "asx": "http://www.sap.com/abapxml",
    "atc": "http://www.sap.com/adt/atc",
    "atcfinding": "http://www.sap.com/adt/atc/finding",
    "atcinfo": "http://www.sap.com/adt/atc/info",
    "atcobject": "http://www.sap.com/adt/atc/object",
    "atcworklist": "http://www.sap.com/adt/atc/worklist",
    "atom": "http://www.w3.org/2005/Atom",
    "aunit": "http://www.sap.com/adt/aunit",
    "chkl": "http://www.sap.com/abapxml/checklist",
    "chkrun": "http://www.sap.com/adt/checkrun",
    "class": "http://www.sap.com/adt/oo/classes",
    "compatibility": "http://www.sap.com/adt/compatibility",
    "dump": "http://www.sap.com/adt/categories/dump",
    "exc": "http://www.sap.com/abapxml/types/communicationframework",
    "http": "http://www.sap.com/adt/http",
    "ioc": "http://www.sap.com/abapxml/inactiveCtsObjects",
    "pak": "http://www.sap.com/adt/packages",
}
_IN_ATTRIBUTES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}

Attributes = Mapping[str, str | bool | None]


class Markup(str):
    """Text that is XML already, and so is not escaped again."""

    __slots__ = ()


def element(tag: str, *content: Attributes | str | None) -> Markup:
    """Write an element. Mappings are attributes, strings are children, None is left out."""
    head, children = [tag], []
    for item in content:
        if isinstance(item, str):
            children.append(item if isinstance(item, Markup) else escape(item))
        elif item is not None:
            head += [f'{key}="{_value(value)}"' for key, value in item.items() if value is not None]
    start, inner = " ".join(head), "".join(children)
    return Markup(f"<{start}>{inner}</{tag}>" if inner else f"<{start}/>")


def _value(value: str | bool) -> str:  # noqa: FBT001
    return str(value).lower() if isinstance(value, bool) else escape(value, _IN_ATTRIBUTES)


def xmlns(*prefixes: str) -> Attributes:
    """Declare well-known prefixes."""
    return {f"xmlns:{prefix}": NAMESPACES[prefix] for prefix in prefixes}


def prefixed(prefix: str, /, **values: str | bool | None) -> Attributes:
    """Put attributes into a namespace."""
    return {f"{prefix}:{name}": value for name, value in values.items()}


def core(**values: str | bool | None) -> Attributes:
    """Put attributes into the `adtcore` namespace."""
    return prefixed("adtcore", **values)


def fields(**values: str) -> Markup:
    """Write one element per field, as in a serialised ABAP structure."""
    return Markup("".join(element(name, value) for name, value in values.items()))


def abap_data(*content: str) -> Markup:
    """Wrap fields in `asx:abap`."""
    values = element("asx:values", element("DATA", *content))
    return element("asx:abap", {"version": "1.0"}, xmlns("asx"), values)


def document(root: Markup, media_type: str, status: int = 200) -> Reply:
    """Answer with an XML document."""
    return Reply.of(f'<?xml version="1.0" encoding="utf-8"?>{root}', media_type, status)


def qualified(name: str) -> str:
    """Turn `adtcore:name` into the form that ElementTree uses."""
    prefix, _, local = name.partition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def attribute(node: ET.Element | None, name: str) -> str:
    """Read a prefixed attribute; empty if it or its element is absent."""
    return "" if node is None else node.get(qualified(name), "")


def parse(body: bytes) -> ET.Element | None:
    """Read a document; None if it is malformed or has a DTD."""
    if b"<!DOCTYPE" in body.replace(b"\0", b""):
        return None
    try:
        return ET.fromstring(body)  # noqa: S314
    except ET.ParseError:
        return None
