"""What an activation checks beyond the syntax, and what it derives."""

import re

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.documents import store
from adt_testkit.simulator.state.repository import MAIN, RepositoryObject
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.syntax import statements

_KEY = re.compile(r"(?im)(?:^|[{;])\s*key\s+(\w+)\s*:")
_SECTIONS = {"IMPORTING", "EXPORTING", "CHANGING", "TABLES", "EXCEPTIONS", "RAISING"}


def fault(system: System, found: RepositoryObject) -> str | None:
    """Give the reason why the newest version cannot be activated, if there is one."""
    if found.type is types.FUNCTION:
        return _module_fault(found)
    if found.type is types.STRUCTURE and found.extends:
        base = _source(system, found.extends)
        if base is None or "#NOT_EXTENSIBLE" in base.upper():
            return f"{found.extends} does not exist or cannot be enhanced"
    if found.type is types.LOCK_OBJECT:
        missing = (name for name in _tables(found) if _source(system, name) is None)
        return next((f"Table {name} does not exist" for name in missing), None)
    if found.type is types.BADI_IMPLEMENTATION:
        classes = (each["implementing_class"] for each in store.newest(found)["implementations"])
        missing = (name for name in classes if ("CLAS", name) not in system.repository.objects)
        return next((f"Class {name} does not exist" for name in missing), None)
    return None


def derive(system: System, found: RepositoryObject) -> None:
    """Give a lock object its modules, and its parameters if it has none.

    Those that are derived after an update are not wanted.
    """
    if found.type is not types.LOCK_OBJECT:
        return
    values, derived = store.newest(found), list[dict[str, object]]()
    for table in _tables(found):
        for key in map(str.upper, _KEY.findall(_source(system, table) or "")):
            wanted = not values["was_updated"] and all(key != each["name"] for each in derived)
            derived.append({"wanted": wanted, "name": key, "table": table, "field": key})
    values["parameters"] = values["parameters"] or derived
    store.save(system, found, values, found.parts[MAIN].newest.author, active=True)


def _tables(lock: RepositoryObject) -> list[str]:
    values = store.newest(lock)
    return [values["table"], *(each["table"] for each in values["secondary_tables"])]


def _source(system: System, table: str) -> str | None:
    found = system.repository.objects.get((types.TABLE.pool, table))
    return found.parts[MAIN].newest.text if found else None


def _module_fault(module: RepositoryObject) -> str | None:
    kind, section = module.attributes.get("processingType", "normal"), ""
    if kind == "normal":
        return None
    _, words = next(statements(module.parts[MAIN].newest.text), (0, [""]))
    for word, following in zip(words, [*words[1:], ""], strict=True):
        section = word if word in _SECTIONS else section
        if kind == "update" and word in {"EXPORTING", "CHANGING"}:
            return f"An update module cannot have {word} parameters"
        is_parameter = following in {"TYPE", "LIKE"} and section != "TABLES"
        if is_parameter and not word.startswith("VALUE("):
            return f"Reference parameters are not allowed with the processing type {kind}"
    return None
