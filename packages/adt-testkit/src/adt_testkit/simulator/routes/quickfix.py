"""Two quick fixes, computed from the text that is sent: implement a method, declare a variable."""

import re
from collections.abc import Iterator

from attrs import frozen

from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import ADT, XML, Reply
from adt_testkit.simulator.wire.xml import Markup, core, element, xmlns

_PROVIDER = "quickfixes/proposals/providers/refactoring/quickfixes"
_NAMESPACE = "http://www.sap.com/adt/quickfixes"
_POSITION = re.compile(r"([^#]+)#start=(\d+),(\d+)")
_FLAGS = re.IGNORECASE | re.MULTILINE
_DECLARED_METHOD = re.compile(r" *(?:CLASS-)?METHODS +(\w+)(?!.*\bABSTRACT\b)", _FLAGS)
_ASSIGNED = re.compile(r" *(\w+) += ")


@frozen
class _Fix:
    """It is offered on `name`, which stands at `column`, and inserts whole lines before `line`."""

    key: str
    type: str
    title: str
    name: str
    column: int
    line: int
    content: str


def has_fix(text: str, line: int) -> bool:
    """Tell whether a fix is offered anywhere in a line."""
    return any(_fixes(text, line))


def _fixes(text: str, line: int) -> Iterator[_Fix]:
    lines = text.split("\n")
    if not 1 <= line <= len(lines):
        return
    own, above = lines[line - 1], "\n".join(lines[: line - 1])
    if found := _DECLARED_METHOD.match(own):
        name, owner = found[1], "".join(re.findall(r"^ *CLASS +(\S+)", above, _FLAGS)[-1:])
        pattern = rf"^ *CLASS +{re.escape(owner)} +IMPLEMENTATION\.(.*?)^ *ENDCLASS"
        body = re.search(pattern, text, _FLAGS | re.DOTALL)
        if body and not re.search(rf"^ *METHOD +{name}\b", body[1], _FLAGS):
            end, title = text.count("\n", 0, body.end()) + 1, f"Add implementation for '{name}'"
            kind = "unimplemented_methods", "add_unimplemented_method"
            yield _Fix(*kind, title, name, found.start(1), end, f"  METHOD {name}.\n  ENDMETHOD.\n")
    heads = list(re.finditer(r"^ *(?:METHOD|FORM) ", above, _FLAGS))
    if heads and (found := _ASSIGNED.match(own)):
        name, key = found[1], "declare_local_variable"
        if not re.search(rf"\b{name}\b\)?\s+TYPE\b|DATA\({name}\)", text, _FLAGS):
            start = above.count("\n", 0, heads[-1].start()) + 2
            title, content = f"Declare local variable '{name}'", f"    DATA {name} TYPE any.\n"
            yield _Fix(key, key, title, name, found.start(1), start, content)


def _offered(call: Call, uri: str, text: str) -> list[_Fix]:
    """The column matters: a keyword or a blank has no fix."""
    if not (position := _POSITION.fullmatch(uri)):
        raise errors.invalid_data(f"The URI {uri} has no position")
    if call.system.repository.at(position[1]) is None:
        raise errors.not_found(position[1])
    line, column = int(position[2]), int(position[3])
    fixes = _fixes(text.replace("\r\n", "\n"), line)
    return [fix for fix in fixes if fix.column <= column <= fix.column + len(fix.name)]


def _reference(**about: str) -> Markup:
    return element("adtcore:objectReference", core(**about), xmlns("adtcore"))


@route("POST", "quickfixes/evaluation")
def _evaluate(call: Call) -> Reply:
    call.expect("application/vnd.sap.adt.quickfixes.evaluation+xml", XML)
    media_type, text = call.negotiate(XML), call.request.body.decode(errors="replace")
    rows = (
        element(
            "evaluationResult",
            _reference(
                uri=f"{ADT}{_PROVIDER}/{fix.key}",
                type=fix.type,
                name=fix.title,
                description=f"<p>Inserts the missing lines for <b>{fix.name}</b>.</p>",
            ),
            element("userContent"),
        )
        for fix in _offered(call, call.parameter("uri"), text)
    )
    root = element("qf:evaluationResults", {"xmlns:qf": _NAMESPACE}, *rows)
    return xml.document(root, media_type)


@route("POST", _PROVIDER + "/{key}")
def _apply(call: Call) -> Reply:
    """Nothing is saved."""
    root, media_type = call.document(f"{{{_NAMESPACE}}}proposalRequest", XML), call.negotiate(XML)
    uri = xml.attribute(root.find("input/adtcore:objectReference", xml.NAMESPACES), "adtcore:uri")
    offered = _offered(call, uri, root.findtext("input/content", ""))
    fix = next((each for each in offered if each.key == call.params["key"]), None)
    if fix is None:
        raise SapError(500, "ExceptionInternalServerError", "The quick fix cannot be applied here")
    at = _reference(uri=f"{uri.partition('#')[0]}#start={fix.line},0")
    deltas = element("deltas", element("unit", element("content", fix.content), at))
    return xml.document(element("qf:proposalResult", {"xmlns:qf": _NAMESPACE}, deltas), media_type)
