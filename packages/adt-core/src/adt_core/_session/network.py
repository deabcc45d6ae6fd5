"""The transport over real HTTP. No other module knows aiohttp."""

import asyncio
import socket
import ssl
import urllib.request
from collections.abc import Hashable
from contextlib import suppress
from urllib.parse import urlsplit

import aiohttp
from yarl import URL

from adt_core import errors
from adt_core._session.tls import tls_context
from adt_core.config import SystemConfig
from adt_core.config.addresses import is_secure_url
from adt_core.config.service_key import OAuthClient
from adt_core.config.storing import stamp_of
from adt_core.policy import setting
from adt_core.wire.http import Request, Response

MAX_REPLY = 256 * 1024 * 1024


class HttpTransport:
    """Sends each request exactly once, to the configured system only.

    With `client` the system is a token service, which is shown that client's certificate.
    """

    def __init__(self, config: SystemConfig, client: OAuthClient | None = None) -> None:
        self._config, self._client = config, client
        self._url = urlsplit(config.url)
        self._session: aiohttp.ClientSession | None = None
        self._context: ssl.SSLContext | None = None
        self._stamp: Hashable = None
        self._loading = asyncio.Lock()
        self._accepted: object = None
        """The TLS context with which the latest reply arrived."""

    async def send(self, request: Request) -> Response:
        limit = self._config.slow_timeout if request.slow else self._config.timeout
        try:
            return await self._send_over_http(request, limit)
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
        except errors.NetworkError as error:
            # In TLS 1.3 a refusal of the certificate comes after the handshake, as a hang-up.
            if self._shows_certificate and self._accepted is not self._context:
                raise errors.NetworkError(error.message, hint=self._certificate_hint) from None
            raise

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def _send_over_http(self, request: Request, limit: float) -> Response:
        self._session = self._session or self._open()
        tls = await self._tls()
        if self._session.closed:
            raise errors.Unreachable("The client is closed.")
        async with self._session.request(
            request.method,
            URL(self._config.url + request.target, encoded=True),
            headers={name.title(): value for name, value in request.headers.items()},
            ssl=tls,
            data=request.body or None,
            allow_redirects=False,  # A redirect would carry the CSRF token and the body elsewhere.
            timeout=aiohttp.ClientTimeout(total=limit, sock_connect=min(limit / 2, 15)),
        ) as reply:
            self._accepted, body = tls, bytearray()
            async for chunk in reply.content.iter_any():
                body += chunk
                if max(len(body), reply.content_length or 0) > MAX_REPLY:
                    raise errors.LimitExceeded("SAP's reply is over the limit of 256 MiB.")
            headers = {k: v for k, v in reply.headers.items() if k.lower() != "set-cookie"}
            cookies = tuple(reply.headers.getall("Set-Cookie", ()))
            return Response(reply.status, headers, bytes(body), cookies)

    def _open(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, socket_factory=_kept_alive),
            cookie_jar=aiohttp.DummyCookieJar(),
            middlewares=(_never_resend,),
            proxy=self._proxy(),
            skip_auto_headers=("Content-Type",),
            max_field_size=65_536,
        )

    async def _tls(self) -> ssl.SSLContext | bool:
        """The TLS context. It is made anew when the client's certificate changes on disk."""
        config = self._config
        if self._url.scheme != "https" or (config.insecure and not self._shows_certificate):
            return not config.insecure
        stamp = stamp_of(config.logon_files) if config.client_cert else None
        async with self._loading:
            if self._context is None or stamp != self._stamp:
                self._context = await asyncio.to_thread(tls_context, config, self._client)
                self._stamp = stamp
            return self._context

    def _proxy(self) -> str | None:
        proxy, host = self._config.proxy, self._url.netloc
        # Secrets go to localhost in plain HTTP because they stay on this machine.
        is_local = is_secure_url(f"http://{host}")
        if proxy is None and not (is_local or urllib.request.proxy_bypass(host)):
            proxy = urllib.request.getproxies().get(self._url.scheme)
        return (proxy if "://" in proxy else f"http://{proxy}") if proxy else None

    def _translate(self, error: aiohttp.ClientError) -> errors.NetworkError:
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            return errors.Unreachable(
                f"The certificate of {self._url.netloc} is not trusted: {error.certificate_error}",
                hint=f"Add the company's CA to the operating system, or set {setting('ca_file')}.",
            )
        if (
            isinstance(error, aiohttp.ClientConnectorError)
            and self._shows_certificate
            and isinstance(error.os_error, ssl.SSLError | ConnectionResetError)
        ):
            return errors.Unreachable(
                f"{self._url.netloc} broke off the TLS handshake: {error.os_error}",
                hint=self._certificate_hint,
            )
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return self._unreachable(f"the proxy answered HTTP {error.status}")
        if isinstance(error, aiohttp.ClientConnectorError):
            return self._unreachable(f"{error.host}:{error.port}: {error.os_error}")
        if isinstance(error, aiohttp.InvalidURL | aiohttp.NonHttpUrlClientError):
            return self._unreachable("the URL of the system or of its proxy is not valid")
        return errors.NetworkError(f"SAP's reply broke off ({type(error).__name__}).")

    @property
    def _shows_certificate(self) -> bool:
        return bool(self._config.client_cert or (self._client and self._client.certificate))

    @property
    def _certificate_hint(self) -> str:
        if self._client:
            return "It may have refused the certificate. Create a new key in the BTP cockpit."
        return (
            f"The server may have refused the certificate {self._config.client_cert}. Check that it"
            " has not expired, that the file holds its intermediate certificates, and that SAP"
            " trusts its issuer (STRUST)."
        )

    def _unreachable(self, reason: str) -> errors.Unreachable:
        return errors.Unreachable(
            f"Cannot connect to {self._url.netloc}: {reason}.",
            hint="Check the URL, the VPN and the proxy settings.",
        )


def _kept_alive(address: aiohttp.AddrInfoType) -> socket.socket:
    """A socket with keep-alive, since firewalls drop one that is silent during a long run."""
    connection = socket.socket(*address[:3])
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE"):  # The second is its name on macOS.
        with suppress(AttributeError, OSError):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), 60)
    return connection


async def _never_resend(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """An aiohttp middleware that replaces the errors on which it repeats a GET, PUT or DELETE."""
    try:
        return await handler(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
        raise errors.NetworkError("The connection to SAP dropped before the reply.") from None
