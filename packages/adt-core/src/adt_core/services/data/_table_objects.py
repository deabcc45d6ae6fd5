"""Things that ADT has no resource for, and that are read from their tables."""

import re
from datetime import date

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.language_keys import ENGLISH, language_key
from adt_core._repository.table_reads import lookup
from adt_core.errors import InvalidInput, LimitExceeded, NotFound
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import MAIN
from adt_core.ops.data import MAX_ROWS, Table
from adt_core.ops.metadata import read_info
from adt_core.ops.source import read_text


@frozen
class BorMethod:
    """A method of a business object type, and where it is implemented."""

    name: str
    program: str
    form: str
    description: str


@frozen
class BorSource:
    """A method's `text` from `start_line` on, or the whole program if it was not `located`."""

    method: BorMethod
    text: str
    start_line: int
    located: bool


@frozen(kw_only=True)
class ReportVariant:
    """A saved selection of a report. Its values lie in a cluster, which SQL cannot read."""

    name: str
    text: str
    protected: bool
    changed_by: str
    changed_on: date | None


async def bor_methods(ctx: ServiceContext, name: str) -> list[BorMethod]:
    name = _name(name, 10, "business object type")
    rows = _whole(await lookup(ctx, "SWOTLV", where={"LOBJTYPE": name})).texts
    if not rows:
        raise NotFound(f"There is no business object type {name}.", hint="SWO1 lists them.")
    methods = [
        BorMethod(*(row.get(column, "") for column in ("VERB", "PROGNAME", "FORMNAME", "DESCRIPT")))
        for row in rows
        if row.get("VERBTYPE", "M") == "M"
    ]
    return sorted(methods, key=lambda method: method.name)


async def bor_source(ctx: ServiceContext, name: str, method: str) -> BorSource:
    methods = await bor_methods(ctx, name)
    found = next((each for each in methods if each.name.upper() == method.strip().upper()), None)
    if found is None:
        listed = ", ".join(each.name for each in methods) or "none"
        raise NotFound(f"{name.upper()} has no method {method}.", hint=f"Its methods: {listed}.")
    if not found.program:
        raise NotFound(f"SAP names no program for {found.name}.", hint="Look at it in SWO1.")
    stored = await ctx.executor.run(read_text(ObjectRef("PROG", found.program), MAIN, "active"))
    names = "|".join(re.escape(each) for each in (found.form, found.name) if each)
    block = re.search(
        rf"^[ \t]*(?:BEGIN_METHOD|FORM)\s+(?:{names})[\s.].*?^[ \t]*(?:END_METHOD|ENDFORM)\b[^\n]*",
        stored.text,
        re.IGNORECASE | re.MULTILINE | re.DOTALL,
    )
    if block is None:
        return BorSource(found, stored.text, 1, located=False)
    return BorSource(found, block[0], stored.text.count("\n", 0, block.start()) + 1, located=True)


async def variants(ctx: ServiceContext, program: str) -> list[ReportVariant]:
    report = _name(program, 40, "program")
    rows = _whole(await lookup(ctx, "VARID", where={"REPORT": report}))
    if not rows:
        await ctx.executor.run(read_info(ObjectRef("PROG", report)))  # A typo is not "none".
        return []
    language = await language_key(ctx)
    texts = (await lookup(ctx, "VARIT", ["LANGU", "VARIANT", "VTEXT"], {"REPORT": report})).texts
    texts.sort(key=lambda row: (row["LANGU"] == language, row["LANGU"] == ENGLISH))
    best = {row["VARIANT"]: row["VTEXT"] for row in texts}
    found = []
    for row in rows:
        day = row.get("AEDAT") or row.get("EDAT")
        found.append(
            ReportVariant(
                name=str(row["VARIANT"]),
                text=best.get(str(row["VARIANT"]), ""),
                protected=row.get("PROTECTED") == "X",
                changed_by=str(row.get("AENAME") or row.get("ENAME") or ""),
                changed_on=day if isinstance(day, date) else None,
            )
        )
    return sorted(found, key=lambda variant: variant.name)


def _name(name: str, length: int, what: str) -> str:
    """The checked name. SAP refuses a literal that is too long, in words that do not say so."""
    if len(checked := object_name(name)) > length:
        raise InvalidInput(f"The name of a {what} has at most {length} characters: {checked}.")
    return checked


def _whole(table: Table) -> Table:
    """The table, unless rows were cut off."""
    if table.truncated:
        raise LimitExceeded(f"There are more entries than the limit of {MAX_ROWS:,} rows.")
    return table
