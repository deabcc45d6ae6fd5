"""Local files: only under the configured roots, and never half written."""

import os
import shutil
import tempfile
from collections.abc import Hashable, Iterable
from pathlib import Path

from adt_core.config import Storage
from adt_core.config.model import home
from adt_core.errors import InvalidInput, LimitExceeded, Refused, StorageError
from adt_core.policy import setting

_MAX_BYTES = 64 * 1024 * 1024


def confined(storage: Storage, name: str | Path) -> Path:
    """The real path of a caller's file. A relative one starts at the first root."""
    roots = [root.resolve() for root in storage.file_roots]
    try:
        path = (Path(*roots[:1]) / Path(name).expanduser()).resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise InvalidInput(f"{str(name)!r} is not a usable path: {error}") from None
    if not any(path.is_relative_to(root) for root in roots):
        listed = ", ".join(map(str, roots)) or "empty"
        raise Refused(f"Refused: {path} is outside {setting('file_roots')}, which is {listed}.")
    own = (storage.state, storage.cache, home("state") / "secrets", home("config") / "config.toml")
    if any(path.is_relative_to(place.resolve()) for place in own):
        raise Refused(f"Refused: {path} is one of the toolkit's own files.")
    if any(_is_same(path, private) for private in storage.private_files):
        raise Refused(f"Refused: {path} holds the credentials for a system.")
    return path


def _is_same(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)  # Whatever the letter case, and through hard links.
    except OSError:
        return path == other.resolve()


def stamp_of(paths: Iterable[Path]) -> Hashable:
    """A value that changes when one of the files does."""
    try:
        return tuple((s.st_mtime_ns, s.st_size, s.st_ino) for s in map(Path.stat, paths))
    except OSError:
        return None


def read_text(path: Path) -> str:
    try:
        if not path.is_file():
            raise StorageError(f"There is no file {path}.")
        if path.stat().st_size > _MAX_BYTES:
            raise LimitExceeded(f"{path} is over the limit of 64 MiB for a file.")
        return path.read_text("utf-8-sig")
    except (OSError, ValueError) as error:
        raise StorageError(f"{path} cannot be read as UTF-8 text: {error}") from None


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
