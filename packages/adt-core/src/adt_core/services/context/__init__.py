"""What an object depends on, and what depends on it."""

from adt_core.abap.cds import Association
from adt_core.abap.dependencies import Relation
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.services.context._contracts import DependencyContext, DependencyContract, Unresolved
from adt_core.services.context._downstream import Consumer
from adt_core.services.context._impact import Impact, Sibling, Siblings, Upstream
from adt_core.services.context._service import CacheStats, Context
from adt_core.services.context._structure import Structure, StructureNode
from adt_core.services.context._usages import IndexState, Usages, User
from adt_core.services.context._warmup import WarmupReport

__all__ = [
    "Association",
    "CacheStats",
    "Consumer",
    "Context",
    "DependencyContext",
    "DependencyContract",
    "Impact",
    "IndexState",
    "ObjectRef",
    "ObjectType",
    "Relation",
    "Sibling",
    "Siblings",
    "Structure",
    "StructureNode",
    "Unresolved",
    "Upstream",
    "Usages",
    "User",
    "WarmupReport",
]
