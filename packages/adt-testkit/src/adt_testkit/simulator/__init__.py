"""A stateful SAP system on a loopback port. It shares no code with any client."""

from adt_testkit.simulator.api import Simulator

__all__ = ["Simulator"]
