"""The cap on requests in flight to one system, shared out fairly between clients."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager

from attrs import define


@define(eq=False)
class _Claim:
    """One request's claim to a slot."""

    owner: Hashable
    is_long: bool
    granted: "asyncio.Future[None]"


class Slots:
    """A semaphore that prefers the waiting owner who holds the fewest slots, then the earliest.

    Long requests leave a slot free for each other owner, up to half of all. An owner's first one
    leaves only up to a quarter, so that an activation need not wait for somebody's scan.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self.owners: set[Hashable] = set()
        self._held: set[_Claim] = set()
        self._waiting: list[_Claim] = []

    @property
    def for_long(self) -> int:
        """How many long requests one owner can have in flight."""
        return self._size_less_reserve(2)

    def is_stuck_for(self, owner: Hashable) -> bool:
        """Whether all slots are taken, and `owner` could be waiting for a request of its own."""
        return len(self._held) >= self._size and any(t.owner == owner for t in self._held)

    def resize(self, size: int) -> None:
        self._size = size
        self._grant()

    @asynccontextmanager
    async def take(self, owner: Hashable, *, is_long: bool) -> AsyncIterator[None]:
        claim = _Claim(owner, is_long, asyncio.get_running_loop().create_future())
        self._waiting.append(claim)
        try:
            self._grant()
            await claim.granted
            yield
        finally:
            if claim in self._held:
                self._held.remove(claim)
            else:
                self._waiting.remove(claim)
            self._grant()

    def _size_less_reserve(self, divisor: int) -> int:
        """The size, less one slot for each other owner, but at most less `1 / divisor` of it."""
        others = max(len(self.owners) - 1, 0)
        return max(self._size - min(others, -(-self._size // divisor)), 1)

    def _grant(self) -> None:
        while self._waiting and len(self._held) < self._size:
            long = [claim.owner for claim in self._held if claim.is_long]
            takes_first, takes_more = (
                len(long) < self._size_less_reserve(4),
                len(long) < self.for_long,
            )
            ready = [
                claim
                for claim in self._waiting
                if not claim.granted.done()
                and (not claim.is_long or (takes_more if claim.owner in long else takes_first))
            ]
            if not ready:
                return
            holdings = Counter(claim.owner for claim in self._held)
            chosen = min(ready, key=lambda claim: holdings[claim.owner])
            self._waiting.remove(chosen)
            self._held.add(chosen)
            chosen.granted.set_result(None)
