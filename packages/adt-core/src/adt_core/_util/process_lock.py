"""Locks between processes. The operating system frees them when their holder dies."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from adt_core._util import disk
from adt_core.errors import AdtError

if TYPE_CHECKING:
    from filelock import BaseFileLock


def try_lock(path: Path) -> "BaseFileLock | None":
    """Take the lock, or return None if it is held. Raises `OSError` if its file cannot be made."""
    import filelock

    disk.private_folder(path.parent)
    lock = filelock.FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        return None
    return lock


@asynccontextmanager
async def locked(path: Path, within: float, busy: AdtError) -> AsyncIterator[None]:
    """Hold the lock, or raise `busy` after waiting `within` seconds for it."""
    lock = None
    try:
        async with asyncio.timeout(within):
            while not (lock := try_lock(path)):  # noqa: ASYNC110
                await asyncio.sleep(0.02)
    except TimeoutError:
        raise busy from None
    except OSError:  # Without a writable folder, there is no shared state to protect.
        pass
    try:
        yield
    finally:
        if lock:
            lock.release()
