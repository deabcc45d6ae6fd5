"""What one caller's client remembers between calls."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from attrs import define, field
from cachetools import LRUCache

from adt_core.abap.merge import apply_hunks, hunks
from adt_core.abap.text import source_hash
from adt_core.objects.refs import ObjectRef
from adt_core.ops.source import StoredText, Version
from adt_core.ops.system import Component

T = TypeVar("T")

_CHARACTERS = 48 * 1024 * 1024
"""The bound of each store of texts. It is above the size of the largest source."""


class Baselines:
    """The text of each source as the caller knows it: the base of a three-way merge."""

    def __init__(self) -> None:
        self._texts: LRUCache[tuple[ObjectRef, str, str | None], str] = LRUCache(
            _CHARACTERS, lambda text: len(text) + 200
        )

    def get(self, ref: ObjectRef, part: str, of_hash: str | None = None) -> str | None:
        """What the caller knows now, or knew when it was given this hash."""
        return self._texts.get((ref, part, of_hash))

    def saw(self, ref: ObjectRef, part: str, text: str, stored: str | None = None) -> None:
        """The caller knows `text`. After a merge, SAP holds more than that: `stored`."""
        self._texts[ref, part, None] = text
        self._texts[ref, part, source_hash(text if stored is None else stored)] = text

    def saw_lines(self, ref: ObjectRef, part: str, text: str, shown: Iterable[range]) -> None:
        """The caller was shown only some lines. Changes outside them stay unknown to it."""
        known = self.get(ref, part)
        if known is None:
            self.saw(ref, part, text)
            return
        spans = list(shown)
        noticed = [
            hunk
            for hunk in hunks(known, text)
            if any(
                span.start <= hunk.new_start + 1 and hunk.new_start + len(hunk.added) < span.stop
                for span in spans
            )
        ]
        self.saw(ref, part, apply_hunks(known, noticed), text)

    def forget(self, ref: ObjectRef) -> None:
        for part in ref.type.parts:
            self._texts.pop((ref, part, None), None)


@define
class Memory:
    """Nothing in here is trusted to be current: texts are revalidated before each use."""

    texts: LRUCache[tuple[ObjectRef, str, Version], StoredText] = field(
        factory=lambda: LRUCache(_CHARACTERS, lambda stored: len(stored.text) + 200)
    )
    baselines: Baselines = field(factory=Baselines)
    resolved: LRUCache[tuple[str, str], ObjectRef] = field(factory=lambda: LRUCache(4096))
    components: list[Component] | None = None
    _turns: WeakValueDictionary[ObjectRef, asyncio.Lock] = field(factory=WeakValueDictionary)
    _states: dict[type[Any], Any] = field(factory=dict)

    def state(self, kind: type[T]) -> T:
        """This caller's instance of a service's own state class, made on first use."""
        if kind not in self._states:
            self._states[kind] = kind()
        return cast("T", self._states[kind])

    def keep(self, ref: ObjectRef, part: str, version: Version, stored: StoredText) -> None:
        if len(stored.text) < _CHARACTERS // 2:
            self.texts[ref, part, version] = stored

    @asynccontextmanager
    async def turn(self, *refs: ObjectRef) -> AsyncIterator[None]:
        """Wait for our other changes to these objects, whose locks SAP would hold against us."""
        async with AsyncExitStack() as stack:
            for ref in sorted({ref.container or ref for ref in refs}, key=lambda ref: ref.uri):
                await stack.enter_async_context(self._turns.setdefault(ref, asyncio.Lock()))
            yield
