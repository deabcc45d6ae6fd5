"""The service key of an ABAP environment on SAP BTP."""

import json
from pathlib import Path
from typing import Any

from attrs import field, frozen

from adt_core.config.addresses import is_secure_url
from adt_core.config.secret import Secret
from adt_core.errors import ConfigError

_HINT = "In the BTP cockpit, download a service key of the ABAP environment's instance as JSON."


@frozen(kw_only=True)
class ServiceKey:
    """`url` and `client` are those of the ABAP system, and may be empty."""

    url: str
    client: str
    uaa_url: str
    client_id: str
    client_secret: str = field(repr=False)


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
    needed = {name: _text(key, "uaa", name) for name in ("url", "clientid", "clientsecret")}
    if missing := [f"uaa.{name}" for name, value in needed.items() if not value]:
        kind = " A key with an X.509 certificate does not work." * bool(
            _text(key, "uaa", "certificate")
        )
        raise ConfigError(f"{place} lacks {', '.join(missing)}.{kind}", hint=_HINT)
    if not is_secure_url(needed["url"]):
        raise ConfigError(f"{place} has a uaa.url that is not like https://host.", hint=_HINT)
    return ServiceKey(
        url=_text(key, "abap", "url") or _text(key, "url"),
        client=_text(key, "abap", "sapclient"),
        uaa_url=needed["url"].rstrip("/"),
        client_id=needed["clientid"],
        client_secret=needed["clientsecret"],
    )


def _member(table: Any, name: str) -> Any:
    items = table.items() if isinstance(table, dict) else ()
    return next((value for key, value in items if key.lower() == name), None)


def _text(table: object, *path: str) -> str:
    for name in path:
        table = _member(table, name)
    return str(table).strip() if isinstance(table, str | int) else ""
