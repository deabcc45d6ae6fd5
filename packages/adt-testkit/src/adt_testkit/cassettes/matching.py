"""When two requests are the same, and how they differ when they are not."""

import base64
import difflib
import re
from collections.abc import Collection, Iterable
from itertools import islice
from urllib.parse import unquote

from attrs import frozen

from adt_core import Request
from adt_testkit.cassettes import private
from adt_testkit.cassettes.envelopes import boundary_of
from adt_testkit.cassettes.scrubbing import LOGON_PARAMETERS, PLACEHOLDER
from adt_testkit.cassettes.tape import as_text, pieces

_CACHE_BUSTER = "_"
_CONTENT = re.compile(r"(<(?:\w+:)?content>)([A-Za-z\d+/=\s]+)(?=<)")
_HANDLE = re.compile(r"(lock_?handle(?:>|=\"?))[^<\"&\s]+", re.IGNORECASE)
_STANDS_FOR = {"adtu": r"([\w.@-]+)", "adth": r"([\w.-]+(?::\d+)?)", "adts": r"([^\n]+?)"}
_DIFF_LINES = 40


def key_of(request: Request, ignored: Collection[str] = ()) -> str:
    """Method and path, a line for each parameter, an empty line, and the body."""
    lines = [f"{request.method} {unquote(request.path).lower()}"]
    for name, value in sorted(request.query, key=lambda pair: pair[0]):
        if name.lower() not in {*LOGON_PARAMETERS, _CACHE_BUSTER, *ignored}:
            shown = "*" if private.field_kind(name) == "secret" else value.replace("\n", "\n  ")
            lines.append(f"?{name}={shown}")
    body = as_text(request.body)
    if boundary := boundary_of(request):
        body = body.replace(f"--{boundary}", "--boundary")
    if not private.is_source(request, request):
        body = _CONTENT.sub(_decoded, _HANDLE.sub(r"\1*", body))
    return "\n".join([*lines, "", body.replace("\r\n", "\n")])


def _decoded(found: re.Match[str]) -> str:
    try:
        return f"{found[1]}\n{base64.b64decode(found[2]).decode()}\n"
    except ValueError:
        return found[0]


@frozen
class Template:
    """A recorded key in which something was scrubbed."""

    placeholders: tuple[str, ...]
    pattern: re.Pattern[str]

    @classmethod
    def of(cls, key: str) -> "Template":
        placeholders = tuple(PLACEHOLDER.findall(key))
        gaps = [*(_STANDS_FOR[name[:4].lower()] for name in placeholders), ""]
        fixed = map(re.escape, PLACEHOLDER.split(key))
        return cls(placeholders, re.compile("".join(map(str.__add__, fixed, gaps))))

    def read(self, key: str) -> list[tuple[str, str]] | None:
        """What `key` has in the place of each placeholder, if the rest is the same."""
        found = self.pattern.fullmatch(key)
        return list(zip(self.placeholders, found.groups(), strict=True)) if found else None


def nearest(key: str, recorded: Iterable[str]) -> str | None:
    """The most similar key: first by method and path, then by the rest."""
    head, lines = key.partition("\n")[0], set(_lines(key))

    def likeness(other: str) -> tuple[float, float]:
        others = set(_lines(other))
        start = difflib.SequenceMatcher(None, head, other.partition("\n")[0]).ratio()
        return start, len(lines & others) / len(lines | others)

    return max(recorded, key=likeness, default=None)


def difference(recorded: str, sent: str) -> str:
    diff = difflib.unified_diff(_lines(recorded), _lines(sent), "recorded", "sent", lineterm="")
    lines = [_printable(line) for line in islice(diff, _DIFF_LINES + 1)]
    return "\n".join(lines[:_DIFF_LINES] + ["..."] * (len(lines) > _DIFF_LINES))


def _lines(key: str) -> list[str]:
    head, _, body = key.partition("\n\n")
    lines = [piece.removesuffix("\n") for piece in pieces(body)]
    return [*head.split("\n"), *lines, *[""] * body.endswith("\n")]


def _printable(line: str) -> str:
    return line[:500].encode(errors="backslashreplace").decode()
