"""What to send in place of a media type that SAP refused."""

import re
from collections.abc import Iterable

from adt_core.objects.refs import locate
from adt_core.wire.http import VENDOR, Request, Response

_NAMED = re.compile(r"\b(?:application|text)/[\w.+-]*\w")
_VERSION = re.compile(r"\.v(\d+)")


def refused_header(request: Request, response: Response) -> str:
    """The header whose media type the reply refuses, or an empty text."""
    if response.status == 400 and b'"ExceptionContentHandlerNotFound"' in response.body:  # 7.40
        sent = request.headers.get("content-type", "").partition(";")[0]
        return "content-type" if sent and sent in response.text else "accept"
    return {406: "accept", 415: "content-type"}.get(response.status, "")


def unversioned(refused: str, path: str) -> list[str]:
    """The type to try on 7.40, which takes only the resource's own, without a version."""
    ref = locate(path).ref
    own = VENDOR + ref.type.media_type if ref and ref.uri == path else refused
    plain = _VERSION.sub("", own)
    return [plain] if plain != refused else []


def named_types(refusal: Response) -> list[str]:
    """The types that a 406 or 415 lists as acceptable. Often there are none."""
    message = re.search(r"<message\b[^>]*>([^<]*)", refusal.text)
    return _NAMED.findall(message[1]) if message else []


def alternatives(header: str, refused: str, offered: Iterable[str]) -> list[str]:
    """A short list to try in order. A body can only go as another version of its own type."""
    if header == "accept":
        candidates = [", ".join(offered), "*/*"]
    else:
        family = _VERSION.sub("", refused)
        lower = _VERSION.sub(lambda match: f".v{max(int(match[1]) - 1, 1)}", refused)
        same = [other for other in offered if _VERSION.sub("", other) == family]
        candidates = [*sorted(same, reverse=True)[:1], lower, "application/*"]
    return [other for other in dict.fromkeys(candidates) if other and other != refused]
