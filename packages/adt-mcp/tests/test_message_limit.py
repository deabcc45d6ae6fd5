"""A message over the limit is answered, and those around it are served."""

import io

import pytest

from adt_mcp import stdio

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
