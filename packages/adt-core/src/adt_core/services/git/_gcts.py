"""Changes through gCTS. A repository has no package, so moving objects needs all of them."""

import re
from collections.abc import Callable, Sequence

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._util.notes import noting
from adt_core._write.checks.transport_choice import request_for
from adt_core._write.outcome import Answer
from adt_core.errors import AlreadyExists, InvalidInput
from adt_core.ops import gcts
from adt_core.ops.gcts_abapgit import GitCredentials, GitObject, Mask, Repository, RepositoryHandle
from adt_core.services.git import _steps
from adt_core.services.git._steps import NO_UNDO, OVERWRITES, GitResult, ReadBack, label
from adt_core.wire.operation import Operation


async def _move(
    ctx: ServiceContext,
    handle: RepositoryHandle,
    op: Operation[str],
    what: str,
    wrong: Callable[[Repository], str] = lambda _: "",
) -> ReadBack:
    """Make a change that runs the transport tools, whose verdict is only in the activities.

    `wrong` tells how a repository differs from the one that is wanted.
    """
    before = await ctx.executor.run(gcts.activities(handle))

    async def look(answer: Answer[str]) -> ReadBack:
        new = [x for x in await ctx.executor.run(gcts.activities(handle)) if x not in before]
        found = await ctx.executor.run(gcts.repository(handle))
        now, target = found.repository, answer.reply
        mismatches = [
            *(f"gCTS ended {x.type} with return code {x.rc}." for x in new if x.failed),
            now.status == "CREATED" and "The repository is not cloned.",
            answer.failure and not new and f"gCTS records nothing new, and is at {now.commit}.",
            target and target != now.commit and f"gCTS reported {target}, but is at {now.commit}.",
        ]
        mismatch = next((x for x in mismatches if x), "") or wrong(now)
        return ReadBack(found, mismatch, has_run=bool(new or target))

    return await _steps.change(ctx, op, look, what)


async def _is_listed(ctx: ServiceContext, handle: RepositoryHandle) -> bool:
    listed = await ctx.executor.run(gcts.repositories())
    return any(each.repository.id == handle.repository.id for each in listed)


async def clone(
    ctx: ServiceContext, url: str, rid: str | None, branch: str | None, credentials: GitCredentials
) -> GitResult:
    rid = (rid or url.rstrip("/").rpartition("/")[2].removesuffix(".git")).strip()
    if not re.fullmatch(r"\w[\w.-]*", rid, re.ASCII):
        raise InvalidInput("Give a repository id of letters, digits, _, . and -.")
    planned = Repository(backend="gcts", id=rid, url=url, branch=branch or "")
    handle = RepositoryHandle(planned, Mask().adding(credentials))
    if await _is_listed(ctx, handle):
        raise AlreadyExists(f"There is a {label(planned)}.", hint="Pull it, or give another id.")
    op = gcts.create(handle, url, (await ctx.executor.run(gcts.system())).vsid, credentials)
    notes = ["gCTS keeps the credentials in the repository's settings."] if credentials else []
    if branch:
        notes.append(f"gCTS imports the default branch before it switches to {branch}.")
    await _steps.ask(ctx, op, "clone", handle, " ".join([OVERWRITES, *notes]))

    async def look(_: object) -> ReadBack:
        return ReadBack(handle, "" if await _is_listed(ctx, handle) else "gCTS does not list it.")

    notes += (await _steps.change(ctx, op, look, f"the new {label(planned)}")).notes
    with noting(f"The {label(planned)} was created: unlink it to start over. {_steps.PARTLY}"):
        after = await _move(ctx, handle, gcts.clone(handle), "the clone")
        if branch and branch != after.handle.repository.branch:
            notes += after.notes
            after = await _switch(ctx, evolve(handle, repository=after.handle.repository), branch)
    now = after.handle.repository
    return GitResult(f"Cloned {label(now)} at {now.commit}.", now, (NO_UNDO, *notes, *after.notes))


async def pull(ctx: ServiceContext, handle: RepositoryHandle, commit: str | None) -> GitResult:
    if commit and not re.fullmatch("[0-9a-f]{7,64}", commit := commit.strip().lower()):
        raise InvalidInput("The commit must be a hash of 7 to 64 hexadecimal digits.")
    op, start = gcts.pull(handle, commit), handle.repository.commit
    details = f"From {start} to {commit or 'the newest commit'}. {OVERWRITES}"
    await _steps.ask(ctx, op, "pull", handle, details)

    def wrong(now: Repository) -> str:
        is_there = now.commit.startswith(commit or "")
        return "" if is_there else f"gCTS is at {now.commit}, not at {commit}."

    with noting(_steps.PARTLY):
        after = await _move(ctx, handle, op, "the pull", wrong)
    now = after.handle.repository
    if not after.has_run and start == now.commit:
        text = f"NOT VERIFIED: gCTS shows no sign of a pull, and {label(now)} stays at {start}."
        return GitResult(text, now, verified=False)
    moved = f"from {start} to {now.commit}" if start != now.commit else f"and it stays at {start}"
    return GitResult(f"Pulled {label(now)} {moved}.", now, (NO_UNDO, *after.notes))


async def _switch(ctx: ServiceContext, handle: RepositoryHandle, branch: str) -> ReadBack:
    def wrong(now: Repository) -> str:
        return "" if now.branch == branch else f"gCTS is on branch {now.branch}."

    return await _move(ctx, handle, gcts.switch(handle, branch), f"the switch to {branch}", wrong)


async def switch_branch(ctx: ServiceContext, handle: RepositoryHandle, branch: str) -> GitResult:
    if not handle.repository.branch:
        raise InvalidInput(f"The {label(handle.repository)} is on no branch: it is not cloned.")
    op = gcts.switch(handle, branch)
    await _steps.ask(ctx, op, "switch", handle, f"To {branch}. {OVERWRITES}")
    with noting(_steps.PARTLY):
        after = await _switch(ctx, handle, branch)
    now = after.handle.repository
    summary = f"Switched {label(now)} to {branch}, at {now.commit}."
    return GitResult(summary, now, (NO_UNDO, *after.notes))


async def commit(
    ctx: ServiceContext, handle: RepositoryHandle, message: str, chosen: Sequence[GitObject]
) -> GitResult:
    op = gcts.commit(handle, message, chosen)
    # Here a number selects objects, so a task stays a task. Its request is what is judged.
    for number in (each.name for each in chosen if each.type == "TRANSPORT"):
        op = evolve(op, transport=await request_for(ctx, number, must_be_open=False))
    details = f"Commit and push {', '.join(map(str, chosen))}: {handle.mask(message)}"
    await _steps.ask(ctx, op, "commit", handle, details, destructive=False)
    after = await _move(ctx, handle, op, "the commit")
    now = after.handle.repository
    if now.commit == handle.repository.commit:
        text = f"No commit was made: {label(now)} stays at {now.commit}. Perhaps nothing differs."
        return GitResult(text, now, verified=False)
    return GitResult(f"Committed and pushed {now.commit} in {label(now)}.", now, after.notes)


async def push(ctx: ServiceContext, handle: RepositoryHandle) -> GitResult:
    op = gcts.push(handle)
    await _steps.ask(ctx, op, "push", handle, "All local commits.", destructive=False)
    after = await _move(ctx, handle, op, "the push")
    now = after.handle.repository
    unseen = "gCTS does not show what the remote has: look there for this commit."
    summary = f"gCTS accepted the push of {label(now)}, at {now.commit}."
    return GitResult(summary, now, (unseen, *after.notes))


async def create_branch(ctx: ServiceContext, handle: RepositoryHandle, branch: str) -> GitResult:
    async def is_listed() -> bool:
        return branch in {each.name for each in await ctx.executor.run(gcts.branches(handle))}

    async def look(_: object) -> ReadBack:
        mismatch = "" if await is_listed() else f"gCTS lists no branch {branch}."
        return ReadBack(await ctx.executor.run(gcts.repository(handle)), mismatch)

    if await is_listed():
        raise _steps.branch_exists(branch)
    op = gcts.create_branch(handle, branch)
    await _steps.ask(ctx, op, "branch", handle, f"New branch {branch}.", destructive=False)
    after = await _steps.change(ctx, op, look, f"the new branch {branch}")
    now = after.handle.repository
    summary = f"Created branch {branch}. The {label(now)} is on {now.branch}."
    return GitResult(summary, now, after.notes)


async def unlink(ctx: ServiceContext, handle: RepositoryHandle) -> GitResult:
    op, old = gcts.unlink(handle), handle.repository
    details = "Its settings, and commits that were not pushed, are lost."
    await _steps.ask(ctx, op, "unlink", handle, details)

    async def look(_: object) -> ReadBack:
        return ReadBack(handle, "gCTS still lists it." if await _is_listed(ctx, handle) else "")

    after = await _steps.change(ctx, op, look, f"the unlinking of {label(old)}")
    return GitResult(f"Unlinked {label(old)}.", old, after.notes)
