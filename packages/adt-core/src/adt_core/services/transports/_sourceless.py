"""The entries of a request that have no source to check: packages, table contents, deletions."""

from collections.abc import Sequence

from attrs import define, field

from adt_core._context.base import ServiceContext
from adt_core._repository import lookup
from adt_core._repository.scope import Skipped
from adt_core._util.spelling import spelled
from adt_core._util.wording import listed
from adt_core.abap.dependencies import Dependency
from adt_core.abap.mentions import DATA
from adt_core.errors import AdtError, NotFound
from adt_core.objects import types
from adt_core.ops.packages import read_package
from adt_core.ops.search import Hit
from adt_core.ops.transports import TransportEntry
from adt_core.services.transports._contents import Contents
from adt_core.services.transports._needs import Dependant

_ROWS = frozenset({"TABU", "VDAT", "CDAT", "TDAT"})
"""The types of entries that stand for rows, and are named after their table or view."""
_TEXTS = frozenset({"DOCU", "DOCT", "DOCV", "SOTT"})


@define
class Sourceless:
    """What became of those entries. `skipped` has the ones that could not be judged."""

    skipped: dict[str, Skipped]
    deleted: list[tuple[str, str]]
    judged: int = 0
    users: list[Dependant] = field(factory=list)
    """The entries that need another object."""
    opaque: list[str] = field(factory=list)
    """Those of which only the existence is known."""
    failures: list[str] = field(factory=list)

    def notes(self, *, has_target: bool) -> list[str]:
        found = []
        if self.deleted:
            unknown = (
                f" Who uses them there was NOT CHECKED: give {spelled('transports.gate.target')}."
            )
            names = listed(map(" ".join, self.deleted))
            found.append(f"The import deletes {names}.{'' if has_target else unknown}")
        if self.opaque:
            found.append(f"The contents of these entries were NOT CHECKED: {listed(self.opaque)}.")
        return found


async def judge(
    ctx: ServiceContext, entries: Sequence[TransportEntry], contents: Contents
) -> Sourceless:
    gone = [(ref.type.name, ref.name) for ref in contents.deleted]
    found = Sourceless({each.name: each for each in contents.skipped}, gone, len(gone))
    left = {_label(each): each for each in entries if _label(each) in found.skipped}
    searched = (x.main[1] for x in left.values() if x.main and x.type not in _ROWS)
    hits = await lookup.named(ctx, dict.fromkeys(searched))
    for label, entry in left.items():
        if entry.type in _ROWS:
            found.users.append(Dependant(label, [Dependency(entry.name, DATA)]))
            found.opaque.append(label)
        elif entry.main and entry.main[0] == types.PACKAGE.name:
            await _package(ctx, entry.name, found)
        elif entry.pgmid == "LANG" or entry.type in _TEXTS:
            found.opaque.append(label)
        elif not (entry.main and _object(entry, *entry.main, hits[entry.main[1]], found)):
            continue
        del found.skipped[label]
        found.judged += 1
    return found


def _label(entry: TransportEntry) -> str:
    return " ".join(entry.main) if entry.main else str(entry)


async def _package(ctx: ServiceContext, name: str, found: Sourceless) -> None:
    try:
        package = await ctx.executor.run(read_package(name))
    except NotFound:
        found.deleted.append((types.PACKAGE.name, name))
        return
    if package.parent:
        parent = Dependency(package.parent, (types.PACKAGE.name,))
        found.users.append(Dependant(f"{types.PACKAGE.name} {name}", [parent]))


def _object(
    entry: TransportEntry, code: str, name: str, hits: list[Hit] | AdtError, found: Sourceless
) -> bool:
    """Judge an object by the search. That one of an unknown type is not found proves nothing."""
    if isinstance(hits, AdtError):
        return False
    row = types.find_type(code)
    if hit := next((each for each in hits if types.short_code(each.type) == code), None):
        if row and row.content is not types.Content.DOCUMENT:
            return False  # It has source, which could not be read.
        found.opaque.append(f"{code} {name}")
        if hit.package.startswith("$"):
            found.failures.append(
                f"{code} {name} is local (package {hit.package}). Move it to a transportable"
                " package, or take it out of the request."
            )
        return True
    is_deleted = not hits and bool(row) and entry.type == code
    if is_deleted:
        found.deleted.append((code, name))
    return is_deleted
