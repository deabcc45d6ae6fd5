"""Sending one activation request, and reading back which of its objects are active."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._write import outcome
from adt_core._write.locking.held_locks import HeldLocks, drop
from adt_core.errors import AdtError, LockLost, ObjectLocked, OutcomeUnknown
from adt_core.objects.refs import ObjectRef
from adt_core.ops import activation as ops
from adt_core.ops.activation import ActivationReply, Draft
from adt_core.ops.metadata import ObjectInfo, PartInfo
from adt_core.wire.operation import Operation

Lookups = Mapping[ObjectRef, Operation[ObjectInfo | PartInfo]]


@frozen
class Attempt:
    """SAP's answer, and the state that was read after it."""

    answer: outcome.Answer[ActivationReply]
    active: dict[ObjectRef, bool | None]
    """None where the state could not be read, or where SAP may still be working."""

    @property
    def asks(self) -> tuple[Draft, ...] | None:
        """The drafts that SAP wants activated together, if it answered with such a list."""
        return self.answer.reply.asks if self.answer.reply else None


async def attempt(
    ctx: ServiceContext,
    drafts: Sequence[Draft],
    lookups: Lookups,
    *,
    preaudit: bool,
    has_draft: bool,
) -> Attempt:
    """Send the request once. `lookups` read the state of each object.

    `has_draft` says that one of them had a draft. Only then does being active afterwards prove
    that a request which reported a failure did its work.
    """
    op = ops.activate(drafts, preaudit=preaudit)
    held = [kept for ref in op.targets if (kept := ctx.memory.state(HeldLocks).use(ref))]
    # From any other session, the activation would fail on our own lock.
    executor = ctx.executor.in_session_of(held[0].executor) if held else ctx.executor
    answers: list[outcome.Answer[ActivationReply]] = []  # Kept, as reading back may raise.
    active: dict[ObjectRef, bool | None] = dict.fromkeys(lookups)

    async def look(answer: outcome.Answer[ActivationReply]) -> bool:
        answers.append(answer)
        if answer.reply and answer.reply.asks is not None:
            active.update(dict.fromkeys(lookups, False))
            return False
        results = await ctx.executor.batch(lookups.values())
        states = {ref: results.get(read) for ref, read in lookups.items()}
        active.update({r: x.is_active for r, x in states.items() if not isinstance(x, AdtError)})
        if unread := next((x for x in states.values() if isinstance(x, AdtError)), None):
            raise unread
        return all(active.values()) and (has_draft or not answer.failure)

    try:
        error = (await outcome.attempt(executor, op, look, "the activation")).error
    except AdtError as failure:
        if held and isinstance(failure, ObjectLocked):
            failure.add_note("You keep it locked yourself: unlock it, then activate.")
        if held and isinstance(failure, LockLost):
            await drop(ctx, held[0].lock.ref)
            failure.add_note(f"{held[0].lock.ref} is no longer kept locked.")
        if not answers:
            raise
        error = failure
    [answer] = answers
    if isinstance(error, OutcomeUnknown) and not answer.reply:
        active = {ref: state or None for ref, state in active.items()}
    elif error and not answer.reply and not (has_draft and any(active.values())):
        raise error
    return Attempt(answer, active)
