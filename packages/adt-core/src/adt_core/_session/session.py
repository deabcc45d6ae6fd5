"""Requests within a logon: stateless by default, or in a stateful context of their own."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from functools import partial

from adt_core._session.authenticator import Authenticator, Expired
from adt_core._session.context import Context
from adt_core._session.cookies import session_ids
from adt_core._session.logon import Logon
from adt_core._session.logon_manager import LogonManager
from adt_core._util.tasks import uninterrupted
from adt_core.errors import LockLost, LogonFailed, SapError, UnexpectedReply
from adt_core.ops import system
from adt_core.wire import faults
from adt_core.wire.http import Request, Response

_ASIDE_ENDS_WITHIN = 0.5


class Session:
    """A client's main session, or one that was made `apart` from it."""

    def __init__(
        self,
        authenticator: Authenticator,
        context_slots: asyncio.Semaphore,
        *,
        interactive: bool,
        aside: bool = False,
    ) -> None:
        self.authenticator = authenticator
        self.keeper = LogonManager(authenticator, interactive=interactive)
        self._context_slots = context_slots
        self._interactive, self._is_aside = interactive, aside
        self._send = partial(authenticator.send, capped=not aside)
        self._apart: set[Session] = set()

    async def send(self, request: Request, context: Context | None = None) -> Response:
        """Send a request. It goes a second time only if SAP turned it away before running it."""
        if context and context.logon:
            response = await self._exchange(context.logon, request, context)
            if faults.turned_away(response):
                raise LockLost("SAP no longer knows the session that held the lock.")
            return response
        for last in (False, True):
            logon = await self.keeper.logon(for_lock=context is not None)
            logon.users += 1
            try:
                response = await self._attempt(logon, request, context, last=last)
                if last or self._has_run(response):
                    break
                self.keeper.retire(logon)
                if request.once and faults.moved_to(response):  # A redirect can follow the work.
                    break
            except LogonFailed as error:
                self.keeper.retire(logon)
                if last or not isinstance(error, Expired):
                    raise
            finally:
                await self.keeper.release(logon)
        if self.authenticator.owes_logoffs and response.status < 500:  # SAP answers again.
            await uninterrupted(self.authenticator.repeat_logoffs())
        return response

    @asynccontextmanager
    async def context(self, *, lasting: bool = False) -> AsyncIterator[Context]:
        """A fresh context, ended on every way out. That also frees any lock still in it."""
        # One that lasts across calls must not keep the short ones waiting.
        async with nullcontext() if lasting else self._context_slots:
            context = Context(self.keeper, self._send)
            try:
                yield context
            finally:
                await uninterrupted(context.end(_ASIDE_ENDS_WITHIN if self._is_aside else None))

    async def end_with(self, request: Request, context: Context) -> Response:
        """Send a read that also ends the context, which saves a round trip."""
        return await context.end_with(request) or await self.send(request)

    @asynccontextmanager
    async def separate_logon(self, *, aside: bool = False) -> AsyncIterator["Session"]:
        """A logon of its own, under the same cap. Its logoff cuts short what still runs in it.

        With borrowed cookies it is the same session, and SAP finishes what it has begun.

        `aside` is for requests that wait on a person or a stopped program. It logs on now. They
        take no slot, and can be interrupted even in a context, which the logoff then ends.
        """
        self.keeper.require_open()
        other = Session(
            self.authenticator, self._context_slots, interactive=self._interactive, aside=aside
        )
        self._apart.add(other)
        try:
            if aside:
                await other.keeper.logon()
            yield other
        finally:
            try:
                await uninterrupted(other.log_off())
            finally:
                self._apart.discard(other)

    @property
    def is_borrowed(self) -> bool:
        ticket = self.authenticator.account.ticket
        return bool(ticket and ticket.proof.cookies)

    @property
    def known_user(self) -> str:
        """The SAP user as far as is known without a request, or an empty text."""
        return self.authenticator.user_of(self.keeper.current)

    async def user(self) -> str:
        """The SAP user. It is empty if neither SAP nor the configuration tells."""
        account = self.authenticator.account
        if self.authenticator.strategy.is_shared:
            logon = self.keeper.current
            if not (logon and logon.users):  # A lock in it must not wait for a renewal.
                await self.keeper.logon()
        elif self.authenticator.uses_alias and account.aliased is None:
            op = system.identity()
            response = await self.send(op.request)
            try:
                account.aliased = op.finish(response).user.strip().upper()
            except (SapError, UnexpectedReply):
                account.aliased = None if faults.is_unavailable(response) else ""
        return self.known_user

    async def log_off(self) -> None:
        """End this session for good, and those made apart from it."""
        await asyncio.gather(self.keeper.close(), *(other.log_off() for other in self._apart))

    async def close(self) -> None:
        """Log off, which releases whatever this client still holds, and drop the connection."""
        line = self.authenticator.line
        line.slots.owners.discard(line)
        await self.log_off()
        await self.authenticator.repeat_logoffs(at_end=True)
        self.authenticator.open_sessions.close()
        await line.close()

    def _has_run(self, response: Response) -> bool:
        # A class may print what looks like a logon page, and must not run again for that.
        return (self._is_aside and faults.is_output(response)) or not faults.turned_away(response)

    async def _attempt(
        self, logon: Logon, request: Request, context: Context | None, *, last: bool
    ) -> Response:
        """The `last` one is in a new logon, whose cookies only a gateway would turn away."""
        if context:
            await self.authenticator.end_abandoned(logon)
        response = await self._exchange(logon, request, context)
        is_refused = last and faults.asks_for_credentials(response) and not self._has_run(response)
        if is_refused and await self.authenticator.needs_password(logon):
            response = await self._exchange(logon, request, context)
        if faults.lost_database(response):
            self.keeper.retire(logon)
        return response

    async def _exchange(self, logon: Logon, request: Request, context: Context | None) -> Response:
        if context:
            # Only the reply names the context. Without it, a lock could not be released.
            exchange = context.exchange(logon, request)
            return await (exchange if self._is_aside else uninterrupted(exchange))
        sent_in = session_ids(logon.cookies)
        response = await self._send(logon.with_credentials(request))
        if stray := logon.stray(response, sent_in):
            await uninterrupted(self.authenticator.log_off(stray))
        else:
            logon.absorb(response)
            self.authenticator.open_sessions.save()
        return response
