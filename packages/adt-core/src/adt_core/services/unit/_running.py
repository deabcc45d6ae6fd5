"""Sending one run, and comparing SAP's results with the tests that the source declares."""

import asyncio
from collections.abc import Sequence

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.positions import line_finders
from adt_core._util.notes import noting
from adt_core.errors import TimedOut
from adt_core.objects.refs import ObjectRef
from adt_core.ops import unit
from adt_core.ops.unit import Alert, AlertFrame, Risk, RunResult, UnitResult
from adt_core.services.unit._discovery import DeclaredTestClass
from adt_core.services.unit._filters import UnitFilter
from adt_core.services.unit._model import LeftOutClass

_MAY_GO_ON = "There is no verdict. The tests may still be running on SAP, and were not sent again."
_NOT_RUN = "SAP did not run this class. The client may limit the risk level (SAUNIT_CLIENT_SETUP)."


@frozen(kw_only=True)
class UnitRun:
    """The tests to run, and how."""

    ctx: ServiceContext
    programs: dict[ObjectRef, list[DeclaredTestClass]]
    filter: UnitFilter
    risk: Risk
    coverage: bool
    seconds: float

    async def execute(self) -> RunResult:
        if not self.filter:
            return await self._send([ref.uri for ref in self.programs])
        [(ref, declared)] = self.programs.items()
        tests = self.filter.select(declared)
        risky = {each.name for each in declared if not self._permits(each)}
        tests = [test for test in tests if test[0] not in risky]
        result = await self._send([unit.uri_of_test(ref, *test) for test in tests])
        if result.results:
            return result
        # Nothing ran, so nothing runs twice: older releases know tests by other URIs.
        return await self._send([unit.uri_of_test(ref, *test, old=True) for test in tests])

    async def _send(self, uris: Sequence[str]) -> RunResult:
        if not uris:
            return RunResult()
        op = unit.run_tests(uris, self.risk, coverage=self.coverage)
        try:
            with noting(_MAY_GO_ON, if_in_doubt=True):
                async with asyncio.timeout(self.seconds):
                    return await self.ctx.executor.run(op)
        except TimeoutError:
            raise TimedOut(
                f"The tests did not end within {self.seconds:g} s. {_MAY_GO_ON}",
                hint="Raise `timeout`, or run fewer tests.",
            ) from None

    def _permits(self, test_class: DeclaredTestClass) -> bool:
        return test_class.risk in unit.risks_up_to(self.risk)

    def reconcile(
        self, results: Sequence[UnitResult]
    ) -> tuple[list[UnitResult], list[LeftOutClass]]:
        """Add the classes that SAP silently left out, and list the too risky ones separately."""
        ran = {(x.program, x.test_class) for x in results if x.method or x.status == "failed"}
        listed = {(x.program, x.test_class) for x in results}
        left_out, missing = [], []
        for ref, classes in self.programs.items():
            for each in classes:
                key = ref.name, each.name
                chosen = any(self.filter.admits((each.name, name)) for name in each.methods)
                if key in ran or not chosen:
                    continue
                if self._permits(each):
                    if listed.isdisjoint({key, (ref.name, ""), ("", "")}):
                        missing.append(_skipped(*key, _NOT_RUN))
                    continue
                left_out.append(LeftOutClass(*key, each.risk, each.states_risk))
                if self.filter.names(each):
                    why = f"It was asked for by name, but its risk level is {each.risk}."
                    missing.append(_skipped(*key, why))
        apart = {(each.program, each.test_class) for each in left_out}
        return [*(x for x in results if (x.program, x.test_class) not in apart), *missing], left_out


def _skipped(program: str, test_class: str, why: str) -> UnitResult:
    alert = Alert(kind="notRun", severity="tolerable", title=why)
    return UnitResult(program=program, test_class=test_class, status="skipped", alerts=(alert,))


async def with_source_lines(
    ctx: ServiceContext, results: Sequence[UnitResult]
) -> tuple[UnitResult, ...]:
    """Turn the lines that count from a method's start into lines of the whole source."""
    frames = (frame for result in results for alert in result.alerts for frame in alert.stack)
    finder = await line_finders(ctx, (frame.uri for frame in frames))

    def place(frame: AlertFrame) -> AlertFrame:
        line = finder(frame.uri).line(frame.uri)
        return evolve(frame, location=evolve(frame.location, line=line))

    return tuple(
        evolve(x, alerts=tuple(evolve(a, stack=tuple(map(place, a.stack))) for a in x.alerts))
        for x in results
    )
