"""Short dumps."""

from adt_core.services.base import Service


class Dumps(Service):
    """`client.dumps`."""
