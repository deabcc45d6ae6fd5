"""SAPGit: gCTS and abapGit."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from attrs import asdict

from adt_core import Effect
from adt_core.choices import Backend
from adt_core.errors import InvalidInput
from adt_mcp import tools
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.render import cut, filled
from adt_mcp.reply import Reply, from_json

if TYPE_CHECKING:
    from adt_core.services.git import GitCredentials, GitObject, GitResult, StagedObject

_URL = "https://git.example.com/demo/hello.git"
_GCTS = {"repoId": "hello"}
_ABAPGIT = {"repoId": "000000000001"}
_OBJECTS = [{"type": "PROG", "name": "ZGIT_HELLO"}]
_LOG_LINES = 50


def _row(item: Any) -> dict[str, object]:
    names = {"id": "repoId"} if hasattr(item, "backend") else {}
    names |= {"status_text": "statusText", "imported_at": "importedAt", "is_head": "isHead"}
    return {names.get(name, name): value for name, value in asdict(item).items() if value}


def _answer(backend: str, result: object, notes: Iterable[str] = ()) -> Reply:
    return Reply.json({"backend": backend, "result": result}, *notes)


def _done(result: "GitResult") -> Reply:
    entries = sorted(result.log, key=lambda entry: entry.severity != "W")
    lines = [f"{x.severity} {x.type} {x.name}: {x.text}" for x in entries]
    lines = cut(lines, _LOG_LINES, "more log entries; warnings come first")
    return Reply("\n".join([result.summary, *result.notes, *lines]), result, result.verified)


def _objects(items: list[dict[str, Any]] | None) -> "list[GitObject]":
    from adt_core.services.git import GitObject

    pairs = [(item.get("type"), item.get("name")) for item in items or () if any(item.values())]
    if not all(isinstance(part, str) and part.strip() for pair in pairs for part in pair):
        raise InvalidInput("Each of objects needs type and name.")
    return [GitObject(str(kind), str(name)) for kind, name in pairs]


def _message(subject: str, description: str) -> str:
    return f"{subject}\n\n{description}" if description else subject


@arguments
class _WithBackend:
    backend: Backend | None = arg("", default=None, more="By default, chosen to fit the call.")

    def only(self, backend: Backend) -> None:
        if self.backend not in {None, backend}:
            raise InvalidInput(f"This action exists only with backend={backend}.")


@arguments
class _InRepository(_WithBackend):
    repo_id: str = arg("", default="", more="From list_repos. Most actions need it.")


@arguments
class _WithCredentials:
    user: str = arg("", default="", more="On the Git host. gCTS takes credentials only to clone.")
    password: str = arg("", default="", more="Of `user`, for the remote.")
    token: str = arg("", default="", more="In place of password.")

    @property
    def credentials(self) -> "GitCredentials":
        from adt_core.services.git import GitCredentials

        return GitCredentials(self.user.strip(), self.password, self.token.strip())


@arguments
class _Importing(_WithCredentials, _InRepository):
    objects: list[dict[str, Any]] | None = arg("", default=None, more="Refused: it imports all.")

    def require_whole(self, commit: str | None = None) -> None:
        """Refuse `objects` and `commit`: ignoring them would overwrite more than was meant."""
        if _objects(self.objects):
            raise InvalidInput("An import takes all objects of the repository: leave objects out.")
        if commit:
            raise InvalidInput("Only pull can import a given commit: leave commit out.")


@action(tools.GIT, "list_repos", needs=Effect.READ, example={}, listed="")
class ListRepositories(_WithBackend):
    """The repositories of both backends or the named one, with their repoIds."""

    async def run(self, call: Call) -> Reply:
        found = await call.sap.git.repositories(backend=self.backend)
        return _answer(",".join(found.backends), list(map(_row, found.repositories)), found.notes)


@action(tools.GIT, "whoami", needs=Effect.READ, example={}, listed="gCTS")
class WhoAmI(_WithBackend):
    """Who you are to gCTS.

    The SAP user, their scope and their settings. Secrets are hidden.
    """

    async def run(self, call: Call) -> Reply:
        self.only("gcts")
        user = await call.sap.git.whoami()
        return _answer("gcts", {"user": _row(user) | filled(scope=from_json(user.scope))})


@action(tools.GIT, "config", needs=Effect.READ, example={}, listed="gCTS")
class Settings(_InRepository):
    """The settings of gCTS.

    A repository's settings, or without repoId the known keys. Secrets are hidden.
    """

    async def run(self, call: Call) -> Reply:
        self.only("gcts")
        found = await call.sap.git.config(self.repo_id)
        return _answer("gcts", [{"ckey": key} | filled(value=found[key]) for key in found])


@action(tools.GIT, "branches", needs=Effect.READ, example=_GCTS, listed="gCTS")
class Branches(_InRepository):
    """The branches of a gCTS repository. For abapGit, use external_info."""

    async def run(self, call: Call) -> Reply:
        self.only("gcts")
        return _answer("gcts", list(map(_row, await call.sap.git.branches(self.repo_id))))


@action(tools.GIT, "history", needs=Effect.READ, example=_GCTS, listed="gCTS")
class History(_InRepository):
    """The commits of a gCTS repository."""

    limit: int = arg("", default=20, least=1, more="The most commits to list.")

    async def run(self, call: Call) -> Reply:
        self.only("gcts")
        commits = await call.sap.git.history(self.repo_id)
        cut = [f"{self.limit} of {len(commits)} commits: raise limit."]
        rows = list(map(_row, commits[: self.limit]))
        return _answer("gcts", rows, cut if len(commits) > self.limit else ())


@action(tools.GIT, "objects", needs=Effect.READ, example=_GCTS, listed="gCTS")
class Objects(_InRepository):
    """The objects of a gCTS repository."""

    async def run(self, call: Call) -> Reply:
        self.only("gcts")
        return _answer("gcts", list(map(_row, await call.sap.git.objects(self.repo_id))))


@action(tools.GIT, "external_info", needs=Effect.GIT, example={"url": _URL}, listed="abapGit")
class ExternalInfo(_WithCredentials, _WithBackend):
    """A remote as abapGit sees it.

    The branches of a remote. It needs the Git permission, because SAP contacts the host.
    """

    url: str = arg("", more="https only, without credentials.")

    async def run(self, call: Call) -> Reply:
        self.only("abapgit")
        remote = await call.sap.git.remote(self.url, credentials=self.credentials)
        branches = list(map(_row, remote.branches))
        return _answer("abapgit", {"accessMode": remote.access, "branches": branches})


@action(tools.GIT, "check", needs=Effect.GIT, example=_ABAPGIT, listed="abapGit")
class Check(_WithCredentials, _InRepository):
    """Whether abapGit can work with the repository's remote."""

    async def run(self, call: Call) -> Reply:
        self.only("abapgit")
        await call.sap.git.check(self.repo_id, credentials=self.credentials)
        return _answer("abapgit", {"ok": True})


@action(tools.GIT, "stage", needs=Effect.GIT, example=_ABAPGIT, listed="abapGit")
class Stage(_WithCredentials, _InRepository):
    """abapGit's local changes.

    The objects that differ from the remote, to choose from for push. Nothing is kept.
    """

    async def run(self, call: Call) -> Reply:
        def rows(items: "Iterable[StagedObject]") -> list[object]:
            return [_row(item.object) | {"files": item.files} for item in items]

        self.only("abapgit")
        found = await call.sap.git.stage(self.repo_id, credentials=self.credentials)
        return _answer("abapgit", {"changed": rows(found.changed), "ignored": rows(found.ignored)})


@action(
    tools.GIT,
    "clone",
    needs=Effect.GIT,
    destructive=True,
    example={"url": _URL, "package": "$TMP"},
    listed="With package, by abapGit",
)
class Clone(_Importing):
    """Import a remote.

    Links a remote and imports it, which cannot be undone here. With package it goes through
    abapGit. Without, through gCTS, where repoId is optional and names the new repository.
    """

    url: str = arg("", more="https only, without credentials.")
    package: str | None = arg("", default=None, more="abapGit: an existing package.")
    branch: str | None = arg("", default=None, more="By default the remote's own default.")
    transport: str | None = arg("", default=None, more="abapGit, in a transportable package.")
    commit: str | None = arg("", default=None, more="Refused: it imports the newest.")

    async def run(self, call: Call) -> Reply:
        self.require_whole(self.commit)
        result = await call.sap.git.clone(
            self.url,
            package=self.package,
            repo=self.repo_id,
            branch=self.branch,
            transport=self.transport,
            backend=self.backend,
            credentials=self.credentials,
        )
        return _done(result)


@action(
    tools.GIT,
    "pull",
    needs=Effect.GIT,
    destructive=True,
    example=_ABAPGIT,
    listed="Overwrites objects",
)
class Pull(_Importing):
    """Import the remote's state.

    Overwrites the repository's objects with the remote's, which cannot be undone here.
    """

    commit: str | None = arg("", default=None, more="gCTS: this commit, not the newest.")
    branch: str | None = arg("", default=None, more="abapGit: this branch, not the current.")
    transport: str | None = arg("", default=None, more="abapGit, in a transportable package.")

    async def run(self, call: Call) -> Reply:
        self.require_whole()
        result = await call.sap.git.pull(
            self.repo_id,
            commit=self.commit,
            branch=self.branch,
            transport=self.transport,
            backend=self.backend,
            credentials=self.credentials,
        )
        return _done(result)


@action(
    tools.GIT,
    "push",
    needs=Effect.GIT,
    example=_ABAPGIT | {"message": "Fix", "objects": _OBJECTS},
    listed="abapGit needs message, objects",
)
class Push(_WithCredentials, _InRepository):
    """Send changes to the remote.

    abapGit commits and pushes objects, and needs message. gCTS pushes its local commits.
    """

    message: str = arg("", default="", more="The commit message.")
    description: str = arg("", default="", more="More lines of the message.")
    objects: list[dict[str, Any]] | None = arg("", default=None, more="{type, name}, from stage.")
    branch: str | None = arg("", default=None, more="Refused unless it is the current one.")

    async def run(self, call: Call) -> Reply:
        result = await call.sap.git.push(
            self.repo_id,
            _message(self.message, self.description),
            _objects(self.objects),
            branch=self.branch,
            backend=self.backend,
            credentials=self.credentials,
        )
        return _done(result)


@action(
    tools.GIT,
    "commit",
    needs=Effect.GIT,
    example=_GCTS | {"message": "Fix", "objects": _OBJECTS},
    listed="gCTS",
)
class CommitObjects(_InRepository):
    """Commit through gCTS.

    Commits and pushes objects, a package or a transport. For abapGit, use push.
    """

    message: str = arg("", more="Lines after the first are the description.")
    description: str = arg("", default="", more="More lines of the message.")
    objects: list[dict[str, Any]] | None = arg("", default=None, more="{type, name}.")
    package: str | None = arg("", default=None, more="All of this package.")
    transport: str | None = arg("", default=None, more="All of this request.")
    branch: str | None = arg("", default=None, more="Refused unless it is the current one.")

    async def run(self, call: Call) -> Reply:
        from adt_core.services.git import GitObject

        self.only("gcts")
        chosen = _objects(self.objects)
        if chosen and (self.package or self.transport):
            raise InvalidInput("package and transport commit all they hold: give them or objects.")
        chosen += [GitObject("DEVC", self.package)] if self.package else []
        message = _message(self.message, self.description)
        result = await call.sap.git.commit(
            self.repo_id, message, chosen, transport=self.transport, branch=self.branch
        )
        return _done(result)


@action(
    tools.GIT,
    "switch_branch",
    needs=Effect.GIT,
    destructive=True,
    example=_GCTS | {"branch": "main"},
    listed="",
)
class SwitchBranch(_Importing):
    """Go to another branch.

    gCTS imports the branch at once, and abapGit with the next pull. That cannot be undone here.
    """

    branch: str = arg("", more="Branch name.")
    commit: str | None = arg("", default=None, more="Refused: it imports the newest.")

    async def run(self, call: Call) -> Reply:
        self.require_whole(self.commit)
        result = await call.sap.git.switch_branch(
            self.repo_id, self.branch, backend=self.backend, credentials=self.credentials
        )
        return _done(result)


@action(
    tools.GIT, "create_branch", needs=Effect.GIT, example=_GCTS | {"branch": "feature/x"}, listed=""
)
class CreateBranch(_WithCredentials, _InRepository):
    """Create a branch on the remote, from the current commit."""

    branch: str = arg("", more="Name of the new branch.")
    commit: str | None = arg("", default=None, more="Refused: neither backend can start there.")

    async def run(self, call: Call) -> Reply:
        if self.commit:
            raise InvalidInput("A branch starts at the current commit: leave commit out.")
        result = await call.sap.git.create_branch(
            self.repo_id, self.branch, backend=self.backend, credentials=self.credentials
        )
        return _done(result)


@action(tools.GIT, "unlink", needs=Effect.GIT, destructive=True, example=_ABAPGIT, listed="")
class Unlink(_InRepository):
    """End the link to a remote.

    SAP forgets the repository. The ABAP objects and the remote stay.
    """

    branch: str | None = arg("", default=None, more="Refused: it is the whole repository.")

    async def run(self, call: Call) -> Reply:
        if self.branch:
            raise InvalidInput("unlink forgets the whole repository: leave branch out.")
        return _done(await call.sap.git.unlink(self.repo_id, backend=self.backend))
