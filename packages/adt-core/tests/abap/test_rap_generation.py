"""From table definitions to the sources of a service."""

import pytest

from adt_core.abap import cds
from adt_core.abap.preflight import review_source
from adt_core.abap.rap import generate, tables
from adt_core.abap.rap.design import design
from adt_core.errors import InvalidInput

CLIENT = "key client : abap.clnt not null;"
TABLES = {
    "ZSHIP": f"""@EndUserText.label : 'Captain''s ship'
        define table zship {{ {CLIENT} key ship_id : abap.numc(8) not null;
          port_id : zport_id with foreign key [0..*,1] zport
            where client = zship.client and id = zship.port_id;
          land : land1 with foreign key t005 where mandt = zship.client and land1 = zship.land;
          include zmoney with suffix _eu; include zadmin; }}""",
    "ZMONEY": """define structure zmoney { @Semantics.amount.currencyCode : 'zmoney.unit'
          price : abap.curr(15,2); unit : abap.cuky; }""",
    "ZADMIN": """define structure zadmin { made_by : abp_creation_user;
          last_changed_at : timestampl; }""",
    "ZSHIP_DECK": f"""define table zship_deck {{ {CLIENT}
          key vessel : abap.numc(8) not null with foreign key [0..*,1] zship
            where client = zship_deck.client and ship_id = zship_deck.vessel;
          key deck : abap.int1 not null; }}""",
    "ZSHIP_CABIN": f"""define table zship_cabin {{ {CLIENT} key vessel : abap.numc(8);
          key deck : abap.int1; key cabin : abap.int2; a_b : abap.int1; ab : abap.int1; }}""",
    "ZU": f"define table zu {{ {CLIENT} key u_uuid : sysuuid_x16; }}",
    "ZV": f"define table zv {{ {CLIENT} key v_uuid : sysuuid_x16; parent_uuid : sysuuid_x16; }}",
    "ZW": f"""define table zw {{ {CLIENT} key w_uuid : sysuuid_x16; root_uuid : sysuuid_x16;
          parent_uuid : sysuuid_x16; }}""",
    "ZLOOP": "define table zloop { key a : abap.int1; include zloop; }",
    "ZSINGLE": f"define table zsingle {{ {CLIENT} a : abap.int1; }}",
    "ZFOREIGN": f"""define table zforeign {{ {CLIENT} key a : abap.int1;
          @Semantics.amount.currencyCode : 't001.waers' price : abap.curr(15,2); }}""",
}
SHIP = ("ZSHIP", "ZSHIP_CABIN", "ZSHIP_DECK")


def shape(*names, sources=TABLES, **options):
    return design([tables.parse(name, sources) for name in names], **options)


def build(*names, **options):
    return {f"{x.type} {x.name}": x for x in generate.objects(shape(*names, **options))}


def flat(generated):
    return " ".join(generated.source.split())


def test_the_objects_of_a_service():
    assert list(build("ZSHIP", "ZSHIP_DECK")) == [
        *("DDLS ZI_SHIP", "DDLS ZI_SHIP_DECK", "DDLS ZC_SHIP", "DDLS ZC_SHIP_DECK", "BDEF ZI_SHIP"),
        *("CLAS ZBP_I_SHIP", "BDEF ZC_SHIP", "SRVD ZUI_SHIP", "SRVB ZUI_SHIP_O4"),
    ]
    named = build("ZSHIP", "ZSHIP_DECK", namespace="/NS/", name="x", ui=False, odata_version="V2")
    assert {"DDLS /NS/I_X_DECK", "SRVB /NS/API_X_O2"} <= named.keys()
    assert "@UI" not in named["DDLS /NS/C_X"].source


def test_a_view_follows_its_table():
    view = build(*SHIP)["DDLS ZI_SHIP"]
    parsed = cds.parse(view.source)
    assert [(x.name, x.is_key) for x in parsed.elements] == [
        ("ShipID", True),
        *((x, False) for x in ["PortID", "Land", "PriceEu", "UnitEu", "MadeBy", "LastChangedAt"]),
        *((x, False) for x in ["_ShipDeck", "_Port"]),
    ]
    assert view.description == "Captain's ship"
    for piece in (
        "@EndUserText.label: 'Captain''s ship'",
        "@Semantics.amount.currencyCode: 'UnitEu' price_eu as PriceEu",
        "@Semantics.user.createdBy: true made_by as MadeBy",
        "to zport as _Port on $projection.PortID = _Port.id {",
    ):
        assert piece in flat(view)
    assert "T005" in shape(*SHIP).notes[0]


def test_a_grandchild_is_tied_to_its_parent_and_to_the_root():
    made = build(*SHIP)
    assert (
        "association to parent ZI_SHIP_DECK as _ShipDeck on $projection.Vessel = _ShipDeck.Vessel"
        " and $projection.Deck = _ShipDeck.Deck association [1..1] to ZI_SHIP as _Ship"
        " on $projection.Vessel = _Ship.ShipID {"
    ) in flat(made["DDLS ZI_SHIP_CABIN"])
    assert "a_b as AB, ab as Ab2" in flat(made["DDLS ZI_SHIP_CABIN"])
    assert flat(made["BDEF ZI_SHIP"]).count("lock dependent by _Ship ") == 2
    assert "field ( readonly ) Vessel, Deck;" in made["BDEF ZI_SHIP"].source


def test_uuid_keys_are_drawn_by_the_runtime():
    _, child, grandchild = shape("ZU", "ZV", "ZW").nodes
    assert child.to_parent == (("parent_uuid", "u_uuid"),)
    assert grandchild.to_parent == (("parent_uuid", "v_uuid"),)
    assert grandchild.to_root == (("root_uuid", "u_uuid"),)
    assert "field ( numbering : managed, readonly ) UUUID;" in build("ZU")["BDEF ZI_U"].source


def test_a_draft_table_has_the_elements_of_its_view():
    made = build(*SHIP, draft=True)
    fields = [x.name for x in cds.elements(made["TABL ZSHIP_CABIN_D"].source)]
    assert fields == ["mandt", "vessel", "deck", "cabin", "ab", "ab2", '"%admin"']
    assert "'zship_d.uniteu'" in made["TABL ZSHIP_D"].source
    assert "lock master total etag LastChangedAt" in flat(made["BDEF ZI_SHIP"])


@pytest.mark.parametrize("draft", [False, True])
def test_our_own_checks_find_nothing(draft):
    for each in build(*SHIP, draft=draft).values():
        assert review_source(each.type, each.name, each.source, release=758, cloud=False) == []


def test_tables_as_people_save_them():
    saved = {name: "\ufeff" + text.replace("\n", "\r\n\r\n") for name, text in TABLES.items()}
    saved["ZSHIP_DECK"] = saved["ZSHIP_DECK"].upper()
    assert build(*SHIP, sources=saved) == build(*SHIP)


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["ZADMIN"], {}, "not a database table"),
        (["ZLOOP"], {}, "ZLOOP cannot be expanded"),
        (["ZSINGLE"], {}, "no key field apart from the client"),
        (["ZSHIP", "ZU"], {}, "Nothing ties ZU to ZSHIP"),
        (["ZFOREIGN"], {}, "in another table, T001"),
        (["ZU"], {"draft": True}, "time of the last change"),
        (["ZU"], {"name": "a b"}, "cannot be the middle of a name"),
    ],
)
def test_what_sap_would_not_accept_is_refused(names, options, message):
    with pytest.raises(InvalidInput, match=message):
        build(*names, **options)
