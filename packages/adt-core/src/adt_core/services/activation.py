"""Activating objects, and proving that they are active."""

from collections.abc import Sequence
from typing import Literal

from attrs import evolve, frozen

from adt_core import progress
from adt_core.errors import AdtError, InvalidInput, LimitExceeded, LockLost, ObjectLocked
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Verb
from adt_core.ops import activation as ops
from adt_core.ops.activation import ActivationReply, Draft
from adt_core.ops.checks import Message
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.services import hints
from adt_core.services.base import Link
from adt_core.services.held import HeldLocks, drop
from adt_core.services.resolve import main_program
from adt_core.wire.operation import Effect

MAX_OBJECTS = 500

Status = Literal["active", "warning", "error", "unverified"]


@frozen
class ObjectActivation:
    """`warning` is active with warnings. `unverified` may or may not be active."""

    ref: ObjectRef
    status: Status
    messages: tuple[Message, ...] = ()

    @property
    def ok(self) -> bool:
        return self.status in {"active", "warning"}


@frozen
class ActivationReport:
    """The state of each object after the activation, as read back from SAP."""

    objects: tuple[ObjectActivation, ...]
    messages: tuple[Message, ...] = ()
    """Those that belong to none of the objects."""
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return all(item.ok for item in self.objects)


def check_batch_size(count: int) -> None:
    if not count:
        raise InvalidInput("No object is named.")
    if count > MAX_OBJECTS:
        raise LimitExceeded(f"{count} objects are over the limit of {MAX_OBJECTS} in one batch.")


async def activate(
    link: Link,
    refs: Sequence[ObjectRef],
    *,
    preaudit: bool = True,
    program: str | None = None,
) -> ActivationReport:
    link = link.workflow()
    link.executor.require(Effect.WRITE)
    refs = list(dict.fromkeys(refs))
    check_batch_size(len(refs))
    for ref in refs:
        ref.type.require(Verb.ACTIVATE)
    drafts = [ops.as_draft(ref, await main_program(link, ref, program)) for ref in refs]
    notes = await _foreign_drafts(link, refs)
    progress.report(f"Activating {refs[0] if len(refs) == 1 else f'{len(refs)} objects'}")
    async with link.memory.turn(*refs):
        reply, waiting = await _attempt(link, drafts, preaudit=preaudit)
        if isinstance(reply, ActivationReply) and reply.asks is not None:
            # Only our objects' own parts: the list can hold drafts that nobody asked to activate.
            own = [draft for draft in reply.asks if draft.ref in refs and not draft.deleted]
            listed = {draft.ref for draft in own}
            if own:
                rest = [draft for draft in drafts if draft.ref not in listed]
                reply, waiting = await _attempt(link, own + rest, preaudit=False)
    report = await _judge(link, refs, reply, waiting)
    if len(refs) == 1 and not report.ok:
        notes += await hints.after_failed_activation(link, refs[0])
    return evolve(report, notes=notes)


async def _foreign_drafts(link: Link, refs: Sequence[ObjectRef]) -> tuple[str, ...]:
    """These lookups also tell the gate the packages."""
    lookups = [read_info(ref) for ref in refs]
    results, user = await link.executor.batch(lookups), await link.user()
    return tuple(
        f"{info.ref.label(part)} held a draft by {author}, which is part of this activation."
        for info in map(results.get, lookups)
        if isinstance(info, ObjectInfo)
        for part, author in info.drafts_of_others(user).items()
    )


async def _attempt(
    link: Link, drafts: Sequence[Draft], *, preaudit: bool
) -> tuple[ActivationReply | AdtError, tuple[Draft, ...] | AdtError]:
    activation, listing = ops.activate(drafts, preaudit=preaudit), ops.inactive_objects()
    await link.executor.admit(activation)
    held = [kept for ref in activation.targets if (kept := link.memory.state(HeldLocks).use(ref))]
    try:
        if held:  # From any other session, SAP would hold our own lock against us.
            reply = await link.executor.beside(held[0].executor).run(activation)
            return reply, (await link.executor.batch([listing])).get(listing)
        results = await link.executor.batch([activation, listing])
        return results[activation], results.get(listing)
    except AdtError as lost:
        if held and isinstance(lost, ObjectLocked):
            lost.add_note("You keep it locked yourself: unlock it, then activate.")
        if held and isinstance(lost, LockLost):
            await drop(link, held[0].lock.ref)
            lost.add_note(f"{held[0].lock.ref} is no longer kept locked.")
        if not lost.leaves_doubt:
            raise
        try:
            return lost, await link.executor.run(listing)
        except AdtError as error:
            return lost, error


async def _judge(
    link: Link,
    refs: Sequence[ObjectRef],
    reply: ActivationReply | AdtError,
    waiting: tuple[Draft, ...] | AdtError,
) -> ActivationReport:
    messages = _messages(reply)
    inactive: dict[ObjectRef, bool | None]
    if isinstance(waiting, AdtError) or any(m.severity == "error" for m in messages):
        # The list holds only the user's own drafts, so in doubt each object is asked.
        inactive = await _ask_each(link, refs)
    else:
        inactive = dict.fromkeys(refs, False)
    if not isinstance(waiting, AdtError):
        inactive |= {ref: True for draft in waiting if (ref := draft.ref) and ref in refs}

    def judge(ref: ObjectRef) -> ObjectActivation:
        alone = len(refs) == 1 and isinstance(reply, ActivationReply)
        own = tuple(m for m in messages if alone or m.location.ref == ref)
        severities = {m.severity for m in own}
        if "error" in severities or (inactive[ref] and isinstance(reply, ActivationReply)):
            return ObjectActivation(ref, "error", own or (_STILL_INACTIVE,))
        if inactive[ref] is not False:
            return ObjectActivation(ref, "unverified", own)
        return ObjectActivation(ref, "warning" if "warning" in severities else "active", own)

    objects = tuple(map(judge, refs))
    assigned = {found for item in objects for found in item.messages}
    return ActivationReport(objects, tuple(m for m in messages if m not in assigned))


_STILL_INACTIVE = Message("error", "The object is still inactive.")


def _messages(reply: ActivationReply | AdtError) -> tuple[Message, ...]:
    if isinstance(reply, AdtError):
        text = "The activation was not sent again, and SAP may still be working on it."
        return (Message("error", f"{reply.message} {text}"),)
    if reply.asks is None:
        return reply.messages
    names = dict.fromkeys(str(draft.ref or draft.name) for draft in reply.asks)
    return (Message("error", f"SAP activates this only together with: {', '.join(names)}."),)


async def _ask_each(link: Link, refs: Sequence[ObjectRef]) -> dict[ObjectRef, bool | None]:
    lookups = {ref: read_info(ref) for ref in refs}
    try:
        results = await link.executor.batch(lookups.values())
    except AdtError:
        return dict.fromkeys(refs)
    infos = {ref: results.get(op) for ref, op in lookups.items()}
    return {
        ref: not info.is_active if isinstance(info, ObjectInfo) else None
        for ref, info in infos.items()
    }
