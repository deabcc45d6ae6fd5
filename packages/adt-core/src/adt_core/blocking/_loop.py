"""The event loop behind all blocking clients, and how a caller's thread waits for it.

The loop has a thread of its own. So it works beside a notebook's running loop, and keeps locks and
debug sessions alive between calls. A waiting thread runs the callbacks of its call.
"""

import asyncio
import atexit
import contextvars
import os
import queue
import sys
import threading
from collections.abc import Awaitable, Callable, Hashable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from adt_core._context import readers
from adt_core._util import progress
from adt_core._util.log import log
from adt_core.errors import InvalidInput

T = TypeVar("T")

_EXIT_SECONDS = 10
"""How long the exit waits for cancelled calls. The logoff gets as long again."""
_POLL_SECONDS = 0.1
"""The length of one wait: an endless one misses Ctrl-C on Windows, and a notebook's interrupt."""

_call: contextvars.ContextVar["_Call | None"] = contextvars.ContextVar("call", default=None)
_starting = threading.Lock()
_loops: dict[int, "Loop"] = {}
"""The loops by process id: a forked child has neither its parent's thread nor its sessions."""


class _ThreadState(threading.local):
    blocks_loop = False
    """Whether the loop cannot go on until this thread does. Waiting for it would deadlock."""


_this_thread = _ThreadState()


class _Workers(ThreadPoolExecutor):
    """The loop's worker threads. During the exit, their work runs on the loop's own thread."""

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> "Future[T]":
        try:
            return super().submit(fn, *args, **kwargs)
        except RuntimeError:  # Python ends the workers before `atexit`, but a logoff needs DNS.
            future: Future[T] = Future()
            _run_into(future, partial(fn, *args, **kwargs))
            return future


class _Call:
    """What passes between a task on the loop and the thread that waits for it."""

    def __init__(self) -> None:
        self.task: asyncio.Task[Any] | None = None
        self._callbacks: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._results: set[Future[Any]] = set()
        self._lock = threading.Lock()
        self._has_waiter = True
        self._is_cancelled = False
        self._done = threading.Event()

    def post(self, callback: Callable[[], object]) -> None:
        """Have the waiting thread call `callback`, if it still waits. Nobody gets the result."""
        if self._has_waiter:
            self._callbacks.put(callback)

    def submit(self, function: Callable[[], T]) -> "Future[T] | None":
        """Have the waiting thread call `function`. None if the call is over."""
        result: Future[T] = Future()
        with self._lock:
            if self._is_cancelled:
                raise asyncio.CancelledError
            if not self._has_waiter:
                return None
            self._results.add(result)
            self._callbacks.put(partial(_run_into, result, function))
        return result

    def finish(self, _task: object = None) -> None:
        with self._lock:
            self._has_waiter = False
        self._done.set()
        self._callbacks.put(lambda: None)

    def run_callbacks(self) -> None:
        """Wait until the task ends, and run its callbacks meanwhile."""
        while not (self._done.is_set() and self._callbacks.empty()):
            try:
                callback = self._callbacks.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            callback()

    def cancel(self, loop: asyncio.AbstractEventLoop) -> None:
        """Cancel the task, and wait until it has cleaned up."""
        with self._lock:
            self._has_waiter, self._is_cancelled = False, True
        loop.call_soon_threadsafe(lambda: self.task.cancel() if self.task else self.finish())
        for result in self._results:
            result.cancel()
        while not self._done.wait(_POLL_SECONDS):
            pass


def _new_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":  # Jupyter chooses a kind of loop that cannot start abaplint.
        return asyncio.ProactorEventLoop()
    return asyncio.new_event_loop()


class Loop:
    """An event loop on its own thread. A process has one, so a call can take several clients."""

    def __init__(self) -> None:
        self.at_exit: dict[Hashable, Callable[[], Awaitable[None]]] = {}
        self._process = os.getpid()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._loop = _new_loop()
        self._loop.set_default_executor(_Workers(thread_name_prefix="adt-core"))
        threading.Thread(target=self._run, name="adt-core", daemon=True).start()

    def _run(self) -> None:
        _this_thread.blocks_loop = True
        self._loop.run_forever()

    def wait_for(
        self, work: Callable[[], Awaitable[T]], context: contextvars.Context | None = None
    ) -> T:
        """Run `work` on the loop, by default in a copy of the caller's context variables."""
        if self._process != os.getpid():
            raise InvalidInput("This client belongs to the parent process.", hint="Connect anew.")
        if _this_thread.blocks_loop:
            raise InvalidInput(
                "A blocking call cannot be made here: the client is waiting for this function.",
                hint="Read what it needs beforehand. A reviewer may call if it is not async.",
            )
        call, outcome, thread = _Call(), Future[T](), threading.current_thread()
        context = contextvars.copy_context() if context is None else context

        async def run() -> None:
            _call.set(call)
            readers.act_for(thread)
            try:
                with progress.on_progress(lambda step: call.post(partial(progress.report, step))):
                    outcome.set_result(await work())
            except BaseException as error:  # noqa: BLE001 - Even SystemExit must not end the loop.
                outcome.set_exception(error)

        def start() -> None:
            call.task = self._loop.create_task(run(), context=context)
            self._tasks.add(call.task)
            call.task.add_done_callback(self._tasks.discard)
            call.task.add_done_callback(call.finish)

        try:
            self._loop.call_soon_threadsafe(start)
            call.run_callbacks()
        except BaseException:  # Ctrl-C, sys.exit in a signal handler, or a failed listener.
            call.cancel(self._loop)
            raise
        if not outcome.done():  # The interpreter's exit cancelled it before it began.
            raise asyncio.CancelledError
        return outcome.result()

    def wait_in_finalizer(
        self, clean_up: Callable[[], Awaitable[None]], context: contextvars.Context
    ) -> None:
        """Like `wait_for`, but does nothing where it cannot wait: a finalizer runs anywhere."""
        if _loops.get(os.getpid()) is self and not _this_thread.blocks_loop:
            self.wait_for(clean_up, context)

    def end(self) -> None:
        """Cancel the running calls, and close the clients that are still open."""
        ending = asyncio.run_coroutine_threadsafe(self._end(), self._loop)
        try:
            ending.result(2 * _EXIT_SECONDS)
        except TimeoutError:
            log.warning("logoff failed", error="SAP did not answer before the exit")

    async def _end(self) -> None:
        for task in self._tasks:
            if not task.cancelling():
                task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_EXIT_SECONDS)
        closing = [close() for close in list(self.at_exit.values())]
        await asyncio.gather(*closing, return_exceptions=True)


def current() -> Loop:
    """The loop of this process, which starts on first use."""
    if (process := os.getpid()) not in _loops:
        with _starting:
            if process not in _loops:
                _loops[process] = Loop()
    return _loops[process]


async def run_on_caller(function: Callable[[], T]) -> T:
    """Run a callback on the thread that made the call. The loop goes on meanwhile."""
    call = _call.get()
    future = call.submit(function) if call else None
    return await (asyncio.wrap_future(future) if future else asyncio.to_thread(function))


def run_on_caller_blocking(function: Callable[[], T]) -> T:
    """Like `run_on_caller`, where the SDK expects a plain function. The loop stands still."""

    def blocking_loop() -> T:
        _this_thread.blocks_loop = True
        try:
            return function()
        finally:
            _this_thread.blocks_loop = False

    call = _call.get()
    if not (future := call.submit(blocking_loop) if call else None):
        return function()
    settled = threading.Event()
    future.add_done_callback(lambda _: settled.set())
    settled.wait()
    if future.cancelled():
        raise asyncio.CancelledError
    return future.result()


def _run_into(future: "Future[T]", function: Callable[[], T]) -> None:
    """Call `function`, and put its result or error into `future`.

    The future never counts as running, so that Ctrl-C in `function` can still cancel it.
    """
    if future.cancelled():
        return
    try:
        settle = partial(future.set_result, function())
    except Exception as error:  # noqa: BLE001 - It is raised where the future is awaited.
        settle = partial(future.set_exception, error)
    with suppress(InvalidStateError):  # Nobody waits for it any more.
        settle()


@atexit.register  # On import, so that the program's own exit handlers run first.
def _end() -> None:
    if loop := _loops.pop(os.getpid(), None):
        loop.end()
