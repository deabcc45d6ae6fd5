"""Changes through gCTS. A repository has no package, so moving objects needs all of them."""

import re
from collections.abc import Sequence

from attrs import evolve

from adt_core.errors import AlreadyExists, InvalidInput
from adt_core.ops import gcts
from adt_core.ops.gcts_abapgit import Credentials, GitObject, Known, Mask, Repository
from adt_core.services.base import Link
from adt_core.services.git import steps
from adt_core.services.git.steps import NO_UNDO, OVERWRITES, GitResult, label
from adt_core.services.recording import request_for
from adt_core.wire.operation import Operation


async def _send(link: Link, known: Known, op: Operation[str]) -> str:
    async def state() -> str:
        listed = await link.executor.run(gcts.repositories())
        now = next((x for x in listed if x.repository.id == known.repository.id), None)
        recorded = await link.executor.run(gcts.activities(known)) if now else []
        last = "".join(f" Last activity: {x.type}, return code {x.rc}." for x in recorded[:1])
        return steps.describe(now) + last

    return await steps.send(link, op, state)


async def _move(link: Link, known: Known, op: Operation[str]) -> Repository:
    """Send a change that runs the transport tools, whose verdict is only in the activities."""
    before = await link.executor.run(gcts.activities(known))
    target = await _send(link, known, op)
    now = (await steps.read_back(link, gcts.repository(known))).repository
    for each in await steps.read_back(link, gcts.activities(known)):
        if each.failed and each not in before:
            raise steps.failed(link, op, f"gCTS ended {each.type} with return code {each.rc}.")
    if now.status == "CREATED":
        raise steps.failed(link, op, "gCTS reported no error, but the repository is not cloned.")
    if target and target != now.commit:
        raise steps.failed(link, op, f"gCTS reported commit {target}, but is at {now.commit}.")
    return now


async def clone(
    link: Link, url: str, rid: str | None, branch: str | None, credentials: Credentials
) -> GitResult:
    rid = (rid or url.rstrip("/").rpartition("/")[2].removesuffix(".git")).strip()
    if not re.fullmatch(r"\w[\w.-]*", rid, re.ASCII):
        raise InvalidInput("Give a repository id of letters, digits, _, . and -.")
    planned = Repository(backend="gcts", id=rid, url=url, branch=branch or "")
    known = Known(planned, Mask().adding(credentials))
    await steps.judge_packages(link, planned)
    if any(x.repository.id == rid for x in await link.executor.run(gcts.repositories())):
        raise AlreadyExists(f"There is a {label(planned)}.", hint="Pull it, or give another id.")
    op = gcts.create(known, url, (await link.executor.run(gcts.system())).vsid, credentials)
    notes = ["gCTS keeps the credentials in the repository's settings."] if credentials else []
    if branch:
        notes.append(f"gCTS imports the default branch before it switches to {branch}.")
    await steps.ask(link, op, "clone", known, " ".join([OVERWRITES, *notes]), destructive=True)
    await _send(link, known, op)
    with steps.noting(f"The {label(planned)} was created: unlink it to start over. {steps.PARTLY}"):
        now = await _move(link, known, gcts.clone(known))
        if branch and branch != now.branch:
            now = await _switch(link, evolve(known, repository=now), branch)
    return GitResult(f"Cloned {label(now)} at {now.commit}.", now, (NO_UNDO, *notes))


async def pull(link: Link, known: Known, commit: str | None) -> GitResult:
    if commit and not re.fullmatch("[0-9a-f]{7,64}", commit := commit.strip().lower()):
        raise InvalidInput("The commit must be a hash of 7 to 64 hexadecimal digits.")
    await steps.judge_packages(link, known.repository)
    op, start = gcts.pull(known, commit), known.repository.commit
    details = f"From {start} to {commit or 'the newest commit'}. {OVERWRITES}"
    await steps.ask(link, op, "pull", known, details, destructive=True)
    with steps.noting(steps.PARTLY):
        now = await _move(link, known, op)
        if commit and not now.commit.startswith(commit):
            raise steps.failed(link, op, f"gCTS is at {now.commit}, not at {commit}.")
    moved = f"from {start} to {now.commit}" if start != now.commit else f"and it stays at {start}"
    return GitResult(f"Pulled {label(now)} {moved}.", now, (NO_UNDO,))


async def _switch(link: Link, known: Known, branch: str) -> Repository:
    op = gcts.switch(known, branch)
    now = await _move(link, known, op)
    if now.branch != branch:
        raise steps.failed(link, op, f"gCTS reported no error, but is on branch {now.branch}.")
    return now


async def switch_branch(link: Link, known: Known, branch: str) -> GitResult:
    await steps.judge_packages(link, known.repository)
    if not known.repository.branch:
        raise InvalidInput(f"The {label(known.repository)} is on no branch: it is not cloned.")
    op = gcts.switch(known, branch)
    await steps.ask(link, op, "switch", known, f"To {branch}. {OVERWRITES}", destructive=True)
    with steps.noting(steps.PARTLY):
        now = await _switch(link, known, branch)
    return GitResult(f"Switched {label(now)} to {branch}, at {now.commit}.", now, (NO_UNDO,))


async def commit(link: Link, known: Known, message: str, chosen: Sequence[GitObject]) -> GitResult:
    await steps.judge_packages(link, known.repository)
    op = gcts.commit(known, message, chosen)
    # Here a number selects objects, so a task stays a task. Its request is what is judged.
    for number in (each.name for each in chosen if each.type == "TRANSPORT"):
        op = evolve(op, transport=await request_for(link, number, must_be_open=False))
    details = f"Commit and push {', '.join(map(str, chosen))}: {known.mask(message)}"
    await steps.ask(link, op, "commit", known, details, destructive=False)
    now = await _move(link, known, op)
    if now.commit == known.repository.commit:
        text = f"No commit was made: {label(now)} stays at {now.commit}. Perhaps nothing differs."
        return GitResult(text, now, verified=False)
    return GitResult(f"Committed and pushed {now.commit} in {label(now)}.", now)


async def push(link: Link, known: Known) -> GitResult:
    await steps.judge_packages(link, known.repository)
    op = gcts.push(known)
    await steps.ask(link, op, "push", known, "All local commits.", destructive=False)
    now = await _move(link, known, op)
    return GitResult(f"gCTS accepted the push of {label(now)}, at {now.commit}.", now)


async def create_branch(link: Link, known: Known, branch: str) -> GitResult:
    op = gcts.create_branch(known, branch)
    await steps.ask(link, op, "branch", known, f"New branch {branch}.", destructive=False)
    await _send(link, known, op)
    if branch not in {x.name for x in await steps.read_back(link, gcts.branches(known))}:
        raise steps.failed(link, op, f"gCTS reported no error, but lists no branch {branch}.")
    now = (await steps.read_back(link, gcts.repository(known))).repository
    return GitResult(f"Created branch {branch}. The {label(now)} is on {now.branch}.", now)


async def unlink(link: Link, known: Known) -> GitResult:
    op, old = gcts.unlink(known), known.repository
    details = "Its settings, and commits that were not pushed, are lost."
    await steps.ask(link, op, "unlink", known, details, destructive=True)
    await _send(link, known, op)
    if any(x.repository.id == old.id for x in await steps.read_back(link, gcts.repositories())):
        raise steps.failed(link, op, "gCTS reported no error, but still lists the repository.")
    return GitResult(f"Unlinked {label(old)}.", old)
