"""Renaming a repository object: a copy under the new name, edits to its users, and a deletion."""

import re
from collections.abc import Mapping

from adt_core._context.base import ServiceContext
from adt_core._repository import presence, resolve
from adt_core._repository.columns import is_table
from adt_core._util.spelling import spelled
from adt_core._write import authors
from adt_core._write.activation.scope import drafts_in
from adt_core._write.checks import language, program_type
from adt_core._write.new_object import NewObject
from adt_core._write.sets import ObjectRemoval
from adt_core.abap import cds
from adt_core.abap.names import Splice, declarations_of, occurrences, spelt_like, spliced
from adt_core.abap.rename import uses_in_abap, uses_in_cds
from adt_core.abap.text import is_template, source_hash
from adt_core.errors import AlreadyExists, InvalidInput, NotFound, Unsupported
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.ops import language_versions
from adt_core.ops.content import fields_part, read_content, read_text_pool
from adt_core.ops.documents.text_elements import read_pool_state
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.services.refactor import _sources
from adt_core.services.refactor._naming import checked_name
from adt_core.services.refactor._plan import Part, RefactoringPlan

RENAMABLE = (types.CLASS, types.INTERFACE, types.PROGRAM, types.DATA_DEFINITION)

_SQL_VIEW = re.compile(r"@AbapCatalog\W+sqlView(?:Append)?Name", re.IGNORECASE)


async def plan_rename(
    ctx: ServiceContext, ref: ObjectRef, new: str, *, deletes: bool
) -> RefactoringPlan:
    if ref.type not in RENAMABLE:
        kinds = ", ".join(row.name for row in RENAMABLE)
        raise InvalidInput(f"A {ref.type.label} cannot be renamed. These types can: {kinds}.")
    new = checked_name(new, ref.name, ref.type.max_name)
    info = await ctx.executor.run(read_info(ref))
    own = await _sources.own_texts(ctx, ref)
    await _require_free(ctx, ref, new.upper())
    await _require_copyable(ctx, info, own[ref, MAIN])
    await language.require_original(ctx, info, [fields_part(ref)])  # The copy takes its texts.
    users = await _sources.users_of(ctx, ref)
    if users.without_source:
        raise InvalidInput(
            f"{ref} is used by {', '.join(dict.fromkeys(users.without_source))}, which this cannot"
            " change. Nothing was written.",
            hint="Create a copy under the new name, point those at it, and use"
            f" {spelled('refactor.replace_all')} for the rest.",
        )

    plan, target = RefactoringPlan(f"Rename {ref} to {new.upper()}"), ObjectRef(ref.type, new)
    copy = {}
    for (_, part), text in own.items():
        splices = _splices(ref, ref, text, new)
        if part == MAIN or not is_template(text):
            copy[part] = spliced(text, splices)
            plan.places += len(splices)
            plan.mention((target, part), copy[part], ref.name)
    plan.others.append(await _copy(ctx, info, target, copy))
    drafts = await _sources.texts_of(ctx, await _sources.drafted(ctx))
    listed = await _sources.texts_of(ctx, users.with_source)
    _change_users(plan, ref, new, drafts | listed)
    if deletes and any(each.kind == "dynamic" for each in plan.mentions):
        plan.problem = f"{ref} is NOT DELETED: dynamic code names it. Change that, then delete it."
    elif deletes and (left := await _running_users(ctx, plan, ref, listed)):
        plan.problem = (
            f"{ref} is NOT DELETED: the active version of {', '.join(left)} uses it, unlike its"
            " draft. Delete it once that is activated."
        )
    elif deletes:
        plan.others.append(ObjectRemoval(ref, expected_hash=source_hash(own[ref, MAIN])))
    plan.notes += [*users.notes, *_notes(ref, users, deletes=deletes)]
    return plan


async def _running_users(
    ctx: ServiceContext, plan: RefactoringPlan, ref: ObjectRef, listed: Mapping[Part, str]
) -> list[str]:
    """The users that the plan leaves alone, although their active version names the object."""
    changed = {ref, *(user for user, _ in plan.texts)}
    active = await _sources.active_texts(ctx, [part for part in listed if part[0] not in changed])
    using = (
        p[0]
        for p, text in active.items()
        if text != listed[p] and _splices(ref, p[0], text, ref.name)
    )
    return [str(user) for user in dict.fromkeys(using)]


def _change_users(
    plan: RefactoringPlan, ref: ObjectRef, new: str, texts: Mapping[Part, str]
) -> None:
    for part, text in texts.items():
        user = part[0]
        if user == ref or not any(occurrences(text, ref.name)):
            continue
        splices = _splices(ref, user, text, new)
        is_abap = user.type.content is Content.ABAP
        if is_abap and splices and any(declarations_of(text, n) for n in (ref.name, new)):
            raise InvalidInput(
                f"{user.label(part[1])} declares a name of its own that is {ref.name} or"
                f" {new.upper()}, and hides the {ref.type.label}. Nothing was written.",
                hint=f"Rename that first, with {spelled('refactor.rename')}.",
            )
        plan.mention(part, plan.change(part, text, splices), ref.name)


def _splices(ref: ObjectRef, user: ObjectRef, text: str, new: str) -> list[Splice]:
    size = len(ref.name)
    if user.type.content is Content.ABAP:
        found = uses_in_abap(text, ref.name, is_program=ref.type.is_classic_program)
        return [(at, at + size, spelt_like(text[at : at + size], new)) for at in found]
    return [
        (
            at,
            at + size,
            spelt_like(text[at : at + size], new) + f" as {text[at : at + size]}" * keeps,
        )
        for at, keeps in uses_in_cds(text, ref.name)
    ]


async def _require_free(ctx: ServiceContext, ref: ObjectRef, new: str) -> None:
    for hit in await resolve.exact_hits(ctx, new):
        row = types.find_type(hit.type)
        if row and ref.type.is_global_type and row.is_global_type:
            raise AlreadyExists(f"The name {new} is taken by a {row.label}. Nothing was written.")


async def _require_copyable(ctx: ServiceContext, info: ObjectInfo, main: str) -> None:
    """Refuse an object that a copy of its texts would not stand in for."""
    ref, obstacle = info.ref, ""
    pools = await ctx.executor.run_each({ref: read_pool_state(ref)} if ref.type.text_pool else {})
    if others := await authors.others(ctx, ref, drafts_in(info, pools.get(ref))):
        names = ", ".join(sorted(set(others.values())))
        obstacle = f"has a draft by {names}, which must be activated or discarded first"
    elif any(occurrences(main, "sotr_conc")) and "CX_" in ref.name:
        obstacle = "has exception texts in the online text repository, which ADT cannot copy"
    elif ref.type.is_classic_program:
        obstacle = (
            "has screens or GUI statuses, which ADT cannot copy"
            * await _sources.has_screens(ctx, main)
        )
    elif ref.type.content is Content.DDL:
        if cds.parse(main).name.upper() != ref.name:
            obstacle = "defines or extends an entity of another name"
        elif is_table(main):
            obstacle = "is a table entity, whose rows the copy would not have"
        elif _SQL_VIEW.search(main):
            obstacle = "has a database view, whose name the copy cannot share"
        elif await presence.exists(ctx, ObjectRef(types.BEHAVIOR_DEFINITION, ref.name)):
            obstacle = "has a behavior definition, which is bound to its name"
    if obstacle:
        raise InvalidInput(f"{ref} cannot be renamed here: it {obstacle}. Nothing was written.")


async def _copy(
    ctx: ServiceContext, info: ObjectInfo, target: ObjectRef, texts: dict[str, str]
) -> NewObject:
    reads = read_text_pool(info.ref)
    properties = read_content(info.ref, fields_part(info.ref), "inactive")
    results = await ctx.executor.batch([properties, *reads.values()])
    program_type.require_executable(target, program_type.in_metadata(results[properties].body))
    return NewObject(
        type=target.type,
        name=target.name,
        source=texts.pop(MAIN),
        includes=texts,
        text_elements={
            category: results[op].text
            for category, op in reads.items()
            if not isinstance(results.get(op), NotFound | Unsupported)
        },
        description=info.description[: target.type.max_description],
        package=info.package,
        document=results[properties].text,
        language_version=language_versions.for_copy(results[properties].body),
    )


def _notes(ref: ObjectRef, users: _sources.Users, *, deletes: bool) -> list[str]:
    lost = ", ".join(filter(None, ["versions, documentation, translations", ref.type.outside_adt]))
    notes = [f"Not copied: {lost}."]
    notes.append(
        f"Other objects and customizing can name {ref.name} as a text, which SAP does not find."
        f" In sources, {spelled('search.scan')} does."
    )
    if users.documents:
        notes.append(
            f"These still refer to {ref.name}: {', '.join(dict.fromkeys(users.documents))}."
        )
    if not deletes:
        notes.append(
            f"{ref} is NOT DELETED without `activate`, as its"
            " active users need it. Activate the drafts, then delete it."
        )
    return notes
