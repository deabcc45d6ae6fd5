"""gCTS and abapGit."""

from adt_core.choices import Backend
from adt_core.objects.refs import ObjectRef
from adt_core.ops.abapgit import LogEntry, Remote, StagedObject, Staging
from adt_core.ops.gcts import Commit, GitUser
from adt_core.ops.gcts_abapgit import Branch, GitCredentials, GitObject, Repository
from adt_core.services.git._service import Git, Repositories
from adt_core.services.git._steps import GitResult

__all__ = [
    "Backend",
    "Branch",
    "Commit",
    "Git",
    "GitCredentials",
    "GitObject",
    "GitResult",
    "GitUser",
    "LogEntry",
    "ObjectRef",
    "Remote",
    "Repositories",
    "Repository",
    "StagedObject",
    "Staging",
]
