"""Finding lines by reading sources, and through SAP's text search."""

import asyncio

import pytest

from adt_core import errors, on_progress
from adt_core.services.search._scan import run, targets

BOTH = pytest.mark.parametrize("sim", [{"batch": True}, {"batch": False}], indirect=True)
TEXT_SEARCH = "*/informationsystem/textsearch"


def lines(found):
    return [(hit.name, hit.part, hit.line) for hit in found.hits]


def names(objects):
    return [each.ref.name for each in objects]


def programs(sim, count, package="ZP"):
    for number in range(count):
        sim.add("PROG", f"Z{number:03}", "REPORT z.\nWRITE needle.", package)


@pytest.fixture
def mixed(sim):
    sim.add_package("ZP_SUB", "ZP")
    sim.add("CLAS", "ZCL_A", "\n\nNeedle.", "ZP", includes={"implementations": "x.\nneedle."})
    sim.add("CLAS", "/ACME/CL_B", "nothing.", "ZP_SUB")
    sim.add("INTF", "ZIF_A", "needle.", "ZP")
    sim.add("INCL", "ZTOP", "NEEDLE.", "ZP_SUB")
    sim.add("FUGR", "ZG", "needle.", "ZP")
    sim.add("FUNC", "Z_F", "needle.", "ZP", group="ZG")
    sim.add("INCL", "LZGF01", "needle.", "ZP", group="ZG")


@pytest.mark.parametrize("sim", [{}, {"batch": False}, {"release": "750"}], indirect=True)
@pytest.mark.usefixtures("mixed")
async def test_every_unit_is_searched_with_or_without_envelopes(sap):
    found = await sap.search.scan("neeDLE", "zp")
    assert lines(found) == [
        ("ZCL_A", "main", 3),
        ("ZCL_A", "implementations", 2),
        ("ZG", "main", 1),
        ("Z_F", "main", 1),
        ("LZGF01", "main", 1),
        ("ZTOP", "main", 1),
    ]
    assert names(found.no_hits) == ["/ACME/CL_B"]
    assert (found.total_targets, found.next_start_at) == (4, None)
    assert (found.truncated, found.unreadable, found.problems) == (set(), [], ())


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"object_types": ["clas"], "class_includes": False}, ["ZCL_A"]),
        ({"object_types": ["INTF"]}, ["ZIF_A"]),
        ({"object_types": ["FUNC"]}, ["Z_F"]),
        ({"object_types": ["INCL"]}, ["LZGF01", "ZTOP"]),
        ({"object_types": ["PROG"], "include_subpackages": False}, []),
        ({"object_filter": "zt*"}, ["ZTOP"]),
    ],
)
@pytest.mark.usefixtures("mixed")
async def test_scope(sap, options, expected):
    assert [hit.name for hit in (await sap.search.scan("needle", "ZP", **options)).hits] == expected


@pytest.mark.parametrize(
    ("query", "options", "expected"),
    [
        ("a.b", {}, [1, 2, 3, 4]),
        ("a.b", {"exclude_comments": True}, [3, 4]),
        ("a.b", {"query2": "TWO"}, [4]),
        ("a.b", {"exclude": ["STAR", "two"]}, [2, 3]),
        ("GRO\u0308ßE", {}, [6]),
    ],
)
async def test_matching(sim, sap, query, options, expected):
    text = '* a.b star\r\n  " a.b\r\n * a.b\r\nİ two. " a.b\r\naxb\r\nGröße'
    sim.add("PROG", "Z", text, "ZP")
    assert [hit.line for hit in (await sap.search.scan(query, "ZP", **options)).hits] == expected


@pytest.mark.usefixtures("mixed")
async def test_drafts_are_read_except_in_function_groups(sim, sap):
    await sap.objects.update("CLAS", "ZCL_A", "* draft", overwrite=True)
    sim.add("FUNC", "Z_G", "* old", "ZP", group="ZG")
    sim.as_user(sim.user).edit("FUNC", "Z_G", "* draft", activate=False)
    assert not (await sap.search.scan("draft", "ZP")).hits
    assert lines(await sap.search.scan("draft", "ZP", version="inactive")) == [("ZCL_A", "main", 1)]


@pytest.mark.usefixtures("mixed")
async def test_the_cap_counts_across_the_units_of_an_object(sap):
    assert not (await sap.search.scan("needle", "ZP", max_hits_per_object=3)).truncated
    found = await sap.search.scan("needle", "ZP", max_hits_per_object=2)
    assert found.truncated == {"by_object_cap"}
    assert [(len(each.hits), each.capped) for each in found.objects[:2]] == [(2, False), (2, True)]


async def test_masks(sim, sap, monkeypatch):
    found = await sap.search.scan("endclass", ["zshop*", "ZSHOP", "/ACME/*", "Y*"])
    assert names(found.objects) == ["/ACME/CL_X", "ZCL_SHOP_PRICING", "ZCL_SHOP_STOCK"]
    assert found.problems == ("No package matches Y*.",)
    monkeypatch.setattr(targets, "MASK_WINDOW", 1)
    assert (await sap.search.scan("endclass", "ZSHOP*")).truncated == {"by_mask_window"}
    for missing in ("Y*", "YNONE"):
        with pytest.raises(errors.NotFound, match="package"):
            await sap.search.scan("x", missing)


async def test_a_thousand_classes_take_few_requests(sim, sap):
    for number in range(10):
        sim.add_package(f"ZP{number}", "ZP")
    for number in range(1000):
        sim.add("CLAS", f"ZCL_{number}", "needle.", f"ZP{number % 11}".replace("ZP10", "ZP"))
    assert (
        len((await sap.search.scan("needle", "ZP", class_includes=False, max_objects=1000)).hits)
        == 1000
    )
    await sap.close()
    assert len(sim.requests) <= 19
    assert max(len(request.parts or ()) for request in sim.requests) <= 300


async def test_the_answer_does_not_wait_for_the_logoff_but_closing_does(sim, sap):
    may_end = asyncio.Event()
    sim.on("GET", "*/logoff").call(may_end.wait)
    await sap.search.scan("x", "$TMP")
    assert len(sim.sessions) == 1
    closing = asyncio.create_task(sap.close())
    may_end.set()
    await closing
    assert not sim.sessions


async def test_named_packages_are_listed_while_the_scan_logs_on(sim, sap):
    await sap.objects.read("CLAS", "ZCL_ORDER")
    [own], listed = sim.sessions, asyncio.Event()
    sim.on("GET", "*/discovery").call(listed.wait)
    sim.on("POST", "*/nodestructure").call(listed.set)
    assert (await sap.search.scan("total", "$TMP", timeout=20)).hits
    async with asyncio.timeout(20):
        while sim.sessions != [own]:  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def test_resuming_neither_skips_nor_repeats_when_objects_come_and_go(sim, sap):
    programs(sim, 5)
    first = await sap.search.scan("needle", "ZP", max_objects=3)
    assert (first.next_start_at, first.truncated) == (3, {"by_max_objects"})
    await sap.objects.delete("PROG", "Z000")
    await sap.objects.delete("PROG", "Z001")
    sim.add("PROG", "YNEW", "needle.", "ZP")
    rest = await sap.search.scan("needle", "ZP", max_objects=3, start_at=3)
    assert names(rest.objects) == ["YNEW", "Z003", "Z004"]
    assert (rest.next_start_at, rest.truncated) == (None, set())


async def test_another_client_can_resume(sim, connect):
    programs(sim, 5)
    first = await connect().search.scan("needle", "ZP", max_hits=2)
    assert (first.next_start_at, first.truncated) == (2, {"by_total_hits"})
    await connect().objects.delete("PROG", "Z000")
    rest = await connect().search.scan("needle", "ZP", start_at=2)
    assert names(rest.objects) == ["Z002", "Z003", "Z004"]


async def test_the_time_budget_answers_whole_objects(sim, connect, monkeypatch):
    for name in "ABC":
        sim.add("CLAS", f"ZCL_{name}", "needle.", "ZP", includes={"testclasses": "needle."})
    now = [0]
    monkeypatch.setattr(run, "monotonic", lambda: now[0])
    monkeypatch.setattr(run, "_ENVELOPE", 7)  # One class, and two units of the next.
    sim.on("GET", "*/zcl_b/source/main").call(lambda: now.__setitem__(0, 100))
    sap = connect(max_concurrent=1)
    first = await sap.search.scan("needle", "ZP", time_budget=60)
    assert (names(first.objects), first.next_start_at) == (["ZCL_A"], 1)
    assert (first.truncated, first.total_targets) == ({"by_timeout"}, 3)
    rest = await sap.search.scan("needle", "ZP", start_at=1)
    assert first.hits + rest.hits == (await sap.search.scan("needle", "ZP")).hits


async def test_a_budget_that_ends_in_the_walk_has_no_total(sim, sap):
    sim.on("POST", "*/nodestructure").delay(60)
    found = await sap.search.scan("x", "$TMP", time_budget=0.1, start_at=2)
    assert (found.total_targets, found.next_start_at, found.truncated) == (None, 2, {"by_timeout"})


async def test_a_timeout_logs_off_the_scan_alone(sim, sap):
    await sap.objects.read("CLAS", "ZCL_ORDER")
    [own] = sim.sessions
    sim.on("GET", "*/source/main").delay(60)
    with pytest.raises(errors.TimedOut, match="Nothing was changed"):
        await sap.search.scan("x", "$TMP", timeout=0.5)
    assert sim.sessions == [own]


async def test_a_second_scan_waits_for_the_first(sim, sap):
    reached, release, steps = asyncio.Event(), asyncio.Event(), []
    sim.on("POST", "*/nodestructure").call(reached.set).call(release.wait)
    first = asyncio.create_task(sap.search.scan("class", "ZSHOP"))
    await reached.wait()
    sent = len(sim.requests)
    with on_progress(steps.append):
        second = asyncio.create_task(sap.search.scan("class", "ZSHOP"))
    assert (await sap.search.scan("class", "ZSHOP", time_budget=0.05)).next_start_at == 0
    assert (len(sim.requests), steps) == (sent, ["Waiting for another scan of this system"])
    release.set()
    assert await first == await second


@BOTH
@pytest.mark.usefixtures("mixed")
async def test_what_cannot_be_read_is_not_without_hits(sim, sap):
    sim.on("GET", "*cl_b/includes/macros", times=None).status(403, "No authorization")
    sim.on("GET", "*/ztop/source/main", times=None).status(404, "Gone")
    sim.on("POST", "*/nodestructure", query={"parent_name": "ZG"}).status(500, "Broken")
    found = await sap.search.scan("needle", "ZP")
    assert names(found.unreadable) == ["ZG", "/ACME/CL_B", "ZTOP"]
    assert "(macros): No authorization" in found.unreadable[1].errors[0]
    assert not found.no_hits


async def test_a_forbidden_subpackage_is_reported(sim, sap):
    sim.on("POST", "*/nodestructure", query={"parent_name": "ZSHOP_STOCK"}).status(403, "No")
    found = await sap.search.scan("class", "ZSHOP")
    assert names(found.objects) == ["ZCL_SHOP_PRICING"]
    assert "ZSHOP_STOCK could not be listed" in found.problems[0]


async def test_an_envelope_that_dumps_is_read_singly(sim, sap):
    programs(sim, 3)
    sim.on("POST", "*/batch", times=None).status(500, "Dump")
    sim.on("GET", "*/z001/source/main", times=None).status(500, "Dump")
    found = await sap.search.scan("needle", "ZP")
    assert (len(found.hits), names(found.unreadable)) == (2, ["Z001"])


async def test_a_failure_midway_keeps_the_hits_so_far(sim, connect, monkeypatch):
    programs(sim, 4)
    monkeypatch.setattr(run, "_ENVELOPE", 2)
    sim.on("GET", "*/z001/*").call(lambda: sim.on("*", "*", times=6).drop())
    found = await connect(max_concurrent=1).search.scan("needle", "ZP")
    assert (len(found.hits), found.next_start_at, found.truncated) == (2, 2, {"by_error"})
    assert "dropped" in found.problems[0]


async def test_a_scan_does_not_count_as_having_read_a_source(sim, sap):
    sim.add("PROG", "Z", "REPORT z.\n* a\n* b\n* c", "$TMP")
    await sap.objects.read("PROG", "Z")
    sim.add("PROG", "Z", "REPORT z.\n* a\n* b\n* theirs", "$TMP")
    await sap.search.scan("report", "$TMP")
    await sap.packages.sources("$TMP")
    await sap.objects.update("PROG", "Z", "REPORT z.\n* mine\n* b\n* c")
    assert sim.source("PROG", "Z") == "REPORT z.\n* mine\n* b\n* theirs"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"query": " "}, "empty"),
        ({"query": "a\nb"}, "line break"),
        ({"packages": []}, "No package"),
        ({"packages": "Z?*"}, "not a package mask"),
        ({"packages": "ZA, ZB"}, "not an object name"),
        ({"exclude": list("abcd")}, "At most 3"),
        ({"object_types": ["DEVC"]}, "no source text"),
        ({"version": "auto"}, "active or inactive"),
        ({"start_at": -1}, "start_at"),
        ({"max_objects": 0}, "max_objects"),
        ({"timeout": 0}, "timeout"),
    ],
)
async def test_bad_input_sends_nothing(sim, sap, options, cause):
    with pytest.raises(errors.InvalidInput, match=cause):
        await sap.search.scan(**{"query": "x", "packages": "$TMP"} | options)
    assert not sim.requests


@pytest.mark.parametrize("sim", [{}, {"release": "750"}], indirect=True)
async def test_text_search_falls_back_on_a_scan(sim, sap):
    programs(sim, 3)
    found = await sap.search.text("needle", package="zp", limit=3)
    assert ([hit.name for hit in found.hits], found.truncated) == (["Z000", "Z001", "Z002"], False)
    found = await sap.search.text("needle", package="zp", limit=2)
    assert (len(found.hits), found.truncated) == (2, True)
    with pytest.raises(errors.Unsupported, match="Name a package"):
        await sap.search.text("needle")


async def test_a_missing_authorization_is_not_taken_for_a_missing_search(sim, sap):
    sim.on("GET", TEXT_SEARCH).status(403, "No authorization")
    with pytest.raises(errors.NotAuthorized):
        await sap.search.text("x", package="$TMP")


async def test_text_search_where_it_is_on(sim, sap):
    """The reply is constructed: no recording of one exists."""
    reply = """<?xml version="1.0"?><t:textSearchResult xmlns:t="http://www.sap.com/adt/ris/textSearch"
      xmlns:c="http://www.sap.com/adt/core"><t:textSearchObjects><t:textSearchObject uri="/parent"/>
      <t:textSearchObject uri="/proxy?content=objectName%3A%2FA%2FCL_X%2CobjectType%3ACLAS">
      <t:adtMainObject c:type="CLAS/OC" c:name="/A/CL_X"/><t:textLines>
      <t:textLine uri="/proxy?content=position%3A7"><t:content> a &lt;b>größe&lt;/b></t:content>
      </t:textLine>
      <t:textLine uri="/sap/bc/adt/oo/classes/zcl_y/includes/macros#start=2,0">
      <t:content>b</t:content></t:textLine>
      </t:textLines></t:textSearchObject></t:textSearchObjects></t:textSearchResult>"""
    sim.on("GET", TEXT_SEARCH, query={"searchString": "Größe &", "objectType": "FUNC"}).status(
        200, reply
    )
    found = await sap.search.text("Größe &", type="FUGR/FF")
    assert lines(found) == [("/A/CL_X", "main", 7), ("ZCL_Y", "macros", 2)]
    assert (found.hits[0].text, found.scan, found.truncated) == ("a größe", None, False)
