"""Users, their logons, the stateful contexts inside those, and the locks that contexts own."""

import asyncio
import secrets

from attrs import Factory, define, field, frozen

from adt_testkit.simulator.state.repository import Key, RepositoryObject
from adt_testkit.simulator.wire import errors

FAILS_TO_USER_LOCK = 3
"""A common setting. SAP's default is 5."""


def _identifier() -> str:
    return secrets.token_hex(16).upper()


@define
class User:
    """A user master record."""

    password: str
    failures: int = 0


@frozen
class Session:
    """A security session: one logon."""

    user: str
    language: str
    id: str = Factory(_identifier)
    token: str = field(factory=lambda: secrets.token_urlsafe(16) + "==", repr=False)


@frozen
class Context:
    """A stateful ABAP session inside a logon. It serves one request at a time."""

    user: str
    session: str
    id: str = Factory(lambda: f"SID%3aANON%3a{_identifier()}-NEW")
    turn: asyncio.Lock = field(factory=asyncio.Lock, repr=False, eq=False)


@frozen
class Lock:
    """An enqueue lock. `context` is None for one that was taken through `as_user`."""

    type: str
    name: str
    user: str
    context: str | None
    handle: str = Factory(lambda: secrets.token_hex(20).upper())


@define
class Logons:
    """Who may log on, who has, and what they hold."""

    users: dict[str, User] = Factory(dict)
    aliases: dict[str, str] = Factory(dict)
    """Other logon names, such as mail addresses, and their users."""
    sessions: dict[str, Session] = Factory(dict)
    contexts: dict[str, Context] = Factory(dict)
    locks: dict[Key, Lock] = Factory(dict)
    failed: int = 0

    def verify(self, name: str, password: str) -> bool:
        """Check a password. Too many failures in a row lock the user."""
        user = self.users.get(name)
        if user and user.password == password and user.failures < FAILS_TO_USER_LOCK:
            user.failures = 0
            return True
        self.failed += 1
        if user:
            user.failures += 1
        return False

    def open_session(self, user: str, language: str) -> Session:
        """Log on."""
        session = Session(user, language)
        self.sessions[session.id] = session
        return session

    def open_context(self, session: Session) -> Context:
        """Start a stateful context."""
        context = Context(session.user, session.id)
        self.contexts[context.id] = context
        return context

    def end_context(self, context: Context) -> None:
        """End a context and release its locks."""
        self.contexts.pop(context.id, None)
        self.locks = {key: lock for key, lock in self.locks.items() if lock.context != context.id}

    def end_session(self, session_id: str) -> None:
        """Log off, which ends the session's contexts."""
        self.sessions.pop(session_id, None)
        for context in list(self.contexts.values()):
            if context.session == session_id:
                self.end_context(context)

    def lock(self, target: RepositoryObject, user: str, context: str | None) -> Lock:
        """Lock an object. Any lock on it is a conflict, the caller's own too."""
        if held := self.locks.get(target.key):
            raise errors.being_edited(held.user, target.name)
        lock = self.locks[target.key] = Lock(target.type.kind, target.name, user, context)
        return lock

    def holds(self, context: Context | None, key: Key) -> Lock | None:
        """Find this context's lock on an object."""
        lock = self.locks.get(key)
        return lock if lock and context and lock.context == context.id else None
