"""The people and programs that share a server: their rights, keys and own logons to SAP."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from adt_core import Config, Effect, Grant, Secret, SystemConfig
from adt_core.config import with_logon
from adt_core.config.values import as_list, as_table, as_text, variable
from adt_core.errors import ConfigError

SCOPES = {
    "read": Effect.READ,
    "data": Effect.DATA,
    "sql": Effect.SQL | Effect.DATA,
    "write": Effect.WRITE,
    "transports": Effect.TRANSPORT,
    "git": Effect.GIT,
    "execute": Effect.EXECUTE,
    "debug": Effect.DEBUG,
    "raw": Effect.RAW,
    "admin": ~Effect(0),
}
_DEVELOPER = ("write", "transports", "git")
PROFILES = {
    "viewer": ("read",),
    "viewer-data": ("data",),
    "viewer-sql": ("sql",),
    "developer": _DEVELOPER,
    "developer-data": (*_DEVELOPER, "data"),
    "developer-sql": (*_DEVELOPER, "sql"),
    "admin": ("admin",),
}
TOKEN_CALLER = "oidc:"  # noqa: S105
"""The prefix before the subject in the name of a caller who has a token and no table."""
_KEYS = ("api_key", "subject", "profile", "scopes", "allowed_packages", "systems")
_SHORTEST_KEY = 16


def effects_of(scopes: Iterable[str]) -> Effect:
    """The effects that these scopes permit. Each includes `read`; unknown ones permit nothing."""
    return reduce(or_, (SCOPES[s] | Effect.READ for s in scopes if s in SCOPES), Effect(0))


@frozen(kw_only=True)
class Caller:
    """A caller and their rights. `systems` are those on which they have a logon of their own."""

    name: str
    grant: Grant
    key_hash: bytes | None = field(default=None, repr=False)
    subject: str | None = None
    systems: Mapping[str, SystemConfig] = field(factory=dict)

    def keeps_rights_of(self, former: "Caller") -> bool:
        """Whether the caller still has every right, key and subject that `former` had."""
        return (
            self.grant.covers(former.grant)
            and former.key_hash in {None, self.key_hash}
            and former.subject in {None, self.subject}
        )


def hashed(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()


def read_callers(config: Config | None) -> dict[str, Caller]:
    """The callers of the file's `[callers.NAME]` tables and of ADT_MCP_API_KEYS, by name."""
    tables = as_table(config.server.get("callers", {}) if config else {}, "callers.")
    callers = [_from_table(name, table, config) for name, table in tables.items() if config]
    callers += _from_variable()
    for label, marks in (
        ("API key", [(caller.key_hash, caller.name) for caller in callers]),
        ("subject", [(caller.subject, caller.name) for caller in callers]),
    ):
        owners: dict[object, str] = {}
        for mark, name in marks:
            if mark and mark in owners:
                raise ConfigError(f"Callers {owners[mark]} and {name} have the same {label}.")
            owners[mark] = name
    return {caller.name: caller for caller in callers}


def _from_table(name: str, table: object, config: Config) -> Caller:
    prefix = f"callers.{name}."
    if not re.fullmatch(r"[\w.@-]+", name):
        raise ConfigError(f"The name of caller {name!r} may hold letters, digits and . @ _ - only.")
    values = as_table(table, prefix, _KEYS)
    subject = as_text(values.get("subject", ""), f"{prefix}subject").strip()
    if not (subject or "api_key" in values):
        raise ConfigError(f"Caller {name} needs an api_key, or the subject of an OIDC token.")
    if "api_key" in values and not values.keys() & {"profile", "scopes"}:
        raise ConfigError(f"Caller {name} needs a profile or scopes for its api_key.")
    folder = config.path.parent if config.path else Path()
    logons = as_table(values.get("systems", {}), f"{prefix}systems.")
    if unknown := [system for system in map(str.upper, logons) if system not in config.systems]:
        raise ConfigError(
            f"{prefix}systems names {unknown[0]}, and there is no such system.",
            hint="To remove a system, first take the callers' logons to it out of the file.",
        )
    caller = Caller(
        name=name,
        grant=_grant(name, values, prefix),
        key_hash=_key(values["api_key"], f"{prefix}api_key") if "api_key" in values else None,
        subject=subject or None,
        systems={
            key.upper(): with_logon(
                config.system(key), logon, f"{prefix}systems.{key.upper()}.", folder
            )
            for key, logon in logons.items()
        },
    )
    systems = {**config.systems, **caller.systems}.values()
    if subject and caller.key_hash and any(system.pp_enabled for system in systems):
        raise ConfigError(
            f"Caller {name} has an api_key and a subject, so with pp_enabled the key would work"
            " on SAP with that person's token.",
            hint="Give the key a caller of its own.",
        )
    return caller


def _from_variable() -> list[Caller]:
    label = "ADT_MCP_API_KEYS" if variable("ADT_MCP_API_KEYS") else "ARC1_API_KEYS"
    callers = []
    for number, entry in enumerate(filter(str.strip, re.split("[,\n]", variable(label))), 1):
        key, _, profile = (part.strip() for part in entry.rpartition(":"))
        holds_another = re.search(rf"(?i):({'|'.join(PROFILES)})[;|\s]", key)
        if not key or holds_another or profile.lower() not in PROFILES:
            raise ConfigError(  # Nothing is quoted: it may be part of a key.
                f"Entry {number} of {label} must be KEY:PROFILE, without quotes, and with a comma"
                " before the next.",
                hint=f"The profiles are {', '.join(PROFILES)}.",
            )
        if Secret(key).is_reference:
            raise ConfigError(
                f"Key {number} of {label} must be the key itself.",
                hint="A reference can stand in a [callers.NAME] table.",
            )
        key_hash = hashed(require_strong(key, f"Key {number} of {label}"))
        name = f"key:{key_hash.hex()[:8]}"
        grant = _grant(name, {"profile": profile}, "")
        callers.append(Caller(name=name, grant=grant, key_hash=key_hash))
    return callers


def _grant(name: str, values: Mapping[str, Any], prefix: str) -> Grant:
    profile = as_text(values.get("profile", ""), f"{prefix}profile").strip().lower()
    if "profile" in values and profile not in PROFILES:
        raise ConfigError(f"{prefix}profile must be one of {', '.join(PROFILES)}, not {profile!r}.")
    scopes = [s.strip().lower() for s in as_list(values.get("scopes", []), f"{prefix}scopes")]
    if unknown := [scope for scope in scopes if scope and scope not in SCOPES]:
        raise ConfigError(f"{prefix}scopes has {unknown[0]!r}. There are: {', '.join(SCOPES)}.")
    is_limited = values.keys() & {"profile", "scopes"}
    grant = Grant(name, effects_of([*PROFILES.get(profile, ()), *scopes] if is_limited else SCOPES))
    if "allowed_packages" in values:
        masks = as_list(values["allowed_packages"], f"{prefix}allowed_packages")
        return evolve(grant, packages=masks)
    return evolve(grant, packages="$TMP") if profile.startswith("developer") else grant


def _key(value: object, label: str) -> bytes:
    secret = Secret(as_text(value, label))
    if not secret.is_reference:
        raise ConfigError(f'{label} must be a reference: "env:NAME" or "keyring:NAME".')
    try:
        key = secret.reveal()
    except ConfigError as error:
        raise ConfigError(f"{label}: {error.message}", hint=error.hint) from None
    return hashed(require_strong(key.strip(), label))


def require_strong(key: str, label: str) -> str:
    """Return an API key or the admin's token, if it is hard to guess and fits in a header."""
    if not re.fullmatch(rf"[!-~]{{{_SHORTEST_KEY},}}", key):
        raise ConfigError(
            f"{label} must have at least {_SHORTEST_KEY} characters, all ASCII and none blank.",
            hint="`openssl rand -hex 24` makes one.",
        )
    return key
