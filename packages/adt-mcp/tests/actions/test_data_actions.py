"""The tools that read table data."""

import json

from adt_core import Policy


async def test_rows_with_a_note_when_cut(call):
    sql = "SELECT order_id, amount FROM zorders ORDER BY amount"
    data = json.loads((await call("SAPQuery", sql=sql, maxRows="1")).text)
    assert data["rows"] == [{"ORDER_ID": "0000000002", "AMOUNT": "-19.90"}]
    assert (data["totalRows"], data["note"][:16]) == (5, "Only 1 of 5 rows")
    shown = await call(
        "SAPQuery", action="preview", name="zi_order", columns="customer", sqlFilter="orderid = 3"
    )
    assert shown.data == {"columns": ["CUSTOMER"], "rows": [{"CUSTOMER": "O'NEILL"}]}


async def test_cds_parameters_are_sent_as_literals(call, sim):
    sim.add("DDLS", "ZV", "define view entity ZV as select from zorders { key order_id }")
    await call("SAPQuery", action="preview", name="zv", parameters={"p_name": "a'b", "p_n": 2})
    assert sim.requests[-1].body == b"SELECT * FROM ZV( P_NAME = 'a''b', P_N = '2' )"


async def test_a_filter_is_no_way_to_free_sql(make_app, sim):
    app = make_app(Policy(allow_data_preview=True))
    given = {"type": "TABLE_CONTENTS", "name": "zorders"}
    refused = await app.call("SAPRead", given | {"sqlFilter": "EXISTS ( SELECT * FROM t000 )"})
    assert (refused.ok, sim.requests) == (False, [])
    assert len((await app.call("SAPRead", given | {"sqlFilter": "amount < 0"})).data["rows"]) == 1
    [query] = [tool for tool in app.tools() if tool["name"] == "SAPQuery"]
    assert query["inputSchema"]["properties"]["action"]["enum"] == ["preview", "value_help"]


async def test_tadir_needs_a_switch_and_the_search_does_not(make_app, sim):
    sim.add_rows("TADIR", [{"object": "CLAS", "obj_name": "ZCL_GONE", "delflag": "X"}])
    given = {"searchType": "tadir_lookup", "names": ["zcl_order"], "query": "ZCL_GONE"}
    plain = make_app(Policy())
    assert (await plain.call("SAPSearch", given)).data["missing"] == ["ZCL_GONE"]
    assert "SAP_ALLOW_DATA" in (await plain.call("SAPSearch", given | {"source": "db"})).text
    both = await make_app(Policy(allow_free_sql=True)).call("SAPSearch", given | {"source": "both"})
    data = json.loads(both.text)
    assert data["splitBrain"] == ["ZCL_GONE"]
    assert "still in a transport" in data["warnings"][0]
    assert [each["matches"][0]["_origin"] for each in data["lookups"]] == ["adt", "db"]


async def test_value_help_says_when_it_is_reused(call):
    first = await call("SAPQuery", action="value_help", dataElement="xfeld")
    assert first.data["fixedValues"] == [{"value": "X", "text": "Yes"}, {"value": "", "text": "No"}]
    assert "cached" in (await call("SAPQuery", action="value_help", dataElement="xfeld")).text


async def test_batch_summary(call):
    queries = [
        {"id": "a", "sql": "SELECT order_id FROM zorders", "max_rows": 2, "return_rows": 1},
        {"id": "b", "sql": "SELECT * FROM zorders LIMIT 1"},
    ]
    reply = await call("SAPQuery", action="batch", queries=json.dumps(queries))
    assert not reply.ok
    assert reply.text.split("\n")[:5] == [
        "1 ok, 1 failed",
        "[a] 2 of 5 rows, first 1 shown",
        "ORDER_ID",
        "0000000001",
        "[b] FAILED: The SQL cannot have LIMIT.",
    ]


async def test_business_objects_and_variants(call):
    assert (await call("SAPRead", type="SOBJ", name="zorder")).data[0]["method"] == "DISPLAY"
    whole = await call("SAPRead", type="SOBJ", name="zorder", method="display")
    assert "all of program ZORDER_REPORT" in whole.text
    [variant] = (await call("SAPRead", type="VARIANTS", name="zorder_report")).data
    assert (variant["variant"], variant["changedOn"]) == ("ACME", "2025-04-22")
