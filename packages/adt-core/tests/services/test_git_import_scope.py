"""A Git import overwrites objects by name, so it is judged by where those objects are."""

from contextlib import nullcontext

import pytest
from attrs import evolve

from adt_core import Decision, Policy
from adt_core.errors import InvalidInput, Refused

URL, KEY = "https://git.example.com/acme/app.git", "000000000001"
OWN, THEIRS = ("PROG", "ZAPP"), ("PROG", "ZPAYROLL")


@pytest.fixture
def narrow(sim, connect):
    sim.add_package("$APP")
    sim.add(*THEIRS, "REPORT zpayroll.", "$HR")
    sim.add_git_commit(URL, {OWN: "REPORT one."})
    return connect(evolve(Policy.permissive(), allowed_packages="$APP*"))


@pytest.fixture
async def linked(sap, narrow):
    await sap.git.clone(URL, package="$APP")
    return narrow


@pytest.mark.parametrize("where", [{"package": "$APP"}, {}], ids=["abapgit", "gcts"])
async def test_a_clone_needs_every_package(sim, narrow, audit_lines, where):
    sim.add_git_commit(URL, {THEIRS: "REPORT gone."})
    with pytest.raises(Refused, match=r"must be \*"):
        await narrow.git.clone(URL, **where)
    assert sim.source(*THEIRS) == "REPORT zpayroll."
    assert not (await narrow.git.repositories()).repositories
    assert audit_lines()[-1]["refused"]


async def test_a_pull_spares_an_object_in_another_package(sim, sap, linked):
    sim.add_git_commit(URL, {OWN: "REPORT two.", THEIRS: "REPORT gone."})
    with pytest.raises(Refused, match=r"PROG ZPAYROLL.*\$HR"):
        await linked.git.pull(KEY)
    assert (sim.source(*OWN), sim.source(*THEIRS)) == ("REPORT one.", "REPORT zpayroll.")
    await sap.git.pull(KEY)
    assert sim.source(*THEIRS) == "REPORT gone."


async def test_a_pull_changes_and_creates_within_the_allowed_packages(sim, linked):
    sim.add("INTF", "ZPAYROLL_X", "INTERFACE zpayroll_x PUBLIC. ENDINTERFACE.", "$HR")
    sim.add_git_commit(URL, {OWN: "REPORT two.", ("PROG", "ZPAYROLL_X"): "REPORT new."})
    assert (await linked.git.pull(KEY)).verified
    assert (sim.source(*OWN), sim.source("PROG", "ZPAYROLL_X")) == ("REPORT two.", "REPORT new.")


@pytest.mark.parametrize(
    ("kind", "name", "cause"),
    [("DEVC", "$NEW", r"package \$NEW"), ("SICF", "ZNODE 4F2A", "where SICF ZNODE 4F2A is")],
)
async def test_a_new_package_and_an_object_that_cannot_be_found(sim, linked, kind, name, cause):
    row = f'<abapgitobject adtcore:type="{kind}" adtcore:name="{name}">'
    stage = (
        '<abapgitstaging xmlns:adtcore="http://www.sap.com/adt/core"><ignored_objects>'
        f'{row}<abapgitfile remoteState="A"/></abapgitobject></ignored_objects></abapgitstaging>'
    )
    sim.on("GET", "*/stage").status(200, stage)
    with pytest.raises(Refused, match=cause):
        await linked.git.pull(KEY)


@pytest.mark.parametrize(
    ("folder", "is_allowed"),
    [("/src/", True), ("/src/tax/", True), ("/abap/", True), ("/src/hr/", False), ("/hr/", False)],
)
async def test_a_folder_without_a_package_file(sim, linked, folder, is_allowed):
    sim.add_package("$APP_TAX", parent="$APP")
    stage = (
        '<abapgitstaging xmlns:adtcore="http://www.sap.com/adt/core"><ignored_objects>'
        '<abapgitobject adtcore:type="PROG" adtcore:name="ZNEW">'
        f'<abapgitfile path="{folder}" remoteState="A"/>'
        "</abapgitobject></ignored_objects></abapgitstaging>"
    )
    sim.on("GET", "*/stage", times=2).status(200, stage)
    with nullcontext() if is_allowed else pytest.raises(Refused, match=r"/hr/.*\$HR"):
        await linked.git.pull(KEY)
    assert any(request.path.endswith("/pull") for request in sim.requests) == is_allowed


async def test_a_commit_made_during_the_review_is_judged_too(sim, linked):
    async def accept_late(_proposal):
        sim.add_git_commit(URL, {THEIRS: "REPORT gone."})
        return Decision([1])

    with pytest.raises(Refused, match="ZPAYROLL"):
        await linked.reviewed_by(accept_late).git.pull(KEY)
    assert sim.source(*THEIRS) == "REPORT zpayroll."


async def test_a_backend_with_jobs_needs_every_package(sim, linked):
    sim.script_git(background=True)
    with pytest.raises(Refused, match=r"must be \*"):
        await linked.git.pull(KEY)


async def test_the_add_on_pulls_no_other_branch_than_its_own(sim, sap, linked):
    sim.add_git_commit(URL, {OWN: "REPORT next."}, branch="next")
    sim.add_git_commit(URL, {OWN: "REPORT two."})
    with pytest.raises(InvalidInput, match="switch branch first"):
        await sap.git.pull(KEY, branch="next")
    assert sim.source(*OWN) == "REPORT one."


async def test_gcts_imports_need_every_package(sim, sap, narrow):
    await sap.git.clone(URL)
    sim.add_git_commit(URL, {THEIRS: "REPORT gone."})
    sim.add_git_commit(URL, {OWN: "REPORT next."}, branch="next")
    for work in (lambda: narrow.git.pull("app"), lambda: narrow.git.switch_branch("app", "next")):
        with pytest.raises(Refused, match=r"must be \*"):
            await work()
    assert sim.source(*THEIRS) == "REPORT zpayroll."
