"""Deleting an object, after its content is in the journal."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from attrs import evolve, frozen

from adt_core import progress
from adt_core.abap.merge import unified_diff
from adt_core.abap.statements import split
from adt_core.abap.text import source_hash
from adt_core.errors import AdtError, Conflict, InvalidInput, OutcomeUnknown, SapError
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Verb
from adt_core.ops import lifecycle
from adt_core.ops.content import SYMBOLS, read_content
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.ops.transport_check import transport_check
from adt_core.services import hints, sources
from adt_core.services.base import Link
from adt_core.services.held import release_held
from adt_core.services.packages import group_members, is_absent
from adt_core.services.writing import guards
from adt_core.services.writing.create import exists
from adt_core.services.writing.model import ChangeResult, PartChange, WriteOptions
from adt_core.services.writing.review import review
from adt_core.services.writing.window import journal_entry, journalled, locked, send_once

_AGAIN = "Read it again with version=auto, and decide whether it should still go."


@frozen
class Deletion:
    """A deletion that has passed every check that needs no lock."""

    info: ObjectInfo
    preview: ChangeResult

    @property
    def texts(self) -> dict[str, str]:
        return {change.part: change.before for change in self.preview.parts}


async def delete(
    link: Link, ref: ObjectRef, expected_hash: str | None, options: WriteOptions
) -> ChangeResult:
    link = guards.begin(link, options)
    plan = await prepare(link, ref, options)
    await _require_seen(link, plan, expected_hash)
    if options.get("dry_run"):
        return evolve(plan.preview, dry_run=True).noted(*await hints.before_delete(link, ref))
    verdict = await review(link, [plan.preview], options)
    return (await commit(link, plan)).noted(*verdict.notes)


async def prepare(
    link: Link, ref: ObjectRef, options: WriteOptions, going_too: Collection[ObjectRef] = ()
) -> Deletion:
    ref.type.require(Verb.DELETE)
    info_op, transport_op = read_info(ref), transport_check(ref)
    results = await link.executor.batch([info_op, transport_op])
    info = guards.info_from(ref, results.get(info_op), results.get(transport_op))
    transport = await guards.admit_change(link, ref, results.get(transport_op), options)
    await _require_no_members(link, ref, going_too)
    texts, gap = await _texts(link, ref)
    preview = ChangeResult(
        kind="delete",
        ref=ref,
        package=info.package,
        written=False,
        is_active=info.is_active,
        parts=tuple(PartChange(part, text, "") for part, text in texts.items()),
        transport=transport,
    )
    return Deletion(info, preview.noted(gap))


async def commit(link: Link, plan: Deletion) -> ChangeResult:
    result, ref = plan.preview, plan.info.ref
    progress.report(f"Deleting {ref}")
    async with locked(link, ref) as window:

        async def is_gone() -> bool:
            await window.settle()
            return not await exists(link, ref)

        result = evolve(result, transport=guards.transport_under(window.lock, result.transport))
        now, _ = await _texts(link, ref)
        require_same(ref, dict.fromkeys(now, "") | plan.texts, now)
        await _require_no_members(link, ref, ())
        entry = journal_entry(link, result, plan.info.description)
        try:
            async with journalled(link, entry):
                op = lifecycle.delete(window.lock, result.transport)
                window.notes += await send_once(window.executor, op, is_gone)
        except SapError as error:
            for note in await hints.after_refused_delete(link, ref, error):
                error.add_note(note)
            raise
    with suppress(OutcomeUnknown):  # A lock on what is gone must not hide the deletion.
        await release_held(link, ref)
    link.memory.baselines.forget(ref)
    result = evolve(result, written=True, is_active=False, journal_id=entry.id).noted(*window.notes)
    try:
        if await exists(link, ref):
            return evolve(result, problem=f"SAP accepted the deletion, but {ref} still exists.")
    except AdtError as error:
        return result.noted(f"SAP accepted the deletion, but confirming it failed: {error.message}")
    return result


def require_same(ref: ObjectRef, known: Mapping[str, str], texts: Mapping[str, str]) -> None:
    for part, old in known.items():
        if old != (text := texts.get(part, "")):
            raise Conflict(
                f"{ref.label(part)} was changed on SAP since you saw it. It was not deleted.\n"
                + unified_diff(old, text, old_label="as you saw it", new_label="on SAP now"),
                hint=_AGAIN,
            )


async def _require_seen(link: Link, plan: Deletion, expected_hash: str | None) -> None:
    ref = plan.info.ref
    if expected_hash and expected_hash != source_hash(plan.texts.get(MAIN, "")):
        raise Conflict(f"{ref} no longer has the hash {expected_hash}. It stays.", hint=_AGAIN)
    known = {p: seen for p in ref.type.parts if (seen := link.memory.baselines.get(ref, p))}
    require_same(ref, {part: seen.text for part, seen in known.items()}, plan.texts)
    read = {part for part, seen in known.items() if seen.is_whole} | (
        {MAIN} if expected_hash else set()
    )
    for part, author in plan.info.drafts_of_others(await link.user()).items():
        if part not in read:
            raise Conflict(
                f"{ref.label(part)} has a draft by {author} that you have not read. It stays.",
                hint=_AGAIN,
            )


async def _texts(link: Link, ref: ObjectRef) -> tuple[dict[str, str], str]:
    """The parts that are not empty, with the text symbols or else a note that those are missing."""
    reads = {part: read_content(ref, part, "inactive") for part in ref.type.parts}
    pool = [read_content(ref, SYMBOLS, "inactive")] if ref.type.text_pool else []
    results = await link.executor.batch([*reads.values(), *pool])
    texts = {
        part: sources.newest_text(link, ref, part, results.get(op)) for part, op in reads.items()
    }
    gap = ""
    for symbols in map(results.get, pool):
        if not isinstance(symbols, AdtError):
            texts[SYMBOLS] = symbols.text
        elif not is_absent(SYMBOLS, symbols):
            gap = f"An undo cannot restore its text symbols, as reading failed: {symbols.message}"
    return {part: text for part, text in texts.items() if text}, gap


async def _require_no_members(link: Link, ref: ObjectRef, going_too: Collection[ObjectRef]) -> None:
    """A function group would take its members' code with it, past the journal."""
    if ref.type is not types.FUNCTION_GROUP:
        return
    members = [member for member in await group_members(link, ref) if member not in going_too]
    found = await sources.read_parts(link, [(member, MAIN) for member in members], "auto")
    kept = [
        str(source.ref)
        for source in found
        if any(s.keyword not in {"FUNCTION-POOL", "INCLUDE"} for s in split(source.text))
    ]
    if kept:
        raise InvalidInput(
            f"{ref} still has code in {', '.join(kept)}.",
            hint="Delete its modules and empty its includes first; each of those can be undone.",
        )
