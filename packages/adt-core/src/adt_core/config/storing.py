"""Writing a file so that it is never seen half written, and noticing that one has changed."""

import os
import shutil
import tempfile
from collections.abc import Hashable, Iterable
from pathlib import Path

from adt_core.errors import StorageError


def write_text(path: Path, text: str) -> None:
    """Replace the file in one step, durably. A new one is private; an old one keeps its mode."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(".tmp", dir=path.parent)
        try:
            with os.fdopen(handle, "w", encoding="utf-8", newline="\n") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"{path} cannot be written: {error}") from None


def stamp_of(paths: Iterable[Path]) -> Hashable:
    """A value that changes when one of the files does."""
    try:
        return tuple((s.st_mtime_ns, s.st_size, s.st_ino) for s in map(Path.stat, paths))
    except OSError:
        return None
