"""One module per ADT domain: models, request builders and decoders. Pure."""

from typing import TYPE_CHECKING

from adt_core import _lazy

if not TYPE_CHECKING:
    __getattr__ = _lazy.attributes(__name__)
