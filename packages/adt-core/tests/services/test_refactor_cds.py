import pytest

from adt_core.errors import InvalidInput

TRIP = """\
define root view entity ZI_Trip as select from ztrip
  association [1] to I_Currency as _Money on $projection.Currency = _Money.Currency
{
  key id as TripId,
  @Semantics.amount.currencyCode: 'Currency'
  price,
  @EndUserText.label: 'Currency'
  currency_code as Currency,
  _Money
}"""
LEG = """\
define view entity ZI_Leg as select from zleg
  association [1] to ZI_Trip as _Trip on $projection.TripId = _Trip.TripId
{
  key trip_id as TripId,
  @Consumption.valueHelpDefinition: [{ entity: { name: 'ZI_Trip', element: 'Currency' } }]
  currency_code as Currency,
  _Trip[ Currency = 'EUR' ].Currency as TripCurrency
}"""
SHOWN = """\
define root view entity ZC_Trip as projection on ZI_Trip as t
{
  key TripId,
  t.price as Cost,
  Currency
}
where t.Currency <> ''"""
BEHAVIOR = """\
managed implementation in class zbp_trip unique;
define behavior for ZI_Trip persistent table ztrip
{
  field ( readonly ) Currency;
  mapping for ztrip corresponding { Currency = currency; }
}
define behavior for ZI_Leg
{
  field ( readonly ) Currency;
}"""
ROLE = """\
define role ZI_Trip {
  grant select on ZI_Trip where (Currency) = aspect pfcg_auth (ZTRIP, CURRENCY);
}"""
REPORT = """\
REPORT ztrips.
PARAMETERS p_money TYPE zi_trip-currency.
SELECT currency FROM zi_trip WHERE currency = @p_money INTO TABLE @DATA(rows)."""
SOURCES = {
    ("DDLS", "ZI_TRIP"): TRIP,
    ("DDLS", "ZI_LEG"): LEG,
    ("DDLS", "ZC_TRIP"): SHOWN,
    ("BDEF", "ZI_TRIP"): BEHAVIOR,
    ("DCLS", "ZI_TRIP"): ROLE,
    ("DDLX", "ZI_TRIP"): "@Metadata.layer: #CORE\nannotate view ZI_Trip with {\n  Currency;\n}",
    ("SRVD", "ZTRIPS"): "define service ZTRIPS {\n  expose ZC_Trip;\n}",
    ("PROG", "ZTRIPS"): REPORT,
}
VIEW = "DDLS", "ZI_TRIP"


@pytest.fixture(autouse=True)
def trips(sim):
    for key, source in SOURCES.items():
        sim.add(*key, source)


def new_lines(sim):
    pairs = ((old, sim.source(*key)) for key, old in SOURCES.items() if sim.exists(*key))
    return [x.strip() for old, new in pairs for x in new.split("\n") if x not in old.split("\n")]


async def test_an_element_is_renamed_where_it_belongs_to_its_entity(sap, sim):
    result = await sap.refactor.rename(*VIEW, "Unit", old_name="currency", activate=True)
    assert new_lines(sim) == [
        "association [1] to I_Currency as _Money on $projection.Unit = _Money.Currency",
        "@Semantics.amount.currencyCode: 'Unit'",
        "currency_code as Unit,",
        "@Consumption.valueHelpDefinition: [{ entity: { name: 'ZI_Trip', element: 'Unit' } }]",
        "_Trip[ Unit = 'EUR' ].Unit as TripCurrency",
        "Unit as Currency",
        "where t.Unit <> ''",
        "field ( readonly ) Unit;",
        "mapping for ztrip corresponding { Unit = currency; }",
        "grant select on ZI_Trip where (Unit) = aspect pfcg_auth (ZTRIP, CURRENCY);",
        "Unit;",
        "PARAMETERS p_money TYPE zi_trip-Unit.",
        "SELECT Unit AS currency FROM zi_trip WHERE Unit = @p_money INTO TABLE @DATA(rows).",
    ]
    assert sim.source("BDEF", "ZI_TRIP").endswith("field ( readonly ) Currency;\n}")
    assert [(each.kind, each.line) for each in result.mentions] == [("literal", 7)]
    assert result.ok
    assert sim.is_active("DDLS", "ZC_TRIP")


async def test_a_path_counts_by_where_it_leads_and_not_by_its_names(sap, sim):
    other = "define view entity ZI_Stop as select from zs association to ZX as _Trip on 1 = 1"
    sim.add(
        "DDLS", "ZI_STOP", f"{other} association to ZI_Trip as _Real on 1 = 1 {{ _Trip, _Real }}"
    )
    view = "define view entity ZC_Stop as select from ZI_Stop as s"
    view += " {{ _Trip.Currency as Theirs, s._Real.{} }}"
    sim.add("DDLS", "ZC_STOP", view.format("Currency"))
    await sap.refactor.rename(*VIEW, "Unit", old_name="Currency")
    assert sim.source("DDLS", "ZC_STOP") == view.format("Unit as Currency")


async def test_an_association_is_renamed_with_its_definition(sap, sim):
    await sap.refactor.rename(*VIEW, "_Unit", line=9, column=4)
    assert sim.source(*VIEW) == TRIP.replace("_Money", "_Unit")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("corresponding { Currency = currency; }", "corresponding { Amount = price; Currency"),
        ("control zx corresponding;", "control zx corresponding { Amount = price; }"),
        ("corresponding except price;", "corresponding except Amount;"),
        (
            "control zx { price = price control price; }",
            "control zx { Amount = price control price",
        ),
        (None, "corresponding { Amount = price; }"),
    ],
)
async def test_what_was_mapped_by_name_stays_mapped(sap, sim, before, after):
    sim.add("TABL", "ZTRIP", "define table ztrip { key id : abap.int4; price : abap.int4; }")
    sim.add("TABL/DS", "ZAPI", "define structure zapi { id : abap.int4; }")
    body = f"mapping for ztrip {before}" * bool(before) + "\nmapping for zapi corresponding;"
    head = "managed;\ndefine behavior for ZI_Trip persistent table ztrip"
    sim.add("BDEF", "ZI_TRIP", f"{head}\n{{\n{body}\n}}")
    assert (await sap.refactor.rename(*VIEW, "Amount", old_name="price", activate=True)).ok
    active = sim.source("BDEF", "ZI_TRIP", "active")
    assert f"mapping for ztrip {after}" in active
    assert "mapping for zapi corresponding;" in active


READ = "READ ENTITIES OF zi_trip ENTITY zi_trip FROM CORRESPONDING #( keys ) RESULT DATA(rows)."


@pytest.mark.parametrize(
    ("element", "code", "is_held"),
    [
        ("Currency", "SELECT * FROM zi_trip INTO CORRESPONDING FIELDS OF TABLE @rows.", True),
        ("Currency", "DATA trip TYPE zi_trip.\nMOVE-CORRESPONDING trip TO other.", True),
        ("Currency", "SELECT price FROM zi_trip INTO CORRESPONDING FIELDS OF TABLE @rows.", False),
        (
            "Currency",
            "DATA t TYPE zi_trip.\nrow = CORRESPONDING #( t MAPPING FROM ENTITY ).",
            False,
        ),
        ("Currency", READ, False),
        ("TripId", READ, True),
    ],
)
async def test_code_that_may_move_it_by_name_holds_the_activation_back(
    sap, sim, element, code, is_held
):
    sim.add("PROG", "ZTRIPS", f"REPORT ztrips.\n{code}")
    sim.as_user("ANNA").delete("BDEF", "ZI_TRIP")
    result = await sap.refactor.rename("DDLS", "ZI_TRIP", "Other", old_name=element, activate=True)
    assert any("CORRESPONDING" in each.text for each in result.mentions) is is_held
    assert (result.ok, sim.is_active(*VIEW)) == (not is_held, not is_held)


async def test_a_mapping_to_an_unknown_type_holds_the_activation_back(sap, sim):
    result = await sap.refactor.rename(*VIEW, "Amount", old_name="price", activate=True)
    assert new_lines(sim) == ["price as Amount,", "t.Amount as Cost,"]
    assert "add `Amount = price;` to that mapping" in result.notes[0]
    assert (result.ok, sim.is_active(*VIEW)) == (False, False)


async def test_a_use_that_only_its_type_would_tell_holds_the_activation_back(sap, sim):
    sim.add("PROG", "ZTRIPS", "REPORT ztrips.\nDATA trip TYPE zi_trip.\nWRITE trip-currency.")
    result = await sap.refactor.rename(*VIEW, "Unit", old_name="Currency", activate=True)
    assert (result.mentions[0].kind, result.mentions[0].text) == ("code", "WRITE trip-currency.")
    assert "NOT ACTIVATED" in result.problem
    assert not sim.is_active(*VIEW)


@pytest.mark.parametrize(("old", "new"), [("Nothing", "Unit"), ("Currency", "TRIPID")])
async def test_an_unknown_element_or_a_taken_name_is_refused(sap, old, new):
    with pytest.raises(InvalidInput, match=r"It has: TripId|taken"):
        await sap.refactor.rename(*VIEW, new, old_name=old)


async def test_a_renamed_view_keeps_its_role_and_its_name_in_a_service(sap, sim):
    sim.add("DCLS", "ZC_TRIP", "define role ZC_Trip { grant select on ZC_Trip; }")
    assert (await sap.refactor.rename_object("DDLS", "ZC_TRIP", "ZC_Tour", activate=True)).ok
    assert new_lines(sim) == ["expose ZC_Tour as ZC_Trip;"]
    assert sim.source("DCLS", "ZC_TRIP") == "define role ZC_Trip { grant select on ZC_Tour; }"
    assert sim.source("DDLS", "ZC_TOUR", "active") == SHOWN.replace("ZC_Trip", "ZC_Tour")
    with pytest.raises(InvalidInput, match="has a behavior definition"):
        await sap.refactor.rename_object(*VIEW, "ZI_Tour")


async def test_an_element_that_only_follows_the_rename_is_not_called_changed(sap):
    result = await sap.refactor.rename(*VIEW, "Unit", old_name="currency", dry_run=True)
    notes = [note for each in result.changes.results for note in each.notes]
    [note] = (each for each in notes if "removes or changes" in each)
    assert "CURRENCY of DDLS ZI_TRIP" in note
