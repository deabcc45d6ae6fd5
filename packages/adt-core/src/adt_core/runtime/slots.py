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

    While there are several owners, long requests leave a quarter of the slots to the short ones.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self.owners: set[Hashable] = set()
        self._held: set[_Ticket] = set()
        self._waiting: list[_Ticket] = []

    @property
    def for_long(self) -> int:
        spared = -(-self._size // 4) if len(self.owners) > 1 else 0
        return max(self._size - spared, 1)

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

    def _grant(self) -> None:
        while self._waiting and len(self._held) < self._size:
            takes_long = sum(ticket.is_long for ticket in self._held) < self.for_long
            ready = [
                t for t in self._waiting if (takes_long or not t.is_long) and not t.granted.done()
            ]
            if not ready:
                return
            holdings = Counter(ticket.owner for ticket in self._held)
            chosen = min(ready, key=lambda ticket: holdings[ticket.owner])
            self._waiting.remove(chosen)
            self._held.add(chosen)
            chosen.granted.set_result(None)
