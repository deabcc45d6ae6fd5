"""Requests within a logon: stateless by default, or in a stateful context of their own."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from functools import partial

from adt_core._session.authenticator import Authenticator, CredentialsExpired
from adt_core._session.cookies import session_ids
from adt_core._session.logon import Logon
from adt_core._session.logon_manager import LogonManager
from adt_core._session.stateful_context import StatefulContext
from adt_core._util.tasks import uninterrupted
from adt_core.errors import LockLost, LogonFailed, SapError, UnexpectedReply
from adt_core.ops import system
from adt_core.wire import faults
from adt_core.wire.http import Request, Response

_UNCAPPED_CONTEXT_ENDS_WITHIN = 0.5


class Session:
    """A client's main session, or one with a separate logon that was made from it."""

    def __init__(
        self,
        authenticator: Authenticator,
        context_slots: asyncio.Semaphore,
        *,
        interactive: bool,
        uncapped: bool = False,
        language: str = "",
    ) -> None:
        self.authenticator = authenticator
        self.logons = LogonManager(authenticator, interactive=interactive, language=language)
        self._context_slots = context_slots
        self._interactive, self._is_uncapped = interactive, uncapped
        self._send_onward = partial(authenticator.send_guarding_password, capped=not uncapped)
        self._separate: set[Session] = set()
        self._logoffs: set[asyncio.Task[None]] = set()

    async def send_in_logon(
        self, request: Request, context: StatefulContext | None = None
    ) -> Response:
        """Send a request with a logon's cookies, and log on first if needed.

        It is sent again, in a new logon, only if SAP turned it away before running it.
        """
        if context and context.logon:
            response = await self._send_with_cookies(context.logon, request, context)
            if faults.turned_away(response):
                raise LockLost("SAP no longer knows the session that held the lock.")
            return response
        for last in (False, True):
            async with self.logons.use(for_lock=context is not None) as logon:
                try:
                    response = await self._send_adding_password(logon, request, context, last=last)
                except LogonFailed as error:
                    self.logons.retire(logon)
                    if last or not isinstance(error, CredentialsExpired):
                        raise
                    continue
                if last or self._has_run(response):
                    break
                self.logons.retire(logon)
                if request.once and faults.moved_to(response):  # SAP may have run it before that.
                    break
        if self.authenticator.has_failed_logoffs and response.status < 500:  # SAP answers again.
            await uninterrupted(self.authenticator.repeat_logoffs())
        return response

    @asynccontextmanager
    async def context(self, *, lasting: bool = False) -> AsyncIterator[StatefulContext]:
        """A fresh context, ended on every way out. That also frees any lock still in it."""
        # A context that lasts across calls takes no slot, or short ones could wait for ever.
        async with nullcontext() if lasting else self._context_slots:
            context = StatefulContext(self.logons, self._send_onward)
            try:
                yield context
            finally:
                await uninterrupted(
                    context.end(_UNCAPPED_CONTEXT_ENDS_WITHIN if self._is_uncapped else None)
                )

    async def end_with(self, request: Request, context: StatefulContext) -> Response:
        """Send a read that also ends the context, which saves a round trip."""
        return await context.end_with(request) or await self.send_in_logon(request)

    @asynccontextmanager
    async def separate_logon(
        self, *, uncapped: bool = False, waits: bool = True, language: str | None = None
    ) -> AsyncIterator["Session"]:
        """A session with a logon of its own, whose logoff cuts short what still runs in it.

        With borrowed cookies it is the same session on SAP, which finishes what it has begun.

        `uncapped` is for requests that wait for a person or a stopped program. Such a session logs
        on at once. Its requests take no slot, and can be cancelled even in a context.

        Without `waits`, a block that ends normally only starts the logoff. Closing awaits it.
        """
        self.logons.require_open()
        other = Session(
            self.authenticator,
            self._context_slots,
            interactive=self._interactive,
            uncapped=uncapped,
            language=self.logons.language if language is None else language,
        )
        self._separate.add(other)
        try:
            if uncapped:
                await other.logons.get()
            yield other
        except BaseException:
            waits = True
            raise
        finally:
            logoff = asyncio.create_task(self._end_separate(other))
            self._logoffs.add(logoff)
            logoff.add_done_callback(self._logoffs.discard)
            if waits:
                await uninterrupted(logoff)

    async def _end_separate(self, other: "Session") -> None:
        try:
            await other.log_off()
        finally:
            self._separate.discard(other)

    @property
    def known_user(self) -> str:
        """The SAP user as far as is known without a request, or an empty text."""
        return self.authenticator.user_of(self.logons.current)

    async def user(self) -> str:
        """The SAP user. It is empty if neither SAP nor the configuration tells."""
        account = self.authenticator.account
        if self.authenticator.strategy.is_shared:
            if not self.logons.is_in_use:  # Work that holds a lock must not wait for a renewal.
                await self.logons.get()
        elif self.authenticator.uses_alias and account.user_behind_alias is None:
            op = system.identity()
            response = await self.send_in_logon(op.request)
            try:
                account.user_behind_alias = op.finish(response).user.strip().upper()
            except (SapError, UnexpectedReply):
                account.user_behind_alias = None if faults.is_unavailable(response) else ""
        return self.known_user

    async def log_off(self) -> None:
        """End this session for good, with the separate ones that were made from it."""
        await asyncio.gather(self.logons.close(), *(other.log_off() for other in self._separate))

    async def close(self) -> None:
        """Log off, which releases whatever this client still holds, and drop the connection."""
        connection = self.authenticator.connection
        connection.slots.owners.discard(connection)
        await self.log_off()
        await self.authenticator.repeat_logoffs(at_end=True)
        self.authenticator.open_sessions.close()
        await connection.close()

    def _has_run(self, response: Response) -> bool:
        # A class may print what looks like a logon page, and must not run again for that.
        return (self._is_uncapped and faults.is_output(response)) or not faults.turned_away(
            response
        )

    async def _send_adding_password(
        self, logon: Logon, request: Request, context: StatefulContext | None, *, last: bool
    ) -> Response:
        """Send a request, and repeat it with the password if a gateway insists on that.

        This is tested only on the `last` try, whose logon is new: SAP would accept its cookies.
        """
        if context:
            await self.authenticator.end_abandoned(logon)
        response = await self._send_with_cookies(logon, request, context)
        is_refused = last and faults.asks_for_credentials(response) and not self._has_run(response)
        if is_refused and await self.authenticator.needs_password(logon):
            response = await self._send_with_cookies(logon, request, context)
        if faults.lost_database(response):
            self.logons.retire(logon)
        return response

    async def _send_with_cookies(
        self, logon: Logon, request: Request, context: StatefulContext | None
    ) -> Response:
        if context:
            # Not cancelled: only the reply has the context's cookie, which the unlock needs.
            sending = context.send_in_context(logon, request)
            return await (sending if self._is_uncapped else uninterrupted(sending))
        sent_in = session_ids(logon.cookies)
        response = await self._send_onward(logon.with_credentials(request))
        if extra_session := logon.extra_session(response, sent_in):
            await uninterrupted(self.authenticator.log_off(extra_session))
        else:
            logon.store_cookies(response)
            self.authenticator.open_sessions.save()
        return response
