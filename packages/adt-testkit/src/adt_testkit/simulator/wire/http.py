"""Requests and replies, whether they travel alone or as parts of an envelope."""

from collections.abc import Iterable
from urllib.parse import parse_qsl, quote

from attrs import Factory, define, field
from multidict import CIMultiDict

ADT = "/sap/bc/adt/"
TEXT = "text/plain"
HTML = "text/html"
XML = "application/xml"
FEED = "application/atom+xml;type=feed"
ABAP_XML = "application/vnd.sap.as+xml"


def vendor(name: str) -> str:
    """Spell out an ADT media type, given as `oo.classes.v4`."""
    return f"application/vnd.sap.adt.{name}+xml"


def segment(name: str) -> str:
    """Write an object name as SAP does in a URI: `/DMO/X` is `%2fdmo%2fx`."""
    return quote(name.lower(), safe="").lower()


def base_type(media_type: str) -> str:
    """Drop a media type's parameters and letter case."""
    return media_type.partition(";")[0].strip().lower()


@define(eq=False)
class Request:
    """A request as it arrived. `status` is None until it is answered, and after a drop."""

    method: str
    path: str
    query_items: list[tuple[str, str]] = field(repr=False)
    headers: CIMultiDict[str] = field(repr=False)
    body: bytes = field(default=b"", repr=False)
    query: dict[str, str] = Factory(lambda self: dict(self.query_items), takes_self=True)
    status: int | None = None
    parts: list["Request"] = Factory(list)
    certificate: str = ""
    """The common name in the client's certificate."""

    @classmethod
    def parse(
        cls, method: str, target: str, headers: Iterable[tuple[str, str]], body: bytes = b""
    ) -> "Request":
        """Build a request from the pieces of its head."""
        path, _, query = target.partition("?")
        items = parse_qsl(query, keep_blank_values=True)
        return cls(method, path, items, CIMultiDict(headers), body)

    def query_values(self, name: str) -> list[str]:
        """List the values of a repeatable parameter."""
        return [value for key, value in self.query_items if key == name and value]

    def cookie(self, name: str) -> str:
        """Read a cookie. Of two with one name SAP takes the first."""
        for pair in ";".join(self.headers.getall("Cookie", [])).split(";"):
            key, _, value = pair.strip().partition("=")
            if key == name:
                return value
        return ""


@define
class Reply:
    """An answer."""

    status: int = 200
    body: bytes = b""
    headers: CIMultiDict[str] = Factory(CIMultiDict)

    @classmethod
    def of(
        cls, text: str, media_type: str, status: int = 200, headers: dict[str, str] | None = None
    ) -> "Reply":
        """Answer with a text in UTF-8."""
        if "charset" not in media_type:
            media_type += "; charset=utf-8"
        fields = CIMultiDict({"Content-Type": media_type})
        fields.update(headers or {})
        return cls(status, text.encode(), fields)
