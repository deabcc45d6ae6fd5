import base64
import re

import pytest

from adt_testkit import Simulator

ORDER = "oo/classes/zcl_order"
SOURCE = f"{ORDER}/source/main"
REPORT = "programs/programs/zorder_report"
PRICING = "oo/classes/zcl_shop_pricing"
CLASS = ("oo/classes", "adt/oo/classes/abapClass")
PROGRAM = ("programs/programs", "adt/programs/programs/abapProgram")
STATEFUL = {"X-sap-adt-sessiontype": "stateful"}
INACTIVE = "activation/inactiveobjects"


async def search(wire, query):
    reply = await wire.get(f"repository/informationsystem/search?operation=quickSearch&{query}")
    return re.findall(r'adtcore:name="([^"]*)"', reply.text)


@pytest.mark.parametrize(
    ("code", "collection", "root"),
    [
        ("PROG/P", *PROGRAM),
        ("CLAS/OC", *CLASS),
        ("PROG/I", "programs/includes", "adt/programs/includes/abapInclude"),
        ("INTF/OI", "oo/interfaces", "adt/oo/interfaces/abapInterface"),
        ("FUGR/F", "functions/groups", "adt/functions/groups/abapFunctionGroup"),
        (
            "FUGR/FF",
            "functions/groups/zorder_api/fmodules",
            "adt/functions/fmodules/abapFunctionModule",
        ),
        (
            "FUGR/I",
            "functions/groups/zorder_api/includes",
            "adt/functions/fincludes/abapFunctionGroupInclude",
        ),
        ("DDLS/DF", "ddic/ddl/sources", "adt/ddic/ddlsources/ddlSource"),
        ("DCLS/DL", "acm/dcl/sources", "adt/acm/dclsources/dclSource"),
        ("DDLX/EX", "ddic/ddlx/sources", "adt/ddic/ddlxsources/ddlxSource"),
        ("BDEF/BDO", "bo/behaviordefinitions", "wbobj/blue/blueSource"),
        ("SRVD/SRV", "ddic/srvd/sources", "adt/ddic/srvdsources/srvdSource"),
        ("TABL/DT", "ddic/tables", "wbobj/blue/blueSource"),
        ("TABL/DS", "ddic/structures", "wbobj/blue/blueSource"),
    ],
)
async def test_the_life_of_each_type(wire, code, collection, root):
    name = "LZORDER_APIF01" if code == "FUGR/I" else "/ACME/NEW"
    uri = f"{collection}/{name.lower().replace('/', '%2f')}"
    assert (await wire.create(collection, root, name)).status in {200, 201}
    assert "AlreadyExists" in (await wire.create(collection, root, name)).text
    assert (await wire.write(uri, "* größer")).status == 200
    assert not wire.sim.is_active(code, name)
    await wire.activate(uri, preaudit="false")
    assert (await wire.get(f"{uri}/source/main?version=active")).text.rstrip() == "* größer"
    described = (await wire.get(uri)).text
    assert f'adtcore:type="{code}"' in described
    assert "a &lt;b&gt; &amp; &quot;c&quot;" in described
    await wire.send("DELETE", f"{uri}?lockHandle={await wire.lock(uri)}", None, STATEFUL)
    assert not wire.sim.exists(code, name)
    assert (await wire.get(uri)).status == 404


async def test_a_write_is_a_draft_of_normalised_lines(wire):
    before = await wire.get(f"{REPORT}/source/main")
    cached = {"If-None-Match": before.headers["ETag"]}
    assert (await wire.get(f"{REPORT}/source/main", cached)).status == 304
    await wire.write(REPORT, "\nREPORT z.  \r\nWRITE 1.\n")
    assert (await wire.get(f"{REPORT}/source/main", cached)).text == "\r\nREPORT z.\r\nWRITE 1."
    assert (await wire.get(f"{REPORT}/source/main?version=active", cached)).status == 304


async def test_only_the_locking_context_can_write(wire):
    handle = await wire.lock(ORDER)
    assert (await wire.try_lock(ORDER)).status == 403
    assert (await wire.fork().put(SOURCE, handle, "* x")).status == 423
    assert (await wire.put(f"{REPORT}/source/main", handle, "* x")).status == 423
    assert (await wire.put(SOURCE, "", "* x")).status == 400
    assert (await wire.unlock(ORDER, "WRONG")).status == 200
    assert (await wire.fork().activate(ORDER)).status == 403
    await wire.unlock(ORDER, handle)
    assert (await wire.put(SOURCE, handle, "* x")).status == 423
    assert wire.sim.is_active("CLAS", "ZCL_ORDER")


async def test_a_stateless_lock_is_gone_at_once(wire):
    assert (await wire.put(SOURCE, await wire.lock(ORDER, {}), "* x")).status == 423


async def test_unacceptable_source_is_not_saved(wire):
    module = "functions/groups/zorder_api/fmodules/z_order_price"
    assert "FUNC_ADT" in (await wire.write(module, 'FUNCTION z.\n*"  IMPORTING\nENDFUNCTION.')).text
    assert (await wire.write(REPORT, "*" * 256)).status == 400
    assert (await wire.write(REPORT, b"\xff")).status == 400
    assert "objectReference " not in (await wire.get(INACTIVE)).text


async def test_the_test_include_must_be_created(wire):
    uri = "oo/classes/%2facme%2fcl_x"
    tests, handle = f"{uri}/includes/testclasses", await wire.lock(uri)
    assert (await wire.get(tests)).status == 404
    assert (await wire.put(tests, handle, "* t")).status == 500
    body = (
        '<c:abapClassInclude xmlns:c="http://www.sap.com/adt/oo/classes"'
        ' c:includeType="testclasses"/>'
    )
    assert (await wire.post(f"{uri}/includes?lockHandle={handle}", body)).status == 201
    await wire.put(tests, handle, "* t")
    assert wire.sim.source("CLAS", "/ACME/CL_X", include="testclasses") == "* t"
    assert (await wire.send("DELETE", tests)).status == 405


async def test_a_transportable_object_needs_the_request_that_holds_it(wire):
    other = wire.sim.add_transport("Other")
    assert "<CORRNR>DEVK900001<" in (await wire.try_lock(PRICING, {})).text
    for query, status in [("", 400), ("%20", 500), ("DEVK999999", 403), (other, 500)]:
        assert (await wire.write(PRICING, "* x", f"&corrNr={query}")).status == status
    assert wire.sim.is_active("CLAS", "ZCL_SHOP_PRICING")
    assert (await wire.write(PRICING, "* x", "&corrNr=DEVK900001")).status == 200
    await wire.write("oo/classes/zcl_shop_stock", "* x", f"&corrNr={other}")
    checked = (await wire.transport_check("oo/classes/zcl_shop_stock")).text
    assert f"<LOCK_HOLDER><REQ_HEADER><TRKORR>{other}<" in checked
    assert "<SEVERITY>E<" in (await wire.transport_check("oo/classes/zcl_new", "ZNONE")).text


async def test_a_colleague_has_own_drafts_and_locks(wire):
    other = wire.sim.as_user("COLLEAGUE")
    other.edit("CLAS", "ZCL_ORDER", lambda text: text + "\n* mine", activate=False)
    assert (await wire.get(SOURCE)).text.endswith("\r\n* mine")
    assert "ZCL_ORDER" not in (await wire.get(INACTIVE)).text
    assert "ZCL_ORDER" in (await wire.get(f"{INACTIVE}?USERNAME=COLLEAGUE")).text
    other.lock("CLAS", "ZCL_ORDER")
    assert "User COLLEAGUE is currently editing" in (await wire.try_lock(ORDER)).text
    other.unlock("CLAS", "ZCL_ORDER")
    await wire.lock(ORDER)
    with pytest.raises(PermissionError, match="DEVELOPER"):
        other.delete("CLAS", "ZCL_ORDER")


@pytest.mark.parametrize(("severity", "active"), [("E", False), ("W", True)])
async def test_activation_reports_under_200(wire, severity, active):
    wire.sim.script_syntax_error("nothing", "Unknown.", severity)
    await wire.write(REPORT, "REPORT z.\nWRITE nothing.")
    reply = await wire.activate(REPORT)
    assert reply.status == 200
    assert (
        f'type="{severity}" line="1" href="/sap/bc/adt/{REPORT}/source/main#start=2,6"'
        in reply.text
    )
    assert wire.sim.is_active("PROG", "ZORDER_REPORT") is active


async def test_the_second_phase_takes_the_listed_references(wire):
    wire.sim.script_preaudit("CLAS", "ZCL_ORDER")
    await wire.write(ORDER, "* x")
    await wire.write(REPORT, "* x")
    listed = re.findall(r'adtcore:uri="([^"]*)"', (await wire.activate(ORDER)).text)
    assert f"/sap/bc/adt/{REPORT}" in listed
    await wire.activate(ORDER, preaudit="false")
    assert not wire.sim.is_active("CLAS", "ZCL_ORDER")
    await wire.activate(*listed, preaudit="false")
    assert "objectReference " not in (await wire.get(INACTIVE)).text


async def test_checks_say_when_they_did_not_run(wire):
    broken = base64.b64encode(b"REPORT z.\r\nIF a = b.").decode()
    assert "#start=2,0" in (await wire.check(REPORT, broken)).text
    assert "#start=2,0" in (await wire.check("programs/programs/znone", broken)).text
    assert "notProcessed" in (await wire.check("oo/classes/zcl_none", broken)).text
    await wire.write(REPORT, "INCLUDE zorder_top. DO.")
    assert "ENDDO" in (await wire.check(REPORT)).text
    assert "checkMessage" not in (await wire.check(REPORT, version="active")).text
    include = "programs/includes/zorder_top"
    assert "notProcessed" in (await wire.check(include)).text
    context = "?context=%2Fsap%2Fbc%2Fadt%2Fprograms%2Fprograms%2Fzorder_report"
    assert '"processed"' in (await wire.check(include + context)).text


async def test_main_programs_follow_include_statements(wire):
    wire.sim.add("INCL", "ZMIDDLE", "INCLUDE: zother, zorder_top IF FOUND.")
    wire.sim.add("PROG", "ZOUTER", "REPORT zouter. include zmiddle.")
    wire.sim.add("PROG", "ZNOT", '* INCLUDE zorder_top.\n" x. INCLUDE zorder_top.')
    reply = await wire.get("programs/includes/zorder_top/mainprograms")
    assert re.findall(r'adtcore:name="([^"]*)"', reply.text) == ["ZORDER_REPORT", "ZOUTER"]
    assert "Select a main program" in (await wire.activate("programs/includes/zorder_top")).text


async def test_quick_search(wire):
    assert await search(wire, "query=zcl_*&maxResults=2") == ["ZCL_ORDER", "ZCL_SHOP_PRICING"]
    assert await search(wire, "query=ZI_ORDER") == ["ZI_ORDER", "ZI_ORDER"]
    assert await search(wire, "query=*&objectType=FUNC") == ["Z_ORDER_PRICE"]
    assert await search(wire, "query=ZCL*K&packageName=ZSHOP") == ["ZCL_SHOP_STOCK"]
    assert await search(wire, "query=ZCL_[O]RDE?*") == []


async def test_750(start_wire):
    wire = await start_wire(release="750")
    assert (await wire.write(ORDER, "* x")).status == 423
    assert (await wire.get("packages/zshop")).status == 404
    assert (await wire.get("ddic/tables/zorders/source/main")).status == 404
    assert "define table" in (await wire.get("ddic/structures/zorders/source/main")).text
    assert await search(wire, "query=ZORDERS&objectType=TABL/DS") == ["ZORDERS (Database Table)"]


async def test_cloud(start_wire):
    wire = await start_wire(release="cloud")
    wire.sim.add_package("ZMINE")
    dialect = 'adtcore:abapLanguageVersion="cloudDevelopment"'
    assert "S_DEVELOP" in (await wire.create(*PROGRAM, "ZP", "ZMINE", dialect)).text
    assert (await wire.create(*CLASS, "ZCL_A", "$TMP", dialect)).status == 403
    assert "S_ABPLNGVS" in (await wire.create(*CLASS, "ZCL_A", "ZMINE")).text
    assert (await wire.create(*CLASS, "ZCL_A", "ZMINE", dialect)).status == 200
    assert (await wire.get("oo/classes/zcl_a/source/main")).status == 400
    await wire.write("oo/classes/zcl_a", "* x")
    assert (await wire.get("oo/classes/zcl_a/source/main")).text == "* x"


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda sim: sim.add("KLAS", "Z"), "Unknown object type"),
        (lambda sim: sim.add("FUNC", "Z"), "needs group="),
        (lambda sim: sim.add("PROG", "Z", includes={"macros": ""}), "no include 'macros'"),
        (lambda sim: sim.source("INTF", "ZCL_ORDER"), "has no INTF ZCL_ORDER"),
        (lambda sim: sim.add_package("ZSHOP", "ZSHOP_STOCK"), "below itself"),
        (lambda sim: Simulator(release="740"), "Unknown release"),
    ],
)
def test_a_mistake_in_the_setup_is_named(mistake, cause):
    with pytest.raises((ValueError, LookupError), match=cause):
        mistake(Simulator())
