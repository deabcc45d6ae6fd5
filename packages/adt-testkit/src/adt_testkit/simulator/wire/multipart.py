"""The batch envelope."""

import re
import secrets
from http.client import responses

from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import Reply, Request

CRLF = b"\r\n"
_BOUNDARY = re.compile(r'boundary="?([^";]+)', re.IGNORECASE)
_REQUEST_LINE = re.compile(r"([A-Z]+) (/[!-~]*) HTTP/1\.[01]")


def unpack(envelope: Request) -> list[Request]:
    """Read the parts. One malformed part refuses the whole envelope."""
    found = _BOUNDARY.search(envelope.headers.get("Content-Type", ""))
    if not found:
        raise _malformed("The content type names no boundary")
    delimiter = rb"\r\n--" + re.escape(found[1].encode())
    closed = re.split(delimiter + rb"--(?:\r\n|\Z)", CRLF + envelope.body, maxsplit=1)
    if len(closed) == 1:
        raise _malformed("The closing delimiter is missing")
    return [_part(chunk) for chunk in re.split(delimiter + CRLF, closed[0])[1:]]


def _part(chunk: bytes) -> Request:
    mime, _, message = chunk.partition(CRLF * 2)
    head, terminator, body = message.partition(CRLF * 2)
    first, *lines = head.decode("latin-1").split("\r\n")
    start = _REQUEST_LINE.fullmatch(first)
    if b"application/http" not in mime.lower() or not start:
        raise _malformed("A part is not an HTTP request")
    if not terminator or not all(":" in line for line in lines):
        raise _malformed("Invalid header line", "invalidHeaderLine")
    headers = [(name, value.strip()) for name, _, value in (x.partition(":") for x in lines)]
    request = Request.parse(start[1], start[2], headers, b"" if body == CRLF else body)
    if length := request.headers.get("Content-Length"):
        if not length.isdecimal() or int(length) > len(body) or body[int(length) :].strip(CRLF):
            raise _malformed("The length of a part is not its Content-Length")
        request.body = body[: int(length)]
    return request


def _malformed(text: str, subtype: str = "") -> SapError:
    type_id = "ExceptionBatchParsingErroneousData"
    return SapError(400, type_id, text, "SADT_REST/104", subtype=subtype)


def pack(replies: list[Reply]) -> Reply:
    """Write the answers, under a boundary of the server's own."""
    boundary = f"batch_{secrets.token_hex(16).upper()}"
    chunks = []
    for reply in replies:
        lines = [
            f"--{boundary}",
            "Content-Type: application/http",
            "content-transfer-encoding: binary",
            "",
            f"HTTP/1.1 {reply.status}  {responses.get(reply.status, '')}",
            "~server_protocol: HTTP/1.1",
            *(f"{name}: {value}" for name, value in reply.headers.items()),
            "",
        ]
        # Without a body the empty line is missing: its line break is the delimiter's.
        chunks += ["\r\n".join(lines).encode(), CRLF + reply.body if reply.body else b"", CRLF]
    answer = Reply(202, b"".join(chunks) + f"--{boundary}--".encode())
    answer.headers["Content-Type"] = f"multipart/mixed; boundary={boundary}; charset=utf-8"
    return answer
