"""An ATC report as SARIF 2.1.0 or as JUnit XML. Both hold every finding, and every gap."""

from collections.abc import Iterator
from typing import Any

from adt_core._repository.source_paths import SourcePaths
from adt_core._util import sarif as sarif_format
from adt_core._util.junit import JUnitCase, JUnitSuite, Outcome, junit_xml
from adt_core.objects import file_names
from adt_core.ops.atc import AtcFinding
from adt_core.services.atc._report import AtcReport

_LEVELS = {1: "error", 2: "warning"}


def file_name(finding: AtcFinding, paths: SourcePaths) -> str:
    """The file that holds the source, or else the object's XML."""
    if finding.ref is None:
        return paths.of_name(file_names.escaped(finding.object_name, finding.object_type, "xml"))
    return paths.of(finding.ref, finding.part)


def _rule_id(finding: AtcFinding) -> str:
    return "/".join(filter(None, [finding.check_id or finding.check, finding.message_id])) or "ATC"


def sarif(report: AtcReport, paths: SourcePaths | None = None) -> str:
    """Write a report as SARIF 2.1.0.

    Args:
        report: The result of `atc.run`.
        paths: Where the files are, from `sync.paths`. By default, abapGit's names alone.

    Returns:
        The JSON text. Each finding is a result, and each gap a notification of the level `error`.

    """
    rules = {_rule_id(each): each.check or "ATC" for each in report.findings}
    notices = [("error", text) for text in report.gaps]
    notices += [("warning", f"Left out {x}.") for x in report.skipped if report.allow_skipped]
    notices += [("note", text) for text in report.notes]
    results = (_result(each, file_name(each, paths or SourcePaths())) for each in report.findings)
    about = {"scope": report.scope, "variant": report.variant, "verdict": report.verdict}
    return sarif_format.document("ABAP Test Cockpit", rules, results, notices, **about)


def _result(finding: AtcFinding, file: str) -> dict[str, Any]:
    has_line = finding.line and not file.endswith(".xml")  # A table's line is not one of its XML.
    return sarif_format.result(
        _rule_id(finding),
        _LEVELS.get(finding.priority, "note"),
        finding.message or finding.check or "ATC finding",
        file,
        **({"startLine": finding.line, "startColumn": finding.column} if has_line else {}),
    ) | {"properties": {"priority": finding.priority, "hasQuickfix": finding.has_quickfix}}


def junit(report: AtcReport, paths: SourcePaths | None = None) -> str:
    """Write a report as JUnit XML.

    Args:
        report: The result of `atc.run`.
        paths: Where the files are, from `sync.paths`. By default, abapGit's names alone.

    Returns:
        A document with a test case for each finding, gap and clean object. It has a failure or an
        error exactly if the report is not `ok`.

    """
    suite = JUnitSuite(
        f"ATC {report.scope}",
        list(_cases(report, paths or SourcePaths())),
        properties={"variant": report.variant},
        stdout="\n".join(report.notes),
    )
    return junit_xml([suite]) + "\n"


def _cases(report: AtcReport, paths: SourcePaths) -> Iterator[JUnitCase]:
    with_findings = set()
    # Viewers merge cases of one name, so each has its number.
    for number, each in enumerate(report.findings, 1):
        with_findings.add(owner := f"{each.object_type} {each.object_name}")
        outcome: Outcome = "failure" if report.fails(each) else "passed"
        text = f"Priority {each.priority}: {each.message} [{each.place}]"
        yield JUnitCase(
            owner, f"{number}. {each.check}", outcome, text, text, file=file_name(each, paths)
        )
    yield from (JUnitCase(x, "No findings") for x in report.checked if x not in with_findings)
    for number, gap in enumerate(report.gaps, 1):
        yield JUnitCase(report.scope, f"{number}. Incomplete", "error", gap, gap)
    for left in report.skipped if report.allow_skipped else ():
        yield JUnitCase(left.name, "Left out", "skipped", left.reason, left.reason)
