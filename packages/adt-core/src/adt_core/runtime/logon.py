"""Opening and closing a security session, without ever locking the account."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from attrs import define, field

from adt_core.config import Proof, SystemConfig
from adt_core.config.vault import Vault
from adt_core.errors import AdtError, LogonFailed, SapError, UnexpectedReply, Unreachable
from adt_core.objects.refs import ADT
from adt_core.ops import system, users
from adt_core.policy import setting
from adt_core.runtime.account import Account, Ticket
from adt_core.runtime.cookies import CONTEXT_COOKIE, cookies_of, has_session
from adt_core.runtime.log import log
from adt_core.runtime.renewal import Renewal
from adt_core.runtime.strategies import strategy_for
from adt_core.runtime.strategies.base import Means
from adt_core.wire import faults
from adt_core.wire.http import Request, Response, get

__all__ = ["CHEAP", "SESSION_TYPE", "Account", "Authenticator", "Expired", "Logon"]

LOGOFF = "/sap/public/bc/icf/logoff"
SESSION_TYPE = "x-sap-adt-sessiontype"
CHEAP = get(f"{ADT}/core/discovery")
END_CONTEXT = CHEAP.with_headers({SESSION_TYPE: "stateless"})

Send = Callable[[Request], Awaitable[Response]]


class Expired(LogonFailed):
    """SAP rejected credentials that were not new, so a renewal may help."""


def _is_password(authorization: str) -> bool:
    return authorization.lower().startswith("basic ")


@define(eq=False, repr=False)
class Logon:
    """One security session. Its CSRF token is only good together with its cookies."""

    ticket: Ticket
    cookies: dict[str, str] = field(init=False)
    token: str = ""
    users: int = 0
    """The requests in flight and the contexts that depend on it."""
    contexts: set[str] = field(factory=set)
    """In a borrowed session, the cookies of our contexts, since no logoff will end them."""

    def __attrs_post_init__(self) -> None:
        self.cookies = self.ticket.cookies if self.is_borrowed else dict(self.ticket.cookies)

    @property
    def is_borrowed(self) -> bool:
        return bool(self.ticket.proof.cookies)

    @property
    def has_session(self) -> bool:
        return has_session(self.cookies)

    @property
    def is_bearer(self) -> bool:
        authorization = self.ticket.proof.authorization
        return bool(authorization) and not _is_password(authorization)

    def dress(self, request: Request, context: str | None = None, *, bare: bool = False) -> Request:
        """Add the credentials. The password goes only where no cookie can stand in for it.

        A token goes everywhere, unless it would only cost a context its locks by having expired.
        """
        proof = self.ticket.proof
        has_expired = proof.expires_at is not None and proof.expires_at - 5 < time.time()
        bare = bare or not self.is_bearer or bool(context and has_expired)
        cookies = self.cookies | ({CONTEXT_COOKIE: context} if context else {})
        headers = {
            "authorization": "" if bare and self.has_session else proof.authorization,
            "cookie": "; ".join(f"{name}={value}" for name, value in cookies.items()),
            "x-csrf-token": "" if request.method == "GET" else self.token,
        }
        return request.with_headers({name: value for name, value in headers.items() if value})

    def absorb(self, response: Response) -> None:
        if self.is_borrowed and faults.wants_logon(response):
            return  # Others share the jar, and a logon page must not empty it.
        for name, value in cookies_of(response).items():
            if value and name != CONTEXT_COOKIE:
                self.cookies[name] = value
            else:
                self.cookies.pop(name, None)


class Authenticator:
    """Logs on by the configured strategy, and never again with a password that was rejected.

    `send` takes a slot. `carry` is for logging off, and gets through when all ours are stuck.
    """

    def __init__(
        self, config: SystemConfig, send: Send, carry: Send, account: Account, state: Path
    ) -> None:
        self._config = config
        self._send, self._carry = send, carry
        self.account = account
        self.strategy = strategy_for(Means(config, Vault(state), account, self._try_cookies))
        self.renewal = Renewal(self.strategy, account)

    def is_outdated(self, logon: Logon) -> bool:
        return self.strategy.is_shared and logon.ticket is not self.account.ticket

    async def log_on(self) -> Logon:
        ticket = self.account.ticket or await self.strategy.obtain(None, interactive=False)
        logon = Logon(ticket)
        try:
            async with self.account.proving:
                await self._fetch_token(logon)
                ticket.is_new = False
                if self.strategy.is_shared and ticket.user is None:
                    await self._identify(logon)
        except AdtError:
            await self.log_off(logon)
            raise
        return logon

    async def send(self, request: Request) -> Response:
        """Send a request. Of those that carry the password, at most two are under way."""
        authorization = request.headers.get("authorization", "")
        if not _is_password(authorization):
            return await self._send(request)
        async with self.account.turns:
            if authorization != self.account.rejected:
                response = await self._send(request)
                if not _is_rejection(response):
                    return response
                self.account.rejected = authorization
        ticket = self.account.ticket
        is_ours = ticket and ticket.proof.authorization == authorization
        raise self._reject(ticket if ticket and is_ours else Ticket(Proof()))

    def forgive(self) -> None:
        self.account.rejected = self.account.failure = None

    async def log_off(self, logon: Logon) -> bool:
        """End all that we hold in the session, and the session if it is ours. False on failure."""
        if logon.is_borrowed:
            return await self._end_contexts(logon)
        try:
            if logon.has_session and not (logon.is_bearer and await self._delete_session(logon)):
                return (await self._carry(logon.dress(get(LOGOFF), bare=True))).status < 500
        except AdtError as error:
            log.warning("logoff failed", error=error.message)
            return False
        return True

    async def _end_contexts(self, logon: Logon) -> bool:
        """SAP lets each finish its running request first."""

        async def end(cookie: str) -> bool:
            try:
                response = await self._carry(logon.dress(END_CONTEXT, cookie, bare=True))
            except AdtError as error:
                log.warning("context not ended; SM12 shows its locks", error=error.message)
                return False
            if response.status >= 500 or response.status == 429:
                return False
            logon.contexts.discard(cookie)
            return True

        return all(await asyncio.gather(*map(end, list(logon.contexts))))

    async def _delete_session(self, logon: Logon) -> bool:
        """How a cloud system logs off. Without the token, which would open a new session."""
        op = users.security_session()
        try:
            path = op.finish(await self._carry(logon.dress(op.request, bare=True)))
        except (SapError, UnexpectedReply):
            return False
        headers = {"accept": "*/*", "x-sap-security-session": "use"}
        response = await self._carry(logon.dress(Request("DELETE", path, (), headers), bare=True))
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
            token = response.headers.get("x-csrf-token", "")
            if token and token.lower() != "required":
                logon.token = token
                return
        faults.raise_for_fault(response)
        raise UnexpectedReply("SAP issued no CSRF token.", hint="Is this URL an ABAP system?")

    async def _identify(self, logon: Logon) -> None:
        """Neither a token, a cookie nor a certificate tells us the user, or binds the client."""
        op, config = system.identity(), self._config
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
        response = await self._send(logon.dress(CHEAP))
        logon.absorb(response)
        return None if faults.wants_logon(response) else logon.cookies

    def _reject(self, ticket: Ticket) -> LogonFailed:
        what, hint = self.strategy.rejection(ticket.proof)
        kind = LogonFailed if ticket.is_new else Expired
        error = kind(f"{self._config.name} rejected {what}.", hint=hint)
        self.renewal.reject(ticket, error)
        return error


def _is_rejection(response: Response, *, leads_to_sso: bool = False) -> bool:
    """Where cookies have expired, a redirect or a page of any look is the way to the logon."""
    if leads_to_sso:
        is_page = response.status == 200 and faults.is_page(response) and response.body.strip()
        return faults.wants_logon(response) or bool(is_page) or faults.context_is_dead(response)
    if moved := faults.wants_logon(response) and faults.moved_to(response):
        raise Unreachable(f"SAP redirects to {moved}.", hint="Correct the system's URL.")
    return faults.wants_logon(response)
