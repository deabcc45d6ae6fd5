"""Changing and undoing objects of kinds that real repositories hold."""

import pytest

from adt_core import errors

TOP = ("INCL", "LZORDER_APITOP")


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        ("BDEF", "extension for projection;\n\nextend behavior for /ACME/Order\n{\n}"),
        ("SRVD", "extend service /ACME/UI_ORDER with {\n  expose ZI_ORDER;\n}"),
        ("TABL", "extend type zorders with zfound {\n  zz : abap.int4;\n}"),
    ],
)
async def test_an_extension_that_the_system_holds_is_changed_and_restored(sap, sim, kind, source):
    sim.add(kind, "ZFOUND", source)
    changed = await sap.objects.edit(kind, "ZFOUND", lambda text: f"// new\n{text}", activate=True)
    assert changed.is_active
    assert (await sap.changes.undo(name="ZFOUND", activate=True)).ok
    assert sim.source(kind, "ZFOUND", "active") == source


async def test_history_and_undo_keep_to_the_group_that_is_named(sap, sim):
    before = sim.source(*TOP)
    await sap.objects.edit(*TOP, lambda text: f"{text}\nDATA calls TYPE i.", group="ZORDER_API")
    await sap.objects.edit("PROG", "ZORDER_REPORT", lambda text: f"{text}\n* more")
    assert [x.entry.name for x in await sap.changes.history(group="zorder_api")] == [TOP[1]]
    with pytest.raises(errors.InvalidInput, match="nothing left to undo"):
        await sap.changes.undo(name=TOP[1], group="ZOTHER")
    assert (await sap.changes.undo(name=TOP[1], group="zorder_api")).ok
    assert sim.source(*TOP) == before


async def test_a_deleted_include_comes_back_to_its_place_in_the_group(sap, sim):
    frame = '  INCLUDE LZFOUNDTOP.   " Global data\n  INCLUDE LZFOUNDUXX.\n* INCLUDE LZFOUNDF...'
    sim.add("FUGR", "ZFOUND", frame)
    sim.add("INCL", "LZFOUNDTOP", "FUNCTION-POOL zfound.", group="ZFOUND")
    await sap.objects.delete("INCL", "LZFOUNDTOP")
    assert sim.source("FUGR", "ZFOUND").startswith("*INCLUDE")
    assert (await sap.changes.undo(name="LZFOUNDTOP", activate=True)).ok
    assert (sim.source("FUGR", "ZFOUND", "active"), sim.is_active("FUGR", "ZFOUND")) == (
        frame,
        True,
    )
    with pytest.raises(errors.InvalidInput, match="nothing left to undo"):
        await sap.changes.undo(group="ZFOUND", name="LZFOUNDTOP")


async def test_a_view_keeps_the_blanks_of_its_last_lines(sap, sim):
    source = "define view entity ZFOUND as select from zorders {  \n  key id\n} \n  "
    sim.add("DDLS", "ZFOUND", source)
    await sap.objects.edit("DDLS", "ZFOUND", lambda text: f"// new\n{text}")
    assert sim.source("DDLS", "ZFOUND") == f"// new\n{source}"
    assert (await sap.changes.undo(name="ZFOUND")).ok
    assert sim.source("DDLS", "ZFOUND") == source
