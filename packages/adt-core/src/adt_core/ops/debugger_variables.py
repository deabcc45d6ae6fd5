"""The variables of a stopped program."""

from collections.abc import Iterable

from attrs import evolve, frozen

from adt_core.ops.data import signed
from adt_core.ops.debugger import DEBUGGER
from adt_core.wire import xml
from adt_core.wire.http import PLAIN_TEXT, Request, Response, post
from adt_core.wire.operation import Effect, Operation, no_content

_MEDIA = "application/vnd.sap.as+xml;charset=UTF-8;dataname=com.sap.adt.debugger."
_ROW, _LINK = "STPDA_ADT_VARIABLE", "STPDA_ADT_VARIABLE_HIERARCHY"
_NUMERIC = {"P", "I", "INT1", "INT2", "INT8"}


@frozen(kw_only=True)
class Variable:
    """A variable, a part of one, or a scope such as `@LOCALS`. `id` is what reads it again."""

    id: str
    name: str
    kind: str
    """SAP's word, such as `simple`, `string`, `structure`, `table` or `objectref`; or `scope`."""
    type: str = ""
    """Empty for a type that has no name."""
    value: str = ""
    rows: int = 0
    is_cut: bool = False
    """SAP gave only the start of the value."""
    read_only: bool = False
    children: tuple["Variable", ...] = ()
    """Components, attributes or a page of rows, if it was expanded."""


def variables(ids: Iterable[str]) -> Operation[list[Variable]]:
    """Read variables by id. SAP leaves out those that it does not know."""
    rows = (xml.element(_ROW, None, xml.element("ID", None, ident)) for ident in ids)
    return Operation(_request("Variables", *rows), decode_variables, Effect.DEBUG)


def decode_variables(response: Response) -> list[Variable]:
    return [_variable(node) for node in _data(response).children(_ROW)]


def children(parents: Iterable[str]) -> Operation[dict[str, list[Variable]]]:
    rows = (xml.element(_LINK, None, xml.element("PARENT_ID", None, ident)) for ident in parents)
    request = _request("ChildVariables", xml.element("HIERARCHIES", None, *rows))
    return Operation(request, decode_children, Effect.DEBUG)


def decode_children(response: Response) -> dict[str, list[Variable]]:
    data = _data(response)
    known = {each.id: each for each in map(_variable, data.children(f"VARIABLES/{_ROW}"))}
    found: dict[str, list[Variable]] = {}
    for link in data.children(f"HIERARCHIES/{_LINK}"):
        ident, name = link.text("CHILD_ID"), link.text("CHILD_NAME")
        child = known.get(ident) or Variable(id=ident, name=ident, kind="scope")
        found.setdefault(link.text("PARENT_ID"), []).append(evolve(child, name=name or child.name))
    return found


def set_value(id: str, value: str) -> Operation[None]:
    query = {"method": "setVariableValue", "variableName": id}
    request = post(DEBUGGER, query, body=value, content_type=PLAIN_TEXT)
    return Operation(request, no_content, Effect.DEBUG | Effect.WRITE, packageless=True)


def _request(subject: str, *content: xml.Element) -> Request:
    query, media = {"method": f"get{subject}"}, _MEDIA + subject
    return post(DEBUGGER, query, body=xml.abap_document(*content), content_type=media, accept=media)


def _data(response: Response) -> xml.Node:
    return xml.abap_values(response.body) if response.body.strip() else xml.Node("")


def _variable(node: xml.Node) -> Variable:
    kind, value, named = node.text("META_TYPE"), node.text("VALUE"), node.text("DECLARED_TYPE_NAME")
    if kind != "string":
        value = value.rstrip(" ")
    if node.text("TECHNICAL_TYPE") in _NUMERIC:
        value = signed(value).strip()
    return Variable(
        id=node.text("ID"),
        name=node.text("NAME") or node.text("ID"),
        kind=kind,
        type="" if "%_" in named else named,
        value=value,
        rows=xml.number(node.text("TABLE_LINES")),
        is_cut=node.text("IS_VALUE_INCOMPLETE") in {"X", "true"},
        read_only=node.text("READ_ONLY") in {"X", "true"},
    )
