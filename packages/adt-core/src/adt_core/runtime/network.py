"""The transport over real HTTP. No other module knows aiohttp."""

import ssl
import urllib.request
from urllib.parse import urlsplit

import aiohttp
import truststore
from yarl import URL

from adt_core import errors
from adt_core.config import SystemConfig
from adt_core.policy import setting
from adt_core.wire.http import Request, Response

MAX_REPLY = 256 * 1024 * 1024


class HttpTransport:
    """Sends each request exactly once, to the configured system only."""

    def __init__(self, config: SystemConfig) -> None:
        self._config = config
        self._url = urlsplit(config.url)
        self._session: aiohttp.ClientSession | None = None

    async def send(self, request: Request) -> Response:
        limit = self._config.slow_timeout if request.slow else self._config.timeout
        try:
            return await self._exchange(request, limit)
        except aiohttp.ConnectionTimeoutError:
            raise self._unreachable("the connection timed out") from None
        except TimeoutError:
            name = "slow_timeout" if request.slow else "timeout"
            raise errors.TimedOut(
                f"SAP did not answer within {limit:g} s.",
                hint=f"The limit is {setting(name)}.",
            ) from None
        except aiohttp.ClientError as error:
            # Never chained: the repr of some of these holds the Authorization header.
            raise self._translate(error) from None

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def _exchange(self, request: Request, limit: float) -> Response:
        if self._session and self._session.closed:
            raise errors.Unreachable("The client is closed.")
        self._session = self._session or self._open()
        async with self._session.request(
            request.method,
            URL(self._config.url + request.target, encoded=True),
            headers={name.title(): value for name, value in request.headers.items()},
            data=request.body or None,
            allow_redirects=False,  # A redirect would carry the CSRF token and the body elsewhere.
            timeout=aiohttp.ClientTimeout(total=limit, sock_connect=min(limit / 2, 15)),
        ) as reply:
            body = bytearray()
            async for chunk in reply.content.iter_any():
                body += chunk
                if max(len(body), reply.content_length or 0) > MAX_REPLY:
                    raise errors.LimitExceeded("SAP's reply is over the limit of 256 MiB.")
            headers = {k: v for k, v in reply.headers.items() if k.lower() != "set-cookie"}
            cookies = tuple(reply.headers.getall("Set-Cookie", ()))
            return Response(reply.status, headers, bytes(body), cookies)

    def _open(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=self._tls(), limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            middlewares=(_never_resend,),
            proxy=self._proxy(),
            skip_auto_headers=("Content-Type",),
            max_field_size=65_536,
        )

    def _tls(self) -> ssl.SSLContext | bool:
        if self._config.insecure or self._url.scheme != "https":
            return not self._config.insecure
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if self._config.ca_file:
            try:
                context.load_verify_locations(self._config.ca_file)
            except OSError as error:
                raise errors.ConfigError(
                    f"{setting('ca_file')}: {self._config.ca_file} is no readable PEM file: {error}"
                ) from None
        return context

    def _proxy(self) -> str | None:
        if self._config.proxy is not None or urllib.request.proxy_bypass(self._url.netloc):
            return self._config.proxy or None
        return urllib.request.getproxies().get(self._url.scheme)

    def _translate(self, error: aiohttp.ClientError) -> errors.NetworkError:
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            return errors.Unreachable(
                f"The certificate of {self._url.netloc} is not trusted: {error.certificate_error}",
                hint=f"Add the company's CA to the operating system, or set {setting('ca_file')}.",
            )
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return self._unreachable(f"the proxy answered HTTP {error.status}")
        if isinstance(error, aiohttp.ClientConnectorError):
            return self._unreachable(f"{error.host}:{error.port}: {error.os_error}")
        if isinstance(error, aiohttp.InvalidURL | aiohttp.NonHttpUrlClientError):
            return self._unreachable("the URL of the system or of its proxy is not valid")
        return errors.NetworkError(f"SAP's reply broke off ({type(error).__name__}).")

    def _unreachable(self, reason: str) -> errors.Unreachable:
        return errors.Unreachable(
            f"Cannot connect to {self._url.netloc}: {reason}.",
            hint="Check the URL, the VPN and the proxy settings.",
        )


async def _never_resend(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Hide the errors on which aiohttp silently repeats a GET, PUT or DELETE."""
    try:
        return await handler(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
        raise errors.NetworkError("The connection to SAP dropped before the reply.") from None
