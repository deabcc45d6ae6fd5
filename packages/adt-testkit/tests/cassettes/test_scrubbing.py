import base64
import json
import re
from contextlib import suppress
from urllib.parse import quote, unquote
from xml.etree import ElementTree as ET

import pytest
from attrs import evolve

import adt_core
from adt_core import Request, Response, errors
from adt_testkit import Cassette, CassetteMiss, Simulator
from adt_testkit.cassettes.player import Player
from adt_testkit.cassettes.scrubbing import PLACEHOLDER, Scrubber
from adt_testkit.cassettes.tape import Exchange, Tape
from adt_testkit.simulated import system_of

USER, PASSWORD, KEY = "J.QUIMBY", "pä55 w<o>rd&/+", "key-4711-abc"
SOURCE = Request("GET", "/sap/bc/adt/programs/programs/za/source/main")


def scrub(request, response, user="QUIMBY", **options):
    scrubber, exchange = Scrubber(**options), Exchange(request, response)
    scrubber.learn_system(user, "https://vh42.corp.example:44300")
    scrubber.learn(exchange)
    return scrubber.exchange(exchange)


def scrub_reply(text, request=None, **options):
    return scrub(request or Request("GET", "/a"), Response(200, {}, text), **options).outcome.text


def readable(path):
    """All that the file says, also in Base64 and percent-encoding."""
    text = json.dumps(json.loads(path.read_bytes()), ensure_ascii=False)
    for run in re.findall(r"[A-Za-z\d+/]{8,}=*", text):
        with suppress(ValueError):
            text += base64.b64decode(run).decode(errors="ignore")
    return (text + unquote(unquote(text))).lower()


async def test_planted_secrets_are_not_stored_and_the_cassette_still_replays(tmp_path):
    path = tmp_path / "c.json"
    source = (
        f"REPORT zplant.\n* by {USER.lower()} and Zebedee, http://127.0.0.1/?u={USER}\n"
        f"WRITE: '{PASSWORD}', '{quote(PASSWORD, safe='')}', 'Z{KEY}Z'."
    )

    async def steps(sap):
        await sap.objects.create("PROG", "ZPLANT", "REPORT zplant.", description=f"Of {USER}")
        await sap.objects.update("PROG", "ZPLANT", source, activate=True, overwrite=True)
        with pytest.raises(errors.ObjectLocked, match=r"(?i)zebedee"):
            await sap.objects.update(
                "PROG", "ZORDER_REPORT", "REPORT zorder_report.", overwrite=True
            )
        await sap.system.info()
        return (await sap.objects.read("PROG", "ZPLANT", force_refresh=True)).text

    async with Simulator() as sim:
        sim.set_password(USER, PASSWORD)
        sim.as_user("ZEBEDEE").lock("PROG", "ZORDER_REPORT")
        system = evolve(system_of(sim), user=USER.lower(), password=PASSWORD)
        transport = Cassette(path, secrets=[KEY]).transport(system)
        async with adt_core.connect(system, transport=transport) as sap:
            assert await steps(sap) == source
    sent = {
        value
        for request in sim.requests
        for value in (
            request.headers.get("Authorization", "").removeprefix("Basic "),
            request.headers.get("X-CSRF-Token", ""),
            request.query.get("lockHandle", ""),
            request.cookie("sap-contextid"),
            request.cookie("SAP_SESSIONID_DEV_100"),
        )
    } - {"", "fetch"}
    assert len(sent) >= 5
    stored = readable(path)
    planted = ["quimby", "zebedee", "developer", "pä55", KEY, "127.0.0.1", *sent]
    assert [secret for secret in planted if secret.lower() in stored] == []

    with Cassette(path) as cassette:
        async with adt_core.connect(cassette.system, transport=cassette.transport()) as sap:
            assert await steps(sap) == source


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("QUIMBY quimby Quimby", "ADTUSER1 adtuser1 Adtuser1"),
        ("a%20QUIMBY%20b %2524quimby", "a%20ADTUSER1%20b %2524adtuser1"),
        ("QUIMBYS Z_QUIMBY", "QUIMBYS Z_QUIMBY"),
        ("https://VH42.corp.example:44300/x", "https://adthost1.invalid/x"),
        ("u=https%3A%2F%2Fvh42.corp.example%3A44300%2Fx", "u=https%3A%2F%2Fadthost1.invalid%2Fx"),
        ("on vh42_A4H_00", "on adthost2.invalid_A4H_00"),
        ("https://u:pw@git.corp/r", "https://u:ADTSECRET1X@adthost2.invalid/r"),
        ('<a x:changedBy="ANN">ann, Anna</a>', '<a x:changedBy="ADTUSER2">adtuser2, Anna</a>'),
        ('<DATA user="DATA" data="1"/>', '<DATA user="ADTUSER2" data="1"/>'),
        ('<a owner="CORE" b="/adt/core"/>', '<a owner="ADTUSER2" b="/adt/core"/>'),
        ('<a owner="SAP" b="http://www.sap.com/x"/>', '<a owner="SAP" b="http://www.sap.com/x"/>'),
        ("<a><AS4USER>O&apos;NEIL</AS4USER></a>", "<a><AS4USER>ADTUSER2</AS4USER></a>"),
        ('{"userFullName": "Jo Ann Doe"}', '{"userFullName": "Adtuser2"}'),
        ('{"access_token": "abc.def-ghi"}', '{"access_token": "ADTSECRET1X"}'),
        ("<a>mail jo@corp.example</a>", "<a>mail adtuser2</a>"),
    ],
)
def test_forms(text, stored):
    assert scrub_reply(text) == stored


def test_a_short_name_is_left_alone_in_code():
    code = "SELECT MAX( maximum ) INTO @lv_max.\nx = 'max-width'. \" max one\n"
    prose = "* {0}\nIF sy-uname = '{0}'. \" ask {1}\nBREAK {1}."
    stored = scrub_reply(code + prose.format("MAX", "max"), SOURCE, user="MAX")
    assert stored == code + prose.format("ADTUSER1", "adtuser1")


def test_source_text_teaches_no_names():
    code = 'xml = \'<a user="value"/>\'. DATA(x) = VALUE t( ). " https://abap.example/docs'
    assert scrub_reply(code, SOURCE) == code


def test_keep():
    assert scrub_reply('<a user="ANN" owner="BOB"/>', keep=["ann"]) == (
        '<a user="ANN" owner="ADTUSER2"/>'
    )


def test_credentials_in_urls_and_headers():
    query = {"sap-user": "ANN", "sap-password": "hunter22", "x": "bearer/token1"}
    headers = {"authorization": "Bearer bearer/token1", "cookie": "MYSAPSSO2=ticket%21ticket"}
    reply = Response(
        302,
        {"location": "https://idp.corp/?t=ticket%21ticket&c=fresh-cookie", "x-node": "vh42"},
        "ANN hunter22",
        ("SAP_SESSIONID_A4H_001=fresh-cookie; domain=corp.example",),
    )
    stored = scrub(Request("GET", "/a", query, headers), reply)
    assert stored == Exchange(
        Request("GET", "/a", {"x": "ADTSECRET1X"}),
        Response(
            302,
            {"location": "https://adthost2.invalid/?t=ADTSECRET2X&c=ADTSECRET3X"},
            "ADTUSER2 ADTSECRET4X",
        ),
    )


def player(*users):
    exchanges = [
        Exchange(Request("GET", path, {"user": user}), Response(200, {}, f"of {user.lower()}"))
        for path, user in users
    ]
    return Player(Tape(tuple(exchanges)), "It")


def test_a_placeholder_stands_for_one_name_throughout_a_replay():
    playing = player(("/a", "ADTUSER2"), ("/b", "ADTUSER2"))
    assert playing.answer(Request("GET", "/a", {"user": "ANN"})).text == "of ann"
    for other in ("BOB", "ADTUSER1"):
        with pytest.raises(CassetteMiss):
            playing.answer(Request("GET", "/b", {"user": other}))
    assert playing.answer(Request("GET", "/b", {"user": "ANN"})).text == "of ann"


def test_the_replaying_user_takes_the_place_of_the_recording_one():
    playing = player(("/a", "ADTUSER2"), ("/a", "ADTUSER1"))
    logon = {"authorization": "Basic " + base64.b64encode(b"carol:x").decode()}
    assert playing.answer(Request("GET", "/a", {"user": "CAROL"}, logon)).text == "of carol"
    assert [request.query for request in playing.unplayed] == [(("user", "ADTUSER2"),)]


def shape(body):
    try:
        return [(node.tag, sorted(node.attrib)) for node in ET.fromstring(body).iter()]
    except ET.ParseError:
        return None


def test_real_replies_lose_their_names_and_keep_their_shape(captures):
    names = re.compile(r"\b(?:DEVELOPER|DEVUSR|TESTUSER)\b|saphost\d|a4hsandbox|\w\.example\.com")
    changed, left = 0, {}
    for file in sorted(captures.rglob("*.xml")):
        text = file.read_text("utf-8")
        path = "/system/users" if file.name.startswith("user") else "/a"
        stored = scrub_reply(text, Request("GET", path))
        changed += bool(PLACEHOLDER.search(stored))
        if found := names.findall(unquote(stored)):
            left[file.name] = set(found)
        assert shape(text.removeprefix("\ufeff")) == shape(stored), file
    assert left == {}
    assert changed > 30
