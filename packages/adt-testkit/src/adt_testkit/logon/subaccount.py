"""A stand-in for a subaccount on SAP BTP, as an app that is bound to its services sees it."""

import json
import secrets
from collections.abc import Mapping
from contextlib import AsyncExitStack
from typing import Self
from urllib.parse import urlsplit

from aiohttp import web

from adt_testkit.logon.connector import CloudConnector
from adt_testkit.logon.site import Site
from adt_testkit.logon.xsuaa import Xsuaa
from adt_testkit.simulator import Simulator

_FIND = "/destination-configuration/v1/destinations/"
_EXCHANGES = ("OAuth2UserTokenExchange", "OAuth2JWTBearer", "OAuth2SAMLBearerAssertion")


class Subaccount(Site):
    """The Destination service, with `xsuaa` and a `connector`. The simulator needs `tls=True`."""

    _host = "127.0.0.1"

    def __init__(self, sim: Simulator) -> None:
        self._sim, self._users = sim, dict[str, str]()
        self.xsuaa = Xsuaa()
        self.connector = CloudConnector(sim, self.xsuaa, self._users)
        self.destinations: dict[str, dict[str, str]] = {}
        self._parts = AsyncExitStack()

    async def __aenter__(self) -> Self:
        await self._parts.enter_async_context(self.xsuaa)
        await self._parts.enter_async_context(self.connector)
        return await super().__aenter__()

    async def __aexit__(self, *_: object) -> None:
        await super().__aexit__()
        await self._parts.aclose()

    @property
    def vcap_services(self) -> str:
        """The value of the variable VCAP_SERVICES."""
        proxy = urlsplit(self.connector.url)
        own = {
            "xsuaa": {},
            "destination": {"uri": self.url},
            "connectivity": {
                "token_service_url": self.xsuaa.url,
                "onpremise_proxy_host": str(proxy.hostname),
                "onpremise_proxy_http_port": str(proxy.port),
            },
        }
        return json.dumps(
            {
                label: [{"label": label, "credentials": self.xsuaa.credentials(label) | more}]
                for label, more in own.items()
            }
        )

    def add_person(self, mail: str, user: str) -> None:
        """Create an SAP user, and map a mail address to it."""
        self._sim.set_password(user, secrets.token_hex(8))
        self._users[mail] = user.upper()

    def add_destination(
        self, name: str, authentication: str = "PrincipalPropagation", **properties: str
    ) -> None:
        """Add a destination to the simulator: for a token exchange direct, and else on-premise."""
        usual = {"URL": f"http://{self.connector.virtual_host}", "ProxyType": "OnPremise"}
        if authentication in _EXCHANGES:
            usual = {"URL": self._sim.url, "ProxyType": "Internet"}
        elif authentication == "BasicAuthentication":
            usual |= {"User": self._sim.user, "Password": self._sim.password}
        usual |= {"Name": name, "Type": "HTTP", "Authentication": authentication}
        self.destinations[name] = usual | {"sap-client": self._sim.client} | properties

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if not self.xsuaa.admits("destination", request.headers.get("Authorization", "")):
            return web.Response(status=401)
        if not (found := self.destinations.get(request.path.removeprefix(_FIND))):
            problem = "Configuration with the specified name was not found"
            return web.json_response({"ErrorMessage": problem}, status=404)
        reply: dict[str, object] = {"destinationConfiguration": found}
        is_skipped = request.query.get("$skipTokenRetrieval") == "true"
        if found["Authentication"] in _EXCHANGES and not is_skipped:
            reply["authTokens"] = [self._exchange(request.headers.get("X-user-token", ""), found)]
        return web.json_response(reply)

    def _exchange(self, token: str, destination: Mapping[str, str]) -> dict[str, object]:
        person = self.xsuaa.person(token)
        issuer = destination.get("tokenServiceURL", self.xsuaa.url)
        if not person or not issuer.startswith(self.xsuaa.url):
            return {"type": "", "value": "", "error": f"Unknown signing key of the token {token}"}
        value = self._sim.issue_token(self._users.get(person, person))
        header = {"key": "Authorization", "value": f"Bearer {value}"}
        return {"type": "bearer", "value": value, "http_header": header, "expires_in": "3600"}
