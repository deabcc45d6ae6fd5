"""SAPTransport list on a system that hides modifiable requests."""

import pytest

from adt_core import Policy


@pytest.mark.parametrize("sim", [{"release": "cloud"}], indirect=True)
async def test_a_list_that_cannot_be_confirmed_says_so(sim, make_app):
    sim.script_hidden_requests()
    reply = await make_app(Policy()).call("SAPTransport", {"action": "list"})
    assert reply.text.startswith("0 request(s). This list may be incomplete")


async def test_the_table_is_read_where_that_is_allowed(sim, make_app):
    sim.script_hidden_requests()
    sim.on("GET", "*/system/components").status(200, "<feed/>")  # An unknown release.
    reply = await make_app(Policy(allow_data_preview=True)).call("SAPTransport", {"action": "list"})
    assert reply.text.startswith("1 request(s).\nDEVK900001")
