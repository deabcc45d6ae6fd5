"""ABAP as text: statements, outlines, edits and merges. Nothing here does I/O."""

from typing import TYPE_CHECKING

from adt_core._util import lazy

if not TYPE_CHECKING:
    __getattr__ = lazy.attributes(__name__)
