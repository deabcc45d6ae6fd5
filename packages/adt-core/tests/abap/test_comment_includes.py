"""An include that holds only a user's comments is their work, unlike SAP's template."""

import pytest

from adt_core import errors

CLASS = "CLASS zcl_a DEFINITION PUBLIC.\nENDCLASS.\nCLASS zcl_a IMPLEMENTATION.\nENDCLASS."
PARKED = '*"* use this source file for macros\n* DEFINE later.\n  " ask Anna'


@pytest.fixture(autouse=True)
def _in_scratch(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def park(sim):
    return lambda name="ZCL_A": sim.as_user("ANNA").edit("CLAS", name, PARKED, include="macros")


async def test_it_stops_the_undo_of_a_creation(sap, park):
    created = await sap.objects.create("CLAS", "ZCL_A", CLASS, activate=True)
    assert (await sap.changes.undo(created.journal_id, dry_run=True)).ok
    park()
    with pytest.raises(errors.Conflict, match="ask Anna"):
        await sap.changes.undo(created.journal_id)


async def test_it_is_downloaded(sap, sim, park, tmp_path):
    sim.add("CLAS", "ZCL_A", CLASS, "$P")
    park()
    saved = await sap.objects.download("CLAS", "ZCL_A", "zcl_a.clas.abap")
    assert [source.part for source in saved.files.values()] == ["main", "macros"]
    assert (tmp_path / "zcl_a.clas.macros.abap").read_text() == f"{PARKED}\n"


async def test_status_names_what_a_pull_would_write(sap, sim, park):
    sim.add("CLAS", "ZCL_A", CLASS, "$P")
    await sap.sync.pull("f", "$P")
    park()
    [outcome] = (await sap.sync.status("f")).objects
    assert [file.state for file in outcome.files] == ["same", "same", "extra_on_sap"]
    assert (await sap.sync.pull("f")).objects[0].written_roles == ("macros",)


async def test_the_first_sync_of_a_class_does_not_overwrite_it(sap, sim, park, tmp_path):
    sim.add("PROG", "ZOTHER", "REPORT zother.", "$P")
    (tmp_path / "zcl_a.clas.abap").write_text(CLASS)
    (tmp_path / "zcl_a.clas.macros.abap").write_text("DEFINE mine.\nEND-OF-DEFINITION.")
    sim.on("PUT", "*/source/main").call(lambda: sim.on("GET", "*/source/main").call(park))
    assert not (await sap.sync.sync(".", "$P")).ok
    assert sim.source("CLAS", "ZCL_A", include="macros") == PARKED
