"""Which unit tests a source declares, and the outcomes that were scripted for them."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal

from attrs import Factory, define

from adt_testkit.simulator.object_sets import Text, texts
from adt_testkit.simulator.state.repository import MAIN, Key, Repository
from adt_testkit.simulator.syntax import statements

if TYPE_CHECKING:
    from adt_testkit.simulator.api import Simulator

Outcome = Literal["failed", "raised", "warned", "skipped"]
RISKS = ("harmless", "dangerous", "critical")


@define
class UnitScript:
    """By object, then by `CLASS` or `CLASS->METHOD`: the outcome and its message."""

    outcomes: dict[Key, dict[str, tuple[Outcome, str]]] = Factory(dict)
    highest_risk: str = RISKS[-1]


def limit_risk_level(simulator: "Simulator", level: str) -> None:
    """Set the client's own limit. A class above it gets an alert, and none of its tests run."""
    if level not in RISKS:
        raise ValueError(f"The risk level is one of {', '.join(RISKS)}, not {level!r}.")
    simulator._system.state(UnitScript).highest_risk = level  # noqa: SLF001


@define
class UnitClass:
    """A class FOR TESTING. `methods` holds the source and line of each implementation."""

    name: str
    source: Text
    line: int
    risk: str
    duration: str
    abstract: bool
    methods: dict[str, tuple[Text, int]] = Factory(dict)


def declared(repository: Repository, sources: Iterable[Text]) -> list[UnitClass]:
    """List the classes that a run would execute, with their inherited tests."""
    runnable = (x for x in _classes(repository, sources).values() if x.methods and not x.abstract)
    return sorted(runnable, key=lambda each: each.name)


def _classes(
    repository: Repository, sources: Iterable[Text], below: tuple[str, ...] = ()
) -> dict[str, UnitClass]:
    classes: dict[str, UnitClass] = {}
    parents: dict[str, str] = {}
    for source in sources:
        current = None
        for line, words in unchained(source.text):
            if words[0] == "CLASS" and len(words) > 2:
                if words[2] == "DEFINITION" and _after(words, "FOR") == "TESTING":
                    risk, duration = _after(words, "LEVEL"), _after(words, "DURATION")
                    traits = (risk or "critical").lower(), (duration or "short").lower()
                    new = UnitClass(words[1], source, line, *traits, abstract="ABSTRACT" in words)
                    classes[new.name], parents[new.name] = new, _after(words, "FROM")
                current = classes.get(words[1])
            elif current and _is_test(words, current):
                current.methods[words[1]] = source, line
    for each in classes.values():  # A superclass is defined before its subclasses.
        parent = classes.get(name := parents[each.name])
        if not parent and name not in below and (found := repository.objects.get(("CLAS", name))):
            main = (text for text in texts(repository, found) if text.part == MAIN)
            parent = _classes(repository, main, (*below, name)).get(name)
        if parent:
            each.methods = parent.methods | each.methods
    return classes


def _is_test(words: list[str], owner: UnitClass) -> bool:
    if words[0] == "METHOD":
        return len(words) > 1 and words[1] in owner.methods
    return words[0] == "METHODS" and _after(words, "FOR") == "TESTING"


def _after(words: list[str], keyword: str) -> str:
    return next(iter(words[words.index(keyword) + 1 :]), "") if keyword in words else ""


def unchained(source: str) -> Iterator[tuple[int, list[str]]]:
    line, counted = 1, 0
    for offset, words in statements(source):
        line, counted = line + source.count("\n", counted, offset), offset
        head, colon, chain = " ".join(words).partition(" : ")
        for link in chain.split(" , ") if colon else [""]:
            yield line, f"{head} {link}".split()
