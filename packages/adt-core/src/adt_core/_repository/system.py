"""A system's release and its logged-on user, as services need them."""

import asyncio
import re
from collections.abc import Iterable

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core.config import SystemConfig
from adt_core.errors import (
    AdtError,
    InvalidInput,
    NotAuthorized,
    NotFound,
    UnexpectedReply,
    Unsupported,
)
from adt_core.ops import system as ops
from adt_core.ops.system import Component, Identity, Release

NOT_TOLD = (NotAuthorized, NotFound, Unsupported)
"""The errors of a system that does not serve a resource about itself, or not to this user."""


def release_of(config: SystemConfig, installed: Iterable[Component] | AdtError) -> Release:
    """The release in SAP's answer, overridden by the settings `system_type` and `abap_release`."""
    found = {} if isinstance(installed, AdtError) else {each.name: each for each in installed}
    blank = Component("", "", "", "", "")
    if config.abap_release not in {"", found.get("SAP_BASIS", blank).release}:
        found["SAP_BASIS"] = evolve(blank, name="SAP_BASIS", release=config.abap_release)
    if config.system_type == "btp":
        found.setdefault("SAP_CLOUD", evolve(blank, name="SAP_CLOUD"))
    elif config.system_type == "onprem":
        found.pop("SAP_CLOUD", None)
    return Release(found)


class _AskingForRelease(asyncio.Lock):
    """Held by the one call that asks."""


async def release(ctx: ServiceContext) -> Release:
    """The system's release. SAP is asked once for each client."""
    async with ctx.memory.state(_AskingForRelease):
        if ctx.memory.release is None:
            ctx.memory.release = release_of(ctx.config, await installed_components(ctx))
        return ctx.memory.release


async def is_cloud(ctx: ServiceContext) -> bool:
    return (await release(ctx)).is_cloud


class _Identities(dict[str, Identity]):
    """The identity for each logon name. A new browser logon can change that name."""


async def own_identity(ctx: ServiceContext) -> Identity:
    """The ABAP user and client. The logon name can be an alias or a mail address.

    Where SAP does not tell, they are those of the logon, and the system id is empty.
    """
    known, name = ctx.memory.state(_Identities), await ctx.user()
    if name not in known:
        try:
            who = await ctx.executor.run(ops.identity())
            known[name] = evolve(who, user=who.user.upper())
        except (*NOT_TOLD, UnexpectedReply):
            config = ctx.config
            known[name] = Identity("", config.client, await ctx.known_user(), config.language)
    return known[name]


def one_user(name: str) -> str:
    """The name in upper case, unless SAP could read it as a mask or a list."""
    if not re.fullmatch(r"[^\s*+,]{1,12}", user := name.strip().upper()):
        raise InvalidInput(f"{user[:60]!r} is not the name of one SAP user.")
    return user


async def installed_components(ctx: ServiceContext) -> list[Component]:
    """The components as SAP lists them now. There are none where it does not tell."""
    try:
        return await ctx.executor.run(ops.components())
    except NOT_TOLD:
        return []
