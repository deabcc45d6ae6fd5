"""Locks, and the contexts that own them."""

from adt_core import errors
from adt_core.ops import locks
from adt_core.ops.source import write_text
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import (
    Skipped,
    Trial,
    expect,
    refused,
)


@case("A handle works only in the context that took the lock", writes=True)
async def bound_to_context(trial: Trial) -> None:
    ref = await trial.create()
    text = await trial.text(ref, "inactive")
    async with trial.locked(ref) as (context, held):
        outside = write_text(held, "main", text.replace("`first`", "`outside`"), trial.transport)
        with refused(errors.LockLost, "A write outside the context was accepted."):
            await trial.sap.run(outside)
        inside = write_text(held, "main", text.replace("`second`", "`inside`"), trial.transport)
        await context.run(inside)
    saved = await trial.text(ref, "inactive")
    expect("`inside`" in saved and "`outside`" not in saved, "The wrong write was stored.")


@case("A lock keeps other contexts out until it is released", writes=True)
async def excludes(trial: Trial) -> None:
    ref = await trial.create()
    if trial.sap.config.max_concurrent < 2:
        raise Skipped("It needs two contexts, and max_concurrent is 1.")
    async with trial.locked(ref) as (context, held):
        with refused(errors.ObjectLocked, "A second context got the lock too."):
            async with trial.locked(ref):
                pass
        await context.run(locks.unlock(held))
        async with trial.locked(ref):
            pass


@case("The end of a context frees its lock", writes=True)
async def freed_with_context(trial: Trial) -> None:
    ref = await trial.create()
    async with trial.executor.stateful() as context:
        await context.run(locks.lock(ref))
    await trial.edit_elsewhere(ref, "`first`", "`later`")
