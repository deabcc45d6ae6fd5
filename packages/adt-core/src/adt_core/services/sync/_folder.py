"""The files of one folder. No path leads out of it."""

import os
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from adt_core._context.base import ServiceContext
from adt_core._gate import files
from adt_core._util import disk
from adt_core.errors import InvalidInput, Refused, StorageError


class SyncFolder:
    """Access to a folder's files, by relative paths with either kind of slash."""

    def __init__(self, ctx: ServiceContext, name: str | Path) -> None:
        if not str(name).strip():
            raise InvalidInput("No folder is named.")
        self._ctx = ctx
        self.root = ctx.local_path(name)

    def path(self, name: str) -> Path:
        """The real path, if it lies in the folder."""
        given = PureWindowsPath(name)
        if not given.anchor and ".." not in given.parts:
            path = self._ctx.local_path(self.root.joinpath(*given.parts))
            if path.is_relative_to(self.root):
                return path
        with self._ctx.executor.auditing_refusals():
            raise Refused(f"Refused: {name} leads out of the folder {self.root}.")

    def name_on_disk(self, name: str) -> str:
        """The name as the disk has it. What does not exist keeps its spelling."""
        self.path(name)
        place = self.root
        for step in PureWindowsPath(name).parts:
            names = [entry.name for entry in _entries(place)]
            alike = [step] if step in names else [n for n in names if n.lower() == step.lower()]
            if len(alike) > 1:
                raise InvalidInput(f"{name} can mean {' or '.join(alike)}. Remove one of them.")
            place /= alike[0] if alike else step
            self.path(place.relative_to(self.root).as_posix())
        return place.relative_to(self.root).as_posix()

    def read(self, name: str) -> str | None:
        path = self.path(name)
        return files.read_text(path) if path.exists() else None

    def read_exactly(self, name: str) -> str | None:
        """Like `read`, but with the byte order mark and the line ends that the file has."""
        path = self.path(name)
        return files.read_text(path, exactly=True) if path.exists() else None

    def write(self, name: str, text: str) -> None:
        files.write_text(self.path(name), text)

    def append(self, name: str, text: str) -> None:
        try:
            with self.path(name).open("a", encoding="utf-8", newline="\n") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise StorageError(f"{name} cannot be written: {error}") from None

    def remove(self, name: str) -> None:
        """Delete a file. Of a link, only the link is deleted."""
        self.path(name)
        try:
            disk.remove(self.root / name)
        except OSError as error:
            raise StorageError(f"{name} cannot be removed: {error}") from None

    def walk(self, start: str = "") -> Iterator[str]:
        """Every file that is not hidden. A link to a folder is given like a file."""
        for entry in _entries(self.root / start):
            name = f"{start}/{entry.name}".lstrip("/")
            if entry.name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from self.walk(name)
            else:
                yield name


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name.lower())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise StorageError(f"{folder} cannot be listed: {error}") from None
