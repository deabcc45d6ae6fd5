"""The text of each source as the caller knows it: the base of a three-way merge."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial

from attrs import frozen
from cachetools import LRUCache

from adt_core.abap.merge import Hunk, apply_hunks, hunks
from adt_core.abap.text import source_hash
from adt_core.objects.refs import ObjectRef
from adt_core.ops.content import SYMBOLS

_CHARACTERS = 48 * 1024 * 1024
_VERSIONS = 32
"""Of one source. A change that names an older hash is refused, where it could have merged."""

_Revoke = Callable[[], None]
_Key = tuple[ObjectRef, str, str | None]

_provisional: ContextVar[list[Callable[[], _Revoke]] | None] = ContextVar("held", default=None)
_revocable: ContextVar[list[_Revoke] | None] = ContextVar("revocable", default=None)
_conversation: ContextVar[str | None] = ContextVar("conversation", default=None)


@contextmanager
def conversation(name: str | None) -> Iterator[None]:
    """In this block, a change is based on what was last read under `name`.

    This is for one client that serves several agents. For a source that was not read under `name`,
    the client's latest read counts.
    """
    token = _conversation.set(name)
    try:
        yield
    finally:
        _conversation.reset(token)


def _own(ref: ObjectRef, part: str) -> tuple[ObjectRef, str, str | None]:
    name = _conversation.get()
    return ref, part, name and f"in {name}"


@contextmanager
def provisional_reads() -> Iterator[Callable[[], None]]:
    """Reads in this block count as seen only once the yielded function is called.

    This is for a program that passes texts on, and may fail to.
    """
    held: list[Callable[[], _Revoke]] = []

    def confirm() -> None:
        while held:
            _offer(held.pop(0)())

    token = _provisional.set(held)
    try:
        yield confirm
    finally:
        _provisional.reset(token)


@contextmanager
def revocable_reads() -> Iterator[Callable[[], None]]:
    """Reads that count as seen in this block no longer do once the yielded function is called.

    This is for a program that learns only later that its answer was thrown away.
    """
    seen: list[_Revoke] = []

    def revoke() -> None:
        while seen:
            seen.pop()()

    token = _revocable.set(seen)
    try:
        yield revoke
    finally:
        _revocable.reset(token)


def _offer(revoke: _Revoke) -> None:
    if (seen := _revocable.get()) is not None:
        seen.append(revoke)


@frozen
class Known:
    """Unless `is_whole`, the caller has been shown only pieces of the text."""

    text: str
    is_whole: bool


class Baselines:
    """One per caller and system."""

    def __init__(self) -> None:
        self._known: LRUCache[tuple[ObjectRef, str, str | None], Known] = LRUCache(
            _CHARACTERS, lambda known: min(len(known.text) + 200, _CHARACTERS)
        )
        self._hashes: LRUCache[tuple[ObjectRef, str], list[str]] = LRUCache(4096)
        self._revoked: deque[tuple[_Key, Known, Known | None]] = deque(maxlen=64)

    def get(self, ref: ObjectRef, part: str, of_hash: str | None = None) -> Known | None:
        """What the caller knows now, or knew when it was given this hash."""
        own = None if of_hash else self._known.get(_own(ref, part))
        return own or self._known.get((ref, part, of_hash))

    def set(self, ref: ObjectRef, part: str, known: Known, stored: str) -> None:
        """After a merge, SAP holds more than the caller knows: `stored`."""
        newest = source_hash(stored)
        self._known[ref, part, None] = self._known[ref, part, newest] = known
        self._known[_own(ref, part)] = known
        hashes = [*(old for old in self._hashes.get((ref, part), ()) if old != newest), newest]
        if len(hashes) > _VERSIONS:
            self._known.pop((ref, part, hashes.pop(0)), None)
        self._hashes[ref, part] = hashes

    def saw(
        self, ref: ObjectRef, part: str, text: str, lines: Sequence[range] | None = None
    ) -> None:
        """The caller is shown a text, or some lines of it."""
        note = partial(self._note_revocably, ref, part, text, lines)
        if (held := _provisional.get()) is None:
            _offer(note())
        else:
            held.append(partial(copy_context().run, note))

    def filed(self, ref: ObjectRef, part: str, text: str) -> None:
        """A local file holds `text`. What the caller itself was shown stays as it is."""
        with self.unmoved(ref, part):
            self.set(ref, part, Known(text, is_whole=True), text)

    @contextmanager
    def unmoved(self, ref: ObjectRef, part: str) -> Iterator[None]:
        """Writes in this block come from a file, and teach the caller nothing."""
        before: dict[tuple[ObjectRef, str, str | None], Known | None] = {
            (ref, part, None): self._known.get((ref, part, None))
        }
        before[_own(ref, part)] = self.get(ref, part)
        try:
            yield
        finally:
            self._known.update({key: known for key, known in before.items() if known})

    def forget(self, ref: ObjectRef) -> None:
        for part in (*ref.type.parts, SYMBOLS):
            self._known.pop((ref, part, None), None)
            self._known.pop(_own(ref, part), None)

    def _note_revocably(
        self, ref: ObjectRef, part: str, text: str, lines: Sequence[range] | None
    ) -> _Revoke:
        before = {key: self._known.get(key) for key in ((ref, part, None), _own(ref, part))}
        self._note(ref, part, text, lines)
        return partial(self._revoke, self._known[ref, part, None], before)

    def _revoke(self, noted: Known, before: dict[_Key, Known | None]) -> None:
        """What a later read or change has put in its place stays, unless that is revoked too."""
        for key, previous in before.items():
            self._revoked.append((key, noted, previous))
            while (now := self._known.get(key)) and (
                earlier := [old for at, new, old in self._revoked if at == key and new is now]
            ):
                del self._known[key]
                if earlier[0]:
                    self._known[key] = earlier[0]

    def _note(self, ref: ObjectRef, part: str, text: str, lines: Sequence[range] | None) -> None:
        old = self.get(ref, part)
        if lines is None or old is None:
            self.set(ref, part, Known(text, is_whole=lines is None), text)
            return
        noticed = [h for h in hunks(old.text, text) if any(_shows(span, h) for span in lines)]
        self.set(ref, part, Known(apply_hunks(old.text, noticed), old.is_whole), text)


def _shows(lines: range, hunk: Hunk) -> bool:
    """A removal shows only between two lines that are both shown."""
    first, last = hunk.new_start + 1, hunk.new_start + len(hunk.added)
    return first in lines and last in lines
