"""Whether a request holds all parts of the change sets that it has a part of."""

from collections.abc import Collection, Sequence

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry
from adt_core._util.spelling import spelled
from adt_core._util.wording import listed
from adt_core._write.journal.past import sets_holding
from adt_core.errors import NotFound
from adt_core.objects.refs import ObjectRef
from adt_core.ops.metadata import read_info
from adt_core.ops.transport_check import transport_check
from adt_core.ops.transports import TransportRequest, read_request
from adt_core.services.transports._contents import Contents, is_carried
from adt_core.services.transports._sequence import earlier_requests
from adt_core.services.transports._verdict import GateCheck, check_result


async def left_behind(
    ctx: ServiceContext,
    request: TransportRequest,
    contents: Contents,
    name: str,
    *,
    allow_split: bool,
) -> GateCheck:
    """Sets are known from the caller's journal only."""
    sets = await sets_holding(ctx, [*contents.packages, *contents.deleted])
    numbers = {entry.transport for own in sets.values() for entry in own}
    ops = {number: read_request(number) for number in numbers - {request.number} if number}
    results = await ctx.executor.batch(ops.values())
    released = {
        number
        for number, op in ops.items()
        if not isinstance(results.get(op), NotFound) and results[op].is_released
    }
    current, left = [], dict[ObjectRef, str]()
    for label, own in sets.items():
        waiting = [entry for entry in own if entry.transport not in released]
        if await _has_part(ctx, request, waiting):
            current.append(label)
            outside = {x.ref: x for x in reversed(waiting) if not is_carried(request, x.ref)}
            created = {entry.ref for entry in waiting if entry.kind == "create"}
            for ref, where in await _whereabouts(ctx, outside, created):
                left[ref] = f"{ref} is part of the change set {label}, but {where}"
    if not current:
        return GateCheck(name, "not applicable", "it has no part of a change set of yours")
    summary = f"{len(current)} change set(s)"
    if not left:
        return GateCheck(name, "passed", summary)
    if allow_split:
        return GateCheck(name, "passed", f"{summary}; goes without {listed(map(str, left))}")
    way_on = f"If this request is meant to go alone, pass {spelled('transports.gate.allow_split')}."
    return check_result(name, summary, [*left.values(), way_on], ())


async def _has_part(
    ctx: ServiceContext, request: TransportRequest, entries: Sequence[JournalEntry]
) -> bool:
    """Whether it carries one of these changes. One made while local goes with the first request."""
    carried = [entry for entry in entries if is_carried(request, entry.ref)]
    if not carried or any(entry.transport for entry in carried):
        return bool(carried)
    earlier, _ = await earlier_requests(ctx, request, [entry.ref for entry in carried])
    return not earlier


async def _whereabouts(
    ctx: ServiceContext, last: dict[ObjectRef, JournalEntry], created: Collection[ObjectRef]
) -> list[tuple[ObjectRef, str]]:
    """Where each object is left, and the cure. `last` has its last change in the set.

    An object that was local before the set, such as a test program that calls it, is at home.
    """
    ops = {ref: (read_info(ref), transport_check(ref)) for ref in last}
    results = await ctx.executor.batch(op for pair in ops.values() for op in pair)
    found = []
    for ref, (info, lookup) in ops.items():
        check = results[lookup]
        is_gone = isinstance(results.get(info), NotFound) and not last[ref].transport
        if check.holders:
            cure = "Move it into this request, so that both arrive together."
            found.append((ref, f"is in the open request {check.holders[0]}. {cure}"))
        elif is_gone or (check.is_local and ref not in created):
            continue
        elif check.is_local:
            cure = "Move it to a transportable package and add it, or undo its change."
            found.append(
                (ref, f"is in no request, as its package {check.package} is local. {cure}")
            )
        elif last[ref].transport:
            found.append((ref, "is in no request. Add it to this one, or undo its change."))
    return found
