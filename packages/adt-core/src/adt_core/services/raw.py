"""ADT requests that the caller builds."""

import hashlib
from collections.abc import Mapping, Sequence

from attrs import evolve

from adt_core._context.base import Service, ServiceContext
from adt_core._denials import UNKNOWN_CHANGE
from adt_core._write.review import confirm
from adt_core.errors import AdtError, InvalidInput, LimitExceeded, OutcomeUnknown
from adt_core.objects.refs import ADT
from adt_core.ops import raw, raw_request, raw_rules
from adt_core.ops.raw import RawReply
from adt_core.ops.raw_request import QueryValue, RawRequest, refusal
from adt_core.ops.raw_rules import RawVerdict
from adt_core.ops.transport_check import transport_check
from adt_core.policy import matches, setting
from adt_core.wire.envelope import MAX_PARTS
from adt_core.wire.http import Request
from adt_core.wire.operation import Effect, Operation

__all__ = ["QueryValue", "Raw", "RawReply", "RawRequest"]

_COSTLY = "A table that this changes or deletes can LOSE DATA, which is not checked."


class Raw(Service):
    """Requests to endpoints that have no call of their own: `client.raw`.

    The policy classifies each by its method and path. A change made this way has no syntax check,
    merge or undo.
    """

    async def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, QueryValue | Sequence[QueryValue]] | None = None,
        headers: Mapping[str, str] | None = None,
        body: str | bytes = "",
    ) -> RawReply:
        """Send one stateless request.

        Args:
            method: The HTTP method.
            path: A path that starts with `/sap/`. It may have a query.
            query: More parameters. A list repeats its parameter.
            headers: Request headers, such as `Accept`. Logon and session headers are the client's.
            body: Text is sent as UTF-8.

        Returns:
            SAP's reply, with secrets masked. If SAP refuses, the reply is not `ok`.

        Raises:
            InvalidInput: The request is malformed.
            Refused: The policy forbids it, or cannot tell that it stays within what is allowed.
            OutcomeUnknown: A change was sent, and no answer arrived.

        """
        one = RawRequest(method, path, query=query or {}, headers=headers or {}, body=body)
        return (await self.batch([one]))[0]

    async def batch(self, requests: Sequence[RawRequest]) -> list[RawReply]:
        """Send several requests: reads in one round trip, where the system can.

        With a change among them they go singly and in order, and a failed one does not stop the
        rest.

        Args:
            requests: 1 to 300 requests.

        Returns:
            A reply for each, in their order. One that got no answer has status 0.

        Raises:
            InvalidInput: A request is malformed, or there are none or too many.
            Refused: The policy forbids one of them. None was sent.
            OutcomeUnknown: A change was sent, and no answer arrived.

        """
        if not requests:
            raise InvalidInput("There is no request to send.")
        if len(requests) > MAX_PARTS:
            raise LimitExceeded(f"A batch has at most {MAX_PARTS} parts, not {len(requests)}.")
        ctx = self._ctx.workflow()
        with ctx.executor.auditing_refusals():
            verdicts = [raw_rules.classify(raw_request.build(each)) for each in requests]
        secrets = await ctx.executor.known_secrets(ctx.storage.state)
        judged = [raw.operations(verdict, secrets) for verdict in verdicts]
        ops = [own[0] for own in judged]
        await ctx.executor.admit(*(op for own in judged for op in own))
        for verdict, op in zip(verdicts, ops, strict=True):
            self._check_reach(verdict, op)
        await _check_holders(ctx, ops)
        if changes := [verdict for verdict in verdicts if verdict.effect.changes]:
            first = changes[0].request
            more = f" and {len(changes) - 1} more" if changes[1:] else ""
            is_costly = any(map(raw_rules.can_lose_data, changes))
            shown = [_COSTLY] * is_costly + [_shown(verdict.request) for verdict in changes]
            await confirm(
                ctx,
                "send",
                f"{first.method} {first.path}{more}, without syntax check, merge or undo",
                "\n\n".join(shown),
                destructive=not all(verdict.only_looks for verdict in changes),
                loses_data=is_costly,
            )
        try:
            if len(ops) == 1:
                return [await ctx.executor.run(ops[0])]
            results = await ctx.executor.batch(ops)
        except AdtError as error:
            if changes and error.leaves_doubt:
                raise OutcomeUnknown(f"{error.message} SAP may have made the change.") from error
            raise
        return [_as_reply(results.get(op)) for op in ops]

    def _check_reach(self, verdict: RawVerdict, op: Operation[RawReply]) -> None:
        """Refuse a change of unknown package or transport, unless the policy allows every one."""
        policy = self._ctx.executor.policy
        if verdict.scope is None and Effect.RAW in op.effect:
            for action in UNKNOWN_CHANGE:
                self._ctx.executor.require(op.effect, action)
        for is_open, kind, masks in (
            (verdict.scope is None, "package", policy.allowed_packages),
            (verdict.transports is None, "transport", policy.allowed_transports),
        ):
            if is_open and not matches("*", masks):
                with self._ctx.executor.auditing_refusals(op):
                    raise refusal(
                        f"{op.request.method} {op.request.path} cannot be tied to a {kind}, so it"
                        f" needs {setting(f'allowed_{kind}s')} to be *",
                        "Use the tool for this change, if there is one.",
                    )


async def _check_holders(ctx: ServiceContext, ops: Sequence[Operation[RawReply]]) -> None:
    """Check the requests that hold the objects: SAP records a change there, named or not."""
    if matches("*", ctx.executor.policy.allowed_transports):
        return
    recorded = [op for op in ops if not op.request.path.startswith(f"{ADT}/activation")]
    checks = {ref: transport_check(ref) for op in recorded for ref in op.targets}
    results = await ctx.executor.batch(checks.values())
    for op in recorded:
        holders = (each for ref in op.targets for each in results[checks[ref]].holders)
        await ctx.executor.admit(*(evolve(op, transport=each.number) for each in holders))


def _as_reply(outcome: RawReply | AdtError) -> RawReply:
    """The reply, or one with status 0 for an error, so that the other parts are not lost."""
    if isinstance(outcome, RawReply):
        return outcome
    doubt = " SAP may have run this part." if outcome.leaves_doubt else ""
    return RawReply(0, problem=outcome.message + doubt)


def _shown(request: Request) -> str:
    """The request for a reviewer. Its digest ties the confirmation to the masked text too."""
    head = [f"{request.method} {request.target}", *map(": ".join, request.headers.items())]
    digest = hashlib.sha256("\n".join(head).encode() + request.body).hexdigest()[:16]
    body = raw.redact(request, request.body.decode(errors="replace"))
    return "\n".join([raw.redact(request, "\n".join(head)), f"(SHA-256 {digest})", body]).rstrip()
