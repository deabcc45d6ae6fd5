"""What one caller's client remembers between calls."""

import asyncio
import contextvars
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from attrs import define, field
from cachetools import LRUCache

from adt_core.objects.refs import ObjectRef
from adt_core.ops.source import StoredText, Version
from adt_core.ops.system import Release

T = TypeVar("T")

_CHARACTERS = 48 * 1024 * 1024


@define
class Memory:
    """One client's caches, locks and background tasks. SAP confirms a cached text before use."""

    texts: LRUCache[tuple[ObjectRef, str, Version], StoredText] = field(
        factory=lambda: LRUCache(_CHARACTERS, lambda stored: len(stored.text) + 200)
    )
    resolved: LRUCache[tuple[str, str], ObjectRef] = field(factory=lambda: LRUCache(4096))
    release: Release | None = None
    _turns: WeakValueDictionary[ObjectRef, asyncio.Lock] = field(factory=WeakValueDictionary)
    _states: dict[type[Any], Any] = field(factory=dict)
    _tasks: set["asyncio.Task[None]"] = field(factory=set)
    _close_hooks: list[Callable[[], Awaitable[None]]] = field(factory=list)

    def before_close(self, hook: Callable[[], Awaitable[None]]) -> None:
        """Register a clean-up that runs before the client logs off. It must not raise or hang."""
        if hook not in self._close_hooks:
            self._close_hooks.append(hook)

    async def run_close_hooks(self) -> None:
        for hook in self._close_hooks:
            await hook()

    def start(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        """Run something in the background until it ends or the client closes."""
        task = asyncio.create_task(work, context=contextvars.Context())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def state(self, kind: type[T]) -> T:
        """The caller's instance of a service's own state class, made on first use."""
        if kind not in self._states:
            self._states[kind] = kind()
        return cast("T", self._states[kind])

    def keep(self, ref: ObjectRef, part: str, version: Version, stored: StoredText) -> None:
        if len(stored.text) < _CHARACTERS // 2:
            self.texts[ref, part, version] = stored

    @asynccontextmanager
    async def turn(self, *refs: ObjectRef) -> AsyncIterator[None]:
        """Hold these objects against our other changes, which SAP would refuse as locked."""
        async with AsyncExitStack() as stack:
            for ref in sorted({ref.container or ref for ref in refs}, key=lambda ref: ref.uri):
                await stack.enter_async_context(self._turns.setdefault(ref, asyncio.Lock()))
            yield
