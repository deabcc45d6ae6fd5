"""Reading and writing one part under a lock, be it source, fields or text elements."""

from collections.abc import Mapping

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._context.baseline_store import SeenText
from adt_core._gate.journal import JournalEntry
from adt_core._repository import sources
from adt_core._write import hints, outcome
from adt_core._write.journal.entries import amend
from adt_core._write.locking.scope import LockScope
from adt_core._write.model import ChangeResult, PartChange, is_alike
from adt_core.abap import json_source
from adt_core.abap.merge import unified_diff
from adt_core.abap.skeleton import is_skeleton
from adt_core.abap.text import is_template
from adt_core.errors import AdtError, SapError, UnexpectedReply
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Content, Verb
from adt_core.ops import source
from adt_core.ops.api_release import API_PARTS
from adt_core.ops.content import PROPERTIES, is_source, read_content, write_content
from adt_core.ops.source import StoredText


async def read(
    ctx: ServiceContext, scope: LockScope, part: str, *, last: bool = False
) -> StoredText | None:
    """The newest text, or None for a missing include. The `last` request also ends the session."""
    # Never conditional: SAP's ETag has a resolution of one second, and could hide a change.
    ref = scope.lock.ref
    run = scope.executor.run_last if last and not scope.is_kept else scope.executor.run
    try:
        stored = await run(read_content(ref, part, "inactive"))
    except AdtError as error:
        return sources.newest(ctx, ref, part, error)
    return sources.newest(ctx, ref, part, stored)


async def write(
    ctx: ServiceContext,
    scope: LockScope,
    change: PartChange,
    stored: StoredText | None,
    transport: str | None,
) -> None:
    """Replace `stored` by the new text."""

    async def has_landed(answer: outcome.Answer[None]) -> bool:
        if not answer.failure:  # `read_back` judges it, with the request that ends the session.
            return True
        now = (await read(ctx, scope, change.part) or StoredText("")).text
        if stored and stored.text:
            return now != stored.text
        # A new part starts with SAP's template, so any other text is no proof.
        if is_alike(now, change.after):
            return True
        if is_template(now) or (lock.ref.type.content is Content.ABAP and is_skeleton(now)):
            return False
        raise UnexpectedReply("SAP holds another text than was sent, perhaps its own template.")

    lock = scope.lock_for(change.part)
    if change.part == PROPERTIES and scope.writes:  # The document repeats some of the source.
        stored = await read(ctx, scope, PROPERTIES)
    if stored is None:
        await scope.executor.run(source.create_include(lock, change.part, transport))
    old, language = stored or StoredText(""), ctx.config.language
    op = write_content(lock, change.part, old, change.after, transport, language=language)
    try:
        what = f"the write to {lock.ref.label(change.part)}"
        done = await outcome.send(scope.executor, op, has_landed, what, in_order=True)
    except SapError as error:
        await hints.explain_refused_save(ctx, lock.ref, change.after, error)
        raise
    scope.notes += done.notes
    scope.writes[change.part] = op


async def read_back(
    ctx: ServiceContext,
    scope: LockScope,
    result: ChangeResult,
    known: Mapping[str, SeenText],
    entry: JournalEntry,
) -> ChangeResult:
    """Unlock, read what SAP has stored, and record that in the journal and the baselines.

    `known` is the text that the caller has in mind, by part. After a merge, SAP's has more.
    """
    await scope.release()
    ref, parts, problem, laid_out = result.ref, [], result.problem, {}
    for sent in result.parts:
        try:
            text = await _text_afterwards(ctx, scope, sent.part, last=sent is result.parts[-1])
        except AdtError as error:
            await amend(ctx, evolve(entry, state="in doubt"))
            raise outcome.unknown(f"the write to {ref.label(sent.part)}", None, error) from error
        if sent.part in {PROPERTIES, *API_PARTS} and text not in {sent.before, sent.after}:
            kept = unified_diff(sent.after, text, old_label="sent", new_label="on SAP now")
            problem = f"SAP has not stored {ref.label(sent.part)} as they were sent.\n{kept}"
        elif text != sent.after and is_alike(text, sent.after) and _may_differ(ref, sent, text):
            laid_out[sent.part] = text
            scope.notes.append("SAP has laid the text out anew.")
        elif sent.before != text != sent.after and json_source.is_stored(sent.after, text):
            laid_out[sent.part] = text
            diff = unified_diff(sent.after, text, old_label="sent", new_label="on SAP now")
            scope.notes.append(f"SAP has added or left out values:\n{diff}")
        elif text == sent.before != sent.after:
            problem = f"SAP accepted the write, but {ref.label(sent.part)} is unchanged."
            scope.executor.record_read_back(scope.writes[sent.part], landed=False)
        elif text != sent.after:
            scope.notes.append("SAP now holds another text than was sent: read it again.")
        in_mind = known[sent.part]
        if sent.part in laid_out and in_mind.text == sent.after:
            in_mind = evolve(in_mind, text=text)
        ctx.baselines.set(ref, sent.part, in_mind, text)
        parts.append(evolve(sent, after=text))
    # The journal gets SAP's layout, so that an undo does not take it for a later change.
    entry = evolve(entry, after={**entry.after, **laid_out})
    await amend(ctx, evolve(entry, state="confirmed" if problem == result.problem else "in doubt"))
    is_state = all(part.part in API_PARTS for part in parts)
    is_active = result.is_active if is_state else Verb.ACTIVATE not in ref.type.verbs
    return evolve(result, parts=tuple(parts), written=True, is_active=is_active, problem=problem)


def _may_differ(ref: ObjectRef, sent: PartChange, text: str) -> bool:
    """Whether SAP's layout can explain the text. Only source is ever laid out as it was before."""
    return is_source(ref, sent.part) or text != sent.before


async def _text_afterwards(ctx: ServiceContext, scope: LockScope, part: str, *, last: bool) -> str:
    """The stored text, read in the lock's session or, if that fails, outside it."""
    try:
        stored = await read(ctx, scope, part, last=last)
    except AdtError:
        stored = await read(ctx, evolve(scope, executor=ctx.executor), part)
    return stored.text if stored else ""
