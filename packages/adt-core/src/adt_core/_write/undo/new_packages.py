"""The packages that a batch has created go with its undo, and come back with the undo of that."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from typing import Any

import attrs
from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._util.wording import listed
from adt_core._write import packages
from adt_core._write.batch import BatchResult
from adt_core._write.journal import past
from adt_core._write.journal.entries import amend
from adt_core._write.model import WriteOptions
from adt_core._write.review import confirm
from adt_core.errors import AdtError, NotFound
from adt_core.ops.packages import PackageInfo, read_package


def _reviewed(ctx: ServiceContext) -> ServiceContext:
    """The packages are empty, and the review was of the objects that go into them."""
    return evolve(ctx, config=evolve(ctx.config, review="never"))


async def create(
    ctx: ServiceContext, name: str, description: str, transport: str | None, **given: Any
) -> None:
    usual = ("parent", "software_component", "transport_layer", "responsible", "record_changes")
    if denied := ctx.executor.policy.denied_calls("admin").get("create_package"):
        raise denied
    given = dict.fromkeys(usual) | {"type": "development"} | given
    await packages.create(_reviewed(ctx), name, description, transport=transport, **given)


async def delete(
    ctx: ServiceContext, names: Sequence[str], transport: str | None
) -> tuple[list[PackageInfo], list[str]]:
    """Delete them, the last first. Returns those that went, and why each other one stays."""
    gone, notes = [], []
    for name in reversed(names):
        try:
            if denied := ctx.executor.policy.denied_calls("admin").get("delete_package"):
                raise denied
            info = await ctx.executor.run(read_package(name))
            await packages.delete(_reviewed(ctx), name, transport)
        except NotFound:
            continue
        except AdtError as error:
            notes.append(f"The new package {name} stays. {error}")
        else:
            gone.append(info)
    return gone[::-1], notes


async def journal(ctx: ServiceContext, batch: str, made: Sequence[Mapping[str, Any]]) -> None:
    """Note them, parents first, in the batch's first entry."""
    if made and (changes := await past.of_batch(ctx, batch)):
        first = changes[-1].entry
        await amend(ctx, evolve(first, packages=(*first.packages, *made)))


async def undo_with(
    ctx: ServiceContext,
    batches: Collection[str],
    options: WriteOptions,
    undo: Callable[[], Awaitable[BatchResult]],
) -> BatchResult:
    """Run the `undo` of whole batches, after or before that of their packages."""
    if not batches:
        return await undo()
    found = await past.find(ctx, lambda change: change.entry.batch in batches, since=min(batches))
    entries = [change.entry for change in reversed(found)]
    noted = [each for entry in entries for each in entry.packages]
    transport = options.get("transport") or next(
        (e.transport for e in entries if e.transport), None
    )
    names = [each["name"] for each in noted]
    if not noted:
        return await undo()
    if "type" in noted[0]:
        return await _after_their_return(ctx, noted, transport, options, undo)
    result = await undo()
    if options.get("dry_run"):
        notes = [f"It would also delete these packages, if they are empty: {listed(names)}."]
    elif result.ok:
        gone, notes = await delete(ctx, names, transport)
        await journal(ctx, result.batch_id or "", [attrs.asdict(each) for each in gone])
        notes += [f"Deleted the packages {listed(each.name for each in gone)}."] * bool(gone)
    else:
        return result
    return evolve(result, notes=(*result.notes, *notes))


async def _after_their_return(
    ctx: ServiceContext,
    deleted: Sequence[Mapping[str, Any]],
    transport: str | None,
    options: WriteOptions,
    undo: Callable[[], Awaitable[BatchResult]],
) -> BatchResult:
    if options.get("dry_run"):  # SAP can check no object without its package.
        names = listed(each["name"] for each in deleted)
        return BatchResult(results=(), notes=(f"It would bring back {names}, with the objects.",))
    now = await ctx.executor.run_each({x["name"]: read_package(x["name"]) for x in deleted})
    missing = [each for each in deleted if isinstance(now[each["name"]], NotFound)]
    if missing:  # They are asked about alone, as the objects can be reviewed only within them.
        subject = f"the packages {listed(each['name'] for each in missing)}"
        await confirm(ctx, "create", subject, "Their objects follow.", destructive=False)
    made = []
    try:
        for each in missing:
            kept = {k: each[k] for k in ("parent", "type", "software_component", "transport_layer")}
            kept["record_changes"] = each["records_changes"]
            await create(ctx, each["name"], each["description"], transport, **kept)
            made.append(each["name"])
        result = await undo()
    except AdtError as error:
        for note in (await delete(ctx, made, transport))[1]:
            error.add_note(note)
        raise
    user = await ctx.user()  # A call that stopped for a review may have made them.
    own = (k for k, v in now.items() if k in made or getattr(v, "responsible", None) == user)
    await journal(ctx, result.batch_id or "", [{"name": name} for name in own])
    return result
