"""Adding, changing and removing systems in the TOML file."""

import hashlib
import os
import re
import secrets
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from attrs import define, field, frozen
from filelock import FileLock
from tomlkit.exceptions import TOMLKitError

from adt_core._util import disk
from adt_core.config import toml_text
from adt_core.config.folders import home
from adt_core.config.loading import FORMAT_VERSION, from_document
from adt_core.config.model import SECRET_KEYS, Config
from adt_core.config.secret import forget_secret, store_secret
from adt_core.config.storing import write_text
from adt_core.config.values import as_boolean, as_table
from adt_core.errors import AdtError, ConfigError, Conflict, InvalidInput, StorageError

SENT_KEYS = (
    "password",
    "bearer_token",
    "cookie_string",
    "cookie_file",
    "btp_service_key",
    "btp_service_key_file",
)
"""The settings whose secrets, or a token made from them, go to whoever answers at the URL."""
_OUR_REFERENCE = re.compile(rf"keyring:.+\.(?:{'|'.join(SECRET_KEYS)})\.[0-9a-f]{{8}}")
_BOM = "\ufeff"


@frozen
class Profile:
    """Keys to write to a system's table. A setting of None is removed.

    `secrets` are the values themselves. They are stored, and the file gets references.
    """

    settings: Mapping[str, object] = field(factory=dict)
    secrets: Mapping[str, str] = field(factory=dict, repr=False)


@frozen
class Entry:
    """A system's table as it stands in the file. `revision` changes whenever a value does."""

    settings: Mapping[str, Any] = field(repr=False)
    revision: str
    is_default: bool


@define
class _Draft:
    """The text of the file during a change, and the secrets that were stored for it."""

    text: str
    dry_run: bool
    stored: list[str] = field(factory=list)

    @property
    def top(self) -> dict[str, Any]:
        return as_table(tomllib.loads(self.text), "")

    @property
    def entries(self) -> dict[str, Entry]:
        top, entries = self.top, {}
        tables, named = as_table(top.get("systems", {}), "systems."), top.get("default_system", "")
        only = next(iter(tables)) if len(tables) == 1 and named is not False else ""
        default = str(named or only).strip().upper()
        for name, table in tables.items():
            settings = as_table(table, f"systems.{name.upper()}.")
            revision = hashlib.sha256(ascii((settings, default == name.upper())).encode())
            entries[name.upper()] = Entry(
                settings, revision.hexdigest()[:16], default == name.upper()
            )
        return entries

    def entry(self, name: str, revision: str | None) -> Entry:
        if not (entry := self.entries.get(name)):
            raise Conflict(f"The file has no system {name}. Nothing was changed.")
        if revision not in {None, entry.revision}:
            raise Conflict(
                f"{name} was changed in the file meanwhile. Nothing was overwritten.",
                hint="Load it anew, and repeat your change.",
            )
        return entry

    def free_name(self, given: str) -> str:
        name = given.strip().upper()
        if not re.fullmatch(r"\w[\w.-]{0,39}", name):
            raise InvalidInput(
                "A system's name has 1 to 40 letters, digits and _ . - and starts with a"
                " letter or a digit."
            )
        if name in self.entries:
            raise Conflict(f"There is a system {name} already.")
        return name

    def rename(self, old: str, given: str) -> None:
        new = self.free_name(given)
        if str(self.top.get("default_system")).strip().upper() == old:
            self.set_default(new)
        self.text = toml_text.with_table_renamed(self.text, "systems", old, new)

    def values(self, name: str, profile: Profile) -> dict[str, object]:
        """The profile's keys. Secrets are stored under new names, so the old file still works."""
        values = {key.lower(): value for key, value in profile.settings.items()}
        for key, secret in profile.secrets.items():
            if key not in SECRET_KEYS:
                raise InvalidInput(f"{key} is no secret. Those are: {', '.join(SECRET_KEYS)}.")
            label = f"{name}.{key}.{secrets.token_hex(4)}"
            if not self.dry_run:
                self.stored.append(store_secret(label, secret))
            values[key] = f"keyring:{label}"
        return values

    def set_default(self, name: str | Literal[False] | None) -> None:
        """Set `default_system`. With False, not even the only system is the default."""
        self.text = toml_text.with_top_value(self.text, "default_system", name)


def _absolute(path: str | Path) -> Path:
    return Path(path).expanduser().absolute()


@frozen
class ConfigFile:
    """The file at `path`, which need not exist yet. All calls block.

    A change is made whole or not at all, and only if the result loads and passes `check`.
    """

    path: Path = field(converter=_absolute)
    check: Callable[[Config], object] | None = None

    def entries(self) -> dict[str, Entry]:
        """Read the systems' tables, by name in upper case."""
        return _Draft(self._plain(self._read()), dry_run=True).entries

    def add(
        self, profiles: Mapping[str, Profile], *, default: str | None = None, dry_run: bool = False
    ) -> None:
        """Add systems to the file.

        Args:
            profiles: The new systems, by name.
            default: The new default system. Without it, a system that was the only one is.
            dry_run: Only check the change.

        Raises:
            Conflict: A name is taken, or somebody else saved the file meanwhile.
            InvalidInput: A name, or the key of a secret, is not valid.
            ConfigError: The result would not load.

        """
        with self._editing(dry_run=dry_run) as draft:
            if len(former := draft.entries) == 1:
                default = default or next((n for n, old in former.items() if old.is_default), None)
            for given, profile in profiles.items():
                name = draft.free_name(given)
                values = {k: v for k, v in draft.values(name, profile).items() if v is not None}
                draft.text = toml_text.with_table(draft.text, "systems", name, values)
            if default:
                draft.set_default(default.strip().upper())

    def update(
        self,
        name: str,
        profile: Profile,
        *,
        revision: str | None = None,
        is_default: bool | None = None,
        new_name: str | None = None,
    ) -> None:
        """Change a system.

        Args:
            name: The system to change.
            profile: The keys to write; others stay. If another host could then receive the
                logon, it must name the secrets again.
            revision: From `entries`. The change is refused if the table has changed since.
            is_default: Whether it is the default. The only system stays the default.
            new_name: It also goes into `default_system` and the callers' logons.

        Raises:
            Conflict: The system is missing or has changed, or the new name is taken.
            InvalidInput: The secrets must be named again, or the new name is not valid.
            ConfigError: The result would not load.

        """
        name = name.strip().upper()
        with self._editing() as draft:
            old = draft.entry(name, revision)
            values = draft.values(name, profile)
            _require_secrets_again(name, old.settings, values, draft.top)
            changed = {k: v for k, v in values.items() if v != old.settings.get(k)}
            draft.text = toml_text.with_values(draft.text, "systems", name, changed)
            if is_default not in {None, old.is_default} and (is_default or len(draft.entries) > 1):
                draft.set_default(name if is_default else False)
            if new_name is not None and new_name.strip().upper() != name:
                draft.rename(name, new_name)

    def remove(self, name: str, *, revision: str | None = None) -> None:
        """Remove a system, and the secrets that this class stored for it.

        If it was the default, no other takes its place: calls must then name their system.

        Args:
            name: The system to remove.
            revision: From `entries`. The change is refused if the table has changed since.

        Raises:
            Conflict: The system is missing, or has changed.
            ConfigError: The result would not load.

        """
        name = name.strip().upper()
        with self._editing() as draft:
            was_default = draft.entry(name, revision).is_default
            if len(draft.entries) == 1:
                draft.set_default(None)
            elif was_default:
                draft.set_default(False)
            draft.text = toml_text.without_table(draft.text, "systems", name)

    @contextmanager
    def _editing(self, *, dry_run: bool = False) -> Iterator[_Draft]:
        before = self._read()
        old = self._plain(before)
        draft = _Draft(old if old.strip() else f"version = {FORMAT_VERSION}\n", dry_run)
        try:
            try:
                yield draft
                document = tomllib.loads(draft.text)
            except (TOMLKitError, tomllib.TOMLDecodeError) as error:
                raise ConfigError(
                    f"The change does not fit the way that {self.path} is laid out: {error}",
                    hint="Nothing was changed. Make the change in the file.",
                ) from None
            config = from_document(document, self.path, {})
            if self.check:
                self.check(config)
            if not dry_run and draft.text != old:
                self._replace(before, draft.text)
        except BaseException:
            _forget(draft.stored)
            raise
        if not dry_run:
            _forget(list(_references(tomllib.loads(old)) - _references(document)))

    def _read(self) -> str:
        try:
            return disk.read(self.path).decode()
        except FileNotFoundError:
            return ""
        except (OSError, ValueError) as error:
            raise ConfigError(f"{self.path} cannot be read as TOML in UTF-8: {error}") from None

    def _plain(self, saved: str) -> str:
        text = saved.removeprefix(_BOM).replace("\r\n", "\n")
        try:
            tomllib.loads(text)
        except ValueError as error:
            raise ConfigError(f"{self.path} cannot be read as TOML in UTF-8: {error}") from None
        return text if text.endswith("\n") else text + "\n"

    def _replace(self, before: str, text: str) -> None:
        text = text.replace("\n", "\r\n") if "\r\n" in before else text
        target = self.path.resolve()
        if target.exists() and not os.access(target, os.W_OK):
            raise StorageError(f"{target} is write-protected. Nothing was changed.")
        try:
            disk.private_folder(home("state"))
            with FileLock(home("state") / "config.lock", timeout=10):  # Several servers may run.
                if self._read() != before:
                    raise Conflict(
                        f"{self.path} was saved by somebody else just now. Nothing was changed.",
                        hint="Repeat your change.",
                    )
                write_text(target, _BOM * before.startswith(_BOM) + text)
        except OSError as error:
            raise StorageError(f"{self.path} cannot be locked for writing: {error}") from None


def _require_secrets_again(
    name: str, old: Mapping[str, Any], values: Mapping[str, object], top: Mapping[str, Any]
) -> None:
    if not (moved := _new_route(old, {**old, **values})):
        return
    if kept := [key for key in SENT_KEYS if old.get(key) and key not in values]:
        raise InvalidInput(
            f"With this change of {moved}, enter {' and '.join(kept)} again.",
            hint="A stored secret is only sent to where it was entered for.",
        )
    for caller, table in as_table(top.get("callers", {}), "callers.").items():
        logons = as_table(table, f"callers.{caller}.").get("systems", {})
        if name.lower() in as_table(logons, f"callers.{caller}.systems."):
            raise InvalidInput(
                f"Caller {caller} has a logon of their own to {name}, which this change of {moved}"
                " would send elsewhere.",
                hint="Make the change in the file.",
            )


def _new_route(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    """The changed setting through which another host could receive the logon, if any."""

    def differs(key: str) -> bool:
        before, after = (str(table.get(key) or "").strip().rstrip("/") for table in (old, new))
        return before != after

    def is_insecure(table: Mapping[str, Any]) -> bool:
        return as_boolean(table.get("insecure") or False, "insecure")

    naming = () if new.get("url") else ("btp_service_key", "btp_service_key_file")
    moved = next(filter(differs, ("url", "proxy", "ca_file", *naming)), None)
    return moved or ("insecure" if is_insecure(new) and not is_insecure(old) else None)


def _references(value: object) -> set[str]:
    if isinstance(value, dict):
        return {reference for item in value.values() for reference in _references(item)}
    return {value} if isinstance(value, str) and _OUR_REFERENCE.fullmatch(value) else set()


def _forget(references: list[str]) -> None:
    for reference in references:
        with suppress(AdtError):  # A secret that is left over does no harm.
            forget_secret(reference)
