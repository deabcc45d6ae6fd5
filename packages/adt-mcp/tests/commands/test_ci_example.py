"""The step of examples/gate-transport.yml that talks to SAP, run by bash as a runner would."""

import asyncio
import json
import os
import re
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[4] / "examples" / "gate-transport.yml"
pytestmark = pytest.mark.skipif(os.name == "nt", reason="The example is for a Linux runner")


@pytest.fixture
def gate(environment, tmp_path):
    [script] = re.findall(r"(?s)name: Gate the transport.*?run: \|\n(.*?)\n\n", EXAMPLE.read_text())
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    async def run(transport, **variables):
        process = await asyncio.create_subprocess_exec(
            *(shutil.which("bash"), "-ec", textwrap.dedent(script)),
            env=environment | {"PATH": path, "TRANSPORT": transport} | variables,
            cwd=tmp_path,
        )
        return await process.wait()

    return run


@pytest.mark.parametrize(("priority", "code"), [(3, 0), (1, 1)])
async def test_the_gate_decides_and_both_reports_are_written(gate, sim, tmp_path, priority, code):
    sim.script_atc("ENDCLASS", "A finding", priority)
    assert await gate("DEVK900001") == code
    assert "<testsuite" in (tmp_path / "unit.xml").read_text()
    [run] = json.loads((tmp_path / "atc.sarif").read_bytes())["runs"]
    assert "A finding" in [result["message"]["text"] for result in run["results"]]


async def test_a_wrong_password_stops_it_after_one_attempt(gate, sim):
    assert (await gate("DEVK900001", SAP_PASSWORD="wrong"), sim.failed_logons) == (2, 1)
