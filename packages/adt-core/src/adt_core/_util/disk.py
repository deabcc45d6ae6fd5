"""File operations that mean the same on Windows as elsewhere. They raise `OSError`."""

import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from adt_core._util import windows_files

T = TypeVar("T")

PAUSES = (0.001, 0.01, 0.02, 0.05, *[0.1] * 19) if sys.platform == "win32" else ()
"""Windows neither replaces nor deletes a file while another process or a virus scanner reads it,
and opens none that is being replaced. These are the seconds between the attempts."""


def patiently(step: Callable[[], T]) -> T:
    """Do something with a file that another process may be using for a moment."""
    for pause in PAUSES:
        try:
            return step()
        except PermissionError:
            time.sleep(pause)
    return step()


def read(path: Path | str) -> bytes:
    with patiently(lambda: open(path, "rb")) as file:  # noqa: PTH123
        return file.read()


def remove(path: Path) -> None:
    """Delete a file, if it exists."""
    patiently(lambda: path.unlink(missing_ok=True))


def private_folder(path: Path) -> None:
    """Create a folder for its owner alone, unless it exists."""
    if sys.platform != "win32":
        path.mkdir(parents=True, exist_ok=True, mode=0o700)
    elif not path.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            windows_files.make_folder(path)
        except FileExistsError:
            if not path.is_dir():
                raise


def set_access(draft: Path, path: Path, *, inherits: bool) -> None:
    """Give a new file from `mkstemp` the permissions of the one that it is to replace.

    If there is none it is private, unless on Windows it `inherits` those of its folder.
    """
    if sys.platform != "win32":
        if path.exists():
            shutil.copymode(path, draft)
    elif path.exists():
        patiently(lambda: windows_files.copy_access(path, draft))
    elif not inherits:
        windows_files.make_private(draft)


def append(path: Path, data: bytes) -> None:
    """Add to a file that other processes add to as well. A new one is private."""
    if sys.platform == "win32":
        patiently(lambda: windows_files.append(path, data))
    else:
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
