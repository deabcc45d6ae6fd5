"""ABAP Unit and its coverage."""

from adt_core.services.base import Service


class Unit(Service):
    """`client.unit`."""
