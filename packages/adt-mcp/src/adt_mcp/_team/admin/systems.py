"""The pages of systems: at a glance, in detail, and adding, changing and removing one."""

import asyncio
import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import Response

from adt_core import AdtError, Client, Config, Effect, SystemConfig, connect, log
from adt_core.config import STRICTER, is_blank_config
from adt_core.config.editing import ConfigFile, Entry
from adt_core.config.importing import KnownSystem, find_systems
from adt_core.config.values import variable
from adt_core.errors import ConfigError, Conflict
from adt_mcp._team.admin import system_form
from adt_mcp._team.admin.visit import Visit, link
from adt_mcp._team.callers import read_callers
from adt_mcp._team.hub import Hub

_RIGHTS = {
    Effect.READ: "Read",
    Effect.DATA: "Table data",
    Effect.SQL: "Free SQL",
    Effect.WRITE: "Write",
    Effect.TRANSPORT: "Transports",
    Effect.GIT: "Git",
    Effect.EXECUTE: "Run code",
    Effect.DEBUG: "Debug",
    Effect.RAW: "Raw changes",
}
_FEATURES = {
    "hana": "HANA",
    "gcts": "gCTS",
    "rap": "RAP",
    "amdp": "AMDP debugger",
    "ui5": "UI5 files",
    "transport": "Transports",
    "ui5repo": "UI5 repository",
    "flp": "Launchpad",
    "search": "Search",
}


async def overview(visit: Visit) -> Response:
    hub = visit.hub
    try:
        config: Config | None = hub.config
    except ConfigError:
        config = None
    is_new = config is None and await asyncio.to_thread(is_blank_config, hub.file)
    return visit.page(
        "systems",
        systems=[_facts(visit, system) for system in config.systems.values()] if config else [],
        config=config,
        file=hub.file,
        fault=None if is_new else hub.fault,
        frozen=_why_not_editable(hub),
        callers=hub.callers.values(),
        rights=_RIGHTS,
    )


async def details(visit: Visit) -> Response:
    sap = _client(visit)
    return visit.page(
        "system",
        it=_facts(visit, sap.config),
        logon=sap.logon.status(),
        modes=system_form.MODES,
        frozen=_why_not_editable(visit.hub),
    )


async def check(visit: Visit) -> Response:
    await visit.admin.checks.start(sap := _client(visit), login=False)
    return visit.redirect("/" if visit.form.get("back") else link("systems", sap.config.name))


async def log_on(visit: Visit) -> Response:
    await visit.admin.checks.start(sap := _client(visit), login=True, mode=visit.form.get("mode"))
    return visit.redirect(link("systems", sap.config.name))


async def cancel(visit: Visit) -> Response:
    await visit.admin.checks.cancel(name := _client(visit).config.name)
    return visit.redirect(link("systems", name))


async def form(visit: Visit) -> Response:
    entry = await _entry(visit)
    values = system_form.filled(entry.settings)
    values |= {"name": visit.param("name").upper()}
    values |= {"revision": entry.revision, "is_default": "on" * entry.is_default}
    if visit.param("known") and not visit.param("name"):
        found = (await asyncio.to_thread(find_systems)).systems
        if not (system := next((x for x in found if _key(x) == visit.param("known")), None)):
            raise HTTPException(404, "No program on this machine knows that system any more.")
        values |= system_form.proposed(system)
    return _form_page(visit, entry, values)


async def known(visit: Visit) -> Response:
    """The systems of SAP's own programs. A link only selects one, and so cannot bring a URL."""
    _file(visit.hub)
    found = await asyncio.to_thread(find_systems)
    return visit.page("known", found=found, systems=[(_key(x), x) for x in found.systems])


def _key(system: KnownSystem) -> str:
    return hashlib.sha256(ascii(system).encode()).hexdigest()[:16]


async def save(visit: Visit) -> Response:
    file, entry = _file(visit.hub), Entry({}, "", is_default=False)
    former = visit.param("name").upper()
    name = visit.form.get("name", former).strip().upper()
    is_default = bool(visit.form.get("is_default"))
    try:
        entry = await _entry(visit, may_be_gone=True)
        profile = system_form.submitted(visit.form, entry.settings)
        if former:
            revision = visit.form.get("revision", "")
            change = partial(
                file.update,
                former,
                profile,
                revision=revision,
                is_default=is_default,
                new_name=name,
            )
        else:
            change = partial(file.add, {name: profile}, default=name if is_default else None)
        await _apply(visit, change)
    except AdtError as error:
        return _form_page(visit, entry, system_form.without_secrets(visit.form), error)
    if former != name:
        await visit.admin.checks.cancel(former)
    log.info("system saved in the admin", system=name)
    if visit.hub.fault:
        return visit.redirect("/", f"{name} is saved, but not in use yet.", "warn")
    return visit.redirect(link("systems", name), f"{name} is saved, and in use from the next call.")


async def confirm_removal(visit: Visit) -> Response:
    entry, name = await _entry(visit), visit.param("name").upper()
    leaves_no_default = entry.is_default and len(_in_use(visit.hub)) > 1
    return visit.page(
        "remove", name=name, revision=entry.revision, leaves_no_default=leaves_no_default
    )


async def remove(visit: Visit) -> Response:
    name, revision = visit.param("name").upper(), visit.form.get("revision", "")
    former = _in_use(visit.hub).get(name)
    await _apply(visit, partial(_file(visit.hub).remove, name, revision=revision))
    await visit.admin.checks.cancel(name)
    if former and all(s.identity != former.identity for s in _in_use(visit.hub).values()):
        async with connect(former, storage=visit.hub.config.storage, pool=visit.hub.pool) as sap:
            await sap.logon.forget()
    log.info("system removed in the admin", system=name)
    if visit.hub.fault:
        return visit.redirect("/", f"{name} is out of the file, but still in use.", "warn")
    return visit.redirect("/", f"{name} is removed.")


async def _apply(visit: Visit, change: Callable[[], None]) -> None:
    async with visit.admin.editing:
        await asyncio.to_thread(change)
        with suppress(ConfigError):  # `hub.fault` keeps the error.
            await visit.hub.reload()


def _in_use(hub: Hub) -> Mapping[str, SystemConfig]:
    try:
        return hub.config.systems
    except ConfigError:
        return {}


def _client(visit: Visit) -> Client:
    if (name := visit.param("name").upper()) not in visit.hub.config.systems:
        raise HTTPException(404, f"There is no system {name}.")
    return visit.hub.app().client(name)


def _facts(visit: Visit, system: SystemConfig) -> dict[str, Any]:
    last = visit.admin.checks.of(system)
    found = last.features.features if last and last.features else {}
    return {
        "system": system,
        "is_default": system.name == visit.hub.config.default_name,
        "method": system_form.METHODS.get(system.logon_method, system.logon_method),
        "rights": {label: system.policy.allows(effect) for effect, label in _RIGHTS.items()},
        "check": last,
        "features": {_FEATURES.get(key, key): feature for key, feature in found.items()},
    }


def _why_not_editable(hub: Hub) -> str | None:
    if hub.file:
        return None
    if not hub.fault and hub.config.origin == "the demo":
        return "These simulated systems cannot be edited. Start without --demo to add your own."
    return (
        "The system comes from the SAP_* variables, so it cannot be edited here. To keep systems"
        " in a file, start without SAP_URL, or with --config FILE."
    )


def _file(hub: Hub) -> ConfigFile:
    if not hub.file:
        raise ConfigError(str(_why_not_editable(hub)))
    return ConfigFile(hub.file, check=read_callers)


async def _entry(visit: Visit, *, may_be_gone: bool = False) -> Entry:
    entries = await asyncio.to_thread(_file(visit.hub).entries)
    name = visit.param("name").upper()
    if name and name not in entries and not may_be_gone:
        raise HTTPException(404, f"The file has no system {name}.")
    return entries.get(name) or Entry({}, "", is_default=False)


def _form_page(
    visit: Visit, entry: Entry, values: Mapping[str, str], error: AdtError | None = None
) -> Response:
    return visit.page(
        "system_form",
        200 if not error else 409 if isinstance(error, Conflict) else 422,
        name=visit.param("name").upper(),
        values=values,
        kept=system_form.kept(entry.settings),
        problem=error and system_form.with_form_labels(str(error)),
        is_stale=values.get("revision", "") != entry.revision,
        had_secret=any(key not in values for key in visit.form),
        is_only_default=entry.is_default and len(_in_use(visit.hub)) == 1,
        limits=[name for key in STRICTER if variable(name := f"SAP_{key.upper()}")],
        groups=system_form.GROUPS,
        methods=system_form.METHODS,
    )
