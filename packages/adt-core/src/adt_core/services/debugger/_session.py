"""One debug session: its breakpoints, listener and attached program, and their clean-up."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Self

from attrs import asdict, define, evolve, field

from adt_core._context.base import ServiceContext
from adt_core._context.claims import Claim
from adt_core.errors import (
    AdtError,
    InvalidInput,
    LockLost,
    OutcomeUnknown,
    Refused,
    SapError,
    StorageError,
    Unreachable,
)
from adt_core.ops import debugger as ops
from adt_core.ops.debugger import BreakpointScope, Halt, Listener, Watchpoint
from adt_core.services.debugger._logons import DebuggerLogon, detached, within
from adt_core.services.debugger._model import Breakpoint, ClassRun, State
from adt_core.wire.operation import Operation

ARMING = 2.5
"""The seconds until a listener counts as in place. SAP gives no sign; others allow 2 to 4."""
GRACE = 1.5
"""How long each stage of the clean-up waits for SAP."""
_POLL = 50


@define
class Inbox:
    """What happened in the background, kept until a call returns it."""

    runs: list[ClassRun] = field(factory=list)
    notes: list[str] = field(factory=list)
    errors: list[str] = field(factory=list)
    _changed: asyncio.Event = field(factory=asyncio.Event)

    def notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def until(self, condition: Callable[[], object], seconds: float | None) -> None:
        """Wait until the condition holds, which is checked at each `notify`, or time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    await self._changed.wait()


def is_lost(error: AdtError) -> bool:
    """Whether the error means that the program is no longer attached."""
    gone = ops.means_ended(error) or ops.subtype(error) == "noSessionAttached"
    return gone or isinstance(error, LockLost)


@define(eq=False)
class DebugSession:
    """A debug session on two logons: `control` sets breakpoints and listens, `debug` attaches."""

    ctx: ServiceContext
    """The context of the call that began the session. Only the clean-up uses it."""
    listener: Listener
    inbox: Inbox
    control: DebuggerLogon
    claim: Claim
    debug: DebuggerLogon | None = None
    state: State = "idle"
    halt: Halt = field(factory=Halt)
    frame: int | None = None
    """The position of the selected frame. None for the innermost."""
    breakpoints: dict[str, Breakpoint] = field(factory=dict)
    watchpoints: dict[str, Watchpoint] = field(factory=dict)
    placed: dict[tuple[BreakpointScope, str], str] = field(factory=dict)
    """Our id for each scope and id that SAP may hold. SAP cannot list them."""
    count: int = 0
    """The highest id given to a breakpoint so far."""
    is_over: bool = False
    catches: int = 0
    """How many programs the listener has caught, attached or not."""
    _unsure: dict[str, Breakpoint] = field(factory=dict)
    """By URI: sent as external, but the reply with their ids did not arrive."""
    _is_attaching: bool = False
    _closing: list["asyncio.Future[None]"] = field(factory=list)
    _is_registered: bool = False
    _is_synced: bool = True
    """SAP's external breakpoints are known to be those of `breakpoints`."""
    _polled: float = 0
    _worker: "asyncio.Task[None] | None" = None
    _placing: asyncio.Lock = field(factory=asyncio.Lock)
    _leaving: asyncio.Lock = field(factory=asyncio.Lock)

    @property
    def is_attached(self) -> bool:
        return self.state in {"stopped", "running"}

    def attached(self) -> DebuggerLogon:
        if self.state != "stopped" or self.debug is None:
            raise not_stopped(self.state)
        return self.debug

    async def place(
        self, ctx: ServiceContext, wanted: dict[str, Breakpoint]
    ) -> dict[str, ops.Placed]:
        """Make these the breakpoints. One that SAP refuses is left out, and is an error."""
        async with self._placing:
            self._require_open()
            # An external change would throw an attached debugger out, on 7.50.
            scope: BreakpointScope = "debugger" if self.is_attached else "external"
            logon = self.attached() if self.is_attached else self.control
            self._is_synced = False
            if scope == "external":
                await self._learn_ids(ctx)
            answers = await self._send(ctx, logon, scope, wanted)
            taken = {key: x.id for key, x in answers.items() if x.id and key in wanted}
            # Inside the debugger, an external breakpoint goes by the id that it has outside.
            stale = [ident for at, ident in self.placed if at in {scope, "external"}]
            for ident in dict.fromkeys(ident for ident in stale if ident not in taken.values()):
                await logon.run(ctx, ops.delete_breakpoint(self.listener, scope, ident))
                self.placed.pop((scope, ident), None)
            self.breakpoints = {key: each for key, each in wanted.items() if key in taken}
            self._is_synced = scope == "external"
        for key in wanted.keys() - taken.keys():
            reason = answers[key].refusal if key in answers else ""
            raise SapError(
                f"SAP refused the breakpoint at {wanted[key].uri}: {reason or 'no reason given'}",
                hint="Choose a line with an executable statement, in the active version.",
            )
        return answers

    async def _send(
        self,
        ctx: ServiceContext,
        logon: DebuggerLogon,
        scope: BreakpointScope,
        wanted: Mapping[str, Breakpoint],
    ) -> dict[str, ops.Placed]:
        if not wanted:
            return {}
        op = ops.set_breakpoints(
            self.listener, scope, {k: (x.uri, x.condition) for k, x in wanted.items()}
        )
        before = self._unsure
        if scope == "external":
            self._unsure = before | {each.uri: each for each in wanted.values()}
        try:
            answers = await logon.run(ctx, op)
        except (SapError, Refused, Unreachable) as error:
            self._unsure = self._unsure if error.may_be_running else before
            raise
        self._unsure = before
        self.placed |= {(scope, x.id): key for key, x in answers.items() if x.id}
        self.note()
        return answers

    def note(self) -> None:
        """Put on disk what the next client must remove if this process is killed."""
        ids = "\n".join(ident for scope, ident in self.placed if scope == "external")
        self.claim.stamps = {**asdict(self.listener), "breakpoints": ids}
        with suppress(StorageError):
            self.claim.save()

    @classmethod
    def abandoned(cls, ctx: ServiceContext, claim: Claim, control: DebuggerLogon) -> Self:
        """The session of a dead process, as far as it is needed to end it."""
        noted = defaultdict(str, claim.stamps)
        listener = Listener(noted["user"], noted["terminal"], noted["ide"])
        session = cls(ctx, listener, Inbox(), control, claim, is_registered=True)
        session.placed = {("external", ident): "" for ident in noted["breakpoints"].splitlines()}
        return session

    async def _learn_ids(self, ctx: ServiceContext) -> None:
        """Set the unsure breakpoints again to learn their ids, without which 7.50 deletes none."""
        again = {f"lost{number}": each for number, each in enumerate(self._unsure.values())}
        await self._send(ctx, self.control, "external", again)
        self._unsure = {}

    def _require_open(self) -> None:
        if self.is_over:
            raise InvalidInput("The debug session was stopped meanwhile.")

    async def arm(self, ctx: ServiceContext) -> None:
        """Listen, and return once a request that starts now would be caught."""
        poll_seconds = max(1, min(_POLL, int(ctx.config.slow_timeout) - 30))
        if self.state in {"idle", "ended"}:
            await self._begin_listening(ctx, poll_seconds)
        elif self.state == "listening" and self._polled + poll_seconds - time.monotonic() < ARMING:
            polled = self._polled  # This poll is about to end, and a gap follows.
            await self.inbox.until(lambda: self._polled != polled, ARMING)
        rest = max(0, self._polled + ARMING - time.monotonic())
        await self.inbox.until(lambda: self.state != "listening", rest)
        if self.inbox.errors and self.state == "idle":
            raise SapError(self.inbox.errors.pop())

    async def _begin_listening(self, ctx: ServiceContext, poll_seconds: int) -> None:
        async with self._leaving:  # A removal that is late would take the new listener.
            self._require_open()
        await self.check_conflict(ctx)
        if not self._is_synced:
            await self.place(ctx, self.breakpoints)
        debug = self.debug = self.debug or await DebuggerLogon.open(ctx, stateful=True)
        if self.is_over:
            await debug.close()
        self._require_open()
        self.state, self._polled, self._is_registered = "listening", time.monotonic(), True
        self._worker = ctx.memory.start(self._listen(ctx, debug, poll_seconds))

    async def check_conflict(self, ctx: ServiceContext) -> None:
        """Refuse while another debugger listens for this user. Other answers decide nothing."""
        try:
            await self.control.run(ctx, ops.check_conflict(self.listener))
        except SapError as error:
            if ops.subtype(error) == "conflictDetected":
                raise self._conflict(error) from None

    def _conflict(self, error: SapError) -> SapError:
        return SapError(
            f"Another debugger listens for {self.listener.user}:"
            f" {error.properties.get('conflictText', error.text)}",
            hint="It is not displaced from here. End debugging in that IDE, then try again.",
        )

    async def _listen(self, ctx: ServiceContext, debug: DebuggerLogon, poll_seconds: int) -> None:
        try:
            while self._is_registered:
                self._polled = time.monotonic()
                self.inbox.notify()
                if caught := await self.control.run(ctx, ops.listen(self.listener, poll_seconds)):
                    self.catches, self._is_attaching = self.catches + 1, True
                    if not caught.is_attachable:
                        raise SapError(f"{caught.program} was caught, but cannot be attached.")
                    debug.instance = caught.instance
                    halt = await debug.run(ctx, ops.attach(self.listener, caught))
                    self._mark_stopped(evolve(halt, runtime_error=caught.runtime_error))
                    return
                await self.inbox.until(
                    lambda: not self._is_registered, self._polled + 1 - time.monotonic()
                )
        except AdtError as error:
            if self.is_over or not (self._is_registered or self._is_attaching):
                return
            told = error
            if isinstance(error, SapError) and ops.subtype(error).startswith("conflict"):
                told, self._is_registered = self._conflict(error), False
            await self._finish_program("idle", f"The listener has ended. {told}")
        finally:
            self._is_attaching = False

    def _mark_stopped(self, halt: Halt) -> None:
        if halt.commits and not self.halt.commits:
            self.inbox.notes.append("Non-exclusive mode: each step commits the program's changes.")
        self.inbox.notes += [f"SAP cannot evaluate a condition: {x}" for x in halt.bad_conditions]
        self.state, self.halt, self.frame = "stopped", halt, None
        self.inbox.notify()

    async def step(self, ctx: ServiceContext, op: Operation[Halt | None]) -> None:
        """Start a step. It goes on in the background, because it may take any time."""
        logon = self.attached()
        await ctx.executor.admit(op)
        self.state = "running"
        self._worker = ctx.memory.start(self._step(ctx, logon, op))

    async def _step(
        self, ctx: ServiceContext, logon: DebuggerLogon, op: Operation[Halt | None]
    ) -> None:
        try:
            halt = await logon.run(ctx, op)
        except AdtError as error:
            if isinstance(error, SapError | Refused) and not (
                error.may_be_running or is_lost(error)
            ):
                if isinstance(error, SapError) and await _has_ended(ctx, logon):
                    await self._finish_program("ended")
                    return
                self.inbox.errors.append(f"The step failed. {error}")
                self.state = "stopped"
                self.inbox.notify()
            elif not self.is_over:
                await self.lose(error)
        else:
            if halt:
                self._mark_stopped(halt)
            else:
                await self._finish_program("ended")

    async def lose(self, error: AdtError) -> None:
        reason = "its session is gone" if isinstance(error, LockLost) else error.message
        await self._finish_program(
            "idle", f"The program is no longer attached, and may run on: {reason}"
        )

    async def _finish_program(self, state: State, error: str = "") -> None:
        """Drop the program and the listener, so that no further request is caught unasked."""
        self._close_debug()
        self.watchpoints.clear()
        self.placed = {at: key for at, key in self.placed.items() if at[0] == "external"}
        await within(GRACE, [self._deregister(), *self._closing])
        self.inbox.errors += [error] if error else []
        self.state, self.halt = state, Halt()
        self.inbox.notify()

    def _close_debug(self) -> None:
        self._closing = [each for each in self._closing if not each.done()]
        if self.debug:
            self._closing.append(detached(self.debug.close()))
        self.debug = None

    async def disarm(self) -> bool:
        """Stop listening. A program that is caught in this very moment is still attached."""
        worker = self._worker if self.state == "listening" else None
        done = await within(GRACE, [self._deregister()])
        if worker is None:
            return done
        await asyncio.wait([worker], timeout=GRACE / 3)
        if done and not (worker.done() or self._is_attaching):
            # The poll is still open, so it may have reached SAP after the removal.
            done = await within(GRACE, [self._deregister(again=True)])
        if self._is_attaching and not self.is_over:
            await asyncio.wait([worker])  # Cut short, it would hold a program that nobody sees.
        else:
            worker.cancel()
            self.state = "idle" if self.state == "listening" else self.state
        return done

    async def _deregister(self, *, again: bool = False) -> None:
        async with self._leaving:  # A second caller must not log off under the first.
            if self._is_registered or again:
                await self._delete_listener()

    async def _delete_listener(self) -> None:
        self._is_registered = self._is_synced = False  # It takes the breakpoints with it.
        self.inbox.notify()
        try:
            with suppress(SapError):
                await self._send_with_retry(ops.delete_listener(self.listener))
            try:
                await self._send_with_retry(ops.check_conflict(self.listener))
            except SapError as error:
                if ops.subtype(error) == "conflictDetected":
                    return  # An IDE listens by now, and the second form would remove it.
            await self._send_with_retry(ops.delete_listener(self.listener, by_user=True))
        except AdtError:
            self._is_registered = True
            raise

    async def _send_with_retry(self, op: Operation[None]) -> None:
        """Send a clean-up request, which is harmless to repeat, and once more if it is lost."""
        try:
            await self.control.run(self.ctx, op)
        except AdtError as error:
            if not error.leaves_doubt:
                raise
            await self.control.run(self.ctx, op)

    async def end(self) -> None:
        """Remove all that the session put on SAP. Each stage has its own time limit."""
        self.is_over = True
        deregistered = await self.disarm()  # First, or it would catch the released program again.
        await within(GRACE, [self._release()])
        if self._worker:
            self._worker.cancel()
        self._close_debug()
        # Outside a debugger, SAP takes up to 3 s to delete a breakpoint.
        removed = await within(3 * GRACE, [self._remove_breakpoints()])
        released = await within(GRACE, self._closing)
        await within(GRACE / 3, [self.control.close()])
        done = {"the stopped program": released or not self.is_attached}
        done |= {"the listener": deregistered, "the breakpoints": removed}
        self.state = "idle"
        self.inbox.notify()
        if left := [name for name, is_done in done.items() if not is_done]:
            self.claim.release()
            raise OutcomeUnknown(
                f"SAP did not confirm the release of {' and '.join(left)} of {self.listener.user}.",
                hint="SM50 shows a program that still stands. An IDE can delete the breakpoints.",
            )
        self.claim.remove()

    async def _release(self) -> None:
        """Detach from a stopped program. A running one is freed when its logon closes."""
        if self.state != "stopped" or (debug := self.debug) is None:
            return
        inner = [ident for scope, ident in self.placed if scope == "debugger"]
        for op in (
            *map(ops.delete_watchpoint, self.watchpoints),
            *(ops.delete_breakpoint(self.listener, "debugger", ident) for ident in inner),
            ops.detach(),
        ):
            with suppress(SapError):
                await debug.run(self.ctx, op)

    async def _remove_breakpoints(self) -> None:
        if self._placing.locked() or self._unsure:  # Those that are known must not wait for it.
            await within(GRACE / 3, [self._delete_placed()])
        async with self._placing:
            await self._learn_ids(self.ctx)
            await self._delete_placed()

    async def _delete_placed(self) -> None:
        ids = [ident for scope, ident in self.placed if scope == "external"]
        deletions = [
            self._send_with_retry(ops.delete_breakpoint(self.listener, "external", x)) for x in ids
        ]
        for outcome in await asyncio.gather(*deletions, return_exceptions=True):
            if outcome:
                raise outcome


async def _has_ended(ctx: ServiceContext, logon: DebuggerLogon) -> bool:
    """Whether the program has no stack any more. Some releases report its end as a plain 400."""
    try:
        await logon.run(ctx, ops.stack(by_post=True))
    except AdtError as error:
        return is_lost(error)
    return False


def not_stopped(state: State) -> InvalidInput:
    if state == "running":
        return InvalidInput("The program is running.", hint="poll waits for its next stop.")
    return InvalidInput(
        f"No program is stopped: the debugger's state is {state}.",
        hint="Set a breakpoint, then use run_class, or listen and start the program.",
    )
