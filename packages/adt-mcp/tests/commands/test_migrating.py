"""What people who come from ARC-1, sap-adt-mcp or ADT MCP look for."""

import json

import pytest

from adt_core.abap import grep


async def test_flags_stand_for_variables(start_server):
    server = await start_server("--allow-writes=false", "--allow-free-sql", "true")
    tools = await server.tools()
    assert ("SAPWrite" in tools, "SAPQuery" in tools) == (False, True)


async def test_doctor_names_settings_without_effect(run_command):
    code, output = await run_command(
        "doctor", "--deny-actions=SAPWrite.del*", ARC1_CACHE_WARMUP="true"
    )
    assert code == 0
    assert "ARC1_CACHE_WARMUP has no effect" in output
    assert "SAPWrite.del*" not in output


async def test_a_denial_without_effect_is_refused(run_command):
    code, output = await run_command("doctor", "--deny-actions=SAPWrite.del*,SAPRead.APLO")
    assert code != 0
    assert "SAPRead.APLO in SAP_DENY_ACTIONS" in output
    assert "SAPRead.EVTB" in output


async def test_a_package_is_searched_by_regular_expression(call, sim):
    sim.add("PROG", "ZGREP", "REPORT zgrep.\nCALL  FUNCTION 'A1'.\n* call function 'B2'\nCALL x.")

    async def lines(query, **more):
        reply = await call(
            "SearchSource", query=query, packages=["$TMP"], object_filter="ZGREP", **more
        )
        return [hit["line"] for each in reply.data["results"] for hit in each["hits"]]

    pattern = r"call\s+function '\D\d'"
    assert await lines(pattern) == []
    assert await lines(pattern, regex=True) == [2, 3]
    assert await lines(pattern, regex=True, query2="b2") == [3]
    assert await lines(pattern, regex=True, exclude_comments=True) == [2]
    sim.requests.clear()
    faulty = await call("SearchSource", query="a(", regex=True, packages=["$TMP"])
    assert ("not a regular expression" in faulty.text, sim.requests) == (True, [])


async def test_a_runaway_expression_ends_the_scan_at_its_first_source(call, sim, monkeypatch):
    monkeypatch.setattr(grep, "TIME_LIMIT", 0.02)
    for name in ("ZSLOW1", "ZSLOW2"):
        sim.add("PROG", name, "* " + "a" * 200 + "!")
    reply = await call("SearchSource", query="(a|aa)+$", regex=True, packages=["$TMP"])
    assert (reply.ok, reply.data["error"]) == (False, "LimitExceeded")


async def test_the_structure_of_a_table(call, sim):
    fields = 'key id : abap.int4; include zs_a with suffix _x; "%admin" : include zs_b;'
    sim.add("TABL", "ZROOT", f"define table zroot {{ {fields} }}")
    sim.add("TABL/DS", "ZS_A", "define structure zs_a { include zs_gone; }")
    sim.add("TABL/DS", "ZS_B", "define structure zs_b { b : abap.int4; }")
    sim.add("TABL/DS", "ZS_MORE", "extend type zs_b with zs_more { zz : abap.int4; }")
    sim.add("TABL/DS", "ZS_USER", "define structure zs_user { include zs_b; }")
    found = (await call("SAPContext", action="structure", type="TABL", name="zroot")).data
    assert found["summary"] == {"includes": 3, "appends": 1, "unresolved": 1}
    first, second = found["tree"]["children"]
    assert (first["structure"], "attribute" in first) == ("ZS_A", False)
    assert "ZS_GONE" in first["children"][0]["problem"]
    assert second == {
        "structure": "ZS_B",
        "kind": "include",
        "attribute": "%admin",
        "children": [{"structure": "ZS_MORE", "kind": "append"}],
    }
    assert not (await call("SAPContext", action="structure", name="ZNONE")).ok


@pytest.mark.parametrize("sim", [{"batch": False}], indirect=True)
async def test_unknown_appends_are_not_passed_off_as_none(call, sim):
    sim.on("POST", "*/usageReferences*", times=None).status(500)
    found = (await call("SAPContext", action="structure", name="ZORDERS")).data
    assert "appends of ZORDERS are unknown" in found["warnings"][0]


async def test_further_reads(call):
    system = (await call("SAPRead", type="SYSTEM")).data
    assert (system["product"], system["hasAbapCloud"]) == ("ABAP Platform 2025", True)
    layers = (await call("SAPTransport", action="layers")).data
    assert layers[0] == {"name": "ZDEV", "description": "Standard layer", "target": "QAS"}
    assert [x["name"] for x in (await call("SAPTransport", action="targets")).data] == [
        "QAS",
        "PRD",
    ]
    assert '"ZORDERS"' in (await call("SAPDiagnose", action="cds_sql", name="zi_order")).text
    [state] = json.loads((await call("SAPDiagnose", action="sql_trace_state")).text)
    assert state["recording"] == []
    assert "/sap/bc/stmc/" in (await call("SAPDiagnose", action="sql_trace_directory")).text
    tests = await call("SAPDiagnose", action="unittest", type="CLAS", name="ZCL_ORDER", full=True)
    assert tests.text.count("\npassed: ") == 2


async def test_a_trace_can_include_sql(call, sim):
    for wanted in (False, True):
        await call("SAPDiagnose", action="trace_start", type="PROG", name="Z", sqlTrace=wanted)
        sent = [r.body for r in sim.requests if r.path.endswith("/parameters")][-1]
        assert f'sqlTrace value="{wanted}"'.lower().encode() in sent.lower()


async def test_a_reply_that_suggests_a_fault_of_ours_is_reported(call, sim, tmp_path):
    folder = tmp_path / "home" / "state" / "reports"
    assert not (await call("SAPRead", type="PROG", name="ZNONE")).ok
    assert not folder.exists()
    sim.on("GET", "*/transportlayers", times=None).status(406, "Secret text")
    assert not (await call("SAPTransport", action="layers")).ok
    [text] = [file.read_text("utf-8") for file in folder.iterdir()]
    report = json.loads(text)
    assert (report["kind"], report["tool"], report["status"]) == (
        "reply",
        "SAPTransport.layers",
        406,
    )
    assert "Secret" not in text


@pytest.mark.parametrize("sim", [{"batch": False, "release": "816"}], indirect=True)
@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("evtb", "businessservices/evtbevb/s_businesspartner_change"),
        ("desd", "ddic/desd/demo_cds_logicl_externl_schema"),
    ],
)
async def test_a_server_driven_object(call, sim, captures, kind, path):
    header = (captures / f"objects/server-driven-{kind}.xml").read_bytes()
    sim.on("GET", f"*/{path}").status(200, header)
    sim.on("GET", f"*/{path}/source/main").status(200, '{"formatVersion": "1"}')
    name = path.rpartition("/")[2].upper()
    found = json.loads((await call("SAPRead", type=kind, name=name)).text)
    assert (found["name"], found["type"][:4], found["version"]) == (name, kind.upper(), "active")
    assert f'adtcore:name="{found["package"]}"'.encode() in header
    assert found["source"] == {"formatVersion": "1"}


async def test_a_delete_refused_for_users_that_are_gone(call, sim):
    fault = (
        '<?xml version="1.0"?><exception><type id="X"/><message>In use</message><properties>'
        '<entry key="T100KEY-ID">DDIC</entry><entry key="T100KEY-NO">039</entry>'
        "</properties></exception>"
    )
    sim.on("DELETE", "*/zi_order").status(400, fault)
    reply = await call("SAPWrite", action="delete", type="DDLS", name="ZI_ORDER")
    assert (reply.ok, "names no user" in reply.text) == (False, True)
    assert "wait a little" in reply.text


async def test_the_scope_of_a_git_user_is_json(call):
    user = json.loads((await call("SAPGit", action="whoami")).text)["result"]
    assert user["user"]["scope"] == {"system": []}
