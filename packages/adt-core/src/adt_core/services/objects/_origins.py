"""The text on SAP that a local file was made from, as its sidecar or its sync folder says."""

import asyncio
from pathlib import Path

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._repository.origins import FileOrigin
from adt_core._write.merge import incoming
from adt_core._write.merge.incoming import IncomingChange
from adt_core._write.merge.rebase import conflict
from adt_core.abap.text import source_hash
from adt_core.objects.refs import ObjectRef
from adt_core.ops.source import StoredText
from adt_core.policy import names_in
from adt_core.services.objects import _download
from adt_core.services.objects._editing import EditOptions


def origin_of(ctx: ServiceContext, file: Path, ref: ObjectRef) -> FileOrigin | None:
    """None unless the file came from this object on this system. It blocks."""
    from adt_core.services.sync import Sync

    return _downloaded(ctx, file, ref) or Sync(ctx).origin_of(file, ref)


async def with_text(ctx: ServiceContext, ref: ObjectRef, origin: FileOrigin) -> FileOrigin:
    """With its text from the shown ones or from SAP, if it is lost, as Git ignores a folder's."""
    if origin.text is not None:
        return origin
    key: sources.Key = (ref, origin.part, "inactive")
    newest = (await sources.fetch(ctx, [key]))[key]
    texts = {each.text for each in ctx.baselines.all(ref, origin.part)}
    texts |= {newest.text} if isinstance(newest, StoredText) else set()
    return evolve(origin, text=next((t for t in texts if source_hash(t) == origin.hash), None))


def hash_to_go_by(
    ctx: ServiceContext, ref: ObjectRef, origin: FileOrigin, options: EditOptions
) -> str:
    """For a file whose baseline is lost: its hash, or that of a refusal that has shown the diff."""
    given = options.get("expected_hash") or ""
    records = (each.record for each in ctx.baselines.all(ref, origin.part))
    return given if any(x.how == "refusal" and x.hash in given for x in records) else origin.hash


async def require_not_older(
    ctx: ServiceContext,
    ref: ObjectRef,
    origin: FileOrigin,
    file: Path,
    text: str,
    *,
    options: EditOptions,
) -> None:
    """Refuse a file that may be from before its baseline. The refusal's hash confirms just it.

    That joins those of the given hashes that the caller has got, as one may be from a conflict.
    """
    digest = source_hash(f"{origin.hash} {text}")
    hashes = names_in(options.get("expected_hash") or "")
    if digest in hashes:
        options["expected_hash"] = ",".join(each for each in hashes if each != digest)
    elif origin.text is None or options.get("overwrite"):
        return  # Without its baseline, a file is refused with its whole diff from SAP's text.
    elif diff := await asyncio.to_thread(origin.taken_back, origin.text, text):
        known = ctx.baselines.hashes(ref, origin.part)
        raise conflict(
            f"{file.name} takes back lines of a change that has come from SAP. Nothing was"
            f" written.\n{diff}",
            "If it is an old file, work that change in again. If all of the diff is meant, send it"
            " again",
            ",".join([*(each for each in hashes if each in known), digest]),
        )


def _downloaded(ctx: ServiceContext, file: Path, ref: ObjectRef) -> FileOrigin | None:
    if not (found := _download.recorded(ctx, file, ref)):
        return None
    sidecar, part, digest = found
    records = [each.record for each in ctx.baselines.all(ref, part) if not each.is_pieced]
    texts = {source_hash(text): text for text in {each.text for each in records}}

    async def move(base: str, _sent: str, before: str | None) -> None:
        await asyncio.to_thread(_download.rebase, sidecar, file, base)
        if before is not None and source_hash(before) != digest:
            ctx.baselines.merged_into_file(ref, part, before, _download.version_name(file, digest))

    def taken_back(base: str, text: str) -> str:
        versions = {_download.version_name(file, each): old for each, old in texts.items()}
        changes: list[IncomingChange] = []
        last = ""
        for each in records:
            if (replaced := versions.get(each.origin or "")) is not None:
                changes = incoming.moved_on(changes, last, replaced, is_incoming=False)
                changes = incoming.moved_on(changes, replaced, last := each.text, is_incoming=True)
        changes = incoming.moved_on(changes, last, base, is_incoming=False)
        return incoming.taken_back(changes, base, text)

    return FileOrigin(part, digest, texts.get(digest), move, taken_back)
