"""Replacing a text or a pattern in the lines that a scan finds."""

import re
from collections.abc import Iterator
from itertools import accumulate

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import resolve
from adt_core._util.spelling import spelled
from adt_core.abap.grep import TIME_LIMIT, matching_lines
from adt_core.abap.names import Splice
from adt_core.errors import InvalidInput, LimitExceeded
from adt_core.objects.refs import ObjectRef
from adt_core.services.refactor import _sources
from adt_core.services.refactor._plan import RefactoringPlan, mention_at, zones_of
from adt_core.services.search import ScanResult


@frozen(kw_only=True)
class Replacement:
    """What to look for in each line, and what takes its place."""

    query: str
    new: str
    is_regex: bool
    is_case_sensitive: bool
    is_everywhere: bool

    def __attrs_post_init__(self) -> None:
        if self.is_regex and re.search(r"\$\{?\d", self.new):
            raise InvalidInput(r"A group is written as \1 in the replacement, not as $1.")

    def splices(self, text: str) -> Iterator[Splice]:
        import regex

        pattern = self.query if self.is_regex else regex.escape(self.query)
        lines = text.split("\n")
        starts = [0, *accumulate(len(line) + 1 for line in lines)]
        flags = 0 if self.is_case_sensitive else regex.IGNORECASE
        try:
            for number in matching_lines(pattern, lines, case_sensitive=self.is_case_sensitive):
                start = starts[number - 1]
                for found in regex.finditer(pattern, lines[number - 1], flags, timeout=TIME_LIMIT):
                    if not found[0]:
                        raise InvalidInput(f"{self.query!r} matches where there is no text.")
                    new = found.expand(self.new) if self.is_regex else self.new
                    yield start + found.start(), start + found.end(), new
        except (regex.error, IndexError) as error:
            raise InvalidInput(f"The replacement does not fit the pattern: {error}.") from None
        except TimeoutError:
            raise LimitExceeded(f"The pattern ran over the limit of {TIME_LIMIT} s.") from None


async def _with_hits(ctx: ServiceContext, scan: ScanResult) -> list[ObjectRef]:
    """The objects that have hits, provided that the scan has covered its scope."""
    gaps = [*scan.problems, *(error for each in scan.unreadable for error in each.errors)]
    if scan.truncated:
        gaps.append("The scope is too large for one change.")
    if gaps:
        raise InvalidInput(
            "\n".join(["Not all of the scope was searched, so nothing was written.", *gaps[:10]]),
            hint="Narrow the scope.",
        )
    refs = []
    for each in scan.objects:
        for kind, name in dict.fromkeys((hit.type, hit.name) for hit in each.hits):
            is_own = (kind, name) == (each.ref.type.name, each.ref.name)
            refs.append(each.ref if is_own else await resolve.for_reading(ctx, kind, name, None))
    return refs


async def plan_replacement(
    ctx: ServiceContext, scan: ScanResult, wanted: Replacement
) -> RefactoringPlan:
    refs = await _with_hits(ctx, scan)
    plan = RefactoringPlan(f"Replace {wanted.query!r} with {wanted.new!r}")
    for part, text in (await _sources.texts_of(ctx, refs)).items():
        zones, splices = zones_of(part[0], text), []
        for splice in wanted.splices(text):
            if (zone := zones.of(*splice[:2])) == "code" or wanted.is_everywhere:
                splices.append(splice)
            else:
                plan.mentions.append(mention_at(part, text, splice[0], zone))
        plan.change(part, text, splices)
    if not (plan.texts or plan.mentions):
        raise InvalidInput(
            f"There is nothing to replace: {len(scan.objects)} objects were searched for"
            f" {wanted.query!r}."
        )
    if plan.mentions:
        everywhere = spelled("refactor.replace_all.everywhere", value=True)
        plan.notes.append(f"{everywhere} also replaces in literals and comments.")
    if others := {**scan.skipped_types, **scan.unsearchable_types}:
        counts = ", ".join(f"{count} {kind}" for kind, count in others.items())
        plan.notes.append(f"Not searched, for their type: {counts}.")
    if groups := {each.ref for each in scan.objects if each.ref.type.has_members}:
        drafts = await _sources.drafted(ctx)
        if unread := [str(ref) for ref in drafts if ref.container in groups and ref not in refs]:
            plan.notes.append(
                f"Searched in the active version, not in your draft: {', '.join(unread)}."
            )
    return plan
