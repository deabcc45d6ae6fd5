"""Freestyle SQL. It reads only the dictionary, and only where the configuration permits data."""

from adt_core import Effect, errors
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Skipped, Trial, expect, refused, unique_name


async def _readable(trial: Trial) -> bool:
    """False where SAP refuses its own tables, which a cloud system must."""
    if not trial.executor.allows(Effect.DATA):
        raise Skipped("It needs a configured system with SAP_ALLOW_DATA_PREVIEW.")
    if "SAP_CLOUD" not in {component.name for component in await trial.sap.system.components()}:
        return True
    with refused(errors.NotAuthorized, "A cloud system showed TADIR."):
        await trial.sap.data.preview("TADIR", max_rows=1)
    return False


@case("Rows are cut at the limit, and that is told", optional=True)
async def cut_rows(trial: Trial) -> None:
    if await _readable(trial):
        table = await trial.sap.data.lookup(
            "DD03L", ["FIELDNAME"], {"TABNAME": "TADIR"}, max_rows=2
        )
        expect(len(table) == 2 and table.truncated, f"A limit of 2 gave {table}.")


@case("The end of a long statement counts", optional=True)
async def long_statement(trial: Trial) -> None:
    if await _readable(trial):
        tables = [*(unique_name() for _ in range(40)), "TADIR"]
        where = {"TABNAME": tables, "FIELDNAME": ["OBJ_NAME"], "AS4LOCAL": ["A"]}
        table = await trial.sap.data.lookup("DD03L", ["LENG"], where)
        expect(table.rows == [{"LENG": "000040"}], f"It gave {table.rows}.")


@case("An unknown table is told by its message key", optional=True)
async def unknown_table(trial: Trial) -> None:
    if await _readable(trial):
        with refused(errors.NotFound, "A table that does not exist had rows."):
            await trial.sap.data.preview(unique_name())


@case("T000 tells the role of this client", optional=True)
async def client_role(trial: Trial) -> None:
    if await _readable(trial):
        table = await trial.sap.data.lookup("T000", ["MANDT", "CCCATEGORY"])
        clients = [row["MANDT"] for row in table.texts]
        expect(trial.sap.config.client in clients, f"It lists only {clients}.")


@case("The dictionary tells a table from a view", optional=True)
async def dictionary(trial: Trial) -> None:
    if await _readable(trial):
        table = await trial.sap.data.lookup("DD02L", where={"TABNAME": "T000", "AS4LOCAL": "A"})
        classes = [row["TABCLASS"] for row in table.texts]
        expect(classes == ["TRANSP"], f"The class of T000 is {classes}.")
        await trial.sap.data.lookup("DD26S", ["VIEWNAME", "TABNAME"], {"AS4LOCAL": "A"}, max_rows=1)
        await trial.sap.data.lookup(
            "DDLDEPENDENCY", ["OBJECTNAME", "DDLNAME"], {"OBJECTTYPE": "VIEW"}, max_rows=1
        )


@case("Two columns of one name both arrive, and a count is one row", optional=True)
async def columns_and_count(trial: Trial) -> None:
    if await _readable(trial):
        if not trial.executor.allows(Effect.SQL):
            raise Skipped("It needs a configured system with SAP_ALLOW_FREE_SQL.")
        pair = await trial.sap.data.query(
            "SELECT a~mandt, b~mandt FROM t000 AS a INNER JOIN t000 AS b ON a~mandt = b~mandt"
        )
        expect(len(pair.rows[0]) == 2, f"It gave {pair.rows[0]}.")
        count = await trial.sap.data.query("SELECT COUNT(*) AS n FROM t000")
        expect((len(count), count.truncated) == (1, False), f"It gave {count}.")
