"""The part of the simulator's API that concerns objects without source."""

from collections.abc import Mapping
from typing import Any

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.actors import require, stored_version
from adt_testkit.simulator.documents import store
from adt_testkit.simulator.documents.extras import ApiContract, Application, Extras
from adt_testkit.simulator.documents.layouts import LAYOUTS
from adt_testkit.simulator.state.repository import MAIN, Package, RepositoryObject
from adt_testkit.simulator.state.system import System


class DocumentSetup:
    """A base class of `Simulator`."""

    user: str
    client: str
    _system: System

    def add_document(
        self, type: str, name: str, package: str = "$TMP", *, active: bool = True, **fields: Any
    ) -> None:
        """Add or replace an object that has fields in place of source, and a missing package."""
        repository, row, package = self._system.repository, types.named(type), package.upper()
        values = store.changed(row, store.blank(row), fields)
        repository.packages.setdefault(package, Package(package, responsible=self.user))
        new = RepositoryObject(row, name.upper(), package, self.user)
        store.save(self._system, new, values, self.user, active=active)
        repository.add(new)

    def document(self, type: str, name: str, version: str = "inactive") -> dict[str, Any]:
        """Give the fields of a document. `inactive` means the newest."""
        found = require(self._system, type, name)
        return store.blank(found.type) | store.load(stored_version(found, MAIN, version))

    def set_original_language(self, type: str, name: str, language: str) -> None:
        """Change an object's original language. A save in any language overwrites the original."""
        require(self._system, type, name).language = language.upper()

    def set_table_settings(self, name: str, **settings: str) -> None:
        """Set a table's technical settings, such as `dataClassCategory`, or `allowed` buffering."""
        require(self._system, "TABL", name).settings.update(settings)

    def translate(self, type: str, name: str, language: str, **fields: Any) -> None:
        """Set what a logon in a language reads: `description`, other fields, or `symbols`."""
        found = require(self._system, type, name)
        if found.type in LAYOUTS:
            whole = store.changed(found.type, store.blank(found.type), fields)
            fields = {key: whole[key] for key in fields}
        found.translations.setdefault(language.upper(), {}).update(fields)

    def is_published(self, binding: str) -> bool:
        """Tell whether the service of a binding is published."""
        return require(self._system, "SRVB", binding).published

    def set_text_elements(self, type: str, name: str, text: str, category: str = "symbols") -> None:
        """Store text elements, unchecked, in the form that ADT serves."""
        self._text_pool(type, name, category)[category] = text

    def text_elements(self, type: str, name: str, category: str = "symbols") -> str:
        """Give text elements in the form that ADT serves, with LF line ends."""
        return self._text_pool(type, name, category).get(category, "")

    def _text_pool(self, type: str, name: str, category: str) -> dict[str, str]:
        found = require(self._system, type, name)
        if found.type not in types.TEXT_POOLS.values() or category not in types.TEXT_CATEGORIES:
            raise ValueError(f"A {found.type.kind} has no text elements of category {category!r}.")
        return found.text_pool

    def add_ui5_application(
        self, name: str, files: Mapping[str, str | bytes], description: str = ""
    ) -> None:
        """Add an application to the file store. Paths have slashes."""
        content = {k: v.encode() if isinstance(v, str) else v for k, v in files.items()}
        self._system.state(Extras).applications[name.upper()] = Application(description, content)

    def set_feature_toggle(self, name: str, *, on: bool, client: str | None = None) -> None:
        """Add a toggle, or switch it in one client."""
        states = self._system.state(Extras).toggles.setdefault(name.upper(), {})
        states[client or self.client] = "on" if on else "off"

    def set_api_state(
        self, type: str, name: str, state: str, contract: str = "C1", *, successor: str = ""
    ) -> None:
        """Release or deprecate an object. Until then it is NOT_RELEASED under C1."""
        uri = require(self._system, type, name).uri
        contracts = self._system.state(Extras).contracts.setdefault(uri, {})
        contracts[contract.upper()] = ApiContract(state.upper(), successor.upper())
