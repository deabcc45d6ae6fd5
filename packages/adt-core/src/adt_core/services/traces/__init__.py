"""Runtime traces."""

from adt_core._write.sql_trace import SqlTraceSwitch
from adt_core.choices import Process
from adt_core.objects.naming import TypeName
from adt_core.objects.refs import Location, ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.ops.sql_analysis import InstanceTrace
from adt_core.ops.traces import Trace, TraceRequest
from adt_core.ops.traces_analysis import DbAccess, Measured
from adt_core.services.traces._analysis import Analysis
from adt_core.services.traces._service import StartedTrace, TraceList, Traces

__all__ = [
    "Analysis",
    "DbAccess",
    "InstanceTrace",
    "Location",
    "Measured",
    "ObjectRef",
    "ObjectType",
    "Process",
    "SqlTraceSwitch",
    "StartedTrace",
    "Trace",
    "TraceList",
    "TraceRequest",
    "Traces",
    "TypeName",
]
