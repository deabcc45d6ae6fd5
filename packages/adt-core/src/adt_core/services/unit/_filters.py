"""Choosing test classes and methods by name. SAP knows no patterns, so the source resolves them."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Self

from attrs import frozen

from adt_core.errors import InvalidInput
from adt_core.services.unit._discovery import DeclaredTestClass

Test = tuple[str, str]
"""A test class and a method. Without the method it is the whole class."""

_TERM = re.compile(r"[A-Z0-9_/~%$*?]{1,61}")


@frozen
class UnitFilter:
    """Names and patterns in upper case. An empty list admits all."""

    classes: tuple[str, ...]
    methods: tuple[str, ...]

    @classmethod
    def parse(cls, classes: str | Sequence[str], methods: str | Sequence[str]) -> Self:
        return cls(_terms(classes), _terms(methods))

    def __bool__(self) -> bool:
        return bool(self.classes or self.methods)

    def admits(self, test: Test) -> bool:
        owner, method = test
        return _fits(owner, self.classes) and (not method or _fits(method, self.methods))

    def could_miss(self, owner: str, *, shows_tests: bool) -> bool:
        """Whether a pattern would have chosen tests of this class that its source does not show."""
        terms = self.methods if shows_tests else (*self.classes, *self.methods)
        return _fits(owner, self.classes) and any(map(_is_pattern, terms))

    def names(self, declared: DeclaredTestClass) -> bool:
        """Whether the class, or one of its tests, is given by its exact name."""
        return declared.name in self.classes or not set(declared.methods).isdisjoint(self.methods)

    def select(self, declared: Sequence[DeclaredTestClass]) -> list[Test]:
        """The tests to ask for. An exact name may be inherited, so the source need not have it."""
        exact = [term for term in self.classes if not _is_pattern(term)]
        owners = [each for each in declared if _fits(each.name, self.classes)]
        if not self.methods:
            return [(name, "") for name in dict.fromkeys([*(x.name for x in owners), *exact])]
        known = [(x.name, name) for x in owners for name in x.methods if _fits(name, self.methods)]
        names = {name for _, name in known}
        others = [term for term in self.methods if not _is_pattern(term) and term not in names]
        return [*known, *((owner, name) for owner in exact for name in others)]

    def unmatched(self, tests: Iterable[Test]) -> tuple[str, ...]:
        """The terms that match none of these tests."""
        admitted = [test for test in tests if self.admits(test)]
        return tuple(
            term
            for index, terms in enumerate((self.classes, self.methods))
            for term in terms
            if not any(fnmatchcase(test[index], term) for test in admitted)
        )


def _terms(given: str | Sequence[str]) -> tuple[str, ...]:
    text = given if isinstance(given, str) else ",".join(given)
    terms = tuple(dict.fromkeys(filter(None, (term.strip().upper() for term in text.split(",")))))
    bad = next((term for term in terms if not _TERM.fullmatch(term)), None)
    if bad or (text.strip() and not terms):
        raise InvalidInput(
            f"{bad or text!r} is not the name of a test class or method.",
            hint="Give classes and methods apart, as names or patterns with * and ?, with commas.",
        )
    return terms


def _is_pattern(term: str) -> bool:
    return "*" in term or "?" in term


def _fits(name: str, terms: Sequence[str]) -> bool:
    return not terms or any(fnmatchcase(name, term) for term in terms)
