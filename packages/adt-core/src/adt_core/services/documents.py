"""Objects that are XML documents."""

from adt_core.services.base import Service


class Documents(Service):
    """`client.documents`."""
