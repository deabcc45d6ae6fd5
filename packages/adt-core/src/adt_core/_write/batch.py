"""Creating many objects in one go, checked as a whole before the first is written."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import new_id
from adt_core._util.tasks import gather
from adt_core._write import create, overlap, resume, update
from adt_core._write.activation import activate, check_batch_size
from adt_core._write.checks import prechecks
from adt_core._write.create import Creation
from adt_core._write.early_locks import EarlyLocks
from adt_core._write.model import ActivationReport, ChangeResult, WriteOptions
from adt_core._write.new_object import NewObject
from adt_core._write.review import review
from adt_core._write.update import Plan, activate_if_asked
from adt_core.errors import AdtError, AlreadyExists, InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, object_name

Step = tuple[ObjectRef, overlap.Work]


@frozen(kw_only=True)
class BatchResult:
    """What was done, what failed, and what was not tried. `batch_id` undoes all that was done."""

    results: tuple[ChangeResult, ...]
    batch_id: str | None = None
    problem: str | None = None
    remaining: tuple[ObjectRef, ...] = ()
    activation: ActivationReport | None = None
    notes: tuple[str, ...] = ()
    rolled_back: tuple[ObjectRef, ...] = ()
    """The objects of a change set that were written, and taken back after a failure."""
    is_unfinished: bool = False
    """A part of a change set stands. `changes.finish` and `changes.undo` take its `batch_id`."""

    @property
    def ok(self) -> bool:
        done = not self.problem and all(result.ok for result in self.results)
        return done and (self.activation is None or self.activation.ok)


async def create_all(
    ctx: ServiceContext, items: Sequence[NewObject], *, activate_at_end: bool, options: WriteOptions
) -> BatchResult:
    """Create in the given order, and stop at the first failure.

    Each object is activated at once, or all together at the end. With `activate=False`, none is.
    If an earlier attempt stopped halfway, this one goes on from there, in the same batch.
    """
    ctx = prechecks.begin(ctx, options)
    check_batch_size(len(items))
    plans, resumed = await _prepare_all(ctx, items, options)
    ctx = evolve(ctx, batch=ctx.batch or resumed or new_id())
    if options.get("dry_run"):
        return BatchResult(results=tuple(evolve(plan.preview, dry_run=True) for plan in plans))
    wants_activation = options.get("activate", True)
    shown = options | WriteOptions(activate=wants_activation)
    verdict = await review(ctx, [plan.preview for plan in plans], shown)
    one_by_one = wants_activation and not activate_at_end

    def step(plan: Creation | Plan, texts: dict[str, str]) -> Step:
        async def run() -> ChangeResult:
            if isinstance(plan, Creation):
                result = await create.commit(ctx, plan, options)
            else:
                rest = await update.narrowed(ctx, plan, texts, options)
                result = (await update.commit(ctx, rest, options)).noted(
                    "An earlier attempt at this batch had created it."
                )
            return await activate_if_asked(ctx, result, options | WriteOptions(activate=one_by_one))

        return plan.preview.ref, run

    decided = zip(plans, verdict.texts, strict=True)
    steps = [step(plan, texts) for plan, texts in decided if texts is not None]
    unchecked = () if wants_activation else ("The syntax of these drafts was NOT CHECKED.",)
    batch = await run_steps(ctx, steps, verdict.notes + unchecked)
    if wants_activation and activate_at_end:
        return await activate_together(ctx, batch, options)
    return batch


async def run_steps(
    ctx: ServiceContext,
    steps: Sequence[Step],
    notes: tuple[str, ...],
    locks: EarlyLocks | None = None,
) -> BatchResult:
    """Write in order, and stop at the first failure. Updates in flight are seen to their end."""
    async with locks or EarlyLocks() as waiting:
        outcomes = await overlap.run_all([work for _, work in steps], waiting)
        stranded = await waiting.release()
    problems, remaining = list[str](), list[ObjectRef]()
    for (ref, _), outcome in zip_longest(steps, outcomes):
        if outcome is None or isinstance(outcome, overlap.CalledOff):
            remaining.append(ref)
            problems += getattr(outcome, "__notes__", ())  # Such as a lock that may be left.
        elif isinstance(outcome, AdtError):
            problems.append(f"{ref} failed: {outcome}")
    return BatchResult(
        results=tuple(each for each in outcomes if isinstance(each, ChangeResult)),
        batch_id=ctx.batch,
        problem="\n".join(problems + stranded) or None,
        remaining=tuple(remaining),
        notes=notes,
    )


async def run_after(ctx: ServiceContext, batch: BatchResult, steps: Sequence[Step]) -> BatchResult:
    """Add steps to a batch. They run only if all of it went well, with any activation."""
    if not batch.ok:
        return evolve(batch, remaining=(*batch.remaining, *(ref for ref, _ in steps)))
    more = await run_steps(ctx, steps, batch.notes)
    return evolve(more, results=batch.results + more.results, activation=batch.activation)


async def activate_together(
    ctx: ServiceContext, batch: BatchResult, options: WriteOptions
) -> BatchResult:
    """Activate what the batch has left inactive, which also checks its syntax."""
    refs = [r.ref for r in batch.results if r.kind != "delete" and not (r.is_active or r.problem)]
    if not refs:
        return batch
    try:
        report = await activate(ctx, refs, program=options.get("main_program"))
    except AdtError as error:
        problem = f"The drafts are saved, but their activation failed: {error}"
        return evolve(batch, problem="\n".join(filter(None, [batch.problem, problem])))
    active = {item.ref for item in report.objects if item.ok}
    results = tuple(evolve(r, is_active=True) if r.ref in active else r for r in batch.results)
    return evolve(batch, results=results, activation=report)


async def _prepare_all(
    ctx: ServiceContext, items: Sequence[NewObject], options: WriteOptions
) -> tuple[list[Creation | Plan], str | None]:
    """The plans, and the id of the batch that they resume.

    All faults are told together. No syntax is checked, as the objects build on each other.
    """
    unchecked = evolve(ctx, config=evolve(ctx.config, check_before_write=False))
    faults: list[AdtError] = []
    groups = {
        item.name.upper(): item.package or "$TMP"
        for item in items
        if (row := types.find_type(getattr(item.type, "code", str(item.type)))) and row.has_members
    }

    earlier = resume.EarlierBatch(ctx, items)

    async def prepare(number: int, item: NewObject) -> Creation | Plan | None:
        try:
            package = groups.get(item.ref.group or "")
            package = package and object_name(package)
            return await resume.prepare(unchecked, item, options, package, earlier.creation)
        except AdtError as error:
            error.add_note(f"(Object {number}, {item.name}.)")
            faults.append(error)
            return None

    first = await prepare(1, items[0])  # Alone, since it finds out about the system for all.
    rest = await gather(prepare(number, item) for number, item in enumerate(items[1:], 2))
    plans = [plan for plan in (first, *rest) if plan]
    counts = Counter(str(plan.preview.ref) for plan in plans)
    faults += [
        InvalidInput(f"{name} is listed twice.") for name, count in counts.items() if count > 1
    ]
    if not faults and all(isinstance(p, Plan) and resume.is_done(p, options) for p in plans):
        faults = [AlreadyExists(f"{plan.preview.ref} exists already.") for plan in plans]
    if faults:
        for fault in faults[1:]:
            faults[0].add_note(str(fault))
        faults[0].add_note("Nothing was created.")
        raise faults[0]
    return plans, earlier.id
