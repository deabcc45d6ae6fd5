"""The page of the audit log."""

import asyncio
from datetime import date
from typing import get_args

from starlette.responses import Response

from adt_core.errors import InvalidInput
from adt_core.services.audit import AuditFilter, Outcome
from adt_mcp._team.admin.visit import Visit


async def overview(visit: Visit) -> Response:
    texts = {key: visit.param(key) for key in ("name", "text", "system", "caller", "outcome")}
    days = {key: visit.param(key) for key in ("since", "until")}
    wanted = AuditFilter(since=_day(days["since"]), until=_day(days["until"]), **texts)
    before = int(offset[:20]) if (offset := visit.param("before")).isdecimal() else None
    trail = visit.admin.trail
    return visit.page(
        "audit",
        found=await asyncio.to_thread(trail.page, wanted, before=before) if trail else None,
        asked=texts | days,
        is_newest=before is None,
        systems=list(visit.hub.config.systems),
        callers=await visit.admin.callers(),
        outcomes=get_args(Outcome),
    )


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise InvalidInput(f"A day is written like 2026-01-31, not {text!r}.") from None
