"""SearchSource, SAPSearch in source text, and SAPRead of a package."""

import json


async def test_search_source(call):
    reply = await call(
        "SearchSource", query="price = price", packages="$TMP", emit_no_hits="true", max_objects=2
    )
    answer = json.loads(reply.text)
    [group] = answer.pop("results")
    assert (group["name"], group["hits"][0]["name"]) == ("ZORDER_API", "Z_ORDER_PRICE")
    assert answer.pop("skipped")["types"] == {"DDLS": 1, "INTF": 1, "TABL": 1}
    assert answer == {
        "total_hits": 1,
        "scanned": 2,
        "total_targets": 4,
        "next_start_at": 2,
        "truncated": {"by_object_cap": False, "by_max_objects": True, "by_timeout": False},
        "no_hits": ["CLAS ZCL_ORDER"],
        "notes": ["Go on with start_at=2."],
    }


async def test_a_search_that_could_read_nothing_fails(sim, call):
    sim.on("GET", "*/oo/classes/*", times=None).status(403, "No authorization")
    scan = await call("SearchSource", query="x", packages=["ZSHOP"])
    text = await call("SAPSearch", searchType="source_code", query="x", packageName="ZSHOP")
    for reply in (scan, text):
        assert not reply.ok
        assert "CLAS ZCL_SHOP_STOCK: No authorization" in reply.text


async def test_source_code(call):
    reply = await call(
        "SAPSearch",
        searchType="source_code",
        query="select *",
        packageName="$TMP",
        objectType="PROG",
    )
    match = {"line": 10, "snippet": "SELECT * FROM zorders"}
    assert reply.data == [{"objectType": "PROG", "objectName": "ZORDER_REPORT", "matches": [match]}]
    assert "From a scan of 2 of 2 objects" in reply.remark


async def test_released_apis(call):
    assert "USE_IN_KEY_USER_APPS" in (await call("SAPSearch", searchType="released_apis")).text


async def test_reused_answers_say_so(call):
    for tool, given in [
        ("SAPSearch", {"query": "Z*"}),
        ("SAPRead", {"type": "devc/k", "name": "ZSHOP"}),
    ]:
        replies = [await call(tool, **given, force_refresh=fresh) for fresh in (False, False, True)]
        assert ["cached" in each.text + each.remark for each in replies] == [False, True, False]


async def test_long_listings_keep_their_counts(sim, call):
    sim.add_package("ZBIG", "ZTOP")
    for number in range(501):
        sim.add("PROG", f"Z{number}", package="ZBIG")

    async def read(name, **given):
        return (await call("SAPRead", type="package", name=name, **given)).data

    cut = await read("ZBIG")
    assert (len(cut["entries"]), cut["truncated"], cut["counts"]) == (500, True, {"PROG/P": 501})
    assert len((await read("ZBIG", full=True))["entries"]) == 501
    assert len((await read("ZBIG", maxResults=3))["entries"]) == 3
    tree = await read("ZTOP", recursive=True)
    assert tree["totals"] == {"PROG/P": 501}
    assert tree["packages"][1] == {"name": "ZBIG", "parent": "ZTOP", "counts": {"PROG/P": 501}}
    assert len((await read("ZTOP", prefix="ZB", full=True))["packages"][1]["entries"]) == 501
    assert (await read("ZTOP", recursive=True, maxPackages=1))["truncated"]


async def test_package_source(sim, call):
    given = {"type": "DEVC", "name": "ZSHOP", "format": "source", "recursive": True}
    first = await call("SAPRead", **given, maxResults=1)
    assert first.text == (
        "[1 of 2 objects with source; active versions. Go on with startAt=1.]\n"
        f"=== CLAS ZCL_SHOP_PRICING ===\n{sim.source('CLAS', 'ZCL_SHOP_PRICING')}"
    )
    sim.on("GET", "*/zcl_shop_stock/source/main", times=2).status(403, "No authorization")
    rest = await call("SAPRead", **given, startAt=1)
    assert not rest.ok
    assert "[NOT READ: CLAS ZCL_SHOP_STOCK: No authorization" in rest.text


async def test_a_transport_or_named_objects_are_searched_in_either_letter_case(server, sim):
    for kind, name in [("PROG", "ZA"), ("INTF", "ZIF_A"), ("PROG", "ZOUT"), ("FUGR", "ZG")]:
        sim.add(kind, name, "Needle.\nNEEDLE x.", "ZSHOP")
    sim.add("FUNC", "Z_F", "needle.", "ZSHOP", group="ZG")
    number = sim.add_transport("T", objects=[("PROG", "ZA"), ("INTF", "ZIF_A"), ("FUGR", "ZG")])

    async def hits(query="needle", **more):
        reply = await server.call("SearchSource", query=query, **more)
        assert reply.ok, reply.text
        return {row["name"]: len(row["hits"]) for row in json.loads(reply.text)["results"]}

    assert await hits(transport=number.lower()) == {"ZA": 2, "ZIF_A": 2, "ZG": 3}
    assert await hits(transport=number, object_types=["FUNC"]) == {"ZG": 1}
    assert await hits(transport=number, start_at=1, max_objects=1) == {"ZIF_A": 2}
    assert await hits(objects=["intf:zif_a", "FUNC:Z_F"]) == {"ZIF_A": 2, "Z_F": 1}
    exact = {"objects": ["PROG:ZA"], "case_sensitive": True}
    assert await hits(**exact) == {}
    assert await hits("N.EDLE", regex=True, **exact) == {"ZA": 1}
    assert await hits("NEEDLE", exclude=["X"], **exact) == {"ZA": 1}
    for wrong, cause in [
        ({}, "packages, transport or objects"),
        ({"packages": ["ZSHOP"], "transport": number}, "only one of"),
        ({"objects": ["ZA"]}, "TYPE:NAME"),
        ({"objects": ["DOMA:ZD"]}, "no source text"),
        ({"objects": ["PROG:ZNONE"]}, "ZNONE"),
    ]:
        reply = await server.call("SearchSource", query="x", **wrong)
        assert (reply.ok, cause in reply.text) == (False, True), reply.text
