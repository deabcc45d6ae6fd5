"""Writing a folder to SAP: validate every part, review once, then write and record each part."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from attrs import Factory, define, evolve

from adt_core._repository import presence, resolve
from adt_core._util import progress
from adt_core._util.tasks import gather
from adt_core._write import create, update
from adt_core._write.create import Creation
from adt_core._write.model import ChangeResult, PartChange, WriteOptions, is_alike, whole_text
from adt_core._write.new_object import NewObject
from adt_core._write.review import ReviewResult, review
from adt_core._write.update import Plan
from adt_core.abap.skeleton import is_skeleton
from adt_core.abap.text import source_hash
from adt_core.errors import (
    AdtError,
    AlreadyExists,
    InvalidInput,
    LogonFailed,
    NetworkError,
    OutcomeUnknown,
    StorageError,
)
from adt_core.objects import types
from adt_core.objects.types import MAIN
from adt_core.ops.checks import CheckReport
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.services.sync import _conflicts, _create, _layout, _status
from adt_core.services.sync._comparison import FileComparison, SyncRun, package_problems
from adt_core.services.sync._model import FileStatus, ObjectOutcome, SyncReport

_FATAL = (NetworkError, OutcomeUnknown, LogonFailed, StorageError)
_UNTOUCHED = frozenset({"refused", "failed", "declined", "not_tried"})
_WRITABLE = frozenset({"", _conflicts.MERGED})


@define
class _PushJob:
    comparison: FileComparison
    plan: Plan | Creation | None = None
    result: str = "unchanged"
    ok: bool = True
    messages: list[str] = Factory(list)
    files: dict[str, FileStatus] = Factory(dict)
    """By part, the files that it was refused for."""
    written: list[str] = Factory(list)
    transport: str | None = None
    has_changed_sap: bool = False

    def end(self, result: str, *messages: str) -> None:
        self.result, self.ok = result, False
        self.messages += messages

    def outcome(self) -> ObjectOutcome:
        outcome = self.comparison.outcome(self.result, *dict.fromkeys(self.messages), ok=self.ok)
        files = tuple(self.files.get(file.part, file) for file in outcome.files)
        return evolve(
            outcome, files=files, written_roles=tuple(self.written), transport=self.transport
        )


async def push(
    run: SyncRun, comparisons: Sequence[FileComparison], transport: str | None
) -> SyncReport:
    # Objects build on each other, so their syntax is checked once all drafts are there.
    options = WriteOptions(transport=transport, check=False)
    jobs = [_PushJob(comparison) for comparison in comparisons]
    await _prepare_all(run, jobs, options)
    planned = [(job, job.plan) for job in jobs if job.plan]
    notes: tuple[str, ...] = ()
    if run.dry_run:
        for job, plan in planned:
            job.result = "would_create" if isinstance(plan, Creation) else "would_write"
            job.transport = plan.preview.transport
            job.messages += [
                "{}: +{} -{}".format(
                    job.comparison.item.files.get(part.part, "fields"), *part.line_counts
                )
                for part in plan.preview.parts
            ]
    else:
        previews = [plan.preview for _, plan in planned]
        verdict = await review(run.ctx, previews, options) if previews else ReviewResult([])
        notes = verdict.notes
        if await _commit_all(run, planned, verdict.texts, options):
            await _check_all(run, jobs)
        else:
            notes += ("The run stopped, and no syntax was checked. Run it again to go on.",)
    return SyncReport(
        action="sync",
        objects=tuple(job.outcome() for job in jobs),
        notes=notes,
        batch_id=run.ctx.batch if any(job.has_changed_sap for job in jobs) else None,
    )


def _refusals(run: SyncRun, job: _PushJob) -> list[str]:
    comparison = job.comparison
    item, owned = comparison.item, comparison.record.created_by_this_manifest == run.contents.owner
    if problems := _status.absent_files(comparison) + package_problems(run, comparison):
        return problems
    if not comparison.info:
        return _why_not_create(comparison, owned=owned)
    if item.action == "create" and not owned:
        return ['It exists, and this case did not create it: change its "action" to "edit".']
    for file in comparison.files:
        if file.state == "sap_changed":
            job.files[file.part] = evolve(file, note=_conflicts.OUTDATED)
        elif file.state == "differs" and _is_generated_for_us(run, comparison):
            continue
        elif file.state == "differs" and _status.file_keeps_sap_text(comparison, file.part):
            job.files[file.part] = evolve(file, note="It has no baseline yet: run status first")
        elif (shown := _conflicts.explain(run.state, comparison, file)).note not in _WRITABLE:
            job.files[file.part] = shown
    return [f"{file.path} is {file.state}. {file.note}." for file in job.files.values()]


def _why_not_create(comparison: FileComparison, *, owned: bool) -> list[str]:
    item = comparison.item
    if item.action == "edit":
        return ['It is not on SAP, and "action": "edit" never creates.']
    if item.files and not comparison.local.get(MAIN):
        return ["It is not on SAP, and its main source is missing or empty."]
    if item.action == "either" and comparison.baseline(MAIN).sap and not owned:
        return ["It was deleted on SAP. Pull to follow that, or accept_sap to create it again."]
    return []


def _is_generated_for_us(run: SyncRun, comparison: FileComparison) -> bool:
    group = run.state.objects.get(f"FUGR:{comparison.item.ref.group}")
    is_ours = bool(group and group.created_by_this_manifest == run.contents.owner)
    return (
        is_ours
        and comparison.item.ref.type is types.GROUP_INCLUDE
        and is_skeleton(comparison.sap[MAIN])
    )


async def _prepare_all(run: SyncRun, jobs: list[_PushJob], options: WriteOptions) -> None:
    new_groups: dict[str, str] = {}
    slots = asyncio.Semaphore(8)

    async def prepare(job: _PushJob) -> None:
        comparison, ref = job.comparison, job.comparison.item.ref
        comparison.record.checked = None
        if comparison.error:
            job.end("failed", comparison.error)
        elif problems := _refusals(run, job):
            job.end("refused", *problems)
        else:
            try:
                async with slots:
                    if comparison.info:
                        job.plan = await _prepare_update(run, comparison, options)
                    else:
                        job.plan = await _prepare_creation(run, job, options, new_groups)
            except _FATAL:
                raise
            except AdtError as error:
                job.end("refused", str(error))
        if job.plan:
            job.messages += job.plan.preview.notes
        if isinstance(job.plan, Creation) and ref.type.has_members:
            new_groups[ref.name] = job.plan.header.package

    await gather(prepare(job) for job in jobs if not job.comparison.item.ref.group)
    await gather(prepare(job) for job in jobs if job.comparison.item.ref.group)


async def _prepare_update(
    run: SyncRun, comparison: FileComparison, options: WriteOptions
) -> Plan | None:
    ref, edits = comparison.item.ref, []
    for part, name in comparison.item.files.items():
        now = comparison.sap.get(part, "")
        if comparison.state(part) == "same":
            run.state.set_baseline(
                comparison.item.key, part, now, source_hash(comparison.local[part])
            )
            continue
        # It was not refused, so SAP's text is the baseline, or the file has SAP's changes too.
        try:
            edits.append(
                evolve(whole_text(ref.type, comparison.text_to_send(part), part), base=now)
            )
        except InvalidInput as error:
            raise InvalidInput(f"{name}: {error.message}", hint=error.hint) from None
    if edits and ref.type in types.TABLE_OR_STRUCTURE:
        ref = await resolve.for_changing(run.ctx, ref.type, ref.name, None)
    return await update.prepare(run.ctx, ref, edits, options) if edits else None


async def _prepare_creation(
    run: SyncRun, job: _PushJob, options: WriteOptions, new_groups: dict[str, str]
) -> Creation:
    item, texts, package = job.comparison.item, job.comparison.local, run.contents.package
    if run.folders:
        package, is_exact = _layout.package_for(item, run.folders)
        if not is_exact:
            job.messages.append(f"Its folder has no package on SAP, so it goes into {package}.")
    new = NewObject(
        type=item.ref.type,
        name=item.ref.name,
        group=item.ref.group,
        source=texts.get(MAIN, ""),
        includes={part: text for part, text in texts.items() if part != MAIN},
        fields=item.fields,
        description=item.description,
        package=package,
    )
    plan = await create.prepare(run.ctx, new, options, new_groups.get(item.ref.group or ""))
    job.comparison.item = evolve(item, ref=plan.header.ref)
    return plan


async def _commit_all(
    run: SyncRun,
    planned: Sequence[tuple[_PushJob, Plan | Creation]],
    accepted: Sequence[dict[str, str] | None],
    options: WriteOptions,
) -> bool:
    """Write the plans. False if it had to stop; one object's failure does not stop the others."""
    may_continue = True
    for number, ((job, plan), texts) in enumerate(zip(planned, accepted, strict=True), 1):
        if texts is None or not may_continue:
            job.end("declined" if texts is None else "not_tried")
            continue
        progress.report(f"Syncing {number} of {len(planned)}: {job.comparison.item.ref}")
        try:
            if isinstance(plan, Creation):
                await _create_object(run, job, plan, options)
            else:
                await _update_object(run, job, plan, texts, options)
        except AdtError as error:
            job.end("failed", str(error))
            may_continue = not isinstance(error, _FATAL)
            job.has_changed_sap |= error.leaves_doubt
    return may_continue


async def _create_object(
    run: SyncRun, job: _PushJob, plan: Creation, options: WriteOptions
) -> None:
    record, ref = job.comparison.record, plan.header.ref
    main, *includes = plan.preview.parts
    record.parts.clear()
    record.created_by_this_manifest, record.creating = None, run.contents.owner

    async def send() -> ChangeResult:
        try:
            result = await _create.create_with(run.ctx, plan, [main], options)
        except _FATAL:
            raise
        except AdtError as error:
            is_ours = not isinstance(error, AlreadyExists) and await presence.exists(run.ctx, ref)
            if is_ours or error.leaves_doubt:
                job.has_changed_sap = True
            else:  # Whoever creates it from now on, it was not this folder.
                record.creating = None
                record.parts.clear()
            raise
        record.created_by_this_manifest, record.creating = run.contents.owner, None
        job.comparison.info = ObjectInfo(ref=ref, package=result.package, is_active=False)
        return result

    await _write(run, job, main, send, is_whole=True)
    options = options | WriteOptions(transport=job.transport)
    for change in includes:
        fill = partial(_create.fill, run.ctx, ref, change, options)
        await _write(run, job, change, fill, is_whole=True)
    job.result = "created"


async def _update_object(
    run: SyncRun, job: _PushJob, plan: Plan, texts: dict[str, str], options: WriteOptions
) -> None:
    whole = {change.part: change.after for change in plan.preview.parts if not change.merged}
    plan = await update.narrowed(run.ctx, plan, texts, options)
    for edit, change in zip(plan.edits, plan.preview.parts, strict=True):
        one = evolve(plan, edits=(edit,), preview=evolve(plan.preview, parts=(change,), notes=()))
        send = partial(update.commit, run.ctx, one, options)
        is_whole = whole.get(change.part) == change.after
        accepted = edit.baseline_after.text if edit.baseline_after else None
        await _write(run, job, change, send, is_whole=is_whole, accepted=accepted)
    job.result = "written" if job.written else "unchanged"
    if plan.preview.is_partial:
        job.end("partly_written", "What was declined stays a local change.")


async def _write(
    run: SyncRun,
    job: _PushJob,
    change: PartChange,
    send: Callable[[], Awaitable[ChangeResult]],
    *,
    is_whole: bool,
    accepted: str | None = None,
) -> None:
    """Record the intent, write, and record what was read back.

    `accepted` is the file without the hunks that a review declined. A baseline never holds those,
    nor a change that the file lacks: the next pull or sync would take either back.
    """
    comparison, part, state = job.comparison, change.part, run.state
    local = source_hash(comparison.local[part]) if is_whole and part in comparison.local else None
    if part in comparison.local and not change.merged:
        base = comparison.record.part(part)
        base.sending, base.sending_from = state.store_text(change.after), local
    state.save(comparison.item.key)
    result = await send()
    job.has_changed_sap |= result.written
    job.messages += result.notes
    job.transport = result.transport
    if result.written and comparison.info:
        comparison.info = evolve(comparison.info, is_active=result.is_active)
    if result.problem:
        raise AdtError(result.problem)
    if part in comparison.local:
        stored = result.parts[0]
        comparison.sap[part] = stored.after
        job.written += [part] if result.written else []
        text = stored.after
        if change.merged or stored.merged or await _was_overwritten(run, comparison, change, text):
            text, local = comparison.local[part] if accepted is None else accepted, None
            job.messages.append(f"{comparison.item.files[part]} lacks a new change on SAP: pull.")
        state.set_baseline(comparison.item.key, part, text, local)
    state.save(comparison.item.key)


async def _was_overwritten(
    run: SyncRun, comparison: FileComparison, sent: PartChange, now: str
) -> bool:
    """Whether the text read back after the unlock is another user's, and not just SAP's layout."""
    if is_alike(sent.after, now):
        return False
    info = await run.ctx.executor.run(read_info(comparison.item.ref))
    authors = {part.name: part.changed_by for part in info.parts}
    return authors.get(sent.part, info.changed_by).upper() not in {"", await run.ctx.user()}


async def _check_all(run: SyncRun, jobs: Sequence[_PushJob]) -> None:
    """Check the drafts, and note which may be activated."""
    drafts = [
        job
        for job in jobs
        if job.result not in _UNTOUCHED
        and job.comparison.info
        and not job.comparison.info.is_active
    ]
    asked = [job for job in drafts if job.comparison.item.files]
    try:
        reports = await _status.run_checks(run, [(job.comparison, None) for job in asked])
    except AdtError as error:
        reports = [CheckReport(not_checked=error.message)] * len(asked)
    for job, report in zip(asked, reports, strict=True):
        job.messages += _status.findings(job.comparison, report)
        if not report.ok:
            job.end("errors" if report.errors else "not_checked")
    for job in drafts:
        job.comparison.record.checked = job.comparison.digest if job.ok else None
