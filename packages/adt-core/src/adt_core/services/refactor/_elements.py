"""Renaming an element of a CDS entity. SAP is not known to offer that, so we find the uses."""

from functools import partial

from adt_core._context.base import ServiceContext
from adt_core._repository import presence
from adt_core._util.spelling import spelled
from adt_core.abap import cds
from adt_core.abap.cds_elements import ElementRename
from adt_core.abap.names import occurrences
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.services.refactor import _sources
from adt_core.services.refactor._naming import checked_name
from adt_core.services.refactor._plan import MentionKind, Part, RefactoringPlan

_TABLES = {
    "draft": "The draft table {table} of {user} has a column for {old}. Rename it to {new} before"
    " activating, which drops its values in open drafts.",
    "persistent": "{user} maps {old} to {table} by name. Add `{new} = {old};` to its mapping before"
    " activating.",
}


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
    for part, source in texts.items():
        if part[0] != ref:
            _change_user(plan, rename, part, source, old)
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


def _change_user(
    plan: RefactoringPlan, rename: ElementRename, part: Part, text: str, old: str
) -> None:
    user = part[0]
    if user.type.content is Content.ABAP:
        after = plan.change(part, text, rename.in_abap(text))
        plan.mention(part, after, old, partial(_unless_alias, after))
        return
    after = plan.change(part, text, rename.in_user(text))
    if any(occurrences(text, rename.entity)):
        plan.mention(part, after, old)
    for kind, table in rename.tables_by_name(text):
        plan.notes.append(_TABLES[kind].format(table=table, user=user, old=old, new=rename.new))
        plan.is_incomplete = True


def _unless_alias(text: str, offset: int) -> MentionKind | None:
    return None if text[max(offset - 4, 0) : offset].upper() == " AS " else "code"
