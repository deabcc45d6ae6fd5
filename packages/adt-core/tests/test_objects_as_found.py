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
