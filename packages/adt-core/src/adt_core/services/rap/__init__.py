"""RAP: handlers for a behaviour pool, a service from tables, and its publication."""

from adt_core._repository.service_addresses import ServiceAddress
from adt_core._write.batch import BatchResult
from adt_core._write.bindings import Publication
from adt_core._write.model import ActivationReport, ChangeResult, WriteOptions
from adt_core.abap.rap.pool import Addition
from adt_core.objects.refs import ObjectRef
from adt_core.services.rap._pools import HandlerReport
from adt_core.services.rap._scaffold import PlannedObject, ScaffoldResult
from adt_core.services.rap._service import Rap

__all__ = [
    "ActivationReport",
    "Addition",
    "BatchResult",
    "ChangeResult",
    "HandlerReport",
    "ObjectRef",
    "PlannedObject",
    "Publication",
    "Rap",
    "ScaffoldResult",
    "ServiceAddress",
    "WriteOptions",
]
