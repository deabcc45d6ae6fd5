"""Deleting an object, after its text is in the journal."""

from attrs import evolve

from adt_core import progress
from adt_core.abap.merge import unified_diff
from adt_core.abap.text import source_hash
from adt_core.errors import AdtError, Conflict
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Verb
from adt_core.ops import lifecycle
from adt_core.ops.metadata import read_info
from adt_core.ops.source import read_text
from adt_core.ops.transport_check import transport_check
from adt_core.runtime.journal import JournalEntry
from adt_core.services import sources
from adt_core.services.base import Link
from adt_core.services.writing import guards
from adt_core.services.writing.create import exists
from adt_core.services.writing.model import ChangeResult, PartChange, WriteOptions
from adt_core.services.writing.window import journalled, locked, send_once


async def delete(
    link: Link, ref: ObjectRef, expected_hash: str | None, options: WriteOptions
) -> ChangeResult:
    link = guards.begin(link, options)
    ref.type.require(Verb.DELETE)
    info_op, transport_op = read_info(ref), transport_check(ref)
    results = await link.executor.batch([info_op, transport_op])
    info = guards.info_from(ref, results.get(info_op), results.get(transport_op))
    transport = await guards.admit_change(link, ref, results.get(transport_op), options)
    texts = await _all_texts(link, ref)
    if expected_hash and expected_hash != source_hash(texts[MAIN]):
        raise Conflict(
            f"{ref} no longer has the hash {expected_hash}. It was not deleted.",
            hint=_AGAIN,
        )
    known = {part: link.memory.baselines.get(ref, part) for part in texts}
    _require_same(ref, {part: seen.text if seen else None for part, seen in known.items()}, texts)
    for part, author in info.drafts_of_others(link.config.user).items():
        if not ((seen := known.get(part)) and seen.is_whole) and not (
            expected_hash and part == MAIN
        ):
            raise Conflict(
                f"{ref.label(part)} has a draft by {author} that you have not read. It stays.",
                hint=_AGAIN,
            )
    result = ChangeResult(
        kind="delete",
        ref=ref,
        package=info.package,
        written=False,
        is_active=info.is_active,
        parts=tuple(PartChange(part, text, "") for part, text in texts.items() if text),
        transport=transport,
    )
    if options.get("dry_run"):
        return evolve(result, dry_run=True)

    progress.report(f"Deleting {ref}")
    async with locked(link, ref) as window:
        transport = guards.transport_under(window.lock, transport)
        _require_same(ref, dict(texts), await _all_texts(link, ref))
        entry = JournalEntry(
            kind="delete",
            type=ref.type.code,
            name=ref.name,
            group=ref.group,
            package=info.package,
            description=info.description,
            transport=transport,
            before={change.part: change.before for change in result.parts},
        )

        async def is_gone() -> bool:
            await window.release()  # It waits behind the DELETE, which a stateless read would not.
            return not await exists(link, ref)

        async with journalled(link, entry):
            op = lifecycle.delete(window.lock, transport)
            window.notes += await send_once(window.executor, op, is_gone)
    link.memory.baselines.forget(ref)
    problem = None
    try:
        if await exists(link, ref):
            problem = f"SAP accepted the deletion, but {ref} still exists."
    except AdtError as error:
        window.notes.append(f"SAP accepted the deletion, but confirming it failed: {error.message}")
    return evolve(
        result,
        written=True,
        is_active=False,
        transport=transport,
        journal_id=entry.id,
        problem=problem,
        notes=tuple(window.notes),
    )


_AGAIN = "Read it again with version=auto, and decide whether it should still go."


async def _all_texts(link: Link, ref: ObjectRef) -> dict[str, str]:
    reads = {part: read_text(ref, part, "inactive") for part in ref.type.parts}
    results = await link.executor.batch(reads.values())
    return {
        part: sources.newest_text(link, ref, part, results.get(op)) or ""
        for part, op in reads.items()
    }


def _require_same(ref: ObjectRef, known: dict[str, str | None], texts: dict[str, str]) -> None:
    for part, text in texts.items():
        if (old := known[part]) is not None and old != text:
            raise Conflict(
                f"{ref.label(part)} was changed on SAP since you read it. It was not deleted.\n"
                + unified_diff(old, text, old_label="as you read it", new_label="on SAP now"),
                hint=_AGAIN,
            )
