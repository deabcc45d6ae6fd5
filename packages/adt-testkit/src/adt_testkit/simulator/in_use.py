"""What SAP does not delete while something uses it."""

import re

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.state.repository import MAIN, RepositoryObject
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.wire.errors import SapError

_FAILURE = "ExceptionResourceDeletionFailure"


def require_unused(system: System, found: RepositoryObject) -> None:
    """Refuse for an include of a program, and for a view that an active view selects from."""
    if found.type is types.INCLUDE and system.repository.main_programs(found):
        raise SapError(403, _FAILURE, f"Program {found.name} is referenced in other programs")
    if found.type.kind == "DDLS" and any(
        _selects_from(each, found.name) for each in system.repository.objects.values()
    ):
        text = f"DDL source {found.name} could not be deleted"
        if not system.release.modern:
            raise SapError(404, "ExceptionResourceNotFound", text)
        raise SapError(400, _FAILURE, text, "/039", found.name)  # Its message class is unknown.


def _selects_from(view: RepositoryObject, name: str) -> bool:
    active = view.parts[MAIN].active if view.type.kind == "DDLS" and view.name != name else None
    source = rf"(?i)\b(?:from|join|projection\s+on)\s+{re.escape(name)}\b"
    return bool(active and re.search(source, active.text))


def users_of_type(system: System, found: RepositoryObject) -> list[str]:
    """Name the active CDS sources that use a CDS type. Only the deletion check minds them."""
    use = re.compile(rf"(?i):\s*{re.escape(found.name)}\b")
    sources = (x for x in system.repository.objects.values() if x.type.language == "cds")
    return [
        each.name
        for each in (sources if found.type.kind == "DRTY" else ())
        if (active := each.parts[MAIN].active) and use.search(active.text)
    ]
