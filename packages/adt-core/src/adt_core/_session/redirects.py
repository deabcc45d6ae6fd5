"""Following redirects that stay on the system's own origin."""

from urllib.parse import parse_qsl, urljoin, urlsplit

from attrs import evolve

from adt_core._session.cookies import cookies_of
from adt_core.errors import InvalidInput
from adt_core.wire import faults
from adt_core.wire.http import Request, Response, Transport

_HOPS = 5
_PORTS = {"http": 80, "https": 443}


class Redirects:
    """A transport that follows the redirects of reads, but to no other scheme, host or port.

    A change is never sent again. If a gateway redirects a read to the same path under a prefix,
    later requests get that prefix at once, so that changes arrive too.
    """

    def __init__(self, url: str, transport: Transport) -> None:
        self._url, self._transport = url, transport
        self._prefix = ""

    async def send(self, request: Request) -> Response:
        sent = [evolve(request, path=self._prefix + request.path)]
        first = response = await self._transport.send(sent[0])
        cookies = first.cookies
        while len(sent) <= _HOPS and (hop := self._next(sent[-1], response)) and hop not in sent:
            sent.append(hop)
            response = await self._transport.send(hop)
            cookies += response.cookies
        if response is first:
            return first
        if faults.is_page(response) and response.status < 300 and not faults.wants_logon(response):
            return first  # A portal's page is no answer, and the redirect tells more.
        if response.status < 300 and not faults.is_page(response):
            prefix, found, rest = sent[-1].path.rpartition(request.path)
            self._prefix = prefix if found and not rest else self._prefix
        return evolve(response, cookies=cookies)

    async def close(self) -> None:
        await self._transport.close()

    def _next(self, request: Request, response: Response) -> Request | None:
        if request.once or not faults.moved_to(response):
            return None
        try:
            url = urljoin(self._url + request.path, response.headers["location"])
            target, base = urlsplit(url), urlsplit(self._url).path
            if _origin(url) != _origin(self._url) or not target.path.startswith(f"{base}/"):
                return None
            hop = evolve(request, path=target.path.removeprefix(base))
        except (ValueError, InvalidInput):
            return None
        # A POST that reads here could change something at another resource.
        if request.method != "GET" and not hop.path.endswith(request.path):
            return None
        named = parse_qsl(target.query)
        query = [*named, *(pair for pair in request.query if pair[0] not in dict(named))]
        return _with_cookies(evolve(hop, query=query), cookies_of(response))


def _origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or _PORTS.get(parts.scheme)


def _with_cookies(request: Request, cookies: dict[str, str]) -> Request:
    old = filter(None, request.headers.get("cookie", "").split("; "))
    pairs = [pair for pair in old if pair.partition("=")[0] not in cookies]
    pairs += [f"{name}={value}" for name, value in cookies.items() if value]
    return request.with_headers({"cookie": "; ".join(pairs)}) if cookies else request
