"""Requests to the services of SAP BTP, and above all to the one that issues tokens."""

import base64
import json
import re
import time
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlencode, urlsplit

from attrs import evolve, field, frozen

from adt_core._session.auth.base import Strategy
from adt_core._util.secret_patterns import JWT, MASK
from adt_core.config import Proof, SystemConfig
from adt_core.config.service_key import OAuthClient
from adt_core.errors import LogonFailed, NetworkError, Unreachable
from adt_core.wire.http import Request, Response, post


class GrantRefused(LogonFailed):
    """The token service refuses the code or the refresh token, but accepts the client."""


@frozen
class Tokens:
    """What a token service has issued."""

    access: str = field(repr=False)
    expires_at: float | None
    refresh: str = field(repr=False)

    @property
    def proof(self) -> Proof:
        return Proof.bearer(self.access, self.expires_at)


async def fetch_tokens(config: SystemConfig, client: OAuthClient, grant: dict[str, str]) -> Tokens:
    basic = base64.b64encode(f"{client.id}:{client.secret}".encode()).decode()
    request = post(
        "/oauth/token",
        body=urlencode(grant if client.secret else grant | {"client_id": client.id}),
        content_type="application/x-www-form-urlencoded",
        accept="application/json",
    ).with_headers({"authorization": f"Basic {basic}"} if client.secret else {})
    response = await ask("The token service", evolve(config, url=client.token_url), request, client)
    reply = document(response)
    access = reply.get("access_token")
    if not (response.status == 200 and isinstance(access, str) and access):
        raise _refusal(client, response, grant)
    return Tokens(access, expiry(reply), str(reply.get("refresh_token") or ""))


async def ask(
    service: str, at: SystemConfig, request: Request, client: OAuthClient | None = None
) -> Response:
    """Send one request to a service, with the system's proxy and `ca_file`.

    `insecure` is about the system's own certificate, and this request carries a secret.
    """
    from adt_core._session.network import HttpTransport

    transport = HttpTransport(evolve(at, insecure=False), client)
    try:
        return await transport.send(request)
    except NetworkError as error:  # Whatever waits for the answer has not been sent.
        raise Unreachable(
            f"{service} {urlsplit(at.url).netloc} gave no answer. {error.message}", hint=error.hint
        ) from None
    finally:
        await transport.close()


def document(response: Response) -> dict[str, Any]:
    try:
        found = json.loads(response.body)
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def expiry(token: Mapping[str, Any]) -> float | None:
    lifetime = str(token.get("expires_in"))
    return time.time() + int(lifetime) if lifetime.isdecimal() else None


def quoted(said: str, sent: Iterable[str] = ()) -> str:
    """A service's reason, fit for a message. These services quote the token that they refuse."""
    for value in Strategy.maskable(sent):
        said = said.replace(value, MASK)
    return " ".join(re.sub(JWT, MASK, said).split())[:300] or "no reason"


def _refusal(client: OAuthClient, response: Response, grant: Mapping[str, str]) -> LogonFailed:
    reply, host = document(response), urlsplit(client.token_url).netloc
    said = quoted(
        ": ".join(str(reply[n]) for n in ("error", "error_description") if reply.get(n)),
        [client.secret, *(grant.get(name, "") for name in ("code", "refresh_token"))],
    )
    text = f"The token service {host} answered HTTP {response.status} ({said})."
    if reply.get("error") in {"invalid_grant", "invalid_token"}:
        return GrantRefused(text)
    if response.status in {400, 401, 403}:
        return LogonFailed(
            f"{text} {client.place} is not accepted.",
            hint="It may have been deleted. Create a new one in the BTP cockpit.",
        )
    return LogonFailed(text, hint="Try again later. If it lasts, check the url in the key.")
