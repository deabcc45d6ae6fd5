"""SAPDiagnose: the ABAP Test Cockpit."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_core.objects.types import MAIN
from adt_mcp import tools
from adt_mcp.actions._shaped import DEFAULT_FORMAT
from adt_mcp.actions.diagnose._scope import Scoped
from adt_mcp.declare import Call, action, arg
from adt_mcp.render import cut, filled
from adt_mcp.reply import Reply, to_json

if TYPE_CHECKING:
    from adt_core.services.atc import AtcFinding, AtcReport

_REMARKS = 10


@action(
    tools.DIAGNOSE,
    "atc",
    needs=Effect.READ,
    example={"type": "CLAS", "name": "ZCL_ORDER"},
    listed="Of an object, package or transport",
)
class RunAtc(Scoped):
    """ATC on an object, package or transport.

    It checks active versions. The verdict is CLEAN, PASSED (nothing that failOn counts), FAILED,
    or INCOMPLETE: a check broke down, or an object was not checked. The last two fail the call.
    For a finding that names a quick fix, call quickfix with its include and line.
    """

    variant: str | None = arg("", default=None, more="Default: the system's. See atc_variants.")
    fail_on: int = arg("Priority.", default=2, more="This and graver ones fail.")
    allow_skipped: bool = arg(
        "", default=False, more="Pass although objects of unsupported types were left out."
    )
    background: bool = arg("", default=True, more="false: wait in one request, without polling.")
    max_results: int = arg("", default=100, more="Findings in the reply. A report has them all.")
    format: Literal["json", "text", "sarif", "junit"] | None = arg(
        "", default=None, more=f"{DEFAULT_FORMAT} `sarif` and `junit` are reports for CI."
    )
    to_file: str | None = arg("", default=None, more="Write the report there, and reply in text.")
    folder: str | None = arg(
        "",
        default=None,
        hidden=True,
        more="A synced folder, whose paths a report uses. Default: those of a pull of `package`.",
    )

    async def run(self, call: Call) -> Reply:
        from adt_core.services.atc import junit, sarif

        atc = call.sap.atc
        file = atc.report_file(self.to_file) if self.to_file else None
        if self.max_results < 1:  # Only now, so that no old report outlives the failed call.
            raise InvalidInput(f"maxResults must be at least 1, not {self.max_results}.")
        paths = None
        if self.format in {"sarif", "junit"}:
            paths = await call.sap.sync.paths(self.folder, package=self.package)
        report = await atc.run(
            await self.objects(call.sap),
            package=self.package,
            transport=self.transport,
            variant=self.variant,
            fail_on=self.fail_on,
            allow_skipped=self.allow_skipped,
            background=self.background,
        )
        documents: dict[str, Callable[[AtcReport], str]] = {
            "sarif": partial(sarif, paths=paths),
            "junit": partial(junit, paths=paths),
        }
        text = _text(report, self.max_results)
        if file:
            form = self.format or "text"
            file.write((documents | {"text": _text, "json": _document})[form](report))
            return Reply(f"{text}\nWrote the {form} report to {file.path}.", report, report.ok)
        if self.format in documents:
            return Reply(documents[self.format](report), report, report.ok)
        return Reply(text, report, report.ok).or_json(_value(report, self.max_results))


def _text(report: "AtcReport", limit: int | None = None) -> str:
    counts = ", ".join(f"{count} of priority {level}" for level, count in report.counts.items())
    found = f"findings: {counts}" if counts else "no findings"
    origin = " (the system's)" if report.is_system_variant else ""
    checked = f"{len(report.checked)} object(s) checked, {found}" if report.checked else ""
    head = f"ATC {report.verdict.upper()}: {report.scope}, variant {report.variant}{origin}."
    lines = [
        f"{head} {checked or 'Nothing was checked'}.",
        *_gaps(report, limit),
        *cut(list(map(_line, report.findings)), limit, "more findings: raise maxResults."),
        *cut(report.notes, limit and _REMARKS, "more notes; toFile gets all."),
    ]
    if report.skipped and not report.allow_skipped:
        lines.append("allowSkipped=true accepts what was left out.")
    return "\n".join(lines)


def _document(report: "AtcReport") -> str:
    return to_json(_value(report))


def _value(report: "AtcReport", limit: int | None = None) -> dict[str, object]:
    findings = [_finding(each) for each in report.findings[:limit]]
    notes = cut(report.notes, limit and _REMARKS, "more notes; toFile gets all.")
    if rest := len(report.findings) - len(findings):
        notes.append(f"{rest} more findings: raise maxResults.")
    if report.skipped and not report.allow_skipped:
        notes.append("allowSkipped=true accepts what was left out.")
    return {
        "verdict": report.verdict,
        "variant": report.variant,
        "checked": len(report.checked),
        **filled(counts=report.counts, notChecked=_gaps(report, limit), notes=notes),
        "findings": findings,
    }


def _gaps(report: "AtcReport", limit: int | None) -> list[str]:
    left_out = [f"Left out {each}." for each in report.skipped if report.allow_skipped]
    return cut([*report.gaps, *left_out], limit and _REMARKS, "more gaps; toFile gets all.")


def _finding(finding: "AtcFinding") -> dict[str, object]:
    return filled(
        priority=finding.priority,
        checkTitle=finding.check,
        messageTitle=finding.message,
        object=str(finding.ref or f"{finding.object_type} {finding.object_name}"),
        include=finding.part != MAIN and finding.part,
        line=finding.line,
        uri=finding.uri,
        quickfixInfo=finding.has_quickfix and finding.quickfix_info,
    ) | {"hasQuickfix": finding.has_quickfix}


def _line(finding: "AtcFinding") -> str:
    fix = f" (quick fix: {', '.join(finding.quickfixes)})" if finding.has_quickfix else ""
    return f"P{finding.priority} {finding.place}: {finding.message} [{finding.check}]{fix}"


@action(tools.DIAGNOSE, "atc_variants", needs=Effect.READ, example={"variant": "Z*"}, listed="")
class AtcVariants:
    """List check variants."""

    variant: str = arg("", default="*", more="A pattern with *.")
    max_results: int = arg("", default=100, least=1, more="The most variants to list.")

    async def run(self, call: Call) -> Reply:
        found = await call.sap.atc.variants(self.variant)
        rows = [f"{x.name}: {x.description}" if x.description else x.name for x in found.variants]
        lines = [
            f"The system's variant: {found.system_variant or 'none is set'}",
            *cut(rows, self.max_results, "more: narrow `variant`, or raise maxResults."),
        ]
        if found.truncated:
            lines.append("[SAP's own list was cut: narrow `variant`.]")
        if not rows:
            lines.append(f"SAP lists no variant for {self.variant}. Some systems never list any.")
        return Reply("\n".join(lines), found)
