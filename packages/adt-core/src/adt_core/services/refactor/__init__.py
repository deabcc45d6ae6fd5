"""Renaming, extracting and replacing across objects, each as one change set."""

from adt_core._write.batch import BatchResult
from adt_core._write.model import WriteOptions
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.services.refactor._plan import Mention, Refactoring
from adt_core.services.refactor._service import Refactor

__all__ = [
    "BatchResult",
    "Mention",
    "ObjectRef",
    "ObjectType",
    "Refactor",
    "Refactoring",
    "WriteOptions",
]
