"""What is known before a run: which programs it has, their drafts, and the tests they declare."""

from collections.abc import Iterable, Sequence

from attrs import Factory, define, evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import packages
from adt_core._repository.sources import Key, fetch
from adt_core.abap.outline import Kind, opened_kind
from adt_core.abap.statements import Statement, split
from adt_core.errors import AdtError, NoSourceYet, NotFound
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops.metadata import read_info
from adt_core.ops.search import Hit, main_programs
from adt_core.ops.unit import RISKS, Risk

_CLASS_PARTS = (MAIN, "implementations", "testclasses")
_KEYWORDS = {"CLASS", "METHODS", "ENDCLASS"}
_DECLARING = {
    *("PUBLIC", "PROTECTED", "PRIVATE", "TYPES", "TYPE-POOLS", "CONSTANTS", "INCLUDE", "ALIASES"),
    *("DATA", "CLASS-DATA", "METHODS", "CLASS-METHODS", "EVENTS", "CLASS-EVENTS", "INTERFACES"),
    *("INTERFACE", "DEFINE", "END-OF-DEFINITION"),
}


@frozen
class DeclaredTestClass:
    """A class FOR TESTING, with the tests that it inherits."""

    name: str
    risk: Risk
    parent: str = ""
    abstract: bool = False
    methods: tuple[str, ...] = ()
    states_risk: bool = True


@define
class DiscoveredTests:
    """What the sources say. `programs` are what SAP tests as one, with the test classes of each."""

    programs: dict[ObjectRef, list[DeclaredTestClass]] = Factory(dict)
    drafts: list[ObjectRef] = Factory(list)
    unread: list[str] = Factory(list)
    with_macros: list[str] = Factory(list)
    """The test classes whose definition calls a macro, which may declare further tests."""
    notes: list[str] = Factory(list)


def _test_classes(statements: Iterable[Statement]) -> dict[str, DeclaredTestClass]:
    """The classes FOR TESTING, with their own tests. Their includes may come in any order."""
    found: dict[str, DeclaredTestClass] = {}
    current = ""
    for statement in (each for each in statements if each.keyword in _KEYWORDS):
        words = statement.words
        if statement.keyword != "METHODS":
            opens = opened_kind(statement) is Kind.DEFINITION and _after(words, "FOR") == "TESTING"
            current = words[1] if opens else ""
            if current:
                level = _after(words, "LEVEL").lower()
                risk = next((each for each in RISKS if each == level), RISKS[-1])
                traits = _after(words, "FROM"), "ABSTRACT" in words
                found[current] = DeclaredTestClass(current, risk, *traits, states_risk=bool(level))
        elif current and _after(words, "FOR") == "TESTING":
            found[current] = evolve(found[current], methods=(*found[current].methods, words[1]))
    return found


def _runnable(
    own: dict[str, DeclaredTestClass], parents: dict[str, DeclaredTestClass]
) -> list[DeclaredTestClass]:
    complete = (evolve(each, methods=_inherited(each, parents | own)) for each in own.values())
    return [each for each in complete if each.methods and not each.abstract]


def _inherited(own: DeclaredTestClass, others: dict[str, DeclaredTestClass]) -> tuple[str, ...]:
    parent = others.pop(own.parent, None)
    return tuple(dict.fromkeys((*(_inherited(parent, others) if parent else ()), *own.methods)))


def _after(words: list[str], keyword: str) -> str:
    """The word after a keyword that follows the declared name."""
    rest = words[2:]
    return rest[rest.index(keyword) + 1] if keyword in rest[:-1] else ""


async def discover_tests(
    ctx: ServiceContext, refs: Sequence[ObjectRef], *, must_exist: bool
) -> DiscoveredTests:
    """Read the sources. A member stands for its group, and an include for its main programs."""
    found = DiscoveredTests()
    wanted = [ref for ref in refs if must_exist or ref.type.holds_tests]
    missing = await _look_up(ctx, wanted, found)
    if missing and must_exist:
        raise next(iter(missing.values()))
    found.notes += (f"Not tested: {ref} does not exist." for ref in missing)
    named = [ref for ref in wanted if ref not in missing]
    lookups = [main_programs(ref) for ref in named if ref.type.needs_main_program]
    results = await ctx.executor.batch(lookups)
    mains = (hit.ref for op in lookups for hit in results[op] if hit.ref)
    roots = (ref.container or ref for ref in (*named, *mains))
    holders = {
        root: [root] for root in roots if root.type.holds_tests and not root.type.needs_main_program
    }
    for group, members in (await packages.members_of(ctx, holders)).items():
        if isinstance(members, AdtError):
            found.unread.append(f"The includes of {group} could not be listed: {members.message}")
        else:
            holders[group] += members
    read: dict[ObjectRef, list[Statement]] = {}
    while unread := {ref for own in holders.values() for ref in own if ref not in read}:
        read |= await _statements(ctx, sorted(unread, key=str), found)
        for root, own in holders.items():
            if root.type is types.PROGRAM:
                included = (ref for holder in own for ref in _includes(read[holder]))
                own[:] = dict.fromkeys([*own, *included])
    asked = set(named)
    await _look_up(ctx, [ref for ref in read if ref not in asked], found)
    classes = {
        root: _test_classes(each for holder in own for each in read[holder])
        for root, own in holders.items()
    }
    parents = await _global_parents(ctx, classes.values(), found)
    found.programs = {root: _runnable(own, parents) for root, own in classes.items()}
    return found


async def _global_parents(
    ctx: ServiceContext, programs: Iterable[dict[str, DeclaredTestClass]], found: DiscoveredTests
) -> dict[str, DeclaredTestClass]:
    """The global test classes from which these inherit, at any distance."""
    wanted = {each.parent for own in programs for each in own.values() if each.parent not in own}
    parents: dict[str, DeclaredTestClass] = {}
    asked = {""}
    while names := sorted(wanted - asked):
        asked.update(names)
        hits = (packages.reference(Hit(type=types.CLASS.code, name=x)) for x in names)
        for ref, statements in (await _statements(ctx, list(filter(None, hits)), found)).items():
            if parent := _test_classes(statements).get(ref.name):
                parents[ref.name] = parent
                wanted.add(parent.parent)
    return parents


async def _look_up(
    ctx: ServiceContext, refs: Sequence[ObjectRef], found: DiscoveredTests
) -> dict[ObjectRef, NotFound]:
    """Note the drafts, and give the missing objects, which a run would call free of tests."""
    missing = {}
    for ref, info in (await ctx.executor.run_each({ref: read_info(ref) for ref in refs})).items():
        if isinstance(info, NotFound):
            missing[ref] = info
        elif isinstance(info, NoSourceYet) or not (isinstance(info, AdtError) or info.is_active):
            found.drafts.append(ref)
        elif isinstance(info, AdtError):
            found.notes.append(f"Whether {ref} has a draft is not known: {info.message}")
    return missing


async def _statements(
    ctx: ServiceContext, holders: Sequence[ObjectRef], found: DiscoveredTests
) -> dict[ObjectRef, list[Statement]]:
    """The statements that declare tests or include source. A function module has neither."""
    keys: list[Key] = [
        (ref, part, "active")
        for ref in holders
        if ref.type is not types.FUNCTION
        for part in (_CLASS_PARTS if ref.type is types.CLASS else (MAIN,))
    ]
    read: dict[ObjectRef, list[Statement]] = {ref: [] for ref in holders}
    for (ref, part, _), outcome in (await fetch(ctx, keys)).items():
        if isinstance(outcome, NotFound):
            continue
        if isinstance(outcome, AdtError):
            found.unread.append(f"The tests in {ref.label(part)} are not known: {outcome.message}")
        elif ref.type is not types.CLASS or "TESTING" in outcome.text.upper():
            statements = split(outcome.text)
            read[ref] += (s for s in statements if s.keyword in {*_KEYWORDS, "INCLUDE"})
            found.with_macros += dict.fromkeys(_calling_macros(statements))
    return read


def _calling_macros(statements: Iterable[Statement]) -> Iterable[str]:
    current = ""
    for each in (each for each in statements if not each.in_macro):
        if each.keyword in {"CLASS", "ENDCLASS"}:
            current = each.words[1] if _after(each.words, "FOR") == "TESTING" else ""
        elif current and each.keyword not in _DECLARING:
            yield current


def _includes(statements: Iterable[Statement]) -> Iterable[ObjectRef]:
    for statement in statements:
        match statement.words:
            case ["INCLUDE", name] | ["INCLUDE", name, "IF", "FOUND"]:
                if ref := packages.reference(Hit(type=types.INCLUDE.code, name=name)):
                    yield ref
