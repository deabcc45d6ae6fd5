"""batch_edit, and the actions that take the name of a change set."""

import asyncio
import json
import re

import pytest
from attrs import evolve

from adt_core import Policy
from adt_mcp._dispatch.catalog import all_actions
from adt_mcp.actions.write.objects import Named, Writing

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
REPORT = {"type": "PROG", "name": "ZORDER_REPORT"}
SIX = ORDER | {"edits": [{"old": "* 5 /", "new": "* 6 /"}]}
NONE = REPORT | {"edits": [{"old": "no orders", "new": "none"}]}
NEW = {"type": "PROG", "name": "ZNEW", "source": "REPORT znew.\nWRITE 1."}
USER = """CLASS zcl_user DEFINITION PUBLIC.
  PUBLIC SECTION.
    DATA order TYPE REF TO zcl_order.
ENDCLASS.
CLASS zcl_user IMPLEMENTATION.
ENDCLASS."""
TESTS = """CLASS ltcl DEFINITION FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    METHODS works FOR TESTING.
ENDCLASS.
CLASS ltcl IMPLEMENTATION.
  METHOD works.
  ENDMETHOD.
ENDCLASS."""
ITEMS = {
    "create": NEW,
    "update": NEW | {"source": "REPORT znew.\nWRITE 2."},
    "replace": SIX,
    "add_method": {"name": "ZCL_ORDER", "method": "clear", "source": "    CLEAR items."},
    "edit_method": {"name": "ZCL_ORDER", "method": "clear", "source": "    FREE items."},
    "edit_method_signature": ORDER | {"method": "clear", "source": "METHODS clear RAISING cx_x."},
    "change_method_visibility": ORDER | {"method": "clear", "visibility": "private"},
    "delete_method": ORDER | {"method": "add_item"},
    "edit_unit": REPORT | {"unit": "read_orders", "source": "  CLEAR orders."},
    "edit_text_symbols": REPORT | {"source": "009=Nine"},
    "edit_class_definition": {
        "name": "ZCL_ORDER",
        "include": "definitions",
        "source": "TYPES t TYPE i.",
    },
    "delete": {"type": "PROG", "name": "ZDEMO_OLD"},
}


def writes(sim):
    return [each for each in sim.requests if each.method in {"PUT", "DELETE"}]


def batch_edit(call, *objects, **more):
    return call("SAPWrite", action="batch_edit", objects=list(objects), **more)


async def test_each_action_on_one_object_is_an_item_and_one_undo_takes_all_back(call, sim):
    on_one = (a for a in all_actions() if issubclass(a.cls, Named) and issubclass(a.cls, Writing))
    assert {action.name for action in on_one} == set(ITEMS)
    sim.add("PROG", "ZDEMO_OLD", "REPORT zdemo_old.")
    named = [("CLAS", "ZCL_ORDER"), ("PROG", "ZORDER_REPORT"), ("PROG", "ZDEMO_OLD")]
    before = [sim.source(*each, "active") for each in named]
    await call("SAPRead", **ORDER)
    await call("SAPRead", **REPORT)
    items = [item | {"action": action} for action, item in ITEMS.items()]
    domain = {"type": "DOMA", "name": "ZD"}
    items += [
        domain | {"action": "create", "dataType": "CHAR", "length": 1},
        domain | {"action": "update", "length": 4},
        {"action": "edit_text_symbols", **NEW, "source": "001=One"},
        {"action": "update", "type": "PROG", "name": "ZNEW", "description": "Better"},
    ]
    reply = await batch_edit(call, *items, activate=True)
    assert reply.text.startswith(
        "The change set is made: 5 object(s), no transport. All are active"
    )
    order = sim.source("CLAS", "ZCL_ORDER", "active")
    assert re.search(r"(?s)PRIVATE SECTION.*clear RAISING cx_x.*\* 6 /.*FREE items", order)
    assert "add_item" not in order
    assert sim.source("PROG", "ZNEW", "active").endswith("WRITE 2.")
    assert json.loads((await call("SAPRead", **domain)).text)["length"] == 4
    for name, text in [("ZNEW", "One"), ("ZORDER_REPORT", "Nine")]:
        assert text in (await call("SAPRead", type="TEXT_ELEMENTS", name=name)).text
    assert "Better" in (await call("SAPSearch", query="ZNEW")).text
    undo = await call("SAPWrite", action="undo", id=reply.text.split("id=")[1][:22], activate=True)
    assert undo.ok, undo.text
    assert [sim.source(*each, "active") for each in named] == before
    assert not sim.exists("PROG", "ZNEW")
    assert "Nine" not in (await call("SAPRead", type="TEXT_ELEMENTS", name="ZORDER_REPORT")).text


@pytest.mark.parametrize(
    ("item", "said"),
    [
        (ORDER | {"action": "lock"}, "lock cannot be an item"),
        ({"action": "batch_edit", "objects": [SIX]}, "batch_edit cannot be an item"),
        (ORDER, "replace needs edits"),
        (SIX | {"dryRun": True}, "dryRun is for the whole set"),
        (SIX | {"activate": False}, "activate is for the whole set"),
        (SIX | {"changeSet": "other"}, "changeSet is for the whole set"),
        (SIX | {"system": "PRD"}, "on one system"),
        (SIX | {"edist": 1}, "edist"),
        (ORDER | {"action": "delete", "method": "total"}, "This takes the whole"),
        (ORDER | {"action": "add_method", "method": "x"}, "deny_actions"),
        (ORDER | {"edits": [{"old": "missing", "new": ""}]}, "not in the source"),
    ],
)
async def test_a_faulty_item_stops_the_set(make_app, sim, item, said):
    app = make_app(evolve(Policy.permissive(), deny_actions=("SAPWrite.add_method",)))
    arguments = {"action": "batch_edit", "objects": [NONE | {"activate": True}, item]}
    reply = await app.call("SAPWrite", arguments | {"activate": True})
    assert said.lower() in reply.text.lower()
    assert "(Item 2" in reply.text
    assert (reply.ok, writes(sim)) == (False, [])


async def test_a_failed_activation_quotes_each_error_and_the_set_is_then_activated(call, sim):
    sim.script_syntax_error("* 6 /", "Six is unknown")
    reply = await batch_edit(call, SIX, NONE, activate=True, changeSet="six")
    assert re.search(r"Six is unknown.*line 44.*\n +> result = amount \* 6 / 100\.", reply.text)
    assert (reply.ok, sim.is_active("CLAS", "ZCL_ORDER")) == (False, False)
    checked = await call("SAPDiagnose", action="syntax", changeSet="six", format="json")
    assert [(m["object"], m["line"]) for m in json.loads(checked.text)["messages"]] == [
        ("CLAS ZCL_ORDER", 44)
    ]
    seven = [{"old": "* 6 /", "new": "* 7 /"}]
    await call("SAPWrite", action="replace", **ORDER, edits=seven, changeSet="six")
    assert (await call("SAPActivate", changeSet="six")).text.startswith("Activated.")
    assert "none" in sim.source("PROG", "ZORDER_REPORT", "active")
    assert (await call("SAPActivate", changeSet="six")).text.startswith("Nothing to activate.")
    assert (await call("SAPDiagnose", action="syntax", changeSet="six")).ok


async def test_history_diff_tests_and_atc_of_a_named_set(call, sim):
    sim.add("CLAS", "ZCL_USER", USER, includes={"testclasses": TESTS})
    sim.script_unit_tests("CLAS", "ZCL_USER", failed={"LTCL->WORKS": "The user broke"})
    sim.script_atc("* 7 /", "Magic number", 1)
    for old, new, name in [("* 5", "* 6", "job"), ("five", "some", None), ("* 6", "* 7", "JOB")]:
        edits = [{"old": old, "new": new}]
        await call(
            "SAPWrite", action="replace", **ORDER, edits=edits, changeSet=name, activate=True
        )
    await call("SAPWrite", action="create", **NEW, changeSet="job", activate=True)
    history = (await call("SAPWrite", action="history", changeSet="job")).text
    assert (history.count("change set job"), '+    " Large' in history) == (3, False)
    diff = (await call("SAPCompare", changeSet="job")).text
    assert re.findall(r"(?m)^[-+](?![-+]) *(.*)", diff) == [
        "result = amount * 5 / 100.",
        "result = amount * 7 / 100.",
        "REPORT znew.",
        "WRITE 1.",
    ]
    tests = await call("SAPDiagnose", action="unittest", changeSet="job")
    assert (tests.ok, "The user broke" in tests.text) == (False, True)
    assert "Magic number" in (await call("SAPDiagnose", action="atc", changeSet="job")).text
    assert "latest are: job" in (await call("SAPDiagnose", action="atc", changeSet="jbo")).text


@pytest.mark.parametrize("as_item", [False, True])
async def test_replace_with_method_searches_only_that_method(call, sim, as_item):
    async def replace(old, **more):
        item = ORDER | {"edits": [{"old": old, "new": f'{old} " Here'}]} | more
        return await (
            batch_edit(call, item) if as_item else call("SAPWrite", action="replace", **item)
        )

    sim.as_user(sim.user).edit("CLAS", "ZCL_ORDER", TESTS, include="testclasses")
    assert "occurs 2 times" in (await replace("ENDIF.")).text
    assert "is not in the method total." in (await replace("ENDIF.", method="total")).text
    assert "cannot apply to a program" in (await replace("ENDIF.", method="x", **REPORT)).text
    assert writes(sim) == []
    assert (await replace("ENDIF.", method="Discount")).ok
    assert re.findall(r"ENDIF.*", sim.source("CLAS", "ZCL_ORDER")) == ["ENDIF.", 'ENDIF. " Here']
    assert (await replace("works.", method="works")).ok
    assert 'METHOD works. " Here' in sim.source("CLAS", "ZCL_ORDER", include="testclasses")


async def test_by_transport(call, sim):
    sim.add("PROG", "ZA", "REPORT za.", "ZSHOP")
    number, before = sim.add_transport("Job"), sim.source("PROG", "ZA")
    edit = {"type": "PROG", "name": "ZA", "edits": [{"old": "za.", "new": "za.\nWRITE 1."}]}
    new = NEW | {"action": "create"}
    await batch_edit(call, edit, new, package="ZSHOP", transport=number, changeSet="job")
    assert not (await call("SAPActivate", transport=number, **ORDER)).ok
    assert (await call("SAPActivate", transport=number)).ok
    assert (sim.is_active("PROG", "ZA"), sim.is_active("PROG", "ZNEW")) == (True, True)
    await call("SAPTransport", action="remove_object", id=number, type="PROG", name="ZA")
    added = (await call("SAPTransport", action="add_object", id=number, changeSet="job")).text
    assert re.search(r"(?s)Added R3TR PROG ZA .*ZNEW is in \w+ already", added)
    assert (await call("SAPWrite", action="undo", transport=number, activate=True)).ok
    assert (sim.source("PROG", "ZA", "active"), sim.exists("PROG", "ZNEW")) == (before, False)


async def test_a_half_written_set_is_listed_is_not_activated_and_can_be_finished(call, sim):
    colleague = sim.as_user("COLLEAGUE")
    refuse = sim.on("PUT", "*/zorder_report/*").status(403, "No")
    refuse.call(lambda: colleague.lock("CLAS", "ZCL_ORDER"))
    reply = await batch_edit(call, SIX, NONE, changeSet="job", activate=True)
    assert "HALF APPLIED.\nCLAS ZCL_ORDER holds the change." in reply.text
    colleague.unlock("CLAS", "ZCL_ORDER")
    assert "it lacks PROG ZORDER_REPORT" in (await call("SAPActivate", changeSet="job")).text
    listed = re.match(r"UNFINISHED.*?id=([\w-]+)", (await call("SAPWrite", action="history")).text)
    assert (await call("SAPWrite", action="batch_edit", id=listed[1])).ok
    assert "none" in sim.source("PROG", "ZORDER_REPORT", "active")


async def test_a_cancelled_job_says_what_stands(make_app, sim, until):
    app = make_app(job_after=0.01)
    go_on = asyncio.Event()
    rule = sim.on("PUT", "*/zorder_report/*").call(go_on.wait)
    await app.call("SAPWrite", {"action": "batch_edit", "objects": [SIX, NONE]})
    await until(lambda: rule.hits)
    app.jobs.cancel_all()
    go_on.set()
    await asyncio.wait(app.jobs.tasks)
    reply = await app.call("SAPManage", {"action": "job", "id": "j1"})
    assert (
        "cancelled.\nNothing of the change set stands.\nRolled back: CLAS ZCL_ORDER" in reply.text
    )
