"""The only code that talks to SAP: HTTP, logon, sessions, the executor and its audit log."""

from typing import TYPE_CHECKING

from adt_core import _lazy

if not TYPE_CHECKING:
    __getattr__ = _lazy.attributes(__name__)
