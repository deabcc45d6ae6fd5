"""SAPNavigate, as a model reads it."""

import json

import pytest

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}


@pytest.fixture
def navigate(call):
    async def ask(action, **arguments):
        reply = await call("SAPNavigate", action=action, **arguments)
        assert reply.ok, reply.text
        return reply.text if action == "cds_dependencies" else json.loads(reply.text)

    return ask


async def test_a_definition_leads_on_to_its_references(navigate):
    found = await navigate("definition", **ORDER, line="42", column="20")
    assert (found["line"], found["column"], found["text"]) == (12, 13, "METHODS total")
    users = await navigate("references", uri=found["uri"], objectType="FUGR/FF")
    assert users["references"][0]["lines"] == [
        {"line": 10, "snippet": "result = order->total( ) - order->discount( )."}
    ]


async def test_references_say_what_is_cut_and_what_is_reused(navigate):
    asked = {"type": "INTF", "name": "ZIF_ORDER", "maxResults": 1}
    found = await navigate("references", **asked)
    (row,) = found["references"]
    assert (found["total"], found["truncated"]) == (2, True)
    assert ([line["line"] for line in row["lines"]], row["moreLines"]) == ([4, 9, 13, 16, 19], [20])
    assert found["notes"] == ["1 of 3 places are shown: set objectType, or raise maxResults."]
    assert "Cached" in (await navigate("references", **asked))["notes"][-1]
    assert await navigate("references", **asked, force_refresh=True) == found


async def test_completion_keeps_the_blanks_of_the_source(navigate):
    source = "\nDATA order TYPE i.\nCLEAR "
    found = await navigate(
        "completion", type="PROG", name="ZORDER_REPORT", source=source, line=3, column=7
    )
    assert {"text": "ORDER"} in found["proposals"]


async def test_hierarchy(navigate):
    assert await navigate("hierarchy", name="ZCL_ORDER") == {
        "className": "ZCL_ORDER",
        "superclass": None,
        "interfaces": ["ZIF_ORDER"],
        "subclasses": [],
    }


async def test_a_view_that_recurs_is_unfolded_once(sim, navigate):
    sim.add(
        "DDLS", "ZV", "define view ZV as select from ZI_Order a join ZI_Order b on 1 = 1 { a.X }"
    )
    assert (await navigate("cds_dependencies", name="ZV")).splitlines() == [
        "ZV (CDS_VIEW)",
        "  FROM ZI_ORDER (CDS_VIEW_ENTITY)",
        "    FROM ZORDERS (TABLE)",
        "  INNER_JOIN ZI_ORDER (CDS_VIEW_ENTITY, see above)",
        "Tables: ZORDERS",
    ]


async def test_ends_that_are_no_tables_are_named(sim, navigate):
    def node(kind, entity, *children):
        entries = f'<entry key="TYPE">{kind}</entry><entry key="ENTITY_NAME">{entity}</entry>'
        return f"<elementInfo><properties>{entries}</properties>{''.join(children)}</elementInfo>"

    graph = node("CDS_VIEW", "ZV", node("CDS_TABLE_FUNCTION", "Z_Function"), node("", "ZEntity"))
    sim.on("GET", "*/graphdata").status(200, graph)
    text = await navigate("cds_dependencies", name="ZV")
    assert text.endswith("Tables: none\nSAP does not look into: ZENTITY, Z_FUNCTION")
