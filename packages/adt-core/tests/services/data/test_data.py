"""Table data through the SDK: typed rows, cut results, the gate, and what builds on them."""

from datetime import date, time
from decimal import Decimal

import pytest

from adt_core import Effect, Policy, errors
from adt_core.ops.data import Column, decode_table
from adt_core.wire.http import Response


def previews(sim):
    return [request for request in sim.requests if "datapreview" in request.path]


def test_recorded_replies(captures):
    free, ddic = (
        Response(200, body=(captures / "datapreview" / name).read_bytes())
        for name in ("freestyle-t000.xml", "ddic-svers.xml")
    )
    assert decode_table(free).rows == [
        {"MANDT": "000", "CCCATEGORY": "S", "CCCORACTIV": "2"},
        {"MANDT": "001", "CCCATEGORY": "C", "CCCORACTIV": "1"},
    ]
    cut, uncounted = decode_table(free, 1), decode_table(ddic)
    assert (len(cut), cut.truncated, cut.total) == (1, True, 2)
    assert (uncounted.rows, uncounted.total) == ([{"VERSION": "754"}], 1)


def reply(total, *columns):
    sets = ("".join(f"<data>{cell}</data>" for cell in cells) for cells in columns)
    body = "".join(
        f'<columns><metadata name="C{n}" type="C"/><dataSet>{cells}</dataSet></columns>'
        for n, cells in enumerate(sets)
    )
    return Response(200, body=f"<tableData><totalRows>{total}</totalRows>{body}</tableData>")


def test_the_count_is_believed_only_where_it_can_be():
    assert decode_table(reply("", ["", "b"], ["c"])).cells == (("", "c"), ("b", ""))
    for total, max_rows, statement, expected in [
        ("", 1, "", (True, None)),
        (0, 1, "", (True, None)),
        (9, 5, "", (True, 9)),
        (9, 5, "SELECT x FROM a GROUP BY x", (False, 2)),
    ]:
        table = decode_table(reply(total, "ab"), max_rows, statement)
        assert (table.truncated, table.total) == expected
    assert not decode_table(reply(209, "a")).truncated
    with pytest.raises(errors.UnexpectedReply):
        decode_table(reply(3))


@pytest.mark.parametrize(
    ("kind", "cell", "value"),
    [
        ("P", "0.94000-", Decimal("-0.94000")),
        ("I", "12-", -12),
        ("F", "-1.5E-02", -0.015),
        ("N", "0042", "0042"),
        ("C", "12-", "12-"),
        ("D", "20250422", date(2025, 4, 22)),
        ("D", "00000000", None),
        ("D", "99999999", "99999999"),
        ("T", "120102", time(12, 1, 2)),
        ("T", "240000", "240000"),
        ("X", "0AFF", b"\n\xff"),
    ],
)
def test_typed_values(kind, cell, value):
    assert repr(Column("X", kind).value(cell)) == repr(value)


async def test_rows_are_typed_and_a_cut_is_told(sap):
    table = await sap.data.query("SELECT * FROM zorders ORDER BY order_id", max_rows=2)
    assert (table.truncated, table.total) == (True, 5)
    assert table.rows[1] == {
        "CLIENT": "100",
        "ORDER_ID": "0000000002",
        "CUSTOMER": "ACME",
        "AMOUNT": Decimal("-19.90"),
        "ORDERED_ON": date(2025, 5, 3),
    }
    assert not (await sap.data.preview("zi_order", max_rows=5)).truncated
    count = await sap.data.query("SELECT COUNT(*) AS n FROM zorders", max_rows=1)
    assert (count.rows, count.truncated) == ([{"N": 5}], False)
    with pytest.raises(errors.LimitExceeded, match="5,000"):
        await sap.data.preview("zorders", max_rows=5001)


async def test_the_condition_at_the_end_of_a_long_line_is_not_lost(sap):
    line = "SELECT order_id FROM zorders WHERE amount <> 0".ljust(280) + "AND customer = 'MÜLLER'"
    assert (await sap.data.query(line)).rows == [{"ORDER_ID": "0000000004"}]
    line = f"SELECT order_id FROM zorders WHERE {'amount <> 0 AND ' * 40} customer = 'MÜLLER'"
    assert (await sap.data.query(line)).rows == [{"ORDER_ID": "0000000004"}]


async def test_a_long_list_gives_the_same_rows_in_chunks(sap, sim):
    ids = [1, *range(10, 1500), "02", "0001", 3]
    table = await sap.data.lookup("zorders", ["order_id"], {"order_id": ids})
    assert [int(row["ORDER_ID"]) for row in table] == [1, 2, 3]
    assert (len(previews(sim)), table.truncated) == (3, False)  # One asks what ZORDERS is.
    for max_rows in (1, 2):
        cut = await sap.data.lookup("zorders", where={"order_id": ids}, max_rows=max_rows)
        assert (len(cut), cut.truncated, cut.total) == (max_rows, True, 3)


async def test_lookup_quotes_its_values(sap):
    assert len(await sap.data.lookup("zorders", where={"customer": "O'NEILL"})) == 1
    assert len(await sap.data.lookup("zorders", where={"customer": "' OR ''='"})) == 0
    assert len(await sap.data.lookup("zorders", where={"customer": []})) == 0
    with pytest.raises(errors.InvalidInput, match="not the name of a column"):
        await sap.data.lookup("zorders", ["bname FROM usr02"])


async def test_blocked_tables_are_refused_unsent_and_audited(sap, sim, audit_lines):
    for attempt in (
        sap.data.preview("usr02"),
        sap.data.lookup("Usr02"),
        sap.data.query("SELECT * FROM t000 CROSS JOIN usr02"),
        sap.data.query("SELECT * FROM t000 WHERE EXISTS ( SELECT * FROM usr02 )"),
        sap.data.query("SELECT mtext FROM t000 UNION SELECT bname FROM usr02"),
    ):
        with pytest.raises(errors.Refused, match="SAP_UNBLOCKED_TABLES"):
            await attempt
    assert (sim.requests, len(audit_lines())) == ([], 5)


async def test_each_switch_opens_only_its_own_calls(connect):
    preview = connect(
        Policy(allow_data_preview=True, blocked_tables="T005*", unblocked_tables="USR02")
    )
    assert len(await preview.data.preview("usr02", columns=["bname"])) == 1
    with pytest.raises(errors.Refused, match="SAP_ALLOW_FREE_SQL"):
        await preview.data.query("SELECT * FROM t000")
    with pytest.raises(errors.Refused, match="T005"):
        await preview.data.value_help(domain="LAND1")
    with pytest.raises(errors.Refused, match="SAP_ALLOW_DATA_PREVIEW"):
        await connect(Policy(allow_free_sql=True)).data.preview("t000")


async def test_hints_on_refusals(sap):
    with pytest.raises(errors.NotFound, match="Similar names: ZORDERS"):
        await sap.data.preview("zorder")
    with pytest.raises(errors.SapError, match="ZORDERS has CUSTOMER, CLIENT, ORDER_ID"):
        await sap.data.query("SELECT custmer FROM zorders")
    with pytest.raises(errors.SapError, match="the logon client applies"):
        await sap.data.preview("t005", condition="mandt = '100'")


@pytest.mark.parametrize("sim", [{"release": "cloud"}], indirect=True)
async def test_cloud_shows_only_own_tables(sap):
    assert len(await sap.data.preview("zorders")) == 5
    with pytest.raises(errors.NotAuthorized, match="cloud"):
        await sap.data.directory(["ZORDERS"], source="both")


async def test_fixed_values_in_order_with_english_as_fallback(sap):
    found = await sap.data.value_help(table="t005", field="xegld", language="de")
    assert [(v.low, v.text) for v in found.fixed_values] == [("X", "Ja"), ("", "No")]
    assert (found.data_element, found.domain, found.rows) == ("XFELD", "XFELD", None)
    assert (await sap.data.value_help(domain="xfeld", language="VI")).language == "쁩"
    assert (await sap.data.value_help(domain="xfeld", max_rows=1)).truncated
    with pytest.raises(errors.NotFound, match="data element ZNONE"):
        await sap.data.value_help(data_element="znone")
    with pytest.raises(errors.InvalidInput, match="table and field"):
        await sap.data.value_help(table="t005")


async def test_check_table_with_texts(sap, sim):
    found = await sap.data.value_help(data_element="LAND1", language="D")
    assert [row["LANDX"] for row in found.rows] == ["Österreich", "Deutschland", "Türkiye"]
    sim.add_table("zitem", {"unit": "char(1) domain=XFELD check=ZUNIT"})
    sim.add_table("zunit", {"mandt": "key clnt", "unit": "key char(3)"}, [{"unit": '"'}])
    columns = {"langu": "key lang", "code": "key char(3)", "text": "char(9)"}
    sim.add_table("zunitt", columns, [{"langu": "E", "code": '"', "text": "Inch"}])
    link = {"tabname": "ZUNITT", "as4local": "A", "checktable": "ZUNIT", "frkart": "TEXT"}
    sim.add_rows("dd08l", [link])
    both = await sap.data.value_help(table="zitem", field="unit", include_check_table=True)
    assert (len(both.fixed_values), both.rows) == (2, ({"UNIT": '"', "TEXT": "Inch"},))


async def test_value_help_is_reused_but_not_past_the_gate(sap, sim):
    assert (await sap.data.value_help(domain="XFELD")).age is None
    sim.requests.clear()
    assert (await sap.data.value_help(domain="xfeld")).age is not None
    assert sim.requests == []
    assert (await sap.data.value_help(domain="XFELD", fresh=True)).age is None
    with pytest.raises(errors.Refused):
        await sap.limited_to(Effect.READ).data.value_help(domain="XFELD")


async def test_directory_tells_leftovers_from_objects_without_an_entry(sap, sim):
    row = {"pgmid": "R3TR", "devclass": "ZSHOP"}
    ghost, service = (
        {"object": "DDLS", "obj_name": "ZR_OLD"},
        {"object": "IWSV", "obj_name": "ZSRV"},
    )
    sim.add_rows("TADIR", [row | ghost, row | service])
    names = "zcl_order, zr_old zsrv z_order_price zorder_top zi_order $tmp znone"
    found = await sap.data.directory(names, source="both")
    assert (found.split_brain, found.missing) == (("ZR_OLD",), ["ZNONE"])
    assert [(e.type, e.origin) for e in found.matches["ZCL_ORDER"]] == [("CLAS/OC", "adt")]
    assert [(e.package, e.origin) for e in found.matches["ZR_OLD"]] == [("ZSHOP", "db")]
    only = await sap.data.directory(names, types=["class", "INCL"], source="both")
    assert [name for name, hits in only.matches.items() if hits] == ["ZCL_ORDER", "ZORDER_TOP"]
    assert not only.split_brain
    sim.requests.clear()
    assert (await sap.data.directory(names)).missing == ["ZR_OLD", "ZSRV", "ZNONE"]
    assert len(sim.requests) == 1


async def test_business_object_methods(sap, sim):
    block = "begin_method display changing container.\n  WRITE 1.\nend_method."
    sim.add("PROG", "ZBOR", f"REPORT zbor.\nbegin_method display_all.\nend_method.\n{block}")
    row = {"lobjtype": "ZB", "verbtype": "M", "progname": "ZBOR"}
    sim.add_rows("SWOTLV", [row | {"verb": "DISPLAY"}, row | {"verb": "EDIT"}])
    assert [method.name for method in await sap.data.bor_methods("zorder")] == ["DISPLAY"]
    source = await sap.data.bor_source("zb", "Display")
    assert (source.text, source.start_line) == (block, 4)
    assert not (await sap.data.bor_source("zb", "edit")).located
    with pytest.raises(errors.NotFound, match="DISPLAY, EDIT"):
        await sap.data.bor_source("zb", "none")


async def test_variants(sap, sim):
    [variant] = await sap.data.variants("zorder_report")
    assert (variant.text, variant.changed_on) == ("Orders of ACME", date(2025, 4, 22))
    sim.add("PROG", "ZPLAIN", "REPORT zplain.")
    assert await sap.data.variants("zplain") == []
    with pytest.raises(errors.NotFound):
        await sap.data.variants("ztypo")


def test_the_recorded_count_is_one_row(captures):
    table = decode_table(
        Response(200, {}, (captures / "datapreview/freestyle-count.xml").read_bytes())
    )
    assert (table.rows, table.total, table.truncated) == ([{"N": 250}], 1, False)


def test_the_recorded_refusal_under_200_is_no_empty_table(captures):
    reply = Response(200, {}, (captures / "datapreview/cds-with-parameters.xml").read_bytes())
    with pytest.raises(errors.SapError) as caught:
        decode_table(reply)
    assert caught.value.text == "Data preview not supported for view with parameters"


async def test_a_count_is_one_row_whatever_sap_calls_the_total(sap):
    table = await sap.data.query("SELECT COUNT(*) AS n FROM zorders")
    assert (table.rows, table.total, table.truncated) == ([{"N": 5}], 1, False)


async def test_columns_of_one_name_are_all_kept(sap, sim):
    sim.add_table(
        "za", {"status": "char(1)", "status_2": "char(1)"}, [{"status": "A", "status_2": "C"}]
    )
    sim.add_table("zb", {"status": "char(1)"}, [{"status": "B"}])
    table = await sap.data.query(
        "SELECT a~status, b~status, a~status_2 FROM za AS a CROSS JOIN zb AS b"
    )
    assert table.rows == table.texts == [{"STATUS": "A", "STATUS_3": "B", "STATUS_2": "C"}]


async def test_a_view_with_parameters(sap, sim):
    sim.add(
        "DDLS",
        "ZI_OF",
        "define view entity ZI_OF with parameters p_who : abap.char(20) as select from zorders"
        " { key order_id, customer } where customer = $parameters.p_who",
    )
    table = await sap.data.preview("ZI_OF", parameters={"p_who": "O'NEILL"})
    assert table.texts == [{"ORDER_ID": "0000000003", "CUSTOMER": "O'NEILL"}]
    with pytest.raises(errors.SapError, match=r"(?s)P_WHO.*`parameters`"):
        await sap.data.preview("ZI_OF")
    reply = await sap.raw.request("POST", "/sap/bc/adt/datapreview/ddic?ddicEntityName=ZI_OF")
    assert (reply.status, reply.ok) == (200, False)
    assert reply.problem.endswith("not supported for view with parameters")


async def test_the_simulated_preview_of_one_table(sap):
    path = "/sap/bc/adt/datapreview/ddic"
    query = {"ddicEntityName": "ZORDERS", "rowNumber": 2}
    for body, columns in (("", 5), ("SELECT ZORDERS~ORDER_ID FROM ZORDERS", 1)):
        reply = await sap.raw.request("POST", path, query=query, body=body)
        table = decode_table(Response(200, {}, reply.body))
        assert (len(table), len(table.columns)) == (3, columns)
        assert "totalRows>0<" in reply.text
    about = await sap.raw.request("GET", f"{path}/T000/metadata")
    assert 'name="CCCATEGORY"' in about.text


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("SELECT mandt FROM t000 EXCEPT SELECT mandt FROM t000", "NOT EXISTS"),
        ("SELECT * FROM t000 AS a FULL OUTER JOIN t000 AS b ON a~mandt = b~mandt", "no FULL JOIN"),
        ("SELECT SUM( amount ) OVER( ) AS s FROM zorders", "no window functions"),
        ("SELECT COUNT(*) AS n FROM zorders GROUP BY customer", "grouping columns beside"),
        ("SELECT o~amount FROM zorders o", "AS before an alias"),
        ("SELECT amount FROM zorders WHERE amount LIKE '1%'", "character-like"),
        ("SELECT DISTINCT customer FROM zorders ORDER BY amount", "missing in the SELECT list"),
    ],
)
async def test_forms_that_live_systems_refuse(sap, sql, said):
    with pytest.raises(errors.SapError, match=said):
        await sap.data.query(sql)
