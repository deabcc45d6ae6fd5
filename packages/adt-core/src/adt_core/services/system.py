"""What a system is and what it offers."""

import re
from collections.abc import Iterable, Mapping

from attrs import evolve, frozen

from adt_core.config import SystemConfig
from adt_core.errors import InvalidInput, NotAuthorized, NotFound, UnexpectedReply, Unsupported
from adt_core.objects.types import TYPES
from adt_core.ops import system as ops
from adt_core.ops.system import Component, Identity, Platform, Release
from adt_core.services.base import Link, Service

__all__ = ["Component", "Identity", "Platform", "System", "SystemInfo", "is_cloud"]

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


@frozen(kw_only=True)
class SystemInfo:
    """A system as it describes itself. Old releases leave some of it open."""

    identity: Identity | None
    release: str | None
    """Of SAP_BASIS."""
    is_cloud: bool
    has_batch: bool
    missing_types: tuple[str, ...]
    """The slash codes of the object types that this release does not serve."""
    product: str | None = None
    """Such as `S/4HANA 2023`, `ECC` or `NetWeaver`, inferred from the components."""
    support_package: str | None = None
    """The level of SAP_BASIS."""

    @property
    def has_abap_cloud(self) -> bool | None:
        """Whether the release has the language version ABAP for Cloud Development."""
        if not (self.release and self.release.isdecimal()):
            return self.is_cloud or None
        return self.is_cloud or int(self.release) >= _FIRST_WITH_ABAP_CLOUD


class System(Service):
    """`client.system`."""

    async def components(self) -> list[Component]:
        """The installed software components. The list is empty where SAP does not tell."""
        return await _components(self._link)

    async def platform(self) -> Platform:
        """The kernel, the database and the operating system, as far as SAP tells."""
        try:
            return await self._link.executor.run(ops.platform())
        except _ABSENT:
            return Platform()

    async def info(self) -> SystemInfo:
        """Log on, and find out the release and the features."""
        executor = self._link.executor
        identity, components = ops.identity(), ops.components()
        results = await executor.batch([identity, components])
        who, installed = results.get(identity), results.get(components)
        discovery = await executor.channel.discovery()
        listed = as_configured(self._link.config, installed if isinstance(installed, list) else [])
        found = ops.release_of(listed)
        return SystemInfo(
            identity=who if isinstance(who, Identity) else None,
            release=found.name,
            is_cloud=found.is_cloud,
            product=product_of({c.name: c.release for c in listed}),
            support_package=next((c.level for c in listed if c.name == "SAP_BASIS"), "") or None,
            has_batch=bool(executor.channel.has_batch),
            missing_types=tuple(
                row.code for row in TYPES if not (row.in_group or discovery.offers(row.collection))
            ),
        )

    def retry_logon(self) -> None:
        """Permit one more logon with a password that SAP has rejected."""
        self._link.executor.channel.session.authenticator.forgive()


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


async def release(link: Link) -> Release:
    """SAP is asked once for each client."""
    if link.memory.components is None:
        link.memory.components = as_configured(link.config, await _components(link))
    return ops.release_of(link.memory.components)


async def is_cloud(link: Link) -> bool:
    return (await release(link)).is_cloud


class _Identities(dict[str, Identity]):
    """By the name that is logged on, which a new browser logon can change."""


async def own_identity(link: Link) -> Identity:
    """The ABAP user and client. The logon name can be an alias or a mail address.

    Where SAP does not tell, they are those of the logon, and the system id is empty.
    """
    known, name = link.memory.state(_Identities), await link.user()
    if name not in known:
        try:
            who = await link.executor.run(ops.identity())
            known[name] = evolve(who, user=who.user.upper())
        except (*_ABSENT, UnexpectedReply):
            config = link.config
            known[name] = Identity("", config.client, await link.known_user(), config.language)
    return known[name]


def one_user(name: str) -> str:
    """The name in upper case, unless SAP could read it as a mask or a list."""
    if not re.fullmatch(r"[^\s*+,]{1,12}", user := name.strip().upper()):
        raise InvalidInput(f"{user[:60]!r} is not the name of one SAP user.")
    return user


async def _components(link: Link) -> list[Component]:
    try:
        return await link.executor.run(ops.components())
    except _ABSENT:
        return []
