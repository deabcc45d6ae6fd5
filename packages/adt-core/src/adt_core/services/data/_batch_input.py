"""The queries of a batch and their files, checked before anything is sent."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from attrs import fields_dict, frozen

from adt_core._context.base import ServiceContext
from adt_core._gate import files
from adt_core._util.windows_paths import UNUSABLE_NAME
from adt_core.errors import InvalidInput, LimitExceeded
from adt_core.ops.data import MAX_ROWS

MAX_QUERIES = 200

BatchOutput = Literal["table", "json", "both"]


@frozen
class BatchQuery:
    """One query of a batch. `id` tells it from the others."""

    id: str
    sql: str
    """A SELECT, or the name of a table or CDS entity."""
    max_rows: int = 5
    return_rows: int | None = None
    """How many rows a summary shows. By default all, or none if they go to a file."""
    out: str | None = None
    """The file for its result, under the batch's `out_dir`."""

    @property
    def shown(self) -> int:
        default = 0 if self.out else self.max_rows
        return default if self.return_rows is None else self.return_rows


def load(path: Path) -> list[BatchQuery]:
    """The queries of a file that holds `{"queries": [...]}`."""
    try:
        document = json.loads(files.read_text(path))
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is not valid JSON: {error}.") from None
    entries = document.get("queries") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        raise InvalidInput(f'{path} must hold {{"queries": [...]}}.')
    return [_query(entry, f"Query {n} in {path}") for n, entry in enumerate(entries, 1)]


def _query(entry: object, where: str) -> BatchQuery:
    known = fields_dict(BatchQuery)
    if not isinstance(entry, dict) or not {"id", "sql"} <= entry.keys():
        raise InvalidInput(f"{where} must be an object with id and sql.")
    given = {
        key: value for key, value in entry.items() if value is not None or key in {"id", "sql"}
    }
    if type(given["id"]) is int:
        given["id"] = str(given["id"])
    for key, value in given.items():
        if key not in known:
            raise InvalidInput(f"{where} has no field {key!r}. It takes: {', '.join(known)}.")
        wanted, label = (int, "a whole number") if key.endswith("rows") else (str, "text")
        if type(value) is not wanted:
            raise InvalidInput(f"{where}: {key} must be {label}.")
    return BatchQuery(**given)


def check(queries: Sequence[BatchQuery]) -> None:
    if not queries:
        raise InvalidInput("The batch has no queries.")
    if len(queries) > MAX_QUERIES:
        raise LimitExceeded(f"{len(queries)} queries are over the limit of {MAX_QUERIES}.")
    for label, count in Counter(query.id.strip() for query in queries).items():
        if count > 1 or not label or not label.isprintable():
            raise InvalidInput(
                f"Each query needs a one-line id of its own, which {label!r} is not."
            )
    for query in queries:
        if not 1 <= query.max_rows <= MAX_ROWS:
            raise LimitExceeded(f"Query {query.id}: max_rows is 1 to {MAX_ROWS:,}.")
        if not 0 <= query.shown <= query.max_rows:
            raise InvalidInput(f"Query {query.id}: return_rows is 0 to max_rows, {query.max_rows}.")


def targets(
    ctx: ServiceContext,
    queries: Sequence[BatchQuery],
    out_dir: str | Path | None,
    output: BatchOutput,
    source: Path | None,
) -> dict[str, dict[str, Path]]:
    """For each id, its file by format. No two are one file, on any kind of file system."""
    folder = ctx.local_path(out_dir) if out_dir else None
    found: dict[str, dict[str, Path]] = {}
    owners = {_folded(source): "the file of queries"} if source else {}
    for query in queries:
        found[query.id] = _files(ctx, query, folder, output) if query.out else {}
        for path in found[query.id].values():
            if owner := owners.get(_folded(path)):
                raise InvalidInput(f"Query {query.id} would write {path}, which is {owner}.")
            owners[_folded(path)] = f"a file of query {query.id} already"
    for label, paths in found.items():
        for path in paths.values():
            blocked = any(_folded(above) in owners or above.is_file() for above in path.parents)
            if blocked or path.is_dir():
                raise InvalidInput(f"Query {label}: {path} is a folder, or lies below a file.")
    return found


def _files(
    ctx: ServiceContext, query: BatchQuery, folder: Path | None, output: BatchOutput
) -> dict[str, Path]:
    if folder is None:
        raise InvalidInput(f"Query {query.id} has `out`, so the batch needs out_dir.")
    parts = [part for part in re.split(r"[/\\]", query.out or "") if part != "."]
    if not parts or any(not p or len(p) > 200 or UNUSABLE_NAME.search(p) for p in parts):
        raise InvalidInput(
            f"Query {query.id}: out must be a plain file name below out_dir, not {query.out!r}.",
            hint="It cannot be absolute, or have `..` or what Windows forbids in names.",
        )
    named = folder.joinpath(*parts)
    both = {"table": named, "json": named.with_suffix(".json")}
    paths = {
        k: ctx.local_path(p) for k, p in (both if output == "both" else {output: named}).items()
    }
    if not all(path.is_relative_to(folder) for path in paths.values()):
        raise InvalidInput(f"Query {query.id}: {query.out!r} leads out of out_dir through a link.")
    return paths


def _folded(path: Path) -> str:
    return unicodedata.normalize("NFC", str(path)).casefold()
