"""SAPRequest as a model uses it."""

import json

CLASS = "/sap/bc/adt/oo/classes/zcl_order"


async def test_a_read_with_unused_parameters(call):
    unused = {"method": "", "query": {}, "headers": "", "body": "", "parts": [{"path": ""}]}
    reply = await call("SAPRequest", path=f"{CLASS}/source/main", **unused)
    assert reply.ok
    assert reply.text.startswith("HTTP 200\n")
    assert "CLASS zcl_order DEFINITION" in reply.text


async def test_a_refusal_fails_the_call_and_shows_a_bounded_body(sim, call):
    sim.on("GET", CLASS).status(500, body="x" * 50_000)
    reply = await call("SAPRequest", path=CLASS)
    assert not reply.ok
    assert "cut to 4,000 of its 50,000" in reply.text
    assert len(reply.text) < 5000


async def test_one_failed_part_fails_the_batch(call):
    reply = await call("SAPRequest", parts=[{"path": CLASS}, {"path": f"{CLASS}_none"}])
    assert not reply.ok
    assert [part["status"] for part in reply.data] == [200, 404]
    assert "in each part" in (await call("SAPRequest", path=CLASS, parts=[{"path": CLASS}])).text


async def test_a_token_confirms_only_its_own_request(sim, make_app):
    app = make_app(review="destructive")
    arguments = {"method": "POST", "path": "/sap/bc/adt/niche", "body": "a"}
    answer = {"reviewToken": (await app.call("SAPRequest", arguments)).data.token, "accept": [1]}
    await app.call("SAPRequest", arguments | answer | {"body": "b"})
    await app.call("SAPRequest", arguments | answer)
    assert [request.body for request in sim.requests if request.method == "POST"] == [b"a"]


async def test_the_listing_is_small(make_app):
    [tool] = [tool for tool in make_app().tools() if tool["name"] == "SAPRequest"]
    assert len(json.dumps(tool, separators=(",", ":"))) <= 600
