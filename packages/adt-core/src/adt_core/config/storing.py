"""Writing a file so that it is never seen half written, and noticing that one has changed."""

import os
import tempfile
from collections.abc import Hashable, Iterable
from pathlib import Path

from adt_core._util import disk
from adt_core.errors import StorageError


def write_text(path: Path, text: str, *, inherits: bool = False) -> None:
    """Replace the file in one step, durably. An old one keeps its permissions.

    A new one is private, unless on Windows it `inherits` the permissions of its folder.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(".tmp", dir=path.parent)
        try:
            with os.fdopen(handle, "w", encoding="utf-8", newline="\n") as file:
                disk.set_access(Path(draft), path, inherits=inherits)
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            disk.patiently(lambda: Path(draft).replace(path))
        finally:
            disk.remove(Path(draft))
    except OSError as error:
        raise StorageError(f"{path} cannot be written: {error}") from None


def stamp_of(paths: Iterable[Path]) -> Hashable:
    """A value that changes when one of the files does."""
    try:
        return tuple((s.st_mtime_ns, s.st_size, s.st_ino) for s in map(Path.stat, paths))
    except OSError:
        return None
