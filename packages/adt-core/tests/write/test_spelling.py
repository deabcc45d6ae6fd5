"""A message names an argument as its reader spells it."""

import ast
import inspect
import re
import typing
from importlib import import_module
from pathlib import Path

import pytest

import adt_core
from adt_core import errors
from adt_core._util.spelling import spelled

SOURCE = Path(adt_core.__file__).parent
BROKEN = "REPORT za.\nWRITE unknown_field."
TOOL_WORDS = re.compile(
    r"\bSAP(Read|Write|Search|Diagnose|Sync|Query|Activate|Transport|Manage)\b(?![.\w])"
    r"|\b(?!abapGit|longText|shortText)[a-z]+([A-Z][a-z]+)+\b(?![:=] ?[{#'])|=(true|false)\b"
)


def advised():
    """The path of each `spelled(...)` in the SDK, and the constant value that goes with it."""
    found = set()
    for path in SOURCE.rglob("*.py"):
        text = path.read_text("utf-8")
        found |= set(re.findall(r"""spelled\(["']([\w.]+)["'](?:, "(\w+)")?""", text))
        found |= {(name, "") for name in re.findall(r'type_argument[^"\n]*"([\w.]+)"', text)}
    return sorted(found)


def parameters(function):
    """By name, with those that `**options: Unpack[...]` stands for."""
    found = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            found |= typing.get_type_hints(*typing.get_args(parameter.annotation))
        else:
            found[name] = parameter.annotation
    return found


@pytest.mark.parametrize(("path", "value"), advised())
def test_what_is_advised_can_be_typed(sap, path, value):
    service, *rest = path.split(".")
    owner = getattr(sap, service, None) or import_module(f"adt_core.services.{service}")
    if rest:
        method = getattr(owner, rest[0])
        for argument in rest[1:]:
            annotation = parameters(method)[argument]
            assert not value or repr(value) in str(annotation)


def texts_for_users(path):
    """The text of each `hint=`, and of each error's message."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        is_hint = isinstance(node, ast.keyword) and node.arg == "hint"
        if is_hint or isinstance(node, ast.Raise):
            yield from (
                each.value
                for each in ast.walk(node)
                if isinstance(each, ast.Constant) and " " in str(each.value).strip()
            )


def test_no_message_spells_an_argument_as_a_tool_does():
    """The fields of documents, and the kinds of a debugger's step, are camel case in both."""
    folders = ("_write", "_repository", "_lint", "services")
    found = [
        (path.name, text)
        for folder in folders
        for path in (SOURCE / folder).rglob("*.py")
        for text in texts_for_users(path)
        if TOOL_WORDS.search(re.sub(r"\w+ToLine|SAP_\w+=true", "", text))
    ]
    assert found == []


def test_the_default_is_python():
    assert spelled("objects") == "Client.objects"
    assert spelled("lint.rules") == "lint.rules()"
    assert spelled("data.query.max_rows") == "max_rows"
    assert spelled("objects.update.check", value=False) == "check=False"
    assert spelled("objects.read.version", "auto") == 'version="auto"'


async def test_following_a_hint_works(sap, sim):
    sim.add("PROG", "ZA", "REPORT za.")
    sim.script_syntax_error("unknown_field", "Unknown")
    with pytest.raises(errors.CheckFailed, match=r"set check=False\.$"):
        await sap.objects.update("PROG", "ZA", BROKEN)
    assert (await sap.objects.update("PROG", "ZA", BROKEN, check=False)).written


async def test_a_program_sets_its_spelling_for_a_block_and_quoted_source_stays(sap, sim):
    sim.add("PROG", "ZA", "REPORT za.\n* expected_hash=1 {}")
    names = {"objects.update.expected_hash": "--base {}", "objects.update.check": "--check={}"}
    with adt_core.spelling(names):
        assert spelled("objects.update.check", value=False) == "--check=false"
        assert spelled("data.query.max_rows") == "max_rows"
        with pytest.raises(errors.Conflict, match=r"expected_hash=1 \{\}\n.* --base \w+\.$"):
            await sap.objects.update("PROG", "ZA", "REPORT za.")
    assert spelled("objects.update.check", value=False) == "check=False"
