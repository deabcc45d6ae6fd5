"""Another user of the system, who acts without HTTP."""

from collections.abc import Callable
from typing import Any

from attrs import frozen

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.documents import store
from adt_testkit.simulator.state.repository import MAIN, RepositoryObject, Version
from adt_testkit.simulator.state.system import System


def lookup(system: System, type_name: str, name: str) -> RepositoryObject | None:
    """Find an object. A kind such as `TABL` covers all its subtypes."""
    row = types.named(type_name)
    found = system.repository.objects.get((row.pool, name.upper()))
    return found if found and type_name.upper() in {found.type.kind, found.type.code} else None


def require(system: System, type_name: str, name: str) -> RepositoryObject:
    """Find an object, or raise LookupError."""
    found = lookup(system, type_name, name)
    if found is None:
        raise LookupError(f"The simulated system {system.sid} has no {type_name} {name}.")
    return found


def stored_version(found: RepositoryObject, part: str, version: str) -> Version:
    """Find the `active` version of a part, or as `inactive` its newest, or raise LookupError."""
    if version not in {"active", "inactive"}:
        raise ValueError(f"The version is 'active' or 'inactive', not {version!r}.")
    own = found.parts.get(part)
    stored = own and (own.active if version == "active" else own.newest)
    if not stored:
        raise LookupError(f"{found.type.kind} {found.name} has no {version} version of {part!r}.")
    return stored


def check_include(row: types.ObjectType, include: str) -> None:
    """Raise ValueError unless objects of the type can have this part."""
    if not row.language:
        raise ValueError(f"A {row.kind} has no source: use add_document or edit_document.")
    allowed = (MAIN, *types.CLASS_INCLUDES) if row is types.CLASS else (MAIN,)
    if include not in allowed:
        raise ValueError(f"A {row.kind} has no include {include!r}, only {', '.join(allowed)}.")


@frozen
class Actor:
    """Bound by other people's locks as in SAP: a conflict raises PermissionError."""

    _system: System
    user: str

    def edit(
        self,
        type: str,
        name: str,
        text: str | Callable[[str], str],
        *,
        include: str = MAIN,
        activate: bool = True,
    ) -> None:
        """Save a text, or what a function makes of the newest one. No syntax check runs."""
        found = self._unlocked(type, name)
        check_include(found.type, include)
        if not isinstance(text, str):
            text = text(found.parts[include].newest.text if include in found.parts else "")
        found.save(include, text, self.user, active=activate)

    def edit_document(self, type: str, name: str, *, activate: bool = True, **fields: Any) -> None:
        """Set some fields of the newest version of a document."""
        found = self._unlocked(type, name)
        values = store.changed(found.type, store.blank(found.type) | store.newest(found), fields)
        store.save(self._system, found, values, self.user, active=activate)

    def edit_text_elements(
        self, type: str, name: str, text: str, category: str = "symbols", *, activate: bool = True
    ) -> None:
        """Save one category of text elements, unchecked, in the form that ADT serves."""
        found = require(self._system, type, name)
        found.save_texts(category, text, self.user)
        if activate:
            found.text_draft = None

    def withdraw_service(self, binding: str) -> None:
        """Withdraw a service in the gateway, which its binding does not notice."""
        found = require(self._system, "SRVB", binding)
        found.published, found.withdrawn = False, found.published

    def lock(self, type: str, name: str) -> None:
        """Hold the object's lock until `unlock`."""
        found = self._unlocked(type, name)
        if found.key not in self._system.logons.locks:
            self._system.logons.lock(found, self.user, None)

    def unlock(self, type: str, name: str) -> None:
        """Release the lock."""
        self._system.logons.locks.pop(self._unlocked(type, name).key, None)

    def delete(self, type: str, name: str) -> None:
        """Delete the object."""
        found = self._unlocked(type, name)
        self._system.logons.locks.pop(found.key, None)
        self._system.repository.remove(found)

    def _unlocked(self, type_name: str, name: str) -> RepositoryObject:
        found = require(self._system, type_name, name)
        lock = self._system.logons.locks.get(found.key)
        if lock and (lock.user != self.user or lock.context):
            raise PermissionError(f"User {lock.user} is currently editing {found.name}.")
        return found
