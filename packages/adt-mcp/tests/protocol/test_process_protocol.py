"""Listing, jobs, progress and the commands, through the real process."""

import asyncio
import json
import sys

import mcp
import pytest

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}


async def test_what_is_not_permitted_is_neither_listed_nor_run(start_server, sim, audit_lines):
    server = await start_server(SAP_READ_ONLY="true")
    tools = await server.tools()
    assert "SAPRead" in tools
    assert not {"SAPWrite", "SAPActivate"} & set(tools)
    answer = await server.call("SAPWrite", action="delete", **ORDER)
    assert not answer.ok
    assert "SAP_READ_ONLY" in answer.text
    assert sim.requests == []
    assert audit_lines()[0]["tool"] == "SAPWrite.delete"


async def test_without_configuration_it_starts_and_says_what_it_tried(start_server):
    answer = await (await start_server(SAP_URL="")).call("SAPRead", **ORDER)
    assert not answer.ok
    assert "SAP_URL and" in answer.text
    assert "config.toml" in answer.text


async def test_a_slow_call_becomes_a_job_that_starts_once(start_server, sim):
    server, proceed = await start_server(ADT_MCP_JOB_AFTER="1.5"), asyncio.Event()
    while "goes on as job" in (await server.call("SAPRead", **ORDER)).text:
        pass  # On a busy machine the first call is slow too.
    sim.on("POST", "*/activation", times=None).call(proceed.wait)
    for _ in range(2):
        assert "goes on as job j" in (await server.call("SAPActivate", **ORDER)).text
    [job] = json.loads((await server.call("SAPManage", action="job")).text)
    proceed.set()
    assert (await server.call("SAPManage", action="job", id=job)).text.startswith("Activated.")
    paths = [request.path for request in sim.requests]
    assert paths.count("/sap/bc/adt/activation") == 1
    assert "Activating CLAS ZCL_ORDER" in [n["params"]["message"] for n in server.notifications]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_official_client_works_on_the_demo(mode, environment):
    command = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "adt_mcp", "--demo"], env=environment
    )
    async with mcp.Client(command, mode=mode) as client:
        read = (await client.list_tools()).tools[0]
        result = await client.call_tool("SAPRead", ORDER | {"system": "qas"})
    assert read.input_schema["properties"]["system"]["enum"] == ["DEV", "QAS", "PRD"]
    assert "CLASS zcl_order DEFINITION" in result.content[0].text


async def test_the_tour_merges_a_concurrent_edit(run_command):
    code, output = await run_command("tour", COLUMNS="60")
    assert code == 0
    assert [x for x in output.splitlines() if x.endswith(" ") or len(x) > 60] == []
    assert '"/sap/bc/adt/oo/classes/zcl_order"' in output
    assert "Deleted PROG ZORDER_RESET" in output
    assert "Merged with this change" in output
    assert "0 locks, 0 stateful sessions" in output


async def test_call_reads_files_prints_json_and_exits_by_the_verdict(run_command, sim, tmp_path):
    file = tmp_path / "new report.abap"
    file.write_bytes(b"\xef\xbb\xbfREPORT znew.\r\nWRITE 'a=b'.\r\n\r\n")
    target = ("type=PROG", "name=ZNEW", f"source:={file}")
    code, output = await run_command("call", "SAPWrite", "--json", "action=create", *target)
    assert (code, json.loads(output)["data"]["ref"]["type"]) == (0, "PROG/P")
    assert sim.source("PROG", "ZNEW") == "REPORT znew.\nWRITE 'a=b'."

    file.write_text("REPORT znew.\nIF 1 = 1.")
    code, output = await run_command("call", "SAPDiagnose", "action=syntax", *target)
    assert (code, output.splitlines()[0]) == (1, "Syntax check: 1 error(s)")
    assert sim.sessions == []


@pytest.mark.parametrize("sim", [{"release": "750"}], indirect=True)
async def test_doctor_names_cause_and_cure(run_command, sim):
    code, output = await run_command("doctor")
    assert code == 0
    for finding in ("SAP_BASIS 750", "No batch endpoint", "TABL/DT", "abapfs_extensions"):
        assert finding in output

    code, output = await run_command("--validate-config", "--verbose", SAP_PASSWORD="s3cr3t-wrong")
    assert (code, sim.failed_logons) == (2, 1)
    assert "password from SAP_PASSWORD" in output
    assert "s3cr3t" not in output
