"""Writing JUnit XML, the format in which CI servers read test results."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal
from xml.etree import ElementTree as ET

from attrs import field, frozen

Outcome = Literal["passed", "failure", "error", "skipped"]

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


@frozen
class JUnitCase:
    """One test case."""

    classname: str
    name: str
    outcome: Outcome = "passed"
    message: str = ""
    """Why it did not pass, in one line."""
    text: str = ""
    """The details. For a case that passed, they are its output."""
    type: str | None = None
    """The kind of failure or error."""
    seconds: float | None = None
    file: str | None = None
    line: int | None = None


@frozen
class JUnitSuite:
    """A named group of cases, with the suite's own output."""

    name: str
    cases: Sequence[JUnitCase]
    properties: Mapping[str, str] = field(factory=dict)
    stdout: str = ""
    stderr: str = ""


def junit_xml(suites: Iterable[JUnitSuite], name: str | None = None) -> str:
    """The document, with the counts and the time of each suite and of all."""
    root = _element("testsuites", name=name)
    root.extend(map(_suite, suites))
    _add_totals(root)
    return xml_document(root)


def xml_document(root: ET.Element) -> str:
    """The tree as an indented document. Control characters, which XML forbids, become U+FFFD."""
    ET.indent(root)
    markup = _CONTROL_CHARACTER.sub("\ufffd", ET.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{markup}'


def _suite(suite: JUnitSuite) -> ET.Element:
    node = _element("testsuite", name=suite.name)
    if suite.properties:
        ET.SubElement(node, "properties").extend(
            _element("property", name=name, value=value) for name, value in suite.properties.items()
        )
    node.extend(map(_case, suite.cases))
    outputs = {"system-out": suite.stdout, "system-err": suite.stderr}
    node.extend(_element(tag, text) for tag, text in outputs.items() if text)
    _add_totals(node)
    return node


def _case(case: JUnitCase) -> ET.Element:
    node = _element(
        "testcase",
        classname=case.classname,
        name=case.name,
        time=None if case.seconds is None else f"{case.seconds:.3f}",
        file=case.file,
        line=case.line,
    )
    if case.outcome != "passed":
        node.append(_element(case.outcome, case.text, message=case.message, type=case.type))
    elif case.text:
        node.append(_element("system-out", case.text))
    return node


def _add_totals(node: ET.Element) -> None:
    node.attrib |= {name: str(len(list(node.iter(tag)))) for name, tag in _COUNTED.items()}
    node.set("time", f"{sum(float(case.get('time', 0)) for case in node.iter('testcase')):.3f}")


def _element(tag: str, text: str = "", **attributes: object) -> ET.Element:
    """Attributes that are None are left out."""
    given = {name: str(value) for name, value in attributes.items() if value is not None}
    node = ET.Element(tag, given)
    node.text = text
    return node
