"""One request to activate, and what each object says of itself afterwards."""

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
        return self.answer.reply.asks if self.answer.reply else None


async def attempt(
    ctx: ServiceContext,
    drafts: Sequence[Draft],
    lookups: Lookups,
    *,
    preaudit: bool,
    has_draft: bool,
) -> Attempt:
    """If nothing `has_draft`, being active afterwards cannot outweigh a failure."""
    op = ops.activate(drafts, preaudit=preaudit)
    held = [kept for ref in op.targets if (kept := ctx.memory.state(HeldLocks).use(ref))]
    # From any other session, SAP would hold our own lock against us.
    executor = ctx.executor.in_session_of(held[0].executor) if held else ctx.executor
    seen: list[Attempt] = []

    async def look(answer: outcome.Answer[ActivationReply]) -> bool:
        seen.append(Attempt(answer, dict.fromkeys(lookups)))
        active = seen[0].active
        if seen[0].asks is not None:
            active.update(dict.fromkeys(lookups, False))
            return False
        results = await ctx.executor.batch(lookups.values())
        states = {ref: results.get(read) for ref, read in lookups.items()}
        active |= {ref: x.is_active for ref, x in states.items() if not isinstance(x, AdtError)}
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
        if not seen:
            raise
        error = failure
    answer, active = seen[0].answer, seen[0].active
    if isinstance(error, OutcomeUnknown) and not answer.reply:
        active = {ref: state or None for ref, state in active.items()}
    elif error and not answer.reply and not (has_draft and any(active.values())):
        raise error
    return Attempt(answer, active)
