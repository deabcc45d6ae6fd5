"""Single ADT requests as the caller words them."""

from adt_core.services.base import Service


class Raw(Service):
    """`client.raw`."""
