"""Reads with the filler values that models send, and answers that must not pass for "nothing"."""

import json

import pytest

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
SCAN = {"query": "total", "packages": ["$TMP", "ZSHOP"]}
FRESH = {"force_refresh": True}


@pytest.mark.parametrize(
    ("tool", "plain", "as_sent"),
    [
        ("SearchSource", SCAN, {"timeout": 0, "time_budget_ms": 0, "exclude": [" "]}),
        ("SearchSource", SCAN, {"packages": "$TMP, ZSHOP", "object_types": [""]}),
        ("SAPRead", {"type": "DEVC", "name": "ZSHOP"} | FRESH, {"maxResults": 0}),
        ("SAPRead", ORDER | FRESH, {"methods": [""]}),
        ("SAPRead", ORDER | FRESH | {"methods": ["total"]}, {"methods": ["", "total"]}),
        (
            "SAPRead",
            ORDER | FRESH | {"methods": ["total", "discount"]},
            {"methods": "total,discount"},
        ),
        ("SAPNavigate", ORDER | FRESH | {"action": "references"}, {"line": 0, "column": 0}),
        ("SAPNavigate", ORDER | {"action": "hierarchy"}, {"line": 0, "column": 0}),
    ],
)
async def test_fillers_change_nothing(call, tool, plain, as_sent):
    expected, reply = await call(tool, **plain), await call(tool, **plain | as_sent)
    assert (reply.ok, reply.text) == (True, expected.text)


@pytest.mark.parametrize(("return_rows", "lines"), [(0, 2), ("", 8)])
async def test_a_batch_can_still_return_no_rows(call, return_rows, lines):
    query = {"id": "a", "sql": "ZORDERS", "return_rows": return_rows}
    reply = await call("SAPQuery", action="batch", queries=[query])
    assert (reply.ok, len(reply.text.splitlines())) == (True, lines)


@pytest.mark.parametrize("view", [{"grep": "rebate"}, {"method": "rebate"}, {"startLine": 53}])
async def test_what_only_the_draft_has_points_to_the_draft(sim, call, view):
    draft = "\n\n" + sim.source(*ORDER.values()).replace("discount", "rebate")
    sim.as_user(sim.user).edit(*ORDER.values(), draft, activate=False)
    assert "version=inactive" in (await call("SAPRead", **ORDER, **view)).text


async def test_a_local_class_alone_lists_its_methods(call):
    reply = await call("SAPRead", **ORDER, localClass="ltcl_order")
    assert "sums_items" in reply.text
    assert "add_item" not in reply.text


async def test_no_use_by_one_type_is_not_no_use_at_all(call):
    reply = await call("SAPNavigate", action="references", **ORDER, objectType="PROG/P")
    assert "No static use in active objects of type PROG/P." in reply.text


async def test_foreign_xml_is_not_an_active_object(sim, call):
    sim.on("GET", "*/oo/classes/zcl_order", times=None).status(200, "<other/>")
    reply = await call("SAPRead", **ORDER, format="info")
    assert not reply.ok
    assert "not the metadata of CLAS ZCL_ORDER" in reply.text


async def test_refused_components_leave_the_kind_of_system_open(sim, call):
    sim.on("GET", "*/system/components", times=None).status(403, "No authorization")
    answer = json.loads((await call("SAPRead", type="SYSTEM")).text)
    assert "isCloud" not in answer
    assert "unknown" in answer["notes"][0]


async def test_the_uri_of_a_package_says_how_to_read_it(call):
    reply = await call("SAPRead", uri="/sap/bc/adt/packages/zshop")
    assert "type=DEVC and name=ZSHOP" in reply.text
