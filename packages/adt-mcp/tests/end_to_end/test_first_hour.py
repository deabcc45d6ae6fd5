"""A new user's first hour, through the real process, on each release and kind of envelope."""

import re

import pytest

REPORT = """\
REPORT zhour.

SELECT mandt, mtext FROM t000 INTO TABLE @DATA(rows).
LOOP AT rows INTO DATA(row).
  WRITE: / row-mandt, row-mtext.
ENDLOOP."""
CLASS = """\
CLASS zcl_hour DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS minutes RETURNING VALUE(result) TYPE i.
ENDCLASS.

CLASS zcl_hour IMPLEMENTATION.
  METHOD minutes.
    result = 60.
  ENDMETHOD.
ENDCLASS."""
TESTS = """\
CLASS ltcl_hour DEFINITION FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    METHODS has_minutes FOR TESTING.
ENDCLASS.

CLASS ltcl_hour IMPLEMENTATION.
  METHOD has_minutes.
    cl_abap_unit_assert=>assert_equals( act = NEW zcl_hour( )->minutes( ) exp = 60 ).
  ENDMETHOD.
ENDCLASS."""
MODULE = "FUNCTION z_hour_now.\n  WRITE sy-uzeit.\nENDFUNCTION."

PROG = {"type": "PROG", "name": "ZHOUR"}
CLAS = {"type": "CLAS", "name": "ZCL_HOUR"}
FUGR = {"type": "FUGR", "name": "ZHOUR_API"}
FUNC = {"type": "FUNC", "name": "Z_HOUR_NOW", "group": "ZHOUR_API"}
TOP = {"type": "INCL", "name": "LZHOUR_APITOP", "group": "ZHOUR_API"}

SYSTEMS = [
    pytest.param({"release": release, "batch": batch, "stateful": True}, id=f"{release}-{name}")
    for release, fault in [("750", "415"), ("758", "500"), ("816", "part-400")]
    for name, batch in [("working", True), ("absent", False), ("broken", fault)]
]


class Agent:
    def __init__(self, server, sim):
        self.server, self.sim, self.task = server, sim, None

    async def ask(self, tool, ok=True, **arguments):
        answer = await self.server.call(tool, **arguments)
        if token := re.search(r"reviewToken=(\w+)", answer.text):
            answer = await self.server.call(tool, **arguments, reviewToken=token[1], accept=[1])
        assert answer.ok == ok, f"{tool} {arguments}: {answer.text}"
        return answer.text

    async def write(self, action, it, **arguments):
        return await self.ask("SAPWrite", action=action, transport=self.task, **it, **arguments)

    def active(self, it):
        assert self.sim.is_active(it["type"], it["name"])
        return self.sim.source(it["type"], it["name"], "active")

    async def check_edit_and_undo(self, it, old, new):
        before = self.active(it)
        await self.ask("SAPDiagnose", action="syntax", **it)
        await self.write("replace", it, edits=[{"old": old, "new": new}], activate=True)
        assert self.active(it) == before.replace(old, new) != before
        await self.write("undo", it, activate=True)
        assert self.active(it) == before


@pytest.fixture
async def agent(start_server, sim):
    switches = {"SAP_ALLOW_TRANSPORT_WRITES": "true", "SAP_ALLOWED_PACKAGES": "ZSHOP"}
    return Agent(await start_server(**switches), sim)


@pytest.mark.parametrize("sim", SYSTEMS, indirect=True)
async def test_from_the_first_object_to_the_release(agent, sim):
    made = await agent.ask("SAPTransport", action="create", description="Hour", package="ZSHOP")
    request = re.search(r"DEVK\d{6}", made)[0]
    listed = await agent.ask("SAPTransport", action="get", id=request)
    (agent.task,) = set(re.findall(r"DEVK\d{6}", listed)) - {request}

    assert request in await agent.write("create", PROG, package="ZSHOP", source=REPORT)
    await agent.ask("SAPActivate", **PROG)
    await agent.check_edit_and_undo(PROG, "row-mtext.", "row-mtext, TEXT-001.")
    symbols = {"source": "001=Clients", "activate": True}
    if sim.release == "750":
        assert "release lacks" in await agent.write("edit_text_symbols", PROG, ok=False, **symbols)
    else:
        await agent.write("edit_text_symbols", PROG, **symbols)
        assert "001=Clients" in sim.text_elements("PROG", "ZHOUR")
        assert sim.is_active("PROG", "ZHOUR")

    await agent.write("create", CLAS, package="ZSHOP", source=CLASS)
    await agent.write("update", CLAS, include="testclasses", source=TESTS, activate=True)
    assert '"status":"passed"' in await agent.ask("SAPDiagnose", action="unittest", **CLAS)
    await agent.check_edit_and_undo(CLAS, "result = 60", "result = 61")

    await agent.write("create", FUGR, package="ZSHOP")
    await agent.write("create", FUNC, source=MODULE)
    counter = [{"old": "zhour_api.", "new": "zhour_api.\nDATA calls TYPE i."}]
    await agent.write("replace", TOP, edits=counter)
    await agent.ask("SAPActivate", **FUGR)
    assert "DATA calls" in agent.active(TOP)
    await agent.ask("SAPDiagnose", action="syntax", **FUGR)
    await agent.check_edit_and_undo(FUNC, "sy-uzeit", "sy-datum")

    assert "NO-GO" not in await agent.ask("SAPTransport", action="gate", id=request)
    release = {"action": "release_recursive", "id": request}
    if sim.release == "750":
        assert "SE09" in await agent.ask("SAPTransport", ok=False, **release)
    else:
        await agent.ask("SAPTransport", **release)
        late = [{"old": "ENDLOOP", "new": "  SKIP.\nENDLOOP"}]
        assert "released" in await agent.write("replace", PROG, ok=False, edits=late)
    assert await agent.server.stop() == 0
    assert (sim.locks, sim.contexts, sim.sessions, sim.failed_logons) == ([], [], [], 0)


@pytest.mark.parametrize("sim", [{"release": "750"}], indirect=True)
async def test_750_without_stateful_sessions_says_what_it_lacks(agent, sim):
    edits = [{"old": "CLASS zcl_shop_pricing DEF", "new": "CLASS  zcl_shop_pricing DEF"}]
    text = await agent.write(
        "replace", {"type": "CLAS", "name": "ZCL_SHOP_PRICING"}, ok=False, edits=edits
    )
    assert "abapfs_extensions" in text
    assert sim.is_active("CLAS", "ZCL_SHOP_PRICING")
