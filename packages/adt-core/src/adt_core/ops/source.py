"""Reading and writing source text."""

import re
from functools import partial
from typing import Literal

from attrs import field, frozen

from adt_core.abap import json_source
from adt_core.abap.text import normalize
from adt_core.errors import UnexpectedReply
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Content
from adt_core.ops import locks
from adt_core.ops.locks import Lock
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation

Version = Literal["active", "inactive"]

_ACTIVE_TAG = re.compile(r'(W/)?"?\d{14}001')


@frozen
class StoredText:
    """One version of one source part, with LF line ends."""

    text: str
    etag: str = ""
    body: bytes = field(default=b"", repr=False)
    """What the text was made from, if that is a document or a text pool."""
    media_type: str = ""
    """Of a document."""

    @property
    def may_be_draft(self) -> bool:
        """Whether the ETag suggests a draft. Only the metadata is proof.

        The ETag of an active version is a time followed by 001.
        """
        return bool(self.etag) and not _ACTIVE_TAG.match(self.etag)


def read_text(
    ref: ObjectRef, part: str, version: Version, known: StoredText | None = None
) -> Operation[StoredText]:
    """Read one source part.

    `inactive` is the newest text, draft or not. If `known` is current, it is the result.
    """
    accept = "application/json, */*" if ref.type.content is Content.JSON else "text/plain"
    request = get(ref.source_uri(part), {"version": version}, accept=accept)
    if known and known.etag:
        request = request.with_headers({"if-none-match": known.etag})
    return Operation(
        request, partial(decode_text, known, is_abap=ref.type.content is Content.ABAP), Effect.READ
    )


def decode_text(
    known: StoredText | None, response: Response, *, is_abap: bool = False
) -> StoredText:
    if response.status == 304 and known:
        return known
    if response.status != 200:
        raise UnexpectedReply(f"SAP answered a source read with HTTP {response.status}.")
    return StoredText(
        normalize(response.text, keep_blanks=not is_abap), response.headers.get("etag", "")
    )


def write_text(lock: Lock, part: str, text: str, transport: str | None) -> Operation[None]:
    path, kind = lock.ref.source_uri(part), lock.ref.type.source_media_type
    if lock.ref.type.content is Content.JSON:
        json_source.parse(text)  # A merge of two valid texts can lack a comma.
    return locks.change(lock, "PUT", path, transport, body=text, content_type=kind)


def create_include(lock: Lock, part: str, transport: str | None) -> Operation[None]:
    """Create a class include. A class has no test include until then."""
    attributes = {
        "xmlns:class": f"{xml.SAP}adt/oo/classes",
        **xml.ADTCORE,
        "adtcore:name": "dummy",
        "class:includeType": part,
    }
    body = xml.element("class:abapClassInclude", attributes).document()
    path, kind = f"{lock.ref.uri}/includes", f"{VENDOR}oo.classincludes+xml"
    return locks.change(lock, "POST", path, transport, body=body, content_type=kind)
