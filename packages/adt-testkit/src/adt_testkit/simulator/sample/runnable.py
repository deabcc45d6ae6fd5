"""The sample class that can be run and debugged."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from adt_testkit.simulator.state.debugger import Instance, ProgramStep

if TYPE_CHECKING:
    from adt_testkit.simulator.api import Simulator

_LAPS = [{"RUNNER": "Ada", "METRES": 400}, {"RUNNER": "Bo", "METRES": 800}]
_START = {"ME": Instance(DISTANCE=0), "LAPS": [], "LAP": {"RUNNER": "", "METRES": 0}, "COVERED": 0}


def _added(variables: Mapping[str, Any]) -> Instance:
    return Instance(DISTANCE=variables["ME"]["DISTANCE"] + variables["METRES"])


def _lap(row: int) -> list[ProgramStep]:
    given = {"METRES": lambda v: v["LAP"]["METRES"]}
    return [
        ProgramStep(line=14, sets={"LAP": lambda v: v["LAPS"][row]}),
        ProgramStep(line=15),
        ProgramStep(line=22, event="ADD", depth=1, declares=given, sets={"ME": _added}),
        ProgramStep(line=16),
    ]


def load_runnable(simulator: "Simulator", source: str) -> None:
    """Add ZDEMO_RUN, in a package of its own."""
    simulator.add("CLAS", "ZDEMO_RUN", source, "ZDEMO", description="Laps, to run and debug")
    steps = [
        ProgramStep(line=13, declares=_START, sets={"LAPS": _LAPS}),
        *_lap(0),
        *_lap(1),
        ProgramStep(line=17, sets={"COVERED": lambda v: v["ME"]["DISTANCE"]}),
        ProgramStep(line=18, writes=lambda v: f"Covered: {v['COVERED']} m"),
    ]
    simulator.script_program("CLAS", "ZDEMO_RUN", steps)
