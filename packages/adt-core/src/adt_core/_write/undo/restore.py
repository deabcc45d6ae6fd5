"""Bringing a deleted object back from its journal entry."""

from collections.abc import Mapping, Sequence
from functools import partial

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry
from adt_core._repository import presence
from adt_core._write import authors, create, parts, resume, table_settings, update
from adt_core._write.checks import language, program_type
from adt_core._write.create import Creation
from adt_core._write.journal import backup, reconcile
from adt_core._write.journal.entries import amend
from adt_core._write.locking.scope import locked
from adt_core._write.model import ChangeResult, Edit, PartChange, WriteOptions, is_alike
from adt_core._write.new_object import NewObject, from_texts
from adt_core._write.update import Plan
from adt_core.abap.merge import merge
from adt_core.abap.skeleton import is_skeleton
from adt_core.errors import AdtError, Conflict
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.ops import documents, language_versions
from adt_core.ops.content import PROPERTIES
from adt_core.ops.metadata import UNKNOWN_AUTHOR


async def prepare(
    ctx: ServiceContext,
    entry: JournalEntry,
    others: Mapping[str, str],
    options: WriteOptions,
    group_package: str | None,
) -> Creation | Plan:
    """Plan the object's creation, or the rest of it if an earlier undo stopped halfway.

    `others` is what `other_authors` gives.
    """
    ref, texts = entry.ref, {**deleted_texts(entry), **active_versions(entry, options)}
    if entry.metadata:
        info = backup.info_of(entry)
        # Older releases deleted under any language, and journalled the texts of that.
        kept = evolve(info, language=info.text_language or info.language)
        texts_kept = [MAIN] if kept.language else []
        await language.require_original(ctx, kept, texts_kept, language.ON_RESTORING)
    if options.get("activate"):
        for part, author in others.items():
            if part not in active_versions(entry, options):
                raise Conflict(
                    f"{ref.label(part)} was a draft by {author} that has never been active."
                    " Nothing was undone.",
                    hint="Undo without activate.",
                )
    version, transport = (
        language_versions.for_copy(entry.metadata.encode()),
        options.get("transport"),
    )
    new = from_texts(
        ref, texts, entry.package, entry.description, transport, language_version=version
    )
    return await resume.prepare(ctx, new, options, group_package, lambda _: _attempt(ctx, entry))


async def other_authors(ctx: ServiceContext, entry: JournalEntry) -> dict[str, str]:
    """Who else had a share in each draft of the deleted object. Its new creation forgets that."""
    if not entry.metadata:
        return {}
    drafts = backup.info_of(entry).drafts
    named = {part: author or UNKNOWN_AUTHOR for part, author in drafts.items()}
    return await authors.others(ctx, entry.ref, named)


def require_both_versions(
    ctx: ServiceContext, entry: JournalEntry, others: Mapping[str, str], options: WriteOptions
) -> None:
    """Refuse to bring back only the draft, if an activation could add the version under it."""
    if options.get("activate") or ctx.executor.policy.denies("SAPActivate.activate"):
        return
    active = backup.active_texts(entry)
    can_activate = others.keys() <= active.keys()  # Or `prepare` would refuse that.
    if can_activate and any(text != entry.before.get(part) for part, text in active.items()):
        raise Conflict(
            f"{entry.ref} had an active version under its draft, which only an activation brings"
            " back. Nothing was undone.",
            hint="Undo with activate. The draft then comes back too, and stays inactive.",
        )


def deleted_texts(entry: JournalEntry) -> dict[str, str]:
    """The parts of a deleted object, with the properties that are in its metadata."""
    if not entry.metadata or entry.ref.type.content in {Content.DOCUMENT, Content.JSON}:
        return dict(entry.before)
    return {PROPERTIES: documents.editable_text(entry.ref, entry.metadata.encode()), **entry.before}


def active_versions(entry: JournalEntry, options: WriteOptions) -> dict[str, str]:
    """The active texts that lay under drafts, by part, if the undo is to activate.

    It then restores and activates these, so that no draft goes live by it.
    """
    return backup.active_texts(entry) if options.get("activate") else {}


async def add_drafts(
    ctx: ServiceContext, entry: JournalEntry, result: ChangeResult, options: WriteOptions
) -> ChangeResult:
    """Put the drafts back, on top of the active versions that the object was created with."""
    ref, active = entry.ref, active_versions(entry, options)
    if not active:
        return result
    stored = active | {change.part: change.after for change in result.parts}
    edits = [_edit(ref, part, stored[part], entry.before.get(part, "")) for part in active]
    options = options | WriteOptions(transport=result.transport)
    try:
        drafts = await _write(ctx, ref, edits, options)
    except AdtError as error:
        return evolve(result, problem=f"Its active version is back, but not its draft: {error}")
    for written in await reconcile.entries_since(ctx, entry):
        if written.id == drafts.journal_id and drafts.ok:
            await amend(ctx, evolve(written, is_complete=True))
    note = "Its last active version was restored, and then its draft, which stays inactive."
    return evolve(result, problem=drafts.problem, parts=drafts.parts).noted(note)


async def has_drafts_back(ctx: ServiceContext, entry: JournalEntry) -> bool:
    """Whether an earlier undo has made its last write, and has only missed SAP's answer."""
    active = backup.active_texts(entry)
    drafts = {p: text for p in active if (text := entry.before.get(p, "")) != active[p]}
    for later in await reconcile.entries_since(ctx, entry) if drafts else ():
        if later.kind == "update" and entry.id in later.undoes:
            made = await reconcile.settle(ctx, later)
            has_all = all(is_alike(made.after.get(p, ""), text) for p, text in drafts.items())
            if made.state == "confirmed" and has_all:
                return True
    return False


async def complete(
    ctx: ServiceContext, entry: JournalEntry, result: ChangeResult, options: WriteOptions
) -> list[ChangeResult]:
    """Write what the creation does not take: a group's includes, settings and other extras.

    The first result is the object's. Repeating this does no harm.
    """
    ref, members = entry.ref, []
    options = options | WriteOptions(transport=result.transport)
    attempt = await _attempt(ctx, entry)
    for part, text in entry.before.items():
        if part.startswith(backup.INCLUDE):
            include = backup.include_of(ref, part)
            generated = attempt.after.get(part) if attempt else None
            members.append(await _write_include(ctx, include, text, generated, options))
    if ref.container and (line := entry.before.get(backup.GROUP_LINE)):
        edit = Edit(partial(backup.with_line_back, ref, line), MAIN, is_own_merge=True)
        frame = await _write(ctx, ref.container, [edit], options)
        result = evolve(result, problem=result.problem or frame.problem)
    if wanted := backup.extras(ref, entry.metadata):
        result = await _add_extras(ctx, entry, result, wanted)
    if settings := entry.table_settings:
        result = result.noted(*await table_settings.give(ctx, ref, settings, result.transport))
    elif ref.type is types.TABLE:
        result = result.noted("Its technical settings are SAP's defaults. Check them in SE13.")
    if special := program_type.in_metadata(entry.metadata.encode()):
        result = result.noted(f"It was a {special}, and is NOW EXECUTABLE. Change that in SE38.")
    if ref.type.outside_adt:
        result = result.noted(f"NOT restored, as ADT cannot write them: {ref.type.outside_adt}.")
    restored = {backup.ACTIVE + part for part in active_versions(entry, options)}
    if left := [part for part in backup.by_hand(entry.before) if part not in restored]:
        result = result.noted(f"NOT restored, but in the history of {entry.id}: {', '.join(left)}.")
    return [result, *(member for member in members if member.written or not member.is_active)]


async def _add_extras(
    ctx: ServiceContext, entry: JournalEntry, result: ChangeResult, wanted: Sequence[str]
) -> ChangeResult:
    """Write the content that no field holds back as SAP served it, and see that it has arrived."""
    ref = entry.ref
    async with locked(ctx, ref) as scope:
        stored = await parts.read(ctx, scope, MAIN)
        if stored and set(wanted) - set(documents.extras(ref, stored.body)):
            body = documents.with_extras(ref, stored.body, entry.metadata.encode())
            same = PartChange(MAIN, stored.text, stored.text)
            await parts.write(ctx, scope, same, evolve(stored, body=body), result.transport)
            result, stored = evolve(result, is_active=False), await parts.read(ctx, scope, MAIN)
    present = documents.extras(ref, stored.body) if stored else []
    if missing := [name for name in wanted if name not in present]:
        return evolve(result, problem=f"SAP has not taken back its {', '.join(missing)}.")
    return result


async def _attempt(ctx: ServiceContext, deletion: JournalEntry) -> JournalEntry | None:
    """The creation by the latest undo of this deletion."""
    later = reversed(await reconcile.entries_since(ctx, deletion))
    return next((e for e in later if e.kind == "create" and deletion.id in e.undoes), None)


async def _write_include(
    ctx: ServiceContext, ref: ObjectRef, text: str, generated: str | None, options: WriteOptions
) -> ChangeResult:
    if info := await presence.find(ctx, ref):
        if generated is None and authors.is_another(info.changed_by, await ctx.user()):
            generated = ""  # What it holds is that person's, and not SAP's skeleton.
        return await _write(ctx, ref, [_edit(ref, MAIN, generated, text)], options)
    new = NewObject(type=ref.type, name=ref.name, group=ref.group, source=text)
    return await create.commit(ctx, await create.prepare(ctx, new, options), options)


def _edit(ref: ObjectRef, part: str, made: str | None, text: str) -> Edit:
    return Edit(partial(_replacing, ref.label(part), made, text), part, is_own_merge=True)


async def _write(
    ctx: ServiceContext, ref: ObjectRef, edits: Sequence[Edit], options: WriteOptions
) -> ChangeResult:
    return await update.commit(ctx, await update.prepare(ctx, ref, edits, options), options)


def _replacing(label: str, made: str | None, text: str, now: str) -> str:
    """`text` in place of what the creation has `made`, with what others have saved on that since.

    If that is unknown, only a skeleton is replaced.
    """
    if is_skeleton(now) if made is None else now == made:
        return text
    if is_alike(now, text):
        return now
    if (merged := merge(made, text, now) if made else None) is None:
        raise Conflict(f"{label} was written by somebody else meanwhile, and stays as it is.")
    return merged
