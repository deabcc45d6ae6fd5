"""What one system permits. The executor's gate is the only place that enforces it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from attrs import asdict, field, frozen

from adt_core._denials import ALL_EDITS, EDIT_ACTIONS, WAYS, Ways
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

_WRITING = Effect.TRANSPORT | Effect.GIT | Effect.RAW

SECRET_TABLES = (
    *("USR02", "USH02", "USH02_ARC_TMP", "USRPWDHISTORY", "VUSER001", "VUSR02_PWD"),  # Passwords
    *("RFCDES", "RSECTAB", "RSECACTB", "SSF_PSE_D"),  # Destinations, the secure store and keys
    # Employees' and applicants' infotypes. PA* alone would take in patch tables such as PAT01.
    *(f"{kind}{digit}*" for kind in ("PA", "PB") for digit in range(10)),
    *(f"PCL{number}" for number in range(1, 6)),  # Payroll results
    *("HRPY_RGDIR", "P2RX_*", "PPOIX", "PPOPX"),
    *("LFBK", "KNBK", "BUT0BK", "TIBAN", "REGUH", "REGUP", "PAYR"),  # Bank details and payments
    *("BUT0CC", "CCARD", "VCNUM"),  # Payment cards
)
"""Blocked on every system, unless it lists them in `unblocked_tables`."""


def names_in(names: str | Iterable[str]) -> tuple[str, ...]:
    """Split a text, or each item of a list, into names at commas and blanks."""
    text = names if isinstance(names, str) else " ".join(names)
    return tuple(text.replace(",", " ").split())


def matches(name: str, masks: Iterable[str]) -> bool:
    """Whether a name fits one of the masks, in which `*` is any text. Case does not matter."""
    return any(_pattern(mask).fullmatch(name) for mask in masks)


@lru_cache(maxsize=1024)
def _pattern(mask: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, re.split(r"\*+", mask))), re.IGNORECASE)


def common_masks(first: Iterable[str], second: Iterable[str]) -> tuple[str, ...]:
    """The masks that both lists admit. Of two masks that only overlap, neither counts."""
    ours, theirs = names_in(first), names_in(second)
    common = [m for m in ours if matches(m, theirs)] + [m for m in theirs if matches(m, ours)]
    return tuple({mask.upper(): mask for mask in common}.values())


def setting(name: str) -> str:
    """How a setting is named in a message."""
    return f"SAP_{name.upper()} ({name} in the configuration file)"


@frozen(kw_only=True)
class Policy:
    """The switches of one system. By default it can only be read."""

    read_only: bool = False
    """Nothing may change or run anything, whatever else is set."""
    allow_data_preview: bool = False
    """Reading a named table or view, value help, and our own dictionary queries."""
    allow_free_sql: bool = False
    """The caller's own SELECT."""
    allow_writes: bool = False
    """Creating, changing, deleting and activating objects."""
    allow_transport_writes: bool = False
    """With `allow_writes`, changing transport requests."""
    allow_git_writes: bool = False
    """With `allow_writes`, changing Git repositories."""
    allow_execute: bool = False
    """Running classes and jobs, unit tests above risk level harmless, and arming traces."""
    allow_debug: bool = False
    """The debugger. Changing a variable or jumping also needs `allow_writes`."""
    allow_debug_other_users: bool = False
    """With `allow_debug`, debugging another user's requests."""
    allow_raw_writes: bool = False
    """With `allow_writes`, changes through a raw request."""
    allow_productive_changes: bool = False
    """Changing or running anything in a client that SAP marks as productive."""
    allowed_packages: tuple[str, ...] = field(default=("$TMP",), converter=names_in)
    """The packages whose objects may be changed. `*` in a name stands for any text."""
    allowed_transports: tuple[str, ...] = field(default=("*",), converter=names_in)
    """The requests that may be used or changed."""
    blocked_tables: tuple[str, ...] = field(default=(), converter=names_in)
    """Tables and views whose rows are never read, beside the built-in list."""
    unblocked_tables: tuple[str, ...] = field(default=(), converter=names_in)
    """Exceptions from the built-in list, and views to read although their tables are unknown."""
    deny_actions: tuple[str, ...] = field(default=(), converter=names_in)
    """Tools or actions to remove, such as `SAPWrite.delete`, with every other way to them."""

    @classmethod
    def permissive(cls) -> "Policy":
        """A policy that permits everything, in every package: for simulators and sandboxes."""
        switches: dict[str, Any] = {name: True for names in _SWITCHES.values() for name in names}
        return cls(allowed_packages="*", allow_productive_changes=True, **switches)

    def allows(self, effect: Effect) -> bool:
        """Whether the switches permit an effect."""
        return not self._obstacle(effect)

    def check(self, effect: Effect) -> None:
        """Raise `Refused`, naming the missing switches, unless they permit an effect."""
        if obstacle := self._obstacle(effect):
            raise refusal(obstacle)

    def check_package(self, package: str, subject: str) -> None:
        """Raise `Refused` unless `package` may be changed. `subject` names the object in it."""
        if not package:
            raise refusal(f"SAP names no package for {subject}, so it cannot be judged")
        if not matches(package, self.allowed_packages):
            raise refusal(
                f"{subject} belongs in package {package}, and {setting('allowed_packages')}"
                f" is {','.join(self.allowed_packages) or 'empty'}"
            )

    def check_transport(self, number: str) -> None:
        """Raise `Refused` unless this transport request may be used."""
        if not matches(number, self.allowed_transports):
            raise refusal(f"transport {number} is not in {setting('allowed_transports')}")

    def check_table(self, table: str, through: str = "") -> None:
        """Raise `Refused` if a table is blocked. `through` names the view that reads it."""
        subject = f"{through} reads {table}, which" if through else f"table {table}"
        if matches(table, self.blocked_tables):
            raise refusal(f"{subject} is listed in {setting('blocked_tables')}")
        if matches(table, SECRET_TABLES) and not matches(table, self.unblocked_tables):
            raise refusal(
                f"{subject} holds credentials, personnel or bank data, and is not listed in"
                f" {setting('unblocked_tables')}"
            )

    @property
    def blocks_tables(self) -> bool:
        """Whether any table is blocked, so that views must be followed to their tables."""
        return bool(self.blocked_tables) or "*" not in self.unblocked_tables

    def denies(self, action: str) -> bool:
        """Whether `Tool.action` is removed: by name, with its tool, or as another way to one."""
        return (
            _is_listed(action, self.deny_actions) or action in _denials(self.deny_actions).actions
        )

    def check_action(self, action: str) -> None:
        """Raise `Refused` if `Tool.action` is denied."""
        if _is_listed(action, self.deny_actions):
            raise refusal(f"{action} is listed in {setting('deny_actions')}")
        if cause := _denials(self.deny_actions).actions.get(action):
            raise _denied(action, cause)

    def check_request(self, call: str, *, raw: bool) -> None:
        """Raise `Refused` if `call`, as `method path?query`, has a denied action's effect."""
        for ways, cause in _denials(self.deny_actions).closed:
            patterns = filter(None, (ways.request, ways.raw if raw else ""))
            if any(re.match(pattern, call) for pattern in patterns):
                raise _denied("this request", cause)

    def denied_calls(self, service: str) -> dict[str, Refused]:
        """The methods of a client's service that stand for a denied action, with their refusals."""
        return {
            call.partition(".")[2]: _denied(call, cause)
            for ways, cause in _denials(self.deny_actions).closed
            for call in ways.calls.split()
            if call.startswith(f"{service}.")
        }

    def _obstacle(self, effect: Effect) -> str:
        if effect is Effect.READ:
            return ""
        if self.read_only and effect.changes:
            return f"the system is read-only, by {setting('read_only')}"
        needed = dict.fromkeys(name for part in effect for name in _SWITCHES[part])
        off = [setting(name) for name in needed if not getattr(self, name)]
        return f"this needs {' and '.join(off)}" if off else ""


def _is_listed(action: str, masks: Iterable[str]) -> bool:
    return any(matches(name, masks) for name in (action, action.partition(".")[0]))


@frozen
class _Denials:
    """The actions and ways that a list of denied actions closes, each with the listed cause."""

    actions: dict[str, str]
    closed: list[tuple[Ways, str]]


@lru_cache
def _denials(masks: tuple[str, ...]) -> _Denials:
    actions = {action: action for action in WAYS if _is_listed(action, masks)}
    closed = [(WAYS[action], action) for action in actions]
    if actions.keys() >= set(EDIT_ACTIONS):
        closed.append((ALL_EDITS, "each edit of SAPWrite"))
    for ways, cause in closed:  # The loop also visits what it appends.
        for other in sorted(set(ways.also.split()) - actions.keys()):
            actions[other] = cause
            closed.append((WAYS.get(other, Ways()), cause))
    return _Denials(actions, closed)


def _denied(way: str, cause: str) -> Refused:
    return refusal(f"{way} has the effect of {cause}, which is listed in {setting('deny_actions')}")


@frozen
class Grant:
    """What one caller of a shared server may do, where the system permits it too."""

    holder: str
    effects: Effect
    packages: tuple[str, ...] = field(default=("*",), converter=names_in)

    def covers(self, other: "Grant") -> bool:
        """Whether it permits all that `other` does."""
        has_packages = all(matches(mask, self.packages) for mask in other.packages)
        return other.effects in self.effects and has_packages

    def within(self, policy: Policy) -> Policy:
        """The policy that permits only what both this grant and `policy` do."""
        values = asdict(policy, recurse=False)
        values["allowed_packages"] = common_masks(self.packages, policy.allowed_packages)
        values["grants"] = (*values.get("grants", ()), self)
        return _Granted(**values)


@frozen(kw_only=True)
class _Granted(Policy):
    grants: tuple[Grant, ...]

    def check_package(self, package: str, subject: str) -> None:
        for grant in self.grants:
            if package and not matches(package, grant.packages):
                raise refusal(
                    f"{subject} belongs in package {package}, and the allowed_packages of caller"
                    f" {grant.holder} are {','.join(grant.packages) or 'none'}"
                )
        super().check_package(package, subject)

    def _obstacle(self, effect: Effect) -> str:
        needed = effect | Effect.WRITE if effect & _WRITING else effect
        for grant in self.grants:
            if lacking := needed & ~grant.effects:
                rights = " and ".join(str(part.name).lower() for part in lacking)
                return f"caller {grant.holder} does not have the right {rights}"
        return super()._obstacle(effect)


def refusal(reason: str) -> Refused:
    return Refused(
        f"Refused by this toolkit's policy, not by SAP: {reason}.",
        hint="Only the person who runs it can change that setting.",
    )
