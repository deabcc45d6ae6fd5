"""SAPGit and the launchpad actions, against the simulator."""

import base64
import json
from functools import partial

import pytest
from attrs import evolve
from structlog.testing import capture_logs

from adt_core import Policy

URL = "https://git.example.com/acme/app.git"
KEY, PROG, SECRET = "000000000001", ("PROG", "ZAPP"), "pl4nted/S3cret&"
CHOSEN = [{"type": "prog", "name": "zapp"}]
BOTH = pytest.mark.parametrize(("where", "repo"), [({}, "app"), ({"package": "$APP"}, KEY)])


@pytest.fixture
def git(sim, call):
    sim.add_package("$APP")
    sim.add_git_commit(URL, {PROG: "REPORT one."})
    return lambda action, **more: call("SAPGit", action=action, **more)


def good(reply):
    assert reply.ok, reply.text
    return reply.text


@BOTH
@pytest.mark.parametrize("background", [False, True])
async def test_a_day_with_a_repository(sim, git, where, repo, background):
    sim.script_git(background=background)
    assert "cannot be undone here" in good(await git("clone", url=URL, **where))
    git = partial(git, repoId=repo)
    sim.add_git_commit(URL, {PROG: "REPORT two."})
    assert "cannot be undone here" in good(await git("pull"))
    assert sim.source(*PROG) == "REPORT two."
    good(await git("create_branch", branch="feature/x"))
    assert "cannot be undone here" in good(await git("switch_branch", branch="feature/x"))
    sim.as_user("ANNA").edit(*PROG, "REPORT three.", activate=True)
    if where:
        assert "zapp.prog.abap" in good(await git("stage"))
        assert "feature/x" in good(await git("external_info", url=URL))
        good(await git("check"))
        good(await git("push", message='<a & "b">', objects=CHOSEN))
    else:
        good(await git("commit", message="Three", objects=CHOSEN))
        assert not (await git("commit", message="Again", objects=CHOSEN)).ok
        good(await git("push"))
        assert "1 of 3 commits" in good(await git("history", limit=1))
        assert "ZAPP" in good(await git("objects"))
        assert "feature/x" in good(await git("branches"))
        assert "DEVELOPER" in good(await git("whoami"))
    assert sim.git_sources(URL, "feature/x") == {PROG: "REPORT three."}
    good(await git("unlink"))
    assert (await git("list_repos")).data["result"] == []


async def test_backend_selection(sim, git):
    sim.script_git(gcts=False)
    assert "needs the package" in (await git("clone", url=URL)).text
    assert "has no gcts" in (await git("whoami")).text
    sim.script_git(abapgit=False)
    assert "takes no package" in (await git("clone", url=URL, package="$APP")).text
    assert not sim.exists(*PROG)


@BOTH
async def test_imports_are_judged_and_confirmed(sim, git, make_app, where, repo):
    good(await git("clone", url=URL, **where))
    sim.add_package("$OTHER", "$APP")
    sim.add_git_commit(URL, {PROG: "REPORT two."})
    pull = {"action": "pull", "repoId": repo, "package": "$APP"}
    narrow = make_app(evolve(Policy.permissive(), allowed_packages="$APP"))
    refusal = await narrow.call("SAPGit", pull)
    assert ("$OTHER" if where else "cannot be determined") in refusal.text
    careful = make_app(review="destructive")
    asked = await careful.call("SAPGit", pull)
    assert sim.source(*PROG) == "REPORT one."
    good(await careful.call("SAPGit", pull | {"reviewToken": asked.data.token, "accept": [1]}))
    assert sim.source(*PROG) == "REPORT two."


@BOTH
@pytest.mark.parametrize("background", [False, True])
async def test_errors_under_200_are_failures(sim, git, audit_lines, where, repo, background):
    good(await git("clone", url=URL, **where))
    sim.script_git(import_error="Syntax error", background=background)
    sim.add_git_commit(URL, {PROG: "REPORT two.", ("PROG", "ZMORE"): "REPORT zmore."})
    reply = await git("pull", repoId=repo)
    if where and not background:  # The add-on keeps the errors to itself.
        assert not reply.ok
        assert "2 differ from the remote: PROG ZAPP, PROG ZMORE." in reply.text
        return
    assert (reply.ok, audit_lines()[-1]["ok"]) == (False, False)
    assert ("Syntax error" if where else "return code 8") in reply.text


async def test_a_changing_get_is_sent_once(sim, git):
    good(await git("clone", url=URL))
    sim.on("GET", "*/pullByCommit").drop(after=True)
    assert "the change was made" in good(await git("pull", repoId="app"))
    assert sum(x.path.endswith("pullByCommit") for x in sim.requests) == 1


@BOTH
async def test_credentials_are_seen_nowhere(sim, git, audit_lines, where, repo):
    sim.add_git_commit(URL, {}, secret=SECRET)
    signed, encoded = {"user": "anna", "token": SECRET}, base64.b64encode(SECRET.encode()).decode()
    with capture_logs() as logged:
        replies = [await git("clone", url=URL, **where, **signed)]
        good(replies[0])
        sim.add_git_commit(URL, {}, secret="another")
        pull = partial(git, "pull", repoId=repo, **(signed if where else {}))
        replies += [await pull(), await git("list_repos"), await git("config", repoId=repo)]
        assert "with ***" in replies[1].text
        for status in (200, 500):
            echo = json.dumps({"log": [{"severity": "ERROR", "message": f"{SECRET} {encoded}"}]})
            sim.on("POST" if where else "GET", "*/pull*").status(status, echo)
            replies.append(await pull())
            assert not replies[-1].ok
        for url in ("https://a:pl4nted@h/r", "http://h/pl4nted", "https://h/r?t=pl4nted"):
            replies.append(await git("clone", url=url, **where))
            assert "The url must" in replies[-1].text
    seen = repr((replies, audit_lines(), logged))
    assert "pl4nted" not in seen
    assert encoded not in seen


async def test_the_launchpad_keeps_text_as_text(sim, call, make_app):
    app = make_app(Policy(allow_writes=True))
    name, title = "Z/O'NEIL)?#%", 'Größe "1" \\'

    async def flp(action, **more):
        reply = await app.call("SAPManage", {"action": f"flp_{action}", **more})
        good(reply)
        return reply.data

    await flp("create_catalog", domainId=name, title=title)
    await flp("create_group", groupId=name, title=title)
    tile = {"title": title, "semanticObject": "Order", "semanticAction": "show"}
    made = await flp("create_tile", catalogId=name, tile=tile)
    [row] = await flp("list_tiles", catalogId=name)
    assert (row["title"], row["url"]) == (title, "#Order-show")
    await flp("add_tile_to_group", catalogId=name, groupId=name, tileInstanceId=made.instance_id)
    assert {"id": name, "title": title} in await flp("list_groups")
    sim.on("DELETE", "*").status(204, "")
    assert not (await call("SAPManage", action="flp_delete_catalog", catalogId=name)).ok
    await flp("delete_catalog", catalogId=name)
    assert [x["domainId"] for x in await flp("list_catalogs")] == ["ZORDERS"]
    assert not [x for x in sim.requests if "ChipInstances" in x.path and "$filter" in x.query]


async def test_the_listing_fits(make_app):
    [tool] = [x for x in make_app().tools() if x["name"] == "SAPGit"]
    assert len(tool["inputSchema"]["properties"]["action"]["enum"]) == 16
    assert len(json.dumps(tool, separators=(",", ":"))) <= 1300


@pytest.mark.parametrize(
    ("tool", "action", "given", "narrowing"),
    [
        ("SAPGit", "clone", {"url": URL}, {"commit": "abcdef1"}),
        ("SAPGit", "clone", {"url": URL}, {"objects": CHOSEN}),
        ("SAPGit", "pull", {"repoId": "app"}, {"objects": CHOSEN}),
        ("SAPGit", "switch_branch", {"repoId": "app", "branch": "b"}, {"objects": CHOSEN}),
        ("SAPGit", "switch_branch", {"repoId": "app", "branch": "b"}, {"commit": "abcdef1"}),
        ("SAPGit", "unlink", {"repoId": "app"}, {"branch": "b"}),
        ("SAPManage", "flp_delete_catalog", {"catalogId": "ZORDERS"}, {"tileInstanceId": "1"}),
    ],
)
async def test_what_cannot_narrow_a_change_is_refused(sim, call, tool, action, given, narrowing):
    reply = await call(tool, action=action, **given, **narrowing)
    assert (reply.ok, sim.requests) == (False, [])
    assert f"leave {next(iter(narrowing))} out" in reply.text


async def test_a_commit_takes_a_description(sim, git):
    good(await git("clone", url=URL, objects=[{"type": "", "name": ""}], commit=""))
    sim.as_user("ANNA").edit(*PROG, "REPORT two.")
    good(await git("commit", repoId="app", message="Two", description="Why.", objects=CHOSEN))
    sent = json.loads(next(x.body for x in sim.requests if x.path.endswith("/commit")))
    assert (sent["message"], sent["description"]) == ("Two", "Why.")
