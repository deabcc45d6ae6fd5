"""The text on SAP that a local file was made from, as its sidecar or its sync folder says."""

import asyncio
from pathlib import Path

from adt_core._context.base import ServiceContext
from adt_core._repository.origins import FileOrigin
from adt_core.abap.text import source_hash
from adt_core.objects.refs import ObjectRef
from adt_core.services.objects import _download


def origin_of(ctx: ServiceContext, file: Path, ref: ObjectRef) -> FileOrigin | None:
    """None unless the file came from this object on this system. It blocks."""
    from adt_core.services.sync import Sync

    return _downloaded(ctx, file, ref) or Sync(ctx).origin_of(file, ref)


def _downloaded(ctx: ServiceContext, file: Path, ref: ObjectRef) -> FileOrigin | None:
    if not (found := _download.recorded(ctx, file, ref)):
        return None
    sidecar, part, digest = found
    texts = {baseline.text for baseline in ctx.baselines.all(ref, part)}

    async def move(base: str, _sent: str) -> None:
        await asyncio.to_thread(_download.rebase, sidecar, file, base)

    return FileOrigin(
        part, digest, next((t for t in texts if source_hash(t) == digest), None), move
    )
