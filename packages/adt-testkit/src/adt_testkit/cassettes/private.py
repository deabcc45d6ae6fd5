"""Finding the users, hosts and secrets that traffic gives away."""

import base64
import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Literal
from urllib.parse import unquote

from adt_core import Request, Response
from adt_core._util.secret_patterns import (
    CREDENTIAL_NAME,
    GIT_TOKEN,
    JWT,
    SESSION_NAME,
    is_secret_git_setting,
)
from adt_testkit.cassettes.tape import as_text

Kind = Literal["user", "host", "secret"]
Found = Iterator[tuple[Kind, str]]

_FIELDS: dict[Kind, str] = {
    "user": "responsible|owner|owner_desc|author|processor|contactperson|uname|e?mail"
    "|(?:last)?(?:created|changed|modified|released|locked|deserialized)_?by"
    "|(?:as4|corr|target|request|modification|debuggee_?|ide|listener_?|sap-|remote)?user(?:_?name)?"
    "|(?:user)?fullname",
    "host": "host(?:_?name)?",
    "secret": f"{SESSION_NAME}|(?:sap-|remote)?passw(?:or)?d|client_secret|assertion"
    "|(?:access|refresh|id)_token|reentrance-ticket|saml(?:request|response)"
    "|sap-login-xsrf",
}
_FIELD_NAMES = {kind: re.compile(names, re.IGNORECASE) for kind, names in _FIELDS.items()}
_NAMED_VALUES = [
    re.compile(pattern)
    for pattern in (
        r'[\s:]([\w-]+)="([^"]+)"',
        r"[\s:]([\w-]+)='([^']+)'",
        r"<(?:\w+:)?([\w-]+)(?: [^<>]*)?(?<!/)>([^<]+)</",
        r' (?:name|key)="([\w-]+)">([^<]+)</',
        r'"([\w-]+)"\s*:\s*"([^"]+)"',
        r'\b(?:name|key)="([\w-]+)"[^<>]*? value="([^"]+)"',
    )
]
_PARAMETER = re.compile(r"""(?:^|[?&]|&amp;)([\w-]+)=([^&\s"'<>#]+)""")
_BY_SHAPE: list[tuple[Kind, re.Pattern[str]]] = [
    ("user", re.compile(r"<(?:\w+:)?author\b[^<>]*>\s*<(?:\w+:)?name>([^<]+)")),
    ("user", re.compile(r'-ID">EU<[^"]*"T100KEY-NO">510<[^"]*"T100KEY-V1">([^<]+)')),
    ("user", re.compile(r"<\w*[mM]essage\b[^<>]*>[^<]*?(?:[Uu]ser|Benutzer) ([A-Z]\w*[A-Z\d])\b")),
    ("user", re.compile(r"(?<![\w.+%-])([\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,})(?!\.?[\w/-])")),
    ("user", re.compile(r"/system/users/([\w.%-]+)")),
    ("user", re.compile(r"/dumps?/\d{14}[\w.-]+(?:%20)+([A-Z][\w.-]*)%20")),
    ("user", re.compile(r"equals *\( *(?:user|responsible) *, *([\w.-]+)")),
    ("host", re.compile(r"https?://(?:[^/\s@\"<]*@)?([A-Za-z\d][\w.-]*[A-Za-z\d])")),
    ("host", re.compile(r"(?<![A-Za-z\d-])(?:\d{14})?([a-z][a-z\d-]+)_[A-Z][A-Z\d]{2}_\d\d(?!\w)")),
    ("secret", re.compile(r"https?://[^/\s:@\"<]*:([^/\s@\"<]+)@")),
    ("secret", re.compile(r"/core/http/sessions/(\w+)")),
    ("secret", re.compile(f"({JWT}|{GIT_TOKEN})")),
]
_USER_ENTRY = re.compile(r"<atom:id>([^<]+)</atom:id>.*?<atom:title>([^<]*)<", re.DOTALL)
_SECRET_HEADER = re.compile(f"{CREDENTIAL_NAME}|auth|passw|sso|ticket")
_SOURCE = re.compile(r"/source/|/includes/|/versions/.*/content", re.IGNORECASE)


def is_source(request: Request, message: Request | Response) -> bool:
    """Whether a body is program text, in which nothing is looked for and short names are words."""
    failed = isinstance(message, Response) and message.status >= 300
    plain = message.headers.get("content-type", "text/plain").lower().startswith("text/plain")
    return plain and not failed and bool(_SOURCE.search(request.path))


def basic_credentials(value: str) -> tuple[str, str] | None:
    scheme, _, encoded = value.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            user, _, password = as_text(base64.b64decode(encoded)).partition(":")
            return user, password
    return None


@lru_cache(maxsize=1024)
def field_kind(name: str) -> Kind | None:
    return next((kind for kind, names in _FIELD_NAMES.items() if names.fullmatch(name)), None)


def in_exchange(request: Request, response: Response | None) -> Found:
    yield from _in_text(request.path)
    for name, value in request.query:
        yield from _in_field(name, value)
        yield from _in_text(value)
    for cookie in request.headers.get("cookie", "").split(";"):
        yield from _in_cookie(cookie)
    for message in (request, response) if response else (request,):
        for name, value in message.headers.items():
            yield from _in_header(name, value)
        if not is_source(request, message):
            yield from _in_text(as_text(message.body))
            yield from _in_git_settings(message.body)
    if response:
        for cookie in response.cookies:
            yield from _in_cookie(cookie.partition(";")[0])
        if "/system/users" in request.path:
            for entry in _USER_ENTRY.findall(response.text):
                yield from (("user", html.unescape(name)) for name in entry)


def _in_header(name: str, value: str) -> Found:
    if _SECRET_HEADER.search(name) and name != "www-authenticate":
        if len(token := value.rpartition(" ")[2]) >= 8 and token.lower() != "required":
            yield "secret", token
        if credentials := basic_credentials(value):
            yield "user", credentials[0]
            yield "secret", credentials[1]
    if name in {"location", "content-location"}:
        yield from _in_text(value)
    elif name != "host":
        yield from _in_field(name, value)


def _in_cookie(cookie: str) -> Found:
    name, _, value = cookie.strip().partition("=")
    if name != "sap-usercontext" and len(value) >= 8:
        yield "secret", unquote(value.strip('"'))


def _in_field(name: str, value: str) -> Found:
    if kind := field_kind(name):
        yield kind, value


def _in_git_settings(body: bytes) -> Found:
    """In the JSON of gCTS, a Git credential is the `value` beside a `key` that names it."""
    objects: list[dict[str, object]] = []
    with suppress(ValueError, RecursionError):
        json.loads(body, object_hook=objects.append)
    for each in objects:
        value = each.get("value")
        is_text = isinstance(value, str) and value.lower() not in {"true", "false", "x"}
        if is_text and is_secret_git_setting(str(each.get("key", ""))):
            yield "secret", str(value)


def _in_text(text: str) -> Found:
    for pattern in _NAMED_VALUES:
        for name, value in dict.fromkeys(pattern.findall(text)):
            yield from _in_field(name, html.unescape(value))
    for name, value in _PARAMETER.findall(text):
        yield from _in_field(name, unquote(value))
    for form in dict.fromkeys([text, unquote(text)]):
        for kind, pattern in _BY_SHAPE:
            yield from ((kind, unquote(html.unescape(value))) for value in pattern.findall(form))
