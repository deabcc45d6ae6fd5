"""Secrets at rest: in the OS keyring or, where that takes none, in files for the owner alone."""

import hashlib
import json
import re
import secrets
from contextlib import suppress
from pathlib import Path

from attrs import field, frozen

from adt_core._util import disk
from adt_core.config.folders import APP, home
from adt_core.config.storing import write_text
from adt_core.errors import ConfigError, StorageError

FORMAT_VERSION = 1
_PART = 600
"""The characters per keyring entry. Windows takes 2,560 bytes, and a character has up to four."""
_SPLIT = re.compile(rf"{APP}-parts:(\d+):(\w+):(\d+)")
"""The entry of a long value: format version, a mark of this write, and the number of parts."""


@frozen
class Vault:
    """The store of secrets. A file is read first: it exists only while the keyring is outdated."""

    state: Path = field(factory=lambda: home("state"))

    def file(self, name: str) -> Path:
        digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:32]
        return self.state / "secrets" / f"{digest}.json"

    def read(self, name: str) -> str | None:
        path = self.file(name)
        try:
            stored = json.loads(disk.read(path))
            _check_version(stored["version"], str(path))
            return str(stored["value"])
        except (FileNotFoundError, NotADirectoryError):
            return _from_keyring(name)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise ConfigError(
                f"{path}, which holds keyring:{name}, cannot be read ({type(error).__name__}).",
                hint="Store the secret again with `adt-mcp login`.",
            ) from None

    def write(self, name: str, value: str) -> None:
        path = self.file(name)
        try:
            if _to_keyring(name, value):
                disk.remove(path)
                return
            disk.private_folder(path.parent)
            write_text(path, json.dumps({"version": FORMAT_VERSION, "name": name, "value": value}))
        except OSError as error:
            raise StorageError(f"The secret cannot be stored in {path.parent}: {error}") from None

    def remove(self, name: str) -> bool:
        """Remove a secret. False if there was none."""
        import keyring.errors

        path = self.file(name)
        found = path.exists()
        try:
            disk.remove(path)
            if (head := keyring.get_password(APP, name)) is not None:
                found = True
                keyring.delete_password(APP, name)
                _remove_parts(name, head)
        except keyring.errors.NoKeyringError:
            pass
        except (OSError, keyring.errors.KeyringError) as error:
            raise StorageError(f"keyring:{name} cannot be removed: {error}") from None
        return found


def _check_version(version: object, place: str) -> None:
    if version != FORMAT_VERSION:
        raise ConfigError(f"{place} has version {version!r}; this release reads {FORMAT_VERSION}.")


def _parts(name: str, head: str | None) -> list[str]:
    if not (split := _SPLIT.fullmatch(head or "")):
        return []
    _check_version(int(split[1]), f"keyring:{name}")
    return [f"{name}#{split[2]}.{index}" for index in range(int(split[3]))]


def _from_keyring(name: str) -> str | None:
    import keyring.errors

    try:
        head = keyring.get_password(APP, name)
        parts = [keyring.get_password(APP, part) or "" for part in _parts(name, head)]
    except keyring.errors.NoKeyringError:
        return None
    except keyring.errors.KeyringError as error:
        raise ConfigError(
            f"The keyring cannot be read for keyring:{name}: {error}", hint="Unlock it."
        ) from None
    return ("".join(parts) if all(parts) else None) if parts else head


def _to_keyring(name: str, value: str) -> bool:
    """Write a value, and tell whether that worked. The old one stays whole until the new one is."""
    import keyring

    head = value
    if len(value) > _PART or _SPLIT.fullmatch(value):
        head = f"{APP}-parts:{FORMAT_VERSION}:{secrets.token_hex(4)}:{-(-len(value) // _PART)}"
    try:
        before = keyring.get_password(APP, name)
        for index, part in enumerate(_parts(name, head)):
            keyring.set_password(APP, part, value[index * _PART : (index + 1) * _PART])
        keyring.set_password(APP, name, head)
        _remove_parts(name, before)
        return _from_keyring(name) == value  # A keyring that is switched off drops it silently.
    except Exception:  # noqa: BLE001 - Backends pass on the errors of their platform.
        _remove_parts(name, head)
        return False


def _remove_parts(name: str, head: str | None) -> None:
    import keyring

    for part in _parts(name, head):
        with suppress(Exception):
            keyring.delete_password(APP, part)
