"""The service `client.unit`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from attrs import evolve

from adt_core._context.base import Service
from adt_core._context.report_files import ReportFile, claim
from adt_core._repository.scope import objects_in
from adt_core._repository.subjects import given_objects
from adt_core._util import progress
from adt_core._write.review import confirm
from adt_core.errors import InvalidInput, LimitExceeded, Unsupported
from adt_core.objects import types
from adt_core.objects.naming import TypeName, ref_of
from adt_core.objects.refs import ObjectRef
from adt_core.ops import unit
from adt_core.ops.unit import CdsTestCase, Risk
from adt_core.policy import setting
from adt_core.services.unit._coverage import read_coverage
from adt_core.services.unit._discovery import discover_tests
from adt_core.services.unit._filters import UnitFilter
from adt_core.services.unit._model import Coverage, UnitReport
from adt_core.services.unit._running import UnitRun, with_source_lines
from adt_core.services.unit._users import direct_users

DEFAULT_TIMEOUT = 300

_REPORT = re.compile(
    r"\s*(?:\Z|Unit tests of |(?:<[?!][^>]*>\s*)*<(?:testsuites?|coverage)\b)"
    r'|\{"verdict":"[a-z ]+","tests":'
)


class Unit(Service):
    """`client.unit`: ABAP Unit runs, their coverage, and reports for pipelines."""

    async def run(
        self,
        objects: TypeName | ObjectRef | Sequence[ObjectRef] = (),
        name: str | None = None,
        *,
        package: str | None = None,
        transport: str | None = None,
        with_users: bool = False,
        test_class: str | Sequence[str] = "",
        method: str | Sequence[str] = "",
        risk: Risk = "harmless",
        coverage: bool | Literal["lines"] = False,
        timeout: float | None = None,
    ) -> UnitReport:
        """Run the active tests of some objects, of a package tree or of a transport's objects.

        Args:
            objects: An object type, one `ObjectRef` or several. A package among them stands for its
                contents. Give exactly one of `objects`, `package` and `transport`.
            name: The object's name, after a type.
            package: A package, with its subpackages.
            transport: The number of a request or task.
            with_users: Also run the tests of the objects that use these directly.
            test_class: Within one class, the test classes to run: names or patterns with `*` and
                `?`, as a list or with commas.
            method: Likewise, the test methods.
            risk: The highest risk level to run. Above `harmless` it needs the permission to
                execute.
            coverage: Measure the coverage. `"lines"` also reads how often each statement ran.
            timeout: The seconds to wait. By default 300, and at most `slow_timeout`.

        Returns:
            The results and the verdict. A failed test is a verdict, not an error.

        Raises:
            InvalidInput: The scope, a filter or the timeout is wrong.
            NotFound: A named object, the package or the transport does not exist.
            Refused: The policy or the reviewer does not allow this risk level.
            TimedOut: The tests did not end in time. They may go on in SAP, and were not sent again.

        """
        ctx, chosen = self._ctx, UnitFilter.parse(test_class, method)
        if risk not in unit.RISKS:
            raise InvalidInput(f"The risk level is one of {', '.join(unit.RISKS)}, not {risk!r}.")
        objects = await given_objects(ctx, objects, name)
        if chosen and (with_users or [ref.type for ref in objects] != [types.CLASS]):
            raise InvalidInput("Test classes and methods can be chosen within one CLAS only.")
        seconds = self._time_limit(timeout)
        ctx.executor.require(unit.effect_of(risk))
        scope = await objects_in(ctx, objects=objects, package=package, transport=transport)
        is_named = bool(objects) and all(ref.type is not types.PACKAGE for ref in objects)
        # An include of a package must not draw in the programs of other packages.
        refs = [r for r in scope.refs if transport or r in objects or not r.type.needs_main_program]
        progress.report(f"Finding the tests of {scope.label}")
        users, gaps = await direct_users(ctx, refs) if with_users else ([], [])
        if with_users:
            scope = evolve(scope, label=f"{scope.label} and {len(users)} direct user(s)")
        found = await discover_tests(ctx, refs + users, must_exist=is_named and not with_users)
        found.unread += gaps
        shown = {each.name for own in found.programs.values() for each in own}
        found.unread += (
            f"A macro may declare tests in {name}, which no pattern finds. Give exact names."
            for name in found.with_macros
            if chosen.could_miss(name, shows_tests=name in shown)
        )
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
        declared = [(each.name, test) for each in classes for test in each.methods]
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
        """Write a report as JUnit XML.

        Args:
            report: The result of `run`.

        Returns:
            A document with one suite per program. Unless the run passed, it has a failure or an
            error.

        """
        from adt_core.services.unit import _formats

        return _formats.junit(report)

    @staticmethod
    def cobertura(coverage: Coverage) -> str:
        """Write the coverage as Cobertura XML.

        Args:
            coverage: The `coverage` of a report, best of a run with `coverage="lines"`.

        Returns:
            A document with one class per source file, under abapGit's file names.

        """
        from adt_core.services.unit import _formats

        return _formats.cobertura(coverage)

    def report_file(self, name: str | Path) -> ReportFile:
        """Reserve a file for a report before a run, and remove an earlier report there.

        So an old report cannot be taken for that of a run that fails.

        Args:
            name: A path under the file roots.

        Returns:
            The file, to `write` the report to.

        Raises:
            Conflict: The file exists, and is no test report.
            Refused: The path is outside the file roots.

        """
        return claim(self._ctx, name, _REPORT, "test report")

    async def cds_test_cases(self, name: str | ObjectRef) -> list[CdsTestCase]:
        """List the tests that SAP suggests for a CDS entity.

        Args:
            name: An active data definition.

        Returns:
            The suggestions. Nothing is generated.

        Raises:
            Unsupported: The system is older than SAP_BASIS 8.16.
            SapError: SAP knows no such active entity.

        """
        op = unit.cds_test_cases(ref_of(name, types.DATA_DEFINITION))
        try:
            return await self._ctx.executor.run(op)
        except Unsupported as error:
            error.hint = "Suggested CDS tests need SAP_BASIS 8.16 or later."
            raise
