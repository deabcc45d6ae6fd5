"""Recording a change in the journal, before it is sent and once its outcome is known."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry
from adt_core._write.model import ChangeResult
from adt_core.errors import AdtError, StorageError


def journal_entry(ctx: ServiceContext, change: ChangeResult, description: str) -> JournalEntry:
    """The entry for a change that is about to be sent."""
    return JournalEntry(
        kind=change.kind,
        type=change.ref.type.code,
        name=change.ref.name,
        group=change.ref.group,
        package=change.package,
        description=description,
        transport=change.transport,
        before={p.part: p.before for p in change.parts if change.kind != "create"},
        after={p.part: p.after for p in change.parts if change.kind != "delete"},
        batch=ctx.batch,
        change_set=ctx.change_set,
        is_joint=ctx.is_joint,
        undoes=ctx.undoes,
        state="sent",
        is_complete=not ctx.undoes,
    )


async def amend(
    ctx: ServiceContext, entry: JournalEntry, *, was: JournalEntry | None = None
) -> None:
    """Store a changed entry. A failure is ignored, as `reconcile` finds the facts out again."""
    with suppress(StorageError):
        await asyncio.to_thread(ctx.journal.replace, entry, was=was)


@asynccontextmanager
async def journalled(ctx: ServiceContext, entry: JournalEntry) -> AsyncIterator[list[str]]:
    """Add the entry before the block, and discard it if the block certainly changed nothing.

    The block adds the label of each part that it has written to the yielded list. Confirming the
    entry is up to the caller.
    """
    await asyncio.to_thread(ctx.journal.add, entry)
    written: list[str] = []
    try:
        yield written
    except AdtError as error:
        if written:
            error.add_note(f"Written before this failure: {', '.join(written)}.")
        if written or error.leaves_doubt:
            await amend(ctx, evolve(entry, state="in doubt"))
        else:
            with suppress(OSError):
                ctx.journal.discard(entry)
        raise
