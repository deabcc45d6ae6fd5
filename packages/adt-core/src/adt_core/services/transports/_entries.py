"""Putting objects into a request, taking them out, and deleting a request that they have left."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from adt_core._context.base import ServiceContext
from adt_core._repository.object_package import UNKNOWN_PACKAGE, package_of
from adt_core._util.tasks import gather
from adt_core._write.review import confirm
from adt_core.errors import (
    InvalidInput,
    NotFound,
    SapError,
    TransportError,
)
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.ops import transport_changes as ops
from adt_core.ops.transport_check import transport_check
from adt_core.ops.transports import Task, TransportEntry, TransportRequest
from adt_core.services.transports._finding import user_name
from adt_core.services.transports._lifecycle import require_actions
from adt_core.services.transports._sending import (
    Holder,
    Steps,
    TransportChange,
    confirm_with_contents,
    current,
    open_for_change,
    open_tasks,
    title,
)
from adt_core.wire.operation import Effect, Operation


def _code(type: str) -> str:
    """The type as object lists have it."""
    row = types.find_type(type)
    if row and row.in_group:
        return "FUNC" if row is types.FUNCTION else "REPS"
    return row.directory_type if row else type.strip().upper()


async def _package_of_entry(ctx: ServiceContext, entry: TransportEntry) -> str:
    """The package of an entry's object. The transport check also knows a deleted one's."""
    if entry.main is None:
        return UNKNOWN_PACKAGE
    code, name = entry.main
    with suppress(InvalidInput):
        if package := await package_of(ctx, code, name):
            return package
        if row := types.find_type(code):
            check = await ctx.executor.run(transport_check(ObjectRef(row, name)))
            return check.package or UNKNOWN_PACKAGE
    return UNKNOWN_PACKAGE


def _admit(ctx: ServiceContext, package: str, entry: TransportEntry) -> None:
    with ctx.executor.auditing_refusals():
        ctx.executor.policy.check_package(package, str(entry))


def _listed(holder: Holder | None) -> tuple[TransportEntry, ...]:
    if isinstance(holder, TransportRequest):
        return holder.own_entries
    return holder.entries if holder else ()


def _same(one: TransportEntry, other: TransportEntry) -> bool:
    return (one.pgmid, one.type, one.name) == (other.pgmid, other.type, other.name)


async def _find(ctx: ServiceContext, number: str, entry: TransportEntry) -> TransportEntry | None:
    return next((x for x in _listed(await current(ctx, number)) if _same(x, entry)), None)


async def add(
    ctx: ServiceContext, number: str, objects: Sequence[tuple[str, str]]
) -> TransportChange:
    """Record whole objects, given by type and name. All are checked before the first is added."""
    entries = [
        TransportEntry(pgmid="R3TR", type=_code(kind), name=object_name(name))
        for kind, name in objects
    ]
    for entry in (each for each in entries if each.type in {"FUNC", "REPS"}):
        raise InvalidInput(
            f"{entry.name} is a part of an object.", hint="Add its function group (FUGR)."
        )
    request, named = await open_for_change(ctx, number)
    await require_actions(ctx, "add an object to a request")
    packages = await gather(_transportable_package(ctx, entry, request) for entry in entries)
    steps, due = Steps(ctx), []
    for entry, package in zip(entries, packages, strict=True):
        if any(_same(each, entry) for each in named.entries):
            steps.notes.append(f"{entry} is in {named.number} already.")
        else:
            due.append((entry, package))
    if not due:
        return steps.result(named.number)
    holder = await _receiver(ctx, named)
    details = "\n".join(f"{entry} in {package}" for entry, package in due)
    await confirm(ctx, "add_object", title(holder), details, destructive=False)

    async def is_classified(_: object) -> bool:
        found = await current(ctx, holder.number)
        return found is not None and found.type != "X"

    async def is_listed(entry: TransportEntry, _: object) -> bool:
        return await _find(ctx, holder.number, entry) is not None

    with steps.noting_done():
        # SAP spells a task's type out in the logon language, so an empty one may be unclassified.
        if request.type == "K" and holder.type not in {"S", "R"} and not holder.entries:
            op = ops.classify(request.number, holder.number)
            done = f"Made {holder.number} a development task."
            await steps.make(op, is_classified, f"the new type of {holder.number}", done)
        for entry, package in due:
            op = ops.add_entry(request.number, holder.number, entry, package)
            done = f"Added {entry} to {title(holder)}."
            await steps.make(op, partial(is_listed, entry), f"{entry} in {holder.number}", done)
    return steps.result(holder.number)


async def _transportable_package(
    ctx: ServiceContext, entry: TransportEntry, request: TransportRequest
) -> str:
    package = await package_of(ctx, entry.type, entry.name)
    if package is None:
        raise NotFound(f"There is no {entry.type} {entry.name}.")
    _admit(ctx, package, entry)
    if package.startswith("$") and request.type != "T":
        raise TransportError(
            f"{entry} is in the local package {package}, and cannot be transported.",
            hint="Move it to a transportable package first.",
        )
    return package


async def _receiver(ctx: ServiceContext, named: Holder) -> Holder:
    """The task that takes a new entry, or the request itself for a transport of copies."""
    if isinstance(named, Task) or named.type == "T":
        return named
    user = await user_name(ctx)
    for task in open_tasks(named):
        if task.owner == user and task.is_modifiable:
            return task
    raise TransportError(
        f"{user} has no open task in {named.number}.", hint="Name a task, or use add_task first."
    )


async def remove(
    ctx: ServiceContext, number: str, type: str, name: str, pgmid: str | None
) -> TransportChange:
    key, kind = (_code(type), " ".join(name.upper().split())), (pgmid or "").strip().upper()
    request, named = await open_for_change(ctx, number)
    await require_actions(ctx, "remove an object from a request")

    def is_meant(entry: TransportEntry) -> bool:
        exact = (entry.type, " ".join(entry.name.split())) == key
        return (exact or entry.main == key) and kind in {"", entry.pgmid}

    found = _rows(named, is_meant)
    if not found:
        raise NotFound(
            f"{named.number} has no entry for {' '.join(key)} that can be removed.",
            hint="Read the request to see its entries. Those of released tasks stay there.",
        )
    package = await _package_of_entry(ctx, found[0][1])
    _admit(ctx, package, found[0][1])
    details = [f"{entry} leaves {each.number}." for each, entry in found]
    details.append("The object is unlocked, and its changes are no longer transported.")
    await confirm(ctx, "remove_object", title(named), "\n".join(details), destructive=True)

    steps = Steps(ctx)
    with steps.noting_done():
        for each, entry in found:
            await _take_out(steps, request, each, entry, package)
    return steps.result(named.number)


async def delete(
    ctx: ServiceContext, number: str, *, recursive: bool, remove_locked: bool
) -> TransportChange:
    """Delete a request or task. All that could refuse it is asked before an entry is taken out."""
    request, holder = await open_for_change(ctx, number)
    locked = _rows(holder, lambda entry: entry.locked) if remove_locked else []
    if not remove_locked and (held := [str(entry) for entry in holder.entries if entry.locked]):
        more = f" and {len(held) - 10} more" if len(held) > 10 else ""
        raise TransportError(
            f"Nothing was deleted: {holder.number} holds {', '.join(held[:10])}{more}.",
            hint="Take them out with remove_object first. Their changes then have no transport.",
        )
    tasks = open_tasks(holder)
    details = [f"With {title(task)}." for task in tasks]
    if locked:
        ctx.executor.require(Effect.TRANSPORT, "SAPTransport.remove_object")
        await require_actions(ctx, "remove an object from a request")
        details.append("Its objects are unlocked, and their changes are no longer transported:")
    packages = {entry: await _package_of_entry(ctx, entry) for _, entry in locked}
    for entry, package in packages.items():
        _admit(ctx, package, entry)
    await confirm_with_contents(ctx, "delete", holder, details)

    async def is_gone(own: str, _: object) -> bool:
        return await current(ctx, own) is None

    steps = Steps(ctx)
    to_delete: list[Holder] = [*(tasks if recursive or remove_locked else ()), holder]
    with steps.noting_done():
        for each, entry in locked:
            await _take_out(steps, request, each, entry, packages[entry])
        for each in to_delete:
            op = ops.delete(request.number, each.number)
            what, done = f"the deletion of {each.number}", f"Deleted {title(each)}."
            await steps.make(op, partial(is_gone, each.number), what, done)
    return steps.result(holder.number)


def _rows(
    named: Holder, is_meant: Callable[[TransportEntry], bool]
) -> list[tuple[Holder, TransportEntry]]:
    """The entries that are meant and can be removed, each with the task or request that has it."""
    holders: list[Holder] = [*open_tasks(named), named]
    return [(each, entry) for each in holders for entry in _listed(each) if is_meant(entry)]


async def _take_out(
    steps: Steps, request: TransportRequest, holder: Holder, entry: TransportEntry, package: str
) -> None:
    # Read anew each time: a removal can shift the positions, and an entry can repeat.
    while row := await _find(steps.ctx, holder.number, entry):
        op = ops.remove_entry(request.number, holder.number, row, package)
        await _remove_row(steps, op, holder.number, row)


async def _remove_row(steps: Steps, op: Operation[None], own: str, row: TransportEntry) -> None:
    async def is_gone(_: object) -> bool:
        """Another row of the same object stands before this one, or is not locked."""
        left = await _find(steps.ctx, own, row)
        return left is None or (left.locked, left.position) < (row.locked, row.position)

    try:
        await steps.make(op, is_gone, f"the removal of {row}", f"Removed {row} from {own}.")
    except SapError as error:
        if str(error.key) == "TR/292":
            error.hint = f"{own} lists it more than once. Delete the extra row in SE09 first."
        raise
