"""Whether anybody who could have sent a replacement may still work on an older version."""

from collections.abc import Sequence
from itertools import zip_longest

from adt_core._context.baselines import Baseline
from adt_core._write.merge.ancestry import Candidate
from adt_core.abap.text import source_hash


def by_a_chat(candidate: Candidate, history: Sequence[Baseline], *, is_whole: bool) -> bool:
    """Chats cannot be told apart, so this counts each arrival at the version, and each departure.

    Every read may be by a further chat, and nothing but a write shows that one has left. The chat
    that sends a whole text may not be the one that replaced a method, so that is no departure then.
    """
    ids = {version.record.id for version in candidate.versions}
    hashes = set(map(source_hash, {version.text for version in candidate.versions}))
    arrivals = sum(v.record.origin not in hashes for v in candidate.versions if not v.is_pieced)
    departures = {
        record.id
        for record in (each.record for each in history)
        if record.how == "write" and record.origin in hashes
        if record.lines is None or not is_whole
    }
    return len(departures - ids) < max(arrivals, 1)


def by_the_reader(candidate: Candidate, own: Sequence[Baseline], result: str) -> bool:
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
