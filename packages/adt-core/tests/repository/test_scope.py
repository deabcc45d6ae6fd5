"""Reading a transport request, and what a run covers."""

from datetime import datetime
from xml.etree import ElementTree as ET

import pytest

from adt_core import Effect, ObjectRef, Operation, Response, errors
from adt_core._repository.scope import objects_in
from adt_core.ops.transports import TransportEntry, decode_request, read_request


@pytest.fixture
def link(sap):
    return sap._ctx  # noqa: SLF001


def recorded(captures, name, number):
    return decode_request(number, Response(200, body=(captures / "transports" / name).read_bytes()))


def test_a_recorded_request(captures):
    request = recorded(captures, "request.xml", "DEVK900001")
    assert (request.owner, request.type, request.target) == ("DEVELOPER", "K", "PRD")
    assert request.long_description == "This is a longer description of the transport request."
    assert request.changed_at == datetime.fromisoformat("2025-11-29T19:31:44")
    assert [(t.number, t.is_released, len(t.entries)) for t in request.tasks] == [
        ("DEVK900002", False, 2),
        ("DEVK900003", True, 1),
    ]
    assert [entry.main for entry in request.entries] == [
        ("CLAS", "ZCL_TEST_CLASS"),
        ("FUGR", "ZTEST_FUNCTION_GROUP"),
        ("PROG", "ZTEST_REPORT"),
    ]


def test_a_task_stands_beside_its_request(captures):
    request = recorded(captures, "task.xml", "DEVK900002")
    assert request.number == request.task("DEVK900002").parent == "DEVK900001"
    assert [entry.description for entry in request.entries] == ["Test Class"]


def test_a_list_in_place_of_the_request_is_matched_by_number(captures):
    request = recorded(captures, "tree.xml", "TRLK900454")
    assert request.uri == "/sap/bc/adt/cts/transportrequests/TRLK900454"
    with pytest.raises(errors.NotFound, match="TRLK999999"):
        recorded(captures, "tree.xml", "TRLK999999")


def test_entries_are_collected_at_any_depth_and_once():
    one = '<abap_object pgmid="R3TR" type="CLAS" name="ZCL_A" obj_info="A" {}/>'
    locked = one.format('lock_status="X"')
    body = (
        f'<root><request number="A4HK900001"><all_objects>{one.format("")}</all_objects>'
        f'<task number="A4HK900002">{locked}</task></request></root>'
    )
    [entry] = decode_request("A4HK900001", Response(200, body=body)).entries
    assert (entry.description, entry.locked) == ("A", True)


@pytest.mark.parametrize(
    ("pgmid", "type", "name", "main"),
    [
        ("LIMU", "METH", f"{'ZCL_A':30}ZIF_A~RUN", ("CLAS", "ZCL_A")),
        ("LIMU", "METH", f"{'Z' * 30}RUN", ("CLAS", "Z" * 30)),
        ("LIMU", "CINC", f"{'/ACME/CL_A':=<30}CCAU", ("CLAS", "/ACME/CL_A")),
        ("LIMU", "CPUB", "ZCL_A", ("CLAS", "ZCL_A")),
        ("LIMU", "REPT", f"{'ZCL_A':=<30}CP", ("CLAS", "ZCL_A")),
        ("LIMU", "REPS", f"{'ZIF_A':=<30}IU", ("INTF", "ZIF_A")),
        ("LIMU", "REPS", "/ACME/SAPLAPI", ("FUGR", "/ACME/API")),
        ("LIMU", "REPS", "ZREPORT", ("PROG", "ZREPORT")),
        ("LIMU", "REPS", f"{'Z' * 29}_CHECKS", ("PROG", f"{'Z' * 29}_CHECKS")),
        ("LIMU", "DYNP", f"{'ZREPORT':40}0100", ("PROG", "ZREPORT")),
        ("LIMU", "MESS", "ZSHOP001", ("MSAG", "ZSHOP")),
        ("LIMU", "TABD", "ZORDERS", ("TABL", "ZORDERS")),
        ("LIMU", "FUNC", "Z_PRICE", ("FUNC", "Z_PRICE")),
        ("LIMU", "DOCU", "DEZORDER", None),
        ("CORR", "RELE", "DEVK900002 20250101", None),
    ],
)
def test_parts_belong_to_main_objects(pgmid, type, name, main):
    assert TransportEntry(pgmid=pgmid, type=type, name=name).main == main


@pytest.mark.parametrize("name", ["request.xml", "task.xml"])
async def test_the_simulator_uses_the_recorded_names(sim, link, captures, name):
    def names(body):
        nodes = ET.fromstring(body).iter()
        return {(n.tag, c) for n in nodes for c in [*n.attrib, *(child.tag for child in n)]}

    number = sim.add_transport("Work", objects=[("CLAS", "ZCL_ORDER")])
    task = (await link.executor.run(read_request(number))).tasks[0].number
    request = read_request(task if name == "task.xml" else number).request
    reply = await link.executor.run(Operation(request, lambda response: response, Effect.READ))
    assert names(reply.body) <= names((captures / "transports" / name).read_bytes())


async def test_a_transport_gives_main_objects_and_says_what_it_skips(sim, link):
    objects = [("CLAS", "ZCL_ORDER"), ("INCL", "ZORDER_TOP"), ("FUNC", "Z_ORDER_PRICE")]
    number = sim.add_transport("Work", objects=objects)
    extra = {("DEVC", "ZSHOP"), ("TRAN", "ZVA01"), ("PROG", "ZGONE")}
    sim._system.transports.find(number).objects.update(dict.fromkeys(extra, 0))  # noqa: SLF001
    found = await objects_in(link, transport=number.lower())
    assert found.label == f"transport {number}"
    assert set(map(str, found.refs)) == {"CLAS ZCL_ORDER", "INCL ZORDER_TOP", "FUGR ZORDER_API"}
    assert [each.name for each in found.skipped] == ["DEVC ZSHOP", "PROG ZGONE", "TRAN ZVA01"]
    task = (await link.executor.run(read_request(number))).tasks[0].number
    assert (await objects_in(link, transport=task)).skipped == ()


@pytest.mark.parametrize(("type", "name"), [("FUNC", "Z_ORDER_PRICE"), ("REPS", "LZORDER_APITOP")])
async def test_members_of_a_group_stand_for_the_group(sim, link, type, name):
    entry = f'<abap_object pgmid="LIMU" type="{type}" name="{name}"/>'
    comment = '<abap_object pgmid="CORR" type="RELE" name="DEVK900002"/>'
    body = f'<root><request number="DEVK900001">{entry}{comment}</request></root>'
    sim.on("GET", "*/DEVK900001").status(200, body)
    found = await objects_in(link, transport="DEVK900001")
    assert (found.refs, found.skipped) == ((ObjectRef("FUGR", "ZORDER_API"),), ())


async def test_a_package_is_walked_to_the_bottom(sim, link):
    sim.add_package("ZTOP")
    sim.add_package("ZLOW", parent="ZTOP")
    sim.add("PROG", "ZDEEP", "REPORT zdeep.", package="ZLOW")
    for how in ({"package": "ztop"}, {"objects": [ObjectRef("DEVC", "ZTOP")]}):
        found = await objects_in(link, **how)
        assert (found.refs, found.label) == ((ObjectRef("PROG", "ZDEEP"),), "package ZTOP")


@pytest.mark.parametrize("sim", [{"release": "750"}, {"release": "758"}], indirect=True)
@pytest.mark.parametrize("how", [{"package": "ZNONE"}, {"transport": "DEVK999999"}])
async def test_what_is_missing_is_an_error(sim, link, how):
    sim.add_transport("Another one")
    with pytest.raises(errors.NotFound, match=next(iter(how.values()))):
        await objects_in(link, **how)


async def test_bad_scopes_are_refused_before_anything_is_sent(sim, link):
    for how in ({}, {"package": " "}, {"package": "ZSHOP", "transport": "DEVK900001"}):
        with pytest.raises(errors.InvalidInput, match="exactly one"):
            await objects_in(link, **how)
    with pytest.raises(errors.LimitExceeded, match="500"):
        await objects_in(link, objects=[ObjectRef("PROG", f"Z{n}") for n in range(501)])
    assert not sim.requests
