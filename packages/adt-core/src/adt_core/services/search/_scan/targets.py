"""From package names and masks, a transport or named objects to the objects that a scan reads."""

import re
from collections import Counter
from fnmatch import fnmatchcase

from attrs import define, field, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.packages import MAX_PACKAGES, reference, walk
from adt_core._repository.scope import objects_in
from adt_core.errors import InvalidInput, NotFound
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import Content, object_type
from adt_core.ops.search import quick_search
from adt_core.services.search._scan.model import ScanScope, Truncation

MASK_WINDOW = 1000
DEFAULT_TYPES = ("PROG", "FUGR", "CLAS")
ALL_TYPES = "*"

_MASK = re.compile(r"[A-Z0-9_$/*-]{1,60}")


@frozen
class ScanTarget:
    """A root object, and where it was found."""

    ref: ObjectRef
    package: str


@define
class Gaps:
    """What a scan could not cover."""

    cuts: set[Truncation] = field(factory=set)
    problems: list[str] = field(factory=list)
    skipped: Counter[str] = field(factory=Counter)
    unsearchable: Counter[str] = field(factory=Counter)

    def leave_out(self, code: str) -> None:
        """Count an object that is not read for its type."""
        row = types.find_type(code)
        if row and row.content is not Content.DOCUMENT:
            self.skipped[row.name] += 1
        else:
            self.unsearchable[code.partition("/")[0]] += 1


def type_codes(scope: ScanScope) -> set[str]:
    """The slash codes of the sources to read."""
    if ALL_TYPES in scope.types or not (scope.types or scope.packages):
        return {row.code for row in types.TYPES if row.content is not Content.DOCUMENT}
    codes: set[str] = set()
    for name in scope.types or DEFAULT_TYPES:
        row = object_type(name)
        if row.content is Content.DOCUMENT:
            raise InvalidInput(f"A {row.label} has no source text to search.")
        codes |= {each.code for each in types.family(row.name)}
    return codes


def check_packages(scope: ScanScope) -> None:
    for name in scope.packages:
        if "*" not in name:
            object_name(name)
        elif not _MASK.fullmatch(name):
            raise InvalidInput(f"{name!r} is not a package mask such as Z* or /NS/Z*.")


async def find_targets(
    ctx: ServiceContext, scope: ScanScope, gaps: Gaps, first: ServiceContext | None = None
) -> list[ScanTarget]:
    """Sorted by package, type and name, so that a position means the same in the next call.

    `first` lists the packages that the scope names, in place of `ctx`.
    """
    if not scope.packages:
        return await _listed(ctx, scope, gaps)
    found = await walk(
        ctx,
        await _roots(ctx, scope.packages, gaps),
        recursive=scope.subpackages,
        max_packages=MAX_PACKAGES,
        parallel=ctx.config.max_concurrent,
        first=first,
        on_error=lambda name, error: gaps.problems.append(
            f"Package {name} could not be listed: {error.message}"
        ),
    )
    if found.truncated:
        gaps.cuts.add("by_max_packages")
    codes = _root_codes(scope)
    targets: dict[ObjectRef, ScanTarget] = {}
    for hit in sorted(found.objects, key=lambda hit: (hit.package, hit.type, hit.name)):
        if not fnmatchcase(hit.name, scope.names):
            continue
        if hit.type not in codes:
            gaps.leave_out(hit.type)
        elif ref := reference(hit):
            targets.setdefault(ref, ScanTarget(ref, hit.package))
        else:
            gaps.problems.append(f"{hit.type} {hit.name} has a name that cannot be addressed.")
    return list(targets.values())


def _root_codes(scope: ScanScope) -> set[str]:
    """The members of a function group are reached through it."""
    codes = type_codes(scope)
    members = {row.code for row in types.TYPES if row.in_group}
    return codes - members | {types.FUNCTION_GROUP.code} if codes & members else codes


async def _listed(ctx: ServiceContext, scope: ScanScope, gaps: Gaps) -> list[ScanTarget]:
    for ref in scope.objects:
        if ref.type.content is Content.DOCUMENT:
            raise InvalidInput(f"{ref} has no source text to search.")
    found = await objects_in(ctx, objects=scope.objects, transport=scope.transport)
    gaps.problems += [f"Not searched: {each}." for each in found.skipped]
    codes = type_codes(scope) | _root_codes(scope)
    named = [ref for ref in found.refs if fnmatchcase(ref.name, scope.names)]
    for ref in named:
        if ref.type.code not in codes:
            gaps.leave_out(ref.type.code)
    named.sort(key=lambda ref: (ref.type.code, ref.name))
    return [ScanTarget(ref, "") for ref in named if ref.type.code in codes]


async def _roots(ctx: ServiceContext, packages: tuple[str, ...], gaps: Gaps) -> list[str]:
    code = types.PACKAGE.code
    ops = {mask: quick_search(mask, MASK_WINDOW + 1, code) for mask in packages if "*" in mask}
    results = await ctx.executor.batch(ops.values())
    names = [name for name in packages if name not in ops]
    for mask, op in ops.items():
        if len(results[op]) > MASK_WINDOW:
            gaps.cuts.add("by_mask_window")
        matching = sorted(hit.name for hit in results[op][:MASK_WINDOW] if hit.type == code)
        if not matching:
            gaps.problems.append(f"No package matches {mask}.")
        names += matching
    if not names:
        raise NotFound(f"No package matches {', '.join(ops)}.", hint="Check the mask.")
    return names
