"""What packages and function groups contain."""

from adt_core.services.base import Service


class Packages(Service):
    """`client.packages`."""
