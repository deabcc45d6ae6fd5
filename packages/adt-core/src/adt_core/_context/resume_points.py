"""Going on through a list of objects in a later call, though objects have come or gone meanwhile.

The caller holds only a number. The names of the objects before it are kept in the cache folder.
"""

import asyncio
import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._util import disk
from adt_core._util.log import log
from adt_core.config.storing import write_text
from adt_core.errors import InvalidInput, StorageError
from adt_core.objects.refs import ObjectRef

FORMAT_VERSION = 1
_KEPT = 32


@frozen
class ResumePoint:
    """The place in a list at which a call goes on."""

    _folder: Path
    _query: str
    _passed: Sequence[str]
    rest: Sequence[ObjectRef]

    @property
    def total(self) -> int:
        return len(self._passed) + len(self.rest)

    async def after(self, count: int) -> int | None:
        """The `start_at` that follows the first `count` of the rest. None after the last."""
        if count >= len(self.rest):
            return None
        passed = [*self._passed, *(ref.uri for ref in self.rest[:count])]
        await asyncio.to_thread(_save, _path(self._folder, self._query, len(passed)), passed)
        return len(passed)


async def resume(
    ctx: ServiceContext, query: object, refs: Sequence[ObjectRef], start_at: int
) -> ResumePoint:
    """`query` is all that has chosen `refs`. A `start_at` that no call gave is a plain position."""
    folder, key = ctx.storage.cache / "resume" / ctx.owner, repr(query)
    passed = await asyncio.to_thread(_load, _path(folder, key, start_at)) if start_at else None
    if passed is None:
        if not 0 <= start_at <= len(refs):
            raise InvalidInput(f"start_at must be from 0 to {len(refs)} here, not {start_at}.")
        passed = [ref.uri for ref in refs[:start_at]]
    known = set(passed)
    return ResumePoint(folder, key, passed, [ref for ref in refs if ref.uri not in known])


def _path(folder: Path, query: str, position: int) -> Path:
    return folder / f"{hashlib.sha256(query.encode()).hexdigest()[:16]}-{position}.json"


def _load(path: Path) -> list[str] | None:
    with suppress(OSError, ValueError):
        match json.loads(disk.read(path)):
            case {"version": version, "passed": list(passed)} if version == FORMAT_VERSION:
                return passed
    return None


def _save(path: Path, passed: Sequence[str]) -> None:
    try:
        write_text(path, json.dumps({"version": FORMAT_VERSION, "passed": passed}))
    except StorageError as error:
        log.warning("the next start_at is a plain position", error=error.message)
    with suppress(OSError):
        for old in sorted(path.parent.glob("*.json"), key=lambda x: x.stat().st_mtime_ns)[:-_KEPT]:
            old.unlink()
