"""The registry of running servers: a private file for each in the state folder."""

import json
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from attrs import asdict, field, frozen
from filelock import FileLock, Timeout

from adt_core import log
from adt_core.config import home
from adt_core.config.storing import write_text
from adt_core.errors import StorageError
from adt_mcp._team.admin.access import new_ticket

FORMAT_VERSION = 1


@frozen
class RunningServer:
    """A server's entry. `port` is the one that it listens on; behind a proxy, `url` has another."""

    url: str
    port: int
    token: str = field(repr=False)
    """The key that signs its tickets."""
    started: float = field(factory=time.time)

    def link(self) -> str:
        return f"{self.url}/login?token={new_ticket(self.token)}"


@contextmanager
def registered(server: RunningServer) -> Iterator[None]:
    """Register a server for the block. A file lock tells its entry from that of a killed one."""
    path = home("state") / "admin" / f"{server.port}-{secrets.token_hex(4)}.json"
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            running_servers()
            stack.callback(_remove, path)
            stack.enter_context(FileLock(path.with_suffix(".lock"), timeout=0))
            write_text(path, json.dumps({"version": FORMAT_VERSION, **asdict(server)}))
        except (OSError, StorageError) as error:
            log.warning("`adt-mcp admin` will not find this server", error=str(error))
        yield


def running_servers() -> list[RunningServer]:
    """The running servers, newest first. The entries of those that have ended are removed."""
    servers = []
    for path in (home("state") / "admin").glob("*.json"):
        with suppress(OSError, ValueError, TypeError, LookupError, AttributeError):
            if _has_ended(path):
                _remove(path)
            elif (entry := json.loads(path.read_bytes())).pop("version") == FORMAT_VERSION:
                servers.append(RunningServer(**entry))
    return sorted(servers, key=lambda server: -server.started)


def _has_ended(path: Path) -> bool:
    try:
        with FileLock(path.with_suffix(".lock"), timeout=0):
            return True
    except Timeout:
        return False


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink(missing_ok=True)
        path.with_suffix(".lock").unlink(missing_ok=True)
