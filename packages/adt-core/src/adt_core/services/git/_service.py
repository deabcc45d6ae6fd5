"""The service `client.git`."""

from collections.abc import Iterable

from attrs import evolve, frozen

from adt_core._context.base import Service
from adt_core._util.spelling import spelled
from adt_core._write.checks.transport_choice import request_for
from adt_core.choices import Backend
from adt_core.errors import InvalidInput, NotAuthorized, NotFound, SapError, Unsupported
from adt_core.objects.refs import ObjectRef, object_name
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
    """gCTS and abapGit: `client.git`. SAP contacts the Git host; this client never does.

    Whatever changes something, or makes SAP contact a host, needs the setting `allow_git_writes`.
    Imports bypass the journal, and cannot be undone. Credentials are masked in errors, results and
    the audit log.
    """

    async def repositories(self, *, backend: Backend | None = None) -> Repositories:
        """List the repositories.

        Args:
            backend: `gcts` or `abapgit`. By default both.

        Returns:
            The repositories, and which backends answered.

        Raises:
            Unsupported: The system has no such backend, or `features_off` names it.
            NotAuthorized: The user may list none of the backends.

        """
        lists, notes = await self._lists(backend)
        found = (handle.repository for listed in lists.values() for handle in listed)
        return Repositories(tuple(lists), tuple(found), tuple(notes))

    async def whoami(self) -> GitUser:
        """Read the SAP user as gCTS knows them.

        Returns:
            The user's scope and settings, with secrets masked.

        Raises:
            Unsupported: The system has no gCTS.

        """
        await self._lists("gcts")
        return await self._ctx.executor.run(gcts_ops.user())

    async def config(self, repo: str | None = None) -> dict[str, str]:
        """Read the settings of a gCTS repository.

        Args:
            repo: The repository's id. Without it, the keys that gCTS knows are listed.

        Returns:
            The values by key, with secrets masked.

        Raises:
            NotFound: gCTS has no such repository.
            Unsupported: The system has no gCTS.

        """
        if not repo:
            await self._lists("gcts")
        handle = await self._find(repo, "gcts") if repo else None
        return await self._ctx.executor.run(gcts_ops.config(handle))

    async def branches(self, repo: str) -> list[Branch]:
        """List the branches of a gCTS repository.

        Args:
            repo: The repository's id.

        Returns:
            The branches that gCTS lists.

        Raises:
            NotFound: gCTS has no such repository.
            Unsupported: The system has no gCTS.

        """
        return await self._ctx.executor.run(gcts_ops.branches(await self._find(repo, "gcts")))

    async def history(self, repo: str) -> list[Commit]:
        """List the commits of a gCTS repository.

        Args:
            repo: The repository's id.

        Returns:
            The commits, in SAP's order.

        Raises:
            NotFound: gCTS has no such repository.
            Unsupported: The system has no gCTS.

        """
        return await self._ctx.executor.run(gcts_ops.commits(await self._find(repo, "gcts")))

    async def objects(self, repo: str) -> list[GitObject]:
        """List the objects of a gCTS repository.

        Args:
            repo: The repository's id.

        Returns:
            Each object's type and name, as `commit` takes them.

        Raises:
            NotFound: gCTS has no such repository.
            Unsupported: The system has no gCTS.

        """
        return await self._ctx.executor.run(gcts_ops.objects(await self._find(repo, "gcts")))

    async def remote(self, url: str, *, credentials: GitCredentials = _ANONYMOUS) -> Remote:
        """Have abapGit ask a Git host for a remote's branches.

        Args:
            url: An https URL without user, query or fragment.
            credentials: For a private remote: a user, with a password or a token.

        Returns:
            The branches, and whether the remote is public.

        Raises:
            InvalidInput: The URL or the credentials are not of that form.
            Refused: Git writes are off.
            Unsupported: The system has no abapGit backend.
            SapError: SAP cannot read the remote.

        """
        self._ctx.executor.require(Effect.GIT)
        op = abapgit_ops.remote(remote_url(url), _for_abapgit(credentials))
        await self._lists("abapgit")
        return await self._ctx.executor.run(op)

    async def check(self, repo: str, *, credentials: GitCredentials = _ANONYMOUS) -> None:
        """Check that abapGit can work with a repository's remote.

        Args:
            repo: The repository's key.
            credentials: For a private remote: a user, with a password or a token.

        Raises:
            SapError: It cannot, or there is no such repository.
            Refused: Git writes are off, or the remote is not an https URL.

        """
        handle = await self._open(repo, "abapgit", credentials)
        await self._ctx.executor.run(abapgit_ops.check(handle, credentials))

    async def stage(self, repo: str, *, credentials: GitCredentials = _ANONYMOUS) -> Staging:
        """Compare an abapGit repository with its remote. Nothing is changed or kept.

        Args:
            repo: The repository's key.
            credentials: For a private remote: a user, with a password or a token.

        Returns:
            The objects that differ, which `push` can take, and the author that SAP proposes.

        Raises:
            NotFound: abapGit has no such repository.
            Refused: Git writes are off, or the remote is not an https URL.
            SapError: SAP cannot read the remote.

        """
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
        """Link a remote and import it, overwriting objects of the same names.

        Args:
            url: An https URL without user, query or fragment.
            package: For abapGit, the package to clone into.
            repo: For gCTS, the new repository's id. By default the last part of the URL.
            branch: By default the remote's default branch.
            transport: For abapGit, the request or task that records the objects.
            backend: By default abapGit if `package` is given, and otherwise gCTS.
            credentials: For a private remote. gCTS stores them in the repository's settings.

        Returns:
            The repository as read back. `verified` is False if the import cannot be confirmed.

        Raises:
            InvalidInput: An argument is malformed, or belongs to the other backend.
            Refused: Git writes are off, or `allowed_packages` is not `*`.
            AlreadyExists: The id is taken, or the package is linked already.
            SapError: The import failed. Some objects may have been imported all the same.
            OutcomeUnknown: It was sent, and SAP does not show how it ended.

        """
        self._ctx.executor.require(Effect.GIT)
        url, branch = remote_url(url), branch and branch_name(branch)
        lists, _ = await self._lists(backend)
        if "gcts" in lists and not (package and "abapgit" in lists):
            refuse_unused("gCTS", package=package, transport=transport)
            return await _gcts.clone(self._ctx, url, repo, branch, credentials)
        refuse_unused("abapGit", **{spelled("git.pull.repo"): repo})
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
        """Import from the remote, overwriting uncommitted changes.

        Args:
            repo: The gCTS id or the abapGit key.
            commit: For gCTS, the hash to go to. By default the newest commit.
            branch: By default the current one. Only the abapGit of ABAP Cloud pulls another.
            transport: For abapGit, the request or task that records the objects.
            backend: By default the one that has the repository.
            credentials: For abapGit and a private remote. gCTS uses those that it has stored.

        Returns:
            The repository as read back. `verified` is False if the import cannot be confirmed.

        Raises:
            InvalidInput: An argument is malformed, or belongs to the other backend.
            NotFound: There is no such repository.
            Refused: Git writes are off, or the import could write outside `allowed_packages`.
            SapError: The import failed. Some objects may have been imported all the same.
            OutcomeUnknown: It was sent, and SAP does not show how it ended.

        """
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
        objects: Iterable[GitObject | ObjectRef] = (),
        *,
        branch: str | None = None,
        author: tuple[str, str] | None = None,
        backend: Backend | None = None,
        credentials: GitCredentials = _ANONYMOUS,
    ) -> GitResult:
        """Commit and push objects by abapGit, or push the local commits of gCTS.

        Args:
            repo: The gCTS id or the abapGit key.
            message: For abapGit, the commit message.
            objects: For abapGit, the objects to commit, from among those that `stage` lists.
            branch: If given, the push is made only if the repository is on this branch.
            author: For abapGit, a name and an e-mail address. By default SAP's proposal.
            backend: By default the one that has the repository.
            credentials: For abapGit. gCTS uses those that it has stored.

        Returns:
            The repository as read back. gCTS does not show what its remote has, so there the result
            only says that SAP accepted the push.

        Raises:
            InvalidInput: The message or the objects are missing, an object does not differ, the
                repository is on another branch, or an argument belongs to the other backend.
            NotFound: There is no such repository.
            Refused: Git writes are off, or the repository's packages are not all allowed.
            SapError: The push failed.
            OutcomeUnknown: It was sent, and SAP does not show how it ended.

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
        objects: Iterable[GitObject | ObjectRef] = (),
        *,
        transport: str | None = None,
        branch: str | None = None,
    ) -> GitResult:
        """Commit objects by gCTS, which pushes the commit at once.

        Args:
            repo: The repository's id.
            message: The commit message.
            objects: The objects to commit. The type DEVC stands for a whole package.
            transport: A request or task whose objects are committed too.
            branch: If given, the commit is made only if the repository is on this branch.

        Returns:
            The repository as read back. `verified` is False if no commit was made.

        Raises:
            InvalidInput: There is no message or nothing to commit, or it is on another branch.
            NotFound: gCTS has no such repository.
            Refused: Git writes are off, or `allowed_packages` is not `*`.
            SapError: The commit failed.
            OutcomeUnknown: It was sent, and SAP does not show how it ended.

        """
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
        """Switch to another branch. gCTS imports it at once, abapGit by the next pull.

        Args:
            repo: The gCTS id or the abapGit key.
            branch: A branch of the remote.
            backend: By default the one that has the repository.
            credentials: For abapGit and a private remote. gCTS uses those that it has stored.

        Returns:
            The repository as read back.

        Raises:
            InvalidInput: Git allows no such branch name, or the repository is not cloned.
            NotFound: There is no such repository.
            Refused: Git writes are off, or the repository's packages are not all allowed.
            SapError: The switch failed. gCTS may have imported some objects all the same.
            OutcomeUnknown: It was sent, and SAP does not show how it ended.

        """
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
        """Create a branch on the remote, from the current one.

        Args:
            repo: The gCTS id or the abapGit key.
            branch: The new branch's name.
            backend: By default the one that has the repository.
            credentials: For abapGit. gCTS uses those that it has stored.

        Returns:
            The repository as read back, which shows the branch that it is on now.

        Raises:
            AlreadyExists: The remote has this branch.
            NotFound: There is no such repository.
            Refused: Git writes are off, or the policy does not allow this repository.
            OutcomeUnknown: It was sent, and SAP does not show whether the branch exists.

        """
        handle, branch = await self._open(repo, backend, credentials), branch_name(branch)
        if handle.repository.backend == "gcts":
            return await _gcts.create_branch(self._ctx, handle, branch)
        return await _abapgit.set_branch(self._ctx, handle, branch, credentials, create=True)

    async def unlink(self, repo: str, *, backend: Backend | None = None) -> GitResult:
        """Make SAP forget a repository. gCTS loses its settings and unpushed commits.

        Args:
            repo: The gCTS id or the abapGit key.
            backend: By default the one that has the repository.

        Returns:
            The repository as it was before.

        Raises:
            NotFound: There is no such repository.
            Refused: Git writes are off, or the policy does not allow this repository.
            OutcomeUnknown: It was sent, and SAP does not show whether the link is gone.

        """
        self._ctx.executor.require(Effect.GIT)
        handle = await self._find(repo, backend)
        unlink = _gcts.unlink if handle.repository.backend == "gcts" else _abapgit.unlink
        return await unlink(self._ctx, handle)

    async def _lists(
        self, backend: str | None
    ) -> tuple[dict[str, list[RepositoryHandle]], list[str]]:
        """The repositories of each backend that answers, and a note for each that refuses."""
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
                raise InvalidInput(f"This needs {spelled('git.pull.repo')}.", hint=hint)
            raise NotFound(f"There is no repository {Mask()(repo)!r}.", hint=hint)
        if found[0].repository.backend == "gcts":  # Its list may lack the commit and settings.
            return await self._ctx.executor.run(gcts_ops.repository(found[0]))
        return found[0]

    async def _open(
        self, repo: str, backend: Backend | None, credentials: GitCredentials
    ) -> RepositoryHandle:
        """Find a repository whose remote is about to be contacted, and check that it may be."""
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


def _distinct(objects: Iterable[GitObject | ObjectRef]) -> list[GitObject]:
    return list(dict.fromkeys(map(_git_object, objects)))


def _git_object(given: GitObject | ObjectRef) -> GitObject:
    if not isinstance(given, ObjectRef):
        return GitObject(given.type.partition("/")[0].strip().upper(), given.name.strip().upper())
    if given.container:
        raise InvalidInput(
            f"Git holds {given} only as a part of its group.", hint=f"Name {given.container}."
        )
    return GitObject(given.type.directory_type, given.name)
