"""Local files: only under the configured roots, and never half written."""

import os
import sys
from pathlib import Path, PureWindowsPath

from adt_core._util import windows_paths
from adt_core.config import Storage, storing
from adt_core.config.model import home
from adt_core.errors import InvalidInput, LimitExceeded, Refused, StorageError
from adt_core.policy import setting

_MAX_NAME = 255
_MAX_PATH = 1000
_MAX_BYTES = 64 * 1024 * 1024


def confined(storage: Storage, name: str | Path) -> Path:
    """The real path of a caller's file. A relative one starts at the first root."""
    roots = [root.resolve() for root in storage.file_roots]
    try:
        path = Path(*roots[:1]) / Path(name).expanduser()
        _check_size(path, name)
        if sys.platform == "win32":
            windows_paths.check_name(PureWindowsPath(path), [*roots, *storage.file_roots])
        path = path.resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise InvalidInput(f"{str(name)!r} is not a usable path: {error}") from None
    if sys.platform == "win32":
        windows_paths.check_length(PureWindowsPath(path))
    if not any(path.is_relative_to(root) for root in roots):
        listed = ", ".join(map(str, roots)) or "empty"
        raise Refused(f"Refused: {name} is outside {setting('file_roots')}, which is {listed}.")
    own: tuple[Path, ...] = (
        storage.state,
        storage.journal,
        storage.cache,
        home("config") / "config.toml",
    )
    own += (home("state"), Path("/proc"))  # Secrets, the admin's token, and our own variables.
    if any(path.is_relative_to(place.resolve()) for place in own):
        raise Refused(f"Refused: {path} is one of the toolkit's own files.")
    if any(_is_same(path, private) for private in storage.private_files):
        raise Refused(f"Refused: {path} holds the credentials for a system.")
    return path


def _check_size(path: Path, name: str | Path) -> None:
    longest_name = max((len(os.fsencode(part)) for part in path.parts), default=0)
    if longest_name > _MAX_NAME or len(os.fsencode(path)) > _MAX_PATH:
        raise LimitExceeded(
            f"The path {str(name)[:60]}... is too long: the limits are {_MAX_PATH:,} bytes for all"
            f" of it, and {_MAX_NAME} for each name in it."
        )


def _is_same(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)  # Whatever the letter case, and through hard links.
    except OSError:
        return path == other.resolve()


def write_text(path: Path, text: str) -> None:
    """Write a caller's file. On Windows, whoever may open its folder may open it."""
    storing.write_text(path, text, inherits=True)


def read_text(path: Path, *, exactly: bool = False) -> str:
    """The text of a file. `exactly` keeps its byte order mark and its line ends."""
    try:
        if not path.is_file():
            raise StorageError(f"There is no file {path}.")
        if path.stat().st_size > _MAX_BYTES:
            raise LimitExceeded(f"{path} is over the limit of 64 MiB for a file.")
        return path.read_bytes().decode() if exactly else path.read_text("utf-8-sig")
    except (OSError, ValueError) as error:
        raise StorageError(f"{path} cannot be read as UTF-8 text: {error}") from None
