"""What to send in place of a media type that SAP refused."""

import re
from collections.abc import Iterable

from adt_core.wire.http import Response

REFUSED_HEADER = {406: "accept", 415: "content-type"}

_NAMED = re.compile(r"\b(?:application|text)/[\w.+-]*\w")
_VERSION = re.compile(r"\.v(\d+)")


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
