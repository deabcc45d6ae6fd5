"""What a scan looks for, and what it answers."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal

from attrs import field, frozen

from adt_core._util.spelling import spelled
from adt_core.abap.grep import matching_lines
from adt_core.abap.text import MAX_LINE_LENGTH
from adt_core.errors import InvalidInput, LimitExceeded
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Content
from adt_core.ops.text_search import LineHit

MAX_EXCLUDES = 3
MAX_QUERIES = 50

Truncation = Literal[
    "by_object_cap",
    "by_max_objects",
    "by_timeout",
    "by_total_hits",
    "by_mask_window",
    "by_max_packages",
    "by_error",
]


def search_term(text: str) -> str:
    if not text.strip():
        raise InvalidInput("The text to search for is empty.")
    if "\n" in text or "\r" in text:
        raise InvalidInput(f"{text[:60]!r} has a line break, but lines are searched one by one.")
    return unicodedata.normalize("NFC", text)


def _terms(texts: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(search_term, _several(texts))))


def _several(items: str | Iterable[str]) -> tuple[str, ...]:
    return (items,) if isinstance(items, str) else tuple(items)


def _names(items: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({item.strip().upper() for item in _several(items)} - {""}))


@frozen(kw_only=True)
class Pattern:
    """A line matches if it has one of `queries`, all `required` texts and no `excluded` one."""

    queries: tuple[str, ...] = field(converter=_terms)
    is_regex: bool = False
    """The queries are regular expressions."""
    required: tuple[str, ...] = field(converter=_terms)
    excluded: tuple[str, ...] = field(converter=_terms)
    skip_comments: bool
    case_sensitive: bool = False

    def __attrs_post_init__(self) -> None:
        if not self.queries:
            raise InvalidInput("There is no text to search for.")
        if len(self.queries) > MAX_QUERIES:
            raise LimitExceeded(f"One scan takes at most {MAX_QUERIES} queries.")
        for query in self.queries if self.is_regex else ():
            matching_lines(query, [])  # Refuses a faulty one at once.
        if len(self.excluded) > MAX_EXCLUDES:
            raise LimitExceeded(f"At most {MAX_EXCLUDES} texts can be excluded.")

    def candidates(self, text: str) -> list[str]:
        """The queries that the text may match. This quick test rules most sources out."""
        fold = self._fold
        folded = fold(text)
        if not all(fold(term) in folded for term in self.required):
            return []
        return [query for query in self.queries if self.is_regex or fold(query) in folded]

    @property
    def _fold(self) -> Callable[[str], str]:
        return str if self.case_sensitive else str.lower

    def find(self, query: str, ref: ObjectRef, part: str, lines: list[str]) -> Iterator[LineHit]:
        numbered: Iterable[tuple[int, str]] = enumerate(lines, 1)
        if self.is_regex:
            numbers = matching_lines(query, lines, case_sensitive=self.case_sensitive)
            numbered = ((n, lines[n - 1]) for n in numbers)
        fold = self._fold
        first, others = "" if self.is_regex else fold(query), list(map(fold, self.required))
        excluded = list(map(fold, self.excluded))
        for number, line in numbered:
            folded = fold(line)
            if (
                first in folded
                and all(term in folded for term in others)
                and not any(term in folded for term in excluded)
                and not (self.skip_comments and _is_comment(line, ref.type.content))
            ):
                yield LineHit(ref.type.name, ref.name, part, number, line.strip()[:MAX_LINE_LENGTH])


def _is_comment(line: str, content: Content) -> bool:
    if content is Content.ABAP:
        return line.startswith("*") or line.lstrip().startswith('"')
    return line.lstrip().startswith(("//", "--"))


@frozen(kw_only=True)
class ScanScope:
    """Which sources are read."""

    packages: tuple[str, ...] = field(converter=_names)
    subpackages: bool
    types: tuple[str, ...] = field(converter=_names)
    names: str
    version: Literal["active", "inactive"]
    class_includes: bool
    transport: str = ""
    objects: tuple[ObjectRef, ...] = ()

    def __attrs_post_init__(self) -> None:
        if not all(isinstance(each, ObjectRef) for each in self.objects):
            raise TypeError('`objects` takes references, such as ObjectRef("CLAS", "ZCL_ORDER").')
        given = sum(map(bool, (self.packages, self.transport, self.objects)))
        if not given:
            raise InvalidInput("No package is named.", hint="Give packages, transport or objects.")
        if given > 1:
            raise InvalidInput("Give only one of packages, transport and objects.")
        if self.version not in {"active", "inactive"}:
            raise InvalidInput(f"The version is active or inactive, not {self.version!r}.")


@frozen(kw_only=True)
class Limits:
    """Where a scan starts, and what ends it. Times are in seconds."""

    start_at: int
    max_objects: int
    max_hits_per_object: int
    max_hits: int
    time_budget: float | None
    timeout: float | None

    def __attrs_post_init__(self) -> None:
        if self.start_at < 0:
            raise InvalidInput(f"start_at counts from 0, so it cannot be {self.start_at}.")
        if self.time_budget is not None and self.time_budget <= 0:
            raise InvalidInput(f"{spelled('search.scan.time_budget')} must be above 0.")
        for name in ("max_objects", "max_hits_per_object", "max_hits", "timeout"):
            if (value := getattr(self, name)) is not None and value <= 0:
                raise InvalidInput(f"{name} must be above 0.")


@frozen(kw_only=True)
class ScannedObject:
    """An object with all its source units. If `capped`, it has more hits than these."""

    ref: ObjectRef
    package: str
    """Empty for an object that was named, or is in a transport."""
    hits: tuple[LineHit, ...]
    capped: bool
    errors: tuple[str, ...]
    """One line per unit that could not be read, and so may hold more hits."""


@frozen(kw_only=True)
class ScanResult:
    """What a scan found, and what it did not cover."""

    objects: tuple[ScannedObject, ...]
    """All that were scanned, in order, with hits or without."""
    total_targets: int | None
    """How many objects there are to scan. None if the time budget ended before that was known."""
    next_start_at: int | None
    """The `start_at` with which to go on. None if the scan reached its last object."""
    truncated: frozenset[Truncation]
    """The reasons why there may be more hits. Empty if no limit or error cut the scan short."""
    problems: tuple[str, ...]
    """Packages that could not be listed, masks without a match, an error that ended the scan."""
    hits_by_query: Mapping[str, int] = field(factory=dict)
    """How many of the `hits` each query has. One line can count for several."""
    skipped_types: Mapping[str, int] = field(factory=dict)
    """By type, how many objects have source, and were left out for their type."""
    unsearchable_types: Mapping[str, int] = field(factory=dict)
    """By type, how many objects in the packages have no source that a scan can read."""

    @property
    def hits(self) -> list[LineHit]:
        return [hit for each in self.objects for hit in each.hits]

    @property
    def unreadable(self) -> list[ScannedObject]:
        """The objects with a part that could not be read."""
        return [each for each in self.objects if each.errors]

    @property
    def no_hits(self) -> list[ScannedObject]:
        """The objects that were read in full, and have no matching line."""
        return [each for each in self.objects if not (each.hits or each.errors)]

    @property
    def read_nothing(self) -> bool:
        """Reading failed throughout, so that the lack of hits says nothing."""
        failed = self.unreadable if self.objects else self.problems
        return bool(failed) and not (self.hits or self.no_hits)
