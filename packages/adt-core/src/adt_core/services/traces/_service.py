"""The service `client.traces`."""

import asyncio
import builtins
from collections.abc import Container
from datetime import UTC, datetime, timedelta
from typing import cast

from attrs import evolve, frozen

from adt_core._context.base import Service
from adt_core._repository.name_search import check_limit
from adt_core._repository.system import one_user, own_identity
from adt_core._util.progress import report
from adt_core._util.tasks import uninterrupted
from adt_core._write import outcome
from adt_core._write.review import confirm
from adt_core._write.sql_trace import SqlTrace, SqlTraceSwitch
from adt_core.choices import Process
from adt_core.errors import (
    InvalidInput,
    LimitExceeded,
    NotFound,
)
from adt_core.objects.naming import TypeName, named
from adt_core.objects.refs import ObjectRef
from adt_core.ops import sql_analysis
from adt_core.ops import traces as ops
from adt_core.ops.sql_analysis import InstanceTrace
from adt_core.ops.traces import Trace, TraceRequest
from adt_core.ops.traces_analysis import DbAccess, Measured
from adt_core.services.traces import _analysis
from adt_core.services.traces._analysis import Analysis
from adt_core.services.traces._scope import scope, without_values
from adt_core.wire.operation import Effect

_MAX_HOURS = 24
_MAX_SQL_SECONDS = 3600
_MAX_EXECUTIONS = 100
_MAX_DESCRIPTION = 60
_USED_UP = (
    "Any HTTP request of this user uses up an execution, this client's next calls included."
    " To avoid that, name what is to be traced."
)


@frozen
class TraceList:
    """A user's traces, newest first. `total` includes those beyond the limit."""

    user: str
    traces: tuple[Trace, ...]
    total: int


@frozen
class StartedTrace:
    """A new trace request, as SAP stored it. `notes` say if it may trace other runs."""

    request: TraceRequest
    notes: tuple[str, ...]


class _OwnRequests(dict[str, str]):
    """The traced user of each request that this client made, by its id."""


class Traces(Service):
    """ABAP profiler traces, and the state of the SQL trace: `client.traces`."""

    async def list(self, *, user: str | None = None, limit: int = 20) -> TraceList:
        """List the traces that a user's runs have left.

        Args:
            user: By default the one who is logged on.
            limit: The most traces to give.

        Returns:
            The traces, newest first. Without `allow_data_preview`, a URL ends at its service.

        Raises:
            InvalidInput: `user` is not one user's name, or `limit` is not 1 to 5000.

        """
        check_limit(limit)
        user = await self._user(user)
        found = await self._ctx.executor.run(ops.traces(user))
        found.sort(key=lambda trace: trace.time, reverse=True)
        if not self._ctx.executor.allows(Effect.DATA):
            found = [evolve(x, object_name=without_values(x.object_name)) for x in found]
        return TraceList(user, tuple(found[:limit]), len(found))

    async def hitlist(self, id: str, *, limit: int = 20) -> Analysis[Measured]:
        """Read the calls and statements of a trace that took the most net time.

        Args:
            id: A trace's id, from `list`.
            limit: The most rows to give.

        Returns:
            The rows, the costliest first. `notes` say if the trace is incomplete.

        Raises:
            NotFound: There is no such trace.
            InvalidInput: The id is malformed, or `limit` is not 1 to 5000.

        """
        check_limit(limit)
        return await _analysis.hitlist(self._ctx, id, limit)

    async def statements(self, id: str, *, limit: int = 20) -> Analysis[Measured]:
        """Read the call tree of a trace, cut to the rows with the most gross time.

        Args:
            id: A trace's id, from `list`.
            limit: The most rows to give.

        Returns:
            The rows, each followed by its callees, the costliest first. `level` is the depth.

        Raises:
            NotFound: There is no such trace.
            InvalidInput: The id is malformed, or `limit` is not 1 to 5000.
            SapError: The trace is aggregated, and so has no call tree.

        """
        check_limit(limit)
        return await _analysis.statements(self._ctx, id, limit)

    async def db_accesses(self, id: str, *, limit: int = 20) -> Analysis[DbAccess]:
        """Read the database accesses of a trace that took the most time.

        Args:
            id: A trace's id, from `list`.
            limit: The most rows to give.

        Returns:
            The accesses by table and place, the costliest first.

        Raises:
            NotFound: There is no such trace.
            InvalidInput: The id is malformed, or `limit` is not 1 to 5000.
            SapError: The system gives this only for an aggregated trace.

        """
        check_limit(limit)
        return await _analysis.db_accesses(self._ctx, id, limit)

    async def requests(self, *, user: str | None = None) -> builtins.list[TraceRequest]:
        """List a user's trace requests.

        Args:
            user: By default the one who is logged on.

        Returns:
            The requests, each with the runs that it has traced so far.

        Raises:
            InvalidInput: `user` is not one user's name.

        """
        return await self._ctx.executor.run(ops.requests(await self._user(user)))

    async def sql_trace_state(self) -> builtins.list[InstanceTrace]:
        """Read what transaction ST05 is recording.

        Returns:
            The state on each application server.

        Raises:
            SapError: The system does not serve this, or refuses the user.

        """
        return await self._ctx.executor.run(sql_analysis.trace_state())

    async def set_sql_trace(
        self, *, on: bool, user: str | None = None, seconds: float = 600, wait: bool = False
    ) -> SqlTraceSwitch:
        """Switch the SQL trace (ST05) of your own user on or off. It needs `allow_execute`.

        It goes off after `seconds`, and when the client closes. After a killed process, the next
        logon of this user from this machine switches it off. Another person's trace is left alone.

        Args:
            on: Whether to record, on all application servers.
            user: If given, it must be the one who is logged on.
            seconds: How long to record, up to 3600.
            wait: Return only when that time is over and the trace is off again.

        Returns:
            The state as it was read back.

        Raises:
            InvalidInput: `user` is somebody else, or `seconds` is out of range.
            Conflict: Somebody else is using ST05.
            SapError: The system does not serve this, or refuses the user.

        """
        ctx, trace = self._ctx, self._ctx.memory.state(SqlTrace)
        ctx.executor.require(Effect.EXECUTE)
        if not 0 < seconds <= _MAX_SQL_SECONDS:
            raise LimitExceeded(f"An SQL trace runs for up to 3600 seconds, not {seconds:g}.")
        own = (await own_identity(ctx)).user
        if user is not None and one_user(user) not in {own, await ctx.user()}:
            raise InvalidInput(
                f"Only the SQL of your own user, {own}, is traced from here.",
                hint="For another user, use transaction ST05.",
            )
        if not on:
            return await trace.stop(ctx, own)
        details = f"On all application servers, for up to {seconds:g} seconds."
        await confirm(ctx, "trace", f"the SQL of {own}", details, destructive=False)
        if not wait:
            return await trace.start(ctx, own, seconds)
        try:
            started = await trace.start(ctx, own, seconds)
            if not trace.is_on:
                return started
            report(f"Recording the SQL of {own} for {seconds:g} seconds")
            await asyncio.sleep(seconds)
        finally:
            await uninterrupted(trace.end(ctx))
        return evolve(started, states=tuple(await self.sql_trace_state()))

    async def sql_trace_directory(self) -> str:
        """Find SAP's web page for the records of ST05, which ADT does not serve.

        Returns:
            Its address. Empty if SAP names none.

        Raises:
            SapError: The system does not serve this, or refuses the user.

        """
        return await self._ctx.executor.run(sql_analysis.trace_directory())

    async def start(
        self,
        type: TypeName | ObjectRef | None = None,
        name: str | None = None,
        *,
        process: Process | None = None,
        user: str | None = None,
        max_executions: int = 1,
        expires_hours: float = 1,
        description: str | None = None,
        aggregate: bool = False,
        sql_trace: bool = False,
    ) -> StartedTrace:
        """Have SAP trace a user's next runs. It runs nothing itself.

        The request outlives this client, until it is used up, expires or is cancelled.

        Args:
            type: PROG, TRAN, FUNC, CLAS or URL, or an `ObjectRef` in place of `type` and `name`.
            name: The object's name, or a URL's path. Without it any run counts, and for `http` this
                client's own next calls use the request up.
            process: The kind of work process. By default the usual one for `type`, or else `http`.
            user: Whose runs. By default those of the one who is logged on.
            max_executions: How many runs to trace, at most 100.
            expires_hours: How long the request lasts, at most 24.
            description: The title of the traces, at most 60 characters. By default the name.
            aggregate: Sum up repeated calls. The trace is smaller, and has no call tree.
            sql_trace: Also record an SQL trace.

        Returns:
            The request as SAP stored it, with `notes` if it may trace other runs than were meant.

        Raises:
            InvalidInput: The type does not fit the process, or a value is over its limit.
            Refused: The setting `allow_execute` is off.
            OutcomeUnknown: It was sent, and SAP does not show whether the request exists.

        """
        executor = self._ctx.executor
        executor.require(Effect.EXECUTE)
        kind, name, _ = named(type, name)
        process, object_type, object_name = scope(process, kind, name)
        title = (
            " ".join((description or "").split()) or (name or process).strip()[:_MAX_DESCRIPTION]
        )
        _check_bounds(max_executions, expires_hours, title)
        parameters = ops.parameters(title, aggregate=aggregate, sql_trace=sql_trace)
        user, own = await self._user(user), await own_identity(self._ctx)
        what = f"{(name or 'anything').strip()} ({process})"
        details = f"Up to {max_executions} run(s) of {what}, within {expires_hours:g} hour(s)."
        await confirm(self._ctx, "trace", f"runs of {user}", details, destructive=False)
        order = ops.Order(
            description=title,
            user=user,
            client=own.client,
            process=process,
            object_type=object_type,
            object_name=object_name,
            expires=(datetime.now(UTC) + timedelta(hours=expires_hours)).replace(microsecond=0),
            max_executions=max_executions,
        )
        started = await uninterrupted(self._create(order, await executor.run(parameters)))
        request, notes = started.request, [*started.notes]
        if object_name and request.object_name.upper() != object_name.upper():
            notes.append(f"SAP traces {request.object_name or 'any run'}, NOT {object_name}.")
        if user == own.user and process in {"http", "any"} and not request.object_name:
            notes.append(_USED_UP)
        return StartedTrace(request, tuple(notes))

    async def cancel(self, id: str) -> bool:
        """Remove a trace request, and leave its traces.

        Args:
            id: A request's id, from `start` or `requests`.

        Returns:
            True, or False if this client made the request and it is gone already.

        Raises:
            Refused: Another client made the request, and `allow_execute` is off.
            NotFound: There is no such request, and this client did not make it.
            OutcomeUnknown: It was sent, and SAP does not show whether the request is gone.

        """
        ctx, key = self._ctx, ops.request_id(id)
        own = ctx.memory.state(_OwnRequests)
        if key not in own:
            ctx.executor.require(Effect.EXECUTE)
            details = "It was not made by this client."
            await confirm(ctx, "cancel", f"trace request {key}", details, destructive=False)

        async def is_gone(answer: outcome.Answer[None]) -> bool:
            """SAP lists requests by user, and does not tell whose another client's is."""
            if answer.failure and (answer.is_refusal or key not in own):
                raise answer.failure
            return all(each.id != key for each in await self.requests(user=own.get(key)))

        try:
            op = ops.cancel(key, own=key in own)
            await outcome.send(ctx.executor, op, is_gone, f"the removal of trace request {key}")
        except NotFound as error:
            if key in own:
                return False
            error.hint = "Take the id from the list of trace requests."
            raise
        return True

    async def _create(self, order: ops.Order, parameters_id: str) -> StartedTrace:
        executor, own = self._ctx.executor, self._ctx.memory.state(_OwnRequests)

        async def made(answer: outcome.Answer[builtins.list[TraceRequest]]) -> TraceRequest | None:
            if answer.reply and len(answer.reply) == 1:
                return answer.reply[0]
            listed = answer.reply or await executor.run(ops.requests(order.user))
            return next(reversed(_made_for(order, listed, own)), None)

        sent = await outcome.send(
            executor, ops.create(order, parameters_id), made, "the trace request"
        )
        request = cast("TraceRequest", sent.state)
        own[ops.request_id(request.id)] = order.user
        return StartedTrace(request, sent.notes)

    async def _user(self, given: str | None) -> str:
        return one_user(given) if given and given.strip() else (await own_identity(self._ctx)).user


def _check_bounds(executions: int, hours: float, description: str) -> None:
    if not 1 <= executions <= _MAX_EXECUTIONS:
        raise LimitExceeded(f"A request traces 1 to {_MAX_EXECUTIONS} runs, not {executions}.")
    if not 0 < hours <= _MAX_HOURS:
        raise LimitExceeded(f"A request lasts over 0 and up to {_MAX_HOURS} hours, not {hours}.")
    if len(description) > _MAX_DESCRIPTION:
        raise LimitExceeded(f"A trace's description has at most {_MAX_DESCRIPTION} characters.")


def _made_for(
    order: ops.Order, listed: list[TraceRequest], known: Container[str]
) -> list[TraceRequest]:
    wanted = order.user, order.description, order.expires
    return [x for x in listed if (x.user, x.description, x.expires) == wanted and x.id not in known]
