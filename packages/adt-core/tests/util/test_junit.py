"""The JUnit writer that ATC and ABAP Unit share."""

from xml.etree import ElementTree as ET

from adt_core._util.junit import JUnitCase, JUnitSuite, junit_xml


def totals(node):
    return [node.get(name) for name in ("tests", "failures", "errors", "skipped", "time")]


def test_each_suite_and_the_whole_are_counted():
    first = [JUnitCase("A", "a", seconds=0.25), JUnitCase("A", "b", "failure", seconds=1)]
    second = [JUnitCase("B", "a", "error"), JUnitCase("B", "b", "skipped")]
    root = ET.fromstring(junit_xml([JUnitSuite("A", first), JUnitSuite("B", second)]))
    assert totals(root) == ["4", "1", "1", "1", "1.250"]
    assert list(map(totals, root)) == [["2", "1", "0", "0", "1.250"], ["2", "0", "1", "1", "0.000"]]


def test_any_text_gives_a_document_that_can_be_read():
    text = '<a b="c"> & ]]> ü\n\x1b'
    case = JUnitCase(text, text, "failure", text, text)
    root = ET.fromstring(junit_xml([JUnitSuite(text, [case], {"a": text}, text, text)]))
    failure, expected = root.find(".//failure"), text.replace("\x1b", "\ufffd")
    assert failure.text == failure.get("message") == root.findtext(".//system-err") == expected
