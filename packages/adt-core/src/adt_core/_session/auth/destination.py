"""Logon through a destination of SAP BTP, and the Cloud Connector's proxy on the way."""

import re
import time

from attrs import evolve

from adt_core._session.account import CredentialState
from adt_core._session.auth.base import Strategy, StrategyContext
from adt_core._session.auth.destination_service import (
    PROPAGATION,
    DestinationRoute,
    DestinationService,
    Found,
)
from adt_core._session.logon import LOGOFF, is_password
from adt_core.config import Proof
from adt_core.errors import ConfigError, LogonFailed, NotAuthorized, Unreachable
from adt_core.wire.http import Request, Response, Send

_OURS = ("proxy-authorization", "sap-connectivity-")
"""The headers that say who calls, and through which connector. No caller may set them."""
_NOT_EXPOSED = re.compile(r"(?is)\s*Access denied to (resource|system)\b.*cloud connector")
_NOT_CONNECTED = re.compile(r"(?i)no SAP Cloud Connector \(SCC\) connected")


class Destination(Strategy):
    """With `pp_enabled` it logs the principal on, or nobody. Else the destination's own user.

    Each client has its own connections: the Cloud Connector ties one to its first user.
    """

    is_costly = True

    def __init__(self, ctx: StrategyContext) -> None:
        super().__init__(ctx)
        self._service = DestinationService(ctx.config)
        self._route: DestinationRoute | None = None
        self._has_session = False
        """SAP has set cookies, which must not follow the destination to another system."""

    async def obtain(self, stale: Proof | None, *, interactive: bool) -> CredentialState:
        token = self._user_token() if self._config.pp_enabled else ""
        found = await self._find()
        if token and found.route.authentication != PROPAGATION:
            found = await self._find(token)
        return CredentialState(found.proof)

    async def carry(self, request: Request, send: Send) -> Response:
        route = self._route or (await self._find()).route
        headers = {n: v for n, v in request.headers.items() if not n.startswith(_OURS)}
        # Only the logoff goes without a token that has expired, so that no lock is left behind.
        # Any other request could be logged on with the connector's own certificate.
        if route.authentication == PROPAGATION and (request.path != LOGOFF.path or self._is_valid):
            headers["sap-connectivity-authentication"] = f"Bearer {self._user_token()}"
        elif route.authentication != PROPAGATION and self._lacks_proof:
            raise self._changed()  # The account's logon is from before, and would name nobody.
        request = evolve(request, headers=headers)
        try:
            response = await (self._tunnel(route, request, send) if route.proxy else send(request))
        except Unreachable:
            if not self._has_session:  # Somebody may be correcting the destination.
                self._route = None
            raise
        self._has_session |= bool(response.cookies) and response.status < 300
        return response

    async def check_route(self, send: Send) -> str:
        route = (await self._find()).route
        way = ""
        if route.proxy:
            await self._tunnel(route, LOGOFF, send)
            way = f" through the Cloud Connector {route.location}".rstrip()
        name = self._config.btp_destination
        return f"The destination {name} leads to {route.url}{way}, with {route.authentication}."

    async def logon_name(self) -> str:
        return "" if self._config.pp_enabled else (await self._find()).user

    def rejection(self, proof: Proof) -> tuple[str, str]:
        name, client = self._config.btp_destination, self._config.client
        if is_password(proof.authorization):
            return (
                f"the user and password of the destination {name}, in client {client}",
                "To keep the account from being locked, this password is not sent again. Correct"
                " it in the BTP cockpit; that needs no restart.",
            )
        what = f"your identity, as the destination {name} passed it on to client {client}"
        if proof.authorization:
            return what, "You need a user there, with your mail address and a developer role."
        return what, (
            "The Cloud Connector must trust the subaccount, and map this host by HTTPS with"
            " principal type X.509. SAP must trust the connector (STRUST,"
            " icm/trusted_reverse_proxy) and map the certificate to your user (CERTRULE)."
        )

    @property
    def _is_valid(self) -> bool:
        principal = self._config.principal
        end = Proof.bearer(principal.token).expires_at if principal else None
        return end is not None and end > time.time()

    @property
    def _lacks_proof(self) -> bool:
        credential = self._ctx.account.credential
        return credential is not None and not credential.proof.authorization

    def _user_token(self) -> str:
        principal, name = self._config.principal, self._config.name
        if not (principal and principal.token):
            raise LogonFailed(
                f"{name} logs each person on as their own SAP user, and has no person's token for"
                " this call. No other user is tried.",
                hint="Call `adt-mcp --http` with your own token of XSUAA. An API key or a"
                " program's token needs a logon of its own, in [callers.NAME.systems].",
            )
        if not self._is_valid:
            raise LogonFailed(
                f"The token with which you are logged on to {name} has expired.",
                hint="Call again with a new one.",
            )
        return principal.token

    async def _find(self, user_token: str = "") -> Found:
        found = await self._service.find(user_token)
        if self._has_session and found.route != self._route:
            raise self._changed()
        route = self._route = found.route
        self.target = evolve(self._config, url=route.url, proxy=route.proxy or self._config.proxy)
        return found

    def _changed(self) -> ConfigError:
        return ConfigError(
            f"The destination {self._config.btp_destination} has changed its address, its"
            " connector or its kind of logon.",
            hint="Restart the server. If it is another system now, give it another name.",
        )

    async def _tunnel(self, route: DestinationRoute, request: Request, send: Send) -> Response:
        """Send a request through the proxy. What that refuses has not reached SAP."""
        if route.location:
            request = request.with_headers({"sap-connectivity-scc-location_id": route.location})
        response = await self._service.send_as_app("connectivity", request, send)
        if response.status == 403 and (denied := _NOT_EXPOSED.match(response.text)):
            if denied[1].lower() == "system":
                raise Unreachable(
                    f"The Cloud Connector has no mapping for {route.url}.",
                    hint="The destination's URL must have the mapping's virtual host and port.",
                )
            raise NotAuthorized(
                f"The Cloud Connector does not expose {request.path}.",
                status=403,
                hint=f"Add it to the resources of {route.url} there. /sap/bc/adt with its sub-paths"
                f" and {LOGOFF.path} are always needed.",
            )
        if response.status == 503 and _NOT_CONNECTED.search(response.text):
            named = (
                f"the location id {route.location}" if route.location else "an empty location id"
            )
            raise Unreachable(
                f"No Cloud Connector with {named} is connected.",
                hint="Start it, or correct the destination's CloudConnectorLocationId.",
            )
        return response
