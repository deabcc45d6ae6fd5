"""The executor: the only way to SAP, which checks the policy and writes the audit log."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from attrs import evolve, field, frozen

from adt_core._gate import gate
from adt_core._gate.audit import AuditLog
from adt_core._gate.changes_made import note_change
from adt_core._gate.known_secrets import KnownSecrets
from adt_core._session.channel import Channel
from adt_core._session.logon_control import LogonControl
from adt_core._session.stateful_context import StatefulContext
from adt_core._util.tasks import uninterrupted
from adt_core.errors import AdtError, NetworkError, Refused
from adt_core.ops.metadata import ObjectInfo
from adt_core.ops.system import Discovery
from adt_core.policy import Policy, refusal, setting
from adt_core.proposal import Decision, Proposal
from adt_core.wire.http import Response
from adt_core.wire.operation import Effect, Operation

K = TypeVar("K")
T = TypeVar("T")


@frozen
class Results:
    """The outcomes of a batch, looked up by operation."""

    outcomes: dict[Operation[Any], object]

    def get(self, op: Operation[T]) -> T | AdtError:
        return cast("T | AdtError", self.outcomes[op])

    def __getitem__(self, op: Operation[T]) -> T:
        """The value of a part. If the part failed, its error is raised."""
        outcome = self.get(op)
        if isinstance(outcome, AdtError):
            raise outcome
        return outcome


@frozen
class Executor:
    """Runs operations that the policy admits, and audits those that change something."""

    _channel: Channel
    policy: Policy
    _audit: AuditLog
    _effects: Effect = ~Effect(0)
    _task: gate.TaskFacts | None = None
    _context: StatefulContext | None = None
    _at_once: bool = False
    facts: gate.ClientFacts = field(factory=gate.ClientFacts)

    @property
    def logon(self) -> LogonControl:
        """The state of the logon, and the ways to renew it."""
        return LogonControl(self._channel.session)

    @property
    def sap_client(self) -> str:
        """The number of the SAP client that requests go to."""
        return self._channel.session.authenticator.config.client

    @property
    def has_batch(self) -> bool | None:
        """Whether `batch` sends reads in envelopes. It is None until the first logon."""
        return self._channel.has_batch

    @property
    def batch_problem(self) -> str:
        """Why envelopes were given up on this system, or an empty text."""
        return self._channel.batch_problem

    @property
    def revision(self) -> int:
        """A number that grows with each change sent, so that a cache can tell it is outdated."""
        return self._channel.revision

    async def user(self) -> str:
        """The SAP user in upper case. It is empty if neither SAP nor the configuration tells."""
        return await self._channel.session.user()

    async def discovery(self) -> Discovery:
        """The collections that the system serves. SAP is asked once for each client."""
        return await self._channel.discovery()

    async def known_secrets(self, state: Path) -> KnownSecrets:
        """The system's secrets, with those that logons have stored in the folder `state`."""
        authenticator = self._channel.session.authenticator
        config, account = authenticator.config, authenticator.account
        return await asyncio.to_thread(KnownSecrets, config, state, account)

    async def close(self) -> None:
        """Log off, which releases all locks, and close the connection."""
        await self._channel.session.close()

    def limited_to(self, effects: Effect) -> Self:
        """An executor that can only read, and have those of `effects` that this one has."""
        return evolve(self, effects=self._effects & (effects | Effect.READ))

    def workflow(self) -> Self:
        """An executor for one short task, whose gate reuses what SAP has told it."""
        return evolve(self, task=gate.TaskFacts()) if self._task is None else self

    def at_once(self) -> Self:
        """An executor that spreads even a few reads over all requests that may be in flight.

        SAP runs the parts of an envelope in turn, so this is faster, but takes more work processes.
        """
        return evolve(self, at_once=True)

    @asynccontextmanager
    async def stateful(self, *, lasting: bool = False) -> AsyncIterator[Self]:
        """An executor whose `run` stays in one fresh ABAP session."""
        async with self._channel.session.context(lasting=lasting) as context:
            yield evolve(self, context=context)

    @asynccontextmanager
    async def dedicated_session(self) -> AsyncIterator[Self]:
        """An executor in a lasting ABAP session, on a logon of its own.

        In the main logon, that session would delay the logoff that frees a lock whose reply was
        lost.
        """
        async with (
            self._channel.separate_logon() as channel,
            evolve(self, channel=channel).stateful(lasting=True) as executor,
        ):
            yield executor

    def in_session_of(self, other: "Executor") -> Self:
        """An executor with these limits, in the stateful session of another."""
        return evolve(self, context=other._context)  # noqa: SLF001

    @asynccontextmanager
    async def separate_logon(self, language: str | None = None) -> AsyncIterator[Self]:
        """An executor for reads on a logon of its own. Leaving the block ends them on SAP too.

        Only an error waits for that logoff, so that it does not delay a result.
        """
        async with self._channel.separate_logon(waits=False, language=language) as channel:
            yield evolve(self.limited_to(Effect.READ), channel=channel)

    @asynccontextmanager
    async def uncapped_logon(self) -> AsyncIterator[Self]:
        """An executor for requests that wait for long, on its own logon and outside the cap."""
        async with self._channel.uncapped_logon() as channel:
            yield evolve(self, channel=channel)

    def in_logon_of(self, other: "Executor") -> Self:
        """An executor with these limits, in the logon and the stateful session of another."""
        return evolve(self.in_session_of(other), channel=other._channel)  # noqa: SLF001

    @property
    def context_has_ended(self) -> bool:
        """Whether SAP is known to hold no session, and so no lock, for this executor."""
        return not (self._context and self._context.is_open)

    def allows(self, effect: Effect) -> bool:
        return (
            effect in self._effects
            and self.policy.allows(effect)
            and not self._is_barred_as_productive(effect)
        )

    async def run(self, op: Operation[T]) -> T:
        """Send one operation if the gate admits it, and decode the reply."""
        await self.admit(op)
        return Results({op: await self._deliver(op, self._context)})[op]

    async def run_last(self, op: Operation[T]) -> T:
        """Run a read, and end the stateful context with the same request."""
        if self._context is None or op.effect.changes:
            return await self.run(op)
        await self.admit(op)
        return op.finish(await self._channel.session.end_with(op.request, self._context))

    async def batch(self, ops: Iterable[Operation[Any]]) -> Results:
        """Run stateless operations in few round trips. If the gate refuses one, none is sent.

        Reads share envelopes, and run in any order. With a change among them, all are sent
        singly and in the given order: an envelope that fails would leave every part in doubt.
        """
        ops = list(ops)
        if not ops:
            return Results({})
        await self.admit(*ops)
        if not any(op.effect.changes for op in ops):
            answers = await self._channel.read_all(
                [op.request for op in ops], at_once=self._at_once
            )
            replies = zip(ops, answers, strict=True)
            return Results({op: self._finish(op, reply) for op, reply in replies})
        outcomes: dict[Operation[Any], object] = {}
        for op in ops:
            try:
                outcomes[op] = await self._deliver(op, None)
            except AdtError as error:
                outcomes[op] = error
        return Results(outcomes)

    async def run_each(self, ops: Mapping[K, Operation[T]]) -> dict[K, T | AdtError]:
        """Run a `batch`, and give each key the result or the error of its operation."""
        results = await self.batch(ops.values())
        return {key: results.get(op) for key, op in ops.items()}

    async def admit(self, *ops: Operation[Any]) -> None:
        """Raise `Refused` unless the policy permits all. Only the gate's own reads are sent."""
        judged = [op for op in ops if not op.cleanup]
        try:
            await gate.admit(self, judged, self._task or gate.TaskFacts())
        except AdtError as error:
            error.leaves_doubt = False  # Whatever became of such a read, `ops` were not sent.
            raise

    async def look_up(self, op: Operation[T]) -> T:
        """Run a stateless read for the gate itself, without a check. No caller sees its answer."""
        return op.finish(await self._channel.send_negotiating(op.request, None, changes=False))

    def require(
        self, effect: Effect, action: str | None = None, *, about: Iterable[object] = ()
    ) -> None:
        """Fail now, before any preparation, if the gate would refuse this effect."""
        with self.auditing_refusals(about=about):
            self.check_effect(effect)
            if action:
                self.policy.check_action(action)

    def record_read_back(self, op: Operation[Any], *, landed: bool) -> None:
        """Add to the audit log what became of a change whose reply was lost."""
        error = None if landed else AdtError("Not found on reading back.")
        self._audit.record(op, None, error, "read_back")

    def record_review(
        self,
        proposal: Proposal,
        decision: Decision,
        *,
        about: Iterable[object] = (),
        by: str | None = None,
    ) -> None:
        """Add a reviewer's decision on the objects in `about` to the audit log."""
        self._audit.record_review(proposal, decision, about, by)

    @contextmanager
    def auditing_refusals(
        self, op: Operation[Any] | None = None, *, about: Iterable[object] = ()
    ) -> Iterator[None]:
        """Write a refusal in the block to the audit log, for the objects of `op` or in `about`."""
        try:
            yield
        except Refused as refusal:
            self._audit.record_refusal(op, refusal, about)
            raise

    def check_effect(self, effect: Effect) -> None:
        self.policy.check(effect)
        if effect not in self._effects:
            raise Refused(f"Refused: this client is limited to {self._effects}, without {effect}.")
        if self._is_barred_as_productive(effect):
            raise refusal(
                "SAP marks this client as productive, so it is read-only without"
                f" {setting('allow_productive_changes')}"
            )

    def _is_barred_as_productive(self, effect: Effect) -> bool:
        """Whether this would change a client that is known to be productive."""
        is_guarded = effect.changes and not self.policy.allow_productive_changes
        return is_guarded and bool(self.facts.is_productive)

    async def _deliver(self, op: Operation[Any], context: StatefulContext | None) -> object:
        """Send an admitted operation. Return the decoded reply, or the error that it reports."""
        if not op.effect.changes:
            return self._finish(
                op, await self._channel.send_negotiating(op.request, context, changes=False)
            )
        self._audit.announce(op)
        # A write is seen through even if the caller cancels, so that its outcome is on record.
        work = self._change(op, context)
        return await (work if op.request.slow else uninterrupted(work))

    async def _change(self, op: Operation[Any], context: StatefulContext | None) -> object:
        try:
            response = await self._channel.send_negotiating(op.request, context, changes=True)
        except BaseException as error:
            cause = error if isinstance(error, AdtError) else NetworkError("Cancelled.")
            self._audit.record(op, None, cause)
            note_change(op, cause)
            raise
        return self._finish(op, response)

    def _finish(self, op: Operation[Any], response: Response) -> object:
        try:
            outcome = op.finish(response)
        except AdtError as error:
            outcome = error
        if isinstance(outcome, ObjectInfo) and self._task:
            self._task.packages[outcome.ref] = outcome.package
        if op.effect.changes:
            failure = outcome if isinstance(outcome, AdtError) else op.failure(outcome)
            self._audit.record(op, response.status, failure)
            note_change(op, outcome if isinstance(outcome, AdtError) else None)
        return outcome
