import re
from xml.etree import ElementTree as ET

import pytest

CTS = "cts/transportrequests"
ANY = {"Accept": "application/*", "Content-Type": "text/plain"}
NEW_TASK = (
    '<tm:root xmlns:tm="http://www.sap.com/cts/adt/tm" tm:targetuser="DEVELOPER"'
    ' tm:useraction="newtask"/>'
)


def names(text):
    nodes = ET.fromstring(text).iter()
    return {name for x in nodes for name in (x.tag, *(f"{x.tag} {key}" for key in x.attrib))}


@pytest.mark.parametrize(
    ("recording", "method", "path", "body", "adds"),
    [
        ("release-success", "POST", "/DEVK900002/newreleasejobs", None, set()),
        ("release-blocked", "POST", "/DEVK900001/newreleasejobs", None, set()),
        ("task-created", "POST", "/DEVK900001/tasks", NEW_TASK, set()),
        ("tree-with-targets", "GET", "?targets=true&requestStatus=D", None, {"request", "task"}),
    ],
)
async def test_names_are_the_recorded_ones(wire, captures, recording, method, path, body, adds):
    own = names((await wire.send(method, CTS + path, body, ANY)).text)
    recorded = names((captures / "transports" / f"{recording}.xml").read_bytes())
    if adds:  # The list has the attributes of a single request, and this recording no objects.
        recorded |= names((captures / "transports" / "request.xml").read_bytes())
    assert own <= recorded
    assert {x for x in recorded if " " not in x} <= own


async def test_the_list_needs_a_status_and_its_own_media_type(wire):
    assert "tm:request" not in (await wire.get(CTS, ANY)).text
    one = {"Accept": "application/vnd.sap.adt.transportorganizer.v1+xml"}
    assert (await wire.get(CTS, one)).status == 406


@pytest.mark.parametrize(
    ("recording", "path"),
    [("user", "/DEVELOPER"), ("users-search", "?querystring=DEV*&maxcount=50")],
)
async def test_users_have_the_recorded_names(wire, captures, recording, path):
    own = names((await wire.get(f"system/users{path}", {"Accept": "application/*"})).text)
    assert own == names((captures / "system" / f"{recording}.xml").read_bytes())


def refusal(text):
    """The type, and the message without its numbers and system."""
    root = ET.fromstring(text)
    return root.find("type").get("id"), re.sub(r"(A4H|DEV)(K\d+)?", "", root.findtext("message"))


async def create_report(wire, query):
    root = "adt/programs/programs/abapProgram"
    return await wire.create(f"programs/programs{query}", root, "ZNEW", "ZSHOP")


@pytest.mark.parametrize(
    ("number", "recording"),
    [("DEVK900002", "corrnr-is-task-403"), ("DEVK999999", "corrnr-unknown-403")],
)
async def test_a_create_refuses_what_is_no_request(wire, captures, number, recording):
    reply = await create_report(wire, f"?corrNr={number}")
    recorded = (captures / "errors" / f"{recording}.xml").read_text()
    assert (reply.status, refusal(reply.text)) == (403, refusal(recorded))
    assert not wire.sim.exists("PROG", "ZNEW")


async def test_a_create_without_a_request_gets_one_that_sap_makes_up(wire):
    assert (await create_report(wire, "")).status == 200
    made_up = wire.sim.transport_of("PROG", "ZNEW")
    assert "Generated Request" in (await wire.get(f"{CTS}/{made_up}", ANY)).text
    reply = await wire.write("programs/programs/znew", "* x", "&corrNr=DEVK900001")
    assert reply.status == 500
    assert f'<entry key="corrNr">{made_up}<' in reply.text
    reply = await wire.write("programs/programs/znew", "* x", "&corrNr=DEVK900002")
    assert (reply.status, ">037<" in reply.text) == (400, True)


async def test_refusals_of_the_organizer_are_the_recorded_ones(wire, captures):
    def recorded(name):
        return refusal((captures / "transports" / f"{name}.xml").read_text())

    reply = await wire.get(f"{CTS}/DEVK999999", ANY)
    assert (reply.status, refusal(reply.text)) == (404, recorded("not-found-758"))
    reply = await wire.send("DELETE", f"{CTS}/DEVK900002", None, ANY)
    assert (reply.status, refusal(reply.text)) == (400, recorded("delete-locked-objects-400"))
    assert (await wire.send("DELETE", f"{CTS}/DEVK999999", None, ANY)).status == 200
    wire.sim.script_old_transport_organizer()
    reply = await wire.get(f"{CTS}/DEVK999999", ANY)
    assert (reply.status, refusal(reply.text)) == (400, recorded("not-found-400-754"))


async def test_an_inactive_object_stops_a_release_at_once(wire):
    wire.sim.as_user("ANNA").edit("CLAS", "ZCL_SHOP_PRICING", "* x", activate=False)
    reply = await wire.send("POST", f"{CTS}/DEVK900002/newreleasejobs", None, ANY)
    assert 'status="abortrelinacobj"' in reply.text


async def test_the_list_is_the_callers_unless_it_names_a_user(wire):
    number = wire.sim.add_transport("Anna's", "ANNA")
    assert number not in (await wire.get(f"{CTS}?requestStatus=D", ANY)).text
    assert number in (await wire.get(f"{CTS}?requestStatus=D&user=*", ANY)).text


async def test_the_request_that_holds_a_class(wire):
    accept = {"Accept": "application/vnd.sap.as+xml"}
    held = await wire.get("oo/classes/zcl_shop_pricing/transports", accept)
    assert "<CORRNR>DEVK900001</CORRNR><CORRUSER>DEVELOPER</CORRUSER>" in held.text
    free = await wire.get("oo/classes/zcl_order/transports", accept)
    assert (free.status, free.text) == (200, "")
    assert (await wire.get("programs/programs/zorder_report/transports", accept)).status == 404
