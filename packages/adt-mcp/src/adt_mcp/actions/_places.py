"""Places in code and times, as the actions on dumps, traces and the debugger show them."""

from datetime import UTC, datetime

from adt_core.objects.refs import Location


def utc(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def place(location: Location, program: str) -> str:
    """An object and line as SAPRead takes them, or else the name of the program."""
    if location.ref is None:
        return program
    group = f" of group {location.ref.group}" if location.ref.group else ""
    line = f" line {location.line}" if location.line else ""
    return f"{location.ref.label(location.part)}{group}{line}"
