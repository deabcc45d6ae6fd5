"""Noticing a file that is older than its baseline, as after a Git checkout or from a stale editor.

Such a file takes back what a pull has brought, which a sync would pass off as the user's own edit.
"""

from collections.abc import Sequence

from adt_core.abap.merge import Hunk, apply_hunks, hunks
from adt_core.abap.text import source_hash
from adt_core.services.sync._state import PartRecord, SyncState

_REMEMBERED = 50


def remember(state: SyncState, record: PartRecord, pulled: str) -> None:
    """Note SAP's changes since the baseline, before a pull moves that to the text `pulled`."""
    if old := state.text(record.sap):
        changes = (h for h in hunks(old, pulled) if any(map(str.strip, h.added + h.removed)))
        record.incoming += _digests(old, list(changes))
        del record.incoming[:-_REMEMBERED]


def base_of(record: PartRecord, baseline: str, file: str) -> str:
    """The baseline without the pulled changes that the file lacks: what it was made from."""
    changes = hunks(baseline, file) if record.incoming else []
    digests = _digests(baseline, changes, is_reversed=True)
    lacking = [hunk for hunk, x in zip(changes, digests, strict=True) if x in record.incoming]
    return apply_hunks(baseline, lacking) if lacking else baseline


def has_pulled(record: PartRecord, baseline: str, sap: str) -> bool:
    """Whether one of SAP's changes since the baseline has been in the file before."""
    return not set(record.incoming).isdisjoint(_digests(baseline, hunks(baseline, sap)))


def _digests(old: str, changes: Sequence[Hunk], *, is_reversed: bool = False) -> list[str]:
    """Each change is known by its lines, and by the line above it."""
    above, order = ["", *old.split("\n")], -1 if is_reversed else 1
    return [source_hash(repr((above[h.old_start], (h.removed, h.added)[::order]))) for h in changes]
