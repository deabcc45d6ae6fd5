"""Short dumps: recorded replies, filters, paging and chapters."""

from datetime import UTC, date, datetime, timedelta, timezone

import pytest

from adt_core import Policy
from adt_core.errors import InvalidInput, NotFound, Refused, SapError, UnexpectedReply
from adt_core.ops import dumps, dumps_text
from adt_core.ops.dumps_text import Heading
from adt_core.wire.http import Response

EAST = timezone(timedelta(hours=2))
NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


@pytest.fixture(autouse=True)
def _clock(monkeypatch):
    for clock in (
        "adt_testkit.simulator.routes.dumps.now",
        "adt_core.services.dumps._selection._now",
    ):
        monkeypatch.setattr(clock, lambda: NOON + timedelta(days=1))


@pytest.fixture
def recorded(captures):
    return lambda name: Response(200, body=(captures / "dumps" / name).read_bytes())


def test_the_recorded_feeds(recorded):
    first, second = (item.entry for item in dumps.decode_feed(recorded("feed-750.xml")))
    assert first == dumps.DumpEntry(
        id=f"20261024100647saphost002_NPL_00{'%20' * 15}DEVELOPER%20%20%20002{'%20' * 7}24",
        error="DDIC_TYPE_INCONSISTENCY",
        program="SAPLZARC1_GEN",
        user="DEVELOPER",
        time=datetime(2026, 10, 24, 8, 6, 47, tzinfo=UTC),
        system_time=datetime.fromisoformat("2026-10-24T10:06:47"),
        host="saphost002_NPL_00",
        short_text='Inconsistency in the dictionary for structure "ZARC1_STRUC".',
    )
    assert (second.error, second.short_text) == ("COMPUTE_INT_ZERODIVIDE", "Division by zero.")
    assert dumps.dump_id(first.id) == first.id
    german, english = (item.entry for item in dumps.decode_feed(recorded("feed-758.xml")))
    assert (german.error, german.program) == ("STRING_OFFSET_TOO_LARGE", "SAPLSUSR_CERTRULE")
    assert (english.user, english.host, english.short_text) == ("ADMIN", "saphost001_A4H_00", "")
    assert dumps.decode_feed(recorded("feed-empty.xml")) == []
    with pytest.raises(UnexpectedReply):
        dumps.decode_feed(recorded("detail.xml"))


def test_the_recorded_dump_although_its_line_numbers_are_off(recorded):
    head = dumps.decode_head(recorded("detail.xml"))
    assert (head.error, head.exception) == ("STRING_OFFSET_TOO_LARGE", "CX_SY_RANGE_OUT_OF_BOUNDS")
    assert (head.program, head.user) == ("SAPLSUSR_CERTRULE", "DEVELOPER")
    assert head.time == datetime(2026, 3, 28, 20, 19, 14, tzinfo=UTC)
    assert [each.line for each in head.headings] == [11, 16, 41, 192, 210, 294]
    at = dumps.position(head.uri)
    assert (at.ref.name, at.ref.group, at.line) == ("LSUSR_CERTRULEF01", "SUSR_CERTRULE", 27)
    text = dumps.text("1").decode(recorded("formatted-head.txt"))
    short, happened, analysis = dumps_text.chapters(text, head.headings)
    assert (short.name, short.text) == (
        "shortText",
        "Invalid access to a string (offset too large)",
    )
    assert happened.text.endswith("\nstatement that could not be executed.")
    assert (analysis.name, analysis.text.count("\n")) == ("errorAnalysis", 2)


async def test_a_recorded_summary_stands_in_for_the_dump(sim, sap, recorded):
    feed = recorded("feed-750.xml")
    sim.on("GET", "*/runtime/dumps", times=None).status(200, feed.body)
    first, second = dumps.decode_feed(feed)
    dump = await sap.dumps.read(second.entry.id)
    texts = {chapter.name: chapter.text for chapter in dump.chapters}
    assert (dump.exception, str(dump.location.ref)) == ("CX_SY_ZERODIVIDE", "PROG ZARC1_E2E_DUMP")
    assert "division by 0 <zero> was" in texts["errorAnalysis"]
    assert texts["sourceCodeExtract"].split("\n")[5:] == [
        "    6|IF lv_zero < 1.",
        '    7|  " <intentional> & documented',
        ">>>>>|  lv_result = 1 / lv_zero.",
        "    9|ENDIF.",
    ]
    assert texts["callStack"].endswith("\n1  START-OF-SELECTION  ZARC1_E2E_DUMP  ZARC1_E2E_DUMP  8")
    assert dump.notes[0].startswith("Only the summary")
    other = await sap.dumps.read(first.entry.id, "sourceCodeExtract")
    assert (other.exception, other.location.ref, other.location.line) == ("", None, 12)
    assert other.chapters[0].text.startswith("   10|  methods IS_EMPTY\n")


@pytest.fixture
def three(sim):
    for error, subject, user, host, time in (
        ("CONVT_NO_NUMBER", ("CLAS", "ZCL_ORDER"), "ANNA", "app1", "2026-03-01T23:30"),
        ("TIME_OUT", ("FUNC", "Z_ORDER_PRICE"), "BERT", "app2", "2026-03-02T01:00"),
        ("CONVT_OVERFLOW", ("PROG", "ZORDER_REPORT"), "ANNA", "app10", "2026-03-03T12:00"),
    ):
        moment = datetime.fromisoformat(time).replace(tzinfo=EAST)
        sim.add_dump(error, *subject, user=user, host=host, time=moment)


@pytest.mark.usefixtures("three")
@pytest.mark.parametrize("ignored", [False, True])
async def test_filters_hold_even_where_sap_ignores_them(sim, connect, ignored):
    sap = connect(Policy(read_only=True))
    if ignored:
        raw = dumps.Operation(dumps.feed(9).request, lambda reply: reply.body, dumps.Effect.READ)
        sim.on("GET", "*/runtime/dumps", times=None).status(200, await sap.run(raw))
    for wanted, hosts in (
        ({}, "app10 app2 app1"),
        ({"user": " anna "}, "app10 app1"),
        ({"user": "ANN"}, ""),
        ({"user": "AN*"}, "app10 app1"),
        ({"user": "*", "error": "convt*"}, "app10 app1"),
        ({"error": "C*W"}, "app10"),
        ({"program": "zcl_order"}, "app1"),
        ({"program": "ZORDER_API"}, "app2"),
        ({"host": "APP1"}, "app1"),
        ({"host": "app2_DEV_00"}, "app2"),
        ({"since": "20260302"}, "app10 app2"),
        ({"since": date(2026, 3, 2), "until": "2026-03-02"}, "app2"),
        ({"until": "20260301233000"}, "app1"),
        ({"since": "2026-03-01T22:00:00Z", "until": "2026-03-01T23:00:00Z"}, "app2"),
        ({"since": "2026-02-24T00:00Z", "until": "99991231"}, "app10 app2 app1"),
    ):
        found = await sap.dumps.list(**wanted)
        assert " ".join(x.host.partition("_")[0] for x in found.dumps) == hosts, wanted
        assert (found.truncated, found.gap) == (False, "")


@pytest.mark.parametrize(
    "wanted",
    [
        {"user": "A ) , equals ( user , B"},
        {"error": "TIME OUT"},
        {"since": "yesterday"},
        {"until": "20261340"},
        {"since": "20260302", "until": "20260301"},
        {"limit": 0},
    ],
)
async def test_a_bad_filter_is_not_sent(sim, sap, wanted):
    with pytest.raises(InvalidInput):
        await sap.dumps.list(**wanted)
    assert sim.requests == []


async def test_paging_reaches_old_dumps_once_each(sim, sap):
    sim.add_dump("OLD", "PROG", "ZORDER_REPORT", host="far", time=NOON - timedelta(days=1))
    for n in range(230):
        time = (NOON + timedelta(seconds=n // 3)).astimezone(EAST)
        sim.add_dump("AB"[n % 5 == 0], "CLAS", "ZCL_ORDER", user=f"U{n % 2}", time=time)
    assert [x.error for x in (await sap.dumps.list(host="far")).dumps] == ["OLD"]
    found = await sap.dumps.families(limit=2)
    assert [(x.latest.error, x.count) for x in found.families] == [("A", 184), ("B", 46)]
    assert (found.total, found.dump_count, found.gap) == (3, 231, "")
    assert (found.families[0].users, found.families[0].first) == (("U0", "U1"), NOON)
    sim.requests.clear()
    few = await sap.dumps.list(limit=5)
    assert (len(few.dumps), few.truncated) == (5, True)
    assert [request.query["$top"] for request in sim.requests] == ["6"]


@pytest.mark.parametrize("sim", [{"release": "750"}, {"release": "758"}], indirect=True)
@pytest.mark.parametrize("hours", [-5, 2])
async def test_no_dump_is_missed_whichever_clock_sap_filters_by(sim, sap, monkeypatch, hours):
    monkeypatch.setattr(dumps, "PAGE", 3)
    zone = timezone(timedelta(hours=hours))
    times = [(NOON + timedelta(hours=9, minutes=10 * n)).astimezone(zone) for n in range(8)]
    keys = [sim.add_dump("X", "PROG", "ZORDER_REPORT", time=time) for time in times]
    first, last = (time.replace(tzinfo=None) for time in (times[1], times[6]))
    found = await sap.dumps.list(since=first, until=last)
    assert ([dump.id for dump in found.dumps], found.gap) == (keys[6:0:-1], "")


async def test_what_paging_cannot_reach_is_said(sim, sap, monkeypatch):
    monkeypatch.setattr(dumps, "PAGE", 3)
    for seconds in (0, 9, 9, 9, 9):
        sim.add_dump("X", "PROG", "ZORDER_REPORT", time=NOON + timedelta(seconds=seconds))
    found = await sap.dumps.families()
    assert (found.dump_count, found.families[0].first) == (4, NOON)
    assert "12:00:09, SAP hands out only 3" in found.gap
    for minutes in range(1, 40):
        sim.add_dump("X", "PROG", "ZORDER_REPORT", time=NOON + timedelta(minutes=minutes))
    assert "Only the 21 dumps back to 2026-03-02 12:19:00" in (await sap.dumps.families()).gap


@pytest.mark.parametrize("language", ["EN", "DE"])
async def test_chapters_in_any_language_and_variables_on_request(sim, sap, language):
    key = sim.add_dump(
        "X", "FUNC", "Z_ORDER_PRICE", 8, text="Größe", variables={"PAY": "4711"}, language=language
    )
    dump = await sap.dumps.read(key, full=True)
    assert [x.name for x in dump.chapters][::5] == ["shortText", "callStack"]
    assert (dump.chapters[0].text, dump.location.line, dump.notes) == ("Größe", 8, ())
    assert list(dump.other_chapters) == ["kap9", "variables"]
    assert "4711" not in repr(dump)
    assert ">>>>>|  DATA(order)" in dump.text
    for word in ("variables", "KAP10", dump.other_chapters["variables"]):
        asked = await sap.dumps.read(key, f"short_text, {word}", full=True)
        assert [x.text for x in asked.chapters] == ["Größe", "PAY\n    4711"]
        assert "4711" in asked.text
    assert "howToCorrect" in (await sap.dumps.read(key, ["howToCorrect"])).notes[0]
    with pytest.raises(InvalidInput, match="There are: shortText"):
        await sap.dumps.read(key, ["stack"])


async def test_chapters_with_data_need_the_data_switch(sim, connect):
    key = sim.add_dump("X", "FUNC", "Z_ORDER_PRICE", 8, variables={"PAY": "4711"})
    sap = connect(Policy())
    for word in ("variables", "kap10", "Selected Variables", "kap9", "callStack, variables"):
        for full in (False, True):
            with pytest.raises(Refused, match="SAP_ALLOW_DATA_PREVIEW"):
                await sap.dumps.read(key, word, full=full)
    assert not [each for each in sim.requests if each.path.endswith("/formatted")]
    with pytest.raises(Refused):
        await sap.run(dumps.text(key))
    dump = await sap.dumps.read(key, "callStack", full=True)
    assert ("4711" in repr(dump), "Left out" in dump.text) == (False, True)


@pytest.mark.parametrize(
    ("sim", "days", "covered"),
    [({}, 7, "from 2026-02-24 on"), ({"release": "750"}, 1, "24 hours")],
    indirect=["sim"],
)
async def test_a_period_beyond_the_feed_is_said(sim, sap, days, covered):
    first = NOON + timedelta(days=1 - days)
    for time in (first, first - timedelta(days=1)):
        sim.add_dump("X", "PROG", "ZORDER_REPORT", time=time)
    found = await sap.dumps.list(since=first)
    assert (len(found.dumps), found.gap) == (1, "")
    for period in ({"since": "0001-01-01T00:00Z"}, {"until": first - timedelta(days=1)}):
        found = await sap.dumps.families(**period)
        assert (found.dump_count, covered in found.gap) == (int("since" in period), True)


async def test_the_recorded_refusal_of_a_filter_is_no_empty_list(sim, sap, recorded):
    body = recorded("query-invalid-400.xml").body
    sim.on("GET", "*/runtime/dumps").status(400, body, {"Content-Type": "application/xml"})
    with pytest.raises(SapError, match="Data is invalid and could not be converted") as raised:
        await sap.dumps.list(user="ANNA")
    assert raised.value.status == 400


def test_variables_do_not_leak_when_the_contents_are_wrong():
    rule = "-" * 100
    text = f"{rule}\r\n|Code |\r\n| 1|a |\r\n{rule}\r\n\r\n{rule}\r\n|Vars |\r\n| 4711 |\r\n{rule}"
    listed = [Heading("kap8", "Code", 2), Heading("kap10", "Other title", 7)]
    assert [x.text for x in dumps_text.chapters(text, listed)] == ["1|a"]
    assert dumps_text.without_data(text, listed, ["variables"]) is None
    assert dumps_text.without_data(text, [], []) is None
    assert "4711" not in dumps_text.without_data(
        text, [Heading("kap10", "Vars", 99)], ["variables"]
    )


async def test_ids_in_every_spelling(sim, sap):
    key = sim.add_dump("X", "PROG", "ZORDER_REPORT", 3, exception="CX_A")
    for given in (key.replace("%20", " "), f"adt://DEV/sap/bc/adt/vit/runtime/dumps/{key}\n"):
        assert (await sap.dumps.read(given)).id == key
    with pytest.raises(NotFound, match="with all its %20"):
        await sap.dumps.read(key.replace("%20", ""))
    sim.on("GET", "*/runtime/dump/*", times=None).status(404, "No")
    dump = await sap.dumps.read(key, full=True)
    assert (dump.exception, dump.location.line, dump.text) == ("CX_A", 3, None)


@pytest.mark.parametrize(
    "key", ["", "..", "%2e", "../dumps", "a%2Fb", "a%252fb", "a?b", "a#b", "a\\b", "a\nb", "/sap/x"]
)
async def test_an_id_names_nothing_but_a_dump(sim, sap, key):
    with pytest.raises(InvalidInput, match="not the id of a dump"):
        await sap.dumps.read(key)
    assert sim.requests == []
