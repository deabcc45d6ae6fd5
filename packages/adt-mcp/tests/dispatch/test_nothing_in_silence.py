"""An answer names the arguments without effect, and the way to what it left out."""

import json
from fnmatch import fnmatchcase

import pytest

from adt_mcp._dispatch import without_effect
from adt_mcp._dispatch.catalog import all_actions

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
GROUP = {"type": "FUGR", "name": "ZORDER_API"}
NEW = {"action": "create", "type": "PROG", "name": "ZNEW", "source": "REPORT znew."}


@pytest.fixture(autouse=True)
def _in_scratch(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


class Reading:
    """Empty arguments that fail on a name which the action lacks."""

    def __init__(self, action):
        self._action = action

    def __getattr__(self, name):
        fields = {p.attribute: "" if p.required else p.default for p in self._action.parameters}
        if name not in {"type", "object_type"}:
            assert name in fields or hasattr(self._action.cls, name)
        return fields.get(name)


def said(reply):
    return f"{reply.text}\n{reply.remark}"


@pytest.mark.parametrize("rule", without_effect.RULES, ids=lambda rule: rule.parameters[:20])
def test_each_rule_fits_its_actions(rule):
    for pattern in rule.actions.split():
        actions = [action for action in all_actions() if fnmatchcase(action.id, pattern)]
        assert set(rule.parameters.split()) <= {p.name for a in actions for p in a.parameters}
        for action in actions:
            if {p.name for p in action.parameters} & set(rule.parameters.split()):
                rule.test(Reading(action))


@pytest.mark.parametrize(
    ("tool", "plain", "extra"),
    [
        ("SAPRead", ORDER, {"includeSignature": True}),
        ("SAPRead", ORDER, {"group": "ZORDER_API"}),
        ("SAPRead", ORDER, {"expand_includes": True}),
        ("SAPRead", ORDER, {"hashes": True}),
        ("SAPRead", ORDER, {"uri": "/sap/bc/adt/programs/programs/zorder_report"}),
        ("SAPRead", ORDER | {"grep": "total"}, {"localClass": "ltcl_order"}),
        ("SAPRead", GROUP, {"version": "inactive"}),
        ("SAPRead", {"type": "DEVC", "name": "ZSHOP"}, {"startAt": 1}),
        ("SAPDiagnose", ORDER | {"action": "syntax"}, {"mainProgram": "ZORDER_REPORT"}),
        ("SAPDiagnose", {"action": "dumps"}, {"full": True}),
        ("SAPActivate", {"objects": [ORDER]}, {"mainProgram": "ZORDER_REPORT"}),
        ("SAPWrite", NEW | {"dryRun": True}, {"transport": "DEVK900001"}),
        ("SAPWrite", NEW | {"dryRun": True}, {"dataType": "CHAR"}),
    ],
)
async def test_an_argument_without_effect_is_named(call, tool, plain, extra):
    assert "No effect" not in said(await call(tool, **plain))
    reply = await call(tool, **plain | extra)
    assert reply.ok
    assert f": {next(iter(extra))}." in said(reply).partition("No effect, as ")[2]


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("SAPRead", {"type": "FUNC", "name": "Z_ORDER_PRICE", "group": "ZORDER_API"}),
        ("SAPRead", ORDER | {"format": "info", "hashes": True, "group": "", "include": "main"}),
        ("SAPWrite", NEW | {"package": "ZSHOP", "transport": "DEVK900001"}),
    ],
)
async def test_an_argument_with_effect_is_not_named(call, tool, given):
    reply = await call(tool, **given)
    assert reply.ok
    assert "No effect" not in said(reply)


async def test_a_transport_for_a_local_folder_is_named(call, tmp_path):
    (tmp_path / "znew.prog.abap").write_text("REPORT znew.")
    reply = await call("SAPSync", action="sync", folder=".", package="$TMP", transport="DEVK900001")
    assert "a local package records no changes: transport." in reply.remark


async def test_what_was_cut_is_on_the_next_page_and_nothing_runs_again(call, sim):
    for number in range(45):
        sim.add("PROG", f"Z{number:02}", f"REPORT z{number:02}.", "$P")
    pull = {"action": "pull", "folder": "f", "package": "$P"}
    first = await call("SAPSync", **pull)
    assert "Z44" not in first.text
    assert "page=2" in first.remark
    sent = len(sim.requests)
    rest = await call("SAPSync", **pull, page=2)
    assert rest.text.splitlines()[1:] == [f"PROG Z{number}: pulled" for number in range(40, 45)]
    assert len(sim.requests) == sent


@pytest.mark.parametrize(
    ("tool", "given", "note"),
    [
        ("SAPRead", {"type": "DEVC", "name": "$P", "format": "source"}, "1 subpackage(s)"),
        ("SAPRead", {"type": "VERSIONS", "name": "ZCL_ORDER"}, "Only the main source's"),
        ("SAPRead", {"type": "PROG", "name": "ZP", "grep": "x"}, "the includes ZP_TOP."),
        ("SAPRead", {"type": "PROG", "name": "ZP", "format": "outline"}, "the includes ZP_TOP."),
        ("SAPDiagnose", GROUP | {"action": "object_state"}, "Only the main program"),
        ("SAPLint", ORDER | {"action": "format"}, "only the main source"),
    ],
)
async def test_an_answer_on_a_part_says_so(call, sim, tool, given, note):
    sim.add("PROG", "ZP", "REPORT zp.\nINCLUDE zp_top.\nINCLUDE STRUCTURE t.", "$P")
    sim.add_package("$P_SUB", "$P")
    assert note in said(await call(tool, **given))


@pytest.mark.parametrize("is_moved", [False, True])
async def test_sarif_paths_are_those_of_a_synced_folder(call, sim, tmp_path, is_moved):
    sim.add_package("$P", "$TMP")
    sim.add_package("$P_SUB", "$P")
    sim.add("PROG", "ZP", "REPORT zp.\nBREAK-POINT.", "$P_SUB")
    sim.script_atc("BREAK-POINT", "No.")
    await call("SAPSync", action="pull", folder="f", package="$P")
    scope = {"package": "$P"}
    if is_moved:
        (tmp_path / "f/sub").rename(tmp_path / "f/Other")
        scope = {"type": "PROG", "name": "ZP", "folder": "f"}
    reply = await call("SAPDiagnose", action="atc", format="sarif", **scope)
    [result] = json.loads(reply.text)["runs"][0]["results"]
    path = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert (tmp_path / "f" / path).is_file()
