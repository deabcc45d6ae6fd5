"""The rows that the repository's packages, domains and data elements have in SAP's tables."""

from collections.abc import Iterator
from typing import Any

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.documents import store
from adt_testkit.simulator.sql.standard import TABLES
from adt_testkit.simulator.sql.tables import Row, Table
from adt_testkit.simulator.state.repository import MAIN
from adt_testkit.simulator.state.system import System


def _active(system: System, row: types.ObjectType) -> Iterator[tuple[str, dict[str, Any]]]:
    for found in system.repository.objects.values():
        if found.type is row and (active := found.parts[MAIN].active):
            yield found.name, store.load(active)


def _packages(system: System) -> Iterator[Row]:
    for each in system.repository.packages.values():
        yield {"DEVCLASS": each.name, "PARENTCL": each.parent, "DLVUNIT": each.component}


def _elements(system: System) -> Iterator[Row]:
    for name, values in _active(system, types.DATA_ELEMENT):
        domain = values["type_name"] if values["type_kind"] == "domain" else ""
        yield {"ROLLNAME": name, "AS4LOCAL": "A", "DOMNAME": domain}


def _domains(system: System) -> Iterator[Row]:
    for name, values in _active(system, types.DOMAIN):
        yield {"DOMNAME": name, "AS4LOCAL": "A", "ENTITYTAB": values["value_table"]}


def _fixed_values(system: System) -> Iterator[Row]:
    for name, values in _active(system, types.DOMAIN):
        for each in values["fixed_values"]:
            row = {"DOMNAME": name, "AS4LOCAL": "A", "VALPOS": each["position"]}
            yield row | {"DOMVALUE_L": each["low"], "DOMVALUE_H": each["high"]}


_PACKAGES = Table.of({"devclass": "key char(30)", "parentcl": "char(30)", "dlvunit": "char(30)"})
COMPUTED = {
    "TDEVC": (_PACKAGES, _packages),
    "DD04L": (TABLES["DD04L"], _elements),
    "DD01L": (TABLES["DD01L"], _domains),
    "DD07L": (TABLES["DD07L"], _fixed_values),
}
