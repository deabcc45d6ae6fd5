"""Putting numbered placeholders where users, hosts and secrets stood."""

import base64
import html
import json
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Literal
from urllib.parse import quote, urlsplit

from adt_core import Request, Response
from adt_testkit.cassettes import private
from adt_testkit.cassettes.envelopes import boundary_of
from adt_testkit.cassettes.private import Kind
from adt_testkit.cassettes.tape import Exchange, as_bytes, as_text

PLACEHOLDER = re.compile(r"adtuser\d+|adthost\d+\.invalid|adtsecret\d+x", re.IGNORECASE)
OWN_USER = "ADTUSER1"
OWN_HOST = "adthost1.invalid"
LOGON_PARAMETERS = frozenset({"sap-client", "sap-language", "saml2", "sap-user", "sap-password"})

_Place = Literal["source", "markup", "text"]

_SENT_HEADERS = ("accept", "content-type", "if-match", "if-none-match")
_REPLY_HEADERS = (
    *("allow", "content-disposition", "content-location", "content-type", "etag"),
    *("last-modified", "location", "retry-after", "sap-err-id", "x-sap-icm-err-id"),
)
_NEVER_PRIVATE = ("accept", "content-type", "allow", "last-modified", "retry-after")
_PUBLIC = (
    *("sap", "sap*", "ddic", "sap ag", "sap se", "true", "false", "unknown"),
    *("sap.com", "www.sap.com", "help.sap.com", "www.w3.org", "github.com", "purl.org"),
    *("schemas.microsoft.com", "schemas.xmlsoap.org", "docs.oasis-open.org"),
)
_SHORT = 4
"""A user name up to this length may well be a keyword, too."""

_ESCAPED = r"(?<=%[0-9a-f]{2})|(?<=%25[0-9a-f]{2})|(?<=\\[nrt])"
# Each starts by looking ahead for the name, which rules out most places at the least cost.
_WORD = rf"(?={{name}})(?:(?<![\w%])|{_ESCAPED}|(?<=%)(?![0-9a-f]{{2}}))(?:{{name}})(?!\w)"
_HOST = (
    rf"(?={{name}})(?:(?<![a-z\d-])|{_ESCAPED}|(?<=\d{{14}}))(?:{{name}})"
    r"(?![a-z\d-]|\.[a-z\d])"
)
_COMMENT = re.compile(r'^\s*\*|"|//|--|/\*')
_NAME_FOLLOWS = re.compile(r"\b(?:by|author|user|owner|contact|ask|todo)[:(= ]+$", re.IGNORECASE)
_BASE64 = re.compile(r'(?<=[>"])[A-Za-z\d+/\r\n]{4,}={0,2}(?=\s*[<"])')


def within_base64(text: str, change: Callable[[str], str]) -> str:
    """Apply `change` to the text in each element or attribute that holds Base64."""

    def recode(found: re.Match[str]) -> str:
        try:
            before = base64.b64decode(found[0]).decode()
        except ValueError:
            return found[0]
        after = change(before)
        return found[0] if after == before else base64.b64encode(as_bytes(after)).decode()

    return _BASE64.sub(recode, text)


def cased_like(model: str, name: str) -> str:
    if model.islower():
        return name.lower()
    return name.capitalize() if model != model.upper() else name.upper()


class Scrubber:
    """Learns from all traffic first, since a name may show before it is known to be one."""

    def __init__(self, *, secrets: Iterable[str] = (), keep: Iterable[str] = ()) -> None:
        self._keep = {name.lower() for name in keep}
        self._known: dict[tuple[Kind, str], str] = {}
        """Each value's pattern. Users and hosts are in lower case."""
        self._numbers: dict[Kind, dict[str, int]] = {"user": {}, "host": {}, "secret": {}}
        for secret in filter(None, secrets):
            self._known["secret", secret] = f"(?i:{_spellings(secret)})"

    def learn_system(self, user: str, url: str) -> None:
        """The user and the host:port of the recording take the number 1."""
        address, host = urlsplit(url).netloc.lower(), urlsplit(url).hostname or ""
        self._numbers["user"][user.strip().lower()] = self._numbers["host"][address] = 1
        self._add("user", user)
        self._add("host", address)
        self._add("host", host)
        if not (label := host.partition(".")[0]).isdecimal():
            self._add("host", label)

    def learn(self, exchange: Exchange) -> None:
        response = None if isinstance(exchange.outcome, str) else exchange.outcome
        for kind, value in private.in_exchange(exchange.request, response):
            self._add(kind, value)

    def exchange(self, exchange: Exchange) -> Exchange:
        """The exchange as it may be stored."""
        sent, reply = exchange.request, exchange.outcome
        query = [(k, self.text(v)) for k, v in sent.query if k.lower() not in LOGON_PARAMETERS]
        headers, body = self._headers(sent.headers, _SENT_HEADERS), self._body(sent, sent)
        if boundary := boundary_of(sent):
            headers["content-type"] = headers["content-type"].replace(boundary, "boundary")
            body = body.replace(as_bytes(f"--{boundary}"), b"--boundary")
        request = Request(sent.method, self.text(sent.path), query, headers, body)
        if isinstance(reply, str):
            return Exchange(request, reply)
        headers = self._headers(reply.headers, _REPLY_HEADERS)
        if reply.headers.get("x-csrf-token", "").lower() == "required":
            headers["x-csrf-token"] = "Required"
        return Exchange(request, Response(reply.status, headers, self._body(sent, reply)))

    def text(self, text: str, place: _Place = "text") -> str:
        lowered = text.lower()
        present = [entry for entry in self._known if _sure_part(entry[1]) in lowered]
        if not present:
            return text
        present.sort(key=lambda entry: -len(entry[1]))

        def replace(found: re.Match[str]) -> str:
            kind, value = present[(found.lastindex or 0) - 1]
            if not _means_it(kind, value, found, place):
                return found[0]
            numbers = self._numbers[kind]
            # Each spelling of a secret has its own number, so that a replay can restore it.
            number = numbers.setdefault(found[0] if kind == "secret" else value, len(numbers) + 1)
            if kind == "user":
                return cased_like(re.sub(r"%\w\w|&\w+;", "", found[0]), f"adtuser{number}")
            return f"adthost{number}.invalid" if kind == "host" else f"ADTSECRET{number}X"

        return re.sub("|".join(f"({self._known[entry]})" for entry in present), replace, text)

    def _add(self, kind: Kind, value: str) -> None:
        value = value.strip() if kind == "secret" else value.strip().lower()
        if not value or (kind, value) in self._known or PLACEHOLDER.fullmatch(value):
            return
        if kind == "secret":
            # A password such as "test" is also a part of many words.
            frame = "{name}" if len(value) >= 8 else f"(?i:{_WORD})"
            self._known[kind, value] = frame.replace("{name}", f"(?-i:{_spellings(value)})")
        elif value not in self._keep and value not in _PUBLIC and _may_be_name(value):
            frame = _WORD if kind == "user" else _HOST
            self._known[kind, value] = f"(?i:{frame.replace('{name}', _spellings(value))})"

    def _headers(self, headers: Mapping[str, str], kept: Iterable[str]) -> dict[str, str]:
        return {
            name: headers[name] if name in _NEVER_PRIVATE else self.text(headers[name])
            for name in kept
            if name in headers
        }

    def _body(self, request: Request, message: Request | Response) -> bytes:
        text = as_text(message.body)
        if private.is_source(request, message):
            return as_bytes(self.text(text, "source"))
        text = within_base64(text, lambda inner: self.text(inner, "source"))
        return as_bytes(self.text(text, "markup" if text.lstrip("\ufeff")[:1] == "<" else "text"))


def _may_be_name(value: str) -> bool:
    """Flags, masks and blanks also stand in the fields that hold names."""
    return len(value) > 1 and "*" not in value and any(map(str.isalnum, value))


@cache
def _sure_part(value: str) -> str:
    """What stands in every spelling of the value."""
    runs: list[str] = re.findall(r"[a-z0-9]+", value.lower())
    return max(runs, key=len, default="")


def _spellings(value: str) -> str:
    """A pattern for the value as it is, and as URLs, XML and JSON escape it."""
    return "".join(map(_character, value))


def _character(char: str) -> str:
    if char.isascii() and char.isalnum():
        return char
    escapes = {html.escape(char), json.dumps(char)[1:-1], f"&#{ord(char)};"}
    escapes |= {"'": {"&apos;"}, " ": {"+"}, "/": {"\\/"}}.get(char, set())
    for form in {char, char.upper()}:
        percent = "".join(f"%{byte:02X}" for byte in as_bytes(form))
        escapes |= {form, percent, quote(percent)}
    ordered = sorted(escapes, key=lambda escape: (-len(escape), escape))
    return f"(?i:{'|'.join(map(re.escape, ordered))})"


def _means_it(kind: Kind, value: str, found: re.Match[str], place: _Place) -> bool:
    """False where the same word is part of the protocol or of the program."""
    text, start, end = found.string, found.start(), found.end()
    before, after = text[max(start - 255, 0) : start].rpartition("\n")[2], text[end : end + 40]
    if len(value) >= 8 and kind == "secret":
        return True
    if place == "markup" and _is_markup(before, after):
        return False
    if kind == "host":
        return (
            not value.isalpha()
            or len(value) >= 8
            or before.lower().endswith(("//", "%2f%2f", "@"))
            or bool(re.match(r"_[A-Z][A-Z\d]{2}_\d\d", after))
            or (before.endswith((">", '"')) and after.startswith(("<", '"')))
        )
    if len(value) > _SHORT or kind == "secret":
        return True
    if place == "source":
        return _names_a_person(before, found[0], after)
    return not before.lower().endswith(("/", "%2f")) or before.endswith("/users/")


def _names_a_person(before: str, word: str, after: str) -> bool:
    """Tells the user MAX from the function, and from the plain word in a comment."""
    if before[-1:] + after[:1] in {"''", "``"}:
        return True
    if _COMMENT.search(before):
        return not word.islower() or bool(_NAME_FOLLOWS.search(before))
    return before.lower().split()[-1:] == ["break"]


def _is_markup(before: str, after: str) -> bool:
    return bool(re.search(r"</?(?:\w+:)?$", before) or re.match(r'(?::\w+)?="', after))
