"""gCTS and abapGit."""

from adt_core.services.base import Service


class Git(Service):
    """`client.git`."""
