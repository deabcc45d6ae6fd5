"""A file and SAP's text that both changed: what to show, and whether a merge by hand is done."""

from collections.abc import Sequence

from attrs import evolve

from adt_core.abap.merge import Hunk, apply_hunks, hunks, merge, unified_diff
from adt_core.abap.text import source_hash
from adt_core.services.sync._abapgit.functions import has_comment_block
from adt_core.services.sync._abapgit.plug_ins import NAMED
from adt_core.services.sync._comparison import FileComparison
from adt_core.services.sync._model import FileStatus
from adt_core.services.sync._state import SyncState

_KEEP_FILE = "accept_sap keeps the file as it is, and the next sync overwrites SAP's text with it"
_TAKE_SAP = "To get SAP's text instead, remove the file and pull"
MERGES = "It merges cleanly: pull with merge"
MERGED = "The file has SAP's changes too: sync writes it"
CONFLICTS = (
    "No clean merge: work SAP's change into the file, and sync."
    f" If the user agrees to drop that change: {_KEEP_FILE}. {_TAKE_SAP}"
)
TAKES_BACK = (
    "The file takes back lines of a change that has come from SAP. If it is an old file, work that"
    f" change in again. If all of the diff is meant, run accept_sap and sync. {_TAKE_SAP}"
)
NO_BASELINE = f"No baseline tells which side changed. If the user agrees: {_KEEP_FILE}. {_TAKE_SAP}"
OUTDATED = f"SAP's text is newer: pull. If the user agrees to drop its change: {_KEEP_FILE}"


def merged(state: SyncState, comparison: FileComparison, part: str) -> str | None:
    """The file with those of SAP's changes that it lacks. None while one of them conflicts."""
    base, sap = _base(state, comparison, part), _alike(comparison, part)
    return None if base is None else merge(base, comparison.local[part], sap)


def explain(state: SyncState, comparison: FileComparison, file: FileStatus) -> FileStatus:
    """The file with advice and a diff, if it is `both_changed`, `differs`, or may be an old one.

    The state remembers each conflict, so that a later edit at its place counts as the merge.
    """
    if diff := comparison.taken_back(state, file.part):
        return evolve(file, note=TAKES_BACK, diff=diff)
    if file.state not in {"both_changed", "differs"}:
        return file
    local, sap = comparison.local[file.part], _alike(comparison, file.part)
    base = _base(state, comparison, file.part) if file.state == "both_changed" else None
    if base is None:
        diff = unified_diff(local, sap, old_label="file", new_label="SAP")
        return evolve(file, note=NO_BASELINE, diff=diff)
    if (result := merge(base, local, sap)) is not None:
        return evolve(file, note=MERGED if result == local else MERGES)
    record = comparison.record.part(file.part)
    recorded = _alike(comparison, file.part, state.text(record.sap) or "")
    own = hunks(recorded, local)
    for hunk in hunks(recorded, sap):
        record.conflicts.setdefault(_digest([hunk]), _digest(_at(hunk, own)))
    diff = unified_diff(base, sap, old_label="baseline", new_label="SAP")
    return evolve(file, note=CONFLICTS, diff=diff)


def _alike(comparison: FileComparison, part: str, text: str | None = None) -> str:
    """A text of SAP's, by default the newest, framed as the file is."""
    text = comparison.sap.get(part, "") if text is None else text
    is_framed = has_comment_block(local := comparison.local[part]) or local.startswith(NAMED)
    return comparison.as_file(part, text) if is_framed else text


def _base(state: SyncState, comparison: FileComparison, part: str) -> str | None:
    """The baseline, plus those of SAP's changes that were merged by hand. None if it is lost."""
    record = comparison.baseline(part)
    base = state.text(record.sap) if record.sap else ""
    base = base and _alike(comparison, part, base)
    local, sap = comparison.local[part], _alike(comparison, part)
    if base is None or merge(base, local, sap) is not None:
        return base
    own = hunks(base, local)
    replaced, missing = _removed(own), _removed(hunks(sap, local))

    def is_merged(hunk: Hunk) -> bool:
        if _removed([hunk]) - replaced:
            return False
        lost = len(missing.intersection(range(hunk.new_start, hunk.new_end)))
        now = _digest(_at(hunk, own))
        is_edited = record.conflicts.get(_digest([hunk]), now) != now
        # A line that both sides changed may become a third. What SAP only added must stay.
        is_kept = lost <= len(hunk.removed) if is_edited else any(hunk.added) and not lost
        return is_kept and merge(base, local, apply_hunks(base, [hunk])) is None

    return apply_hunks(base, filter(is_merged, hunks(base, sap)))


def _removed(changes: Sequence[Hunk]) -> set[int]:
    """The indexes of the old lines that the changes remove, without empty ones."""
    return {i for hunk in changes for i, line in enumerate(hunk.removed, hunk.old_start) if line}


def _at(place: Hunk, changes: Sequence[Hunk]) -> list[Hunk]:
    return [h for h in changes if h.old_start <= place.old_end and place.old_start <= h.old_end]


def _digest(changes: Sequence[Hunk]) -> str:
    return source_hash(repr([(hunk.old_start, hunk.removed, hunk.added) for hunk in changes]))
