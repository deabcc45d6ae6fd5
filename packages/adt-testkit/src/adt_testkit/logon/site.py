"""A small web service on a loopback port."""

import ssl
from abc import ABC, abstractmethod
from typing import Self

from aiohttp import web


class Site(ABC):
    """It serves inside `async with`."""

    _host = "localhost"
    """So that a browser keeps its cookies apart from the simulator's."""
    _runner: web.ServerRunner | None = None

    async def __aenter__(self) -> Self:
        self._runner = web.ServerRunner(
            web.Server(self._handle, access_log=None), shutdown_timeout=0.1
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._runner:
            await self._runner.cleanup()

    async def _serve_tls(self, context: ssl.SSLContext) -> str:
        """Serve on a second port too, and give its URL."""
        assert self._runner  # noqa: S101
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=context).start()
        return f"https://{self._host}:{self._runner.addresses[-1][1]}"

    @property
    def url(self) -> str:
        if not (self._runner and self._runner.addresses):
            raise RuntimeError("It has no URL while it does not run: start it with `async with`.")
        return f"http://{self._host}:{self._runner.addresses[0][1]}"

    @abstractmethod
    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse: ...
