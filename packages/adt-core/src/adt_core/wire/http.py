"""HTTP messages as plain values."""

import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Protocol, Self
from urllib.parse import quote, urlencode

from attrs import evolve, field, frozen

from adt_core.errors import InvalidInput

VENDOR = "application/vnd.sap.adt."
PLAIN_TEXT = "text/plain; charset=utf-8"

Pairs = tuple[tuple[str, str], ...]
Query = Mapping[str, str | int | None] | Iterable[tuple[str, str | int | None]]

_PATH = re.compile(r"/[!-~]*")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def _pairs(query: Query) -> Pairs:
    """The query as pairs, without blank values: SAP answers a blank `corrNr` with 500."""
    items = query.items() if isinstance(query, Mapping) else query
    return tuple((key, str(value)) for key, value in items if value is not None and value != "")


def _headers(headers: Mapping[str, str]) -> dict[str, str]:
    return {name.lower(): value for name, value in headers.items()}


def _utf8(body: str | bytes) -> bytes:
    return body.encode() if isinstance(body, str) else body


@frozen
class Request:
    """An HTTP request. `path` is percent-encoded and sent as it is. Header names are lower case."""

    method: str
    path: str
    query: Pairs = field(default=(), converter=_pairs)
    headers: dict[str, str] = field(factory=dict, converter=_headers, repr=False)
    body: bytes = field(default=b"", converter=_utf8, repr=False)
    slow: bool = False
    """SAP may work on this for minutes, so the longer of the two timeouts applies."""
    once: bool = False
    """It starts a run, so it is never repeated where SAP may have begun, even as a read."""

    def __attrs_post_init__(self) -> None:
        if not _PATH.fullmatch(self.path) or "?" in self.path or "#" in self.path:
            raise InvalidInput(f"{self.path!r} is not a percent-encoded absolute path.")
        for name, value in self.headers.items():
            if _CONTROL.search(name + value):
                raise InvalidInput(f"The header {name!r} holds a control character.")

    @property
    def target(self) -> str:
        return f"{self.path}?{urlencode(self.query, quote_via=quote)}" if self.query else self.path

    def with_headers(self, headers: Mapping[str, str]) -> Self:
        return evolve(self, headers=self.headers | _headers(headers))


def get(path: str, query: Query = (), *, accept: str = "*/*") -> Request:
    return Request("GET", path, query, {"accept": accept})


def post(
    path: str,
    query: Query = (),
    *,
    body: str | bytes = b"",
    content_type: str | None = None,
    accept: str = "*/*",
    method: str = "POST",
    slow: bool = False,
    once: bool = False,
) -> Request:
    headers = {"accept": accept} | ({"content-type": content_type} if content_type else {})
    return Request(method, path, query, headers, body, slow, once)


@frozen
class Response:
    """An HTTP reply. Header names are lower case. `cookies` holds the Set-Cookie headers."""

    status: int
    headers: dict[str, str] = field(factory=dict, converter=_headers, repr=False)
    body: bytes = field(default=b"", converter=_utf8, repr=False)
    cookies: tuple[str, ...] = field(default=(), repr=False)

    @property
    def text(self) -> str:
        return self.body.decode("utf-8-sig", errors="replace")

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()


Send = Callable[[Request], Awaitable[Response]]


class Transport(Protocol):
    """Carries one request to one system. It never retries or keeps cookies.

    One that answers from a recording has the attribute `is_replay = True`.
    """

    async def send(self, request: Request) -> Response:
        """Send the request once, and return the reply whatever its status."""
        ...

    async def close(self) -> None:
        """Release the connections."""
        ...
