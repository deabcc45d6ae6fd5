"""The text on SAP that a local file was made from, as its sidecar or its sync folder says."""

import asyncio
from contextlib import suppress
from pathlib import Path

from adt_core._context.base import ServiceContext
from adt_core._context.origin import Origin
from adt_core._gate import files
from adt_core.abap.text import source_hash
from adt_core.errors import AdtError, Refused
from adt_core.objects.refs import ObjectRef
from adt_core.services.objects import _download


def origin_of(ctx: ServiceContext, file: Path, ref: ObjectRef) -> Origin | None:
    """None unless the file came from this object on this system. It blocks."""
    return _downloaded(ctx, file, ref) or _pulled(ctx, file, ref)


def _downloaded(ctx: ServiceContext, file: Path, ref: ObjectRef) -> Origin | None:
    if not (found := _download.recorded(ctx, file, ref)):
        return None
    sidecar, part, digest = found
    texts = {baseline.text for baseline in ctx.baselines.all(ref, part)}

    async def move(base: str, _sent: str) -> None:
        await asyncio.to_thread(_download.rebase, sidecar, file, base)

    return Origin(part, digest, next((t for t in texts if source_hash(t) == digest), None), move)


def _pulled(ctx: ServiceContext, file: Path, ref: ObjectRef) -> Origin | None:
    from adt_core.objects.file_names import source_file_name
    from adt_core.services.sync import STATE_FILE, Folder, State, _manifest, exclusively, key_of

    root = next((each for each in file.parents if (each / STATE_FILE).is_file()), None)
    if root is None:
        return None
    try:
        files.confined(ctx.storage, root)
    except Refused:
        return None
    folder, key = Folder(ctx, root), key_of(ref)
    if case := _manifest.read(folder):
        named = {
            p: name for item in case.items if item.key == key for p, name in item.files.items()
        }
        parts = [part for part, name in named.items() if folder.path(name) == file]
    else:
        parts = [p for p in ref.type.parts if source_file_name(ref, p) == file.name.lower()]
    state = State(folder, ctx.config, dry_run=True)
    if not (parts and (digest := state.record(key).part(parts[0]).sap)):
        return None

    async def move(base: str, sent: str) -> None:
        with suppress(AdtError):  # The next sync then finds both sides changed, and says so.
            async with exclusively(folder):
                state = State(folder, ctx.config, dry_run=False)
                state.settle(key, parts[0], base, source_hash(sent))
                await asyncio.to_thread(state.finish)

    return Origin(parts[0], digest, state.text(digest), move)
