"""The cassettes in the wheel. `python -m adt_testkit.cassettes.shipped` records them anew."""

import re
import tempfile
from pathlib import Path

from attrs import evolve

import adt_core
from adt_testkit.cassettes.cassette import Cassette
from adt_testkit.cassettes.shipped.flows import FLOWS
from adt_testkit.simulated import ORIGIN, system_of
from adt_testkit.simulator import Simulator

_CLOCK = {
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z": "2026-01-01T12:00:00Z",
    r"\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d GMT": "Thu, 01 Jan 2026 12:00:00 GMT",
    r"(?<=DATE>)\d{4}-\d\d-\d\d": "2026-01-01",
    r"(?<=TIME>)\d\d:\d\d:\d\d": "12:00:00",
    r'(?<=timestamp=\\")\d{14}': "20260101120000",
}
_GUID = re.compile(r"\b[0-9A-F]{32}\b")
_ETAG = re.compile(r"\b\d{14}(00[01])\d+\b")


async def record(name: str) -> str:
    """The text of a flow's cassette, which is the same on every run."""
    flow = FLOWS[name]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        cassette = Cassette(folder / "cassette.json", "all", origin=ORIGIN)
        async with Simulator() as simulator:
            if flow.prepare:
                flow.prepare(simulator)
            # One request at a time, so that timing cannot change their order.
            system = evolve(system_of(simulator), max_concurrent=1)
            storage = adt_core.Storage(state=folder, cache=folder)
            transport = cassette.transport(system)
            async with adt_core.connect(system, storage=storage, transport=transport) as sap:
                await flow.steps(sap)
        return _timeless(cassette.path.read_text("utf-8"))


def _timeless(text: str) -> str:
    for pattern, fixed in _CLOCK.items():
        text = re.sub(pattern, fixed, text)
    guids: dict[str, int] = {}
    text = _GUID.sub(lambda guid: f"A{guids.setdefault(guid[0], len(guids) + 1):031}", text)
    serials: dict[str, int] = {}
    return _ETAG.sub(
        lambda tag: f"20260101120000{tag[1]}{serials.setdefault(tag[0], len(serials) + 1)}", text
    )
