"""Checking a source within its system: the syntax, and the classes that it names before `=>`."""

import re
from collections.abc import Iterator

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.state.repository import Repository
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.syntax import Checker, Finding, statements

_STATIC = re.compile(r"(?<![\w/&~>-])([YZ]\w*)=>")


def check(
    system: System, row: types.ObjectType, source: str, *, fixed_point: bool
) -> list[Finding]:
    """Give the findings of a syntax check or an activation."""
    found = system.state(Checker).check(row, source, fixed_point=fixed_point)
    if row.language == "abap" and not any(each.fails for each in found):
        found += _unknown(system.repository, source)
    return found


def _unknown(repository: Repository, source: str) -> Iterator[Finding]:
    """Report the first class or interface that is neither global nor declared in any source.

    SAP's own classes are mostly missing here, so only names in Y and Z are judged.
    """
    known: set[str] = set()
    for offset, words in statements(source) if "=>" in source else ():
        names = (name for x in words if x[0] not in "'`" for name in _STATIC.findall(x))
        for name in names:
            if name in known or _is_declared(repository, source, name):
                known.add(name)
                continue
            found = re.compile(rf"(?i)\b{name}=>").search(source, offset)
            before = source[: found.start() if found else offset]
            column = len(before.rpartition("\n")[2])
            yield Finding(f'Type "{name}" is unknown.', before.count("\n") + 1, column)
            return


def _is_declared(repository: Repository, source: str, name: str) -> bool:
    if (types.CLASS.pool, name) in repository.objects:
        return True
    declaration = re.compile(rf"(?im)(?:^|\.)[ \t]*(?:CLASS|INTERFACE)\s+{name}\b")
    stored = (x.newest.text for found in repository.objects.values() for x in found.parts.values())
    return bool(declaration.search(source)) or any(map(declaration.search, stored))
