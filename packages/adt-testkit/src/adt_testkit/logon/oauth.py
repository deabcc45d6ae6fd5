"""The OAuth server behind a BTP service key."""

import base64
import hashlib
import re
import secrets
import ssl
from collections import Counter
from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import parse_qsl, urlencode

import aiohttp
from aiohttp import web

from adt_testkit.logon.site import Site
from adt_testkit.simulator import Simulator

_LOOPBACK = re.compile(r"http://(?:localhost|127\.0\.0\.1):\d+/[\w/]*")


class OAuthServer(Site):
    """Issues tokens for `sim`, by the authorization code flow with PKCE.

    Its logon page asks nothing: it logs `user` on at once, or refuses while that is None.
    A code and a refresh token are good once. With `x509` the client has a certificate in place of
    the secret, which needs a simulator with `tls=True`.
    """

    def __init__(self, sim: Simulator, *, lifetime: int = 3600, x509: bool = False) -> None:
        self._sim = sim
        self._certificate = sim.client_certificate(secrets.token_hex(8)) if x509 else None
        self._cert_url = ""
        self.lifetime = lifetime
        self.user: str | None = sim.user
        self.client_id = "sb-abap!b1|abap!b2"
        self.client_secret = f"{secrets.token_hex(8)}${secrets.token_urlsafe(16)}="
        self.requests: Counter[str] = Counter()
        """By `authorize`, `authorization_code` and `refresh_token`, refused ones too."""
        self._codes: dict[str, tuple[str, str, str]] = {}
        self._refresh_tokens: dict[str, str] = {}

    async def __aenter__(self) -> Self:
        await super().__aenter__()
        if self._certificate:
            self._cert_url = await self._serve_tls(self._sim.server_tls())
        return self

    @property
    def service_key(self) -> dict[str, Any]:
        """As JSON, this is the key that the BTP cockpit would give."""
        uaa = {"url": self.url, "clientid": self.client_id, "clientsecret": self.client_secret}
        if files := self._certificate:
            del uaa["clientsecret"]
            uaa |= {"credential-type": "x509", "certurl": self._cert_url}
            uaa |= {"certificate": files.cert_file.read_text(), "key": files.key_file.read_text()}
        return {"url": self._sim.url, "systemid": self._sim.sid, "uaa": uaa}

    async def visit(self, url: str) -> int:
        """Open the logon page as a browser would, and give the status of the client's callback.

        Pass it to the SDK as `sap.logon.login(on_url=oauth.visit)`.
        """
        if not url.startswith(f"{self.url}/"):
            raise ValueError(f"{url.partition('?')[0]} is not on this server.")
        async with aiohttp.ClientSession() as http, http.get(url) as reply:
            return reply.status

    def revoke(self) -> None:
        """End all logons: neither access tokens nor refresh tokens are good any more."""
        self._refresh_tokens.clear()
        self._sim.revoke_tokens()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if (request.method, request.path) == ("GET", "/oauth/authorize"):
            self.requests["authorize"] += 1
            return self._authorize(request.query)
        if (request.method, request.path) != ("POST", "/oauth/token"):
            return web.Response(status=404)
        is_form = request.content_type == "application/x-www-form-urlencoded"
        form = dict(parse_qsl(await request.text())) if is_form else {}
        self.requests[form.get("grant_type", "")] += 1
        if not self._is_client(request, form):
            return _refusal(401, "unauthorized", "Bad credentials")
        return self._token(form)

    def _is_client(self, request: web.BaseRequest, form: Mapping[str, str]) -> bool:
        authorization = request.headers.get("Authorization")
        if not self._certificate:
            basic = base64.b64encode(f"{self.client_id}:{self.client_secret}".encode()).decode()
            return authorization == f"Basic {basic}"
        tls = request.get_extra_info("ssl_object")
        if authorization or not (shown := tls and tls.getpeercert(binary_form=True)):
            return False
        is_ours = self._certificate.cert_file.read_text().startswith(
            ssl.DER_cert_to_PEM_cert(shown)
        )
        return is_ours and form.get("client_id") == self.client_id

    def _authorize(self, query: Mapping[str, str]) -> web.Response:
        back, challenge = query.get("redirect_uri", ""), query.get("code_challenge", "")
        if query.get("client_id") != self.client_id or not _LOOPBACK.fullmatch(back):
            return _refusal(400, "invalid_request", "Unknown client or redirect_uri")
        flow = query.get("response_type"), query.get("code_challenge_method")
        if flow != ("code", "S256") or not challenge or not query.get("state"):
            return _refusal(400, "invalid_request", "Needs the code flow, state and PKCE")
        answer = {"error": "access_denied", "error_description": "The user is not assigned"}
        if self.user:
            answer = {"code": secrets.token_urlsafe(16)}
            self._codes[answer["code"]] = self.user, back, challenge
        location = f"{back}?{urlencode(answer | {'state': query['state']})}"
        return web.Response(status=302, headers={"Location": location})

    def _token(self, form: Mapping[str, str]) -> web.Response:
        if form.get("grant_type") == "refresh_token":
            given = form.get("refresh_token", "")
            if not (user := self._refresh_tokens.pop(given, "")):
                return _refusal(401, "invalid_token", f"Invalid refresh token: {given}")
        elif form.get("grant_type") == "authorization_code":
            user, *expected = self._codes.pop(form.get("code", ""), ("", "", ""))
            digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
            proof = base64.urlsafe_b64encode(digest).decode().rstrip("=")
            if expected != [form.get("redirect_uri"), proof]:
                return _refusal(400, "invalid_grant", "Wrong code, redirect_uri or code_verifier")
        else:
            return _refusal(400, "unsupported_grant_type", "ADT needs a named user")
        refresh = f"{secrets.token_hex(16)}-r"
        self._refresh_tokens[refresh] = user
        return web.json_response(
            {
                "access_token": self._sim.issue_token(user, lifetime=self.lifetime),
                "token_type": "bearer",
                "expires_in": self.lifetime,
                "refresh_token": refresh,
            }
        )


def _refusal(status: int, error: str, description: str) -> web.Response:
    return web.json_response({"error": error, "error_description": description}, status=status)
