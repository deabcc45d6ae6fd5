"""The configuration as values."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from attrs import Factory, field, frozen
from attrs.converters import optional

from adt_core._util.secret_patterns import LOGON_COOKIE
from adt_core.config.credentials import Credentials, Principal
from adt_core.config.environment import note_references
from adt_core.config.folders import APP, home
from adt_core.config.secret import Secret
from adt_core.config.service_key import read_service_key
from adt_core.errors import ConfigError
from adt_core.policy import Policy

__all__ = [
    "APP",
    "FEATURES",
    "FILE_KEYS",
    "LOGON_KEYS",
    "REVIEWS",
    "SECRET_KEYS",
    "SSO_MODES",
    "Config",
    "LogonMethod",
    "Secret",
    "Storage",
    "SystemConfig",
    "home",
    "logon_methods",
]

LogonMethod = Literal[
    "password",
    "certificate",
    "kerberos",
    "bearer",
    "cookies",
    "btp",
    "destination",
    "browser",
    "custom",
]
"""`custom` is a program's own `credentials`, and never comes from a file or a variable."""

SECRET_KEYS = (
    "password",
    "client_key_passphrase",
    "bearer_token",
    "cookie_string",
    "btp_service_key",
)
"""The settings that hold secrets. In the file, they must be references."""
FILE_KEYS = ("client_cert", "client_key", "cookie_file", "btp_service_key_file")
"""The settings that name files with credentials."""
LOGON_KEYS = (
    "user",
    *SECRET_KEYS,
    *FILE_KEYS,
    "kerberos",
    "kerberos_spn",
    "btp_oauth_callback_port",
    "btp_destination",
    "pp_enabled",
    "sso",
    "browser",
    "cdp_url",
)
"""The settings of a system that say who logs on, and how."""
SSO_MODES = ("visible", "headless", "cdp")
_SYSTEM_TYPES = ("auto", "onprem", "btp")
_CHOOSES: dict[str, LogonMethod] = {
    "client_cert": "certificate",
    "kerberos": "kerberos",
    "bearer_token": "bearer",
    "cookie_file": "cookies",
    "cookie_string": "cookies",
    "btp_service_key": "btp",
    "btp_service_key_file": "btp",
    "btp_destination": "destination",
    "sso": "browser",
    "credentials": "custom",
    "password": "password",
}
"""The logon method that each setting chooses."""
_DESTINATION = "destination://"
"""Before its name, the URL of a system that only a destination knows. Nothing can go there."""
_CONTENT = re.compile(rf"[\t\n]|-----BEGIN|\{{.*clientsecret|(?:{LOGON_COOKIE})=")
FEATURES = ("hana", "abapGit", "gcts", "rap", "amdp", "ui5", "transport", "ui5repo", "flp")
REVIEWS = ("never", "destructive", "always")
"""The values of `review`, from the least review to the most."""


def logon_methods(values: Mapping[str, object]) -> dict[str, LogonMethod]:
    """The settings among `values` that choose a logon method. More than one is a conflict."""
    chosen = {key: method for key, method in _CHOOSES.items() if values.get(key)}
    if "sso" in chosen:  # There the password is for the identity provider's form.
        chosen.pop("password", None)
    return chosen


def _secret(value: str | Secret) -> Secret:
    secret = Secret(value) if isinstance(value, str) else value
    note_references(secret.origin if secret else None)
    return secret


def _paths(value: str | Path | Iterable[str | Path]) -> tuple[Path, ...]:
    return tuple(map(Path, [value] if isinstance(value, str | Path) else value))


def _path(value: str | Path | None) -> Path | None:
    if _CONTENT.search(str(value)):  # Messages quote a path, so it must not be the secret itself.
        raise ConfigError(
            f"One of {', '.join(FILE_KEYS)} holds credentials in place of the name of a file.",
            hint="Save them to a file and name that, or use cookie_string or btp_service_key.",
        )
    return Path(value).absolute() if value else None


def _stripped(value: str) -> str:
    return value.strip()


def _upper(value: str) -> str:
    return value.strip().upper()


def _lower(value: str) -> str:
    return value.strip().lower()


def _release(text: str) -> str:
    return text.strip().replace(".", "")


def _features(names: str | Iterable[str]) -> tuple[str, ...]:
    spelling = {name.lower(): name for name in FEATURES}
    listed = map(_lower, names.split(",") if isinstance(names, str) else names)
    return tuple(spelling.get(name, name) for name in listed if name)


def _base_url(url: str) -> str:
    return re.sub(r"(/sap/bc/adt)?/*$", "", url.strip())


def _client(client: str) -> str:
    return client.strip() and client.strip().zfill(3)


def _default_url(config: "SystemConfig") -> str:
    name = config.btp_destination
    return _DESTINATION + name if name else _from_key(config, "url")


def _from_key(config: "SystemConfig", name: str) -> str:
    if not (config.btp_service_key or config.btp_service_key_file):
        return ""
    return str(getattr(read_service_key(config.btp_service_key, config.btp_service_key_file), name))


@frozen(kw_only=True)
class SystemConfig:
    """One SAP system. Times are in seconds."""

    name: str = field(default="DEFAULT", converter=_upper)
    user: str = ""
    """Needed with a password. With other methods SAP is asked, and this is only the fallback."""
    password: Secret = field(default=Secret(""), converter=_secret)
    """For a password logon, or for the form of a headless browser logon."""
    client_cert: Path | None = field(default=None, converter=_path)
    """A .p12, .pfx or PEM file. Without `client_key` it holds the key too."""
    client_key: Path | None = field(default=None, converter=_path)
    """The certificate's private key, as a PEM file."""
    client_key_passphrase: Secret = field(default=Secret(""), converter=_secret)
    """For a .p12 file or an encrypted key."""
    kerberos: bool = False
    """Log on with the Kerberos ticket of whoever runs this program (SPNEGO)."""
    kerberos_spn: str = field(default="", converter=_stripped)
    """The system's service principal name. By default `HTTP/` and the host in `url`."""
    bearer_token: Secret = field(default=Secret(""), converter=_secret)
    """An OAuth access token."""
    cookie_file: Path | None = field(default=None, converter=_path)
    """The cookies of a browser logon, in Netscape format."""
    cookie_string: Secret = field(default=Secret(""), converter=_secret)
    """The same, as in a Cookie header."""
    btp_service_key: Secret = field(default=Secret(""), converter=_secret)
    """The JSON text of a service key for the BTP ABAP environment."""
    btp_service_key_file: Path | None = field(default=None, converter=_path)
    """The same, as a file."""
    btp_oauth_callback_port: int = 0
    """Where the browser returns to after a BTP logon. 0 takes any free port."""
    btp_destination: str = field(default="", converter=_stripped)
    """For a server on SAP BTP: the destination that has the address and the logon."""
    pp_enabled: bool = False
    """Principal propagation: that destination logs each caller on as their own SAP user."""
    principal: Principal | None = field(default=None, repr=False)
    """The caller, for `pp_enabled`. It is no key of the file."""
    sso: str = field(default="", converter=_lower)
    """Log on through a browser: `visible`, `headless` or `cdp`."""
    browser: str = ""
    """`chrome`, `msedge`, `chromium` or a path. By default ADT_MCP_BROWSER, or the first found."""
    cdp_url: str = field(default="", repr=False)
    """By default ADT_MCP_CDP, or http://127.0.0.1:9222."""
    credentials: Credentials | None = field(default=None, repr=False, hash=False)
    """A program's own way to log on. It is no key of the file."""
    url: str = field(default=Factory(_default_url, takes_self=True), converter=_base_url)
    """Like https://host:44300. It is required, unless a service key or destination names it."""
    client: str = field(
        default=Factory(lambda self: _from_key(self, "client") or "100", takes_self=True),
        converter=_client,
    )
    """By default 100, or that of the service key."""
    language: str = field(default="EN", converter=_upper)
    """The logon language, and the original language of new objects."""
    disable_saml: bool = False
    """Ask for the password logon in place of single sign-on. Not with cookies, BTP or `sso`."""
    insecure: bool = False
    """Do not verify the system's certificate, nor with `sso` those of its logon pages."""
    ca_file: Path | None = None
    """A PEM file to trust beside the operating system's store."""
    proxy: str | None = field(default=None, repr=False)
    """By default as HTTPS_PROXY, HTTP_PROXY and NO_PROXY say, and none for localhost.

    In the file, empty means none.
    """
    timeout: float = 60
    """How long a request may take."""
    slow_timeout: float = 900
    """The same for activations, runs and large batches."""
    max_concurrent: int = 8
    """Requests in flight. Each takes a work process that people share."""
    batch: bool = True
    """Reads share a request, where the system offers that. Changes never do."""
    check_before_write: bool = True
    """Syntax errors that a change introduces block it."""
    lint_before_write: bool = True
    """So do abaplint's parser errors, once it is installed."""
    abaplint_config: Path | None = None
    """An `abaplint.jsonc` with your own rules."""
    review: str = field(default="destructive", converter=_lower)
    """Which changes a person confirms: `destructive`, `always` or `never`."""
    lock_idle: float = 900
    """After how long without use a lock that is kept across calls is released."""
    debug_idle: float = 600
    """After how long without a call a debug session is ended, and its program released."""
    cache_ttl: float = 60
    """How long the results of searches and listings are reused. 0 turns that off."""
    cache: bool = True
    """Without it no source is kept for SAP to confirm, and no result is reused."""
    system_type: str = field(default="auto", converter=_lower)
    """`onprem` or `btp`, in place of what SAP's list of components says."""
    abap_release: str = field(default="", converter=_release)
    """That of SAP_BASIS, such as 758, in place of what SAP says."""
    features_on: tuple[str, ...] = field(default=(), converter=_features)
    """Features that a probe takes as present."""
    features_off: tuple[str, ...] = field(default=(), converter=_features)
    """Features that a probe takes as absent. A Git backend that is off is never asked."""
    policy: Policy = Policy()

    def __attrs_post_init__(self) -> None:
        problems = {
            "url must be like https://host:port, without user, query or fragment": self.has_url
            and not _is_base(self.url),
            **self._logon_problems(),
            "client must be three digits": not re.fullmatch(r"[0-9]{3}", self.client),
            "language must be a two-letter code": not re.fullmatch(r"[A-Z0-9]{2}", self.language),
            "timeout, slow_timeout and lock_idle must be above 0 and at most 86400": not all(
                0 < limit <= 86_400 for limit in (self.timeout, self.slow_timeout, self.lock_idle)
            ),
            "debug_idle must be above 0 and at most 86400": not 0 < self.debug_idle <= 86_400,
            "review must be destructive, always or never": self.review not in REVIEWS,
            "cache_ttl must not be negative": not self.cache_ttl >= 0,
            "max_concurrent must be at least 1": self.max_concurrent < 1,
            "system_type must be auto, onprem or btp": self.system_type not in _SYSTEM_TYPES,
            "abap_release must be like 758": not re.fullmatch(r"([0-9]{3})?", self.abap_release),
            f"features_on and features_off take {', '.join(FEATURES)}": not set(
                FEATURES
            ).issuperset(self.features_on + self.features_off),
            "a feature cannot be both on and off": bool({*self.features_on} & {*self.features_off}),
        }
        if found := [problem for problem, applies in problems.items() if applies]:
            raise ConfigError(f"System {self.name}: {'; '.join(found)}.")

    def _logon_problems(self) -> dict[str, bool]:
        chosen, method = self._chosen(), self.logon_method
        if len(chosen) > 1:
            return {f"{' and '.join(chosen)} are different ways to log on, so set only one": True}
        return {
            "user must not be empty or hold a colon": method == "password"
            and (not self.user.strip() or ":" in self.user),
            "sso needs user beside password": method == "browser"
            and bool(self.password and not self.user.strip()),
            "sso must be visible, headless or cdp": self.sso not in {"", *SSO_MODES},
            "client_key and client_key_passphrase need client_cert": not self.client_cert
            and bool(self.client_key or self.client_key_passphrase),
            "only btp_destination can log on to a system whose address a destination has": not (
                self.has_url or self.btp_destination
            ),
            "btp_destination must be a name of letters, digits and . _ -": not re.fullmatch(
                r"(\w[\w.-]*)?", self.btp_destination, re.ASCII
            ),
            "pp_enabled needs btp_destination": self.pp_enabled and not self.btp_destination,
            "with pp_enabled each caller is their own user, so user must not be set": bool(
                self.pp_enabled and self.user
            ),
            "principal needs pp_enabled": bool(self.principal and not self.pp_enabled),
            "kerberos_spn needs kerberos = true": bool(self.kerberos_spn and not self.kerberos),
            "kerberos_spn must be like HTTP/host, without a realm or port": not re.fullmatch(
                r"([\w-]+[/@][\w.-]+)?", self.kerberos_spn
            ),
            "client_cert needs an https url": method == "certificate"
            and not self.url.lower().startswith("https:"),
            "btp_oauth_callback_port must be from 0 to 65535": not (
                0 <= self.btp_oauth_callback_port <= 65_535
            ),
            f"disable_saml turns off the single sign-on that {''.join(chosen)} relies on": (
                self.disable_saml and self.uses_sso
            ),
        }

    def _chosen(self) -> dict[str, LogonMethod]:
        return logon_methods({key: getattr(self, key) for key in _CHOOSES})

    @property
    def logon_method(self) -> LogonMethod:
        """The logon method, which follows from the settings that are given."""
        return next(iter(self._chosen().values()), "password")

    @property
    def has_url(self) -> bool:
        """False if `url` only names a destination, which has the address."""
        return not self.url.startswith(_DESTINATION)

    @property
    def uses_sso(self) -> bool:
        return self.logon_method in {"cookies", "btp", "browser"}

    @property
    def logon_source(self) -> str:
        """Where the credentials come from: a file, reference, variable, service or browser mode."""
        if self.kerberos:
            return self.kerberos_spn.replace("@", "/") or f"HTTP/{urlsplit(self.url).hostname}"
        value = getattr(self, next(iter(self._chosen()), "password"))
        if isinstance(value, Secret):
            return value.origin
        return str(value) if isinstance(value, str | Path) else type(value).__name__

    @property
    def logon_files(self) -> tuple[Path, ...]:
        return tuple(path for key in FILE_KEYS if (path := getattr(self, key)))

    @property
    def address(self) -> str:
        """A hash of URL and client, which names the system in files that people share."""
        return hashlib.sha256(f"{self.url.lower()} {self.client}".encode()).hexdigest()[:16]

    @property
    def identity(self) -> str:
        """A hash of URL, client and user, which names that user's local files and folders."""
        who = self.user.upper()
        if self.principal:
            who = f"principal:{self.principal.name}"
        elif not who:  # No user's name has a colon.
            who = f"{self.logon_method}:{self.cdp_url if self.sso else self.logon_source}"
        return hashlib.sha256(f"{self.url.lower()} {self.client} {who}".encode()).hexdigest()[:16]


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

    state: Path = field(factory=lambda: home("state"), converter=Path)
    cache: Path = field(factory=lambda: home("cache"), converter=Path)
    audit_enabled: bool = True
    audit_path: Path | None = field(default=None, converter=optional(Path))
    journal_path: Path | None = field(default=None, converter=optional(Path))
    """Another folder for the undo history. Stored logons stay in `state`."""
    file_roots: tuple[Path, ...] = field(factory=lambda: (Path.cwd(),), converter=_paths)
    """The folders in which callers may have files read and written."""
    private_files: tuple[Path, ...] = field(default=(), converter=_paths)
    """Files that callers never reach, even under a root: cookies, keys and certificates."""

    @property
    def journal(self) -> Path:
        return self.journal_path or self.state / "journal"

    @property
    def audit_file(self) -> Path | None:
        return (self.audit_path or self.state / "audit.jsonl") if self.audit_enabled else None


@frozen(kw_only=True)
class Config:
    """All systems of one user."""

    systems: Mapping[str, SystemConfig]
    default_system: str | None = None
    require_system: bool = field(default=False, kw_only=True)
    """Even the only system must be named. In the file, that is `default_system = false`."""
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

    @property
    def default_name(self) -> str | None:
        """The system of a call that names none, if there is one."""
        if len(self.systems) == 1 and not self.require_system:
            return next(iter(self.systems))
        return _upper(self.default_system or "") or None

    def system(self, name: str | None = None) -> SystemConfig:
        """Look up a system.

        Args:
            name: In any letter case. By default the default system, or the only one.

        Returns:
            Its settings.

        Raises:
            ConfigError: There is no such system, or no default.

        """
        if not self.systems:
            raise ConfigError("No SAP system is configured.", hint="Add one in the web admin.")
        chosen = _upper(name or self.default_name or "")
        if chosen not in self.systems:
            problem = f"There is no system {chosen}." if chosen else "Name a system."
            raise ConfigError(f"{problem} Configured: {', '.join(self.systems)}.")
        return self.systems[chosen]
