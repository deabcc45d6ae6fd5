"""Making sure that the undo of a creation deletes only what the undone changes have put in."""

import json
from collections.abc import Mapping, Sequence

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry
from adt_core._repository import presence
from adt_core._util.wording import listed
from adt_core._write.delete import Deletion
from adt_core._write.journal import backup
from adt_core.abap.merge import unified_diff
from adt_core.abap.skeleton import is_skeleton
from adt_core.abap.text import is_template
from adt_core.errors import Conflict
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.ops import documents
from adt_core.ops.api_release import API_PARTS
from adt_core.ops.content import PROPERTIES
from adt_core.ops.documents.properties import FIXED_POINT, OPTION


async def require(
    ctx: ServiceContext,
    plan: Deletion,
    own: Sequence[JournalEntry],
    members: Sequence[JournalEntry],
) -> None:
    """Refuse if the object holds anything else. The entries are newest first.

    Each of our updates has merged what it found, so that must have been our own text too.
    """
    ref, creation = plan.info.ref, own[-1]
    if plan.backup.unread:
        part, reason = next(iter(plan.backup.unread.items()))
        raise Conflict(
            f"{ref.label(part)} cannot be read, so it may hold somebody's work: {reason}"
            " Nothing was undone.",
            hint="Try again, or delete the object.",
        )
    is_theirs = plan.info.changed_by.upper() != await ctx.user()
    if (is_theirs or not creation.undoes) and (added := backup.extras(ref, plan.backup.metadata)):
        raise Conflict(
            f"{ref} has got its {listed(added)} after its creation. Nothing was undone.",
            hint="Delete the object, if it should still go.",
        )
    has_properties = plan.backup.metadata and ref.type.content is not Content.DOCUMENT
    written = {PROPERTIES: plain_properties(creation)} if has_properties else {}
    for entry in (*reversed(own), *reversed(members)):
        before, after = (_as_parts(ref, entry, texts) for texts in (entry.before, entry.after))
        if entry.kind == "update":
            await _compare(ctx, own, written, before, is_theirs=False)
        written |= after
    now = {part: text for part, text in plan.texts.items() if not part.startswith(backup.ACTIVE)}
    if has_properties:
        now[PROPERTIES] = documents.editable_text(ref, plan.backup.metadata.encode())
    await _compare(ctx, own, written, now, is_theirs=is_theirs)
    for part in ref.type.parts if is_theirs else ():  # Their draft may hide their active change.
        active = plan.texts.get(backup.ACTIVE + part, "")
        if not (is_skeleton(active) or any(e.after.get(part) == active for e in own)):
            await _compare(ctx, own, written, {part: active}, is_theirs=True)


def plain_properties(creation: JournalEntry) -> str:
    """The properties of a new object that was given only its description."""
    ref = creation.ref
    return documents.change(ref, "", {"description": creation.description or ref.name})


def later(ours: str, now: str, label: str = "on SAP now") -> str:
    return unified_diff(ours, now, old_label="as we left it", new_label=label)


def _as_parts(ref: ObjectRef, entry: JournalEntry, texts: Mapping[str, str]) -> dict[str, str]:
    if entry.ref != ref:
        return backup.as_parts({entry.ref: texts.get(MAIN, "")})
    return {part: text for part, text in texts.items() if part not in API_PARTS}


async def _compare(
    ctx: ServiceContext,
    own: Sequence[JournalEntry],
    written: Mapping[str, str],
    found: Mapping[str, str],
    *,
    is_theirs: bool,
) -> None:
    """Refuse if a text that was found on SAP is neither the written one nor SAP's own work."""
    ref = own[0].ref
    knows_includes = any(part.startswith(backup.INCLUDE) for e in own for part in e.after)
    written = backup.comparable(ref, written)
    for part, text in backup.comparable(ref, found).items():
        ours = written.get(part, "")
        is_unused = part not in written and is_template(text)
        is_derived = part == MAIN and documents.is_completion(ref, ours, text)
        if text in {ours, ""} or is_unused or is_derived or part == backup.GROUP_LINE:
            continue
        if part == PROPERTIES and not is_theirs and _is_as_we_set_it(text, ours, own):
            continue
        author = ""
        if part.startswith(backup.INCLUDE):
            include = await presence.find(ctx, backup.include_of(ref, part))
            author = include.changed_by if include else ""
            # Without a record of what SAP generated, the author has to tell.
            if not (knows_includes or part in written or author.upper() != await ctx.user()):
                continue
        raise Conflict(
            f"{ref.label(part)} was changed after its creation{author and f', last by {author}'}."
            " Nothing was undone.\n" + later(ours, text, "as it was found"),
            hint="Undo the later change first, or delete the object.",
        )


def _is_as_we_set_it(properties: str, ours: str, own: Sequence[JournalEntry]) -> bool:
    """SAP takes some descriptions from the source, and may set a few attributes by itself."""
    now, written = (json.loads(each or properties) for each in (properties, ours))
    ours_alone = now.keys() - {"description", FIXED_POINT, OPTION}
    if any(now[key] != written.get(key) for key in ours_alone):
        return False
    description = now["description"].casefold()
    sources = (each.after.get(MAIN, "").replace("''", "'").casefold() for each in own)
    quoted = (mark + description in text for text in sources for mark in "'\">")
    return description in {written["description"].casefold(), ""} or any(quoted)
