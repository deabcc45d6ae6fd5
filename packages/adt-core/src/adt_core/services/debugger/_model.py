"""What the debugger's calls give."""

from typing import Literal

from attrs import frozen

from adt_core.objects.refs import Location
from adt_core.ops.debugger import Watchpoint
from adt_core.ops.debugger_variables import Variable

State = Literal["idle", "listening", "stopped", "running", "ended"]
"""`running` is a step or run that has not stopped yet; `ended`, a program that is over."""


@frozen(kw_only=True)
class Breakpoint:
    """A breakpoint that this client has set. Its line counts in the active version."""

    id: str = ""
    uri: str
    location: Location
    code: str = ""
    """The text of its line."""
    condition: str = ""
    notes: tuple[str, ...] = ()


@frozen(kw_only=True)
class StackFrame:
    """One call level. Positions count from 1, at the outermost."""

    position: int
    event: str
    """The kind and the name of the procedure or event block."""
    location: Location
    include: str
    include_line: int
    """SAP's own count, which for a method is not the line of the class's source."""


@frozen(kw_only=True)
class Stop:
    """Where a program is stopped, seen from the selected frame."""

    frame: StackFrame
    source: tuple[tuple[int, str], ...]
    """The number and the text of the line, and of three on each side."""
    stack: tuple[StackFrame, ...]
    """The innermost first."""
    variables: tuple[Variable, ...]
    breakpoints: tuple[str, ...] = ()
    watchpoints: tuple[Watchpoint, ...] = ()
    """With `breakpoints`, what stopped it. Both are empty after a plain step."""
    runtime_error: str = ""
    """Set if the program has dumped. This is then its last state, and it cannot go on."""


@frozen(kw_only=True)
class ClassRun:
    """A run of a class that is over."""

    name: str
    output: str = ""
    error: str = ""


@frozen(kw_only=True)
class Status:
    """The debugger's state. `runs`, `notes` and `error` are each handed out once."""

    state: State
    stop: Stop | None = None
    runs: tuple[ClassRun, ...] = ()
    pending: str = ""
    """The class whose run still goes on."""
    notes: tuple[str, ...] = ()
    error: str = ""
    """What went wrong in the background."""

    @property
    def output(self) -> str:
        return "\n".join(run.output for run in self.runs)

    @property
    def ok(self) -> bool:
        return not (self.error or any(run.error for run in self.runs))
