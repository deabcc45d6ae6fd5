"""The state of the objects in a request."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import packages
from adt_core._repository.scope import Skipped, objects_in
from adt_core.errors import AdtError, NoSourceYet, NotFound, Unsupported
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops.activation import inactive_objects
from adt_core.ops.metadata import read_info
from adt_core.ops.transports import TransportRequest


@frozen
class Contents:
    """A request's objects that exist, those left out, and a line for each with a draft."""

    refs: tuple[ObjectRef, ...]
    skipped: tuple[Skipped, ...]
    inactive: tuple[str, ...]
    deleted: tuple[ObjectRef, ...]
    packages: Mapping[ObjectRef, str]
    """The package of each object that exists, and of each member of a function group."""


def is_carried(request: TransportRequest, ref: ObjectRef) -> bool:
    """Whether the request has an entry for the object, for a part of it, or for its whole group."""
    names = {(ref.type.name, ref.name), (ref.type.directory_type, ref.name)}
    if ref.group:
        names.add((types.PROGRAM.name, ref.name))
    return any(
        each.main in names or (each.pgmid == "R3TR" and each.main == ("FUGR", ref.group))
        for each in request.entries
    )


async def with_members(ctx: ServiceContext, refs: Sequence[ObjectRef]) -> list[ObjectRef]:
    """The objects, and the modules and includes of the function groups among them."""
    found = list(refs)
    for group, members in (await packages.members_of(ctx, refs)).items():
        if not isinstance(members, AdtError):
            found += (each for each in members if _belongs(each, group))
        elif not isinstance(members, NotFound):
            raise members
    return list(dict.fromkeys(found))


def _belongs(member: ObjectRef, group: ObjectRef) -> bool:
    """Whether it is the group's own. A group also lists includes that it only uses."""
    return member.type is types.FUNCTION or member.name.startswith(group.generated("L"))


async def inspect(ctx: ServiceContext, request: TransportRequest, number: str) -> Contents:
    """Read the state of each object, since SAP's inactive list has only the caller's drafts."""
    scope = await objects_in(ctx, transport=number, request=request)
    lookups = {ref: read_info(ref) for ref in await with_members(ctx, scope.refs)}
    listing = inactive_objects()
    results = await ctx.executor.batch([listing, *lookups.values()])
    holder = request.task(number) or request
    names = {entry.main for entry in holder.entries}
    inactive = {
        str(draft.ref or f"{draft.type} {draft.name}"): draft.user
        for draft in results[listing]
        if number in {draft.task, draft.transport}
        or draft.ref in lookups
        or (draft.type[:4], draft.name) in names
    }
    deleted, unserved, homes = [], [], {}
    for ref, op in lookups.items():
        info = results.get(op)
        if isinstance(info, NoSourceYet):
            inactive.setdefault(str(ref), "")
        elif isinstance(info, NotFound):
            deleted.append(ref)
        elif isinstance(info, Unsupported):
            unserved.append(ref)
        elif isinstance(info, AdtError):
            info.add_note(f"So it is unknown whether {ref} is active.")
            raise info
        else:
            homes[ref] = info.package
            if not info.is_active:
                authors = sorted({*info.drafts_of_others("").values()})
                inactive.setdefault(str(ref), ", ".join(authors))
    unread = (Skipped(str(ref), "this release does not serve its type") for ref in unserved)
    return Contents(
        tuple(ref for ref in scope.refs if ref not in {*deleted, *unserved}),
        (*scope.skipped, *unread),
        tuple(
            f"{name} is inactive" + (f" (draft by {user})" if user else "")
            for name, user in inactive.items()
        ),
        tuple(deleted),
        homes,
    )
