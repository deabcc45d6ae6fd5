"""ABAP as local files."""

from adt_core.services.base import Service


class Sync(Service):
    """`client.sync`."""
