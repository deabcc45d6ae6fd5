"""Coverage without running ABAP: a procedure ran if a test, or a procedure that ran, names it."""

import re
from collections.abc import Iterator

from attrs import Factory, define, frozen

from adt_testkit.simulator import object_sets
from adt_testkit.simulator.object_sets import Text
from adt_testkit.simulator.state.repository import RepositoryObject
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.unit_tests import unchained
from adt_testkit.simulator.wire.http import ADT

COVERAGE = "runtime/traces/coverage"

_OPENERS = {"METHOD", "FORM", "FUNCTION"}
_CONDITIONS = {"IF", "ELSEIF", "CHECK", "WHILE"}
_WORD = re.compile(r"[\w/]+")


@define
class Procedure:
    """A method, form or function module. `statements` holds the line and words of each."""

    name: str
    source: Text
    line: int
    statements: list[tuple[int, list[str]]] = Factory(list)

    @property
    def mentions(self) -> set[str]:
        """The names that occur in it."""
        return {name for _, words in self.statements for name in _WORD.findall(" ".join(words))}

    @property
    def conditions(self) -> list[int]:
        """The lines of the statements that can go two ways."""
        return [line for line, words in self.statements if words[0] in _CONDITIONS]


@frozen
class Measurement:
    """The names that the tests of one run mention."""

    named: frozenset[str]

    def of(self, system: System, found: RepositoryObject) -> list[tuple[Procedure, bool]]:
        """List an object's procedures outside its test include, and whether each ran."""
        texts = object_sets.texts(system.repository, found)
        own = [each for text in texts if text.part != "testclasses" for each in procedures(text)]
        named, waiting = set(self.named), list(own)
        while reached := [each for each in waiting if each.name.rpartition("~")[2] in named]:
            waiting = [each for each in waiting if each not in reached]
            named.update(*(each.mentions for each in reached))
        return [(each, each not in waiting) for each in own]


@define
class Measurements:
    """By id."""

    by_id: dict[str, Measurement] = Factory(dict)


def procedures(source: Text) -> Iterator[Procedure]:
    """Yield the procedures of a source."""
    current = None
    for line, words in unchained(source.text):
        if current is None:
            if words[0] in _OPENERS and len(words) > 1:
                current = Procedure(words[1], source, line)
        elif words[0].startswith("END") and words[0][3:] in _OPENERS:
            yield current
            current = None
        else:
            current.statements.append((line, words))


def measure(system: System, tests: list[tuple[Text, int]]) -> str:
    """Keep what the tests at these places reach, and give the measurement's URI."""
    places = set(tests)
    bodies = (each for source in {source for source, _ in tests} for each in procedures(source))
    named = (name for x in bodies if (x.source, x.line) in places for name in x.mentions)
    known = system.state(Measurements).by_id
    key = f"{len(known) + 1:032X}"
    known[key] = Measurement(frozenset(named))
    return f"{ADT}{COVERAGE}/measurements/{key}"
