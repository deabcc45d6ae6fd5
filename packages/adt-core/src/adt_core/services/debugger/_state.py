"""One caller's debug session and background run, from their start to each kind of end."""

import asyncio
import secrets
import time
from collections.abc import Awaitable
from typing import Any, TypeVar

from attrs import define, field

from adt_core._context.base import ServiceContext
from adt_core._context.claims import DEBUGGING, claim_files, claims, new_claim
from adt_core._repository.system import one_user, own_identity
from adt_core._util.log import log
from adt_core._util.notes import noting
from adt_core._util.tasks import uninterrupted
from adt_core.errors import AdtError, InvalidInput, OutcomeUnknown, StorageError
from adt_core.ops.debugger import Listener, check_conflict
from adt_core.ops.run import run_class
from adt_core.policy import setting
from adt_core.services.debugger._logons import DebuggerLogon, detached, within
from adt_core.services.debugger._model import ClassRun
from adt_core.services.debugger._session import GRACE, DebugSession, Inbox

T = TypeVar("T")


def _identifier() -> str:
    return secrets.token_hex(16).upper()


class _DebuggedUsers(dict[tuple[str, str, str], "DebuggerState"]):
    """Who debugged each user last, by system and client."""


@define(eq=False)
class DebuggerState:
    """One caller's debug session and background run, shared by all views of the client."""

    session: DebugSession | None = None
    inbox: Inbox = field(factory=Inbox)
    lock: asyncio.Lock = field(factory=asyncio.Lock)
    """Held while a call works on the session, but not while it waits for the program."""
    pending: str = ""
    """The class whose run goes on in the background."""
    is_terminated: bool = False
    """The caller has terminated the program, so the failure of its run is no error."""
    keeps_listening: bool = False
    """The listener was asked for, and not only armed for one run."""
    _ids: tuple[str, str] = field(factory=lambda: (_identifier(), _identifier()))
    _calls: int = 0
    _used: float = 0
    _endings: int = 0
    """Counts the calls of `end`, so that `begin` notices one that came while it waited."""
    _ending: "asyncio.Future[None] | None" = None
    _tidying: "asyncio.Future[None] | None" = None
    _idle_timer: "asyncio.Task[None] | None" = None
    _tasks: set["asyncio.Future[Any]"] = field(factory=set)
    """Running calls and class runs. Each may hold a logon, so closing waits for them."""
    _is_closed: bool = False

    @property
    def is_busy(self) -> bool:
        return self.session is not None or bool(self._ending and not self._ending.done())

    @property
    def is_stopped(self) -> bool:
        return self.session is not None and self.session.state == "stopped"

    async def call(self, work: Awaitable[T], *, debugs: bool = True) -> T:
        """Do the work of one call. If one that `debugs` is cancelled, the whole session ends."""
        self._calls += debugs
        task = self._watch(detached(work))
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            task.cancel()  # First, or it could begin a new session while this one ends.
            ending = [self.end("a call was cancelled")] if debugs else []
            await uninterrupted(asyncio.gather(*ending, within(GRACE, [task])))
            raise
        finally:
            self._calls -= debugs
            self._used = time.monotonic() if debugs else self._used
        if task.cancelled():
            raise OutcomeUnknown("The client was closed before SAP answered.")
        return task.result()

    def _watch(self, task: "asyncio.Future[T]") -> "asyncio.Future[T]":
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def debuggee(self, ctx: ServiceContext, given: str | None) -> str:
        """The user whose requests a call is about: the given one, the session's, or the caller."""
        own, session = (await own_identity(ctx)).user, self.session
        user = one_user((given or "").strip() or (session.listener.user if session else own))
        # A refusal must come before a session for that user begins.
        await ctx.executor.admit(check_conflict(Listener(user, *self._ids)))
        if session and session.listener.user != user:
            raise InvalidInput(
                f"{session.listener.user} is being debugged.", hint="Call stop first."
            )
        return user

    async def begin(self, ctx: ServiceContext, user: str) -> DebugSession:
        if self.session:
            return self.session
        endings = self._endings
        if self._ending:
            await asyncio.wait([self._ending])
        if claim_files(ctx, DEBUGGING):
            await asyncio.wait([self.end_abandoned(ctx)])
        control = await DebuggerLogon.open(ctx)
        if endings != self._endings or self._is_closed:
            await control.close()
            raise InvalidInput("The debug session was stopped meanwhile.")
        users, key = ctx.common.state(_DebuggedUsers), (ctx.config.url, ctx.config.client, user)
        if (other := users.get(key)) and other is not self and other.is_busy:
            await control.close()
            raise InvalidInput(
                f"Another caller of this server is debugging the SAP user {user}, and SAP keeps"
                " one set of breakpoints for each user.",
                hint="Wait for them to stop, or have the operator give you your own logon.",
            )
        for former in [held for held, shared in users.items() if shared is self]:
            del users[former]
        users[key] = self
        try:
            claim = new_claim(ctx, DEBUGGING)
        except StorageError:
            await control.close()
            raise
        self.session = DebugSession(ctx, Listener(user, *self._ids), self.inbox, control, claim)
        self.session.note()
        self._idle_timer = ctx.memory.start(self._end_when_idle(ctx.config.debug_idle))
        return self.session

    def end_abandoned(self, ctx: ServiceContext) -> "asyncio.Future[None]":
        """In the background, remove the listeners and breakpoints of this user's dead clients."""
        if not self._tidying or self._tidying.done():
            self._tidying = self._watch(ctx.memory.start(_end_abandoned(ctx)))
        return self._tidying

    async def _end_when_idle(self, limit: float) -> None:
        while (rest := limit if self._calls else self._used + limit - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(rest)
        self._idle_timer = None
        await self.end(f"it was unused for {limit:g} s, which is {setting('debug_idle')}")

    async def start_run(self, ctx: ServiceContext, name: str, session: DebugSession) -> None:
        """Log on, arm the listener, and only then start the class in the background."""
        logon = await DebuggerLogon.open(ctx)
        try:
            await session.arm(ctx)
        except BaseException:
            await logon.close()
            raise
        if session.state != "listening" or session.is_over:
            await logon.close()
            raise InvalidInput(
                f"{name} was not started: the debugger is {session.state}.",
                hint="poll shows whether another request was caught.",
            )
        self.pending, self.is_terminated = name, False
        self._watch(ctx.memory.start(self._run(ctx, logon, name, session, session.catches)))

    async def _run(
        self,
        ctx: ServiceContext,
        logon: DebuggerLogon,
        name: str,
        session: DebugSession,
        catches: int,
    ) -> None:
        try:
            run = await _run_class(ctx, logon, name)
        except AdtError as error:
            run = ClassRun(name=name, error="" if self.is_terminated else str(error))
        finally:
            await logon.close()
        if session.state == "listening" and not session.is_over:
            if not run.error and session.catches == catches:
                self.inbox.notes.append(f"{name} reached no breakpoint.")
            if not self.keeps_listening:
                await session.disarm()
        self.pending = ""
        self.inbox.runs.append(run)
        self.inbox.notify()

    async def end(self, reason: str = "") -> None:
        """End the session, or wait for the end that is under way. Errors go into the inbox."""
        self._endings += 1
        if session := self.session:
            self.session, self.keeps_listening = None, False
            self._ending = detached(self._end(session, reason))
        if self._idle_timer:
            self._idle_timer.cancel()
        if self._ending:
            await asyncio.wait([self._ending])

    async def _end(self, session: DebugSession, reason: str) -> None:
        self.inbox.notes += [f"The debug session was ended: {reason}."] if reason else []
        try:
            await session.end()
        except AdtError as error:
            log.warning("debugger not cleaned up", error=error.message)
            self.inbox.errors.append(str(error))

    async def close(self) -> None:
        """End the session before the client logs off, within seconds whatever SAP does."""
        self._is_closed = True
        await self.end()
        await within(GRACE, self._tasks)
        for task in self._tasks:
            task.cancel()
        await within(GRACE, self._tasks)


async def _end_abandoned(ctx: ServiceContext) -> None:
    """End what dead clients left, unless a live one debugs that user and shares the breakpoints."""
    found = list(claims(ctx, DEBUGGING))
    in_use = {each.stamps.get("user") for each in found if not each.lock}
    dead = [each for each in found if each.lock and each.stamps.get("user") not in in_use]
    try:
        for claim in dead:
            if claim.stamps:
                await DebugSession.abandoned(ctx, claim, await DebuggerLogon.open(ctx)).end()
            claim.remove()
    except AdtError as error:
        log.warning("a listener or breakpoints may be left", error=error.message)
    finally:
        for claim in found:
            claim.release()


async def run_without_debugger(ctx: ServiceContext, name: str) -> ClassRun:
    """Run a class to its end in a new logon: an older one may not know the newest activation."""
    logon = await DebuggerLogon.open(ctx)
    try:
        return await _run_class(ctx, logon, name)
    finally:
        await logon.close()


async def _run_class(ctx: ServiceContext, logon: DebuggerLogon, name: str) -> ClassRun:
    with noting("It was not sent again, and may have run.", if_in_doubt=True):
        return ClassRun(name=name, output=await logon.run(ctx, run_class(name)))
