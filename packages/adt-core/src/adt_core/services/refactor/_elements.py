"""Renaming an element of a CDS entity. SAP is not known to offer that, so we find the uses."""

from collections.abc import Collection, Mapping
from functools import partial

from adt_core._context.base import ServiceContext
from adt_core._repository import presence
from adt_core._repository.columns import Definitions
from adt_core._util.spelling import spelled
from adt_core.abap import cds
from adt_core.abap.cds_elements import ElementRename
from adt_core.abap.names import occurrences
from adt_core.abap.rap import by_name
from adt_core.errors import InvalidInput, NotFound
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.services.refactor import _sources
from adt_core.services.refactor._naming import checked_name
from adt_core.services.refactor._plan import Mention, MentionKind, Part, RefactoringPlan, mention_at


async def plan_rename(
    ctx: ServiceContext, ref: ObjectRef, text: str, name: str, new: str
) -> RefactoringPlan:
    definition = cds.parse(text)
    elements = {each.name.upper(): each.name for each in definition.elements}
    if not (old := elements.get(name.upper())):
        listed = ", ".join(elements.values()) or "none"
        raise InvalidInput(f"{ref} has no element {name}. It has: {listed}.")
    if definition.kind.startswith("extend"):
        raise InvalidInput(f"{ref} extends another entity, whose users cannot be told from here.")
    new = checked_name(new, old)
    if new.upper() in elements:
        raise InvalidInput(f"The name {new} is taken: {ref} has such an element.")
    entity = definition.name.upper()
    texts, notes = await _users(ctx, ref, entity)
    views = [cds.parse(each) for (user, _), each in texts.items() if user.type is ref.type]
    named = {each.name.upper(): each for each in views if not each.kind.startswith("extend")}
    rename = ElementRename(entity, old.upper(), new, named | {entity: definition})

    plan = RefactoringPlan(f"Rename {old} to {new}", notes=notes)
    after = plan.change((ref, MAIN), text, rename.in_definition(text))
    expected = [new if each == old else each for each in (e.name for e in definition.elements)]
    if [each.name for each in cds.elements(after)] != expected:
        raise InvalidInput(f"{ref} does not name its elements in a list in braces.")
    plan.mention((ref, MAIN), after, old)
    abap = {part: each for part, each in texts.items() if part[0].type.content is Content.ABAP}
    owners = {entity}
    for part, source in texts.items():
        is_due = part not in abap and part[0] != ref
        if is_due and await _change_definition(ctx, plan, rename, part, source, old=old):
            owners.add(part[0].name)
    is_key = any(each.is_key and each.name == old for each in definition.elements)
    _change_abap(plan, rename, abap, owners, is_key=is_key)
    plan.is_incomplete |= any(each.kind == "code" for each in plan.mentions)
    plan.notes.append(
        f"Services that expose {entity} now offer {new}, so their clients must follow. Value helps"
        f" and dynamic code can name {old} unknown to SAP: {spelled('search.scan')} finds them."
    )
    return plan


async def _users(
    ctx: ServiceContext, ref: ObjectRef, entity: str
) -> tuple[dict[Part, str], list[str]]:
    """The sources that can name the entity's elements, and what SAP's lists may lack."""
    users = await _sources.users_of(ctx, ref, indirect=True)
    refs = list(users.with_source)
    if await presence.exists(ctx, own := ObjectRef(types.BEHAVIOR_DEFINITION, entity)):
        refs.append(own)
    for behavior in {each for each in refs if each.type is types.BEHAVIOR_DEFINITION}:
        refs += (await _sources.users_of(ctx, behavior)).with_source
    drafts = await _sources.texts_of(ctx, await _sources.drafted(ctx))
    refs += [user for (user, _), text in drafts.items() if any(occurrences(text, entity))]
    notes = list(users.notes)
    if others := ", ".join(dict.fromkeys(users.without_source + users.documents)):
        notes.append(f"These use {ref}, and were not searched: {others}.")
    return await _sources.texts_of(ctx, refs), notes


async def _change_definition(
    ctx: ServiceContext,
    plan: RefactoringPlan,
    rename: ElementRename,
    part: Part,
    text: str,
    *,
    old: str,
) -> bool:
    """Change a source of the CDS family. Returns whether it defines the entity's behavior."""
    user, splices = part[0], rename.in_user(text)
    ties = by_name.in_behavior(text, rename.entity, old, rename.new)
    problems = []
    for name, change in ties.mappings if ties else ():
        try:
            columns = await Definitions(ctx, {}).columns(ObjectRef(types.STRUCTURE, name))
            splices += [change] if rename.old in columns else []
        except (NotFound, InvalidInput):
            problems.append(
                f"{user} may map {old} to {name} by name. If so, add `{rename.new} = {old};` to"
                " that mapping before activating."
            )
    if ties and ties.draft_table:
        problems.append(
            f"The draft table {ties.draft_table} of {user} has a column for {old}. Rename it to"
            f" {rename.new} before activating, which drops its values in open drafts."
        )
    after = plan.change(part, text, splices)
    if any(occurrences(text, rename.entity)):
        plan.mention(part, after, old)
    plan.notes += problems
    plan.is_incomplete |= bool(problems)
    return bool(ties)


def _change_abap(
    plan: RefactoringPlan,
    rename: ElementRename,
    texts: Mapping[Part, str],
    owners: Collection[str],
    *,
    is_key: bool,
) -> None:
    """`owners` are the entity and its business objects. Only code that names one can move it."""
    near = {ref for (ref, _), text in texts.items() for x in owners if any(occurrences(text, x))}
    moves: list[Mention] = []
    for part, text in texts.items():
        after = plan.change(part, text, rename.in_abap(text))
        plan.mention(part, after, rename.old, partial(_unless_alias, after))
        is_due = part[0] in near and part[1] != "testclasses"  # A test reports it by failing.
        found = by_name.in_abap(after, rename.entity, is_key=is_key) if is_due else ()
        moves += (mention_at(part, after, at, "code") for at in found)
    plan.mentions += moves
    if moves:
        plan.notes.append(
            f"A CORRESPONDING between {rename.entity} and another type no longer moves the"
            " element, and no syntax check reports that. Give it a MAPPING."
        )


def _unless_alias(text: str, offset: int) -> MentionKind | None:
    return None if text[max(offset - 4, 0) : offset].upper() == " AS " else "code"
