"""The versions of each source that the caller knows: the bases of three-way merges."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

from attrs import evolve, frozen

from adt_core._context import readers
from adt_core._context.baseline_store import BaselineStore, SeenText
from adt_core._context.reads import record_read
from adt_core.abap.merge import Hunk, hunks
from adt_core.abap.text import source_hash
from adt_core.objects.refs import ObjectRef
from adt_core.ops.content import all_parts


@frozen(eq=False)
class Baseline:
    """A version of a source that the caller may base a change on."""

    text: str
    seen: bytes
    """For each line, 1 if the caller was shown it or wrote it."""
    record: SeenText
    is_pieced: bool = False
    """Whether it is put together from an earlier baseline and the lines that were seen last."""

    @property
    def is_whole(self) -> bool:
        return all(self.seen)

    @property
    def seen_lines(self) -> set[str]:
        return set(compress(self.text.split("\n"), self.seen))


@frozen
class Baselines:
    """Records which texts one caller has seen on one system, and derives baselines from them."""

    _store: BaselineStore
    _is_recording: bool = True
    _reader: str = ""

    def unrecorded(self) -> "Baselines":
        """A view that records nothing, for work whose texts the caller does not see."""
        return evolve(self, is_recording=False)

    def bound(self) -> "Baselines":
        """A view that stays with the running task's reader, also in other tasks and threads."""
        return evolve(self, reader=self._reader or readers.current())

    def saw(
        self,
        ref: ObjectRef,
        part: str,
        text: str,
        lines: Sequence[range] | None = None,
        *,
        is_newest: bool = True,
    ) -> None:
        """Record that the caller is shown a text, or some lines of it, which count from 0."""
        spans = None if lines is None else tuple(lines)
        self._read([(ref, part, SeenText(text, spans, "read", offers_hash=is_newest))])

    def saw_all(
        self, texts: Iterable[tuple[ObjectRef, str, str]], *, is_newest: bool = True
    ) -> None:
        """Record that the caller is shown these parts whole."""
        self._read(
            [
                (ref, part, SeenText(text, how="read", offers_hash=is_newest))
                for ref, part, text in texts
            ]
        )

    def downloaded(self, texts: Iterable[tuple[ObjectRef, str, str, str]]) -> None:
        """Record a read into files. Each text comes with a name for the one that it replaces."""
        self._read(
            [
                (ref, part, SeenText(text, None, "read", replaced, offers_hash=False))
                for ref, part, text, replaced in texts
            ]
        )

    def merged_into_file(self, ref: ObjectRef, part: str, text: str, replaced: str) -> None:
        """Record that a downloaded file has taken a newer text over, as by another download."""
        self._add([(_name(ref, part), SeenText(text, None, "file", replaced))])

    def pulled(self, texts: Iterable[tuple[ObjectRef, str, str]]) -> None:
        """Record that files hold these parts. A change may be made from one, but needs a read."""
        self._add([(_name(ref, part), SeenText(text, how="file")) for ref, part, text in texts])

    def set(self, ref: ObjectRef, part: str, record: SeenText, stored: str) -> None:
        """Record a write, after which SAP holds the text `stored`."""
        self._add([(_name(ref, part), evolve(record, hash=source_hash(stored)))])

    def refused(self, ref: ObjectRef, part: str, record: SeenText, file_base: str | None) -> str:
        """Record the text that a refusal shows, and return the hash that names it.

        That is SAP's, unless it shows no line, or an earlier answer has given that hash for another
        text or for other lines, or it is a file that was refused.
        """
        name, digest = _name(ref, part), source_hash(record.text)
        given = (
            each for each in self._store.of(name) if each.hash == digest and each.how != "read"
        )
        is_taken = any((each.text, each.lines) != (record.text, record.lines) for each in given)
        if file_base is not None:
            digest = hash_for_file(record, file_base)
        elif is_taken or record.lines == ():
            digest = source_hash(f"{digest} {record.lines}")
        self._add([(name, evolve(record, hash=digest))])
        return digest

    def hashes(self, ref: ObjectRef, part: str) -> dict[str, str]:
        """The hashes that the caller has got for a source, each with that of SAP's text then."""
        records = self._store.of(_name(ref, part), with_texts=False)
        return {digest: each.hash for each in records for digest in (each.hash, each.own_hash)}

    def all(self, ref: ObjectRef, part: str) -> list[Baseline]:
        """The baselines of a source, oldest first."""
        return list(_baselines(self._store.of(_name(ref, part))))

    def own(self, baselines: Sequence[Baseline]) -> list[Baseline]:
        """What the reader of a bound view knows by itself, without the caller's other readers."""
        records = (each.record for each in baselines if not each.is_pieced)
        return list(_baselines(r for r in records if r.id.rpartition("-")[0] == self._reader))

    def get(self, ref: ObjectRef, part: str) -> Baseline | None:
        """What the caller read or wrote last."""
        return latest(self.all(ref, part))

    def start_anew(self, ref: ObjectRef) -> None:
        """Record that the caller deleted or created the object. Its old texts are kept too."""
        names = (_name(ref, part) for part in all_parts(ref))
        known = (name for name in names if (old := self._store.of(name)) and old[-1].how != "reset")
        self._add([(name, SeenText("", how="reset")) for name in known])

    def _read(self, records: list[tuple[ObjectRef, str, SeenText]]) -> None:
        named = [
            (_name(ref, part), evolve(each, hash=source_hash(each.text)))
            for ref, part, each in records
        ]
        if self._is_recording:
            record_read(self._store, self._signed(named))

    def _add(self, records: list[tuple[str, SeenText]]) -> None:
        if self._is_recording:
            self._store.add(self._signed(records))

    def _signed(self, records: list[tuple[str, SeenText]]) -> list[tuple[str, SeenText]]:
        reader = self._reader or readers.current()
        return [(name, evolve(each, id=f"{reader}-{each.id}")) for name, each in records]


def hash_for_file(refusal: SeenText, base: str) -> str:
    """The hash with which a file from `base` is sent again, once SAP's text is merged into it."""
    return source_hash(f"{source_hash(refusal.text)} {refusal.lines} for {source_hash(base)}")


def since_reset(baselines: Sequence[Baseline]) -> Sequence[Baseline]:
    """The baselines since the caller last deleted or created the object."""
    resets = (index for index, each in enumerate(baselines, 1) if each.record.how == "reset")
    return baselines[max(resets, default=0) :]


def latest(baselines: Sequence[Baseline]) -> Baseline | None:
    known = (b for b in reversed(since_reset(baselines)) if b.record.is_read_or_written)
    return next(known, None)


def _name(ref: ObjectRef, part: str) -> str:
    return f"{ref.uri} {part}"


def _baselines(records: Iterable[SeenText]) -> Iterator[Baseline]:
    """Each record as it is and, if it is of some lines only, pieced into what was known."""
    known: Baseline | None = None
    shown: dict[str, bytearray] = {}
    for record in records:
        text = record.text
        count = text.count("\n") + 1
        spans = [range(count)] if record.lines is None else record.lines
        alone = Baseline(text, bytes(_marked(bytearray(count), spans)), record)
        yield alone
        if record.how == "reset":
            known = None
        if not record.is_read_or_written:
            continue
        seen = _marked(shown.setdefault(text, bytearray(count)), spans)
        if known is None or record.lines is None:
            known = alone
        else:
            gaps = {span.start for span in spans if not span}
            known = Baseline(*_pieced(known, text, seen, gaps), record, is_pieced=True)
            yield known


def _marked(seen: bytearray, spans: Iterable[range]) -> bytearray:
    for span in spans:
        seen[span.start : span.stop] = b"\1" * len(seen[span.start : span.stop])
    return seen


def _pieced(old: Baseline, text: str, seen: bytearray, gaps: set[int]) -> tuple[str, bytes]:
    """The old text with those changes towards `text` that the caller has seen, and its marks."""
    if text == old.text:
        return text, _either(old.seen, seen)
    before = old.text.split("\n") if old.text else []
    lines: list[str] = []
    marks = bytearray()
    i = j = 0
    for hunk in hunks(old.text, text):
        lines += before[i : hunk.old_start]
        marks += _either(old.seen[i : hunk.old_start], seen[j : hunk.new_start])
        if _is_noticed(hunk, seen, gaps):
            lines += hunk.added
            marks += b"\1" * len(hunk.added)
        else:
            lines += hunk.removed
            marks += old.seen[hunk.old_start : hunk.old_end]
        i, j = hunk.old_end, hunk.new_end
    marks += _either(old.seen[i : len(before)], seen[j:])
    return "\n".join(lines + before[i:]), bytes(marks) or b"\1"


def _is_noticed(hunk: Hunk, seen: bytearray, gaps: set[int]) -> bool:
    """Whether the caller saw a change. A removal is seen only with the lines on both sides."""
    if hunk.added:
        return all(seen[hunk.new_start : hunk.new_end])
    return hunk.new_start in gaps or all(seen[max(hunk.new_start - 1, 0) : hunk.new_start + 1])


def _either(one: bytes, other: bytearray) -> bytes:
    return (int.from_bytes(one) | int.from_bytes(other[: len(one)])).to_bytes(len(one))
