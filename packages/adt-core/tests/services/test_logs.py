"""Application logs, the authorization trace and system messages."""

import pytest

from adt_core import Policy, errors


async def test_an_application_log(sap, connect, sim):
    sim.add_application_log("ZOTHER", [], user="ANNA")
    number = sim.add_application_log("ZSHOP", [("S", "Begun"), ("E", "No <price>"), ("W", "Late")])
    listed = await sap.logs.application_logs(limit=1, since="20200101")
    assert ([x.number for x in listed.entries], listed.truncated) == ([number], True)
    assert [x.user for x in (await sap.logs.application_logs(object="zo*")).entries] == ["ANNA"]
    log = await sap.logs.application_log("2", limit=1, offset=1)
    assert ([x.text for x in log.messages], log.total, log.truncated) == (["No <price>"], 3, True)
    log = await sap.logs.application_log(number, only_failures=True)
    assert [x.type for x in log.messages] == ["E"]
    with pytest.raises(errors.NotFound, match="does not prove"):
        await sap.logs.application_log("3")
    with pytest.raises(errors.InvalidInput):
        await sap.logs.application_log("1' or '1")
    for closed in (Policy(), Policy(allow_data_preview=True, blocked_tables="BALDAT")):
        with pytest.raises(errors.Refused):
            await connect(closed).logs.application_log(number)
    sim.unregister_log_service()
    with pytest.raises(errors.Unsupported, match="SLG1"):
        await sap.logs.application_log(number)


async def test_the_authorization_trace(sap, sim):
    table = {"username": "ANNA", "object": "S_TABU_NAM", "field1": "03", "field2": "T000"}
    sim.add_rows(
        "SUAUTHVALTRC",
        [
            table | {"rc": 4, "firstcall": 20260102030405, "abapprog": "ZX", "abapline": 7},
            {"username": "ANNA", "object": "Z_OWN", "field0": "X", "firstcall": 20260202000000},
        ],
    )
    newest = await sap.logs.authorization_trace(user="anna", limit=1)
    assert ([x.fields for x in newest.entries], newest.truncated) == ([{"FIELD0": "X"}], True)
    [failed] = (await sap.logs.authorization_trace(only_failures=True)).entries
    assert (failed.fields, failed.result, failed.line) == ({"ACTVT": "03", "TABLE": "T000"}, 4, 7)
    assert failed.first_seen.isoformat() == "2026-01-02T03:04:05+00:00"
    assert (await sap.logs.authorization_trace(object="' OR '")).entries == ()


async def test_system_messages(sap, sim):
    sim.add_system_message("Down at <18:00> & later")
    [message] = (await sap.logs.system_messages()).entries
    assert (message.text, message.author) == ("Down at <18:00> & later", "ADMIN")
    assert (await sap.logs.system_messages(user="ANNA")).entries == ()


@pytest.mark.parametrize("user", ["A),equals(x", "A)", "A*"])
async def test_a_user_cannot_change_the_query(sap, sim, user):
    with pytest.raises(errors.InvalidInput):
        await sap.logs.gateway_errors(user=user)
    assert sim.requests == []
