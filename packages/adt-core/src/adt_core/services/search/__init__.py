"""Finding objects by name, and lines by their text."""

from adt_core.objects.naming import TypeName
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.ops.search import Hit
from adt_core.ops.text_search import LineHit, ReleaseState
from adt_core.services.search._scan.model import ScannedObject, ScanResult, Truncation
from adt_core.services.search._service import Search, SearchResult, TextResult

__all__ = [
    "Hit",
    "LineHit",
    "ObjectRef",
    "ObjectType",
    "ReleaseState",
    "ScanResult",
    "ScannedObject",
    "Search",
    "SearchResult",
    "TextResult",
    "Truncation",
    "TypeName",
]
