"""Runtime traces."""

from adt_core.services.base import Service


class Traces(Service):
    """`client.traces`."""
