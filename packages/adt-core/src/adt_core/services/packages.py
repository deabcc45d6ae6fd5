"""What packages hold: their objects, their subpackages and their source."""

from collections import Counter
from collections.abc import Iterable

from attrs import evolve, frozen

from adt_core._context.base import Service
from adt_core._context.recent import recent
from adt_core._context.resume_points import resume
from adt_core._repository.name_search import check_limit
from adt_core._repository.packages import (
    Package,
    PackageTree,
    list_packages,
    package_names,
    read_with_members,
    reference,
    walk,
)
from adt_core.abap.text import is_template
from adt_core.choices import DEFAULT_PACKAGES
from adt_core.errors import AdtError, InvalidInput
from adt_core.objects import types
from adt_core.objects.naming import name_of, ref_of
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.ops import tree
from adt_core.ops.search import Hit
from adt_core.ops.source import Version

__all__ = [
    "MAX_SOURCES",
    "Hit",
    "ObjectRef",
    "Package",
    "PackageSource",
    "PackageTree",
    "Packages",
    "SourceUnit",
    "Version",
]


MAX_SOURCES = 500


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
    """The `start_at` with which to go on. None after the last object."""
    without_source: dict[str, int]
    """How many other objects there are, by type."""
    packages_truncated: bool
    """`max_packages` left some subpackages out."""
    subpackages_left_out: tuple[str, ...] = ()
    """Those directly below the package, unless the read was recursive."""


class Packages(Service):
    """List the objects and subpackages of a package, and read its source: `client.packages`.

    A listing is reused for `cache_ttl` seconds, or until this client sends a change.
    """

    async def contents(self, name: str | ObjectRef, *, fresh: bool = False) -> Package:
        """List one level of a package.

        Args:
            name: The name or the `ObjectRef` of the package.
            fresh: Ask SAP even if a recent answer is at hand.

        Returns:
            The objects directly in it, with their descriptions, and the names of its subpackages.

        Raises:
            NotFound: There is no such package.

        """
        name = ref_of(name, types.PACKAGE).name
        package, age = await recent(
            self._ctx, ("contents", name), lambda: self._described(name), fresh=fresh
        )
        return evolve(package, age=age)

    async def walk(
        self,
        names: str | ObjectRef | Iterable[str | ObjectRef],
        *,
        recursive: bool = True,
        max_packages: int = DEFAULT_PACKAGES,
        prefix: str | None = None,
        fresh: bool = False,
    ) -> PackageTree:
        """List packages and those below them, breadth first.

        Args:
            names: One package or several, each by its name or its `ObjectRef`.
            recursive: Enter the subpackages too.
            max_packages: The most packages to list, from 1 to 5,000.
            prefix: Enter only the subpackages whose names start with this.
            fresh: Ask SAP even if a recent answer is at hand.

        Returns:
            Each package with its objects, without descriptions.

        Raises:
            NotFound: One of the packages does not exist.
            InvalidInput: No package is named, or `max_packages` is out of range.

        """
        given = [names] if isinstance(names, str | ObjectRef) else names
        roots = package_names([name_of(each, types.PACKAGE) for each in given])
        found, age = await recent(
            self._ctx,
            ("walk", roots, recursive, max_packages, prefix),
            lambda: walk(
                self._ctx, roots, recursive=recursive, max_packages=max_packages, prefix=prefix
            ),
            fresh=fresh,
        )
        return evolve(found, age=age)

    async def sources(
        self,
        name: str | ObjectRef,
        *,
        recursive: bool = False,
        max_packages: int = DEFAULT_PACKAGES,
        prefix: str | None = None,
        version: Version = "active",
        limit: int = 50,
        start_at: int = 0,
    ) -> PackageSource:
        """Read the source of a package's objects, with class includes and group members.

        Args:
            name: The name or the `ObjectRef` of the package.
            recursive: Enter the subpackages too.
            max_packages: The most packages to list, from 1 to 5,000.
            prefix: Enter only the subpackages whose names start with this.
            version: `active`, or `inactive` for the draft where there is one.
            limit: How many objects to read, from 1 to 500.
            start_at: How many objects to skip: the `next_start_at` of the call before.

        Returns:
            The texts. One that could not be read is under `errors`, and raises nothing.

        Raises:
            NotFound: There is no such package.
            InvalidInput: A limit, `start_at` or the version is out of range.

        """
        name = name_of(name, types.PACKAGE)
        check_limit(limit, MAX_SOURCES, "objects")
        if version not in {"active", "inactive"}:
            raise InvalidInput(f"The version is active or inactive, not {version!r}.")
        found = await walk(
            self._ctx, name, recursive=recursive, max_packages=max_packages, prefix=prefix
        )
        roots, others = [], Counter[str]()
        for hit in found.objects:
            if (ref := reference(hit)) and ref.type.content is not Content.DOCUMENT:
                roots.append(ref)
            else:
                others[hit.type] += 1
        point = await resume(self._ctx, (name, recursive, max_packages, prefix), roots, start_at)
        texts, errors = await read_with_members(self._ctx, point.rest[:limit], version)
        units = [
            SourceUnit(ref, part, text)
            for (ref, part), text in texts.items()
            if part == MAIN or not is_template(text)
        ]
        self._ctx.baselines.saw_all((unit.ref, unit.part, unit.text) for unit in units)
        return PackageSource(
            units=tuple(units),
            errors=tuple(errors),
            total=point.total,
            next_start_at=await point.after(limit),
            without_source=dict(others),
            packages_truncated=found.truncated,
            subpackages_left_out=() if recursive else found.packages[0].subpackages,
        )

    async def _described(self, name: str) -> Package:
        [package] = await list_packages(self._ctx, {name: None})
        if not package.objects:
            return package
        op = tree.descriptions(name)
        texts = (await self._ctx.executor.batch([op])).get(op)
        if isinstance(texts, AdtError):  # Old releases lack the resource.
            return package
        described = (
            evolve(hit, description=texts.get((hit.type, hit.name), "")) for hit in package.objects
        )
        return evolve(package, objects=tuple(described))
