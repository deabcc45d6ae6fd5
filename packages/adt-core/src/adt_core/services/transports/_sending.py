"""What all changes to a request share: reading it, confirming, and recording each step."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from attrs import Factory, define, frozen

from adt_core._context.base import ServiceContext
from adt_core._write import outcome
from adt_core._write.outcome import Answer, Outcome
from adt_core._write.review import confirm
from adt_core.errors import AdtError, Conflict, NotFound, TransportError
from adt_core.ops.transports import Task, TransportRequest, read_request
from adt_core.wire.operation import Effect, Operation

R = TypeVar("R")
S = TypeVar("S")

Holder = TransportRequest | Task


@frozen
class TransportChange:
    """A change to a request or task, confirmed by reading back. A failure is raised."""

    number: str
    """The request or task that was changed or created."""
    done: tuple[str, ...]
    """A sentence for each step. Empty if there was nothing to do."""
    notes: tuple[str, ...] = ()


async def read_with_tasks(ctx: ServiceContext, number: str) -> tuple[TransportRequest, Holder]:
    """The request with all its tasks, and the request or task that has this number."""
    request = await ctx.executor.run(read_request(number))
    asked = number.strip().upper()
    if request.number != asked:
        task = request.task(asked)
        request = await ctx.executor.run(read_request(request.number))
        return request, request.task(asked) or task or request
    return request, request


async def open_for_change(ctx: ServiceContext, number: str) -> tuple[TransportRequest, Holder]:
    """Read a request or task, and refuse unless the policy and its status allow a change."""
    ctx.executor.require(Effect.TRANSPORT, about=[number])
    request, holder = await read_with_tasks(ctx, number)
    with ctx.executor.auditing_refusals():
        ctx.executor.policy.check_transport(request.number)
    if not holder.is_modifiable:
        state = "released" if holder.is_released else "being released"
        raise TransportError(f"{holder.number} is {state} already. Nothing was changed.")
    return request, holder


async def current(ctx: ServiceContext, number: str) -> Holder | None:
    """The request or task as it is now, or None if it is gone."""
    try:
        request = await ctx.executor.run(read_request(number))
    except NotFound:
        return None
    return request.task(number) or request


def open_tasks(holder: Holder) -> list[Task]:
    tasks = holder.tasks if isinstance(holder, TransportRequest) else ()
    return [task for task in tasks if not task.is_released]


def title(holder: Holder) -> str:
    kind = "task" if isinstance(holder, Task) else "request"
    return f"{kind} {holder.number} ({holder.owner}: {holder.description})"


async def confirm_with_contents(
    ctx: ServiceContext, verb: str, holder: Holder, details: list[str]
) -> None:
    """Confirm a change to all that it holds, and fail if that changed during the review."""
    lines = [*details, *sorted(map(str, holder.entries))]
    await confirm(ctx, verb, title(holder), "\n".join(lines), destructive=True)
    if ctx.reviewer and _held((await read_with_tasks(ctx, holder.number))[1]) != _held(holder):
        raise Conflict(
            f"{holder.number} changed during the review. Nothing was done to it.",
            hint="Look at its tasks and objects again, then repeat the call.",
        )


def _held(holder: Holder) -> set[str]:
    return {*map(str, holder.entries), *(task.number for task in open_tasks(holder))}


@define
class Steps:
    """Sends the changes of one call, and collects what was done."""

    ctx: ServiceContext
    done: list[str] = Factory(list)
    notes: list[str] = Factory(list)

    async def make(
        self,
        op: Operation[R],
        look: Callable[[Answer[R]], Awaitable[S]],
        what: str,
        done: str = "",
    ) -> Outcome[R, S]:
        """Make one change, which `look` must find. `done` tells the caller of it."""
        not_made = partial(TransportError, hint="Look at the request in SE09.")
        result = await outcome.send(self.ctx.executor, op, look, what, not_made=not_made)
        self.notes += result.notes
        self.done += filter(None, [done])
        return result

    @contextmanager
    def noting_done(self) -> Iterator[None]:
        """Add the steps that were done to an error that comes after them."""
        try:
            yield
        except AdtError as error:
            if self.done:
                error.add_note(f"Done before that, and not taken back: {' '.join(self.done)}")
            raise

    def result(self, number: str) -> TransportChange:
        return TransportChange(number, tuple(self.done), tuple(self.notes))
