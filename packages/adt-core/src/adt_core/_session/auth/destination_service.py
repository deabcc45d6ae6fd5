"""Reading a destination of SAP BTP, and judging whether it fits a system's settings."""

import asyncio
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from attrs import evolve, field, frozen

from adt_core._session.auth.token_service import ask, document, expiry, fetch_tokens, quoted
from adt_core._session.password_guard import basic
from adt_core.config import Proof, SystemConfig, is_secure_url, read_binding
from adt_core.errors import AdtError, ConfigError, LogonFailed, Unreachable
from adt_core.policy import setting
from adt_core.wire.http import Request, Response, Send, get

PROPAGATION = "PrincipalPropagation"
_TECHNICAL = "BasicAuthentication"
_PERSONAL = (
    PROPAGATION,
    "OAuth2UserTokenExchange",
    "OAuth2JWTBearer",
    "OAuth2SAMLBearerAssertion",
    "SAMLAssertion",
)
_SHOWN = {"destination": ("authorization", 401), "connectivity": ("proxy-authorization", 407)}
"""For each service, the header that takes the app's token, and the status that refuses it."""
_MARGIN = 60


@frozen(kw_only=True)
class DestinationRoute:
    """Where a destination leads. `proxy` and `location` are set for the Cloud Connector."""

    url: str
    authentication: str
    proxy: str
    location: str


@frozen
class Found:
    """A destination. `user` is its technical user, if it has one."""

    route: DestinationRoute
    user: str
    proof: Proof = field(repr=False)


class DestinationService:
    """The services that are bound to this app, for one client. It keeps the app's own tokens."""

    def __init__(self, config: SystemConfig) -> None:
        self._config = config
        self._name = f"The destination {config.btp_destination}"
        self._tokens: dict[str, Proof] = {}
        self._fetching = asyncio.Lock()

    async def send_as_app(self, label: str, request: Request, send: Send) -> Response:
        """Send a request with the app's token for a service, and with a new one if refused."""
        (header, refusal), own = _SHOWN[label], ""
        for _ in range(2):
            own = await self._authorization(label, refused=own)
            if (response := await send(request.with_headers({header: own}))).status != refusal:
                return response
        raise Unreachable(
            f"The {label} service refuses this app's token (HTTP {refusal}).",
            hint="Bind it anew, then run `cf restage`.",
        )

    async def find(self, user_token: str = "") -> Found:
        """Read the destination. With a person's token, the service exchanges that for SAP's."""
        reply = await self._read(user_token)
        given = {str(k).lower(): str(v) for k, v in reply["destinationConfiguration"].items() if v}
        route, user = self._route(given), given.get("user", "").strip()
        if route.authentication != _TECHNICAL:
            return Found(route, "", self._exchanged(reply, user_token) if user_token else Proof())
        if not (user and "password" in given):
            raise ConfigError(f"{self._name} lacks its User or Password.")
        return Found(route, user, Proof(authorization=basic(user, given["password"])))

    async def _authorization(self, label: str, refused: str) -> str:
        async with self._fetching:
            known = self._tokens.get(label)
            is_old = not known or (known.expires_at or float("inf")) - _MARGIN < time.time()
            if not known or is_old or known.authorization == refused:
                client, grant = read_binding(label).client, {"grant_type": "client_credentials"}
                known = (await fetch_tokens(self._config, client, grant)).proof
                self._tokens[label] = known
            return known.authorization

    async def _read(self, user_token: str) -> dict[str, Any]:
        if not is_secure_url(uri := read_binding("destination").text("uri")):
            raise ConfigError("The binding destination has a uri that is not like https://host.")
        request = get(
            f"/destination-configuration/v1/destinations/{self._config.btp_destination}",
            {} if user_token else {"$skipTokenRetrieval": "true"},
            accept="application/json",
        ).with_headers({"x-user-token": user_token} if user_token else {})
        send = partial(ask, "The Destination service", evolve(self._config, url=uri))
        response = await self.send_as_app("destination", request, send)
        reply = document(response)
        if response.status == 200 and isinstance(reply.get("destinationConfiguration"), dict):
            return reply
        if response.status == 404:
            raise ConfigError(
                f"{self._name} does not exist.",
                hint="Create it in the BTP cockpit, under Connectivity. Check its letter case.",
            )
        said = quoted(str(reply.get("ErrorMessage") or ""), [user_token])
        kind: type[AdtError] = LogonFailed if 400 <= response.status < 429 else Unreachable
        raise kind(f"The Destination service answered HTTP {response.status} ({said}).")

    def _route(self, given: Mapping[str, str]) -> DestinationRoute:
        config, kind = self._config, given.get("authentication", "NoAuthentication")
        url, client = given.get("url", "").strip(), given.get("sap-client", "").strip()
        is_on_premise = given.get("proxytype", "").lower() == "onpremise"
        self._require_logon(kind, has_system_user="systemuser" in given)
        if kind == PROPAGATION and not is_on_premise:
            raise ConfigError(f"{self._name} has {PROPAGATION}, which needs ProxyType OnPremise.")
        if is_on_premise and not url.lower().startswith("http://"):
            raise ConfigError(
                f"{self._name} is on-premise, so its URL must be like http://virtual-host:port.",
                hint="The tunnel is encrypted. HTTPS to SAP is set in the Cloud Connector.",
            )
        if not (is_on_premise or is_secure_url(url)):
            raise ConfigError(f"{self._name} needs a URL like https://host.")
        try:
            url = evolve(config, url=url).url
        except ConfigError:
            raise ConfigError(f"{self._name} has a URL with a user, query or fragment.") from None
        if config.has_url and url.lower() != config.url.lower():
            raise ConfigError(
                f"{self._name} leads to {url}, not to {config.url}.",
                hint=f"Correct or remove {setting('url')}.",
            )
        if client and client.zfill(3) != config.client:
            raise ConfigError(
                f"{self._name} is for client {client}, not {config.client}.",
                hint=f"Set {setting('client')} to {client}.",
            )
        return DestinationRoute(
            url=url,
            authentication=kind,
            proxy=_proxy() if is_on_premise else "",
            location=given.get("cloudconnectorlocationid", "").strip(),
        )

    def _require_logon(self, kind: str, *, has_system_user: bool) -> None:
        if self._config.pp_enabled and (kind not in _PERSONAL or has_system_user):
            what = "a SystemUser" if kind in _PERSONAL else kind
            raise ConfigError(
                f"{self._name} has {what}, so callers would not work as their own SAP users.",
                hint=f"{setting('pp_enabled')} needs one of {', '.join(_PERSONAL)}.",
            )
        if not self._config.pp_enabled and kind != _TECHNICAL:
            raise ConfigError(
                f"{self._name} has {kind}, and a logon that all callers share needs {_TECHNICAL}.",
                hint=f"Turn on {setting('pp_enabled')}." if kind in _PERSONAL else "",
            )

    def _exchanged(self, reply: Mapping[str, Any], user_token: str) -> Proof:
        match reply.get("authTokens"):
            case [{"error": error}, *_] if error:
                said = quoted(str(error), [user_token])
            case [{"http_header": {"key": "Authorization", "value": str(value)}} as token, *_]:
                return Proof(authorization=value, expires_at=expiry(token))
            case _:
                said = "it names no reason"
        raise LogonFailed(
            f"{self._name} gave no token for you: {said}.",
            hint="Check its client and token service. A system in another subaccount needs"
            " OAuth2SAMLBearerAssertion.",
        )


def _proxy() -> str:
    binding = read_binding("connectivity")
    port = binding.text("onpremise_proxy_http_port", "onpremise_proxy_port")
    return f"http://{binding.text('onpremise_proxy_host')}:{port}"
