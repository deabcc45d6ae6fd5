"""The batch envelope, the XML wrapper and the reading of SAP's refusals."""

import re
from contextlib import suppress
from xml.etree import ElementTree as ET

from common import attempt, contents

from adt_core.wire import envelope, faults, media, xml
from adt_core.wire.http import Request, Response

MAX_BYTES = 1500
WORDS = [
    *("\r\n--b\r\n", "\r\n--b--\r\n", "\r\n\r\n", "HTTP/1.1 200 OK\r\n", "Content-Length: 1\r\n"),
    *('<?xml version="1.0" encoding="utf-16"?>', '<!DOCTYPE a [<!ENTITY e "x">]>', "&e;", "&#1;"),
    *("<![CDATA[", "]]>", "<!--", "-->", "<a>", "</a>", "<a/>", ' xmlns:a="b"', ' xmlns=""'),
    *("<exception>", "<html>", "<title>", 'id="msgText"', "\ufeff", "&#x110000;", "&#" + "9" * 20),
]
_MIXED = {"content-type": "multipart/mixed; boundary=b"}


def _framed(bodies) -> bytes:
    head = b"--b\r\nContent-Type: application/http\r\n\r\nHTTP/1.1 200 OK\r\nETag: 1\r\n\r\n"
    return b"".join(head + body + b"\r\n" for body in bodies) + b"--b--\r\n"


def seeds(files):
    yield _framed([b"one", b"", b"<a/>"])
    yield b'<a b="c"><b>d</b><b/></a>'
    for text in contents(files, ".xml", ".html"):
        if len(text) < MAX_BYTES or "<html" in text:
            yield text.encode()


def check(data: bytes) -> None:
    _check_envelope(data)
    _check_reading(data)
    text = data.decode(errors="replace")
    if built := attempt(xml.element, "a", {"b": text}, text):
        node = xml.parse(built.document(), "a")
        assert node["b"] == node.text() == text
        assert not node.children()
    for status, kind in ((200, "text/html"), (400, "application/xml"), (500, "text/html")):
        response = Response(status, {"content-type": kind}, data)
        attempt(faults.raise_for_fault, response)
        attempt(faults.context_is_dead, response)
    attempt(media.named_types, Response(406, {}, data))


def _check_envelope(data: bytes) -> None:
    for count in range(4):
        replies = attempt(envelope.unpack, Response(200, _MIXED, data), count)
        assert replies is None or len(replies) == count
    attempt(envelope.unpack, Response(200, {"content-type": data.decode("latin-1")}, data), 1)
    bodies = data.split(b"\0", 3)
    replies = attempt(envelope.unpack, Response(200, _MIXED, _framed(bodies)), len(bodies))
    if not re.search(rb"(?:^|\r\n)--b(?:--)?(?:\r\n|\Z)", data.replace(b"\0", b"\r\n")):
        assert [reply.body for reply in replies or ()] == bodies
    text = bodies[0].decode(errors="replace")
    if request := attempt(Request, "PUT", "/a", {"q": text}, {"h": text}, bodies[-1]):
        packed = envelope.pack([request, request])
        boundary = packed.headers["content-type"].partition("=")[2].encode()
        _, one, two, _ = packed.body.split(b"--" + boundary)
        for part in (one, two):
            _, head, body = part.split(b"\r\n\r\n", 2)
            assert head.count(b"\n") == 1 + bool(request.body), "a header is injected"
            assert body.startswith(request.body)


def _check_reading(data: bytes) -> None:
    """The wrapper finds as many elements as ElementTree does."""
    root = attempt(xml.parse, data)
    if root is None:
        return
    streamed: list[xml.Node] = []
    for child in root.children()[:1]:
        attempt(xml.stream, data, root.name, child.name, streamed.append)
        assert len(streamed) == sum(each.name == child.name for each in root.children())
    count, nodes = 0, [root]
    while nodes:
        count += 1
        nodes += nodes.pop().children()
    with suppress(ET.ParseError, LookupError, ValueError):
        assert count == len(list(ET.fromstring(data).iter()))
