"""A client that SAP marks as productive is only read."""

import asyncio

import attrs
import pytest

from adt_core import Effect, Policy, errors

POLICY = attrs.evolve(
    Policy.permissive(),
    allow_productive_changes=False,
    allow_data_preview=False,
    allow_free_sql=False,
)
CHANGES = {
    "edit": lambda sap: sap.objects.replace_method("ZCL_ORDER", "total", "RETURN.", overwrite=True),
    "create": lambda sap: sap.objects.create("PROG", "ZNEW", "REPORT znew."),
    "release": lambda sap: sap.transports.release("DEVK900002"),
    "run": lambda sap: sap.debugger.run_class("ZDEMO_RUN"),
    "debug": lambda sap: sap.debugger.set_breakpoint("CLAS", "ZDEMO_RUN", line=18),
    "raw": lambda sap: sap.raw.request("POST", "/sap/bc/adt/oo/classrun/ZDEMO_RUN"),
}


def questions(sim):
    return sum(b"T000" in request.body for request in sim.requests)


@pytest.mark.parametrize("change", CHANGES)
async def test_nothing_is_changed_or_run(connect, sim, audit_lines, change):
    sim.set_client_role("P")
    sap = connect(POLICY)
    with pytest.raises(errors.Refused, match=r"productive.*SAP_ALLOW_PRODUCTIVE_CHANGES"):
        await CHANGES[change](sap)
    assert {line["event"] for line in audit_lines()} == {"refusal"}
    with pytest.raises(errors.Refused, match="productive"):
        sap.limited_to(Effect.WRITE)
    assert (await sap.objects.read("CLAS", "ZCL_ORDER")).text
    assert questions(sim) == 1


async def test_the_setting_lifts_it_and_saves_the_question(sap, sim):
    sim.set_client_role("P")
    await CHANGES["create"](sap)
    assert (sim.source("PROG", "ZNEW", "inactive"), questions(sim)) == ("REPORT znew.", 0)


async def test_sap_is_asked_once_and_not_for_reads(connect, sim):
    sim.add_rows("T000", [{"mandt": "900", "cccategory": "P"}])
    sap = connect(POLICY)
    await sap.objects.read("CLAS", "ZCL_ORDER")
    await sap.objects.check("CLAS", "ZCL_ORDER")
    assert questions(sim) == 0
    await asyncio.gather(CHANGES["create"](sap), CHANGES["edit"](sap))
    assert questions(sim) == 1


@pytest.mark.parametrize("status", [400, 403, 404, 406, 500, 501])
async def test_where_sap_does_not_tell_nothing_changes(connect, sim, status):
    sim.on("POST", "*/datapreview/*", times=None).status(status)
    sap = connect(POLICY)
    await CHANGES["create"](sap)
    await CHANGES["edit"](sap)
    assert questions(sim) == 1 + (status in {406, 500})


@pytest.mark.parametrize("status", [500, 200])
async def test_one_dump_or_empty_reply_is_no_answer(connect, sim, status):
    sim.set_client_role("P")
    sim.on("POST", "*/datapreview/*").status(status)
    with pytest.raises(errors.Refused, match="productive"):
        await CHANGES["create"](connect(POLICY))


async def test_sap_is_asked_again_after_it_has_failed_twice(connect, sim, monkeypatch):
    monkeypatch.setattr("adt_core._gate.gate._ASK_AGAIN", -1)
    sim.set_client_role("P")
    sim.on("POST", "*/datapreview/*", times=2).status(500)
    with pytest.raises(errors.Refused, match="productive"):
        await CHANGES["create"](connect(POLICY))


@pytest.mark.parametrize(("status", "text"), [(502, ""), (500, "500 Connection timed out")])
async def test_a_passing_failure_is_no_answer(connect, sim, status, text):
    sim.set_client_role("P")
    sim.on("POST", "*/datapreview/*").status(status, text)
    sap = connect(POLICY)
    with pytest.raises(errors.SapError, match=str(status)) as caught:
        await CHANGES["release"](sap)
    assert not caught.value.leaves_doubt
    with pytest.raises(errors.Refused, match="productive"):
        await CHANGES["release"](sap)


@pytest.mark.parametrize("status", [408, 507, 520, 524])
async def test_a_gateways_failure_stops_the_change(connect, sim, status):
    sim.set_client_role("P")
    sim.on("POST", "*/datapreview/*").status(status)
    sap = connect(POLICY)
    with pytest.raises(errors.SapError):
        await CHANGES["create"](sap)
    with pytest.raises(errors.Refused, match="productive"):
        await CHANGES["create"](sap)
