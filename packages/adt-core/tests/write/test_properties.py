"""The description and the attributes of objects that have source."""

import pytest

from adt_core import ObjectRef, errors
from adt_core.ops import documents
from adt_core.ops.locks import Lock
from adt_core.wire import xml

REPORT, MODULE = ("PROG", "ZA"), ("FUNC", "Z_FM")


@pytest.fixture
def objects(sim):
    sim.add(*REPORT, "REPORT za.", description="Old")
    sim.add(*MODULE, "FUNCTION z_fm.\nENDFUNCTION.", group="ZG", description="Old")


@pytest.fixture
async def anna(sim, connect):
    sim.set_password("ANNA", "hers")
    async with connect(user="ANNA", password="hers") as client:
        yield client


async def processing(sap, name="Z_FM"):
    info = await sap.objects.info("FUNC", name)
    return info.processing_type, info.update_task_kind


def test_a_recorded_module_goes_back_with_only_the_changed_attributes(captures):
    ref = ObjectRef("FUNC", "RFC_PING", "SRFC")
    body = (captures / "objects/function-module-rfc.xml").read_bytes()
    text = documents.change(ref, documents.editable_text(ref, body), {"processingType": "update"})
    sent = documents.write_document(Lock(ref, "H"), body, text, None, "").request.body
    added = b' fmodule:updateTaskKind="startImmediate"'
    assert xml.parse(sent.replace(added, b"")) == xml.parse(body.replace(b'"rfc"', b'"update"'))
    assert added in sent


@pytest.mark.parametrize(
    ("named", "source"),
    [
        (REPORT, "REPORT za."),
        (("CLAS", "ZCL_A"), ""),
        (("FUGR", "ZG"), ""),
        (("DDLS", "ZI_A"), "define view entity ZI_A as select from t000 { key mandt }"),
    ],
)
async def test_a_description_is_changed_and_taken_back(sap, sim, named, source):
    await sap.objects.create(*named, source, description="Old", activate=True)
    text = sim.source(*named)
    result = await sap.objects.update(*named, fields={"description": 'OLD & <"ü">'}, activate=True)
    info = await sap.objects.info(*named)
    assert (result.ok, info.description, info.is_active) == (True, 'OLD & <"ü">', True)
    undone = await sap.changes.undo(result.journal_id)
    assert "STILL RUNS" in undone.results[0].notes[-1]
    assert ((await sap.objects.info(*named)).description, sim.source(*named)) == ("Old", text)


@pytest.mark.usefixtures("objects")
async def test_source_and_properties_are_one_checked_change(sap, sim):
    await sap.objects.read(*REPORT)
    fields = {"description": "New", "fixPointArithmetic": False}
    with pytest.raises(errors.CheckFailed):
        await sap.objects.update(*REPORT, "REPORT za.\nIF 1 = 1.", fields=fields)
    result = await sap.objects.update(*REPORT, "REPORT za.\nWRITE 1.", fields=fields)
    info = await sap.objects.info(*REPORT)
    assert (info.description, info.fixed_point_arithmetic) == ("New", False)
    await sap.changes.undo(result.journal_id)
    info = await sap.objects.info(*REPORT)
    assert (info.description, info.fixed_point_arithmetic) == ("Old", True)
    assert sim.source(*REPORT) == "REPORT za."


@pytest.mark.usefixtures("objects")
async def test_a_module_goes_through_all_processing_types(sap):
    for fields, expected in [
        ({"processingType": "RFC"}, ("rfc", "")),
        ({"processingType": "update"}, ("update", "startImmediate")),
        ({"updateTaskKind": "startDelayed"}, ("update", "startDelayed")),
        ({"description": "New"}, ("update", "startDelayed")),
        ({"processingType": "normal"}, ("normal", "")),
    ]:
        assert (await sap.objects.update(*MODULE, fields=fields, activate=True)).ok
        assert await processing(sap) == expected


@pytest.mark.usefixtures("objects")
async def test_a_new_update_module_comes_back_as_one_after_its_deletion(sap, sim):
    fields = {"updateTaskKind": "startDelayed"}
    made = await sap.objects.create("FUNC", "Z_N", group="ZG", fields=fields, activate=True)
    assert (made.ok, await processing(sap, "Z_N")) == (True, ("update", "startDelayed"))
    deleted = await sap.objects.delete("FUNC", "Z_N")
    assert (await sap.changes.undo(deleted.journal_id)).ok
    assert await processing(sap, "Z_N") == ("update", "startDelayed")
    await sap.changes.undo(made.journal_id)
    assert not sim.exists("FUNC", "Z_N")


@pytest.mark.usefixtures("objects")
@pytest.mark.parametrize(
    ("named", "fields", "cause"),
    [
        (MODULE, {"processingType": "rfc", "updateTaskKind": "startDelayed"}, "update only"),
        (MODULE, {"processingType": "batch"}, "one of normal, rfc, update"),
        (MODULE, {"fixPointArithmetic": True}, "no field 'fixPointArithmetic'"),
        (REPORT, {"description": "x" * 71}, "the limit is 70"),
        (REPORT, {"description": ""}, "needs description"),
    ],
)
async def test_faulty_properties_are_refused_before_any_lock(sap, sim, named, fields, cause):
    with pytest.raises(errors.InvalidInput, match=cause):
        await sap.objects.update(*named, fields=fields)
    assert not [request for request in sim.requests if "_action" in request.query]


@pytest.mark.usefixtures("objects")
@pytest.mark.parametrize("fields", [{"description": "OLD"}, {"fixPointArithmetic": False}])
async def test_a_property_that_sap_ignores_is_no_success(sap, sim, fields):
    sim.on("PUT", "*/za").status(200)
    result = await sap.objects.update(*REPORT, fields=fields)
    assert "is unchanged" in result.problem


@pytest.mark.usefixtures("objects")
async def test_a_colleagues_attribute_is_merged_and_shown_before_it_is_activated(sap, anna):
    await sap.objects.update(*MODULE, fields={"description": "First"}, activate=True)
    await anna.objects.update(*MODULE, fields={"processingType": "rfc"})
    with pytest.raises(errors.Conflict, match=r'(?s)ANNA.*\+  "processingType": "rfc"'):
        await sap.objects.update(*MODULE, fields={"description": "Second"}, activate=True)
    result = await sap.objects.update(*MODULE, fields={"description": "Second"})
    assert "rfc" in result.parts[0].merged
    assert await processing(sap) == ("rfc", "")


async def test_undoing_a_create_spares_an_attribute_that_a_colleague_set(sap, anna):
    made = await sap.objects.create(*REPORT, "REPORT za.")
    await anna.objects.update(*REPORT, fields={"fixPointArithmetic": False})
    with pytest.raises(errors.Conflict, match="properties"):
        await sap.changes.undo(made.journal_id)


@pytest.mark.usefixtures("objects")
async def test_a_description_that_a_colleague_changed_meanwhile_must_be_read_first(sap, anna):
    await sap.objects.info(*REPORT)
    await anna.objects.update(*REPORT, fields={"description": "Hers"})
    with pytest.raises(errors.Conflict, match="Hers"):
        await sap.objects.update(*REPORT, fields={"description": "Mine"})
    await sap.objects.info(*REPORT)
    assert (await sap.objects.update(*REPORT, fields={"description": "Mine"})).ok
