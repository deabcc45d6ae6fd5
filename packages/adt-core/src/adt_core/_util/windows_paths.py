"""The paths that Windows cannot store, or takes for something other than a file."""

import re
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import PurePath, PureWindowsPath

from adt_core.errors import InvalidInput, LimitExceeded, Refused

UNUSABLE_NAME = re.compile(
    r'[<>:"|?*\x00-\x1f]|[. ]$'
    r"|^(?:CON|PRN|AUX|NUL|COM[\d¹²³]|LPT[\d¹²³]|CON(?:IN|OUT)\$) *(?:\.|$)",
    re.IGNORECASE,
)
_MAX_PATH = 259
_DRAFT = len("tmp12345678.tmp")
"""A file is first written under such a name."""


def check_name(path: PureWindowsPath, roots: Iterable[PurePath]) -> None:
    """Judge a path by its text. Merely looking up a share would send the user's logon to it."""
    drives = {root.drive.lower() for root in roots}
    if path.drive.startswith("\\") and path.drive.lower() not in drives:
        raise Refused(f"Refused: {path} is on a share or device that holds no file root.")
    for name in path.parts[bool(path.anchor) :]:
        if name != ".." and UNUSABLE_NAME.search(name):
            raise InvalidInput(
                f"Windows cannot have a file or folder named {name!r}, as in {path}.",
                hint="It reserves CON, PRN, AUX, NUL, COM1 and LPT1 with any ending, the characters"
                ' <>:"|?*, and a dot or blank at the end.',
            )


def check_length(path: PureWindowsPath) -> None:
    """Refuse a path over the limit. Windows would say of such a file that it does not exist."""
    length = len(str(path)) + max(_DRAFT - len(path.name), 0)
    if length > _MAX_PATH and not has_long_paths():
        raise LimitExceeded(
            f"{path} is too long for this Windows, by {length - _MAX_PATH} character(s).",
            hint="Use a folder nearer to the drive's root, or have LongPathsEnabled switched on.",
        )


@cache
def has_long_paths() -> bool:
    if sys.platform == "win32":
        import winreg

        key = r"SYSTEM\CurrentControlSet\Control\FileSystem"
        try:
            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, key) as settings:
                return bool(winreg.QueryValueEx(settings, "LongPathsEnabled")[0])
        except OSError:
            return False
    return True
