"""Transports, Git, the debugger, traces, data and admin take a ref wherever they take an object."""

import pytest
from attrs import evolve

from adt_core import Effect, ObjectRef, Policy, errors
from adt_core.objects import types

ORDER, STOCK = ObjectRef("CLAS", "ZCL_ORDER"), ObjectRef("CLAS", "ZCL_SHOP_STOCK")
DEMO, APP = ObjectRef("CLAS", "ZDEMO_RUN"), ObjectRef("PROG", "ZAPP")
MODULE = ObjectRef("FUNC", "Z_ONE", "ZGROUP")
URL = "https://git.example.com/acme/app.git"


@pytest.mark.parametrize("method", ["check", "history"])
async def test_the_requests_of_an_object(sap, method):
    call = getattr(sap.transports, method)
    assert await call(STOCK) == await call("class", "zcl_shop_stock")


async def test_a_package_follows_the_ref_in_a_check(sap):
    new = ObjectRef("CLAS", "ZCL_NEW")
    assert (await sap.transports.check(new, "ZSHOP")).needs_request
    assert not (await sap.transports.check(new, package="$TMP")).needs_request


@pytest.mark.parametrize("named", [(STOCK,), ("class", STOCK.name), (types.CLASS, STOCK.name)])
async def test_an_object_enters_and_leaves_a_request(sap, named):
    number = (await sap.transports.create("Stock", package="ZSHOP")).number
    await sap.transports.add_object(number, *named)
    entries = (await sap.transports.get(number)).entries
    assert list(map(str, entries)) == ["R3TR CLAS ZCL_SHOP_STOCK"]
    await sap.transports.remove_object(number, *named)
    assert (await sap.transports.get(number)).entries == ()


@pytest.mark.parametrize("named", [(ORDER,), ("CLAS", "ZCL_ORDER"), ("zcl_order",)])
async def test_an_object_moves(sap, named):
    await sap.admin.change_package(*named, to="$ORDER_DDIC")
    assert (await sap.transports.check(ORDER)).package == "$ORDER_DDIC"


async def test_a_package_is_deleted(sim, sap):
    sim.add_package("$EMPTY")
    deleted = await sap.admin.delete_package(ObjectRef("DEVC", "$EMPTY"))
    assert deleted.summary == "Deleted package $EMPTY."


async def test_a_breakpoint_is_set_and_a_class_is_run(sap):
    assert (await sap.debugger.run_class(DEMO)) == await sap.debugger.run_class("zdemo_run")
    point = await sap.debugger.set_breakpoint(DEMO, line=18)
    assert (point.location.ref, point.location.line) == (DEMO, 18)


@pytest.mark.parametrize(
    ("named", "traced"),
    [
        ((APP,), ("dialog", "ZAPP")),
        (("program", "zapp"), ("dialog", "ZAPP")),
        ((MODULE,), ("rfc", "Z_ONE")),
        (("FUGR/FF", "Z_ONE"), ("rfc", "Z_ONE")),
    ],
)
async def test_a_trace_is_requested(sap, named, traced):
    request = (await sap.traces.start(*named)).request
    assert (request.process, request.object_name) == traced


async def test_a_table_is_read_and_a_report_is_used(sim, sap):
    table = ObjectRef("TABL", "ZORDERS")
    rows = (await sap.data.preview("zorders")).rows
    assert rows
    assert (await sap.data.preview(table)).rows == (await sap.data.lookup(table)).rows == rows
    sim.add("PROG", "ZAPP", "REPORT zapp.")
    assert await sap.data.variants(APP) == []
    assert (await sap.admin.schedule_job(APP)).program == "ZAPP"


async def test_git_pushes_a_ref_but_not_a_part_of_a_group(sim, sap):
    sim.add_package("$APP")
    sim.add_git_commit(URL, {("PROG", "ZAPP"): "REPORT zapp."})
    key = (await sap.git.clone(URL, package="$APP")).repository.id
    await sap.objects.read("PROG", "ZAPP")
    await sap.objects.update("PROG", "ZAPP", "REPORT zapp. WRITE 1.")
    await sap.objects.activate(APP)
    with pytest.raises(errors.InvalidInput, match="Name FUGR ZGROUP"):
        await sap.git.push(key, "Write", [APP, MODULE])
    await sap.git.push(key, "Write", [APP])
    assert "WRITE 1" in sim.git_sources(URL, "main")["PROG", "ZAPP"]


@pytest.mark.parametrize(
    "call",
    [
        lambda sap: sap.debugger.run_class(APP),
        lambda sap: sap.admin.delete_package(ORDER),
        lambda sap: sap.admin.schedule_job(ORDER),
        lambda sap: sap.data.preview(ORDER),
        lambda sap: sap.data.lookup(ORDER),
        lambda sap: sap.data.variants(ORDER),
    ],
)
async def test_a_ref_of_another_type_is_refused(sap, call):
    with pytest.raises(errors.InvalidInput, match="takes an object of type"):
        await call(sap)


@pytest.mark.parametrize(
    "call",
    [
        lambda sap: sap.transports.add_object("DEVK900001", "ZCL_ORDER"),
        lambda sap: sap.transports.remove_object("DEVK900001", ORDER, "ZCL_OTHER"),
        lambda sap: sap.transports.history("ZCL_ORDER"),
        lambda sap: sap.debugger.set_breakpoint(DEMO, "ZCL_OTHER", line=1),
        lambda sap: sap.admin.change_package(to="ZSHOP"),
    ],
)
async def test_a_wrong_form_is_told_the_right_ones(sap, call):
    with pytest.raises(TypeError, match="by its type and name"):
        await call(sap)


async def test_closing_cleans_up_after_the_debugger_of_any_view(sim, sap):
    for _ in range(2):
        await sap.limited_to(Effect.DEBUG).debugger.set_breakpoint(DEMO, line=18)
    assert sim.breakpoints
    await sap.close()
    assert not sim.breakpoints


@pytest.mark.parametrize(
    "call",
    [
        lambda sap: sap.admin.change_package("zcl_order", to="ZSHOP"),
        lambda sap: sap.admin.change_package(ORDER, to="ZSHOP"),
        lambda sap: sap.transports.add_object("DEVK900001", ORDER),
    ],
)
async def test_a_denied_call_is_audited_with_its_object(connect, audit_lines, call):
    denied = "SAPManage.change_package,SAPTransport.add_object"
    with pytest.raises(errors.Refused):
        await call(connect(evolve(Policy.permissive(), deny_actions=denied)))
    assert "ZCL_ORDER" in audit_lines()[-1]["objects"][0]
