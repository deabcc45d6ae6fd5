"""What a system is and what it offers."""

import re
from collections.abc import Iterable, Mapping

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core.config import SystemConfig
from adt_core.errors import InvalidInput, NotAuthorized, NotFound, UnexpectedReply, Unsupported
from adt_core.ops import system as ops
from adt_core.ops.system import Component, Identity, Release

_ABSENT = (NotAuthorized, NotFound, Unsupported)
_FIRST_WITH_ABAP_CLOUD = 757
_S4_VERSIONS = {
    "100": "1511",
    "101": "1610",
    "102": "1709",
    "103": "1809",
    "104": "1909",
    "105": "2020",
    "106": "2021",
    "107": "2022",
    "108": "2023",
    "109": "2025",
}


def as_configured(config: SystemConfig, installed: Iterable[Component]) -> list[Component]:
    """The components as they would be if `system_type` and `abap_release` were true."""
    found = {each.name: each for each in installed}
    blank = Component("", "", "", "", "")
    basis = found.get("SAP_BASIS", blank)
    if config.abap_release not in {"", basis.release}:
        found["SAP_BASIS"] = evolve(blank, name="SAP_BASIS", release=config.abap_release)
    if config.system_type == "btp":
        found.setdefault("SAP_CLOUD", evolve(blank, name="SAP_CLOUD"))
    elif config.system_type == "onprem":
        found.pop("SAP_CLOUD", None)
    return list(found.values())


def product_of(releases: Mapping[str, str]) -> str | None:
    """From the release of each component. None if they are not known."""
    if "SAP_CLOUD" in releases:
        return "Cloud"
    for component, product in (("S4CORE", "S/4HANA"), ("S4FND", "ABAP Platform")):
        if release := releases.get(component):
            return f"{product} {_S4_VERSIONS.get(release, f'({component} {release})')}"
    if "SAP_APPL" in releases:
        return "ECC"
    return "NetWeaver" if "SAP_ABA" in releases else None


async def release(ctx: ServiceContext) -> Release:
    """SAP is asked once for each client."""
    if ctx.memory.components is None:
        ctx.memory.components = as_configured(ctx.config, await _components(ctx))
    return ops.release_of(ctx.memory.components)


async def is_cloud(ctx: ServiceContext) -> bool:
    return (await release(ctx)).is_cloud


class _Identities(dict[str, Identity]):
    """By the name that is logged on, which a new browser logon can change."""


async def own_identity(ctx: ServiceContext) -> Identity:
    """The ABAP user and client. The logon name can be an alias or a mail address.

    Where SAP does not tell, they are those of the logon, and the system id is empty.
    """
    known, name = ctx.memory.state(_Identities), await ctx.user()
    if name not in known:
        try:
            who = await ctx.executor.run(ops.identity())
            known[name] = evolve(who, user=who.user.upper())
        except (*_ABSENT, UnexpectedReply):
            config = ctx.config
            known[name] = Identity("", config.client, await ctx.known_user(), config.language)
    return known[name]


def one_user(name: str) -> str:
    """The name in upper case, unless SAP could read it as a mask or a list."""
    if not re.fullmatch(r"[^\s*+,]{1,12}", user := name.strip().upper()):
        raise InvalidInput(f"{user[:60]!r} is not the name of one SAP user.")
    return user


async def _components(ctx: ServiceContext) -> list[Component]:
    try:
        return await ctx.executor.run(ops.components())
    except _ABSENT:
        return []
