"""Creating an object and giving it its first content."""

import re
from contextlib import suppress
from functools import partial

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._context.baseline_store import SeenText
from adt_core._gate.journal import JournalEntry
from adt_core._repository import checking, resolve
from adt_core._repository.system import is_cloud
from adt_core._util import progress
from adt_core._write import authors, empty_object, hints, parts, plug_in_place
from adt_core._write.checks import offline, prechecks, syntax, transport_choice
from adt_core._write.journal import reconcile
from adt_core._write.journal.entries import journal_entry, journalled
from adt_core._write.locking.scope import LockScope, locked
from adt_core._write.model import ChangeResult, PartChange, WriteOptions
from adt_core._write.new_object import NewObject
from adt_core._write.review import review
from adt_core._write.update import activate_if_asked
from adt_core.abap import json_source
from adt_core.abap.extensions import extension_of
from adt_core.errors import (
    AdtError,
    AlreadyExists,
    NoSourceYet,
    NotFound,
    Unsupported,
)
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import MAIN, Verb
from adt_core.ops import checks, documents, lifecycle
from adt_core.ops.checks import CheckReport
from adt_core.ops.content import draft_part, fields_part
from adt_core.ops.documents.text_elements import CATEGORIES
from adt_core.ops.lifecycle import CreationHeader
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.ops.source import StoredText
from adt_core.ops.transport_check import transport_check

_ABAP_USER = re.compile(r"[^@\s]{1,12}")


def comment_block_note(ref: ObjectRef, source: str) -> str:
    """A note if a function module's source has SE37's comment block, which is not stored."""
    has_block = ref.type.has_signature and any(line.startswith('*"') for line in source.split("\n"))
    return (
        'The block of *" lines was left out: ADT has the signature in the FUNCTION statement.'
        if has_block
        else ""
    )


@frozen
class Creation:
    """A creation that has passed every check."""

    header: CreationHeader
    preview: ChangeResult


async def create(ctx: ServiceContext, new: NewObject, options: WriteOptions) -> ChangeResult:
    ctx = prechecks.begin(ctx, options, new.name.upper())
    plan = await prepare(ctx, new, options)
    if options.get("dry_run"):
        return evolve(plan.preview, dry_run=True)
    verdict = await review(ctx, [plan.preview], options)
    result = (await commit(ctx, plan, options)).noted(*verdict.notes)
    return await activate_if_asked(ctx, result, options)


async def prepare(
    ctx: ServiceContext, new: NewObject, options: WriteOptions, group_package: str | None = None
) -> Creation:
    """Check that the name is free and the source sound, and choose the transport.

    `group_package` is for a member whose function group is yet to be created.
    """
    ref, texts = new.ref, new.texts
    options = options | WriteOptions(transport=new.transport or options.get("transport"))
    header = await _header(ctx, new, group_package)
    gate_op = lifecycle.create(header, None)
    if group_package:
        gate_op = evolve(gate_op, targets=(), package=group_package)
    await ctx.executor.admit(gate_op)
    await resolve.require_collection(ctx, ref)
    changes = tuple(PartChange(part, "", text) for part, text in texts.items())
    notes = await offline.check(ctx, ref, changes, options)
    notes.append(hints.on_description(ref, new.description, new.source))
    try:
        header = await plug_in_place.placed(ctx, header)
    except NotFound:  # An earlier object of the same batch may be that program.
        notes.append("Its program did not exist when this was checked.")

    info_op, transport_op = read_info(ref), transport_check(ref, header.package)
    wanted = syntax.wants_check(ctx, ref, texts, options)
    is_checkable = not (ref.type.is_classic_program or header.extension)
    check_ops = [checks.check(ref, "inactive", texts)] if wanted and is_checkable else []
    results = await ctx.executor.batch([info_op, transport_op, *check_ops])
    _require_free(ref, results.get(info_op))
    transport = await transport_choice.choose(
        ctx, ref, results.get(transport_op), options.get("transport"), new_in=header.package
    )
    await ctx.executor.admit(evolve(gate_op, transport=transport))
    if texts:
        await empty_object.require_locks(ctx)
    not_yet = checking.NOT_YET if wanted else None
    report = syntax.as_report(results.get(check_ops[0])) if check_ops else not_yet
    if report and report.errors and not report.not_checked and syntax.blocks(ctx, options):
        raise syntax.check_failed(ref, list(report.errors))
    preview = ChangeResult(
        kind="create",
        ref=ref,
        package=header.package,
        written=False,
        is_active=False,
        parts=changes,
        transport=transport,
        description=header.description,
        check=report,
    )
    return Creation(header, preview.noted(*notes, comment_block_note(ref, new.source)))


async def commit(ctx: ServiceContext, plan: Creation, options: WriteOptions) -> ChangeResult:
    """Create the empty object, then write its parts."""
    result, ref = plan.preview, plan.header.ref
    progress.report(f"Creating {ref}")
    header = await plug_in_place.placed(ctx, plan.header)
    entry = journal_entry(ctx, result, plan.header.description)
    if Verb.ACTIVATE in ref.type.verbs:
        for part in {*ref.type.parts, *(draft_part(change.part) for change in result.parts)}:
            await authors.note_write(ctx, ref, part, None)
    await authors.note_include(ctx, ref)
    async with ctx.memory.turn(ref), journalled(ctx, entry):
        notes = await empty_object.create(ctx, header, result.transport)
    ctx.baselines.start_anew(ref)
    ctx.memory.resolved.pop((ref.type.name, ref.name), None)
    is_active = not result.parts and Verb.ACTIVATE not in ref.type.verbs
    result = evolve(result, written=True, is_active=is_active, journal_id=entry.id).noted(*notes)
    entry = await reconcile.journal_generated(ctx, entry)
    # The caller may replace SAP's skeleton unread, except a group's, which SAP keeps changing.
    is_bare = not ref.type.has_members and all(c.part != MAIN for c in result.parts)
    if is_bare and (own := entry.after.get(MAIN)):
        ctx.baselines.set(ref, MAIN, SeenText(own), own)
    return await _fill(ctx, result, entry, options) if result.parts else result


async def _header(ctx: ServiceContext, new: NewObject, group_package: str | None) -> CreationHeader:
    ref, package = new.ref, group_package or object_name(new.package or "$TMP")
    if ref.container and not group_package:
        package = (await ctx.executor.run(read_info(ref.container))).package
    stated = partial(json_source.header, new.texts.get(MAIN, ""))
    version = new.language_version or stated("abapLanguageVersion") or None
    user, cloud = await ctx.user(), await is_cloud(ctx)
    return CreationHeader(
        ref=ref,
        package=package,
        description=new.description or stated("description") or ref.name,
        language=ctx.config.language,
        responsible=user if _ABAP_USER.fullmatch(user) and not cloud else None,
        language_version="cloudDevelopment" if cloud else version,
        document=new.fields_text,
        given=new.fields,
        extension=extension_of(new.texts.get(MAIN, "")) if ref.type.as_extension else None,
        attributes={
            name: value
            for pattern, attributes in ref.type.attributes_by_source.items()
            if re.search(pattern, new.source)
            for name, value in attributes.items()
        },
    )


def _require_free(ref: ObjectRef, info: ObjectInfo | AdtError) -> None:
    if isinstance(info, ObjectInfo | NoSourceYet):
        raise AlreadyExists(f"{ref} exists already.")
    if isinstance(info, Unsupported):
        raise Unsupported(f"This system has no objects of type {ref.type.name} in ADT: {info.text}")
    if not isinstance(info, NotFound):
        raise info


async def _fill(
    ctx: ServiceContext, result: ChangeResult, entry: JournalEntry, options: WriteOptions
) -> ChangeResult:
    """Write the first texts. If SAP refuses the very first, the object is deleted again."""
    ref, is_deleted = result.ref, False
    try:
        async with locked(ctx, ref) as scope:
            transport = prechecks.transport_under(scope.lock, result.transport)
            try:
                await _write(ctx, scope, result.parts[0], transport)
            except AdtError as refusal:
                is_deleted = await empty_object.delete(ctx, scope, refusal, transport)
                raise
            for change in result.parts[1:]:
                await _write(ctx, scope, change, transport)
            known = {change.part: SeenText(change.after) for change in result.parts}
            result = await parts.read_back(
                ctx, scope, evolve(result, transport=transport), known, entry
            )
    except AdtError as error:
        if is_deleted:
            with suppress(OSError):
                ctx.journal.discard(entry)
            error.add_note(f"The empty {ref} was deleted again: correct the call and repeat it.")
            raise
        await reconcile.journal_failed_fill(ctx, entry, error)
        lacks = "perhaps without" if error.leaves_doubt else "without"
        error.add_note(
            f"{ref} now exists, inactive and {lacks} all this content: update or delete it."
        )
        raise
    return await _checked_late(ctx, result.noted(*scope.notes), options)


async def _write(
    ctx: ServiceContext, scope: LockScope, change: PartChange, transport: str | None
) -> None:
    stored = None if change.part == "testclasses" else StoredText("")
    if change.part == fields_part(scope.lock.ref):  # The create keeps some fields, not all.
        stored = await parts.read(ctx, scope, change.part)
    elif change.part in CATEGORIES and not scope.pool:
        await scope.lock_pool()
    if stored and documents.is_completion(scope.lock.ref, change.after, stored.text):
        return
    if not stored or stored.text != change.after:
        await parts.write(ctx, scope, change, stored, transport)


async def _checked_late(
    ctx: ServiceContext, result: ChangeResult, options: WriteOptions
) -> ChangeResult:
    """Run the syntax check now if it could not run before: most types must exist for it."""
    if not (result.check and result.check.not_checked):
        return result
    try:
        report = await syntax.run_check(ctx, result.ref, None, options)
    except AdtError as error:  # Not even a failed logon may hide that the object exists.
        report = CheckReport(not_checked=error.message)
    is_faulty = report.errors and syntax.blocks(ctx, options)
    problem = f"{result.ref} exists as a draft, but has syntax errors." if is_faulty else None
    return evolve(result, check=report, problem=result.problem or problem)
