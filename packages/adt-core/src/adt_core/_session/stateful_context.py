"""A stateful ABAP session, from its first request to its end."""

import asyncio

from adt_core._session.cookies import CONTEXT_COOKIE, cookies_of
from adt_core._session.logon import PING, STATEFUL, STATELESS, Logon
from adt_core._session.logon_manager import LogonManager
from adt_core._util.log import log
from adt_core.errors import AdtError, NetworkError, Unreachable
from adt_core.wire import faults
from adt_core.wire.http import Request, Response, Send


class StatefulContext:
    """A stateful ABAP session within a logon. SAP frees its locks when it ends.

    If it cannot be ended, the logoff frees them. A borrowed session is never logged off, so there a
    harmless request opens the context first: its cookie is then known even if the reply to the real
    request is lost.
    """

    def __init__(self, logons: LogonManager, send: Send) -> None:
        self.logon: Logon | None = None
        """The logon that it lives in. The first request that SAP runs sets it."""
        self._logons, self._send_onward = logons, send
        self._cookie: str | None = None
        self._had_cookie = False
        """Whether any reply has carried the context's cookie. A proxy may keep or drop it."""
        self._ended = False

    @property
    def is_open(self) -> bool:
        """Whether SAP may still hold this session, and so its locks."""
        return bool(self._cookie) and not self._ended

    async def send_in_context(self, logon: Logon, request: Request) -> Response:
        """Send a request in this context. The first one opens it."""
        if self.logon or not logon.is_borrowed:
            return await self._send_with_context_cookie(logon, request)
        try:
            response = await self._send_with_context_cookie(logon, PING)
        except NetworkError as error:
            raise Unreachable(error.message, hint=error.hint) from None  # `request` was not sent.
        if not faults.turned_away(response):
            self._logons.require_open()
            if faults.is_unavailable(response):
                raise Unreachable(
                    f"SAP opened no stateful session (HTTP {response.status}).",
                    hint="Nothing was changed. Try again later.",
                )
            response = await self._send_with_context_cookie(logon, request)
        if faults.turned_away(response):  # Nothing ran, so the next try starts afresh.
            held, self.logon, self._cookie = self.logon, None, None
            if held:
                await self._logons.release(held)
        return response

    async def end_with(self, request: Request) -> Response | None:
        """Send a read that also ends the context. None if there is nothing to end."""
        logon, cookie = self.logon, self._cookie
        if not (logon and cookie) or self._ended:
            return None
        last = request.with_headers(STATELESS)
        response = await self._send_onward(logon.with_credentials(last, cookie))
        if logon.is_bearer and faults.wants_logon(response):  # The session can outlive its token.
            response = await self._send_onward(
                logon.with_credentials(last, cookie, cookies_only=True)
            )
        self._ended = not faults.is_unavailable(response)
        if self._ended:
            logon.contexts.discard(cookie)
        return response

    async def end(self, within: float | None) -> None:
        """End the context, waiting at most `within` seconds.

        If SAP does not confirm the end, the logon is retired, so that its logoff frees the locks.
        """
        if (logon := self.logon) is None:
            return
        if logon.is_borrowed and self._cookie not in logon.contexts:
            self._ended = True  # Closing the client has ended it.
        try:
            async with asyncio.timeout(within):
                await self.end_with(PING)
        except TimeoutError:
            log.debug("context is busy, and left to the logoff")
        except AdtError as error:
            # Closing logs off, and warns by itself if that fails.
            note = log.debug if self._logons.is_closed else log.warning
            note("context is left to the logoff", error=error.message)
        if self.is_open or not (self._had_cookie or logon.is_borrowed):
            self._logons.retire(logon)
        await self._logons.release(logon)

    async def _send_with_context_cookie(self, logon: Logon, request: Request) -> Response:
        sent = self._cookie or ("" if self.logon and not self._had_cookie else None)
        try:
            response = await self._send_onward(
                logon.with_credentials(request.with_headers(STATEFUL), sent)
            )
        except NetworkError:
            if not self._cookie:  # A context may exist that only a logoff can end.
                self._logons.retire(logon)
            raise
        logon.store_cookies(response)
        cookie = cookies_of(response).get(CONTEXT_COOKIE, self._cookie)
        logon.contexts.discard(self._cookie or "")
        self._cookie = None if cookie == "0" else cookie
        self._had_cookie |= bool(self._cookie)
        if self._cookie and logon.is_borrowed:
            logon.contexts.add(self._cookie)
        if not self.logon and not faults.turned_away(response):
            self.logon = logon
            self._logons.hold(logon)
            if not self._cookie and response.status >= 500:  # A gateway may have lost the reply.
                self._logons.retire(logon)
        return response
