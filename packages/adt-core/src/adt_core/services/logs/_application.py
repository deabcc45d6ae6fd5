"""Application logs (SLG1). Their messages are compressed, so SAP's own service reads them."""

from typing import Any

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.table_reads import newest
from adt_core.abap.sql import Filter
from adt_core.errors import InvalidInput, NotFound, UnexpectedReply, Unsupported
from adt_core.ops.odata import calls
from adt_core.ops.odata.urls import ODataUrl, literal
from adt_core.wire.http import Pairs

_SERVICE = "/sap/opu/odata/sap/APL_LOG_MANAGEMENT_SRV"
_LOGS = "ApplicationLogOverviewSet"
_TABLES = ("BALHDR", "BALDAT")
_COLUMNS = ("LOGNUMBER", "OBJECT", "SUBOBJECT", "EXTNUMBER", "ALDATE", "ALTIME", "ALUSER")
_DIGITS = 20
_FAILURES = "Type eq 'E' or Type eq 'A' or Type eq 'X'"


@frozen(kw_only=True)
class LogHeader:
    """An application log."""

    number: str
    object: str
    subobject: str
    external_number: str
    user: str
    created_at: str
    """In ISO 8601. In a list it has no zone, and is by the system's clock."""


@frozen(kw_only=True)
class LogMessage:
    """A message of an application log, in the logon language."""

    number: str
    type: str
    """S, I, W, E, A or X."""
    text: str
    time: str


@frozen(kw_only=True)
class ApplicationLog:
    """An application log with some of its messages."""

    header: LogHeader
    messages: tuple[LogMessage, ...]
    total: int | None
    """How many messages the log has, of all types."""
    truncated: bool


async def list_logs(
    ctx: ServiceContext, filters: list[Filter], limit: int
) -> tuple[list[LogHeader], bool]:
    table = await newest(ctx, "BALHDR", _COLUMNS, filters, by="LOGNUMBER", max_rows=limit)
    headers = [
        LogHeader(
            number=str(row["LOGNUMBER"]),
            object=str(row["OBJECT"]),
            subobject=str(row["SUBOBJECT"]),
            external_number=str(row["EXTNUMBER"]),
            user=str(row["ALUSER"]),
            created_at=f"{row['ALDATE']!s}T{row['ALTIME']!s}" if row["ALDATE"] else "",
        )
        for row in table
    ]
    return headers, table.truncated


async def read_log(
    ctx: ServiceContext, number: str, limit: int, offset: int, *, only_failures: bool
) -> ApplicationLog:
    digits = number.strip()
    if not (digits.isascii() and digits.isdecimal() and len(digits) <= _DIGITS):
        raise InvalidInput(f"The number of a log has up to 20 digits, unlike {number[:60]!r}.")
    if offset < 0:
        raise InvalidInput(f"The offset is 0 or more, not {offset}.")
    ctx, digits = ctx.workflow(), digits.zfill(_DIGITS)
    found = await _rows(ctx, (_LOGS,), (("$filter", f"LogNumber eq '{digits}'"), ("$top", "2")))
    head = next((row for row in found.rows if _text(row, "LogNumber") == digits), None)
    if head is None:
        raise NotFound(
            f"SAP shows no application log {digits}.",
            hint="That does not prove its absence: the user may lack S_APPL_LOG for it.",
        )
    options = (("$top", str(limit + 1)), ("$skip", str(offset)))
    page = await _rows(
        ctx,
        (f"{_LOGS}({literal(_text(head, 'LogHandle'))})", "ApplicationLogMessageSet"),
        (*options, ("$filter", _FAILURES)) if only_failures else options,
    )
    total = str(head.get("MessageTotalCount", "")).strip()
    return ApplicationLog(
        header=LogHeader(
            number=digits,
            object=str(head.get("Object") or ""),
            subobject=str(head.get("SubObject") or ""),
            external_number=str(head.get("ExternalNumber") or ""),
            user="",
            created_at=str(head.get("CreatedAt") or ""),
        ),
        messages=tuple(
            LogMessage(
                number=_text(row, "MessageNumber"),
                type=_text(row, "Type"),
                text=_text(row, "Text"),
                time=str(row.get("Timestamp") or ""),
            )
            for row in page.rows[:limit]
        ),
        total=int(total) if total.isdecimal() else None,
        truncated=page.has_more or len(page.rows) > limit,
    )


async def _rows(ctx: ServiceContext, segments: tuple[str, ...], options: Pairs) -> calls.RowPage:
    url = ODataUrl(_SERVICE, segments, (*options, ("$format", "json")))
    try:
        return await ctx.executor.run(calls.rows(url, _TABLES, raw=False))
    except Unsupported as error:
        error.hint = (
            "The messages need the service APL_LOG_MANAGEMENT_SRV, which an administrator"
            " registers in /IWFND/MAINT_SERVICE. Transaction SLG1 shows them without it."
        )
        raise


def _text(row: dict[str, Any], name: str) -> str:
    if row.get(name) is None:
        raise UnexpectedReply(f"SAP's answer lacks {name}. It is: {str(row)[:600]}")
    return str(row[name])
