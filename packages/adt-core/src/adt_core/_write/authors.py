"""Whose work a draft holds.

SAP names only the user who saved it last. That hides a colleague once we have edited their draft,
and tells nothing between callers who share a SAP user. So each write notes who has a share in the
draft, in a small file that all callers and processes on this state folder use. Where SAP names
nobody, a draft is another person's unless it can be shown to be the caller's.
"""

import asyncio
import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._util import disk
from adt_core._util.log import log
from adt_core._write.model import is_alike
from adt_core.abap.text import is_template
from adt_core.config.storing import write_text
from adt_core.errors import AdtError, NotFound, SapError, StorageError
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import GROUP_INCLUDE, MAIN
from adt_core.ops.activation import inactive_objects
from adt_core.ops.content import SYMBOLS, drafted_parts
from adt_core.ops.documents.text_elements import pool_owner
from adt_core.ops.metadata import UNKNOWN_AUTHOR, read_info
from adt_core.ops.source import Version

FORMAT_VERSION = 1
_AND = " and "

_Author = tuple[str, str | None]
"""A SAP user, and the caller who used that logon."""


async def others(
    ctx: ServiceContext,
    ref: ObjectRef,
    drafts: Mapping[str, str],
    more: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """The names of the other people in each draft.

    By part, `drafts` has SAP's last author, and `more` has names that are about to join.
    """
    own, found, more = (await ctx.user(), ctx.caller), {}, more or {}
    for part in {**drafts, **more}:
        known = await _all(ctx, ref, part, drafts[part], own) if part in drafts else set()
        joining = more.get(part, "").split(_AND)
        names = {*joining, *(caller or user for user, caller in known - {own})} - {""}
        if names:
            found[part] = _AND.join(sorted(names))
    return found


async def note_write(
    ctx: ServiceContext, ref: ObjectRef, part: str, last: str | None, more: str = ""
) -> None:
    """Record the caller, and `more`, as authors of a draft. `last` is who saved it last, if any."""
    own = await ctx.user(), ctx.caller
    authors = {own} if last is None else {own, *await _all(ctx, ref, part, last, own)}
    authors |= {(name, None) for name in more.split(_AND) if name}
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


async def note_include(ctx: ServiceContext, ref: ObjectRef) -> None:
    """Record who is in a group's draft, before SAP changes it for an include that comes or goes."""
    if ref.type is GROUP_INCLUDE and (group := ref.container):
        info = await ctx.executor.run(read_info(group))
        await note_write(ctx, group, MAIN, info.drafts.get(MAIN))


def forget(ctx: ServiceContext, ref: ObjectRef, part: str) -> None:
    """Delete the record of a part that has no draft any more."""
    with suppress(OSError):
        disk.remove(_path(ctx, ref, part))


async def _all(
    ctx: ServiceContext, ref: ObjectRef, part: str, last: str, own: _Author
) -> set[_Author]:
    """The recorded authors, and SAP's last one if that is somebody else."""
    authors, last = _recorded(_path(ctx, ref, part)), last.upper()
    if not last:
        return authors if await _is_own(ctx, ref, part) else {*authors, (UNKNOWN_AUTHOR, None)}
    if last not in {own[0], *(user for user, _ in authors)}:
        authors.add((last, None))
    return authors


async def _is_own(ctx: ServiceContext, ref: ObjectRef, draft: str) -> bool:
    """Whether a draft without an author holds nothing but what the caller last wrote into it.

    A text that reads as the active one proves little, since SAP may serve the draft for both. So
    SAP must then list the draft among the user's own.
    """
    parts, versions = drafted_parts(ref, draft), tuple[Version, ...](("inactive", "active"))
    found = await sources.fetch(ctx, [(ref, part, each) for part in parts for each in versions])
    entries = await asyncio.to_thread(ctx.journal.since, "", ref)
    written = {p: text for e in entries if e.state != "not made" for p, text in e.after.items()}
    is_shown = True
    for part in parts:
        texts = [found[ref, part, each] for each in versions]
        if failed := [x for x in texts if isinstance(x, AdtError) and not isinstance(x, NotFound)]:
            raise failed[0]
        newest, active = ("" if isinstance(x, AdtError) else x.text for x in texts)
        is_written = part in written and is_alike(newest, written[part])
        if not (is_written or (is_template(newest) and is_template(active))):
            if newest != active:
                return False
            is_shown = False
    return is_shown or await _is_listed(ctx, ref, draft)


async def _is_listed(ctx: ServiceContext, ref: ObjectRef, draft: str) -> bool:
    try:
        listed, user = await ctx.executor.run(inactive_objects()), await ctx.user()
    except SapError:
        return False
    return any(
        each.ref == ref
        and bool(pool_owner(each.uri)) == (draft == SYMBOLS)
        and not is_another(each.user, user)
        for each in listed
    )


def _recorded(path: Path) -> set[_Author]:
    try:
        document = json.loads(disk.read(path))
        if document["version"] == FORMAT_VERSION:
            return {(user, caller) for user, caller in document["authors"]}
    except FileNotFoundError:
        return set()
    except (OSError, ValueError, KeyError, TypeError) as error:
        log.warning("authors of a draft unreadable", path=str(path), error=str(error))
    return {(UNKNOWN_AUTHOR, None)}


def _path(ctx: ServiceContext, ref: ObjectRef, part: str) -> Path:
    name = f"{ctx.config.url.lower()} {ctx.config.client} {ref.uri} {part}"
    return ctx.storage.state / "drafts" / f"{hashlib.sha256(name.encode()).hexdigest()[:32]}.json"


def is_another(author: str, user: str) -> bool:
    """Both SAP users are known, and differ."""
    return bool(author and user) and author.upper() != user
