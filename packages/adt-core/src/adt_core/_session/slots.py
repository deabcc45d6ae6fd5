"""The cap on requests in flight to one system, shared out fairly between clients."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager

from attrs import define


@define(eq=False)
class _Ticket:
    owner: Hashable
    is_long: bool
    granted: "asyncio.Future[None]"


class Slots:
    """A free slot goes to the waiting owner that holds the fewest, and else to the first in line.

    Long requests leave a slot free for each other owner, up to half of all. An owner's first one
    leaves only up to a quarter, so that an activation need not wait for somebody's scan.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self.owners: set[Hashable] = set()
        self._held: set[_Ticket] = set()
        self._waiting: list[_Ticket] = []

    @property
    def for_long(self) -> int:
        """How many long requests one owner can have in flight."""
        return self._sparing(2)

    def is_stuck_for(self, owner: Hashable) -> bool:
        """All slots are taken, and `owner` might wait for a request of its own."""
        return len(self._held) >= self._size and any(t.owner == owner for t in self._held)

    def resize(self, size: int) -> None:
        self._size = size
        self._grant()

    @asynccontextmanager
    async def take(self, owner: Hashable, *, is_long: bool) -> AsyncIterator[None]:
        ticket = _Ticket(owner, is_long, asyncio.get_running_loop().create_future())
        self._waiting.append(ticket)
        try:
            self._grant()
            await ticket.granted
            yield
        finally:
            if ticket in self._held:
                self._held.remove(ticket)
            else:
                self._waiting.remove(ticket)
            self._grant()

    def _sparing(self, divisor: int) -> int:
        others = max(len(self.owners) - 1, 0)
        return max(self._size - min(others, -(-self._size // divisor)), 1)

    def _grant(self) -> None:
        while self._waiting and len(self._held) < self._size:
            long = [ticket.owner for ticket in self._held if ticket.is_long]
            takes_first, takes_more = len(long) < self._sparing(4), len(long) < self.for_long
            ready = [
                ticket
                for ticket in self._waiting
                if not ticket.granted.done()
                and (not ticket.is_long or (takes_more if ticket.owner in long else takes_first))
            ]
            if not ready:
                return
            holdings = Counter(ticket.owner for ticket in self._held)
            chosen = min(ready, key=lambda ticket: holdings[ticket.owner])
            self._waiting.remove(chosen)
            self._held.add(chosen)
            chosen.granted.set_result(None)
