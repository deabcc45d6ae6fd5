"""Whether a request has somewhere to go, and gets there in its turn."""

from collections.abc import Iterator, Sequence

from adt_core._context.base import ServiceContext
from adt_core._repository.system import own_identity
from adt_core._util.spelling import spelled
from adt_core._util.tasks import gather
from adt_core._util.wording import listed
from adt_core.errors import AdtError, NotFound
from adt_core.objects.refs import ObjectRef
from adt_core.ops.packages import read_package
from adt_core.ops.revisions import DRAFT, Revision
from adt_core.ops.transport_check import LOCAL_COMPONENTS
from adt_core.ops.transports import TransportRequest, read_request
from adt_core.services.transports._contents import Contents
from adt_core.services.transports._diff import read_feeds
from adt_core.services.transports._landscape import QueueClient, queue
from adt_core.services.transports._verdict import GateCheck, check_result

_COPIES = "T"
_LOOK_BACK = 5
"""How many requests of a source are read, to find the last one among transports of copies."""


def has_target(request: TransportRequest) -> bool:
    return request.target.upper() not in {"", "LOCAL"}


async def route(
    ctx: ServiceContext, request: TransportRequest, contents: Contents, name: str
) -> GateCheck:
    if has_target(request):
        return GateCheck(name, "passed", f"to {request.target}")
    homes = {*contents.packages.values(), *(x.name for x in request.entries if x.type == "DEVC")}
    ops = {home: read_package(home) for home in homes if home and not home.startswith("$")}
    results = await ctx.executor.batch(ops.values())
    transportable = [
        home
        for home, op in ops.items()
        if not isinstance(results.get(op), NotFound)
        and results[op].software_component not in LOCAL_COMPONENTS
    ]
    if homes and not transportable:
        return GateCheck(name, "not applicable", "its packages are local")
    what = f"objects of {listed(transportable)}" if transportable else "entries"
    failure = (
        f"{request.number} has no target, so its {what} would reach no other system. Set the"
        " target in SE09, or move them to a request that was created for their package."
    )
    return check_result(name, "", [failure], ())


async def overtaking(
    ctx: ServiceContext,
    request: TransportRequest,
    contents: Contents,
    target: tuple[QueueClient, ServiceContext] | None,
    name: str,
) -> GateCheck:
    """Only the target's own log shows an import. Where it is not to be had, nothing is blocked."""
    earlier, unread = await earlier_requests(ctx, request, contents.refs)
    if not earlier:
        return GateCheck(
            name, "not checked" if unread else "passed", unread or "no earlier request"
        )
    if not target:
        give = f"give {spelled('transports.gate.target')} to see whether they are imported"
        return GateCheck(name, "not checked", f"earlier: {listed(earlier)}; {give}")
    client, there = target
    system = there.config.name
    try:
        own = (await own_identity(there)).system_id
    except AdtError as error:
        if error.is_passing:
            raise
        return GateCheck(name, "not checked", f"{system}: {error.message}")
    failures, gaps = [], []
    for report in await gather(queue([client], number) for number in earlier):
        [view] = report.systems
        states = {each.state for each in report.stages if own in {"", each.target}}
        is_begun = bool(states & {"import-started", "import-aborted"})
        if view.problem:
            unread = f"the log of {system} was not read: {view.problem}"
            if view.is_passing:
                gaps.append(f"Try again, as {unread}")
        elif not (states & {"imported", "imported-with-errors"} or (view.status and not is_begun)):
            failures.append(
                f"{report.number} has an older version of {listed(earlier[report.number])}, and"
                f" is not imported into {system}. Import it first: later, it would undo this one."
            )
    if unread and not (failures or gaps):
        return GateCheck(name, "not checked", f"earlier: {listed(earlier)}; {unread}")
    return check_result(name, f"{len(earlier)} earlier request(s), on {system}", failures, gaps)


async def earlier_requests(
    ctx: ServiceContext, request: TransportRequest, refs: Sequence[ObjectRef]
) -> tuple[dict[str, list[str]], str]:
    """The last released request of each source with its objects, and what could not be read."""
    feeds, gaps = await read_feeds(
        ctx, [ref for ref in refs if ref.type.version_feeds], strict=True
    )
    before = {key: list(_carriers(feed, request))[:_LOOK_BACK] for key, feed in feeds.items()}
    ops = {number: read_request(number) for own in before.values() for number in own}
    results = await ctx.executor.batch(ops.values())
    found: dict[str, list[str]] = {}
    for (ref, _), numbers in before.items():
        known = (results[ops[x]] for x in numbers if not isinstance(results.get(ops[x]), NotFound))
        sent = (x for x in known if x.is_released and x.type != _COPIES and has_target(x))
        if last := next(sent, None):
            found.setdefault(last.number, []).append(str(ref.container or ref))
    return found, f"no versions of {listed(gap.name for gap in gaps)}" if gaps else ""


def _carriers(feed: Sequence[Revision], request: TransportRequest) -> Iterator[str]:
    """The system's own requests in the versions before the request's own, newest first."""
    numbers = {request.number, *(task.number for task in request.tasks)}
    saved = [each.transport for each in feed if each.id != DRAFT]
    start = max((at + 1 for at, each in enumerate(saved) if each in numbers), default=0)
    yield from dict.fromkeys(each for each in saved[start:] if each[:4] == request.number[:4])
