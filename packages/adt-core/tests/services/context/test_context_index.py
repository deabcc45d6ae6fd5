import asyncio
import sys

import pytest

from adt_core._util.progress import on_progress
from adt_core.errors import InvalidInput, LimitExceeded, NotFound
from adt_core.services.context import _store


def users(found):
    return {user.name: user.relation for user in found.users}


def program(sim, name, package="ZAPP"):
    sim.add("PROG", name, f"REPORT {name}.\nDATA x TYPE REF TO zif_order.", package)


@pytest.fixture
def index_file(tmp_path):
    return lambda: next((tmp_path / "home").rglob("usages-*.sqlite"))


@pytest.mark.parametrize("sim", [{}, {"release": "750"}], indirect=True)
async def test_the_index_answers_without_a_request_and_outlives_the_client(sim, sap, connect):
    steps = []
    with on_progress(steps.append):
        await sap.context.warmup("$tmp")
    assert any("Indexing" in step for step in steps)
    sim.requests.clear()
    found = await connect().context.usages("zif_order")
    assert users(found) == {"ZCL_ORDER": "IMPLEMENTS", "Z_ORDER_PRICE": "USES"}
    assert (found.index.packages, sim.requests) == (("$TMP",), [])


async def test_without_an_index_or_beyond_it_sap_answers(sim, sap, connect):
    assert (await sap.context.usages("ZIF_ORDER")).index is None
    await sap.context.warmup("$TMP")
    program(sim, "ZLATER")
    assert "ZLATER" not in users(await sap.context.usages("ZIF_ORDER"))
    assert "ZLATER" in users(await sap.context.usages("ZIF_ORDER", live=True))
    table = await sap.context.usages("ZORDERS")
    assert (table.index, "ZI_ORDER" in users(table)) == (None, True)
    assert (await connect(user="OTHER").context.cache_stats()).index is None
    with pytest.raises(NotFound):
        await sap.context.usages("ZIF_ORDRE")


async def test_a_refresh_transfers_only_what_changed(sim, sap):
    program(sim, "ZGONE", "$TMP")
    first = await sap.context.warmup("$TMP")
    sim.requests.clear()
    same = await sap.context.warmup()
    assert (same.indexed, same.unchanged) == (0, first.indexed)
    reads = [part for each in sim.requests for part in each.parts if "/source/" in part.path]
    assert {part.status for part in reads} == {304}

    sim.as_user("OTHER").delete("PROG", "ZGONE")
    main = sim.source("CLAS", "ZCL_ORDER")
    sim.add("CLAS", "ZCL_ORDER", main, includes={"macros": "CALL FUNCTION 'Z_ORDER_PRICE'."})
    changed = await sap.context.warmup()
    assert (changed.indexed, changed.removed) == (1, 1)
    assert users(await sap.context.usages("Z_ORDER_PRICE"))["ZCL_ORDER"] == "CALLS"
    assert list(users(await sap.context.usages("ZIF_ORDER"))) == ["ZCL_ORDER", "Z_ORDER_PRICE"]


async def test_masks_add_up_and_objects_move(sim, sap):
    program(sim, "ZP")
    assert (await sap.context.warmup("ZSH*")).packages == ("ZSHOP", "ZSHOP_STOCK")
    await sap.context.warmup("ZAPP")
    program(sim, "ZP", "ZSHOP_STOCK")
    await sap.context.warmup()
    found = await sap.context.usages("ZIF_ORDER")
    assert [user.package for user in found.users if user.name == "ZP"] == ["ZSHOP_STOCK"]
    assert found.index.packages == ("ZAPP", "ZSHOP", "ZSHOP_STOCK")


async def test_the_age_is_that_of_the_oldest_package(sap, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("adt_core.services.context._warmup.time.time", lambda: 1000.0)
        await sap.context.warmup("ZSHOP")
    await sap.context.warmup("$TMP")
    assert (await sap.context.usages("ZIF_ORDER")).index.age > 10**9
    await sap.context.warmup()
    assert (await sap.context.usages("ZIF_ORDER")).index.age < 10**6


async def test_an_unreadable_object_is_reported_and_keeps_its_entry(sim, sap):
    await sap.context.warmup("$TMP")
    sim.on("GET", "*/zcl_order/source/main", times=2).status(500, "Busy")
    assert [each.name for each in (await sap.context.warmup()).failed] == ["CLAS ZCL_ORDER"]
    found = await sap.context.usages("ZIF_ORDER")
    assert ("ZCL_ORDER" in users(found), found.index.unreadable) == (True, ("CLAS ZCL_ORDER",))
    await sap.context.warmup()
    assert (await sap.context.usages("ZIF_ORDER")).index.unreadable == ()


@pytest.mark.parametrize("damage", [lambda data: b"junk" * 999, lambda data: data[:5000]])
async def test_a_damaged_index_is_dropped_and_built_again(sap, index_file, damage):
    first = await sap.context.warmup("$TMP")
    index_file().write_bytes(damage(index_file().read_bytes()))
    found = await sap.context.usages("ZIF_ORDER")
    assert (found.index, "ZCL_ORDER" in users(found)) == (None, True)
    assert (await sap.context.warmup("$TMP")).indexed == first.indexed


async def test_the_size_is_bounded_and_the_old_index_stays(sim, sap, index_file, monkeypatch):
    await sap.context.warmup("$TMP")
    size = index_file().stat().st_size
    monkeypatch.setattr(_store, "MAX_BYTES", size)
    sim.add("PROG", "ZBIG", "\n".join(f"zcl_{n}=>a( )." for n in range(2000)), "ZAPP")
    with pytest.raises(LimitExceeded, match="limit"):
        await sap.context.warmup("ZAPP")
    assert index_file().stat().st_size == size
    assert (await sap.context.usages("ZIF_ORDER")).index.packages == ("$TMP",)


WRITER = """
import pathlib, sys
from adt_core.abap.dependencies import Dependency
from adt_core.services.context._store import IndexEntry, Store
store, package = Store(pathlib.Path(sys.argv[1])), sys.argv[2]
for n in range(40):
    uses = [Dependency("ZIF", ("INTF",))]
    entry = IndexEntry(type="PROG", name=f"{package}{n}", package=package, etags={}, uses=uses)
    store.save([entry], 1)
store.finish({package: None}, (), 1, 40)
"""


async def test_two_processes_write_at_once(tmp_path):
    start = (sys.executable, "-c", WRITER, tmp_path)
    writers = [await asyncio.create_subprocess_exec(*start, name) for name in "AB"]
    assert [await writer.wait() for writer in writers] == [0, 0]
    coverage, edges, _ = _store.Store(tmp_path).users("ZIF")
    assert (coverage.packages, len(edges)) == (("A", "B"), 80)


async def test_bad_requests(sap):
    with pytest.raises(InvalidInput, match="no usage index"):
        await sap.context.warmup()
    with pytest.raises(NotFound, match="ZNONE"):
        await sap.context.warmup("ZNONE*")


async def test_a_deleted_package_drops_out_with_its_subpackages(sim, sap):
    program(sim, "ZP", "ZSHOP_STOCK")
    await sap.context.warmup(["ZSHOP", "$TMP"])
    nothing = '<c:objectReferences xmlns:c="http://www.sap.com/adt/core"/>'
    sim.on("GET", "*/search", query={"query": "ZSHOP"}, times=2).status(200, nothing)
    assert (await sap.context.warmup()).removed == 3
    found = await sap.context.usages("ZIF_ORDER")
    assert (found.index.packages, "ZP" in users(found)) == (("$TMP",), False)


async def test_sap_and_the_index_give_the_same_relations(sim, sap):
    sub = "CLASS zcl_sub DEFINITION PUBLIC INHERITING FROM zcl_order. ENDCLASS."
    sim.add("CLAS", "ZCL_SUB", sub, includes={"macros": "CALL FUNCTION 'Z_ORDER_PRICE'."})
    sim.add("BDEF", "ZI_ORDER", "managed implementation in class zcl_order unique;")
    targets = ("ZIF_ORDER", "ZCL_ORDER", "Z_ORDER_PRICE")
    live = [(await sap.context.usages(name)).users for name in targets]
    await sap.context.warmup("$TMP")
    assert live == [(await sap.context.usages(name)).users for name in targets]
    relations = {user.relation for found in live for user in found}
    assert relations == {"IMPLEMENTS", "EXTENDS", "IMPLEMENTED_BY", "CALLS", "USES"}


async def test_an_implementer_that_the_list_lacks_is_found(sim, sap):
    empty = '<usageReferenceResult xmlns="http://www.sap.com/adt/ris/usageReferences"/>'
    sim.on("POST", "*/usageReferences").status(200, empty)
    assert users(await sap.context.usages("ZIF_ORDER")) == {"ZCL_ORDER": "IMPLEMENTS"}


async def test_a_relation_that_could_not_be_read_is_remarked_on(sim, sap):
    sim.on("GET", "*/zcl_order/source/main", times=2).status(500, "Busy")
    found = await sap.context.usages("ZIF_ORDER")
    assert users(found)["ZCL_ORDER"] == "USES"
    assert found.notes == ("These could not be read, so they show as USES: ZCL_ORDER.",)
