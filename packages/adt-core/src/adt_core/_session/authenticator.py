"""Opening and closing a security session, without ever locking the account."""

import asyncio
import re
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path

from adt_core._session.account import Account, CredentialState
from adt_core._session.auth import strategy_for
from adt_core._session.auth.base import StrategyContext
from adt_core._session.connection import Connection
from adt_core._session.cookies import CONTEXT_COOKIE
from adt_core._session.logon import LOGOFF, PING, STATELESS, Logon, is_password
from adt_core._session.open_sessions import OpenSessions
from adt_core._session.password_guard import PasswordGuard
from adt_core._session.renewal import Renewal
from adt_core._util.log import log
from adt_core.config import Proof, SystemConfig
from adt_core.config.vault import Vault
from adt_core.errors import (
    AdtError,
    LogonFailed,
    NotAuthorized,
    SapError,
    UnexpectedReply,
    Unreachable,
    Unsupported,
)
from adt_core.objects.refs import ADT
from adt_core.ops import system, users
from adt_core.policy import setting
from adt_core.wire import envelope, faults
from adt_core.wire.http import Request, Response, get

_LOGOFF_TRIES = 5
_FETCH = {"x-csrf-token": "fetch"}
_NEW_SESSION = {"x-sap-security-session": "create"}
"""Asks for a security session. Without one, no logoff could free a lock on a cloud system."""
_ADOPTED_END_WITHIN = 5
_USER_NAME = re.compile(r"[^@\s]{0,12}")


class CredentialsExpired(LogonFailed):
    """SAP rejected credentials that were not new, so a renewal or a new logon may help."""


class Authenticator:
    """Logs on by the configured strategy, and never again with a password that was rejected."""

    def __init__(
        self, config: SystemConfig, connection: Connection, account: Account, state: Path
    ) -> None:
        self.config = config
        self._failed_logoffs: dict[Logon, int] = {}
        """Logons whose logoff failed, and the tries that are left. They may hold locks."""
        self._state = None if connection.is_replay else state
        self.open_sessions = OpenSessions(config, self._state)
        self.after_logon: list[Callable[[], None]] = []
        """Each is called once, when a logon has succeeded."""
        self.connection = connection
        self.account = account
        self.strategy = strategy_for(
            StrategyContext(config, Vault(state), account, self._try_cookies)
        )
        connection.strategy = self.strategy
        self.renewal = Renewal(self.strategy, account)

    @property
    def has_failed_logoffs(self) -> bool:
        return bool(self._failed_logoffs)

    @property
    def uses_alias(self) -> bool:
        """Whether the logon name cannot be a SAP user's name, as with a mail address."""
        return not (self.strategy.is_shared or _USER_NAME.fullmatch(self.config.user.strip()))

    def user_of(self, logon: Logon | None) -> str:
        """The SAP user of a logon, or else of the account. It is empty while unknown."""
        credential = logon.credential if logon else self.account.credential
        if self.strategy.is_shared and (credential is None or credential.user is None):
            return ""
        return (
            (credential and credential.user)
            or self.account.user_behind_alias
            or self.config.user.strip().upper()
        )

    def is_outdated(self, logon: Logon) -> bool:
        """Whether the account has got newer credentials since this logon."""
        return self.strategy.is_shared and logon.credential is not self.account.credential

    async def log_on(self, language: str = "") -> Logon:
        credential = self.account.credential or await self.strategy.obtain(None, interactive=False)
        logon = Logon(credential, self.account.traits, language=language)
        authorization = credential.proof.authorization
        if language and logon.is_borrowed:
            raise Unsupported(
                f"A browser's session is in use, which allows no second logon in {language}.",
                hint=f"Log on in {language} in the browser, and set {setting('language')} to it.",
            )
        guard = self.guard(authorization) if is_password(authorization) else None
        self.open_sessions.logons.add(logon)
        try:
            async with self.account.logging_on, guard.process_lock() if guard else nullcontext():
                await self._fetch_token(logon)
                if guard:
                    guard.clear()
                self.open_sessions.save()
                is_unknown = credential.user is None or self.strategy.may_change_user
                if self.strategy.is_shared and is_unknown:
                    await self._identify(logon)
                credential.is_new = False
        except AdtError as error:
            if isinstance(error, LogonFailed | NotAuthorized) and not credential.is_rejected:
                self.renewal.reject(credential, error)  # Have it renewed: a new one may work.
            await self.log_off(logon)
            raise
        await self.end_abandoned(logon)
        while self.after_logon:
            self.after_logon.pop()()
        return logon

    async def end_abandoned(self, own: Logon) -> None:
        """Log off what killed processes have left open, which frees their locks."""
        if adopted := self.open_sessions.adopt(own):
            with suppress(TimeoutError):
                async with asyncio.timeout(_ADOPTED_END_WITHIN):
                    await asyncio.gather(*map(self.log_off, adopted))

    async def send_guarding_password(self, request: Request, *, capped: bool = True) -> Response:
        """Send a request, unless it carries a password that SAP has rejected."""
        self.open_sessions.save()
        response = await self._send_unless_rejected(request, capped=capped)
        if faults.context_is_dead(response):
            is_ours = CONTEXT_COOKIE in request.headers.get("cookie", "")
            self.account.traits.injects_context |= not is_ours
        return response

    async def needs_password(self, logon: Logon) -> bool:
        """Find out whether a gateway turns the cookies of this new session away."""
        traits = self.account.traits
        if not (is_password(logon.credential.proof.authorization) and logon.has_session):
            return False
        if not traits.needs_password:
            is_refused = faults.asks_for_credentials(await self._send_cookies_only(logon, PING))
            traits.needs_password |= is_refused
        return traits.needs_password

    def guard(self, authorization: str) -> PasswordGuard:
        return PasswordGuard(self.config, self._state, self.account.rejections, authorization)

    async def log_off(self, logon: Logon, tries: int = _LOGOFF_TRIES) -> None:
        if await self._end(logon):
            self.open_sessions.logons.discard(logon)
            self.open_sessions.save()
        else:
            self._failed_logoffs[logon] = tries - 1

    async def repeat_logoffs(self, *, at_end: bool = False) -> None:
        """Try the failed logoffs again. The last try of each is kept for `at_end`."""
        for logon in [
            logon for logon, tries in self._failed_logoffs.items() if tries > 1 or at_end
        ]:
            if tries := self._failed_logoffs.pop(logon, 0):
                await self.log_off(logon, tries)

    async def _send_unless_rejected(self, request: Request, *, capped: bool) -> Response:
        send = self.connection.send_within_cap if capped else self.connection.send_uncapped
        authorization = request.headers.get("authorization", "")
        if not is_password(authorization):
            return await send(request)
        guard, is_logon = self.guard(authorization), request.headers.get("x-csrf-token") == "fetch"
        if response := await guard.send(send, request, is_logon=is_logon):
            return response
        if not is_logon:
            raise CredentialsExpired(
                f"{self.config.name} no longer takes the password in this session.",
                hint="Try again: the next call logs on anew.",
            )
        credential = self.account.credential
        is_ours = credential and credential.proof.authorization == authorization
        raise self._reject(
            credential if credential and is_ours else CredentialState(Proof()), guard.advice
        )

    async def _send_cookies_only(
        self, logon: Logon, request: Request, context: str | None = None
    ) -> Response:
        """Send a request that ends something. A token or password would open a new session."""
        return await self.connection.send_urgent(
            logon.with_credentials(request, context, cookies_only=True)
        )

    async def _end(self, logon: Logon) -> bool:
        """End all that we hold in the session, and the session if it is ours. False on failure."""
        if logon.is_borrowed:
            return await self._end_contexts(logon)
        if not (logon.has_session or logon.token):  # A proxy may keep or rename the cookies.
            return True
        try:
            if logon.is_bearer and logon.has_session and await self._delete_session(logon):
                return True
            response = await self._send_cookies_only(logon, LOGOFF)
            if faults.asks_for_credentials(response) and await self.needs_password(logon):
                response = await self.send_guarding_password(
                    logon.with_credentials(LOGOFF), capped=False
                )
        except AdtError as error:
            log.warning("logoff failed", error=error.message)
            return False
        return not faults.is_unavailable(response)

    async def _end_contexts(self, logon: Logon) -> bool:
        """End our contexts in a borrowed session. SAP lets their running requests finish first."""

        async def end(cookie: str) -> bool:
            try:
                response = await self._send_cookies_only(
                    logon, PING.with_headers(STATELESS), cookie
                )
            except AdtError as error:
                log.warning("context not ended; SM12 shows its locks", error=error.message)
                return False
            if faults.is_unavailable(response):
                return False
            logon.contexts.discard(cookie)
            return True

        return all(await asyncio.gather(*map(end, list(logon.contexts))))

    async def _delete_session(self, logon: Logon) -> bool:
        """Log off in the way of cloud systems. False if that did not work."""
        op = users.security_session()
        try:
            path = op.finish(await self._send_cookies_only(logon, op.request))
        except (SapError, UnexpectedReply):
            return False
        headers = {"accept": "*/*", "x-sap-security-session": "use"}
        response = await self._send_cookies_only(logon, Request("DELETE", path, (), headers))
        return response.status < 300 and not faults.wants_logon(response)

    async def _fetch_token(self, logon: Logon) -> None:
        response = await self._ask_for_token(logon, "core/discovery")
        if faults.context_is_dead(response):  # A proxy added its cookie. Now we hide that.
            response = await self._ask_for_token(logon, "core/discovery")
        lists_batch = _lists_batch(response)
        # 7.40 gives no token on the short document; the full one is slow on new systems.
        # An HTML page may have counted as a failed logon, so no second request follows it.
        if not (logon.token or faults.is_filled_page(response)):
            response = await self._ask_for_token(logon, "discovery")
        if not logon.token:
            faults.raise_for_fault(response)
            raise UnexpectedReply("SAP issued no CSRF token.", hint="Is this URL an ABAP system?")
        self.account.traits.lists_batch = lists_batch

    async def _ask_for_token(self, logon: Logon, path: str) -> Response:
        if logon.credential.is_rejected:
            raise self._reject(logon.credential)
        headers = _FETCH if logon.has_session else _FETCH | _NEW_SESSION
        response = await self.send_guarding_password(
            logon.with_credentials(get(f"{ADT}/{path}").with_headers(headers))
        )
        is_refused = faults.wants_logon(response)
        if logon.is_borrowed:  # Expired cookies lead to a redirect or a page of any look.
            is_refused = (
                is_refused or faults.is_filled_page(response) or faults.context_is_dead(response)
            )
        elif is_refused and faults.moved_to(response):
            raise Unreachable(f"SAP redirects to {faults.moved_to(response)}.", hint=faults.MOVED)
        if is_refused:
            raise self._reject(logon.credential)
        logon.store_cookies(response)
        if (token := response.headers.get("x-csrf-token", "")).lower() != "required":
            logon.token = token
        return response

    async def _identify(self, logon: Logon) -> None:
        """Ask SAP for user and client, since a token, cookie or certificate tells neither."""
        op, config = system.identity(), self.config
        response = await self.send_guarding_password(logon.with_credentials(op.request))
        try:
            who = op.finish(response)
        except (SapError, UnexpectedReply):
            logon.credential.user = "" if response.status < 500 else None
            return
        if who.client.zfill(3) != config.client:
            raise LogonFailed(
                f"The logon to {config.name} leads to client {who.client}, not {config.client}.",
                hint=f"Log on to client {config.client}, or correct {setting('client')}.",
            )
        logon.credential.user = who.user.strip().upper()

    async def _try_cookies(self, cookies: Mapping[str, str]) -> dict[str, str] | None:
        logon = Logon(CredentialState(Proof(cookies=cookies)), self.account.traits)
        response = await self.connection.send_within_cap(logon.with_credentials(PING))
        logon.store_cookies(response)
        return None if faults.wants_logon(response) else logon.cookies

    def _reject(self, credential: CredentialState, advice: str = "") -> LogonFailed:
        what, hint = self.strategy.rejection(credential.proof)
        kind = LogonFailed if credential.is_new else CredentialsExpired
        error = kind(f"{self.config.name} rejected {what}.", hint=f"{hint} {advice}".strip())
        self.renewal.reject(credential, error)
        return error


def _lists_batch(core_discovery: Response) -> bool:
    try:
        return system.discovery().finish(core_discovery).offers(envelope.COLLECTION)
    except AdtError:
        return False
