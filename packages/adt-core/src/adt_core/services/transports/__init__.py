"""Transport requests."""

from adt_core._repository.scope import Skipped
from adt_core.objects.naming import TypeName
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.ops.revisions import Revision
from adt_core.ops.transport_check import RequestHeader, TransportCheck
from adt_core.ops.transports import Layer, Task, TransportEntry, TransportRequest
from adt_core.ops.unit import Risk
from adt_core.services.transports._diff import TransportDiff, TransportPartDiff
from adt_core.services.transports._finding import ObjectHistory, RelatedRequest
from adt_core.services.transports._landscape import (
    QueueClient,
    QueueReport,
    Stage,
    Step,
    SystemView,
    queue,
)
from adt_core.services.transports._listing import RELEASED_DAYS, RequestList
from adt_core.services.transports._sending import TransportChange
from adt_core.services.transports._service import Transports
from adt_core.services.transports._verdict import GateCheck, GateReport

__all__ = [
    "RELEASED_DAYS",
    "GateCheck",
    "GateReport",
    "Layer",
    "ObjectHistory",
    "ObjectRef",
    "ObjectType",
    "QueueClient",
    "QueueReport",
    "RelatedRequest",
    "RequestHeader",
    "RequestList",
    "Revision",
    "Risk",
    "Skipped",
    "Stage",
    "Step",
    "SystemView",
    "Task",
    "TransportChange",
    "TransportCheck",
    "TransportDiff",
    "TransportEntry",
    "TransportPartDiff",
    "TransportRequest",
    "Transports",
    "TypeName",
    "queue",
]
