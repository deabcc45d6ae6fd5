"""Taking out of a free text what identifies a customer, opens a system, or is source code."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from adt_core._gate.known_secrets import KnownSecrets
from adt_core._util.secret_patterns import (
    CREDENTIAL_NAME,
    GIT_TOKEN,
    HEADER_NAME,
    JWT,
    SESSION_NAME,
)
from adt_core.config import SystemConfig

_KEYWORDS = (
    "APPEND|CALL|CASE|CLASS|CLEAR|CONSTANTS|DATA|DEFINE|DELETE|ELSE|ELSEIF|END[A-Z]+|FIELD-SYMBOLS"
    "|FORM|FROM|FUNCTION|IF|INSERT|INTERFACE|LOOP|MESSAGE|METHODS?|MODIFY|MOVE|PARAMETERS|PERFORM"
    "|RAISE|READ|REPORT|SELECT|TYPES?|UPDATE|WHEN|WHERE|WRITE"
)
_SOURCE = (
    r"(?s:```.*?(?:```|\Z))",
    r"`[^`\n]*\s[^`\n]*`",
    r"^(?:[ \t]{2}|\t|[*\"@]\S|\* .*\*$).*",
    rf"\b(?:{_KEYWORDS})\b[ :(.].*",
    rf"(?i:^ ?(?:{_KEYWORDS})\b(?=.*[_=(:']).*)",
    r"^.*(?:\w[-=]>\w| [-+?]?= |[;{}]$).*",
)
_CREDENTIAL = f"{CREDENTIAL_NAME}|{HEADER_NAME}|{SESSION_NAME}|pass|sessionid|api.?key"
_PATTERNS = (
    ("[secret]", r"(?s)-----BEGIN .*?(?:-----END [^\n]*|\Z)"),
    ("[url]", r"(?i)\b[a-z][a-z0-9+]{1,10}://\S+"),
    ("[secret]", rf"(?i)(?:{_CREDENTIAL})[\w-]*[\"']?(?:\s*[:=]|\s+(?:is|was)\b).*"),
    ("[secret]", r"(?i)\b(?:basic|bearer) [\w+/=.-]{8,}"),
    ("[secret]", f"{JWT}|{GIT_TOKEN}"),
    ("[source]", "(?m)" + "|".join(_SOURCE)),
    ("[mail]", r"[\w.+-]+@[\w.-]+"),
    ("[user]", r"(?i)\b(?:sap-)?user(?:name)?\s*[:=]\s*\S+"),
    ("[user]", r"\b[Uu]ser [A-Z][A-Z0-9_.]+\b"),
    ("[path]", r"(?i)(?:[a-z]:\\|\\\\|/home/|/users/)\S+"),
    ("[address]", r"\b\d{1,3}(?:\.\d{1,3}){3}\b"),
    ("[address]", r"(?i)(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}|[0-9a-f:]*::[0-9a-f:]+"),
    (
        "[host]",
        r"\b(?:[\w-]+\.)+[a-z]{2,}\b|\b(?:[\w-]+\.){2,}[A-Z]{2,}\b|\b[A-Za-z][\w-]+:\d{2,5}\b",
    ),
    ("[secret]", r"\b(?=[\w+=-]*\d)[\w+=-]{32,}"),
)


def redact(text: str, systems: Iterable[SystemConfig]) -> str:
    """What is configured is removed for certain. The rest is recognised by its shape."""
    secrets: set[str] = set()
    names: dict[str, str] = {}
    for system in systems:
        secrets.update(KnownSecrets(system))
        for url in map(urlsplit, (system.url, system.proxy or "")):
            host = url.hostname or ""
            label = host.partition(".")[0]
            secrets.add(unquote(url.password or ""))
            names |= {host: "[host]", "" if label.isdecimal() else label: "[host]"}
            names[url.username or ""] = "[user]"
        names[system.user] = "[user]"
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, "[secret]")
    text = "\n".join(text.splitlines())
    for mark, pattern in _PATTERNS:
        text = re.sub(pattern, mark, text)
    for name in sorted(filter(None, names), key=len, reverse=True):
        text = re.sub(rf"(?i)(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", names[name], text)
    return re.sub(r"\[source\](?:\s*\[source\])+", "[source]", text)
