"""What one system permits. The executor's gate is the only place that enforces it."""

import re
from collections.abc import Iterable
from typing import Any

from attrs import field, frozen

from adt_core.errors import Refused
from adt_core.wire.operation import Effect

_SWITCHES = {
    Effect.READ: (),
    Effect.DATA: ("allow_data_preview",),
    Effect.SQL: ("allow_free_sql",),
    Effect.WRITE: ("allow_writes",),
    Effect.TRANSPORT: ("allow_writes", "allow_transport_writes"),
    Effect.GIT: ("allow_writes", "allow_git_writes"),
    Effect.EXECUTE: ("allow_execute",),
    Effect.DEBUG: ("allow_debug",),
    Effect.RAW: ("allow_writes", "allow_raw_writes"),
}

SECRET_TABLES = (
    *("USR02", "USH02", "USH02_ARC_TMP", "USRPWDHISTORY", "VUSER001", "VUSR02_PWD"),  # Passwords
    *("RFCDES", "RSECTAB", "RSECACTB", "SSF_PSE_D"),  # Destinations, the secure store and keys
)


def _names(names: str | Iterable[str]) -> tuple[str, ...]:
    listed = names.split(",") if isinstance(names, str) else names
    return tuple(name.strip() for name in listed if name.strip())


def matches(name: str, masks: Iterable[str]) -> bool:
    """Whether a name fits one of the masks, in which `*` is any text. Case does not matter."""
    patterns = (".*".join(map(re.escape, re.split(r"\*+", mask))) for mask in masks)
    return any(re.fullmatch(pattern, name, re.IGNORECASE) for pattern in patterns)


def setting(name: str) -> str:
    """How a setting is named in a message."""
    return f"SAP_{name.upper()} ({name} in the configuration file)"


@frozen(kw_only=True)
class Policy:
    """The switches of one system. By default it can only be read."""

    read_only: bool = False
    allow_data_preview: bool = False
    allow_free_sql: bool = False
    allow_writes: bool = False
    allow_transport_writes: bool = False
    allow_git_writes: bool = False
    allow_execute: bool = False
    allow_debug: bool = False
    allow_debug_other_users: bool = False
    allow_raw_writes: bool = False
    allowed_packages: tuple[str, ...] = field(default=("$TMP",), converter=_names)
    allowed_transports: tuple[str, ...] = field(default=("*",), converter=_names)
    blocked_tables: tuple[str, ...] = field(default=SECRET_TABLES, converter=_names)
    deny_actions: tuple[str, ...] = field(default=(), converter=_names)

    @classmethod
    def permissive(cls) -> "Policy":
        """Everything, in every package: for simulators and sandboxes."""
        switches: dict[str, Any] = {name: True for names in _SWITCHES.values() for name in names}
        return cls(allowed_packages="*", **switches)

    def allows(self, effect: Effect) -> bool:
        return not self._obstacle(effect)

    def check(self, effect: Effect) -> None:
        if obstacle := self._obstacle(effect):
            raise _refusal(obstacle)

    def check_package(self, package: str, subject: str) -> None:
        if not package:
            raise _refusal(f"SAP names no package for {subject}, so it cannot be judged")
        if not matches(package, self.allowed_packages):
            raise _refusal(
                f"{subject} belongs in package {package}, and {setting('allowed_packages')}"
                f" is {','.join(self.allowed_packages) or 'empty'}"
            )

    def check_transport(self, number: str) -> None:
        if not matches(number, self.allowed_transports):
            raise _refusal(f"transport {number} is not in {setting('allowed_transports')}")

    def check_table(self, table: str) -> None:
        if matches(table, self.blocked_tables):
            raise _refusal(f"table {table} is listed in {setting('blocked_tables')}")

    def denies(self, action: str) -> bool:
        """Whether `Tool.action` is removed, by its own name or by its tool's."""
        return any(matches(name, self.deny_actions) for name in (action, action.partition(".")[0]))

    def check_action(self, action: str) -> None:
        if self.denies(action):
            raise _refusal(f"{action} is listed in {setting('deny_actions')}")

    def _obstacle(self, effect: Effect) -> str:
        if self.read_only and effect.changes:
            return f"the system is read-only, by {setting('read_only')}"
        needed = dict.fromkeys(name for part in effect for name in _SWITCHES[part])
        off = [setting(name) for name in needed if not getattr(self, name)]
        return f"this needs {' and '.join(off)}" if off else ""


def _refusal(reason: str) -> Refused:
    return Refused(
        f"Refused by this toolkit's policy, not by SAP: {reason}.",
        hint="Only the person who runs it can change that setting.",
    )
