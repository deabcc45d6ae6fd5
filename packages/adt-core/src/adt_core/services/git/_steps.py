"""The steps of every Git change: check the policy, confirm, send once, and read back."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._util.progress import report
from adt_core._write import outcome
from adt_core._write.outcome import Answer
from adt_core._write.review import confirm
from adt_core.errors import AlreadyExists, InvalidInput, Refused, SapError
from adt_core.ops.abapgit import LogEntry
from adt_core.ops.gcts_abapgit import Repository, RepositoryHandle
from adt_core.wire.operation import Operation

T = TypeVar("T")

NO_UNDO = "This cannot be undone here: the journal does not hold what Git overwrites."
OVERWRITES = (
    "Objects are overwritten or deleted, uncommitted changes included. A table that is changed or"
    f" deleted can LOSE DATA, which is not checked. {NO_UNDO}"
)
PARTLY = "Some objects may have been imported all the same, which cannot be undone here."


@frozen
class GitResult:
    """A Git change, with the repository as it was read back."""

    summary: str
    repository: Repository
    notes: tuple[str, ...] = ()
    log: tuple[LogEntry, ...] = ()
    """What abapGit did to each object, where it gives a log."""
    verified: bool = True
    """False if SAP reported no error, but also shows no sign of the work."""


def label(repository: Repository) -> str:
    kind = "gCTS" if repository.backend == "gcts" else "abapGit"
    return f"{kind} repository {repository.id or repository.url}"


def refuse_unused(backend: str, **given: object) -> None:
    """Refuse the arguments that are given, and that this backend would ignore."""
    if names := [name for name, value in given.items() if value]:
        raise InvalidInput(f"{backend} takes no {' or '.join(names)} here. Nothing was changed.")


def branch_exists(branch: str) -> AlreadyExists:
    return AlreadyExists(f"Branch {branch} exists already.", hint="Switch to it, or name another.")


def other_branch(handle: RepositoryHandle) -> InvalidInput:
    return InvalidInput(f"The repository is on {handle.repository.branch}: switch branch first.")


def require_https(ctx: ServiceContext, handle: RepositoryHandle) -> None:
    if not handle.repository.url.lower().startswith("https://"):
        with ctx.executor.auditing_refusals():
            raise Refused(f"Refused: the remote of {label(handle.repository)} is not an https URL.")


async def ask(
    ctx: ServiceContext,
    op: Operation[Any],
    verb: str,
    handle: RepositoryHandle,
    details: str,
    *,
    destructive: bool = True,
) -> None:
    """Confirm a change, after checking that the policy admits it."""
    await ctx.executor.admit(op)
    repository = handle.repository
    facts = {
        "Remote": repository.url,
        "Branch": repository.branch,
        "Package": repository.package,
        "Transport": op.transport,
    }
    lines = [f"{name}: {value}" for name, value in facts.items() if value]
    shown = "\n".join([*lines, details])
    await confirm(ctx, verb, label(repository), shown, destructive=destructive)


@frozen
class ReadBack:
    """A repository as it was read after a change."""

    handle: RepositoryHandle
    mismatch: str = ""
    """How it differs from what the change should have left. Empty if the change shows."""
    log: tuple[LogEntry, ...] = ()
    notes: tuple[str, ...] = ()
    has_run: bool = True
    """False if neither the reply nor SAP's records tell of any work."""


async def change(
    ctx: ServiceContext,
    op: Operation[T],
    look: Callable[[Answer[T]], Awaitable[ReadBack]],
    what: str,
) -> ReadBack:
    """Send a change once and read back. An error says how the repository differs."""
    report("Waiting for SAP and the Git host")
    result = await outcome.attempt(
        ctx.executor, op, look, what, shows=lambda state: not state.mismatch
    )
    if not result.error:
        return evolve(result.state, notes=result.notes)
    if not result.answer.failure:
        raise SapError(result.state.mismatch)
    result.error.add_note(result.state.mismatch)
    raise result.error
