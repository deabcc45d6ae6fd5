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
from adt_core._write.model import ChangeResult
from adt_core.errors import AdtError

_IN_FLIGHT = 5
"""An update has five requests, so more would only hold their locks for longer."""


class CalledOff(AdtError):
    """An update was not written, as an earlier one has failed."""


@define(eq=False)
class Leg:
    """The place of one change among those in flight. By default it is alone."""

    ahead: Sequence["Leg"] = ()
    locked: asyncio.Event = field(factory=asyncio.Event)
    written: asyncio.Event = field(factory=asyncio.Event)
    has_failed: bool = False

    async def wait_to_write(self) -> None:
        """Wait for the writes ahead, and raise `CalledOff` if one of those changes has failed."""
        for leg in self.ahead:
            await leg.written.wait()
        if any(leg.has_failed for leg in self.ahead):
            raise CalledOff("It was not written.")


@frozen
class Overlapping:
    """An update that need not wait for the end of the updates before it."""

    run: Callable[[Leg], Awaitable[ChangeResult]]


Work = Callable[[], Awaitable[ChangeResult]] | Overlapping


async def run_all(works: Sequence[Work]) -> list[ChangeResult | AdtError]:
    """The outcome of each that was started. After a failure none starts, and all have ended."""
    tasks: list[asyncio.Task[ChangeResult | AdtError]] = []
    flying: dict[asyncio.Task[ChangeResult | AdtError], Leg] = {}
    try:
        for work in works:
            while len(flying) >= (_IN_FLIGHT if isinstance(work, Overlapping) else 1):
                await asyncio.wait([oldest := next(iter(flying))])
                if flying[oldest].has_failed:
                    break
                del flying[oldest]
            if any(leg.has_failed for leg in flying.values()):
                break
            leg = Leg(tuple(flying.values()))
            tasks.append(asyncio.create_task(_run(work, leg)))
            flying[tasks[-1]] = leg
            await leg.locked.wait()
        if flying:
            await asyncio.wait(flying)
    except BaseException:
        for task in flying:
            task.cancel()
        await uninterrupted(asyncio.gather(*flying, return_exceptions=True))
        raise
    return [task.result() for task in tasks]


async def _run(work: Work, leg: Leg) -> ChangeResult | AdtError:
    is_ok = False
    try:
        result = await (work.run(leg) if isinstance(work, Overlapping) else work())
        is_ok = result.ok
    except AdtError as error:
        return error
    finally:
        leg.has_failed = not is_ok
        leg.locked.set()
        leg.written.set()
    return result
