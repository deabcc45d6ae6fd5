"""Places in code and times, as the actions on dumps, traces and the debugger show them."""

from datetime import UTC, datetime

from adt_core.objects.refs import Location
from adt_core.objects.types import MAIN
from adt_mcp.render import filled


def utc(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def place(location: Location, program: str) -> str:
    """An object and line as SAPRead takes them, or else the name of the program."""
    if location.ref is None:
        return program
    group = f" of group {location.ref.group}" if location.ref.group else ""
    line = f" line {location.line}" if location.line else ""
    return f"{location.ref.label(location.part)}{group}{line}"


def position(location: Location) -> dict[str, object]:
    """A place as members of a JSON object. Lines and columns count from 1."""
    return filled(
        object=location.ref and str(location.ref),
        include=location.part != MAIN and location.part,
        line=location.line,
        column=location.column is not None and location.column + 1,
    )
