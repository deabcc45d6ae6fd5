"""Opening and closing a security session, without ever locking the account."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from adt_core.config import Proof, SystemConfig
from adt_core.config.vault import Vault
from adt_core.errors import (
    AdtError,
    LogonFailed,
    NotAuthorized,
    SapError,
    UnexpectedReply,
    Unreachable,
)
from adt_core.objects.refs import ADT
from adt_core.ops import system, users
from adt_core.policy import setting
from adt_core.runtime.account import Account, Ticket
from adt_core.runtime.line import Line
from adt_core.runtime.log import log
from adt_core.runtime.logon import CHEAP, STATELESS, Logon, is_password
from adt_core.runtime.renewal import Renewal
from adt_core.runtime.strategies import strategy_for
from adt_core.runtime.strategies.base import Means
from adt_core.wire import envelope, faults
from adt_core.wire.http import Request, Response, get

_LOGOFF = get("/sap/public/bc/icf/logoff")
_LOGOFF_TRIES = 5


class Expired(LogonFailed):
    """SAP rejected credentials that were not new, so a renewal may help."""


class Authenticator:
    """Logs on by the configured strategy, and never again with a password that was rejected."""

    def __init__(self, config: SystemConfig, line: Line, account: Account, state: Path) -> None:
        self.config = config
        self._owed: dict[Logon, int] = {}
        """Logons whose logoff failed, and the tries that are left. They may hold locks."""
        self.line = line
        self.account = account
        self.strategy = strategy_for(Means(config, Vault(state), account, self._try_cookies))
        self.renewal = Renewal(self.strategy, account)

    @property
    def owes_logoffs(self) -> bool:
        return bool(self._owed)

    def user_of(self, logon: Logon | None) -> str:
        ticket = logon.ticket if logon else self.account.ticket
        if self.strategy.is_shared and (ticket is None or ticket.user is None):
            return ""
        return (ticket and ticket.user) or self.config.user.strip().upper()

    def is_outdated(self, logon: Logon) -> bool:
        return self.strategy.is_shared and logon.ticket is not self.account.ticket

    async def log_on(self) -> Logon:
        ticket = self.account.ticket or await self.strategy.obtain(None, interactive=False)
        logon = Logon(ticket)
        try:
            async with self.account.proving:
                await self._fetch_token(logon)
                if self.strategy.is_shared and ticket.user is None:
                    await self._identify(logon)
                ticket.is_new = False
        except AdtError as error:
            if isinstance(error, LogonFailed | NotAuthorized) and not ticket.is_rejected:
                self.renewal.reject(ticket, error)  # Another user's or client's may replace it.
            await self.log_off(logon)
            raise
        return logon

    async def send(self, request: Request, *, capped: bool = True) -> Response:
        """Send a request. Of those that carry the password, at most two are under way."""
        send = self.line.send if capped else self.line.send_uncapped
        authorization = request.headers.get("authorization", "")
        if not is_password(authorization):
            return await send(request)
        async with self.account.turns:
            if authorization != self.account.rejected:
                response = await send(request)
                if not _is_rejection(response):
                    return response
                self.account.rejected = authorization
        ticket = self.account.ticket
        is_ours = ticket and ticket.proof.authorization == authorization
        raise self._reject(ticket if ticket and is_ours else Ticket(Proof()))

    def forgive(self) -> None:
        self.account.rejected = self.account.failure = None

    async def log_off(self, logon: Logon, tries: int = _LOGOFF_TRIES) -> None:
        if not await self._end(logon):
            self._owed[logon] = tries - 1

    async def repeat_logoffs(self, *, at_end: bool = False) -> None:
        """Those that failed. The last try is kept for the end."""
        for logon in [logon for logon, tries in self._owed.items() if tries > 1 or at_end]:
            if tries := self._owed.pop(logon, 0):
                await self.log_off(logon, tries)

    async def _send_bare(self, logon: Logon, request: Request, context: str = "") -> Response:
        """For ending things. With the token or password, SAP would open a new session."""
        return await self.line.send_urgent(logon.dress(request, context, bare=True))

    async def _end(self, logon: Logon) -> bool:
        """End all that we hold in the session, and the session if it is ours. False on failure."""
        if logon.is_borrowed:
            return await self._end_contexts(logon)
        try:
            if logon.has_session and not (logon.is_bearer and await self._delete_session(logon)):
                return not faults.is_unavailable(await self._send_bare(logon, _LOGOFF))
        except AdtError as error:
            log.warning("logoff failed", error=error.message)
            return False
        return True

    async def _end_contexts(self, logon: Logon) -> bool:
        """SAP lets each finish its running request first."""

        async def end(cookie: str) -> bool:
            try:
                response = await self._send_bare(logon, CHEAP.with_headers(STATELESS), cookie)
            except AdtError as error:
                log.warning("context not ended; SM12 shows its locks", error=error.message)
                return False
            if faults.is_unavailable(response):
                return False
            logon.contexts.discard(cookie)
            return True

        return all(await asyncio.gather(*map(end, list(logon.contexts))))

    async def _delete_session(self, logon: Logon) -> bool:
        """How a cloud system logs off."""
        op = users.security_session()
        try:
            path = op.finish(await self._send_bare(logon, op.request))
        except (SapError, UnexpectedReply):
            return False
        headers = {"accept": "*/*", "x-sap-security-session": "use"}
        response = await self._send_bare(logon, Request("DELETE", path, (), headers))
        return response.status < 300 and not faults.wants_logon(response)

    async def _fetch_token(self, logon: Logon) -> None:
        # 7.40 gives no token on the short document; the full one is slow on new systems.
        for path in ("core/discovery", "discovery"):
            if logon.ticket.is_rejected:
                raise self._reject(logon.ticket)
            request = get(f"{ADT}/{path}").with_headers({"x-csrf-token": "fetch"})
            response = await self.send(logon.dress(request))
            if self.strategy.is_shared and _is_rejection(response, leads_to_sso=logon.is_borrowed):
                raise self._reject(logon.ticket)
            logon.absorb(response)
            if path == "core/discovery":
                self.account.traits.lists_batch = _lists_batch(response)
            token = response.headers.get("x-csrf-token", "")
            if token and token.lower() != "required":
                logon.token = token
                return
        faults.raise_for_fault(response)
        raise UnexpectedReply("SAP issued no CSRF token.", hint="Is this URL an ABAP system?")

    async def _identify(self, logon: Logon) -> None:
        """Neither a token, a cookie nor a certificate tells us the user, or binds the client."""
        op, config = system.identity(), self.config
        response = await self.send(logon.dress(op.request))
        try:
            who = op.finish(response)
        except (SapError, UnexpectedReply):
            logon.ticket.user = "" if response.status < 500 else None
            return
        if who.client.zfill(3) != config.client:
            raise LogonFailed(
                f"The logon to {config.name} leads to client {who.client}, not {config.client}.",
                hint=f"Log on to client {config.client}, or correct {setting('client')}.",
            )
        logon.ticket.user = who.user.strip().upper()

    async def _try_cookies(self, cookies: Mapping[str, str]) -> dict[str, str] | None:
        logon = Logon(Ticket(Proof(cookies=cookies)))
        response = await self.line.send(logon.dress(CHEAP))
        logon.absorb(response)
        return None if faults.wants_logon(response) else logon.cookies

    def _reject(self, ticket: Ticket) -> LogonFailed:
        what, hint = self.strategy.rejection(ticket.proof)
        kind = LogonFailed if ticket.is_new else Expired
        error = kind(f"{self.config.name} rejected {what}.", hint=hint)
        self.renewal.reject(ticket, error)
        return error


def _lists_batch(core_discovery: Response) -> bool:
    try:
        return system.discovery().finish(core_discovery).offers(envelope.COLLECTION)
    except AdtError:
        return False


def _is_rejection(response: Response, *, leads_to_sso: bool = False) -> bool:
    """Where cookies have expired, a redirect or a page of any look is the way to the logon."""
    if leads_to_sso:
        is_page = response.status == 200 and faults.is_page(response) and response.body.strip()
        return faults.wants_logon(response) or bool(is_page) or faults.context_is_dead(response)
    if moved := faults.wants_logon(response) and faults.moved_to(response):
        raise Unreachable(f"SAP redirects to {moved}.", hint="Correct the system's URL.")
    return faults.wants_logon(response)
