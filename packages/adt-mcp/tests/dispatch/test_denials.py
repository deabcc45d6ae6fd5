"""Denying an action closes every other way to its effect, and nothing else."""

import inspect

import attrs
import pytest

from adt_core import Policy, errors
from adt_core._denials import ALL_EDITS, EDIT_ACTIONS, WAYS
from adt_core.services import compare
from adt_core.services.data import BatchQuery
from adt_mcp._dispatch.catalog import Catalog, all_actions

ADT = "/sap/bc/adt"
IDS = {action.id for action in all_actions()}
ORDER = "/sap/bc/adt/oo/classes/zcl_order"


def denying(*actions):
    return attrs.evolve(Policy.permissive(), deny_actions=actions)


def unlisted(*actions):
    offered = Catalog([denying(*actions)]).offered.values()
    return IDS - {action.id for each in offered for action in each} - set(actions)


def refused():
    return pytest.raises(errors.Refused, match="SAP_DENY_ACTIONS")


def test_the_table_names_only_what_exists(sap):
    for ways in (*WAYS.values(), ALL_EDITS):
        assert set(ways.also.split()) <= IDS
        for service, method in (call.split(".") for call in ways.calls.split()):
            assert inspect.iscoroutinefunction(getattr(getattr(sap, service), method)), method
    assert WAYS.keys() <= IDS


def test_every_action_that_changes_or_runs_something_has_a_row():
    changing = {action.id for action in all_actions() if action.needs.changes}
    implied = {name for ways in WAYS.values() for name in ways.also.split()}
    assert changing - WAYS.keys() - implied == {
        # They end what this client began, or send nothing.
        *(f"SAPDebug.{x}" for x in ("delete_breakpoint", "clear_breakpoints", "delete_watchpoint")),
        *("SAPDebug.stop", "SAPDebug.poll", "SAPWrite.unlock", "SAPWrite.history"),
        "SAPManage.implement_note",
    }


@pytest.mark.parametrize(
    ("denied", "gone"),
    [
        ("SAPTransport.release", {"SAPTransport.release_recursive"}),
        ("SAPTransport.release_recursive", set()),
        ("SAPWrite.delete", {"SAPRefactor.rename_object"}),
        ("SAPWrite.edit_method", set()),
        ("SAPWrite.update", {"SAPSync.sync"}),
        (
            "SAPWrite.create",
            {"SAPRefactor.rename_object", "SAPWrite.batch_create", "SAPSync.clone_package"},
        ),
        ("SAPActivate.activate", {"SAPSync.activate"}),
        ("SAPRead.TABLE_CONTENTS", {"SAPQuery.preview", "SAPRead.TABLE_QUERY"}),
        ("SAPQuery.sql", {"SAPQuery.batch"}),
    ],
)
def test_what_has_no_other_use_is_not_listed(denied, gone):
    assert unlisted(denied) == gone


async def test_a_release(connect, sim):
    sap = connect(denying("SAPTransport.release"))
    with refused():
        await sap.transports.release("DEVK900001", recursive=True)
    for last in ("newreleasejobs", "NewReleaseJobs/", "releasejobs", "relwithignlock"):
        for method in ("POST", "GET"):
            with refused():
                await sap.raw.request(method, f"{ADT}/cts/transportrequests/DEVK900002/{last}")
    with pytest.raises(errors.Refused, match=r"has the effect of SAPTransport\.release,"):
        sap.limited_to(all_actions()[0].needs, action="SAPTransport.release_recursive")
    assert sim.requests == []
    await sap.transports.add_task("DEVK900001")


async def test_a_delete(connect, sim):
    sap = connect(denying("SAPWrite.delete"))
    await sap.objects.create("PROG", "ZNEW", "REPORT znew.")
    with refused():
        await sap.objects.delete("PROG", "ZNEW")
    for method, path in (("DELETE", "programs/programs/ZNEW"), ("POST", "deletion/delete")):
        with refused():
            await sap.raw.request(method, f"{ADT}/{path}")
    with refused():
        await sap.raw.request("DELETE", f"{ADT}/ddic/lockobjects/sources/ezorder")
    sim.requests.clear()
    with refused():
        await sap.changes.undo(type="PROG", name="ZNEW")
    assert not any("_action" in request.query for request in sim.requests)
    assert (sim.source("PROG", "ZNEW", "inactive"), sim.locks) == ("REPORT znew.", [])
    await sap.objects.replace_method("ZCL_ORDER", "total", "RETURN.", overwrite=True)
    assert (await sap.changes.undo(type="CLAS", name="ZCL_ORDER")).ok


async def test_a_create(connect, sim):
    await connect().objects.create("PROG", "ZOLD", "REPORT zold.")
    await connect().objects.delete("PROG", "ZOLD")
    sim.requests.clear()
    with refused():
        await connect(denying("SAPWrite.create")).changes.undo(type="PROG", name="ZOLD")
    assert not any(r.method == "POST" and r.path.endswith("/programs") for r in sim.requests)


async def test_an_activation(connect, sim):
    sap = connect(denying("SAPActivate.activate"))
    result = await sap.objects.replace_method(
        "ZCL_ORDER", "total", "RETURN.", overwrite=True, activate=True
    )
    assert (result.written, result.is_active, result.ok) == (True, False, False)
    assert "SAP_DENY_ACTIONS" in result.problem
    assert not any("/activation" in r.path and r.method == "POST" for r in sim.requests)


async def test_table_data(connect, sim):
    assert "SAPRead.TABLE_CONTENTS" in unlisted("SAPQuery")
    sap = connect(denying("SAPQuery"))
    for way in (
        lambda: sap.data.preview("ZORDERS"),
        lambda: sap.data.lookup("ZORDERS"),
        lambda: sap.data.query("SELECT * FROM zorders"),
        lambda: sap.data.batch([BatchQuery("a", "ZORDERS")]),
        lambda: sap.raw.request("POST", f"{ADT}/datapreview/ddic?ddicEntityName=ZORDERS"),
        lambda: sap.raw.request("POST", f"{ADT}/datapreview/freestyle", body="SELECT * FROM t000"),
    ):
        with refused():
            await way()
    assert sim.requests == []
    assert await sap.data.variants("ZORDER_REPORT")


async def test_a_batch_does_not_preview_where_that_is_denied(connect):
    [item] = (
        await connect(denying("SAPQuery.preview")).data.batch([BatchQuery("a", "T000")])
    ).items
    assert isinstance(item.error, errors.Refused)


async def test_one_kind_of_edit_leaves_the_others(connect, sim):
    sap = connect(denying("SAPWrite.update", "SAPWrite.delete_method", "SAPRead", "SAPSearch"))
    with refused():
        await sap.objects.update("CLAS", "ZCL_ORDER", "* x")
    with refused():
        await sap.objects.delete_method("ZCL_ORDER", "total")
    with refused():
        await sap.raw.request("PUT", f"{ORDER}/source/main", body="* x")
    await sap.objects.add_method("ZCL_ORDER", "extra", "RETURN.", activate=True)
    await sap.objects.create("PROG", "ZNEW", "REPORT znew.")
    assert "METHOD extra" in sim.source("CLAS", "ZCL_ORDER")


async def test_all_edits_together_close_the_other_ways_to_edit(connect):
    assert "SAPWrite.edit_class_definition" in unlisted(*EDIT_ACTIONS) & unlisted("SAPWrite")
    with refused():
        await connect(denying("SAPWrite")).objects.edit("CLAS", "ZCL_ORDER", str.upper)


async def test_a_step_of_other_work_is_closed_only_to_raw_requests(connect):
    sap = connect(denying("SAPDiagnose.syntax", "SAPTransport"))
    with refused():
        await sap.raw.request("POST", f"{ADT}/checkruns")
    with pytest.raises(errors.CheckFailed):
        await sap.objects.replace_method(
            "ZCL_SHOP_PRICING", "net_price", "IF 1 = 1.", overwrite=True
        )


async def test_a_run_is_not_started_by_the_transport_gate(connect, sim):
    report = await connect(denying("SAPDiagnose.unittest")).transports.gate("DEVK900001")
    assert not report.go
    assert not any("abapunit" in request.path for request in sim.requests)


async def test_stepping_shows_no_variables_where_they_are_denied(connect, sim):
    sap = connect(denying("SAPDebug.variables"))
    await sap.debugger.set_breakpoint("CLAS", "ZDEMO_RUN", line=17)
    await sap.debugger.run_class("ZDEMO_RUN")
    assert "is denied" in (await sap.debugger.step("over")).notes[-1]
    assert "stepOver" in str(sim.requests)
    assert "Variables" not in str(sim.requests)


@pytest.mark.parametrize("denied", ["SAPRead.source", "SAPRead.EVTB"])
async def test_a_read_of_a_server_driven_type(connect, make_app, denied):
    sap, app = connect(denying(denied)), make_app(denying(denied))
    path = f"{ADT}/applicationlog/objects/zlog"
    with refused():
        await sap.documents.server_driven("APLO", "ZLOG")
    with refused():
        await sap.raw.request("GET", f"{path}/source/main")
    for named in ({"type": "APLO", "name": "ZLOG"}, {"uri": path}):
        assert "SAP_DENY_ACTIONS" in (await app.call("SAPRead", named)).text


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("SAPRead", {"type": "DEVC", "name": "ZSHOP", "format": "source"}),
        ("SearchSource", {"query": "METHOD", "packages": "ZSHOP"}),
        ("SAPCompare", {"action": "versions", "type": "CLAS", "name": "ZCL_ORDER"}),
        ("SAPTransport", {"action": "diff", "id": "DEVK900001"}),
        ("SAPLint", {"action": "format", "type": "CLAS", "name": "ZCL_ORDER"}),
    ],
)
async def test_denied_source_is_not_shown_by_other_actions(make_app, tool, arguments):
    reply = await make_app(denying("SAPRead.source")).call(tool, arguments)
    assert (reply.ok, "SAP_DENY_ACTIONS" in reply.text) == (False, True)


async def test_denied_source_is_not_shown_by_other_calls(connect):
    sap = connect(denying("SAPRead.source"))
    with refused():
        await sap.objects.peek("CLAS", "ZCL_ORDER")
    with refused():
        await compare.versions(sap, "CLAS", "ZCL_ORDER")
