"""Noticing that an object's XML was edited, also in the elements that SAP is not sent."""

from collections.abc import Iterable
from contextlib import suppress

from adt_core.abap.text import source_hash
from adt_core.errors import AdtError
from adt_core.services.sync._comparison import FileComparison, SyncRun


def _hash(run: SyncRun, comparison: FileComparison) -> str:
    with suppress(AdtError):  # It is reported when its object is compared.
        texts = [text for name in comparison.item.xml if (text := run.folder.read(name))]
        return source_hash("\n".join(texts)) if texts else ""
    return ""


def is_edited(run: SyncRun, comparison: FileComparison) -> bool:
    """Whether the XML differs from the one that the last pull or sync left."""
    known = comparison.record.xml
    return bool(known and comparison.item.xml) and known != _hash(run, comparison)


def remember(run: SyncRun, comparisons: Iterable[FileComparison]) -> None:
    for each in comparisons:
        if each.record.parts and not run.dry_run:
            each.record.xml = _hash(run, each)
