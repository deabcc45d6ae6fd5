"""A message or a list over its limit is refused without being read."""

import io

import pytest

from adt_mcp._protocol import stdio

PARAMS = '"params": {"id": 9, "source": "%s", "id": 9}' % ("x" * 5000)


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        (f'"jsonrpc": "2.0", "id": 7, {PARAMS}', 7),
        (f'"method":"tools/call",{PARAMS},"id":"a-1","jsonrpc":"2.0"', "a-1"),
        (f'"method": "notifications/x", {PARAMS}', None),
    ],
)
async def test_the_id_is_found_at_either_end(monkeypatch, members, expected):
    async def refuse(request_id):
        refused.append(request_id)

    monkeypatch.setattr(stdio, "MAX_MESSAGE", 2000)
    wire, refused = io.BytesIO(f"one\n{{{members}}}\r\ntwo".encode()), []
    assert [line async for line in stdio.messages(wire, refuse)] == ["one\n", "two"]
    assert refused == [expected]


async def test_the_process_names_the_limit_and_goes_on(server):
    arguments = {"action": "update", "source": "x" * stdio.MAX_MESSAGE}
    _, answer = server.begin("tools/call", {"name": "SAPWrite", "arguments": arguments})
    assert "64 MiB" in (await answer)["error"]["message"]
    assert (await server.call("SAPRead", type="CLAS", name="ZCL_ORDER")).ok


@pytest.mark.parametrize(
    ("tool", "action", "name", "limit"),
    [
        ("SAPActivate", "activate", "objects", 500),
        ("SAPWrite", "batch_create", "objects", 500),
        ("SAPQuery", "batch", "queries", 200),
    ],
)
async def test_items_are_counted_before_they_are_read(call, tool, action, name, limit):
    assert "[0]" in (await call(tool, action=action, **{name: [1] * limit})).text
    reply = await call(tool, action=action, **{name: [1] * (limit + 1)})
    assert f"over the limit of {limit}" in reply.text
