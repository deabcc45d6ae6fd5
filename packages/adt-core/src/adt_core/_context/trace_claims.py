"""The SQL traces that clients have switched on, on disk, so that none outlasts a killed process."""

import json
import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import Factory, define

from adt_core._context.base import ServiceContext
from adt_core._util import disk
from adt_core._util.process_lock import try_lock
from adt_core.config.storing import write_text
from adt_core.errors import StorageError

if TYPE_CHECKING:
    from filelock import BaseFileLock

FORMAT_VERSION = 1


@define
class TraceClaim:
    """One client's trace. A lock file beside its file shows that the client still runs."""

    path: Path
    owner: str
    lock: "BaseFileLock | None"
    """None if another client holds it."""
    stamps: dict[str, str] = Factory(dict)
    """By application server, who changed its state last and when, as read after switching on."""

    def save(self) -> None:
        document = {"version": FORMAT_VERSION, "owner": self.owner, "stamps": self.stamps}
        write_text(self.path, json.dumps(document))

    def release(self) -> None:
        """Leave the trace to the next client."""
        if self.lock:
            self.lock.release()

    def remove(self) -> None:
        with suppress(OSError):
            disk.remove(self.path)
        self.release()
        with suppress(OSError):
            self.path.with_suffix(".lock").unlink(missing_ok=True)


def new_claim(ctx: ServiceContext) -> TraceClaim:
    path = _folder(ctx) / f"{ctx.config.identity}-{secrets.token_hex(8)}.json"
    try:
        claim = TraceClaim(path, ctx.owner, try_lock(path.with_suffix(".lock")))
    except OSError as error:
        raise StorageError(f"The trace cannot be noted in {path.parent}: {error}") from None
    claim.save()
    return claim


def claim_files(ctx: ServiceContext) -> list[Path]:
    with suppress(OSError):
        return sorted(_folder(ctx).glob(f"{ctx.config.identity}-*.json"))
    return []


def claims(ctx: ServiceContext) -> Iterator[TraceClaim]:
    """Those of this SAP user. The ones that no client holds any more come locked."""
    for path in claim_files(ctx):
        with suppress(OSError, ValueError):
            match json.loads(disk.read(path)):
                case {"version": version, "owner": str(owner), "stamps": dict(stamps)}:
                    if version == FORMAT_VERSION:
                        yield TraceClaim(path, owner, try_lock(path.with_suffix(".lock")), stamps)


def _folder(ctx: ServiceContext) -> Path:
    return ctx.storage.state / "sql-traces"
