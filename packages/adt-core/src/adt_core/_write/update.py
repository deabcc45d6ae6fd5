"""Changing an existing object."""

import asyncio
import json
from collections.abc import Mapping, Sequence

from attrs import evolve, field, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._repository.presence import has_text_draft
from adt_core._util import progress
from adt_core._write import authors, hints, parts
from adt_core._write.activation import activate
from adt_core._write.activation.scope import PendingDraft, drafts_in, pending_in
from adt_core._write.checks import api_release, language, offline, prechecks, syntax
from adt_core._write.journal import backup
from adt_core._write.journal.entries import journal_entry, journalled
from adt_core._write.merge.finder import BaseFinder
from adt_core._write.merge.rebase import BasedEdit, joined
from adt_core._write.model import ChangeResult, Edit, PartChange, WriteOptions
from adt_core._write.overlap import WriteTurn
from adt_core._write.review import as_dry_run, review_change
from adt_core.abap.merge import Hunk, hunks, merge
from adt_core.errors import AdtError, Conflict, InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Verb
from adt_core.ops import checks
from adt_core.ops.api_release import API_PARTS
from adt_core.ops.checks import CheckReport
from adt_core.ops.content import PROPERTIES, SYMBOLS, draft_part
from adt_core.ops.documents.text_elements import read_pool_state
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.ops.source import StoredText
from adt_core.ops.transport_check import transport_check


@frozen
class Plan:
    """An update that has passed every check that needs no lock."""

    info: ObjectInfo
    edits: tuple[BasedEdit, ...]
    preview: ChangeResult
    drafts: Mapping[str, str] = field(factory=dict)
    """Who saved the draft of each part, according to SAP."""
    pending: Sequence[PendingDraft] = ()
    """The drafts that activating the object would put in force."""
    displaced: Mapping[str, str] = field(factory=dict)
    """By part, the other people whose unactivated lines the change replaces."""
    lost: Mapping[str, str] = field(factory=dict)
    """The long texts that go with the messages that it deletes, as parts for the journal."""


async def update(
    ctx: ServiceContext, ref: ObjectRef, edits: Sequence[Edit], options: WriteOptions
) -> ChangeResult:
    """Apply at most one edit per part, all in one change."""
    ctx = prechecks.begin(ctx, options, ref)
    plan = await prepare(ctx, ref, edits, options, at_once=True)
    if options.get("dry_run"):
        return (await as_dry_run(ctx, [plan.preview]))[0]
    ctx, verdict = await review_change(ctx, [plan.preview], plan.pending, options)
    plan = await narrowed(ctx, plan, verdict.texts[0] or {}, options)
    result = (await commit(ctx, plan, options)).noted(*verdict.notes)
    if result.written and not result.is_active:
        result = result.noted(*await hints.after_update(ctx, ref))
    return await activate_if_asked(ctx, result, options)


async def prepare(
    ctx: ServiceContext,
    ref: ObjectRef,
    edits: Sequence[Edit],
    options: WriteOptions,
    *,
    at_once: bool = False,
    returning: Mapping[str, str] | None = None,
) -> Plan:
    """Merge the edits into SAP's text and check the result, without a lock.

    One batch request gets metadata, transport and texts. It also has SAP check the likely result,
    which saves a round trip whenever that guess is right. `at_once` sends these side by side, which
    is faster for one object, but too much load for many. `returning` has the `displaced` authors
    whose lines an undo brings back.
    """
    ref.type.require(Verb.UPDATE)
    progress.report(f"Checking {ref}")
    edits = sorted(edits, key=lambda edit: edit.part not in ref.type.parts)  # Source first.
    finders = await asyncio.to_thread(
        lambda: {e.part: BaseFinder(ref, e, ctx.baselines) for e in edits}
    )
    info_op, transport_op = read_info(ref), transport_check(ref)
    reads = {part: sources.conditional_read(ctx, (ref, part, "inactive")) for part in finders}
    guess = None
    if syntax.wants_check(ctx, ref, finders, options):
        cached = {part: ctx.memory.texts.get((ref, part, "inactive")) for part in finders}
        guess = await asyncio.to_thread(_guess, ref, finders, cached)
    check_ops = [checks.check(ref, "inactive", guess)] if guess else []
    needs_pool = (
        options.get("activate") or SYMBOLS in map(draft_part, reads)
    ) and ref.type.text_pool
    pool_ops = [read_pool_state(ref)] if needs_pool else []
    # The texts are asked for first: older metadata could miss the author of a draft in them.
    results = await (ctx.at_once() if at_once else ctx).executor.batch(
        [*reads.values(), info_op, transport_op, *pool_ops, *check_ops]
    )

    info = prechecks.info_from(ref, results.get(info_op), results.get(transport_op))
    transport = await prechecks.admit_change(ctx, ref, results.get(transport_op), options)
    current = {
        part: sources.newest_text(ctx, ref, part, results.get(op)) for part, op in reads.items()
    }
    drafts = drafts_in(info, results.get(pool_ops[0]) if pool_ops else None)
    back = {draft_part(part): names for part, names in (returning or {}).items()}
    pending = await pending_in(ctx, ref, drafts, back)
    others = {p: d.others for d in pending for p in reads if d.others and d.part == draft_part(p)}
    try:
        based, changes = await asyncio.to_thread(_merge, ctx, finders, current, others)
    except Conflict:  # Translated texts look like a colleague's change.
        await language.require_original(ctx, info, language.with_texts(ref, finders))
        raise
    await language.require_original(ctx, info, language.saving_texts(ref, changes))

    notes, displaced = await _on_drafts(ctx, ref, changes, others)
    lost = await backup.lost_long_texts(
        ctx, ref, changes, results.get(reads[MAIN]) if MAIN in reads else None
    )
    notes += [f"Its {part} goes too, and no undo can write it: {x}" for part, x in lost.items()]
    notes += await offline.check(ctx, ref, changes, options)
    if (properties := next((c for c in changes if c.part == PROPERTIES), None)) is not None:
        description = json.loads(properties.after)["description"]
        notes.append(hints.on_description(ref, description, _texts(changes).get(MAIN, "")))
    notes += await api_release.check(ctx, ref, changes)
    early = syntax.as_report(results.get(check_ops[0])) if guess == _texts(changes) else None
    preview = ChangeResult(
        kind="update",
        ref=ref,
        package=info.package,
        written=False,
        is_active=info.is_active,
        parts=changes,
        transport=transport,
        check=await _check(ctx, ref, changes, options, early),
        is_lossy=bool(lost),
    )
    return Plan(info, based, preview.noted(*notes), drafts, pending, displaced, lost)


async def narrowed(
    ctx: ServiceContext, plan: Plan, texts: Mapping[str, str], options: WriteOptions
) -> Plan:
    """The plan with only the hunks that a review accepted, checked again."""
    if texts == _texts(plan.preview.parts):
        return plan
    edits, changes = [], []
    for based, change in zip(plan.edits, plan.preview.parts, strict=True):
        text = texts[change.part]
        # What the caller has in mind afterwards: its own text without the declined hunks.
        in_mind = merge(change.after, based.wanted, text) or based.base
        edit = evolve(based.edit, is_whole=True, is_own_merge=False)
        edits.append(BasedEdit(based.ref, edit, change.before, text, based.seen_text(in_mind)))
        changes.append(evolve(change, after=text))
    check = await _check(ctx, plan.info.ref, changes, options)
    preview = evolve(plan.preview, parts=tuple(changes), check=check, is_partial=True)
    return evolve(plan, edits=tuple(edits), preview=preview)


async def commit(
    ctx: ServiceContext, plan: Plan, options: WriteOptions, turn: WriteTurn | None = None
) -> ChangeResult:
    """Lock, merge the edits into the newest text, journal the change, write, and read back."""
    result, ref, turn = plan.preview, plan.info.ref, turn or WriteTurn()
    edits = [e for e, p in zip(plan.edits, result.parts, strict=True) if p.is_changed]
    if not edits:
        if result.is_active and any(draft_part(p.part) == SYMBOLS for p in result.parts):
            return evolve(result, is_active=not await has_text_draft(ctx, ref))
        return result
    progress.report(f"Writing {ref}")
    known = await asyncio.to_thread(lambda: {e.edit.part: e.seen_text() for e in edits})
    async with turn.locks.locked(ctx, ref, _changed(result.parts)) as scope:
        transport = prechecks.transport_under(scope.lock, result.transport)
        if not scope.executor.context_has_ended:  # Sessions without a cookie cannot be told apart.
            turn.locked.set()
        stored = {e.edit.part: await parts.read(ctx, scope, e.edit.part) for e in edits}
        texts = [now.text if (now := stored[e.edit.part]) else "" for e in edits]
        changes = await asyncio.to_thread(tuple, map(BasedEdit.onto, edits, texts))
        if _texts(changes) != _texts(_changed(result.parts)):
            result = evolve(result, check=await _check(ctx, ref, changes, options))
        result = evolve(result, parts=changes, transport=transport)
        if changed := _changed(changes):
            await turn.wait_to_write()
            await _record_authors(ctx, plan, changed)
            entry = journal_entry(ctx, evolve(result, parts=changed), plan.info.description)
            entry = evolve(entry, before={**entry.before, **plan.lost}, displaced=plan.displaced)
            async with journalled(ctx, entry) as written:
                for change in changed:
                    await parts.write(ctx, scope, change, stored[change.part], transport)
                    written.append(ref.label(change.part))
            turn.written.set()
            result = evolve(result, journal_id=entry.id)
            result = await parts.read_back(ctx, scope, result, known, entry)
        else:
            result = evolve(result, is_active=(await ctx.executor.run(read_info(ref))).is_active)
    return result.noted(*scope.notes)


async def activate_if_asked(
    ctx: ServiceContext, result: ChangeResult, options: WriteOptions
) -> ChangeResult:
    """Activate after a write. A failure goes into the result, which still reports the write."""
    if not options.get("activate") or result.is_active or result.problem:
        return result
    try:
        report = await activate(ctx, [result.ref], program=options.get("main_program"))
    except AdtError as error:
        return evolve(result, problem=f"The draft is saved, but its activation failed: {error}")
    return evolve(result, activation=report, is_active=report.ok)


async def _on_drafts(
    ctx: ServiceContext, ref: ObjectRef, changes: Sequence[PartChange], others: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """Notes on what becomes of the work that others have in the drafts, and the `displaced`."""
    notes, displaced = [], {}
    for change in (each for each in changes if each.part in others):
        label, names = ref.label(change.part), others[change.part]
        [active] = (await sources.fetch(ctx, [(ref, change.part, "active")])).values()
        drafted = hunks(active.text, change.before) if isinstance(active, StoredText) else []
        lines = set(change.after.split("\n"))
        kept = (lines & set(h.added) if h.added else set(h.removed) - lines for h in drafted)
        notes.append(
            f"This replaces the unactivated changes by {names} in {label}."
            if drafted and not any(kept)
            else f"The draft of {label} also holds unactivated changes by {names}."
        )
        ours = hunks(change.before, change.after)
        if ours and (not drafted or any(_displaces(own, h) for h in drafted for own in ours)):
            displaced[change.part] = names
    return notes, displaced


def _displaces(ours: Hunk, theirs: Hunk) -> bool:
    """Whether our change drops a line that they added before, or brings back one they removed."""
    drops = max(ours.old_start, theirs.new_start) < min(ours.old_end, theirs.new_end)
    return drops or any(line.strip() and line in ours.added for line in theirs.removed)


async def _record_authors(ctx: ServiceContext, plan: Plan, changed: Sequence[PartChange]) -> None:
    """Record who has a share in each draft. SAP is asked again if a text is not as planned."""
    ref, drafts = plan.info.ref, plan.drafts
    if Verb.ACTIVATE not in ref.type.verbs:
        return
    planned = {change.part: change.before for change in plan.preview.parts}
    if any(change.before != planned[change.part] for change in changed):
        info = await ctx.executor.run(read_info(ref))
        wants_pool = SYMBOLS in map(draft_part, planned)
        pool = await ctx.executor.run(read_pool_state(ref)) if wants_pool else None
        drafts = drafts_in(info, pool)
    back = {draft.part: draft.returning for draft in plan.pending}
    for part in {draft_part(change.part) for change in changed} - API_PARTS.keys():
        await authors.note_write(ctx, ref, part, drafts.get(part), back.get(part, ""))


def _merge(
    ctx: ServiceContext,
    finders: Mapping[str, BaseFinder],
    current: Mapping[str, str],
    others: Mapping[str, str],
) -> tuple[tuple[BasedEdit, ...], tuple[PartChange, ...]]:
    """Each edit with its base, and its change to the current text. The mappings are by part."""
    edits, changes, conflicts = [], [], []
    for part, finder in finders.items():
        try:
            based = finder.find(current[part], others.get(part, ""), ctx.baselines)
            changes.append(based.onto(current[part], ctx.baselines))
            edits.append(based)
        except Conflict as conflict:
            if finder.edit.is_own_merge or not conflict.expected_hash:  # A set's are by item.
                raise
            conflicts.append(conflict)
    if conflicts:
        raise joined(conflicts, [e.edit.expected_hash for e in edits if e.edit.expected_hash])
    return tuple(edits), tuple(changes)


def _guess(
    ref: ObjectRef, finders: Mapping[str, BaseFinder], cached: Mapping[str, StoredText | None]
) -> dict[str, str] | None:
    """The likely result by part, from the texts that are known without a request."""
    if ref.type.needs_main_program:  # That must be looked up first.
        return None
    guess = {}
    for part, finder in finders.items():
        text = stored.text if (stored := cached[part]) else finder.last_known
        if not (text or stored or finder.edit.is_whole):
            return None
        try:
            guess[part] = finder.find(text).onto(text).after
        except (Conflict, InvalidInput):
            return None
    return guess


async def _check(
    ctx: ServiceContext,
    ref: ObjectRef,
    changes: Sequence[PartChange],
    options: WriteOptions,
    report: CheckReport | None = None,
) -> CheckReport | None:
    """Run SAP's check, unless its `report` is there already, and raise new errors."""
    if not syntax.wants_check(ctx, ref, _texts(_changed(changes)), options):
        return None
    report = report or await syntax.run_check(ctx, ref, _texts(changes), options)
    await syntax.block_new_errors(ctx, ref, report, options)
    return report


def _texts(changes: Sequence[PartChange]) -> dict[str, str]:
    return {change.part: change.after for change in changes}


def _changed(changes: Sequence[PartChange]) -> tuple[PartChange, ...]:
    return tuple(change for change in changes if change.is_changed)
