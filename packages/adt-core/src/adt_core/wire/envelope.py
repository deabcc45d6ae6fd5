"""The batch envelope: many requests in one round trip."""

import re
import uuid
from collections.abc import Sequence

from adt_core.errors import UnexpectedReply
from adt_core.objects.refs import ADT
from adt_core.wire.http import Request, Response, post

MAX_PARTS = 300
"""The largest envelope that is known to work."""

_MIN_PARTS = 20
"""Below this, one more envelope saves less time than it is worth to SAP."""

_BOUNDARY = re.compile(r'boundary="?([^";\s]+)', re.IGNORECASE)
_DELIMITER_END = re.compile(rb"(?:--)?(?=\r\n|\Z)")
_STATUS = re.compile(r"HTTP/\S+ +(\d{3})")


def pack(requests: Sequence[Request]) -> Request:
    boundary = f"batch_{uuid.uuid4()}"
    body = b"".join(f"--{boundary}\r\n".encode() + _part(request) for request in requests)
    if not requests[-1].body:
        body += b"\r\n"  # As measured. After a body it might count as content.
    return post(
        f"{ADT}/communication/batch",
        body=body + f"--{boundary}--\r\n".encode(),
        content_type=f"multipart/mixed; boundary={boundary}",
        accept="multipart/mixed",
        slow=len(requests) > _MIN_PARTS or any(request.slow for request in requests),
    )


def _part(request: Request) -> bytes:
    length = {"content-length": str(len(request.body))} if request.body else {}
    lines = [
        "Content-Type: application/http",
        "content-transfer-encoding: binary",
        "",
        f"{request.method} {request.target} HTTP/1.1",
        *(f"{name.title()}: {value}" for name, value in (request.headers | length).items()),
    ]
    return "\r\n".join(lines).encode() + b"\r\n\r\n" + request.body + b"\r\n"


def is_served(response: Response) -> bool:
    """False if this reply shows that the system has no batch endpoint, so that no part ran."""
    if response.status < 300:
        return response.media_type == "multipart/mixed"
    return response.status not in {403, 404, 405}


def unpack(response: Response, count: int) -> list[Response]:
    """The replies, in the order of the `count` requests."""
    boundary = _BOUNDARY.search(response.headers.get("content-type", ""))
    if not boundary:
        raise UnexpectedReply("SAP's batch reply names no boundary.")
    parts = _split(b"\r\n" + response.body, b"\r\n--" + boundary[1].encode())
    if len(parts) != count:
        raise UnexpectedReply(f"SAP answered {count} batched requests with {len(parts)} replies.")
    return [_reply(part) for part in parts]


def _split(body: bytes, delimiter: bytes) -> list[bytes]:
    """What stands between delimiter lines. A pattern would be compiled anew for each boundary."""
    parts: list[list[bytes]] = []
    for piece in body.split(delimiter)[1:]:
        if end := _DELIMITER_END.match(piece):
            parts.append([piece[end.end() :]])
        elif parts:  # A line that only starts like the delimiter is content.
            parts[-1].append(piece)
    return [delimiter.join(pieces) for pieces in parts[:-1]]


def _reply(part: bytes) -> Response:
    message = part.partition(b"\r\n\r\n")[2]
    head, _, body = message.partition(b"\r\n\r\n")
    status_line, *lines = head.decode("latin-1").split("\r\n")
    status = _STATUS.match(status_line)
    if not status:
        raise UnexpectedReply("A part of SAP's batch reply has no status line.")
    headers = (line.partition(":") for line in lines if line)
    return Response(int(status[1]), {name: value.strip() for name, _, value in headers}, body)


def spread(count: int, in_flight: int) -> list[range]:
    """Cut `count` reads into envelopes of even size, since SAP runs the parts of each in turn."""
    rounds = -(-count // (MAX_PARTS * in_flight))
    envelopes = max(min(rounds * in_flight, count // _MIN_PARTS), 1)
    return [range(count * i // envelopes, count * (i + 1) // envelopes) for i in range(envelopes)]
