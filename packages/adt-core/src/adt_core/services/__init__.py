"""Workflows over the executor. The client exposes them as `sap.objects`, `sap.search`, ..."""

from typing import TYPE_CHECKING

from adt_core import _lazy

if not TYPE_CHECKING:
    __getattr__ = _lazy.attributes(__name__)
