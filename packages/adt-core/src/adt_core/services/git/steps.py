"""The steps that every Git change takes: judge, ask, send once, and look at what is true."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from attrs import frozen

from adt_core.errors import AdtError, InvalidInput, OutcomeUnknown, Refused, SapError
from adt_core.ops.abapgit import LogEntry
from adt_core.ops.gcts_abapgit import ANY_PACKAGE, Known, Repository
from adt_core.policy import matches, refusal, setting
from adt_core.progress import report
from adt_core.services.base import Link
from adt_core.services.packages import MAX_PACKAGES, walk
from adt_core.services.writing.review import confirm
from adt_core.wire.operation import Operation

T = TypeVar("T")

NO_UNDO = "This cannot be undone here: the journal does not hold what Git overwrites."
OVERWRITES = f"Objects are overwritten or deleted, uncommitted changes included. {NO_UNDO}"
PARTLY = "Some objects may have been imported all the same, which cannot be undone here."


@frozen
class GitResult:
    """A change, with the repository as it was read back."""

    summary: str
    repository: Repository
    notes: tuple[str, ...] = ()
    log: tuple[LogEntry, ...] = ()
    verified: bool = True
    """False if SAP reported no error, but also shows no sign of the work."""


def label(repository: Repository) -> str:
    kind = "gCTS" if repository.backend == "gcts" else "abapGit"
    return f"{kind} repository {repository.id or repository.url}"


def refuse_unused(backend: str, **given: object) -> None:
    """Ignoring one of these would make the call do something else than was meant."""
    if names := [name for name, value in given.items() if value]:
        raise InvalidInput(f"{backend} takes no {' or '.join(names)} here. Nothing was changed.")


def require_https(link: Link, known: Known) -> None:
    if not known.repository.url.lower().startswith("https://"):
        with link.executor.auditing_refusals():
            raise Refused(f"Refused: the remote of {label(known.repository)} is not an https URL.")


async def judge_packages(link: Link, repository: Repository) -> None:
    """Refuse unless every package that the repository covers is allowed."""
    policy = link.executor.policy
    if matches(ANY_PACKAGE, policy.allowed_packages):
        return
    subject = label(repository)
    cause = "SAP ties it to no package"
    with link.executor.auditing_refusals():
        if repository.package:
            policy.check_package(repository.package, subject)
            try:
                tree = await walk(link, repository.package, max_packages=MAX_PACKAGES)
            except SapError as error:
                cause = error.message
            else:
                for package in tree.packages:
                    policy.check_package(package.name, f"a part of {subject}")
                if not tree.truncated:
                    return
                cause = f"it has more than {MAX_PACKAGES}"
        raise refusal(
            f"the packages of {subject} cannot be determined ({cause}), so"
            f" {setting('allowed_packages')} must be *"
        )


async def ask(
    link: Link, op: Operation[Any], verb: str, known: Known, details: str, *, destructive: bool
) -> None:
    """Nobody is asked about a change that the gate would refuse."""
    await link.executor.admit(op)
    repository = known.repository
    facts = {
        "Remote": repository.url,
        "Branch": repository.branch,
        "Package": repository.package,
        "Transport": op.transport,
    }
    lines = [f"{name}: {value}" for name, value in facts.items() if value]
    await confirm(
        link, verb, label(repository), "\n".join([*lines, details]), destructive=destructive
    )


async def send(link: Link, op: Operation[T], state: Callable[[], Awaitable[str]]) -> T:
    """Send a change once. If its reply is lost, SAP may still be at it: tell what it shows now."""
    report("Waiting for SAP and the Git host")
    try:
        return await link.executor.run(op)
    except AdtError as error:
        if not error.leaves_doubt:
            raise
        try:
            now = await state()
        except AdtError as second:
            now = f"Reading back failed too: {second.message}"
        raise OutcomeUnknown(
            f"{error.message} SAP may have done the work, or may still be at it. {now}",
            hint="It was not sent again. List the repositories before you repeat it.",
        ) from None


async def read_back(link: Link, op: Operation[T]) -> T:
    try:
        return await link.executor.run(op)
    except AdtError as error:
        raise OutcomeUnknown(
            f"SAP took the request, but reading its outcome failed: {error.message}",
            hint="List the repositories before you repeat it.",
        ) from None


def failed(link: Link, op: Operation[Any], text: str) -> SapError:
    """The error for a change that SAP took without complaint, but did not make."""
    link.executor.record_read_back(op, landed=False)
    return SapError(text)


@contextmanager
def noting(note: str) -> Iterator[None]:
    """Tell what state a failure leaves."""
    try:
        yield
    except AdtError as error:
        error.add_note(note)
        raise


def describe(known: Known | None) -> str:
    if known is None:
        return "The repository is not listed now."
    now = known.repository
    facts = {"status": now.status_text or now.status, "branch": now.branch, "commit": now.commit}
    return f"Now: {', '.join(f'{name} {value}' for name, value in facts.items() if value)}."
