"""What clients have set up on SAP, noted on disk, so that none of it outlasts a killed process."""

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
SQL_TRACES, DEBUGGING = "sql-traces", "debugging"
"""The kinds of claim, and the names of their folders."""


@define
class Claim:
    """One client's trace or debug session. A lock file shows that the client still runs."""

    path: Path
    owner: str
    lock: "BaseFileLock | None"
    """None if another client holds it."""
    stamps: dict[str, str] = Factory(dict)
    """What identifies it on SAP. For a trace, who changed each server's state last, and when."""

    def save(self) -> None:
        document = {"version": FORMAT_VERSION, "owner": self.owner, "stamps": self.stamps}
        write_text(self.path, json.dumps(document))

    def release(self) -> None:
        """Leave it to the next client."""
        if self.lock:
            self.lock.release()

    def remove(self) -> None:
        with suppress(OSError):
            disk.remove(self.path)
        self.release()
        with suppress(OSError):
            self.path.with_suffix(".lock").unlink(missing_ok=True)


def new_claim(ctx: ServiceContext, kind: str) -> Claim:
    path = ctx.storage.state / kind / f"{ctx.config.identity}-{secrets.token_hex(8)}.json"
    try:
        claim = Claim(path, ctx.owner, try_lock(path.with_suffix(".lock")))
    except OSError as error:
        raise StorageError(f"It cannot be noted in {path.parent}: {error}") from None
    claim.save()
    return claim


def claim_files(ctx: ServiceContext, kind: str) -> list[Path]:
    with suppress(OSError):
        return sorted((ctx.storage.state / kind).glob(f"{ctx.config.identity}-*.json"))
    return []


def claims(ctx: ServiceContext, kind: str) -> Iterator[Claim]:
    """Those of this SAP user. The ones that no client holds any more come locked."""
    for path in claim_files(ctx, kind):
        with suppress(OSError, ValueError):
            match json.loads(disk.read(path)):
                case {"version": version, "owner": str(owner), "stamps": dict(stamps)}:
                    if version == FORMAT_VERSION:
                        yield Claim(path, owner, try_lock(path.with_suffix(".lock")), stamps)
