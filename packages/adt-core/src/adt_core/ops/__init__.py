"""One module per ADT domain: models, request builders and decoders. Pure."""

from typing import TYPE_CHECKING

from adt_core._util import lazy

if not TYPE_CHECKING:
    __getattr__ = lazy.attributes(__name__)
