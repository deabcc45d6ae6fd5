"""Whether objects of these names exist anywhere, by SAP's search, by table TADIR, or by both."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, get_args

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import table_reads
from adt_core._repository.name_search import name_pattern, type_filter
from adt_core.errors import InvalidInput, LimitExceeded
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.ops.search import quick_search

DirectorySource = Literal["adt", "db", "both"]

MAX_NAMES = 500

_HITS = 100
_NAME_LENGTH = 40
_COLUMNS = ("PGMID", "OBJECT", "OBJ_NAME", "DEVCLASS", "DELFLAG")
_NOT_IN_SEARCH = {"IWSV", "IWMO", "IWPR"}


@frozen(kw_only=True)
class DirectoryEntry:
    """An object that exists, or did."""

    type: str
    """A slash code from the search, or four letters from TADIR."""
    name: str
    package: str
    origin: Literal["adt", "db"]
    """Where it was found: by the search (`adt`) or in TADIR (`db`)."""
    uri: str = ""
    description: str = ""
    deleted: bool = False
    """TADIR keeps the entry of a deleted object until its transport is released."""

    @property
    def base_type(self) -> str:
        return self.type.partition("/")[0]


@frozen
class DirectoryResult:
    """The objects of each name that was looked up."""

    matches: dict[str, tuple[DirectoryEntry, ...]]
    split_brain: tuple[str, ...] = ()
    """The names on which the search and TADIR disagree. `warnings` say how."""
    warnings: tuple[str, ...] = ()

    @property
    def missing(self) -> list[str]:
        return [name for name, entries in self.matches.items() if not entries]


async def look_up(
    ctx: ServiceContext, names: Iterable[str], types: Iterable[str], source: DirectorySource
) -> DirectoryResult:
    if source not in get_args(DirectorySource):
        raise InvalidInput(f"The source is adt, db or both, not {source!r}.")
    wanted, codes = _names(names), {type_filter(each) for each in _words(types)}
    # TADIR is read first, so that nothing is sent if the gate refuses it.
    stored = await _from_table(ctx, wanted) if source != "adt" else []
    live = await _from_search(ctx, wanted) if source != "db" else []
    matches, split, warnings = {}, [], []
    for name in wanted:
        hits, rows = ([e for e in entries if e.name == name] for entries in (live, stored))
        covered = {hit.base_type for hit in hits if _has_own_entry(hit)}
        merged = [*hits, *(row for row in rows if row.type not in covered)]
        matches[name] = tuple(entry for entry in merged if _is_of(entry, codes))
        if source == "both" and (found := list(_differences(matches[name], rows))):
            split.append(name)
            warnings += found
    if source == "db" and not all(matches.values()):
        warnings.append("TADIR lacks function modules, their includes and local packages: use adt.")
    return DirectoryResult(matches, tuple(split), tuple(warnings))


def _words(given: Iterable[str]) -> list[str]:
    return " ".join([given] if isinstance(given, str) else given).replace(",", " ").split()


def _names(given: Iterable[str]) -> list[str]:
    words = _words(given)
    if not words or any("*" in word for word in words):
        raise InvalidInput("Give exact object names.", hint="The search by name takes patterns.")
    names = list(dict.fromkeys(object_name(name_pattern(word)) for word in words))
    if len(names) > MAX_NAMES:
        raise LimitExceeded(f"{len(names)} names are over the limit of {MAX_NAMES}.")
    return names


async def _from_search(ctx: ServiceContext, names: Sequence[str]) -> list[DirectoryEntry]:
    """Types are filtered here, since SAP answers one that it does not know with an error."""
    ops = {name: quick_search(name, _HITS) for name in names}
    results = await ctx.executor.batch(ops.values())
    return [
        DirectoryEntry(
            type=hit.type,
            name=name,
            package=hit.package,
            origin="adt",
            uri=hit.uri,
            description=hit.description,
        )
        for name, op in ops.items()
        for hit in results[op]
        if hit.name == name
    ]


async def _from_table(ctx: ServiceContext, names: Sequence[str]) -> list[DirectoryEntry]:
    where = {"OBJ_NAME": [name for name in names if len(name) <= _NAME_LENGTH]}
    table = await table_reads.lookup(
        ctx, "TADIR", _COLUMNS, where, effect=table_reads.data_or_sql(ctx)
    )
    if table.truncated:
        raise LimitExceeded("TADIR has too many entries for these names. Ask for fewer at once.")
    entries = (
        DirectoryEntry(
            type=row["OBJECT"],
            name=row["OBJ_NAME"],
            package=row["DEVCLASS"],
            origin="db",
            deleted=row["DELFLAG"] == "X",
        )
        for row in table.texts
    )
    return [evolve(entry, uri=_uri(entry)) for entry in entries]


def _uri(entry: DirectoryEntry) -> str:
    """Empty where the four letters stand for two kinds of object, such as TABL and PROG."""
    row = types.find_type(entry.type)
    is_ambiguous = sum(not each.in_group for each in types.family(entry.type)) > 1
    if row is None or row.in_group or is_ambiguous:
        return ""
    return ObjectRef(row, entry.name).uri


def _has_own_entry(hit: DirectoryEntry) -> bool:
    is_member = hit.base_type == "FUGR" and hit.type != "FUGR/F"
    return not is_member and not (hit.base_type == "DEVC" and hit.name.startswith("$"))


def _is_of(entry: DirectoryEntry, codes: set[str]) -> bool:
    if not codes or entry.type in codes or entry.base_type in codes:
        return True
    members = {row.code for row in types.TYPES if row.in_group}
    return entry.origin == "db" and any(c.startswith(f"{entry.type}/") for c in codes - members)


def _differences(
    entries: Sequence[DirectoryEntry], rows: Sequence[DirectoryEntry]
) -> Iterator[str]:
    by_type = {row.type: row for row in rows}
    for entry in entries:
        if entry.base_type in {"STOB", *_NOT_IN_SEARCH}:  # A CDS entity goes with its source.
            continue
        label, row = f"{entry.base_type} {entry.name}", by_type.get(entry.base_type)
        if entry.origin == "db":
            cause = (
                "deleted, but still in a transport"
                if entry.deleted
                else ("left by a failed create or delete, or of a type that the search omits")
            )
            yield f"{label} is in TADIR (package {entry.package}) but not in the search: {cause}."
        elif not _has_own_entry(entry):
            continue
        elif row is None:
            yield f"{label} is in the search, but has no entry in TADIR."
        elif row.deleted:
            yield f"{label} is in the search, but TADIR marks it as deleted."
        elif entry.package and entry.package != row.package:
            yield f"{label} is in package {entry.package} by the search, {row.package} by TADIR."
