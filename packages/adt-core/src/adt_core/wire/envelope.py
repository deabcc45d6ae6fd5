"""The batch envelope: many reads in one round trip."""

import re
import uuid
from collections import defaultdict
from collections.abc import Sequence

from adt_core.errors import NotFound, SapError, UnexpectedReply
from adt_core.objects.refs import ADT
from adt_core.wire import faults
from adt_core.wire.http import Request, Response, post

COLLECTION = "communication/batch"
MAX_PARTS = 300
"""The largest envelope that is known to work."""

_MIN_PARTS = 12
"""The fewest parts for which another envelope is worth a work process of SAP."""
_QUICK_PARTS = 20
"""The most parts that are expected within the ordinary timeout."""

_BOUNDARY = re.compile(r'boundary="?([^";\s]+)', re.IGNORECASE)
_DELIMITER_END = re.compile(rb"(?:--)?(?=\r\n|\Z)")
_STATUS = re.compile(r"HTTP/\S+ +(\d{3})")
_CHECKS = f"{ADT}/checkruns"
_CHECKED = re.compile(rb'adtcore:uri="([^"]*)')


def pack(requests: Sequence[Request]) -> Request:
    boundary = f"batch_{uuid.uuid4()}"
    body = b"".join(f"--{boundary}\r\n".encode() + _part(request) for request in requests)
    if not requests[-1].body:
        body += b"\r\n"  # As measured. After a body it might count as content.
    return post(
        f"{ADT}/{COLLECTION}",
        body=body + f"--{boundary}--\r\n".encode(),
        content_type=f"multipart/mixed; boundary={boundary}",
        accept="multipart/mixed",
        slow=len(requests) > _QUICK_PARTS or any(request.slow for request in requests),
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


def unpack(response: Response, count: int) -> list[Response]:
    """The replies in an envelope, in the order of its `count` requests."""
    if response.status >= 300 or response.media_type != "multipart/mixed":
        raise UnexpectedReply(f"SAP answered an envelope with HTTP {response.status} and no parts.")
    boundary = _BOUNDARY.search(response.headers.get("content-type", ""))
    if not boundary:
        raise UnexpectedReply("SAP's batch reply names no boundary.")
    parts = _split(b"\r\n" + response.body, b"\r\n--" + boundary[1].encode())
    if len(parts) != count:
        raise UnexpectedReply(f"SAP answered {count} batched requests with {len(parts)} replies.")
    return [_reply(part) for part in parts]


def _split(body: bytes, delimiter: bytes) -> list[bytes]:
    """The parts between delimiter lines. A regex would be compiled anew for each boundary."""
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


def is_doubtful(request: Request, reply: Response) -> bool:
    """Whether the envelope may have caused this reply, so that the request must go singly."""
    if reply.status == 304:
        known = request.headers.get("if-none-match")
        return not known or reply.headers.get("etag", known) != known
    if reply.status == 404:  # The resource itself must say so, not the routing before it.
        try:
            faults.raise_for_fault(reply)
        except (SapError, UnexpectedReply) as error:
            return not isinstance(error, NotFound)
    length, accept = reply.headers.get("content-length", ""), request.headers.get("accept", "")
    is_xml, is_text = reply.media_type.endswith("xml"), reply.media_type == "text/plain"
    return (
        reply.status // 100 != 2
        or (length.isdecimal() and int(length) > len(reply.body))
        or (is_xml and reply.body.rstrip()[-1:] not in b">")
        or (accept == "text/plain" and (is_xml or reply.media_type == "text/html"))
        or (accept.endswith("xml") and "text/" not in accept and is_text and bool(reply.body))
    )


def plan(requests: Sequence[Request], in_flight: int, *, at_once: bool = False) -> list[list[int]]:
    """Group reads, by their indexes, into envelopes. A group of one is a single request.

    The parts of an envelope share an ABAP session, and nobody has measured what they leave in its
    buffers. So two versions of a resource go in different envelopes, as do two checks of an object.
    A check can hold unsaved text, and comes after the reads. A run cannot be repeated, and goes
    alone. `at_once` uses all requests that may be in flight, even for a few reads.
    """
    variants: defaultdict[object, list[object]] = defaultdict(list)
    layers: defaultdict[int, list[int]] = defaultdict(list)
    groups = [[index] for index, request in enumerate(requests) if request.once]
    for index, request in enumerate(requests):
        if not request.once:
            subject, variant = _subject(request)
            if variant not in variants[subject]:
                variants[subject].append(variant)
            layers[variants[subject].index(variant)].append(index)
    for layer in layers.values():
        for span in spread(len(layer), in_flight, 1 if at_once else _MIN_PARTS):
            indexes = layer[span.start : span.stop]
            groups.append(sorted(indexes, key=lambda index: requests[index].path == _CHECKS))
    return groups


def _subject(request: Request) -> tuple[object, object]:
    """What a request is about, and which form of that it wants."""
    if request.path == _CHECKS and (checked := _CHECKED.search(request.body)):
        return checked[1], request.body
    return request.path, dict(request.query).get("version")


def spread(count: int, in_flight: int, fewest: int = _MIN_PARTS) -> list[range]:
    """Cut `count` reads into envelopes of even size, since SAP runs the parts of each in turn."""
    rounds = -(-count // (MAX_PARTS * in_flight))
    envelopes = max(min(rounds * in_flight, count // fewest), 1)
    return [range(count * i // envelopes, count * (i + 1) // envelopes) for i in range(envelopes)]
