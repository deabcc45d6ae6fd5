"""Carrying out a change set: review, write, activate together, and delete last."""

from collections.abc import Iterator, Sequence
from functools import partial

from attrs import define, evolve, field

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import new_id
from adt_core._util.spelling import spelled
from adt_core._util.tasks import uninterrupted
from adt_core._util.wording import listed
from adt_core._write import create, delete, update
from adt_core._write.batch import BatchResult, activate_together, run_after, run_steps
from adt_core._write.checks import prechecks
from adt_core._write.create import Creation
from adt_core._write.delete import Deletion
from adt_core._write.deletion_order import still_needed, users_first
from adt_core._write.early_locks import EarlyLocks
from adt_core._write.journal import past
from adt_core._write.journal.entries import journal_entry
from adt_core._write.model import ActivationReport, ChangeResult, ObjectActivation, WriteOptions
from adt_core._write.overlap import Overlapping, Work, WriteTurn
from adt_core._write.review import as_dry_run, review_change
from adt_core._write.sets import planning, rollback, unfinished
from adt_core._write.sets.items import ObjectEdit, SetItem
from adt_core._write.sets.planning import SetMember
from adt_core._write.sets.resuming import rest_of
from adt_core._write.sets.rollback import Standing
from adt_core._write.sets.unfinished import UnfinishedSet
from adt_core._write.update import Plan
from adt_core.errors import AdtError, Conflict, Declined
from adt_core.objects.refs import ObjectRef
from adt_core.ops.checks import Message

_ALL_OR_NONE = "It is part of a change set: declining any item declines them all."
_DELETIONS_WAIT = "The deletions wait until the drafts are active."
_ON_ERRORS = (
    "SAP checked each object against the active versions of the others, so the set itself may"
    " resolve these errors. Activating all of it decides."
)


async def apply(
    ctx: ServiceContext, items: Sequence[SetItem], options: WriteOptions
) -> BatchResult:
    """Make all the changes, or none. What stops the set before its first write is raised."""
    ctx = prechecks.begin(ctx, options)
    members = planning.members_of(items)
    try:
        run = await _prepared(ctx, members, options)
    except AdtError as error:
        refs = {member.ref for member in members}
        for earlier in await unfinished.every(ctx):
            is_forward = not (earlier.is_taken_back or earlier.is_undo)
            if is_forward and any(each.ref in refs for each in earlier.planned):
                error.add_note(f"An earlier change set is unfinished. {ways_on(earlier.id)}")
        raise
    if options.get("dry_run"):
        return await run.preview()
    async with run.locks:
        await run.clear()
        run.ctx = evolve(run.ctx, batch=(batch := new_id()))
        async with unfinished.working_on(ctx, batch):
            await unfinished.store(ctx, run.to_store(batch))
            return await run.carry_out(batch, rolls_back=True)


async def finish(ctx: ServiceContext, plan: UnfinishedSet, options: WriteOptions) -> BatchResult:
    """Make the rest of a set that stopped. After a failure, it is still unfinished."""
    options = plan.options | options
    ctx = evolve(prechecks.begin(ctx, options), batch=plan.id, change_set=plan.change_set)
    async with unfinished.working_on(ctx, plan.id):
        items, find_attempt = await rest_of(ctx, plan)
        run = await _prepared(
            ctx, planning.members_of(items) if items else [], options, find_attempt
        )
        if options.get("dry_run"):
            return await run.preview()
        async with run.locks:
            await run.clear()
            await unfinished.store(ctx, evolve(plan, is_taken_back=False))
            return await run.carry_out(plan.id, rolls_back=False)


async def require_written(ctx: ServiceContext, plan: UnfinishedSet) -> str:
    """Refuse to activate a set that lacks some of its texts. Returns a note on what is left."""
    if plan.is_undo:
        go_on = f"Finish it with {spelled('changes.undo')}, {spelled('changes.undo.id', plan.id)}."
        if unwritten := (await unfinished.progress_of(ctx, plan)).unwritten:
            raise Conflict(
                f"The change set is half undone: it stands in {listed(map(str, unwritten))}."
                " Nothing was activated.",
                hint=go_on,
            )
        return f"The undo of the change set is unfinished. {go_on}"
    made = {each.entry.ref for each in await past.of_batch(ctx, plan.id) if each.is_in_force}
    due = (each for each in plan.planned if each.kind != "delete" and each.ref not in made)
    missing = [str(each.ref) for each in due if each.kind == "create" or each.before != each.after]
    if made and missing:
        raise Conflict(
            f"The change set is half written: it lacks {listed(missing)}. It stays a draft.",
            hint=ways_on(plan.id),
        )
    return f"The change set is unfinished. {ways_on(plan.id)}"


def ways_on(batch: str) -> str:
    return (
        f"Finish it with {spelled('changes.finish')}, or take it back with"
        f" {spelled('changes.undo')}. Give only {spelled('changes.undo.id', batch)}."
    )


async def _prepared(
    ctx: ServiceContext,
    members: list[SetMember],
    options: WriteOptions,
    find_attempt: planning.FindAttempt | None = None,
) -> "_Run":
    if len(members) != 1 or not isinstance(members[0].first, ObjectEdit):
        ctx = evolve(ctx, is_joint=True)
        if options.get("activate") and not options.get("dry_run"):  # That checks them all.
            ctx = evolve(ctx, config=evolve(ctx.config, check_before_write=False))
    await planning.prepare_all(ctx, members, options, find_attempt)
    by_ref = {member.ref: member for member in members}
    deletions = users_first([m.plan for m in members if isinstance(m.plan, Deletion)])
    # A function group must be there before its members.
    writes = sorted(
        (member for member in members if not isinstance(member.plan, Deletion)),
        key=lambda member: not (isinstance(member.plan, Creation) and member.ref.type.has_members),
    )
    drafts = [m.plan for m in writes if isinstance(m.plan, Plan) and not options.get("activate")]
    waiting = await still_needed(ctx, drafts, deletions)
    return _Run(ctx, options, writes, [by_ref[plan.info.ref] for plan in deletions], waiting)


@define
class _Run:
    """A set whose every object has its plan."""

    ctx: ServiceContext
    options: WriteOptions
    writes: list[SetMember]
    deletions: list[SetMember]
    waiting: Sequence[ObjectRef] = ()
    """What cannot be deleted yet: the set stays a draft, and the active versions use it."""
    notes: tuple[str, ...] = ()
    is_writing: bool = True
    """Nothing was activated or deleted yet."""
    locks: EarlyLocks = field(factory=EarlyLocks)

    @property
    def members(self) -> list[SetMember]:
        return self.writes + self.deletions

    async def preview(self) -> BatchResult:
        previews = [member.with_merges(member.plan.preview) for member in self.members]
        notes = (_DELETIONS_WAIT,) if self.waiting else ()
        return self._noted(BatchResult(results=await as_dry_run(self.ctx, previews), notes=notes))

    async def clear(self) -> None:
        """Have the set reviewed as a whole, and prove that nobody is editing its objects."""
        previews = [member.plan.preview for member in self.members]
        pending = [d for m in self.writes if isinstance(m.plan, Plan) for d in m.plan.pending]
        shown = [each.noted(_ALL_OR_NONE) for each in previews[:1]] + previews[1:]
        self.ctx, verdict = await review_change(self.ctx, shown, pending, self.options)
        whole = [{part.part: part.after for part in each.parts} for each in previews]
        if verdict.declined or verdict.texts != whole:
            head = "Nothing was changed: a change set is made whole or not at all."
            raise Declined("\n".join([head, *verdict.notes]))
        self.notes = verdict.notes
        only_edits = all(isinstance(member.plan, Plan) for member in self.members)
        refusals = await self.locks.take(self.ctx, previews, only_edits=only_edits)
        planning.raise_for((member, refusals.get(member.ref)) for member in self.members)

    def to_store(self, batch: str) -> UnfinishedSet:
        planned = tuple(
            evolve(
                journal_entry(self.ctx, plan.preview, plan.preview.description),
                language_version=plan.header.language_version
                if isinstance(plan, Creation)
                else None,
            )
            for plan in (member.plan for member in self.members)
        )
        return UnfinishedSet(
            id=batch, change_set=self.ctx.change_set, planned=planned, options=self.options
        )

    async def carry_out(self, batch: str, *, rolls_back: bool) -> BatchResult:
        try:
            result, has_failed = await self._steps()
        except BaseException as stop:  # A cancellation, or a fault in the caller's function.
            await uninterrupted(self._after_stop(batch, stop, rolls_back=rolls_back))
            raise
        if has_failed:
            return await self._after_failure(batch, result, rolls_back=rolls_back)
        if not result.remaining:
            unfinished.forget(self.ctx, batch)
        by_ref = {each.ref: each for each in result.results}
        for member in self.writes:
            for item in member.items.values():
                if isinstance(item, ObjectEdit) and item.then:
                    await item.then(by_ref[member.ref])
        if result.remaining:
            notes = (*result.notes, f"{_DELETIONS_WAIT} {ways_on(batch)}")
            result = evolve(result, is_unfinished=True, notes=notes)
        return self._noted(result)

    async def _steps(self) -> tuple[BatchResult, bool]:
        """The result, and whether a write or a deletion has failed."""
        writes, deletions = (
            [(member.ref, self._work(member)) for member in members]
            for members in (self.writes, self.deletions)
        )
        result = await run_steps(self.ctx, writes, self.notes, self.locks)
        has_failed, self.is_writing = not result.ok, False
        if self.options.get("activate") and not has_failed:
            result = await activate_together(self.ctx, result, self.options)
        if result.problem and not has_failed:
            result = _with_refused_activation(result)
        if self.waiting:  # All wait, as one may be needed by another.
            return evolve(result, remaining=(*result.remaining, *dict(deletions))), has_failed
        whole = await run_after(self.ctx, result, deletions)
        return whole, has_failed or (result.ok and not whole.ok)

    def _work(self, member: SetMember) -> Work:
        plan = member.plan
        if isinstance(plan, Deletion):
            return partial(delete.commit, self.ctx, plan)
        if isinstance(plan, Creation):
            return partial(create.commit, self.ctx, plan, self.options)

        async def write(turn: WriteTurn) -> ChangeResult:
            return member.with_merges(await update.commit(self.ctx, plan, self.options, turn))

        return Overlapping(write)

    async def _settle(
        self, batch: str, *, rolls_back: bool, is_activated: bool = False
    ) -> Standing:
        """What stands, after the rollback if one is due."""
        if not rolls_back:
            return await rollback.standing(self.ctx, batch)
        program = self.options.get("main_program")
        options = WriteOptions(activate=is_activated, lint=False, main_program=program)
        plans = [member.plan for member in self.members]
        return await rollback.roll_back(self.ctx, batch, plans, options)

    async def _after_stop(self, batch: str, stop: BaseException, *, rolls_back: bool) -> None:
        found = await self._settle(batch, rolls_back=rolls_back and self.is_writing)
        if self.options.get("activate") and not self.is_writing:
            stop.add_note("All drafts were written, and SAP may have activated them.")
        stop.add_note(_account(batch, found, is_over=rolls_back and self.is_writing))

    async def _after_failure(
        self, batch: str, result: BatchResult, *, rolls_back: bool
    ) -> BatchResult:
        is_activated = result.activation is not None
        try:
            found = await uninterrupted(
                self._settle(batch, rolls_back=rolls_back, is_activated=is_activated)
            )
        except BaseException as stop:
            stop.add_note(
                _account(batch, await rollback.standing(self.ctx, batch), is_over=rolls_back)
            )
            raise
        causes = [result.problem, *(each.problem for each in result.results)]
        return BatchResult(
            results=tuple(
                each for each in result.results if each.ref in found.in_force and each.ok
            ),
            batch_id=batch,
            problem="\n".join([*filter(None, causes), _account(batch, found, is_over=rolls_back)]),
            remaining=result.remaining,
            rolled_back=found.rolled_back,
            is_unfinished=bool(found.left) or not rolls_back,
            notes=tuple(_lasting(result)),
        )

    def _noted(self, result: BatchResult) -> BatchResult:
        if self.ctx.is_joint and any(each.check and each.check.errors for each in result.results):
            return evolve(result, notes=(*result.notes, _ON_ERRORS))
        return result


def _with_refused_activation(result: BatchResult) -> BatchResult:
    """An activation that could not begin is a verdict on the drafts, and no failure of the set."""
    drafts = tuple(ObjectActivation(r.ref, "error") for r in result.results if not r.is_active)
    report = ActivationReport(drafts, (Message("error", result.problem or ""),))
    return evolve(result, problem=None, activation=report)


def _lasting(result: BatchResult) -> Iterator[str]:
    """What its activation and its deletions have said, such as a loss that no rollback mends."""
    if result.activation:
        yield from (f"The set had been activated. {note}" for note in result.activation.notes)
    for each in result.results:
        if each.kind == "delete":
            yield " ".join([f"{each.ref} had been deleted.", *each.notes])


def _account(batch: str, found: Standing, *, is_over: bool) -> str:
    """What stands of a set that stopped. If it `is_over`, a rollback has run."""
    names = listed(map(str, found.rolled_back))
    lines = [f"Rolled back: {names}."] if names else []
    if is_over and not found.left:
        return "\n".join(["Nothing of the change set stands.", *lines, *found.notes])
    head = "THE CHANGE SET IS HALF APPLIED." if found.left else "The change set is unfinished."
    return "\n".join([head, *found.left.values(), *lines, *found.notes, ways_on(batch)])
