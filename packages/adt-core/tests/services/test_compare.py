import asyncio

import pytest

import adt_core
from adt_core.errors import InvalidInput, NotFound
from adt_core.services.compare import _service
from adt_testkit import Simulator


@pytest.fixture
async def qas(request):
    async with Simulator(sid="QAS", **getattr(request, "param", {})) as simulator:
        yield simulator


@pytest.fixture
async def pair(connect, qas):
    config = adt_core.SystemConfig(name="QAS", url=qas.url, user=qas.user, password=qas.password)
    async with adt_core.connect(config) as other:
        yield connect(name="DEV"), other


def statuses(found):
    return {each.name: each.status for each in found.objects if each.status != "same"}


@pytest.mark.parametrize(
    ("type", "name", "category"),
    [("PROG", "ZORDER_REPORT", "selections"), ("CLAS", "ZCL_ORDER", "symbols")],
)
async def test_other_text_elements_are_a_difference(pair, qas, type, name, category):
    qas.set_text_elements(type, name, "001=Hotfix", category)
    for found in await _service.systems(*pair, name), await _service.package(*pair, "$TMP"):
        parts = [part for each in found.objects for part in each.parts]
        assert [part.name for part in parts] == [f"{type} {name} ({category})"]
        assert "+001=Hotfix" in parts[0].diff


async def test_a_draft_of_text_elements_does_not_pass_for_the_active_ones(pair, qas):
    qas.set_text_elements("CLAS", "ZCL_ORDER", "001=New")
    await pair[0].objects.set_text_symbols("CLAS", "ZCL_ORDER", "001=New", overwrite=True)
    found = await _service.systems(*pair, "ZCL_ORDER")
    assert (found.is_same, "have a draft" in found.objects[0].problems[0]) == (False, True)


@pytest.mark.parametrize("qas", [{"release": "750"}], indirect=True)
async def test_text_elements_that_a_release_lacks_are_no_difference(pair):
    found = await _service.systems(*pair, "ZORDER_REPORT")
    assert found.is_same
    assert found.notes == ("QAS serves no text elements, so none were compared.",)


async def test_includes_members_and_documents_are_compared(pair, qas):
    anna = qas.as_user("ANNA")
    anna.edit("CLAS", "ZCL_ORDER", lambda text: text + "\n* more", include="testclasses")
    qas.add("FUNC", "Z_EXTRA", "FUNCTION z_extra.\nENDFUNCTION.", group="ZORDER_API")
    anna.edit_document("DOMA", "ZORDER_STATUS", length=7)
    parts = {}
    for name in ("ZCL_ORDER", "ZORDER_API", "ZORDER_STATUS"):
        [found] = (await _service.systems(*pair, name)).objects
        parts |= {part.name: (part.added, part.removed) for part in found.parts}
    assert parts == {
        "CLAS ZCL_ORDER (testclasses)": (1, 0),
        "FUNC Z_EXTRA": (2, 0),
        "DOMA ZORDER_STATUS": (1, 1),
    }
    assert (await _service.systems(*pair, "ZCL_ORDER", include="main")).is_same
    assert statuses(await _service.systems(*pair, "FUNC", "Z_EXTRA")) == {"FUNC Z_EXTRA": "only_b"}


async def test_line_endings_and_drafts_make_no_difference(pair, sim, qas):
    text = "\ufeff" + sim.source("DDLS", "ZI_ORDER").replace("\n", " \n") + "\r\n\r\n"
    qas.on("GET", "*/zi_order/source/main").status(200, text, {"Content-Type": "text/plain"})
    qas.as_user("ANNA").edit("PROG", "ZORDER_REPORT", "REPORT zorder_report.", activate=False)
    assert (await _service.systems(*pair, "DDLS", "ZI_ORDER")).is_same
    assert (await _service.systems(*pair, "PROG", "ZORDER_REPORT")).is_same


@pytest.mark.parametrize("qas", [{"release": "750"}], indirect=True)
async def test_an_old_release_gives_tables_and_admits_what_it_lacks(pair):
    assert (await _service.package(*pair, "$TMP")).is_same
    found = await _service.systems(*pair, "DOMA", "ZORDER_STATUS")
    assert statuses(found) == {"DOMA ZORDER_STATUS": "not_compared"}


async def test_a_package_tells_one_sided_moved_and_unread_objects(pair, sim, qas):
    sim.add("PROG", "ZNEW", "REPORT znew.", "ZSHOP")
    qas.add("DDLS", "ZI_OLD", "define view zi_old", "ZSHOP_STOCK")
    sim.add("PROG", "ZMOVED", "REPORT zmoved.", "ZSHOP")
    qas.add("PROG", "ZMOVED", "REPORT zmoved.", "$TMP")
    qas.on("GET", "*/zcl_shop_stock/includes/macros", times=2).status(403, "No authorization")
    found = await _service.package(*pair, "zshop")
    assert statuses(found) == {
        "CLAS ZCL_SHOP_STOCK": "not_compared",
        "DDLS ZI_OLD": "only_b",
        "PROG ZNEW": "only_a",
    }
    assert [each.note for each in found.objects if each.note] == ["outside ZSHOP on QAS"]
    assert not found.is_complete


async def test_what_is_missing_is_said(pair, sim):
    sim.add("PROG", "ZNEW", "REPORT znew.", "$NEW")
    found = await _service.package(*pair, "$NEW")
    assert (found.totals, found.notes) == ({"only_a": 1}, ("QAS has no package $NEW.",))
    with pytest.raises(NotFound, match="Neither"):
        await _service.package(*pair, "ZNONE")
    with pytest.raises(NotFound, match="Neither DEV nor QAS"):
        await _service.systems(*pair, "CLAS", "ZNONE")
    with pytest.raises(InvalidInput, match="Both sides"):
        await _service.package(pair[0], pair[0], "ZSHOP")


async def test_a_transport_covers_its_objects_only(pair, qas):
    for name in ("ZCL_SHOP_PRICING", "ZCL_SHOP_STOCK"):
        qas.as_user("ANNA").edit("CLAS", name, lambda text: "* old\n" + text)
    found = await _service.transport(*pair, "devk900001")
    assert (statuses(found), found.added) == ({"CLAS ZCL_SHOP_PRICING": "different"}, 1)


async def test_200_objects_take_at_most_20_requests_on_each_system(pair, sim, qas):
    for system in (sim, qas):
        for n in range(200):
            package = "$BIG"
            if n % 10 == 0:
                system.add("FUNC", f"Z_F{n}", "FUNCTION f.\nENDFUNCTION.", package, group=f"ZG{n}")
            elif n % 10 == 1:
                system.add_document("DOMA", f"ZD{n}", package, data_type="CHAR", length=1)
            else:
                system.add("CLAS", f"ZCL_{n}", f"* {system.url if n < 10 else n}", package)
    found = await _service.package(*pair, "$BIG")
    assert found.totals == {"same": 192, "different": 8}
    assert max(len(sim.requests), len(qas.requests)) <= 20


async def test_the_systems_are_read_side_by_side(pair, sim, qas):
    meeting = asyncio.Barrier(2)
    for system in (sim, qas):
        system.on("GET", "*/zif_order/source/main").call(meeting.wait)
    async with asyncio.timeout(20):
        assert (await _service.systems(*pair, "INTF", "ZIF_ORDER")).is_same


async def test_a_comparison_does_not_move_the_base_of_the_next_change(pair, sim):
    seen = (await pair[0].objects.read("PROG", "ZORDER_REPORT")).text
    sim.as_user("ANNA").edit("PROG", "ZORDER_REPORT", "* theirs\n" + seen)
    await _service.systems(*pair, "PROG", "ZORDER_REPORT")
    await _service.versions(pair[0], "PROG", "ZORDER_REPORT", old="previous")
    await pair[0].objects.update("PROG", "ZORDER_REPORT", seen + "\n* ours")
    assert sim.source("PROG", "ZORDER_REPORT") == f"* theirs\n{seen}\n* ours"


async def test_versions(sap, sim):
    sim.add("PROG", "ZV", "* one")
    for text, activate in (("* two", True), ("* three", True), ("* four", False)):
        sim.as_user("ANNA").edit("PROG", "ZV", text, activate=activate)

    async def change(**sides):
        [found] = (await _service.versions(sap, "ZV", **sides)).objects
        return found.parts[0].diff.split("\n")[-2:]

    assert await change() == ["-* three", "+* four"]
    assert await change(old="previous", new="active") == ["-* two", "+* three"]
    assert await change(old="1", new="00002") == ["-* one", "+* two"]
    with pytest.raises(NotFound, match="00002"):
        await change(old="7")


async def test_an_empty_package_on_one_side_is_a_difference(sim, pair):
    sim.add_package("ZEMPTY")
    found = await _service.package(*pair, "ZEMPTY")
    assert (statuses(found), found.is_same) == ({"DEVC ZEMPTY": "only_a"}, False)


async def test_a_draft_is_not_the_version_of_its_request(sim, sap):
    name = "ZCL_SHOP_PRICING"
    sim.as_user("ANNA").edit("CLAS", name, lambda text: text + "\n* more", activate=False)
    found = await _service.versions(sap, "CLAS", name, old="DEVK900001", new="inactive")
    assert (found.a, found.added) == ("version 00000", 1)


async def test_an_empty_member_on_one_side_is_a_difference(sim, pair):
    sim.add("INCL", "LZORDER_APIF01", "", group="ZORDER_API")
    [found] = (await _service.systems(*pair, "FUGR", "ZORDER_API")).objects
    assert (found.status, len(found.parts)) == ("different", 1)
    assert "LZORDER_APIF01" in found.parts[0].name


async def test_an_unused_include_is_the_same_as_its_version(sap):
    found = await _service.versions(sap, "ZCL_ORDER", old="0", new="active", include="macros")
    assert found.is_same
