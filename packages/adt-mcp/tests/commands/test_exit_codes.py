"""A pipeline can tell a failed verdict from a wrong call, and both from a system that is away."""

import socket

import pytest

from adt_mcp import cli
from adt_mcp._commands import call, doctor
from adt_testkit import cli as testkit

ORDER = "type=CLAS name=ZCL_ORDER"
GATE = "SAPTransport action=gate id=DEVK900001"


@pytest.fixture
def run(environment, monkeypatch):
    """Runs `call` or `doctor` in this process, and gives the exit code."""
    monkeypatch.setattr(call, "on_stop_signal", lambda _stop: None)

    async def run(line, **variables):
        for name, value in (environment | variables).items():
            monkeypatch.setenv(name, value)
        options = cli.parser().parse_args(line.split())
        vars(options).update(demo=False, config=None)
        return await {"call": call, "doctor": doctor}[options.command].run(options)

    return run


@pytest.fixture
def nowhere():
    """The address of a port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.mark.parametrize(
    ("line", "variables", "code"),
    [
        (f"SAPRead {ORDER}", {}, 0),
        ("SAPDiagnose action=syntax type=PROG name=ZORDER_REPORT source=IF", {}, 1),
        (f"SAPWrite action=delete {ORDER}", {}, 1),  # It needs a review.
        ("SAPFly", {}, 2),
        (f"SAPRead {ORDER} colour=red", {}, 2),
        ("SAPDiagnose action=unittest type=CLAS name=ZCL_NONE", {}, 2),
        ("SAPQuery sql=ZORDERS", {}, 2),
        (f"SAPRead {ORDER}", {"SAP_PASSWORD": "wrong"}, 2),
        (f"SAPRead {ORDER}", {"SAP_CLIENT": "one"}, 2),
    ],
)
async def test_a_call(run, line, variables, code):
    assert await run(f"call {line}", **variables) == code


@pytest.mark.parametrize(
    "line", ["doctor", f"call SAPRead {ORDER}", "call SAPTransport action=queue id=DEVK900001"]
)
async def test_a_system_that_is_away(run, nowhere, line):
    assert await run(line, SAP_URL=nowhere, SAP_ALLOW_DATA_PREVIEW="true") == 3


@pytest.mark.parametrize("path", ["*", "*/atc/*"])
@pytest.mark.parametrize("fault", ["drop", "gateway"])
async def test_a_verdict_that_an_outage_spoilt(run, sim, capsys, path, fault):
    rule = sim.on("*", path, times=None)
    rule.drop() if fault == "drop" else rule.status(502, "Bad Gateway")
    assert await run(f"call {GATE}") == 3, capsys.readouterr().out


async def test_a_second_try_that_works_is_no_outage(run, sim):
    rule = sim.on("POST", "*/checkruns").drop()
    assert await run("call SAPDiagnose action=syntax type=PROG name=ZORDER_REPORT source=IF") == 1
    assert rule.hits == 1


async def test_the_other_commands(run_command, nowhere):
    assert (await run_command("login", SAP_URL=nowhere, SAP_PASSWORD="", SAP_BEARER_TOKEN="t"))[
        0
    ] == 3


def test_the_conformance_suite(nowhere, monkeypatch):
    monkeypatch.setenv("SAP_URL", nowhere)
    monkeypatch.setenv("SAP_USER", "ME")
    monkeypatch.setenv("SAP_PASSWORD", "x")
    monkeypatch.setenv("SAP_ALLOW_WRITES", "true")
    assert testkit.main(["conformance", "--system", "default", "--package", "$TMP"]) == 3
