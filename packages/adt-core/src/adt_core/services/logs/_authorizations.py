"""The authorization trace (STUSERTRACE). ADT has no resource for it, so its table is read."""

from datetime import UTC, datetime

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.table_reads import lookup, newest
from adt_core.abap.sql import Filter

_POSITIONS = "1234567890"
_COLUMNS = ("USERNAME", "NAME", "TYPE", "OBJECT", "RC", "ABAPPROG", "ABAPLINE", "FIRSTCALL")


@frozen(kw_only=True)
class AuthorizationCheck:
    """One distinct check. SAP stores it once, however often it is repeated."""

    user: str
    application: str
    object: str
    result: int
    """The return code of AUTHORITY-CHECK. 0 is passed."""
    fields: dict[str, str]
    program: str
    """The include in which the check stands."""
    line: int | None
    first_seen: datetime | None


async def read_checks(
    ctx: ServiceContext, filters: list[Filter], limit: int
) -> tuple[list[AuthorizationCheck], bool]:
    """The newest checks, and whether there are more."""
    columns = (*_COLUMNS, *(f"FIELD{each}" for each in _POSITIONS))
    table = await newest(ctx, "SUAUTHVALTRC", columns, filters, by="FIRSTCALL", max_rows=limit)
    objects = sorted({row["OBJECT"] for row in table.texts})
    named = ("OBJCT", *(f"FIEL{each}" for each in _POSITIONS))
    names = {
        row["OBJCT"]: row for row in (await lookup(ctx, "TOBJ", named, {"OBJCT": objects})).texts
    }
    return [_check(row, names.get(row["OBJECT"], {})) for row in table.texts], table.truncated


def _check(row: dict[str, str], names: dict[str, str]) -> AuthorizationCheck:
    line = row["ABAPLINE"].strip()
    return AuthorizationCheck(
        user=row["USERNAME"],
        application=row["NAME"] or row["TYPE"],
        object=row["OBJECT"],
        result=int(row["RC"].strip() or 0),
        fields={
            names.get(f"FIEL{each}") or f"FIELD{each}": row[f"FIELD{each}"]
            for each in _POSITIONS
            if row[f"FIELD{each}"]
        },
        program=row["ABAPPROG"],
        line=int(line) or None if line.isdecimal() else None,
        first_seen=_time(row["FIRSTCALL"]),
    )


def _time(stamp: str) -> datetime | None:
    try:
        return datetime.strptime(stamp.strip()[:14], "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    except ValueError:
        return None
