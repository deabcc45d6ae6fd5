"""`adt-mcp doctor`: what is set up, what is not, and how to fix it."""

import asyncio
import os
import sys
import textwrap
from argparse import Namespace
from contextlib import AsyncExitStack

from adt_core import AdtError, Client, Config, Effect, Storage, SystemConfig, connect
from adt_core.errors import ConfigError, Unreachable
from adt_core.services.lint import install_abaplint, installed_abaplint
from adt_core.services.logon import LogonStatus
from adt_core.services.system import SystemInfo
from adt_mcp._commands.exit_codes import WRONG, exit_code
from adt_mcp._commands.startup import open_config
from adt_mcp._dispatch.catalog import all_actions
from adt_mcp._dispatch.plugins import load_plugins
from adt_mcp._dispatch.settings import Settings
from adt_mcp._team.callers import read_callers
from adt_mcp._team.settings import WebSettings

Finding = tuple[str, str | AdtError]
"""`ok` or `note` with a text, or `FAIL` with the error."""


async def run(options: Namespace) -> int:
    async with AsyncExitStack() as stack:
        try:
            Settings.from_environment()
            config = await open_config(options, stack)
            load_plugins(config.plugins, all_actions())
            serving = await _serving(config)
        except ConfigError as error:
            _show("Configuration", [("FAIL", error)])
            if options.setup_lint:
                _show("Lint", [await _abaplint(Storage(), set_up=True)])
            return WRONG
        lint = await _abaplint(config.storage, set_up=options.setup_lint)
        reports = await asyncio.gather(*(_examine(s, config) for s in config.systems.values()))
    general = [
        ("ok", f"Read from {config.origin}."),
        ("ok", f"Audit log: {config.storage.audit_file or 'off'}."),
        *serving,
        *(("note", warning) for warning in config.warnings),
    ]
    _show("Configuration", general)
    _show("Lint", [lint])
    for system, findings in zip(config.systems.values(), reports, strict=True):
        _show(_title(system), findings)
    return _exit_code([lint], serving, *reports)


async def check_system(system: SystemConfig, config: Config) -> int:
    """Report on one system, and log on to no other. Returns the exit code."""
    _show(_title(system), findings := await _examine(system, config))
    return _exit_code(findings)


def _title(system: SystemConfig) -> str:
    user = f", user {system.user}" if system.user else ""
    return f"{system.name}: {system.url}, client {system.client}{user}"


def _exit_code(*reports: list[Finding]) -> int:
    faults = (x for findings in reports for _, x in findings if isinstance(x, AdtError))
    return min(map(exit_code, faults), default=0)  # 3 only if waiting may be all that it takes.


async def _serving(config: Config) -> list[Finding]:
    callers, oidc = read_callers(config), WebSettings.read(config).oidc
    findings: list[Finding] = (
        [("ok", f"Callers of --http: {', '.join(callers)}.")] if callers else []
    )
    if oidc and oidc.xsuaa:
        from adt_mcp._team.web.xsuaa import verifier_for

        if not await verifier_for(oidc).has_keys():
            problem = f"XSUAA lists no keys at {oidc.xsuaa.keys_url}, so no token can be verified."
            hint = "Check the network, or bind the service xsuaa anew."
            return [*findings, ("FAIL", Unreachable(problem, hint=hint))]
    return findings + ([("ok", f"--http takes tokens of {oidc.issuer}.")] if oidc else [])


async def _abaplint(storage: Storage, *, set_up: bool) -> Finding:
    try:
        folder = await install_abaplint(storage) if set_up else installed_abaplint(storage)
    except AdtError as error:
        return "FAIL", error
    if not folder:
        return "note", "abaplint is not installed. --setup-lint does that, as does the first lint."
    return "ok", f"abaplint is in {folder}."


async def _lint_rules(sap: Client) -> list[Finding]:
    try:
        rules = await sap.lint.rules()
    except AdtError as error:
        return [("FAIL", error) if isinstance(error, ConfigError) else ("note", str(error))]
    summary = f"Lint: {len(rules.enabled)} rules, {rules.preset}."
    return [("ok", summary), *(("note", note) for note in rules.notes)]


async def _examine(system: SystemConfig, config: Config) -> list[Finding]:
    policy = system.policy
    effects = ", ".join(str(effect.name).lower() for effect in Effect if policy.allows(effect))
    packages = (
        f"; packages {','.join(policy.allowed_packages)}" if policy.allows(Effect.WRITE) else ""
    )
    findings: list[Finding] = [("ok", f"Permitted: {effects}{packages}.")]
    if system.insecure:
        findings.append(("note", "The certificate is not verified. Prefer ca_file to insecure."))
    method = f"Logon method: {system.logon_method} ({system.logon_source})."
    findings[:0] = [("ok", method), *_file_permissions(system)]
    try:
        async with connect(system, storage=config.storage) as sap:
            if route := await sap.logon.check_route():
                findings.insert(1, ("ok", route))
            if system.pp_enabled:
                return [*findings, ("note", "Only a caller's first call can test SAP's logon.")]
            status = await sap.logon.refresh()  # Unlike a first call, it opens no window.
            described = [*_describe(await sap.system.info(), system), *_logon(status, system)]
            lint = await _lint_rules(sap) if installed_abaplint(config.storage) else []
            return [*described, *findings, *lint]
    except AdtError as error:
        return [("FAIL", error), *findings]


def _file_permissions(system: SystemConfig) -> list[Finding]:
    files = [system.client_key] if system.client_key else system.logon_files
    return [
        ("note", f"Other users of this machine can read {file}. Run chmod 600 on it.")
        for file in files
        if os.name == "posix" and file.is_file() and file.stat().st_mode & 0o044
    ]


def _logon(status: LogonStatus, system: SystemConfig) -> list[Finding]:
    notes = []
    if not status.user:
        notes.append("SAP does not tell the user, so your own drafts count as others'. Set user.")
    elif "@" not in system.user and system.user.strip().upper() not in {"", status.user}:
        notes.append(f"user is {system.user}, but SAP logs on {status.user}, which is what counts.")
    if status.expires_at and status.method == "bearer":
        notes.append(f"The token expires at {status.expires_at:%Y-%m-%d %H:%M} UTC.")
    if status.borrowed:
        notes.append("The session is a browser's, and is never logged off from here.")
    return [("note", note) for note in notes]


def _describe(info: SystemInfo, system: SystemConfig) -> list[Finding]:
    who = f" to {info.identity.system_id} as {info.identity.user}" if info.identity else ""
    kind = ", cloud" if info.is_cloud else ", on-premise" if info.release else ""
    findings: list[Finding] = [
        ("ok", f"Logged on{who}."),
        ("ok", f"SAP_BASIS {info.release or 'unknown'}{kind}."),
    ]
    if not info.has_batch:
        why = "No batch endpoint that works" if system.batch else "The setting batch is off"
        findings.append(("note", f"{why}: results are the same, with more requests."))
    if info.missing_types:
        findings.append(("note", f"Not on this release: {', '.join(info.missing_types)}."))
    if info.release and info.release < "751" and system.policy.allows(Effect.WRITE):
        findings.append(("note", "Below 7.51, writes need the enhancement abapfs_extensions."))
    return findings


def _show(title: str, findings: list[Finding]) -> None:
    lines = (
        f"  {verdict:<5}{textwrap.indent(str(text), ' ' * 7).lstrip()}"
        for verdict, text in findings
    )
    sys.stdout.write("\n".join([title, *lines]) + "\n")
