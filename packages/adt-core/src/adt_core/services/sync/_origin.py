"""The baseline of one file, for a write that takes its text from a synced folder."""

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import Path

from adt_core._context.base import ServiceContext
from adt_core._gate import files
from adt_core._repository.origins import FileOrigin
from adt_core.abap.text import source_hash
from adt_core.errors import AdtError, Refused
from adt_core.objects.file_names import source_file_name
from adt_core.objects.refs import ObjectRef
from adt_core.services.sync import _manifest
from adt_core.services.sync._folder import SyncFolder
from adt_core.services.sync._model import key_of
from adt_core.services.sync._state import STATE_FILE, SyncState, lock_folder


def origin_of(ctx: ServiceContext, file: Path, ref: ObjectRef) -> FileOrigin | None:
    root = next((each for each in file.parents if (each / STATE_FILE).is_file()), None)
    if root is None:
        return None
    try:
        files.confined(ctx.storage, root)
    except Refused:
        return None
    folder, key = SyncFolder(ctx, root), key_of(ref)
    part = _part_in(folder, file, ref)
    state = SyncState(folder, ctx.config, dry_run=True)
    if not (part and (digest := state.record(key).part(part).sap)):
        return None

    async def move(base: str, sent: str, before: str | None) -> None:
        with suppress(AdtError):  # The next sync then finds both sides changed, and says so.
            async with lock_folder(folder):
                state = SyncState(folder, ctx.config, dry_run=False)
                if before is not None:
                    state.set_baseline(key, part, before, None, is_incoming=True)
                state.set_baseline(key, part, base, source_hash(sent))
                await asyncio.to_thread(state.finish)

    taken_back = partial(state.taken_back, key, part)
    return FileOrigin(part, digest, state.text(digest), move, taken_back)


def _part_in(folder: SyncFolder, file: Path, ref: ObjectRef) -> str | None:
    """The part of the object that the file holds, by the manifest or else by its name."""
    if contents := _manifest.read(folder):
        named = (item.files for item in contents.items if item.key == key_of(ref))
        parts = (part for own in named for part, name in own.items() if folder.path(name) == file)
    else:
        parts = (p for p in ref.type.parts if source_file_name(ref, p) == file.name.lower())
    return next(parts, None)
