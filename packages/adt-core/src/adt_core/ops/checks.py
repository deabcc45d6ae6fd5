"""SAP's syntax check, of stored or of unsaved text."""

import base64
import re
from collections.abc import Mapping
from typing import Literal
from urllib.parse import quote

from attrs import evolve, frozen

from adt_core.objects import types
from adt_core.objects.refs import ADT, Location, ObjectRef, locate
from adt_core.ops.source import Version
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, post
from adt_core.wire.operation import Effect, Operation

Severity = Literal["error", "warning", "info"]

_SEVERITIES: dict[str, Severity] = {"W": "warning", "I": "info", "S": "info"}
_NO_PROGRAM_STATEMENT = re.compile(r"REPORT-?/PROGRAM")


@frozen
class Message:
    """A finding of a check or an activation."""

    severity: Severity
    text: str
    location: Location = Location()

    def __str__(self) -> str:
        at = self.location
        where = [at.ref.label(at.part)] if at.ref else []
        if at.line:
            where.append(f"line {at.line}, column {(at.column or 0) + 1}")
        return f"{self.severity}: {self.text}" + (f" [{', '.join(where)}]" if where else "")


def message(code: str, text: str, uri: str) -> Message:
    """Build a message. An unknown type code counts as an error, so it cannot pass for success."""
    return Message(_SEVERITIES.get(code, "error"), text.strip(), locate(uri))


@frozen
class CheckReport:
    """The result of a syntax check. One that did not run is not clean."""

    messages: tuple[Message, ...] = ()
    not_checked: str | None = None
    """Why the check did not run."""

    @property
    def errors(self) -> tuple[Message, ...]:
        return tuple(found for found in self.messages if found.severity == "error")

    @property
    def ok(self) -> bool:
        return self.not_checked is None and not self.errors


def in_context(ref: ObjectRef, main_program: ObjectRef | None) -> str:
    """The URI by which an object is checked or activated; an include needs its main program."""
    return f"{ref.uri}?context={quote(main_program.uri, safe='')}" if main_program else ref.uri


def check(
    ref: ObjectRef,
    version: Version = "inactive",
    unsaved: Mapping[str, str] | None = None,
    main_program: ObjectRef | None = None,
) -> Operation[CheckReport]:
    """Check the stored version, with the `unsaved` texts in place of their parts."""
    artifacts = [
        xml.element(
            "chkrun:artifact",
            {"chkrun:contentType": ref.type.source_media_type, "chkrun:uri": ref.source_uri(part)},
            xml.element("chkrun:content", None, base64.b64encode(text.encode()).decode()),
        )
        for part, text in (unsaved or {}).items()
        if part in ref.type.parts
    ]
    subject = xml.element(
        "chkrun:checkObject",
        {"adtcore:uri": in_context(ref, main_program), "chkrun:version": version},
        *([xml.element("chkrun:artifacts", None, *artifacts)] if artifacts else []),
    )
    namespaces = {"xmlns:chkrun": f"{xml.SAP}adt/checkrun", **xml.ADTCORE}
    request = post(
        f"{ADT}/checkruns",
        {"reporters": "abapCheckRun"},
        body=xml.element("chkrun:checkObjectList", namespaces, subject).document(),
        content_type=f"{VENDOR}checkobjects+xml",
        accept=f"{VENDOR}checkmessages+xml",
    )
    return Operation(
        request, lambda response: _without_false_errors(ref, decode_check(response)), Effect.READ
    )


def _without_false_errors(ref: ObjectRef, report: CheckReport) -> CheckReport:
    """Disarm two errors that SAP is known to report for objects that then activate."""
    if ref.type is types.STRUCTURE:  # On technical settings, which a structure does not have.
        messages = (
            evolve(m, severity="warning") if m in report.errors and "INTTAB" in m.text else m
            for m in report.messages
        )
        return evolve(report, messages=tuple(messages))
    if ref.type is types.FUNCTION_GROUP and report.errors:
        first = report.errors[0].text
        if _NO_PROGRAM_STATEMENT.search(first):
            why = f'SAP says "{first}", as it can for a group that was never activated.'
            return CheckReport(not_checked=f"{why} Its activation checks it.")
    return report


def decode_check(response: Response) -> CheckReport:
    reports = xml.parse(response.body, "checkRunReports").children("checkReport")
    if not reports:
        return CheckReport(not_checked="SAP returned no check report.")
    skipped = [
        node["statusText"] or node["status"] for node in reports if node["status"] != "processed"
    ]
    return CheckReport(
        tuple(found for report in reports for found in check_messages(report)),
        not_checked=("; ".join(skipped) or "SAP gave no status.") if skipped else None,
    )


def check_messages(report: xml.Node) -> list[Message]:
    return [
        message(node["type"], node["shortText"], node["uri"])
        for node in report.descendants("checkMessage")
    ]
