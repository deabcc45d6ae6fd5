"""Freestyle SQL in the simulator, through a client that does not work around its quirks."""

from xml.etree import ElementTree as ET

import pytest

ACCEPT = "application/xml, application/vnd.sap.adt.datapreview.table.v1+xml"


def ask(wire, sql, rows=100, accept=ACCEPT):
    headers = {"Content-Type": "text/plain", "Accept": accept}
    return wire.send("POST", f"datapreview/freestyle?rowNumber={rows}", sql, headers)


def columns(reply):
    sets = ET.fromstring(reply.text).iterfind(".//{*}dataSet")
    return [[cell.text or "" for cell in cells] for cells in sets]


async def test_the_reply_is_that_of_the_recording(wire, captures):
    def shape(text):
        return [(node.tag, node.attrib) for node in ET.fromstring(text).iter()]

    recorded = (captures / "datapreview" / "freestyle-t000.xml").read_text("utf-8")
    reply = await ask(wire, "SELECT MANDT, CCCATEGORY, CCCORACTIV FROM T000", 20)
    assert shape(reply.text) == shape(recorded)
    query = "{*}executedQueryString"
    assert ET.fromstring(reply.text).findtext(query) == ET.fromstring(recorded).findtext(query)


async def test_a_long_line_loses_its_end_without_a_word(wire):
    start, end = "SELECT order_id FROM zorders".ljust(255), "WHERE order_id = 2"
    assert len(columns(await ask(wire, start + end))[0]) == 5
    assert columns(await ask(wire, f"{start}\r\n{end}")) == [["0000000002"]]


async def test_signs_and_totals(wire):
    cut = await ask(wire, "SELECT amount FROM zorders ORDER BY amount", 2)
    assert (columns(cut), "totalRows>5<" in cut.text) == ([["19.90-", "0.00 "]], True)
    total = await ask(wire, "SELECT SUM( amount ) AS s, COUNT(*) AS n FROM zorders")
    assert (columns(total), "totalRows>0<" in total.text) == ([["1627.55 "], ["5 "]], True)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT FROM zorders FIELDS customer WHERE amount > '1000.5'", ["ACME"]),
        ("SELECT order_id FROM zorders WHERE ordered_on IS INITIAL", ["0000000005"]),
        ("SELECT customer FROM zi_order WHERE customer LIKE 'ac%'", []),
        ("SELECT pname FROM tfdir WHERE funcname EQ 'Z_ORDER_PRICE'", ["SAPLZORDER_API"]),
        ("SELECT devclass FROM tadir WHERE obj_name = '/ACME/CL_X'", ["/ACME/CORE"]),
        (
            (
                "SELECT t~landx FROM t005 AS c JOIN t005t AS t ON c~land1 = t~land1"
                " WHERE spras = 'D' AND xegld IS NOT INITIAL ORDER BY landx DESCENDING"
            ),
            ["Österreich", "Deutschland"],
        ),
    ],
)
async def test_dialect(wire, sql, expected):
    assert columns(await ask(wire, sql)) == [expected]


@pytest.mark.parametrize(
    ("sql", "text"),
    [
        ("SELECT * FROM nothing", ">022<"),
        ("SELECT nothing FROM t000", ">004<"),
        ("SELECT * FROM t000 LIMIT 1", "invalid here"),
        ("SELECT * FROM t000 ORDER BY mandt DESC", "Syntax error"),
        ("SELECT\r\n * FROM t000", "FROM clause"),
        ('SELECT * FROM t000 " all', "INTO"),
        ("DELETE FROM t000", "Only one SELECT"),
        ("SELECT * FROM t005 WHERE mandt = '100'", "client field"),
        ("SELECT * FROM t005 WHERE land1 IN ( 'DE', 'LONG' )", "not a valid value"),
    ],
)
async def test_refusals(wire, sql, text):
    reply = await ask(wire, sql)
    assert (reply.status, text in reply.text) == (400, True)


async def test_the_media_type_is_judged_after_the_statement(wire):
    assert (await ask(wire, "SELECT * FROM t000", accept="application/xml")).status == 406
    assert (await ask(wire, "SELECT * FROM none", accept="application/xml")).status == 400


async def test_added_tables_show_the_logon_client(wire):
    rows = [{"n": 1}, {"mandt": "200", "n": 2}]
    wire.sim.add_table("/ns/t", {"mandt": "key clnt", "n": "numc(2)"}, rows)
    assert columns(await ask(wire, "SELECT * FROM /ns/t")) == [["100"], ["01"]]
    with pytest.raises(ValueError, match="no column X"):
        wire.sim.add_rows("/ns/t", [{"x": 1}])
    with pytest.raises(ValueError, match="Types:"):
        wire.sim.add_table("t", {"x": "varchar"})
