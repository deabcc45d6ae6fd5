"""The period that a caller names for a list."""

import re
from datetime import date, datetime, time

from adt_core.errors import InvalidInput

TimeBound = str | date | None
"""A day or a time, also as `YYYYMMDD`, `YYYYMMDDhhmmss` or ISO 8601. None is open."""

_DAY = re.compile(r"\d{8}|\d{4}-\d\d-\d\d")


def period(since: TimeBound, until: TimeBound) -> tuple[datetime | None, datetime | None]:
    """Its first and its last second. A day counts whole."""
    first, last = _bound(since, time.min), _bound(until, time(23, 59, 59))
    if first and last and bool(first.tzinfo) == bool(last.tzinfo) and first > last:
        raise InvalidInput(f"The period starts at {first}, after its end at {last}.")
    return first, last


def _bound(given: TimeBound, of_day: time) -> datetime | None:
    if isinstance(given, str):
        text = re.sub(r"^(\d{8})(\d{6})$", r"\1T\2", given.strip().upper())
        kind = date if _DAY.fullmatch(text) else datetime
        try:
            given = kind.fromisoformat(text) if text else None
        except ValueError:
            raise InvalidInput(
                f"{text[:60]!r} is not a date or a time.",
                hint="Give YYYYMMDD, YYYYMMDDhhmmss, or ISO 8601 such as 2026-03-28T20:00:00Z.",
            ) from None
    if given is None:
        return None
    bound = given if isinstance(given, datetime) else datetime.combine(given, of_day)
    # An open end such as 99991231 must leave room for a shift between zones.
    return bound.replace(year=min(max(bound.year, 1904), 8996))  # Both are leap years.
