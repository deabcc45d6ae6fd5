"""Selecting dumps from the feed, which has no total and ignores what it does not know."""

import re
from datetime import UTC, datetime, timedelta

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.system import release
from adt_core._util.progress import report
from adt_core.ops import dumps as ops
from adt_core.ops.dumps import DumpEntry
from adt_core.ops.periods import TimeBound, period
from adt_core.policy import matches

_MAX_PAGES = 10
_LAST_WITH_ONE_DAY = 750
WIDEST_ZONE = timedelta(hours=14)


@frozen
class DumpFilter:
    """Masks, and a period. A time without a zone is by the system's clock."""

    user: str
    error: str
    program: str
    host: str
    since: datetime | None
    until: datetime | None

    def admits(self, dump: DumpEntry) -> bool:
        owner = re.sub(r"=*CP$" if len(dump.program) == 32 else r"(^|(?<=/))SAPL", "", dump.program)
        fields = (
            (self.user, [dump.user]),
            (self.error, [dump.error]),
            (self.program, [dump.program, owner]),
            (self.host, [dump.host, dump.host.rsplit("_", 2)[0]]),
        )
        return (
            all(not mask or any(matches(x, [mask]) for x in values) for mask, values in fields)
            and not (self.since and _time_comparable_with(self.since, dump) < self.since)
            and not (self.until and _time_comparable_with(self.until, dump) > self.until)
        )


def _time_comparable_with(bound: datetime, dump: DumpEntry) -> datetime:
    """The dump's time in UTC if the bound has a zone, and else by the system's clock."""
    return dump.time if bound.tzinfo else dump.system_time


def make_filter(*masks: str | None, since: TimeBound, until: TimeBound) -> DumpFilter:
    user, error, program, host = ((mask or "").strip() for mask in masks)
    return DumpFilter(user, error, program, host, *period(since, until))


def _for_sap(bound: datetime | None, margin: timedelta) -> datetime | None:
    """A bound widened by `margin`, as SAP may filter by UTC or by its own, unknown zone."""
    if bound is None:
        return None
    return (bound.astimezone(UTC).replace(tzinfo=None) if bound.tzinfo else bound) + margin


def _clocks(dump: DumpEntry) -> dict[str, datetime]:
    return {"system": dump.system_time, "UTC": dump.time.astimezone(UTC).replace(tzinfo=None)}


async def select(
    ctx: ServiceContext, wanted: DumpFilter, enough: int | None
) -> tuple[list[DumpEntry], str]:
    """Page back until `enough` match. Gives them newest first, and why some may be missing."""
    masks = {"user": wanted.user, "runtimeError": wanted.error}
    conditions = [ops.condition(name, mask) for name, mask in masks.items() if mask]
    since, until = _for_sap(wanted.since, -WIDEST_ZONE), _for_sap(wanted.until, WIDEST_ZONE)
    is_filtered_here = wanted.program or wanted.host or "*" in wanted.user
    top = ops.PAGE if is_filtered_here else min(enough or ops.PAGE, ops.PAGE)
    seen: dict[str, DumpEntry] = {}
    gaps: list[str] = []
    clocks = ["system", "UTC"]
    for _ in range(_MAX_PAGES):
        items = await ctx.executor.run(ops.feed(top, conditions, since, until))
        page = {item.entry.id: item.entry for item in items}
        stuck = page.keys() <= seen.keys()
        seen |= page
        found = [dump for dump in seen.values() if wanted.admits(dump)]
        if len(page) < top or (enough and len(found) >= enough):
            break
        last = min(page.values(), key=lambda dump: dump.time)
        if wanted.since and _time_comparable_with(wanted.since, last) < wanted.since:
            break
        # A clock by which a dump lies after the bound is not the one that SAP filters by.
        clocks = [
            x for x in clocks if not until or all(_clocks(d)[x] <= until for d in page.values())
        ]
        if not clocks:
            gaps.append(
                f"SAP does not page back beyond {last.system_time}, so older dumps were not read."
            )
            break
        oldest = max(_clocks(last)[clock] for clock in clocks)
        if stuck := stuck and oldest == until:
            gaps.append(f"Of the dumps at {last.system_time}, SAP hands out only {top}.")
        until, top = oldest - timedelta(seconds=stuck), ops.PAGE
        report(f"Read {len(seen)} dumps")
    else:
        back = min(dump.system_time for dump in seen.values())
        gaps.append(f"Only the {len(seen)} dumps back to {back} were read: end the period there.")
    if not (enough and len(found) >= enough):
        gaps += await _beyond_the_feed(ctx, wanted.since or wanted.until)
    return sorted(found, key=lambda dump: (dump.time, dump.id), reverse=True), " ".join(gaps)


async def _beyond_the_feed(ctx: ServiceContext, earliest: datetime | None) -> list[str]:
    """A warning if the period starts before the days that SAP's feed silently cuts it to."""
    if earliest is None:
        return []
    age = _now() - (earliest if earliest.tzinfo else earliest.replace(tzinfo=UTC))
    if age <= timedelta(hours=24):
        return []
    if ((await release(ctx)).number or _LAST_WITH_ONE_DAY + 1) <= _LAST_WITH_ONE_DAY:
        covered = "about the last 24 hours on this release"
    elif earliest.date() < (first := _now().date() - timedelta(days=7)):
        covered = f"today and the seven days before, from {first} on"
    else:
        return []
    return [f"The period was NOT READ WHOLE: SAP lists only {covered}. ST22 has older dumps."]


def _now() -> datetime:
    return datetime.now(UTC)
