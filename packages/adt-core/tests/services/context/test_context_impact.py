import pytest

from adt_core import ObjectRef
from adt_core.errors import InvalidInput, NotFound
from adt_core.services.context import _downstream


@pytest.fixture(autouse=True)
def model(sim):
    """From a domain up to a service binding, with users that do and do not touch the fee."""

    def view(name, rest):
        sim.add("DDLS", name, f"define view entity {name} as {rest}")

    sim.add_document("DOMA", "ZAMOUNT", data_type="INT4", length=10)
    sim.add_document("DTEL", "ZFEE", type_name="ZAMOUNT")
    sim.add("TABL/DS", "ZCOSTS", "define structure zcosts {\n  fee : zfee;\n}")
    sim.add("TABL", "ZTRIP", "define table ztrip {\n  key id : abap.int4;\n  include zcosts;\n}")
    sim.add("TABL/DS", "ZMORE", "extend type ztrip with zmore {\n  zzextra : abap.int4;\n}")
    sim.add_document("TTYP", "ZTRIPS", type_kind="dictionaryType", type_name="ZTRIP")
    view(
        "ZR_TRIP",
        "select from ztrip composition [0..*] of ZR_LEG as _Leg {\n"
        "key id,\nztrip.fee as Price, _Leg }",
    )
    view(
        "ZR_LEG",
        "select from zorders association to parent ZR_TRIP as _Trip on 1 = 1"
        " { key order_id, Price, _Trip }",
    )
    view("ZC_TRIP", "projection on ZR_TRIP { key id, Price }")
    view("ZI_SUM", "select from zorders association to ZR_TRIP as _T on 1 = 1 { _T.Price as Sum }")
    view("ZI_JOIN", "select from ztrip join zorders as o on 1 = 1 { o.fee, id as fee }")
    view("ZI_ALL", "select from ztrip { * }")
    sim.add("DDLX", "ZC_TRIP", "annotate entity ZC_TRIP with {\n@UI.hidden: true\nPrice; }")
    sim.add("BDEF", "ZR_TRIP", "managed;\ndefine behavior for ZR_TRIP { }")
    sim.add("SRVD", "ZUI_TRIP", "define service ZUI_TRIP { expose ZC_TRIP; }")
    sim.add_document("SRVB", "ZUI_TRIP_O4", service_definition="ZUI_TRIP")
    sim.add("PROG", "ZEML", "READ ENTITIES OF zr_trip ENTITY t\nFIELDS ( price ) WITH k RESULT r.")
    sim.add("PROG", "ZROWS", 'DATA rows TYPE ztrips.\n" fee\nWRITE rows[ 1 ]-fee.')
    sim.add("PROG", "ZSTAR", "SELECT * FROM ztrip INTO TABLE @DATA(rows). WRITE 'fee'.")


def names(found):
    return {kind: {x.name for x in rows} for kind, rows in found.downstream.items() if rows}


def one(found, kind, name):
    return next(each for each in found.downstream[kind] if each.name == name)


ABOVE_THE_ROOT = {
    "bdefs": {"ZR_TRIP"},
    "metadataExtensions": {"ZC_TRIP"},
    "serviceDefinitions": {"ZUI_TRIP"},
    "serviceBindings": {"ZUI_TRIP_O4"},
    "associatedViews": {"ZI_SUM"},
}
OF_THE_FEE = ABOVE_THE_ROOT | {
    "projectionViews": {"ZR_TRIP", "ZC_TRIP", "ZI_ALL"},
    "abapConsumers": {"ZEML", "ZROWS"},
    "dictionaryTypes": {"ZTRIPS"},
}


async def test_a_root_view_reaches_its_services_and_its_children_are_no_projections(sap):
    found = await sap.context.impact("ZR_TRIP")
    assert names(found) == ABOVE_THE_ROOT | {
        "projectionViews": {"ZC_TRIP"},
        "compositionChildren": {"ZR_LEG"},
        "abapConsumers": {"ZEML"},
    }
    binding = one(found, "serviceBindings", "ZUI_TRIP_O4")
    assert (binding.is_direct, binding.via) == (False, "ZUI_TRIP")
    assert names(await sap.context.impact("ZR_LEG"))["compositionParents"] == {"ZR_TRIP"}


async def test_a_field_is_followed_under_its_new_names(sap):
    found = await sap.context.impact("ztrip", field=" Fee ")
    assert names(found) == OF_THE_FEE
    root = one(found, "projectionViews", "ZR_TRIP")
    assert (root.fields, root.lines) == (("PRICE",), (("main", 3),))
    assert one(found, "associatedViews", "ZI_SUM").fields == ("SUM",)
    assert one(found, "abapConsumers", "ZROWS").lines == (("main", 3),)
    assert [each.name for each in found.passed_over] == ["ZSTAR"]


async def test_a_domain_and_a_data_element_reach_what_their_columns_do(sap):
    found = await sap.context.impact(ObjectRef("DTEL", "ZFEE"))
    assert names(found) == OF_THE_FEE | {"tables": {"ZCOSTS", "ZTRIP"}}
    assert found.upstream.types == ("ZAMOUNT",)
    assert one(found, "tables", "ZTRIP").fields == ("FEE",)
    above = names(await sap.context.impact("ZAMOUNT", type="DOMA"))
    assert above == names(found) | {"dictionaryTypes": {"ZFEE", "ZTRIPS"}}


async def test_a_table_has_all_its_users(sap):
    found = await sap.context.impact("ZTRIP", type="TABL")
    assert found.upstream.tables == ("ZCOSTS",)
    assert names(found)["abapConsumers"] == {"ZEML", "ZROWS", "ZSTAR"}
    assert one(found, "tables", "ZMORE").relation == "EXTENDS"
    assert (await sap.context.impact("ZTRIPS")).upstream.types == ("ZTRIP",)


async def test_a_misspelt_field_is_not_an_unused_one(sap):
    assert (await sap.context.impact("ZTRIP", field="zzextra")).field == "ZZEXTRA"
    with pytest.raises(NotFound, match="no field FEES") as refusal:
        await sap.context.impact("ZTRIP", field="fees")
    assert refusal.value.hint == "It has: FEE, ID, ZZEXTRA."


async def test_what_was_not_followed_or_read_is_named(sim, sap, monkeypatch):
    sim.on("GET", "*/zi_join/source/main", times=2).status(500, "Busy")
    uri = {"uri": "/sap/bc/adt/ddic/ddl/sources/zi_all"}
    sim.on("POST", "*/usageReferences", query=uri).status(500, "Busy")
    monkeypatch.setattr(_downstream, "MAX_FOLLOWED", 4)
    found = await sap.context.impact("ZTRIP", field="fee")
    assert "ZI_JOIN" in names(found)["projectionViews"]
    said = " ".join(found.warnings)
    assert "ZI_JOIN is listed unexamined" in said
    assert "The users of ZI_ALL are unknown" in said
    assert "at most 4 objects are followed): ZC_TRIP" in said


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ZCL_ORDER", {}),
        ("ZTRIP", {"type": "PROG"}),
        (ObjectRef("TABL", "ZTRIP"), {"type": "DDLS"}),
        ("ZFEE", {"field": "x"}),
        ("ZTRIP", {"siblings": 2}),
    ],
)
async def test_what_does_not_fit_the_object_is_refused(sap, name, options):
    with pytest.raises(InvalidInput):
        await sap.context.impact(name, **options)
