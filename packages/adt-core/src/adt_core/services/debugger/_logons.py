"""The debugger's own logons, and waiting for work that may never end."""

import asyncio
from collections.abc import Awaitable, Iterable
from contextlib import AsyncExitStack
from typing import Any, Self, TypeVar

from attrs import define, evolve

from adt_core._context.base import ServiceContext
from adt_core._gate.executor import Executor
from adt_core.wire.operation import Operation

T = TypeVar("T")

_DETACHED: set["asyncio.Future[Any]"] = set()


@define
class DebuggerLogon:
    """A logon that outlives the call which opened it. Each call's own policy applies to it."""

    _executor: Executor
    _stack: AsyncExitStack
    instance: str = ""
    """The application server that every request must reach."""

    @classmethod
    async def open(cls, ctx: ServiceContext, *, stateful: bool = False) -> Self:
        async with AsyncExitStack() as stack:
            executor = await stack.enter_async_context(ctx.executor.uncapped_logon())
            if stateful:
                executor = await stack.enter_async_context(executor.stateful(lasting=True))
            return cls(executor, stack.pop_all())

    def executor(self, ctx: ServiceContext) -> Executor:
        return ctx.executor.in_logon_of(self._executor)

    def routed(self, op: Operation[T]) -> Operation[T]:
        """The operation with headers for `instance`: one for a cloud's balancer, one for ADT."""
        if not self.instance:
            return op
        headers = dict.fromkeys(("saplb", "x-sap-adt-server-instance"), self.instance)
        return evolve(op, request=op.request.with_headers(headers))

    async def run(self, ctx: ServiceContext, op: Operation[T]) -> T:
        return await self.executor(ctx).run(self.routed(op))

    async def close(self) -> None:
        await self._stack.aclose()


def detached(work: Awaitable[T]) -> "asyncio.Future[T]":
    """Start work that its caller may stop waiting for. It ends with the connection at last."""

    def forget(task: "asyncio.Future[T]") -> None:
        _DETACHED.discard(task)
        if not task.cancelled():
            task.exception()

    task = asyncio.ensure_future(work)
    _DETACHED.add(task)
    task.add_done_callback(forget)
    return task


async def within(seconds: float, works: Iterable[Awaitable[object]]) -> bool:
    """Whether all of them succeeded in time. Those that did not finish go on."""
    tasks = [detached(work) for work in works]
    if tasks:
        await asyncio.wait(tasks, timeout=seconds)
    return all(task.done() and not task.cancelled() and not task.exception() for task in tasks)
