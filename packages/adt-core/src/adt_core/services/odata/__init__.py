"""Calling OData services, for reading only."""

from adt_core.objects.refs import ObjectRef
from adt_core.ops.odata.metadata import (
    EntityNavigation,
    EntityProperty,
    EntitySet,
    ServiceModel,
    ServiceOperation,
)
from adt_core.services.odata._service import EntityRows, OData
from adt_core.services.odata._timing import Bound, ServiceTiming

__all__ = [
    "Bound",
    "EntityNavigation",
    "EntityProperty",
    "EntityRows",
    "EntitySet",
    "OData",
    "ObjectRef",
    "ServiceModel",
    "ServiceOperation",
    "ServiceTiming",
]
