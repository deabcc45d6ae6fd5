"""What is stored belongs to a system's URL and client, whatever its name."""

import json

import pytest

from adt_core.abap.text import source_hash
from adt_core.errors import Conflict
from adt_testkit import Simulator

TEXT = "REPORT za.\nWRITE 1.\nWRITE 2.\nWRITE 3."
BOTH = f"* mine\n{TEXT}\n* Anna"


@pytest.fixture(autouse=True)
def _program(sim, tmp_path, monkeypatch):
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    sim.add("PROG", "ZA", TEXT, "$P")


def anna_edits(sim):
    sim.as_user("ANNA").edit("PROG", "ZA", lambda text: f"{text}\n* Anna")


async def test_the_journal_and_the_shown_versions(connect, sim):
    await connect(name="OLD").objects.read("PROG", "ZA")
    anna_edits(sim)
    await connect(name="NEW").objects.update("PROG", "ZA", f"* mine\n{TEXT}")
    assert sim.source("PROG", "ZA") == BOTH
    assert (await connect(name="NEWER").changes.undo(type="PROG", name="ZA")).ok
    assert sim.source("PROG", "ZA") == f"{TEXT}\n* Anna"


async def test_a_sidecar(connect, sim, tmp_path):
    await connect(name="OLD").objects.download("PROG", "ZA", "za.prog.abap")
    file = tmp_path / "work/za.prog.abap"
    file.write_text(f"* mine\n{TEXT}")
    await connect(name="NEW").objects.upload("PROG", "ZA", file)
    sidecar = json.loads(file.with_suffix(".abap.json").read_text())
    assert sidecar["files"][file.name]["hash"] == source_hash(sim.source("PROG", "ZA"))


async def test_a_sidecar_does_not_follow_the_name_to_another_system(connect, tmp_path):
    await connect(name="DEV").objects.download("PROG", "ZA", "za.prog.abap")
    file = tmp_path / "work/za.prog.abap"
    file.write_text(f"* mine\n{TEXT}")
    before = file.with_suffix(".abap.json").read_text()
    async with Simulator() as other:
        other.add("PROG", "ZA", f"{TEXT}\n* Only here")
        async with connect(name="DEV", url=other.url) as sap:
            with pytest.raises(Conflict, match="Only here"):
                await sap.objects.upload("PROG", "ZA", file)
            await sap.objects.upload("PROG", "ZA", file, overwrite=True)
    assert file.with_suffix(".abap.json").read_text() == before


async def test_a_synced_folder(connect, sim, tmp_path):
    await connect(name="OLD").sync.pull("f", package="$P")
    (tmp_path / "work/f/za.prog.abap").write_text(f"* mine\n{TEXT}")
    assert (await connect(name="NEW").sync.sync("f")).ok
    assert sim.source("PROG", "ZA") == f"* mine\n{TEXT}"
