"""Noticing a file that is older than its baseline, as after a Git checkout or from a stale editor.

Such a file takes back what a pull has brought, which a sync would pass off as the user's own edit.
No line shows that a file is newer, since two people can write the same one.
"""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from adt_core._write.merge.ancestry import core_of
from adt_core.abap.merge import hunks, unified_diff
from adt_core.abap.text import source_hash
from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.services.sync._abapgit import DEFINITION, functions
from adt_core.services.sync._model import key_of
from adt_core.services.sync._state import ObjectRecord, PulledChange, SyncState

_CHANGES, _LINES = 50, 20
"""How many changes of a part are remembered, and how many lines of each."""
_FRAME = re.compile(r"\W*|END[A-Z-]+", re.IGNORECASE)
"""A line that comes and goes with others, and so is common to many changes."""


def remember(state: SyncState, ref: ObjectRef, part: str, sap: str) -> None:
    """Note SAP's changes since the baseline, before a pull or a merge by hand moves that on."""
    record = state.record(key_of(ref)).parts.get(part)
    if not record or record.sap == source_hash(sap) or part == DEFINITION:  # It repeats the source.
        return
    old = state.text(record.sap)
    for hunk in hunks(_framed(ref, part, old), _framed(ref, part, sap)) if old else ():
        added, removed = _beyond(hunk.added, hunk.removed), _beyond(hunk.removed, hunk.added)
        change = PulledChange(added[:_LINES], removed[:_LINES])
        if (added or removed) and change not in record.incoming:
            record.incoming.append(change)
    del record.incoming[:-_CHANGES]


def taken_back(state: SyncState, ref: ObjectRef, part: str, file: str) -> str:
    """The diff from the baseline to the file, if that undoes any of a pulled change. Else empty."""
    record = state.objects.get(key_of(ref), ObjectRecord()).parts.get(part)
    if not (record and record.incoming and (base := state.text(record.sap))):
        return ""
    base, file = _framed(ref, part, base), _framed(ref, part, file)
    old, now = base.split("\n"), file.split("\n")
    gone, new = set(_beyond(old, now)), set(_beyond(now, old))
    if any(gone & {*c.added} if c.added else new & {*c.removed} for c in record.incoming):
        return unified_diff(base, file, old_label="as pulled", new_label="file")
    return ""


def _framed(ref: ObjectRef, part: str, text: str) -> str:
    """A text in one form, whether it has ADT's signature of a function module or abapGit's."""
    if part == MAIN and ref.type.has_signature:
        with suppress(InvalidInput):
            return functions.as_abapgit_has_it(text, is_update=False)
    return text


def _beyond(lines: Iterable[str], others: Iterable[str]) -> list[str]:
    """The hashes of the lines with content that the others lack, or have less often."""
    more = Counter(map(core_of, lines)) - Counter(map(core_of, others))
    return [source_hash(line) for line in more if not _FRAME.fullmatch(line)]
