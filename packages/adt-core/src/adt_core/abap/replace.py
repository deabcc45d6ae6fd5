"""Replace exact pieces of a text."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import accumulate, islice, pairwise

from adt_core.abap.names import spliced
from adt_core.abap.text import to_lf
from adt_core.errors import InvalidInput

_BLANKS = " \t"
_MAX_LISTED = 10
_MAX_SHOWN = 160
_MAX_COMPARED = 200


class _Text:
    """A source that is searched as if its lines had no trailing blanks."""

    def __init__(self, source: str) -> None:
        self.source = source
        whole = source.split("\n")
        self.lines = [line.rstrip(_BLANKS) for line in whole]
        # SAP does not keep the last line break, so a caller cannot know whether there is one.
        self._trimmed = "\n".join(self.lines) + ("" if source.endswith("\n") else "\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in whole)]
        self._trimmed_starts = [0, *accumulate(len(line) + 1 for line in self.lines)]

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def _offset(self, trimmed: int) -> int:
        index = bisect_right(self._trimmed_starts, trimmed) - 1
        return min(self._starts[index] + trimmed - self._trimmed_starts[index], len(self.source))

    def spans(self, old: str) -> Iterator[tuple[int, int]]:
        """Yield every place of `old` in the source, also those that overlap."""
        core = "\n".join(line.rstrip(_BLANKS) for line in old.split("\n"))
        tail = old[len(old.rstrip(_BLANKS)) :]
        at = self._trimmed.find(core)
        while at >= 0:
            stop = at + len(core)
            start, end = self._offset(at), self._offset(stop)
            # Blanks that end the old text count in the middle of a line.
            if self.source.startswith(tail, end):
                yield start, end + len(tail)
            elif self._trimmed[stop : stop + 1] in {"\n", ""}:
                yield start, end
            at = self._trimmed.find(core, at + 1)


def replace_text(
    source: str, edits: Sequence[tuple[str, str]], within: range | None = None, where: str = ""
) -> str:
    """Return the source with each old text replaced by its new one, or refuse all of them.

    An old text must occur exactly once in the source as it is given, so one edit never sees the
    result of another. Line ends and the blanks before them do not count. With `within`, only those
    lines are searched. They count from 0, and `where` names them in errors.
    """
    if not edits:
        raise InvalidInput("There is no edit to make.", hint="Give an old and a new text.")
    text = _Text(to_lf(source))
    places = []
    for number, (old, new) in enumerate(edits, 1):
        label = f"The old text of edit {number}" if len(edits) > 1 else "The old text"
        places.append((*_only_place(text, to_lf(old), label, within, where), number, to_lf(new)))
    places.sort()
    for (_, end, one, _), (start, _, other, _) in pairwise(places):
        if start < end:
            raise InvalidInput(
                f"Edits {min(one, other)} and {max(one, other)} overlap"
                f" in line {text.line_at(start)}.",
                hint="Join them into one edit.",
            )
    return spliced(text.source, ((start, end, new) for start, end, _, new in places))


def _only_place(
    text: _Text, old: str, label: str, within: range | None, where: str
) -> tuple[int, int]:
    if not old.strip():
        raise InvalidInput(
            f"{label} is empty, or only blanks.",
            hint="To insert, give a neighbouring line as the old text and repeat it in the new.",
        )
    within = range(len(text.lines)) if within is None else within
    inside = (
        (start, end)
        for start, end in text.spans(old)
        if text.line_at(start) - 1 in within and text.line_at(end - 1) - 1 in within
    )
    spans = list(islice(inside, _MAX_LISTED + 1))
    if len(spans) == 1:
        return spans[0]
    if not spans:
        lines = [line if index in within else "" for index, line in enumerate(text.lines)]
        raise InvalidInput(
            f"{label} is not in {where or 'the source'}.{_nearest(lines, old)}",
            hint="Copy it from the current source, without line numbers.",
        )
    skipped = old[: len(old) - len(old.lstrip())].count("\n")
    numbers = [text.line_at(start) + skipped for start, _ in spans[:_MAX_LISTED]]
    count = f"more than {_MAX_LISTED}" if len(spans) > _MAX_LISTED else len(spans)
    raise InvalidInput(
        f"{label} occurs {count} times:{_listing(text.lines, numbers)}",
        hint="Add neighbouring lines to it until it is unique.",
    )


def _listing(lines: Sequence[str], numbers: Sequence[int]) -> str:
    return "".join(f"\n  line {number}: {lines[number - 1][:_MAX_SHOWN]}" for number in numbers)


def _squeezed(text: str) -> str:
    return "".join(text.split()).lower()


def _nearest(lines: Sequence[str], old: str) -> str:
    """Show the lines that are most like `old`, and the first of them that differs."""
    wanted = [line.rstrip(_BLANKS) for line in old.rstrip().lstrip("\n").split("\n")]
    first = _likeliest_start([_squeezed(x) for x in lines], [_squeezed(x) for x in wanted])
    if first is None:
        return " Nothing in it comes near."
    found = lines[first : first + len(wanted)]
    index = next((i for i, line in enumerate(found) if not _fits(wanted, i, line)), None)
    if index is None:
        how = "the source ends before it does"
        if len(found) == len(wanted):
            how = "the old text has other line breaks or blanks at its ends"
        return f" The nearest text starts in line {first + 1}, but {how}."
    ours, theirs = wanted[index], found[index]
    if ours and ours.lower() in theirs.lower() and ours not in theirs:
        how = " in letter case"
    elif ours and "".join(ours.split()) in "".join(theirs.split()) and ours not in theirs:
        how = " in blanks"
    else:
        how = ""
    return (
        f" The nearest text starts in line {first + 1}; line {first + index + 1} differs{how}:"
        f"\n  source:   {theirs[:_MAX_SHOWN]}\n  old text: {ours[:_MAX_SHOWN]}"
    )


def _fits(wanted: Sequence[str], index: int, line: str) -> bool:
    """Compare one line. The old text may start and end in the middle of one."""
    if len(wanted) == 1:
        return wanted[0] in line
    if index == 0:
        return line.endswith(wanted[0])
    return line.startswith(wanted[index]) if index == len(wanted) - 1 else line == wanted[index]


def _likeliest_start(lines: Sequence[str], wanted: Sequence[str]) -> int | None:
    """Let each wanted line vote for a start. A line that is rare in the source weighs more."""
    places: dict[str, list[int]] = {}
    for index, line in enumerate(lines):
        places.setdefault(line, []).append(index)
    votes: dict[int, float] = {}
    for shift, line in enumerate(wanted[:_MAX_COMPARED]):
        for index in places.get(line, [])[:_MAX_COMPARED] if line else []:
            votes[index - shift] = votes.get(index - shift, 0) + 1 / len(places[line])
    if votes:
        return max(max(votes, key=votes.__getitem__), 0)

    longest = max(wanted, key=len)
    like = [line for line in places if longest in line] or _similar(longest, list(places))
    return max(places[like[0]][0] - wanted.index(longest), 0) if like else None


def _similar(wanted: str, lines: Sequence[str]) -> list[str]:
    """Return the most similar line. difflib is slow, so it only sees the promising ones."""
    wanted = wanted[:_MAX_SHOWN]
    pieces = {wanted[at : at + 4] for at in range(0, len(wanted), 4)}
    shared = Counter({line: sum(piece in line for piece in pieces) for line in lines})
    heads = {line[:_MAX_SHOWN]: line for line, _ in shared.most_common(_MAX_COMPARED)}
    return [heads[head] for head in get_close_matches(wanted, heads, n=1, cutoff=0.5)]
