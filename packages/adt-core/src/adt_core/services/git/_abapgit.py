"""Changes through abapGit. A repository covers its package and all below it."""

import asyncio
import time
from collections.abc import Sequence

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._util.notes import noting
from adt_core._util.progress import report
from adt_core._write.outcome import Answer
from adt_core.errors import AdtError, AlreadyExists, InvalidInput, SapError, TimedOut
from adt_core.ops import abapgit
from adt_core.ops.abapgit import LogEntry
from adt_core.ops.gcts_abapgit import GitCredentials, GitObject, Mask, Repository, RepositoryHandle
from adt_core.services.git import _import_scope, _steps
from adt_core.services.git._steps import NO_UNDO, OVERWRITES, GitResult, ReadBack, label
from adt_core.wire.operation import Operation

_RUNNING = "R"
_FAILED = {"E", "A"}
_LONGEST_PAUSE = 5


async def _current(ctx: ServiceContext, handle: RepositoryHandle) -> RepositoryHandle | None:
    """The repository as listed now. One that is being linked is found by its package."""
    old = handle.repository
    for each in await ctx.executor.run(abapgit.repositories()):
        now = each.repository
        if now.id == old.id if old.id else now.package == old.package:
            now = evolve(now, status_text=handle.mask(now.status_text))
            return evolve(each, repository=now, mask=handle.mask)
    return None


async def _look(ctx: ServiceContext, before: RepositoryHandle) -> ReadBack:
    """The repository once its job has ended. A status or log of an earlier run does not count."""
    deadline, pause = time.monotonic() + ctx.config.slow_timeout, 0.05
    while (now := await _current(ctx, before)) and now.repository.status == _RUNNING:
        if time.monotonic() > deadline:
            raise TimedOut(f"abapGit is still at work after {ctx.config.slow_timeout:g} s.")
        report("abapGit is at work")
        await asyncio.sleep(pause := min(pause * 2, _LONGEST_PAUSE))
    if now is None:
        return ReadBack(before, "abapGit does not list the repository.")
    old, new = before.repository, now.repository
    has_log = now.log_link not in {"", before.log_link}
    is_new = has_log or (new.status, new.status_text) != (old.status, old.status_text)
    has_failed = is_new and new.status in _FAILED
    verdict = f"abapGit ended with status {new.status}: {new.status_text}."
    try:
        entries = await ctx.executor.run(abapgit.log(now)) if has_log else []
    except AdtError as error:
        if has_failed or (isinstance(error, SapError) and not error.status):
            return ReadBack(now, f"{verdict} {error.message}")
        raise
    return ReadBack(now, verdict if has_failed else "", tuple(entries))


async def _import(
    ctx: ServiceContext, before: RepositoryHandle, op: Operation[list[LogEntry]], what: str
) -> ReadBack:
    async def look(answer: Answer[list[LogEntry]]) -> ReadBack:
        state = await _look(ctx, before)
        is_stamped = state.handle.repository.imported_at != before.repository.imported_at
        if answer.is_refusal or (answer.failure and not (state.log or is_stamped)):
            return evolve(state, mismatch=state.mismatch or "abapGit shows no finished import.")
        return evolve(state, log=state.log or tuple(answer.reply or ()))

    return await _steps.change(ctx, op, look, what)


async def _imported(
    ctx: ServiceContext, verb: str, state: ReadBack, credentials: GitCredentials
) -> GitResult:
    new, notes = state.handle.repository, [NO_UNDO, *state.notes]
    summary = f"{verb} {label(new)}, branch {new.branch}, into {new.package}."
    if doubt := "" if state.log else await _differences(ctx, state.handle, credentials):
        summary = f"NOT VERIFIED: abapGit gives no log of the import into {new.package}. {doubt}"
    return GitResult(summary, new, tuple(notes), state.log, verified=not doubt)


async def _differences(
    ctx: ServiceContext, handle: RepositoryHandle, credentials: GitCredentials
) -> str:
    """Say which objects differ from the remote. The add-on drops an import's log and errors."""
    try:
        staging = await ctx.executor.run(abapgit.stage(handle, credentials))
    except AdtError as error:
        return f"Comparing with the remote failed: {error.message}"
    names = [
        str(each.object)
        for each in (*staging.changed, *staging.ignored)
        if each.type and not each.is_only_local
    ]
    return f"{len(names)} differ from the remote: {', '.join(names[:20])}." if names else ""


def _require_idle(handle: RepositoryHandle) -> None:
    if handle.repository.status == _RUNNING:
        raise SapError(f"The {label(handle.repository)} is busy.", hint="Wait for its job to end.")


async def clone(
    ctx: ServiceContext,
    url: str,
    package: str,
    branch: str | None,
    *,
    transport: str | None,
    credentials: GitCredentials,
) -> GitResult:
    planned = Repository(backend="abapgit", id="", url=url, package=package, branch=branch or "")
    handle = RepositoryHandle(planned, Mask().adding(credentials))
    _import_scope.judge_clone(ctx)
    for each in await ctx.executor.run(abapgit.repositories()):
        if each.repository.package == package:
            raise AlreadyExists(
                f"Package {package} is linked to {label(each.repository)}.",
                hint="Pull that, or unlink it.",
            )
    op = abapgit.link(handle, url, branch or "", transport, credentials)
    await _steps.ask(ctx, op, "clone", handle, OVERWRITES)
    if not branch:
        offered = (await ctx.executor.run(abapgit.remote(url, credentials))).branches
        branch = next((x.ref for x in offered if x.is_head and x.ref != "HEAD"), None)
        if not branch:
            raise InvalidInput("The remote names no default branch: give one, or credentials.")
        op = abapgit.link(handle, url, branch, transport, credentials)
    with noting(f"The link may exist now: list the repositories. {_steps.PARTLY}"):
        state = await _import(ctx, handle, op, "the clone")
        if not (state.log or state.handle.repository.imported_at):  # This backend only links.
            op = abapgit.pull(state.handle, branch, transport, credentials)
            state = await _import(ctx, state.handle, op, "the pull")
    return await _imported(ctx, "Cloned", state, credentials)


async def pull(
    ctx: ServiceContext,
    handle: RepositoryHandle,
    branch: str | None,
    transport: str | None,
    credentials: GitCredentials,
) -> GitResult:
    _require_idle(handle)
    branch = branch or handle.repository.branch
    if branch != handle.repository.branch and await _import_scope.is_add_on(ctx, handle):
        raise _steps.other_branch(handle)  # It would pull its own without a word.
    op = abapgit.pull(handle, branch, transport, credentials)
    await _import_scope.judge_pull(ctx, handle, credentials)
    await _steps.ask(ctx, op, "pull", handle, f"From {branch}. {OVERWRITES}")
    if ctx.reviewer:  # The remote can move while a person reads.
        await _import_scope.judge_pull(ctx, handle, credentials)
    with noting(_steps.PARTLY):
        state = await _import(ctx, handle, op, "the pull")
    return await _imported(ctx, "Pulled", state, credentials)


async def push(
    ctx: ServiceContext,
    handle: RepositoryHandle,
    message: str,
    wanted: Sequence[GitObject],
    author: tuple[str, str] | None,
    *,
    credentials: GitCredentials,
) -> GitResult:
    _require_idle(handle)
    staging = await ctx.executor.run(abapgit.stage(handle, credentials))
    differing = [x.object for x in staging.changed]
    if missing := [str(x) for x in wanted if x not in differing]:
        raise InvalidInput(
            f"Nothing was pushed. Not among the objects that differ: {', '.join(missing)}.",
            hint="Stage lists those that do.",
        )
    if author:
        staging = evolve(staging, author=author, committer=author)
    chosen = [x for x in staging.changed if x.object in wanted]
    op = abapgit.push(handle, staging, chosen, message, credentials)
    details = f"{', '.join(map(str, wanted))}: {handle.mask(message)}"
    await _steps.ask(ctx, op, "push", handle, details, destructive=False)

    async def look(_: object) -> ReadBack:
        state = await _look(ctx, handle)
        if state.mismatch:
            return state
        after = await ctx.executor.run(abapgit.stage(handle, credentials))
        left = ", ".join(str(x.object) for x in after.changed if x.object in wanted)
        return evolve(state, mismatch=left and f"After the push, these still differ: {left}.")

    state = await _steps.change(ctx, op, look, "the push")
    new = state.handle.repository
    summary = f"Pushed {', '.join(map(str, wanted))} to {new.branch} of {label(new)}."
    return GitResult(summary, new, state.notes, state.log)


async def set_branch(
    ctx: ServiceContext,
    handle: RepositoryHandle,
    branch: str,
    credentials: GitCredentials,
    *,
    create: bool,
) -> GitResult:
    _require_idle(handle)

    async def is_on_remote() -> bool:
        remote = await ctx.executor.run(abapgit.remote(handle.repository.url, credentials))
        return abapgit.full_ref(branch) in {each.ref for each in remote.branches}

    async def look(_: object) -> ReadBack:
        state = await _look(ctx, handle)
        now = state.handle.repository.branch
        if state.mismatch or now == branch or (create and await is_on_remote()):
            return state
        return evolve(state, mismatch=f"abapGit is on branch {now}. Is {branch} on the remote?")

    if create and await is_on_remote():  # abapGit would switch to it without a word.
        raise _steps.branch_exists(branch)
    op = abapgit.set_branch(handle, branch, credentials, create=create)
    note = f"The objects follow the branch with the next pull at the latest. {NO_UNDO}"
    verb, details = ("branch", f"New branch {branch}.") if create else ("switch", f"To {branch}.")
    notes = () if create else (note,)
    await _steps.ask(ctx, op, verb, handle, " ".join([details, *notes]), destructive=not create)
    state = await _steps.change(ctx, op, look, f"branch {branch}")
    new = state.handle.repository
    summary = (
        f"Created branch {branch}. The {label(new)} is on {new.branch}."
        if create
        else f"Switched {label(new)} to {branch}."
    )
    return GitResult(summary, new, (*notes, *state.notes))


async def unlink(ctx: ServiceContext, handle: RepositoryHandle) -> GitResult:
    op, old = abapgit.unlink(handle), handle.repository
    _require_idle(handle)
    await _steps.ask(ctx, op, "unlink", handle, "The objects stay.")

    async def look(_: object) -> ReadBack:
        return ReadBack(handle, "abapGit still lists it." if await _current(ctx, handle) else "")

    state = await _steps.change(ctx, op, look, f"the unlinking of {label(old)}")
    return GitResult(f"Unlinked {label(old)}. The objects stay.", old, state.notes)
