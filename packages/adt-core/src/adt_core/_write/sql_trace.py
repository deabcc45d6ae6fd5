"""Switching the SQL trace (ST05). Its state is shared by all users, and outlives any session."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from attrs import Factory, define, evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._context.claims import SQL_TRACES, Claim, claims, new_claim
from adt_core._repository.system import own_identity
from adt_core._util.log import log
from adt_core._util.tasks import uninterrupted
from adt_core._write import outcome
from adt_core.errors import AdtError, Conflict, StorageError
from adt_core.ops import sql_analysis as ops
from adt_core.ops.sql_analysis import InstanceTrace

_CLOSES_WITHIN = 5
_RETRY_AFTER = 60


@frozen(kw_only=True)
class SqlTraceSwitch:
    """The state of ST05, as it was read back."""

    states: tuple[InstanceTrace, ...]
    changed: bool
    """False if it was in this state already."""
    notes: tuple[str, ...] = ()


@define
class SqlTrace:
    """The trace that one client has switched on."""

    _claim: Claim | None = None
    _timer: "asyncio.Task[None] | None" = None
    _is_watched: bool = False
    _turn: asyncio.Lock = Factory(asyncio.Lock)

    @property
    def is_on(self) -> bool:
        return self._claim is not None

    async def start(self, ctx: ServiceContext, user: str, seconds: float) -> SqlTraceSwitch:
        self._watch(ctx)
        return await uninterrupted(self._start(ctx, user, seconds))

    async def stop(self, ctx: ServiceContext, user: str) -> SqlTraceSwitch:
        """Switch off the user's own trace, wherever they have switched it on."""
        async with self._turn:
            for claim in claims(ctx, SQL_TRACES):
                claim.release()
                if not claim.lock and claim.owner != ctx.owner:
                    raise Conflict(f"Another caller who logs on as {user} has switched it on.")
            result = await _switch_off(ctx, partial(self._is_own, user), held=bool(self._claim))
            self._forget()
            return result

    async def end(self, ctx: ServiceContext) -> SqlTraceSwitch | None:
        """Switch off what this client has switched on, if anything."""
        async with self._turn:
            if not self._claim:
                return None
            is_own = partial(self._is_own, (await own_identity(ctx)).user)
            result = await _switch_off(ctx, is_own, held=True)
            self._forget()
            return result

    def end_abandoned(self, ctx: ServiceContext) -> None:
        """In the background, switch off the traces of this user's dead clients."""
        self._watch(ctx)
        ctx.memory.start(self._end_abandoned(ctx))

    async def _start(self, ctx: ServiceContext, user: str, seconds: float) -> SqlTraceSwitch:
        async with self._turn:
            states, document = await ctx.executor.run(ops.trace_document())
            for each in (each for each in states if each.recording):
                if not (self._is_own(user, each) and _traced(each) == user):
                    raise Conflict(
                        f"ST05 is in use, and was left as it is. {_described(each)}",
                        hint="An application server has one trace. Wait until that one has ended.",
                    )
            if not self._claim and any("sql" in each.recording for each in states):
                note = "It was switched on elsewhere, so this client will not switch it off."
                return SqlTraceSwitch(states=tuple(states), changed=False, notes=(note,))
            due = [each.instance for each in states if "sql" not in each.recording]
            op = ops.switch_trace(document, due, user)
            await ctx.executor.admit(op)
            claim = self._claim = self._claim or new_claim(ctx, SQL_TRACES)
            if self._timer:
                self._timer.cancel()
            self._timer = ctx.memory.start(self._end_after(ctx, seconds))
            if not due:
                return SqlTraceSwitch(states=tuple(states), changed=False)
            sent = await outcome.attempt(
                ctx.executor,
                op,
                lambda _: ctx.executor.run(ops.trace_state()),
                f"an SQL trace of {user}",
                shows=lambda now: all("sql" in x.recording and _traced(x) == user for x in now),
            )
            # After a failure, what records may be the trace of somebody who came in between.
            ours = (x for x in sent.state if not sent.error or _traced(x) in {user, ""})
            claim.stamps = {x.instance: _stamp(x) for x in ours if "sql" in x.recording}
            with suppress(StorageError):
                claim.save()
            if sent.error:  # It may record on some servers, or for everybody.
                with suppress(AdtError):
                    await _switch_off(ctx, partial(self._is_own, user), held=True)
                    if not sent.error.may_be_running:
                        self._forget()
                raise sent.error
            return SqlTraceSwitch(states=tuple(sent.state), changed=True, notes=sent.notes)

    def _is_own(self, user: str, state: InstanceTrace) -> bool:
        return state.changed_by.upper() == user or _is_claimed(self._claim, state)

    def _forget(self) -> None:
        if self._claim:
            self._claim.remove()
        if self._timer and self._timer is not asyncio.current_task():
            self._timer.cancel()
        self._claim = self._timer = None

    async def _end_after(self, ctx: ServiceContext, seconds: float) -> None:
        await asyncio.sleep(seconds)
        while self._claim:
            try:
                await self.end(ctx)
            except AdtError as error:
                log.warning("the SQL trace is still on", error=error.message)
                await asyncio.sleep(_RETRY_AFTER)

    async def _end_abandoned(self, ctx: ServiceContext) -> None:
        async with self._turn:
            for claim in (each for each in claims(ctx, SQL_TRACES) if each.lock):
                try:
                    user = (await own_identity(ctx)).user
                    await _switch_off(ctx, partial(_is_left_over, claim, user), held=True)
                    claim.remove()
                except AdtError as error:
                    log.warning("an SQL trace may still be on", error=error.message)
                finally:
                    claim.release()

    def _watch(self, ctx: ServiceContext) -> None:
        if not self._is_watched:
            self._is_watched = True
            ctx.memory.before_close(partial(self._close, ctx))

    async def _close(self, ctx: ServiceContext) -> None:
        try:
            async with asyncio.timeout(_CLOSES_WITHIN):
                await self.end(ctx)
        except (AdtError, TimeoutError) as error:
            log.warning("the SQL trace stays on until the next logon", error=str(error))
            if self._claim:
                self._claim.release()


async def _switch_off(
    ctx: ServiceContext, is_own: Callable[[InstanceTrace], bool], *, held: bool
) -> SqlTraceSwitch:
    """No policy may keep a client from ending a trace that it `held`."""
    states, document = await ctx.executor.run(ops.trace_document())
    recording = [each for each in states if "sql" in each.recording]
    due = [each.instance for each in recording if is_own(each)]
    others = tuple(f"Left on: {_described(x)}" for x in recording if x.instance not in due)
    if not due:
        return SqlTraceSwitch(states=tuple(states), changed=False, notes=others)
    sent = await outcome.send(
        ctx.executor,
        evolve(ops.switch_trace(document, due, None), cleanup=held),
        lambda _: ctx.executor.run(ops.trace_state()),
        "the end of the SQL trace",
        shows=lambda now: not any("sql" in x.recording for x in now if x.instance in due),
    )
    return SqlTraceSwitch(states=tuple(sent.state), changed=True, notes=(*sent.notes, *others))


def _is_claimed(claim: Claim | None, state: InstanceTrace) -> bool:
    return bool(claim and claim.stamps.get(state.instance) == _stamp(state))


def _is_left_over(claim: Claim, user: str, state: InstanceTrace) -> bool:
    """A trace that the user has switched on since is not. Without stamps, there is no telling."""
    if claim.stamps:
        return _is_claimed(claim, state)
    return state.changed_by.upper() == user == _traced(state)


def _stamp(state: InstanceTrace) -> str:
    return f"{state.changed_by} {state.changed_at} {_traced(state)}"


def _traced(state: InstanceTrace) -> str:
    return state.filters.get("traceUser", "").strip().upper()


def _described(state: InstanceTrace) -> str:
    return (
        f"{state.changed_by or 'Somebody'} has been tracing {_traced(state) or 'all users'}"
        f" ({', '.join(state.recording)}) on {state.instance} since {state.changed_at or '?'}."
    )
