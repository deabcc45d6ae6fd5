"""Cookies as SAP sets them, and as people hand them over."""

import re
import time
from collections.abc import Iterable, Mapping
from email.utils import parsedate_tz
from urllib.parse import urlsplit

from attrs import field, frozen

from adt_core._util.secret_patterns import LOGON_COOKIE
from adt_core.config import is_secure_url
from adt_core.errors import ConfigError
from adt_core.objects.refs import ADT
from adt_core.wire.http import Response

CONTEXT_COOKIE = "sap-contextid"

_NAME = r"[\w!#$%&'*+.^`|~-]+"
_PAIR = re.compile(rf"({_NAME})\s*=\s*([ -:<-~]*)", re.ASCII)
_HEAD = re.compile(
    r"(?i)(?:#HttpOnly_)?(\S+) (TRUE|FALSE) (/.*) (TRUE|FALSE) (-?\d{0,20})(?:\.\d+)?"
)
"""The five fields of a Netscape cookie line before name and value."""
_MAX_AGE = re.compile(r"(?i);\s*max-age=(-?\d{1,18})")
_EXPIRES = re.compile(r"(?i);\s*expires=([^;]+)")
_EXPORT = "Log on in the browser, and export its cookies in Netscape format (cookies.txt)."


def cookies_of(response: Response) -> dict[str, str]:
    """The cookies that a reply sets. A deleted one has an empty value.

    Paths are ignored, and the last value of a name counts: sent two, SAP would take the stale one.
    """
    pairs = ((header, *header.partition(";")[0].partition("=")) for header in response.cookies)
    return {name.strip(): "" if _is_deleted(h) else value.strip() for h, name, _, value in pairs}


def _is_deleted(header: str) -> bool:
    if age := _MAX_AGE.search(header):
        return int(age[1]) <= 0
    date = (expires := _EXPIRES.search(header)) and parsedate_tz(expires[1])
    return date[:3] < time.gmtime(time.time() - 86_400)[:3] if date else False  # Clocks differ.


def has_session(cookies: Iterable[str]) -> bool:
    return any(re.match(LOGON_COOKIE, name) for name in cookies)


def session_ids(cookies: Mapping[str, str]) -> set[str]:
    return {value for name, value in cookies.items() if value and name.startswith("SAP_SESSIONID")}


def sendable(cookies: Mapping[str, str]) -> dict[str, str]:
    """The valid cookies, without the browser's stateful context: our requests would end that."""
    return {
        name: value
        for name, value in cookies.items()
        if value and name.lower() != CONTEXT_COOKIE and _PAIR.fullmatch(f"{name}={value}")
    }


def parse_header(text: str, place: str) -> dict[str, str]:
    """`name=value; name=value`, also with `Cookie:` before it or quotes around it."""
    text = re.sub(r"(?s)^(['\"])(.*)\1$", r"\2", text.strip())
    parts = re.split(r"[;\r\n]", re.sub(r"(?i)^cookie:", "", text))
    found: dict[str, str] = {}
    for number, part in enumerate(filter(None, map(str.strip, parts)), 1):
        if not (pair := _PAIR.fullmatch(part)):
            raise ConfigError(
                f"Cookie {number} in {place} is not like name=value, in ASCII.",
                hint="Copy the whole Cookie header of a request from the browser's developer tools."
                " One that is shown shortened, with an ellipsis, does not work.",
            )
        found.setdefault(pair[1], pair[2])  # Of two, SAP takes the first.
    if not sendable(found):
        raise ConfigError(f"There is no cookie in {place}.")
    return sendable(found)


@frozen
class _Row:
    line: int
    domain: str
    has_subdomains: bool
    path: str
    is_secure: bool
    expires: float
    name: str
    value: str = field(repr=False)

    def is_for(self, host: str, path: str) -> bool:
        own = re.sub(r"(?<!:):\d+$", "", self.domain.lower().lstrip(".")).strip("[]")
        is_wide = self.has_subdomains or self.domain.startswith(".")
        is_host = host == own or (is_wide and host.endswith(f".{own}"))
        return is_host and f"{path}/".startswith(f"{self.path.rstrip('/')}/")


def parse_file(text: str, url: str, place: str) -> dict[str, str]:
    """The cookies that a browser would send to ADT at `url`. `name=value` lines count too."""
    rows, pairs = [], []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or (line.startswith("#") and not line.lower().startswith("#httponly_")):
            continue
        # An editor or a chat may have turned the tabs into blanks.
        fields = [*map(str.strip, line.split("\t" if "\t" in line else None, 6)), "", ""]
        if row := _HEAD.fullmatch(" ".join(fields[:5])):
            wide, secure = (flag.upper() == "TRUE" for flag in (row[2], row[4]))
            expires = int(row[5]) if row[5].isdecimal() else 0
            rows.append(_Row(number, row[1], wide, row[3], secure, expires, *fields[5:7]))
        elif "\t" not in line and re.match(rf"(?i)(?:cookie:\s*)?{_NAME}\s*=", line):
            pairs.append(line)
        else:
            looks = "looks like JSON" if line[0] in "[{" else "is not a cookie in Netscape format"
            raise ConfigError(f"Line {number} of {place} {looks}.", hint=_EXPORT)
    own = parse_header("\n".join(pairs), place) if pairs else {}
    return own if own and not rows else _select(rows, url, place) | own


def _select(rows: list[_Row], url: str, place: str) -> dict[str, str]:
    parts = urlsplit(url)
    host = parts.hostname or ""
    ours = [row for row in rows if row.is_for(host, parts.path + ADT)]
    if not ours:
        sap = sorted({row.domain for row in rows if has_session([row.name])})
        others = f" It has SAP's cookies for {', '.join(sap)}." if sap else ""
        raise ConfigError(
            f"There is no cookie for {host} in {place}.{others}",
            hint=f"The system's URL must name the host that the browser shows. {_EXPORT}",
        )
    live = [row for row in ours if not 0 < row.expires < time.time()]
    safe = [row for row in live if is_secure_url(url) or not row.is_secure]
    for before, after, problem, hint in (
        (ours, live, "have expired", _EXPORT),
        (live, safe, "are for HTTPS only", "Use the system's https URL."),
    ):
        had, has = (has_session(row.name for row in each) for each in (before, after))
        if not after or (had and not has):
            raise ConfigError(f"The cookies for {host} in {place} {problem}.", hint=hint)
    safe.sort(key=lambda row: (len(row.path), len(row.domain.lstrip("."))))  # The closest wins.
    for row in safe:
        is_sap = row.name.upper().startswith(("SAP", "MYSAP"))  # Portals set odd ones of their own.
        if is_sap and not _PAIR.fullmatch(f"{row.name}={row.value}"):
            raise ConfigError(f"The cookie in line {row.line} of {place} is damaged.", hint=_EXPORT)
    if not (found := sendable({row.name: row.value for row in safe})):
        raise ConfigError(f"The cookies for {host} in {place} are empty.", hint=_EXPORT)
    return found
