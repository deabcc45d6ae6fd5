"""Listing packages, and reusing recent answers."""

import pytest

from adt_core import ObjectRef, Response, errors
from adt_core._context import recent
from adt_core._repository import packages
from adt_core.ops import tree

NODES = "*/nodestructure"
RELEASES = pytest.mark.parametrize("sim", [{}, {"release": "750"}], indirect=True)


def names(items):
    return [item.name for item in items]


def test_a_recorded_node_structure(captures):
    body = (captures / "search" / "nodestructure-subpackages.xml").read_bytes()
    nodes = tree.decode_nodes(Response(200, body=body))
    assert len(nodes.rows) == body.count(b"<OBJECT_NAME>")
    assert nodes.rows[0].ref == ObjectRef("DEVC", "SABP_UNIT_CORE")
    assert nodes.closed == ("000002",)


async def test_contents(sap):
    package = await sap.packages.contents("zshop")
    [hit] = package.objects
    assert (hit.ref, hit.package) == (ObjectRef("CLAS", "ZCL_SHOP_PRICING"), "ZSHOP")
    assert (hit.description, package.subpackages) == ("Shop prices", ("ZSHOP_STOCK",))


@RELEASES
async def test_an_empty_package_is_told_from_a_missing_one(sim, sap):
    sim.add_package("ZEMPTY")
    assert (await sap.packages.contents("ZEMPTY")).objects == ()
    with pytest.raises(errors.NotFound, match="no package ZEMPT\\."):
        await sap.packages.walk(["ZSHOP", "ZEMPT"])


async def test_a_system_that_wants_node_keys_gives_the_same(sim, sap):
    expected = await sap.packages.walk(["$TMP", "ZSHOP"])
    sim.on("POST", NODES, query={"parent_name": "ZSHOP"}).status(400, "Body missing")
    sim.on("POST", NODES, query={"parent_name": "$TMP"}).status(415, "No content type")
    assert await sap.packages.walk(["$TMP", "ZSHOP"], fresh=True) == expected


async def test_a_walk_takes_one_request_per_level(sim, sap):
    for name, parent in [("ZA", "Z"), ("YB", "Z"), ("ZA1", "ZA"), ("ZB1", "YB")]:
        sim.add_package(name, parent)
    await sap.search.objects("Z")
    sim.requests.clear()
    found = await sap.packages.walk("Z")
    assert (names(found.packages), len(sim.requests)) == (["Z", "YB", "ZA", "ZB1", "ZA1"], 3)
    assert names((await sap.packages.walk("Z", prefix="z")).packages) == ["Z", "ZA", "ZA1"]
    assert len((await sap.packages.walk(["ZA", "Z", "za"])).packages) == 5
    assert names((await sap.packages.walk("Z", recursive=False)).packages) == ["Z"]
    for limit in range(1, 6):
        cut = await sap.packages.walk("Z", max_packages=limit)
        assert (len(cut.packages), cut.truncated) == (limit, limit < 5)


async def test_a_subpackage_that_cannot_be_listed_fails_the_walk(sim, sap):
    sim.on("POST", NODES, query={"parent_name": "ZSHOP_STOCK"}).status(403, "No")
    with pytest.raises(errors.NotAuthorized, match="ZSHOP_STOCK"):
        await sap.packages.walk("ZSHOP")


@RELEASES
async def test_group_members(sap):
    link = sap._ctx  # noqa: SLF001
    found = await packages.group_members(link, ObjectRef("FUGR", "ZORDER_API"))
    assert names(found) == ["Z_ORDER_PRICE", "LZORDER_APITOP"]
    with pytest.raises(errors.NotFound):
        await packages.group_members(link, ObjectRef("FUGR", "ZNONE"))


async def test_sources_come_in_batches_and_in_portions(sim, sap):
    whole = await sap.packages.sources("$TMP")
    assert len(sim.requests) <= 4
    assert all(
        u.text == sim.source(u.ref.type.code, u.ref.name, include=u.part) for u in whole.units
    )
    labels = {unit.ref.label(unit.part) for unit in whole.units}
    assert {"CLAS ZCL_ORDER (testclasses)", "FUNC Z_ORDER_PRICE", "DDLS ZI_ORDER"} <= labels
    assert "CLAS ZCL_ORDER (macros)" not in labels
    first = await sap.packages.sources("$TMP", limit=2)
    rest = await sap.packages.sources("$TMP", start_at=first.next_start_at)
    assert (first.units + rest.units, rest.next_start_at) == (whole.units, None)


ASKS = pytest.mark.parametrize(
    "ask",
    [
        lambda sap, **options: sap.search.objects("Z*", **options),
        lambda sap, **options: sap.packages.contents("$TMP", **options),
        lambda sap, **options: sap.packages.walk("$TMP", **options),
    ],
)


@ASKS
async def test_an_answer_is_reused_until_it_is_old_or_outdated(sim, sap, ask, monkeypatch):
    now = [0]
    monkeypatch.setattr(recent, "monotonic", lambda: now[0])
    assert (await ask(sap)).age is None
    now[0], sent = 59, len(sim.requests)
    assert ((await ask(sap)).age, len(sim.requests)) == (59, sent)
    now[0] = 60
    assert (await ask(sap)).age is None
    assert (await ask(sap, fresh=True)).age is None
    await sap.objects.delete("PROG", "ZORDER_REPORT")
    assert "ZORDER_REPORT" not in repr(await ask(sap))


async def test_reuse_can_be_switched_off(connect):
    sap = connect(cache_ttl=0)
    await sap.search.objects("Z*")
    assert (await sap.search.objects("Z*")).age is None


async def test_an_answer_that_a_change_overtook_is_not_kept(sim, sap):
    sim.on("POST", NODES).call(lambda: sap.objects.delete("PROG", "ZORDER_REPORT"))
    await sap.packages.walk("$TMP")
    assert (await sap.packages.walk("$TMP")).age is None


async def test_reading_on_skips_nothing_when_an_earlier_object_is_gone(connect, sim):
    sim.add_package("ZP")
    for name in ("ZA", "ZB", "ZC"):
        sim.add("PROG", name, f"REPORT {name}.", "ZP")
    first = await connect().packages.sources("ZP", limit=1)
    await connect().objects.delete("PROG", "ZA")
    rest = await connect().packages.sources("ZP", start_at=first.next_start_at)
    assert [unit.ref.name for unit in rest.units] == ["ZB", "ZC"]
