"""Changes through gCTS. A repository has no package, so moving objects needs all of them."""

import re
from collections.abc import Callable, Sequence

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._write.outcome import Answer
from adt_core._write.recording import request_for
from adt_core.errors import AlreadyExists, InvalidInput
from adt_core.ops import gcts
from adt_core.ops.gcts_abapgit import Credentials, GitObject, Known, Mask, Repository
from adt_core.services.git import _steps
from adt_core.services.git._steps import NO_UNDO, OVERWRITES, GitResult, Seen, label
from adt_core.wire.operation import Operation


async def _move(
    ctx: ServiceContext,
    known: Known,
    op: Operation[str],
    what: str,
    wrong: Callable[[Repository], str] = lambda _: "",
) -> Seen:
    """Make a change that runs the transport tools, whose verdict is only in the activities.

    `wrong` tells how a repository differs from the one that is wanted.
    """
    before = await ctx.executor.run(gcts.activities(known))

    async def look(answer: Answer[str]) -> Seen:
        new = [x for x in await ctx.executor.run(gcts.activities(known)) if x not in before]
        found = await ctx.executor.run(gcts.repository(known))
        now, target = found.repository, answer.reply
        lacks = [
            *(f"gCTS ended {x.type} with return code {x.rc}." for x in new if x.failed),
            now.status == "CREATED" and "The repository is not cloned.",
            answer.failure and not new and f"gCTS records nothing new, and is at {now.commit}.",
            target and target != now.commit and f"gCTS reported {target}, but is at {now.commit}.",
        ]
        lack = next((x for x in lacks if x), "") or wrong(now)
        return Seen(found, lack, has_run=bool(new or target))

    return await _steps.change(ctx, op, look, what)


async def _is_listed(ctx: ServiceContext, known: Known) -> bool:
    listed = await ctx.executor.run(gcts.repositories())
    return any(each.repository.id == known.repository.id for each in listed)


async def clone(
    ctx: ServiceContext, url: str, rid: str | None, branch: str | None, credentials: Credentials
) -> GitResult:
    rid = (rid or url.rstrip("/").rpartition("/")[2].removesuffix(".git")).strip()
    if not re.fullmatch(r"\w[\w.-]*", rid, re.ASCII):
        raise InvalidInput("Give a repository id of letters, digits, _, . and -.")
    planned = Repository(backend="gcts", id=rid, url=url, branch=branch or "")
    known = Known(planned, Mask().adding(credentials))
    if await _is_listed(ctx, known):
        raise AlreadyExists(f"There is a {label(planned)}.", hint="Pull it, or give another id.")
    op = gcts.create(known, url, (await ctx.executor.run(gcts.system())).vsid, credentials)
    notes = ["gCTS keeps the credentials in the repository's settings."] if credentials else []
    if branch:
        notes.append(f"gCTS imports the default branch before it switches to {branch}.")
    await _steps.ask(ctx, op, "clone", known, " ".join([OVERWRITES, *notes]), destructive=True)

    async def look(_: object) -> Seen:
        return Seen(known, "" if await _is_listed(ctx, known) else "gCTS does not list it.")

    notes += (await _steps.change(ctx, op, look, f"the new {label(planned)}")).notes
    with _steps.noting(
        f"The {label(planned)} was created: unlink it to start over. {_steps.PARTLY}"
    ):
        seen = await _move(ctx, known, gcts.clone(known), "the clone")
        if branch and branch != seen.known.repository.branch:
            notes += seen.notes
            seen = await _switch(ctx, evolve(known, repository=seen.known.repository), branch)
    now = seen.known.repository
    return GitResult(f"Cloned {label(now)} at {now.commit}.", now, (NO_UNDO, *notes, *seen.notes))


async def pull(ctx: ServiceContext, known: Known, commit: str | None) -> GitResult:
    if commit and not re.fullmatch("[0-9a-f]{7,64}", commit := commit.strip().lower()):
        raise InvalidInput("The commit must be a hash of 7 to 64 hexadecimal digits.")
    op, start = gcts.pull(known, commit), known.repository.commit
    details = f"From {start} to {commit or 'the newest commit'}. {OVERWRITES}"
    await _steps.ask(ctx, op, "pull", known, details, destructive=True)

    def wrong(now: Repository) -> str:
        is_there = now.commit.startswith(commit or "")
        return "" if is_there else f"gCTS is at {now.commit}, not at {commit}."

    with _steps.noting(_steps.PARTLY):
        seen = await _move(ctx, known, op, "the pull", wrong)
    now = seen.known.repository
    if not seen.has_run and start == now.commit:
        text = f"NOT VERIFIED: gCTS shows no sign of a pull, and {label(now)} stays at {start}."
        return GitResult(text, now, verified=False)
    moved = f"from {start} to {now.commit}" if start != now.commit else f"and it stays at {start}"
    return GitResult(f"Pulled {label(now)} {moved}.", now, (NO_UNDO, *seen.notes))


async def _switch(ctx: ServiceContext, known: Known, branch: str) -> Seen:
    def wrong(now: Repository) -> str:
        return "" if now.branch == branch else f"gCTS is on branch {now.branch}."

    return await _move(ctx, known, gcts.switch(known, branch), f"the switch to {branch}", wrong)


async def switch_branch(ctx: ServiceContext, known: Known, branch: str) -> GitResult:
    if not known.repository.branch:
        raise InvalidInput(f"The {label(known.repository)} is on no branch: it is not cloned.")
    op = gcts.switch(known, branch)
    await _steps.ask(ctx, op, "switch", known, f"To {branch}. {OVERWRITES}", destructive=True)
    with _steps.noting(_steps.PARTLY):
        seen = await _switch(ctx, known, branch)
    now = seen.known.repository
    summary = f"Switched {label(now)} to {branch}, at {now.commit}."
    return GitResult(summary, now, (NO_UNDO, *seen.notes))


async def commit(
    ctx: ServiceContext, known: Known, message: str, chosen: Sequence[GitObject]
) -> GitResult:
    op = gcts.commit(known, message, chosen)
    # Here a number selects objects, so a task stays a task. Its request is what is judged.
    for number in (each.name for each in chosen if each.type == "TRANSPORT"):
        op = evolve(op, transport=await request_for(ctx, number, must_be_open=False))
    details = f"Commit and push {', '.join(map(str, chosen))}: {known.mask(message)}"
    await _steps.ask(ctx, op, "commit", known, details, destructive=False)
    seen = await _move(ctx, known, op, "the commit")
    now = seen.known.repository
    if now.commit == known.repository.commit:
        text = f"No commit was made: {label(now)} stays at {now.commit}. Perhaps nothing differs."
        return GitResult(text, now, verified=False)
    return GitResult(f"Committed and pushed {now.commit} in {label(now)}.", now, seen.notes)


async def push(ctx: ServiceContext, known: Known) -> GitResult:
    op = gcts.push(known)
    await _steps.ask(ctx, op, "push", known, "All local commits.", destructive=False)
    seen = await _move(ctx, known, op, "the push")
    now = seen.known.repository
    unseen = "gCTS does not show what the remote has: look there for this commit."
    summary = f"gCTS accepted the push of {label(now)}, at {now.commit}."
    return GitResult(summary, now, (unseen, *seen.notes))


async def create_branch(ctx: ServiceContext, known: Known, branch: str) -> GitResult:
    async def is_listed() -> bool:
        return branch in {each.name for each in await ctx.executor.run(gcts.branches(known))}

    async def look(_: object) -> Seen:
        lack = "" if await is_listed() else f"gCTS lists no branch {branch}."
        return Seen(await ctx.executor.run(gcts.repository(known)), lack)

    if await is_listed():
        raise _steps.branch_exists(branch)
    op = gcts.create_branch(known, branch)
    await _steps.ask(ctx, op, "branch", known, f"New branch {branch}.", destructive=False)
    seen = await _steps.change(ctx, op, look, f"the new branch {branch}")
    now = seen.known.repository
    summary = f"Created branch {branch}. The {label(now)} is on {now.branch}."
    return GitResult(summary, now, seen.notes)


async def unlink(ctx: ServiceContext, known: Known) -> GitResult:
    op, old = gcts.unlink(known), known.repository
    details = "Its settings, and commits that were not pushed, are lost."
    await _steps.ask(ctx, op, "unlink", known, details, destructive=True)

    async def look(_: object) -> Seen:
        return Seen(known, "gCTS still lists it." if await _is_listed(ctx, known) else "")

    seen = await _steps.change(ctx, op, look, f"the unlinking of {label(old)}")
    return GitResult(f"Unlinked {label(old)}.", old, seen.notes)
