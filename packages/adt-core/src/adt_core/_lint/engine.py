"""Calls to abaplint. The clients of a pool share one Node.js process."""

import asyncio
from collections.abc import Collection
from pathlib import Path
from typing import Any

from attrs import define, evolve, field

from adt_core._context.base import ServiceContext
from adt_core._gate import files
from adt_core._lint.model import LintIssue, Preset
from adt_core._lint.node import install
from adt_core._lint.node.worker import DamagedInstallation, Worker
from adt_core._lint.rules import LintConfiguration, RuleCatalog
from adt_core._lint.subjects import LintSubject
from adt_core.errors import ConfigError, InvalidInput, StorageError
from adt_core.policy import setting

TIME_LIMIT = 60


@define
class _State:
    worker: Worker | None = None
    catalog: RuleCatalog | None = None
    installing: asyncio.Lock = field(factory=asyncio.Lock)


async def ask_or_install(worker: Worker, folder: Path, request: dict[str, object]) -> Any:
    """Install abaplint first if it is missing or damaged."""
    await install.install(folder)
    try:
        return await worker.ask(request, TIME_LIMIT)
    except DamagedInstallation:
        install.discard(folder)
        await install.install(folder)
        return await worker.ask(request, TIME_LIMIT)


class Engine:
    """Configures abaplint, lints and fixes. Only `prepare` ever downloads."""

    def __init__(self, ctx: ServiceContext, time_limit: float | None = None) -> None:
        self._file = ctx.config.abaplint_config
        self._folder = install.folder_in(ctx.storage.cache)
        self._time_limit = time_limit or TIME_LIMIT
        self._state = ctx.common.state(_State)
        self._worker = self._state.worker or Worker(self._folder, ctx.common.start)
        self._state.worker = self._worker

    async def prepare(self) -> None:
        """Install abaplint if need be, and read its catalog of rules."""
        async with self._state.installing:
            if not (self._state.catalog and install.is_installed(self._folder)):
                known = await ask_or_install(self._worker, self._folder, {"op": "catalog"})
                self._state.catalog = RuleCatalog(**known)

    async def configure(self, preset: Preset) -> LintConfiguration:
        """The preset, overridden by the user's file, which is read anew each time."""
        self._state.catalog = self._state.catalog or RuleCatalog(**await self._ask("catalog"))
        configuration = LintConfiguration(self._state.catalog, preset)
        if not self._file:
            return configuration
        try:
            parsed = await self._ask("parse", text=files.read_text(self._file))
            if "fault" not in parsed:
                configuration.add_file(parsed["value"])
                return configuration
            problem, hint = f"{self._file} is not JSON with comments: {parsed['fault']}.", ""
        except StorageError as error:
            problem, hint = error.message, ""
        except InvalidInput as error:
            problem, hint = f"{self._file}: {error.message}", error.hint
        raise ConfigError(problem, hint=f"{hint} {setting('abaplint_config')} names it.".strip())

    async def lint(
        self, subject: LintSubject, configuration: LintConfiguration, without: Collection[str] = ()
    ) -> tuple[LintIssue, ...]:
        return subject.issues(await self._ask("lint", **_job(subject, configuration, without)))

    async def fix(
        self, subject: LintSubject, configuration: LintConfiguration
    ) -> tuple[str, list[str], tuple[LintIssue, ...]]:
        """The new text, the rule of each fix that was applied, and the issues that remain."""
        file, *others = subject.files
        job = _job(subject, configuration, ())
        done = await self._ask("fix", head=len(file.head), tail=len(file.tail), **job)
        fixed = file.with_fixed(done["text"])
        remaining = evolve(subject, files=(fixed, *others)).issues(done["issues"])
        return fixed.text, done["applied"], remaining

    async def _ask(self, op: str, **request: object) -> Any:
        return await self._worker.ask({"op": op, **request}, self._time_limit)


def _job(
    subject: LintSubject, configuration: LintConfiguration, without: Collection[str]
) -> dict[str, Any]:
    return {
        "config": configuration.for_abaplint(without={*without, *subject.unfit_rules}),
        "files": [file.for_abaplint for file in subject.files],
    }
