"""Finding users, and the requests of an object."""

import re
from contextlib import suppress

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.system import own_identity
from adt_core.errors import (
    AdtError,
    InvalidInput,
    LogonFailed,
    NotFound,
    SapError,
    UnexpectedReply,
)
from adt_core.objects.refs import ObjectRef
from adt_core.ops import transports, users
from adt_core.ops.transport_check import RequestHeader, transport_check
from adt_core.services.transports._diff import read_feeds

_MAX_RELATED = 50
_ONLY_VERSIONS = "Of its earlier requests, only those that left a version are listed."


@frozen(kw_only=True)
class RelatedRequest:
    """A request that holds an object or carried a version of it. What is unknown is empty."""

    number: str
    description: str = ""
    owner: str = ""
    status: str = ""


@frozen(kw_only=True)
class ObjectHistory:
    """The requests of one object."""

    ref: ObjectRef
    holders: tuple[RequestHeader, ...]
    """The open requests that hold the object, or parts of it."""
    related: tuple[RelatedRequest, ...]
    """The holders, then the requests of earlier versions, newest first."""
    candidates: tuple[RequestHeader, ...]
    """The open requests that a change could go into."""
    notes: tuple[str, ...] = ()


async def user_name(ctx: ServiceContext, name: str | None = None) -> str:
    """The checked name, or the caller's own."""
    if not (name and name.strip()):
        own = await ctx.known_user()
        return own if re.fullmatch(r"[^@\s]{1,12}", own) else (await own_identity(ctx)).user
    if not re.fullmatch(r"[^\s*]{1,12}", name.strip()):
        raise InvalidInput(f"{name!r} is not an SAP user name, which has up to 12 characters.")
    return name.strip().upper()


async def require_user(ctx: ServiceContext, name: str) -> None:
    """Refuse a name that neither the lookup nor the search knows. In doubt, the change decides."""
    if name == await ctx.user():
        return
    try:
        with suppress(NotFound):
            if name in await ctx.executor.run(users.read_user(name)):
                return
        found = await ctx.executor.run(users.search_users(f"{name[:3]}*"))
    except LogonFailed:
        raise
    except (SapError, UnexpectedReply):
        return
    if name not in found and len(found) < users.MAX_FOUND:
        alike = [f"{key} ({full})" for key, full in found.items() if key.startswith(name[:3])]
        raise NotFound(
            f"There is no user {name}. Nothing was changed.",
            hint=f"Similar: {', '.join(alike[:10])}." if alike else "Look the name up in SU01D.",
        )


async def history(ctx: ServiceContext, ref: ObjectRef) -> ObjectHistory:
    check = await ctx.executor.run(transport_check(ref))
    feeds, gaps = await read_feeds(ctx, [ref])
    if not (feeds or check.package or check.holders):
        raise NotFound(f"SAP knows no {ref}. {' '.join(check.refusals)}".strip())
    related = {
        x.number: RelatedRequest(
            number=x.number, description=x.description, owner=x.owner, status="D"
        )
        for x in check.holders
    }
    tasks = {task for holder in check.holders for task in holder.tasks}
    versions = sorted(
        (each for feed in feeds.values() for each in feed if each.transport),
        key=lambda each: each.timestamp,
        reverse=True,
    )
    for each in versions:
        if each.transport not in tasks:
            known = RelatedRequest(number=each.transport, description=each.title)
            related.setdefault(each.transport, known)
    bare = [number for number, each in related.items() if not each.status][:_MAX_RELATED]
    lookups = {number: transports.read_request(number) for number in bare}
    results = await ctx.executor.batch(lookups.values())
    for number, op in lookups.items():
        if not isinstance(read := results.get(op), AdtError):
            related[number] = RelatedRequest(
                number=number, description=read.description, owner=read.owner, status=read.status
            )
    return ObjectHistory(
        ref=ref,
        holders=check.holders,
        related=tuple(related.values()),
        candidates=check.candidates,
        notes=(
            *check.refusals,
            *(f"No earlier requests are known of {gap}" for gap in gaps),
            *([_ONLY_VERSIONS] if feeds else []),
        ),
    )
