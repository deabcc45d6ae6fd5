"""Which request a change is recorded in, on every path that takes a `transport`."""

import pytest
from attrs import evolve

from adt_core import NewObject, Policy
from adt_core.errors import Refused, SapError, TransportError

REQUEST, TASK = "DEVK900001", "DEVK900002"
URL = "https://git.example.com/shop.git"
REPORT = "REPORT znew.\nWRITE 1."


def changes(sim):
    sent = (part for request in sim.requests for part in request.parts or [request])
    reads = ("checks", "checkruns", "batch", "nodestructure", "virtualfolders", "externalrepoinfo")
    return [
        x
        for x in sent
        if x.method in {"POST", "PUT", "DELETE"} and not any(each in x.path for each in reads)
        if x.query.get("step") != "preview" and "_action" not in x.query
    ]


async def create(sap, number):
    return await sap.objects.create("PROG", "ZNEW", REPORT, package="ZSHOP", transport=number)


async def create_many(sap, number):
    new = [NewObject(type="PROG", name="ZNEW", source=REPORT, package="ZSHOP")]
    return await sap.objects.create_all(new, transport=number)


async def update(sap, number):
    old = await sap.objects.read("PROG", "ZOLD")
    return await sap.objects.update("PROG", "ZOLD", old.text + "\nWRITE 2.", transport=number)


async def delete(sap, number):
    return await sap.objects.delete("PROG", "ZOLD", transport=number)


async def create_package(sap, number):
    return await sap.admin.create_package("ZNEW", "New", parent="ZSHOP", transport=number)


async def delete_package(sap, number):
    return await sap.admin.delete_package("ZEMPTY", transport=number)


async def move(sap, number):
    return await sap.admin.change_package("PROG", "ZLOCAL", to="ZSHOP", transport=number)


async def clone(sap, number):
    return await sap.git.clone(URL, package="ZEMPTY", transport=number)


PATHS = {
    create: ("PROG", "ZNEW"),
    create_many: ("PROG", "ZNEW"),
    update: ("PROG", "ZOLD"),
    delete: ("PROG", "ZOLD"),
    create_package: ("DEVC", "ZNEW"),
    delete_package: ("DEVC", "ZEMPTY"),
    move: ("PROG", "ZLOCAL"),
    clone: None,
}
every_path = pytest.mark.parametrize("change", PATHS)


@pytest.fixture(autouse=True)
def _objects(sim):
    sim.add("PROG", "ZOLD", "REPORT zold.", "ZSHOP")
    sim.add("PROG", "ZLOCAL", "REPORT zlocal.")
    sim.add_package("ZEMPTY", "ZSHOP", transportable=True)
    sim.add_git_commit(URL, {("PROG", "ZPULLED"): "REPORT zpulled."})


def allowing(*numbers):
    return evolve(Policy.permissive(), allowed_transports=numbers)


@every_path
async def test_a_task_stands_for_its_request(sim, connect, change):
    await change(connect(allowing(REQUEST)), TASK.lower())
    assert changes(sim)
    assert not [x for x in changes(sim) if TASK in f"{x.query}{x.body}"]
    assert PATHS[change] is None or sim.transport_of(*PATHS[change]) == REQUEST


@every_path
async def test_the_request_is_judged_and_not_the_task(sim, connect, change):
    with pytest.raises(Refused, match=f"transport {REQUEST} is not in"):
        await change(connect(allowing(TASK)), TASK)
    assert not changes(sim)


@every_path
async def test_an_unknown_or_released_number_changes_nothing(sim, sap, change):
    await sap.transports.release(TASK)
    sim.requests.clear()
    with pytest.raises(TransportError, match=r"no transport request or task DEVK999999"):
        await change(sap, "DEVK999999")
    with pytest.raises(TransportError, match=f"(?s){TASK} is released.*Name its request {REQUEST}"):
        await change(sap, TASK)
    assert not changes(sim)
    await sap.transports.release(REQUEST)
    sim.requests.clear()
    with pytest.raises(TransportError, match=f"{REQUEST} is released"):
        await change(sap, REQUEST)
    assert not changes(sim)


@pytest.mark.parametrize(
    "sim", [{"release": "750", "stateful": True}, {"release": "758"}], indirect=True
)
async def test_a_task_on_older_releases(sim, sap):
    assert (await create(sap, TASK)).transport == REQUEST
    with pytest.raises(TransportError, match="no transport request"):
        await update(sap, "DEVK999999")


async def test_undo_takes_a_task(sim, sap):
    done = await update(sap, REQUEST)
    await sap.objects.activate(done.ref)
    await sap.transports.release(REQUEST, recursive=True)
    later = await sap.transports.get(sim.add_transport("Later"))
    await sap.changes.undo(done.journal_id, transport=later.tasks[0].number)
    assert sim.transport_of("PROG", "ZOLD") == later.number


async def test_an_offered_request_costs_no_lookup(sim, sap):
    await create(sap, REQUEST)
    await sap.objects.delete("PROG", "ZNEW", transport=TASK)
    assert not [x for x in sim.requests if "transportrequests" in x.path]


async def test_who_may_not_read_requests_can_still_name_one(sim, sap):
    number = sim.add_transport("Anna's", "ANNA")
    sim.on("GET", "*/cts/transportrequests/*").status(403)
    assert (await create(sap, number)).transport == number


@pytest.mark.parametrize("sim", [{"batch": False}], indirect=True)
async def test_a_failed_check_never_lets_sap_make_up_a_request(sim, sap):
    sim.on("POST", "*/transportchecks", times=None).status(500)
    with pytest.raises(TransportError, match=r"(?s)ZSHOP needs a transport request"):
        await create(sap, None)
    sim.on("GET", "*/packages/zshop", times=None).status(500)
    with pytest.raises(SapError, match="Whether package ZSHOP needs a transport request"):
        await create(sap, None)
    assert not changes(sim)
    assert (await create(sap, TASK)).transport == REQUEST
    for name, package in [("ZA", "$TMP"), ("/ACME/A", "/ACME/CORE")]:
        made = await sap.objects.create("PROG", name, package=package, transport=TASK)
        assert (made.written, made.transport) == (True, None)
    assert [x.number for x in await sap.transports.list()] == [REQUEST]


@pytest.mark.parametrize("sim", [{"batch": False}], indirect=True)
async def test_the_holder_is_named_when_only_the_write_finds_it(sim, sap):
    held = []

    def take():
        held.append(sim.add_transport("Anna's", "ANNA", [("PROG", "ZOLD")]))

    sim.on("PUT", "*/zold/source/main").call(take)
    with pytest.raises(TransportError) as caught:
        await update(sap, REQUEST)
    assert caught.value.properties["corrNr"] == held[0]
    assert held[0] in caught.value.hint
    assert (sim.source("PROG", "ZOLD"), sim.locks) == ("REPORT zold.", [])


async def test_sync_takes_a_task(sim, connect, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sap, folder = connect(), tmp_path / "checkout"
    await sap.sync.pull(folder, package="ZSHOP")
    [file] = folder.rglob("zold.prog.abap")
    file.write_text("REPORT zold.\nWRITE 2.\n")
    await sap.sync.sync(folder, transport=TASK)
    assert sim.transport_of("PROG", "ZOLD") == REQUEST


async def test_a_gcts_commit_of_a_task_is_judged_by_its_request(sim, connect):
    git = connect(allowing(REQUEST)).git
    await git.clone(URL)
    await git.commit("shop", "Prices", transport=TASK)
    assert ("CLAS", "ZCL_SHOP_PRICING") in sim.git_sources(URL)
    with pytest.raises(Refused, match=REQUEST):
        await connect(allowing(TASK)).git.commit("shop", "Prices", transport=TASK)


async def test_a_deleted_object_stays_in_its_package_until_the_release(sim, sap, connect):
    await sap.objects.create("PROG", "ZNEW", REPORT, package="ZEMPTY", transport=TASK)
    await sap.objects.delete("PROG", "ZNEW")
    with pytest.raises(SapError, match="until their request is released"):
        await delete_package(sap, TASK)
    narrow = connect(evolve(Policy.permissive(), allowed_packages="ZSHOP"))
    with pytest.raises(Refused, match="package ZEMPTY"):
        await narrow.transports.remove_object(REQUEST, "PROG", "ZNEW")
    await sap.transports.release(REQUEST, recursive=True)
    assert (await delete_package(sap, sim.add_transport("Later"))).summary.startswith("Deleted")


async def test_a_rap_scaffold_takes_a_task(sim, sap):
    fields = "key client : abap.clnt not null;\nkey id : sysuuid_x16 not null;"
    sim.add("TABL", "ZTOUR", f"define table ztour {{\n{fields}\n}}", "ZSHOP")
    assert (await sap.rap.scaffold("ZTOUR", package="ZSHOP", dry_run=False, transport=TASK)).ok
    assert {x.query["corrNr"] for x in changes(sim) if "corrNr" in x.query} == {REQUEST}
