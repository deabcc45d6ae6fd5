"""The service `client.unit`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from adt_core._context.base import Service
from adt_core._context.report_files import ReportFile, claim
from adt_core._repository.scope import objects_in
from adt_core._util import progress
from adt_core._write.review import confirm
from adt_core.errors import InvalidInput, LimitExceeded, Unsupported
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops import unit
from adt_core.ops.unit import CdsTestCase, Risk
from adt_core.policy import setting
from adt_core.services.unit._coverage import read_coverage
from adt_core.services.unit._discovery import discover_tests
from adt_core.services.unit._filters import UnitFilter
from adt_core.services.unit._model import Coverage, UnitReport
from adt_core.services.unit._running import UnitRun, with_source_lines

DEFAULT_TIMEOUT = 300

_REPORT = re.compile(r"\s*(?:\Z|Unit tests of |(?:<[?!][^>]*>\s*)*<(?:testsuites?|coverage)\b)")


class Unit(Service):
    """`client.unit`."""

    async def run(
        self,
        objects: Sequence[ObjectRef] = (),
        *,
        package: str | None = None,
        transport: str | None = None,
        test_class: str | Sequence[str] = "",
        method: str | Sequence[str] = "",
        risk: Risk = "harmless",
        coverage: bool | Literal["lines"] = False,
        timeout: float | None = None,
    ) -> UnitReport:
        """Run the active tests of some objects, a package or a transport, up to a risk level.

        `test_class` and `method` choose within one class, by names, patterns or comma lists.
        `coverage="lines"` also reads how often each statement ran.
        """
        ctx, chosen = self._ctx, UnitFilter.parse(test_class, method)
        if risk not in unit.RISKS:
            raise InvalidInput(f"The risk level is one of {', '.join(unit.RISKS)}, not {risk!r}.")
        if chosen and [ref.type for ref in objects] != [types.CLASS]:
            raise InvalidInput("Test classes and methods can be chosen within one CLAS only.")
        seconds = self._time_limit(timeout)
        ctx.executor.require(unit.effect_of(risk))
        scope = await objects_in(ctx, objects=objects, package=package, transport=transport)
        named = bool(objects) and all(ref.type is not types.PACKAGE for ref in objects)
        # An include of a package must not draw in the programs of other packages.
        refs = [r for r in scope.refs if transport or r in objects or r.type is not types.INCLUDE]
        progress.report(f"Finding the tests of {scope.label}")
        found = await discover_tests(ctx, refs, must_exist=named)
        if risk != "harmless":
            details = f"Up to risk level {risk}, in {', '.join(map(str, found.programs))}."
            await confirm(ctx, "run", f"unit tests of {scope.label}", details, destructive=False)
        run = UnitRun(
            ctx=ctx,
            programs=found.programs,
            filter=chosen,
            risk=risk,
            coverage=bool(coverage),
            seconds=seconds,
        )
        progress.report(f"Running the unit tests of {scope.label}")
        reply = await run.execute()
        results, left_out = run.reconcile(reply.results)
        notes = [*reply.remarks, *found.unread, *found.notes]
        notes += (f"Not tested: {x}." for x in scope.skipped)
        ran = [(result.test_class, result.method) for result in results if result.test_class]
        if stray := sum(not chosen.admits(test) for test in ran):
            notes.append(f"SAP ran {stray} tests that the filter does not choose. They count too.")
        classes = (each for own in found.programs.values() for each in own)
        declared = [(each.name, name) for each in classes for name in each.methods]
        unmatched = chosen.unmatched([*declared, *ran])
        measure = None
        if coverage and any(result.method for result in results):
            lines = coverage == "lines"
            measure, gaps = await read_coverage(
                ctx, reply.coverage_uri, found.programs, lines=lines
            )
            notes[:0] = gaps
        elif coverage:
            notes.insert(0, "Coverage was NOT MEASURED: no test ran.")
        return UnitReport(
            label=scope.label,
            risk=risk,
            results=await with_source_lines(ctx, results),
            left_out=tuple(left_out),
            unmatched=unmatched,
            available=tuple(map("->".join, declared)) if unmatched else (),
            drafts=tuple(found.drafts),
            unread=tuple(found.unread),
            coverage=measure,
            notes=tuple(notes),
        )

    def _time_limit(self, timeout: float | None) -> float:
        most = self._ctx.config.slow_timeout
        if timeout is None:
            return min(DEFAULT_TIMEOUT, most)
        if not timeout > 0:
            raise InvalidInput(f"The timeout is a number of seconds above 0, not {timeout}.")
        if timeout > most:
            raise LimitExceeded(
                f"A timeout of {timeout:g} s is over this system's limit of {most:g} s.",
                hint=f"Raise {setting('slow_timeout')}.",
            )
        return timeout

    @staticmethod
    def junit(report: UnitReport) -> str:
        """The report as JUnit XML. Unless it is a pass, that holds a failure or an error."""
        from adt_core.services.unit import _formats

        return _formats.junit(report)

    @staticmethod
    def cobertura(coverage: Coverage) -> str:
        """The coverage as Cobertura XML, with abapGit's file names."""
        from adt_core.services.unit import _formats

        return _formats.cobertura(coverage)

    def report_file(self, name: str | Path) -> ReportFile:
        """Claim a file before a run. An earlier report goes, lest it stand for a run that fails."""
        return claim(self._ctx, name, _REPORT, "test report")

    async def cds_test_cases(self, name: str) -> list[CdsTestCase]:
        """The tests that SAP suggests for an active CDS entity."""
        op = unit.cds_test_cases(ObjectRef(types.DATA_DEFINITION, name))
        try:
            return await self._ctx.executor.run(op)
        except Unsupported as error:
            error.hint = "Suggested CDS tests need SAP_BASIS 8.16 or later."
            raise
