"""gCTS. Pull, switch and push are GETs that change things, and are declared as changes."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from attrs import evolve, frozen

from adt_core._util.secret_patterns import MASK, is_secret_git_setting
from adt_core.errors import AlreadyExists, NotAuthorized, NotFound, SapError, UnexpectedReply
from adt_core.ops.gcts_abapgit import (
    ANY_PACKAGE,
    Branch,
    GitCredentials,
    GitObject,
    GitOperation,
    Mask,
    Repository,
    RepositoryHandle,
    path_segment,
    secrets_in,
)
from adt_core.wire.http import Query, Request, Response, get, post
from adt_core.wire.operation import Effect, Operation

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
Json = dict[str, Any]

BASE = "/sap/bc/cts_abapvcs"
_JSON = "application/json"


@frozen
class GctsSystem:
    """`vsid` is the virtual system that new repositories go to."""

    sid: str
    version: str
    vsid: str
    checks: dict[str, str]


@frozen
class GitUser:
    """The SAP user as gCTS knows them. Secret settings are hidden."""

    user: str
    scope: str
    config: dict[str, str]


@frozen
class Commit:
    """One commit."""

    id: str
    author: str
    email: str
    date: str
    message: str


@frozen
class Activity:
    """A clone, pull or commit on record. `rc` is the return code of the transport tools."""

    type: str
    to_commit: str
    rc: str
    record: str
    """All of the entry, which tells it from an earlier one of the same kind."""

    @property
    def failed(self) -> bool:
        return self.rc.isdecimal() and int(self.rc) > 4


@frozen(eq=False)
class _Call(GitOperation[T_co]):
    def finish(self, response: Response) -> T_co:
        """A repository whose remote is gone is read as usual, but under status 500."""
        if response.status == 500 and not self.effect.changes:
            with suppress(UnexpectedReply):
                if result := _document(response).get("result"):
                    body = json.dumps({"result": result}).encode()
                    response = evolve(response, status=200, body=body)
        return super().finish(response)

    def raise_own_fault(self, response: Response) -> None:
        try:
            document = _document(response)
        except UnexpectedReply:
            return
        _raise_for_log(document, response.status, self.mask)


def _document(response: Response) -> Json:
    try:
        document = json.loads(response.text.strip() or "{}")
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise UnexpectedReply("The reply of gCTS is not a JSON object.")
    return document


def _raise_for_log(document: Json, status: int, mask: Mask) -> None:
    logs = {name: document.get(name) for name in ("errorLog", "log")}
    texts = [
        _text(row, "message") or "gCTS gave no reason."
        for name, rows in logs.items()
        for row in (rows if isinstance(rows, list) else ())
        if isinstance(row, dict)
        and (
            status >= 400
            or (_text(row, "severity").upper() or name) in {"ERROR", "FATAL", "errorLog"}
        )
    ]
    if not (texts := list(filter(None, [_text(document, "exception"), *texts]))):
        return
    text = mask(" | ".join(dict.fromkeys(texts)))[:2000]
    if "No relation between system and repository" in text:
        raise NotFound(text, status=status, hint="List the repositories to see their ids.")
    if re.search("already (?:exists|cloned|created by)", text):
        raise AlreadyExists(text, status=status)
    raise (NotAuthorized if status == 403 else SapError)(text, status=status, type="gCTS")


def _text(row: Json, key: str) -> str:
    return "" if row.get(key) is None else str(row[key])


def _member(document: Json, key: str) -> Json:
    if not isinstance(member := document.get(key), dict):
        raise UnexpectedReply(f"The reply of gCTS has no object {key!r}.")
    return member


def _rows(document: Json, key: str) -> list[Json]:
    """The rows of a list in a reply. gCTS sends an empty one as `{}`."""
    rows = document.get(key) if document else []
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise UnexpectedReply(f"The reply of gCTS has no list {key!r}.")
    return rows


def _call(
    request: Request,
    read: Callable[[Json], T],
    mask: Mask,
    effect: Effect = Effect.READ,
    package: str | None = None,
) -> Operation[T]:
    def decode(response: Response) -> T:
        document = _document(response)
        _raise_for_log(document, response.status, mask)
        return read(document)

    return _Call(request, decode, effect, package=package, mask=mask)


def _get(path: str, query: Query = ()) -> Request:
    return get(f"{BASE}/{path}", query, accept=_JSON)


def _post(path: str, body: Json | None = None) -> Request:
    if body is None:
        return post(f"{BASE}/{path}", accept=_JSON)
    return post(f"{BASE}/{path}", body=json.dumps(body), content_type=_JSON, accept=_JSON)


def _at(handle: RepositoryHandle, *rest: str) -> str:
    return "/".join(["repository", path_segment(handle.repository.id), *rest])


def _pairs(owner: Json) -> dict[str, str]:
    rows = _rows(owner, "config") if owner.get("config") else []
    return {_text(row, "key") or _text(row, "ckey"): _text(row, "value") for row in rows}


def _mask_of(owner: Json) -> Mask:
    pairs = _pairs(owner)
    stored = [v for key, v in pairs.items() if is_secret_git_setting(key) and len(v) > len("false")]
    urls = [_text(owner, "url"), *pairs.values()]
    return Mask((*stored, *(secret for url in urls for secret in secrets_in(url))))


def _settings(owner: Json) -> dict[str, str]:
    mask = _mask_of(owner)
    return {
        k: MASK if v and is_secret_git_setting(k) else mask(v) for k, v in _pairs(owner).items()
    }


def _handle(row: Json) -> RepositoryHandle:
    repository = Repository(
        backend="gcts",
        id=_text(row, "rid"),
        url=Mask()(_text(row, "url")),
        branch=_text(row, "branch"),
        commit=_text(row, "currentCommit"),
        status=_text(row, "status"),
    )
    return RepositoryHandle(repository, _mask_of(row))


def system() -> Operation[GctsSystem]:
    def read(document: Json) -> GctsSystem:
        row = _member(document, "result")
        checks = {_text(x, "name"): _text(x, "status") for x in _rows(row, "status")}
        vsid = next((x for x in row.get("availableVsid") or () if isinstance(x, str)), "")
        return GctsSystem(
            _text(row, "sid"), _text(row, "version"), vsid or _text(row, "sid"), checks
        )

    return _call(_get("system"), read, Mask())


def user() -> Operation[GitUser]:
    def read(document: Json) -> GitUser:
        row = _member(document, "user")
        scope = row.get("scope")
        text = json.dumps(scope) if isinstance(scope, dict | list) else _text(row, "scope")
        return GitUser(_text(row, "user"), _mask_of(row)(text), _settings(row))

    return _call(_get("user"), read, Mask())


def config(handle: RepositoryHandle | None) -> Operation[dict[str, str]]:
    if handle:
        return _call(_get(_at(handle)), lambda d: _settings(_member(d, "result")), handle.mask)
    return _call(_get("config"), lambda d: _settings({"config": _rows(d, "config")}), Mask())


def repositories() -> Operation[list[RepositoryHandle]]:
    return _call(_get("repository"), lambda d: list(map(_handle, _rows(d, "result"))), Mask())


def repository(handle: RepositoryHandle) -> Operation[RepositoryHandle]:
    return _call(_get(_at(handle)), lambda d: _handle(_member(d, "result")), handle.mask)


def branches(handle: RepositoryHandle) -> Operation[list[Branch]]:
    def read(document: Json) -> list[Branch]:
        rows = _rows(document, "branches")
        return [Branch(_text(x, "name"), _text(x, "ref"), _text(x, "type")) for x in rows]

    return _call(_get(_at(handle, "branches")), read, handle.mask)


def commits(handle: RepositoryHandle) -> Operation[list[Commit]]:
    def commit(row: Json) -> Commit:
        author, email = _text(row, "author"), _text(row, "authorMail")
        message = handle.mask(_text(row, "message"))
        return Commit(_text(row, "id"), author, email, _text(row, "date"), message)

    request = _get(_at(handle, "getCommit"))
    return _call(request, lambda d: list(map(commit, _rows(d, "commits"))), handle.mask)


def activities(handle: RepositoryHandle) -> Operation[list[Activity]]:
    def read(document: Json) -> list[Activity]:
        return [
            Activity(_text(x, "type"), _text(x, "toCommit"), _text(x, "rc").strip(), json.dumps(x))
            for x in _rows(document, "result")
        ]

    return _call(_get(_at(handle, "getHistory"), {"limit": 20, "offset": 0}), read, handle.mask)


def objects(handle: RepositoryHandle) -> Operation[list[GitObject]]:
    def read(document: Json) -> list[GitObject]:
        return [GitObject(_text(x, "type"), _text(x, "object")) for x in _rows(document, "objects")]

    return _call(_get(_at(handle, "getObjects")), read, handle.mask)


def _change(
    handle: RepositoryHandle, request: Request, package: str | None = ANY_PACKAGE
) -> Operation[str]:
    """The result is the commit that SAP says it arrived at, if it names one."""

    def read(document: Json) -> str:
        result = document.get("result")
        return _text(result if isinstance(result, dict) else document, "toCommit")

    return _call(evolve(request, slow=True), read, handle.mask, Effect.GIT, package)


def create(
    handle: RepositoryHandle, url: str, vsid: str, credentials: GitCredentials
) -> Operation[str]:
    rid = handle.repository.id
    given = {"USER": credentials.user, "PWD": credentials.password, "TOKEN": credentials.token}
    data = {
        "rid": rid,
        "name": rid,
        "vsid": vsid,
        "url": url,
        "role": "SOURCE",
        "type": "GITHUB",
        "connection": "ssl",
        "config": [{"key": f"CLIENT_VCS_AUTH_{k}", "value": v} for k, v in given.items() if v],
    }
    return _change(handle, _post("repository", {"repository": rid, "data": data}))


def clone(handle: RepositoryHandle) -> Operation[str]:
    return _change(handle, _post(_at(handle, "clone")))


def pull(handle: RepositoryHandle, commit: str | None) -> Operation[str]:
    return _change(handle, _get(_at(handle, "pullByCommit"), {"request": commit}))


def switch(handle: RepositoryHandle, branch: str) -> Operation[str]:
    path = _at(handle, "branches", path_segment(handle.repository.branch), "switch")
    return _change(handle, _get(path, {"branch": branch}))


def push(handle: RepositoryHandle) -> Operation[str]:
    return _change(handle, _get(_at(handle, "push")))


def commit(handle: RepositoryHandle, message: str, chosen: Sequence[GitObject]) -> Operation[str]:
    subject, _, description = message.strip().partition("\n")
    body = {
        "message": subject.strip(),
        "description": description.strip(),
        "autoPush": "true",
        "objects": [
            {"object": x.name, "type": "FULL_PACKAGE" if x.type == "DEVC" else x.type}
            for x in chosen
        ],
    }
    return _change(handle, _post(_at(handle, "commit"), body))


def create_branch(handle: RepositoryHandle, branch: str) -> Operation[str]:
    body = {"branch": branch, "type": "global", "isSymbolic": False, "isPeeled": False}
    return _change(handle, _post(_at(handle, "branches"), body), None)


def unlink(handle: RepositoryHandle) -> Operation[str]:
    return _change(handle, evolve(_get(_at(handle)), method="DELETE"), None)
