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
        """Where the secret comes from, for messages: the reference, or a variable's name."""
        return self._value if self.is_reference else self._origin

    @property
    def how_to_replace(self) -> str:
        if self.stored_as:
            return "Store a new one in the web admin or with `adt-mcp login`; it needs no restart."
        return "A new value there counts after a restart; one from the keyring, at once."

    def reveal(self, what: str = "password") -> str:
        """Look up the secret. This can block on the keyring.

        Args:
            what: How the error names the secret.

        Returns:
            The secret itself.

        Raises:
            ConfigError: It is empty, or the reference leads to nothing.

        """
        store, _, name = self._value.partition(":")
        value: str | None = self._value
        if self.is_reference:
            value = os.environ.get(name) if store == "env" else Vault().read(name)
        if not value:
            hint = f"Store it with `adt-mcp login`, or with `keyring set adt-mcp {name}`."
            raise ConfigError(
                f"There is no {what} in {self.origin}.", hint=hint if self.stored_as else ""
            )
        return value


def store_secret(name: str, value: str) -> str:
    """Store a secret in the OS keyring or, without one, in a private file. This blocks.

    Args:
        name: What it is stored under. An earlier secret of this name is replaced.
        value: The secret itself.

    Returns:
        The reference for the configuration, `keyring:NAME`.

    Raises:
        InvalidInput: The name or the value is empty, or the name is not printable.
        StorageError: It cannot be written.

    """
    if not name.strip() or not name.isprintable() or not value:
        raise InvalidInput("A secret needs a printable name, and a value that is not empty.")
    Vault().write(name, value)
    return _STORED + name


def forget_secret(reference: str) -> bool:
    """Remove a secret that `store_secret` has stored. This blocks.

    Args:
        reference: As `store_secret` returned it.

    Returns:
        False if there was nothing to remove, as with an `env:` reference.

    """
    name = Secret(reference).stored_as
    return name is not None and Vault().remove(name)
