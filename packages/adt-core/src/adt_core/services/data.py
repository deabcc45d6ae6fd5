"""Table contents and SQL."""

from adt_core.services.base import Service


class Data(Service):
    """`client.data`."""
