"""Review with each kind of client, the write tools, and plugins."""

import re
import sys
from pathlib import Path

import mcp
import pytest
from mcp import types

from adt_mcp._protocol.server import build_server

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
DELETE = {"action": "delete", **ORDER}
TWO_HUNKS = {
    "action": "replace",
    **ORDER,
    "edits": [{"old": "A sales order", "new": "An order"}, {"old": "five", "new": "six"}],
}


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_person_decides_hunk_by_hunk(environment, sim, mode):
    questions = []

    async def person(_context, question):
        assert sim.locks == []
        questions.append(question.message)
        if len(questions) == 1:
            sim.as_user("COLLEAGUE").edit(*ORDER.values(), lambda text: text + "\n* meanwhile")
        content = {"accept_1": False, "note_1": "It is a sales order", "accept_2": True}
        return types.ElicitResult(action="accept", content=content)

    command = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "adt_mcp"], env=environment | {"SAP_REVIEW": "always"}
    )
    async with mcp.Client(command, mode=mode, elicitation_callback=person) as client:
        result = await client.call_tool("SAPWrite", TWO_HUNKS)
    assert (result.is_error, len(questions)) == (False, 2)
    assert '+    " Large orders get six percent off.' in questions[0]
    assert "Note: It is a sales order" in result.content[0].text
    for kept in ("A sales order", "six percent", "* meanwhile"):
        assert kept in sim.source(*ORDER.values())


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("action", ["decline", "cancel"])
async def test_a_model_cannot_answer_for_a_person_who_can_be_asked(make_app, sim, mode, action):
    async def person(_context, _question):
        return types.ElicitResult(action=action)

    app = make_app(review="destructive")
    token = (await app.call("SAPWrite", DELETE)).data.token
    async with mcp.Client(build_server(app), mode=mode, elicitation_callback=person) as client:
        result = await client.call_tool("SAPWrite", DELETE | {"reviewToken": token, "accept": [1]})
    assert (result.is_error, sim.exists(*ORDER.values())) == (True, True)


async def test_without_elicitation_a_token_confirms_that_exact_change(server, sim):
    def token_in(answer):
        assert not answer.ok
        return re.search(r"reviewToken=(\w+)", answer.text)[1]

    first = token_in(await server.call("SAPWrite", **DELETE))
    sim.as_user("COLLEAGUE").edit(*ORDER.values(), lambda text: text + "\n* new")
    second = token_in(await server.call("SAPWrite", **DELETE, reviewToken=first, accept=[1]))
    assert sim.exists(*ORDER.values())
    assert (await server.call("SAPWrite", **DELETE, reviewToken=second, accept="[1]")).ok
    assert not sim.exists(*ORDER.values())

    assert "delete CLAS ZCL_ORDER" in (await server.call("SAPWrite", action="history")).text
    assert (await server.call("SAPWrite", action="undo", **ORDER, activate=True)).ok
    assert sim.source(*ORDER.values(), version="active").endswith("* new")

    assert (await server.call("SAPWrite", action="lock", **ORDER)).ok
    assert len(sim.locks) == 1
    assert await server.stop() == 0
    assert (sim.locks, sim.contexts) == ([], [])


async def test_with_review_always_a_token_is_not_enough(make_app, sim):
    token = (await make_app(review="destructive").call("SAPWrite", DELETE)).data.token
    reply = await make_app(review="always").call(
        "SAPWrite", DELETE | {"reviewToken": token, "accept": [1]}
    )
    assert "cannot ask one" in reply.text
    assert sim.exists(*ORDER.values())


async def test_every_change_has_a_dry_run_that_writes_nothing(make_app, sim):
    app, tried = make_app(), []
    await app.call("SAPRead", ORDER)
    for action in app.catalog.offered[app.catalog.tool("SAPWrite")]:
        if action.name not in {"history", "unlock"}:
            assert "dryRun" in [parameter.name for parameter in action.parameters], action.id
            reply = await app.call(
                "SAPWrite", {"action": action.name, **action.example, "dryRun": True}
            )
            tried.append(reply.text.startswith("Dry run"))
    assert sum(tried) >= 9
    assert not any(
        "_action" in request.query or request.method == "PUT" for request in sim.requests
    )


async def test_a_batch_with_fields_files_and_parameters(make_app, sim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("body.abap").write_bytes(b"\xef\xbb\xbf  WRITE iv_a.\r\n")  # noqa: ASYNC240
    parameters = [{"kind": "IMPORTING", "name": "iv_a", "type": "i", "byValue": "true"}]
    objects = [
        {"type": "domain", "name": "ZD", "dataType": "CHAR", "length": "1"},
        {
            "type": "fm",
            "name": "Z_F",
            "group": "ZORDER_API",
            "sourceFile": "body.abap",
            "parameters": parameters,
            "length": 0,
        },
    ]
    app = make_app()
    reply = await app.call("SAPWrite", {"action": "batch_create", "objects": objects})
    assert reply.ok
    assert "value(iv_a) type i.\n  write iv_a." in sim.source("FUNC", "Z_F").lower().replace(
        "\n\n", "\n"
    )
    assert (
        await app.call("SAPWrite", {"action": "undo", "id": reply.text.rpartition("id=")[2]})
    ).ok
    assert not sim.exists("FUNC", "Z_F")


@pytest.fixture
def plugin(examples):
    return examples["sdk.md"][-1]


@pytest.fixture
def install(tmp_path):
    def install(code):
        info = tmp_path / "site" / "stamp-1.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: stamp\nVersion: 1\n")
        (info / "entry_points.txt").write_text("[adt_mcp.plugins]\nstamp = stamp_plugin\n")
        (info.parent / "stamp_plugin.py").write_text(code)
        return {"PYTHONPATH": str(info.parent), "ADT_MCP_PLUGINS": "stamp"}

    return install


async def test_a_plugin_runs_only_if_named_and_under_the_gate(start_server, install, plugin, sim):
    variables = install(plugin)
    unnamed = await start_server(**variables | {"ADT_MCP_PLUGINS": ""})
    assert "has no action 'stamp'" in (await unnamed.call("SAPWrite", action="stamp", **ORDER)).text
    server = await start_server(**variables)
    assert (await server.call("SAPWrite", action="stamp", **ORDER)).ok
    assert sim.source(*ORDER.values()).startswith("* Checked")
    refused = await server.call("SAPWrite", action="stamp", type="CLAS", name="ZCL_SHOP_PRICING")
    assert "SAP_ALLOWED_PACKAGES" in refused.text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"""Put a comment line at the top."""', "", "SAPWrite.stamp has no description"),
        ("needs=Effect.WRITE, ", "", "needs"),
        ('"stamp"', '"update"', "SAPWrite.update is taken"),
    ],
)
async def test_a_faulty_plugin_is_refused_by_name(run_command, install, plugin, old, new, message):
    code, output = await run_command(**install(plugin.replace(old, new)))
    assert (code, "The plugin stamp is refused" in output, message in output) == (2, True, True)
