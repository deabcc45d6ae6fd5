"""Calls that ARC-1 and its skills send, and that the tool list does not show."""

import json
import re

import pytest

from adt_core import Policy

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
SCAFFOLD = {"action": "rap_scaffold", "table": "ZORDERS", "name": "SALES", "dryRun": False}


def sent(sim, path):
    requests = (each for request in sim.requests for each in (request, *request.parts))
    return [x.body.decode() for x in requests if x.method == "POST" and x.path.endswith(path)]


async def test_a_diff_by_sapread(call, make_app, sim):
    revision = (await call("SAPRead", type="VERSIONS", name="ZCL_ORDER")).data["revisions"][0]
    await call("SAPWrite", action="replace", **ORDER, edits=[{"old": "* 5 /", "new": "* 6 /"}])
    asked = ORDER | {"action": "diff", "fromLabel": "Before", "toLabel": "Mine"}
    for old in ("active", revision["id"], revision["uri"]):
        text = (await make_app(format="json").call("SAPRead", asked | {"from": old})).text
        assert text.startswith("CLAS ZCL_ORDER, Before (-) to Mine (+): 1 different; +1 -1")
        assert re.search(r"^--- .*Before.*\n\+\+\+ .*Mine", text, re.MULTILINE)
    denied = make_app(Policy(deny_actions="SAPCompare.versions"))
    assert (await denied.call("SAPRead", asked)).data["error"] == "Refused"


@pytest.mark.parametrize(
    ("op", "value", "condition"),
    [
        ("!=", "' OR 1=1", "<> ''' OR 1=1'"),
        ("=", "", "= ''"),
        ("not  in", "'a,b', 'c''d'", "NOT IN ( 'a,b', 'c''d' )"),
        ("IN", "(1,2)", "IN ( '1', '2' )"),
        ("IS NOT NULL", None, "IS NOT NULL"),
    ],
)
async def test_a_table_query_quotes_its_values(call, sim, op, value, condition):
    where = [{"field": "customer", "op": op, "value": value}]
    reply = await call(
        "SAPRead", type="TABLE_QUERY", name="zorders", columns=["amount"], where=where
    )
    assert reply.data["columns"] == ["AMOUNT"]
    statement = " ".join(sent(sim, "freestyle")[-1].split())
    assert statement == f"SELECT AMOUNT FROM ZORDERS WHERE CUSTOMER {condition}"


@pytest.mark.parametrize(
    ("op", "value", "cause"),
    [("= 1 OR", "x", "no operator"), ("=", None, "needs a value"), ("IN", "'a", "needs a list")],
)
async def test_a_malformed_condition_is_not_sent(call, sim, op, value, cause):
    where = [{"field": "customer", "op": op, "value": value}]
    reply = await call("SAPRead", type="TABLE_QUERY", name="ZORDERS", where=where)
    assert (reply.ok, cause in reply.text, sim.requests) == (False, True, [])


async def test_single_and_up_to_limit_the_rows(call):
    async def found(sql, **more):
        table = (await call("SAPQuery", sql=sql, **more)).data
        return len(table["rows"]), "note" in table

    everything, _ = await found("SELECT * FROM zorders UP TO 0 ROWS")
    assert everything > 2
    assert await found("select single * from zorders") == (1, False)
    assert await found("SELECT * FROM zorders UP TO 2 ROWS WHERE amount > 0") == (2, False)
    assert await found("SELECT * FROM zorders up to 2 rows.", maxRows=1) == (1, True)
    assert await found("SELECT * FROM zorders UP TO 999999 ROWS") == (everything, False)
    assert "SAPQuery action=preview" in (await call("SAPQuery", sql="ZI_ORDER")).text


@pytest.fixture
async def define(call, sim):
    """Sends the definition of ZCL_ORDER with one text replaced."""
    await call("SAPRead", **ORDER)
    old = re.search(r"(?s)^CLASS .*?ENDCLASS\.", sim.source("CLAS", "ZCL_ORDER"), re.MULTILINE)[0]

    async def define(before, after, **more):
        assert before in old
        source = old.replace(before, after).replace("\n", "\r\n")
        return await call(
            "SAPWrite", action="edit_class_definition", **ORDER, source=source, **more
        )

    return define


async def test_a_new_definition_leaves_the_rest(define, sim):
    before = sim.source("CLAS", "ZCL_ORDER")
    assert (await define("PRIVATE SECTION.", "PRIVATE SECTION.\n    DATA n TYPE i.")).ok
    assert sim.source("CLAS", "ZCL_ORDER").replace("\n    DATA n TYPE i.", "") == before
    assert sim.source("CLAS", "ZCL_ORDER") != before


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("PRIVATE SECTION.", "PRIVATE SECTION.\n    METHODS greet.", "(?s)GREET.*add_method"),
        ("METHODS total", "METHODS total ABSTRACT", "(?s)TOTAL.*delete_method"),
        ("CLASS zcl_order", "CLASS zcl_other", "not just the definition of zcl_order"),
        ("ENDCLASS.", "ENDCLASS.\nDATA x TYPE i.", "not just the definition"),
        ("ENDCLASS.", "", "no complete ENDCLASS"),
    ],
)
async def test_a_definition_that_does_not_fit_is_refused(define, sim, before, after, cause):
    stored = sim.source("CLAS", "ZCL_ORDER")
    assert re.search(cause, (await define(before, after)).text)
    assert sim.source("CLAS", "ZCL_ORDER") == stored


async def test_a_definition_in_an_include_drops_no_class(call, sim):
    async def send(source):
        asked = ORDER | {"include": "definitions", "source": source}
        return await call("SAPWrite", action="edit_class_definition", **asked)

    a, b = (f"CLASS lcl_{name} DEFINITION.\nENDCLASS." for name in "ab")
    assert (await send(f"{a}\n{b}")).ok
    assert (await send(a.replace("DEFINITION", "DEFINITION FINAL"))).ok
    assert "would remove" in (await send(a.replace("lcl_a", "lcl_c"))).text
    assert sim.source("CLAS", "ZCL_ORDER", include="definitions") == (
        f"CLASS lcl_a DEFINITION FINAL.\nENDCLASS.\n{b}"
    )


async def test_a_definition_that_changed_since_the_read_is_merged(define, sim):
    theirs = "PUBLIC SECTION.\n    DATA theirs TYPE i."
    sim.as_user("COLLEAGUE").edit(
        "CLAS", "ZCL_ORDER", lambda x: x.replace("PUBLIC SECTION.", theirs)
    )
    assert (await define("PRIVATE SECTION.", "PRIVATE SECTION.\n    DATA mine TYPE i.")).ok
    assert re.search("(?s)DATA theirs.*DATA mine", sim.source("CLAS", "ZCL_ORDER"))


async def test_a_request_is_deleted_with_its_locked_objects(call, make_app):
    asked = {"action": "delete", "id": "DEVK900001", "removeLockedObjects": True}
    writes = {"allow_writes": True, "allow_transport_writes": True}
    denial = {"allowed_packages": "*", "deny_actions": "SAPTransport.remove_object"}
    for policy in (Policy(**writes), Policy(**writes, **denial)):
        assert (await make_app(policy).call("SAPTransport", asked)).data["error"] == "Refused"
    question = await make_app(review="destructive").call("SAPTransport", asked)
    assert re.search("(?s)no longer transported.*ZCL_SHOP_PRICING", question.text)
    assert "ZCL_SHOP_PRICING" in (await call("SAPTransport", action="get", id="DEVK900001")).text
    done = await call("SAPTransport", **asked)
    assert [line.split()[0] for line in done.text.split("\n")] == ["Removed", "Deleted", "Deleted"]


async def test_a_package_has_the_given_owner_and_recording(call, sim):
    sim.as_user("COLLEAGUE")
    new = {"action": "create_package", "name": "ZSHOP_X", "description": "X"}
    new |= {"superPackage": "ZSHOP", "recordChanges": False}
    assert "ABAP user" in (await call("SAPManage", **new, responsible="a@example.com")).text
    assert (await call("SAPManage", **new, responsible="colleague")).ok
    [body] = sent(sim, "/packages")
    assert ('responsible="COLLEAGUE"' in body, 'recordChanges="false"' in body) == (True, True)


async def test_a_documentation_names_its_object(call, sim):
    new = {"action": "create", "type": "SKTD", "name": "ZI_ORDER", "refObjectType": "DDLS/DF"}
    assert "cannot document" in (await call("SAPWrite", **new, refObjectName="ZI_OTHER")).text
    reply = await call("SAPWrite", **new, refObjectName="zi_order", refObjectDescription="A & B")
    assert reply.ok, reply.text
    assert re.search('refObject [^>]*description="A &amp; B"', sent(sim, "/documents")[0])


async def test_only_the_named_service_is_published(call, sim):
    await call("SAPWrite", **SCAFFOLD)
    publish = {"action": "publish_srvb", "name": "ZUI_SALES_O4"}
    assert "for ODATA V4" in (await call("SAPActivate", **publish, service_type="odatav2")).text
    assert "It has: 0001" in (await call("SAPActivate", **publish, version="2")).text
    assert not sim.is_published("ZUI_SALES_O4")
    assert (await call("SAPActivate", **publish, service_type="odatav4", version="0001")).ok
    assert sim.is_published("ZUI_SALES_O4")


async def test_handlers_go_into_a_class_that_has_only_its_implementation(call, sim):
    await call("SAPWrite", **SCAFFOLD)
    pool = {"type": "CLAS", "name": "ZBP_I_SALES"}
    begun = {"include": "implementations", "source": "CLASS lhc_sales IMPLEMENTATION.\nENDCLASS."}
    assert (await call("SAPWrite", action="update", **pool, **begun)).ok
    assert (await call("SAPWrite", action="scaffold_rap_handlers", **pool, autoApply=True)).ok
    text = sim.source("CLAS", "ZBP_I_SALES", include="implementations")
    assert re.findall(r"^ *(CLASS \w+ \w+|METHODS?)", text, re.MULTILINE) == [
        *("CLASS lhc_sales DEFINITION", "METHODS"),
        *("CLASS lhc_sales IMPLEMENTATION", "METHOD"),
    ]


async def test_a_trace_request_in_the_words_of_adt(call, sim):
    sim.as_user("COLLEAGUE")
    asked = {"processType": "batch", "objectType": "report", "traceUser": "COLLEAGUE"}
    started = (await call("SAPDiagnose", action="trace_start", **asked)).data.request
    assert (started.user, started.process) == ("COLLEAGUE", "batch")
    listed = await call("SAPDiagnose", action="trace_requests", traceUser="COLLEAGUE")
    assert [each["id"] for each in json.loads(listed.text)] == [started.id]


async def test_a_quick_fix_in_the_include_of_a_uri(call, sim):
    uri = "/sap/bc/adt/oo/classes/zcl_order/includes/testclasses"
    found = await call("SAPDiagnose", action="quickfix", **ORDER, line=1, sourceUri=uri)
    stored = sim.source("CLAS", "ZCL_ORDER", include="testclasses")
    assert found.data.line_text == stored.partition("\n")[0]


async def test_an_unused_include_is_null(call):
    parts = (await call("SAPRead", **ORDER, format="structured")).data
    used = [name for name, text in parts.items() if text is not None]
    assert sorted(used) == ["main", "metadata", "testclasses"]


async def test_a_missing_object_leads_to_the_search(call):
    assert "with SAPSearch" in (await call("SAPRead", type="PROG", name="ZNONE")).text
