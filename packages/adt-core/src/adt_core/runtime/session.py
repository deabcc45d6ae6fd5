"""Requests within a logon: stateless by default, or in a stateful context of their own."""

import asyncio
import copy
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from attrs import define, evolve

from adt_core.config import SystemConfig
from adt_core.errors import AdtError, LockLost, LogonFailed, NetworkError, Unreachable
from adt_core.objects.refs import ADT
from adt_core.runtime.log import log
from adt_core.runtime.logon import CONTEXT_COOKIE, LOGOFF, Account, Authenticator, Logon, cookies_of
from adt_core.runtime.slots import Slots
from adt_core.runtime.tasks import uninterrupted
from adt_core.wire import faults
from adt_core.wire.http import Request, Response, Transport, get

_SESSION_TYPE = "x-sap-adt-sessiontype"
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
    """All traffic to one system, under one cap on requests in flight."""

    def __init__(
        self, config: SystemConfig, transport: Transport | None, slots: Slots, account: Account
    ) -> None:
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
        self.authenticator = Authenticator(config, self._transmit, account)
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
            logon = await self._logon()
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
        last = request.with_headers({_SESSION_TYPE: "stateless"})
        response = await self._sender.send(context.logon.dress(last, context.cookie))
        context.ended = response.status < 500
        return response

    @asynccontextmanager
    async def apart(self) -> AsyncIterator["Session"]:
        """A logon of its own, under the same cap. Its logoff cuts short what still runs in it."""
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
            other._sender = Authenticator(self._config, self._carry, self._account)  # noqa: SLF001
            other._is_aside, other._logging_on = True, asyncio.Lock()  # noqa: SLF001
            await other._logon()  # noqa: SLF001
            yield other

    @property
    def is_logged_on(self) -> bool:
        return self._current is not None

    async def renew(self) -> None:
        """Start new work in a new logon. Locks stay in the old one until they are released."""
        if old := self._current:
            old.users += 1
            self._retire(old)
            await self._release(old)
        await self._logon()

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

    async def _logon(self) -> Logon:
        async with self._logging_on:  # One request proves the password; the others wait for it.
            if self._closed:
                raise Unreachable("The client is closed.")
            while self._current is None:
                await uninterrupted(self._log_on())
            return self._current

    async def _log_on(self) -> None:
        self._current = await self.authenticator.log_on()
        self._open.add(self._current)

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
        exchange = self._exchange_stateful(logon, request, context)
        return await (exchange if self._is_aside else uninterrupted(exchange))

    async def _exchange_stateful(
        self, logon: Logon, request: Request, context: Context
    ) -> Response:
        stateful = request.with_headers({_SESSION_TYPE: "stateful"})
        try:
            response = await self._sender.send(logon.dress(stateful, context.cookie))
        except NetworkError:
            if not context.cookie:  # A context may exist that only a logoff can end.
                self._retire(logon)
            raise
        logon.absorb(response)
        cookie = cookies_of(response).get(CONTEXT_COOKIE, context.cookie)
        context.cookie = None if cookie == "0" else cookie
        if not context.logon and not _turned_away(response):
            context.logon = logon
            logon.users += 1
            if not context.cookie and response.status >= 500:  # A gateway may have lost the reply.
                self._retire(logon)
        return response

    async def _end(self, context: Context) -> None:
        if context.logon is None:
            return
        if context.cookie and not context.ended:
            try:
                async with asyncio.timeout(_ASIDE_ENDS_WITHIN if self._is_aside else None):
                    await self.end_with(get(f"{ADT}/core/discovery"), context)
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
        # A logoff frees work processes, and must get through when all ours are stuck.
        if request.path == LOGOFF:
            return await self._carry(request)
        async with self.slots.take(self._owner, is_long=request.slow):
            return await self._carry(request)

    async def _carry(self, request: Request) -> Response:
        started = time.monotonic()
        response = await self._network().send(evolve(request, query=request.query + self._query))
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
