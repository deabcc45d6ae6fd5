import json

from adt_core import Policy

TOOL, REQUEST = "SAPTransport", "DEVK900001"
PRICING = {"type": "CLAS", "name": "ZCL_SHOP_PRICING"}


async def test_the_listing_is_small_and_follows_the_policy(make_app):
    def listed(app):
        return next(tool for tool in app.tools() if tool["name"] == TOOL)

    assert len(json.dumps(listed(make_app()), separators=(",", ":"))) <= 1440  # 60 for `system`
    actions = listed(make_app(Policy()))["inputSchema"]["properties"]["action"]["enum"]
    assert actions == [
        "list",
        "get",
        "targets",
        "layers",
        "check",
        "history",
        "queue",
        "diff",
        "gate",
    ]


async def test_reading(call):
    listing = await call(TOOL, action="list", user="", status="", maxResults=0)
    assert f"{REQUEST} [DEVELOPER, modifiable, workbench, target QAS] Shop" in listing.text
    assert "  R3TR CLAS ZCL_SHOP_PRICING" in (await call(TOOL, action="get", id=REQUEST)).text
    check = await call(TOOL, action="check", type="PROG", name="ZNEW", package="ZSHOP")
    assert check.data["transportRequired"]
    assert check.data["existingTransports"][0]["id"] == REQUEST
    assert not (await call(TOOL, action="check", type="PROG", name="ZNEW", package="ZNO")).ok
    assert (await call(TOOL, action="history", **PRICING)).data["lockedTransport"] == REQUEST
    assert "+++ active DEVK900001" in (await call(TOOL, action="diff", id=REQUEST)).text
    assert not (await call(TOOL, action="queue", id="DEVK999999")).ok


async def test_a_no_go_fails_the_call(sim, call):
    text = (await call(TOOL, action="gate", id=REQUEST)).text
    assert text.startswith(f"GO for {REQUEST}, but NOT TESTED.")
    assert text.endswith("unit tests: NOT TESTED (its code has no tests)")
    assert not (await call(TOOL, action="gate", id=REQUEST, requireTests=True)).ok
    sim.script_atc("ENDMETHOD", "Too long", 2)
    reply = await call(TOOL, action="gate", id=REQUEST, failOn=0)
    assert not reply.ok
    assert "ATC: FAILED" in reply.text


async def test_the_reasons_that_the_gate_cuts_are_on_the_next_page(sim, call):
    for number in range(25):
        sim.script_atc("ENDMETHOD", f"Fault {number}", 2)
    first = await call(TOOL, action="gate", id=REQUEST)
    assert "Fault 24" not in first.text
    assert "Fault 24" in (await call(TOOL, action="gate", id=REQUEST, page=2)).text


async def test_a_release_waits_for_its_review(make_app):
    app, arguments = make_app(review="destructive"), {"action": "release_recursive", "id": REQUEST}
    proposal = (await app.call(TOOL, arguments, can_ask=True)).proposal
    assert "R3TR CLAS ZCL_SHOP_PRICING" in proposal.items[0].diff
    reply = await app.call(TOOL, arguments | {"reviewToken": proposal.token, "accept": [1]})
    assert f"Released request {REQUEST}" in reply.text
    assert "QAS: in-import-queue" in (await app.call(TOOL, arguments | {"action": "queue"})).text
