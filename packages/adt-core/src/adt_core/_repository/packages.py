"""What packages and function groups contain."""

from collections import ChainMap, Counter
from collections.abc import Callable, Iterable, Sequence

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._gate.tree import list_nodes
from adt_core._repository.sources import Key, fetch
from adt_core._util.progress import report
from adt_core._util.tasks import gather
from adt_core.choices import DEFAULT_PACKAGES
from adt_core.errors import AdtError, InvalidInput, LimitExceeded, NoSourceYet, NotFound
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import MAIN
from adt_core.ops.metadata import read_info
from adt_core.ops.search import Hit, quick_search
from adt_core.ops.source import Version

MAX_PACKAGES = 5000


@frozen(kw_only=True)
class Package:
    """One level of a package. Objects are sorted by type and name."""

    name: str
    objects: tuple[Hit, ...]
    subpackages: tuple[str, ...]
    parent: str | None = None
    """The package through which the walk came here."""
    age: float | None = None
    """Seconds since SAP said this, if the answer was reused."""

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(hit.type for hit in self.objects))


@frozen
class PackageTree:
    """Packages, level by level. If `truncated`, the limit left some out."""

    packages: tuple[Package, ...]
    truncated: bool
    age: float | None = None
    """Seconds since SAP said this, if the answer was reused."""

    @property
    def objects(self) -> list[Hit]:
        return [hit for package in self.packages for hit in package.objects]

    @property
    def counts(self) -> dict[str, int]:
        return dict(sorted(Counter(hit.type for hit in self.objects).items()))


def is_absent(part: str, error: AdtError) -> bool:
    """Whether there is no text to read: a class has no such include, or was never written."""
    return isinstance(error, NoSourceYet) or (isinstance(error, NotFound) and part != MAIN)


def reference(row: Hit, group: str | None = None) -> ObjectRef | None:
    """The object of a row, also where SAP links it to the SAP GUI only."""
    kind = types.find_type(row.type)
    if kind is None:
        return None
    try:
        return row.ref or ObjectRef(kind, row.name, group if kind.in_group else None)
    except InvalidInput:
        return None


def members(group: ObjectRef, rows: Iterable[Hit]) -> list[ObjectRef]:
    """The modules and includes among a group's rows, which also list its forms, fields and more."""
    codes = {types.FUNCTION.code, types.GROUP_INCLUDE.code, types.INCLUDE.code}
    refs = (reference(row, group.name) for row in rows if row.type in codes)
    return list(dict.fromkeys(filter(None, refs)))


async def members_of(
    ctx: ServiceContext, refs: Iterable[ObjectRef]
) -> dict[ObjectRef, list[ObjectRef] | AdtError]:
    """The members of those objects that can have any, or why SAP did not list them."""
    listed = await list_nodes(ctx.executor, (ref for ref in refs if ref.type.has_members))
    return {
        ref: rows if isinstance(rows, AdtError) else members(ref, rows)
        for ref, rows in listed.items()
    }


async def group_members(ctx: ServiceContext, group_ref: ObjectRef) -> list[ObjectRef]:
    """The modules and includes of a function group, fresh from SAP. Other objects have none."""
    if not group_ref.type.has_members:
        return []
    rows = (await list_nodes(ctx.executor, [group_ref]))[group_ref]
    if isinstance(rows, AdtError):
        raise rows
    if not rows:  # SAP answers the same for a group that does not exist.
        await ctx.executor.run(read_info(group_ref))
    return members(group_ref, rows)


async def read_with_members(
    ctx: ServiceContext, refs: Sequence[ObjectRef], version: Version
) -> tuple[dict[tuple[ObjectRef, str], str], list[str]]:
    """The text of each part of the objects and their members, and a line for each failed read."""
    groups = await members_of(ctx, refs)
    keys: list[Key] = []
    texts, errors = {}, []
    for root in refs:
        keys += [(root, part, version) for part in root.type.parts]
        if isinstance(listed := groups.get(root, []), AdtError):
            errors.append(f"The members of {root}: {listed.message}")
        else:
            keys += [(member, MAIN, version) for member in listed]
    for (ref, part, _), outcome in (await fetch(ctx, keys)).items():
        if not isinstance(outcome, AdtError):
            texts[ref, part] = outcome.text
        elif not is_absent(part, outcome):
            errors.append(f"{ref.label(part)}: {outcome.message}")
    return texts, errors


def package_names(names: str | Iterable[str]) -> tuple[str, ...]:
    listed = tuple(dict.fromkeys(map(object_name, [names] if isinstance(names, str) else names)))
    if not listed:
        raise InvalidInput("No package is named.")
    return listed


async def walk(
    ctx: ServiceContext,
    names: str | Iterable[str],
    *,
    recursive: bool = True,
    max_packages: int = DEFAULT_PACKAGES,
    prefix: str | None = None,
    on_error: Callable[[str, AdtError], None] | None = None,
    parallel: int = 1,
    first: ServiceContext | None = None,
) -> PackageTree:
    """List packages breadth first, fresh from SAP. `prefix` limits which subpackages to enter.

    A package that cannot be listed is an error, unless `on_error` takes it and others remain.
    Each level is asked in `parallel` batches side by side, which is faster but takes more requests.
    `first` lists the named packages themselves, in place of `ctx`.
    """
    if not 1 <= max_packages <= MAX_PACKAGES:
        raise LimitExceeded(f"The number of packages is 1 to {MAX_PACKAGES}, not {max_packages}.")
    start = (prefix or "").strip().upper()
    level: dict[str, str | None] = dict.fromkeys(package_names(names))
    found: dict[str, Package] = {}
    seen = set(level)
    while level and len(found) < max_packages:
        taken = list(level)[: max_packages - len(found)]
        report(f"Listing {len(taken)} packages, after {len(found)}")
        listed = await list_packages(
            ctx if found else first or ctx,
            {name: level.pop(name) for name in taken},
            on_error,
            parallel,
        )
        found |= {package.name: package for package in listed}
        for package in listed if recursive else ():
            for name in package.subpackages:
                if name not in seen and name.startswith(start):
                    seen.add(name)
                    level[name] = package.name
    return PackageTree(tuple(found.values()), truncated=bool(level))


async def whole_tree(ctx: ServiceContext, names: str | Iterable[str]) -> PackageTree:
    """The packages and all below them. A tree that is over the limit is an error."""
    tree = await walk(ctx, names, max_packages=MAX_PACKAGES)
    if tree.truncated:
        raise LimitExceeded(f"There are more packages than the limit of {MAX_PACKAGES}.")
    return tree


async def list_packages(
    ctx: ServiceContext,
    parents: dict[str, str | None],
    on_error: Callable[[str, AdtError], None] | None = None,
    parallel: int = 1,
) -> list[Package]:
    """One level of each package. `parents` maps its name to the package above it."""
    listed = []
    refs = [ObjectRef(types.PACKAGE, name) for name in parents]
    shares = (list_nodes(ctx.executor, refs[n::parallel]) for n in range(parallel))
    answers = ChainMap(*await gather(shares))
    for ref in refs:
        rows = answers[ref]
        if isinstance(rows, AdtError):
            if on_error and (len(parents) > 1 or parents[ref.name]):
                on_error(ref.name, rows)
                continue
            rows.add_note(f"This happened while listing package {ref.name}.")
            raise rows
        objects = (evolve(row, package=ref.name) for row in rows if row.type != ref.type.code)
        below = (row.name for row in rows if row.type == ref.type.code)
        listed.append(
            Package(
                name=ref.name,
                objects=tuple(objects),
                subpackages=tuple(below),
                parent=parents[ref.name],
            )
        )
    blank = (each.name for each in listed if not (each.objects or each.subpackages or each.parent))
    await _require_packages(ctx, blank)
    return listed


async def _require_packages(ctx: ServiceContext, names: Iterable[str]) -> None:
    """Raise `NotFound` for a package that does not exist.

    The search tells empty from missing on every release; 7.50 has no package resource.
    """
    ops = {name: quick_search(name, 100, types.PACKAGE.code) for name in names}
    results = await ctx.executor.batch(ops.values())
    missing = [name for name, op in ops.items() if all(hit.name != name for hit in results[op])]
    if missing:
        raise NotFound(
            f"There is no package {', '.join(missing)}.",
            hint="Check the name, or search for it with the object type DEVC.",
        )
