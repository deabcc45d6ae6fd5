"""What is certain about a sender that names itself, by being one task or by giving a hash."""

from collections.abc import Sequence
from itertools import zip_longest

from adt_core._context.baselines import Baseline
from adt_core._write.merge.ancestry import Candidate
from adt_core.abap.text import source_hash


def lines_behind(answers: Sequence[Baseline], history: Sequence[Baseline]) -> set[str]:
    """The lines that whoever got any one of these answers has seen.

    A write that named a hash passes the lines behind that one on to its own, if it has kept them.
    """
    by_hash: dict[str, set[str]] = {}
    found = []
    for each in (e for e in history if not e.is_pieced):
        record, lines = each.record, each.seen_lines
        if record.how == "write":
            lines |= by_hash.get(record.origin or "", set()).intersection(each.text.split("\n"))
        by_hash[record.own_hash] = by_hash.get(record.own_hash, lines) & lines
        if each in answers:
            found.append(lines)
    return set.intersection(*found)


def still_holds(own: Sequence[Baseline], candidate: Candidate, result: str) -> bool:
    """A known reader leaves a version by a write, or by a read after a refusal, once for each read.

    `result` is what the replacement makes of the version. If just that was refused, the reader has
    not reworked its text.
    """
    ids = {version.record.id for version in candidate.versions}
    records = [each.record for each in own if not each.is_pieced]
    is_held, reads = False, 0
    for record, following in zip_longest(records, records[1:]):
        is_redone = record.how == "refusal" and following and following.how == "read"
        if record.id in ids:
            is_held, reads = True, reads + (record.how == "read")
        elif record.how == "write" or (is_redone and record.origin != source_hash(result)):
            is_held, reads = reads > 1, max(reads - 1, 0)
    return is_held
