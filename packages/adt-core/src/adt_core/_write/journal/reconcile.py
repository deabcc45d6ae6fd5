"""Finding out what became of journalled changes whose outcome is not known yet."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry
from adt_core._repository import presence
from adt_core._repository.packages import is_absent
from adt_core._write.authors import is_another
from adt_core._write.journal import backup
from adt_core._write.journal.entries import amend
from adt_core._write.model import is_alike
from adt_core.abap import json_source
from adt_core.abap.merge import hunks, merge
from adt_core.abap.skeleton import is_skeleton
from adt_core.abap.text import is_template
from adt_core.errors import AdtError
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content, Verb
from adt_core.ops import documents
from adt_core.ops.api_release import API_PARTS
from adt_core.ops.content import (
    PROPERTIES,
    SYMBOLS,
    all_parts,
    draft_part,
    fields_part,
    read_content,
)
from adt_core.ops.documents.revert import revert
from adt_core.ops.metadata import ObjectInfo
from adt_core.ops.source import Version

_MAY_STILL_ARRIVE = timedelta(hours=1)
"""For this long, a change that SAP does not show is looked for again: it may just be slow."""


@frozen
class _Snapshot:
    """An object as it was after a change. `info` is None if the texts are from the journal."""

    texts: Mapping[str, str]
    info: ObjectInfo | None = None


def is_open(entry: JournalEntry) -> bool:
    """Whether the entry's state is uncertain, or its undo still waits for activation."""
    if entry.state == "not made":
        return datetime.now(UTC) - datetime.fromisoformat(entry.time) < _MAY_STILL_ARRIVE
    return entry.state != "confirmed" or entry.awaits_activation


async def settle(ctx: ServiceContext, entry: JournalEntry) -> JournalEntry:
    """Bring an open entry up to date with what SAP shows, store it, and return it."""
    if not is_open(entry):
        return entry
    async with ctx.memory.turn(entry.ref):
        if entry.state == "confirmed":
            settled = evolve(entry, awaits_activation=await _has_draft(ctx, entry))
        else:
            settled = _judge(entry, await _snapshot_after(ctx, entry), await ctx.user())
        if settled != entry:
            await amend(ctx, settled, was=entry)
    return settled


async def entries_since(ctx: ServiceContext, entry: JournalEntry) -> list[JournalEntry]:
    """The later entries on the same object, oldest first."""
    return await asyncio.to_thread(ctx.journal.since, entry.id, entry.ref)


async def read_texts(
    ctx: ServiceContext, ref: ObjectRef, parts: Iterable[str], version: Version = "inactive"
) -> dict[str, str]:
    reads = {part: read_content(ref, part, version) for part in parts}
    results = await ctx.executor.batch(reads.values())
    texts = {}
    for part, op in reads.items():
        stored = results.get(op)
        texts[part] = (
            "" if isinstance(stored, AdtError) and is_absent(part, stored) else results[op].text
        )
    return texts


def without(entry: JournalEntry, part: str, text: str) -> str | None:
    """`text` with an update taken out. None if the same lines were changed again."""
    before, after = entry.before[part], entry.after[part]
    if part in API_PARTS:  # State and visibility are one decision.
        return before if text in {before, after} else None
    if part == fields_part(entry.ref):
        return revert(before, after, text)
    reverted = merge(after, before, text)
    return None if reverted is None or _is_moved(before, after, text, reverted) else reverted


def _is_moved(before: str, after: str, text: str, reverted: str) -> bool:
    """Whether new lines have left their place, which looks like an undo, but stand elsewhere."""
    old, now, left = (Counter(map(str.strip, x.split("\n"))) for x in (before, text, reverted))
    added = ({line.strip() for line in hunk.added} - {""} for hunk in hunks(before, after))
    fresh = ([line for line in lines if not old[line]] for lines in added)
    return any(lines and all(left[line] >= now[line] > 0 for line in lines) for lines in fresh)


def holds(entry: JournalEntry, part: str, text: str) -> bool | None:
    """Whether an update is in a text. None if later changes hide that."""
    before, after = entry.before[part], entry.after[part]
    if text == before:
        return False
    if is_alike(text, after):
        return True
    if not before and is_template(text):  # A new include was made, but never written.
        return False
    reverted = without(entry, part, text)
    return None if reverted is None else reverted != text


async def journal_generated(ctx: ServiceContext, entry: JournalEntry) -> JournalEntry:
    """Record what SAP generated for a new object, or an undo would take it for somebody's work."""
    ref, is_empty = entry.ref, not entry.after
    with suppress(AdtError):
        generated = {} if MAIN in entry.after else await read_texts(ctx, ref, [MAIN])
        generated |= backup.as_parts(await backup.member_sources(ctx, ref))
        if generated or is_empty:
            state = "confirmed" if is_empty else entry.state
            entry = evolve(entry, after={**entry.after, **generated}, state=state)
            await amend(ctx, entry)
    return entry


async def journal_failed_fill(ctx: ServiceContext, entry: JournalEntry, error: AdtError) -> None:
    """Record what a new object holds after its first write failed, unless more may arrive."""
    entry = evolve(entry, state="in doubt")
    await amend(ctx, entry)
    if not error.leaves_doubt:
        with suppress(AdtError):
            await settle(ctx, entry)


async def _has_draft(ctx: ServiceContext, entry: JournalEntry) -> bool:
    info = await presence.find(ctx, entry.ref)
    if info and info.is_active and SYMBOLS in map(draft_part, entry.after):
        return await presence.has_text_draft(ctx, entry.ref)
    return bool(info and not info.is_active)


async def _snapshot_after(ctx: ServiceContext, entry: JournalEntry) -> _Snapshot | None:
    """The object as soon after the change as is known, or None if it did not exist.

    The texts that our next change replaced are closer to that time than SAP's current ones.
    """
    ref = entry.ref
    texts: dict[str, str] = {}
    parts = [part for part in entry.after if part in (*all_parts(ref), *API_PARTS)]
    if entry.kind == "create" and MAIN not in parts:
        parts.append(MAIN)
    known = await entries_since(ctx, entry)
    for later in known:
        if later.kind == "create":
            return None
        texts = {**later.before, **texts}
        if later.kind == "delete" or texts.keys() >= set(parts):
            return _Snapshot({part: texts.get(part, "") for part in parts})
    if info := await presence.find(ctx, ref):
        texts |= await read_texts(ctx, ref, (part for part in parts if part not in texts))
    # What SAP has shown may be the work of a change that another process has begun meanwhile.
    if {each.id for each in await entries_since(ctx, entry)} - {each.id for each in known}:
        return await _snapshot_after(ctx, entry)
    return _Snapshot({part: texts[part] for part in parts}, info) if info else None


def _judge(entry: JournalEntry, seen: _Snapshot | None, user: str) -> JournalEntry:
    """The entry with the state that the snapshot shows, and only the parts that were written."""
    if entry.kind == "delete":
        return evolve(entry, state="not made" if seen else "confirmed")
    if entry.kind == "create":
        if not seen or (seen.info and is_another(seen.info.created_by, user)):
            return evolve(entry, state="not made")
        return _judge_content(entry, seen, user)
    verdicts = {part: seen and holds(entry, part, seen.texts[part]) for part in entry.after}
    if not seen or None in verdicts.values():
        return entry if entry.state == "not made" else evolve(entry, state="in doubt")
    made = [part for part in entry.after if verdicts[part]]
    if not made:
        return evolve(entry, state="not made")
    return evolve(
        entry,
        state="confirmed",
        before={part: entry.before[part] for part in made},
        after=_as_stored(entry, made, seen),
        is_complete=entry.is_complete and len(made) == len(verdicts),
    )


def _judge_content(entry: JournalEntry, seen: _Snapshot, user: str) -> JournalEntry:
    """Confirm a creation. For a part that was never written, record what SAP generated."""
    is_ours = not (seen.info and is_another(seen.info.changed_by, user))
    unwritten = {
        part: text
        for part, text in seen.texts.items()
        if not (part in entry.after and is_alike(text, entry.after[part]))
        and (is_template(text) or (is_ours and _is_generated(entry.ref, part, seen)))
    }
    return evolve(
        entry,
        state="confirmed",
        after=_as_stored(entry, list(entry.after), seen) | unwritten,
        is_complete=entry.is_complete and not unwritten.keys() & entry.after.keys(),
    )


def _as_stored(entry: JournalEntry, parts: Sequence[str], seen: _Snapshot) -> dict[str, str]:
    """Our texts, in SAP's layout where that is all the difference."""
    pairs = {part: (entry.after[part], seen.texts.get(part, "")) for part in parts}
    return {part: now if is_alike(now, ours) else ours for part, (ours, now) in pairs.items()}


def _is_generated(ref: ObjectRef, part: str, seen: _Snapshot) -> bool:
    """Whether the part's text is still the one that SAP gave the new object."""
    text = seen.texts[part]
    if part != MAIN:
        return part == PROPERTIES and documents.is_plain(ref, text)
    if ref.type.content is Content.ABAP:
        return is_skeleton(text)
    if ref.type.content is Content.JSON:
        return json_source.is_bare(text)
    if Verb.ACTIVATE not in ref.type.verbs:  # It is active from the start.
        return not documents.has_entries(ref, text)
    return not (seen.info and seen.info.is_active)
