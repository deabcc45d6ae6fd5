"""Recognising a refusal in a reply, whatever its status, and naming its kind."""

import html
import re

from adt_core import errors
from adt_core.errors import MessageKey, SapError
from adt_core.wire import xml
from adt_core.wire.http import Response

BUSY_STATUSES = frozenset({429, 502, 503, 504})
"""SAP, or a gateway before it, cannot answer for now."""
_EXCEPTION = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:\w+:)?exception\b")
_PAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.IGNORECASE
)
_LOGON = re.compile(
    rb"SAMLRequest|saml2/idp|/oauth/authorize|sap-system-login|type=[\"']?password",
    re.IGNORECASE,
)
_LOGON_FAILED = re.compile(
    rb"<(?:title|h1)[^>]*>[^<]*(?:log ?[oi]n (?:fail|error)|authentication fail|anmeldung fehlg)"
    rb"|errorTextHeader\">(?:\s|<span[^>]*>)*401\b",
    re.IGNORECASE,
)
"""The heading of a failed logon's page. Its text is ignored: a dump can quote the same words."""
_DEAD_CONTEXT = re.compile(r"session (?:timed out|no longer exists|not found)", re.IGNORECASE)
_TIMED_OUT = re.compile(r"(?:^|>|500)\s*connection timed out|ICM_HTTP_TIMEOUT", re.IGNORECASE)
_NO_MODULE = re.compile(r"FL ?651|does not exist")
"""Matches the long text of the 500 with which SAP answers for a missing function module."""
_PAGE_TEXTS = [
    re.compile(r"id=\"msgText\"[^>]*>([^<]+)"),
    re.compile(r"<title>([^<]+)", re.IGNORECASE),
]
_BY_STATUS: dict[int, type[SapError]] = {
    401: errors.LogonFailed,
    403: errors.NotAuthorized,
    404: errors.NotFound,
    406: errors.MediaTypeRefused,
    415: errors.MediaTypeRefused,
    423: errors.LockLost,
}
_BUSY = "SAP or a gateway before it is overloaded or down. Try again later."
_GAVE_UP = (
    "SAP's web server stopped waiting (icm/server_port_<n>, PROCTIMEOUT). The work may go on."
)
MOVED = "Correct the system's URL. Only reads are followed, and only to the same host and port."
_NO_COOKIES = "SAP refused a new token too. A proxy before it may be dropping SAP's cookies."
_NO_CONTEXT = "A proxy that drops the cookie sap-contextid has the same effect."
_NEEDS_REQUEST = "Name an open transport request; transaction SE09 lists and creates them."
_IS_TASK = "This is a task. Name the request that it belongs to; transaction SE09 shows it."
_IS_HELD = "Name the request that holds the object, or release that one first (SE09)."
_IN_USE = "Remove the uses first; a where-used search lists them."
_NOT_CREATABLE = "ADT cannot create this kind of object on this release. Use SAP GUI."
_UNCLEAR = (
    "If an authorization is missing, transaction SU53 shows it. SAP also gives this status for an"
    " object that is being edited (SM12), and for a package or request that cannot be used."
)
_Kind = tuple[type[SapError], str]
"""An error class, and a hint in place of its own."""
_BY_ID: dict[str, _Kind] = {
    "EU/510": (errors.ObjectLocked, ""),
    "SADT_RESOURCE/007": (errors.NoSourceYet, ""),
    "CTS_WBO_API/020": (errors.TransportRefused, _IS_HELD),
    "CTS_WBO_API/037": (errors.TransportRefused, _IS_TASK),
    "ExceptionResourceAlreadyExists": (errors.AlreadyExists, ""),
    "ExceptionResourceCreationFailure SADT_RESOURCE/010": (errors.Unsupported, _NOT_CREATABLE),
    "ExceptionContentHandlerNotFound": (errors.MediaTypeRefused, ""),
}
"""The kind of error by T100 key, type id or both, which do not depend on the logon language."""
_FORBIDDEN: dict[str, _Kind] = {
    r"(?i)authori[sz]|berechtig|\bS_[A-Z]": (errors.NotAuthorized, ""),
    r"is currently editing|bearbeitet bereits": (errors.ObjectLocked, ""),
    r"is referenced in other": (SapError, _IN_USE),
    r"is not a change request": (errors.TransportRefused, _IS_TASK),
    r"locked in (?:request|task)": (errors.TransportRefused, _IS_HELD),
    r"\b[A-Z][A-Z\d]{2}K\d[A-Z\d]{5}\b": (errors.TransportRefused, _NEEDS_REQUEST),
}
"""What a 403 without a key means, by its text. The first match counts."""


def is_page(response: Response) -> bool:
    return response.media_type == "text/html" or bool(_PAGE.match(response.body))


def is_filled_page(response: Response) -> bool:
    """Whether this is a non-empty page with status 200. 7.40 sends empty ones in place of 404."""
    return response.status == 200 and is_page(response) and bool(response.body.strip())


def is_output(response: Response) -> bool:
    """Whether this is plain text, such as a class prints. It may look like a logon page."""
    return response.status == 200 and response.media_type == "text/plain"


def wants_logon(response: Response) -> bool:
    """Whether the request did not run, but met a 401, a redirect or a page about logging on."""
    if response.status in {301, 302, 303, 307, 308, 401}:
        return True
    if response.headers.get("sap-err-id") == "ICFLOGONREQUIRED":
        return True
    if not is_page(response):
        return False
    has_form = response.status == 200 and _LOGON.search(response.body)
    return bool(has_form or _LOGON_FAILED.search(response.body))


def moved_to(response: Response) -> str:
    """The target of a redirect that does not lead to a logon, without its query."""
    location = response.headers.get("location", "")
    is_logon = _LOGON.search(location.encode(errors="replace"))
    return "" if is_logon or response.status // 100 != 3 else location.partition("?")[0]


def asks_for_credentials(response: Response) -> bool:
    return wants_logon(response) and not moved_to(response)


def wants_token(response: Response) -> bool:
    return response.status == 403 and response.headers.get("x-csrf-token", "").lower() == "required"


def context_is_dead(response: Response) -> bool:
    if response.status != 400 or _EXCEPTION.match(response.body):
        return False
    codes = {response.headers.get(name) for name in ("sap-err-id", "x-sap-icm-err-id")}
    return "ICMENOSESSION" in codes or bool(_DEAD_CONTEXT.search(response.text))


def turned_away(response: Response) -> bool:
    """Whether the request did not run because SAP does not know the session."""
    return wants_logon(response) or wants_token(response) or context_is_dead(response)


def lost_database(response: Response) -> bool:
    """Whether the work process has lost its database connection. A new session cures that."""
    return response.status == 500 and b"database connection is not open" in response.body.lower()


def is_unavailable(response: Response) -> bool:
    return response.status >= 500 or response.status == 429


def raise_for_fault(response: Response, *, expects_page: bool = False) -> None:
    """Raise the error that the reply stands for, if any."""
    if _EXCEPTION.match(response.body):
        raise _from_exception(response)
    if wants_logon(response) and (target := moved_to(response)):
        raise errors.LogonFailed(f"SAP redirects to {target}.", status=response.status, hint=MOVED)
    if wants_token(response):
        raise errors.LogonFailed(_summary(response), status=response.status, hint=_NO_COOKIES)
    if wants_logon(response):
        raise errors.LogonFailed(
            f"SAP asked for a logon in place of an answer: {_summary(response)}",
            status=response.status,
            hint="Check user, password and client. Where single sign-on takes over the logon,"
            " set SAP_DISABLE_SAML=true.",
        )
    if response.status >= 400:
        raise _from_page(response)
    if response.status == 200 and is_page(response) and not expects_page:
        if not response.body.strip():  # How 7.40 answers an unknown path.
            raise errors.Unsupported("SAP answered with an empty page.", status=200)
        raise errors.LogonFailed(
            f"A web page came back in place of an answer: {_summary(response)}",
            hint="A proxy or a single sign-on service stands before SAP. Check the URL and log on.",
        )


def _from_exception(response: Response) -> SapError:
    root = xml.parse(response.body)
    properties = {entry["key"]: entry.text() for entry in root.children("properties/entry")}
    key = None
    if "T100KEY-ID" in properties:
        variables = (properties.get(f"T100KEY-V{number}") for number in "1234")
        key = MessageKey(
            properties["T100KEY-ID"],
            properties.get("T100KEY-NO", ""),
            tuple(filter(None, variables)),
        )
    type_id = root.child("type")["id"]
    text = root.text("localizedMessage").strip() or root.text("message").strip() or type_id
    ids = (str(key), type_id, f"{type_id} {key}")
    known = (_BY_ID[each] for each in ids if each in _BY_ID)
    kind, hint = next(known, None) or _by_text(response.status, text, key)
    if holder := kind is errors.TransportRefused and properties.get("corrNr"):
        hint = f"Name {holder}, which holds the object, or release that request first (SE09)."
    if type_id == "FUNCTION" and _NO_MODULE.search(properties.get("LONGTEXT", "")):
        return errors.NotFound("The function module does not exist.", type=type_id)
    error = kind(
        text,
        status=response.status,
        type=type_id,
        key=key,
        properties=properties,
        hint=hint,
    )
    error.leaves_doubt &= kind is not errors.TransportRefused  # Certain, though it may be a 500.
    return error


def _by_text(status: int, text: str, key: MessageKey | None) -> _Kind:
    if status == 403:
        found = (kind for pattern, kind in _FORBIDDEN.items() if re.search(pattern, text))
        return next(found, (errors.NotAuthorized, _UNCLEAR))
    if status == 404 and key is None and "/sap/bc/" in text:
        return errors.Unsupported, ""
    if status == 423:
        return errors.LockLost, f"{errors.LockLost.hint} {_NO_CONTEXT}"
    if "corrNr" in text:
        return errors.TransportRefused, _NEEDS_REQUEST
    return _BY_STATUS.get(status, SapError), ""


def _from_page(response: Response) -> SapError:
    text, status = _summary(response), response.status
    if status == 404 or "cannot be reached" in text:
        return errors.Unsupported(text, status=status)
    if status == 500 and _TIMED_OUT.search(response.text):
        return SapError("Connection timed out", status=status, hint=_GAVE_UP)
    if status == 500:
        return errors.ShortDump(text, status=status)
    hint = _BUSY if status in BUSY_STATUSES else ""
    return _BY_STATUS.get(status, SapError)(text, status=status, hint=hint)


def _summary(response: Response) -> str:
    """One line from a reply that is not an exception document. Markup never gets through."""
    text = response.text
    if is_page(response):
        found = next(filter(None, (pattern.search(text) for pattern in _PAGE_TEXTS)), None)
        text = html.unescape(found[1]) if found else ""
    return " ".join(text.split())[:300] or "SAP gave no reason."
