"""Deleting an object, after its content is in the journal."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import TypeVar

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry
from adt_core._repository import presence
from adt_core._util import progress
from adt_core._util.spelling import spelled
from adt_core._write import authors, hints, outcome, table_data
from adt_core._write.checks import prechecks
from adt_core._write.journal import backup
from adt_core._write.journal.backup import Backup
from adt_core._write.journal.entries import amend, journal_entry, journalled
from adt_core._write.locking.held_locks import release_held
from adt_core._write.locking.scope import LockScope, locked
from adt_core._write.model import ChangeResult, PartChange, WriteOptions
from adt_core._write.review import as_dry_run, review
from adt_core.abap.merge import unified_diff
from adt_core.abap.statements import split
from adt_core.abap.text import source_hash
from adt_core.errors import AdtError, Conflict, InvalidInput, NotFound, OutcomeUnknown, SapError
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content, Verb
from adt_core.ops import activation, deletion, documents, lifecycle
from adt_core.ops.content import PROPERTIES, all_parts
from adt_core.ops.documents.text_elements import categories, read_pool_state
from adt_core.ops.metadata import ObjectInfo, PartInfo, read_info
from adt_core.ops.search import main_programs
from adt_core.ops.transport_check import transport_check
from adt_core.policy import names_in
from adt_core.wire.operation import Effect, Operation

T = TypeVar("T")


@frozen
class Deletion:
    """A deletion that has passed every check that needs no lock."""

    info: ObjectInfo
    preview: ChangeResult
    backup: Backup
    going_too: Collection[ObjectRef]
    """The members of a group that the same call deletes or changes first."""
    text_pool: PartInfo | None
    """The state of text elements that the object's own lock does not cover."""

    @property
    def texts(self) -> dict[str, str]:
        return self.backup.texts


async def delete(
    ctx: ServiceContext, ref: ObjectRef, expected_hash: str | None, options: WriteOptions
) -> ChangeResult:
    ctx = prechecks.begin(ctx, options, ref)
    plan = await prepare(ctx, ref, options)
    await require_seen(ctx, plan, expected_hash)
    if options.get("dry_run"):
        if obstacles := (*await _users(ctx, ref), *await hints.before_delete(ctx, ref)):
            return evolve(plan.preview, dry_run=True).noted(*obstacles)  # They name its users.
        return (await as_dry_run(ctx, [plan.preview]))[0]
    verdict = await review(ctx, [plan.preview], options)
    return (await commit(ctx, plan)).noted(*verdict.notes)


async def prepare(
    ctx: ServiceContext,
    ref: ObjectRef,
    options: WriteOptions,
    going_too: Collection[ObjectRef] = (),
) -> Deletion:
    """Read all that the journal must keep, and choose the transport."""
    ref.type.require(Verb.DELETE)
    ctx.executor.require(Effect.WRITE, "SAPWrite.delete", about=[ref])  # Also for an undo.
    info_op, transport_op = read_info(ref), transport_check(ref)
    results = await ctx.executor.batch([info_op, transport_op])
    info = prechecks.info_from(ref, results.get(info_op), results.get(transport_op))
    transport = await prechecks.admit_change(ctx, ref, results.get(transport_op), options)
    found = await backup.take(ctx, info)
    loss = await table_data.lost_by_deletion(ctx, ref)
    _require_no_code(ref, found, going_too)
    preview = ChangeResult(
        kind="delete",
        ref=ref,
        package=info.package,
        written=False,
        is_active=info.is_active,
        parts=_as_changes(found.texts),
        transport=transport,
        loses_data=bool(loss),
    )
    preview, pool = preview.noted(loss, *backup.losses(info, found)), await _text_pool(ctx, ref)
    if pool and not pool.is_active:
        if others := await authors.others(ctx, ref, {pool.name: pool.changed_by}):
            raise Conflict(
                f"The text elements of {ref} have a draft by {others[pool.name]}. It stays.",
                hint="SAP would leave that draft behind. Have it activated first.",
            )
        preview = preview.noted(
            "The draft of its text elements is activated first, as SAP would leave it behind."
        )
    return Deletion(info, preview, found, going_too, pool)


async def commit(ctx: ServiceContext, plan: Deletion) -> ChangeResult:
    """Lock, check that the object is as it was planned, journal its content, and delete."""
    result, ref = plan.preview, plan.info.ref
    progress.report(f"Deleting {ref}")
    by_service = await _needs_deletion_service(ctx, ref)
    if by_service:  # The service locks the object itself, and would fail on a lock of ours.
        await release_held(ctx, ref)
    if plan.text_pool and not plan.text_pool.is_active:
        await _back_up_again(ctx, plan)
        result = result.noted(await _activate_texts(ctx, ref))
    async with locked(ctx, ref) as scope:
        if plan.text_pool:
            await scope.lock_pool()
        result = evolve(result, transport=prechecks.transport_under(scope.lock, result.transport))
        await _require_deletable(ctx, scope)
        now = await _back_up_again(ctx, plan)
        await authors.note_include(ctx, ref)
        result = evolve(result, parts=_as_changes(now.texts))
        entry = evolve(
            journal_entry(ctx, result, plan.info.description),
            metadata=now.metadata,
            table_settings=now.table_settings or plan.backup.table_settings,
        )
        if not by_service:
            op = lifecycle.delete(scope.lock, result.transport)
            result = await _send(ctx, op, result, entry, scope)
    if by_service:
        async with ctx.memory.turn(ref):
            result = await _send(ctx, deletion.delete(ref, result.transport), result, entry, None)
    with suppress(OutcomeUnknown):  # A lock on what is gone must not hide the deletion.
        await release_held(ctx, ref)
    ctx.baselines.start_anew(ref)
    return result.noted(*scope.notes)


async def _require_deletable(ctx: ServiceContext, scope: LockScope) -> None:
    """Of a server-driven object in use, a DELETE would leave an orphan that ADT cannot remove."""
    ref = scope.lock.ref
    if ref.type.is_server_driven and (await ctx.executor.discovery()).offers(deletion.CHECKS):
        refusal = (await scope.executor.run(deletion.check(scope.lock))).failure()
        if refusal:
            refusal.add_note(f"{ref} was not deleted. Delete what uses it first.")
            raise refusal


async def _text_pool(ctx: ServiceContext, ref: ObjectRef) -> PartInfo | None:
    if ref.type.is_classic_program:
        with suppress(SapError):  # Old releases do not serve them.
            return await ctx.executor.run(read_pool_state(ref))
    return None


async def _activate_texts(ctx: ServiceContext, ref: ObjectRef) -> str:
    """Activate the text elements. Returns a note if they stay a draft, as a new program's do."""
    op = activation.activate([activation.text_pool(ref)], preaudit=False)
    async with ctx.memory.turn(ref):
        done = await outcome.attempt(
            ctx.executor,
            op,
            lambda _: ctx.executor.run(read_pool_state(ref)),
            f"the activation of the texts of {ref}",
            shows=lambda pool: pool.is_active,
        )
    return "SAP did not activate the texts, so it may list their draft still." if done.error else ""


async def _needs_deletion_service(ctx: ServiceContext, ref: ObjectRef) -> bool:
    """Whether to use ADT's deletion service, as a plain DELETE would leave a lock behind."""
    is_needed = ref.type.delete_leaves_lock
    return is_needed and (await ctx.executor.discovery()).offers(deletion.COLLECTION)


async def _back_up_again(ctx: ServiceContext, plan: Deletion) -> Backup:
    """Read the object again, and refuse if it has changed since the plan.

    A part that cannot be read this time keeps the text that the plan has.
    """
    ref = plan.info.ref
    now = await backup.take(ctx, plan.info)
    _require_no_code(ref, now, ())
    now.texts |= {part: plan.texts[part] for part in now.unread if part in plan.texts}
    skipped = {*plan.backup.unread, *(backup.INCLUDE + member.name for member in plan.going_too)}
    known = {
        part: plan.texts.get(part, "")
        for part in plan.texts | now.texts
        if part not in skipped and not part.startswith(backup.ACTIVE)
    }
    _require_same(ref, known, now.texts)
    return now


async def _send(
    ctx: ServiceContext,
    op: Operation[T],
    result: ChangeResult,
    entry: JournalEntry,
    scope: LockScope | None,
) -> ChangeResult:
    """Journal and send the deletion. `scope` is None for the deletion service."""
    ref = result.ref

    async def is_gone(answer: outcome.Answer[T]) -> bool:
        if scope and answer.failure and answer.failure.may_be_running:
            await scope.wait_for_sap()
        return not await presence.exists(ctx, ref)

    executor, what = (scope or ctx).executor, f"the deletion of {ref}"
    async with journalled(ctx, entry):
        done = await outcome.attempt(executor, op, is_gone, what, in_order=bool(scope))
        if done.error and done.answer.failure:
            raise await _explained(ctx, ref, done.error)
    # SAP can go on serving what it has deleted, so the entry stays even if the object seems to.
    await amend(ctx, evolve(entry, state="in doubt" if done.error else "confirmed"))
    problem = f"SAP accepted the deletion, but {ref} still exists." if done.error else None
    result = evolve(result, written=True, is_active=False, journal_id=entry.id, problem=problem)
    return result.noted(*done.notes)


async def _explained(ctx: ServiceContext, ref: ObjectRef, error: AdtError) -> AdtError:
    if isinstance(error, NotFound):
        hint = "It still exists. This is how 7.50 refuses to delete what is in use."
        error = SapError(error.text, status=error.status, type=error.type, key=error.key, hint=hint)
    if isinstance(error, SapError):
        for note in (*await _users(ctx, ref), *await hints.after_refused_delete(ctx, ref, error)):
            error.add_note(note)
    return error


async def _users(ctx: ServiceContext, ref: ObjectRef) -> list[str]:
    """A note on the programs that keep an include from being deleted."""
    if ref.type.needs_main_program:
        with suppress(AdtError):
            if names := [hit.name for hit in await ctx.executor.run(main_programs(ref))]:
                return [f"SAP does not delete {ref} while these include it: {', '.join(names)}."]
    return []


def _read_again() -> str:
    newest = spelled("objects.read.version", "auto")
    return f"Read it again with {newest}, and decide whether it should still go."


def _as_changes(texts: Mapping[str, str]) -> tuple[PartChange, ...]:
    return tuple(PartChange(part, text, "") for part, text in texts.items())


def _require_same(ref: ObjectRef, known: Mapping[str, str], texts: Mapping[str, str]) -> None:
    texts = backup.comparable(ref, texts)
    for part, old in backup.comparable(ref, known).items():
        if old != (text := texts.get(part, "")):
            raise _changed_since(ref, part, old, text, _read_again())


def _changed_since(ref: ObjectRef, part: str, old: str, text: str, hint: str) -> Conflict:
    return Conflict(
        f"{ref.label(part)} was changed on SAP since you saw it. It was not deleted.\n"
        + unified_diff(old, text, old_label="as you saw it", new_label="on SAP now"),
        hint=hint,
    )


async def require_seen(ctx: ServiceContext, plan: Deletion, expected_hash: str | None) -> None:
    """Refuse if the object changed since the caller saw it, or has an unread foreign draft."""
    ref = plan.info.ref
    is_looked_up = _require_hashes(ctx, plan, names_in(expected_hash or ""))
    known = {p: seen for p in ref.type.parts if (seen := ctx.baselines.get(ref, p))}
    _require_same(ref, {part: seen.text for part, seen in known.items()}, plan.texts)
    _require_seen_texts(ctx, plan)
    _require_seen_properties(ctx, plan)
    read = {part for part, seen in known.items() if seen.is_whole} | (
        {MAIN} if is_looked_up else set()
    )
    for part, author in (await authors.others(ctx, ref, plan.info.drafts)).items():
        if part not in read:
            raise Conflict(
                f"{ref.label(part)} has a draft by {author} that you have not read. It stays.",
                hint=_read_again(),
            )


def _require_hashes(ctx: ServiceContext, plan: Deletion, hashes: Collection[str]) -> bool:
    """Refuse if the part that a hash came with has changed. True if one came with no answer."""
    ref = plan.info.ref
    given = {
        digest: (part, plain)
        for part in reversed(all_parts(ref) if hashes else ())
        for digest, plain in ctx.baselines.hashes(ref, part).items()
    }
    for digest in hashes:
        part, plain = given.get(digest, (MAIN, digest))
        text = plan.texts.get(part, "")
        if part == PROPERTIES and plan.backup.metadata:
            text = documents.editable_text(ref, plan.backup.metadata.encode())
        if plain != source_hash(text):
            raise Conflict(f"{ref} no longer has the hash {digest}. It stays.", hint=_read_again())
    return not given.keys() >= set(hashes)


def _require_seen_texts(ctx: ServiceContext, plan: Deletion) -> None:
    """Refuse if its text elements have gained a line. SAP itself drops those of deleted fields."""
    ref = plan.info.ref
    for part in categories(ref):
        seen, text = ctx.baselines.get(ref, part), plan.texts.get(part, "")
        if seen and set(text.split("\n")) - {"", *seen.text.split("\n")}:
            hint = f"Read them with {spelled('documents.text_elements')}, and decide again."
            raise _changed_since(ref, part, seen.text, text, hint)


def _require_seen_properties(ctx: ServiceContext, plan: Deletion) -> None:
    """Refuse if its description or an attribute is no longer the one that the caller saw."""
    ref = plan.info.ref
    if ref.type.content in {Content.DDL, Content.JSON}:  # Their source can set the description.
        return
    if (seen := ctx.baselines.get(ref, PROPERTIES)) and plan.backup.metadata:
        text = documents.editable_text(ref, plan.backup.metadata.encode())
        if text != seen.text:
            hint = f"Read them with {spelled('objects.info')}, and decide again."
            raise _changed_since(ref, PROPERTIES, seen.text, text, hint)


def _require_no_code(ref: ObjectRef, found: Backup, going_too: Collection[ObjectRef]) -> None:
    """Refuse a function group whose members still have code, which would be deleted with it."""
    kept = [
        str(member)
        for member, text in found.members.items()
        if member not in going_too
        and any(s.keyword not in {"FUNCTION-POOL", "INCLUDE"} for s in split(text))
    ]
    if kept:
        raise InvalidInput(
            f"{ref} still has code in {', '.join(kept)}.",
            hint="Delete its modules and empty its includes first; each of those can be undone.",
        )
