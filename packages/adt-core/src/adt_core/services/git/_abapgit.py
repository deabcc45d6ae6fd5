"""Changes through abapGit. A repository covers its package and all below it."""

import asyncio
import time
from collections.abc import Sequence

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._util.progress import report
from adt_core._write.outcome import Answer
from adt_core.errors import AdtError, AlreadyExists, InvalidInput, SapError, TimedOut
from adt_core.ops import abapgit
from adt_core.ops.abapgit import LogEntry
from adt_core.ops.gcts_abapgit import Credentials, GitObject, Known, Mask, Repository
from adt_core.services.git import _import_scope, _steps
from adt_core.services.git._steps import NO_UNDO, OVERWRITES, GitResult, Seen, label
from adt_core.wire.operation import Operation

_RUNNING = "R"
_FAILED = {"E", "A"}
_LONGEST_PAUSE = 5


async def _current(ctx: ServiceContext, known: Known) -> Known | None:
    """A repository that is being linked has no key yet, and is told by its package."""
    old = known.repository
    for each in await ctx.executor.run(abapgit.repositories()):
        now = each.repository
        if now.id == old.id if old.id else now.package == old.package:
            now = evolve(now, status_text=known.mask(now.status_text))
            return evolve(each, repository=now, mask=known.mask)
    return None


async def _look(ctx: ServiceContext, before: Known) -> Seen:
    """The repository once its job has ended. A status or log of an earlier run does not count."""
    deadline, pause = time.monotonic() + ctx.config.slow_timeout, 0.05
    while (now := await _current(ctx, before)) and now.repository.status == _RUNNING:
        if time.monotonic() > deadline:
            raise TimedOut(f"abapGit is still at work after {ctx.config.slow_timeout:g} s.")
        report("abapGit is at work")
        await asyncio.sleep(pause := min(pause * 2, _LONGEST_PAUSE))
    if now is None:
        return Seen(before, "abapGit does not list the repository.")
    old, new = before.repository, now.repository
    has_log = now.log_link not in {"", before.log_link}
    is_new = has_log or (new.status, new.status_text) != (old.status, old.status_text)
    has_failed = is_new and new.status in _FAILED
    verdict = f"abapGit ended with status {new.status}: {new.status_text}."
    try:
        entries = await ctx.executor.run(abapgit.log(now)) if has_log else []
    except AdtError as error:
        if has_failed or (isinstance(error, SapError) and not error.status):
            return Seen(now, f"{verdict} {error.message}")
        raise
    return Seen(now, verdict if has_failed else "", tuple(entries))


async def _import(
    ctx: ServiceContext, before: Known, op: Operation[list[LogEntry]], what: str
) -> Seen:
    async def look(answer: Answer[list[LogEntry]]) -> Seen:
        seen = await _look(ctx, before)
        is_stamped = seen.known.repository.imported_at != before.repository.imported_at
        if answer.is_refusal or (answer.failure and not (seen.log or is_stamped)):
            return evolve(seen, lack=seen.lack or "abapGit shows no finished import.")
        return evolve(seen, log=seen.log or tuple(answer.reply or ()))

    return await _steps.change(ctx, op, look, what)


async def _imported(
    ctx: ServiceContext, verb: str, seen: Seen, credentials: Credentials
) -> GitResult:
    new, notes = seen.known.repository, [NO_UNDO, *seen.notes]
    summary = f"{verb} {label(new)}, branch {new.branch}, into {new.package}."
    if doubt := "" if seen.log else await _differences(ctx, seen.known, credentials):
        summary = f"NOT VERIFIED: abapGit gives no log of the import into {new.package}. {doubt}"
    return GitResult(summary, new, tuple(notes), seen.log, verified=not doubt)


async def _differences(ctx: ServiceContext, known: Known, credentials: Credentials) -> str:
    """The add-on drops the log of an import, errors included. Only a comparison shows them."""
    try:
        staging = await ctx.executor.run(abapgit.stage(known, credentials))
    except AdtError as error:
        return f"Comparing with the remote failed: {error.message}"
    names = [
        str(each.object)
        for each in (*staging.changed, *staging.ignored)
        if each.type and not each.is_only_local
    ]
    return f"{len(names)} differ from the remote: {', '.join(names[:20])}." if names else ""


def _require_idle(known: Known) -> None:
    if known.repository.status == _RUNNING:
        raise SapError(f"The {label(known.repository)} is busy.", hint="Wait for its job to end.")


async def clone(
    ctx: ServiceContext,
    url: str,
    package: str,
    branch: str | None,
    *,
    transport: str | None,
    credentials: Credentials,
) -> GitResult:
    planned = Repository(backend="abapgit", id="", url=url, package=package, branch=branch or "")
    known = Known(planned, Mask().adding(credentials))
    _import_scope.judge_clone(ctx)
    for each in await ctx.executor.run(abapgit.repositories()):
        if each.repository.package == package:
            raise AlreadyExists(
                f"Package {package} is linked to {label(each.repository)}.",
                hint="Pull that, or unlink it.",
            )
    op = abapgit.link(known, url, branch or "", transport, credentials)
    await _steps.ask(ctx, op, "clone", known, OVERWRITES, destructive=True)
    if not branch:
        offered = (await ctx.executor.run(abapgit.remote(url, credentials))).branches
        branch = next((x.ref for x in offered if x.is_head and x.ref != "HEAD"), None)
        if not branch:
            raise InvalidInput("The remote names no default branch: give one, or credentials.")
        op = abapgit.link(known, url, branch, transport, credentials)
    with _steps.noting(f"The link may exist now: list the repositories. {_steps.PARTLY}"):
        seen = await _import(ctx, known, op, "the clone")
        if not (seen.log or seen.known.repository.imported_at):  # This backend only links.
            op = abapgit.pull(seen.known, branch, transport, credentials)
            seen = await _import(ctx, seen.known, op, "the pull")
    return await _imported(ctx, "Cloned", seen, credentials)


async def pull(
    ctx: ServiceContext,
    known: Known,
    branch: str | None,
    transport: str | None,
    credentials: Credentials,
) -> GitResult:
    _require_idle(known)
    branch = branch or known.repository.branch
    if branch != known.repository.branch and await _import_scope.is_add_on(ctx, known):
        raise _steps.other_branch(known)  # It would pull its own without a word.
    op = abapgit.pull(known, branch, transport, credentials)
    await _import_scope.judge_pull(ctx, known, credentials)
    await _steps.ask(ctx, op, "pull", known, f"From {branch}. {OVERWRITES}", destructive=True)
    if ctx.reviewer:  # The remote can move while a person reads.
        await _import_scope.judge_pull(ctx, known, credentials)
    with _steps.noting(_steps.PARTLY):
        seen = await _import(ctx, known, op, "the pull")
    return await _imported(ctx, "Pulled", seen, credentials)


async def push(
    ctx: ServiceContext,
    known: Known,
    message: str,
    wanted: Sequence[GitObject],
    author: tuple[str, str] | None,
    *,
    credentials: Credentials,
) -> GitResult:
    _require_idle(known)
    staging = await ctx.executor.run(abapgit.stage(known, credentials))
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
    await _steps.ask(ctx, op, "push", known, details, destructive=False)

    async def look(_: object) -> Seen:
        seen = await _look(ctx, known)
        if seen.lack:
            return seen
        after = await ctx.executor.run(abapgit.stage(known, credentials))
        left = ", ".join(str(x.object) for x in after.changed if x.object in wanted)
        return evolve(seen, lack=left and f"After the push, these still differ: {left}.")

    seen = await _steps.change(ctx, op, look, "the push")
    new = seen.known.repository
    summary = f"Pushed {', '.join(map(str, wanted))} to {new.branch} of {label(new)}."
    return GitResult(summary, new, seen.notes, seen.log)


async def set_branch(
    ctx: ServiceContext, known: Known, branch: str, credentials: Credentials, *, create: bool
) -> GitResult:
    _require_idle(known)

    async def is_on_remote() -> bool:
        remote = await ctx.executor.run(abapgit.remote(known.repository.url, credentials))
        return abapgit.full_ref(branch) in {each.ref for each in remote.branches}

    async def look(_: object) -> Seen:
        seen = await _look(ctx, known)
        now = seen.known.repository.branch
        if seen.lack or now == branch or (create and await is_on_remote()):
            return seen
        return evolve(seen, lack=f"abapGit is on branch {now}. Is {branch} on the remote?")

    if create and await is_on_remote():  # abapGit would switch to it without a word.
        raise _steps.branch_exists(branch)
    op = abapgit.set_branch(known, branch, credentials, create=create)
    note = f"The objects follow the branch with the next pull at the latest. {NO_UNDO}"
    verb, details = ("branch", f"New branch {branch}.") if create else ("switch", f"To {branch}.")
    notes = () if create else (note,)
    await _steps.ask(ctx, op, verb, known, " ".join([details, *notes]), destructive=not create)
    seen = await _steps.change(ctx, op, look, f"branch {branch}")
    new = seen.known.repository
    summary = (
        f"Created branch {branch}. The {label(new)} is on {new.branch}."
        if create
        else f"Switched {label(new)} to {branch}."
    )
    return GitResult(summary, new, (*notes, *seen.notes))


async def unlink(ctx: ServiceContext, known: Known) -> GitResult:
    op, old = abapgit.unlink(known), known.repository
    _require_idle(known)
    await _steps.ask(ctx, op, "unlink", known, "The objects stay.", destructive=True)

    async def look(_: object) -> Seen:
        return Seen(known, "abapGit still lists it." if await _current(ctx, known) else "")

    seen = await _steps.change(ctx, op, look, f"the unlinking of {label(old)}")
    return GitResult(f"Unlinked {label(old)}. The objects stay.", old, seen.notes)
