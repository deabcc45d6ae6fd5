"""What other clients ask of the simulator's workbench."""

MODULE = "functions/groups/zorder_api/fmodules/z_remote"
STATEFUL = {"X-sap-adt-sessiontype": "stateful"}
MODULE_TYPE = {"Content-Type": "application/vnd.sap.adt.functions.fmodules.v3+xml"}


async def test_the_reporters_name_what_they_check(wire):
    text = (await wire.get("checkruns/reporters")).text
    assert 'chkrun:name="abapCheckRun"' in text
    assert "<chkrun:supportedType>CLAS*<" in text


async def test_a_module_becomes_remote_by_a_put_of_its_metadata(wire):
    wire.sim.add("FUNC", "Z_REMOTE", "FUNCTION z_remote.\nENDFUNCTION.", group="ZORDER_API")
    body = (await wire.get(MODULE)).text.replace('Type="normal"', 'Type="rfc"')
    headers = STATEFUL | MODULE_TYPE
    assert (await wire.send("PUT", f"{MODULE}?lockHandle=NONE", body, headers)).status == 423
    uri = f"{MODULE}?lockHandle={await wire.lock(MODULE)}"
    assert (await wire.send("PUT", uri, body, headers)).status == 200
    assert 'fmodule:processingType="rfc"' in (await wire.get(MODULE)).text


async def test_a_group_sent_without_its_changed_include_stays_inactive_in_silence(wire):
    anybody = wire.sim.as_user(wire.sim.user)
    anybody.edit("FUGR", "ZORDER_API", lambda text: f"{text}\n* more", activate=False)
    anybody.edit("INCL", "LZORDER_APITOP", lambda text: f"{text}\n* more", activate=False)
    assert "LZORDER_APITOP" in (await wire.activate("functions/groups/zorder_api")).text
    reply = await wire.activate("functions/groups/zorder_api", preaudit="false")
    assert ('activationExecuted="false"' in reply.text, "<msg" in reply.text) == (True, False)
    assert not wire.sim.is_active("FUGR", "ZORDER_API")


async def test_a_package_needs_no_activation(wire):
    assert (await wire.activate("packages/zshop")).status == 200


async def test_the_inactive_list_is_nested_unless_plain_xml_is_asked_for(wire):
    assert "ioc:inactiveObjects" in (await wire.get("activation/inactiveobjects")).text
