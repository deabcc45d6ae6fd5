"""Requests within a logon: stateless by default, or in a stateful context of their own."""

import asyncio
import copy
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from pathlib import Path

from attrs import define, evolve

from adt_core.config import SystemConfig
from adt_core.errors import AdtError, InvalidInput, LockLost, LogonFailed, NetworkError, Unreachable
from adt_core.runtime.cookies import CONTEXT_COOKIE, cookies_of
from adt_core.runtime.log import log
from adt_core.runtime.logon import CHEAP, SESSION_TYPE, Account, Authenticator, Expired, Logon
from adt_core.runtime.slots import Slots
from adt_core.runtime.tasks import uninterrupted
from adt_core.wire import faults
from adt_core.wire.http import Request, Response, Transport

_ASIDE_ENDS_WITHIN = 0.5
_LOGOFF_TRIES = 5


@define(eq=False)
class Context:
    """A stateful ABAP session. It owns the locks that are taken in it."""

    logon: Logon | None = None
    """Set by the first request that SAP runs."""
    cookie: str | None = None
    ended: bool = False


class Session:
    """All traffic to one system, under one cap on requests in flight.

    A logoff is the last resort for every lock. A borrowed session has none, so there each context
    is opened by a harmless request: its cookie is then known, whatever becomes of the next reply.
    """

    def __init__(
        self,
        config: SystemConfig,
        transport: Transport | None,
        slots: Slots,
        account: Account,
        state: Path,
        *,
        interactive: bool,
    ) -> None:
        self._state, self._interactive = state, interactive
        self._config = config
        self._transport = transport
        self.slots = slots
        self._owner = object()
        slots.owners.add(self._owner)
        self._account = account
        self._context_slots = asyncio.Semaphore(config.max_concurrent)
        self._logging_on = asyncio.Lock()
        self._current: Logon | None = None
        self._open: set[Logon] = set()
        self._owed: dict[Logon, int] = {}
        """Logons whose logoff failed, and the tries that are left. They may hold locks."""
        self._apart: dict[Session, asyncio.Lock] = {}
        self._closed = False
        self._query = (
            ("sap-client", config.client),
            ("sap-language", config.language),
            *([("saml2", "disabled")] if config.disable_saml else []),
        )
        self._headers = {"x-sap-saml2": "disabled"} if config.disable_saml else {}
        self.authenticator = Authenticator(config, self._transmit, self._hurry, account, state)
        self._sender = self.authenticator
        self._is_aside = False

    async def send(self, request: Request, context: Context | None = None) -> Response:
        """Send a request. It goes a second time only if SAP turned it away before running it."""
        if context and context.logon:
            response = await self._exchange(context.logon, request, context)
            if _turned_away(response):
                raise LockLost("SAP no longer knows the session that held the lock.")
            return response
        for last in (False, True):
            logon = await self._logon(for_lock=context is not None)
            logon.users += 1
            try:
                response = await self._exchange(logon, request, context)
                # A class may print what looks like a logon page, and must not run again for that.
                is_output = self._is_aside and response.media_type == "text/plain"
                if last or (is_output and response.status == 200) or not _turned_away(response):
                    break
                self._retire(logon)
                if request.once and faults.moved_to(response):  # A redirect can follow the work.
                    break
            except LogonFailed:
                self._retire(logon)
                raise
            finally:
                await self._release(logon)
        if self._owed and response.status < 500:  # SAP answers again.
            await uninterrupted(self._log_off_owed())
        return response

    @asynccontextmanager
    async def context(self, *, lasting: bool = False) -> AsyncIterator[Context]:
        """A fresh context, ended on every way out. That also frees any lock still in it."""
        # One that lasts across calls must not keep the short ones waiting.
        async with nullcontext() if lasting else self._context_slots:
            context = Context()
            try:
                yield context
            finally:
                await uninterrupted(self._end(context))

    async def end_with(self, request: Request, context: Context) -> Response:
        """Send a read that also ends the context, which saves a round trip."""
        if not (context.logon and context.cookie) or context.ended:
            return await self.send(request)
        last = request.with_headers({SESSION_TYPE: "stateless"})
        logon = context.logon
        response = await self._sender.send(logon.dress(last, context.cookie))
        if logon.is_bearer and faults.wants_logon(response):  # The session can outlive its token.
            response = await self._sender.send(logon.dress(last, context.cookie, bare=True))
        context.ended = response.status < 500 and response.status != 429
        if context.ended:
            logon.contexts.discard(context.cookie)
        return response

    @asynccontextmanager
    async def apart(self) -> AsyncIterator["Session"]:
        """A logon of its own, under the same cap. Its logoff cuts short what still runs in it.

        With borrowed cookies it is the same session, and SAP finishes what it has begun.
        """
        other = copy.copy(self)
        other._transport = self._network()  # noqa: SLF001
        other._current, other._open = None, set()  # noqa: SLF001
        self._apart[other] = asyncio.Lock()
        try:
            yield other
        finally:
            await uninterrupted(self._end_apart(other))

    async def _end_apart(self, other: "Session") -> None:
        """Whoever comes second waits, so that the transport outlives the logoff."""
        if turn := self._apart.get(other):
            async with turn:
                await other._log_off()  # noqa: SLF001
                self._apart.pop(other, None)

    @asynccontextmanager
    async def aside(self) -> AsyncIterator["Session"]:
        """A logon of its own, made now, for requests that wait on a person or a stopped program.

        They take no slot, and can be interrupted even in a context, which the logoff then ends.
        """
        async with self.apart() as other:
            other._sender = Authenticator(  # noqa: SLF001
                self._config, self._carry, self._carry, self._account, self._state
            )
            other._is_aside, other._logging_on = True, asyncio.Lock()  # noqa: SLF001
            await other._logon()  # noqa: SLF001
            yield other

    @property
    def is_logged_on(self) -> bool:
        return self._current is not None

    @property
    def is_borrowed(self) -> bool:
        ticket = self._account.ticket
        return bool(ticket and ticket.proof.cookies)

    @property
    def known_user(self) -> str:
        """The SAP user as far as is known without a request, or an empty text."""
        ticket = self._current.ticket if self._current else self._account.ticket
        if self.authenticator.strategy.is_shared and (ticket is None or ticket.user is None):
            return ""
        return (ticket and ticket.user) or self._config.user.strip().upper()

    async def user(self) -> str:
        """The SAP user. It is empty if neither SAP nor the configuration tells."""
        if self.authenticator.strategy.is_shared:
            await self._logon()
        return self.known_user

    async def renew(self, obtain: Callable[[], Awaitable[None]]) -> None:
        """Start new work in a new logon. The old one stays if that fails, and for its locks."""
        self._require_open()
        with self._noting_problems():
            await obtain()
        await self._logon(anew=True)

    async def close(self) -> None:
        """Log off, which releases whatever this process still holds."""
        self.slots.owners.discard(self._owner)
        await asyncio.gather(self._log_off(), *map(self._end_apart, list(self._apart)))
        await self._log_off_owed(at_end=True)
        if self._transport:
            await self._transport.close()

    async def _log_off(self) -> None:
        self._closed = True
        async with self._logging_on:
            logons, self._open, self._current = self._open, set(), None
        for logon in logons:
            await self._log_off_one(logon)

    async def _logon(self, *, for_lock: bool = False, anew: bool = False) -> Logon:
        self._require_open()
        with self._noting_problems():
            with suppress(Expired):
                return await self._try_logon(for_lock=for_lock, anew=anew)
            return await self._try_logon(for_lock=for_lock, anew=anew)

    async def _try_logon(self, *, for_lock: bool, anew: bool) -> Logon:
        # This can wait for a person, so it holds no lock that closing needs, and can be cancelled.
        interactive = self._interactive and not anew
        await self.authenticator.renewal.ensure(for_lock=for_lock, interactive=interactive)
        async with self._logging_on:  # One request proves the password; the others wait for it.
            self._require_open()
            if self._current and (anew or self.authenticator.is_outdated(self._current)):
                await uninterrupted(self._log_on())
            while self._current is None:
                await uninterrupted(self._log_on())
            return self._current

    async def _log_on(self) -> None:
        new = await self.authenticator.log_on()
        old, self._current, self._account.problem = self._current, new, None
        self._open.add(new)
        if old:
            old.users += 1
            await self._release(old)

    def _require_open(self) -> None:
        if self._closed:
            raise Unreachable("The client is closed.")

    @contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except AdtError as error:
            if not (self._closed or isinstance(error, InvalidInput)):
                self._account.problem = str(error)
            raise

    def _retire(self, logon: Logon) -> None:
        """Start no more work in this logon. Its last user logs it off."""
        if self._current is logon:
            self._current = None

    async def _release(self, logon: Logon) -> None:
        logon.users -= 1
        if not logon.users and logon is not self._current and logon in self._open:
            self._open.discard(logon)
            await uninterrupted(self._log_off_one(logon))

    async def _log_off_one(self, logon: Logon, tries: int = _LOGOFF_TRIES) -> None:
        if not await self.authenticator.log_off(logon):
            self._owed[logon] = tries - 1

    async def _log_off_owed(self, *, at_end: bool = False) -> None:
        """The last try is kept for the end."""
        for logon in [logon for logon, tries in self._owed.items() if tries > 1 or at_end]:
            if tries := self._owed.pop(logon, 0):
                await self._log_off_one(logon, tries)

    async def _exchange(self, logon: Logon, request: Request, context: Context | None) -> Response:
        if context is None:
            response = await self._sender.send(logon.dress(request))
            logon.absorb(response)
            return response
        # Only the reply names the context. Without it, a lock could not be released.
        is_first = logon.is_borrowed and not context.logon
        exchange = (self._open_first if is_first else self._exchange_stateful)(
            logon, request, context
        )
        return await (exchange if self._is_aside else uninterrupted(exchange))

    async def _open_first(self, logon: Logon, request: Request, context: Context) -> Response:
        try:
            response = await self._exchange_stateful(logon, CHEAP, context)
        except NetworkError as error:
            raise Unreachable(error.message, hint=error.hint) from None  # `request` was not sent.
        if not _turned_away(response):
            self._require_open()
            if response.status >= 500 or response.status == 429:
                raise Unreachable(
                    f"SAP opened no stateful session (HTTP {response.status}).",
                    hint="Nothing was changed. Try again later.",
                )
            response = await self._exchange_stateful(logon, request, context)
        if _turned_away(response):  # Nothing ran, so the next try starts afresh.
            logon.users -= context.logon is not None
            context.logon = context.cookie = None
        return response

    async def _exchange_stateful(
        self, logon: Logon, request: Request, context: Context
    ) -> Response:
        stateful = request.with_headers({SESSION_TYPE: "stateful"})
        try:
            response = await self._sender.send(logon.dress(stateful, context.cookie))
        except NetworkError:
            if not context.cookie:  # A context may exist that only a logoff can end.
                self._retire(logon)
            raise
        logon.absorb(response)
        cookie = cookies_of(response).get(CONTEXT_COOKIE, context.cookie)
        logon.contexts.discard(context.cookie or "")
        context.cookie = None if cookie == "0" else cookie
        if context.cookie and logon.is_borrowed:
            logon.contexts.add(context.cookie)
        if not context.logon and not _turned_away(response):
            context.logon = logon
            logon.users += 1
            if not context.cookie and response.status >= 500:  # A gateway may have lost the reply.
                self._retire(logon)
        return response

    async def _end(self, context: Context) -> None:
        if context.logon is None:
            return
        if context.logon.is_borrowed and context.cookie not in context.logon.contexts:
            context.ended = True  # By closing.
        if context.cookie and not context.ended:
            try:
                async with asyncio.timeout(_ASIDE_ENDS_WITHIN if self._is_aside else None):
                    await self.end_with(CHEAP, context)
            except TimeoutError:
                log.debug("context is busy, and left to the logoff")
            except AdtError as error:
                log.warning("context not ended", error=error.message)
            if not context.ended:
                self._retire(context.logon)
        await self._release(context.logon)

    def _network(self) -> Transport:
        if self._transport is None:
            from adt_core.runtime.network import HttpTransport

            self._transport = HttpTransport(self._config)
        return self._transport

    async def _transmit(self, request: Request) -> Response:
        async with self.slots.take(self._owner, is_long=request.slow):
            return await self._carry(request)

    async def _hurry(self, request: Request) -> Response:
        """A logoff frees work processes, so it must not wait for our own stuck requests."""
        send = self._carry if self.slots.is_stuck_for(self._owner) else self._transmit
        return await send(request)

    async def _carry(self, request: Request) -> Response:
        started = time.monotonic()
        whole = evolve(
            request, query=request.query + self._query, headers=request.headers | self._headers
        )
        response = await self._network().send(whole)
        elapsed = round((time.monotonic() - started) * 1000)
        log.debug(
            "request",
            method=request.method,
            path=request.path,
            status=response.status,
            ms=elapsed,
        )
        return response


def _turned_away(response: Response) -> bool:
    return (
        faults.wants_logon(response)
        or faults.wants_token(response)
        or faults.context_is_dead(response)
    )
