"""Reading and writing one part under a lock, be it source, a document or text symbols."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from attrs import evolve

from adt_core.abap.text import is_template
from adt_core.errors import AdtError, SapError, StorageError, UnexpectedReply
from adt_core.objects.types import Verb
from adt_core.ops import source
from adt_core.ops.content import read_content, write_content
from adt_core.ops.source import StoredText
from adt_core.runtime.journal import JournalEntry
from adt_core.services import hints, sources
from adt_core.services.base import Link
from adt_core.services.baselines import Known
from adt_core.services.writing.model import ChangeResult, PartChange
from adt_core.services.writing.window import Window, send_once


def is_alike(one: str, other: str) -> bool:
    """The texts differ at most in what SAP lays out anew: blanks and letter case."""
    return one.lower().split() == other.lower().split()


async def read(link: Link, window: Window, part: str, *, last: bool = False) -> StoredText | None:
    """The newest text, or None for an include that does not exist."""
    # Never conditional: a tag has the resolution of a second, and this read guards the write.
    ref = window.lock.ref
    run = window.executor.run_last if last and not window.is_kept else window.executor.run
    try:
        outcome = await run(read_content(ref, part, "inactive"))
    except AdtError as error:
        return sources.newest(link, ref, part, error)
    return sources.newest(link, ref, part, outcome)


async def write(
    link: Link, window: Window, change: PartChange, stored: StoredText | None, transport: str | None
) -> None:
    """Replace `stored` by the new text."""

    async def has_landed() -> bool:
        now = (await read(link, window, change.part) or StoredText("")).text
        if stored and stored.text:
            return now != stored.text
        # A new part starts with SAP's template, so any other text is no proof.
        if is_alike(now, change.after):
            return True
        if is_template(now):
            return False
        raise UnexpectedReply("SAP holds another text than was sent, perhaps its own template.")

    lock = window.lock
    if stored is None:
        await window.executor.run(source.create_include(lock, change.part, transport))
    old, language = stored or StoredText(""), link.config.language
    op = write_content(lock, change.part, old, change.after, transport, language=language)
    try:
        window.notes += await send_once(window.executor, op, has_landed)
    except SapError as error:
        await hints.explain_refused_save(link, lock.ref, change.after, error)
        raise


async def read_back(
    link: Link,
    window: Window,
    result: ChangeResult,
    known: Mapping[str, Known],
    entry: JournalEntry,
) -> ChangeResult:
    """Unlock, and see what SAP made of the text. `known` is what the caller takes it to be."""
    await window.release()
    ref, parts, problem, laid_out = result.ref, [], result.problem, {}
    for sent in result.parts:
        text = sent.after
        try:
            stored = await read(link, window, sent.part, last=sent is result.parts[-1])
            text = stored.text if stored else ""
        except AdtError as error:
            window.notes.append(f"SAP took the text, but reading it back failed: {error.message}")
        if text != sent.after and is_alike(text, sent.after):
            laid_out[sent.part] = text
            window.notes.append("SAP has laid the text out anew.")
        elif text == sent.before != sent.after:
            problem = f"SAP accepted the write, but {ref.label(sent.part)} is unchanged."
        elif text != sent.after:
            window.notes.append("SAP now holds another text than was sent: read it again.")
        picture = known[sent.part]
        if sent.part in laid_out and picture.text == sent.after:
            picture = evolve(picture, text=text)
        link.memory.baselines.set(ref, sent.part, picture, text)
        parts.append(evolve(sent, after=text))
    if laid_out:
        await amend(link, evolve(entry, after={**entry.after, **laid_out}))
    is_active = Verb.ACTIVATE not in ref.type.verbs
    return evolve(result, parts=tuple(parts), written=True, is_active=is_active, problem=problem)


async def amend(link: Link, entry: JournalEntry) -> None:
    """Journal what SAP really holds, so that an undo does not take it for a later change."""
    with suppress(StorageError):
        await asyncio.to_thread(link.journal.add, entry)
