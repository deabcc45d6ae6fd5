"""The server's side of the batch envelope. A cassette stores parts, never their framing."""

import re
import uuid
from collections.abc import Sequence
from http.client import responses

from attrs import evolve

from adt_core import Request, Response
from adt_core.errors import InvalidInput
from adt_testkit.cassettes.tape import as_bytes, as_text, request_to

_BOUNDARY = re.compile(r'boundary="?([^";\s]+)', re.IGNORECASE)
_REQUEST_LINE = re.compile(r"([A-Z]+) (\S+) HTTP/\S+")
_EMPTY_LINE = re.compile(r"\r?\n\r?\n")


def boundary_of(request: Request) -> str | None:
    found = _BOUNDARY.search(request.headers.get("content-type", ""))
    return found[1] if found else None


def parts_of(request: Request) -> list[Request]:
    """The requests in an envelope. There are none if this is not a well-formed one."""
    boundary = boundary_of(request)
    if not boundary:
        return []
    delimiter = rf"\r?\n--{re.escape(boundary)}(?:--)?(?=\r?\n|\Z)"
    try:
        return [_part(text) for text in re.split(delimiter, "\n" + as_text(request.body))[1:-1]]
    except (ValueError, InvalidInput):
        return []


def outline(envelope: Request, parts: Sequence[Request]) -> Request:
    """What stands for an envelope that failed as a whole: one line for each part."""
    lines = "".join(f"{part.method} {part.path}\n" for part in parts)
    return evolve(envelope, headers={"content-type": "multipart/mixed"}, body=lines)


def pack_replies(replies: Sequence[Response]) -> Response:
    boundary = f"batch_{uuid.uuid4().hex.upper()}"
    body = b"".join(f"--{boundary}\r\n".encode() + _frame(reply) for reply in replies)
    headers = {"content-type": f"multipart/mixed; boundary={boundary}; charset=utf-8"}
    return Response(202, headers, body + f"--{boundary}--".encode())


def _part(text: str) -> Request:
    _, head, *rest = _EMPTY_LINE.split(text, maxsplit=2)
    first, *lines = re.split(r"\r?\n", head.strip())
    found = _REQUEST_LINE.fullmatch(first)
    if not found:
        raise ValueError(first)
    fields = (line.partition(":") for line in lines)
    headers = {name.lower(): value.strip() for name, _, value in fields}
    body = as_bytes("".join(rest))
    if "content-length" in headers:
        body = body[: int(headers["content-length"])]
    elif not body.strip(b"\r\n"):  # Clients differ in the line breaks before a delimiter.
        body = b""
    return request_to(found[1], found[2], headers, body)


def _frame(reply: Response) -> bytes:
    lines = [
        "Content-Type: application/http",
        "content-transfer-encoding: binary",
        "",
        f"HTTP/1.1 {reply.status}  {responses.get(reply.status, 'Unknown')}",
        *(f"{name}: {value}" for name, value in reply.headers.items()),
    ]
    return as_bytes("\r\n".join(lines)) + b"\r\n\r\n" + reply.body + b"\r\n"
