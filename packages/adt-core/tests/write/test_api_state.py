"""Setting the release state of an API."""

import json

import pytest

from adt_core import Decision, ObjectRef, Policy, errors
from adt_core.ops import api_release
from adt_core.wire.http import Response

API = ("CLAS", "ZCL_API")


@pytest.fixture(autouse=True)
def api(sim):
    sim.add(*API, "CLASS zcl_api DEFINITION.\nENDCLASS.")


async def state(sap):
    (found,) = (await sap.documents.api_state(*API)).contracts
    return found.state, found.use_in_cloud, found.use_in_key_user_apps


def test_the_request_follows_from_a_recorded_document(captures):
    def reply(name):
        return Response(200, {}, (captures / f"objects/api-release-{name}.xml").read_bytes())

    ref, part = ObjectRef("CLAS", "ZCL_ARC1_APIFIX"), api_release.part_of("c1")
    stored = api_release.read(ref, part).finish(reply("unreleased"))
    text = api_release.changed(ref, part, stored, "released", {})
    assert json.loads(text) == {"state": "RELEASED", "useInCloud": True, "useInKeyUserApps": False}
    request = api_release.write(ref, part, stored, text, "DEVK900001").request
    assert request.path.endswith("/%2Fsap%2Fbc%2Fadt%2Foo%2Fclasses%2Fzcl_arc1_apifix/c1")
    assert dict(request.query) == {"request": "DEVK900001"}
    (said,) = api_release.validate(ref, part, stored, text).finish(reply("validation"))
    assert (said.severity, said.text) == ("info", "Changes are valid.")
    with pytest.raises(errors.InvalidInput, match=r"no contract C0\. It has: C1, C4"):
        api_release.read(ref, api_release.part_of("C0")).finish(reply("unreleased"))

    assigned = stored.body.replace(
        b"<ars:ApiCatalogs/>", b'<ars:ApiCatalogs><a b="c"/></ars:ApiCatalogs>'
    )
    with pytest.raises(errors.Unsupported, match="API catalogs"):
        api_release.write(ref, part, type(stored)("", body=assigned), text, None)


async def test_a_release_is_reviewed_made_without_a_lock_and_undone(connect, sim):
    asked = []

    async def reviewer(proposal):
        asked.append(proposal)
        return Decision([1])

    sap = connect(language="DE").reviewed_by(reviewer)
    made = await sap.documents.set_api_state("zcl_api")
    assert (made.ok, made.is_active, await state(sap)) == (True, True, ("RELEASED", True, False))
    assert [item.destructive for item in asked[0].items] == [True]
    assert "goes live" in asked[0].details[0]
    assert not (await sap.documents.set_api_state(*API)).written

    assert (await sap.changes.undo(made.journal_id)).ok
    assert ((await state(sap))[0], len(asked)) == ("NOT_RELEASED", 2)
    assert not any(request.query.get("_action") == "LOCK" for request in sim.requests)


async def test_what_sap_does_not_allow_is_not_sent(sap, sim):
    with pytest.raises(errors.InvalidInput, match="from NOT_RELEASED to DEPRECATED"):
        await sap.documents.set_api_state(*API, state="deprecated")
    with pytest.raises(errors.CheckFailed, match="one visibility"):
        await sap.documents.set_api_state(*API, use_in_cloud=False)
    assert (await sap.documents.set_api_state(*API, dry_run=True)).dry_run
    sim.set_api_state(*API, "DEPRECATED", successor="ZCL_NEW")
    with pytest.raises(errors.Unsupported, match="successors"):
        await sap.documents.set_api_state(*API)
    assert not any(request.method == "PUT" for request in sim.requests)


async def test_an_undo_keeps_a_later_state(sap, sim):
    made = await sap.documents.set_api_state(*API)
    sim.set_api_state(*API, "DEPRECATED")
    with pytest.raises(errors.Conflict):
        await sap.changes.undo(made.journal_id)


async def test_an_ignored_change_is_no_success(sap, sim):
    sim.on("PUT", "*/apireleases/*").status(200, "")
    assert "unchanged" in (await sap.documents.set_api_state(*API)).problem


async def test_a_set_with_source_and_state_is_undone_as_one(sap, sim):
    joined = sap.in_change_set("api")
    await joined.objects.replace(*API, [("DEFINITION", "DEFINITION PUBLIC")], activate=True)
    await joined.documents.set_api_state(*API, use_in_key_user_apps=True)
    assert await state(sap) == ("RELEASED", True, True)
    assert (await sap.changes.undo(change_set="api", activate=True)).ok
    assert (await state(sap))[0] == "NOT_RELEASED"
    assert "PUBLIC" not in sim.source(*API, "active")
    await sap.documents.set_api_state(*API)
    assert await state(sap) == ("RELEASED", True, False)


async def test_the_policy_and_the_transport_apply(connect, sim):
    sim.add_package("ZAPI", transportable=True)
    sim.add(*API, "CLASS zcl_api DEFINITION.\nENDCLASS.", "ZAPI")
    number = sim.add_transport("API")
    with pytest.raises(errors.Refused):
        await connect(Policy(allow_writes=True)).documents.set_api_state(*API, transport=number)
    made = await connect().documents.set_api_state(*API, transport=number)
    assert (made.ok, made.transport) == (True, number)
