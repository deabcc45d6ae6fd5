"""Activating objects, and proving that they are active."""

import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from attrs import define, evolve, field

from adt_core._context.base import ServiceContext
from adt_core._repository.resolve import main_program
from adt_core._util import progress
from adt_core._write import authors, hints, table_data
from adt_core._write.activation.accepted import require_as_shown
from adt_core._write.activation.request import Attempt, attempt
from adt_core._write.activation.scope import ActivationScope, PendingDraft, survey
from adt_core._write.model import ActivationReport, ObjectActivation, Status
from adt_core.errors import AdtError, Conflict, InvalidInput, LimitExceeded
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Verb
from adt_core.ops import activation as ops
from adt_core.ops.activation import Draft
from adt_core.ops.checks import Message
from adt_core.ops.content import read_text_pool
from adt_core.ops.documents.text_elements import read_pool_state
from adt_core.ops.metadata import read_info
from adt_core.wire.operation import Effect

MAX_OBJECTS = 500

_DICTIONARY_AT_ONCE = 5
"""Dictionary objects in one request. SAP runs them in parallel, and can run out of processes."""
_NOT_TOGETHER = re.compile(r"(?i)\bED0?64\b|no next.*previous object")
"""SAP's error for objects that it activates only one by one."""
_STILL_INACTIVE = "The object is still inactive."
_TEXTS_INACTIVE = "Its text elements are still inactive."

_Review = Callable[[ServiceContext, Sequence[PendingDraft]], Awaitable[ServiceContext]]


def check_batch_size(count: int) -> None:
    if not count:
        raise InvalidInput("No object is named.")
    if count > MAX_OBJECTS:
        raise LimitExceeded(f"{count} objects are over the limit of {MAX_OBJECTS} in one batch.")


async def activate(
    ctx: ServiceContext,
    refs: Sequence[ObjectRef],
    *,
    preaudit: bool = True,
    program: str | None = None,
    members: bool = True,
    ask: _Review | None = None,
) -> ActivationReport:
    """Activate the objects and their text elements, and read back the state of each.

    A draft by somebody else, and a loss of table data, must have passed a review: earlier, or
    now through `ask`.
    Without `members`, a function group does not take its changed members along.
    """
    ctx = ctx.workflow()
    refs = list(dict.fromkeys(refs))
    ctx = ctx.at_once() if len(refs) > 1 else ctx
    ctx.executor.require(Effect.WRITE, about=refs)
    for ref in refs:
        ref.type.require(Verb.ACTIVATE)
    programs = {ref: await main_program(ctx, ref, program) for ref in refs}
    scope = await survey(ctx, refs, members=members)
    # The policy judges all objects before the first of several requests is sent.
    await ctx.executor.admit(ops.activate(list(map(ops.as_draft, scope.refs)), preaudit=preaudit))
    ctx = await ask(ctx, scope.pending) if ask else ctx
    notes = _foreign_drafts(ctx, scope)
    await require_as_shown(ctx, scope.pending)
    losses = await _accepted_losses(ctx, scope)
    progress.report(f"Activating {refs[0] if len(refs) == 1 else f'{len(refs)} objects'}")
    activation = _Activation(ctx, scope, programs, preaudit)
    async with ctx.memory.turn(*scope.refs):
        report = await activation.run()
    for draft in scope.pending:
        if (verdict := activation.verdicts.get(draft.ref)) and verdict.ok:
            authors.forget(ctx, draft.ref, draft.part)
    if report.ok:
        notes += tuple(f"In {ref}, {what}" for ref, what in losses.items())
    if len(refs) == 1 and not report.ok:
        notes += await hints.after_failed_activation(ctx, refs[0])
    return evolve(report, notes=notes + report.notes)


def _foreign_drafts(ctx: ServiceContext, scope: ActivationScope) -> tuple[str, ...]:
    """A note on each draft by others. One that no review has accepted is an error."""
    notes = []
    for draft in (each for each in scope.pending if each.others):
        label = draft.ref.label(draft.part)
        if ctx.config.review != "never" and draft.key not in ctx.accepted_drafts:
            raise Conflict(
                f"{label} holds a draft by {draft.others}, whose activation nobody has accepted.",
                hint="Ask them. An activation by itself puts that draft before the user.",
            )
        notes.append(f"{label} held a draft by {draft.others}, which is part of this activation.")
    return tuple(notes)


async def _accepted_losses(ctx: ServiceContext, scope: ActivationScope) -> dict[ObjectRef, str]:
    """What each table loses. A loss that no review has accepted is an error."""
    losses = await table_data.lost_by_drafts(ctx, (draft.ref for draft in scope.pending))
    unasked = table_data.by_table(each for each in losses if each not in ctx.accepted_drafts)
    if unasked and ctx.config.review != "never":
        lines = (f"In {ref}, {what}" for ref, what in unasked.items())
        raise Conflict(
            "\n".join(["Nobody has accepted this loss of table data:", *lines]),
            hint="An activation by itself puts it before the user.",
        )
    return table_data.by_table(losses)


@define
class _Activation:
    """The requests of one activation, and the latest verdict on each object."""

    ctx: ServiceContext
    scope: ActivationScope
    programs: dict[ObjectRef, ObjectRef | None]
    preaudit: bool
    verdicts: dict[ObjectRef, ObjectActivation] = field(factory=dict)
    unplaced: dict[Message, list[ObjectRef]] = field(factory=dict)
    """The messages that name no object, and the objects of their request."""
    left_out: dict[str, None] = field(factory=dict)
    """What SAP listed, and nobody had named."""
    has_sent: bool = False

    async def run(self) -> ActivationReport:
        scope, refs = self.scope, self.scope.refs
        for ref in scope.texts:
            if not (scope.has_draft(ref) or any(x.container == ref for x in refs)):
                self.verdicts[ref] = ObjectActivation(ref, "active")
        try:
            await self._activate_objects([ref for ref in refs if ref not in self.verdicts])
            await self._activate_texts([ref for ref in scope.texts if self._verdict(ref).ok])
        except AdtError as error:
            if not self.has_sent:
                raise
            self.unplaced[Message("error", f"The activation stopped: {error}")] = []
            for ref in filter(lambda ref: self._verdict(ref).ok, scope.texts):
                self._add(ref, "error", Message("error", _TEXTS_INACTIVE))
        for ref, cause in scope.unread.items():
            text = f"Whether its text elements are active could not be read: {cause.message}"
            self._add(ref, "warning", Message("warning", text))
        return self._report()

    def _report(self) -> ActivationReport:
        extra = [ref for ref in self.scope.refs if ref not in self.scope.along]
        for ref, more in self.scope.along.items():
            for each in map(self._verdict, more):
                label = f"{each.ref}, which goes with it, is still inactive."
                own = (
                    evolve(m, text=label) if m.text == _STILL_INACTIVE else m for m in each.messages
                )
                self._add(ref, each.status, *own)
        report = ActivationReport(tuple(map(self._verdict, self.scope.along)), tuple(self.unplaced))
        notes = []
        if done := [str(ref) for ref in extra if self._verdict(ref).ok]:
            notes.append(f"Activated along: {', '.join(done)}.")
        if self.left_out and not report.ok:
            listed = ", ".join(self.left_out)
            notes.append(f"SAP also listed {listed}. Name those that belong with it too.")
        return evolve(report, notes=(*notes, *self.scope.notes))

    async def _activate_objects(self, refs: list[ObjectRef]) -> None:
        """Many dictionary objects go first, a few at a time. The rest go in one request."""
        waiting = sorted(
            (ref for ref in refs if ref.type.is_dictionary),
            key=lambda ref: (ref.type.order, ref.type is types.TABLE),  # After its structures.
        )
        # One may depend on a later one, so the failed are tried again while any others pass.
        while len(waiting) > _DICTIONARY_AT_ONCE:
            for start in range(0, len(waiting), _DICTIONARY_AT_ONCE):
                await self._request(waiting[start : start + _DICTIONARY_AT_ONCE])
            failed = [ref for ref in waiting if not self._verdict(ref).ok]
            waiting = failed if failed != waiting else []
        await self._request([x for x in refs if x in waiting or not x.type.is_dictionary])

    async def _request(self, refs: list[ObjectRef]) -> None:
        """Activate these together, and record a verdict on each."""
        if not refs or any(each.status == "unverified" for each in self.verdicts.values()):
            return
        drafts = [ops.as_draft(ref, self.programs.get(ref)) for ref in refs]
        drafts += [ops.frame_program(ref) for ref in refs if ref.type is types.FUNCTION_GROUP]
        lookups = {ref: read_info(ref) for ref in refs}
        has_draft = any(map(self.scope.has_draft, refs))
        sent = await attempt(self.ctx, drafts, lookups, preaudit=self.preaudit, has_draft=has_draft)
        # SAP may answer with a list of drafts to confirm, and has then activated nothing.
        if listed := self._without_unasked(sent.asks or (), refs):
            uris = {draft.uri.partition("?")[0].lower() for draft in listed}
            listed += [x for x in drafts if x.uri.partition("?")[0] not in uris]
            sent = await attempt(self.ctx, listed, lookups, preaudit=False, has_draft=has_draft)
        self.has_sent = True
        if pools := self._awaited_pools(sent):
            pair = drafts + pools
            sent = await attempt(self.ctx, pair, lookups, preaudit=False, has_draft=has_draft)
        messages = _messages(sent)
        errors = [found.text for found in messages if found.severity == "error"]
        if len(refs) > 1 and errors and all(map(_NOT_TOGETHER.search, errors)):
            for ref in refs:
                await self._request([ref])
            return
        self.unplaced = {
            m: about for m, about in self.unplaced.items() if not set(about) & set(refs)
        }
        # A message without a place can only be about what was asked for, if that is one object.
        named = [ref for ref in refs if ref in self.scope.along]
        sole = named[0] if len(named) == 1 and sent.answer.reply else None
        owners = {m: m.location.ref if m.location.ref in lookups else sole for m in messages}
        self.unplaced |= {found: refs for found, owner in owners.items() if not owner}
        for ref in refs:
            own = tuple(found for found in messages if owners[found] == ref)
            self.verdicts[ref] = _judge(
                ref, own, is_active=sent.active[ref], had_draft=self.scope.has_draft(ref)
            )

    def _awaited_pools(self, sent: Attempt) -> list[Draft]:
        """The text elements without which SAP has left their owners inactive, and said nothing."""
        if not sent.answer.reply or _messages(sent):
            return []
        return [ops.text_pool(ref) for ref in self.scope.texts if sent.active.get(ref) is False]

    def _without_unasked(self, listed: Sequence[Draft], refs: list[ObjectRef]) -> list[Draft]:
        """SAP's list without the drafts that nobody asked to activate."""
        kept = []
        for draft in (each for each in listed if not each.deleted):
            if draft.ref and (draft.ref in refs or self.scope.is_harmless(draft.ref)):
                kept.append(draft)
            elif draft.ref not in self.scope.along:
                self.left_out[str(draft.ref or draft.name)] = None
        return kept

    async def _activate_texts(self, owners: list[ObjectRef]) -> None:
        """Activate text elements, unless their owner took them along, as a new one does."""
        for ref in owners:
            lookup = read_pool_state(ref)
            if not (self.has_sent and (await self.ctx.executor.run(lookup)).is_active):
                draft = ops.text_pool(ref)
                sent = await attempt(
                    self.ctx, [draft], {ref: lookup}, preaudit=False, has_draft=True
                )
                verdict = _judge(ref, _messages(sent), is_active=sent.active[ref], had_draft=True)
                if verdict.status == "error":
                    verdict = await self._stuck_texts(verdict)
                self._add(ref, verdict.status, *verdict.messages)
            self.has_sent = True
            del self.scope.texts[ref]

    async def _stuck_texts(self, verdict: ObjectActivation) -> ObjectActivation:
        """The verdict on text elements that stay inactive.

        SAP can leave the empty text pool of a class or group inactive for good. That is a warning.
        """
        ref, said = verdict.ref, [m for m in verdict.messages if m.text != _STILL_INACTIVE]
        with suppress(AdtError):
            reads = () if said or ref.type is types.PROGRAM else read_text_pool(ref).values()
            results = await self.ctx.executor.batch(reads)
            if reads and not any(results[op].text for op in reads):
                text = "It has no text symbols, and SAP keeps their empty pool inactive."
                return ObjectActivation(ref, "warning", (Message("warning", text),))
        return evolve(verdict, messages=(Message("error", _TEXTS_INACTIVE), *said))

    def _verdict(self, ref: ObjectRef) -> ObjectActivation:
        unsent = Message("error", "Not tried, as an earlier request failed or may still run.")
        return self.verdicts.get(ref) or ObjectActivation(ref, "error", (unsent,))

    def _add(self, ref: ObjectRef, status: Status, *messages: Message) -> None:
        """Add the verdict on something that goes with the object. The worse one counts."""
        old = self._verdict(ref)
        order: list[Status] = ["active", "warning", "unverified", "error"]
        worse = max(old.status, status, key=order.index)
        self.verdicts[ref] = ObjectActivation(ref, worse, old.messages + messages)


def _judge(
    ref: ObjectRef, messages: tuple[Message, ...], *, is_active: bool | None, had_draft: bool
) -> ObjectActivation:
    """An error counts unless the draft that the object had is now in force."""
    severities = {found.severity for found in messages}
    if "error" in severities and not (is_active and had_draft):
        return ObjectActivation(ref, "error", messages)
    if is_active is None:
        return ObjectActivation(ref, "unverified", messages)
    if not is_active:
        return ObjectActivation(ref, "error", (*messages, Message("error", _STILL_INACTIVE)))
    return ObjectActivation(ref, "warning" if severities - {"info"} else "active", messages)


def _messages(sent: Attempt) -> tuple[Message, ...]:
    reply, failure = sent.answer.reply, sent.answer.failure
    if reply is None:
        is_open = None in sent.active.values()
        state = "SAP may still be working on it" if is_open else "its outcome was read back"
        text = f"{failure.message if failure else ''} The activation was not sent again; {state}."
        return (Message("warning", text),)
    if reply.asks is None:
        return reply.messages
    names = dict.fromkeys(str(draft.ref or draft.name) for draft in reply.asks)
    return (Message("error", f"SAP activates this only together with: {', '.join(names)}."),)
