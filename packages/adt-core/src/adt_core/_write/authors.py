"""Whose work a draft holds.

SAP names only the user who saved it last. That hides a colleague once we have edited their draft,
and tells nothing between callers who share a SAP user. So each write notes who has a share in the
draft, in a small file that all callers and processes on this state folder use.
"""

import asyncio
import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from adt_core._context.base import ServiceContext
from adt_core._util import disk
from adt_core._util.log import log
from adt_core.config.storing import write_text
from adt_core.errors import StorageError
from adt_core.objects.refs import ObjectRef

FORMAT_VERSION = 1

_Author = tuple[str, str | None]
"""A SAP user, and the caller who used that logon."""


async def others(ctx: ServiceContext, ref: ObjectRef, drafts: Mapping[str, str]) -> dict[str, str]:
    """The names of the other people in each draft. `drafts` has SAP's last author, by part."""
    own, found = (await ctx.user(), ctx.caller), {}
    for part, last in drafts.items():
        names = [caller or user for user, caller in _all(ctx, ref, part, last, own) - {own}]
        if names := sorted(set(filter(None, names))):
            found[part] = " and ".join(names)
    return found


async def note_write(ctx: ServiceContext, ref: ObjectRef, part: str, last: str | None) -> None:
    """Record the caller as an author of a part's draft. `last` is who saved it last, if any."""
    own = await ctx.user(), ctx.caller
    authors = {own} if last is None else {own, *_all(ctx, ref, part, last, own)}
    if authors == {(own[0], None)}:  # SAP's own record of the last author is enough.
        forget(ctx, ref, part)
        return
    document = json.dumps({"version": FORMAT_VERSION, "authors": sorted(authors, key=str)})
    try:
        await asyncio.to_thread(write_text, _path(ctx, ref, part), document)
    except StorageError as error:
        raise StorageError(
            f"The change was not made, as its author cannot be recorded. {error}"
        ) from None


def forget(ctx: ServiceContext, ref: ObjectRef, part: str) -> None:
    """Delete the record of a part that has no draft any more."""
    with suppress(OSError):
        disk.remove(_path(ctx, ref, part))


def _all(ctx: ServiceContext, ref: ObjectRef, part: str, last: str, own: _Author) -> set[_Author]:
    """The recorded authors, and SAP's last one if that is somebody else."""
    authors, last = _recorded(_path(ctx, ref, part)), last.upper()
    if last and last not in {own[0], *(user for user, _ in authors)}:
        authors.add((last, None))
    return authors


def _recorded(path: Path) -> set[_Author]:
    try:
        document = json.loads(disk.read(path))
        if document["version"] == FORMAT_VERSION:
            return {(user, caller) for user, caller in document["authors"]}
    except FileNotFoundError:
        return set()
    except (OSError, ValueError, KeyError, TypeError) as error:
        log.warning("authors of a draft unreadable", path=str(path), error=str(error))
    return {("somebody unknown", None)}


def _path(ctx: ServiceContext, ref: ObjectRef, part: str) -> Path:
    name = f"{ctx.config.url.lower()} {ctx.config.client} {ref.uri} {part}"
    return ctx.storage.state / "drafts" / f"{hashlib.sha256(name.encode()).hexdigest()[:32]}.json"


def is_another(author: str, user: str) -> bool:
    """Both SAP users are known, and differ."""
    return bool(author and user) and author.upper() != user
