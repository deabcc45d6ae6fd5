"""Transport requests."""

from adt_core.services.base import Service


class Transports(Service):
    """`client.transports`."""
