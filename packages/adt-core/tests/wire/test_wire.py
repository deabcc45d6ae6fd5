"""URIs, XML and the envelope."""

from email import message_from_bytes
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree as ET

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adt_core import ObjectRef, Request, Response, errors
from adt_core.objects.refs import Location, locate
from adt_core.objects.types import TYPES, Content, object_type
from adt_core.wire import envelope, faults, xml
from adt_core.wire.http import get, post

names = st.from_regex(r"(/[A-Z0-9]{1,8}/)?[A-Z$][A-Z0-9_%<>=]{0,18}", fullmatch=True)
xml_text = st.text(
    st.characters(min_codepoint=32, max_codepoint=0xD7FF) | st.sampled_from("\t\r\n")
)


@given(st.sampled_from(TYPES), names, names, st.data())
def test_uris_round_trip(row, name, group, data):
    ref = ObjectRef(row, name.lower(), group if row.in_group else None)
    assert locate(ref.uri) == locate(ref.uri.upper()) == Location(ref)
    assert ref.uri.count("/") == 4 + row.collection.count("/") + 1
    if row.content is not Content.DOCUMENT:
        part = data.draw(st.sampled_from(row.parts))
        uri = f"{ref.source_uri(part)}?context=%2fx#start=3,4;end=5,6"
        assert locate(uri) == Location(ref, part, 3, 4)


def test_names_are_encoded_once():
    assert ObjectRef("class", "/ACME/CL_X").uri == "/sap/bc/adt/oo/classes/%2facme%2fcl_x"
    assert ObjectRef("DEVC/K", "$TMP").uri == "/sap/bc/adt/packages/%24tmp"
    assert [object_type(key).code for key in ("fm", "incl", "fugr/i", "TABL", "structure")] == [
        *("FUGR/FF", "PROG/I", "FUGR/I", "TABL/DT", "TABL/DS")
    ]


@pytest.mark.parametrize("name", ["", "..", "a/b", "a b", "a?b", "a#b", "größe", "a\nb", "Z*"])
def test_what_cannot_be_a_name_is_refused(name):
    with pytest.raises(errors.InvalidInput):
        ObjectRef("PROG", name)


@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_query_values_stay_text(value):
    assert parse_qsl(urlsplit(get("/x", {"q": value}).target).query) == [("q", value)]
    assert "+" not in get("/x", {"q": value}).target


def test_line_breaks_cannot_enter_a_request_head():
    with pytest.raises(errors.InvalidInput):
        Request("GET", "/x HTTP/1.1\r\nHost: y")
    with pytest.raises(errors.InvalidInput):
        Request("GET", "/x", headers={"if-none-match": "a\r\nb: c"})


@given(xml_text, xml_text)
def test_text_survives_xml(attribute, content):
    document = xml.element("a", {"b": attribute}, content).document()
    other, ours = ET.fromstring(document), xml.parse(document)
    assert (other.get("b"), other.text or "") == (ours["b"], ours.text()) == (attribute, content)


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (b"<a>" * 201 + b"</a>" * 201, errors.LimitExceeded),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', errors.LimitExceeded),
        (b"", errors.UnexpectedReply),
        (b"<html/>", errors.UnexpectedReply),
    ],
)
def test_bad_xml_is_refused(body, error):
    with pytest.raises(error):
        xml.parse(body, "a")


def test_control_characters_are_tolerated_in_replies_and_refused_in_requests():
    assert xml.parse(b"\n<a>x\x01y&#2;z&#10;</a>").text() == "x y z\n"
    with pytest.raises(errors.InvalidInput, match=r"U\+0001"):
        xml.element("a", None, "\x01")


bodies = st.lists(
    st.sampled_from([b"\r\n", b"\n", b"--", b"--b", b"--bb", b"x", b"\xc3\xa4", b" "])
)


@given(st.lists(bodies.map(b"".join), min_size=1, max_size=5))
def test_a_mime_parser_reads_our_envelope(payloads):
    packed = envelope.pack([post("/p", {"n": n}, body=body) for n, body in enumerate(payloads)])
    content_type = packed.headers["content-type"].encode()
    message = message_from_bytes(b"Content-Type: " + content_type + b"\r\n\r\n" + packed.body)
    parts = [part.get_payload(decode=True) for part in message.get_payload()]
    for number, (part, payload) in enumerate(zip(parts, payloads, strict=True)):
        head, _, body = part.partition(b"\r\n\r\n")
        assert head.startswith(b"POST /p?n=%d HTTP/1.1\r\nAccept: */*" % number)
        assert body == payload or (body, payload, number) == (b"\r\n", b"", len(parts) - 1)
        assert (b"Content-Length: %d" % len(payload) in head) == bool(payload)


def batch_reply(*parts):
    head = (
        b"--b1\r\nContent-Type: application/http\r\n\r\nHTTP/1.1 200  OK\r\n~server_protocol: x\r\n"
    )
    body = b"".join(head + part + b"\r\n" for part in parts) + b"--b1--"
    return Response(202, {"Content-Type": 'multipart/mixed; boundary="b1"; charset=utf-8'}, body)


@given(st.lists(bodies.map(b"".join), min_size=1, max_size=5))
def test_batch_replies_keep_every_byte(payloads):
    reply = batch_reply(*(b"ETag: 1\r\n\r\n" + payload for payload in payloads))
    parts = envelope.unpack(reply, len(payloads))
    assert [(part.status, part.headers["etag"], part.body) for part in parts] == [
        (200, "1", payload) for payload in payloads
    ]


def test_a_part_may_lack_its_empty_line_but_none_may_be_missing():
    assert envelope.unpack(batch_reply(b""), 1)[0].body == b""
    with pytest.raises(errors.UnexpectedReply, match="2 batched requests with 1"):
        envelope.unpack(batch_reply(b""), 2)


@given(st.integers(0, 20_000), st.integers(1, 16))
def test_envelopes_are_balanced_and_bounded(count, in_flight):
    groups = envelope.spread(count, in_flight)
    sizes = [len(group) for group in groups]
    assert [index for group in groups for index in group] == list(range(count))
    assert max(sizes) <= min(300, min(sizes) + 1)


@pytest.mark.parametrize("headers", [{"content-type": "text/html"}, {}])
@pytest.mark.parametrize("page", ["<html><form>SAMLRequest</form></html>", "<!DOCTYPE html><p>Hi"])
def test_no_web_page_passes_for_an_answer(headers, page):
    with pytest.raises(errors.LogonFailed) as caught:
        faults.raise_for_fault(Response(200, headers, page))
    assert "<" not in str(caught.value)
