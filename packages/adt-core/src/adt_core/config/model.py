"""The configuration as values."""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import platformdirs
from attrs import field, frozen

from adt_core.errors import ConfigError
from adt_core.policy import Policy

APP = "adt-mcp"
LOGON_KEYS = ("user", "password")
"""The settings of a system that say who logs on, and how."""
_REVIEWS = ("destructive", "always", "never")


def home(kind: str) -> Path:
    """The user's folder for `config`, `state` or `cache`. ADT_MCP_HOME moves all three."""
    if root := os.environ.get("ADT_MCP_HOME"):
        return Path(root).expanduser() / ("" if kind == "config" else kind)
    return Path(getattr(platformdirs.PlatformDirs(APP, appauthor=False), f"user_{kind}_dir"))


@frozen
class Secret:
    """A secret, or an `env:NAME` or `keyring:NAME` reference that is looked up at each use."""

    _value: str = field(repr=False)
    _origin: str = "the configuration"

    @property
    def is_reference(self) -> bool:
        return self._value.startswith(("env:", "keyring:"))

    @property
    def origin(self) -> str:
        return self._value if self.is_reference else self._origin

    def reveal(self) -> str:
        store, _, name = self._value.partition(":")
        value: str | None = self._value
        if self.is_reference:
            value = os.environ.get(name) if store == "env" else _from_keyring(name)
        if not value:
            cure = f"Store it with `keyring set {APP} {name}`." if store == "keyring" else ""
            raise ConfigError(f"There is no password in {self.origin}.", hint=cure)
        return value


def _from_keyring(name: str) -> str | None:
    import keyring.errors

    try:
        return keyring.get_password(APP, name)
    except keyring.errors.KeyringError as error:
        raise ConfigError(f"The keyring cannot be read for keyring:{name}: {error}") from None


def _secret(value: str | Secret) -> Secret:
    return Secret(value) if isinstance(value, str) else value


def _upper(value: str) -> str:
    return value.strip().upper()


def _lower(value: str) -> str:
    return value.strip().lower()


def _base_url(url: str) -> str:
    return re.sub(r"(/sap/bc/adt)?/*$", "", url.strip())


def _client(client: str) -> str:
    return client.strip() and client.strip().zfill(3)


@frozen(kw_only=True)
class SystemConfig:
    """One SAP system. Times are in seconds."""

    name: str = field(default="DEFAULT", converter=_upper)
    url: str = field(converter=_base_url)
    user: str
    password: Secret = field(converter=_secret)
    client: str = field(default="100", converter=_client)
    language: str = field(default="EN", converter=_upper)
    disable_saml: bool = False
    insecure: bool = False
    ca_file: Path | None = None
    proxy: str | None = field(default=None, repr=False)
    """By default as the environment says. An empty text means no proxy."""
    timeout: float = 60
    slow_timeout: float = 900
    max_concurrent: int = 8
    check_before_write: bool = True
    lint_before_write: bool = True
    """It applies once abaplint is installed."""
    abaplint_config: Path | None = None
    review: str = field(default="destructive", converter=_lower)
    """Which changes a reviewer is asked about: `destructive`, `always` or `never`."""
    lock_idle: float = 900
    """After how long without use a lock that is kept across calls is released."""
    debug_idle: float = 600
    """After how long without a call a debug session is ended, and its program released."""
    cache_ttl: float = 60
    """How long the results of searches and listings are reused."""
    policy: Policy = Policy()

    def __attrs_post_init__(self) -> None:
        problems = {
            "url must be like https://host:port, without user, query or fragment": not _is_base(
                self.url
            ),
            "user must not be empty or hold a colon": not self.user.strip() or ":" in self.user,
            "client must be three digits": not re.fullmatch(r"[0-9]{3}", self.client),
            "language must be a two-letter code": not re.fullmatch(r"[A-Z0-9]{2}", self.language),
            "timeout, slow_timeout and lock_idle must be above 0 and at most 86400": not all(
                0 < limit <= 86_400 for limit in (self.timeout, self.slow_timeout, self.lock_idle)
            ),
            "debug_idle must be above 0 and at most 86400": not 0 < self.debug_idle <= 86_400,
            "review must be destructive, always or never": self.review not in _REVIEWS,
            "cache_ttl must not be negative": not self.cache_ttl >= 0,
            "max_concurrent must be at least 1": self.max_concurrent < 1,
        }
        if found := [problem for problem, applies in problems.items() if applies]:
            raise ConfigError(f"System {self.name}: {'; '.join(found)}.")

    @property
    def identity(self) -> str:
        """Names the folders that belong to this user on this system and client."""
        text = f"{self.url.lower()} {self.client} {self.user.upper()}"
        return hashlib.sha256(text.encode()).hexdigest()[:16]


def _is_base(url: str) -> bool:
    try:
        parts = urlsplit(url)
        reachable = parts.scheme in {"http", "https"} and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return reachable and not re.search(r"[@?#\s]", url)


@frozen(kw_only=True)
class Storage:
    """Where the toolkit keeps what it writes on this machine."""

    state: Path = field(factory=lambda: home("state"))
    cache: Path = field(factory=lambda: home("cache"))
    audit_enabled: bool = True
    audit_path: Path | None = None
    file_roots: tuple[Path, ...] = field(factory=lambda: (Path.cwd(),))
    """The folders in which callers may have files read and written."""

    @property
    def audit_file(self) -> Path | None:
        return (self.audit_path or self.state / "audit.jsonl") if self.audit_enabled else None


@frozen(kw_only=True)
class Config:
    """All systems of one user."""

    systems: Mapping[str, SystemConfig]
    default_system: str | None = None
    storage: Storage = field(factory=Storage)
    plugins: tuple[str, ...] = ()
    """The installed plugins that the server is to load."""
    origin: str = ""
    """Where this was read from."""
    warnings: tuple[str, ...] = ()
    path: Path | None = None
    """The file that this was read from, if any."""
    server: Mapping[str, Any] = field(factory=dict, repr=False)
    """The file's tables `server` and `callers`, which are left to adt-mcp to read."""

    def system(self, name: str | None = None) -> SystemConfig:
        """The named system; without a name, the default or only one."""
        if not name and len(self.systems) == 1:
            return next(iter(self.systems.values()))
        chosen = _upper(name or self.default_system or "")
        if chosen not in self.systems:
            problem = f"There is no system {chosen}." if chosen else "Name a system."
            raise ConfigError(f"{problem} Configured: {', '.join(self.systems)}.")
        return self.systems[chosen]
