"""The `[server]` table of the configuration, and the variables that override it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode, urlsplit

from attrs import frozen

from adt_core import Config
from adt_core.config import is_loopback, is_secure_url, read_binding
from adt_core.config.values import (
    as_boolean,
    as_list,
    as_number,
    as_path,
    as_table,
    as_text,
    variable,
)
from adt_core.errors import ConfigError

DEFAULT_PORT = 8765
DISCOVERY = "/.well-known/openid-configuration"
_VARIABLES = {
    "address": ("SAP_HTTP_ADDR", "ARC1_HTTP_ADDR"),
    "public_url": ("ADT_MCP_PUBLIC_URL", "ARC1_PUBLIC_URL"),
    "allowed_hosts": ("ADT_MCP_ALLOWED_HOSTS",),
    "allowed_origins": ("ADT_MCP_ALLOWED_ORIGINS", "ARC1_ALLOWED_ORIGINS"),
    "rate_limit": ("ADT_MCP_RATE_LIMIT", "ARC1_RATE_LIMIT"),
    "max_body": ("ADT_MCP_MAX_BODY",),
    "tls_cert": ("ADT_MCP_TLS_CERT",),
    "tls_key": ("ADT_MCP_TLS_KEY",),
    "oidc_issuer": ("SAP_OIDC_ISSUER",),
    "oidc_audience": ("SAP_OIDC_AUDIENCE",),
    "oidc_clock_tolerance": ("SAP_OIDC_CLOCK_TOLERANCE",),
    "oidc_subject_claim": ("SAP_OIDC_SUBJECT_CLAIM",),
    "xsuaa_auth": ("SAP_XSUAA_AUTH",),
}


@frozen
class Address:
    """Where to listen. Port 0 is any free one."""

    host: str = "127.0.0.1"
    port: int = DEFAULT_PORT

    @classmethod
    def parse(cls, text: str, label: str) -> Self:
        text = text.strip()
        try:
            parts = urlsplit(f"//:{text}" if text.isdecimal() else f"//{text}")
            port = DEFAULT_PORT if parts.port is None else parts.port
        except ValueError:
            parts = None
        if not parts or parts.path or parts.query or "@" in text:
            raise ConfigError(f"{label} must be HOST:PORT or PORT, not {text!r}.")
        return cls(parts.hostname or "127.0.0.1", port)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@frozen(kw_only=True)
class Xsuaa:
    """The app's registration with XSUAA on SAP BTP. `zone` is the tenant's id."""

    app_name: str
    zone: str
    keys_url: str


@frozen
class Oidc:
    """Whose tokens are taken, and which claim names the caller."""

    issuer: str
    audience: str
    clock_tolerance: float = 0
    subject_claim: str = "sub"
    xsuaa: Xsuaa | None = None


@frozen(kw_only=True)
class WebSettings:
    """The HTTP settings. `rate_limit` is requests a minute for each caller; `max_body` is bytes."""

    address: Address | None = None
    public_url: str = ""
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()
    rate_limit: int = 1200
    max_body: int = 32 * 1024 * 1024
    tls: tuple[Path, Path] | None = None
    oidc: Oidc | None = None

    @property
    def remote_names(self) -> list[str]:
        """The names by which other machines are to reach the server."""
        names = (urlsplit(self.public_url).hostname, *self.allowed_hosts)
        return [name for name in names if name and not is_loopback(name)]

    @classmethod
    def read(cls, config: Config | None) -> Self:
        table = as_table(config.server.get("server", {}) if config else {}, "server.", _VARIABLES)
        given = {key: (value, f"server.{key}") for key, value in table.items() if value != ""}
        if port := variable("ADT_MCP_PORT"):
            host = Address.parse(as_text(*given.get("address", ("", ""))), "server.address").host
            given["address"] = f"{str(Address(host)).rpartition(':')[0]}:{port}", "ADT_MCP_PORT"
        for key, names in _VARIABLES.items():
            if name := next(filter(variable, names), None):
                given[key] = variable(name), name
        values: dict[str, Any] = {
            key: read(*given[key]) for key, read in _READERS.items() if key in given
        }
        folder = config.path.parent if config and config.path else Path()
        uses_xsuaa = as_boolean(*given.get("xsuaa_auth", (False, "")))
        systems = config.systems.values() if config else ()
        if not uses_xsuaa and (name := next((s.name for s in systems if s.pp_enabled), None)):
            raise ConfigError(
                f"{name} has pp_enabled, which needs callers with tokens of XSUAA.",
                hint="Turn on server.xsuaa_auth (SAP_XSUAA_AUTH).",
            )
        oidc = _xsuaa(given) if uses_xsuaa else _oidc(given)
        return cls(**values, tls=_tls(given, folder), oidc=oidc)


_Given = Mapping[str, tuple[Any, str]]


def _both(given: _Given, first: str, second: str) -> bool:
    for present, absent in ((first, second), (second, first)):
        if present in given and absent not in given:
            raise ConfigError(
                f"{given[present][1]} needs server.{absent} ({_VARIABLES[absent][0]}) too."
            )
    return first in given


def _tls(given: _Given, folder: Path) -> tuple[Path, Path] | None:
    if not _both(given, "tls_cert", "tls_key"):
        return None
    return folder / as_path(*given["tls_cert"]), folder / as_path(*given["tls_key"])


def _oidc(given: _Given) -> Oidc | None:
    if not _both(given, "oidc_issuer", "oidc_audience"):
        return None
    issuer = as_text(*given["oidc_issuer"]).strip().removesuffix(DISCOVERY)
    if not is_secure_url(issuer):
        raise ConfigError(f"{given['oidc_issuer'][1]} must be an https URL, not {issuer!r}.")
    return Oidc(
        issuer,
        as_text(*given["oidc_audience"]).strip(),
        _count(*given.get("oidc_clock_tolerance", (0, ""))),
        as_text(*given.get("oidc_subject_claim", ("sub", ""))).strip(),
    )


def _xsuaa(given: _Given) -> Oidc:
    for key in ("oidc_issuer", "oidc_audience", "oidc_subject_claim"):
        if key in given:
            raise ConfigError(f"{given['xsuaa_auth'][1]} and {given[key][1]} exclude each other.")
    binding = read_binding("xsuaa")
    client, zone = binding.client, binding.text("identityzoneid", "zoneid", "tenantid")
    domain = binding.text("uaadomain").rpartition("://")[2].rstrip("/")
    keys_url = f"{urlsplit(client.url).scheme}://{domain}/token_keys?{urlencode({'zid': zone})}"
    if not is_secure_url(keys_url):
        raise ConfigError("The binding xsuaa has a uaadomain that is no host name.")
    return Oidc(
        client.url,
        client.id,
        _count(*given.get("oidc_clock_tolerance", (0, ""))),
        xsuaa=Xsuaa(app_name=binding.text("xsappname"), zone=zone, keys_url=keys_url),
    )


def _origin(value: object, label: str) -> str:
    text = as_text(value, label).strip().rstrip("/").lower()
    try:
        parts = urlsplit(text)
        usual = {"http": 80, "https": 443}.get(parts.scheme)
        is_bare = text == f"{parts.scheme}://{parts.netloc}" and not set("@* ") & set(text)
        if usual and parts.hostname and is_bare and parts.port != 0:
            return text.removesuffix(f":{usual}")
    except ValueError:
        pass
    raise ConfigError(f"{label} must be like https://host:port, without a path, not {value!r}.")


def _origins(value: object, label: str) -> tuple[str, ...]:
    return tuple(_origin(item, label) for item in as_list(value, label) if item.strip())


def _hosts(value: object, label: str) -> tuple[str, ...]:
    names = [item.strip() for item in as_list(value, label) if item.strip()]
    if wrong := [name for name in names if re.search(r"[*/;\s]", name)]:
        raise ConfigError(f"{label} takes whole host names, with commas between, not {wrong[0]!r}.")
    return tuple(Address.parse(name, label).host for name in names)


def _count(value: object, label: str) -> int:
    if (number := int(as_number(int)(value, label))) < 0:
        raise ConfigError(f"{label} must not be negative.")
    return number


def _size(value: object, label: str) -> int:
    if (number := _count(value, label)) < 1024:
        raise ConfigError(f"{label} is in bytes, and must be at least 1024.")
    return number


_READERS = {
    "address": lambda value, label: Address.parse(as_text(value, label), label),
    "public_url": _origin,
    "allowed_hosts": _hosts,
    "allowed_origins": _origins,
    "rate_limit": _count,
    "max_body": _size,
}
