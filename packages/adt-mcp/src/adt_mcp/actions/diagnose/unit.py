"""SAPDiagnose: unit tests."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Final, Literal

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_mcp import tools
from adt_mcp.actions.diagnose._scope import Scoped
from adt_mcp.declare import Call, action, arg
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.unit import Coverage, CoverageNode, UnitReport, UnitResult

_STATUSES: Final = ("failed", "skipped", "passed")
_TIMEOUTS = range(10, 3601)
_MAX_TESTS = 30
_MAX_NAMES = 50
_MAX_LINES = 10
_MAX_WIDTH = 400
_FILTER = "CLAS only. Names or patterns with * and ?, with commas."


@action(
    tools.DIAGNOSE,
    "unittest",
    needs=Effect.READ,
    may=Effect.EXECUTE,
    example={"type": "CLAS", "name": "ZCL_ORDER"},
    listed="Of an object, package or transport",
)
class UnitTest(Scoped):
    """Run ABAP Unit on an object, package or transport.

    The verdict is passed, failed, skipped or no tests, and the call fails unless it is passed.
    Tests run the active version. Those that pass are counted, and listed with `full`.
    """

    test_class: str | None = arg("Names, * patterns.", default=None, more=_FILTER)
    method: str | None = arg("", default=None, more=_FILTER)
    risk_level: Literal["harmless", "dangerous", "critical"] = arg(
        "", default="harmless", more="The highest to run. Above harmless needs SAP_ALLOW_EXECUTE."
    )
    coverage: bool = arg("", default=False, more="Measure statements, branches and procedures.")
    timeout: int | None = arg("Seconds.", default=None, more="10 to 3600; 300 if left out.")
    format: Literal["text", "junit", "cobertura"] = arg(
        "", default="text", more="cobertura measures coverage by itself."
    )
    to_file: str | None = arg("", default=None, more="Write the report here, and answer in text.")
    full: bool = arg("", default=False, more="Also list every test, with its status and time.")

    async def run(self, call: Call) -> Reply:
        unit = call.sap.unit
        file = unit.report_file(self.to_file) if self.to_file else None
        if self.timeout is not None and self.timeout not in _TIMEOUTS:
            raise InvalidInput(f"The timeout is 10 to 3600 seconds, not {self.timeout}.")
        report = await unit.run(
            await self.objects(call.sap),
            package=self.package,
            transport=self.transport,
            test_class=self.test_class or "",
            method=self.method or "",
            risk=self.risk_level,
            coverage="lines" if self.format == "cobertura" else self.coverage,
            timeout=self.timeout,
        )
        each = (f"{x.status}: {x.name} ({x.seconds:.3f} s)" for x in report.results if self.full)
        document = text = "\n".join([*_lines(report), *each])
        if self.format == "junit":
            document = unit.junit(report)
        elif self.format == "cobertura":
            if not report.coverage:
                return Reply(f"{text}\nThere is no Cobertura report.", report, ok=False)
            document = unit.cobertura(report.coverage)
        if not file:
            return Reply(document, report, report.ok)
        file.write(document)
        return Reply(f"{text}\nWrote {file.path}", report, report.ok)


def _lines(report: "UnitReport") -> Iterator[str]:
    counts = [f"{n} {s}" for s in _STATUSES if (n := report.count(s))]
    counts += [f"{len(report.left_out)} class(es) left out"] if report.left_out else []
    figures = f" ({', '.join(counts)}; {report.seconds:.2f} s)" if counts else ""
    yield f"Unit tests of {report.label}: {report.verdict.upper()}{figures}"
    if report.drafts:
        yield f"The active version was tested, not the draft of: {_names(report.drafts)}"
    if report.unmatched:
        yield f"No test matches {_names(report.unmatched)}."
        yield f"The tests are: {_names(report.available) or 'none'}"
    notable = [result for result in report.results if result.status != "passed" or result.alerts]
    notable.sort(key=lambda result: _STATUSES.index(result.status))
    for result in notable[:_MAX_TESTS]:
        yield from _result_lines(result)
    if len(notable) > _MAX_TESTS:
        yield f"... {len(notable) - _MAX_TESTS} more; format=junit has them all."
    if report.left_out:
        yield f"Left out, as riskier than {report.risk}: {_names(report.left_out)}"
        yield (
            "They were not tested. Raise riskLevel, which needs SAP_ALLOW_EXECUTE;"
            " or declare RISK LEVEL HARMLESS in a class that changes no data."
        )
    if report.coverage:
        yield from _coverage_lines(report.coverage)
    yield from _first(report.notes, _MAX_LINES)


def _result_lines(result: "UnitResult") -> Iterator[str]:
    yield f"{'warning' if result.status == 'passed' else result.status}: {result.name}"
    lines = []
    for alert in result.alerts:
        lines += _first([alert.title, *(f"  {text}" for text in alert.details)], _MAX_LINES)
        lines += _first([f"  at {frame}" for frame in alert.stack], 4)
    yield from (f"  {line}" for line in _first(lines, 3 * _MAX_LINES))


def _coverage_lines(coverage: "Coverage") -> Iterator[str]:
    yield (
        f"Coverage: statements {coverage.statements}, branches {coverage.branches},"
        f" procedures {coverage.procedures}"
    )
    gaps = [node for node in coverage.leaves if node.statements.rate != 1]
    gaps.sort(key=lambda node: node.statements.executed - node.statements.total)
    yield from (f"  {line}" for line in _first([_gap(node) for node in gaps], _MAX_LINES))


def _gap(node: "CoverageNode") -> str:
    at = node.location
    where = f", {at.ref.label(at.part)} line {at.line}" if at.ref and at.line else ""
    return f"{node.name} {node.statements}{where}"


def _first(lines: Sequence[str], limit: int) -> list[str]:
    kept = [x if len(x) <= _MAX_WIDTH else f"{x[:_MAX_WIDTH]}..." for x in lines[:limit]]
    return [*kept, f"... {len(lines) - limit} more"] if len(lines) > limit else kept


def _names(items: Iterable[object]) -> str:
    return ", ".join(_first(list(map(str, items)), _MAX_NAMES))


@action(tools.DIAGNOSE, "cds_testcases", needs=Effect.READ, example={"name": "ZI_ORDER"}, listed="")
class CdsTestCases:
    """Suggest tests for a CDS view.

    SAP derives them from the active view, from SAP_BASIS 8.16 on. Nothing is run or created.
    """

    name: str = arg("Object name.")

    async def run(self, call: Call) -> Reply:
        cases = await call.sap.unit.cds_test_cases(self.name)
        lines = [f"SAP suggests {len(cases)} test(s) for {self.name.strip().upper()}."]
        for case in cases:
            traits = " ".join(filter(None, [case.kind, case.field, case.scenario]))
            lines.append(f"{case.method} [{traits}]: {case.description}")
        return Reply("\n".join(lines), cases)
