"""SearchSource says which types it left out, and takes several queries."""

import pytest


@pytest.fixture(autouse=True)
def _package(sim):
    sim.add("PROG", "ZA", "REPORT za.\nWRITE 1.\nWRITE 2.\nWRITE rare.\nrare( ).", "$P")
    sim.add("PROG", "ZB", "REPORT zb.\nWRITE 1.", "$P")
    sim.add("DDLS", "ZV", "define view entity ZV as select from t { key rare }", "$P")


async def test_skipped_types_are_counted_with_the_way_to_include_them(call):
    found = (await call("SearchSource", query="select from", packages=["$P"])).data
    assert (found["total_hits"], found["skipped"]["objects"]) == (0, 1)
    assert found["skipped"]["types"] == {"DDLS": 1}
    assert "object_types" in found["skipped"]["hint"]
    found = (
        await call("SearchSource", query="select from", packages=["$P"], object_types="*")
    ).data
    assert (found["total_hits"], "skipped" in found) == (1, False)


@pytest.mark.parametrize("regex", [False, True])
async def test_several_queries_share_a_pass_and_none_hides_another(call, sim, regex):
    given = {"packages": ["$P"], "regex": regex, "max_hits_per_object": 2, "max_objects": 1}
    given["queries"] = ["write", "rare", "nowhere"]
    first = (await call("SearchSource", **given)).data
    assert first["hits_by_query"] == {"write": 2, "rare": 2, "nowhere": 0}
    assert [hit["line"] for hit in first["results"][0]["hits"]] == [2, 3, 4, 5]
    assert first["results"][0]["capped"]
    sim.add("PROG", "Z0", "REPORT z0.", "$P")
    given |= {"start_at": first["next_start_at"], "max_objects": 9}
    rest = (await call("SearchSource", **given)).data
    assert [row["name"] for row in rest["results"]] == ["ZB"]


async def test_a_scan_needs_a_query(call):
    assert "no text to search for" in (await call("SearchSource", packages=["$P"])).text
