"""What file modes and O_APPEND do elsewhere, in Windows' own calls."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adt_core._util.log import log

if TYPE_CHECKING or sys.platform == "win32":
    import ntsecuritycon
    import pywintypes
    import win32api
    import win32file
    import win32security

    _ACL = win32security.DACL_SECURITY_INFORMATION


def make_folder(path: Path) -> None:
    """Create a private folder. What is created in it later inherits that."""
    with _as_os_error(path):
        win32file.CreateDirectory(str(path), _private("OICI"))


def make_private(file: Path) -> None:
    _set_acl(file, _private("").SECURITY_DESCRIPTOR)


def copy_access(source: Path, file: Path) -> None:
    with _as_os_error(source):
        _set_acl(file, win32security.GetFileSecurity(str(source), _ACL))


def append(file: Path, data: bytes) -> None:
    """Add to a file, which is private if it is new.

    Python's mode `a` seeks and then writes here, so two processes overwrite each other's lines.
    """
    access = ntsecuritycon.FILE_APPEND_DATA | ntsecuritycon.SYNCHRONIZE
    shared = win32file.FILE_SHARE_READ | win32file.FILE_SHARE_WRITE | win32file.FILE_SHARE_DELETE
    with _as_os_error(file):
        opened = win32file.CreateFile(
            str(file), access, shared, _private(""), win32file.OPEN_ALWAYS, 0, None
        )
        try:
            win32file.WriteFile(opened, data)
        finally:
            opened.Close()


def _set_acl(file: Path, descriptor: Any) -> None:
    try:
        win32security.SetFileSecurity(str(file), _ACL, descriptor)
    except pywintypes.error as error:  # A network share may let nobody set permissions.
        log.warning("file has its folder's permissions", path=str(file), error=error.strerror)


@cache
def _private(inheritance: str) -> Any:
    """Access for this user, the system and administrators alone, as in a user's profile.

    It names the user. `mkdir(0o700)` names the owner, who in an elevated shell is not the user.
    """
    process = win32api.GetCurrentProcess()
    token = win32security.OpenProcessToken(process, win32security.TOKEN_QUERY)
    user, _ = win32security.GetTokenInformation(token, win32security.TokenUser)
    allowed = (win32security.ConvertSidToStringSid(user), "SY", "BA")
    text = "D:P" + "".join(f"(A;{inheritance};FA;;;{who})" for who in allowed)
    attributes = win32security.SECURITY_ATTRIBUTES()
    attributes.bInheritHandle = False
    attributes.SECURITY_DESCRIPTOR = (
        win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(
            text, win32security.SDDL_REVISION_1
        )
    )
    return attributes


@contextmanager
def _as_os_error(path: Path) -> Iterator[None]:
    try:
        yield
    except pywintypes.error as error:
        raise OSError(None, error.strerror, str(path), error.winerror) from None
