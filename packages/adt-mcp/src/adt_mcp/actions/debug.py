"""SAPDebug: running a class, and the debugger."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from adt_core import Effect
from adt_core.choices import StepKind
from adt_mcp import tools
from adt_mcp.actions._places import place
from adt_mcp.declare import Call, action, arg
from adt_mcp.render import keep, with_notes
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.debugger import StackFrame, Status, Stop, Variable

_DEBUG = Effect.DEBUG
_USER = "Whose requests stop. Another user needs SAP_ALLOW_DEBUG_OTHER_USERS."
_WAIT = "How long to wait for a stop or the end."
_FRAMES, _LOCALS, _VALUE = 5, 40, 200
_STATES = {
    "idle": "Idle: nothing listens, and no program is stopped.",
    "listening": "Listening. Start the program now; poll with seconds waits for it.",
    "running": "Running. poll with seconds waits for the next stop or the end.",
    "ended": "The program has ended.",
}


@action(
    tools.DEBUG,
    "set_breakpoint",
    needs=_DEBUG,
    example={"type": "CLAS", "name": "ZDEMO_RUN", "statement": "out->write"},
    listed="type, name, and line or statement; can replace the IDE's",
)
class SetBreakpoint:
    """Set a breakpoint. It can replace the IDE's.

    Give type and name with line or statement, or give uri. Lines count in the active version.
    Then call run_class, or listen for a request that is started elsewhere.
    SAP keeps one set of breakpoints per user, so those set in Eclipse can be lost.
    """

    type: str | None = arg("", default=None, more="Object type.")
    name: str | None = arg("", default=None, more="Object name.")
    include: str | None = arg("", default=None, more="Such as implementations or testclasses.")
    group: str | None = arg("", default=None, more="The function group of a FUNC or INCL.")
    line: int | None = arg("", default=None, more="From 1.")
    statement: str | None = arg("", default=None, more="Text that only one statement holds.")
    uri: str | None = arg("", default=None, more="A source URI with #start=LINE.")
    condition: str | None = arg("", default=None, more="Such as lv_count > 5.")
    request_user: str | None = arg("", default=None, more=_USER)

    async def run(self, call: Call) -> Reply:
        point = await call.sap.debugger.set_breakpoint(
            self.type,
            self.name,
            line=self.line,
            statement=self.statement,
            uri=self.uri,
            include=self.include,
            group=self.group,
            condition=self.condition,
            user=self.request_user,
        )
        when = f" if {point.condition}" if point.condition else ""
        text = f"Breakpoint {point.id} at {place(point.location, point.uri)}{when}: {point.code}"
        return with_notes(text, point, *point.notes)


@action(tools.DEBUG, "delete_breakpoint", needs=_DEBUG, example={"id": "1"}, listed="")
class DeleteBreakpoint:
    """Delete one breakpoint."""

    id: str = arg("", more="From set_breakpoint.")

    async def run(self, call: Call) -> Reply:
        await call.sap.debugger.delete_breakpoint(self.id)
        return Reply(f"Breakpoint {self.id} is deleted.", {"deleted": 1})


@action(tools.DEBUG, "clear_breakpoints", needs=_DEBUG, example={}, listed="")
class ClearBreakpoints:
    """Delete all breakpoints.

    Only those that were set from here are deleted. A stopped program stays stopped.
    """

    id: str | None = arg("", default=None, more="Only this one, as with delete_breakpoint.")

    async def run(self, call: Call) -> Reply:
        if self.id:
            return await DeleteBreakpoint(id=self.id).run(call)
        count = await call.sap.debugger.clear_breakpoints()
        return Reply(f"{count} breakpoint(s) deleted.", {"deleted": count})


@action(tools.DEBUG, "run_class", needs=Effect.EXECUTE, may=_DEBUG, example={"name": "ZDEMO_RUN"})
class RunClass:
    """Output or first stop.

    It runs the active version of a class that implements IF_OO_ADT_CLASSRUN. With breakpoints
    it listens by itself, and the output comes with the step, poll or stop that sees the end.
    """

    name: str = arg("", more="Class name.")
    seconds: int = arg("", default=30, more=f"With breakpoints: {_WAIT.lower()}")

    async def run(self, call: Call) -> Reply:
        return _status(await call.sap.debugger.run_class(self.name, seconds=self.seconds))


@action(tools.DEBUG, "listen", needs=_DEBUG, example={})
class Listen:
    """Catch an outside run.

    It catches the next HTTP, RFC or unit test request that reaches a breakpoint, and goes on
    listening in the background. Start the request after this call. SAP GUI is not caught.
    """

    seconds: int = arg("", default=0, more=_WAIT)
    request_user: str | None = arg("", default=None, more=_USER)

    async def run(self, call: Call) -> Reply:
        return _status(await call.sap.debugger.listen(self.seconds, user=self.request_user))


@action(tools.DEBUG, "poll", needs=_DEBUG, example={}, aliases=("attach",), listed="")
class Poll:
    """The state of the debugger.

    It shows the stop if there is one, and the output of a run that is over.
    """

    seconds: int = arg("", default=0, more=_WAIT)

    async def run(self, call: Call) -> Reply:
        return _status(await call.sap.debugger.poll(self.seconds))


@action(tools.DEBUG, "step", needs=_DEBUG, may=Effect.WRITE, example={"kind": "over"}, listed="")
class Step:
    """Go on, and show the source and the locals at the next stop.

    jumpToLine skips code, and needs write permission. terminate aborts the program's request.
    """

    kind: StepKind = arg(
        "", default="over", more="How far to go. runToLine and jumpToLine need `line` or `uri`."
    )
    line: int | None = arg("", default=None, more="The target of runToLine and jumpToLine.")
    uri: str | None = arg("", default=None, more="A target in another source.")
    seconds: int = arg("", default=30, more=_WAIT)

    async def run(self, call: Call) -> Reply:
        step = call.sap.debugger.step(self.kind, line=self.line, uri=self.uri, seconds=self.seconds)
        return _status(await step)


@action(tools.DEBUG, "variables", needs=_DEBUG, example={"names": ["laps"]}, listed="")
class Variables:
    """The values of variables.

    Without names it lists those in scope. A name can be ls-field, lt[2], me->attribute or
    @GLOBALS. Structures and objects come with their parts, and tables with a page of rows.
    """

    names: list[str] | None = arg("", default=None, more="The variables to show.")
    offset: int = arg("", default=0, more="The table rows to skip.")
    limit: int = arg("", default=20, more="Table rows; at most 200.")

    async def run(self, call: Call) -> Reply:
        found = await call.sap.debugger.variables(
            self.names or (), offset=self.offset, limit=self.limit
        )
        return Reply("\n".join(_tree(found, self.offset)) or "No variable is in scope.", found)


@action(tools.DEBUG, "stack", needs=_DEBUG, example={}, listed="")
class Stack:
    """The frames of the call stack."""

    async def run(self, call: Call) -> Reply:
        frames = await call.sap.debugger.stack()
        return Reply("\n".join(map(_frame, frames)), frames)


@action(tools.DEBUG, "goto_stack", needs=_DEBUG, example={"position": 1}, listed="")
class GotoStack:
    """Go to another frame.

    It selects the frame whose source and variables are shown, until the next step.
    """

    position: int = arg("", more="As stack shows it: 1 is the outermost.")

    async def run(self, call: Call) -> Reply:
        return _status(await call.sap.debugger.select_frame(self.position))


@action(
    tools.DEBUG,
    "set_variable",
    needs=_DEBUG | Effect.WRITE,
    example={"name": "covered", "value": "5"},
    listed="",
)
class SetVariable:
    """Set a variable.

    It changes a field of the stopped program, and shows what the field then holds.
    """

    name: str = arg("", more="The variable.")
    value: str = arg("", keep_blank=True, more="Without quotes.")

    async def run(self, call: Call) -> Reply:
        changed = await call.sap.debugger.set_variable(self.name, self.value)
        return Reply(_variable(changed), changed)


@action(tools.DEBUG, "set_watchpoint", needs=_DEBUG, example={"name": "covered"}, listed="")
class SetWatchpoint:
    """Stop when a variable changes.

    The program must be stopped, and the variable in scope.
    """

    name: str = arg("", more="The variable.")
    condition: str | None = arg("", default=None, more="Stop only if this holds.")

    async def run(self, call: Call) -> Reply:
        point = await call.sap.debugger.set_watchpoint(self.name, condition=self.condition)
        return Reply(f"Watchpoint {point.id} on {point.variable}.", point)


@action(tools.DEBUG, "delete_watchpoint", needs=_DEBUG, example={"id": "1"}, listed="")
class DeleteWatchpoint:
    """Delete one watchpoint."""

    id: str = arg("", more="From set_watchpoint.")

    async def run(self, call: Call) -> Reply:
        await call.sap.debugger.delete_watchpoint(self.id)
        return Reply(f"Watchpoint {self.id} is deleted.", {"deleted": 1})


@action(tools.DEBUG, "stop", needs=_DEBUG, example={}, aliases=("detach",))
class StopDebugging:
    """Always call last.

    It lets the program run on, removes our breakpoints and listener, and gives the output.
    The same happens after 10 idle minutes (SAP_DEBUG_IDLE), on a cancelled call, and at exit.
    """

    async def run(self, call: Call) -> Reply:
        return _status(await call.sap.debugger.stop())


def _status(status: "Status") -> Reply:
    lines = list(_stop(status.stop)) if status.stop else [_STATES.get(status.state, status.state)]
    for run in status.runs:
        told = f"failed: {run.error}" if run.error else f"wrote:\n{run.output}"
        lines.append(f"{run.name} {told if run.error or run.output else 'gave no output.'}")
    lines += [f"[{note}]" for note in status.notes]
    return Reply("\n".join(filter(None, [status.error, *lines])), status, status.ok)


def _stop(stop: "Stop") -> Iterator[str]:
    causes = [f"breakpoint {ident}" for ident in stop.breakpoints]
    for each in stop.watchpoints:
        now = f", now {each.value[:_VALUE]}" if each.value else ""
        causes.append(f"watchpoint {each.id} on {each.variable}{now}")
    if stop.runtime_error:
        yield f"The program has DUMPED with {stop.runtime_error}. Look at it, then call stop."
    yield f"Stopped{' by ' if causes else ''}{', '.join(causes)}: {_frame(stop.frame)}"
    for number, text in stop.source:
        yield f"{'>' if number == stop.frame.location.line else ' '}{number:>4} {text}".rstrip()
    if len(stop.stack) > 1:
        yield "Stack:"
        yield from map(_frame, stop.stack[:_FRAMES])
        if len(stop.stack) > _FRAMES:
            yield f"[{len(stop.stack) - _FRAMES} more: action=stack]"
    yield "Variables:" if stop.variables else "No variables are listed: ask for them by name."
    yield from (_variable(each, _VALUE) for each in stop.variables[:_LOCALS])
    if len(stop.variables) > _LOCALS:
        yield f"[{len(stop.variables) - _LOCALS} more: action=variables]"


def _frame(frame: "StackFrame") -> str:
    where = place(frame.location, f"include {frame.include} line {frame.include_line}")
    return f"#{frame.position} {frame.event}, {where}"


def _variable(each: "Variable", limit: int | None = None) -> str:
    if each.kind == "unknown":
        return f"{each.id}: not known in this frame"
    if each.kind not in {"simple", "string"}:
        told = f"of {each.rows} row(s)" if each.kind == "table" else each.value[:limit]
        return " ".join(filter(None, [f"{each.id}:", each.kind, each.type, told]))
    value = each.value[:limit]
    is_plain = each.kind == "simple" and value.isprintable() and value
    shown = value if is_plain else json.dumps(value, ensure_ascii=False)
    if value != each.value:
        keep("[cut]", [f"{each.id} = {each.value}"])
    return f"{each.id} = {shown}{' [cut]' if each.is_cut or value != each.value else ''}"


def _tree(found: "Sequence[Variable]", offset: int, indent: str = "") -> Iterator[str]:
    for each in found:
        yield indent + _variable(each, _VALUE if indent else None)
        yield from _tree(each.children, offset, f"{indent}  ")
        if each.kind == "table" and each.children and offset + len(each.children) < each.rows:
            yield f"[More rows: offset={offset + len(each.children)}]"
