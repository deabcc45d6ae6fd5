"""What a change means for other objects: who uses what it deletes, removes or changes."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._repository.name_search import MAX_RESULTS
from adt_core._repository.offered import components
from adt_core._repository.packages import is_absent
from adt_core._repository.resolve import for_reading
from adt_core._repository.where_used import references
from adt_core._util.tasks import gather
from adt_core._util.wording import listed
from adt_core._write import table_data
from adt_core._write.model import ChangeResult
from adt_core.abap.extensions import bases_of
from adt_core.abap.names import occurrences
from adt_core.errors import AdtError, InvalidInput, Refused, SapError, UnexpectedReply
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, locate
from adt_core.objects.types import MAIN, Content
from adt_core.ops.metadata import read_info
from adt_core.ops.source import StoredText
from adt_core.ops.states import api_state

_MOST_LOOKUPS = 25
"""Of objects in one call, and of members in one object. Each is a where-used list."""


async def as_dry_run(
    ctx: ServiceContext, previews: Sequence[ChangeResult]
) -> tuple[ChangeResult, ...]:
    """The previews of changes that belong together, with all their consequences as notes."""
    results = [
        evolve(each, dry_run=True) for each in await with_users(ctx, previews, of_members=True)
    ]
    refs = [each.ref for each in results]
    for ref, what in table_data.by_table(await table_data.lost_by_changes(ctx, previews)).items():
        at = refs.index(ref if ref in refs else next(x for x in refs if x.type.shapes_tables))
        results[at] = evolve(results[at], loses_data=True).noted(table_data.forecast(ref, what))
    return tuple(results)


async def with_users(
    ctx: ServiceContext, changes: Sequence[ChangeResult], *, of_members: bool = False
) -> list[ChangeResult]:
    """The changes, with notes on who uses a deleted object, or also a changed public member."""
    gone = {str(change.ref) for change in changes if change.kind == "delete"}
    renamed = dict(pair for c in changes if of_members for pair in _renamed_elements(c))
    members = {c.ref: dict(_changed_members(c, renamed) if of_members else ()) for c in changes}
    due = [change.ref for change in changes if change.kind == "delete" or members[change.ref]]

    async def noted(change: ChangeResult) -> ChangeResult:
        ref = change.ref
        if ref in due[_MOST_LOOKUPS:]:
            return change.noted("Its users were not looked up, as so many objects change.")
        if change.kind == "delete":
            former = gone | await _letting_go(ctx, ref, changes)
            notes = await gather([_released(ctx, ref), users_of(ctx, ref, but=former)])
            return change.noted(*notes)
        return change.noted(*await _on_members(ctx, ref, members[ref], gone))

    return await gather(map(noted, changes))


async def users_of(
    ctx: ServiceContext, ref: ObjectRef, uri: str = "", *, but: Collection[str] = ()
) -> str:
    """A sentence on the other objects that use it, or its member at `uri`. Empty if none does."""
    try:
        found = await references(ctx, uri or ref.uri, limit=MAX_RESULTS, fresh=True)
    except AdtError as error:
        return f"Who uses it could not be found out: {error.message}"
    names = {
        str(locate(usage.uri).ref or f"{types.short_code(usage.type)} {usage.name}")
        for usage in found.usages
    }
    names -= {str(ref), *but}
    return f"It is used by {listed(names)}." if names else ""


async def _released(ctx: ServiceContext, ref: ObjectRef) -> str:
    """A note if it is a released API, whose users may be in other systems."""
    with suppress(SapError, UnexpectedReply):  # Old releases have no API states.
        if ref.type.has_api_state:
            state = await ctx.executor.run(api_state(ref.uri))
            if state.is_any_contract_released:
                return "IT IS A RELEASED API. Neither a copy nor an undo has that state."
    return ""


async def _letting_go(
    ctx: ServiceContext, ref: ObjectRef, changes: Sequence[ChangeResult]
) -> set[str]:
    """The objects that name `ref`, and after these changes do so in none of their parts."""

    def is_named(texts: Iterable[str]) -> bool:
        return any(any(occurrences(text, ref.name)) for text in texts)

    after = {
        change.ref: {part.part for part in change.parts}
        for change in changes
        if change.kind == "update"
        and is_named(part.before for part in change.parts)
        and not is_named(part.after for part in change.parts)
    }
    rest: list[sources.Key] = [
        (user, part, "inactive")
        for user, changed in after.items()
        for part in user.type.parts
        if part not in changed
    ]
    for (user, part, _), got in (await sources.fetch(ctx, rest)).items():
        if is_named([got.text]) if isinstance(got, StoredText) else not is_absent(part, got):
            after.pop(user, None)
    return set(map(str, after))


async def reaching_out(
    ctx: ServiceContext, changes: Sequence[ChangeResult]
) -> dict[ObjectRef, str]:
    """A note on each append or extension whose base is in a package that may not be changed."""
    own, notes = {change.ref.name for change in changes}, {}
    for change in changes:
        for base in _bases(change) - own:
            package = "an unknown package"
            with suppress(SapError, InvalidInput):
                ref = await for_reading(ctx, change.ref.type, base, None)
                package = (await ctx.executor.run(read_info(ref))).package
            try:
                ctx.executor.policy.check_package(package, base)
            except Refused:
                notes[change.ref] = f"It extends {base} in {package}, outside the allowed packages."
    return notes


def _bases(change: ChangeResult) -> set[str]:
    """What the new source extends."""
    is_ddl = change.ref.type.content is Content.DDL
    texts = [p.after for p in change.parts if is_ddl and p.part == MAIN and p.is_changed]
    return {name for text in texts for name in bases_of(text)}


def _renamed_elements(change: ChangeResult) -> Iterator[tuple[str, str]]:
    """The new and the old name of each CDS element that keeps its place and what it selects."""
    if change.kind == "update" and change.ref.type.content is Content.DDL:
        for part in (each for each in change.parts if each.part == MAIN):
            before, after = (components(change.ref, text) for text in (part.before, part.after))
            for old, new in zip(before, after, strict=False):
                if old not in after and new not in before and before[old] == after[new]:
                    yield new, old


def _changed_members(change: ChangeResult, renamed: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The name of each public member that does not stay as it is, and what happens to it.

    An element stays if it only follows a rename. `renamed` has the old names by the new ones.
    """
    former = renamed if change.ref.type.content is Content.DDL else {}

    def as_before(words: Iterable[str]) -> tuple[str, ...]:
        return tuple(re.sub(r"\w+", lambda x: former.get(x[0], x[0]), each) for each in words)

    for part in change.parts:
        if change.kind == "update" and part.part == MAIN and part.is_changed:
            after = components(change.ref, part.after)
            for name, old in components(change.ref, part.before).items():
                new = after.get(name)
                is_kept = (
                    new
                    and new.visibility == old.visibility
                    and (new.words == old.words or as_before(new.words) == old.words)
                )
                if old.visibility == "PUBLIC" and not is_kept:
                    yield name, "changed" if new else "removed"


async def _on_members(
    ctx: ServiceContext, ref: ObjectRef, members: dict[str, str], gone: Collection[str]
) -> list[str]:
    if not members:
        return []
    if not ref.type.is_object_oriented or len(members) > _MOST_LOOKUPS:
        users = await users_of(ctx, ref, but=gone)
        what = "the signature" if ref.type.has_signature else listed(members)
        return [users and f"This removes or changes {what} of {ref}. {users}"]
    # The where-used list knows the active source only.
    [active] = (await sources.fetch(ctx, [(ref, MAIN, "active")])).values()
    text = active.text if isinstance(active, StoredText) else ""
    declared = components(ref, text)

    async def note(name: str) -> str:
        uri = ""
        if name in declared and (start := declared[name].start) is not None:
            line, column = text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start) - 1
            uri = f"{ref.source_uri()}#start={line},{column}"
        elif text:
            return ""
        users = await users_of(ctx, ref, uri, but=gone)
        return f"The public {name} is {members[name]}. {users or 'SAP lists no other user.'}"

    return await gather(map(note, members))
