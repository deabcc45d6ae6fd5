"""The layout of adt_mcp.actions."""

import pkgutil
from collections import defaultdict
from importlib import import_module

from adt_mcp import actions
from adt_mcp._dispatch.catalog import all_actions
from adt_mcp.declare import actions_in

PREFIX = "adt_mcp.actions."


def test_each_module_that_declares_an_action_is_listed_once():
    names = [found.name for found in pkgutil.walk_packages(actions.__path__, PREFIX)]
    declaring = [name.removeprefix(PREFIX) for name in names if actions_in(import_module(name))]
    assert sorted(actions.MODULES) == sorted(declaring)


def test_a_tool_has_one_file_or_folder():
    homes = defaultdict(set)
    for action in all_actions():
        homes[action.tool.name].add(action.cls.__module__.removeprefix(PREFIX).partition(".")[0])
    assert {tool: found for tool, found in homes.items() if len(found) > 1} == {}
