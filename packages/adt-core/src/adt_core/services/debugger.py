"""Debugging and running ABAP."""

from adt_core.services.base import Service


class Debugger(Service):
    """`client.debugger`."""
