"""ABAP as local files: pull, compare, write back, activate, and clone a package."""

from adt_core._repository.origins import FileOrigin
from adt_core._repository.source_paths import SourcePaths
from adt_core._write.batch import BatchResult
from adt_core.objects.refs import ObjectRef
from adt_core.services.sync._clone import CloneReport
from adt_core.services.sync._model import FileState, FileStatus, ObjectOutcome, SyncReport
from adt_core.services.sync._service import Sync

__all__ = [
    "BatchResult",
    "CloneReport",
    "FileOrigin",
    "FileState",
    "FileStatus",
    "ObjectOutcome",
    "ObjectRef",
    "SourcePaths",
    "Sync",
    "SyncReport",
]
