"""What a proposal binds, and how long a person's decision lasts."""

import asyncio
import re

import mcp
import pytest
from mcp import types

from adt_core import Decision
from adt_mcp._protocol.server import build_server

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
EDITS = [{"old": "A sales order", "new": "An order"}, {"old": "five", "new": "six"}]
REPLACE = {"action": "replace", **ORDER, "edits": EDITS}
CREATE = {"action": "create", "type": "PROG", "name": "ZX", "source": "REPORT zx."}


@pytest.fixture
def app(make_app):
    app = make_app(review="always")
    app.reviews.url = "http://127.0.0.1/reviews"
    return app


async def asked(app, arguments):
    reply = await app.call("SAPWrite", arguments)
    return app.reviews.find(re.search(r"/reviews/(\w+)", reply.text)[1])


async def decided(app, arguments, accepted, notes=None):
    review = await asked(app, arguments)
    app.reviews.decide(review.id, Decision(accepted, notes or {}))
    return review


@pytest.mark.parametrize(
    ("more", "shown"),
    [
        ({"activate": True}, "Activation: yes"),
        ({"description": "Another"}, "Description of PROG ZX: 'Another'"),
        ({"checkBeforeWrite": False}, "errors do not stop the write"),
    ],
)
async def test_a_call_that_does_more_is_asked_about_again(app, sim, more, shown):
    first = await decided(app, CREATE, [1])
    assert first.proposal.details[:2] == (
        "Activation: no. This call leaves a draft.",
        "Transport: none.",
    )
    reply = await app.call("SAPWrite", CREATE | more)
    assert (reply.ok, shown in reply.text, sim.exists("PROG", "ZX")) == (False, True, False)


async def test_a_repeat_that_only_activates_is_asked_about(app, sim):
    await decided(app, CREATE, [1])
    (await app.call("SAPWrite", CREATE)).delivered()
    activating = CREATE | {"action": "update", "activate": True}
    [item] = (await decided(app, activating, [1])).proposal.items
    assert (str(item), sim.is_active("PROG", "ZX")) == ("1. activate PROG ZX.", False)
    assert (await app.call("SAPWrite", activating)).ok
    assert sim.is_active("PROG", "ZX")


async def test_another_transport_is_asked_about_again(app, sim):
    first, other = (sim.add_transport(text) for text in ("One", "Another"))
    await decided(app, CREATE | {"package": "ZSHOP", "transport": first}, [1])
    again = await asked(app, CREATE | {"package": "ZSHOP", "transport": other})
    assert (again.decision, f"Transport: {other}." in again.proposal.details) == (None, True)


async def test_a_decision_outlasts_a_lock_and_then_counts_once(app, sim):
    original = sim.source(**ORDER)
    review = await decided(app, REPLACE, [1], {2: "It is five."})
    sim.as_user("ANNA").lock(*ORDER.values())
    failed = await app.call("SAPWrite", REPLACE)
    assert (failed.ok, "ANNA" in failed.text, "It is five." in failed.text) == (False, True, True)
    assert "ANNA" in review.failure
    sim.as_user("ANNA").unlock(*ORDER.values())
    replies = await asyncio.gather(*(app.call("SAPWrite", REPLACE) for _ in range(2)))
    [done] = [reply for reply in replies if reply.ok]
    assert (done.text + done.remark).count("It is five.") == 1
    assert sim.source(**ORDER) == original.replace("A sales order", "An order")
    assert review not in app.reviews.all()


async def test_a_decision_outlasts_a_syntax_error(app, sim):
    edits = [  # Unlike the ends of a common block, these are two items.
        {"old": "    DATA(amount) =", "new": "    INTERFACE lif.\n    DATA(amount) ="},
        {"old": "100.\n    ENDIF.", "new": "100.\n    ENDIF.\n    ENDINTERFACE."},
    ]
    change = REPLACE | {"edits": edits}
    review = await decided(app, change, [1], {2: "Leave it open."})
    for _ in range(2):
        failed = await app.call("SAPWrite", change)
        assert (failed.data["error"], "Leave it open." in failed.text) == ("CheckFailed", True)
    assert (review in app.reviews.all(), sim.is_active(**ORDER)) == (True, True)
    app.reviews.decide(review.id, Decision([1, 2]))
    assert (await app.call("SAPWrite", change)).ok


async def test_an_acceptance_is_spent_by_a_write_whose_activation_fails(app, sim):
    broken = CREATE | {"source": "REPORT zx.\nIF a.", "checkBeforeWrite": False, "activate": True}
    await decided(app, broken, [1])
    assert not (await app.call("SAPWrite", broken)).ok
    assert (sim.exists("PROG", "ZX"), app.reviews.all()) == (True, [])


async def test_what_was_declined_is_not_suggested_again(app):
    await decided(app, REPLACE, [1], {2: "It is five."})
    again = await asked(app, REPLACE | {"activate": True})
    assert app.reviews.suggestion(None, again.proposal) == Decision({1}, {2: "It is five."})


async def test_a_form_comes_back_as_it_was_filled_in(make_app, sim):
    forms = []

    async def person(_context, question):
        forms.append(
            {k: v.get("default") for k, v in question.requested_schema["properties"].items()}
        )
        content = {"accept_1": True, "accept_2": False, "note_2": "It is five."}
        return types.ElicitResult(action="accept", content=content)

    sim.as_user("ANNA").lock(*ORDER.values())
    server = build_server(make_app(review="always"))
    async with mcp.Client(server, elicitation_callback=person) as client:
        for _ in range(2):
            result = await client.call_tool("SAPWrite", REPLACE)
            assert (result.is_error, "It is five." in result.content[0].text) == (True, True)
    assert [(f["accept_2"], f["note_2"]) for f in forms] == [(True, None), (False, "It is five.")]


@pytest.mark.parametrize(
    "change",
    [
        {"action": "add_method", "method": "METHODS rebate.", "source": "RETURN."},
        {"action": "delete_method", "method": "total", "overwrite": True},
    ],
)
async def test_declaration_and_body_are_one_item(app, change):
    [item] = (await asked(app, ORDER | change | {"checkBeforeWrite": False})).proposal.items
    assert re.search(r"in \$TMP, method (rebate|total)$", item.subject)
    assert re.search(r"(?s)^[+-] +METHODS .*^[+-] +METHOD ", item.diff, re.MULTILINE)


async def test_each_of_many_hunks_is_decided_alone(app, sim):
    def text(changed):
        lines = (f"WRITE {n}.\nWRITE '{'new' if n in changed else 'old'} {n}'." for n in range(60))
        return "\n".join(["REPORT zx.", *lines])

    await decided(app, CREATE | {"source": text([])}, [1])
    (await app.call("SAPWrite", CREATE | {"source": text([])})).delivered()
    update = CREATE | {"action": "update", "source": text(range(60))}
    assert len((await decided(app, update, [1, 60])).proposal.items) == 60
    assert (await app.call("SAPWrite", update)).ok
    assert sim.source("PROG", "ZX") == text([0, 59])
