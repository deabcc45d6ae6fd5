"""A caller's request, in the one spelling that is both judged and sent."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import parse_qsl, quote, unquote

from attrs import field, frozen

from adt_core._util.spelling import spelled
from adt_core.errors import InvalidInput, LimitExceeded, Refused
from adt_core.wire.http import PLAIN_TEXT, Request

QueryValue = str | int | bool | None

MAX_BODY = 16 * 1024 * 1024

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
_HEADERS = (
    *("accept", "content-type", "cache-control", "slug"),
    *("if-match", "if-none-match", "if-modified-since", "if-unmodified-since"),
    *("sap-adt-request-id", "x-sap-adt-profiling"),
)
_PARAMETER = re.compile(r"[~$\w][\w.:-]*", re.ASCII)
_RESERVED = re.compile(
    r"~.*|(?:x-)?sap-.*|saml.*|spnego|mysapsso2|.*csrf.*|_method|x-(?:http-)?method.*"
)
_SINGLE = {"method", "action", "step", "corrnr", "ddicentityname", "ddlsourcename", "rownumber"}
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")


@frozen
class RawRequest:
    """A request as a caller gives it.

    `path` starts with `/sap/` and may have a query. A list in `query` repeats a parameter.
    """

    method: str
    path: str
    query: Mapping[str, QueryValue | Sequence[QueryValue]] = field(factory=dict, kw_only=True)
    headers: Mapping[str, str] = field(factory=dict, kw_only=True, repr=False)
    body: str | bytes = field(default="", kw_only=True, repr=False)


def refusal(reason: str, hint: str = "") -> Refused:
    return Refused(f"Refused by this toolkit, not by SAP: {reason}.", hint=hint)


def build(raw: RawRequest) -> Request:
    method = raw.method.strip().upper()
    if method not in _METHODS:
        raise InvalidInput(f"The method is one of {', '.join(_METHODS)}, not {raw.method[:20]!r}.")
    target = raw.path.strip()
    if "#" in target:
        raise InvalidInput(
            "The path has a fragment (#), which HTTP does not send.",
            hint="Leave it out. A URI with a position belongs in `query`, as a value.",
        )
    path, _, inline = target.partition("?")
    try:
        body = raw.body.encode() if isinstance(raw.body, str) else raw.body
        path, query = canonical(path), _query(inline, raw.query)
    except UnicodeError:
        raise InvalidInput("The path, the query or the body is not valid UTF-8 text.") from None
    if len(body) > MAX_BODY:
        raise LimitExceeded("The body is over the limit of 16 MiB.")
    if body and method in {"GET", "HEAD"}:
        raise InvalidInput(f"A {method} has no body.", hint="Name the method, such as POST.")
    return Request(method, path, query, _headers(raw.headers, body), body)


def canonical(path: str) -> str:
    """The path with only the escapes that it needs. What servers read differently is refused."""
    if not path.startswith("/") or path.startswith("//"):
        raise refusal(
            "a raw request goes to the configured system only",
            "Give a path without scheme and host, such as /sap/bc/adt/discovery.",
        )
    if "%" in _ESCAPE.sub("", path):
        raise InvalidInput("The path has a % that starts no escape. Write it as %25.")
    plain = unquote(path, errors="strict")
    if "//" in path or re.search(r"[\x00-\x1f\x7f\\;]", plain) or _ESCAPE.search(plain):
        raise refusal("the path has //, a backslash, a ;, a control character or a double escape")
    if any(re.fullmatch(r"\s*\.[.\s]*", piece) for piece in plain.split("/")):
        raise refusal("the path has a . or .. segment")
    # SAP reads brackets in a path as logon parameters. Only OData keys need them.
    if re.search(r"[()]", plain) and not path.startswith("/sap/opu/odata/"):
        raise refusal("the path has brackets")
    segments = [quote(unquote(piece), safe="$'(),=") for piece in path.split("/")]
    if any("%" in piece for piece in segments[:5]):
        raise refusal("the path has an escape outside a name")
    return _ESCAPE.sub(lambda escape: escape[0].lower(), "/".join(segments))


def folded(path: str) -> str:
    """The path as the most lenient server might read it, for the rules that restrict."""
    pieces = (piece.strip() for piece in unquote(path).casefold().split("/"))
    return "/" + "/".join(filter(None, pieces))


def parameters(request: Request) -> dict[str, str]:
    """The query by lower-case name, as SAP ignores the case of these."""
    return {name.lower(): value for name, value in request.query}


def _query(
    inline: str, given: Mapping[str, QueryValue | Sequence[QueryValue]]
) -> list[tuple[str, str]]:
    pairs = parse_qsl(inline, keep_blank_values=True, errors="strict")
    for name, values in given.items():
        for value in values if isinstance(values, list | tuple) else [values]:
            if not isinstance(value, str | int | float | None):
                raise InvalidInput(f"The query parameter {name[:40]!r} must be text or a number.")
            if value is not None:
                pairs.append((name, str(value).lower() if isinstance(value, bool) else str(value)))
    names = [name.lower() for name, _ in pairs]
    for name, (_, text) in zip(names, pairs, strict=True):
        text.encode()
        if not _PARAMETER.fullmatch(name):
            raise InvalidInput(f"{name[:40]!r} is not the name of a query parameter.")
        if name == "_action":
            raise refusal(
                "_action locks or unlocks, and a lock would end with this stateless request",
                f"{spelled('objects')} takes and releases locks.",
            )
        if _RESERVED.fullmatch(name):
            raise refusal(
                f"the query parameter {name} steers the logon, the session or the method",
                "Leave it out. Client, language and logon come from the configuration.",
            )
        if name in _SINGLE and names.count(name) > 1:
            raise refusal(f"the query parameter {name} is given more than once")
    return pairs


def _headers(given: Mapping[str, str], body: bytes) -> dict[str, str]:
    headers: dict[str, str] = {}
    for written, value in given.items():
        name = written.strip().lower()
        if name not in _HEADERS:
            raise refusal(
                f"a caller cannot set the header {written[:40]!r}",
                f"Logon, cookies and the CSRF token are added. Allowed: {', '.join(_HEADERS)}.",
            )
        if name in headers:
            raise InvalidInput(f"The header {name} is given twice.")
        if not (isinstance(value, str) and value.isascii() and value.isprintable()):
            raise InvalidInput(f"The header {name} must be one line of ASCII text.")
        if value.strip():
            headers[name] = value.strip()
    content_type = headers.get("content-type", "").lower()
    if re.search(r"multipart|form-urlencoded|application/http|message/http", content_type):
        raise refusal(
            "a form or multipart body can carry parameters and requests that are not judged",
            "Use `query` for parameters, and `parts` for a batch.",
        )
    if "charset" in re.sub(r'charset="?utf-8"?\s*(?=;|$)', "", content_type):
        raise InvalidInput("The body is sent as UTF-8, so no other charset can be named.")
    if body and not content_type:
        is_xml = body.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<")
        headers["content-type"] = "application/xml" if is_xml else PLAIN_TEXT
    return {"accept": "*/*"} | headers
