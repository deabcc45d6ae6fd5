"""Listing requests, also where SAP's own list may hide some."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from adt_core._context.base import ServiceContext
from adt_core._repository.system import release
from adt_core._repository.table_reads import data_or_sql, lookup
from adt_core.errors import (
    InvalidInput,
    LimitExceeded,
    LogonFailed,
    NotAuthorized,
    NotFound,
    Refused,
    SapError,
    UnexpectedReply,
    Unsupported,
)
from adt_core.ops import transports
from adt_core.ops.transports import TransportRequest
from adt_core.services.transports._finding import user_name

RELEASED_DAYS = 90

_STATUSES = {"D": "D", "MODIFIABLE": "D", "R": "R", "RELEASED": "R", "*": "DR", "ALL": "DR"}
_MAX_ROWS = 500
_DOUBT = (
    "This list may be incomplete: systems like this one are reported to hide requests from it."
    " Only saved searches were added, and table E070 could not confirm it."
    " Look in SE09 or Eclipse before you create a request."
)


class RequestList(tuple[TransportRequest, ...]):  # noqa: SLOT001 - A tuple can have no slots.
    """Requests, newest first."""

    doubt = ""
    """Why some may be missing. Empty if the list is known to be whole."""


async def requests(
    ctx: ServiceContext, user: str | None, status: str = "D", days: int = RELEASED_DAYS
) -> RequestList:
    wanted = _STATUSES.get(status.strip().upper())
    if wanted is None:
        raise InvalidInput(f"The status is D (modifiable), R (released) or *, not {status!r}.")
    if not 1 <= days <= 36500:
        raise InvalidInput(f"The number of days is 1 to 36500, not {days}.")
    name = (user or "").strip() or None  # SAP knows the caller, also behind an alias.
    if name not in {None, "*"}:
        name = await user_name(ctx, name)
    today = datetime.now(UTC).date()
    first = today - timedelta(days)
    window = (first, today + timedelta(1))  # The system's clock can be a day ahead.
    op = transports.list_requests(name, wanted, window if "R" in wanted else None)
    found = _kept(await ctx.executor.run(op), wanted)
    is_answered = any(not x.is_released for x in found) if "D" in wanted else bool(found)
    if is_answered or await _lists_reliably(ctx):
        return found
    name = name or await user_name(ctx)
    from_table = await _from_table(ctx, name) if "D" in wanted else None
    if from_table is not None and (found or wanted == "D"):
        return _kept([*found, *from_table], wanted)
    saved = await _from_saved_searches(ctx, name, first)
    found = _kept([*saved, *found, *(from_table or ())], wanted)
    found.doubt = _DOUBT
    return found


def _kept(found: Iterable[TransportRequest], wanted: str) -> RequestList:
    """Those of the wanted status, newest first. Some systems ignore the status filter."""
    kept = {x.number: x for x in found if ("R" if x.is_released else "D") in wanted}
    return RequestList(kept[number] for number in sorted(kept, reverse=True))


async def _lists_reliably(ctx: ServiceContext) -> bool:
    """Whether other clients have seen this release list modifiable requests when asked for them."""
    found = await release(ctx)
    return not found.is_cloud and (found.number == 750 or (found.number or 0) >= 757)


async def _from_table(ctx: ServiceContext, user: str) -> list[TransportRequest] | None:
    """The modifiable requests that the user owns or has a task in. None if E070 does not tell."""
    where = {"TRSTATUS": ["D", "L"], "TRFUNCTION": list("KWTSRQX")}
    where |= {} if user == "*" else {"AS4USER": [user]}
    columns, effect = ["TRKORR", "STRKORR"], data_or_sql(ctx)
    if not ctx.executor.allows(effect):
        return None
    try:
        table = await lookup(ctx, "E070", columns, where, max_rows=_MAX_ROWS, effect=effect)
        if table.truncated:
            return None
        numbers = {parent.strip() or own.strip() for own, parent in table.cells}
        reads = [transports.read_request(number) for number in sorted(numbers)]
        results = await ctx.executor.batch(reads)
        return [results[op] for op in reads if not isinstance(results.get(op), NotFound)]
    except LogonFailed:
        raise
    except (LimitExceeded, Refused, SapError, UnexpectedReply):
        return None


async def _from_saved_searches(
    ctx: ServiceContext, user: str, first: date
) -> list[TransportRequest]:
    """What the user's saved searches find. None is created: that would be a change on SAP."""
    found: list[TransportRequest] = []
    with suppress(NotFound, Unsupported, NotAuthorized):
        for search in await ctx.executor.run(transports.saved_searches()):
            found += await ctx.executor.run(transports.list_saved(search))
    return [
        each
        for each in found
        if user in {"*", each.owner, *(task.owner for task in each.tasks)}
        if not (each.is_released and each.changed_at and each.changed_at.date() < first)
    ]
