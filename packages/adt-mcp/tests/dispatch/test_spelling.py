"""The SDK's advice names what the caller of a tool can type."""

import re
from pathlib import Path
from typing import get_args

import pytest

import adt_core
from adt_mcp._dispatch.catalog import all_actions
from adt_mcp._dispatch.spelling import SPELLING

TOOLS = {
    "admin": "SAPManage",
    "atc": "SAPDiagnose SAPTransport",
    "changes": "SAPWrite",
    "compare": "SAPCompare",
    "data": "SAPQuery",
    "documents": "SAPRead",
    "dumps": "SAPDiagnose",
    "git": "SAPGit",
    "lint": "SAPLint",
    "logs": "SAPDiagnose",
    "objects": "SAPWrite SAPRead SAPDiagnose",
    "odata": "SAPDiagnose",
    "rap": "SAPWrite SAPActivate",
    "refactor": "SAPRefactor",
    "revisions": "SAPRead",
    "search": "SAPSearch SearchSource",
    "transports": "SAPTransport",
}
"""The tools that front each service."""


def test_all_that_the_sdk_advises_has_a_spelling():
    pattern = re.compile(r"""(?:spelled\(|type_argument[^"\n]*)["']([\w.]+)["']""")
    files = Path(adt_core.__file__).parent.rglob("*.py")
    assert {path for file in files for path in pattern.findall(file.read_text("utf-8"))} == set(
        SPELLING
    )


@pytest.mark.parametrize(("path", "text"), SPELLING.items())
def test_each_spelling_is_a_tool_an_action_or_a_parameter(path, text):
    tools = TOOLS[path.partition(".")[0]].split()
    known = {
        name
        for action in all_actions()
        if action.tool.name in tools
        for name in (
            action.tool.name,
            action.name,
            f"{action.tool.name} {action.tool.selector}={action.name}",
            *(parameter.name for parameter in action.parameters),
            *(
                f"{action.tool.name} {p.name}={x}"
                for p in action.parameters
                for x in get_args(p.type)
            ),
        )
    }
    assert text.removesuffix("={}") in known


async def test_following_a_hint_works(call, sim):
    sim.add("PROG", "ZA", "REPORT za.")
    sim.script_syntax_error("unknown_field", "Unknown")
    change = {"action": "update", "type": "PROG", "name": "ZA"}
    change["source"] = "REPORT za.\nWRITE unknown_field."
    assert "set checkBeforeWrite=false." in (await call("SAPWrite", **change)).text
    assert (await call("SAPWrite", **change, checkBeforeWrite=False)).ok
