"""Features, packages, and what ADT offers of system administration."""

from adt_core.services.base import Service


class Admin(Service):
    """`client.admin`."""
