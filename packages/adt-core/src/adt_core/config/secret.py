"""Secrets in the configuration, and references to them."""

import os

from attrs import field, frozen

from adt_core.config.vault import Vault
from adt_core.errors import ConfigError, InvalidInput

_STORED = "keyring:"


@frozen
class Secret:
    """A secret, or an `env:NAME` or `keyring:NAME` reference that is looked up at each use."""

    _value: str = field(repr=False)
    _origin: str = "the configuration"

    def __bool__(self) -> bool:
        return bool(self._value)

    @property
    def is_reference(self) -> bool:
        return self._value.startswith(("env:", _STORED))

    @property
    def stored_as(self) -> str | None:
        """The NAME of a `keyring:NAME` reference."""
        return self._value.removeprefix(_STORED) if self._value.startswith(_STORED) else None

    @property
    def origin(self) -> str:
        return self._value if self.is_reference else self._origin

    @property
    def how_to_replace(self) -> str:
        if self.stored_as:
            return "Store a new one in the web admin or with `adt-mcp login`; it needs no restart."
        return "A new value there counts after a restart; one from the keyring, at once."

    def reveal(self, what: str = "password") -> str:
        store, _, name = self._value.partition(":")
        value: str | None = self._value
        if self.is_reference:
            value = os.environ.get(name) if store == "env" else Vault().read(name)
        if not value:
            cure = f"Store it with `adt-mcp login`, or with `keyring set adt-mcp {name}`."
            raise ConfigError(
                f"There is no {what} in {self.origin}.", hint=cure if self.stored_as else ""
            )
        return value


def store_secret(name: str, value: str) -> str:
    """Keep a secret, and return the reference to it for the configuration. This blocks.

    It goes to the OS keyring or, where there is none, to a file that only its owner can read.
    """
    if not name.strip() or not name.isprintable() or not value:
        raise InvalidInput("A secret needs a printable name, and a value that is not empty.")
    Vault().write(name, value)
    return _STORED + name


def forget_secret(reference: str) -> bool:
    """Remove what `store_secret` kept. False if there is nothing, as with an `env:` reference."""
    name = Secret(reference).stored_as
    return name is not None and Vault().remove(name)
