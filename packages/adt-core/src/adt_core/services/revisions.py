"""Earlier versions of a source."""

from adt_core.services.base import Service


class Revisions(Service):
    """`client.revisions`."""
