"""Background jobs: calls that take longer than an MCP client would wait."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress

from attrs import define, field

from adt_core import on_progress
from adt_core.errors import InvalidInput
from adt_mcp.declare import Listener
from adt_mcp.reply import Reply

_HEARTBEAT = 5
_REPEAT_COLLECTS_FOR = 600
"""Seconds after which the same call means a new run, not the result of the finished one."""
_KEPT = 100


@define(eq=False)
class Job:
    """A running call. It gets an id if it still runs when its caller must be answered."""

    label: str
    key: Hashable
    changes: bool
    task: "asyncio.Task[Reply]" = field(init=False)
    id: str | None = None
    step: str = "Started"
    started: float = field(factory=time.monotonic)
    finished: float | None = None
    updated: asyncio.Event = field(factory=asyncio.Event)

    def report_progress(self, step: str) -> None:
        self.step = step
        self.updated.set()

    @property
    def status(self) -> str:
        if self.task.done():
            return f"{self.label} has finished"
        return f"{self.label} has run for {time.monotonic() - self.started:.0f} s ({self.step})"


class Jobs:
    """Runs each call as a task of its own, so that its clean-up survives a cancellation."""

    def __init__(self, job_after: float | None) -> None:
        self._job_after = job_after
        self._running: set[Job] = set()
        self._numbers = itertools.count(1)
        self.detached: dict[str, Job] = {}

    @property
    def tasks(self) -> list["asyncio.Task[Reply]"]:
        """The calls that are running now."""
        return [job.task for job in self._running]

    async def run(
        self, job: Job, work: Callable[[], Awaitable[Reply]], listener: Listener | None
    ) -> Reply:
        """Start the work and wait for it. If the same call is a job already, wait for that one."""
        for other in self.detached.values():
            expired = other.finished and time.monotonic() - other.finished > _REPEAT_COLLECTS_FOR
            if other.key == job.key and not expired:
                return await self.wait(other, listener)
        if job.changes:  # A result from before a change must not answer a call after it.
            for other in self.detached.values():
                other.key = None

        async def supervise() -> Reply:
            with on_progress(job.report_progress):
                return await work()

        def finish(_task: object) -> None:
            job.finished = time.monotonic()
            job.updated.set()
            self._running.discard(job)

        job.task = asyncio.create_task(supervise())
        job.task.add_done_callback(finish)
        self._running.add(job)
        return await self.wait(job, listener)

    async def wait(self, job: Job, listener: Listener | None) -> Reply:
        """The job's result or, after `job_after` seconds, a reply that it is still running."""
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._job_after):
                    await _follow(job, listener)
        except asyncio.CancelledError:
            if job.id is None:
                job.task.cancel()  # Once, so that its `finally` blocks can still await.
            raise
        if job.task.done():
            self.detached.pop(job.id or "", None)
            return _result(job)
        self._detach(job)
        return Reply(
            f"Not finished: {job.status}, and goes on as job {job.id}. For its result, repeat"
            f" this call, which starts nothing new, or call SAPManage action=job id={job.id}.",
            {"job": job.id, "status": "running"},
        )

    def find(self, job_id: str) -> Job:
        if job_id.strip() not in self.detached:
            raise InvalidInput(
                f"There is no job {job_id!r}; a result is handed out once."
                f" Jobs: {', '.join(self.detached) or 'none'}."
            )
        return self.detached[job_id.strip()]

    async def cancel(self, job: Job) -> Reply:
        job.task.cancel()
        await asyncio.wait([job.task])
        self.detached.pop(job.id or "", None)
        return _result(job, was_asked_to_stop=True)

    def cancel_all(self) -> None:
        for task in self.tasks:
            if not task.cancelling():
                task.cancel()

    async def close(self, grace: float) -> None:
        """Cancel all calls, and give them time to unlock."""
        self.cancel_all()
        if tasks := self.tasks:
            await asyncio.wait(tasks, timeout=grace)

    def _detach(self, job: Job) -> None:
        job.id = job.id or f"j{next(self._numbers)}"
        self.detached[job.id] = job
        for old in [name for name, other in self.detached.items() if other.finished][:-_KEPT]:
            del self.detached[old]


async def _follow(job: Job, listener: Listener | None) -> None:
    while not job.task.done():
        with suppress(TimeoutError):
            async with asyncio.timeout(_HEARTBEAT):
                await job.updated.wait()
        job.updated.clear()
        if listener and not job.task.done():
            await listener(job.step)


def _result(job: Job, *, was_asked_to_stop: bool = False) -> Reply:
    try:
        return job.task.result()
    except asyncio.CancelledError as stop:
        state = "".join(f"\n{note}" for note in getattr(stop, "__notes__", ()))
    if job.changes and not state:
        state = " SAP may have done the work all the same: check the state."
    data = {"job": job.id, "status": "cancelled"}
    return Reply(f"{job.label} was cancelled.{state}", data, ok=was_asked_to_stop)
