"""Installing the pinned abaplint into the user's cache.

npm works in a folder of its own, which gets the final name in one step. So an installation is
either whole or absent, whatever interrupts it, and of two that race the first to finish is kept.
"""

import asyncio
import hashlib
import json
import os
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from adt_core._util import disk, progress
from adt_core._util.programs import find_program
from adt_core._util.tasks import uninterrupted
from adt_core.config.environment import without_secrets
from adt_core.errors import AdtError, StorageError

SHIPPED = Path(__file__).parent
SETUP = "`adt-mcp doctor --setup-lint`"

_NPM_CI = ("ci", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier")
_TIME_LIMIT = 300
_STAGING = "unfinished-"


class LintUnavailable(AdtError):
    """abaplint could not run, so nothing was checked."""


@cache
def version() -> str:
    manifest = json.loads((SHIPPED / "package.json").read_bytes())
    return str(manifest["dependencies"]["@abaplint/core"])


@cache
def _name() -> str:
    lock = (SHIPPED / "package-lock.json").read_text("utf-8")
    return f"abaplint-{version()}-{hashlib.sha256(lock.encode()).hexdigest()[:8]}"


def folder_in(cache: Path) -> Path:
    return cache.absolute() / "lint" / _name()


def is_installed(folder: Path) -> bool:
    return os.path.isfile(folder / "node_modules/@abaplint/core/package.json")  # noqa: PTH113


def program(name: str) -> str:
    """The path of `node` or `npm`."""
    if sys.platform == "win32" and isinstance(
        asyncio.get_running_loop(), asyncio.SelectorEventLoop
    ):
        raise LintUnavailable(
            "On Windows, a SelectorEventLoop, such as Jupyter's, cannot start abaplint.",
            hint="Use `adt_core.blocking`, or `asyncio.run` with its default loop.",
        )
    if found := find_program(name):
        return str(Path(found).absolute())
    raise LintUnavailable(
        f"abaplint needs Node.js 18 or newer with npm, and `{name}` is not on the PATH.",
        hint=f"Install it from https://nodejs.org, then run {SETUP}. Everything else works without"
        " it, SAP's own syntax check too.",
    )


async def end(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        if process.returncode is None:
            process.kill()
    # A child that it started may hold the pipes open, and with them the wait.
    with suppress(TimeoutError):
        await uninterrupted(asyncio.wait_for(process.wait(), 2))


async def install(folder: Path) -> None:
    """Make sure that abaplint is in `folder`."""
    if is_installed(folder):
        return
    program("node")
    npm = program("npm")
    progress.report(f"Installing abaplint {version()}")
    try:
        with _staging_folder(folder) as name:
            staging = Path(name) / "new"
            _prepare(staging)
            await _run(npm, staging)
            _publish(staging, folder)
    except OSError as error:
        raise StorageError(f"abaplint cannot be installed in {folder}: {error}") from None


def discard(folder: Path) -> None:
    """Remove an installation, without a moment in which half of it is there."""
    with suppress(OSError), _staging_folder(folder) as name:
        folder.rename(Path(name) / "old")


def _staging_folder(folder: Path) -> tempfile.TemporaryDirectory[str]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    for left in folder.parent.glob(f"{_STAGING}*"):  # By a process that was killed.
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > 2 * _TIME_LIMIT:
                shutil.rmtree(left)
    return tempfile.TemporaryDirectory(
        prefix=_STAGING, dir=folder.parent, ignore_cleanup_errors=True
    )


def _prepare(staging: Path) -> None:
    staging.mkdir()
    for name in ("package.json", "package-lock.json"):
        shutil.copyfile(SHIPPED / name, staging / name)


async def _run(npm: str, staging: Path) -> None:
    # npm keeps the other variables: they name the registry, its token, proxies and certificates.
    process = await asyncio.create_subprocess_exec(
        npm,
        *_NPM_CI,
        cwd=staging,
        env=without_secrets(),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    try:
        output, _ = await asyncio.wait_for(process.communicate(), _TIME_LIMIT)
    except TimeoutError:
        output = f"It did not finish in {_TIME_LIMIT} s.".encode()
    finally:
        await end(process)
    if process.returncode or not is_installed(staging):
        raise LintUnavailable(
            f"npm could not install abaplint:\n{output.decode(errors='replace').strip()[-800:]}",
            hint=f"Check that npm reaches its registry (`npm ping`), then run {SETUP}.",
        )


def _publish(staging: Path, folder: Path) -> None:
    if folder.exists() and not is_installed(folder):  # A cache cleaner has emptied it.
        discard(folder)
    try:
        disk.patiently(lambda: is_installed(folder) or staging.rename(folder))
    except OSError:
        if not is_installed(folder):
            raise
