"""Raw requests: what they are judged to do, and what reaches the system."""

import json
from urllib.parse import unquote

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from adt_core import Decision, Effect, Policy
from adt_core.errors import Declined, InvalidInput, OutcomeUnknown, Refused
from adt_core.ops import raw
from adt_core.ops.raw_request import RawRequest, build, canonical
from adt_core.ops.raw_rules import classify
from adt_core.wire.http import Response

A, G = "/sap/bc/adt/", "/sap/bc/cts_abapvcs/"
P = "/sap/opu/odata/UI2/PAGE_BUILDER_CUST/"
CORE = 'xmlns:adtcore="http://www.sap.com/adt/core"'
ONLY_TMP = evolve(Policy.permissive(), allowed_packages="$TMP")


def judge(call, **more):
    method, path = call.split(" ", 1)
    return classify(build(RawRequest(method, path if path[0] == "/" else A + path, **more)))


def activation(*attributes):
    listed = "".join(f"<adtcore:objectReference {each}/>" for each in attributes)
    return f"<adtcore:objectReferences {CORE}>{listed}</adtcore:objectReferences>"


def program(name):
    return f'adtcore:uri="{A}programs/programs/{name}" adtcore:name="{name.upper()}"'


def posts(sim):
    sent = [part for request in sim.requests for part in request.parts or [request]]
    return [request for request in sent if request.method != "GET"]


EFFECTS = {
    "GET oo/classes/%2Facme%2Fcl_x/source/main": Effect.READ,
    "HEAD discovery": Effect.READ,
    "POST repository/informationsystem/usageReferences": Effect.READ,
    "POST ddic/tables/validation": Effect.READ,
    "POST cts/transportchecks": Effect.READ,
    "POST atc/worklists?checkVariant=DEFAULT": Effect.READ,
    f"GET {G}repository/r/branches": Effect.READ,
    f"GET {P}Pages('X-SAP-UI2-CATALOGPAGE%3AZ')/PageChipInstances": Effect.READ,
    "GET runtime/dump/2026%20%20X/summary": Effect.DATA,
    "GET runtime/dump/2026%20%20X": Effect.READ,
    "GET runtime/dump/2026%20%20X/formatted": Effect.DATA,
    "POST datapreview/ddic?ddicEntityName=t000": Effect.DATA,
    "POST datapreview/cds?ddlSourceName=zi_order": Effect.DATA,
    "POST oo/classrun/zcl_x": Effect.EXECUTE,
    "POST abapunit/testruns": Effect.EXECUTE,
    "POST runtime/traces/abaptraces/requests": Effect.EXECUTE,
    "POST debugger?method=getStack": Effect.DEBUG,
    "POST debugger/listeners": Effect.DEBUG,
    "POST debugger?METHOD=setVariableValue": Effect.DEBUG | Effect.WRITE,
    "POST debugger?method=other": Effect.DEBUG | Effect.RAW,
    "GET debugger/actions": Effect.DEBUG | Effect.RAW,
    "POST cts/transports": Effect.TRANSPORT,
    "POST cts/transportrequests/DEVK900001/newreleasejobs": Effect.TRANSPORT,
    "GET abapgit/repos/1/stage": Effect.GIT,
    f"GET {G}repository/r/pullByCommit": Effect.GIT,
    f"GET {G}repository/r/branches/main/switch": Effect.GIT,
    f"GET {G}repository/r/push": Effect.GIT,
    f"GET {G}repository/r/other": Effect.GIT | Effect.RAW,
    "GET navigation/indexupdate": Effect.RAW,
    "GET wdy/components/zx": Effect.READ,
    "GET crosstrace/traces/1/records": Effect.DATA,
    "GET dlp/logs/1": Effect.DATA,
    "GET zacme/payslips": Effect.DATA | Effect.RAW,
    "GET runtime/traces/abaptraces/1/attributes?title=x": Effect.EXECUTE | Effect.RAW,
    "POST atc/worklists?action=x": Effect.RAW,
    "POST atc/exemptions/apply": Effect.RAW,
    "POST checkruns/": Effect.RAW,
    "POST CheckRuns": Effect.RAW,
    "POST quickfixes/proposals/x": Effect.RAW,
    "POST refactorings?step=preview": Effect.RAW,
    "POST deletion/delete": Effect.RAW,
    "PUT abapsource/prettyprinter/settings": Effect.RAW,
    "PUT checkruns": Effect.RAW,
}
NEVER = [
    "GET security/reentranceticket",
    "GET core/http/sessions",
    "POST communication/batch",
    "POST debugger/batch",
    "POST datapreview/amdp",
    "POST datapreview/cds?ddlSourceName=x&action=followAssociation",
    "GET /sap/public/bc/icf/logoff",
    "POST /sap/bc/soap/rfc",
    f"POST {P}$batch",
    f"GET {P}CloneCatalog",
    f"GET {P}PageChipInstances?$filter=x",
    "POST oo/classes/zcl_x?_action=LOCK",
    "POST debugger?method=getStack&Method=stepOver",
    "GET discovery?SAP-Client=000",
    "GET discovery?sap%2Duser=x",
    "GET discovery?~request_method=DELETE",
    "GET /sap(bD1lbg==)/bc/adt/discovery",
    "GET oo/%2e%2e/discovery",
    "GET oo/classes/x%2f..%2fy",
    "GET oo/%252e%252e/discovery",
    "GET oo//classes",
    "GET oo\\classes",
    "GET discovery;x=1",
]


@pytest.mark.parametrize(("call", "effect"), EFFECTS.items())
def test_effect(call, effect):
    assert judge(call).effect == effect


@pytest.mark.parametrize("call", NEVER)
def test_no_switch_permits(call):
    with pytest.raises(Refused):
        judge(call)


@pytest.mark.parametrize("path", ["https://other.invalid/sap/bc/adt/x", "//other.invalid/", "@x/"])
def test_only_a_path_is_taken(path):
    with pytest.raises(Refused, match="configured system"):
        build(RawRequest("GET", path))


@pytest.mark.parametrize(
    "name",
    [
        *("Authorization", "cookie", "X-CSRF-Token", "X-sap-adt-sessiontype", "sap-client", "Host"),
        *("X-HTTP-Method-Override", "Transfer-Encoding", "Content-Length", "Connection"),
    ],
)
def test_reserved_headers(name):
    with pytest.raises(Refused, match="cannot set the header"):
        judge("GET discovery", headers={name: "x"})


@pytest.mark.parametrize(
    "content_type",
    [
        "application/x-www-form-urlencoded",
        "Multipart/mixed",
        "text/plain; charset=utf-16",
        "a\r\nb",
    ],
)
def test_a_body_has_one_reading(content_type):
    with pytest.raises((Refused, InvalidInput)):
        judge("POST checkruns", headers={"Content-Type": content_type}, body="a=b")


@st.composite
def respelled(draw):
    call = draw(
        st.sampled_from([*(c for c, e in EFFECTS.items() if e != Effect.READ), *NEVER[:11]])
    )
    method, target = call.split(" ")
    path, mark, query = (target if target[0] == "/" else A + target).partition("?")
    letters = list(path)
    for index in draw(st.sets(st.integers(1, len(path) - 1), max_size=3)):
        if "%" not in path[max(index - 2, 0) : index + 1]:
            c = path[index]
            slashes = ["//", "/./", "/x/../", "%20/", "/%2f", ";a/", "\\"] if c == "/" else []
            options = [c.swapcase(), f"%{ord(c):02X}", f"%25{ord(c):02x}", *slashes]
            letters[index] = draw(st.sampled_from(options))
    end = draw(st.sampled_from(["", "", "/", "%20", "%2f", "/.", "%00", "%3f"]))
    return call, f"{method} {''.join(letters)}{end}{mark}{query}"


@given(respelled())
def test_no_spelling_needs_less(pair):
    call, other = pair
    try:
        verdict = judge(other)
    except (Refused, InvalidInput):
        return
    assert EFFECTS[call] in verdict.effect or (Effect.RAW in verdict.effect and not verdict.scope)
    assert EFFECTS[call] & ~Effect.WRITE in verdict.effect


@given(st.lists(st.sampled_from([*"/.%aZ \\;(ä#?", "%2f", "%2E", "%25", "%41", "%ff"]), max_size=9))
def test_the_path_that_is_sent_is_settled(pieces):
    try:
        path = build(RawRequest("GET", f"{A}oo/{''.join(pieces)}")).path
    except (Refused, InvalidInput):
        return
    assert canonical(path) == path
    assert not {".", ".."} & set(unquote(unquote(path)).split("/"))


@pytest.mark.parametrize(
    "body",
    [
        activation(program("zmine"), f'adtcore:uri="{A}unknown/type/x"'),
        activation(program("zmine"), 'adtcore:name="ZTHEIRS"'),
        activation(f'adtcore:uri="{A}programs/programs/zmine" adtcore:name="ZTHEIRS"'),
        activation(f'{program("zmine")} adtcore:type="CLAS/OC"'),
        activation(f'{program("zmine")} uri="{A}programs/programs/ztheirs"'),
        activation(f'adtcore:uri="{A}programs/programs/zmine/../ztheirs"'),
        "<!DOCTYPE x>" + activation(program("zmine")),
        "not XML",
    ],
)
def test_a_doubtful_list_is_tied_to_no_package(body):
    assert judge("POST activation?method=activate", body=body).scope is None


async def test_a_read_needs_nothing(sim, connect):
    sap = connect(Policy(read_only=True))
    reply = await sap.raw.request(
        "get", f"{A}oo/classes/%2Facme%2Fcl_x/source/main?version=active", query={"a": ["&", True]}
    )
    assert reply.ok
    assert "/acme/cl_x" in reply.text.lower()
    assert sim.requests[-1].query_values("a") == ["&", "true"]
    assert not {"set-cookie", "x-csrf-token"} & reply.headers.keys()


async def test_sql_passes_the_guard_and_the_blocked_tables(sim, connect):
    sap, path = connect(Policy(allow_free_sql=True)), f"{A}datapreview/freestyle"
    for client, target, body, error in [
        (connect(Policy(allow_data_preview=True)), path, "SELECT * FROM zorders", "FREE_SQL"),
        (sap, path, "SELECT * FROM t000 WHERE x IN ( SELECT bname FROM usr02 )", "USR02"),
        (sap, path, "DELETE FROM zorders", "Only one SELECT"),
        (sap, f"{path}?rowNumber=5001", "SELECT * FROM zorders", "5,000"),
        (sap, f"{A}datapreview/ddic?ddicEntityName=t000", "SELECT * FROM usr02", "USR02"),
        (connect(), f"{A}datapreview/ddic?ddicEntityName=usr02", "", "USR02"),
    ]:
        with pytest.raises((Refused, InvalidInput), match=error):
            await client.raw.request("POST", target, body=body)
    assert not sim.requests
    padded = f"\ufeffSELECT * FROM zorders{' ' * 300}WHERE customer = 'NOBODY'"
    reply = await sap.raw.request("POST", path, body=padded)
    assert "totalRows>0<" in reply.text


async def test_the_package_rule_holds(sim, connect, audit_lines):
    sim.add("PROG", "ZMINE", "REPORT zmine.", active=False)
    sim.add("PROG", "ZTHEIRS", "REPORT ztheirs.", "ZFINANCE", active=False)
    sap, activate = connect(ONLY_TMP), f"{A}activation?method=activate"
    home = f'<p><packageRef name="$TMP" uri="{A}packages/zfinance"/></p>'
    deletion = f"<deletionRequest {CORE}><object {program('ztheirs')}/></deletionRequest>"
    for method, path, body, error in [
        ("POST", activate, activation(program("zmine"), program("ztheirs")), "ZFINANCE"),
        ("POST", f"{A}deletion/delete", deletion, "ZFINANCE"),
        ("DELETE", f"{A}programs/programs/ZTHEIRS", "", "ZFINANCE"),
        ("PUT", f"{A}textelements/programs/ztheirs/source/symbols", "x", "ZFINANCE"),
        ("PUT", f"{A}programs/programs/zmine", home, "ZFINANCE"),
        ("POST", f"{A}programs/programs", home, "ZFINANCE"),
        ("POST", f"{A}refactorings", activation(program("zmine")), "cannot be tied"),
        ("DELETE", f"{A}programs/programs%2fztheirs", "", "cannot be tied"),
        ("GET", f"{G}repository/r/pullByCommit", "", "cannot be tied"),
    ]:
        with pytest.raises(Refused, match=error):
            await sap.raw.request(method, path, body=body)
        assert audit_lines()[-1]["refused"]
    assert not posts(sim)
    assert (await sap.raw.request("POST", activate, body=activation(program("zmine")))).ok
    assert sim.is_active("PROG", "ZMINE")
    assert (audit_lines()[-1]["objects"], audit_lines()[-1]["ok"]) == (["PROG ZMINE"], True)


async def test_the_transport_list_holds(sim, connect):
    sap = connect(evolve(Policy.permissive(), allowed_transports="DEVK900001"))
    for method, path, body in [
        ("DELETE", "cts/transportrequests/devk900002", ""),
        ("PUT", "cts/transportrequests/DEVK900001", '<root number="DEVK90000&#50;"/>'),
        ("POST", "cts/other", ""),
        ("POST", "cts/transports", "<DATA><DEVCLASS>ZSHOP</DEVCLASS></DATA>"),
        ("POST", "cts/transportrequests", '<root useraction="newrequest"/>'),
        ("GET", "cts/transportrequests/DEVK900002/relwithignwarning", ""),
        ("DELETE", "oo/classes/zcl_order?CORRNR=DEVK900002", ""),
        ("POST", "deletion/delete", "<r><transportNumber>DEVK900002</transportNumber></r>"),
    ]:
        with pytest.raises(Refused, match="ALLOWED_TRANSPORTS"):
            await sap.raw.request(method, A + path, body=body)
    assert not posts(sim)


async def test_each_part_of_a_batch_is_judged(sim, connect):
    sap = connect(Policy(allow_writes=True))
    reads = [RawRequest("GET", f"{A}oo/classes/{name}") for name in ("zcl_order", "zcl_none")]
    with pytest.raises(Refused, match="RAW_WRITES"):
        await sap.raw.batch([*reads, RawRequest("DELETE", f"{A}oo/classes/zcl_order")])
    assert not sim.requests
    assert [reply.status for reply in await sap.raw.batch(reads)] == [200, 404]
    assert len(sim.requests[-1].parts) == 2


async def test_a_change_is_confirmed_and_its_failure_is_no_success(sim, sap, audit_lines):
    sim.add("PROG", "ZMINE", "REPORT zmine.\nbroken.", active=False)
    sim.script_syntax_error("broken", "No such statement")
    call = ("POST", f"{A}activation?method=activate")

    async def decline(proposal):
        assert "ZMINE" in proposal.items[0].diff
        return Decision()

    with pytest.raises(Declined):
        await sap.reviewed_by(decline).raw.request(*call, body=activation(program("zmine")))
    assert not posts(sim)
    reply = await sap.raw.request(*call, body=activation(program("zmine")))
    assert (reply.status, reply.ok, audit_lines()[-1]["ok"]) == (200, False, False)


async def test_a_change_without_a_reply_is_not_sent_again(sim, sap):
    sim.on("GET", f"{G}repository/r/push").drop()
    with pytest.raises(OutcomeUnknown):
        await sap.raw.request("GET", f"{G}repository/r/push")
    assert sum(request.path.endswith("push") for request in sim.requests) == 1


def test_secrets_stay_out_of_a_reply():
    body = {
        "url": "https://me:hidden1@git.invalid/r",
        "config": [{"key": "CLIENT_VCS_AUTH_PWD", "value": "hidden2"}, {"key": "A", "value": "on"}],
        "token": "hidden3",
        "log": "hidden-4 hidden-5 hidden-6 MYSAPSSO2=hidden-seven",
    }
    response = Response(500, {"X-CSRF-Token": "hidden-4"}, json.dumps(body), ("c=hidden-5; a",))
    reply = raw.decode(judge(f"GET {G}repository/r"), ("hidden-6",), response)
    assert "hidden" not in f"{reply} {reply.text}"
    assert reply.redacted
    assert json.loads(reply.text)["config"][1]["value"] == "on"
    one = Response(200, {}, '{"result":{"value":"hidden"}}')
    assert "hidden" not in raw.decode(judge(f"GET {G}repository/r/config/X_TOKEN"), (), one).text


def test_source_and_binary_bodies_are_untouched():
    for body in (b"password = 'x'.\r\n<token>a</token>", b"\x89PNG\x00\xff"):
        reply = raw.decode(judge("GET oo/classes/x/source/main"), (), Response(200, {}, body))
        assert (reply.body, reply.redacted) == (body, False)


async def test_another_user_is_debugged_only_with_that_switch(sim, connect):
    sap = connect(Policy(allow_debug=True))
    for path, body in [("listeners?requestUser=ANNA", ""), ("breakpoints", '<b requestUser="A"/>')]:
        with pytest.raises(Refused, match="OTHER_USERS"):
            await sap.raw.request("POST", f"{A}debugger/{path}", body=body)
    assert not any("debugger" in request.path for request in sim.requests)
    await sap.raw.request("GET", f"{A}debugger/listeners", query={"requestUser": sim.user})
    assert sim.requests[-1].path.endswith("debugger/listeners")


async def test_the_request_that_holds_the_object_counts_although_it_is_not_named(sim, connect):
    path = "/sap/bc/adt/oo/classes/zcl_shop_pricing/source/main"
    sap = connect(evolve(Policy.permissive(), allowed_transports="DEVK900077"))
    for query in ({}, {"corrNr": "DEVK900077"}):
        with pytest.raises(Refused, match="transport DEVK900001 is not in"):
            await sap.raw.request("PUT", path, query=query, body="* x")
    assert not [request for request in sim.requests if request.method == "PUT"]
    await sap.raw.request("PUT", path.replace("shop_pricing", "order"), body="* local")
    sap = connect(evolve(Policy.permissive(), allowed_transports="DEVK900001"))
    await sap.raw.request("PUT", path, body="* x")
    assert sum(request.method == "PUT" for request in sim.requests) == 2
