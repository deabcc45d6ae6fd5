"""Changes through abapGit. A repository covers its package and all below it."""

import asyncio
import time
from collections.abc import Sequence
from typing import Any, TypeVar

from attrs import evolve

from adt_core.errors import AdtError, AlreadyExists, InvalidInput, OutcomeUnknown, SapError
from adt_core.ops import abapgit
from adt_core.ops.abapgit import LogEntry
from adt_core.ops.gcts_abapgit import Credentials, GitObject, Known, Mask, Repository
from adt_core.policy import matches
from adt_core.progress import report
from adt_core.services.base import Link
from adt_core.services.git import steps
from adt_core.services.git.steps import NO_UNDO, OVERWRITES, GitResult, label
from adt_core.wire.operation import Operation

T = TypeVar("T")

_RUNNING = "R"
_FAILED = {"E", "A"}
_LONGEST_PAUSE = 5


async def _current(link: Link, known: Known) -> Known | None:
    """A repository that is being linked has no key yet, and is told by its package."""
    old = known.repository
    for each in await steps.read_back(link, abapgit.repositories()):
        now = each.repository
        if now.id == old.id if old.id else now.package == old.package:
            now = evolve(now, status_text=known.mask(now.status_text))
            return evolve(each, repository=now, mask=known.mask)
    return None


async def _send(link: Link, known: Known, op: Operation[T]) -> T:
    async def state() -> str:
        return steps.describe(await _current(link, known))

    return await steps.send(link, op, state)


async def _settled(link: Link, known: Known, op: Operation[Any]) -> Known:
    """The repository once its background job has ended."""
    deadline, pause = time.monotonic() + link.config.slow_timeout, 0.05
    while (now := await _current(link, known)) and now.repository.status == _RUNNING:
        if time.monotonic() > deadline:
            raise OutcomeUnknown(
                f"abapGit is still at work after {link.config.slow_timeout:g} s.",
                hint="Do not repeat it. The list of repositories shows when it has ended.",
            )
        report("abapGit is at work")
        await asyncio.sleep(pause := min(pause * 2, _LONGEST_PAUSE))
    if now is None:
        raise steps.failed(link, op, "abapGit reported no error, but does not list the repository.")
    return now


async def _log(link: Link, op: Operation[Any], before: Known, now: Known) -> list[LogEntry]:
    """The log of this run, if it has one. A status or log from an earlier run is not its own."""
    old, new = before.repository, now.repository
    has_log = now.log_link not in {"", before.log_link}
    is_new = has_log or (new.status, new.status_text) != (old.status, old.status_text)
    has_failed = is_new and new.status in _FAILED
    verdict = f"abapGit ended with status {new.status}: {new.status_text}."
    try:
        entries = await link.executor.run(abapgit.log(now)) if has_log else []
    except AdtError as error:
        if has_failed or (isinstance(error, SapError) and not error.status):
            raise steps.failed(link, op, f"{verdict} {error.message}") from None
        raise OutcomeUnknown(f"{verdict} Its log could not be read: {error.message}") from None
    if has_failed:
        raise steps.failed(link, op, verdict)
    return entries


def _imported(
    link: Link, verb: str, before: Known, now: Known, log: Sequence[LogEntry]
) -> GitResult:
    new, notes = now.repository, [NO_UNDO]
    touched = {entry.package for entry in log if entry.package}
    if outside := [x for x in touched if not matches(x, link.executor.policy.allowed_packages)]:
        notes.append(f"It reached packages that are not allowed: {', '.join(sorted(outside))}.")
    is_stamped = new.imported_at != before.repository.imported_at and new.status not in _FAILED
    summary = f"{verb} {label(new)}, branch {new.branch}, into {new.package}."
    if not (verified := bool(log) or is_stamped):
        summary = (
            f"NOT VERIFIED: abapGit reported no error for {label(new)}, but shows neither a log nor"
            " a new import time. Read the objects."
        )
    return GitResult(summary, new, tuple(notes), tuple(log), verified)


async def _prepare(link: Link, known: Known) -> None:
    await steps.judge_packages(link, known.repository)
    if known.repository.status == _RUNNING:
        raise SapError(f"The {label(known.repository)} is busy.", hint="Wait for its job to end.")


async def clone(
    link: Link,
    url: str,
    package: str,
    branch: str | None,
    *,
    transport: str | None,
    credentials: Credentials,
) -> GitResult:
    planned = Repository(backend="abapgit", id="", url=url, package=package, branch=branch or "")
    known = Known(planned, Mask().adding(credentials))
    await _prepare(link, known)
    for each in await link.executor.run(abapgit.repositories()):
        if each.repository.package == package:
            raise AlreadyExists(
                f"Package {package} is linked to {label(each.repository)}.",
                hint="Pull that, or unlink it.",
            )
    op = abapgit.link(known, url, branch or "", transport, credentials)
    await steps.ask(link, op, "clone", known, OVERWRITES, destructive=True)
    if not branch:
        offered = (await link.executor.run(abapgit.remote(url, credentials))).branches
        branch = next((x.ref for x in offered if x.is_head and x.ref != "HEAD"), None)
        if not branch:
            raise InvalidInput("The remote names no default branch: give one, or credentials.")
        op = abapgit.link(known, url, branch, transport, credentials)
    with steps.noting(f"The link may exist now: list the repositories. {steps.PARTLY}"):
        log = await _send(link, known, op)
        now = await _settled(link, known, op)
        log = log or await _log(link, op, known, now)
        if not (log or now.repository.imported_at):  # This backend has only linked it.
            return await _pull(
                link, now, abapgit.pull(now, branch, transport, credentials), "Cloned"
            )
    return _imported(link, "Cloned", known, now, log)


async def _pull(link: Link, known: Known, op: Operation[list[LogEntry]], verb: str) -> GitResult:
    log = await _send(link, known, op)
    now = await _settled(link, known, op)
    return _imported(link, verb, known, now, await _log(link, op, known, now) or log)


async def pull(
    link: Link, known: Known, branch: str | None, transport: str | None, credentials: Credentials
) -> GitResult:
    await _prepare(link, known)
    branch = branch or known.repository.branch
    op = abapgit.pull(known, branch, transport, credentials)
    await steps.ask(link, op, "pull", known, f"From {branch}. {OVERWRITES}", destructive=True)
    with steps.noting(steps.PARTLY):
        return await _pull(link, known, op, "Pulled")


async def push(
    link: Link,
    known: Known,
    message: str,
    wanted: Sequence[GitObject],
    author: tuple[str, str] | None,
    *,
    credentials: Credentials,
) -> GitResult:
    await _prepare(link, known)
    staging = await link.executor.run(abapgit.stage(known, credentials))
    differing = [x.object for x in staging.changed]
    if missing := [str(x) for x in wanted if x not in differing]:
        raise InvalidInput(
            f"Nothing was pushed. Not among the objects that differ: {', '.join(missing)}.",
            hint="Stage lists those that do.",
        )
    if author:
        staging = evolve(staging, author=author, committer=author)
    chosen = [x for x in staging.changed if x.object in wanted]
    op = abapgit.push(known, staging, chosen, message, credentials)
    details = f"{', '.join(map(str, wanted))}: {known.mask(message)}"
    await steps.ask(link, op, "push", known, details, destructive=False)
    await _send(link, known, op)
    now = await _settled(link, known, op)
    log = await _log(link, op, known, now)
    after = await steps.read_back(link, abapgit.stage(known, credentials))
    if left := [str(x.object) for x in after.changed if x.object in wanted]:
        raise steps.failed(link, op, f"After the push, these still differ: {', '.join(left)}.")
    new = now.repository
    summary = f"Pushed {', '.join(map(str, wanted))} to {new.branch} of {label(new)}."
    return GitResult(summary, new, log=tuple(log))


async def set_branch(
    link: Link, known: Known, branch: str, credentials: Credentials, *, create: bool
) -> GitResult:
    await _prepare(link, known)
    op = abapgit.set_branch(known, branch, credentials, create=create)
    note = f"The objects follow the branch with the next pull at the latest. {NO_UNDO}"
    verb, details = ("branch", f"New branch {branch}.") if create else ("switch", f"To {branch}.")
    notes = () if create else (note,)
    await steps.ask(link, op, verb, known, " ".join([details, *notes]), destructive=not create)
    await _send(link, known, op)
    new = (await _settled(link, known, op)).repository
    if new.branch == branch:
        done = "Created, and switched" if create else "Switched"
        return GitResult(f"{done} {label(new)} to {branch}.", new, notes)
    if create:
        text = f"NOT VERIFIED: abapGit took the new branch {branch}, but stays on {new.branch}."
        return GitResult(text, new, verified=False)
    raise steps.failed(link, op, f"abapGit reported no error, but is on branch {new.branch}.")


async def unlink(link: Link, known: Known) -> GitResult:
    op = abapgit.unlink(known)
    await _prepare(link, known)
    await steps.ask(link, op, "unlink", known, "The objects stay.", destructive=True)
    await _send(link, known, op)
    if await _current(link, known):
        raise steps.failed(link, op, "abapGit reported no error, but still lists the repository.")
    return GitResult(f"Unlinked {label(known.repository)}. The objects stay.", known.repository)
