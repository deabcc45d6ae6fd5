"""An answer that starts as JSON is JSON to its end, and has the members that callers expect."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adt_mcp._dispatch.paging import MAX_CHARACTERS, Pager, _split_json
from adt_mcp.render import with_notes
from adt_mcp.reply import Reply, to_json

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}


@pytest.fixture
def ask(make_app):
    """Calls a tool as over MCP, and gives the parsed answer and the reply."""
    app = make_app(format="json")

    async def ask(tool, action=None, **arguments):
        reply = await app.call(tool, {"action": action} | arguments)
        return json.loads(reply.text), reply

    return ask


def pages_of(reply):
    pager = Pager()
    pages = [pager.open("key", reply)]
    while f"page={len(pages) + 1}" in pages[-1].text + pages[-1].remark:
        pages.append(pager.page("key", len(pages) + 1))
    assert len(pages) > 1
    assert all(len(page.text) <= MAX_CHARACTERS for page in pages)
    return pages


def test_notes_go_into_an_object_and_beside_an_array():
    assert Reply.json({"notes": ["a"]}, "", "b").text == '{"notes":["a","b"]}'
    beside = with_notes("[1]", None, "cut")
    assert (beside.text, beside.remark) == ("[1]", "[cut]")
    assert Reply.json([], "Nothing could be read.", ok=False).text == "Nothing could be read."


def test_each_page_of_a_table_is_a_table():
    rows = [{"ID": n, "TEXT": 'ä"' * 40} for n in range(1500)]
    replies = pages_of(Reply.json({"columns": ["ID", "TEXT"], "rows": rows}, "Only some."))
    pages = [json.loads(reply.text) for reply in replies]
    assert [row for page in pages for row in page["rows"]] == rows
    assert {(*page["columns"], page["notes"][0]) for page in pages} == {
        ("ID", "TEXT", "Only some.")
    }
    assert not any(reply.remark for reply in replies)
    assert [row for x in pages_of(Reply.json(rows)) for row in json.loads(x.text)] == rows


def test_a_document_of_another_format_gets_no_member_of_ours():
    report = {"version": "2.1.0", "runs": [{"tool": "ATC", "results": ["x" * 99] * 1500}]}
    for reply in pages_of(Reply(json.dumps(report))):
        page = json.loads(reply.text)
        assert (page.keys(), page["runs"][0]["tool"]) == (report.keys(), "ATC")
        assert reply.remark.startswith("[Page ")


TEXTS = st.builds(str.__mul__, st.text('a"\n\x01', max_size=4), st.integers(0, 400))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.dictionaries(st.sampled_from("abcde"), TEXTS))
def test_long_texts_go_on_in_the_next_piece(value):
    pieces = _split_json(value, 600)
    assert all(len(to_json(piece)) <= 600 for piece in pieces)
    for key, text in value.items():
        parts = [piece[key] for piece in pieces if key in piece]
        assert "".join(parts) == text or parts == [text] * len(pieces)


async def test_an_ignored_argument_is_noted_inside(ask):
    found, reply = await ask("SAPDiagnose", "syntax", **ORDER, variant="X")
    assert ("does not take them: variant" in found["notes"][0], reply.remark) == (True, "")


async def test_syntax(ask, sim):
    assert (await ask("SAPDiagnose", "syntax", **ORDER))[0] == {"hasErrors": False, "messages": []}
    sim.add("PROG", "ZOPEN", "REPORT zopen.")
    found, reply = await ask(
        "SAPDiagnose", "syntax", type="PROG", name="zopen", source="REPORT zopen.\nENDIF."
    )
    [message] = found["messages"]
    assert message.pop("text")
    assert message == {"severity": "error", "line": 2, "column": 1}
    assert (found["hasErrors"], reply.ok) == (True, False)


async def test_a_check_that_did_not_run_is_not_clean(ask):
    found, reply = await ask("SAPDiagnose", "syntax", type="PROG", name="ZNONE", source="REPORT z.")
    assert (found["hasErrors"], bool(found["notChecked"]), reply.ok) == (True, True, False)


async def test_text_is_to_be_had_over_mcp_and_json_on_the_command_line(make_app):
    async def text(default, asked):
        arguments = ORDER | {"action": "syntax", "format": asked}
        return (await make_app(format=default).call("SAPDiagnose", arguments)).text

    assert await text("json", "text") == await text("text", None) == "Syntax check: no errors"
    assert await text("text", "json") == await text("json", None) != await text("text", None)


async def test_unit_tests(ask, sim):
    sim.script_unit_tests("CLAS", "ZCL_ORDER", failed={"LTCL_ORDER->SUMS_ITEMS": "Expected 11"})
    tests, reply = await ask("SAPDiagnose", "unittest", **ORDER)
    assert [(x["testClass"], x["status"], "duration" in x) for x in tests] == [
        ("LTCL_ORDER", "passed", True),
        ("LTCL_ORDER", "failed", True),
    ]
    assert ("Expected 11" in tests[1]["message"], reply.ok, reply.remark) == (True, False, "")
    failed, reply = await ask("SAPDiagnose", "unittest", package="$TMP")
    assert (failed, "1 test(s) that passed are not listed" in reply.remark) == (tests[1:], True)
    found, _ = await ask("SAPDiagnose", "unittest", **ORDER, coverage=True)
    assert (found["verdict"], found["tests"]) == ("failed", tests)
    assert found["coverage"]["statement"].keys() == {"executed", "total", "percent"}


async def test_tests_that_did_not_run_are_no_pass(ask, make_app, sim):
    tests = "CLASS t DEFINITION FOR TESTING.\nPRIVATE SECTION.\nMETHODS m FOR TESTING.\nENDCLASS."
    sim.add("PROG", "ZRISKY", f"REPORT zrisky.\n{tests}")
    [row], reply = await ask("SAPDiagnose", "unittest", type="PROG", name="ZRISKY")
    assert (row["status"], "riskLevel" in row["message"], reply.ok) == ("skipped", True, False)
    none = {"action": "unittest", "type": "PROG", "name": "ZORDER_REPORT"}
    reply = await make_app(format="json").call("SAPDiagnose", none)
    assert (reply.ok, "NO TESTS" in reply.text) == (False, True)


async def test_atc(ask, sim):
    sim.script_atc("METHOD total", "Too long", 1, check="Metrics")
    sim.script_atc("ENDCLASS", "Minor", 3)
    found, reply = await ask("SAPDiagnose", "atc", **ORDER, maxResults=1)
    [finding] = found["findings"]
    assert (found["verdict"], reply.ok, found["counts"]["1"]) == ("failed", False, 1)
    assert "more findings" in found["notes"][0]
    assert (finding["checkTitle"], finding["messageTitle"]) == ("Metrics", "Too long")
    assert {"priority", "uri", "line", "hasQuickfix"} < finding.keys()


async def test_a_dump(ask, sim):
    sim.add_dump("TIME_OUT", "CLAS", "ZCL_ORDER", 5, variables={"PAY": "4711"})
    [listed], _ = await ask("SAPDiagnose", "dumps")
    dump, reply = await ask("SAPDiagnose", "dumps", id=listed["id"], includeFullText=True)
    assert all(dump[key] == listed[key] for key in ("error", "program", "user", "timestamp"))
    assert dump["termination"].items() >= {"object": "CLAS ZCL_ORDER", "line": 5}.items()
    assert ">>>>>|" in dump["sections"]["sourceCodeExtract"]
    assert ("TIME_OUT" in dump["formattedText"], "4711" in reply.text) == (True, False)
    assert "variables" in {chapter["name"] for chapter in dump["chapters"]}
    dump, _ = await ask("SAPDiagnose", "dumps", id=listed["id"], sections=["kap0"])
    assert list(dump["sections"]) == ["shortText"]


async def test_the_analyses_of_a_trace(ask, sim):
    await ask("SAPDiagnose", "trace_start", type="PROG", name="ZORDER_REPORT", traceUser=sim.user)
    calls = [(0, "main", 1000), (1, "DB: Fetch ZORDERS", 3000, 7)]
    sim.add_trace("PROG", "ZORDER_REPORT", calls, [("ZORDERS", "select", 4, 3000, 7)])
    [trace], _ = await ask("SAPDiagnose", "traces")
    [hit], reply = await ask("SAPDiagnose", "traces", id=trace["id"], maxResults=1)
    assert (hit["calledProgram"], hit["netTime"]) == ("DB: Fetch ZORDERS", 3000)
    assert "1 of 2" in reply.remark
    tree, _ = await ask("SAPDiagnose", "traces", id=trace["id"], analysis="statements")
    assert [(row["callLevel"], row["grossTime"]) for row in tree] == [(0, 4000), (1, 3000)]
    [access], reply = await ask("SAPDiagnose", "traces", id=trace["id"], analysis="dbAccesses")
    assert (access["tableName"], access["totalCount"], reply.remark) == ("ZORDERS", 4, "")


async def test_transports(ask):
    [listed], reply = await ask("SAPTransport", "list")
    request, _ = await ask("SAPTransport", "get", id=listed["id"])
    assert (listed.items() < request.items(), listed["status"], reply.remark) == (True, "D", "")
    [task] = request["tasks"]
    assert [each["name"] for each in task["objects"]] == ["ZCL_SHOP_PRICING"]
    assert (await ask("SAPTransport", "list", summary=False))[0] == [request]


async def test_a_comparison(ask, call):
    assert (await ask("SAPCompare", "versions", **ORDER))[0]["identical"]
    await call("SAPRead", **ORDER)
    await call("SAPWrite", action="edit_method", **ORDER, method="total", source="    RETURN.")
    found, _ = await ask("SAPCompare", "versions", **ORDER)
    assert (found["identical"], found["stats"]["added"]) == (False, 1)
    assert "\n+    RETURN." in found["diff"]


async def test_the_settings_of_gcts(ask):
    found, _ = await ask("SAPGit", "config")
    assert {"ckey"} <= found["result"][0].keys() <= {"ckey", "value"}


async def test_references(ask):
    asked = {"type": "INTF", "name": "ZIF_ORDER"}
    rows, reply = await ask("SAPNavigate", "references", **asked)
    assert (len(rows), reply.remark) == (3, "")
    assert {"type", "name", "uri", "packageName", "line", "snippet"} <= rows[0].keys()
    assert [each["line"] for each in rows[0]["otherLines"]] == [9, 13, 16, 19]
    _, reply = await ask("SAPNavigate", "references", **asked, maxResults=1, force_refresh=True)
    assert reply.remark.startswith("[2 objects use")
