"""Building and refreshing the usage index."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import packages as tree
from adt_core._repository.name_search import name_pattern
from adt_core._repository.used_names import uses
from adt_core._util.progress import report
from adt_core.abap.dependencies import Dependency
from adt_core.errors import AdtError, InvalidInput, LimitExceeded, NotFound
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops.search import quick_search
from adt_core.ops.source import StoredText, read_text
from adt_core.services.context._contracts import Unresolved
from adt_core.services.context._store import IndexEntry, Store

MAX_OBJECTS = 100_000

_CHUNK = 400
"""Objects whose sources are held at one time."""
_ABSENT = "absent"
"""In place of the ETag of an include that does not exist."""

Parts = dict[str, StoredText | AdtError | None]
"""The parts of an object. None is one that has not changed."""


@frozen(kw_only=True)
class WarmupReport:
    """What one warm-up did."""

    packages: tuple[str, ...]
    indexed: int
    """The number of objects that were new or had changed."""
    unchanged: int
    removed: int
    failed: tuple[Unresolved, ...]
    """Objects that could not be read. Each keeps its earlier entry, if it had one."""
    seconds: float


def store_of(ctx: ServiceContext) -> Store:
    return Store(ctx.storage.cache / ctx.owner)


async def warm_up(ctx: ServiceContext, wanted: Sequence[str]) -> WarmupReport:
    """Index packages and their subpackages; without any, those that the index covers."""
    store, started = store_of(ctx), time.time()
    covered = await asyncio.to_thread(store.parents)
    if not (wanted or covered):
        raise InvalidInput(
            "There is no usage index to refresh.",
            hint="Name the packages to index, such as ZSALES or Z*.",
        )
    roots, gone = await _roots(ctx, wanted, covered)
    listed = (await tree.whole_tree(ctx, roots)).packages if roots else ()
    parents = {package.name: covered.get(package.name) for package in listed}
    parents |= {name: package.name for package in listed for name in package.subpackages}
    gone = _with_descendants({*gone, *parents}, covered) - parents.keys()

    objects = await _objects(ctx, listed)
    known = await asyncio.to_thread(store.etags, parents)
    refs = list(objects)
    indexed, stored, failed = 0, 0, []
    for start in range(0, len(refs), _CHUNK):
        report(f"Indexing objects: {start} of {len(refs)} done")
        etags = {r: known.get((r.type.name, r.name), {}) for r in refs[start : start + _CHUNK]}
        read = await _read(ctx, etags)
        entries = await asyncio.to_thread(_entries, read, etags, objects)
        await asyncio.to_thread(store.save, entries, started)
        stored += len(entries)
        indexed += sum(entry.uses is not None for entry in entries)
        failed += [Unresolved(f"{e.type} {e.name}", e.problem) for e in entries if e.problem]
    return WarmupReport(
        removed=await asyncio.to_thread(store.finish, parents, gone, started, stored),
        packages=tuple(sorted(parents)),
        indexed=indexed,
        unchanged=stored - indexed - len(failed),
        failed=tuple(failed),
        seconds=time.time() - started,
    )


async def _roots(
    ctx: ServiceContext, wanted: Sequence[str], covered: dict[str, str | None]
) -> tuple[list[str], set[str]]:
    """The packages to start from, and the covered ones among those asked for that are gone."""
    tops = [name for name, parent in covered.items() if parent not in covered]
    patterns = list(dict.fromkeys(map(name_pattern, wanted))) or tops
    ops = {p: quick_search(p, tree.MAX_PACKAGES + 1, types.PACKAGE.code) for p in patterns}
    results = await ctx.executor.batch(ops.values())
    roots: list[str] = []
    gone: set[str] = set()
    for pattern, op in ops.items():
        names = [hit.name for hit in results[op] if fnmatchcase(hit.name, pattern)]
        before = {name for name in covered if fnmatchcase(name, pattern)}
        if not (names or before):
            raise NotFound(
                f"No package matches {pattern}.", hint="Search for it with the object type DEVC."
            )
        roots += names
        gone |= before.difference(names)
    return roots, gone


def _with_descendants(names: set[str], parents: dict[str, str | None]) -> set[str]:
    while below := {name for name, parent in parents.items() if parent in names} - names:
        names |= below
    return names


async def _objects(ctx: ServiceContext, listed: Iterable[tree.Package]) -> dict[ObjectRef, str]:
    """The objects that have source, each with its package."""
    found = {
        ref: package.name
        for package in listed
        for hit in package.objects
        if (ref := tree.reference(hit)) and ref.type.has_dependencies and not ref.type.is_dictionary
    }
    for group, members in (await tree.members_of(ctx, found)).items():
        if isinstance(members, AdtError):
            members.add_note(f"This happened while listing {group}. The index is as it was.")
            raise members
        for member in members:
            if member.group:
                found[member] = found[group]
    if len(found) > MAX_OBJECTS:
        raise LimitExceeded(f"One warm-up takes at most {MAX_OBJECTS} objects, not {len(found)}.")
    return dict({(r.type.name, r.name): (r, package) for r, package in found.items()}.values())


async def _read(
    ctx: ServiceContext, etags: dict[ObjectRef, dict[str, str]]
) -> dict[ObjectRef, Parts]:
    """Ask which parts changed. If one did, the rest of its object is needed too."""
    read: dict[ObjectRef, Parts] = {ref: {} for ref in etags}
    await _read_parts(ctx, read, {(r, p): etags[r].get(p, "") for r in etags for p in r.type.parts})
    rest = {
        (ref, part): ""
        for ref, parts in read.items()
        if any(parts.values())
        for part, outcome in parts.items()
        if outcome is None and etags[ref][part] != _ABSENT
    }
    await _read_parts(ctx, read, rest)
    return read


async def _read_parts(
    ctx: ServiceContext, read: dict[ObjectRef, Parts], etags: dict[tuple[ObjectRef, str], str]
) -> None:
    """Read into `read`, past the caller's cache of texts, which a large package would flush."""
    known = {key: StoredText("", etag) for key, etag in etags.items() if etag not in {"", _ABSENT}}
    ops = {key: read_text(*key, "active", known.get(key)) for key in etags}
    for (ref, part), answer in (await ctx.executor.run_each(ops)).items():
        outcome: StoredText | AdtError | None = answer
        if isinstance(answer, AdtError) and tree.is_absent(part, answer):
            outcome = None if etags[ref, part] == _ABSENT else StoredText("", _ABSENT)
        read[ref][part] = None if outcome is known.get((ref, part)) else outcome


def _entries(
    read: dict[ObjectRef, Parts],
    before: dict[ObjectRef, dict[str, str]],
    packages: dict[ObjectRef, str],
) -> list[IndexEntry]:
    entries = []
    for ref, parts in read.items():
        texts = {part: text for part, text in parts.items() if isinstance(text, StoredText)}
        error = next((each for each in parts.values() if isinstance(each, AdtError)), None)
        if isinstance(error, NotFound):  # Deleted since it was listed, or never activated.
            continue
        found: list[Dependency] | None = None
        if texts and not error:
            try:
                found = uses(ref, [stored.text for stored in texts.values()])
            except LimitExceeded as refusal:
                error = refusal
        fresh = {} if error else {part: stored.etag for part, stored in texts.items()}
        entries.append(
            IndexEntry(
                type=ref.type.name,
                name=ref.name,
                package=packages[ref],
                etags=before[ref] | fresh,
                uses=found,
                problem=error.message if error else "",
            )
        )
    return entries
