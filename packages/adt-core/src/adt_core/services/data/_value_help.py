"""The values that a field can take: its domain's fixed values, or the keys of its check table."""

from collections.abc import Mapping

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._context.recent import recent
from adt_core._repository.language_keys import ENGLISH, language_key
from adt_core._repository.table_reads import lookup
from adt_core.abap.sql import Where, sql_name
from adt_core.errors import InvalidInput, NotFound
from adt_core.ops.data import check_max_rows
from adt_core.wire.operation import Effect

_NAME_LENGTH = 30

Row = dict[str, str]


@frozen
class FixedValue:
    """One value, which may be empty, or the range from `low` to `high`."""

    low: str
    high: str
    text: str


@frozen(kw_only=True)
class ValueHelp:
    """The values that a field can take, and where in the dictionary they come from."""

    language: str
    """SAP's one-character key. A text that is missing in it is given in English."""
    data_element: str = ""
    domain: str = ""
    check_table: str = ""
    text_table: str = ""
    fixed_values: tuple[FixedValue, ...] = ()
    rows: tuple[Mapping[str, str], ...] | None = None
    """The check table's keys with their texts. None if it was not read."""
    truncated: bool = False
    age: float | None = None
    """Seconds since SAP said this, if the answer was reused."""


@frozen(kw_only=True)
class ValueHelpSubject:
    """What the help is for. Names that are not given are empty."""

    domain: str = ""
    data_element: str = ""
    table: str = ""
    field: str = ""

    @classmethod
    def of(cls, **given: str | None) -> "ValueHelpSubject":
        names = {key: sql_name(v, key.replace("_", " ")) for key, v in given.items() if v}
        if names.keys() not in ({"domain"}, {"data_element"}, {"table", "field"}):
            raise InvalidInput(
                "Value help is for one of: a domain, a data element, table and field."
            )
        if too_long := [name for name in names.values() if len(name) > _NAME_LENGTH]:
            raise InvalidInput(f"{too_long[0]} is longer than a name's {_NAME_LENGTH} characters.")
        return cls(**names)


async def value_help(
    ctx: ServiceContext,
    subject: ValueHelpSubject,
    *,
    language: str | None,
    both: bool,
    max_rows: int,
    fresh: bool,
) -> ValueHelp:
    check_max_rows(max_rows)
    ctx.executor.require(Effect.DATA)  # A reused answer does not pass the gate.

    async def ask() -> ValueHelp:
        found = await _origin(ctx, subject, await language_key(ctx, language))
        if found.domain:
            values = await _fixed_values(ctx, found)
            found = evolve(
                found, fixed_values=tuple(values[:max_rows]), truncated=len(values) > max_rows
            )
        if found.check_table and (both or not found.fixed_values):
            found = await _with_check_table(ctx, found, max_rows)
        return found

    key = ("value help", subject, language, both, max_rows)
    answer, age = await recent(ctx, key, ask, fresh=fresh)
    return evolve(answer, age=age)


async def _active(ctx: ServiceContext, table: str, columns: str, where: Where) -> list[Row]:
    return (await lookup(ctx, table, columns.split(), {**where, "AS4LOCAL": "A"})).texts


async def _one(ctx: ServiceContext, what: str, table: str, columns: str, where: Where) -> Row:
    for row in await _active(ctx, table, columns, where):
        return row
    raise NotFound(f"The dictionary has no active {what}.")


async def _origin(ctx: ServiceContext, subject: ValueHelpSubject, language: str) -> ValueHelp:
    """Follow the field to its data element and domain. Its own check table wins."""
    element, domain, check_table = subject.data_element, subject.domain, ""
    if subject.table:
        where = {"TABNAME": subject.table, "FIELDNAME": subject.field}
        what = f"field {subject.table}-{subject.field}"
        row = await _one(ctx, what, "DD03L", "ROLLNAME DOMNAME CHECKTABLE", where)
        element, domain, check_table = row["ROLLNAME"], row["DOMNAME"], row["CHECKTABLE"].strip("*")
    if element and not domain:
        rows = await _active(ctx, "DD04L", "DOMNAME", {"ROLLNAME": element})
        if not rows and not subject.table:
            raise NotFound(f"The dictionary has no active data element {element}.")
        domain = rows[0]["DOMNAME"] if rows else ""
    if domain and not check_table:
        row = await _one(ctx, f"domain {domain}", "DD01L", "ENTITYTAB", {"DOMNAME": domain})
        check_table = row["ENTITYTAB"]
    return ValueHelp(
        language=language, data_element=element, domain=domain, check_table=check_table
    )


async def _fixed_values(ctx: ServiceContext, found: ValueHelp) -> list[FixedValue]:
    values = await _active(ctx, "DD07L", "VALPOS DOMVALUE_L DOMVALUE_H", {"DOMNAME": found.domain})
    if not values:
        return []
    where: Where = {"DOMNAME": found.domain, "DDLANGUAGE": [found.language, ENGLISH]}
    rows = await _active(ctx, "DD07T", "VALPOS DDLANGUAGE DDTEXT", where)
    rows.sort(key=lambda row: row["DDLANGUAGE"] == found.language)
    texts = {row["VALPOS"]: row["DDTEXT"] for row in rows if row["DDTEXT"]}
    return [
        FixedValue(row["DOMVALUE_L"], row["DOMVALUE_H"], texts.get(row["VALPOS"], ""))
        for row in sorted(values, key=lambda row: row["VALPOS"])
    ]


async def _fields(ctx: ServiceContext, table: str) -> list[Row]:
    """In their order, without the client and the markers of includes."""
    columns = "FIELDNAME POSITION KEYFLAG DOMNAME DATATYPE"
    rows = await _active(ctx, "DD03L", columns, {"TABNAME": table})
    fields = [row for row in rows if not row["FIELDNAME"].startswith(".")]
    fields.sort(key=lambda row: row["POSITION"])
    has_client = len(fields) > 1 and fields[0]["DATATYPE"] == "CLNT" and fields[1]["KEYFLAG"]
    return fields[1:] if has_client else fields


async def _with_check_table(ctx: ServiceContext, found: ValueHelp, max_rows: int) -> ValueHelp:
    keys = [f["FIELDNAME"] for f in await _fields(ctx, found.check_table) if f["KEYFLAG"]]
    if not keys:
        raise NotFound(f"The dictionary has no key of the check table {found.check_table}.")
    entries = await lookup(ctx, found.check_table, keys, order_by=keys, max_rows=max_rows)
    where = {"CHECKTABLE": found.check_table, "FRKART": "TEXT"}
    text_table = min(
        (row["TABNAME"] for row in await _active(ctx, "DD08L", "TABNAME", where)), default=""
    )
    wanted = [tuple(row.values()) for row in entries.texts]
    texts = await _texts(ctx, text_table, keys, wanted, found.language) if text_table else {}
    rows = (row | texts.get(key, {}) for row, key in zip(entries.texts, wanted, strict=True))
    return evolve(
        found,
        text_table=text_table,
        rows=tuple(rows),
        truncated=found.truncated or entries.truncated,
    )


async def _texts(
    ctx: ServiceContext, table: str, keys: list[str], wanted: list[tuple[str, ...]], language: str
) -> dict[tuple[str, ...], Row]:
    """The text columns by key. The keys are not sent: some, like the unit `"`, cannot be."""
    fields = await _fields(ctx, table)
    key_fields = [f for f in fields if f["KEYFLAG"]]
    candidates = [
        f["FIELDNAME"] for f in key_fields if f["DOMNAME"] == "SPRAS" or f["DATATYPE"] == "LANG"
    ]
    column = min(candidates, key=lambda name: name in keys, default="")
    own_keys = [f["FIELDNAME"] for f in key_fields if f["FIELDNAME"] != column]
    joined = keys if set(keys) <= set(own_keys) else own_keys[: len(keys)]
    shown = [f["FIELDNAME"] for f in fields if not f["KEYFLAG"] and f["FIELDNAME"] not in keys]
    texts: dict[tuple[str, ...], Row] = {}
    for key in dict.fromkeys([language, ENGLISH]) if column and shown else ():
        if texts.keys() >= set(wanted):
            break
        rows = await lookup(ctx, table, [*joined, *shown], {column: key}, order_by=joined)
        for row in rows.texts:
            texts.setdefault(tuple(row[name] for name in joined), {n: row[n] for n in shown})
    return texts
