"""Noticing a file that is older than its baseline, as after a Git checkout or from a stale editor.

Such a file takes back what a pull has brought, which a sync would pass off as the user's own edit.
"""

from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from itertools import islice

from adt_core._write.merge.ancestry import core_of
from adt_core.abap.merge import hunks, unified_diff
from adt_core.abap.text import source_hash
from adt_core.services.sync._state import PartRecord, PulledChange, SyncState

_CHANGES, _LINES = 50, 20
"""How many changes of a part are remembered, and how many lines of each."""
_ALIKE, _COMPARED = 0.7, 200
"""How much a line must resemble the one that it is an edit of, and how many lines are tried."""


def remember(state: SyncState, record: PartRecord, pulled: str) -> None:
    """Note SAP's changes since the baseline, before a pull moves that to the text `pulled`."""
    if not (old := state.text(record.sap)):
        return
    for hunk in hunks(old, pulled):
        added, removed = _beyond(hunk.added, hunk.removed), _beyond(hunk.removed, hunk.added)
        if added or removed:
            record.incoming.append(PulledChange(list(added)[:_LINES], list(removed)[:_LINES]))
    del record.incoming[:-_CHANGES]


def taken_back(state: SyncState, record: PartRecord, file: str) -> str:
    """The diff from the baseline to the file, if that undoes a pulled change. Otherwise empty."""
    if not (record.incoming and (base := state.text(record.sap))):
        return ""
    old, now = base.split("\n"), file.split("\n")
    gone, new = _beyond(old, now), _beyond(now, old)
    former = {digest for change in record.incoming for digest in change.removed}
    own = (line for digest, line in new.items() if digest not in former)
    origins = (get_close_matches(line, gone.values(), 1, _ALIKE) for line in islice(own, _COMPARED))
    edited = cache(lambda: {source_hash(line) for found in origins for line in found})

    def is_undone(change: PulledChange) -> bool:
        if not change.added:
            return new.keys() >= set(change.removed)
        return gone.keys() >= set(change.added) and edited().isdisjoint(change.added)

    is_old = any(map(is_undone, record.incoming))
    return unified_diff(base, file, old_label="as pulled", new_label="file") if is_old else ""


def _beyond(lines: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """By hash, the lines with content that the others lack, or have less often."""
    more = Counter(map(core_of, lines)) - Counter(map(core_of, others))
    return {source_hash(line): line for line in more if any(map(str.isalnum, line))}
