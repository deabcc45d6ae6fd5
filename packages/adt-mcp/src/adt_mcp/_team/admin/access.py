"""Who may use the admin: the tickets in its links, a chosen token, and the sessions."""

import hashlib
import hmac
import re
import secrets
import time

from attrs import define, field
from cachetools import TTLCache

from adt_core.config.values import variable
from adt_mcp._team.callers import require_strong

TOKEN_VARIABLE = "ADT_MCP_ADMIN_TOKEN"  # noqa: S105
SESSION_LIFETIME = 12 * 3600
_TICKET_LIFETIME = 300


def secrets_equal(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def new_ticket(key: str) -> str:
    """A ticket for a logon link. It works once, within five minutes, so a log may hold it."""
    return _signed(key, f"{int(time.time()) + _TICKET_LIFETIME}.{secrets.token_hex(8)}")


def _signed(key: str, claim: str) -> str:
    return f"{claim}.{hmac.new(key.encode(), claim.encode(), hashlib.sha256).hexdigest()[:32]}"


@define
class Session:
    """One browser. `notices` are shown on its next page, each as a tone and a text."""

    id: str = field(factory=secrets.token_urlsafe, repr=False)
    csrf: str = field(factory=secrets.token_urlsafe, repr=False)
    notices: list[tuple[str, str]] = field(factory=list)


class AdminAccess:
    """The admin's token, tickets and sessions.

    Tickets are signed with a key that is new at each start, as is the record of the used ones.
    """

    def __init__(self) -> None:
        chosen = variable(TOKEN_VARIABLE).strip()
        self.token = chosen and require_strong(chosen, TOKEN_VARIABLE)
        self.key = secrets.token_hex(24)
        self.sessions: TTLCache[str, Session] = TTLCache(100, SESSION_LIFETIME)
        self._used: TTLCache[str, bool] = TTLCache(10_000, 2 * _TICKET_LIFETIME)

    def log_on(self, *, token: str, ticket: str) -> Session | None:
        """A new session for a valid token or ticket.

        Links, which browsers keep, hold only tickets.
        """
        if not ((token and secrets_equal(token, self.token)) or self._redeem(ticket)):
            return None
        session = Session()
        self.sessions[session.id] = session
        return session

    def _redeem(self, ticket: str) -> bool:
        parts = re.fullmatch(r"(([0-9]{1,12})\.[0-9a-f]+)\.[0-9a-f]+", ticket)
        if not parts or ticket in self._used or int(parts[2]) < time.time():
            return False
        if is_ours := secrets_equal(ticket, _signed(self.key, parts[1])):
            self._used[ticket] = True
        return is_ours
