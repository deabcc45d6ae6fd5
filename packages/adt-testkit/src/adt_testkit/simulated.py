"""The simulator as the SDK sees it. The simulator itself may not import the SDK."""

from adt_core import Policy, SystemConfig
from adt_testkit.simulator import Simulator

ORIGIN = "Recorded from the simulator, not from SAP."


def system_of(simulator: Simulator) -> SystemConfig:
    """A system on which everything is permitted."""
    return SystemConfig(
        name=simulator.sid,
        url=simulator.url,
        user=simulator.user,
        password=simulator.password,
        client=simulator.client,
        ca_file=simulator.ca_file if simulator.url.startswith("https:") else None,
        proxy="",
        policy=Policy.permissive(),
    )
