"""SAPSync."""

import json

import pytest

from adt_core import Policy


@pytest.fixture(autouse=True)
def _in_scratch(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


async def test_a_round_trip_in_each_output_form(call, sim, tmp_path):
    assert (await call("SAPSync", action="pull", folder="f", package="$TMP", phase=0)).ok
    (tmp_path / "f/zorder_report.prog.abap").write_text("REPORT zorder_report.")
    table = await call("SAPSync", action="status", folder="f", output="table")
    assert "  zorder_report.prog.abap: local_changed" in table.text
    assert table.text.endswith("SUMMARY status NOT ok: 8 ok, 1 different")
    reply = await call("SAPSync", action="sync", folder="f", output="json")
    objects = json.loads(reply.text.removeprefix("RESULT_JSON "))["objects"]
    assert [each["object"] for each in objects if each["written_roles"]] == ["PROG:ZORDER_REPORT"]
    await call("SAPSync", action="activate", folder="f", dryRun=True)
    assert not sim.is_active("PROG", "ZORDER_REPORT")
    both = await call("SAPSync", action="activate", folder="f", output="both")
    assert "1 activated\nRESULT_JSON {" in both.text


async def test_a_clone_is_a_dry_run_by_default(call, sim):
    arguments = {"action": "clone_package", "package": "ZSHOP", "target": "$TMP", "suffix": ""}
    assert "-> ZCL_SHOP_PRICING_VN" in (await call("SAPSync", **arguments)).text
    assert not sim.exists("CLAS", "ZCL_SHOP_PRICING_VN")
    assert (await call("SAPSync", **arguments, dryRun=False)).ok
    assert sim.is_active("CLAS", "ZCL_SHOP_PRICING_VN")


async def test_reading_actions_need_no_switch(make_app):
    app = make_app(Policy())
    assert (await app.call("SAPSync", {"action": "pull", "folder": "f", "package": "ZSHOP"})).ok
    assert not (await app.call("SAPSync", {"action": "sync", "folder": "f"})).ok


async def test_the_answer_on_600_objects_is_bounded(call, sim, tmp_path):
    (tmp_path / "f").mkdir()
    for number in range(600):
        (tmp_path / f"f/z{number}.prog.abap").write_text(f"REPORT z{number}.")
    text = (await call("SAPSync", action="status", folder="f", package="$TMP")).text
    assert "560 more are not listed" in text
    assert "SUMMARY status NOT ok: 600 missing" in text
    assert len(text) < 10_000


async def test_the_answer_of_a_large_clone_is_bounded(call, sim):
    for number in range(45):
        sim.add("PROG", f"Z{number}", f"REPORT z{number}.", "$P")
    reply = await call("SAPSync", action="clone_package", package="$P", target="$TMP", dryRun=False)
    assert "[5 more objects]\n45 created, 0 not tried." in reply.text
    assert "action=undo" in reply.text
    assert reply.text.count("\n") < 60


async def test_what_changed_is_named_first_and_once(call, sim, tmp_path):
    for number in range(45):
        sim.add("PROG", f"Z{number}", f"REPORT z{number}.", "$P")
    await call("SAPSync", action="pull", folder="f", package="$P")
    sim.as_user("ANNA").edit("PROG", "Z1", "REPORT z1.\nWRITE 1.")
    (tmp_path / "f/znew.prog.abap").write_text("REPORT znew.")
    text = (await call("SAPSync", action="sync", folder="f")).text
    assert text.startswith("PROG ZNEW: created main\nPROG Z1: refused\n")
    assert (text.count("ZNEW"), text.count("z1.prog.abap"), text.count("Z2")) == (1, 1, 0)


@pytest.mark.parametrize("action", ["status", "pull", "sync"])
async def test_conflicts_show_their_diffs_and_the_advice_once(call, sim, tmp_path, action):
    for name in "ab":
        sim.add("PROG", f"Z{name}", f"REPORT z{name}.\nWRITE 1.", "$P")
    await call("SAPSync", action="pull", folder="f", package="$P")
    for name in "ab":
        sim.as_user("ANNA").edit("PROG", f"Z{name}", f"REPORT z{name}.\nWRITE 2.")
        (tmp_path / f"f/z{name}.prog.abap").write_text(f"REPORT z{name}.\nWRITE 3.")
    text = (await call("SAPSync", action=action, folder="f")).text
    assert text.count("-WRITE 1.\n+WRITE 2.") == 2
    assert text.count("accept_sap keeps the file") == 1
    (tmp_path / "f/za.prog.abap").write_text("REPORT za.\nWRITE 5.")
    text = (await call("SAPSync", action="sync", folder="f")).text
    assert text.startswith("PROG ZA: written main\nPROG ZB: refused")
