"""Comparing objects between two systems, or between two versions on one.

Nothing that is read here becomes the base of a later change.
"""

from adt_core.objects.naming import TypeName
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.services.compare._languages import MissingText, MissingTexts, languages
from adt_core.services.compare._model import Comparison, ObjectDiff, PartDiff, Status
from adt_core.services.compare._service import change_set, package, systems, transport, versions

__all__ = [
    "Comparison",
    "MissingText",
    "MissingTexts",
    "ObjectDiff",
    "ObjectRef",
    "ObjectType",
    "PartDiff",
    "Status",
    "TypeName",
    "change_set",
    "languages",
    "package",
    "systems",
    "transport",
    "versions",
]
