"""Opening and closing a security session, without ever locking the account."""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Hashable

from attrs import define, field

from adt_core.config import SystemConfig
from adt_core.errors import AdtError, LogonFailed, UnexpectedReply, Unreachable
from adt_core.objects.refs import ADT
from adt_core.runtime.log import log
from adt_core.wire import faults
from adt_core.wire.http import Request, Response, get

CONTEXT_COOKIE = "sap-contextid"
LOGOFF = "/sap/public/bc/icf/logoff"

Send = Callable[[Request], Awaitable[Response]]


def cookies_of(response: Response) -> dict[str, str]:
    """The newest value of each name, whatever its path: of two, SAP would take the stale one."""
    pairs = (header.partition(";")[0].partition("=") for header in response.cookies)
    return {name.strip(): value.strip() for name, _, value in pairs}


@define(eq=False, repr=False)
class Logon:
    """One security session. Its CSRF token is only good together with its cookies."""

    authorization: str
    cookies: dict[str, str] = field(factory=dict)
    token: str = ""
    users: int = 0
    """The requests in flight and the contexts that depend on it."""

    @property
    def has_session(self) -> bool:
        return any(name.startswith(("SAP_SESSIONID", "MYSAPSSO2")) for name in self.cookies)

    def dress(self, request: Request, context: str | None = None) -> Request:
        """Add the credentials. The password goes only where no cookie can stand in for it."""
        cookies = self.cookies | ({CONTEXT_COOKIE: context} if context else {})
        headers = {
            "authorization": "" if self.has_session else self.authorization,
            "cookie": "; ".join(f"{name}={value}" for name, value in cookies.items()),
            "x-csrf-token": "" if request.method == "GET" else self.token,
        }
        return request.with_headers({name: value for name, value in headers.items() if value})

    def absorb(self, response: Response) -> None:
        merged = self.cookies | cookies_of(response)
        self.cookies = {k: v for k, v in merged.items() if v and k != CONTEXT_COOKIE}


@define(eq=False, repr=False)
class Account:
    """What all clients that log on as one user must know of each other."""

    rejected: str | None = None
    turns: asyncio.Semaphore = field(factory=lambda: asyncio.Semaphore(2))
    proving: asyncio.Lock = field(factory=asyncio.Lock)

    @staticmethod
    def key(config: SystemConfig) -> Hashable:
        """Clients with the same key share an account."""
        return config.identity, config.password


class Authenticator:
    """Logs on with a password, and never again with one that SAP has rejected."""

    def __init__(self, config: SystemConfig, send: Send, account: Account) -> None:
        self._config = config
        self._send = send
        self._account = account

    async def log_on(self) -> Logon:
        password = await asyncio.to_thread(self._config.password.reveal)
        credentials = f"{self._config.user}:{password}".encode(errors="surrogateescape")
        logon = Logon(f"Basic {base64.b64encode(credentials).decode()}")
        try:
            async with self._account.proving:
                await self._fetch_token(logon)
        except AdtError:
            await self.log_off(logon)
            raise
        return logon

    async def send(self, request: Request) -> Response:
        """Send a request. Of those that carry the password, at most two are under way."""
        authorization = request.headers.get("authorization")
        if not authorization:
            return await self._send(request)
        async with self._account.turns:
            if authorization != self._account.rejected:
                response = await self._send(request)
                if not faults.wants_logon(response):
                    return response
                if moved := faults.moved_to(response):
                    raise Unreachable(
                        f"SAP redirects to {moved}.", hint="Correct the system's URL."
                    )
                self._account.rejected = authorization
        raise self._rejection()

    def _rejection(self) -> LogonFailed:
        config = self._config
        return LogonFailed(
            f"{config.name} rejected the logon of {config.user} to client {config.client}, with"
            f" the password from {config.password.origin}.",
            hint="To keep the account from being locked, this password is not sent again. Correct"
            " it and restart; a change in the keyring needs no restart. If single sign-on takes"
            " over the logon, set SAP_DISABLE_SAML=true.",
        )

    def forgive(self) -> None:
        self._account.rejected = None

    async def log_off(self, logon: Logon) -> bool:
        """End the session, and with it all its contexts and locks. False if that failed."""
        try:
            if logon.has_session:
                return (await self._send(logon.dress(get(LOGOFF)))).status < 500
        except AdtError as error:
            log.warning("logoff failed", error=error.message)
            return False
        return True

    async def _fetch_token(self, logon: Logon) -> None:
        # 7.40 gives no token on the short document; the full one is slow on new systems.
        for path in ("core/discovery", "discovery"):
            request = get(f"{ADT}/{path}").with_headers({"x-csrf-token": "fetch"})
            response = await self.send(logon.dress(request))
            logon.absorb(response)
            token = response.headers.get("x-csrf-token", "")
            if token and token.lower() != "required":
                logon.token = token
                return
        faults.raise_for_fault(response)
        raise UnexpectedReply("SAP issued no CSRF token.", hint="Is this URL an ABAP system?")
