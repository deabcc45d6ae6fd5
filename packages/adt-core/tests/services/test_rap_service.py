"""Handlers, scaffolds and publication against the simulator."""

import re

import pytest

from adt_core import Decision, ObjectRef, Policy
from adt_core.errors import (
    AdtError,
    AlreadyExists,
    InvalidInput,
    NotFound,
    OutcomeUnknown,
    Refused,
    Unsupported,
)
from adt_core.ops.bindings import decode_binding, publication, read_binding
from adt_core.ops.metadata import decode_info
from adt_core.wire.http import Response

JOBS = "*/businessservices/odatav*/*publishjobs"
BDEF = """managed implementation in class zbp_trip unique;
define behavior for ZI_Trip alias Trip lock master authorization master ( global )
{ create; action book; association _Legs { create; } association _Notes { create; } }
define behavior for ZI_Leg alias Leg early numbering { validation fits on save { create; } }
define behavior for ZI_Note alias Note { }"""
VIEW = """define root view entity ZI_Trip as select from ztrip
composition [0..*] of ZI_Leg as _Legs composition [0..*] of ZI_Note as _Notes { key id }"""
POOL = """CLASS zbp_trip DEFINITION PUBLIC ABSTRACT FINAL FOR BEHAVIOR OF zi_trip.
ENDCLASS.
CLASS zbp_trip IMPLEMENTATION.
ENDCLASS."""
TABLES = {
    "ZTOUR": """@EndUserText.label : 'Tour'
define table ztour {
  key client : abap.clnt not null;
  key tour_uuid : sysuuid_x16 not null;
  title : abap.char(40);
  last_changed_at : abp_lastchange_tstmpl;
}""",
    "ZTOUR_STOP": """define table ztour_stop {
  key client : abap.clnt not null;
  key stop_uuid : sysuuid_x16 not null;
  parent_uuid : sysuuid_x16;
  city : abap.char(40);
}""",
}


async def accept_all(proposal):
    return Decision([item.number for item in proposal.items])


def changes(sim, since=0):
    return [
        request
        for request in sim.requests[since:]
        if request.method in {"PUT", "DELETE"}
        or "_action" in request.query
        or request.path.endswith(("publishjobs", "/activation"))
    ]


@pytest.fixture
def trip(sim):
    sim.add("DDLS", "ZI_TRIP", VIEW)
    sim.add("BDEF", "ZI_TRIP", BDEF)
    sim.add("CLAS", "ZBP_TRIP", POOL)
    return lambda: sim.source("CLAS", "ZBP_TRIP", include="implementations")


@pytest.fixture
def tour(sim):
    for name, source in TABLES.items():
        sim.add("TABL", name, source)


@pytest.fixture
def binding(sim):
    def add(**fields):
        sim.add("SRVD", "ZSD", "define service ZSD { expose ZI_ORDER; }")
        sim.add_document("SRVB", "ZSB", service_definition="ZSD", service_name="ZSVC", **fields)

    add()
    return add


async def test_missing_handlers_only_reads(connect, sim, trip):
    report = await connect(Policy()).rap.missing_handlers("zbp_trip")
    assert [each.method for each in report.missing] == [
        *("get_global_authorizations", "book", "earlynumbering_cba_Legs", "fits"),
    ]
    assert report.new_classes == ("lhc_trip", "lhc_leg")
    assert not changes(sim)


async def test_handlers_are_added_once(sap, sim, trip):
    before = trip()
    await sap.rap.add_handlers("ZBP_TRIP", dry_run=True)
    assert trip() == before
    assert (await sap.rap.add_handlers("ZBP_TRIP", alias="leg")).new_classes == ("lhc_leg",)
    report = await sap.rap.add_handlers("ZBP_TRIP", activate=True)
    assert (report.ok, report.new_classes) == (True, ("lhc_trip",))
    assert trip().startswith(before)
    assert sim.is_active("CLAS", "ZBP_TRIP")
    count = len(sim.requests)
    again = await sap.rap.add_handlers("ZBP_TRIP", activate=True)
    assert (again.ok, again.missing, again.required) == (True, (), 4)
    assert not changes(sim, count)


async def test_a_handler_that_a_colleague_added_is_neither_lost_nor_doubled(sap, sim, trip):
    await sap.objects.read("CLAS", "ZBP_TRIP", include="implementations")
    theirs = """CLASS mine DEFINITION INHERITING FROM cl_abap_behavior_handler.
  PRIVATE SECTION.
    METHODS reserve FOR MODIFY IMPORTING keys FOR ACTION trip~book.
    METHODS gone FOR MODIFY IMPORTING keys FOR ACTION trip~cancel.
ENDCLASS.
CLASS mine IMPLEMENTATION.
  METHOD reserve.
    work( ).
  ENDMETHOD.
ENDCLASS."""
    sim.add("CLAS", "ZBP_TRIP", POOL, includes={"implementations": theirs})
    report = await sap.rap.add_handlers("ZBP_TRIP")
    assert trip().lower().count("trip~book") == trip().count("work( )") == 1
    assert "mine->gone" in report.notes[0]


async def test_a_saver_in_another_pool_is_not_doubled(sap, sim, trip):
    own = "alias Leg implementation in class zbp_leg unique with additional save late numbering"
    sim.add("BDEF", "ZI_TRIP", BDEF.replace("alias Leg early numbering", own))
    saver = """CLASS s DEFINITION INHERITING FROM cl_abap_behavior_saver.
PROTECTED SECTION. METHODS save_modified REDEFINITION. ENDCLASS."""
    sim.add("CLAS", "ZBP_LEG", POOL, includes={"implementations": saver})
    report = await sap.rap.missing_handlers("ZBP_TRIP")
    assert report.new_classes == ("lhc_trip",)
    assert report.notes[0] == "The saver is in ZBP_LEG, and lacks adjust_numbers."


async def test_a_pool_and_its_definition_must_agree(sap, sim, trip):
    sim.add("BDEF", "ZI_OTHER", BDEF)
    with pytest.raises(InvalidInput, match="not a behavior pool"):
        await sap.rap.add_handlers("ZCL_ORDER")
    with pytest.raises(InvalidInput, match="FOR BEHAVIOR OF ZI_TRIP, not of ZI_OTHER"):
        await sap.rap.add_handlers("ZBP_TRIP", behavior="ZI_OTHER")
    with pytest.raises(InvalidInput, match="It has: Trip, Leg, Note"):
        await sap.rap.add_handlers("ZBP_TRIP", alias="Nobody")
    sim.add("BDEF", "ZI_TRIP", BDEF.replace("zbp_trip", "zbp_else"))
    with pytest.raises(InvalidInput, match="implemented in ZBP_ELSE"):
        await sap.rap.add_handlers("ZBP_TRIP")
    assert not changes(sim)


async def test_a_stale_pool_keeps_its_draft_and_gets_advice(sap, sim, trip):
    sim.script_syntax_error("lhc_leg DEFINITION", 'Local classes of "CL_ABAP_BEHAVIOR_HANDLER" ...')
    report = await sap.rap.add_handlers("ZBP_TRIP", activate=True, check=False)
    assert not report.ok
    assert "lhc_leg" in trip()
    assert "together" in report.notes[-1]


def test_the_recorded_documents(captures):
    def reply(name):
        return Response(200, {}, (captures / "objects" / name).read_bytes())

    info = decode_info(ObjectRef("CLAS", "ZBP_DM_PROJECT"), reply("class-behavior-pool.xml"))
    assert info.root_entity == "ZR_DM_PROJECT"
    ref = ObjectRef("SRVB", "/DMO/UI_TRAVEL_D_D_O4")
    found = decode_binding(ref, reply("service-binding-v4.xml"))
    assert (found.published, found.is_active, found.protocol) == (True, True, "ODATA V4")
    assert found.service == found.definition == "/DMO/UI_TRAVEL_D_D"
    request = publication(found, published=False).request
    assert request.path.endswith("/odatav4/unpublishjobs")
    assert b'adtcore:name="/DMO/UI_TRAVEL_D_D_O4" adtcore:type="SCGR"' in request.body
    assert request.slow


@pytest.mark.parametrize("version", ["V2", "V4"])
async def test_publish_and_unpublish(sap, sim, binding, version):
    binding(odata_version=version)
    assert (await sap.rap.publish("zsb")).changed
    assert sim.is_published("ZSB")
    assert await sap.rap.is_published("ZSB")
    assert not (await sap.rap.publish("ZSB")).changed
    assert (await sap.rap.unpublish("ZSB")).changed
    assert not sim.is_published("ZSB")
    assert len(changes(sim)) == 2


async def test_a_second_service_version_is_published_too(sap, sim, binding):
    binding(odata_version="V2")
    uri = ObjectRef("SRVB", "ZSB").uri
    text = (await sap.raw.request("GET", uri)).text
    first = re.search(r"(?s)<srvb:content .*</srvb:content>", text)[0]
    both = text.replace(first, first + first.replace("0001", "0002"))
    sim.on("GET", uri, times=None).status(200, both, {"Content-Type": "application/xml"})
    with pytest.raises(AdtError, match=r"(?s)no such service version.*ZSVC 0002"):
        await sap.rap.publish("ZSB")
    jobs = [r.query["serviceversion"] for r in sim.requests if r.path.endswith("/publishjobs")]
    assert jobs == ["0001", "0002"]
    assert sim.is_published("ZSB")
    assert not await sap.rap.is_published("ZSB")


async def test_an_inactive_binding_is_refused_by_us_and_by_sap(sap, sim, binding):
    binding(active=False)
    with pytest.raises(InvalidInput, match="inactive"):
        await sap.rap.publish("ZSB")
    found = await sap.run(read_binding(ObjectRef("SRVB", "ZSB")))
    assert (await sap.run(publication(found, published=True))).severity == "ERROR"
    assert not sim.is_published("ZSB")


async def test_a_refusal_under_200_is_a_failure(sap, sim, binding, audit_lines):
    sim.as_user("OTHER").delete("SRVD", "ZSD")
    with pytest.raises(AdtError, match=r"refused to publish .* ZSD has no active version"):
        await sap.rap.publish("ZSB")
    assert "no active version" in str(audit_lines()[-1])


async def test_an_acceptance_without_effect_is_a_failure(sap, sim, binding):
    sim.on("POST", JOBS).status(200)
    with pytest.raises(AdtError, match="is not published"):
        await sap.rap.publish("ZSB")


async def test_a_lost_reply_is_read_back_and_never_resent(sap, sim, binding):
    lost = sim.on("POST", JOBS, times=None).drop(after=True)
    assert "Reading back" in (await sap.rap.publish("ZSB")).notes[0]
    lost.drop()
    with pytest.raises(OutcomeUnknown, match="may follow"):
        await sap.rap.unpublish("ZSB")
    assert lost.hits == 2


async def test_publishing_passes_the_gate(connect, sim, binding):
    binding(package="ZFINANCE")
    for policy in (Policy(), Policy(allow_writes=True)):
        with pytest.raises(Refused):
            await connect(policy).rap.publish("ZSB")
    assert not changes(sim)


async def test_a_scaffold_is_a_dry_run_by_default(sap, sim, tour):
    result = await sap.rap.scaffold("ztour", ["ztour_stop"], publish=True)
    assert (result.ok, result.dry_run, len(result.objects)) == (True, True, 9)
    assert not any(sim.exists(x.ref.type.name, x.ref.name) for x in result.objects)
    assert not changes(sim)


async def test_a_second_scaffold_changes_nothing(sap, sim, tour):
    assert (await sap.rap.scaffold("ZTOUR", dry_run=False, publish=True)).ok
    await sap.objects.replace_method(
        "ZBP_I_TOUR",
        "get_global_authorizations",
        "    RETURN.",
        include="implementations",
        overwrite=True,
    )
    count = len(sim.requests)
    again = await sap.rap.scaffold("ZTOUR", dry_run=False, publish=True)
    assert (again.ok, again.batch) == (True, None)
    assert [x.ref.name for x in again.objects if x.state != "same"] == ["ZBP_I_TOUR"]
    assert not changes(sim, count)
    with pytest.raises(AlreadyExists, match="another shape"):
        await sap.rap.scaffold("ZTOUR", ["ZTOUR_STOP"], dry_run=False)


async def test_a_scaffold_goes_on_where_the_last_one_stopped(sap, sim, tour):
    await sap.rap.scaffold("ZTOUR", dry_run=False, activate=False, odata_version="V2")
    assert not sim.is_active("DDLS", "ZI_TOUR")
    result = await sap.rap.scaffold("ZTOUR", dry_run=False, publish=True)
    assert [x.ref.name for x in result.objects if x.state == "new"] == ["ZUI_TOUR_O4"]
    assert all(sim.is_active(x.ref.type.name, x.ref.name) for x in result.objects)
    assert sim.is_published("ZUI_TOUR_O4")


async def test_names_are_checked_before_anything_is_written(sap, sim, tour):
    sim.add("DDLS", "ZC_TOUR", "define view entity ZC_TOUR as select from t000 { mandt }")
    sim.add("INTF", "ZBP_I_TRIP", "INTERFACE zbp_i_trip PUBLIC. ENDINTERFACE.")
    for arguments, error, message in [
        ({}, AlreadyExists, "DDLS ZC_TOUR"),
        ({"name": "TRIP"}, AlreadyExists, "INTF ZBP_I_TRIP"),
        ({"name": "A" * 20}, InvalidInput, "service binding has at most 26"),
        ({"children": ["ztour"]}, InvalidInput, "named twice"),
        ({"children": ["ZNONE"]}, NotFound, "ZNONE"),
        ({"publish": True, "activate": False}, InvalidInput, "needs `activate`"),
        ({"odata_version": "V3"}, InvalidInput, "V2 or V4"),
    ]:
        with pytest.raises(error, match=message):
            await sap.rap.scaffold("ZTOUR", dry_run=False, **arguments)
    assert not sim.exists("DDLS", "ZI_TOUR")


@pytest.mark.parametrize("sim", [{"release": "750"}], indirect=True)
async def test_a_release_without_rap(sap):
    with pytest.raises(Unsupported, match="756 or later"):
        await sap.rap.scaffold("ZORDERS")


async def test_a_failed_step_does_not_hide_the_objects(sap, sim, tour):
    sim.on("POST", JOBS).status(200)
    result = await sap.rap.scaffold("ZTOUR", dry_run=False, publish=True)
    assert not result.ok
    assert "not published" in result.problem
    assert result.batch.batch_id


async def test_nothing_is_published_after_a_failed_activation(sap, sim, tour):
    sim.script_syntax_error("lock master", "No lock object")
    result = await sap.rap.scaffold("ZTOUR", dry_run=False, publish=True, check=False)
    assert not result.ok
    assert not sim.is_published("ZUI_TOUR_O4")


@pytest.mark.parametrize("draft", [False, True])
async def test_a_parent_child_service_from_nothing_and_back(sap, sim, draft):
    made = [await sap.objects.create("TABL", *table, activate=True) for table in TABLES.items()]
    result = await sap.rap.scaffold(
        "ZTOUR", ["ZTOUR_STOP"], draft=draft, dry_run=False, publish=True
    )
    everything = [(x.ref.type.name, x.ref.name) for x in (*made, *result.objects)]
    assert result.ok
    assert all(sim.is_active(*each) for each in everything)
    assert sim.is_published("ZUI_TOUR_O4")
    assert sim.document("SRVB", "ZUI_TOUR_O4")["service_definition"] == "ZUI_TOUR"
    assert "composition [0..*] of ZI_TOUR_STOP" in sim.source("DDLS", "ZI_TOUR")
    assert (await sap.rap.missing_handlers("ZBP_I_TOUR")).missing == ()

    count, sap = len(sim.requests), sap.reviewed_by(accept_all)
    await sap.changes.undo(result.batch.batch_id)
    for table in reversed(made):
        await sap.changes.undo(table.journal_id)
    assert not any(sim.exists(*each) for each in everything)
    assert sum(r.path.endswith("/unpublishjobs") for r in sim.requests[count:]) == 1
    assert not sim.locks


@pytest.mark.parametrize("call", ["add_handlers", "scaffold"])
async def test_a_main_program_is_refused(sap, sim, call):
    with pytest.raises(InvalidInput, match="`main_program` cannot apply"):
        await getattr(sap.rap, call)("ZANY", main_program="ZMAIN")
    assert not sim.requests
