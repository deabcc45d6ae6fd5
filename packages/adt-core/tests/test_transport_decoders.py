import pytest

from adt_core import Response
from adt_core.errors import TransportError, UnexpectedReply
from adt_core.ops import revisions, transport_changes, transports
from adt_core.ops.transport_check import decode_transport_check
from adt_core.services.transports.diff import span
from adt_core.services.transports.landscape import Step, stages


@pytest.fixture
def body(captures):
    return lambda name: Response(200, body=(captures / "transports" / f"{name}.xml").read_bytes())


def tree(inner):
    return Response(200, body=f'<tm:root xmlns:tm="urn:tm">{inner}</tm:root>')


def test_recorded_lists(body):
    found = transports.decode_list(body("tree"))
    assert [x.number[-3:] for x in found] == ["454", "452", "450", "448", "446", "444", "438"]
    [one] = transports.decode_list(body("tree-with-targets"))
    assert (one.owner, one.description, one.type, one.target) == ("CB9900000000", "Test", "K", "")
    assert [(x.number, x.type) for x in one.tasks] == [("TRLK900439", "X")]


def test_recorded_request_and_task(body):
    request = transports.decode_request("DEVK900001", body("request"))
    assert [(x.name, x.position) for x in request.entries] == [
        ("ZCL_TEST_CLASS", "1"),
        ("ZTEST_FUNCTION_GROUP", "2"),
        ("ZTEST_REPORT", "1"),
    ]
    assert (request.target, request.own_entries) == ("PRD", ())
    parent = transports.decode_request("DEVK900002", body("task"))
    assert (parent.number, parent.tasks[0].entries[0].type) == ("DEVK900001", "CLAS")
    assert transport_changes.decode_created(body("task-created")) == "DEVK900004"


def test_recorded_releases(body):
    assert transport_changes.decode_release("A4HK906303", body("release-success")) == []
    with pytest.raises(TransportError, match="error: Task A4HK906314 is unclassified"):
        transport_changes.decode_release("A4HK906314", body("release-blocked"))


def test_recorded_checks(body):
    local, locked, open_ = (
        decode_transport_check(body(f"check-{name}"))
        for name in ("local", "locked-in-request", "transportable")
    )
    assert (local.package, local.is_local, local.needs_request) == ("$TMP", True, False)
    assert [(x.number, x.tasks) for x in locked.holders] == [("DEVK900201", ("DEVK900202",))]
    assert (open_.needs_request, open_.candidates[0].number) == (True, "A4HK900111")


def test_requests_are_found_under_repeated_levels():
    def level(first):
        own = "".join(f'<tm:request tm:number="DEVK9{first + n:05}"/>' for n in range(11))
        return f"<tm:modifiable>{own}</tm:modifiable>"

    workbench = f"<tm:target>{level(0)}{level(11)}</tm:target><tm:target>{level(22)}</tm:target>"
    rest = f"<tm:customizing>{level(33)}</tm:customizing><tm:workbench>{level(44)}</tm:workbench>"
    found = transports.decode_list(tree(f"<tm:workbench>{workbench}</tm:workbench>{rest}"))
    assert sorted(x.number for x in found) == [f"DEVK9{n:05}" for n in range(55)]


@pytest.mark.parametrize(
    "inner", ["<tm:rows/>", '<tm:workbench><tm:order tm:number="1"/></tm:workbench>', "<request/>"]
)
def test_a_list_of_unknown_shape_is_not_empty(inner):
    assert transports.decode_list(tree("")) == transports.decode_list(tree("<tm:workbench/>")) == ()
    with pytest.raises(UnexpectedReply):
        transports.decode_list(tree(inner))


def test_a_reply_without_a_number_is_no_new_request():
    with pytest.raises(UnexpectedReply, match="List your requests"):
        transport_changes.decode_record(Response(200, body="/com.sap.cts/object_record/"))


def test_the_versions_of_a_request_in_a_recorded_feed(captures):
    recorded = (captures / "revisions" / "class-include-5-versions.xml").read_bytes()
    feed = revisions.decode_feed(Response(200, body=recorded))
    found = span(feed, {"A4HK900021"}, is_open=False)
    assert ([x.id for x in found.versions], found.base.id) == (["00004"], "00003")
    assert span(feed, {"DEVK900001"}, is_open=True) is None


@pytest.mark.parametrize(
    ("log", "state"),
    [
        ("e0 E4", "exported"),
        ("E8", "export-failed"),
        ("e0", "logged"),
        ("<0", "in-import-queue"),
        ("<0 >0", "removed-from-queue"),
        ("<0 H0 A4", "import-started"),
        ("<0 I4 !0 >0", "imported"),
        ("I0 G8 !0", "imported-with-errors"),
        ("H0 A12", "import-aborted"),
        ("A8 I0 !0 A0 I0 !0", "imported"),
        ("I12 I0 !0", "imported"),
        ("I0 !0 I8 !0", "imported-with-errors"),
    ],
)
def test_the_latest_run_decides(log, state):
    steps = [Step(f"{n:014}", "QAS", "100", x[0], int(x[1:])) for n, x in enumerate(log.split())]
    assert [x.state for x in stages(steps[::-1])] == [state]


def test_clients_are_judged_apart():
    steps = [Step("1", "QAS", "ALL", "A", 4), Step("2", "QAS", "100", "I", 0)]
    found = stages([*steps, Step("3", "QAS", "200", "I", 8)])
    assert [(x.client, x.state, x.return_code) for x in found] == [
        ("100", "imported", 4),
        ("200", "imported-with-errors", 8),
    ]
