"""Definitions, references, completion and hierarchy."""

from adt_core.services.base import Service


class Navigation(Service):
    """`client.navigation`."""
