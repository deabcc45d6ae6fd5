"""The ADT backend of abapGit. Whatever makes SAP contact a Git host has the Git effect."""

import base64
import re
from collections.abc import Sequence

from attrs import evolve, field, frozen

from adt_core.errors import SapError, UnexpectedReply
from adt_core.objects.refs import ADT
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
from adt_core.wire import xml
from adt_core.wire.http import Request, Response, get, post
from adt_core.wire.operation import Effect, Operation, no_content

BASE = f"{ADT}/abapgit"
_NAMESPACE = f"{xml.SAP}adt/abapgit/"
_FILE_ATTRIBUTES = ("name", "path", "localState", "remoteState")
_SHOWN_ERRORS = 20


@frozen
class Remote:
    """What a Git host offers. `access` is PUBLIC or PRIVATE."""

    access: str
    branches: tuple[Branch, ...]


@frozen
class LogEntry:
    """What a pull or push did to one object."""

    type: str
    name: str
    package: str
    severity: str
    """SAP's message type, or else the object's status."""
    text: str


@frozen
class StagedObject:
    """An object that differs from the remote. Each file has `name`, `path` and its states."""

    type: str
    name: str
    files: tuple[dict[str, str], ...]
    uri: str = field(default="", repr=False)
    key: str = field(default="", repr=False)

    @property
    def object(self) -> GitObject:
        return GitObject(self.type.partition("/")[0].upper(), self.name.upper())

    @property
    def is_in_repository(self) -> bool:
        """It is in one of the repository's packages. Other states leave that open."""
        return any(x.get("localState") in {"A", "M"} for x in self.files)

    @property
    def is_only_local(self) -> bool:
        """The remote has none of the files that differ."""
        return all(x.get("localState") == "A" and not x.get("remoteState") for x in self.files)


@frozen
class Staging:
    """The differences, and the name and e-mail address that SAP proposes for a commit."""

    changed: tuple[StagedObject, ...]
    ignored: tuple[StagedObject, ...]
    author: tuple[str, str]
    committer: tuple[str, str]


def _media(name: str) -> str:
    return f"application/abapgit.adt.{name}+xml"


def _at(handle: RepositoryHandle, *rest: str) -> str:
    return "/".join([BASE, "repos", path_segment(handle.repository.id), *rest])


def _document(root: str, namespace: str, **values: str | None) -> bytes:
    members = (xml.element(f"g:{name}", None, text) for name, text in values.items() if text)
    return xml.element(f"g:{root}", {"xmlns:g": _NAMESPACE + namespace}, *members).document()


def _signed(request: Request, credentials: GitCredentials) -> Request:
    secret = base64.b64encode(credentials.secret.encode()).decode()
    headers = {"username": credentials.user, "password": secret} if credentials else {}
    return evolve(request.with_headers(headers), slow=True)


def full_ref(branch: str) -> str:
    return branch if branch.startswith("refs/") else f"refs/heads/{branch}"


def repositories() -> Operation[list[RepositoryHandle]]:
    request = get(f"{BASE}/repos", accept=_media("repos.v2"))
    return GitOperation(request, _decode_repositories, Effect.READ)


def _decode_repositories(response: Response) -> list[RepositoryHandle]:
    return list(map(_handle, xml.parse(response.body, "repositories").children("repository")))


def _handle(node: xml.Node) -> RepositoryHandle:
    def text(*names: str) -> str:
        return "".join(node.text(name) for name in names).strip()

    mask, imported = Mask(tuple(secrets_in(text("url")))), text("deserializedAt", "deserialized_at")
    repository = Repository(
        backend="abapgit",
        id=text("key"),
        url=Mask()(text("url")),
        branch=text("branchName", "branch_name").removeprefix("refs/heads/"),
        package=text("package").upper(),
        status=text("status"),
        status_text=mask(text("statusText", "status_text")),
        imported_at=imported if imported.strip("0.") else "",
    )
    links = {link["type"]: link["href"] for link in node.children("link")}
    return RepositoryHandle(repository, mask, links.get("log_link", ""))


def remote(url: str, credentials: GitCredentials) -> Operation[Remote]:
    def decode(response: Response) -> Remote:
        root = xml.parse(response.body, "externalRepoInfo")
        branches = (
            Branch(
                node.text("displayName") or node.text("name").removeprefix("refs/heads/"),
                node.text("name"),
                node.text("type"),
                node.text("sha1"),
                is_head=node.text("isHead") == "X",
            )
            for node in root.children("branch")
        )
        return Remote(root.text("accessMode"), tuple(branches))

    values = {"url": url, "user": credentials.user, "password": credentials.secret}
    request = post(
        f"{BASE}/externalrepoinfo",
        body=_document("externalRepoInfoRequest", "externalRepo", **values),
        content_type=_media("repo.info.ext.request.v2"),
        accept=_media("repo.info.ext.response.v2"),
    )
    return GitOperation(request, decode, Effect.GIT, mask=Mask().adding(credentials))


def _decode_log(response: Response, mask: Mask) -> list[LogEntry]:
    """The entries, unless one is an error. A reply that is not a log has none."""
    rows = xml.parse(response.body).descendants("abapObject") if response.body.strip() else ()
    entries = [
        LogEntry(
            row.text("type"),
            row.text("name"),
            row.text("package"),
            node.text("msgType") or node.text("status"),
            mask(node.text("msgText")),
        )
        for row in rows
        for node in (row, *row.children("abapLogObjectChildren"))
    ]
    if failed := [entry for entry in entries if entry.severity in {"E", "A", "X"}]:
        lines = [f"{x.type} {x.name}: {x.text}" for x in failed[:_SHOWN_ERRORS]]
        raise SapError(
            "\n".join([f"abapGit logged {len(failed)} errors in {len(entries)} entries:", *lines])
        )
    return entries


def log(handle: RepositoryHandle) -> Operation[list[LogEntry]]:
    """Read the log of the last run. SAP's link is followed only within this repository."""
    if not re.fullmatch(re.escape(_at(handle, "log")) + r"(?:/[\w-]+)?", handle.log_link, re.ASCII):
        raise UnexpectedReply("SAP's link to the log leads elsewhere, and was not followed.")
    request = get(handle.log_link, accept=_media("repo.object.v2"))
    return GitOperation(
        request, lambda r: _decode_log(r, handle.mask), Effect.READ, mask=handle.mask
    )


def _import(
    path: str, handle: RepositoryHandle, transport: str | None, **values: str
) -> Operation[list[LogEntry]]:
    request = post(
        path,
        body=_document("repository", "repositories", **values),
        content_type=_media("repo.v3"),
        accept=f"{_media('repo.object.v2')}, {_media('repo.v3')}",
        slow=True,
    )
    return GitOperation(
        request,
        lambda response: _decode_log(response, handle.mask),
        Effect.GIT,
        package=handle.repository.package or ANY_PACKAGE,
        transport=transport,
        mask=handle.mask,
    )


def link(
    handle: RepositoryHandle,
    url: str,
    branch: str,
    transport: str | None,
    credentials: GitCredentials,
) -> Operation[list[LogEntry]]:
    """Link a remote. Some backends import at once, and others wait for a pull."""
    values = {"package": handle.repository.package, "url": url}
    values |= _import_values(branch, transport, credentials)
    return _import(f"{BASE}/repos", handle, transport, **values)


def pull(
    handle: RepositoryHandle, branch: str, transport: str | None, credentials: GitCredentials
) -> Operation[list[LogEntry]]:
    values = _import_values(branch, transport, credentials)
    return _import(_at(handle, "pull"), handle, transport, **values)


def _import_values(
    branch: str, transport: str | None, credentials: GitCredentials
) -> dict[str, str]:
    values = {"branchName": branch and full_ref(branch), "transportRequest": transport or ""}
    return values | {"remoteUser": credentials.user, "remotePassword": credentials.secret}


def check(handle: RepositoryHandle, credentials: GitCredentials) -> Operation[None]:
    def decode(response: Response) -> None:
        if text := " ".join(handle.mask(response.text).split()):
            raise SapError(f"abapGit's check reports: {text[:500]}")

    request = _signed(post(_at(handle, "checks")), credentials)
    return GitOperation(request, decode, Effect.GIT, mask=handle.mask)


def stage(handle: RepositoryHandle, credentials: GitCredentials) -> Operation[Staging]:
    request = _signed(get(_at(handle, "stage"), accept=_media("repo.stage.v1")), credentials)
    return GitOperation(request, _decode_staging, Effect.GIT, mask=handle.mask)


def _decode_staging(response: Response) -> Staging:
    root = xml.parse(response.body, "abapgitstaging")

    def objects(group: str) -> tuple[StagedObject, ...]:
        return tuple(
            StagedObject(
                node["adtcore:type"],
                node["adtcore:name"],
                tuple(
                    {name: file[name] for name in _FILE_ATTRIBUTES if file[name]}
                    for file in node.children("abapgitfile")
                ),
                node["adtcore:uri"],
                node["wbkey"],
            )
            for node in root.children(f"{group}_objects/abapgitobject")
        )

    def person(role: str) -> tuple[str, str]:
        node = root.child(f"abapgit_comment/{role}")
        return node["name"], node["email"]

    changed = objects("unstaged") + objects("staged")
    return Staging(changed, objects("ignored"), person("author"), person("committer"))


def push(
    handle: RepositoryHandle,
    staging: Staging,
    chosen: Sequence[StagedObject],
    message: str,
    credentials: GitCredentials,
) -> Operation[None]:
    def one(item: StagedObject) -> xml.Element:
        names = {"adtcore:name": item.name, "adtcore:type": item.type, "adtcore:uri": item.uri}
        files = (
            xml.element("g:abapgitfile", {f"g:{name}": value for name, value in file.items()})
            for file in item.files
        )
        return xml.element("g:abapgitobject", names | {"g:wbkey": item.key}, *files)

    people = {"author": staging.author, "committer": staging.committer}
    root = xml.element(
        "g:abapgitstaging",
        {"xmlns:g": f"{_NAMESPACE}staging"} | xml.ADTCORE,
        xml.element(
            "g:unstaged_objects", None, *(one(x) for x in staging.changed if x not in chosen)
        ),
        xml.element("g:staged_objects", None, *map(one, chosen)),
        xml.element("g:ignored_objects", None, *map(one, staging.ignored)),
        xml.element(
            "g:abapgit_comment",
            {"g:comment": message},
            *(
                xml.element(f"g:{role}", {"g:name": name, "g:email": email})
                for role, (name, email) in people.items()
            ),
        ),
    )
    request = post(_at(handle, "push"), body=root.document(), content_type=_media("repo.stage.v1"))
    return _change(handle, _signed(request, credentials))


def set_branch(
    handle: RepositoryHandle, branch: str, credentials: GitCredentials, *, create: bool
) -> Operation[None]:
    path = _at(handle, "branches", path_segment(full_ref(branch)))
    return _change(handle, _signed(post(path, {"create": str(create).lower()}), credentials))


def unlink(handle: RepositoryHandle) -> Operation[None]:
    return _change(handle, post(_at(handle), method="DELETE"))


def _change(handle: RepositoryHandle, request: Request) -> Operation[None]:
    package = handle.repository.package or ANY_PACKAGE
    return GitOperation(request, no_content, Effect.GIT, package=package, mask=handle.mask)
