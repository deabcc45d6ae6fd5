import pytest

from adt_core import ObjectRef, Response
from adt_core.errors import AlreadyExists, NotFound, SapError, TransportError, UnexpectedReply
from adt_core.ops import gcts, revisions, transport_changes, transports
from adt_core.ops.gcts_abapgit import GitCredentials, Mask, Repository, RepositoryHandle
from adt_core.ops.transport_check import decode_transport_check
from adt_core.services.transports._diff import span
from adt_core.services.transports._landscape import Step, stages


@pytest.fixture
def body(captures):
    return lambda name, status=200: Response(
        status, body=(captures / "transports" / f"{name}.xml").read_bytes()
    )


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


@pytest.mark.parametrize(
    ("name", "number", "cause"),
    [
        ("release-inactive-object", "A4HK900122", "Object REPS ZMCP_CTS_REL is inactive"),
        (
            "release-aborted-yet-released",
            "A4HK900125",
            "Error in pre-export methods for request A4HK900125",
        ),
    ],
)
def test_a_recorded_failure_of_a_release_is_no_proof(body, name, number, cause):
    with pytest.raises(TransportError) as caught:
        transport_changes.decode_release(number, body(name))
    assert caught.value.message.split("\n") == [
        (
            f"SAP's report on {number}: Release of transport request/task {number} has failed"
            " See Problems view"
        ),
        f"error: {cause}",
    ]
    assert (caught.value.leaves_doubt, caught.value.may_be_running) == (True, False)


@pytest.mark.parametrize(
    ("name", "status", "number"),
    [("not-found-400-754", 400, "A4HK900119"), ("not-found-758", 404, "A4HK000000")],
)
def test_a_recorded_unknown_request(body, name, status, number):
    with pytest.raises(NotFound, match=f"^There is no transport request or task {number}"):
        transports.read_request(number).finish(body(name, status))


def test_a_recorded_refusal_to_delete_does_not_mean_gone(body):
    op = transport_changes.delete("A4HK900117", "A4HK900118")
    with pytest.raises(SapError) as caught:
        op.finish(body("delete-locked-objects-400", 400))
    error = caught.value
    assert (type(error), error.type) == (SapError, "ADT_TM_COMMON_EXCEPTION")
    assert error.text.endswith("A4HK900118 cannot be deleted because it contains locked objects")


def test_a_recorded_check_that_refuses(body):
    check = decode_transport_check(body("check-refused"))
    text = "Customer object PROG ZMCP_CTS_PROBE9 cannot be assigned to package SABAPDEMOS"
    assert (check.package, check.software_component) == ("SABAPDEMOS", "SAP_BASIS")
    assert (check.refusals, check.is_local) == ((text,), False)
    with pytest.raises(TransportError, match=text):
        check.choose(ObjectRef("PROG", "ZMCP_CTS_PROBE9"), "A4HK900111")


def test_a_recorded_check_knows_the_request_of_a_task(body):
    check = decode_transport_check(body("check-locked-in-request"))
    found = [check.request_of(f"DEVK90020{n}") for n in "123"]
    assert found == ["DEVK900201", "DEVK900201", None]


def test_a_new_object_in_a_recording_package_needs_a_request(body):
    reply = body("check-transportable").body.replace(b"<RECORDING>X</RECORDING>", b"<RECORDING/>")
    assert decode_transport_check(Response(200, body=reply)).needs_request


def test_the_version_before_need_not_name_a_request():
    links = {"00003": "OURS", "00002": "", "00001": "EARLIER"}
    feed = [
        revisions.Revision(id=key, transport=number, author="", timestamp="", title="", uri="")
        for key, number in links.items()
    ]
    assert span(feed, {"OURS"}, is_open=False).base.id == "00002"


@pytest.mark.parametrize("status", ["O", "P"])
def test_a_running_release(status):
    reply = tree(f'<tm:request tm:number="DEVK900001" tm:status="{status}"/>')
    assert transports.decode_request("DEVK900001", reply).is_being_released


def test_a_gcts_repository_that_another_user_has_created():
    known = RepositoryHandle(Repository(backend="gcts", id="app", url=""), Mask())
    reply = '{"log": [{"message": "Repository app was already created by user ANNA"}]}'
    with pytest.raises(AlreadyExists, match="ANNA"):
        gcts.create(known, "https://h/app", "DEV", GitCredentials()).finish(
            Response(500, body=reply)
        )
