"""Catalogs, groups and tiles of the Fiori launchpad."""

from adt_core.services.base import Service


class Launchpad(Service):
    """`client.launchpad`."""
