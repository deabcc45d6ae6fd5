"""Table contents and SQL."""

from collections.abc import Iterable, Mapping

from adt_core.abap.sql import Where, parse, select_from
from adt_core.ops.data import MAX_ROWS, Column, Table
from adt_core.services.base import Service
from adt_core.services.data import reader
from adt_core.wire.operation import Effect

__all__ = ["Column", "Data", "Table"]


class Data(Service):
    """`client.data`."""

    async def query(self, sql: str, *, max_rows: int = 100) -> Table:
        """Run one SELECT in ABAP SQL. It needs the switch for free SQL."""
        return await reader.read(self._link, parse(sql), max_rows, Effect.SQL)

    async def preview(
        self,
        name: str,
        *,
        columns: Iterable[str] = (),
        condition: str | None = None,
        parameters: Mapping[str, object] | None = None,
        max_rows: int = 100,
    ) -> Table:
        """Rows of one table, view or CDS entity. `condition` cannot reach into another one."""
        select = select_from(name, columns, condition=condition or "", parameters=parameters)
        return await reader.read(self._link, select, max_rows, Effect.DATA)

    async def lookup(
        self,
        table: str,
        columns: Iterable[str] = (),
        where: Where | None = None,
        *,
        order_by: Iterable[str] = (),
        max_rows: int = MAX_ROWS,
    ) -> Table:
        """The rows in which each column of `where` has that value, or one of those listed."""
        return await reader.lookup(
            self._link, table, columns, where, order_by=order_by, max_rows=max_rows
        )
