"""The service `client.debugger`."""

import typing
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from attrs import evolve

from adt_core._context.base import Service, ServiceContext
from adt_core._repository.system import own_identity
from adt_core._util.tasks import uninterrupted
from adt_core._write import outcome
from adt_core._write.review import confirm
from adt_core.choices import StepKind
from adt_core.errors import AdtError, InvalidInput, LimitExceeded, OutcomeUnknown, SapError
from adt_core.objects import types
from adt_core.objects.naming import TypeName, named, ref_of
from adt_core.objects.refs import ObjectRef
from adt_core.ops import debugger as ops
from adt_core.ops import debugger_variables as variable_ops
from adt_core.ops.debugger import Watchpoint
from adt_core.ops.debugger_variables import Variable
from adt_core.services.debugger import _places
from adt_core.services.debugger._inspection import Inspector, excerpt, variable_id
from adt_core.services.debugger._model import Breakpoint, StackFrame, Status, Stop
from adt_core.services.debugger._session import DebugSession, is_lost, not_stopped
from adt_core.services.debugger._state import DebuggerState, run_without_debugger
from adt_core.wire.operation import Effect

P = ParamSpec("P")
T = TypeVar("T")

_MAX_BREAKPOINTS = 30
_MAX_NAMES = 50
_MAX_ROWS = 200
_OUTPUT_WAIT = 5


def _call(
    method: Callable[Concatenate["Debugger", P], Awaitable[T]],
) -> Callable[Concatenate["Debugger", P], Coroutine[Any, Any, T]]:
    """A call that needs the debug switch, counts as use, and ends the session if cancelled."""

    @wraps(method)
    async def guarded(self: "Debugger", /, *args: P.args, **kwargs: P.kwargs) -> T:
        self._ctx.executor.require(Effect.DEBUG)
        return await self._shared.call(method(self, *args, **kwargs))

    return guarded


_NO_VARIABLES = "Variables are left out, as SAPDebug.variables is denied."


class Debugger(Service):
    """Runs console classes, and drives SAP's external debugger: `client.debugger`.

    Every call but `stop` and a run without breakpoints needs the setting `allow_debug`, and raises
    `Refused` without it. The debug session ends, and its program runs on, with `stop`, on leaving
    `async with`, when a call is cancelled, after `debug_idle` seconds without a call, and when the
    client closes.
    """

    def __init__(self, ctx: ServiceContext) -> None:
        super().__init__(ctx)
        self._shared = ctx.memory.state(DebuggerState)
        ctx.memory.before_close(self._shared.close)  # Breakpoints would outlive the logoff.

    def _end_abandoned(self) -> None:
        self._shared.end_abandoned(self._ctx)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        await uninterrupted(self._shared.end())
        if kind is None and (error := self._take_errors()):
            raise OutcomeUnknown(error, hint="The debug session has ended.")

    @property
    def breakpoints(self) -> list[Breakpoint]:
        """The breakpoints that this client has set. SAP cannot list a user's others."""
        return list(self._shared.session.breakpoints.values()) if self._shared.session else []

    @_call
    async def set_breakpoint(
        self,
        type: TypeName | ObjectRef | None = None,
        name: str | None = None,
        *,
        line: int | None = None,
        statement: str | None = None,
        uri: str | None = None,
        include: str | None = None,
        group: str | None = None,
        condition: str | None = None,
        user: str | None = None,
    ) -> Breakpoint:
        """Set a breakpoint. It can replace those that the user has set in an IDE.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: The object's name.
            line: A line of the active version.
            statement: Text that exactly one statement holds, in place of `line` or with it.
            uri: A source URI in place of the object, with `#start=LINE` or with `line`.
            include: A class's include. Without it, `statement` is looked for in all of them.
            group: The function group of a function module or include.
            condition: Stop only if this holds.
            user: Whose requests to stop. Another user needs `allow_debug_other_users`.

        Returns:
            The breakpoint, at the line where SAP put it. Setting it again keeps its `id`.

        Raises:
            InvalidInput: The place is missing, ambiguous or not active, 30 breakpoints are set
                already, or another user is being debugged.
            NotFound: There is no such object.
            SapError: SAP refuses the place, or another debugger listens for the user.

        """
        ctx, shared = self._ctx, self._shared
        kind, name, group = named(type, name, group)
        if uri and not (name or statement):
            point = await _places.by_uri(ctx, uri, line)
        elif kind and name and not uri:
            point = await _places.by_name(ctx, (kind, name, group), include, line, statement)
        else:
            raise InvalidInput("Give either uri, or type and name with a line or a statement.")
        async with shared.lock:
            user = await shared.debuggee(ctx, user)
            warning = f"This can replace the breakpoints that {user} has set in an IDE."
            warning += f"\nCondition: {condition}" if condition else ""
            await confirm(ctx, "debug", point.uri, warning, destructive=False)
            session = await shared.begin(ctx, user)
            same = (each.id for each in self.breakpoints if each.uri == point.uri)
            ident = next(same, str(session.count + 1))
            point = evolve(point, id=ident, condition=(condition or "").strip())
            if len(wanted := session.breakpoints | {ident: point}) > _MAX_BREAKPOINTS:
                raise LimitExceeded(f"SAP takes at most {_MAX_BREAKPOINTS} breakpoints.")
            if is_first := not session.count:
                await session.check_conflict(ctx)
            armed = (await session.place(ctx, wanted))[ident].line
            session.count = max(session.count, int(ident))
            if armed and armed != point.location.line:
                moved = await _places.by_uri(ctx, point.uri, armed)
                point = evolve(point, uri=moved.uri, location=moved.location, code=moved.code)
                session.breakpoints[ident] = point
            return evolve(point, notes=(*point.notes, warning)) if is_first else point

    @_call
    async def delete_breakpoint(self, id: str) -> None:
        """Delete one breakpoint.

        Args:
            id: From `set_breakpoint` or `breakpoints`.

        Raises:
            InvalidInput: This client has no such breakpoint.

        """
        async with self._shared.lock:
            rest = {each.id: each for each in self.breakpoints}
            if not (rest.pop(id.strip(), None) and self._shared.session):
                raise _no_such("breakpoint", id, list(rest))
            await self._shared.session.place(self._ctx, rest)

    @_call
    async def clear_breakpoints(self) -> int:
        """Delete all of this client's breakpoints. A stopped program stays stopped.

        Returns:
            How many there were.

        Raises:
            SapError: SAP refuses a deletion.

        """
        async with self._shared.lock:
            count = len(self.breakpoints)
            if self._shared.session:
                await self._shared.session.place(self._ctx, {})
            return count

    @_call
    async def listen(self, seconds: float = 0, *, user: str | None = None) -> Status:
        """Catch the next request that reaches a breakpoint, also after this call returns.

        It takes 2.5 s to be sure that the listener is in place. Once the program that it caught has
        ended, call it again for the next.

        Args:
            seconds: How long to wait for a stop, at most 3600.
            user: Whose requests to catch. Another user needs `allow_debug_other_users`.

        Returns:
            The state: `listening`, or `stopped` with the stop.

        Raises:
            InvalidInput: `seconds` is out of range, or another user is being debugged.
            SapError: Another debugger listens for the user.

        """
        _check_wait(seconds)
        ctx, shared = self._ctx, self._shared
        async with shared.lock:
            user = await shared.debuggee(ctx, user)
            await confirm(ctx, "debug", f"requests of {user}", "They can halt.", destructive=False)
            session = await shared.begin(ctx, user)
            shared.keeps_listening = True
            await session.arm(ctx)
            if not session.breakpoints:
                shared.inbox.notes.append("No breakpoint is set from here.")
        return await self._status(seconds)

    @_call
    async def poll(self, seconds: float = 0) -> Status:
        """Get the state, and what happened in the background since the last call.

        Args:
            seconds: How long to wait for a stop or the end of a run, at most 3600.

        Returns:
            The state, with the stop if there is one, and the output of a run that is over.

        Raises:
            InvalidInput: `seconds` is out of range.
            SapError: A program has stopped, but cannot be read.

        """
        _check_wait(seconds)
        return await self._status(seconds)

    async def run_class(self, name: str | ObjectRef, *, seconds: float = 30) -> Status:
        """Run a class's `IF_OO_ADT_CLASSRUN~MAIN`, in the debugger if breakpoints are set.

        Args:
            name: The class's name or `ObjectRef`.
            seconds: With breakpoints, how long to wait for a stop or the end. Without any, the call
                waits for the end.

        Returns:
            The stop, or the `output`. With breakpoints, a failed run is in `runs`, and not raised.

        Raises:
            Refused: The setting `allow_execute` is off.
            InvalidInput: An earlier program has not ended.
            SapError: A run without breakpoints failed. It is never sent again.

        """
        ctx, name = self._ctx, ref_of(name, types.CLASS).name
        _check_wait(seconds)
        ctx.executor.require(Effect.EXECUTE | Effect.DEBUG if self.breakpoints else Effect.EXECUTE)
        await confirm(ctx, "run", f"CLAS {name}", "It can change any data.", destructive=False)
        session = self._shared.session
        if session and self.breakpoints and session.listener.user == (await own_identity(ctx)).user:
            return await self._shared.call(self._debug_class(session, name, seconds))
        run = await self._shared.call(run_without_debugger(ctx, name), debugs=False)
        return Status(state="ended", runs=(run,))

    async def _debug_class(self, session: DebugSession, name: str, seconds: float) -> Status:
        shared = self._shared
        async with shared.lock:
            if session.is_attached or shared.pending:
                raise InvalidInput(
                    f"{name} was not started: {shared.pending or 'a program'} has not ended.",
                    hint="Let it finish with step or stop. poll shows where it is.",
                )
            shared.keeps_listening &= session.state == "listening"
            await shared.start_run(self._ctx, name, session)
        await shared.inbox.until(lambda: not shared.pending or session.state == "stopped", seconds)
        return await self._status(0)

    @_call
    async def step(
        self,
        kind: StepKind = "over",
        *,
        line: int | None = None,
        uri: str | None = None,
        seconds: float = 30,
    ) -> Status:
        """Let the stopped program go on.

        Args:
            kind: `into`, `over`, `return`, `continue`, `runToLine`, `terminate`, or `jumpToLine`,
                which also needs the setting `allow_writes`.
            line: For `runToLine` and `jumpToLine`, a line in the selected frame's source.
            uri: For those two, a source URI, with `#start=LINE` or with `line`.
            seconds: How long to wait for the next stop or the end, at most 3600.

        Returns:
            The next stop, or the end with its output. If the state is `running`, `poll` waits on. A
            step that SAP refuses is told in `error`.

        Raises:
            InvalidInput: No program is stopped, it has dumped, or the arguments do not fit `kind`.

        """
        ctx, shared = self._ctx, self._shared
        _check_wait(seconds)
        if kind not in (kinds := typing.get_args(StepKind)):
            raise InvalidInput(f"A step is one of {', '.join(kinds)}; not {kind!r}.")
        if kind.endswith("ToLine") != bool(line or uri):
            raise InvalidInput(
                "line or uri goes with runToLine and jumpToLine, and only with them."
            )
        ctx.executor.require(ops.step_effect(kind))
        async with self._stopped_program() as (session, inspector):
            if error := session.halt.runtime_error:
                raise InvalidInput(f"The program has ended with {error}.", hint="Call stop.")
            if line and not uri:
                at = (await inspector.stack(session.frame))[1].location
                if at.ref is None:
                    raise InvalidInput("SAP names no source for this frame.", hint="Give uri.")
                uri = at.ref.source_uri(at.part)
            uri = (await _places.by_uri(ctx, uri, line)).uri if uri else None
            if kind in {"jumpToLine", "terminate"}:
                await confirm(ctx, kind, "the stopped program", uri or "", destructive=False)
            await session.step(ctx, ops.step(kind, uri))
            shared.is_terminated = kind == "terminate"
        status = await self._status(seconds)
        shared.is_terminated &= status.state != "stopped"
        if kind == "terminate" and status.state == "ended":
            return evolve(status, notes=(*status.notes, "The program was terminated."))
        return status

    @_call
    async def stack(self) -> list[StackFrame]:
        """Read the stopped program's call stack.

        Returns:
            The frames, the innermost first.

        Raises:
            InvalidInput: No program is stopped.

        """
        async with self._stopped_program() as (_, inspector):
            return (await inspector.stack())[0]

    @_call
    async def select_frame(self, position: int) -> Status:
        """Look at another frame, until the next step. The program does not move.

        Args:
            position: A frame's `position`, which counts from 1 at the outermost.

        Returns:
            The stop, with the source and the variables of that frame.

        Raises:
            InvalidInput: No program is stopped, or the stack has no such position.

        """
        async with self._stopped_program() as (session, inspector):
            positions = [frame.position for frame in (await inspector.stack())[0]]
            if position not in positions:
                raise InvalidInput(f"The stack has positions {positions[-1]} to {positions[0]}.")
            await inspector.logon.run(self._ctx, ops.select_frame(position))
            session.frame = position
        return await self._status(0)

    @_call
    async def variables(
        self, names: Sequence[str] = (), *, offset: int = 0, limit: int = 20
    ) -> list[Variable]:
        """Read variables of the selected frame.

        Args:
            names: Up to 50 names or ids, which are given with their components or rows. By default
                the parameters and locals, or else the globals, without those.
            offset: How many rows of each table to skip.
            limit: The most rows to give of each table, at most 200.

        Returns:
            The variables, in the order of `names`. An unknown one has the kind `unknown`.

        Raises:
            InvalidInput: No program is stopped, or an argument is over its limit.

        """
        ids = [variable_id(name) for name in ([names] if isinstance(names, str) else names)]
        if len(ids) > _MAX_NAMES or offset < 0 or not 0 < limit <= _MAX_ROWS:
            raise LimitExceeded(
                f"Ask for at most {_MAX_NAMES} names and 1 to {_MAX_ROWS} rows, from offset 0 on."
            )
        async with self._stopped_program() as (_, inspector):
            if not ids:
                return await inspector.in_scope()
            return await inspector.expand(await inspector.read(ids), offset, limit)

    @_call
    async def set_variable(self, name: str, value: str) -> Variable:
        """Change a field of the stopped program.

        Args:
            name: The name or id of an elementary field or a string.
            value: The new value as text.

        Returns:
            The variable as it then reads: SAP converts and shortens values.

        Raises:
            InvalidInput: No program is stopped, or the variable is unknown, read-only or no field.
            Refused: The setting `allow_writes` is off.
            SapError: The value did not change.

        """
        ctx, ident = self._ctx, variable_id(name)
        ctx.executor.require(Effect.DEBUG | Effect.WRITE)
        async with self._stopped_program() as (_, inspector):
            [before] = await inspector.read([ident])
            if before.read_only or before.kind not in {"simple", "string"}:
                what = "read-only" if before.read_only else before.kind
                raise InvalidInput(f"{ident} cannot be set: it is {what} in this frame.")
            await confirm(ctx, "set", ident, f"{before.value!r} to {value!r}", destructive=False)
            sent = await outcome.attempt(
                inspector.logon.executor(ctx),
                inspector.logon.routed(variable_ops.set_value(ident, value)),
                lambda _: inspector.read([ident]),
                f"the new value of {ident}",
                shows=lambda now: now[0].value != before.value or _is_same(before.value, value),
                in_order=True,
            )
            if sent.error:
                sent.error.add_note(f"{ident} still reads {before.value!r}.")
                raise sent.error
            return sent.state[0]

    @_call
    async def set_watchpoint(self, name: str, *, condition: str | None = None) -> Watchpoint:
        """Stop when a variable changes. The watchpoint lasts as long as this program.

        Args:
            name: A variable in scope.
            condition: Stop only if this holds.

        Returns:
            The watchpoint, with its `id`.

        Raises:
            InvalidInput: No program is stopped.
            SapError: SAP set no watchpoint.

        """
        ident = variable_id(name)
        async with self._stopped_program() as (session, inspector):
            listed = await inspector.logon.run(self._ctx, ops.set_watchpoint(ident, condition))
            found = [each for each in listed if each.variable.upper() == ident]
            if not found:
                raise SapError(f"SAP set no watchpoint on {ident}.")
            new = next((each for each in found if each.id not in session.watchpoints), found[0])
            session.watchpoints[new.id] = new
            return new

    @_call
    async def delete_watchpoint(self, id: str) -> None:
        """Delete one watchpoint.

        Args:
            id: From `set_watchpoint`.

        Raises:
            InvalidInput: No program is stopped, or it has no such watchpoint.

        """
        async with self._stopped_program() as (session, inspector):
            if id.strip() not in session.watchpoints:
                raise _no_such("watchpoint", id, list(session.watchpoints))
            await inspector.logon.run(self._ctx, ops.delete_watchpoint(id.strip()))
            del session.watchpoints[id.strip()]

    async def stop(self) -> Status:
        """End the debug session: let the program run on, and remove breakpoints and listener.

        Returns:
            The output of a run that ends within 5 s. `error` names what SAP did not confirm.

        Raises:
            CancelledError: The call was cancelled. The clean-up is finished first.

        """
        shared = self._shared
        await uninterrupted(shared.end())
        await shared.inbox.until(lambda: not shared.pending, _OUTPUT_WAIT)
        return self._report(None)

    @asynccontextmanager
    async def _stopped_program(self) -> AsyncIterator[tuple[DebugSession, Inspector]]:
        """Hold the lock while a call works on the stopped program, and notice if it is lost."""
        async with self._shared.lock:
            if (session := self._shared.session) is None:
                error = not_stopped("idle")
                for note in self._shared.inbox.notes:
                    error.add_note(note)
                raise error
            try:
                yield session, Inspector(self._ctx, session.attached())
            except AdtError as error:
                if not is_lost(error):
                    raise
                await session.lose(error)
                raise SapError(self._take_errors()) from None

    async def _status(self, seconds: float) -> Status:
        shared = self._shared

        def has_result() -> bool:
            state = shared.session.state if shared.session else "idle"
            if state in {"stopped", "running"}:
                return state == "stopped"
            is_over = state != "listening" and not shared.pending
            return bool(is_over or shared.inbox.runs or shared.inbox.errors)

        await shared.inbox.until(has_result, seconds)
        if not shared.is_stopped:
            return self._report(None)
        try:
            async with self._stopped_program() as (session, inspector):
                return self._report(await _describe(self._ctx, session, inspector))
        except InvalidInput:
            if shared.is_stopped:
                raise
            return self._report(None)  # A call beside this one has moved the program on.
        except AdtError as error:
            if shared.is_stopped:
                error.add_note("The program has stopped, but could not be read. Call poll.")
            raise

    def _report(self, stop: Stop | None) -> Status:
        shared, inbox = self._shared, self._shared.inbox
        state = shared.session.state if shared.session else "idle"
        is_hidden = self._ctx.executor.policy.denies("SAPDebug.variables")
        runs, notes, inbox.runs, inbox.notes = inbox.runs, inbox.notes, [], []
        if state in {"idle", "ended"} and (shared.pending or runs):
            state = "running" if shared.pending else "ended"
        return Status(
            state=state,
            stop=stop,
            runs=tuple(runs),
            pending=shared.pending,
            notes=(*notes, *[_NO_VARIABLES] * bool(stop and is_hidden)),
            error=self._take_errors(),
        )

    def _take_errors(self) -> str:
        errors, self._shared.inbox.errors = self._shared.inbox.errors, []
        return "\n".join(errors)


async def _describe(ctx: ServiceContext, session: DebugSession, inspector: Inspector) -> Stop:
    stack, frame, lines = await inspector.stack(session.frame)
    ours = {ident: key for (_, ident), key in session.placed.items()}
    is_hidden = ctx.executor.policy.denies("SAPDebug.variables")
    watched = (evolve(x, value="") if is_hidden else x for x in session.halt.watchpoints)
    return Stop(
        frame=frame,
        source=excerpt(lines, frame.location.line),
        stack=tuple(stack),
        variables=() if is_hidden else tuple(await inspector.in_scope()),
        breakpoints=tuple(ours.get(ident, ident) for ident in session.halt.breakpoints),
        watchpoints=tuple(watched),
        runtime_error=session.halt.runtime_error,
    )


def _check_wait(seconds: float) -> None:
    if not 0 <= seconds <= 3600:
        raise InvalidInput(f"seconds is from 0 to 3600, not {seconds}.")


def _no_such(kind: str, id: str, known: list[str]) -> InvalidInput:
    return InvalidInput(f"There is no {kind} {id[:60]!r}. Ours: {', '.join(known) or 'none'}.")


def _is_same(shown: str, given: str) -> bool:
    try:
        return float(shown) == float(given)
    except ValueError:
        return shown.strip() == given.strip()
