"""Creating, releasing and handing over requests and tasks."""

import asyncio
from contextlib import suppress
from functools import partial

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._util import progress
from adt_core._util.spelling import spelled
from adt_core._write.outcome import Answer
from adt_core._write.review import confirm
from adt_core.errors import (
    AdtError,
    InvalidInput,
    NotFound,
    Refused,
    SapError,
    TimedOut,
    TransportError,
    Unsupported,
)
from adt_core.objects.refs import object_name
from adt_core.ops import system, transports
from adt_core.ops import transport_changes as ops
from adt_core.ops.transports import REQUESTS, Task, TransportRequest, read_request
from adt_core.policy import matches
from adt_core.services.transports import _finding, _listing
from adt_core.services.transports._contents import Contents, inspect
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
from adt_core.wire.operation import Effect

_MAX_DESCRIPTION = 60
_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 5.0


@frozen
class Route:
    """Where a new request goes: by `package` and `layer`, or by `type` and `target`."""

    package: str
    layer: str
    type: str
    target: str


async def require_actions(ctx: ServiceContext, what: str) -> None:
    """Refuse on a release such as 7.50, which honours no action but a change of owner."""
    if not (await ctx.executor.discovery()).collections.get(REQUESTS):
        raise Unsupported(f"This release cannot {what} through ADT.", hint="Use transaction SE09.")


async def create(ctx: ServiceContext, description: str, route: Route) -> TransportChange:
    ctx.executor.require(Effect.TRANSPORT)
    text, by_target = description.strip(), bool(route.target) or route.type != "K"
    if not 0 < len(text) <= _MAX_DESCRIPTION or len(text.splitlines()) > 1:
        raise InvalidInput(
            f"The description is one line of 1 to {_MAX_DESCRIPTION} characters;"
            f" this has {len(text)} in {len(text.splitlines())} line(s)."
        )
    if route.type not in {"K", "W", "T"}:
        raise InvalidInput(f"The type of a request is K, W or T, not {route.type!r}.")
    if by_target and (route.package or route.layer):
        layer = spelled("transports.create.transport_layer")
        raise InvalidInput(f"Give either package and {layer}, or target and type.")
    if route.type == "T" and not route.target:
        raise InvalidInput("A transport of copies needs a target.")
    pattern = await _admitted_pattern(ctx)
    if by_target:
        await require_actions(ctx, "create a request by type or target")
        user, target = await _finding.user_name(ctx), route.target or "LOCAL"
        op, way = ops.create_for_target(pattern, text, route.type, target, user), f"to {target}"
    else:
        package = object_name(route.package or "$TMP")
        op = ops.create_for_package(pattern, text, package, route.layer)
        way = f"for package {package} {route.layer}".strip()
    await confirm(ctx, "create", f"request '{text}'", f"{route.type}, {way}", destructive=False)
    known = {each.number for each in await _listing.requests(ctx, None)}
    find = partial(_new_requests, ctx, text, known)
    steps = Steps(ctx)
    try:
        request = (await steps.make(op, find, f"the new request '{text}'")).state[0]
    except SapError as error:
        if route.target and error.status == 400:
            with suppress(AdtError):
                names = ", ".join(await ctx.executor.run(transports.targets()))
                error.hint = f"The targets are: {names or 'none'}."
        raise
    steps.done.append(f"Created request {request.number}.")
    steps.notes.append(
        f"Its target is {request.target}."
        if request.target
        else "It has NO TARGET: a release would transport nothing to another system."
    )
    return steps.result(request.number)


async def _new_requests(
    ctx: ServiceContext, text: str, known: set[str], answer: Answer[str]
) -> list[TransportRequest]:
    """The request that SAP named. If it named none, those with this text that were not `known`."""
    if not answer.reply:
        listed = () if answer.is_refusal else await _listing.requests(ctx, None)
        return [x for x in listed if x.number not in known and x.description == text]
    try:
        return [await ctx.executor.run(read_request(answer.reply))]
    except NotFound:
        return []
    except AdtError as error:
        raise AdtError(f"{error.message} SAP named it {answer.reply}.") from error


async def _admitted_pattern(ctx: ServiceContext) -> str:
    """A pattern for any number that SAP may give a new request, if the policy admits it."""
    policy, system_id = ctx.executor.policy, "###"
    if not matches(f"{system_id}K9#####", policy.allowed_transports):
        with suppress(NotFound, Unsupported):
            system_id = (await ctx.executor.run(system.identity())).system_id
    try:
        with ctx.executor.auditing_refusals():
            policy.check_transport(pattern := f"{system_id}K9#####")
    except Refused as refusal:
        refusal.add_note("A new request needs a mask that fits any number, such as DEVK9*.")
        raise
    return pattern


async def release(ctx: ServiceContext, number: str, *, recursive: bool) -> TransportChange:
    request, holder = await open_for_change(ctx, number)
    await require_actions(ctx, "release a request or task")
    tasks = open_tasks(holder)
    if running := [task for task in tasks if not task.is_modifiable]:
        raise TransportError(f"The release of {title(running[0])} is still running.")
    if not recursive and (filled := [task for task in tasks if task.entries]):
        raise TransportError(
            f"{holder.number} has unreleased tasks: {', '.join(map(title, filled))}.",
            hint="Release them first, or use"
            f" {spelled('transports.release.recursive', value=True)}.",
        )
    contents = await _active_contents(ctx, request, holder)
    # SAP refuses an empty unclassified task, which does not hold its request back.
    first = [task for task in tasks if recursive and (task.entries or task.type != "X")]
    details = [
        f"This cannot be undone. Target: {request.target or 'none'}.",
        *(f"Also releases {title(task)}." for task in first),
    ]
    await confirm_with_contents(ctx, "release", holder, details)
    if ctx.reviewer:  # A draft can have been saved meanwhile.
        contents = await _active_contents(ctx, request, holder)
    steps = Steps(ctx)
    with steps.noting_done():
        for each in [*first, holder]:
            await _release_one(steps, request, each, is_needed=each is holder or bool(each.entries))
    if holder is request and not request.target:
        steps.notes.append("It has no target, so nothing goes to another system.")
    steps.notes += (f"Not asked for drafts of others: {each}." for each in contents.skipped[:10])
    return steps.result(holder.number)


async def _active_contents(
    ctx: ServiceContext, request: TransportRequest, holder: Holder
) -> Contents:
    contents = await inspect(ctx, request, holder.number)
    if contents.inactive:
        raise TransportError(
            f"Nothing was released: {'; '.join(contents.inactive)}.",
            hint="Activate first. With inactive objects, SAP refuses the release, or hangs.",
        )
    return contents


async def _release_one(
    steps: Steps, request: TransportRequest, holder: Holder, *, is_needed: bool
) -> None:
    progress.report(f"Releasing {holder.number}")
    op = ops.release(request.number, holder.number)
    try:
        result = await steps.make(
            op,
            lambda _: _is_released(steps.ctx, holder.number),
            f"the release of {holder.number}",
            f"Released {title(holder)}.",
        )
    except TransportError as error:
        if is_needed:
            raise
        steps.notes.append(f"The task is empty, and was passed over. {error.message}")
        return
    steps.notes += result.reply or ()
    if result.answer.failure and holder is request and request.target:
        steps.notes.append("Whether its export is complete shows in its logs in SE09.")


async def _is_released(ctx: ServiceContext, number: str) -> bool:
    clock, pause = asyncio.get_running_loop().time, _FIRST_PAUSE
    deadline = clock() + ctx.config.slow_timeout
    while (found := await current(ctx, number)) and found.is_being_released:
        if clock() >= deadline:
            raise TimedOut(f"The release of {number} has started, and is still running.")
        progress.report(f"SAP is releasing {number}")
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
    return bool(found and found.is_released)


async def reassign(
    ctx: ServiceContext, number: str, owner: str, *, recursive: bool
) -> TransportChange:
    if not owner.strip():
        raise InvalidInput("No new owner is named.")
    user = await _finding.user_name(ctx, owner)
    request, holder = await open_for_change(ctx, number)
    covered: list[Holder] = [*(open_tasks(holder) if recursive else ()), holder]
    moving = [each for each in covered if each.owner != user]
    if not moving:
        return TransportChange(holder.number, (), (f"{holder.number} belongs to {user} already.",))
    await _finding.require_user(ctx, user)
    details = "\n".join(f"{title(each)} goes to {user}." for each in moving)
    await confirm(ctx, "reassign", title(holder), details, destructive=False)

    async def has_moved(own: str, _: object) -> bool:
        found = await current(ctx, own)
        return found is not None and found.owner == user

    steps = Steps(ctx)
    with steps.noting_done():
        for each in moving:
            op = ops.reassign(request.number, each.number, user)
            what, done = f"the new owner of {each.number}", f"Gave {title(each)} to {user}."
            await steps.make(op, partial(has_moved, each.number), what, done)
    return steps.result(holder.number)


async def add_task(ctx: ServiceContext, number: str, owner: str | None) -> TransportChange:
    request, holder = await open_for_change(ctx, number)
    if isinstance(holder, Task):
        raise InvalidInput(f"{holder.number} is a task. Its request is {request.number}.")
    user = await _finding.user_name(ctx, owner)
    await _finding.require_user(ctx, user)
    await confirm(ctx, "add_task", title(request), f"For {user}.", destructive=False)

    async def find(answer: Answer[str]) -> list[str]:
        tasks = (await ctx.executor.run(read_request(request.number))).tasks
        new = [x.number for x in tasks if x.owner == user and not request.task(x.number)]
        return [number for number in new if answer.reply in {None, number}]

    steps = Steps(ctx)
    op = ops.add_task(request.number, user)
    task = (await steps.make(op, find, f"a new task of {user}")).state[0]
    done = f"Added task {task} for {user} to {request.number}."
    return TransportChange(task, (done,), tuple(steps.notes))
