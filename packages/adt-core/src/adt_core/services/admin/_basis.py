"""Notes, enqueue locks, jobs and spool. What ADT lacks is answered as unavailable."""

import re

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.table_reads import data_or_sql, lookup
from adt_core._write.review import confirm
from adt_core.errors import (
    AdtError,
    InvalidInput,
    NotAuthorized,
    NotFound,
    OutcomeUnknown,
    Refused,
    Unsupported,
)
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops.features import start_job
from adt_core.ops.metadata import read_info
from adt_core.wire.operation import Effect

_IMPLEMENTATION = {
    "E": "completely implemented",
    "U": "incompletely implemented",
    "V": "an earlier version is implemented",
    "N": "can be implemented",
    "O": "obsolete",
    "-": "cannot be implemented",
    "": "undetermined",
}
_PROCESSING = {"N": "new", "I": "in process", "A": "finished", "R": "not relevant"}


@frozen
class Unavailable:
    """The answer where ADT cannot do something, and `transaction` can. Nothing was changed."""

    reason: str
    transaction: str


@frozen
class NoteStatus:
    """What SNOTE knows of a note. One that was not `downloaded` may still apply."""

    note: str
    downloaded: bool
    implementation: str = ""
    processing: str = ""


@frozen
class SpoolHeader:
    """The filled columns of a spool request's row in TSP01. Its content cannot be read."""

    id: str
    columns: dict[str, str]


@frozen
class StartedJob:
    """A job whose start SAP accepted. Only SM37 tells its name and its outcome."""

    program: str


def number(text: str | int, of: str) -> str:
    if not re.fullmatch(r"[0-9]{1,10}", digits := str(text).strip()):
        raise InvalidInput(f"{text!r} is not the number of a {of}: that is up to 10 digits.")
    return str(int(digits))


async def note_status(ctx: ServiceContext, note: str) -> NoteStatus | Unavailable:
    rows = await _rows(ctx, "CWBNTCUST", "NUMM", note.zfill(10), "SNOTE")
    if isinstance(rows, Unavailable):
        return rows
    if not rows:
        return NoteStatus(note, downloaded=False)
    state, step = (rows[0].get(column, "?").strip() for column in ("PRSTATUS", "NTSTATUS"))
    return NoteStatus(
        note,
        downloaded=True,
        implementation=_IMPLEMENTATION.get(state, f"unknown code {state}"),
        processing=_PROCESSING.get(step, step and f"unknown code {step}"),
    )


async def spool(ctx: ServiceContext, id: str) -> SpoolHeader | Unavailable:
    rows = await _rows(ctx, "TSP01", "RQIDENT", int(id), "SP01")
    if isinstance(rows, Unavailable):
        return rows
    if not rows:
        raise NotFound(f"There is no spool request {id}.", hint="Transaction SP01 lists them.")
    return SpoolHeader(id, {name: value for name, value in rows[0].items() if value.strip()})


async def _rows(
    ctx: ServiceContext, table: str, column: str, value: str | int, transaction: str
) -> list[dict[str, str]] | Unavailable:
    try:
        found = await lookup(ctx, table, (), {column: value}, max_rows=1, effect=data_or_sql(ctx))
    except (NotAuthorized, NotFound, Refused, Unsupported) as error:
        return Unavailable(f"Only table {table} tells this. {error.message}", transaction)
    return found.texts


async def schedule_job(
    ctx: ServiceContext, program: str, variant: str | None, start_at: str | None
) -> StartedJob | Unavailable:
    ref = ObjectRef(types.PROGRAM, program)
    ctx.executor.require(Effect.EXECUTE)
    if variant or start_at:
        reason = "ADT starts a job only at once, and would ignore a variant. Nothing was started."
        return Unavailable(reason, "SM36")
    await ctx.executor.run(read_info(ref))
    details = "As a background job, at once, with its default selections."
    await confirm(ctx, "run", str(ref), details, destructive=False)
    try:
        await ctx.executor.run(start_job(ref))
    except (NotFound, Unsupported) as error:
        return Unavailable(f"Nothing was started: {error.message}", "SM36")
    except AdtError as error:
        if error.leaves_doubt:
            raise OutcomeUnknown(
                f"{error.message} The job may have started.",
                hint="Look in SM37 before you start it again.",
            ) from error
        raise
    return StartedJob(ref.name)
