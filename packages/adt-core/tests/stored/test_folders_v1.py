"""The files in `folders_v1` were written by the first release, and never change."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

OLD = "REPORT zold.\nWRITE 'a'.\n\nWRITE 'b'."


@pytest.fixture(autouse=True)
def _folders(sim, tmp_path, monkeypatch):
    """Only the address of the system is put right."""
    shutil.copytree(Path(__file__).parent / "folders_v1", tmp_path / "v1")
    monkeypatch.chdir(tmp_path / "v1")
    state = Path("pulled/.push-state.json")
    [address] = json.loads(state.read_text())["systems"]
    ours = hashlib.sha256(f"{sim.url} 100".encode()).hexdigest()[:16]
    state.write_text(state.read_text().replace(address, ours))
    sim.add("PROG", "ZOLD", OLD)
    sim.add("PROG", "ZNEW", "REPORT znew.", active=False)


def edit(name):
    Path(name).write_text(OLD.replace("'b'", "'ours'"))
    return name


def state():
    return json.loads(Path("pulled/.push-state.json").read_text())


async def test_the_sync_state_opens_whole(connect, sim):
    sap, before = connect(), state()
    assert (await sap.sync.activate("pulled")).ok
    assert (sim.is_active("PROG", "ZNEW"), state()["systems"]) == (True, before["systems"])

    sim.as_user("ANNA").edit("PROG", "ZOLD", OLD.replace("'a'", "'hers'"))
    await sap.objects.upload("PROG", "ZOLD", edit("pulled/zold.prog.abap"))
    assert sim.source("PROG", "ZOLD") == OLD.replace("'a'", "'hers'").replace("'b'", "'ours'")


async def test_the_sidecar_vouches_for_its_file(connect, sim):
    assert (await connect().objects.upload("PROG", "ZOLD", edit("downloaded/zold.prog.abap"))).ok
    assert "'ours'" in sim.source("PROG", "ZOLD")
