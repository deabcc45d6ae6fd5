"""A stand-in for the Connectivity proxy of SAP BTP, with the Cloud Connector behind it."""

import ssl
from collections.abc import Mapping
from typing import Self

import aiohttp
from aiohttp import web
from yarl import URL

from adt_testkit.logon.site import Site
from adt_testkit.logon.xsuaa import Xsuaa
from adt_testkit.simulator import Simulator

_NOT_PASSED = ("host", "proxy-", "sap-connectivity-", "content-length", "transfer-encoding")
_EXPOSE = "Expose it in your cloud connector."


class CloudConnector(Site):
    """It maps `virtual_host` to the simulator, and turns a person's token into a certificate."""

    _host = "127.0.0.1"
    virtual_host = "dev.virtual.invalid:44300"

    def __init__(self, sim: Simulator, xsuaa: Xsuaa, users: Mapping[str, str]) -> None:
        self.location = ""
        self.is_connected = True
        self.resources = ["/sap/bc/adt", "/sap/public/bc/icf/logoff"]
        """The exposed paths, each with its sub-paths."""
        self._sim, self._xsuaa, self._users = sim, xsuaa, users
        self._contexts: dict[str, ssl.SSLContext] = {}
        self._first_users: dict[object, str] = {}

    async def __aenter__(self) -> Self:
        self._http = aiohttp.ClientSession(
            cookie_jar=aiohttp.DummyCookieJar(), skip_auto_headers=("Content-Type", "Accept")
        )
        return await super().__aenter__()

    async def __aexit__(self, *_: object) -> None:
        await super().__aexit__()
        await self._http.close()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        body = await request.content.read()
        token = request.headers.get("SAP-Connectivity-Authentication")
        person = self._xsuaa.person((token or "").removeprefix("Bearer "))
        if (refusal := self._refusal(request)) is not None:
            return refusal
        if token is not None and not person:
            return web.Response(status=401, text="The user's token is not valid.")
        if person and self._first_users.setdefault(request.protocol, person) != person:
            return web.Response(status=403, text="This connection belongs to another user.")
        headers = [
            (n, v) for n, v in request.headers.items() if not n.lower().startswith(_NOT_PASSED)
        ]
        async with self._http.request(
            request.method,
            URL(self._sim.url + request.rel_url.raw_path_qs, encoded=True),
            headers=headers,
            data=body or None,
            ssl=self._tls(person),
            allow_redirects=False,
        ) as reply:
            return web.Response(status=reply.status, body=await reply.read(), headers=reply.headers)

    def _refusal(self, request: web.BaseRequest) -> web.Response | None:
        location = request.headers.get("SAP-Connectivity-SCC-Location_ID", "")
        if not request.raw_path.startswith("http://"):  # Such as CONNECT.
            return web.Response(status=405, text="HTTPS proxying is not supported")
        if not self._xsuaa.admits("connectivity", request.headers.get("Proxy-Authorization", "")):
            return web.Response(status=407)
        if not self.is_connected or location != self.location:
            text = "There is no SAP Cloud Connector (SCC) connected to your subaccount"
            return web.Response(status=503, text=f'{text} and SCC location ID "{location}".')
        if (host := URL(request.raw_path).raw_authority) != self.virtual_host:
            return web.Response(status=403, text=f"Access denied to system {host}. {_EXPOSE}")
        if not any(f"{request.path}/".startswith(f"{path}/") for path in self.resources):
            text = f"Access denied to resource {request.path} on system {host}."
            return web.Response(status=403, text=f"{text} {_EXPOSE}")
        return None

    def _tls(self, person: str) -> ssl.SSLContext:
        user = self._users.get(person, person)
        if user not in self._contexts:
            context = self._contexts[user] = ssl.create_default_context(cafile=self._sim.ca_file)
            if user:
                files = self._sim.client_certificate(user)
                context.load_cert_chain(files.cert_file, files.key_file)
        return self._contexts[user]
