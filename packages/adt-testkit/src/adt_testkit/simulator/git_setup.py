"""Giving a simulated system Git remotes. None of them is ever contacted."""

from collections.abc import Mapping

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.state.git import Git, Remote
from adt_testkit.simulator.state.system import System


class GitSetup:
    """The part of `Simulator` that concerns gCTS and abapGit."""

    _system: System
    user: str

    def add_git_commit(
        self,
        url: str,
        sources: Mapping[tuple[str, str], str],
        message: str = "Change",
        *,
        branch: str = "main",
        secret: str | None = None,
    ) -> str:
        """Commit sources, by type and name, and give the hash. `secret` makes it private."""
        files = {
            (types.named(kind).code[:4], name.upper()): x for (kind, name), x in sources.items()
        }
        remote = self._system.state(Git).remotes.setdefault(url, Remote())
        remote.secret = remote.secret if secret is None else secret
        return remote.commit(branch, files, message, self.user).id

    def git_sources(self, url: str, branch: str = "main") -> dict[tuple[str, str], str]:
        """Give the sources at the tip of a remote's branch."""
        return dict(self._system.state(Git).remotes[url].branches[branch][-1].files)

    def remove_git_remote(self, url: str) -> None:
        """Delete a remote on its host. The repositories that are linked to it stay."""
        del self._system.state(Git).remotes[url]

    def script_git(
        self,
        *,
        gcts: bool = True,
        abapgit: bool = True,
        background: bool = False,
        import_error: str = "",
    ) -> None:
        """Choose the backends, whether abapGit pulls in a job, and whether imports fail."""
        git = self._system.state(Git)
        git.backends = frozenset(k for k, on in {"gcts": gcts, "abapgit": abapgit}.items() if on)
        git.background, git.import_error = background, import_error
