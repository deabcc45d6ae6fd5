"""SAP BTP: OAuth's authorization code flow with PKCE, for the client in a service key."""

import asyncio
import base64
import hashlib
import json
import re
import secrets
import time
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlencode, urlsplit

from attrs import evolve

from adt_core._session.account import CredentialState
from adt_core._session.auth.base import OnUrl, StoringStrategy
from adt_core._session.auth.callback import callback
from adt_core._util.secret_patterns import MASK
from adt_core._util.tasks import uninterrupted
from adt_core.config import Proof
from adt_core.config.service_key import ServiceKey, read_service_key
from adt_core.errors import LogonFailed, NetworkError, Unreachable
from adt_core.wire.http import Response, post


class _GrantRefused(LogonFailed):
    """The token service refuses the code or the refresh token, but accepts the service key."""


class Btp(StoringStrategy):
    """Logon to BTP. It tries the stored token, then the refresh token, then asks a person."""

    async def obtain(self, stale: Proof | None, *, interactive: bool) -> CredentialState:
        key = await asyncio.to_thread(self._key)
        problem = f"Nobody has logged on to {self._config.name} yet."
        async with self._process_lock():
            stored = await asyncio.to_thread(self._load)
            if stored.get("issuer") == _issuer(key):  # Else the service key has changed.
                proof = Proof.bearer(stored["access"], stored["expires_at"])
                if proof != stale and (proof.expires_at or float("inf")) > time.time():
                    return CredentialState(proof, is_new=False)
                problem = f"The logon to {self._config.name} has expired."
                if refresh := stored["refresh"]:
                    grant = {"grant_type": "refresh_token", "refresh_token": refresh}
                    try:  # A cancellation would lose the new refresh token; the old is spent.
                        return await uninterrupted(self._redeem(key, grant))
                    except _GrantRefused:
                        await self.forget()
        if not interactive:
            raise LogonFailed(problem, hint=f"Run `{self._login_command}`.")
        return await self.login(None, None)

    async def login(self, mode: str | None, on_url: OnUrl | None) -> CredentialState:
        self._refuse_mode(mode)
        key, verifier = await asyncio.to_thread(self._key), secrets.token_urlsafe(48)
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
        async with callback(self._config) as listener:
            ours = {"client_id": key.client_id, "redirect_uri": listener.uri}
            query = {
                "response_type": "code",
                **ours,
                "state": listener.state,
                "code_challenge": challenge.decode().rstrip("="),
                "code_challenge_method": "S256",
            }
            code = await listener.code(f"{key.uaa_url}/oauth/authorize?{urlencode(query)}", on_url)
        grant = {"grant_type": "authorization_code", "code": code, "code_verifier": verifier}
        async with self._process_lock():
            return await uninterrupted(self._redeem(key, grant | ours))

    def rejection(self, proof: Proof) -> tuple[str, str]:
        return (
            f"the token obtained with the service key from {self._config.logon_source}",
            "The key must belong to this system, and the person needs a business user in it with a"
            f" developer role. To log on as somebody else, run `{self._login_command}`.",
        )

    def secrets(self) -> Iterable[str]:
        stored = self._load()
        return [stored.get("access", ""), stored.get("refresh", ""), self._key().client_secret]

    def _key(self) -> ServiceKey:
        return read_service_key(self._config.btp_service_key, self._config.btp_service_key_file)

    async def _redeem(self, key: ServiceKey, grant: dict[str, str]) -> CredentialState:
        response = await self._post(key, grant)
        reply = _document(response)
        access = reply.get("access_token")
        if not (response.status == 200 and isinstance(access, str) and access):
            raise self._refusal(
                key,
                response,
                [key.client_secret, *(grant.get(name, "") for name in ("code", "refresh_token"))],
            )
        lifetime = str(reply.get("expires_in"))
        proof = Proof.bearer(access, time.time() + int(lifetime) if lifetime.isdecimal() else None)
        await asyncio.to_thread(
            self._save,
            issuer=_issuer(key),
            access=access,
            expires_at=proof.expires_at,
            refresh=str(reply.get("refresh_token") or grant.get("refresh_token", "")),
        )
        return CredentialState(proof)

    async def _post(self, key: ServiceKey, grant: dict[str, str]) -> Response:
        from adt_core._session.network import HttpTransport

        basic = base64.b64encode(f"{key.client_id}:{key.client_secret}".encode()).decode()
        request = post(
            "/oauth/token",
            body=urlencode(grant),
            content_type="application/x-www-form-urlencoded",
            accept="application/json",
        )
        transport = HttpTransport(evolve(self._config, url=key.uaa_url))
        try:
            return await transport.send(request.with_headers({"authorization": f"Basic {basic}"}))
        except NetworkError as error:  # Whatever waits for the token has not been sent.
            raise Unreachable(
                f"The token service {urlsplit(key.uaa_url).netloc} gave no answer. {error.message}",
                hint=error.hint,
            ) from None
        finally:
            await transport.close()

    def _refusal(self, key: ServiceKey, response: Response, sent: list[str]) -> LogonFailed:
        reply, host = _document(response), urlsplit(key.uaa_url).netloc
        said = ": ".join(str(reply[n]) for n in ("error", "error_description") if reply.get(n))
        for value in self.maskable(sent):  # The UAA quotes the token that it refuses.
            said = said.replace(value, MASK)
        said = re.sub(r"\s+", " ", said)[:200] or "no reason"
        text = f"The token service {host} answered HTTP {response.status} ({said})."
        if reply.get("error") in {"invalid_grant", "invalid_token"}:
            return _GrantRefused(text, hint=f"Run `{self._login_command}` again.")
        if response.status in {400, 401, 403}:
            return LogonFailed(
                f"{text} It does not accept the service key from {self._config.logon_source}.",
                hint="The key may have been deleted. Create a new one in the BTP cockpit.",
            )
        return LogonFailed(text, hint="Try again later. If it lasts, check uaa.url in the key.")


def _issuer(key: ServiceKey) -> str:
    return f"{key.uaa_url} {key.client_id}"


def _document(response: Response) -> dict[str, Any]:
    try:
        document = json.loads(response.body)
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}
