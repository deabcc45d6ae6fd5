"""The service `client.git`."""

from collections.abc import Iterable

from attrs import evolve, frozen

from adt_core._context.base import Service
from adt_core._write.checks.transport_choice import request_for
from adt_core.choices import Backend
from adt_core.errors import InvalidInput, NotAuthorized, NotFound, SapError, Unsupported
from adt_core.objects.refs import object_name
from adt_core.ops import abapgit as abapgit_ops
from adt_core.ops import gcts as gcts_ops
from adt_core.ops.abapgit import Remote, Staging
from adt_core.ops.gcts import Commit, GitUser
from adt_core.ops.gcts_abapgit import (
    Branch,
    GitCredentials,
    GitObject,
    Mask,
    Repository,
    RepositoryHandle,
    branch_name,
    remote_url,
)
from adt_core.ops.transport_check import transport_number
from adt_core.policy import setting
from adt_core.services.git import _abapgit, _gcts, _steps
from adt_core.services.git._steps import GitResult, refuse_unused
from adt_core.wire.operation import Effect

_LISTS = {"gcts": gcts_ops.repositories, "abapgit": abapgit_ops.repositories}
_ANONYMOUS = GitCredentials()
_TURNED_OFF = f"See {setting('features_off')}."
_NO_BACKEND = (
    "gCTS needs the service cts_abapvcs in SICF. On premise, abapGit needs its ADT_Backend add-on."
)


@frozen
class Repositories:
    """The repositories of the `backends` that answered. `notes` name those that refused."""

    backends: tuple[str, ...]
    repositories: tuple[Repository, ...]
    notes: tuple[str, ...] = ()


class Git(Service):
    """`client.git`. Without `backend`, a call goes to the one that has the repository."""

    async def repositories(self, *, backend: Backend | None = None) -> Repositories:
        """The repositories of one backend, or of both."""
        lists, notes = await self._lists(backend)
        found = (handle.repository for listed in lists.values() for handle in listed)
        return Repositories(tuple(lists), tuple(found), tuple(notes))

    async def whoami(self) -> GitUser:
        """The SAP user as gCTS knows them."""
        await self._lists("gcts")
        return await self._ctx.executor.run(gcts_ops.user())

    async def config(self, repo: str | None = None) -> dict[str, str]:
        """The settings of a gCTS repository, or the keys that gCTS knows. Secrets are hidden."""
        if not repo:
            await self._lists("gcts")
        handle = await self._find(repo, "gcts") if repo else None
        return await self._ctx.executor.run(gcts_ops.config(handle))

    async def branches(self, repo: str) -> list[Branch]:
        """The branches of a gCTS repository."""
        return await self._ctx.executor.run(gcts_ops.branches(await self._find(repo, "gcts")))

    async def history(self, repo: str) -> list[Commit]:
        """The commits of a gCTS repository, in SAP's order."""
        return await self._ctx.executor.run(gcts_ops.commits(await self._find(repo, "gcts")))

    async def objects(self, repo: str) -> list[GitObject]:
        """The objects of a gCTS repository."""
        return await self._ctx.executor.run(gcts_ops.objects(await self._find(repo, "gcts")))

    async def remote(self, url: str, *, credentials: GitCredentials = _ANONYMOUS) -> Remote:
        """Have abapGit ask a Git host for its branches."""
        self._ctx.executor.require(Effect.GIT)
        op = abapgit_ops.remote(remote_url(url), _for_abapgit(credentials))
        await self._lists("abapgit")
        return await self._ctx.executor.run(op)

    async def check(self, repo: str, *, credentials: GitCredentials = _ANONYMOUS) -> None:
        """Raise an error unless abapGit can work with the repository's remote."""
        handle = await self._open(repo, "abapgit", credentials)
        await self._ctx.executor.run(abapgit_ops.check(handle, credentials))

    async def stage(self, repo: str, *, credentials: GitCredentials = _ANONYMOUS) -> Staging:
        """The objects of an abapGit repository that differ from the remote. Nothing is kept."""
        handle = await self._open(repo, "abapgit", credentials)
        return await self._ctx.executor.run(abapgit_ops.stage(handle, credentials))

    async def clone(
        self,
        url: str,
        *,
        package: str | None = None,
        repo: str | None = None,
        branch: str | None = None,
        transport: str | None = None,
        backend: Backend | None = None,
        credentials: GitCredentials = _ANONYMOUS,
    ) -> GitResult:
        """Link a remote and import it: by abapGit into `package`, or by gCTS as `repo`."""
        self._ctx.executor.require(Effect.GIT)
        url, branch = remote_url(url), branch and branch_name(branch)
        lists, _ = await self._lists(backend)
        if "gcts" in lists and not (package and "abapgit" in lists):
            refuse_unused("gCTS", package=package, transport=transport)
            return await _gcts.clone(self._ctx, url, repo, branch, credentials)
        refuse_unused("abapGit", repoId=repo)
        if not package:
            raise InvalidInput("abapGit needs the package to clone into.")
        return await _abapgit.clone(
            self._ctx,
            url,
            object_name(package),
            branch,
            transport=await request_for(self._ctx, transport),
            credentials=_for_abapgit(credentials),
        )

    async def pull(
        self,
        repo: str,
        *,
        commit: str | None = None,
        branch: str | None = None,
        transport: str | None = None,
        backend: Backend | None = None,
        credentials: GitCredentials = _ANONYMOUS,
    ) -> GitResult:
        """Import from the remote. `commit` is for gCTS; `branch` and `transport` for abapGit."""
        handle = await self._open(repo, backend, credentials)
        branch = branch and branch_name(branch)
        if handle.repository.backend == "gcts":
            other = branch and branch != handle.repository.branch
            refuse_unused("gCTS", branch=other, transport=transport)
            return await _gcts.pull(self._ctx, handle, commit)
        refuse_unused("abapGit", commit=commit)
        number = await request_for(self._ctx, transport)
        return await _abapgit.pull(self._ctx, handle, branch, number, credentials)

    async def push(
        self,
        repo: str,
        message: str = "",
        objects: Iterable[GitObject] = (),
        *,
        branch: str | None = None,
        author: tuple[str, str] | None = None,
        backend: Backend | None = None,
        credentials: GitCredentials = _ANONYMOUS,
    ) -> GitResult:
        """Commit and push objects by abapGit, or push the local commits of gCTS.

        `branch` must be the current one. `author` is a name and an e-mail address.
        """
        handle, chosen = await self._open(repo, backend, credentials), _distinct(objects)
        _require_branch(handle, branch)
        if handle.repository.backend == "gcts":
            refuse_unused("gCTS", message=message, objects=chosen, author=author)
            return await _gcts.push(self._ctx, handle)
        if not (message.strip() and chosen):
            raise InvalidInput("A push needs message and objects.", hint="Stage lists the objects.")
        return await _abapgit.push(
            self._ctx, handle, message, chosen, author, credentials=credentials
        )

    async def commit(
        self,
        repo: str,
        message: str,
        objects: Iterable[GitObject] = (),
        *,
        transport: str | None = None,
        branch: str | None = None,
    ) -> GitResult:
        """Commit and push by gCTS. DEVC is a whole package. `branch` must be the current one."""
        handle = await self._open(repo, "gcts", _ANONYMOUS)
        _require_branch(handle, branch)
        number = transport_number(transport)
        chosen = _distinct([*objects, *([GitObject("TRANSPORT", number)] if number else [])])
        if not (message.strip() and chosen):
            raise InvalidInput("A commit needs a message, and objects or a transport.")
        return await _gcts.commit(self._ctx, handle, message, chosen)

    async def switch_branch(
        self,
        repo: str,
        branch: str,
        *,
        backend: Backend | None = None,
        credentials: GitCredentials = _ANONYMOUS,
    ) -> GitResult:
        """Go to another branch. gCTS imports it at once."""
        handle, branch = await self._open(repo, backend, credentials), branch_name(branch)
        if handle.repository.backend == "gcts":
            return await _gcts.switch_branch(self._ctx, handle, branch)
        return await _abapgit.set_branch(self._ctx, handle, branch, credentials, create=False)

    async def create_branch(
        self,
        repo: str,
        branch: str,
        *,
        backend: Backend | None = None,
        credentials: GitCredentials = _ANONYMOUS,
    ) -> GitResult:
        """Create a branch on the remote, from the current one."""
        handle, branch = await self._open(repo, backend, credentials), branch_name(branch)
        if handle.repository.backend == "gcts":
            return await _gcts.create_branch(self._ctx, handle, branch)
        return await _abapgit.set_branch(self._ctx, handle, branch, credentials, create=True)

    async def unlink(self, repo: str, *, backend: Backend | None = None) -> GitResult:
        """Make SAP forget a repository."""
        self._ctx.executor.require(Effect.GIT)
        handle = await self._find(repo, backend)
        unlink = _gcts.unlink if handle.repository.backend == "gcts" else _abapgit.unlink
        return await unlink(self._ctx, handle)

    async def _lists(
        self, backend: str | None
    ) -> tuple[dict[str, list[RepositoryHandle]], list[str]]:
        """The lists also tell which backends there are, so nothing is probed or remembered."""
        if backend and backend not in _LISTS:
            raise InvalidInput("The backend is gcts or abapgit.")
        lists, names = {}, [backend] if backend else list(_LISTS)
        off = {name.lower() for name in self._ctx.config.features_off}
        if off.issuperset(names):
            raise Unsupported(f"{' and '.join(names)}: turned off.", hint=_TURNED_OFF)
        names = [name for name in names if name not in off]
        refusals: dict[str, SapError] = {}
        for name in names:
            try:
                lists[name] = await self._ctx.executor.run(_LISTS[name]())
            except (Unsupported, NotFound):
                continue
            except NotAuthorized as error:
                refusals[name] = error
        if not lists:
            absent = Unsupported(f"This system has no {' and no '.join(names)}.", hint=_NO_BACKEND)
            raise next(iter(refusals.values()), absent)
        return lists, [f"{name} was not listed: {x.message}" for name, x in refusals.items()]

    async def _find(self, repo: str, backend: Backend | None) -> RepositoryHandle:
        lists, notes = await self._lists(backend)
        listed = [handle for each in lists.values() for handle in each]
        found = [handle for handle in listed if handle.repository.id == repo.strip()]
        if len(found) > 1:
            raise InvalidInput("Both backends have a repository of this id: name the backend.")
        if not found:
            ids = ", ".join(handle.repository.id for handle in listed[:30]) or "none"
            hint = " ".join([f"Repositories of {' and '.join(lists)}: {ids}.", *notes])
            if not repo.strip():
                raise InvalidInput("This needs repoId.", hint=hint)
            raise NotFound(f"There is no repository {Mask()(repo)!r}.", hint=hint)
        if found[0].repository.backend == "gcts":  # Its list may lack the commit and settings.
            return await self._ctx.executor.run(gcts_ops.repository(found[0]))
        return found[0]

    async def _open(
        self, repo: str, backend: Backend | None, credentials: GitCredentials
    ) -> RepositoryHandle:
        """A repository whose remote is about to be contacted."""
        self._ctx.executor.require(Effect.GIT)
        handle = await self._find(repo, backend)
        _steps.require_https(self._ctx, handle)
        if handle.repository.backend == "gcts" and credentials:
            raise InvalidInput(
                "gCTS takes credentials only with a clone, and uses the stored ones after that."
            )
        return evolve(handle, mask=handle.mask.adding(_for_abapgit(credentials)))


def _for_abapgit(credentials: GitCredentials) -> GitCredentials:
    if credentials and not (
        credentials.user and bool(credentials.password) != bool(credentials.token)
    ):
        raise InvalidInput("abapGit needs user with either password or token.")
    return credentials


def _require_branch(handle: RepositoryHandle, branch: str | None) -> None:
    if branch and branch_name(branch) != handle.repository.branch:
        raise _steps.other_branch(handle)


def _distinct(objects: Iterable[GitObject]) -> list[GitObject]:
    plain = (
        GitObject(x.type.partition("/")[0].strip().upper(), x.name.strip().upper()) for x in objects
    )
    return list(dict.fromkeys(plain))
