"""The ADT backend of abapGit."""

import base64
from collections.abc import Callable

from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state import git as state
from adt_testkit.simulator.state.git import Files, Git, GitFailure, Linked, Remote
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.http import ADT, Reply
from adt_testkit.simulator.wire.xml import element

Handler = Callable[[Call, Git], Reply]

_NS = "http://www.sap.com/adt/abapgit/"
_HEADS = "refs/heads/"
_ONE = "repos/{key}"


def _media(name: str) -> str:
    return f"application/abapgit.adt.{name}+xml"


def _serves(method: str, path: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        @route(method, f"abapgit/{path}")
        def serve(call: Call) -> Reply:
            git = call.system.state(Git)
            try:
                return handler(call, git) if "abapgit" in git.backends else errors.no_endpoint()
            except GitFailure as failure:
                raise errors.SapError(500, "ExceptionAbapGit", str(failure)) from None

        return handler

    return register


def _fields(**values: str) -> xml.Markup:
    return xml.fields(**{f"g:{name}": value for name, value in values.items()})


def _answer(root: str, namespace: str, media_type: str, *content: str) -> Reply:
    declared = {"xmlns:g": _NS + namespace, **xml.xmlns("atom", "adtcore")}
    return xml.document(element(f"g:{root}", declared, *content), media_type)


def _read(call: Call, root: str, namespace: str, media: str) -> dict[str, str]:
    prefix = f"{{{_NS}{namespace}}}"
    found = call.document(prefix + root, _media(media))
    return {node.tag.removeprefix(prefix): node.text or "" for node in found}


def _linked(call: Call, git: Git) -> Linked:
    if call.params["key"] not in git.abapgit:
        raise errors.not_found(call.params["key"])
    return git.abapgit[call.params["key"]]


def _open(call: Call, git: Git) -> tuple[Linked, Remote]:
    repo = _linked(call, git)
    secret = base64.b64decode(call.request.headers.get("Password", "")).decode()
    return repo, git.reach(repo.url, secret)


def _branch(ref: str) -> str:
    if not ref.startswith(_HEADS):
        raise GitFailure(f"Branch {ref} not found")
    return ref.removeprefix(_HEADS)


def _row(repo: Linked, *, has_jobs: bool) -> str:
    """The add-on has no jobs, and so neither a status nor a log."""
    status, text = ("S", "Pulled successfully" if repo.runs else "Linked") if has_jobs else ("", "")
    if repo.polls_left:
        repo.polls_left -= 1
        status, text = "R", "Pull is running"
    elif any(severity == "E" for _, severity, _ in repo.log):
        status, text = "E", "Pulled with errors"
    paths = {"pull": "pull", "stage": "stage", "push": "push", "check": "checks"}
    paths |= {"log": f"log/{repo.runs:032X}"} if repo.log else {}
    links = (
        {"href": f"{ADT}abapgit/repos/{repo.id}/{path}", "rel": f"{_NS}relations/{name}"}
        | {"type": f"{name}_link"}
        for name, path in paths.items()
    )
    fields = _fields(
        key=repo.id,
        package=repo.package,
        url=repo.url,
        branchName=_HEADS + repo.branch,
        deserializedAt=f"20260101120000.{repo.runs:06d}" if repo.runs else "0.0",
        status=status,
        statusText=text,
    )
    return element("g:repository", fields, *(element("atom:link", link) for link in links))


@_serves("GET", "repos")
def _list(call: Call, git: Git) -> Reply:
    media_type = call.negotiate(_media("repos.v2"))
    rows = (_row(repo, has_jobs=git.background) for repo in git.abapgit.values())
    return _answer("repositories", "repositories", media_type, *rows)


@_serves("POST", "externalrepoinfo")
def _info(call: Call, git: Git) -> Reply:
    media_type = call.negotiate(_media("repo.info.ext.response.v2"))
    body = _read(call, "externalRepoInfoRequest", "externalRepo", "repo.info.ext.request.v2")
    remote = git.reach(body.get("url", ""), body.get("password", ""))
    rows = (
        _fields(name=_HEADS + name, displayName=name, sha1=line[-1].id, isHead="" if n else "X")
        for n, (name, line) in enumerate(remote.branches.items())
    )
    mode = _fields(accessMode="PRIVATE" if remote.secret else "PUBLIC")
    branches = (element("g:branch", row) for row in rows)
    return _answer("externalRepoInfo", "externalRepo", media_type, mode, *branches)


def _wanted(call: Call, git: Git, repo: Linked, body: dict[str, str]) -> Files:
    """Check an import, and give its files."""
    branch = _branch(body.get("branchName", ""))
    files = git.reach(repo.url, body.get("remotePassword", "")).line(branch)[-1].files
    package = call.system.repository.packages.get(repo.package)
    if package is None:
        raise GitFailure(f"Package {repo.package} does not exist")
    number = body.get("transportRequest", "")
    request = call.system.transports.requests.get(number)
    if package.transportable and not (request and request.modifiable):
        raise GitFailure(f"Transport request {number} does not exists or is already released")
    if package.transportable and not git.background and request and request.owner != call.user:
        raise GitFailure(f"Transport {number} is not owned by {call.user}")
    repo.branch = branch
    return files


def _import(call: Call, git: Git, repo: Linked, files: Files) -> Reply:
    if not git.import_error:
        state.import_files(call.system, files, repo.package, call.user)
    outcome = ("E", git.import_error) if git.import_error else ("S", "Imported")
    repo.log = [(key, *outcome) for key in files if git.background]
    repo.runs, repo.polls_left = repo.runs + 1, int(git.background)
    return Reply(202) if git.background else _entries(call, repo)


def _entries(call: Call, repo: Linked) -> Reply:
    rows = (
        _fields(type=kind, name=name, package=repo.package, status=severity)
        + element("g:abapLogObjectChildren", _fields(msgType=severity, msgText=text))
        for (kind, name), severity, text in repo.log
    )
    media_type = call.negotiate(_media("repo.object.v2"))
    entries = (element("g:abapObject", xml.Markup(row)) for row in rows)
    return _answer("abapObjects", "abapObjects", media_type, *entries)


@_serves("POST", "repos")
def _link(call: Call, git: Git) -> Reply:
    body = _read(call, "repository", "repositories", "repo.v3")
    repo = Linked(f"{git.last_key + 1:012d}", body.get("url", ""), package=body.get("package", ""))
    if any(other.package == repo.package for other in git.abapgit.values()):
        raise GitFailure(f"Package {repo.package} is already in use")
    files = _wanted(call, git, repo, body)
    git.abapgit[repo.id], git.last_key = repo, git.last_key + 1
    return Reply() if git.background else _import(call, git, repo, files)


@_serves("POST", f"{_ONE}/pull")
def _pull(call: Call, git: Git) -> Reply:
    repo, body = _linked(call, git), _read(call, "repository", "repositories", "repo.v3")
    if not git.background:  # The add-on does not read the branch.
        body["branchName"] = _HEADS + repo.branch
    return _import(call, git, repo, _wanted(call, git, repo, body))


@_serves("GET", f"{_ONE}/log/{{id}}")
def _log(call: Call, git: Git) -> Reply:
    return _entries(call, _linked(call, git))


@_serves("POST", f"{_ONE}/checks")
def _check(call: Call, git: Git) -> Reply:
    _open(call, git)
    return Reply()


@_serves("GET", f"{_ONE}/stage")
def _stage(call: Call, git: Git) -> Reply:
    media_type, (repo, remote) = call.negotiate(_media("repo.stage.v1")), _open(call, git)
    theirs, rows = remote.line(repo.branch)[-1].files, []
    local = list(state.below(call.system, repo.package))
    only_remote = (
        element(
            "g:abapgitobject",
            xml.core(name=name, type=kind),
            element("g:abapgitfile", xml.prefixed("g", remoteState="A")),
        )
        for kind, name in sorted(theirs.keys() - {each.transport_key for each in local})
    )
    for each in local:
        if not state.export_files([each]).items() <= theirs.items():
            kind, name = key = each.transport_key
            file = xml.prefixed(
                "g",
                name=f"{name}.{kind}.abap".lower().replace("/", "#"),
                path="/src/",
                localState="M" if key in theirs else "A",
            )
            names = xml.core(name=name, type=each.type.code, uri=each.uri)
            rows.append(element("g:abapgitobject", names, element("g:abapgitfile", file)))
    person = xml.prefixed("g", name=call.user, email=f"{call.user.lower()}@example.com")
    people = (element("g:author", person), element("g:committer", person))
    return _answer(
        "abapgitstaging",
        "staging",
        media_type,
        element("g:unstaged_objects", *rows),
        element("g:staged_objects"),
        element("g:ignored_objects", *only_remote),
        element("g:abapgit_comment", {"g:comment": ""}, *people),
    )


@_serves("POST", f"{_ONE}/push")
def _push(call: Call, git: Git) -> Reply:
    (repo, remote), ns = _open(call, git), f"{{{_NS}staging}}"
    root = call.document(f"{ns}abapgitstaging", _media("repo.stage.v1"))
    message = "".join(x.get(f"{ns}comment", "") for x in root.iter(f"{ns}abapgit_comment"))
    author = "".join(x.get(f"{ns}name", "") for x in root.iter(f"{ns}author"))
    uris = {xml.attribute(x, "adtcore:uri") for x in root.iterfind(f"{ns}staged_objects/*")}
    files = state.export_files(x for x in state.below(call.system, repo.package) if x.uri in uris)
    if not (message and author and files):
        raise GitFailure("A push needs a comment, an author and staged objects")
    remote.commit(repo.branch, files, message, author)
    return Reply()


@_serves("POST", f"{_ONE}/branches/{{ref}}")
def _switch(call: Call, git: Git) -> Reply:
    (repo, remote), branch = _open(call, git), _branch(call.params["ref"])
    if call.parameter("create") == "true" and branch not in remote.branches:
        remote.fork(branch, repo.branch)
    if branch in remote.branches:  # An unknown branch is no error.
        repo.branch = branch
    return Reply()


@_serves("DELETE", _ONE)
def _unlink(call: Call, git: Git) -> Reply:
    del git.abapgit[_linked(call, git).id]
    return Reply()
