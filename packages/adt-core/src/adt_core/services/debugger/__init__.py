"""Debugging and running ABAP."""

from adt_core.choices import StepKind
from adt_core.objects.naming import TypeName
from adt_core.objects.refs import Location, ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.ops.debugger import Watchpoint
from adt_core.ops.debugger_variables import Variable
from adt_core.services.debugger._model import Breakpoint, ClassRun, StackFrame, State, Status, Stop
from adt_core.services.debugger._service import Debugger

__all__ = [
    "Breakpoint",
    "ClassRun",
    "Debugger",
    "Location",
    "ObjectRef",
    "ObjectType",
    "StackFrame",
    "State",
    "Status",
    "StepKind",
    "Stop",
    "TypeName",
    "Variable",
    "Watchpoint",
]
