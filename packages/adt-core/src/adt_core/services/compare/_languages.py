"""The texts that a package lacks in a language.

They are read from SAP's text tables, since ADT serves the original in place of a missing text.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._context.other_language import language_code
from adt_core._repository import packages
from adt_core._repository.language_keys import language_key, language_of
from adt_core._repository.table_reads import data_or_sql, lookup
from adt_core._util.progress import report
from adt_core.errors import LimitExceeded, SapError
from adt_core.objects.refs import object_name

if TYPE_CHECKING:
    from adt_core.client import Client

_OUT_OF_REACH = "text symbols, selection texts, headings, CDS labels, screens and long texts"


@frozen
class MissingText:
    """A text that exists in its object's original language, and not in the one asked for."""

    type: str
    name: str
    text: str
    """Which one, such as `description`, `shortLabel` or `message 001`."""
    original: str
    original_language: str


@frozen(kw_only=True)
class MissingTexts:
    """How far a package is translated."""

    language: str
    checked: int
    """How many original texts were looked at."""
    missing: tuple[MissingText, ...]
    not_checked: tuple[str, ...]
    """The kinds of text that no table holds, and the tables that could not be read."""


@frozen
class _TextTable:
    """Where the texts of a type are. `texts` names each column, and can quote the `entry`."""

    type: str
    table: str
    name: str
    language: str
    texts: Mapping[str, str]
    entry: str = ""
    """The column that tells the rows of one object apart."""


_DESCRIPTION = {"DDTEXT": "description"}
_LABELS = {
    "SCRTEXT_S": "shortLabel",
    "SCRTEXT_M": "mediumLabel",
    "SCRTEXT_L": "longLabel",
    "REPTEXT": "headingLabel",
}
_TABLES = (
    _TextTable("DOMA", "DD01T", "DOMNAME", "DDLANGUAGE", _DESCRIPTION),
    _TextTable("DOMA", "DD07T", "DOMNAME", "DDLANGUAGE", {"DDTEXT": "fixed value {}"}, "VALPOS"),
    _TextTable("DTEL", "DD04T", "ROLLNAME", "DDLANGUAGE", _DESCRIPTION | _LABELS),
    _TextTable("TABL", "DD02T", "TABNAME", "DDLANGUAGE", _DESCRIPTION),
    _TextTable("MSAG", "T100T", "ARBGB", "SPRSL", {"STEXT": "description"}),
    _TextTable("MSAG", "T100", "ARBGB", "SPRSL", {"TEXT": "message {}"}, "MSGNR"),
    _TextTable("PROG", "TRDIRT", "NAME", "SPRSL", {"TEXT": "description"}),
    _TextTable("CLAS", "SEOCLASSTX", "CLSNAME", "LANGU", {"DESCRIPT": "description"}),
    _TextTable("INTF", "SEOCLASSTX", "CLSNAME", "LANGU", {"DESCRIPT": "description"}),
    _TextTable("FUGR", "TLIBT", "AREA", "SPRAS", {"AREAT": "description"}),
    _TextTable("TRAN", "TSTCT", "TCODE", "SPRSL", {"TTEXT": "description"}),
)


async def languages(client: "Client", package: str, language: str) -> MissingTexts:
    """List the texts of a package and its subpackages that are not translated into a language.

    Args:
        client: A client that may read table data.
        package: In any letter case.
        language: A code such as `DE`.

    Returns:
        The active texts that lack a translation, and what could not be checked.

    Raises:
        NotFound: There is no such package.
        Refused: Neither table data nor SQL may be read.

    """
    ctx, code = client._ctx.workflow(), language_code(language)  # noqa: SLF001
    ctx.executor.require(data_or_sql(ctx), "SAPCompare.languages")
    key = await language_key(ctx, code)
    originals = await _original_languages(ctx, object_name(package))
    checked, missing, not_checked = 0, [], [_OUT_OF_REACH]
    for table in _TABLES:
        own = originals[table.type]
        try:
            rows = await _read(ctx, table, own, key)
        except SapError as error:
            not_checked.append(f"table {table.table}: {error.message}")
            continue
        for (name, entry, stored_in), row in sorted(rows.items()):
            translated = rows.get((name, entry, key), {})
            for column in filter(row.get, table.texts) if stored_in == own[name] else ():
                checked += 1
                if not translated.get(column):
                    which, origin = table.texts[column].format(entry), language_of(stored_in)
                    missing.append(MissingText(table.type, name, which, row[column], origin))
    missing.sort(key=lambda each: (each.type, each.name))
    return MissingTexts(
        language=code, checked=checked, missing=tuple(missing), not_checked=tuple(not_checked)
    )


async def _original_languages(ctx: ServiceContext, package: str) -> dict[str, dict[str, str]]:
    """The key of each object's original language, by type and name."""
    tree = await packages.whole_tree(ctx, package)
    found: dict[str, dict[str, str]] = defaultdict(dict)
    where = {
        "DEVCLASS": sorted({package, *(hit.package for hit in tree.objects)}),
        "PGMID": ["R3TR"],
        "OBJECT": sorted({table.type for table in _TABLES}),
    }
    for row in await _rows(ctx, "TADIR", ["OBJECT", "OBJ_NAME", "MASTERLANG"], where):
        found[row["OBJECT"]][row["OBJ_NAME"]] = row["MASTERLANG"]
    return found


async def _read(
    ctx: ServiceContext, table: _TextTable, originals: Mapping[str, str], key: str
) -> dict[tuple[str, str, str], dict[str, str]]:
    """The rows in the original languages and in `key`, by object, entry and language."""
    report(f"Reading {table.table}")
    columns = list(filter(None, (table.name, table.entry, table.language, *table.texts)))
    where = {table.name: list(originals), table.language: sorted({key, *originals.values()})}
    where |= {"AS4LOCAL": ["A"]} if table.table.startswith("DD") else {}
    rows = await _rows(ctx, table.table, columns, where)
    return {(row[table.name], row.get(table.entry, ""), row[table.language]): row for row in rows}


async def _rows(
    ctx: ServiceContext, table: str, columns: list[str], where: dict[str, list[str]]
) -> list[dict[str, str]]:
    """All rows. If they are too many for one query, the values of the first condition are split."""
    found = await lookup(ctx, table, columns, where, effect=data_or_sql(ctx))
    if not found.truncated:
        return found.texts
    column, values = next(iter(where.items()))
    if len(values) == 1:
        raise LimitExceeded(f"Table {table} has too many rows for {values[0]}.")
    halves = values[::2], values[1::2]
    return [x for half in halves for x in await _rows(ctx, table, columns, where | {column: half})]
