"""A run of unit tests as JSON and as text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Final

from adt_mcp.actions._places import position
from adt_mcp.render import filled, keep

if TYPE_CHECKING:
    from adt_core.services.unit import Coverage, CoverageNode, Ratio, UnitReport, UnitResult

_STATUSES: Final = ("failed", "skipped", "passed")
_MAX_TESTS = 30
_MAX_NAMES = 50
_MAX_LINES = 10
_MAX_WIDTH = 400
_RAISE_RISK = (
    "Raise riskLevel, which needs SAP_ALLOW_EXECUTE;"
    " or declare RISK LEVEL HARMLESS in a class that changes no data."
)


def as_array(report: "UnitReport", *, passed: bool, full: bool) -> tuple[object, *tuple[str, ...]]:
    """A row for each test and each class that did not run, and notes on what the rows lack.

    Tests that passed without a warning are listed only with `passed` or `full`.
    """
    notable = _notable(report)
    shown = report.results if passed or full else notable
    brief = set() if full else set(map(id, notable[_MAX_TESTS:]))
    rows = [_row(result, is_brief=id(result) in brief) for result in shown] + [
        {"program": x.program, "testClass": x.test_class, "status": "skipped"}
        | {"message": f"Not run, as riskier than {report.risk}: {x}. {_RAISE_RISK}"}
        for x in report.left_out
    ]
    notes = [*_untested(report), *_first(report.notes, _MAX_LINES)]
    if unlisted := len(report.results) - len(shown):
        notes.append(f"{unlisted} test(s) that passed are not listed; full=true lists them.")
    if brief:
        notes.append(f"{len(brief)} message(s) are cut to one line; full=true has them whole.")
    if notes or not rows:
        notes.insert(0, _headline(report))
    return rows, *notes


def as_object(report: "UnitReport", *, passed: bool, full: bool) -> tuple[object, *tuple[str, ...]]:
    rows, *notes = as_array(report, passed=passed, full=full)
    value = {"verdict": report.verdict, "tests": rows}
    if coverage := report.coverage:
        gaps = _gaps(coverage)
        limit = None if full else _MAX_TESTS
        below = [{"method": x.name} | _ratios(x) | position(x.location) for x in gaps[:limit]]
        value["coverage"] = _ratios(coverage) | filled(methodsBelowFull=below)
        if len(below) < len(gaps):
            notes.append(f"{len(below)} of {len(gaps)} methods; full=true lists them all.")
    return value, *notes


def _row(result: "UnitResult", *, is_brief: bool) -> dict[str, object]:
    return filled(
        program=result.program,
        testClass=result.test_class,
        testMethod=result.method,
        status=result.status,
        message="\n".join(_alert_lines(result)[: 1 if is_brief else None]),
    ) | {"duration": round(result.seconds, 3)}


def _ratios(measured: "Coverage | CoverageNode") -> dict[str, object]:
    def figures(ratio: "Ratio") -> dict[str, float]:
        percent = ratio.executed * 1000 // ratio.total / 10  # Down, so that 100 means all.
        return {"executed": ratio.executed, "total": ratio.total, "percent": percent}

    ratios = {
        "statement": measured.statements,
        "branch": measured.branches,
        "procedure": measured.procedures,
    }
    return {name: figures(ratio) for name, ratio in ratios.items() if ratio.total}


def _headline(report: "UnitReport") -> str:
    counts = [f"{n} {s}" for s in _STATUSES if (n := report.count(s))]
    counts += [f"{len(report.left_out)} class(es) left out"] if report.left_out else []
    figures = f" ({', '.join(counts)}; {report.seconds:.2f} s)" if counts else ""
    return f"Unit tests of {report.label}: {report.verdict.upper()}{figures}"


def _untested(report: "UnitReport") -> Iterator[str]:
    if report.drafts:
        yield f"The active version was tested, not the draft of: {_names(report.drafts)}"
    if report.unmatched:
        yield f"No test matches {_names(report.unmatched)}."
        yield f"The tests are: {_names(report.available) or 'none'}"


def _notable(report: "UnitReport") -> "list[UnitResult]":
    notable = (result for result in report.results if result.status != "passed" or result.alerts)
    return sorted(notable, key=lambda result: _STATUSES.index(result.status))


def text_lines(report: "UnitReport") -> Iterator[str]:
    yield _headline(report)
    yield from _untested(report)
    notable = _notable(report)
    for result in notable[:_MAX_TESTS]:
        yield from _result_lines(result)
    if len(notable) > _MAX_TESTS:
        yield f"... {len(notable) - _MAX_TESTS} more; format=junit has them all."
    if report.left_out:
        yield f"Left out, as riskier than {report.risk}: {_names(report.left_out)}"
        yield f"They were not tested. {_RAISE_RISK}"
    if report.coverage:
        yield from _coverage_lines(report.coverage)
    yield from _first(report.notes, _MAX_LINES)


def _result_lines(result: "UnitResult") -> Iterator[str]:
    yield f"{'warning' if result.status == 'passed' else result.status}: {result.name}"
    yield from (f"  {line}" for line in _alert_lines(result))


def _alert_lines(result: "UnitResult") -> list[str]:
    lines = []
    for alert in result.alerts:
        lines += _first([alert.title, *(f"  {text}" for text in alert.details)], _MAX_LINES)
        lines += _first([f"  at {frame}" for frame in alert.stack], 4)
    return _first(lines, 3 * _MAX_LINES)


def _coverage_lines(coverage: "Coverage") -> Iterator[str]:
    yield (
        f"Coverage: statements {coverage.statements}, branches {coverage.branches},"
        f" procedures {coverage.procedures}"
    )
    yield from (f"  {line}" for line in _first(list(map(_gap, _gaps(coverage))), _MAX_LINES))


def _gaps(coverage: "Coverage") -> "list[CoverageNode]":
    gaps = (node for node in coverage.leaves if node.statements.rate != 1)
    return sorted(gaps, key=lambda node: node.statements.executed - node.statements.total)


def _gap(node: "CoverageNode") -> str:
    at = node.location
    where = f", {at.ref.label(at.part)} line {at.line}" if at.ref and at.line else ""
    return f"{node.name} {node.statements}{where}"


def _first(lines: Sequence[str], limit: int) -> list[str]:
    kept = [x if len(x) <= _MAX_WIDTH else f"{x[:_MAX_WIDTH]}..." for x in lines[:limit]]
    for short, whole in zip(kept, lines, strict=False):
        if short != whole:
            keep("...", [whole])
    if len(lines) <= limit:
        return kept
    keep(mark := f"... {len(lines) - limit} more", lines[limit:], after=kept[-1])
    return [*kept, mark]


def _names(items: Iterable[object]) -> str:
    return ", ".join(_first(list(map(str, items)), _MAX_NAMES))
