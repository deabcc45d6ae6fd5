"""A client's open sessions on disk, so that the next client can end them after a crash."""

import json
import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from adt_core._session.account import CredentialState
from adt_core._session.cookies import session_ids
from adt_core._session.logon import Logon
from adt_core._util import disk
from adt_core._util.log import log
from adt_core._util.process_lock import try_lock
from adt_core.config import Proof, SystemConfig
from adt_core.config.storing import write_text
from adt_core.errors import StorageError

if TYPE_CHECKING:
    from filelock import BaseFileLock

FORMAT_VERSION = 1


class OpenSessions:
    """One client's file of sessions. A lock file beside it shows that the client still runs.

    Of a borrowed session only the cookies of our own contexts are stored.
    """

    def __init__(self, config: SystemConfig, state: Path | None) -> None:
        self.logons: set[Logon] = set()
        self._prefix = f"{config.identity}-{config.logon_method}-"
        self._path = state and state / "sessions" / f"{self._prefix}{secrets.token_hex(8)}.json"
        self._lock: BaseFileLock | None = None
        self._saved: set[str] = set()

    def save(self) -> None:
        """Bring the file up to date. That costs nothing unless a session has begun or ended."""
        held = [logon for logon in self.logons if _ids(logon)]
        ids = {each for logon in held for each in _ids(logon)}
        if not self._path or ids == self._saved:
            return
        self._saved = ids
        try:
            if held:
                self._lock = self._lock or try_lock(self._path.with_suffix(".lock"))
                document = {"version": FORMAT_VERSION, "sessions": list(map(_entry, held))}
                write_text(self._path, json.dumps(document))
            elif self._lock:
                lock, self._lock = self._lock, None
                _remove(self._path, lock)
        except (OSError, StorageError) as error:
            log.warning("a kill would leave this session open", error=str(error))

    def close(self) -> None:
        """Release the file. It keeps the sessions whose logoff failed, for the next client."""
        self._path = None
        if self._lock:
            self._lock.release()

    def adopt(self, own: Logon) -> list[Logon]:
        """Take over the sessions of this user's dead clients. `own` is a logon that works."""
        adopted: list[Logon] = []
        for path, lock in self._abandoned():
            with suppress(OSError, ValueError, LookupError, TypeError):
                document = json.loads(disk.read(path))
                if document["version"] != FORMAT_VERSION:
                    lock.release()
                    continue
                adopted += [_logon(entry, own) for entry in document["sessions"]]
            self.logons.update(adopted)
            self.save()
            with suppress(OSError):
                _remove(path, lock)
        return adopted

    def _abandoned(self) -> Iterator[tuple[Path, "BaseFileLock"]]:
        with suppress(OSError):
            for path in self._path.parent.glob(f"{self._prefix}*.json") if self._path else ():
                if path != self._path and (lock := try_lock(path.with_suffix(".lock"))):
                    yield path, lock


def _ids(logon: Logon) -> set[str]:
    return set(logon.contexts) if logon.is_borrowed else session_ids(logon.cookies)


def _entry(logon: Logon) -> dict[str, object]:
    if logon.is_borrowed:
        return {"contexts": sorted(logon.contexts)}
    # A logon ticket would outlive the session, and the logoff does not need it.
    cookies = {name: value for name, value in logon.cookies.items() if name != "MYSAPSSO2"}
    return {"cookies": cookies, "token": logon.token}


def _logon(entry: dict[str, object], own: Logon) -> Logon:
    match entry:
        case {"cookies": dict(cookies), "token": str(token)}:
            credential = CredentialState(Proof(authorization=own.credential.proof.authorization))
            logon = Logon(credential, own.traits, token=token)
            logon.cookies = cookies
            return logon
        case {"contexts": list(contexts)} if own.is_borrowed:
            return Logon(own.credential, own.traits, contexts=set(contexts))
    raise ValueError("This is no session that can be ended from here.")


def _remove(path: Path, lock: "BaseFileLock") -> None:
    try:
        disk.remove(path)
    finally:
        lock.release()
    path.with_suffix(".lock").unlink(missing_ok=True)
