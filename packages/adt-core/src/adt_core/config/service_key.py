"""The credentials of services on SAP BTP: an ABAP environment's key, and an app's bindings."""

import json
from pathlib import Path
from typing import Any

from attrs import field, frozen

from adt_core.config.addresses import is_secure_url
from adt_core.config.secret import Secret
from adt_core.config.values import variable
from adt_core.errors import ConfigError

_HINT = "In the BTP cockpit, download a service key of the ABAP environment's instance as JSON."
_REBIND = "Bind the service anew, then run `cf restage`."


@frozen(kw_only=True)
class OAuthClient:
    """A client of a token service. It has a secret, or else a certificate and its key as PEM."""

    url: str
    """Where a person logs on."""
    token_url: str
    """Where tokens are fetched, without the path. For a certificate it is another host."""
    id: str
    secret: str = field(repr=False)
    certificate: str = field(repr=False)
    key: str = field(repr=False)
    place: str
    """Where this was read from, to start a sentence with."""


@frozen(kw_only=True)
class ServiceKey:
    """`url` and `client` are those of the ABAP system, and may be empty."""

    url: str
    client: str
    uaa: OAuthClient


def read_service_key(inline: Secret, file: Path | None) -> ServiceKey:
    place = f"The service key in {file or inline.origin}"
    try:
        document = json.loads(file.read_bytes() if file else inline.reveal("service key"))
    except ConfigError as error:  # `login` cannot store it: the configuration needs it to load.
        hint = f"Store its JSON as one line, with `keyring set adt-mcp {inline.stored_as}`."
        raise ConfigError(error.message, hint=hint if inline.stored_as else "") from None
    except OSError as error:
        raise ConfigError(f"{place} cannot be read: {error.strerror}.", hint=_HINT) from None
    except json.JSONDecodeError as error:
        raise ConfigError(
            f"{place} is not JSON: {error.msg}, in line {error.lineno}.",
            hint="Keep only what stands from the first { to the last }. The name of a file belongs"
            f" in btp_service_key_file. {_HINT}",
        ) from None
    except (ValueError, RecursionError):
        raise ConfigError(f"{place} is not JSON in UTF-8.", hint=_HINT) from None
    key = _member(document, "credentials") or document  # As `cf service-key` wraps it.
    return ServiceKey(
        url=_text(key, "abap", "url") or _text(key, "url"),
        client=_text(key, "abap", "sapclient"),
        uaa=_oauth_client(_member(key, "uaa"), place, "uaa.", _HINT),
    )


@frozen
class CloudBinding:
    """The credentials of a service that Cloud Foundry has bound to this app."""

    label: str
    _credentials: object = field(repr=False)

    @property
    def client(self) -> OAuthClient:
        """Its client of the token service."""
        return _oauth_client(self._credentials, self._place, "", _REBIND)

    def text(self, *names: str) -> str:
        """Look up one of its credentials.

        Args:
            *names: The names that it may have, the usual one first.

        Returns:
            The first that is there.

        Raises:
            ConfigError: None is.

        """
        if found := next(filter(None, (_text(self._credentials, name) for name in names)), ""):
            return found
        raise ConfigError(f"{self._place} lacks {names[0]}.", hint=_REBIND)

    @property
    def _place(self) -> str:
        return f"The binding {self.label} in VCAP_SERVICES"


def read_binding(label: str) -> CloudBinding:
    """Read a service's credentials from the variable VCAP_SERVICES.

    Args:
        label: The kind of service, such as `xsuaa`.

    Returns:
        Its one binding.

    Raises:
        ConfigError: There is none, or more than one.

    """
    try:
        services = json.loads(variable("VCAP_SERVICES").encode() or "{}")
    except (ValueError, RecursionError):
        raise ConfigError("VCAP_SERVICES is not JSON.", hint="Cloud Foundry sets it.") from None
    match _member(services, label):
        case [only]:
            return CloudBinding(label, _member(only, "credentials"))
        case [_, *_]:
            raise ConfigError(
                f"VCAP_SERVICES has several bindings of the service {label}.",
                hint="Keep one, and remove the others with `cf unbind-service`.",
            )
    raise ConfigError(
        f"VCAP_SERVICES has no binding of the service {label}.",
        hint="That exists only for an app on SAP BTP: run `cf bind-service`, then `cf restage`.",
    )


def _oauth_client(table: object, place: str, prefix: str, hint: str) -> OAuthClient:
    has_secret = bool(_text(table, "clientsecret"))
    by_certificate = bool(_text(table, "certificate")) and (
        not has_secret or _text(table, "credential-type").lower().startswith("x509")
    )
    proof = ("certificate", "key", "certurl") if by_certificate else ("clientsecret",)
    found = {name: _text(table, name) for name in ("url", "clientid", *proof)}
    found["url"] = _text(table, "token_service_url") or found["url"]
    if missing := [prefix + name for name, value in found.items() if not value]:
        raise ConfigError(f"{place} lacks {', '.join(missing)}.", hint=hint)
    for name in found.keys() & {"url", "certurl"}:
        found[name] = found[name].rstrip("/").removesuffix("/oauth/token")
        if not is_secure_url(found[name]):
            raise ConfigError(
                f"{place} has a {prefix}{name} that is not like https://host.", hint=hint
            )
    return OAuthClient(
        url=found["url"],
        token_url=found.get("certurl", found["url"]),
        id=found["clientid"],
        secret=found.get("clientsecret", ""),
        # A key that has passed through a shell or a YAML file may spell its line breaks out.
        certificate=found.get("certificate", "").replace("\\n", "\n"),
        key=found.get("key", "").replace("\\n", "\n"),
        place=place,
    )


def _member(table: Any, name: str) -> Any:
    items = table.items() if isinstance(table, dict) else ()
    return next((value for key, value in items if key.lower() == name), None)


def _text(table: object, *path: str) -> str:
    for name in path:
        table = _member(table, name)
    return str(table).strip() if isinstance(table, str | int) else ""
