"""The service `client.data`."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from adt_core._context.base import Service
from adt_core._gate.lineage import OWN_TABLES
from adt_core._repository import table_reads
from adt_core.abap.sql import Where, parse, select_from
from adt_core.ops.data import MAX_ROWS, Table
from adt_core.services.data import _batch, _directory, _table_objects
from adt_core.services.data._batch import QueryBatchResult
from adt_core.services.data._batch_input import BatchOutput, BatchQuery
from adt_core.services.data._directory import DirectoryResult, DirectorySource
from adt_core.services.data._table_objects import BorMethod, BorSource, ReportVariant
from adt_core.services.data._value_help import ValueHelp, ValueHelpSubject, value_help
from adt_core.wire.operation import Effect


class Data(Service):
    """`client.data`."""

    async def query(self, sql: str, *, max_rows: int = 100) -> Table:
        """Run one SELECT in ABAP SQL. It needs the switch for free SQL."""
        return await table_reads.read(self._ctx, parse(sql), max_rows, Effect.SQL)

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
        return await table_reads.read(self._ctx, select, max_rows, Effect.DATA)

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
        if table.strip().upper() not in OWN_TABLES:
            self._ctx.executor.require(Effect.DATA, "SAPQuery.preview", about=[table])
        return await table_reads.lookup(
            self._ctx, table, columns, where, order_by=order_by, max_rows=max_rows
        )

    async def value_help(
        self,
        *,
        domain: str | None = None,
        data_element: str | None = None,
        table: str | None = None,
        field: str | None = None,
        language: str | None = None,
        include_check_table: bool = False,
        max_rows: int = 100,
        fresh: bool = False,
    ) -> ValueHelp:
        """Fixed values, else the check table with texts. A recent answer serves unless `fresh`."""
        subject = ValueHelpSubject.of(
            domain=domain, data_element=data_element, table=table, field=field
        )
        return await value_help(
            self._ctx,
            subject,
            language=language,
            both=include_check_table,
            max_rows=max_rows,
            fresh=fresh,
        )

    async def batch(
        self,
        queries: Sequence[BatchQuery] = (),
        *,
        file: str | Path | None = None,
        out_dir: str | Path | None = None,
        output: BatchOutput = "table",
        overwrite: bool = False,
        stop_on_error: bool = False,
    ) -> QueryBatchResult:
        """Run up to 200 queries, given here or in a JSON `file`, and write their evidence files."""
        return await _batch.run(
            self._ctx,
            queries,
            file=file,
            out_dir=out_dir,
            output=output,
            overwrite=overwrite,
            stop_on_error=stop_on_error,
        )

    async def directory(
        self, names: Iterable[str], *, types: Iterable[str] = (), source: DirectorySource = "adt"
    ) -> DirectoryResult:
        """Find exact names in any package. The sources `db` and `both` read table TADIR."""
        return await _directory.look_up(self._ctx, names, types, source)

    async def bor_methods(self, name: str) -> list[BorMethod]:
        """The methods of a business object type."""
        return await _table_objects.bor_methods(self._ctx, name)

    async def bor_source(self, name: str, method: str) -> BorSource:
        """The implementation of one of them."""
        return await _table_objects.bor_source(self._ctx, name, method)

    async def variants(self, program: str) -> list[ReportVariant]:
        """The variants of a report in the logon client."""
        return await _table_objects.variants(self._ctx, program)
