"""Workflows over the executor. The client exposes them as `sap.objects`, `sap.search`, ..."""

from typing import TYPE_CHECKING

from adt_core._util import lazy

if not TYPE_CHECKING:
    __getattr__ = lazy.attributes(__name__)
