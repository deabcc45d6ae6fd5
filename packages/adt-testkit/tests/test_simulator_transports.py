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
