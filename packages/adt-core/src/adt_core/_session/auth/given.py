"""Strategies whose proof is handed to us: password, certificate, token, cookies, or a callback."""

import asyncio
import re
import time
from collections.abc import Hashable, Iterable
from datetime import UTC, datetime

from adt_core._session import cookies
from adt_core._session.account import CredentialState
from adt_core._session.auth.base import Strategy
from adt_core._session.password_guard import basic
from adt_core.config import Proof
from adt_core.config.storing import stamp_of
from adt_core.errors import AdtError, ConfigError, LogonFailed
from adt_core.policy import setting


class Password(Strategy):
    """Basic authentication."""

    is_shared = False  # Read for each logon, so that a changed one is not sent even once.

    async def obtain(self, stale: Proof | None, *, interactive: bool) -> CredentialState:
        password = await asyncio.to_thread(self._config.password.reveal)
        return CredentialState(Proof(authorization=basic(self._config.user, password)))

    def rejection(self, proof: Proof) -> tuple[str, str]:
        config = self._config
        return (
            f"the logon of {config.user} to client {config.client}, with the password from"
            f" {config.password.origin}",
            "To keep the account from being locked, this password is not sent again."
            f" {config.password.how_to_replace} If single sign-on takes over the logon, turn on"
            f" {setting('disable_saml')}.",
        )


class Certificate(Strategy):
    """A client certificate. The transport presents it, so the proof is empty."""

    async def obtain(self, stale: Proof | None, *, interactive: bool) -> CredentialState:
        return CredentialState(Proof())

    def stamp(self) -> Hashable:
        return stamp_of(self._config.logon_files)

    def rejection(self, proof: Proof) -> tuple[str, str]:
        return (
            f"the certificate {self._config.client_cert} for client {self._config.client}",
            "SAP must ask for it (icm/HTTPS/verify_client), trust its issuer (STRUST) and map it to"
            " a user (CERTRULE). A proxy that ends TLS must pass it on.",
        )


class Bearer(Strategy):
    """A token that somebody else renews. It is read again when it is about to expire."""

    async def obtain(self, stale: Proof | None, *, interactive: bool) -> CredentialState:
        return CredentialState(Proof.bearer(await asyncio.to_thread(self._token)))

    def _token(self) -> str:
        secret = self._config.bearer_token
        token = re.sub(r"(?i)^bearer\s+", "", secret.reveal("token").strip().strip("\"'"))
        if not re.fullmatch(r"[!-~]+", token):
            raise ConfigError(
                f"The token in {secret.origin} holds a blank, a line break or more than ASCII.",
                hint="Copy it whole, as one line.",
            )
        return token

    def secrets(self) -> Iterable[str]:
        return [self._token()]

    def rejection(self, proof: Proof) -> tuple[str, str]:
        hint = self._config.bearer_token.how_to_replace
        what = f"the token from {self._config.bearer_token.origin}"
        if proof.expires_at and 0 < proof.expires_at < time.time():
            ended = datetime.fromtimestamp(proof.expires_at, UTC)
            return f"{what}, which expired at {ended:%Y-%m-%d %H:%M} UTC", hint
        return what, f"ADT needs the token of a named user, issued for this system. {hint}"


class Cookies(Strategy):
    """The session of a browser, from a file or a text."""

    async def obtain(self, stale: Proof | None, *, interactive: bool) -> CredentialState:
        return CredentialState(Proof(cookies=await asyncio.to_thread(self._read)))

    def _read(self) -> dict[str, str]:
        config, path = self._config, self._config.cookie_file
        if path is None:
            return cookies.parse_header(config.cookie_string.reveal("cookie"), config.logon_source)
        try:
            # A whole browser's export may hold any bytes, in the cookies of other sites.
            text = path.read_text("utf-8-sig", errors="replace")
        except OSError as error:
            raise ConfigError(
                f"The cookie file {path} cannot be read: {error.strerror}.",
                hint=f"Check {setting('cookie_file')}.",
            ) from None
        if "\0" in text:
            raise ConfigError(f"The cookie file {path} is not UTF-8 text.", hint="Save it as such.")
        return cookies.parse_file(text, config.url, str(path))

    def stamp(self) -> Hashable:
        return stamp_of(self._config.logon_files)

    def secrets(self) -> Iterable[str]:
        return self.maskable(self._read().values())

    def rejection(self, proof: Proof) -> tuple[str, str]:
        config = self._config
        clients = {name[-3:] for name in proof.cookies if name.startswith("SAP_SESSIONID_")}
        cause = "whose session has ended"
        if not cookies.has_session(proof.cookies):
            cause = "which include neither SAP_SESSIONID nor MYSAPSSO2"
        elif clients and config.client not in clients:
            cause = f"which are for client {', '.join(sorted(clients))}, not {config.client}"
        then = (
            "export the cookies again, HttpOnly ones too. The new file needs no restart."
            if config.cookie_file
            else f"copy the Cookie header again. {config.cookie_string.how_to_replace}"
        )
        return (
            f"the cookies from {config.logon_source}, {cause}",
            f"Log on to client {config.client} in the browser, then {then}",
        )


class Custom(Strategy):
    """A program's own `Credentials`."""

    is_costly = True

    async def obtain(self, stale: Proof | None, *, interactive: bool) -> CredentialState:
        source, renew = self._config.credentials, stale is not None
        try:
            proof = source and await source.obtain(renew=renew)
        except AdtError:
            raise
        except Exception as error:  # Its text could hold a secret, so only the cause has it.
            raise LogonFailed(
                f"{self._config.logon_source} failed with {type(error).__name__}, so there are no"
                f" credentials for {self._config.name}."
            ) from error
        if not isinstance(proof, Proof):
            raise ConfigError(f"{self._config.logon_source}.obtain must return a Proof.")
        return CredentialState(proof, is_new=renew)

    def rejection(self, proof: Proof) -> tuple[str, str]:
        return (
            f"the credentials from {self._config.logon_source}",
            f"They must be those of a named user in client {self._config.client}. If they hold a"
            " password, that one is not sent again.",
        )
