"""The SDK can be learnt from an editor: its types can be imported, and its calls are described."""

import ast
import asyncio
import builtins
import inspect
import pkgutil
import pydoc
import re
import textwrap
import typing
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import attrs
import pytest

import adt_core
from adt_core import Client, errors, services

FEATURES = sorted(found.name for found in pkgutil.iter_modules(services.__path__))
SOURCE = Path(adt_core.__file__).parent


def exports(feature):
    module = import_module(f"adt_core.services.{feature}")
    return {name: getattr(module, name) for name in module.__all__}


def calls(feature):
    """The functions that a feature exports, and the methods of its service."""
    for name, value in exports(feature).items():
        if not getattr(value, "__module__", "").startswith(f"adt_core.services.{feature}"):
            continue
        if inspect.isfunction(value):
            yield name, value
        elif inspect.isclass(value) and not attrs.has(value):
            for method, function in inspect.getmembers(value, inspect.isfunction):
                if not method.startswith("_") and function.__module__.startswith("adt_core"):
                    yield f"{name}.{method}", function


def hints(owner, feature):
    return typing.get_type_hints(owner, localns={"Client": Client, **exports(feature)})


def can_fail(call):
    """Whether its body raises, or waits for something that may."""
    body = ast.walk(ast.parse(textwrap.dedent(inspect.getsource(call))))
    return any(isinstance(n, ast.Raise | ast.Await | ast.AsyncWith | ast.AsyncFor) for n in body)


def classes_in(hint):
    if isinstance(hint, list):
        return {found for each in hint for found in classes_in(each)}
    if origin := typing.get_origin(hint):
        return classes_in([origin, *typing.get_args(hint)])
    return {hint} if inspect.isclass(hint) and hint.__module__.startswith("adt_core") else set()


@pytest.mark.parametrize("feature", FEATURES)
def test_each_type_in_a_signature_is_exported(feature):
    used = classes_in([h for _, call in calls(feature) for h in hints(call, feature).values()])
    missing = used - {Client} - set(filter(inspect.isclass, exports(feature).values()))
    assert [each for each in missing if each.__module__ != "adt_core.errors"] == []


@pytest.mark.parametrize("feature", FEATURES)
def test_each_call_describes_its_arguments_result_and_errors(feature):
    gaps = []
    for name, call in calls(feature):
        text, signature = inspect.getdoc(call) or "", inspect.signature(call)
        wanted = [rf"^ +\**{each}: " for each in signature.parameters if each != "self"]
        if signature.return_annotation is not None:
            wanted.append("^(Returns|Yields):")
        if can_fail(call):
            wanted.append("^Raises:")
        gaps += [(name, each) for each in wanted if not re.search(each, text, re.MULTILINE)]
    assert gaps == []


@pytest.mark.parametrize("feature", FEATURES)
def test_each_entry_under_raises_names_an_error_that_can_be_imported(feature):
    known = vars(builtins) | vars(asyncio) | vars(errors) | exports(feature)
    names = {k for k, v in known.items() if inspect.isclass(v) and issubclass(v, BaseException)}
    strays = [
        (name, entry)
        for name, call in calls(feature)
        for section in re.findall(r"^Raises:\n((?: .*\n?)+)", inspect.getdoc(call), re.MULTILINE)
        for entry in re.findall(r"^ {4}(\S.*)", section, re.MULTILINE)
        if entry.partition(": ")[0] not in names
    ]
    assert strays == []


@pytest.mark.parametrize(
    "path", sorted(SOURCE.glob("services/*/**/__init__.py")), ids=lambda path: path.parent.name
)
def test_a_features_init_only_exports(path):
    kinds = {type(node) for node in ast.parse(path.read_bytes()).body}
    assert kinds <= {ast.Expr, ast.ImportFrom, ast.Assign}


@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_is_imported_only_through_its_init(feature):
    inner = re.compile(rf"adt_core\.services\.{feature}(\.| import (\(\s*)?)_")
    others = (
        path for path in SOURCE.rglob("*.py") if SOURCE / "services" / feature not in path.parents
    )
    assert [path.name for path in others if inner.search(path.read_text("utf-8"))] == []


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path in SOURCE.rglob("*.py"):
        for name in re.findall(r"^class ([A-Z]\w*)", path.read_text("utf-8"), re.MULTILINE):
            homes[name].append(str(path.relative_to(SOURCE)))
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_help_shows_the_services():
    text = pydoc.plain(pydoc.render_doc(Client))
    unlisted = [name for name in FEATURES if not re.search(rf"^[ |]+{name}\b", text, re.MULTILINE)]
    assert unlisted == ["audit", "compare"]  # These span systems, and belong to no client.
