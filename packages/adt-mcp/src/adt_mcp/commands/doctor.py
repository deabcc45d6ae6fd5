"""`adt-mcp doctor`: what is set up, what is not, and the cure."""

import asyncio
import sys
import textwrap
from argparse import Namespace
from contextlib import AsyncExitStack

from adt_core import AdtError, Config, Effect, SystemConfig, SystemInfo, connect
from adt_core.errors import ConfigError
from adt_mcp.catalog import all_actions
from adt_mcp.commands.startup import open_config
from adt_mcp.plugins import load_plugins
from adt_mcp.settings import Settings

Finding = tuple[str, str]
"""`ok`, `note` or `FAIL`, and the text."""


async def run(options: Namespace) -> int:
    async with AsyncExitStack() as stack:
        try:
            Settings.from_environment()
            config = await open_config(options, stack)
            load_plugins(config.plugins, all_actions())
        except ConfigError as error:
            _show("Configuration", [("FAIL", str(error))])
            return 1
        reports = await asyncio.gather(*(_examine(s, config) for s in config.systems.values()))
    general = [
        ("ok", f"Read from {config.origin}."),
        ("ok", f"Audit log: {config.storage.audit_file or 'off'}."),
        *(("note", warning) for warning in config.warnings),
    ]
    _show("Configuration", general)
    for system, findings in zip(config.systems.values(), reports, strict=True):
        _show(f"{system.name}: {system.url}, client {system.client}, user {system.user}", findings)
    return int(any(verdict == "FAIL" for findings in reports for verdict, _ in findings))


async def _examine(system: SystemConfig, config: Config) -> list[Finding]:
    policy = system.policy
    effects = ", ".join(str(effect.name).lower() for effect in Effect if policy.allows(effect))
    packages = (
        f"; packages {','.join(policy.allowed_packages)}" if policy.allows(Effect.WRITE) else ""
    )
    findings = [("ok", f"Permitted: {effects}{packages}.")]
    if system.insecure:
        findings.append(("note", "The certificate is not verified. Prefer ca_file to insecure."))
    try:
        async with connect(system, storage=config.storage) as sap:
            return [*_describe(await sap.system.info(), system), *findings]
    except AdtError as error:
        return [("FAIL", str(error)), *findings]


def _describe(info: SystemInfo, system: SystemConfig) -> list[Finding]:
    who = f" to {info.identity.system_id} as {info.identity.user}" if info.identity else ""
    kind = "cloud" if info.is_cloud else "on-premise"
    findings = [
        ("ok", f"Logged on{who}."),
        ("ok", f"SAP_BASIS {info.release or 'unknown'}, {kind}."),
    ]
    if not info.has_batch:
        findings.append(("note", "No batch endpoint: results are the same, with more requests."))
    if info.missing_types:
        findings.append(("note", f"Not on this release: {', '.join(info.missing_types)}."))
    if info.release and info.release < "751" and system.policy.allows(Effect.WRITE):
        findings.append(("note", "Below 7.51, writes need the enhancement abapfs_extensions."))
    return findings


def _show(title: str, findings: list[Finding]) -> None:
    lines = (
        f"  {verdict:<5}{textwrap.indent(text, ' ' * 7).lstrip()}" for verdict, text in findings
    )
    sys.stdout.write("\n".join([title, *lines]) + "\n")
