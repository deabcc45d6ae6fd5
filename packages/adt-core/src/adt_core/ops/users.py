"""The users of a system, and the caller's logon session."""

import re
from urllib.parse import quote

from adt_core.errors import UnexpectedReply
from adt_core.objects.refs import ADT
from adt_core.ops.system import FEED
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation

MAX_FOUND = 50

_USERS = f"{ADT}/system/users"


def read_user(name: str) -> Operation[dict[str, str]]:
    request = get(f"{_USERS}/{quote(name, safe='')}", accept=FEED)
    return Operation(request, decode_users, Effect.READ)


def search_users(mask: str) -> Operation[dict[str, str]]:
    request = get(_USERS, {"querystring": mask, "maxcount": str(MAX_FOUND)}, accept=FEED)
    return Operation(request, decode_users, Effect.READ)


def decode_users(response: Response) -> dict[str, str]:
    """Full names by user name. One user comes as a feed too."""
    entries = xml.parse(response.body, "feed").children("entry")
    return {each.text("id").strip().upper(): each.text("title").strip() for each in entries}


def inactivity_timeout() -> Operation[int | None]:
    """Read how long the logon session may be idle.

    The request lacks `x-sap-security-session: create`, which could replace a session with locks.
    """
    request = get(f"{ADT}/core/http/sessions", accept=f"{VENDOR}core.http.session.v3+xml")
    return Operation(request, decode_inactivity_timeout, Effect.READ)


def security_session() -> Operation[str]:
    """The path whose DELETE logs off, which is the way on a cloud system."""
    return Operation(inactivity_timeout().request, decode_security_session, Effect.READ)


def decode_security_session(response: Response) -> str:
    for link in xml.parse(response.body, "session").children("link"):
        is_own = re.fullmatch(rf"{ADT}/core/http/sessions/[\w%=-]+", link["href"], re.ASCII)
        if link["rel"].endswith("/securitysession") and is_own:
            return link["href"]
    raise UnexpectedReply("SAP does not name the security session.")


def decode_inactivity_timeout(response: Response) -> int | None:
    """The timeout in seconds. The reply's links hold the session's id, and are not kept."""
    for each in xml.parse(response.body, "session").children("properties/property"):
        if each["name"] == "inactivityTimeout" and each.text().strip().isdecimal():
            return int(each.text())
    return None
