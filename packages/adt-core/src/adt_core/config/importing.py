"""Taking over the systems of other ADT servers, and finding those of SAP's own programs."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from attrs import define, field, frozen

from adt_core.config.editing import ConfigFile, Profile
from adt_core.config.known_formats import KnownSystem, split_address
from adt_core.config.known_systems import KnownSystems, find_systems
from adt_core.config.values import as_number, as_text
from adt_core.errors import AdtError, ConfigError

__all__ = [
    "ImportReport",
    "ImportedSystem",
    "KnownSystem",
    "KnownSystems",
    "find_systems",
    "import_config",
    "split_address",
]

_OUTSIDE_PACKAGES = ["SAPLint.set_formatter_settings", "SAPManage.flp_*"]
_DELETING = ["SAPWrite.delete", "SAPManage.delete_package"]


@frozen
class ImportedSystem:
    """What became of one system. `notes` say what was left out and why, and hold no secret."""

    name: str
    outcome: Literal["added", "exists", "failed"]
    profile: Profile = field(factory=Profile)
    notes: tuple[str, ...] = ()


@frozen
class ImportReport:
    """What became of each system of an import. `notes` are about the file as a whole."""

    systems: tuple[ImportedSystem, ...]
    notes: tuple[str, ...]

    @property
    def ok(self) -> bool:
        return all(system.outcome != "failed" for system in self.systems)


@define
class _Fields:
    """A JSON object, from which each field is taken once. What remains was not understood."""

    left: dict[str, Any] = field(repr=False)
    notes: list[str] = field(factory=list)

    def take(self, key: str, *, exact: bool = False) -> Any:
        """Remove and return a field. With `exact`, a key in another letter case is an error.

        That is for restrictions, which the other server would ignore in that spelling.
        """
        found = [own for own in self.left if own.lower() == key.lower()]
        if len(found) > 1 or (exact and found and found != [key]):
            raise ConfigError(f"It is unclear whether {' or '.join(found)} counts: write {key}.")
        return self.left.pop(found[0]) if found else None

    def text(self, key: str) -> str | None:
        value = self.take(key)
        return None if value is None else as_text(value, key) or None

    def switch(self, key: str, *, default: bool = False) -> bool:
        value = self.take(key, exact=True)
        if not isinstance(value, bool | None):
            raise ConfigError(f"{key} must be true or false, without quotes.")
        return default if value is None else value

    def remarks(self) -> tuple[str, ...]:
        left = [key for key, value in self.left.items() if value is not None]
        return (*self.notes, *([f"Not taken over: {', '.join(left)}."] if left else []))


def import_config(source: str | Path, into: ConfigFile, *, dry_run: bool = False) -> ImportReport:
    """Add another ADT server's systems, with no more rights than they have there. This blocks.

    Args:
        source: Its `config.json` or `systems.json`.
        into: The file to add to. Systems that it has already stay as they are.
        dry_run: Only report what would happen.

    Returns:
        What became of each system.

    Raises:
        ConfigError: A file cannot be read, or `source` names no system.

    """
    source = Path(source).expanduser().absolute()
    top = _Fields(_read(source))
    listed = next((v for key, v in top.left.items() if key.lower() == "systems"), None)
    convert: Callable[[_Fields], Profile]
    default = None
    if isinstance(listed, dict) and not isinstance(listed.get("url"), str):
        tables, default = top.take("systems"), top.text("defaultSystem")
        all_read_only = top.switch("readOnly")
        convert = lambda fields: _from_config_json(fields, all_read_only=all_read_only)  # noqa: E731
    else:
        tables = {k: top.left.pop(k) for k, v in list(top.left.items()) if isinstance(v, dict)}
        convert = lambda fields: _from_systems_json(fields, source.parent)  # noqa: E731
    if not any(
        key.strip().lower() in {"host", "url"}
        for table in tables.values()
        for key in (table if isinstance(table, dict) else ())
    ):
        raise ConfigError(
            f"{source} names no system.",
            hint='It takes {"systems": {NAME: {"host": ...}}} or {NAME: {"url": ...}}.',
        )

    existing, systems = into.entries(), list[ImportedSystem]()
    for given, table in tables.items():
        name = _name(given)
        if name in existing:
            systems.append(ImportedSystem(name, "exists"))
        elif any(name == other.name for other in systems):
            systems.append(ImportedSystem(name, "failed", notes=("The name stands twice.",)))
        else:
            systems.append(_tried(name, table, convert, into))
    added = {system.name: system.profile for system in systems if system.outcome == "added"}
    if default and (existing or _name(default) not in added):
        top.left["defaultSystem"], default = default, None
    if added:
        into.add(added, default=default and _name(default), dry_run=dry_run)
    return ImportReport(tuple(systems), top.remarks())


def _read(source: Path) -> dict[str, Any]:
    try:
        document = json.loads(source.read_bytes())
    except OSError as error:
        raise ConfigError(f"{source} cannot be read: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise ConfigError(f"{source} is not JSON: {error.msg}, in line {error.lineno}.") from None
    except (ValueError, RecursionError):
        raise ConfigError(f"{source} is not JSON in UTF-8.") from None
    if not isinstance(document, dict):
        raise ConfigError(f"{source} must hold one JSON object.")
    return document


def _name(given: str) -> str:
    return re.sub(r"[^\w.-]+", "_", given.strip()).upper()


def _tried(
    name: str, table: object, convert: Callable[[_Fields], Profile], into: ConfigFile
) -> ImportedSystem:
    if not isinstance(table, dict):
        return ImportedSystem(name, "failed", notes=("It is not a JSON object.",))
    fields = _Fields(dict(table))
    try:
        profile = convert(fields)
        into.add({name: profile}, dry_run=True)
    except AdtError as error:
        return ImportedSystem(name, "failed", notes=(error.message, *fields.remarks()))
    return ImportedSystem(name, "added", profile, fields.remarks())


def _from_config_json(fields: _Fields, *, all_read_only: bool) -> Profile:
    """Convert a system of a `config.json`, where all is permitted unless it is read-only."""
    password = fields.text("password") or ""
    is_reference = password.startswith("env:")
    timeout = fields.take("timeoutMs")
    settings: dict[str, object] = {
        "url": fields.text("host"),
        "client": fields.text("client"),
        "language": fields.text("language"),
        "user": fields.text("user"),
        "password": password if is_reference else None,
        "insecure": not fields.switch("rejectUnauthorized", default=True) or None,
        "timeout": None if timeout is None else as_number(float)(timeout, "timeoutMs") / 1000,
    }
    if not settings["client"]:
        fields.notes.append("It names no client, so 100 is used.")
    if fields.switch("readOnly") or all_read_only:
        settings["read_only"] = True
    else:
        settings |= {
            "allow_writes": True,
            "allowed_packages": ["*"],
            "allow_transport_writes": True,
        }
        if fields.left.get("debug") == {"allowRequestUser": True}:
            fields.take("debug")
            settings |= {"allow_debug": True, "allow_debug_other_users": True}
        fields.notes.append("As before, all packages can be changed. Narrow allowed_packages.")
    fields.notes.append("Reading tables, running code and raw changes stay off until switched on.")
    return Profile(settings, {"password": password} if password and not is_reference else {})


def _from_systems_json(fields: _Fields, folder: Path) -> Profile:
    settings: dict[str, object] = {
        "url": fields.text("url"),
        "client": fields.text("client") or "001",
        "language": fields.text("language"),
        "user": fields.text("username"),
    }
    secrets = {}
    auth = (fields.text("auth") or "basic").strip().lower()
    if auth not in {"basic", "cookie"}:
        raise ConfigError(f"auth must be basic or cookie, not {auth!r}.")
    if auth == "cookie" and (cookies := fields.text("cookie_string")):
        secrets["cookie_string"] = cookies
    elif password := fields.text("password"):
        secrets["password"] = password
        if auth == "cookie":  # That server uses it in a headless browser logon.
            settings["sso"] = "headless"
    elif auth == "cookie":
        file = fields.text("cookie_file")
        if file and (path := folder / Path(file).expanduser()).is_file():
            settings["cookie_file"] = str(path)
        else:
            settings["sso"] = "visible"
            fields.notes.append("Its cookies are not on this machine: log on by browser.")
    settings |= _write_rights(fields)
    if fields.switch("allow_debug"):
        settings["allow_debug"] = True
        fields.notes.append("Running a class needs allow_execute too, which stays off.")
    return Profile(settings, secrets)


def _write_rights(fields: _Fields) -> dict[str, object]:
    masks = fields.take("write_packages", exact=True) or ["Z*", "$TMP"]
    objects = fields.take("write_objects", exact=True)
    if not fields.switch("allow_write"):
        return {}
    if objects is not None:
        fields.notes.append("Writes stay off: write_objects has no counterpart, only packages.")
        return {}
    if not isinstance(masks, list) or not all(isinstance(mask, str) for mask in masks):
        raise ConfigError("write_packages must be a list of texts.")
    plain = [mask for mask in masks if re.fullmatch(r"[^\s?\[\],]+", mask)]
    if others := [mask for mask in masks if mask not in plain]:
        fields.notes.append(f"Left out of write_packages, as only * is a wildcard: {others}.")
    return {
        "allow_writes": True,
        "allowed_packages": plain,
        "deny_actions": [*_DELETING, *_OUTSIDE_PACKAGES],
    }
