"""SAPDiagnose: the ABAP Test Cockpit."""

from typing import TYPE_CHECKING, Literal

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_mcp import tools
from adt_mcp.actions.diagnose._scope import Scoped
from adt_mcp.declare import Call, action, arg
from adt_mcp.render import cut
from adt_mcp.reply import Reply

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
    format: Literal["text", "sarif", "junit"] = arg(
        "", default="text", more="`sarif` and `junit` are reports for CI."
    )
    to_file: str | None = arg("", default=None, more="Write the report there, and reply in text.")

    async def run(self, call: Call) -> Reply:
        from adt_core.services.atc import junit, sarif

        atc = call.sap.atc
        file = atc.report_file(self.to_file) if self.to_file else None
        _check_limit(self.max_results)
        report = await atc.run(
            await self.objects(call.sap),
            package=self.package,
            transport=self.transport,
            variant=self.variant,
            fail_on=self.fail_on,
            allow_skipped=self.allow_skipped,
            background=self.background,
        )
        whole = {"text": _text, "sarif": sarif, "junit": junit}[self.format]
        if file:
            file.write(whole(report))
            wrote = f"Wrote the {self.format} report to {file.path}."
            text = f"{_text(report, self.max_results)}\n{wrote}"
        else:
            text = _text(report, self.max_results) if self.format == "text" else whole(report)
        return Reply(text, report, report.ok)


def _check_limit(limit: int) -> None:
    if limit < 1:
        raise InvalidInput(f"maxResults must be at least 1, not {limit}.")


def _text(report: "AtcReport", limit: int | None = None) -> str:
    counts = ", ".join(f"{count} of priority {level}" for level, count in report.counts.items())
    found = f"findings: {counts}" if counts else "no findings"
    origin = " (the system's)" if report.is_system_variant else ""
    checked = f"{len(report.checked)} object(s) checked, {found}" if report.checked else ""
    few = limit and _REMARKS
    left_out = [f"Left out {each}." for each in report.skipped if report.allow_skipped]
    head = f"ATC {report.verdict.upper()}: {report.scope}, variant {report.variant}{origin}."
    lines = [
        f"{head} {checked or 'Nothing was checked'}.",
        *cut([*report.gaps, *left_out], few, "more gaps; toFile gets all."),
        *cut(list(map(_line, report.findings)), limit, "more findings: raise maxResults."),
        *cut(report.notes, few, "more notes; toFile gets all."),
    ]
    if report.skipped and not report.allow_skipped:
        lines.append("allowSkipped=true accepts what was left out.")
    return "\n".join(lines)


def _line(finding: "AtcFinding") -> str:
    fix = f" (quick fix: {', '.join(finding.quickfixes)})" if finding.has_quickfix else ""
    return f"P{finding.priority} {finding.place}: {finding.message} [{finding.check}]{fix}"


@action(tools.DIAGNOSE, "atc_variants", needs=Effect.READ, example={"variant": "Z*"}, listed="")
class AtcVariants:
    """List check variants."""

    variant: str = arg("", default="*", more="A pattern with *.")
    max_results: int = arg("", default=100, more="The most variants to list.")

    async def run(self, call: Call) -> Reply:
        _check_limit(self.max_results)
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
