"""The last step of a request: the cap on requests in flight, the SAP client and the language."""

import time

from attrs import evolve

from adt_core._session.auth.base import Strategy
from adt_core._session.logon import LANGUAGE
from adt_core._session.redirects import Redirects
from adt_core._session.slots import Slots
from adt_core._util.log import log
from adt_core.config import SystemConfig
from adt_core.wire.http import Request, Response, Transport


class Connection:
    """A client's transport to one system. All its logons share it, and it knows no credentials."""

    def __init__(self, config: SystemConfig, transport: Transport | None, slots: Slots) -> None:
        self._config = config
        self._given = transport
        self._networks: dict[tuple[str, str | None], Transport] = {}
        self.is_replay = bool(getattr(transport, "is_replay", False))
        """The transport answers from a recording, so nothing about logons is stored on disk."""
        self.strategy: Strategy | None = None
        """It has the last word on each request."""
        self.slots = slots
        slots.owners.add(self)
        self._query = (
            ("sap-client", config.client),
            (LANGUAGE, config.language),
            *([("saml2", "disabled")] if config.disable_saml else []),
        )
        self._headers = {"x-sap-saml2": "disabled"} if config.disable_saml else {}

    async def send_within_cap(self, request: Request) -> Response:
        """Wait for a free slot, and send."""
        async with self.slots.take(self, is_long=request.slow):
            return await self.send_uncapped(request)

    async def send_urgent(self, request: Request) -> Response:
        """Send a logoff. It skips the cap if it could wait behind this client's stuck requests."""
        send = self.send_uncapped if self.slots.is_stuck_for(self) else self.send_within_cap
        return await send(request)

    async def send_uncapped(self, request: Request) -> Response:
        """Add the SAP client and the language, and send at once."""
        started = time.monotonic()
        has_language = any(name == LANGUAGE for name, _ in request.query)
        added = tuple(pair for pair in self._query if not (has_language and pair[0] == LANGUAGE))
        whole = evolve(
            request, query=request.query + added, headers=request.headers | self._headers
        )
        strategy = self.strategy
        response = await (strategy.carry(whole, self._send) if strategy else self._send(whole))
        ms = round((time.monotonic() - started) * 1000)
        log.debug(
            "request", method=request.method, path=request.path, status=response.status, ms=ms
        )
        return response

    async def check_route(self) -> str:
        return await self.strategy.check_route(self._send) if self.strategy else ""

    async def close(self) -> None:
        for transport in [self._given] if self._given else list(self._networks.values()):
            await transport.close()

    async def _send(self, request: Request) -> Response:
        if self._given:
            return await self._given.send(request)
        target = self.strategy.target if self.strategy else self._config
        if (key := (target.url, target.proxy)) not in self._networks:
            from adt_core._session.network import HttpTransport

            self._networks[key] = Redirects(target.url, HttpTransport(target))
        return await self._networks[key].send(request)
