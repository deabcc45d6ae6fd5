"""Definitions, references, completion, hierarchies and the dependencies of CDS views."""

from adt_core._repository.where_used import References
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.ops.cds_graph import DataSource
from adt_core.ops.navigation import CompletionProposal
from adt_core.ops.where_used import Usage, UsageLine
from adt_core.services.navigation._cursor import Completion, NavigationTarget, SymbolDefinition
from adt_core.services.navigation._hierarchy import Hierarchy
from adt_core.services.navigation._service import Navigation

__all__ = [
    "Completion",
    "CompletionProposal",
    "DataSource",
    "Hierarchy",
    "Navigation",
    "NavigationTarget",
    "ObjectRef",
    "ObjectType",
    "References",
    "SymbolDefinition",
    "Usage",
    "UsageLine",
]
