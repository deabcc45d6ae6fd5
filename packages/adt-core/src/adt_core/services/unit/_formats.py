"""A report as JUnit XML, and its coverage as Cobertura XML."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from xml.etree import ElementTree as ET

from attrs import evolve

from adt_core._util.junit import JUnitCase, JUnitSuite, Outcome, junit_xml, xml_document
from adt_core.objects import file_names
from adt_core.objects.refs import Location
from adt_core.ops.coverage import CoverageNode, Ratio, StatementHits
from adt_core.ops.unit import Alert, UnitResult
from adt_core.services.unit._model import Coverage, UnitReport


def junit(report: UnitReport) -> str:
    """One suite per program. A report that is not a pass always holds a failure or an error."""
    suites: dict[str, list[JUnitCase]] = defaultdict(list)
    for result in report.results:
        suites[result.program or report.label].append(_case(result))
    for each in report.left_out:
        why = f"Risk level {each.risk} is above {report.risk}."
        suites[each.program].append(
            JUnitCase(f"{each.program}.{each.test_class}", "(class)", "skipped", why)
        )
    if report.verdict in {"skipped", "no tests"}:
        unmatched = f" No test matches {', '.join(report.unmatched)}." if report.unmatched else ""
        why = f"Not a pass: {report.verdict}.{unmatched}"
        suites[report.label].append(JUnitCase(report.label, "(verdict)", "error", why))
    notes = [*(f"{ref} has a draft, which was not tested." for ref in report.drafts), *report.notes]
    first, *others = (JUnitSuite(name, cases) for name, cases in suites.items())
    return junit_xml([evolve(first, stderr="\n".join(notes)), *others], report.label)


def _case(result: UnitResult) -> JUnitCase:
    case = JUnitCase(
        ".".join(filter(None, [result.program, result.test_class])) or "ABAP Unit",
        result.method or ("(class)" if result.test_class else "(program)"),
        text="\n\n".join(map(_alert_text, result.alerts)),
        seconds=result.seconds,
    )
    if result.status == "passed":
        return case
    first = min(result.alerts, key=lambda alert: not alert.fails, default=None)
    outcome: Outcome = "skipped"
    if result.status == "failed":
        asserted = any(a.fails and a.kind == "failedAssertion" for a in result.alerts)
        outcome = "failure" if asserted and result.method else "error"
    places = (frame.location for alert in result.alerts for frame in alert.stack)
    at = next((each for each in places if each.ref and each.line), Location())
    return evolve(
        case,
        outcome=outcome,
        message=first.title if first else "",
        type=first.kind if first and outcome != "skipped" else None,
        file=file_name(at) or None,
        line=at.line,
    )


def _alert_text(alert: Alert) -> str:
    return "\n".join([alert.title, *alert.details, *(f"at {frame}" for frame in alert.stack)])


def cobertura(coverage: Coverage) -> str:
    """One class per source file. The rates are SAP's, of statements and branches.

    Where SAP gave no statements, the first line of each procedure stands for it.
    """
    totals = coverage.statements, coverage.branches
    root = ET.Element("coverage", version="1", timestamp=str(int(time.time())))
    for word, ratio in zip(("lines", "branches"), totals, strict=True):
        root.attrib |= {f"{word}-covered": str(ratio.executed), f"{word}-valid": str(ratio.total)}
    _rate(root, *totals)
    ET.SubElement(ET.SubElement(root, "sources"), "source").text = "."
    package = ET.SubElement(ET.SubElement(root, "packages"), "package", name="abap")
    _rate(package, *totals)
    classes = ET.SubElement(package, "classes")
    procedures: dict[str, list[CoverageNode]] = defaultdict(list)
    lines: dict[str, list[StatementHits]] = defaultdict(list)
    for node in coverage.leaves:
        procedures[file_name(node.location) or node.name].append(node)
    for statement in coverage.lines:
        lines[file_name(statement.location)].append(statement)
    for file, nodes in procedures.items():
        starts = (StatementHits(n.location, int(n.statements.executed > 0)) for n in nodes)
        classes.append(_class(file, nodes, lines[file] or starts))
    return xml_document(root)


def _class(file: str, nodes: Sequence[CoverageNode], hits: Iterable[StatementHits]) -> ET.Element:
    holder = ET.Element("class", name=file.removesuffix(".abap"), filename=file)
    statements = sum((node.statements for node in nodes), Ratio())
    _rate(holder, statements, sum((node.branches for node in nodes), Ratio()))
    methods = ET.SubElement(holder, "methods")
    for node in nodes:
        method = ET.SubElement(methods, "method", name=node.name, signature="")
        _rate(method, node.statements, node.branches)
        ET.SubElement(method, "lines")
    by_line: dict[int, list[StatementHits]] = defaultdict(list)
    for each in hits:
        if each.location.line:
            by_line[each.location.line].append(each)
    lines = ET.SubElement(holder, "lines")
    for number, own in sorted(by_line.items()):
        ways = sum((each.branches for each in own), Ratio())
        line = ET.SubElement(lines, "line", number=str(number), hits=str(min(x.hits for x in own)))
        line.set("branch", str(bool(ways.total)).lower())
        if ways.total:
            line.set("condition-coverage", str(ways))
    return holder


def _rate(node: ET.Element, statements: Ratio, branches: Ratio) -> None:
    """The format has no word for "not measurable", so that is 0 of 0."""
    node.set("line-rate", f"{statements.rate or 0:.4f}")
    node.set("branch-rate", f"{branches.rate or 0:.4f}")
    node.set("complexity", "0")


def file_name(at: Location) -> str:
    """The name that abapGit gives the source, without a folder."""
    return file_names.file_name(at.ref, at.part) if at.ref else ""
