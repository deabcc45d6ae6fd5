"""The blocking client as a type checker sees it."""

import inspect
import re
import runpy
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import adt_core
from adt_core import blocking
from adt_core.blocking import _proxy

ROOT = Path(__file__).parents[4]

# A comment gives the error that mypy must report for its line. No other line may have one.
PROGRAM = """
from typing import assert_type

import adt_core
from adt_core import ChangeResult, Decision, Effect, Operation, Proposal, Source, blocking
from adt_core.services import compare, debugger, logon, transports, unit

def accept(proposal: Proposal) -> Decision:
    return Decision()

async def accept_later(proposal: Proposal) -> Decision:
    return Decision()

def use(sap: blocking.Client, operation: Operation[int], report: unit.UnitReport) -> None:
    assert_type(sap.objects.read("CLAS", "ZCL_ORDER", version="active"), Source)
    assert_type(sap.objects.update("PROG", "ZA", "REPORT za.", activate=True), ChangeResult)
    assert_type(sap.objects.read(sap.objects.resolve("CLAS", "ZCL_ORDER")), Source)
    assert_type(sap.run(operation), int)
    assert_type(sap.config, adt_core.SystemConfig)
    assert_type(sap.logon.status(), logon.LogonStatus)
    assert_type(sap.unit.junit(report), str)
    assert_type(sap.limited_to(Effect.READ), blocking.Client)
    assert_type(sap.reviewed_by(accept).reviewed_by(reviewer=accept_later), blocking.Client)
    assert_type(blocking.wrap(compare.package)(sap, sap, "ZSHOP"), compare.Comparison)
    assert_type(blocking.wrap(compare.versions)(sap, "ZCL_ORDER"), compare.Comparison)
    blocking.wrap(transports.queue)([sap], "DEVK900001").stages
    with sap.debugger as session:
        assert_type(session.breakpoints, list[debugger.Breakpoint])
        assert_type(session.step("over"), debugger.Status)

    sap.objects.reed("CLAS", "ZCL_ORDER")  # attr-defined
    sap.object.read("CLAS", "ZCL_ORDER")  # attr-defined
    sap.objects.read("CLAS", "ZCL_ORDER").txet  # attr-defined
    sap.objects.read("CLAS")  # call-overload
    sap.objects.read("CLAS", "ZCL_ORDER", verison="active")  # call-overload
    sap.search.objects(1)  # arg-type
    sap.search.objects()  # call-arg
    sap.objects.replace_method("ZCL_ORDER", "total", "", activte=True)  # call-arg
    sap.objects.replace_method("ZCL_ORDER", "total", "", activate="yes")  # arg-type
    sap.reviewed_by(len)  # arg-type
    blocking.wrap(compare.package)(sap, sap, 1)  # arg-type
    blocking.wrap(transports.queue)([sap], 1)  # arg-type

with blocking.connect("DEV", pool=blocking.wrap(adt_core.Pool())) as client:
    assert_type(client, blocking.Client)
blocking.connect(sistem="DEV")  # call-arg
"""


@pytest.fixture
def generator():
    return runpy.run_path(str(ROOT / "scripts" / "blocking_stub.py"))


def test_the_stub_is_up_to_date(generator):
    written = generator["STUB"].read_text("utf-8")
    assert written == generator["stub"](), "Run `uv run nox -s docs`."


def test_mypy_accepts_right_calls_and_refuses_wrong_ones(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    # With the project's settings, so that the cache of `nox -s lint` serves.
    command = [sys.executable, "-m", "mypy", "--no-error-summary", program]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    found = re.findall(r"^.+?:(\d+): error: .*\[(.+)\]$", done.stdout, re.MULTILINE)
    lines = enumerate(PROGRAM.splitlines(), 1)
    expected = [
        (str(number), line.partition("  # ")[2]) for number, line in lines if "  # " in line
    ]
    assert list(dict.fromkeys(found)) == expected, done.stdout + done.stderr


def test_the_class_in_annotations_is_the_real_one():
    with blocking.connect(adt_core.SystemConfig(url="http://127.0.0.1", bearer_token="x")) as sap:
        assert type(sap) is type(sap.on_behalf()) is blocking.Client


def test_no_call_returns_what_the_stub_would_leave_async():
    """The stub keeps a method's result type, which is wrong for a result that gets a proxy."""

    def classes_in(hint):
        inner = [found for each in typing.get_args(hint) for found in classes_in(each)]
        return [each for each in (typing.get_origin(hint) or hint, *inner) if inspect.isclass(each)]

    client = adt_core.connect(adt_core.SystemConfig(url="http://127.0.0.1", bearer_token="x"))
    owners = [type(getattr(client, name)) for name in dir(client) if not name.startswith("_")]
    results = {
        cls
        for owner in owners
        for name, method in inspect.getmembers(owner, inspect.isfunction)
        if not name.startswith("_")
        for cls in classes_in(inspect.signature(method).return_annotation)
    }
    assert adt_core.Source in results
    assert [cls for cls in results if _proxy.proxy_class(cls)] == []
