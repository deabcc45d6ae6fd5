"""gCTS: JSON, errors under 500, and changes by GET."""

import json
from collections.abc import Callable
from typing import Any

from adt_testkit.simulator.actors import lookup
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state import git as state
from adt_testkit.simulator.state.git import Commit, Git, GitFailure, Linked, Remote
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import Reply

Json = dict[str, Any]
Handler = Callable[[Call, Git], Json]

_JSON = "application/json"
_ONE = "repository/{rid}"


def _serves(method: str, path: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        @route(method, f"/sap/bc/cts_abapvcs/{path}")
        def serve(call: Call) -> Reply:
            git = call.system.state(Git)
            if "gcts" not in git.backends:
                return errors.no_endpoint()
            call.negotiate(_JSON)
            try:
                document = handler(call, git)
                return Reply.of(
                    json.dumps(document), _JSON, 500 if "exception" in document else 200
                )
            except (GitFailure, KeyError, ValueError, TypeError) as error:
                log = [{"severity": "ERROR", "message": str(error)}]
                return Reply.of(json.dumps({"exception": str(error), "log": log}), _JSON, 500)

        return handler

    return register


def _body(call: Call) -> Json:
    call.expect(_JSON)
    return dict(json.loads(call.request.body))


def _linked(call: Call, git: Git) -> Linked:
    if call.params["rid"] not in git.gcts:
        raise GitFailure("No relation between system and repository")
    return git.gcts[call.params["rid"]]


def _open(call: Call, git: Git) -> tuple[Linked, Remote]:
    repo = _linked(call, git)
    secret = repo.config.get("CLIENT_VCS_AUTH_TOKEN") or repo.config.get("CLIENT_VCS_AUTH_PWD", "")
    return repo, git.reach(repo.url, secret)


def _local(call: Call, git: Git) -> list[Commit]:
    repo = _linked(call, git)
    line = git.remotes[repo.url].line(repo.branch) if repo.commit else []
    return line[: [x.id for x in line].index(repo.commit) + 1] if line else []


def _row(repo: Linked) -> Json:
    return {
        "rid": repo.id,
        "name": repo.id,
        "url": repo.url,
        "branch": repo.branch,
        "role": "SOURCE",
        "type": "GITHUB",
        "status": "READY" if repo.commit else "CREATED",
        "currentCommit": repo.commit,
        "config": [{"key": key, "value": value} for key, value in repo.config.items()],
    }


def _record(repo: Linked, kind: str, commit: Commit, rc: str = "") -> Json:
    """A return code of zero is left out."""
    step = {"fromCommit": repo.commit, "toCommit": commit.id}
    row = {"type": kind, "id": str(len(repo.activities))}
    repo.activities.insert(0, step | row | ({"rc": rc} if rc else {}))
    repo.commit = commit.id
    return step


def _import(call: Call, git: Git, kind: str, commit: Commit) -> Json:
    if not git.import_error:
        state.import_files(call.system, commit.files, "$TMP", call.user)
    return _record(_linked(call, git), kind, commit, "8" if git.import_error else "")


@_serves("GET", "system")
def _system(call: Call, _git: Git) -> Json:
    sid, checks = call.system.sid, [{"name": "tp", "status": "GREEN", "text": "Available"}]
    return {"result": {"sid": sid, "version": "2.7.1", "status": checks, "availableVsid": [sid]}}


@_serves("GET", "user")
def _user(call: Call, _git: Git) -> Json:
    return {"user": {"user": call.user, "scope": {"system": []}, "config": []}}


@_serves("GET", "config")
def _config(_call: Call, _git: Git) -> Json:
    return {"config": [{"ckey": key} for key in ("CLIENT_VCS_URI", "CLIENT_VCS_AUTH_TOKEN")]}


@_serves("GET", "repository")
def _list(_call: Call, git: Git) -> Json:
    return {"result": list(map(_row, git.gcts.values()))} if git.gcts else {}


@_serves("POST", "repository")
def _create(call: Call, git: Git) -> Json:
    body = _body(call)
    rid, data = body["repository"], body["data"]
    if rid in git.gcts:
        raise GitFailure(f"Repository {rid} was already created by user {call.user}")
    if (data["rid"], data["vsid"]) != (rid, call.system.sid):
        raise GitFailure("Wrong id or virtual system")
    git.gcts[rid] = Linked(rid, data["url"], config={x["key"]: x["value"] for x in data["config"]})
    return {"repository": _row(git.gcts[rid])}


@_serves("GET", _ONE)
def _one(call: Call, git: Git) -> Json:
    repo = _linked(call, git)
    is_lost = repo.commit and repo.url not in git.remotes
    return {"result": _row(repo)} | ({"exception": "Remote not found"} if is_lost else {})


@_serves("DELETE", _ONE)
def _delete(call: Call, git: Git) -> Json:
    del git.gcts[_linked(call, git).id]
    return {}


@_serves("POST", f"{_ONE}/clone")
def _clone(call: Call, git: Git) -> Json:
    repo, remote = _open(call, git)
    if repo.commit:
        raise GitFailure(f"Repository {repo.id} already cloned")
    repo.branch = next(iter(remote.branches))
    return {"result": _import(call, git, "CLONE", remote.line(repo.branch)[-1])}


@_serves("GET", f"{_ONE}/pullByCommit")
def _pull(call: Call, git: Git) -> Json:
    repo, remote = _open(call, git)
    wanted = call.request.query.get("request", "")
    if not (found := [x for x in remote.line(repo.branch) if x.id.startswith(wanted)]):
        raise GitFailure(f"Commit {wanted} not found")
    return _import(call, git, "PULL", found[-1])


@_serves("GET", f"{_ONE}/branches/{{current}}/switch")
def _switch(call: Call, git: Git) -> Json:
    repo, remote = _open(call, git)
    if call.params["current"] != repo.branch:
        raise GitFailure(f"Branch {call.params['current']} is not the active one")
    tip = remote.line(call.parameter("branch"))[-1]
    repo.branch = call.parameter("branch")
    return {"result": _import(call, git, "BRANCH_SW", tip)}


@_serves("GET", f"{_ONE}/push")
def _push(call: Call, git: Git) -> Json:
    _open(call, git)  # Every commit is pushed at once, so none is waiting.
    return {}


@_serves("POST", f"{_ONE}/commit")
def _commit(call: Call, git: Git) -> Json:
    (repo, remote), body, system = _open(call, git), _body(call), call.system
    chosen = []
    for item in body["objects"]:
        kind, name = item["type"], item["object"]
        if kind == "FULL_PACKAGE":
            chosen += state.below(system, name)
        elif kind == "TRANSPORT":
            own = system.transports.locate(name)[1]
            keys = {key for each in (own, *own.tasks) for key in each.objects}
            chosen += [x for x in system.repository.objects.values() if x.transport_key in keys]
        elif found := lookup(system, kind, name):
            chosen.append(found)
        else:
            raise GitFailure(f"Object {kind} {name} not found")
    files, tip = state.export_files(chosen), remote.line(repo.branch)[-1]
    if tip.id != repo.commit:
        raise GitFailure("The push was rejected: the remote has newer commits")
    if files.items() <= tip.files.items():
        return {}
    return _record(repo, "COMMIT", remote.commit(repo.branch, files, body["message"], call.user))


@_serves("GET", f"{_ONE}/branches")
def _branches(call: Call, git: Git) -> Json:
    repo, remote = _open(call, git)
    kinds = {name: "active" if name == repo.branch else "global" for name in remote.branches}
    return {
        "branches": [{"name": x, "type": k, "ref": f"refs/heads/{x}"} for x, k in kinds.items()]
    }


@_serves("POST", f"{_ONE}/branches")
def _branch(call: Call, git: Git) -> Json:
    (repo, remote), body = _open(call, git), _body(call)
    remote.fork(body["branch"], repo.branch)
    return {"branch": {"name": body["branch"], "type": body["type"]}}


@_serves("GET", f"{_ONE}/getCommit")
def _commits(call: Call, git: Git) -> Json:
    line = reversed(_local(call, git))
    return {"commits": [{"id": x.id, "author": x.author, "message": x.message} for x in line]}


@_serves("GET", f"{_ONE}/getHistory")
def _history(call: Call, git: Git) -> Json:
    start, limit = int(call.parameter("offset")), int(call.parameter("limit"))
    return {"result": _linked(call, git).activities[start : start + limit]}


@_serves("GET", f"{_ONE}/getObjects")
def _objects(call: Call, git: Git) -> Json:
    keys = [key for tip in _local(call, git)[-1:] for key in tip.files]
    return {"objects": [{"pgmid": "R3TR", "type": kind, "object": name} for kind, name in keys]}
