"""The ABAP Test Cockpit and quick fixes."""

from adt_core.services.base import Service


class Atc(Service):
    """`client.atc`."""
