"""Letting the updates of several objects overlap, while the writes themselves keep their order.

Recording an object locks its transport request for a moment, and may create the user's task. So
only one write is on its way at a time. Locking, reading, unlocking and reading back go beside it.
An update starts once the one before it has its lock. It thus waits only for updates that need
nothing more, and two runs cannot block each other.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from attrs import define, field, frozen

from adt_core._util.tasks import uninterrupted
from adt_core._write.early_locks import EarlyLocks
from adt_core._write.model import ChangeResult
from adt_core.errors import AdtError

_IN_FLIGHT = 5
"""An update has five requests, so more would only hold their locks for longer."""


class CalledOff(AdtError):
    """An update was not written, as an earlier one has failed."""


@define(eq=False)
class WriteTurn:
    """The place of one change among those in flight. By default it is alone."""

    ahead: Sequence["WriteTurn"] = ()
    locks: EarlyLocks = field(factory=EarlyLocks)
    locked: asyncio.Event = field(factory=asyncio.Event)
    written: asyncio.Event = field(factory=asyncio.Event)
    has_failed: bool = False

    async def wait_to_write(self) -> None:
        """Wait for the writes ahead, and raise `CalledOff` if one of those changes has failed."""
        for turn in self.ahead:
            await turn.written.wait()
        if any(turn.has_failed for turn in self.ahead):
            raise CalledOff("It was not written.")


@frozen
class Overlapping:
    """An update that need not wait for the end of the updates before it."""

    run: Callable[[WriteTurn], Awaitable[ChangeResult]]


Work = Callable[[], Awaitable[ChangeResult]] | Overlapping


async def run_all(works: Sequence[Work], locks: EarlyLocks) -> list[ChangeResult | AdtError]:
    """The outcome of each that was started. After a failure none starts, and all have ended."""
    tasks: list[asyncio.Task[ChangeResult | AdtError]] = []
    running: dict[asyncio.Task[ChangeResult | AdtError], WriteTurn] = {}
    try:
        for work in works:
            while len(running) >= (_IN_FLIGHT if isinstance(work, Overlapping) else 1):
                await asyncio.wait([oldest := next(iter(running))])
                if running[oldest].has_failed:
                    break
                del running[oldest]
            if any(turn.has_failed for turn in running.values()):
                break
            turn = WriteTurn(tuple(running.values()), locks)
            tasks.append(asyncio.create_task(_run(work, turn)))
            running[tasks[-1]] = turn
            await turn.locked.wait()
        if running:
            await asyncio.wait(running)
    except BaseException:
        for task in running:
            task.cancel()
        await uninterrupted(asyncio.gather(*running, return_exceptions=True))
        raise
    return [task.result() for task in tasks]


async def _run(work: Work, turn: WriteTurn) -> ChangeResult | AdtError:
    is_ok = False
    try:
        result = await (work.run(turn) if isinstance(work, Overlapping) else work())
        is_ok = result.ok
    except AdtError as error:
        return error
    finally:
        turn.has_failed = not is_ok
        turn.locked.set()
        turn.written.set()
    return result
