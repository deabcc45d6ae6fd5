"""Writing one object of a folder to SAP, and recording each part before and after."""

from collections.abc import Awaitable, Callable
from functools import partial

from attrs import Factory, define, evolve

from adt_core._repository import presence
from adt_core._write import update
from adt_core._write.create import Creation
from adt_core._write.model import ChangeResult, PartChange, WriteOptions, is_alike
from adt_core._write.new_object import NewObject
from adt_core._write.update import Plan
from adt_core.abap.text import source_hash
from adt_core.errors import (
    AdtError,
    AlreadyExists,
    LogonFailed,
    NetworkError,
    OutcomeUnknown,
    StorageError,
)
from adt_core.ops import documents
from adt_core.ops.content import PROPERTIES
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.services.sync import _create
from adt_core.services.sync._comparison import FileComparison, SyncRun
from adt_core.services.sync._model import FileStatus, ObjectOutcome

FATAL = (NetworkError, OutcomeUnknown, LogonFailed, StorageError)


@define
class PushJob:
    comparison: FileComparison
    plan: Plan | Creation | None = None
    waiting: NewObject | None = None
    """A new object whose package is new too, so that SAP cannot check it yet."""
    preview: ChangeResult | None = None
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


async def create_object(run: SyncRun, job: PushJob, plan: Creation, options: WriteOptions) -> None:
    record, ref = job.comparison.record, plan.header.ref
    includes = [change for change in plan.preview.parts if change.part in ref.type.includes]
    first = [change for change in plan.preview.parts if change not in includes]
    record.parts.clear()
    if PROPERTIES in job.comparison.local:
        _expect_properties(run, job.comparison, plan)
    record.created_by_this_manifest, record.creating = None, run.contents.owner

    async def send() -> ChangeResult:
        try:
            result = await _create.create_with(run.ctx, plan, first, options)
        except FATAL:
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

    await _write(run, job, first[0], send, is_whole=True)
    options = options | WriteOptions(transport=job.transport)
    for change in includes:
        fill = partial(_create.fill, run.ctx, ref, change, options)
        await _write(run, job, change, fill, is_whole=True)
    job.result = "created"


def _expect_properties(run: SyncRun, comparison: FileComparison, plan: Creation) -> None:
    """Record those that the create gives. An object without a description is given its name."""
    text = documents.change(plan.header.ref, "", {"description": plan.header.description})
    local = comparison.local[PROPERTIES]
    is_file = documents.is_plain(plan.header.ref, comparison.text_to_send(PROPERTIES))
    seen = comparison.in_xml(PROPERTIES, text)
    run.state.set_baseline(
        comparison.item.key, PROPERTIES, seen, source_hash(local) if is_file else None
    )


async def update_object(
    run: SyncRun, job: PushJob, plan: Plan, texts: dict[str, str], options: WriteOptions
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
    job: PushJob,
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
        base.sending, base.sending_from = (
            state.store_text(comparison.in_xml(part, change.after)),
            local,
        )
    state.save(comparison.item.key)
    result = await send()
    job.has_changed_sap |= result.written
    job.messages += result.notes
    job.transport = result.transport
    if result.written and comparison.info:
        comparison.info = evolve(comparison.info, is_active=result.is_active)
    if result.problem:
        raise AdtError(result.problem)
    for stored in (each for each in result.parts if each.part in comparison.local):
        own = stored.part
        comparison.take(own, stored.after)
        job.written += [own] if result.written else []
        text, made_from = (
            comparison.sap[own],
            source_hash(comparison.local[own]) if is_whole else None,
        )
        is_lost = own == part and await _was_overwritten(run, comparison, change, stored.after)
        if change.merged or stored.merged or is_lost:
            text = comparison.local[own] if accepted is None else comparison.in_xml(own, accepted)
            made_from = None
            job.messages.append(f"{comparison.item.files[own]} lacks a new change on SAP: pull.")
        state.set_baseline(comparison.item.key, own, text, made_from)
    state.save(comparison.item.key)


async def _was_overwritten(
    run: SyncRun, comparison: FileComparison, sent: PartChange, now: str
) -> bool:
    """Whether the text read back after the unlock is another user's, and not just SAP's layout."""
    if is_alike(sent.after, now):
        return False
    info = await run.ctx.executor.run(read_info(comparison.item.ref))
    authors = {part.name: part.changed_by for part in info.parts}
    return authors.get(sent.part, info.changed_by).upper() != await run.ctx.user()
