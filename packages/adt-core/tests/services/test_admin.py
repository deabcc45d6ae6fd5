import json

import pytest

import adt_core
from adt_core import Decision, ObjectRef, Policy, errors
from adt_core.ops import metadata, packages, system
from adt_core.services.admin import NoteStatus, StartedJob, Unavailable
from adt_core.services.launchpad import NewTile
from adt_core.wire.faults import raise_for_fault
from adt_core.wire.http import Response

XML = {"content-type": "application/xml"}


class Probed:
    """A recorded system. What was not recorded is 404."""

    def __init__(self, folder):
        files = {path.stem: json.loads(path.read_text("utf-8")) for path in folder.glob("*.json")}
        meta = files.pop("meta")
        self.replies = {f["url"]: Response(f["statusCode"], XML, f["body"]) for f in files.values()}
        entry = "<entry><id>{name}</id><title>{release};;;</title></entry>"
        feed = "".join(entry.format(**each) for each in meta["products"])
        listed = "".join(f'<collection href="{path}"/>' for path in meta["discoveryMapKeys"])
        for path, body in {
            "system/components": f"<feed>{feed}</feed>",
            "discovery": f"<service><workspace>{listed}</workspace></service>",
        }.items():
            self.replies[f"/sap/bc/adt/{path}"] = Response(200, {"x-csrf-token": "t"}, body)

    async def send(self, request):
        return self.replies.get(request.path, Response(404))

    async def close(self):
        pass


async def probe(transport):
    config = adt_core.SystemConfig(url="http://127.0.0.1", user="U", password="p")
    async with adt_core.connect(config, transport=transport) as sap:
        found = await sap.admin.probe()
    return found, {name for name, each in found.features.items() if each.available}


@pytest.mark.parametrize(
    ("folder", "release", "available"),
    [
        ("abap-816", "816", "hana rap amdp transport"),
        ("s4-758", "758", "hana rap amdp transport abapGit"),
        ("ecc-750-sp31", "750", ""),
        ("nw-750-sp02", "750", ""),
    ],
)
async def test_features_of_the_probed_systems(captures, folder, release, available):
    recorded = Probed(captures / "probe" / folder)
    found, present = await probe(recorded)
    assert (found.release, found.is_cloud, present) == (release, False, set(available.split()))
    assert found.features["hana"].available is (True if available else None)
    recorded.replies["/sap/bc/adt/discovery"] = Response(200, {"x-csrf-token": "t"}, "<service/>")
    assert ("rap" in (await probe(recorded))[1]) == bool(available)


@pytest.mark.parametrize(
    ("name", "available"),
    [
        ("cloud", "hana rap amdp transport ui5 abapGit"),
        ("onprem-s4hana", "hana rap amdp transport ui5"),
        ("onprem-trial", "hana rap amdp transport ui5"),
        ("onprem-740", "hana ui5"),
    ],
)
async def test_features_from_recorded_discovery(captures, name, available):
    recorded = Probed(captures / "probe/nw-750-sp02")
    body = (captures / f"discovery/{name}.xml").read_bytes()
    recorded.replies["/sap/bc/adt/discovery"] = Response(200, {"x-csrf-token": "t"}, body)
    assert (await probe(recorded))[1] == set(available.split())


def test_every_probed_body_decodes(captures):
    paths = [path for path in captures.glob("probe/*/*.json") if path.stem != "meta"]
    assert len(paths) > 100
    for path in paths:
        recorded = json.loads(path.read_text("utf-8"))
        reply = Response(recorded["statusCode"], body=recorded["body"])
        if reply.status == 200:
            raise_for_fault(reply)
            assert metadata.decode_info(ObjectRef("PROG", "ANY"), reply).package, path
        else:
            with pytest.raises(errors.SapError) as caught:
                raise_for_fault(reply)
            assert (caught.value.status, bool(caught.value.text)) == (reply.status, True), path


def test_recorded_system_bodies_decode(captures):
    def reply(name):
        return Response(200, body=(captures / name).read_bytes())

    assert system.decode_components(reply("system/components.xml"))[0].release == "753"
    assert system.decode_discovery(reply("discovery/core.xml")).offers("communication/batch")
    package = packages.decode_package(reply("objects/package-tmp.xml"))
    assert (package.name, package.software_component) == ("$TMP", "LOCAL")
    assert (package.type, package.records_changes) == ("development", False)


@pytest.mark.parametrize(
    ("status", "available"),
    [(200, True), (400, True), (500, True), (403, False), (404, False), (502, None), (401, None)],
)
async def test_the_status_of_a_probe_decides(sim, sap, status, available):
    sim.on("GET", "*/PAGE_BUILDER_CUST/", times=None).status(status, "text")
    assert (await sap.admin.probe()).features["flp"].available is available
    sim.requests.clear()
    assert (await sap.admin.features()).features["flp"].available is available
    assert sim.requests == []
    assert await sap.admin.ping() > 0


async def test_a_package_is_created_filled_emptied_and_deleted(sim, sap):
    admin, request = sap.admin, "DEVK900001"
    with pytest.raises(errors.TransportError):
        await admin.create_package("ZNEW", "New", parent="ZSHOP")
    made = await admin.create_package("znew", "A & <b>", parent="ZSHOP", transport=request)
    stored = await sap.run(packages.read_package("ZNEW"))
    assert (made.notes, stored.description, stored.transport_layer) == ((), "A & <b>", "ZDEV")
    with pytest.raises(errors.AlreadyExists):
        await admin.create_package("ZNEW", "Again")
    with pytest.raises(errors.TransportError):
        await admin.change_package("ZCL_ORDER", to="ZNEW")
    await admin.change_package("ZCL_ORDER", to="ZNEW", expected="$tmp", transport=request)
    with pytest.raises(errors.InvalidInput, match="ZCL_ORDER"):
        await admin.delete_package("ZNEW")
    moved = await admin.change_package(to="ZSHOP", uri="/sap/bc/adt/oo/classes/zcl_order")
    assert moved.transport == (await admin.delete_package("ZNEW")).transport == request
    assert (sim.locks, sim.contexts) == ([], [])
    with pytest.raises(errors.NotFound):
        await sap.run(packages.read_package("ZNEW"))


async def test_both_real_packages_must_be_allowed(sim, connect):
    admin = connect(Policy(allow_writes=True, allowed_packages="$TMP,$MINE")).admin
    for attempt in (
        admin.change_package("ZCL_SHOP_STOCK", to="$TMP", expected="$TMP"),
        admin.change_package("ZCL_ORDER", to="$ORDER_DDIC"),
        admin.create_package("$OTHER", "Other", parent="$TMP"),
        admin.create_package("$MINE", "Mine", parent="$ORDER_DDIC"),
        admin.delete_package("$ORDER_DDIC"),
    ):
        with pytest.raises(errors.Refused, match="SAP_ALLOWED_PACKAGES"):
            await attempt
    assert {request.method for request in sim.requests} == {"GET"}


async def test_a_request_that_sap_fills_in_must_be_allowed(connect):
    policy = Policy(allow_writes=True, allowed_packages="*", allowed_transports="DEVK91*")
    with pytest.raises(errors.Refused, match="DEVK900001"):
        await connect(policy).admin.change_package("ZCL_SHOP_PRICING", to="ZSHOP_STOCK")


async def test_a_move_from_another_package_than_stated_is_refused(sap):
    with pytest.raises(errors.Conflict, match=r"\$TMP"):
        await sap.admin.change_package("ZCL_ORDER", to="$ORDER_DDIC", expected="ZSHOP")


async def test_an_accepted_change_that_was_not_made_is_no_success(sim, sap, audit_lines):
    sim.add_package("$EMPTY")
    sim.on("POST", "*/packages").status(201, "")
    sim.on("DELETE", "*/packages/*").status(200, "")
    sim.on("POST", "*/refactorings", query={"step": "execute"}).status(200, "")
    for attempt in (
        sap.admin.create_package("$NEW", "New"),
        sap.admin.delete_package("$EMPTY"),
        sap.admin.change_package("ZCL_ORDER", to="$EMPTY"),
    ):
        with pytest.raises(errors.UnexpectedReply, match="not made"):
            await attempt
    assert sum("Not found on reading back" in str(line) for line in audit_lines()) == 3
    assert sim.locks == []


async def test_a_lost_reply_is_read_back(sim, sap):
    sim.on("POST", "*/packages").drop(after=True)
    sim.on("DELETE", "*/packages/*").drop(after=True)
    assert "was made" in (await sap.admin.create_package("$NEW", "New")).notes[0]
    assert "was made" in (await sap.admin.delete_package("$NEW")).notes[0]


async def test_a_job_starts_once_and_never_without_its_variant(sim, sap):
    assert (await sap.admin.schedule_job("ZORDER_REPORT", variant="V")).transaction == "SM36"
    assert sim.requests == []
    assert await sap.admin.schedule_job("zorder_report") == StartedJob("ZORDER_REPORT")
    sim.on("POST", "*/job/*").drop(after=True)
    with pytest.raises(errors.OutcomeUnknown, match="SM37"):
        await sap.admin.schedule_job("ZORDER_REPORT")
    assert sum("/job/" in request.path for request in sim.requests) == 2


async def test_note_status_and_spool_come_from_tables(sim, sap, connect):
    columns = {"NUMM": "key numc(10)", "NTSTATUS": "char(1)", "PRSTATUS": "char(1)"}
    sim.add_table("CWBNTCUST", columns, [{"NUMM": "0002198647", "NTSTATUS": "A", "PRSTATUS": "E"}])
    columns = {"RQIDENT": "key int4", "RQOWNER": "char(12)"}
    sim.add_table("TSP01", columns, [{"RQIDENT": 4711, "RQOWNER": "ANNA"}])
    assert (await sap.admin.note_status(2198647)).implementation == "completely implemented"
    assert await sap.admin.note_status("007") == NoteStatus("7", downloaded=False)
    assert (await sap.admin.spool("4711")).columns["RQOWNER"] == "ANNA"
    refused = await connect(Policy()).admin.note_status(1)
    assert isinstance(refused, Unavailable)
    assert "SAP_ALLOW_DATA_PREVIEW" in refused.reason
    with pytest.raises(errors.InvalidInput):
        await sap.admin.spool("1 OR 1")


async def test_a_tile_added_during_the_review_keeps_its_catalog(sap):
    async def accept_late(_proposal):
        await sap.launchpad.create_tile("ZORDERS", NewTile(title="New", url="/new"))
        return Decision([1])

    with pytest.raises(errors.Conflict, match="changed during the review"):
        await sap.reviewed_by(accept_late).launchpad.delete_catalog("ZORDERS")
    assert "New" in [tile.title for tile in await sap.launchpad.tiles("ZORDERS")]
