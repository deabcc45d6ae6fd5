"""Following views down to their tables, so that none shows the rows of a blocked one."""

import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from adt_core.abap.sql import Where, select_from
from adt_core.errors import LogonFailed, MediaTypeRefused, NotFound, SapError
from adt_core.objects.refs import ObjectRef, locate
from adt_core.objects.types import MAIN, TABLE
from adt_core.ops.cds_graph import DataSource, dependency_graph
from adt_core.ops.data import MAX_ROWS, freestyle
from adt_core.ops.search import quick_search
from adt_core.ops.source import read_text
from adt_core.policy import matches, refusal, setting
from adt_core.wire.operation import Effect

if TYPE_CHECKING:
    from adt_core._gate.executor import Executor

OWN_TABLES = frozenset(
    {
        "DD01L",
        "DD03L",
        "DD04L",
        "DD07L",
        "DD07T",
        "DD08L",
        "T002",
        "TADIR",
        "TFDIR",
        "TSTC",
        "CVERS",
    }
    | {"SWOTLV", "VARID", "VARIT", "TSP01", "CWBNTCUST", "TMSBUFFER", "TPALOG", "DD27S"}
)
"""SAP's tables that the toolkit's fixed queries read. They are known to be no views."""

_HITS = 100
_NAME_LENGTH = 30
_CDS = {"DDLS", "STOB"}
_REPLACEMENT = re.compile(r"replacementObject\s*:\s*'([\w/]+)'", re.IGNORECASE)


async def check_sources(executor: "Executor", names: Iterable[str], source: str | None) -> None:
    """Refuse unless all that these tables and views read is known, and none of it is blocked.

    Where the request names a DDL `source`, a table of the same name says nothing about it.
    """
    await _Lineage(executor, [source] if source else names).follow(source)


async def read_graph(executor: "Executor", view: ObjectRef) -> DataSource:
    """What a CDS view selects from, in whichever media type the release has."""
    try:
        return await executor.run(dependency_graph(view))
    except MediaTypeRefused:
        return await executor.run(dependency_graph(view, old_release=True))


class _Lineage:
    def __init__(self, executor: "Executor", names: Iterable[str]) -> None:
        self._executor = executor
        self._roots = {name: name for name in names}
        """For each table or view that was found, the name in the statement that leads to it."""
        self._tables: set[str] = set()
        """The names that a dependency graph lists as tables."""

    async def follow(self, source: str | None) -> None:
        done = set(OWN_TABLES)
        if source:
            done.add(source)
            await self._cds(source, ObjectRef("DDLS", source))
        while names := sorted(self._roots.keys() - done):
            done.update(names)
            rest = await self._in_dictionary(names)
            await self._by_search([name for name in rest if name not in self._tables])

    async def _in_dictionary(self, names: list[str]) -> list[str]:
        """Follow tables and classic views, and give the other names."""
        fitting = [name for name in names if len(name) <= _NAME_LENGTH]
        # All columns, since old releases lack VIEWREF.
        entries = await self._rows("DD02L", "", {"TABNAME": fitting, "AS4LOCAL": "A"})
        for entry in entries:
            if replacement := entry.get("VIEWREF"):  # SQL on this table reads that view.
                self._add_source(replacement, entry["TABNAME"])
        await self._classic([entry["TABNAME"] for entry in entries if entry["TABCLASS"] == "VIEW"])
        return sorted(set(names) - {entry["TABNAME"] for entry in entries})

    async def _classic(self, views: list[str]) -> None:
        """Among them are the SQL views that SAP generates for CDS views."""
        where: Where = {"OBJECTNAME": views, "OBJECTTYPE": "VIEW"}
        generated = await self._rows("DDLDEPENDENCY", "OBJECTNAME DDLNAME", where)
        for row in generated:
            await self._cds(row["OBJECTNAME"], ObjectRef("DDLS", row["DDLNAME"]))
        plain = sorted(set(views) - {row["OBJECTNAME"] for row in generated})
        bases = await self._rows("DD26S", "VIEWNAME TABNAME", {"VIEWNAME": plain, "AS4LOCAL": "A"})
        for row in bases:
            self._add_source(row["TABNAME"], row["VIEWNAME"])
        for view in sorted(set(plain) - {row["VIEWNAME"] for row in bases}):
            self._unknown(view, f"the dictionary does not tell the tables of {view}")

    async def _by_search(self, names: list[str]) -> None:
        """CDS entities, and all names where the dictionary is closed, as in the cloud."""
        searches = {name: quick_search(name, _HITS) for name in names}
        results = await self._executor.batch(searches.values())
        for name, search in searches.items():
            try:
                hits = [hit for hit in results[search] if hit.name == name]
            except SapError as error:
                self._unknown(name, _cause(error))
                continue
            kinds = {hit.type for hit in hits}
            # A source can have the name of another source's entity, so the entity comes first.
            cds = sorted(
                (h for h in hits if h.type[:4] in _CDS), key=lambda h: h.type, reverse=True
            )
            if "TABL/DT" in kinds:
                await self._replacement(name)
            elif cds and (source := locate(cds[0].uri).ref):
                await self._cds(name, source)
            elif cds or "VIEW/DV" in kinds or self._roots[name] != name:
                self._unknown(name, f"SAP does not tell the tables of {name}")
            elif not matches(name, self._executor.policy.unblocked_tables):
                raise NotFound(f"There is no active table, view or CDS entity {name}.")

    async def _replacement(self, table: str) -> None:
        """Follow the view that SQL reads in place of a table, as the table's source names it."""
        try:
            source = await self._executor.run(read_text(ObjectRef(TABLE, table), MAIN, "active"))
        except SapError as error:
            self._unknown(table, _cause(error))
            return
        for view in _REPLACEMENT.findall(source.text):
            self._add_source(view.upper(), table)

    async def _cds(self, name: str, source: ObjectRef) -> None:
        try:
            graph = await read_graph(self._executor, source)
        except SapError as error:
            self._unknown(name, _cause(error))
            return
        for node in graph.walk():
            for alias in _names(node) - {name}:
                self._executor.policy.check_table(alias, self._roots[name])
            if node.kind == "TABLE" and node.name:
                self._tables.add(node.name)
                self._add_source(node.name, name)
        if name not in _names(graph):
            self._unknown(name, f"SAP gives the dependencies of {graph.name} for {name}")
        for leaf in (node for node in graph.walk() if node.kind != "TABLE" and not node.sources):
            if leaf is graph or leaf.kind.startswith("CDS") or not leaf.name:
                self._unknown(name, f"SAP does not tell what {leaf.name or name} reads", leaf.name)
            else:  # A classic view, say.
                self._add_source(leaf.name, name)

    def _add_source(self, name: str, reader: str) -> None:
        self._executor.policy.check_table(name, self._roots[reader])
        self._roots.setdefault(name, self._roots[reader])

    def _unknown(self, name: str, cause: str, leaf: str = "") -> None:
        root, trusted = self._roots[name], self._executor.policy.unblocked_tables
        if not any(each and matches(each, trusted) for each in (root, name, leaf)):
            raise refusal(
                f"{root} could show a blocked table: {cause}. It is read only if it is listed in"
                f" {setting('unblocked_tables')}"
            )

    async def _rows(self, table: str, columns: str, where: Where) -> Collection[dict[str, str]]:
        """Read rows of a dictionary table. There are none if the user may not see it."""
        if not all(where.values()):
            return []
        query = freestyle(select_from(table, columns.split(), where=where), MAX_ROWS, Effect.READ)
        try:
            found = await self._executor.look_up(query)
        except SapError as error:
            if error.leaves_doubt or isinstance(error, LogonFailed):
                raise
            return []
        if found.truncated:
            raise refusal(f"the statement reads more than {MAX_ROWS:,} tables")
        return found.texts


def _names(node: DataSource) -> set[str]:
    return {name.upper() for name in (node.name, node.entity, node.database_name) if name}


def _cause(error: SapError) -> str:
    """SAP's reason for not naming a view's tables. A temporary failure is raised instead."""
    if error.may_be_running or isinstance(error, LogonFailed):
        raise error
    return f"asked for its tables, SAP said: {error.message}"
