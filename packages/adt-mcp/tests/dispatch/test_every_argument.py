"""How arguments are read holds for every parameter of every action, and for those of list items."""

import json
import typing
from functools import cache

import attrs
import pytest

from adt_core import Policy
from adt_core.errors import InvalidInput
from adt_core.objects.types import TYPES, Content
from adt_mcp import _coerce
from adt_mcp._dispatch.catalog import Catalog, all_actions
from adt_mcp._dispatch.reference import example_arguments
from adt_mcp.declare import parameters_of
from adt_mcp.tools import READ

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
N8N = {"toolCallId": "call_1", "sessionId": "1bd1", "chatInput": "Go", "tool": "SAP"}
OTHER_CLIENTS = {"wait_for_previous": True, "task_progress": "- [ ] Go", "_meta": {"a": 1}}


@cache
def catalog():
    return Catalog([Policy.permissive()])


@pytest.fixture
def _unchecked(monkeypatch):
    """Without an action's own checks, which a sample value need not pass."""
    for action in all_actions():
        monkeypatch.setattr(action.cls, "__attrs_post_init__", lambda _self: None, raising=False)


def read(action, arguments):
    chosen, given = catalog().select(action.tool.name, example_arguments(action) | arguments)
    assert chosen is action
    return _coerce.build(action.cls, given, action.id)


def item_of(wanted):
    return typing.get_args(wanted)[0] if typing.get_origin(wanted) is list else wanted


def sample(wanted):
    origin = typing.get_origin(wanted) or wanted
    if origin is list:
        return [sample(item_of(wanted))]
    if origin is typing.Literal:
        return typing.get_args(wanted)[-1]
    if attrs.has(wanted):
        members = parameters_of(wanted)
        return {p.name: sample(p.type) for p in members if p.required or p is members[0]}
    return {str: '["007"]', int: 5, bool: False, dict: {"a": "1"}}[origin]


def places():
    """Each parameter, with a function that reads a call in which it has other keys or values."""
    for action in all_actions():
        for parameter in action.parameters:
            if parameter.name in {action.tool.selector, "action"}:
                continue
            yield action.id, parameter, lambda given, action=action: read(action, given)
            if attrs.has(item := item_of(parameter.type)):
                for member in parameters_of(item):
                    yield action.id, member, _in_item(action, parameter, item)


def _in_item(action, parameter, item):
    def read_item(given):
        whole = {p.name: sample(p.type) for p in parameters_of(item)} | given
        value = [whole] if item is not parameter.type else whole
        found = getattr(read(action, {parameter.name: value}), parameter.attribute)
        return found[0] if isinstance(found, list) else found

    return read_item


@pytest.mark.usefixtures("_unchecked")
def test_a_value_may_come_as_text_and_a_text_stays_one():
    for where, parameter, read_with in places():
        value = sample(parameter.type)
        plain = read_with({parameter.name: value})
        if not attrs.has(item_of(parameter.type)):
            assert getattr(plain, parameter.attribute) == value, (where, parameter.name)
        as_text = value if isinstance(value, str) else json.dumps(value)
        assert read_with({parameter.name: as_text}) == plain, (where, parameter.name)


@pytest.mark.usefixtures("_unchecked")
def test_a_name_may_come_in_any_spelling():
    for where, parameter, read_with in places():
        value = sample(parameter.type)
        expected = read_with({parameter.name: value})
        for name in (parameter.attribute, parameter.name.upper(), *parameter.aliases):
            if name != parameter.attribute or name.replace("_", "") == parameter.name.lower():
                assert read_with({parameter.name: None, name: value}) == expected, (where, name)


def test_a_blank_counts_as_left_out():
    for where, parameter, read_with in places():
        blanks = [None] if parameter.keep_blank else [None, "", " ", []]
        item = item_of(parameter.type)
        blanks += ["[]", [None], '[""]'] * (item is str and item is not parameter.type)
        if attrs.has(item):
            form = {p.name: False if p.type is bool else "" for p in parameters_of(item)}
            blanks += ["[]", {}, form, [form], json.dumps([form])]
        for blank in blanks:
            if parameter.required:
                with pytest.raises(InvalidInput, match=f"needs {parameter.name}"):
                    read_with({parameter.name: blank})
            else:
                found = getattr(read_with({parameter.name: blank}), parameter.attribute)
                assert found == parameter.default, (where, parameter.name, blank)


def test_a_misspelt_name_is_never_passed_over():
    for where, parameter, read_with in places():
        with pytest.raises(InvalidInput, match="has no parameter") as raised:
            read_with({f"{parameter.name}q": "true"})
        assert f", write {parameter.name}." in raised.value.hint, where


def test_the_error_names_only_what_that_action_takes():
    for action in all_actions():
        with pytest.raises(InvalidInput) as raised:
            read(action, {"systen": "DEV"})
        named = raised.value.message.partition("It takes: ")[2].rstrip(".").split(", ")
        own = {action.tool.selector, *(p.name for p in action.parameters), "system", "page"}
        assert sorted(named) == sorted(own - {""})


def test_what_clients_add_changes_no_call():
    for action in all_actions():
        added = {k: v for k, v in (N8N | OTHER_CLIENTS).items() if k not in action.example}
        if "action" not in example_arguments(action):
            added["action"] = "sendMessage"
        assert read(action, added) == read(action, {})
        given = catalog().select(action.tool.name, example_arguments(action) | added)[1]
        assert catalog().remark(action, given) == ""


def test_any_other_key_fails_only_a_call_that_can_do_harm():
    for action in all_actions():
        arguments = example_arguments(action) | {"guid": "CED78EA9"}
        with pytest.raises(InvalidInput, match="no parameter 'guid'"):
            catalog().select(action.tool.name, arguments, strict=True)
        if action.can_harm():
            with pytest.raises(InvalidInput, match="no parameter 'guid'"):
                catalog().select(action.tool.name, arguments)
        else:
            given = catalog().select(action.tool.name, arguments)[1]
            assert "does not take them: guid. It takes: " in catalog().remark(action, given)


@pytest.mark.parametrize("key", ["dryRun", "dry_run", "dry-run", "dryRn", "simulate"])
@pytest.mark.usefixtures("_unchecked")
def test_a_trial_never_runs_for_real(key):
    for action in (each for each in all_actions() if each.can_harm()):
        if "dryRun" in {p.name for p in action.parameters} and key in {"dryRun", "dry_run"}:
            assert read(action, {"dryRun": None, key: "true"}).dry_run is True
        else:
            with pytest.raises(InvalidInput, match=r"no parameter|does not take dryRun"):
                read(action, {key: True})


def test_a_field_of_another_action_is_ignored_with_a_remark():
    for action in (each for each in all_actions() if not each.destructive):
        own = _coerce.names_of(action.parameters)
        others = {
            p.name: sample(p.type) or True
            for other in all_actions()
            for p in (other.parameters if other.tool is action.tool else ())
            if p.name not in {action.tool.selector, "action", "dryRun"}
            and p.name.replace("_", "").lower() not in own
        }
        assert read(action, others) == read(action, {})
        given = catalog().select(action.tool.name, example_arguments(action) | others)[1]
        assert sorted(catalog().unused(action, given)) == sorted(others), action.id


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("SAPRead", {"type": "class", "object": "ZCL_ORDER"}, "For object, write name."),
        ("SAPRead", {"type": "CLAS", "class_name": "ZCL_ORDER"}, "For class_name, write name."),
        ("SAPRead", ORDER | {"outputFile": "a.abap"}, "For outputFile, write toFile."),
        ("SAPSync", {"action": "clone_package", "targetPackage": "$A"}, "write target."),
        ("SAPRead", ORDER | {"firstLine": 3}, "For firstLine, write startLine."),
        ("SAPRead", ORDER | {"client": "200"}, "For client, write system."),
        ("SAPRead", {"object_type": "CLAS", "name": "ZCL_ORDER"}, "objectType (write type)"),
        ("SAPRead", {"type": "SYSTEM", "includeComponents": True}, "type=COMPONENTS"),
        ("SAPWrite", {"action": "delete", "object_type": "CLAS"}, "For object_type, write type."),
        ("SAPWrite", ORDER | {"action": "unlock", "lockHandle": "A1"}, "keeps the lock"),
        ("SAPActivate", {"objects": [{"object": "ZCL_ORDER"}]}, "For object, write name."),
        ("SAPTransport", {"action": "get", "transport": "DEVK900001"}, "transport, write id."),
        ("SAPDiagnose", {"action": "dumps", "dumpId": "1"}, "For dumpId, write id."),
        ("SAPDiagnose", ORDER | {"action": "atc", "checkVariant": "A"}, "write variant."),
        ("SAPSync", {"mode": "status", "folder": "a"}, "For mode, write action."),
        ("SAPSync", {"action": "status", "dir": "a"}, "For dir, write folder."),
        (
            "SearchSource",
            {"pattern": "a", "package": "ZSHOP"},
            "query. For package, write packages.",
        ),
    ],
)
async def test_another_servers_name_gets_ours(call, sim, tool, arguments, advice):
    reply = await call(tool, **arguments)
    assert (reply.ok, sim.requests) == (False, [])
    assert advice in reply.text


async def test_each_type_code_that_a_search_prints_can_be_read(call):
    hits = json.loads((await call("SAPSearch", query="Z*", maxResults=500)).text)
    by_code = {hit["objectType"]: hit["objectName"] for hit in hits}
    assert len(by_code) > 12
    for code, name in by_code.items():
        reply = await call("SAPRead", type=code.lower(), name=name)
        assert reply.ok, reply.text


def test_a_type_code_picks_the_same_action_as_its_name():
    for row in TYPES:
        aliases = (
            row.aliases if row.content is Content.DOCUMENT else ()
        )  # Else they give the source.
        names = (row.name, row.name.lower(), row.code, *aliases)
        assert len({catalog().action(READ, name).id for name in names}) == 1, row.code
