"""SAP BTP: OAuth's authorization code flow with PKCE, for the client in a service key."""

import asyncio
import base64
import hashlib
import secrets
import time
from collections.abc import Iterable
from urllib.parse import urlencode

from adt_core._session.account import CredentialState
from adt_core._session.auth.base import OnUrl, StoringStrategy
from adt_core._session.auth.callback import callback
from adt_core._session.auth.token_service import GrantRefused, fetch_tokens
from adt_core._util.tasks import uninterrupted
from adt_core.config import Proof
from adt_core.config.service_key import OAuthClient, read_service_key
from adt_core.errors import LogonFailed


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
                    except GrantRefused:
                        await self.forget()
        if not interactive:
            raise LogonFailed(problem, hint=f"Run `{self._login_command}`.")
        return await self.login(None, None)

    async def login(self, mode: str | None, on_url: OnUrl | None) -> CredentialState:
        self._refuse_mode(mode)
        key, verifier = await asyncio.to_thread(self._key), secrets.token_urlsafe(48)
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
        async with callback(self._config) as listener:
            ours = {"client_id": key.id, "redirect_uri": listener.uri}
            query = {
                "response_type": "code",
                **ours,
                "state": listener.state,
                "code_challenge": challenge.decode().rstrip("="),
                "code_challenge_method": "S256",
            }
            code = await listener.code(f"{key.url}/oauth/authorize?{urlencode(query)}", on_url)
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
        stored, key = self._load(), self._key()
        return [stored.get("access", ""), stored.get("refresh", ""), key.secret, key.key]

    def _key(self) -> OAuthClient:
        return read_service_key(self._config.btp_service_key, self._config.btp_service_key_file).uaa

    async def _redeem(self, key: OAuthClient, grant: dict[str, str]) -> CredentialState:
        try:
            tokens = await fetch_tokens(self._config, key, grant)
        except GrantRefused as error:
            error.hint = f"Run `{self._login_command}` again."
            raise
        await asyncio.to_thread(
            self._save,
            issuer=_issuer(key),
            access=tokens.access,
            expires_at=tokens.proof.expires_at,
            refresh=tokens.refresh or grant.get("refresh_token", ""),
        )
        return CredentialState(tokens.proof)


def _issuer(key: OAuthClient) -> str:
    return f"{key.url} {key.id}"
