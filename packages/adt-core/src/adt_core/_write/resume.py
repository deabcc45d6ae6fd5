"""Going on with a creation that stopped halfway: the object exists, but lacks its content."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

from attrs import define

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry
from adt_core._write import create, update
from adt_core._write.create import Creation
from adt_core._write.journal import reconcile
from adt_core._write.model import Edit, WriteOptions, is_alike
from adt_core._write.new_object import NewObject
from adt_core._write.update import Plan
from adt_core.abap.text import is_template
from adt_core.errors import AdtError, AlreadyExists, Conflict
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import MAIN


async def prepare(
    ctx: ServiceContext,
    new: NewObject,
    options: WriteOptions,
    group_package: str | None,
    find_attempt: Callable[[ObjectRef], Awaitable[JournalEntry | None]],
) -> Creation | Plan:
    """Plan the creation or, if an earlier attempt made the object, the writes that are left."""
    try:
        return await create.prepare(ctx, new, options, group_package)
    except AlreadyExists as taken:
        earlier = await find_attempt(new.ref)
        earlier = earlier and await reconcile.settle(ctx, earlier)
        if not earlier or earlier.state != "confirmed":
            raise
        edits = [
            Edit(partial(_first_text, earlier, part, text), part, is_own_merge=True)
            for part, text in new.texts.items()
        ]
        transport = new.transport or options.get("transport")
        try:
            plan = await update.prepare(ctx, new.ref, edits, options | {"transport": transport})
        except Conflict:
            raise taken from None
        if not new.ref.container and plan.info.package != object_name(new.package or "$TMP"):
            raise
        return plan


def is_done(plan: Plan, options: WriteOptions) -> bool:
    """The earlier attempt has left nothing to write or to activate."""
    is_written = not any(part.is_changed for part in plan.preview.parts)
    return is_written and (plan.info.is_active or not options.get("activate", True))


@define
class EarlierBatch:
    """An earlier attempt at these items: a batch that made some of them, and nothing else."""

    ctx: ServiceContext
    items: Sequence[NewObject]
    id: str | None = None
    _search: "asyncio.Future[dict[ObjectRef, JournalEntry]] | None" = None

    async def creation(self, ref: ObjectRef) -> JournalEntry | None:
        """The entry with which that batch created an object. The first call reads the journal."""
        self._search = self._search or asyncio.ensure_future(asyncio.to_thread(self._creations))
        entry = (await self._search).get(ref)
        self.id = entry.batch if entry else self.id
        return entry

    def _creations(self) -> dict[ObjectRef, JournalEntry]:
        refs, entries = set(), list(self.ctx.journal)
        for item in self.items:
            with suppress(AdtError):
                refs.add(item.ref)
        newest = next((entry for entry in entries if entry.ref in refs), None)
        batch = [e for e in entries if newest and e.batch and e.batch == newest.batch]
        if any(entry.undoes or entry.ref not in refs for entry in batch):
            return {}
        return {entry.ref: entry for entry in reversed(batch) if entry.kind == "create"}


def _first_text(earlier: JournalEntry, part: str, wanted: str, text: str) -> str:
    """The text to write over `text`, unless that is somebody's work."""
    if is_alike(text, wanted):
        return text
    is_as_generated = not earlier.is_complete and text == earlier.after.get(part)
    if is_as_generated or (part != MAIN and is_template(text)):
        return wanted
    raise Conflict(f"{earlier.ref.label(part)} was written by somebody else meanwhile.")
