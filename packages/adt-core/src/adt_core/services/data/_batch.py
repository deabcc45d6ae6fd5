"""Many queries in one call. All of them run before any file is written."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal, get_args

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._gate import files
from adt_core._repository import table_reads
from adt_core._util.progress import report
from adt_core._util.tasks import gather, uninterrupted
from adt_core.abap import sql
from adt_core.errors import AdtError, InvalidInput, LogonFailed, StorageError, Unreachable
from adt_core.ops.data import Table
from adt_core.services.data import _batch_input, _evidence
from adt_core.services.data._batch_input import BatchOutput, BatchQuery
from adt_core.wire.operation import Effect

_IN_PARALLEL = 4
_WRITERS = {"table": _evidence.as_text, "json": _evidence.as_json}


@frozen
class QueryResult:
    """What became of one query of a batch."""

    query: BatchQuery
    status: Literal["ok", "failed", "kept", "not_run"]
    """`kept`: its file exists, and was left as it is. `not_run`: an earlier query failed."""
    table: Table | None = None
    error: AdtError | None = None
    files: tuple[Path, ...] = ()
    """Those written: the rows, or why there are none. If `kept`, those of an earlier run."""


@frozen
class QueryBatchResult:
    """The results of a batch: an item for each query, in their order."""

    items: tuple[QueryResult, ...]

    @property
    def ok(self) -> bool:
        return all(item.status in {"ok", "kept"} for item in self.items)


async def run(
    ctx: ServiceContext,
    queries: Sequence[BatchQuery],
    *,
    file: str | Path | None,
    out_dir: str | Path | None,
    output: BatchOutput,
    overwrite: bool,
    stop_on_error: bool,
) -> QueryBatchResult:
    if bool(queries) == bool(file):
        raise InvalidInput("Give either queries or a file that holds them.")
    if output not in get_args(BatchOutput):
        raise InvalidInput(f"The output is table, json or both, not {output!r}.")
    ctx = ctx.workflow()
    source = ctx.local_path(file) if file else None
    queries = _batch_input.load(source) if source else queries
    _batch_input.check(queries)
    targets = _batch_input.targets(ctx, queries, out_dir, output, source)
    turns = asyncio.Semaphore(1 if stop_on_error else _IN_PARALLEL)
    finished: list[QueryResult] = []

    async def one(query: BatchQuery) -> QueryResult:
        async with turns:
            if not overwrite and (old := _existing(targets[query.id])):
                item = QueryResult(query, "kept", files=old)
            elif stop_on_error and any(item.error for item in finished):
                item = QueryResult(query, "not_run")
            else:
                item = await _ask(ctx, query)
            finished.append(item)
            report(f"{len(finished)} of {len(queries)} queries")
            return item

    def write_all(items: Sequence[QueryResult]) -> tuple[QueryResult, ...]:
        system, time = ctx.config.name, datetime.now().astimezone()
        return tuple(
            _write(item, targets[item.query.id], system, time, overwrite=overwrite)
            for item in items
        )

    try:
        items = await gather(map(one, queries))
    except (LogonFailed, Unreachable) as error:
        stale = [query for query in queries if overwrite and _existing(targets[query.id])]
        failed = [QueryResult(query, "failed", error=AdtError(error.message)) for query in stale]
        written = await uninterrupted(asyncio.to_thread(write_all, failed))
        done = "its earlier files now hold this error" if stale else "no file was written"
        error.add_note(f"The batch was given up, and {done}.")
        if stuck := [item.query.id for item in written if not item.files]:
            error.add_note(f"The earlier files of {', '.join(stuck)} could not be replaced.")
        raise
    return QueryBatchResult(await uninterrupted(asyncio.to_thread(write_all, items)))


def _existing(paths: dict[str, Path]) -> tuple[Path, ...]:
    return tuple(
        path for path in paths.values() if path.exists() and not _evidence.holds_failure(path)
    )


async def _ask(ctx: ServiceContext, query: BatchQuery) -> QueryResult:
    try:
        if sql.is_name(query.sql):
            select, effect = sql.select_from(query.sql), table_reads.data_or_sql(ctx)
            ctx.executor.require(effect, "SAPQuery.preview", about=select.tables)
        else:
            select, effect = sql.parse(query.sql), Effect.SQL
        return QueryResult(query, "ok", await table_reads.read(ctx, select, query.max_rows, effect))
    except (LogonFailed, Unreachable):
        raise
    except AdtError as error:
        return QueryResult(query, "failed", error=error)


def _write(
    item: QueryResult, paths: dict[str, Path], system: str, time: datetime, *, overwrite: bool
) -> QueryResult:
    """Write an item's files. A failure's too, or an earlier run's would pass for its result."""
    if item.status == "kept":
        return item
    if not overwrite and (old := _existing(paths)):  # It appeared while the queries ran.
        return evolve(item, status="kept", files=old) if item.status == "ok" else item
    cause = item.error.message if item.error else "Not run, as an earlier query failed."
    result = _evidence.FailedQuery(item.query.sql, cause) if item.table is None else item.table
    try:
        for kind, path in paths.items():
            files.write_text(path, _WRITERS[kind](result, system, time))
    except StorageError as error:
        if item.error:
            error.add_note(f"The query had failed too: {cause}")
        return evolve(item, status="failed", error=error)
    return evolve(item, files=tuple(paths.values()))
