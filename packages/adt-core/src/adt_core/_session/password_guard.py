"""Passwords that were rejected, so that no process locks the user by sending one again."""

import asyncio
import base64
import hashlib
import json
import secrets
from collections.abc import AsyncIterator
from contextlib import (
    AbstractAsyncContextManager,
    ExitStack,
    asynccontextmanager,
    nullcontext,
    suppress,
)
from pathlib import Path

from attrs import Factory, asdict, define, frozen

from adt_core._session.cookies import has_session
from adt_core._util import disk
from adt_core._util.log import log
from adt_core._util.process_lock import locked
from adt_core._util.tasks import uninterrupted
from adt_core.config import SystemConfig
from adt_core.config.storing import write_text
from adt_core.errors import StorageError, Unreachable
from adt_core.wire import faults
from adt_core.wire.http import Request, Response, Send

FORMAT_VERSION = 1
MAX_FAILURES = 2
"""Retries stop at this many failed logons in a row. Many systems lock a user at three."""
_REJECTED_WITHIN = 5


@frozen
class _Record:
    """The failed logons of one user since the last that worked."""

    salt: str = Factory(lambda: secrets.token_hex(16))
    digests: list[str] = Factory(list)
    """The scrypt hash of the password of each failed logon."""
    final: list[str] = Factory(list)
    """The hashes rejected at a new logon. In an old session SAP can reject a right password too."""
    version: int = FORMAT_VERSION


@define(repr=False)
class Rejections:
    """What one process knows of an account's rejected passwords."""

    may_retry: bool = False
    """Somebody has asked for one more try."""
    turns: asyncio.Lock = Factory(asyncio.Lock)
    """Lets one request with the password be in flight at a time.

    A rejection then costs one failed attempt, and leaves one for a new logon to find its cause.
    """
    unsaved: dict[str, _Record] = Factory(dict)
    digests: dict[tuple[str, str], str] = Factory(dict)
    """Cached hashes by salt and secret, since each takes a twentieth of a second."""


def basic(user: str, password: str) -> str:
    """The value of an Authorization header."""
    credentials = f"{user}:{password}".encode(errors="surrogateescape")
    return f"Basic {base64.b64encode(credentials).decode()}"


class PasswordGuard:
    """Decides whether one password may be sent. Without `state`, no other process is told."""

    def __init__(
        self, config: SystemConfig, state: Path | None, memory: Rejections, authorization: str
    ) -> None:
        self._config, self._memory = config, memory
        user, password = b"", authorization.encode()
        with suppress(ValueError):
            user, _, password = base64.b64decode(authorization.partition(" ")[2]).partition(b":")
        # With single sign-on turned off, SAP checks the password itself: that is another attempt.
        self._secret, self._other_way = (
            f"{flag} {password.hex()}" for flag in (config.disable_saml, not config.disable_saml)
        )
        account = f"{config.url.lower()} {config.client} {config.logon_method} ".encode()
        self._name = hashlib.sha256(account + user.upper()).hexdigest()[:16]
        self._path = state and state / "rejected" / f"{self._name}.json"

    def process_lock(self) -> AbstractAsyncContextManager[None]:
        """A lock that makes processes log on in turn, so that each sees the others' failures."""
        busy = Unreachable(f"Another process still waits for {self._config.name} to log it on.")
        if not self._path:
            return nullcontext()
        return locked(self._path.with_suffix(".lock"), self._config.timeout, busy)

    async def send(self, send: Send, request: Request, *, is_logon: bool) -> Response | None:
        """Send a request with the password. None if that is not allowed, or SAP rejects it."""
        async with _turn(self._memory.turns):
            if await self.admits(is_logon=is_logon):
                response = await send(request)
                if not _rejects_password(response, is_logon=is_logon):
                    return response
                await uninterrupted(self.rejected(is_logon=is_logon))
        return None

    async def admits(self, *, is_logon: bool = True) -> bool:
        """Whether the password may be sent now. A logon uses up a retry that was asked for."""
        may_retry = is_logon and self._memory.may_retry
        self._memory.may_retry &= not is_logon
        record = self._load()
        if not record.digests:
            return True
        has_tries = len(record.digests) < MAX_FAILURES
        if (digest := await self._digest(record.salt, self._secret)) not in record.digests:
            return (
                has_tries or await self._digest(record.salt, self._other_way) not in record.digests
            )
        return has_tries and (may_retry or (is_logon and digest not in record.final))

    async def rejected(self, *, is_logon: bool = True) -> None:
        """Record one failed attempt with this password."""
        record = self._load()
        if not record.digests:
            self._save(record)  # Two failures at once must agree on the salt.
        digest = await self._digest(record.salt, self._secret)
        if (latest := self._load()).salt == record.salt:
            record = latest
        final = [*record.final, digest] if is_logon else record.final
        self._save(_Record(record.salt, [*record.digests, digest], final))

    def clear(self) -> bool:
        """Forget the user's failures, as SAP does after a logon. False if there were none."""
        found = bool(self._load().digests)
        self._memory.unsaved.pop(self._name, None)
        if self._path:
            with suppress(OSError):
                disk.remove(self._path)
        return found

    @property
    def advice(self) -> str:
        """How to have the same password tried again."""
        if len(self._load().digests) < MAX_FAILURES:
            return "If the user was locked and is unlocked now, `adt-mcp doctor` tries once more."
        return (
            f"After {MAX_FAILURES} failed logons no retry sends it either. Once it works in SAP"
            f" GUI, run `adt-mcp login {self._config.name} --forget`."
        )

    async def _digest(self, salt: str, secret: str) -> str:
        known, key = self._memory.digests, (salt, secret)
        if key not in known:
            digest = await asyncio.to_thread(
                hashlib.scrypt, secret.encode(), salt=salt.encode(), n=2**14, r=8, p=1
            )
            known[key] = digest.hex()
        return known[key]

    def _load(self) -> _Record:
        """The stored record. An unreadable one counts as empty, which costs one failed logon."""
        if self._name in self._memory.unsaved or not self._path:
            return self._memory.unsaved.get(self._name, _Record())
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = json.loads(disk.read(self._path))
            if stored["version"] == FORMAT_VERSION:
                return _Record(str(stored["salt"]), list(stored["digests"]), list(stored["final"]))
        return _Record()

    def _save(self, record: _Record) -> None:
        self._memory.unsaved[self._name] = record
        if self._path:
            try:
                write_text(self._path, json.dumps(asdict(record)))
                del self._memory.unsaved[self._name]
            except StorageError as error:
                log.warning("other processes may repeat a failed logon", error=error.message)


@asynccontextmanager
async def _turn(turns: asyncio.Lock) -> AsyncIterator[None]:
    """Hold the lock for a few seconds at most. A request that takes longer has passed the logon."""
    await turns.acquire()
    with ExitStack() as held:
        held.callback(turns.release)
        timer = asyncio.get_running_loop().call_later(_REJECTED_WITHIN, held.close)
        held.callback(timer.cancel)
        yield


def _rejects_password(response: Response, *, is_logon: bool) -> bool:
    if not is_logon:
        return faults.asks_for_credentials(response) and not faults.is_output(response)
    # A page from SAP with neither token nor session is a rejection, whatever its language.
    names = [*response.headers, *response.cookies]
    is_sap = any(name.startswith("sap-") for name in names)
    is_logged_on = "x-csrf-token" in names or has_session(names)
    return faults.asks_for_credentials(response) or (
        faults.is_filled_page(response) and is_sap and not is_logged_on
    )
