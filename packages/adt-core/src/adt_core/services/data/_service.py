"""The service `client.data`."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from adt_core._context.base import Service
from adt_core._gate.lineage import OWN_TABLES
from adt_core._repository import table_reads
from adt_core.abap.sql import Filter, Where, parse, select_from
from adt_core.objects import types
from adt_core.objects.naming import name_of
from adt_core.objects.refs import ObjectRef
from adt_core.ops.data import MAX_ROWS, Table
from adt_core.services.data import _batch, _directory, _table_objects
from adt_core.services.data._batch import QueryBatchResult
from adt_core.services.data._batch_input import BatchOutput, BatchQuery
from adt_core.services.data._directory import DirectoryResult, DirectorySource
from adt_core.services.data._table_objects import BorMethod, BorSource, ReportVariant
from adt_core.services.data._value_help import ValueHelp, ValueHelpSubject, value_help
from adt_core.wire.operation import Effect

_WITH_ROWS = (types.TABLE, types.STRUCTURE, types.DATA_DEFINITION)
"""STRUCTURE is among them because 7.50 serves a table as one."""


class Data(Service):
    """Table contents and ABAP SQL, in the logon client: `client.data`.

    `query` and `batch` need the setting `allow_free_sql`, and the other reads of tables
    `allow_data_preview`. A call gives at most 5,000 rows. Blocked tables are always refused.
    """

    async def query(self, sql: str, *, max_rows: int | None = None) -> Table:
        """Run one SELECT.

        Args:
            sql: ABAP SQL, with joins, subqueries or unions, SINGLE or UP TO, but without INTO.
            max_rows: The most rows to give. By default those of UP TO, or else 100.

        Returns:
            The rows. `truncated` says if more match.

        Raises:
            InvalidInput: It is not one plain SELECT, or `max_rows` is not 1 to 5000.
            Refused: Free SQL is off, or it reads a blocked table.
            NotFound: A table is unknown. The hint has similar names.
            SapError: SAP refuses the statement.

        """
        select = parse(sql)
        if max_rows is None:
            max_rows = min(select.limit or 100, MAX_ROWS)
        return await table_reads.read(self._ctx, select, max_rows, Effect.SQL)

    async def preview(
        self,
        name: str | ObjectRef,
        *,
        columns: Iterable[str] = (),
        condition: str | None = None,
        filters: Iterable[Filter] = (),
        parameters: Mapping[str, object] | None = None,
        max_rows: int = 100,
    ) -> Table:
        """Read rows of one table, view or CDS entity.

        Args:
            name: Its name, or the `ObjectRef` of a table or of a CDS source of the entity's name.
            columns: By default all.
            condition: What would follow WHERE. It cannot reach into another table.
            filters: Conditions that must all hold too, such as `("CARRID", "IN", "'LH', 'AA'")`:
                a column, an operator (`=`, `<>`, `<`, `<=`, `>`, `>=`, `[NOT] LIKE`, `[NOT] IN` or
                `IS [NOT] NULL`), and a value, which is quoted for you.
            parameters: The values of a CDS view's parameters, by name.
            max_rows: The most rows to give.

        Returns:
            The rows. `truncated` says if more match.

        Raises:
            InvalidInput: A name or the condition is malformed, or `max_rows` is not 1 to 5000.
            Refused: The data preview is off, or the table is blocked.
            NotFound: There is no such table. The hint has similar names.
            SapError: SAP refuses a column or the condition.

        """
        name = name_of(name, *_WITH_ROWS)
        select = select_from(
            name, columns, filters=filters, condition=condition or "", parameters=parameters
        )
        return await table_reads.read(self._ctx, select, max_rows, Effect.DATA)

    async def lookup(
        self,
        table: str | ObjectRef,
        columns: Iterable[str] = (),
        where: Where | None = None,
        *,
        order_by: Iterable[str] = (),
        max_rows: int = MAX_ROWS,
    ) -> Table:
        """Read the rows that have given values, without writing SQL.

        Args:
            table: A table, view or CDS entity, named as in `preview`.
            columns: By default all.
            where: For each column a value, or a list of values. An empty list matches no row.
            order_by: The columns to sort by, ascending.
            max_rows: The most rows to give.

        Returns:
            The rows. `truncated` says if more match.

        Raises:
            InvalidInput: A name or value cannot be sent, or `max_rows` is not 1 to 5000.
            Refused: The data preview is off, or the table is blocked.
            NotFound: There is no such table.

        """
        table = name_of(table, *_WITH_ROWS)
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
        """List the values that a domain, a data element or a table's field can take.

        Args:
            domain: A domain. Give this, or `data_element`, or `table` with `field`.
            data_element: A data element, whose domain is used.
            table: The table of `field`.
            field: A field. Its own check table goes before its domain's.
            language: Of the texts, as an ISO code or SAP's key. By default the logon language.
            include_check_table: Read the check table even if there are fixed values.
            max_rows: The most fixed values, and the most rows, to give.
            fresh: Ask SAP even if there is a recent answer.

        Returns:
            The fixed values, or else the check table's keys with their texts.

        Raises:
            InvalidInput: Not exactly one subject is named, or the language is unknown.
            NotFound: The dictionary has no such active object or field.
            Refused: The data preview is off, or the check table is blocked.

        """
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
        """Run up to 200 queries, and write each result to its file. All run before any write.

        Args:
            queries: The queries, unless `file` is given.
            file: A JSON file that holds `{"queries": [...]}`.
            out_dir: The folder for the queries' `out` files.
            output: The files' format: `table`, `json` or `both`.
            overwrite: Replace files that exist. Otherwise a query whose file exists is not run.
            stop_on_error: Run the queries one by one, and none after the first that fails.

        Returns:
            An item for each query. One that fails or is refused has an `error`, and raises nothing.

        Raises:
            InvalidInput: The queries or their file names cannot be used. None was run.
            Refused: A path lies outside the file roots.
            LogonFailed: The logon was rejected, and the batch given up.
            Unreachable: No connection came about, and the batch was given up.

        """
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
        """Find out whether objects of these names exist, in any package.

        Args:
            names: Up to 500 exact names.
            types: Keep only objects of these types. By default all.
            source: `adt` for SAP's search, `db` for table TADIR, or `both` to compare the two.

        Returns:
            The entries by name, and which names are `missing`.

        Raises:
            InvalidInput: There are no names or too many, or one has a `*`.
            Refused: TADIR is to be read, and both the data preview and free SQL are off.

        """
        return await _directory.look_up(self._ctx, names, types, source)

    async def bor_methods(self, name: str) -> list[BorMethod]:
        """List the methods of a business object type.

        Args:
            name: The type, as in transaction SWO1.

        Returns:
            The methods, sorted by name.

        Raises:
            NotFound: There is no such type.
            Refused: The data preview is off.

        """
        return await _table_objects.bor_methods(self._ctx, name)

    async def bor_source(self, name: str, method: str) -> BorSource:
        """Read the implementation of a business object type's method.

        Args:
            name: The type, as in transaction SWO1.
            method: One of its methods, in any letter case.

        Returns:
            The method's lines, or its whole program if they cannot be `located`.

        Raises:
            NotFound: There is no such type or method, or SAP names no program for it.
            Refused: The data preview is off.

        """
        return await _table_objects.bor_source(self._ctx, name, method)

    async def variants(self, program: str | ObjectRef) -> list[ReportVariant]:
        """List the variants of a report, without their values.

        Args:
            program: The report's name or `ObjectRef`.

        Returns:
            The variants, sorted by name.

        Raises:
            NotFound: There is no such program.
            Refused: The data preview is off.

        """
        return await _table_objects.variants(self._ctx, name_of(program, types.PROGRAM))
