"""ABAP as text: statements, outlines, edits and merges. Nothing here does I/O."""

from typing import TYPE_CHECKING

from adt_core import _lazy

if not TYPE_CHECKING:
    __getattr__ = _lazy.attributes(__name__)
