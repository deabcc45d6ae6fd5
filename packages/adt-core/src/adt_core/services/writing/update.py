"""Changing the source of an existing object."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from attrs import evolve, frozen

from adt_core import progress
from adt_core.errors import AdtError, Conflict, InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Verb
from adt_core.ops import checks, source
from adt_core.ops.checks import CheckReport
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.ops.transport_check import transport_check
from adt_core.runtime.executor import Executor
from adt_core.runtime.journal import JournalEntry
from adt_core.services import sources
from adt_core.services.activation import activate
from adt_core.services.base import Link
from adt_core.services.baselines import Known
from adt_core.services.writing import guards
from adt_core.services.writing.model import ChangeResult, Edit, PartChange, WriteOptions
from adt_core.services.writing.rebase import Intent
from adt_core.services.writing.window import Window, journalled, locked, send_once


@frozen
class Plan:
    """A change that has passed every check that needs no lock."""

    info: ObjectInfo
    intents: tuple[Intent, ...]
    preview: ChangeResult


async def update(
    link: Link, ref: ObjectRef, edits: Sequence[Edit], options: WriteOptions
) -> ChangeResult:
    """Apply at most one edit per part, all under one lock."""
    link = guards.begin(link, options)
    plan = await prepare(link, ref, edits, options)
    result = plan.preview
    if options.get("dry_run"):
        return evolve(result, dry_run=True)
    if _changed(result.parts):
        result = await commit(link, plan, options)
    return await activate_if_asked(link, result, options)


async def prepare(link: Link, ref: ObjectRef, edits: Sequence[Edit], options: WriteOptions) -> Plan:
    """Package, transport, current text and syntax check, in one envelope where possible."""
    ref.type.require(Verb.UPDATE)
    progress.report(f"Checking {ref}")
    baselines = {e.part: link.memory.baselines.get(ref, e.part, e.expected_hash) for e in edits}
    known = {part: baseline.text if baseline else None for part, baseline in baselines.items()}
    info_op, transport_op = read_info(ref), transport_check(ref)
    reads = {part: sources.conditional_read(link, (ref, part, "inactive")) for part in known}
    guess = _guess(link, ref, edits, known) if guards.wants_check(link, options) else None
    check_ops = [checks.check(ref, "inactive", guess)] if guess else []
    results = await link.executor.batch([info_op, transport_op, *reads.values(), *check_ops])

    info = guards.info_from(ref, results.get(info_op), results.get(transport_op))
    transport = await guards.admit_change(link, ref, results.get(transport_op), options)
    current = {
        part: sources.newest_text(link, ref, part, results.get(op)) or ""
        for part, op in reads.items()
    }
    notes = [
        note
        for edit in edits
        if (note := _unseen(link, info, edit, baselines[edit.part], current[edit.part]))
    ]
    intents = tuple(Intent.of(ref, edit, known[edit.part], current[edit.part]) for edit in edits)
    parts = tuple(intent.onto(current[intent.edit.part]) for intent in intents)
    early = guards.as_report(results.get(check_ops[0])) if guess == _texts(parts) else None
    preview = ChangeResult(
        kind="update",
        ref=ref,
        package=info.package,
        written=False,
        is_active=info.is_active,
        parts=parts,
        transport=transport,
        check=await _check(link, ref, parts, options, early),
        notes=tuple(notes),
    )
    return Plan(info, intents, preview)


async def commit(link: Link, plan: Plan, options: WriteOptions) -> ChangeResult:
    """Lock, carry the edits over to the newest text, journal it, and write."""
    result, ref = plan.preview, plan.info.ref
    progress.report(f"Writing {ref}")
    async with locked(link, ref) as window:
        transport = guards.transport_under(window.lock, result.transport)
        stored = {p.part: await _read(link, window.executor, ref, p.part) for p in result.parts}
        parts = tuple(intent.onto(stored[intent.edit.part] or "") for intent in plan.intents)
        if _texts(parts) != _texts(result.parts):
            result = evolve(result, check=await _check(link, ref, parts, options))
        if not (changed := _changed(parts)):
            info = await link.executor.run(read_info(ref))
            return evolve(result, parts=parts, is_active=info.is_active)
        entry = JournalEntry(
            kind="update",
            type=ref.type.code,
            name=ref.name,
            group=ref.group,
            package=plan.info.package,
            description=plan.info.description,
            transport=transport,
            before={change.part: change.before for change in changed},
            after=_texts(changed),
        )
        async with journalled(link, entry) as written:
            for change in changed:
                await write_part(
                    link, window, change, transport, is_new=stored[change.part] is None
                )
                written.append(ref.label(change.part))
        known = {intent.edit.part: _known_after(link, intent) for intent in plan.intents}
        result = evolve(result, parts=parts, transport=transport, journal_id=entry.id)
        result = await read_back(link, window, result, known)
    return evolve(result, notes=(*result.notes, *window.notes))


async def write_part(
    link: Link,
    window: Window,
    change: PartChange,
    transport: str | None,
    *,
    is_new: bool,
) -> None:
    async def has_landed() -> bool:
        return (
            await _read(link, window.executor, window.lock.ref, change.part) or ""
        ) != change.before

    if is_new:
        await window.executor.run(source.create_include(window.lock, change.part, transport))
    write = source.write_text(window.lock, change.part, change.after, transport)
    window.notes += await send_once(window.executor, write, has_landed)


async def read_back(
    link: Link, window: Window, result: ChangeResult, known: Mapping[str, Known]
) -> ChangeResult:
    """Unlock, and see what SAP made of the text. `known` is what the caller takes it to be."""
    await window.release()
    ref, parts, problem = result.ref, [], result.problem
    for sent in result.parts:
        change = sent
        try:
            last = sent is result.parts[-1]
            text = await _read(link, window.executor, ref, sent.part, last=last) or ""
        except AdtError as error:
            window.notes.append(
                f"SAP accepted the text, but reading it back failed: {error.message}"
            )
        else:
            change = evolve(sent, after=text)
            if (
                text == sent.before != sent.after
                and sent.after.lower().split() != text.lower().split()
            ):
                problem = f"SAP accepted the write, but {ref.label(sent.part)} is unchanged."
            elif text != sent.after:
                window.notes.append(
                    "SAP holds a text that differs from the one sent; it reformats some."
                )
        link.memory.baselines.set(ref, sent.part, known[sent.part], change.after)
        parts.append(change)
    return evolve(result, parts=tuple(parts), written=True, is_active=False, problem=problem)


async def activate_if_asked(
    link: Link, result: ChangeResult, options: WriteOptions
) -> ChangeResult:
    """A failure here must not hide that the write took place."""
    if not options.get("activate") or result.is_active or result.problem:
        return result
    try:
        report = await activate(link, [result.ref], program=options.get("main_program"))
    except AdtError as error:
        return evolve(result, problem=f"The draft is saved, but its activation failed: {error}")
    return evolve(result, activation=report, is_active=report.ok)


def _guess(
    link: Link, ref: ObjectRef, edits: Sequence[Edit], known: Mapping[str, str | None]
) -> dict[str, str] | None:
    """The likely result, so that its check can travel with the first envelope."""
    if ref.type is types.INCLUDE:  # Its main program must be looked up first.
        return None
    guess = {}
    for edit in edits:
        cached = link.memory.texts.get((ref, edit.part, "inactive"))
        if not (cached or edit.is_whole):
            return None
        text = cached.text if cached else known[edit.part] or ""
        try:
            guess[edit.part] = Intent.of(ref, edit, known[edit.part], text).onto(text).after
        except (Conflict, InvalidInput):
            return None
    return guess


async def _check(
    link: Link,
    ref: ObjectRef,
    parts: Sequence[PartChange],
    options: WriteOptions,
    report: CheckReport | None = None,
) -> CheckReport | None:
    if not (guards.wants_check(link, options) and _changed(parts)):
        return None
    report = report or await guards.run_check(link, ref, _texts(parts), options)
    await guards.block_new_errors(link, ref, report, options)
    return report


def _unseen(link: Link, info: ObjectInfo, edit: Edit, known: Known | None, current: str) -> str:
    """A text that the caller never read can be replaced, but not in silence. A draft cannot."""
    label, author = (
        info.ref.label(edit.part),
        info.drafts_of_others(link.config.user).get(edit.part),
    )
    has_read = edit.expected_hash or (known and known.is_whole)
    if has_read or not (edit.is_whole and current) or edit.apply(current) == current:
        return f"The draft of {label} also holds unactivated changes by {author}." if author else ""
    if author or (known and not info.is_active):
        raise Conflict(
            f"{label} has an unactivated draft by {author or info.changed_by}, which you have not"
            " read in full and this would replace. Nothing was written.",
            hint="Read it with version=auto, and base the change on that text.",
        )
    return f"You had not read {label}: its text, last changed by {info.changed_by}, is replaced."


def _known_after(link: Link, intent: Intent) -> Known:
    """The caller's picture after its edit, with its other edits that landed in the meantime."""
    known = link.memory.baselines.get(intent.ref, intent.edit.part)
    if intent.edit.is_whole or known is None:
        return Known(intent.wanted, intent.edit.is_whole)
    with suppress(Conflict):
        return Known(intent.onto(known.text).after, known.is_whole)
    return known


async def _read(
    link: Link, executor: Executor, ref: ObjectRef, part: str, *, last: bool = False
) -> str | None:
    # Never conditional: a tag has the resolution of a second, and this read guards the write.
    run = executor.run_last if last else executor.run
    text = partial(sources.newest_text, link, ref, part)
    try:
        return text(await run(source.read_text(ref, part, "inactive")))
    except AdtError as error:
        return text(error)


def _texts(parts: Sequence[PartChange]) -> dict[str, str]:
    return {change.part: change.after for change in parts}


def _changed(parts: Sequence[PartChange]) -> list[PartChange]:
    return [change for change in parts if change.after != change.before]
