import pytest

from adt_core import NewObject, Policy
from adt_core.errors import InvalidInput
from adt_testkit import Simulator

PRICING, FIRST = ("CLAS", "ZCL_SHOP_PRICING"), "DEVK900001"


def clas(name, members="", body="", parent=""):
    return (
        f"CLASS {name} DEFINITION PUBLIC {parent}.\nPUBLIC SECTION.\n{members}\nENDCLASS.\n"
        f"CLASS {name} IMPLEMENTATION.\n{body}\nENDCLASS."
    )


def request_for(sim, code):
    sim.add("PROG", "ZP", f"REPORT zp.\n{code}", "ZSHOP")
    return sim.add_transport("Mine", objects=[("PROG", "ZP")])


async def check(sap, number, name, **options):
    report = await sap.transports.gate(number, **options)
    return next(each for each in report.checks if each.name == name)


@pytest.fixture
async def qas():
    async with Simulator(sid="QAS") as system:
        yield system


@pytest.fixture
def target(connect, qas):
    return connect(name="QAS", url=qas.url)


@pytest.mark.parametrize(
    ("code", "needed"),
    [
        ("DATA a TYPE REF TO zif_order.", "INTF ZIF_ORDER"),
        ("DATA a TYPE SORTED TABLE OF zorders WITH UNIQUE KEY order_id.", "TABL ZORDERS"),
        ("DATA a TYPE zorders-amount.", "TABL ZORDERS"),
        ("DATA(a) = VALUE zorder_tab( ).", "TTYP ZORDER_TAB"),
        ("PARAMETERS a TYPE zorder_state.", "DTEL ZORDER_STATE"),
        ("SELECT * FROM zi_order INTO TABLE @DATA(a).", "DDLS ZI_ORDER"),
        ("CALL FUNCTION 'Z_ORDER_PRICE'.", "FUNC Z_ORDER_PRICE"),
        ("MESSAGE e001(zorder_msg).", "MSAG ZORDER_MSG"),
        ("INCLUDE zorder_top.", "INCL ZORDER_TOP"),
        ("CALL FUNCTION 'Z_ORDER_PRICE' DESTINATION 'ERP'.", None),
        ("TYPES zorders TYPE i.\nDATA a TYPE zorders. \" zcl_order=>x\nWRITE 'zi_order'.", None),
    ],
)
async def test_what_is_local_never_arrives(sim, sap, code, needed):
    found = await check(sap, request_for(sim, code), "dependencies")
    assert [x.partition(" is local")[0] for x in found.reasons] == [needed] * bool(needed)
    assert all("needed by PROG ZP. Move it" in each for each in found.reasons)


async def test_the_needs_of_the_dictionary(sim, sap):
    sim.add_document("DTEL", "ZE", "ZSHOP", type_name="ZORDER_STATUS")
    sim.add("TABL", "ZT", "define table zt { key a : ze; b : zorder_state not null; }", "ZSHOP")
    sim.add("SRVD", "ZS", "define service zs { expose zi_order as O; }", "ZSHOP")
    number = sim.add_transport("Mine", objects=[("DTEL", "ZE"), ("TABL", "ZT"), ("SRVD", "ZS")])
    reasons = (await check(sap, number, "dependencies")).reasons
    assert [x.split()[1] for x in reasons] == ["ZI_ORDER", "ZORDER_STATUS", "ZORDER_STATE"]


async def test_what_is_new_in_another_request(sim, sap):
    sim.add("CLAS", "ZCL_NEW", clas("zcl_new"), "ZSHOP")
    hers = sim.add_transport("Hers", "ANNA", [("CLAS", "ZCL_NEW")])
    number = request_for(sim, "NEW zcl_new( ).")
    [reason] = (await check(sap, number, "dependencies")).reasons
    assert reason.startswith("CLAS ZCL_NEW is new, and is needed by PROG ZP.")
    assert f"{hers} (ANNA: Hers)" in reason
    await sap.transports.release(hers, recursive=True)
    assert (await check(sap, number, "dependencies")).status == "passed"


OLD = "METHODS old IMPORTING a TYPE i.\nTYPES: BEGIN OF ty, x TYPE i, END OF ty."
NEW = OLD.replace("a TYPE i", "a TYPE i b TYPE i").replace("x TYPE i", "x TYPE i, y TYPE i")
NEW += "\nCLASS-METHODS new."


@pytest.mark.parametrize("on_target", [False, True])
@pytest.mark.parametrize(
    ("code", "member"),
    [
        ("zcl_lib=>new( ).", "NEW"),
        ("zcl_factory=>get( )->new( ).", "NEW"),
        ("DATA r TYPE REF TO zcl_child.\nr->new( ).", "NEW"),
        ("NEW zcl_lib( )->old( a = 1 b = 2 ).", "OLD( B )"),
        ("DATA s TYPE zcl_lib=>ty.\ns-y = 1.", "TY-Y"),
        ("DATA b TYPE i.\nNEW zcl_lib( )->old( a = b ).\nb = 1.", None),
        ("DATA: l TYPE REF TO zcl_lib, f TYPE REF TO zcl_twin.\nf->new( ).", None),
    ],
)
async def test_a_member_that_has_not_arrived(sim, sap, qas, target, on_target, code, member):
    factory = "CLASS-METHODS get RETURNING VALUE(r) TYPE REF TO zcl_lib."
    for system in (sim, qas):
        system.add("CLAS", "ZCL_LIB", clas("zcl_lib", OLD), "ZSHOP")
        system.add(
            "CLAS", "ZCL_CHILD", clas("zcl_child", parent="INHERITING FROM zcl_lib"), "ZSHOP"
        )
        system.add("CLAS", "ZCL_FACTORY", clas("zcl_factory", factory), "ZSHOP")
        system.add("CLAS", "ZCL_TWIN", clas("zcl_twin", "METHODS new."), "ZSHOP")
    sim.add_transport("Hers", "ANNA", [("CLAS", "ZCL_LIB")])
    sim.as_user("ANNA").edit("CLAS", "ZCL_LIB", lambda text: text.replace(OLD, NEW))
    options = {"target": target} if on_target else {}
    found = await check(sap, request_for(sim, code), "dependencies", **options)
    lacking = [f"CLAS ZCL_LIB lacks {member}"] * bool(member)
    assert [each.partition(" in ")[0] for each in found.reasons] == lacking


@pytest.mark.parametrize("on_target", [False, True])
@pytest.mark.parametrize(
    ("there", "status"),
    [
        ("METHODS old IMPORTING a TYPE string.", "not checked"),
        ("METHODS old IMPORTING a TYPE i b TYPE i.", "not checked"),
        ("PRIVATE SECTION.\nMETHODS old IMPORTING a TYPE i.", "failed"),
        ("METHODS old IMPORTING a TYPE i.\nMETHODS unused.", "passed"),
    ],
)
async def test_a_member_that_is_declared_differently_there(
    sim, sap, qas, target, on_target, there, status
):
    for system in (sim, qas):
        system.add("CLAS", "ZCL_LIB", clas("zcl_lib", there), "ZSHOP")
    sim.add_transport("Hers", "ANNA", [("CLAS", "ZCL_LIB")])
    sim.as_user("ANNA").edit("CLAS", "ZCL_LIB", lambda text: text.replace(there, OLD))
    number = request_for(sim, "NEW zcl_lib( )->old( a = 1 ).")
    found = await check(sap, number, "dependencies", target=target if on_target else None)
    assert found.status == status
    assert ("ZCL_LIB declares OLD differently" in found.summary) is (status == "not checked")


async def test_a_type_that_another_request_changes_is_not_called_passed(sim, sap, qas, target):
    for system in (sim, qas):
        system.add_document("DTEL", "ZE", "ZSHOP", type_name="ZORDER_STATUS")
    hers = sim.add_transport("Hers", "ANNA", [("DTEL", "ZE")])
    found = await check(sap, request_for(sim, "DATA a TYPE ze."), "dependencies", target=target)
    assert (found.status, found.reasons) == ("not checked", ())
    assert f"DTEL ZE is changed in the open request {hers}" in found.summary


async def test_the_target_decides(sim, sap, qas, target):
    sim.add("CLAS", "ZCL_SENT", clas("zcl_sent"), "ZSHOP")
    sim.as_user("ANNA").edit("TABL", "ZORDERS", lambda text: text.replace("}", "b : abap.int4;}"))
    number = request_for(sim, "NEW zcl_sent( ).\nSELECT b FROM zorders INTO TABLE @DATA(t).")
    reasons = (await check(sap, number, "dependencies", target=target)).reasons
    assert sorted(each.partition(",")[0] for each in reasons) == [
        "CLAS ZCL_SENT is absent on QAS",
        "TABL ZORDERS lacks B in QAS",
    ]
    qas.on("GET", "*/informationsystem/search", times=None).status(403)
    found = await check(sap, number, "dependencies", target=target)
    assert (found.status, bool(found.reasons)) == ("not checked", True)
    with pytest.raises(InvalidInput, match="Name another"):
        await sap.transports.gate(number, target=sap)


@pytest.mark.parametrize(
    ("kind", "source", "lacks"),
    [
        ("PROG", "DATA row TYPE zorders.\nrow-extra = 1.", "EXTRA"),
        ("PROG", "DATA: row TYPE zorders, extra TYPE i.\nextra = row-amount.", ""),
        ("PROG", "CALL FUNCTION 'Z_ORDER_PRICE' EXPORTING extra = 1.", "Z_ORDER_PRICE( EXTRA )"),
        ("DDLS", "define view entity zv as select from zorders as o { key o.extra }", "EXTRA"),
        ("DDLS", "define view entity zv as select from zorders { key amount as extra }", ""),
    ],
)
async def test_a_field_or_parameter_that_the_target_lacks(sim, sap, target, kind, source, lacks):
    anna = sim.as_user("ANNA")
    anna.edit("TABL", "ZORDERS", lambda text: text.replace("}", "extra : abap.int4;}"))
    anna.edit("FUNC", "Z_ORDER_PRICE", lambda x: x.replace("IMPORTING", "IMPORTING extra TYPE i"))
    sim.add(kind, "ZV", source, "ZSHOP")
    number = sim.add_transport("Mine", objects=[(kind, "ZV")])
    reasons = (await check(sap, number, "dependencies", target=target)).reasons
    assert "".join(x.partition(" lacks ")[2].partition(" in QAS")[0] for x in reasons) == lacks


async def test_a_new_package(sim, sap):
    own = sim.add_transport("Package")
    await sap.admin.create_package(
        "ZSHOP_NEW", "New", parent="ZSHOP", software_component="HOME", transport=own
    )
    assert (await sap.transports.gate(own)).go
    sim.add("PROG", "ZP", "REPORT zp.", "ZSHOP_NEW")
    number = sim.add_transport("Mine", objects=[("PROG", "ZP")])
    [reason] = (await check(sap, number, "dependencies")).reasons
    assert reason.startswith("DEVC ZSHOP_NEW")
    assert own in reason


async def test_a_deletion(sim, sap, qas, target):
    sim.as_user("ANNA").delete(*PRICING)
    report = await sap.transports.gate(FIRST)
    assert report.go
    assert "deletes CLAS ZCL_SHOP_PRICING. Who uses them there was NOT CHECKED" in report.notes[0]
    qas.add("PROG", "ZSTAYS", "REPORT zstays.\nNEW zcl_shop_pricing( ).")
    [reason] = (await check(sap, FIRST, "dependencies", target=target)).reasons
    assert "PROG ZSTAYS on QAS" in reason


@pytest.mark.parametrize(
    ("entry", "outcome"),
    [
        ("R3TR TABU ZORDERS", {"dependencies": "failed"}),
        ("R3TR TABU T000", {}),
        ("R3TR TRAN ZORDER_LIST", {"objects": "failed"}),
        ("LIMU DOCU NAZORDER_MSG002", {}),
        ("R3TR WDYN ZUNKNOWN", {"objects": "not checked"}),
        (f"LIMU METH {'ZCL_TWO':30}CLEAN", {}),
        (f"LIMU METH {'ZCL_TWO':30}LOCAL", {"dependencies": "failed"}),
    ],
)
async def test_entries_are_judged_for_what_they_carry(sim, sap, entry, outcome):
    body = "METHOD clean.\nENDMETHOD.\nMETHOD local.\nDATA a TYPE zorders.\nENDMETHOD."
    sim.add("CLAS", "ZCL_TWO", clas("zcl_two", "METHODS: clean, local.", body), "ZSHOP")
    pgmid, kind, name = entry.split(" ", 2)
    row = f'<abap_object pgmid="{pgmid}" type="{kind}" name="{name}"/>'
    reply = f'<root><request number="{FIRST}" status="D" target="QAS">{row}</request></root>'
    sim.on("GET", f"*/transportrequests/{FIRST}", times=None).status(200, reply)
    report = await sap.transports.gate(FIRST)
    assert {each.name: each.status for each in report.checks if each.reasons} == outcome


async def test_route(sim, sap):
    number = (await sap.transports.create("Nowhere")).number
    await sap.transports.add_object(number, "CLAS", "ZCL_SHOP_STOCK")
    [reason] = (await check(sap, number, "route")).reasons
    assert "has no target, so its objects of ZSHOP_STOCK" in reason


async def test_overtaking(sim, sap, qas, target, connect):
    assert (await check(sap, FIRST, "overtaking")).status == "passed"
    await sap.transports.release(FIRST, recursive=True)
    number = sim.add_transport("Later", objects=[PRICING])
    sim.as_user("ANNA").edit(*PRICING, lambda text: text + "\n* more")
    for options in ({}, {"target": connect(Policy(), name="QAS", url=qas.url)}):
        found = await check(sap, number, "overtaking", **options)
        assert (found.status, found.reasons) == ("not checked", ())
        assert FIRST in found.summary
    qas.log_import(FIRST, 12, logs_end=False)
    [reason] = (await check(sap, number, "overtaking", systems=[sap, target])).reasons
    assert reason.startswith(f"{FIRST} has an older version of CLAS ZCL_SHOP_PRICING")
    qas.log_import(FIRST)
    assert (await check(sap, number, "overtaking", target=target)).status == "passed"


@pytest.mark.parametrize("path", ["*/datapreview/*", "*/versions"])
async def test_a_failure_does_not_let_a_request_overtake(sim, sap, qas, target, path):
    await sap.transports.release(FIRST, recursive=True)
    number = sim.add_transport("Later", objects=[PRICING])
    sim.as_user("ANNA").edit(*PRICING, lambda text: text + "\n* more")
    (sim if "versions" in path else qas).on("*", path, times=None).status(500)
    found = await check(sap, number, "overtaking", target=target)
    assert (found.status, len(found.reasons)) == ("not checked", 1)


async def test_the_diff_of_one_line_is_that_line(sim, sap):
    sim.add("CLAS", "ZCL_A", clas("zcl_a"), "ZSHOP", includes={"implementations": "* Old\n* code"})
    number = sim.add_transport("One line", objects=[("CLAS", "ZCL_A")])
    await sap.objects.edit("CLAS", "ZCL_A", lambda text: text + "\n* new", activate=True)
    parts = (await sap.transports.diff(number)).parts
    assert {x.part: x.line_counts for x in parts if x.diff} == {"main": (1, 0)}
    tests = "CLASS ltc DEFINITION FOR TESTING.\nENDCLASS."
    await sap.objects.update("CLAS", "ZCL_A", tests, include="testclasses", activate=True)
    parts = (await sap.transports.diff(number)).parts
    assert [x.part for x in parts if x.diff] == ["main", "testclasses"]


@pytest.mark.parametrize(("is_set", "status"), [(True, "failed"), (False, "not applicable")])
async def test_a_batch_over_two_requests_is_judged_only_as_a_set(sim, sap, is_set, status):
    items = [
        NewObject(type="PROG", name=name, source=f"REPORT {name}.", package="ZSHOP", transport=to)
        for name, to in {"ZA": FIRST, "ZB": sim.add_transport("Other")}.items()
    ]
    assert (await (sap.changes.apply if is_set else sap.objects.create_all)(items)).ok
    assert (await check(sap, FIRST, "left behind")).status == status


async def test_what_a_change_set_leaves_behind(sim, sap):
    for name in ("ZHERS", "ZOUT", "ZSENT"):
        sim.add("PROG", name, f"REPORT {name}.", "ZSHOP")
    hers = sim.add_transport("Hers", "ANNA", [("PROG", "ZHERS")])
    sent = sim.add_transport("Sent", objects=[("PROG", "ZSENT")])
    objects = sap.in_change_set("tax").objects
    for name, transport in {
        "ZHERS": hers,
        "ZOUT": FIRST,
        "ZSENT": sent,
        "ZORDER_REPORT": None,
    }.items():
        await objects.edit(
            "PROG", name, lambda x: x + "\n* tax", transport=transport, activate=True
        )
    await objects.create("PROG", "ZMISPLACED", "REPORT zmisplaced.", activate=True)
    await objects.create("PROG", "ZSCRATCH", "REPORT zscratch.")
    await sap.objects.delete("PROG", "ZSCRATCH")
    await objects.edit(*PRICING, lambda text: text + "\n* tax", activate=True)
    await sap.transports.remove_object(FIRST, "PROG", "ZOUT")
    await sap.transports.release(sent, recursive=True)
    reasons = (await check(sap, FIRST, "left behind")).reasons
    assert [
        x.replace(" is part of the change set tax, but", "").split(".")[0] for x in reasons
    ] == [
        f"PROG ZHERS is in the open request {hers} (ANNA: Hers)",
        "PROG ZOUT is in no request",
        "PROG ZMISPLACED is in no request, as its package $TMP is local",
        "If this request is meant to go alone, pass allow_split",
    ]
    split = await check(sap, FIRST, "left behind", allow_split=True)
    assert (split.status, split.reasons, "PROG ZHERS" in split.summary) == ("passed", (), True)
    await sap.transports.release(FIRST, recursive=True)
    later = sim.add_transport("Later", objects=[PRICING])
    assert (await check(sap, later, "left behind")).status == "not applicable"
