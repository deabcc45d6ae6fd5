"""The event loop behind all blocking clients, and how a caller's thread waits for it.

The loop has a thread of its own. So it works beside a notebook's running loop, and keeps locks and
debug sessions alive between calls. A waiting thread runs the callbacks of its call.
"""

import asyncio
import atexit
import contextvars
import os
import queue
import threading
from collections.abc import Awaitable, Callable, Hashable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from adt_core._util import progress
from adt_core._util.log import log
from adt_core.errors import InvalidInput

T = TypeVar("T")

_GRACE = 10
_POLL = 0.1
"""An endless wait would not notice Ctrl-C on Windows, or a notebook's interrupt."""

_call: contextvars.ContextVar["_Call | None"] = contextvars.ContextVar("call", default=None)
_starting = threading.Lock()
_loops: dict[int, "Loop"] = {}
"""By process id: a forked child has neither its parent's thread nor a right to its sessions."""


class _Thread(threading.local):
    holds_up_loop = False


_this_thread = _Thread()


class _Workers(ThreadPoolExecutor):
    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> "Future[T]":
        try:
            return super().submit(fn, *args, **kwargs)
        except RuntimeError:  # Python ends the workers before `atexit`, but a logoff needs DNS.
            future: Future[T] = Future()
            _settle(future, partial(fn, *args, **kwargs))
            return future


class _Call:
    """What passes between a task on the loop and the thread that waits for it."""

    def __init__(self) -> None:
        self.task: asyncio.Task[Any] | None = None
        self._errands: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._answers: set[Future[Any]] = set()
        self._lock = threading.Lock()
        self._is_heard = True
        self._is_abandoned = False
        self._done = threading.Event()

    def tell(self, errand: Callable[[], object]) -> None:
        if self._is_heard:
            self._errands.put(errand)

    def ask(self, function: Callable[[], T]) -> "Future[T] | None":
        """Have the waiting thread call `function`. None if the call is over."""
        answer: Future[T] = Future()
        with self._lock:
            if self._is_abandoned:
                raise asyncio.CancelledError
            if not self._is_heard:
                return None
            self._answers.add(answer)
            self._errands.put(partial(_settle, answer, function))
        return answer

    def finish(self, _task: object = None) -> None:
        with self._lock:
            self._is_heard = False
        self._done.set()
        self._errands.put(lambda: None)

    def serve(self) -> None:
        while not (self._done.is_set() and self._errands.empty()):
            try:
                errand = self._errands.get(timeout=_POLL)
            except queue.Empty:
                continue
            errand()

    def abandon(self, loop: asyncio.AbstractEventLoop) -> None:
        """Cancel the task, and wait until it has cleaned up."""
        with self._lock:
            self._is_heard, self._is_abandoned = False, True
        loop.call_soon_threadsafe(lambda: self.task.cancel() if self.task else self.finish())
        for answer in self._answers:
            answer.cancel()
        while not self._done.wait(_POLL):
            pass


class Loop:
    """A process has one, so that a call can take the clients of several systems."""

    def __init__(self) -> None:
        self.at_exit: dict[Hashable, Callable[[], Awaitable[None]]] = {}
        self._process = os.getpid()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(_Workers(thread_name_prefix="adt-core"))
        threading.Thread(target=self._run, name="adt-core", daemon=True).start()

    def _run(self) -> None:
        _this_thread.holds_up_loop = True
        self._loop.run_forever()

    def wait_for(
        self, work: Callable[[], Awaitable[T]], context: contextvars.Context | None = None
    ) -> T:
        """Run `work` on the loop, by default in a copy of the caller's context variables."""
        if self._process != os.getpid():
            raise InvalidInput("This client belongs to the parent process.", hint="Connect anew.")
        if _this_thread.holds_up_loop:
            raise InvalidInput(
                "A blocking call cannot be made here: the client is waiting for this function.",
                hint="Read what it needs beforehand. A reviewer may call if it is not async.",
            )
        call, outcome = _Call(), Future[T]()
        context = contextvars.copy_context() if context is None else context

        async def run() -> None:
            _call.set(call)
            try:
                with progress.on_progress(lambda step: call.tell(partial(progress.report, step))):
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
            call.serve()
        except BaseException:  # Ctrl-C, sys.exit in a signal handler, or a failed listener.
            call.abandon(self._loop)
            raise
        if not outcome.done():  # The interpreter's exit cancelled it before it began.
            raise asyncio.CancelledError
        return outcome.result()

    def discard(
        self, clean_up: Callable[[], Awaitable[None]], context: contextvars.Context
    ) -> None:
        """Like `wait_for`, for a finalizer, which Python may run on any thread and at any time."""
        if _loops.get(os.getpid()) is self and not _this_thread.holds_up_loop:
            self.wait_for(clean_up, context)

    def end(self) -> None:
        ending = asyncio.run_coroutine_threadsafe(self._end(), self._loop)
        try:
            ending.result(2 * _GRACE)
        except TimeoutError:
            log.warning("logoff failed", error="SAP did not answer before the exit")

    async def _end(self) -> None:
        for task in self._tasks:
            if not task.cancelling():
                task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_GRACE)
        closing = [close() for close in list(self.at_exit.values())]
        await asyncio.gather(*closing, return_exceptions=True)


def current() -> Loop:
    if (process := os.getpid()) not in _loops:
        with _starting:
            if process not in _loops:
                _loops[process] = Loop()
    return _loops[process]


async def ask_caller(function: Callable[[], T]) -> T:
    """Run a callback on the thread that made the call. The loop goes on meanwhile."""
    call = _call.get()
    answer = call.ask(function) if call else None
    return await (asyncio.wrap_future(answer) if answer else asyncio.to_thread(function))


def ask_caller_now(function: Callable[[], T]) -> T:
    """Like `ask_caller`, where the SDK expects a plain function. The loop stands still."""

    def holding_up() -> T:
        _this_thread.holds_up_loop = True
        try:
            return function()
        finally:
            _this_thread.holds_up_loop = False

    call = _call.get()
    if not (answer := call.ask(holding_up) if call else None):
        return function()
    settled = threading.Event()
    answer.add_done_callback(lambda _: settled.set())
    settled.wait()
    if answer.cancelled():
        raise asyncio.CancelledError
    return answer.result()


def _settle(future: "Future[T]", function: Callable[[], T]) -> None:
    """The future never counts as running, so that Ctrl-C in `function` can still cancel it."""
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
