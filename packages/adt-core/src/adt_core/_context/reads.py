"""Whether a read counts as seen, for programs that pass texts on and may fail to.

A text that counts as seen becomes the base of the caller's next change to that source.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from attrs import define, field, frozen

from adt_core._context.baseline_store import BaselineStore, SeenText

_MOST_HASHES = 6
"""Enough for all parts of a class."""


@frozen
class _Read:
    store: BaselineStore
    texts: list[tuple[str, SeenText]]
    """Each with the name of its source."""


@define(eq=False)
class RevocableReads:
    """The reads of one `revocable_reads` block. It can be used after the block has ended."""

    is_deferred: bool
    waiting: list[_Read] = field(factory=list, init=False, repr=False)
    """Deferred, and not yet confirmed."""
    counted: list[_Read] = field(factory=list, init=False, repr=False)

    @property
    def expected_hash(self) -> str:
        """What to pass with a change, to say that it is made from the lines of these reads.

        It is empty if the caller knows no other version of them, or if they are of many sources.
        """
        reads = (*self.counted, *self.waiting)
        texts = [
            (read.store, name, each)
            for read in reads
            for name, each in read.texts
            if each.offers_hash
        ]
        if len(texts) > _MOST_HASHES:
            return ""
        is_needed = any(store.has_other_text(name, each.text) for store, name, each in texts)
        return ",".join(each.own_hash for *_, each in texts if is_needed and each.text)

    def confirm(self) -> None:
        """Count the deferred reads as seen. The blocks that are open now can revoke them too."""
        waiting, self.waiting = self.waiting, []
        for read in waiting:
            _count(read, {self, *_open_blocks.get()})

    def revoke(self) -> None:
        """Stop counting the reads as seen. Calling the object itself does the same."""
        counted, self.counted, self.waiting = self.counted, [], []
        for read in counted:
            for _, text in read.texts:
                read.store.remove(text.id)

    __call__ = revoke


_open_blocks: ContextVar[tuple[RevocableReads, ...]] = ContextVar("open_blocks", default=())


@contextmanager
def revocable_reads(*, deferred: bool = False) -> Iterator[RevocableReads]:
    """Collect the reads in this block, so that they can be declared unseen.

    Args:
        deferred: They count as seen only once they are confirmed, such as after the last page of
            a long text was delivered. By default they count at once.

    Yields:
        An object with the methods `confirm` and `revoke`.

    """
    reads = RevocableReads(deferred)
    token = _open_blocks.set((*_open_blocks.get(), reads))
    try:
        yield reads
    finally:
        _open_blocks.reset(token)


def record_read(store: BaselineStore, texts: list[tuple[str, SeenText]]) -> None:
    """Count these texts as seen, or leave that to the innermost open block that defers it."""
    read, blocks = _Read(store, texts), _open_blocks.get()
    if deferring := [block for block in blocks if block.is_deferred]:
        deferring[-1].waiting.append(read)
    else:
        _count(read, blocks)


def _count(read: _Read, blocks: Iterable[RevocableReads]) -> None:
    read.store.add(read.texts)
    for block in blocks:
        block.counted.append(read)
