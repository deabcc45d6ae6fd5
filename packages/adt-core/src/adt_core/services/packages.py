"""What packages and function groups contain."""

from collections import ChainMap, Counter
from collections.abc import Callable, Iterable

from attrs import evolve, frozen

from adt_core.abap.text import is_template
from adt_core.choices import DEFAULT_PACKAGES
from adt_core.errors import AdtError, InvalidInput, LimitExceeded, NoSourceYet, NotFound
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import MAIN, Content
from adt_core.ops import tree
from adt_core.ops.metadata import read_info
from adt_core.ops.search import Hit, quick_search
from adt_core.ops.source import Version
from adt_core.progress import report
from adt_core.runtime.tasks import gather
from adt_core.runtime.tree import list_nodes
from adt_core.services.base import Link, Service
from adt_core.services.recent import recent
from adt_core.services.sources import Key, fetch

__all__ = ["Hit", "Package", "PackageSource", "PackageTree", "Packages", "SourceUnit"]

MAX_PACKAGES = 5000
MAX_SOURCES = 500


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


@frozen
class SourceUnit:
    """The text of one part of an object, or of a member of a function group."""

    ref: ObjectRef
    part: str
    text: str


@frozen(kw_only=True)
class PackageSource:
    """The sources of some objects of a package."""

    units: tuple[SourceUnit, ...]
    errors: tuple[str, ...]
    """One line per unit that could not be read."""
    total: int
    """How many objects have source text."""
    next_start_at: int | None
    without_source: dict[str, int]
    """How many other objects there are, by type."""
    packages_truncated: bool


def is_absent(part: str, error: AdtError) -> bool:
    """There is no text to read: a class has no such include, or was never written."""
    return isinstance(error, NoSourceYet) or (isinstance(error, NotFound) and part != MAIN)


async def children(
    link: Link, parents: Iterable[ObjectRef]
) -> dict[ObjectRef, list[Hit] | AdtError]:
    """The rows under each parent, sorted."""
    return await list_nodes(link.executor, parents)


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


async def group_members(link: Link, group_ref: ObjectRef) -> list[ObjectRef]:
    """The modules and includes of a function group, fresh from SAP."""
    rows = (await children(link, [group_ref]))[group_ref]
    if isinstance(rows, AdtError):
        raise rows
    if not rows:
        await link.executor.run(read_info(group_ref))
    return members(group_ref, rows)


def package_names(names: str | Iterable[str]) -> tuple[str, ...]:
    listed = tuple(dict.fromkeys(map(object_name, [names] if isinstance(names, str) else names)))
    if not listed:
        raise InvalidInput("No package is named.")
    return listed


async def walk(
    link: Link,
    names: str | Iterable[str],
    *,
    recursive: bool = True,
    max_packages: int = DEFAULT_PACKAGES,
    prefix: str | None = None,
    on_error: Callable[[str, AdtError], None] | None = None,
    lanes: int = 1,
) -> PackageTree:
    """List packages breadth first, fresh from SAP. `prefix` limits which subpackages to enter.

    A package that cannot be listed is an error, unless `on_error` takes it and others remain.
    Each level is asked in `lanes` batches side by side, which is faster but takes more requests.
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
        listed = await _list(link, {name: level.pop(name) for name in taken}, on_error, lanes)
        found |= {package.name: package for package in listed}
        for package in listed if recursive else ():
            for name in package.subpackages:
                if name not in seen and name.startswith(start):
                    seen.add(name)
                    level[name] = package.name
    return PackageTree(tuple(found.values()), truncated=bool(level))


async def _list(
    link: Link,
    parents: dict[str, str | None],
    on_error: Callable[[str, AdtError], None] | None = None,
    lanes: int = 1,
) -> list[Package]:
    listed = []
    refs = [ObjectRef(types.PACKAGE, name) for name in parents]
    answers = ChainMap(*await gather(children(link, refs[lane::lanes]) for lane in range(lanes)))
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
    await _require_packages(link, blank)
    return listed


async def _require_packages(link: Link, names: Iterable[str]) -> None:
    """The search tells empty from missing on every release; 7.50 has no package resource."""
    ops = {name: quick_search(name, 100, types.PACKAGE.code) for name in names}
    results = await link.executor.batch(ops.values())
    missing = [name for name, op in ops.items() if all(hit.name != name for hit in results[op])]
    if missing:
        raise NotFound(
            f"There is no package {', '.join(missing)}.",
            hint="Check the name, or search for it with the object type DEVC.",
        )


class Packages(Service):
    """`client.packages`. Listings are reused for a short while, unless `fresh`."""

    async def contents(self, name: str, *, fresh: bool = False) -> Package:
        """The objects directly in a package, and the names of its subpackages."""
        name = object_name(name)
        package, age = await recent(
            self._link, ("contents", name), lambda: self._described(name), fresh=fresh
        )
        return evolve(package, age=age)

    async def walk(
        self,
        names: str | Iterable[str],
        *,
        recursive: bool = True,
        max_packages: int = DEFAULT_PACKAGES,
        prefix: str | None = None,
        fresh: bool = False,
    ) -> PackageTree:
        """Packages with their objects, breadth first. `prefix` limits the subpackages to enter."""
        roots = package_names(names)
        found, age = await recent(
            self._link,
            ("walk", roots, recursive, max_packages, prefix),
            lambda: walk(
                self._link, roots, recursive=recursive, max_packages=max_packages, prefix=prefix
            ),
            fresh=fresh,
        )
        return evolve(found, age=age)

    async def sources(
        self,
        name: str,
        *,
        recursive: bool = False,
        max_packages: int = DEFAULT_PACKAGES,
        prefix: str | None = None,
        version: Version = "active",
        limit: int = 50,
        start_at: int = 0,
    ) -> PackageSource:
        """Read `limit` objects in batches, with their class includes and group members."""
        if not 1 <= limit <= MAX_SOURCES:
            raise LimitExceeded(f"The number of objects is 1 to {MAX_SOURCES}, not {limit}.")
        if version not in {"active", "inactive"}:
            raise InvalidInput(f"The version is active or inactive, not {version!r}.")
        found = await walk(
            self._link, name, recursive=recursive, max_packages=max_packages, prefix=prefix
        )
        roots, others = [], Counter[str]()
        for hit in found.objects:
            if (ref := reference(hit)) and ref.type.content is not Content.DOCUMENT:
                roots.append(ref)
            else:
                others[hit.type] += 1
        if not 0 <= start_at <= len(roots):
            raise InvalidInput(f"Cannot start at {start_at}: {len(roots)} objects have source.")
        units, errors = await self._read(roots[start_at : start_at + limit], version)
        return PackageSource(
            units=tuple(units),
            errors=tuple(errors),
            total=len(roots),
            next_start_at=start_at + limit if start_at + limit < len(roots) else None,
            without_source=dict(others),
            packages_truncated=found.truncated,
        )

    async def _read(
        self, roots: list[ObjectRef], version: Version
    ) -> tuple[list[SourceUnit], list[str]]:
        groups = await children(self._link, (r for r in roots if r.type is types.FUNCTION_GROUP))
        keys: list[Key] = []
        units, errors = [], []
        for root in roots:
            keys += [(root, part, version) for part in root.type.parts]
            if isinstance(rows := groups.get(root, []), AdtError):
                errors.append(f"The members of {root}: {rows.message}")
            else:
                keys += [(member, MAIN, version) for member in members(root, rows)]
        for (ref, part, _), outcome in (await fetch(self._link, keys)).items():
            if isinstance(outcome, AdtError):
                errors += (
                    [] if is_absent(part, outcome) else [f"{ref.label(part)}: {outcome.message}"]
                )
            elif part == MAIN or not is_template(outcome.text):
                units.append(SourceUnit(ref, part, outcome.text))
        self._link.baselines.saw_all((unit.ref, unit.part, unit.text) for unit in units)
        return units, errors

    async def _described(self, name: str) -> Package:
        [package] = await _list(self._link, {name: None})
        if not package.objects:
            return package
        op = tree.descriptions(name)
        texts = (await self._link.executor.batch([op])).get(op)
        if isinstance(texts, AdtError):  # Old releases lack the resource.
            return package
        described = (
            evolve(hit, description=texts.get((hit.type, hit.name), "")) for hit in package.objects
        )
        return evolve(package, objects=tuple(described))
