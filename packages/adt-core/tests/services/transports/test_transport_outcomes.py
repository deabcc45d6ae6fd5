"""Each change to a request, package, repository or catalog, under each way that a reply can lie."""

import pytest

from adt_core.errors import AdtError, NotFound, OutcomeUnknown, TransportError, Unsupported
from adt_core.services.git import GitObject
from adt_core.services.launchpad import NewTile

REQUEST, TASK, EMPTY = "DEVK900001", "DEVK900002", "DEVK900003"
PRICING, STOCK, APP = ("CLAS", "ZCL_SHOP_PRICING"), ("CLAS", "ZCL_SHOP_STOCK"), ("PROG", "ZAPP")
URL, KEY = "https://git.example.com/app.git", "000000000001"
TILE = "00O2TILE00000000000000001"
CTS = "*/cts/transportrequests"
REFUSAL = (
    '<?xml version="1.0"?><exc:exception xmlns:exc="urn:x"><type id="Failure"/>'
    "<message>It went wrong</message></exc:exception>"
)


async def nothing(sim, sap):
    pass


async def cloned(sim, sap, **where):
    await sap.git.clone(URL, **where)
    sim.add_git_commit(URL, {APP: "REPORT side."}, branch="side")


async def behind(sim, sap, **where):
    await cloned(sim, sap, **where)
    sim.add_git_commit(URL, {APP: "REPORT two."})


async def edited(sim, sap, **where):
    await cloned(sim, sap, **where)
    sim.as_user("ANNA").edit(*APP, "REPORT three.", activate=True)


def by_abapgit(prepare):
    return lambda sim, sap: prepare(sim, sap, package="$APP")


# The request, the call, and what it needs beforehand.
CHANGES = {
    "create": ("POST */cts/transports", lambda x: x.transports.create("New")),
    "create by target": (f"POST {CTS}", lambda x: x.transports.create("New", target="QAS")),
    "release": ("POST */newreleasejobs", lambda x: x.transports.release(TASK)),
    "delete": (f"DELETE {CTS}/*", lambda x: x.transports.delete(EMPTY)),
    "reassign": (f"PUT {CTS}/*", lambda x: x.transports.reassign(TASK, "ANNA")),
    "add task": ("POST */tasks", lambda x: x.transports.add_task(REQUEST)),
    "add object": (f"PUT {CTS}/*", lambda x: x.transports.add_object(TASK, *STOCK)),
    "remove object": (f"PUT {CTS}/*", lambda x: x.transports.remove_object(TASK, *PRICING)),
    "create package": ("POST */packages", lambda x: x.admin.create_package("$NEW", "New")),
    "delete package": ("DELETE */packages/*", lambda x: x.admin.delete_package("$APP")),
    "move": (
        "POST */refactorings?execute",
        lambda x: x.admin.change_package("CLAS", "ZCL_ORDER", to="$APP"),
    ),
    "catalog": ("POST */Catalogs", lambda x: x.launchpad.create_catalog("ZNEW", "New")),
    "group": ("POST */Pages", lambda x: x.launchpad.create_group("ZNEW", "New")),
    "tile": (
        "POST */PageChipInstances",
        lambda x: x.launchpad.create_tile("ZORDERS", NewTile(title="New", url="/x")),
    ),
    "tile in group": (
        "POST */PageChipInstances",
        lambda x: x.launchpad.add_tile_to_group("ZORDERS_GROUP", "ZORDERS", TILE),
    ),
    "delete catalog": ("DELETE */Catalogs*", lambda x: x.launchpad.delete_catalog("ZORDERS")),
    "gcts create": ("POST */repository", lambda x: x.git.clone(URL)),
    "gcts clone": ("POST */clone", lambda x: x.git.clone(URL)),
    "gcts pull": ("GET */pullByCommit", lambda x: x.git.pull("app"), behind),
    "gcts switch": ("GET */switch", lambda x: x.git.switch_branch("app", "side"), cloned),
    "gcts branch": ("POST */branches", lambda x: x.git.create_branch("app", "new"), cloned),
    "gcts commit": ("POST */commit", lambda x: x.git.commit("app", "M", [GitObject(*APP)]), edited),
    "gcts unlink": ("DELETE */repository/app", lambda x: x.git.unlink("app"), cloned),
    "abapgit clone": ("POST */repos", lambda x: x.git.clone(URL, package="$APP")),
    "abapgit pull": ("POST */pull", lambda x: x.git.pull(KEY), by_abapgit(behind)),
    "abapgit push": (
        "POST */push",
        lambda x: x.git.push(KEY, "M", [GitObject(*APP)]),
        by_abapgit(edited),
    ),
    "abapgit switch": (
        "POST */branches/*",
        lambda x: x.git.switch_branch(KEY, "side"),
        by_abapgit(cloned),
    ),
    "abapgit branch": (
        "POST */branches/*",
        lambda x: x.git.create_branch(KEY, "new"),
        by_abapgit(cloned),
    ),
    "abapgit unlink": ("DELETE */repos/*", lambda x: x.git.unlink(KEY), by_abapgit(cloned)),
}
DONE = {
    "failure reported": lambda rule: rule.status(500, REFUSAL, after=True),
    "cut off": lambda rule: rule.cut_off(),
    "timed out": lambda rule: rule.status(500, "Connection timed out", after=True),
}


@pytest.fixture(params=CHANGES)
async def change(request, sim, sap):
    """A rule for the request that makes the change, and the call."""
    sim.as_user("ANNA")
    sim.add_transport("Empty")
    sim.add_package("$APP")
    sim.add_git_commit(URL, {APP: "REPORT one."})
    sent, call, prepare = (*CHANGES[request.param], nothing)[:3]
    await prepare(sim, sap)
    sent, _, step = sent.partition("?")
    rule = sim.on(*sent.split(), query={"step": step} if step else {}, times=None)
    yield rule, lambda: call(sap)
    assert (rule.hits, sim.locks) == (1, [])


@pytest.mark.parametrize("fault", DONE)
async def test_work_that_was_done_is_a_success(change, fault):
    rule, call = change
    DONE[fault](rule)
    assert getattr(await call(), "verified", True)


async def test_work_that_was_only_claimed_is_none(change):
    rule, call = change
    rule.status(200, "")
    try:
        result = await call()
    except AdtError as error:
        result = error
    assert not isinstance(result, OutcomeUnknown)
    assert isinstance(result, AdtError) or not result.verified


async def test_work_that_may_still_follow_is_unknown(change, request):
    rule, call = change
    rule.status(504, "Gateway timeout")
    with pytest.raises(AdtError) as caught:
        await call()
    # Within one ABAP session, our read cannot overtake the change.
    assert isinstance(caught.value, OutcomeUnknown) != ("delete package" in request.node.name)


async def test_a_release_that_reports_a_failure_can_be_released(sim, sap, audit_lines):
    sim.script_release_failure(REQUEST, "Error in pre-export methods", releases=True)
    result = await sap.transports.release(REQUEST, recursive=True)
    assert result.done[-1].startswith(f"Released request {REQUEST}")
    assert "Error in pre-export methods" in result.notes[0]
    assert "export is complete" in result.notes[1]
    assert audit_lines()[-1]["ok"]


async def test_a_reported_failure_that_cannot_be_read_back_is_unknown(sim, sap):
    sim.script_release_failure(TASK, "Error in pre-export methods", releases=True)
    sim.on("POST", "*/newreleasejobs").call(lambda: sim.on("GET", f"{CTS}/*").status(403))
    with pytest.raises(OutcomeUnknown, match="pre-export"):
        await sap.transports.release(TASK)


async def test_a_draft_that_is_saved_at_the_last_moment_stops_the_release(sim, sap):
    anna = sim.as_user("ANNA")
    sim.on("POST", "*/newreleasejobs").call(lambda: anna.edit(*PRICING, "* x", activate=False))
    with pytest.raises(TransportError, match=r"(?s)ZCL_SHOP_PRICING is inactive.*was not made"):
        await sap.transports.release(TASK)


@pytest.mark.parametrize("sim", [{"release": "750"}], indirect=True)
async def test_750_cannot_release(sim, sap):
    with pytest.raises(Unsupported, match=r"(?s)cannot release.*SE09"):
        await sap.transports.release(REQUEST, recursive=True)
    assert not [x for x in sim.requests if "newreleasejobs" in x.path]


@pytest.mark.parametrize(
    ("sim", "is_754"),
    [({"release": "750"}, False), ({"release": "758"}, True), ({"release": "758"}, False)],
    indirect=["sim"],
)
async def test_a_deleted_request_is_gone_on_each_release(sim, sap, is_754):
    if is_754:
        sim.script_old_transport_organizer()
    number = sim.add_transport("Empty")
    assert len((await sap.transports.delete(number, recursive=True)).done) == 2
    with pytest.raises(NotFound, match=f"no transport request or task {number}"):
        await sap.transports.get(number)


async def test_a_released_task_hands_its_entries_to_the_request(sim, sap):
    await sap.transports.release(TASK)
    request = await sap.transports.get(REQUEST)
    assert [(x.type, x.locked) for x in request.entries] == [("RELE", False), ("CLAS", True)]
    await sap.transports.remove_object(REQUEST, *PRICING)
    request = await sap.transports.get(REQUEST)
    assert [x.type for x in request.entries] == ["RELE"]
    assert [x.type for x in request.tasks[0].entries] == ["CLAS"]
    await sap.transports.add_task(REQUEST)
    assert (await sap.transports.add_object(REQUEST, *PRICING)).done


async def test_gcts_unlinks_a_repository_whose_remote_is_gone(sim, sap):
    sim.add_git_commit(URL, {APP: "REPORT one."})
    await sap.git.clone(URL)
    sim.remove_git_remote(URL)
    with pytest.raises(AdtError, match="not found") as caught:
        await sap.git.pull("app")
    assert not isinstance(caught.value, OutcomeUnknown)
    assert (await sap.git.unlink("app")).summary == "Unlinked gCTS repository app."


@pytest.mark.parametrize(("where", "repo"), [({}, "app"), ({"package": "$TMP"}, KEY)])
async def test_a_branch_that_exists_is_not_created_nor_an_unknown_one_chosen(sim, sap, where, repo):
    sim.add_git_commit(URL, {APP: "REPORT one."})
    await cloned(sim, sap, **where)
    with pytest.raises(AdtError, match="side exists already"):
        await sap.git.create_branch(repo, "side")
    with pytest.raises(AdtError, match="typo"):
        await sap.git.switch_branch(repo, "typo")
    assert [x.branch for x in (await sap.git.repositories()).repositories] == ["main"]
