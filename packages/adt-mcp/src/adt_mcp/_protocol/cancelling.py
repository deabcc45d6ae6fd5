"""Cancellations that arrive after the answer was sent, which the client then drops."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import adt_core

_KEPT = 64


class LateCancellations:
    """Revokes the reads of such a call, so that they are not the base of the next change."""

    def __init__(self) -> None:
        self._recent: dict[Hashable, adt_core.RevocableReads] = {}

    @contextmanager
    def answering(self, call: Hashable) -> Iterator[None]:
        with adt_core.revocable_reads() as reads:
            try:
                yield
            except BaseException:
                reads.revoke()
                raise
        self._recent.pop(call, None)
        self._recent[call] = reads
        if len(self._recent) > _KEPT:
            del self._recent[next(iter(self._recent))]

    def cancel(self, call: Hashable) -> None:
        if reads := self._recent.pop(call, None):
            reads.revoke()
