"""ABAP as local files."""

from adt_core._write.batch import BatchResult
from adt_core._write.model import ActivationReport, ChangeResult, ObjectActivation, PartChange
from adt_core.objects.refs import Location, ObjectRef
from adt_core.ops.checks import CheckReport, Message
from adt_core.services.sync._clone import CloneReport
from adt_core.services.sync._folder import Folder
from adt_core.services.sync._model import FileStatus, ObjectOutcome, SyncReport, key_of
from adt_core.services.sync._service import Sync
from adt_core.services.sync._state import STATE_FILE, State, exclusively

__all__ = [
    "STATE_FILE",
    "ActivationReport",
    "BatchResult",
    "ChangeResult",
    "CheckReport",
    "CloneReport",
    "FileStatus",
    "Folder",
    "Location",
    "Message",
    "ObjectActivation",
    "ObjectOutcome",
    "ObjectRef",
    "PartChange",
    "State",
    "Sync",
    "SyncReport",
    "exclusively",
    "key_of",
]
