"""Git remotes, which exist only in memory, and the repositories that are linked to them."""

import hashlib
from collections.abc import Iterable

from attrs import Factory, define, frozen

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.actors import lookup
from adt_testkit.simulator.state.repository import MAIN, Key, RepositoryObject
from adt_testkit.simulator.state.system import System

SAMPLE_URL = "https://git.example.com/demo/hello.git"
Files = dict[Key, str]


class GitFailure(Exception):
    """A refusal, which each backend words in its own format."""


@frozen
class Commit:
    """The main sources of all objects, by type and name."""

    id: str
    message: str
    author: str
    files: Files


@define
class Remote:
    """The first branch is the default one. With a `secret`, the remote is private."""

    branches: dict[str, list[Commit]] = Factory(dict)
    secret: str = ""

    def commit(self, branch: str, files: Files, message: str, author: str) -> Commit:
        """Add a commit that changes these files."""
        line = self.branches.setdefault(branch, list(next(iter(self.branches.values()), [])))
        whole = (line[-1].files if line else {}) | files
        digest = hashlib.sha256(repr((line, whole, message)).encode()).hexdigest()[:40]
        line.append(Commit(digest, message, author, whole))
        return line[-1]

    def line(self, branch: str) -> list[Commit]:
        """List the commits of a branch, oldest first."""
        if branch not in self.branches:
            raise GitFailure(f"Branch {branch} not found")
        return self.branches[branch]

    def fork(self, branch: str, start: str) -> None:
        """Create a branch."""
        if branch in self.branches:
            raise GitFailure(f"Branch {branch} already exists")
        self.branches[branch] = list(self.line(start))


@define
class Linked:
    """A repository of either backend."""

    id: str
    url: str
    branch: str = ""
    package: str = ""
    commit: str = ""
    config: dict[str, str] = Factory(dict)
    activities: list[dict[str, str]] = Factory(list)
    log: list[tuple[Key, str, str]] = Factory(list)
    runs: int = 0
    polls_left: int = 0


def _sample() -> dict[str, Remote]:
    remote = Remote()
    remote.commit("main", {("PROG", "ZGIT_HELLO"): "REPORT zgit_hello."}, "Say hello", "DEVELOPER")
    return {SAMPLE_URL: remote}


@define
class Git:
    """Everything about Git on one system."""

    remotes: dict[str, Remote] = Factory(_sample)
    gcts: dict[str, Linked] = Factory(dict)
    abapgit: dict[str, Linked] = Factory(dict)
    backends: frozenset[str] = frozenset({"gcts", "abapgit"})
    background: bool = False
    import_error: str = ""
    last_key: int = 0

    def reach(self, url: str, secret: str) -> Remote:
        """Find a remote. The refusal repeats the secret, as a careless server would."""
        if url not in self.remotes:
            raise GitFailure(f"Repository {url} not found (HTTP 404)")
        if self.remotes[url].secret not in {"", secret}:
            raise GitFailure(f"Unauthorized access to {url} with {secret} (HTTP 401)")
        return self.remotes[url]


def import_files(system: System, files: Files, package: str, user: str) -> None:
    """Overwrite the objects, in whatever package they are, or create them, as active."""
    for (kind, name), text in files.items():
        found = lookup(system, kind, name)
        found = found or RepositoryObject(types.named(kind), name, package, user)
        found.save(MAIN, text, user, active=True)
        system.repository.add(found)


def export_files(objects: Iterable[RepositoryObject]) -> Files:
    """Read the active main sources."""
    return {
        each.transport_key: part.active.text
        for each in objects
        if each.type.language and not each.group and (part := each.parts.get(MAIN)) and part.active
    }


def below(system: System, package: str) -> list[RepositoryObject]:
    """List the objects of a package and its subpackages."""
    repository = system.repository
    return [x for x in repository.objects.values() if package in repository.ancestry(x.package)]
