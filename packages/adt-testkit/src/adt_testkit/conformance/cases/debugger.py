"""Running and debugging, where the system's own switches permit them."""

from adt_core import Effect, errors
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Skipped, Trial, expect, refused


def _require(trial: Trial, effect: Effect, switch: str) -> None:
    if not trial.executor.allows(effect):
        raise Skipped(f"This needs {switch}.")


@case("Running a class that is no console application is an error", writes=True, optional=True)
async def not_runnable(trial: Trial) -> None:
    _require(trial, Effect.EXECUTE, "allow_execute")
    ref = await trial.create()
    with refused(errors.SapError, "SAP's refusal was taken for output."):
        await trial.sap.debugger.run_class(ref.name)


@case("A breakpoint is taken on a statement, and refused on an empty line", writes=True)
async def breakpoints(trial: Trial) -> None:
    _require(trial, Effect.DEBUG, "allow_debug")
    ref = await trial.create()
    empty = (await trial.text(ref, "active")).split("\n").index("") + 1
    async with trial.sap.debugger as debugger:
        await debugger.set_breakpoint("CLAS", ref.name, statement="`first`")
        with refused(errors.SapError, "SAP took a breakpoint where there is no statement."):
            await debugger.set_breakpoint("CLAS", ref.name, line=empty)
        expect(len(debugger.breakpoints) == 1, "The refusal cost the other breakpoint.")
