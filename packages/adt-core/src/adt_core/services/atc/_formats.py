"""An ATC report as SARIF 2.1.0 or as JUnit XML. Both hold every finding, and every gap."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from adt_core.objects import file_names
from adt_core.ops.atc import AtcFinding
from adt_core.services.atc._report import AtcReport
from adt_core.wire import xml

_LEVELS = {1: "error", 2: "warning"}


def file_name(finding: AtcFinding) -> str:
    """The file in which abapGit keeps the source, or else the object's XML."""
    if finding.ref is None:
        return file_names.escaped(finding.object_name, finding.object_type, "xml")
    return file_names.file_name(finding.ref, finding.part)


def _rule_id(finding: AtcFinding) -> str:
    return "/".join(filter(None, [finding.check_id or finding.check, finding.message_id])) or "ATC"


def sarif(report: AtcReport) -> str:
    rules = {_rule_id(each): each.check or "ATC" for each in report.findings}
    notices = [("error", text) for text in report.gaps]
    notices += [("warning", f"Left out {x}.") for x in report.skipped if report.allow_skipped]
    notices += [("note", text) for text in report.notes]
    driver = {
        "name": "ABAP Test Cockpit",
        "rules": [{"id": key, "shortDescription": {"text": text}} for key, text in rules.items()],
    }
    invocation = {
        "executionSuccessful": not report.gaps,
        "toolExecutionNotifications": [
            {"level": level, "message": {"text": text}} for level, text in notices
        ],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": list(map(_result, report.findings)),
        "properties": {"scope": report.scope, "variant": report.variant, "verdict": report.verdict},
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, ensure_ascii=False, indent=1) + "\n"


def _result(finding: AtcFinding) -> dict[str, Any]:
    name = file_name(finding)
    physical: dict[str, Any] = {"artifactLocation": {"uri": quote(name)}}
    if finding.line and not name.endswith(".xml"):  # A table's line is not one of its XML.
        physical["region"] = {"startLine": finding.line, "startColumn": finding.column}
    return {
        "ruleId": _rule_id(finding),
        "level": _LEVELS.get(finding.priority, "note"),
        "message": {"text": finding.message or finding.check or "ATC finding"},
        "locations": [{"physicalLocation": physical}],
        "properties": {"priority": finding.priority, "hasQuickfix": finding.has_quickfix},
    }


def junit(report: AtcReport) -> str:
    """A case for each finding, gap and clean object. It is red exactly if the report is not ok."""
    cases = list(_cases(report))
    kinds = [kind for kind, _ in cases]
    counts = {
        "tests": str(len(cases)),
        "failures": str(kinds.count("failure")),
        "errors": str(kinds.count("error")),
        "skipped": str(kinds.count("skipped")),
    }
    variant = xml.element("property", {"name": "variant", "value": report.variant})
    suite = xml.element(
        "testsuite",
        {"name": f"ATC {report.scope}", **counts},
        xml.element("properties", None, variant),
        *(case for _, case in cases),
        xml.element("system-out", None, "\n".join(report.notes)),
    )
    return xml.element("testsuites", counts, suite).document().decode() + "\n"


def _cases(report: AtcReport) -> Iterator[tuple[str, xml.Element]]:
    def case(
        owner: str, name: str, kind: str = "", text: str = "", file: str | None = None
    ) -> tuple[str, xml.Element]:
        about = None if kind == "system-out" else {"message": text}
        inner = [xml.element(kind, about, text)] if kind else []
        return kind, xml.element(
            "testcase", {"classname": owner, "name": name, "file": file}, *inner
        )

    with_findings = set()
    # Viewers merge cases of one name, so each has its number.
    for number, each in enumerate(report.findings, 1):
        with_findings.add(owner := f"{each.object_type} {each.object_name}")
        kind = "failure" if report.fails(each) else "system-out"
        text = f"Priority {each.priority}: {each.message} [{each.place}]"
        yield case(owner, f"{number}. {each.check}", kind, text, file_name(each))
    yield from (case(x, "No findings") for x in report.checked if x not in with_findings)
    for number, gap in enumerate(report.gaps, 1):
        yield case(report.scope, f"{number}. Incomplete", "error", gap)
    for left in report.skipped if report.allow_skipped else ():
        yield case(left.name, "Left out", "skipped", left.reason)
