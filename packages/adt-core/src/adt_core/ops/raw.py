"""A raw request as an operation, and its reply without secrets."""

import html
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from attrs import evolve, field, frozen

from adt_core._util.secret_patterns import CREDENTIAL_NAME, GIT_SETTING, MASK, SESSION_NAME
from adt_core.errors import AdtError
from adt_core.objects.refs import ADT
from adt_core.ops.raw_rules import GCTS, RawVerdict
from adt_core.ops.raw_scope import RawScope
from adt_core.wire import faults
from adt_core.wire.http import Request, Response
from adt_core.wire.operation import Operation

_SHORTEST_SECRET = 6
"""Masking a shorter text wherever it stands would garble the reply, and so give it away."""
_SHOWN_HEADERS = (
    *("content-type", "etag", "last-modified", "location", "content-location"),
    *("allow", "retry-after", "sap-err-id"),
)
_SESSION = re.compile(
    rf"((?:{SESSION_NAME})="
    r"|x-csrf-token: *|authorization: *(?:Basic|Bearer) +)[\w%+/=:!.-]{8,}",
    re.IGNORECASE,
)
_USER_IN_URL = re.compile(r"(?:(?<=://)|(?<=:\\/\\/))[^/\s\"'<>]{1,512}(?=@)")
_XML_SECRET = re.compile(
    rf"(<[\w:]{{0,40}}(?:{CREDENTIAL_NAME})>)(<!\[CDATA\[.*?]]>|[^<]+)", re.IGNORECASE
)
_JSON_SECRET = re.compile(rf'((?:{CREDENTIAL_NAME})"\s*:\s*")((?:[^"\\]|\\.)+)', re.IGNORECASE)
_PREVIEW_MESSAGE = re.compile(r'<dataPreview:message\b[^>]*:text="([^"]*)')
_NOT_DONE = re.compile(
    r'<(?:\w+:)?msg\b[^>]*\btype="[EAX]"|isDeleted="false"|activationExecuted="false"'
    r"|<(?:\w+:)?inactiveObjects\b|<SEVERITY>ERROR<|status=\"abortrel|\"severity\":\s*\"ERROR\""
)


@frozen
class RawReply:
    """SAP's answer. `problem` says why it is a failure; an empty one proves no success."""

    status: int
    headers: dict[str, str] = field(factory=dict)
    body: bytes = field(default=b"", repr=False)
    problem: str = ""
    redacted: bool = False
    """Secrets in the body were masked, so it must not be written back."""
    changes: bool = False
    """The request was judged to change or run something."""

    @property
    def ok(self) -> bool:
        return not self.problem

    @property
    def text(self) -> str | None:
        """The body as text, or None if it is not UTF-8."""
        with suppress(UnicodeError):
            return None if b"\0" in self.body else self.body.decode("utf-8-sig")
        return None


@frozen(eq=False)
class _RawOperation(Operation[RawReply]):
    def finish(self, response: Response) -> RawReply:
        """Decode the reply. A refusal by SAP is a result here, since the caller wants its body."""
        if faults.wants_logon(response):
            faults.raise_for_fault(response)
        return self.decode(response)


def operations(verdict: RawVerdict, secrets: Iterable[str] = ()) -> list[Operation[RawReply]]:
    """The operation to run, followed by those that are only checked, and never sent.

    Each of those lets the gate check one further package or transport.
    """
    scope, numbers = verdict.scope or RawScope(), verdict.transports or ()
    first = _RawOperation(
        evolve(verdict.request, slow=verdict.request.method not in {"GET", "HEAD"}),
        partial(decode, verdict, secrets),
        verdict.effect,
        scope.targets,
        package=next(iter(scope.packages), None),
        transport=next(iter(numbers), None),
        tables=verdict.tables,
        raw=True,
        packageless=verdict.scope == RawScope(),
        failure=lambda reply: AdtError(reply.problem) if reply.problem else None,
    )
    return [
        first,
        *(evolve(first, package=name) for name in scope.packages[1:]),
        *(evolve(first, transport=number) for number in numbers[1:]),
    ]


def decode(verdict: RawVerdict, secrets: Iterable[str], response: Response) -> RawReply:
    request, changes = verdict.request, verdict.effect.changes and not verdict.only_looks
    cookies = (header.partition(";")[0].partition("=")[2] for header in response.cookies)
    known = (
        *secrets,
        *(value for value in cookies if not value.startswith("sap-")),
        response.headers.get("x-csrf-token", ""),
        *(_secrets_in(request.body.decode(errors="replace")) if _is_git(request) else ()),
    )
    original = response.body.decode(errors="surrogateescape")
    text = redact(request, original, known)
    headers = {
        name: _USER_IN_URL.sub(MASK, redact(request, response.headers[name], known))
        for name in _SHOWN_HEADERS
        if name in response.headers
    }
    body = text.encode(errors="surrogateescape")
    problem = _problem(Response(response.status, headers, body), changes=changes)
    return RawReply(response.status, headers, body, problem, text != original, changes)


def redact(request: Request, text: str, secrets: Iterable[str] = ()) -> str:
    """Mask what must not be shown of a text that belongs to this request or its reply."""
    if _is_git(request):
        with suppress(ValueError, RecursionError):
            document = json.loads(text)
            if (masked := _masked(document, request.path.partition("/config/")[2])) != document:
                text = json.dumps(masked)
        for pattern in (_XML_SECRET, _JSON_SECRET):
            text = pattern.sub(rf"\1{MASK}", text)
        text = _USER_IN_URL.sub(MASK, text)
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, MASK)
    return _SESSION.sub(rf"\1{MASK}", text)


def _is_git(request: Request) -> bool:
    return request.path.lower().startswith((GCTS, f"{ADT}/abapgit"))


def _secrets_in(body: str) -> list[str]:
    return [found[2] for pattern in (_XML_SECRET, _JSON_SECRET) for found in pattern.finditer(body)]


def _masked(value: object, setting: str) -> object:
    """Mask secret settings in JSON.

    In gCTS, the name of a setting stands beside its `value`, or in the path.
    """
    if isinstance(value, list):
        return [_masked(item, setting) for item in value]
    if not isinstance(value, dict):
        return value
    masked = {name: _masked(item, setting) for name, item in value.items()}
    if value.get("value") and re.search(f"(?i){GIT_SETTING}", str(value.get("key", setting))):
        masked["value"] = MASK
    return masked


def _problem(response: Response, *, changes: bool) -> str:
    try:
        faults.raise_for_fault(response, expects_page=bool(response.body.strip()))
    except AdtError as error:
        return error.message[:500]
    if response.status // 100 != 2:
        return f"SAP answered HTTP {response.status}."
    if (said := _PREVIEW_MESSAGE.search(response.text)) and ":columns>" not in response.text:
        return f"SAP gave no rows: {html.unescape(said[1])}"
    if changes and _NOT_DONE.search(response.text):
        return "SAP's reply says that the change was not made, or not all of it."
    return ""
