"""SAPRead of a package."""

from typing import TYPE_CHECKING, Literal

from adt_core import Effect
from adt_core.choices import DEFAULT_PACKAGES
from adt_mcp import tools
from adt_mcp.declare import Call, action, arg
from adt_mcp.render import age_note, filled
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.search import Hit

_ENTRIES = 500
_SOURCES = 50
_MORE_PACKAGES = "There are more packages: raise maxPackages, or give a prefix."


@action(
    tools.READ,
    "DEVC",
    needs=Effect.READ,
    aliases=("DEVC/K", "package"),
    example={"name": "ZSHOP", "recursive": True},
)
class ReadPackage:
    """Package contents, or format=source.

    Counts by type are always complete. Past 500 objects, one package lists only the first 500,
    and a recursive listing only counts. format=source reads 50 objects a call, with their class
    includes and function modules.
    """

    name: str = arg("Object name.")
    recursive: bool = arg("", default=False, more="With all subpackages, and totals.")
    prefix: str | None = arg(
        "", default=None, more="Recursive, but only into subpackages that start so."
    )
    max_packages: int = arg("", default=DEFAULT_PACKAGES, more="The most packages to visit.")
    full: bool = arg("", default=False, more="List every object, or read 500 sources.")
    max_results: int | None = arg(
        "", default=None, least=1, more="How many objects to list or read."
    )
    format: Literal["text", "source"] = arg(
        "", default="text", more="`source` gives the objects' source in place of the list."
    )
    start_at: int = arg("", default=0, more="format=source: how many objects to skip.")
    version: Literal["active", "inactive", "auto"] = arg(
        "", default="active", more="Of the source."
    )
    force_refresh: bool = arg(
        "", default=False, name="force_refresh", more="Do not reuse a recent listing."
    )

    @property
    def _descends(self) -> bool:
        return self.recursive or bool(self.prefix)

    async def run(self, call: Call) -> Reply:
        if self.format == "source":
            return await self._sources(call)
        limit = self.max_results or (None if self.full else _ENTRIES)
        return await (self._tree if self._descends else self._level)(call, limit)

    async def _level(self, call: Call, limit: int | None) -> Reply:
        package = await call.sap.packages.contents(self.name, fresh=self.force_refresh)
        shown, notes = package.objects[:limit], [age_note(package.age)]
        if cut := len(shown) < len(package.objects):
            notes.append(f"The first {len(shown)} objects. full=true lists all.")
        data = {
            "package": package.name,
            "total": len(package.objects),
            "counts": package.counts,
            "truncated": cut,
            "subpackages": package.subpackages,
            "entries": [_entry(hit) for hit in shown],
        }
        return Reply.json(data, *notes)

    async def _tree(self, call: Call, limit: int | None) -> Reply:
        tree = await call.sap.packages.walk(
            self.name, max_packages=self.max_packages, prefix=self.prefix, fresh=self.force_refresh
        )
        total, notes = len(tree.objects), [age_note(tree.age)]
        if tree.truncated:
            notes.append(_MORE_PACKAGES)
        if not (listed := limit is None or total <= limit):
            notes.append(f"More than {limit} objects, so only counts. full=true lists all.")
        packages = []
        for package in tree.packages:
            row = {"name": package.name, "parent": package.parent, "counts": package.counts}
            entries = [_entry(hit) for hit in package.objects] if listed else None
            packages.append({k: v for k, v in {**row, "entries": entries}.items() if v is not None})
        data = {
            "total": total,
            "totals": tree.counts,
            "truncated": tree.truncated,
            "packages": packages,
        }
        return Reply.json(data, *notes)

    async def _sources(self, call: Call) -> Reply:
        from adt_core.services.packages import MAX_SOURCES

        found = await call.sap.packages.sources(
            self.name,
            recursive=self._descends,
            max_packages=self.max_packages,
            prefix=self.prefix,
            version="active" if self.version == "active" else "inactive",
            limit=self.max_results or (MAX_SOURCES if self.full else _SOURCES),
            start_at=self.start_at,
        )
        count = (found.next_start_at or found.total) - self.start_at
        which = "active versions" if self.version == "active" else "drafts where there are any"
        more = f" Go on with startAt={found.next_start_at}." if found.next_start_at else ""
        lines = [f"[{count} of {found.total} objects with source; {which}.{more}]"]
        if found.packages_truncated:
            lines.append(f"[{_MORE_PACKAGES}]")
        if below := found.subpackages_left_out:
            lines.append(f"[Not included: {len(below)} subpackage(s). recursive=true reads them.]")
        if found.without_source:
            others = ", ".join(f"{number} {kind}" for kind, number in found.without_source.items())
            lines.append(f"[Not included: {others}.]")
        lines += [f"[NOT READ: {error}]" for error in found.errors]
        lines += [f"=== {unit.ref.label(unit.part)} ===\n{unit.text}" for unit in found.units]
        return Reply("\n".join(lines), found, ok=bool(found.units) or not found.errors)


def _entry(hit: "Hit") -> dict[str, str]:
    return filled(type=hit.type, name=hit.name, description=hit.description)
