"""ATC, check and quick-fix replies, and the ranges of a fix."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adt_core import ObjectRef
from adt_core.errors import InvalidInput, UnexpectedReply
from adt_core.ops import atc, checks, quickfix
from adt_core.ops.deltas import with_deltas
from adt_core.wire.http import Response

CORE = 'xmlns:adtcore="http://www.sap.com/adt/core"'
REF = ObjectRef("PROG", "ZP")


@pytest.fixture
def reply(captures):
    return lambda name: Response(200, {}, (captures / name).read_bytes())


def test_customizing(reply):
    assert atc.decode_customizing(reply("atc/customizing.xml")) == "DEFAULT_CHECK_VARIANT"


@pytest.mark.parametrize(
    ("name", "counts", "failures"),
    [
        ("run-finding-stats", [0, 1, 7], ()),
        ("run-response", [0, 3, 4], ()),
        (
            "run-tool-failure",
            [28, 54, 712],
            ("4 ATC tool failures occurred: Other error occurred",),
        ),
    ],
)
def test_run(reply, name, counts, failures):
    started = atc.decode_run(reply(f"atc/{name}.xml"))
    assert started == atc.StartedRun(atc.RunInfos(dict(enumerate(counts, 1)), failures))


def test_run_status(reply):
    recorded = reply("atc/run-status-completed.xml")
    assert atc.decode_run_status(recorded) == atc.RunStatus("finished", "Run Completed")
    broken = recorded.text.replace('"Completed" number="3"', '"Failed" number="3"')
    assert atc.decode_run_status(Response(200, {}, broken)).infos.failures == (
        "Check Objects: Failed",
    )


def test_status_of_a_run_that_goes_on(reply):
    status = atc.decode_run_status(reply("atc/run-status-running.xml"))
    assert status == atc.RunStatus("running", "Check Objects")


def test_worklist_with_a_finding(reply):
    worklist = atc.decode_worklist(reply("atc/worklist-findings.xml"))
    ref = ObjectRef("PROG", "Z_CREATE_BOOKING_SAMPLES")
    assert (worklist.objects, worklist.is_complete) == ((("PROG", ref.name),), True)
    assert worklist.findings == (
        atc.AtcFinding(
            priority=2,
            check="Search DB Operations",
            check_id="E4A999A97DDFC0085A26CE3930BCDB77",
            message="DB Operation INSERT for /DMO/BOOKING found.",
            message_id="INSERT",
            object_type="PROG",
            object_name=ref.name,
            ref=ref,
            part="main",
            line=86,
            column=1,
            uri=f"{ref.source_uri()}#start=86,0",
            quickfix_info="atc:1E814DFAAE5E1FE197E611B83F6718A2,382",
            quickfixes=(),
        ),
    )


def test_worklist_of_a_transport(reply):
    worklist = atc.decode_worklist(reply("atc/worklist-transport.xml"))
    assert worklist.objects == (("DOMA", "ZTEST_DOMAIN"), ("CLAS", "ZCL_SAMPLE_CLASS"))
    assert [(x.priority, x.place, x.message_id, x.message) for x in worklist.findings] == [
        (3, "CLAS ZCL_SAMPLE_CLASS, line 10", "001", "Table SFLIGHT: No WHERE condition"),
        (3, "CLAS ZCL_SAMPLE_CLASS, line 15", "002", "Existence check. No fields used"),
    ]
    assert worklist.infos == atc.RunInfos({1: 0, 2: 2, 3: 0})


def test_an_unreadable_priority_is_the_gravest(reply):
    body = reply("atc/worklist-findings.xml").text.replace('priority="2"', 'priority=""')
    assert atc.decode_worklist(Response(200, {}, body)).findings[0].priority == 1


def test_two_clean_objects(reply):
    assert checks.decode_check(reply("checks/two-objects-clean.xml")) == checks.CheckReport()


@pytest.mark.parametrize("location", ["", "/sap/bc/adt/atc/runs/../../x", "/sap/bc/adt/other/1"])
def test_a_background_run_needs_its_location(location):
    with pytest.raises(UnexpectedReply, match="names no run"):
        atc.decode_run(Response(201, {"Location": location}))


def test_a_proposal_keeps_its_user_content_and_loses_its_html():
    body = (
        f'<qf:evaluationResults xmlns:qf="q" {CORE}><evaluationResult><adtcore:objectReference'
        ' adtcore:uri="/u" adtcore:description="&lt;p>Declares &lt;b>&lt;line>&lt;/b>.&lt;/p>"/>'
        "<userContent> &lt;a/>\n</userContent></evaluationResult></qf:evaluationResults>"
    )
    [fix] = quickfix.decode_evaluation(1, 2, Response(200, {}, body))
    assert (fix.description, fix.user_content) == ("Declares <line>.", " <a/>\n")


@pytest.mark.parametrize(
    "tail",
    [
        *("", "../activation", "%2e%2E/activation", "%252e%252e/x", "a/..%2f..%2fx", "a//b"),
        *("a\\b", "a?_action=LOCK", "a#b", "..;/x", "a b", "ä", "a%0d%0a"),
    ],
)
def test_a_proposal_stays_below_quickfixes(tail):
    with pytest.raises(InvalidInput, match="not the URI of a quick fix"):
        quickfix.proposal_path(f"/sap/bc/adt/quickfixes/{tail}")


def delta(line, column, end_line, end_column, content):
    ends = {"end_line": end_line, "end_column": end_column}
    return quickfix.Delta(ref=REF, part="main", line=line, column=column, content=content, **ends)


@given(st.text("ab\n😀", max_size=30), st.data())
def test_deltas_in_any_order_refer_to_the_first_text(text, data):
    def position(offset):
        lines = text[:offset].split("\n")
        return len(lines), len(lines[-1].encode("utf-16-le")) // 2 + 1

    cuts = sorted(data.draw(st.sets(st.integers(0, len(text)), max_size=6)))
    ranges = list(zip(cuts[::2], cuts[1::2], strict=False))
    expected = text
    for start, end in reversed(ranges):
        expected = f"{expected[:start]} {start}\n{expected[end:]}"
    deltas = [delta(*position(start), *position(end), f" {start}\n") for start, end in ranges]
    assert with_deltas(text, data.draw(st.permutations(deltas))) == expected


def test_insertions():
    assert with_deltas("ab", [delta(1, 3, 1, 3, "X"), delta(1, 1, 1, 3, "")]) == "X"
    assert with_deltas("a", [delta(1, 1, 1, 1, "2"), delta(1, 1, 1, 1, "1")]) == "21a"
    assert with_deltas("a", [delta(2, 1, 2, 1, "b")]) == "a\nb"


@pytest.mark.parametrize(
    "ranges", [[(3, 1, 3, 1)], [(1, 5, 1, 5)], [(1, 3, 1, 1)], [(1, 1, 1, 3), (1, 2, 1, 4)]]
)
def test_ranges_that_do_not_fit_are_an_error(ranges):
    with pytest.raises(UnexpectedReply):
        with_deltas("abc", [delta(*each, "x") for each in ranges])
