"""Writing a folder to SAP: validate every part, review once, then write and record each part."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath

from attrs import evolve

from adt_core._repository import resolve
from adt_core._util import progress, wording
from adt_core._util.tasks import gather, uninterrupted
from adt_core._write import create, update
from adt_core._write.checks import program_type
from adt_core._write.create import Creation
from adt_core._write.model import ChangeResult, Edit, PartChange, WriteOptions, whole_text
from adt_core._write.new_object import NewObject, from_texts
from adt_core._write.review import ReviewResult, review
from adt_core._write.review.changes import Question
from adt_core._write.sets import rollback
from adt_core._write.undo import new_packages
from adt_core._write.update import Plan
from adt_core.abap.text import source_hash
from adt_core.errors import (
    AdtError,
    Declined,
    InvalidInput,
)
from adt_core.objects import types
from adt_core.objects.types import MAIN
from adt_core.ops.checks import CheckReport
from adt_core.ops.content import PROPERTIES, fields_part, is_source
from adt_core.services.sync import (
    _abapgit,
    _attributes,
    _layout,
    _packages,
    _push_refusals,
    _status,
    _xml_edits,
)
from adt_core.services.sync._abapgit import DEFINITION, attributes, table_source
from adt_core.services.sync._comparison import FileComparison, SyncRun, package_problems
from adt_core.services.sync._model import SyncReport
from adt_core.services.sync._packages import NewPackage
from adt_core.services.sync._reading import read_headers, read_xml
from adt_core.services.sync._writing import FATAL, PushJob, create_object, update_object

_UNTOUCHED = frozenset({"refused", "failed", "declined", "not_tried"})
_WHOLE = (
    "A repository goes into a system that has none of it as one change set, whole or not at all."
    " To leave objects out, list their files under IGNORE in .abapgit.xml."
)


async def push(
    run: SyncRun, comparisons: Sequence[FileComparison], transport: str | None, *, is_all: bool
) -> SyncReport:
    """Write what has changed. `is_all` says that these are all of the folder's objects."""
    # Objects build on each other, so their syntax is checked once all drafts are there.
    options = WriteOptions(transport=transport, check=False)
    jobs = [PushJob(comparison) for comparison in comparisons]
    is_import = is_all and run.layout.is_stated and not any(each.info for each in comparisons)
    for job in jobs:
        _push_refusals.judge(run, job)
    packages = _new_packages(run, jobs, is_all=is_all)
    await _prepare_all(run, jobs, packages, options)
    planned = [job for job in jobs if job.preview]
    notes = await _packages.unsent(run, packages) if is_all and run.language else []
    if is_import and not all(job.ok for job in jobs):
        for job in planned:
            job.end("not_tried")
        notes.append(f"Nothing was written. {_WHOLE}")
    elif run.dry_run:
        notes += [f"It would create the packages {_names(packages)}."] * bool(packages)
        for job in planned:
            _foresee(job)
    else:
        notes += await _carry_out(run, jobs, packages, options, is_import=is_import)
    notes += _say_what_is_not_sent(run, jobs)
    return SyncReport(
        action="sync",
        objects=tuple(job.outcome() for job in jobs),
        notes=tuple(notes),
        batch_id=run.ctx.batch if any(job.has_changed_sap for job in jobs) else None,
    )


def _names(packages: Sequence[NewPackage]) -> str:
    return ", ".join(package.name for package in packages)


def _foresee(job: PushJob) -> None:
    if preview := job.preview:
        job.result = "would_create" if preview.kind == "create" else "would_write"
        job.transport = preview.transport
        job.messages += [
            "{}: +{} -{}".format(
                job.comparison.item.files.get(part.part, "fields"), *part.line_counts
            )
            for part in preview.parts
        ]


def _say_what_is_not_sent(run: SyncRun, jobs: Sequence[PushJob]) -> list[str]:
    """Tell for each new or edited XML what SAP has not got of it. Returns a note on idle edits."""
    done = [job for job in jobs if job.result not in {*_UNTOUCHED, "rolled_back"}]
    edited = {job.comparison.item.key for job in done if _xml_edits.is_edited(run, job.comparison)}
    _xml_edits.remember(run, (job.comparison for job in done))
    for job in done:
        each = job.comparison
        job.messages += _attributes.remarks(each)
        if (job.preview and job.preview.kind == "create") or each.item.key in edited:
            with suppress(AdtError):
                job.messages += _not_sent(run, each)
    sent = {name for job in done if job.preview for name in job.comparison.item.xml}
    idle = {job.comparison.item.xml[0] for job in done if job.comparison.item.key in edited} - sent
    note = f"Edited, but in nothing that a sync has to send: {wording.listed(sorted(idle))}."
    return [note] * bool(idle)


def _not_sent(run: SyncRun, comparison: FileComparison) -> list[str]:
    """The attributes that SAP serves are left out here, as they are compared with its own."""
    own, (files, texts) = comparison.local_attributes, read_xml(run, comparison.item)
    given = {path: own[path] for path in own.keys() & comparison.sap_attributes.keys()}
    given = given if comparison.info else attributes.at_creation(comparison.item.ref, own)
    lost = _abapgit.not_in_adt(comparison.subject(run), files, given) if texts else []
    return [f"These elements of its XML are not sent to SAP: {', '.join(lost)}."] * bool(lost)


def _new_packages(run: SyncRun, jobs: Sequence[PushJob], *, is_all: bool) -> list[NewPackage]:
    """The packages to create. From here on, the run counts them among its own."""
    if run.contents.has_manifest:
        return []
    new = [job.comparison.item for job in jobs if job.ok and not job.comparison.info]
    places = {PurePosixPath(next(iter(item.files.values()))).parent for item in new}
    is_foreign = any(package_problems(run, job.comparison) for job in jobs)
    packages = _packages.missing(run, sorted(places), with_empty=is_all and not is_foreign)
    _packages.require_allowed(run.ctx, packages)
    run.folders = {**run.folders, **{package.name: package.folder for package in packages}}
    return packages


async def _carry_out(
    run: SyncRun,
    jobs: Sequence[PushJob],
    packages: Sequence[NewPackage],
    options: WriteOptions,
    *,
    is_import: bool,
) -> list[str]:
    """Review, create the packages, write and check. Returns notes."""
    planned = [job for job in jobs if job.preview]
    verdict = await _review(run, [job.preview for job in jobs if job.preview], packages, options)
    if verdict.declined or (is_import and None in verdict.texts):
        why = _WHOLE if is_import else "The objects need the packages."
        raise Declined("\n".join([f"Nothing was changed. {why}", *verdict.notes]))
    made: list[NewPackage] = []
    transport = options.get("transport")
    try:
        for package in packages:
            progress.report(f"Creating package {package.name}")
            await _packages.create(run, package, transport)
            made.append(package)
    except AdtError as error:
        left = await _packages.take_back(run, made, transport)
        error.add_note(" ".join(["No object was written.", *left]))
        raise
    accepted = [
        (job, texts) for job, texts in zip(planned, verdict.texts, strict=True) if texts is not None
    ]
    for job, texts in zip(planned, verdict.texts, strict=True):
        if texts is None:
            job.end("declined")
    waiting = [job for job, _ in accepted if job.waiting]
    await _side_by_side(waiting, partial(_prepare_waiting, run, options))
    is_alive = await _commit_all(run, accepted, options, stops_at_failure=is_import)
    if is_import and is_alive and not all(job.ok for job in planned):
        return [*verdict.notes, *await _roll_back(run, planned, made, transport)]
    notes = [*verdict.notes]
    if made:
        await new_packages.journal(run.ctx, run.ctx.batch or "", [{"name": p.name} for p in made])
        notes += [f"Created the packages {_names(made)}."]
    if not is_alive:
        return [*notes, "The run stopped, and no syntax was checked. Run it again to go on."]
    await _check_all(run, jobs)
    return notes


async def _review(
    run: SyncRun,
    previews: Sequence[ChangeResult],
    packages: Sequence[NewPackage],
    options: WriteOptions,
) -> ReviewResult:
    """Unless all is reviewed, one enhancement does not put a whole repository before a person."""
    is_all = run.ctx.config.review == "always"
    shown = [each for each in previews if is_all or each.ref.type.enhances]
    details = "\n".join(f"{each.name}: {each.description}" for each in packages)
    asked = [Question("create", "packages", details)] if packages and is_all else []
    verdict = await review(run.ctx, shown, options, asked) if shown or asked else ReviewResult([])
    decided = {each.ref: texts for each, texts in zip(shown, verdict.texts, strict=True)}
    whole = ({part.part: part.after for part in each.parts} for each in previews)
    texts = [decided.get(each.ref, own) for each, own in zip(previews, whole, strict=True)]
    return evolve(verdict, texts=texts)


async def _roll_back(
    run: SyncRun, jobs: Sequence[PushJob], packages: Sequence[NewPackage], transport: str | None
) -> list[str]:
    plans = [job.plan for job in jobs if job.plan]
    work = rollback.roll_back(run.ctx, run.ctx.batch or "", plans, WriteOptions(lint=False))
    found = await uninterrupted(work)
    for job in jobs:
        ref = job.comparison.item.ref
        if ref not in found.left and ref.container not in found.left:
            run.state.objects.pop(job.comparison.item.key, None)
            job.comparison.info, job.written, job.has_changed_sap = None, [], False
            if job.ok:
                job.end("rolled_back")
    left = await _packages.take_back(run, packages, transport)
    head = "THE IMPORT IS HALF APPLIED." if found.left else "No object of the import stands."
    return [f"{head} {_WHOLE}", *left, *found.left.values(), *found.notes]


async def _prepare_all(
    run: SyncRun, jobs: list[PushJob], packages: Sequence[NewPackage], options: WriteOptions
) -> None:
    unmade = {package.name for package in packages}
    new_groups = {job.comparison.item.ref for job in jobs if job.ok and not job.comparison.info}

    async def prepare(job: PushJob) -> None:
        comparison = job.comparison
        if comparison.info:
            job.plan = await _prepare_update(run, comparison, options)
            job.preview = job.plan.preview if job.plan else None
            job.messages += job.preview.notes if job.preview else ()
            return
        new = _new_object(run, job)
        is_first = new.ref.container in new_groups
        job.waiting = evolve(new, package=None) if new.group and not is_first else new
        comparison.item = evolve(comparison.item, ref=new.ref)
        if job.waiting.package not in unmade:
            await _prepare_waiting(run, options, job)
            return
        job.preview = ChangeResult(
            kind="create",
            ref=new.ref,
            package=new.package or "",
            written=False,
            is_active=False,
            parts=tuple(PartChange(part, "", text) for part, text in new.texts.items()),
            transport=options.get("transport"),
            description=new.description or new.ref.name,
        )

    await _side_by_side(
        [job for job in jobs if job.ok and not job.comparison.item.ref.group], prepare
    )
    new_groups -= {job.comparison.item.ref for job in jobs if not job.ok}
    await _side_by_side([job for job in jobs if job.ok and job.comparison.item.ref.group], prepare)


async def _side_by_side(
    jobs: Sequence[PushJob], work: Callable[[PushJob], Awaitable[None]]
) -> None:
    """Do work that changes nothing. A job for which it fails is refused."""
    slots = asyncio.Semaphore(8)

    async def attempt(job: PushJob) -> None:
        try:
            async with slots:
                await work(job)
        except FATAL:
            raise
        except AdtError as error:
            job.end("refused", str(error))

    await gather(map(attempt, jobs))


async def _prepare_waiting(run: SyncRun, options: WriteOptions, job: PushJob) -> None:
    """Have SAP check a creation. A member of a group has a package only if its group is new."""
    if new := job.waiting:
        job.plan = await create.prepare(run.ctx, new, options, new.package if new.group else None)
        job.waiting, job.preview = None, job.plan.preview
        job.messages += job.preview.notes


async def _prepare_update(
    run: SyncRun, comparison: FileComparison, options: WriteOptions
) -> Plan | None:
    ref, edits = comparison.item.ref, []
    for part, name in comparison.item.files.items():
        now = comparison.sap.get(part, "")
        if comparison.state(part) == "same":
            comparison.take_over(run.state, part, comparison.local[part])
            continue
        if comparison.is_passed_over(part):
            continue
        if comparison.state(part) == "both_changed":  # It was not refused, so it is merged.
            comparison.take_over(run.state, part, None)
            run.state.accept(comparison.item.key, part, comparison.local[part], is_merged=True)
        try:
            text = comparison.text_to_send(part)
            if is_source(ref, part):
                edit = whole_text(ref.type, text, part)
            else:
                edit = Edit(partial(_constant, text), part, is_whole=True, replaces=True)
            edits.append(evolve(edit, base=comparison.stored.get(part, now)))
        except InvalidInput as error:
            raise InvalidInput(f"{name}: {error.message}", hint=error.hint) from None
    if edits and ref.type in types.TABLE_OR_STRUCTURE:
        ref = await resolve.for_changing(run.ctx, ref.type, ref.name, None)
    return await update.prepare(run.ctx, ref, edits, options) if edits else None


def _constant(text: str, _old: str) -> str:
    return text


def _new_object(run: SyncRun, job: PushJob) -> NewObject:
    comparison, item, package = job.comparison, job.comparison.item, run.contents.package
    letter = comparison.local_attributes.get(attributes.PROGRAM_TYPE, "")
    program_type.require_executable(item.ref, program_type.of_letter(letter))
    if run.folders:
        package, is_exact = _layout.package_for(item, run.folders)
        if not is_exact:
            job.messages.append(f"Its folder has no package on SAP, so it goes into {package}.")
    texts = {part: comparison.text_to_send(part) for part in comparison.local if part != DEFINITION}
    description = json.loads(texts.get(fields_part(item.ref), "{}")).get("description")
    if item.ref.type in types.TABLE_OR_STRUCTURE and item.xml:
        with suppress(InvalidInput):
            description = table_source.parse(texts[MAIN]).label
    if PROPERTIES in texts and not description:
        named = json.loads(texts[PROPERTIES]) | {"description": item.description or item.ref.name}
        texts[PROPERTIES] = json.dumps(named, indent=2, ensure_ascii=False)
    version = attributes.stated_version(item.ref, comparison.local_attributes)
    new = from_texts(
        item.ref, texts, package, description or item.description, None, language_version=version
    )
    return evolve(new, fields=item.fields)


async def _commit_all(
    run: SyncRun,
    accepted: Sequence[tuple[PushJob, dict[str, str]]],
    options: WriteOptions,
    *,
    stops_at_failure: bool,
) -> bool:
    """Write the plans. False if SAP or the disk has failed, so that nothing more can be done."""
    is_alive, has_failed = True, not all(job.ok for job, _ in accepted)
    for number, (job, texts) in enumerate(accepted, 1):
        if not (job.ok and job.plan):
            continue
        if not is_alive or (has_failed and stops_at_failure):
            job.end("not_tried")
            continue
        progress.report(f"Syncing {number} of {len(accepted)}: {job.comparison.item.ref}")
        try:
            if isinstance(job.plan, Creation):
                job.comparison.record.attributes.clear()
                await create_object(run, job, job.plan, options)
                job.messages += await _attributes.send(run.ctx, job.comparison, job.transport)
            else:
                await update_object(run, job, job.plan, texts, options)
        except AdtError as error:
            job.end("failed", str(error))
            is_alive, has_failed = not isinstance(error, FATAL), True
            job.has_changed_sap |= error.leaves_doubt
    return is_alive


async def _check_all(run: SyncRun, jobs: Sequence[PushJob]) -> None:
    """Check the drafts, and note which may be activated."""
    drafts = [
        job
        for job in jobs
        if job.result not in _UNTOUCHED
        and job.comparison.info
        and not job.comparison.info.is_active
    ]
    asked = [job for job in drafts if _status.has_source(job.comparison)]
    written = [job.comparison for job in jobs if job.written]
    try:
        await read_headers(run.ctx, written)
        reports = await _status.run_checks(run, [(job.comparison, None) for job in asked])
    except AdtError as error:
        reports = [CheckReport(not_checked=error.message)] * len(asked)
    for job, report in zip(asked, reports, strict=True):
        job.messages += _status.findings(job.comparison, report)
        if not report.ok:
            job.end("errors" if report.errors else "not_checked")
    for each in written:
        for part in (
            p for p in each.item.files if each.item.is_side(p) and each.state(p) == "same"
        ):
            run.state.set_baseline(
                each.item.key, part, each.sap[part], source_hash(each.local[part])
            )
    for job in drafts:
        job.comparison.record.checked = job.comparison.digest if job.ok else None
