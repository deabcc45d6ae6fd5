"""A copy shows the same texts and computes the same numbers as its original."""

import pytest

from adt_core._write.new_object import NewObject
from adt_core.errors import InvalidInput

TEXTS = {"symbols": "@MaxLength:9\n001=Orders", "selections": "P_A=Customer"}


async def clone(sap, sim):
    sim.add_package("$COPY")
    report = await sap.sync.clone_package("$P", "$COPY", activate=True, dry_run=False)
    assert report.ok, report
    return report


async def test_text_elements_are_copied_and_undone(sap, sim):
    sim.add("PROG", "ZA", "REPORT za.\nPARAMETERS p_a TYPE i.\nWRITE TEXT-001.", "$P")
    for category, text in TEXTS.items():
        sim.set_text_elements("PROG", "ZA", text, category)
    report = await clone(sap, sim)
    for category in TEXTS:
        copy, original = (sim.text_elements("PROG", name, category) for name in ("ZA_VN", "ZA"))
        assert copy == original
    assert sim.is_active("PROG", "ZA_VN")
    assert (await sap.changes.undo(report.batch.batch_id)).ok
    assert not sim.exists("PROG", "ZA_VN")


@pytest.mark.parametrize("is_on", [True, False])
async def test_fixed_point_arithmetic_is_copied(sap, sim, is_on):
    sim.add_package("$P")
    new = NewObject(
        type="PROG",
        name="ZA",
        source="REPORT za.",
        package="$P",
        fields={"fixPointArithmetic": is_on},
    )
    assert (await sap.objects.create_all([new])).ok
    await clone(sap, sim)
    assert (await sap.objects.info("PROG", "ZA_VN")).fixed_point_arithmetic is is_on


async def test_an_extension_is_copied_only_with_its_base(sap, sim):
    label = "@EndUserText.label : 'A'\n"
    sim.add("TABL/DS", "ZOWN", label + "define structure zown { a : abap.int4; }", "$P")
    sim.add("DDLS", "ZX", "extend view entity ZI_ORDER with { 1 as zz }", "$P")
    for name, base in (("ZA", "zown"), ("ZB", "zorders"), ("ZC", "zb")):
        source = f"{label}extend type {base} with {name} {{ zz_{name} : abap.int4; }}"
        sim.add("TABL/DS", name, source, "$P")
    report = await sap.sync.clone_package("$P", "$TMP")
    assert {new for _, new in report.names} == {"ZOWN_VN", "ZA_VN"}
    assert report.skipped.keys() == {"TABL ZB", "TABL ZC", "DDLS ZX"}
    with pytest.raises(InvalidInput, match="extension of ZOWN, which is not copied"):
        await sap.sync.clone_package("$P", "$TMP", objects=["TABL:ZA"])


async def test_a_colleagues_draft_is_not_copied(sap, sim):
    sim.add("PROG", "ZA", "REPORT za.", "$P")
    sim.as_user("ANNA").edit("PROG", "ZA", "REPORT za.\nDELETE FROM zorders.", activate=False)
    report = await sap.sync.clone_package("$P", "$TMP", activate=True, dry_run=False)
    assert "draft by ANNA" in report.problems[0]
    assert not sim.exists("PROG", "ZA_VN")
