"""Running cases against one system."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path

from attrs import define, evolve, field

import adt_testkit
from adt_core import AdtError, Client, Effect, ObjectRef, Storage, SystemConfig, connect, errors
from adt_core._util.tasks import uninterrupted
from adt_core.ops.transport_check import transport_check, transport_number
from adt_core.services.system import SystemInfo
from adt_testkit.conformance.catalog import Case
from adt_testkit.conformance.report import Report, Result, Status
from adt_testkit.conformance.trial import (
    Failed,
    NotOnRelease,
    Skipped,
    Trial,
    require_contexts,
    unique_name,
)


def confined(system: SystemConfig, package: str | None, transport: str | None) -> SystemConfig:
    """Narrow the system's permissions to the scratch package. They are never widened."""
    policy = system.policy
    if package is None:
        return evolve(system, policy=evolve(policy, read_only=True))
    policy.check(Effect.WRITE)
    policy.check_package(package, "a scratch object")
    for action in ("SAPWrite.create", "SAPWrite.update", "SAPWrite.delete"):
        policy.check_action(action)
    if transport:
        policy.check_transport(transport)
    narrow = evolve(policy, allowed_packages=(package,), allowed_transports=transport or ())
    return evolve(system, policy=narrow, check_before_write=True)


@define
class Run:
    """One run. `show` receives the text report piece by piece."""

    system: SystemConfig
    storage: Storage
    package: str | None = None
    transport: str | None = field(default=None, converter=transport_number)
    cassettes: Path | None = None
    show: Callable[[str], object] = lambda _text: None
    _halted: str = field(default="", init=False)

    async def __call__(self, features: Mapping[str, Sequence[Case]]) -> Report:
        """Raise AdtError if the run cannot start. A cancellation ends it with a report."""
        self.system = confined(self.system, self.package, self.transport)
        async with connect(self.system, storage=self.storage) as sap:
            info = await sap.system.info()
            await self._check_scratch(sap)
            release = "cloud" if info.is_cloud else info.release
            report = Report(self.system.name, release, self.package)
            self.show(report.heading())
            try:
                for feature, cases in features.items():
                    self.show(f"\n{feature}\n")
                    async with self._client(sap, feature) as client:
                        for case in cases:
                            await self._run(case, client, info, report)
            except asyncio.CancelledError:
                report.interrupted = True
            except AdtError as error:  # A cassette was not saved; the leftovers must still be told.
                report.results.append(Result(feature, "cassette", "Save", "failed", str(error)))
                self.show(report.results[-1].text())
        if self.transport:
            report.notes.append(f"{self.transport} keeps entries for the deleted objects (SE09).")
        self.show(report.summary())
        return report

    async def _check_scratch(self, sap: Client) -> None:
        if self.package:
            ref = ObjectRef("CLAS", unique_name(self.package))
            answer = await sap.run(transport_check(ref, self.package))
            self.transport = answer.choose(ref, self.transport)

    def _client(self, shared: Client, feature: str) -> AbstractAsyncContextManager[Client]:
        """Each cassette holds a logon of its own, so that it can be replayed alone."""
        if self.cassettes is None or self._halted:
            return nullcontext(shared)
        cassette = adt_testkit.Cassette(self.cassettes / f"{feature}.json", mode="all")
        return connect(self.system, storage=self.storage, transport=cassette.transport(self.system))

    async def _run(self, case: Case, sap: Client, info: SystemInfo, report: Report) -> None:
        reading = sap.limited_to(Effect.READ, may=Effect.DATA | Effect.SQL)
        client = sap if case.writes else reading
        trial = Trial(client, info, self.package or "", self.transport)
        try:
            status, detail = await self._judge(case, trial, report)
            report.results.append(Result(case.feature, case.name, case.title, status, detail))
            self.show(report.results[-1].text())
        finally:
            await uninterrupted(trial.clean_up(report.left_behind))

    async def _judge(self, case: Case, trial: Trial, report: Report) -> tuple[Status, str]:
        if reason := self._obstacle(case, report):
            return "skipped", reason
        try:
            if case.writes:
                await require_contexts(trial)
            await case.body(trial)
        except Skipped as skipped:
            return "skipped", str(skipped)
        except Exception as error:  # noqa: BLE001
            if isinstance(error, errors.LogonFailed | errors.Unreachable):
                self._halted = "Not tried, as the logon or the connection failed."
            return _verdict(case, error)
        return "passed", ""

    def _obstacle(self, case: Case, report: Report) -> str:
        if case.writes and not self.package:
            return "It needs a scratch package (--package)."
        if case.writes and report.left_behind:
            return "Nothing more is created, as a clean-up failed."
        return self._halted


def _verdict(case: Case, error: Exception) -> tuple[Status, str]:
    if isinstance(error, NotOnRelease):
        return "not on this release", str(error)
    if case.optional and isinstance(error, errors.Unsupported):
        return "not on this release", error.message
    if isinstance(error, Failed | AdtError):
        return "failed", str(error)
    return "failed", f"A fault in the toolkit, not in SAP: {error!r}"
