"""What an object depends on, and what depends on it."""

from adt_core.services.base import Service


class Context(Service):
    """`client.context`."""
