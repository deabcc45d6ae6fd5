"""Lock objects, append structures, transformations, BAdI implementations and plug-ins."""

import json

import pytest
from attrs import astuple

from adt_core import Decision, NewObject, ObjectRef, errors
from adt_core.objects import file_names
from adt_core.ops import documents, plug_ins
from adt_core.ops.documents import models
from adt_core.ops.locks import Lock
from adt_core.wire import xml
from adt_core.wire.http import Response

LOCK, BADI, HOOK = ("ENQU", "EZHEAD"), ("ENHO", "ZBADI"), ("ENHO", "ZHOOK")
HEAD = "define table zhead {\n  key client : abap.clnt;\n  key id : abap.int4;\n  n : abap.int4;\n}"
OPTION = r"\PR:ZHOST\FO:RUN\SE:END\EI"
FIRST = {"name": "first", "badiDefinition": "badi_a", "implementingClass": "zcl_a"}


@pytest.fixture(autouse=True)
def around(sim):
    sim.add("TABL", "ZHEAD", HEAD)
    sim.add("TABL", "ZITEM", HEAD.replace("zhead", "zitem").replace("  n :", "  key n :"))
    sim.add("CLAS", "ZCL_A")
    sim.add("PROG", "ZHOST", "REPORT zhost.\nFORM run.\nENDFORM.")


async def wanted(sap):
    found = await sap.documents.lock_object(LOCK[1], version="auto")
    return [each.parameter_name for each in found.lock_parameters if each.parameter_wanted]


@pytest.mark.parametrize(
    ("file", "ref", "change"),
    [
        ("ddic/lock-object-emekkoe.xml", ObjectRef("ENQU", "EMEKKOE"), {"lockMode": "S"}),
        (
            "objects/enhancement-implementation.xml",
            ObjectRef("ENHO", "SFW_BCF_TCD"),
            {"badiImplementations": [{"name": "SFW_TCD", "active": False}, FIRST]},
        ),
        ("objects/enhancement-source-plugin.xml", ObjectRef("plugin", "S"), {"description": "New"}),
    ],
)
def test_a_recorded_document_is_changed_and_changed_back_without_loss(captures, file, ref, change):
    def put(body, text):
        return documents.write_document(Lock(ref, "H"), body, text, None, "").request.body

    body = (captures / file).read_bytes()
    old = documents.editable_text(ref, body)
    new = documents.change(ref, old, change)
    assert documents.editable_text(ref, put(body, new)) == new != old
    assert xml.parse(put(put(body, new), old)) == xml.parse(body)


def test_the_recordings_are_decoded(captures):
    lock = models.lock_object(xml.parse((captures / "ddic/lock-object-emekkoe.xml").read_bytes()))
    assert (lock.primary_table, astuple(lock.secondary_tables[0])) == ("EKKO", ("EKPO", "E"))
    assert astuple(lock.lock_parameters[2]) == (False, "EBELN", "EKPO", "EBELN")
    assert lock.lock_modules == ("ENQUEUE_EMEKKOE", "DEQUEUE_EMEKKOE")
    body = (captures / "objects/enhancement-options-program.xml").read_bytes()
    assert astuple(plug_ins.decode_options(Response(200, {}, body))[1]) == (
        (r"\PR:ZMCP_BADI_HOST\FO:COMPUTE\SE:END\EI", "Form COMPUTE, End", "any", 11)
    )


async def test_a_lock_object_keeps_its_derived_parameters_through_every_change(sap, sim):
    fields = {"primaryTable": "zhead", "secondaryTables": [{"tableName": "zitem"}]}
    made = await sap.objects.create(*LOCK, fields=fields, activate=True)
    changed = await sap.objects.update(*LOCK, fields={"lockMode": "x"}, activate=True)
    assert (changed.ok, await wanted(sap)) == (True, ["CLIENT", "ID", "N"])
    await sap.changes.undo(changed.journal_id, activate=True)
    deleted = await sap.objects.delete(*LOCK)
    assert (await sap.changes.undo(deleted.journal_id, activate=True)).ok
    assert await wanted(sap) == ["CLIENT", "ID", "N"]
    assert (await sap.changes.undo(made.journal_id)).ok
    assert not sim.exists(*LOCK)


async def test_a_lock_object_is_never_saved_without_parameters(sap):
    await sap.objects.create(*LOCK, fields={"primaryTable": "ZHEAD"})
    for fields in ({"lockMode": "S"}, {"primaryTable": "ZITEM"}):
        with pytest.raises(errors.InvalidInput, match="Give lockParameters"):
            await sap.objects.update(*LOCK, fields=fields)
    fields = {"primaryTable": "ZITEM", "lockParameters": [{"fieldName": "n"}]}
    assert (await sap.objects.update(*LOCK, fields=fields, activate=True)).ok
    assert await wanted(sap) == ["N"]


@pytest.mark.parametrize(
    ("named", "fields", "cause"),
    [
        (("ENQU", "ZHEAD"), {"primaryTable": "ZHEAD"}, "use EZHEAD"),
        (LOCK, {}, "needs primaryTable"),
        (LOCK, {"primaryTable": "ZHEAD", "lockMode": "O"}, "one of E, S, X"),
        (LOCK, {"primaryTable": "A", "lockParameters": [{"tableName": "A"}]}, "needs fieldName"),
        (BADI, {}, "needs enhancementSpot"),
        (BADI, {"enhancementSpot": "S", "badiImplementations": [{"name": "A"}]}, "badiDefinition"),
        (BADI, {"enhancementSpot": "S", "badiImplementations": [FIRST] * 2}, "name of its own"),
        (HOOK, {"enhancementOption": "zhost"}, r"(?s)It has:.*SE:BEGIN\\EI  Form RUN, Start"),
        (HOOK, {"enhancementOption": r"\PR:ZCL_A====CP\EX:S\EI"}, "SE80"),
        (HOOK, {"enhancementOption": r"\PR:SAPLZG\FO:F\SE:END\EI"}, "SE80"),
        (("DYNP", "ZHOST"), {}, "(?s)screens.*SE51"),
        (("GUI status", "MAIN"), {}, "SE41"),
        (("TRAN/T", "ZT"), {}, "(?s)most releases.*SE93"),
        (("long_text", "ZT"), {}, "SE61"),
    ],
)
async def test_what_cannot_be_created_is_refused_with_its_cause(sap, sim, named, fields, cause):
    with pytest.raises(errors.AdtError, match=cause):
        await sap.objects.create(*named, fields=fields)
    assert not [request for request in sim.requests if "enho" in request.path]


@pytest.mark.parametrize(("category", "ok"), [("EXTENSIBLE_ANY", True), ("NOT_EXTENSIBLE", False)])
async def test_an_append_is_created_as_one_also_by_an_undo(connect, sim, category, ok):
    sap = connect(review="never")
    sim.add("TABL", "ZHEAD", f"@AbapCatalog.enhancement.category : #{category}\n{HEAD}")
    source = "extend type zhead with zappend {\n  zz_note : abap.char(10);\n}"
    assert (await sap.objects.create("TABL", "ZAPPEND", source, activate=True)).ok is ok
    deleted = await sap.objects.delete("TABL", "ZAPPEND")
    assert (await sap.changes.undo(deleted.journal_id)).ok
    assert sim.source("TABL/DS", "ZAPPEND") == source


@pytest.mark.parametrize(
    ("prolog", "kind"),
    [("", "XSLTProgram"), ("<?sap.transform simple?>\n", "SimpleTransformation")],
)
async def test_a_transformation_is_of_the_kind_that_its_source_says(sap, sim, prolog, kind):
    source = f"{prolog}<t>\n  <a>{'x' * 300}</a>  \n</t>"
    assert (await sap.objects.create("XSLT", "ZT", source, activate=True)).ok
    with pytest.raises(errors.CheckFailed, match="well-formed"):
        await sap.objects.update("XSLT", "ZT", source.removesuffix("</t>"))
    deleted = await sap.objects.delete("XSLT", "ZT")
    assert (await sap.changes.undo(deleted.journal_id, activate=True)).ok
    info = await sap.objects.info("XSLT", "ZT")
    assert (info.transformation_type, sim.source("XSLT", "ZT")) == (kind, source)
    assert file_names.parse("zt.xslt.source.xml") == (info.ref, "main")


async def test_badi_implementations_are_merged_by_name(sap, sim):
    fields = {"enhancementSpot": "es_spot", "badiImplementations": [FIRST]}
    assert (await sap.objects.create(*BADI, fields=fields, activate=True)).ok
    off = await sap.objects.update(
        *BADI, fields={"badiImplementations": [{"name": "FIRST", "active": False}]}
    )
    await sap.objects.update(*BADI, fields={"badiImplementations": [FIRST | {"name": "SECOND"}]})
    assert (await sap.changes.undo(off.journal_id, activate=True)).ok
    found = await sap.documents.enhancement(BADI[1])
    assert [(x.name, x.active, x.enhancement_spot) for x in found.badi_implementations] == [
        ("FIRST", True, "ES_SPOT"),
        ("SECOND", True, "ES_SPOT"),
    ]
    with pytest.raises(errors.InvalidInput, match="stays with the enhancement spot ES_SPOT"):
        await sap.objects.update(*BADI, fields={"enhancementSpot": "OTHER"})


async def test_filter_values_survive_a_change_and_come_back_with_an_undo(sap, sim):
    own = {"name": "A", "spot": "S", "badi": "B", "implementing_class": "ZCL_A"}
    own |= {
        "customizing_lock": "X",
        "filters": [{"name": "LAND", "comparator": "=", "value": "<D>"}],
    }
    sim.add_document(
        *BADI, description="D", ref_type="ENHS/XS", ref_name="S", implementations=[own]
    )
    before = sim.document(*BADI)
    assert (await sap.documents.enhancement(BADI[1])).badi_implementations[0].has_filter
    for entry in ({"name": "A", "shortText": "New"}, {"name": "A", "delete": True}):
        changed = await sap.objects.update(*BADI, fields={"badiImplementations": [entry]})
        assert ("LAND" in json.dumps(sim.document(*BADI))) is ("shortText" in entry)
        assert (await sap.changes.undo(changed.journal_id)).ok
        assert sim.document(*BADI) == before
    deleted = await sap.objects.delete(*BADI)
    assert (await sap.changes.undo(deleted.journal_id)).ok
    assert sim.document(*BADI) == before


async def test_a_plug_in_gets_its_block_and_comes_back_at_its_place(sap, sim):
    made = await sap.objects.create(
        *HOOK, "WRITE 1.", fields={"enhancementOption": OPTION.lower()}, activate=True
    )
    assert made.ok
    shown = "ENHANCEMENT 1  ZHOOK.\nWRITE 2.\nENDENHANCEMENT."
    assert (await sap.objects.update(*HOOK, shown, fields={"description": "New"})).ok
    deleted = await sap.objects.delete(*HOOK)
    assert (await sap.changes.undo(deleted.journal_id, activate=True)).ok
    found = await sap.documents.enhancement(HOOK[1], version="auto")
    assert (found.description, found.enhancement_options) == ("New", (OPTION,))
    assert found.source == "ENHANCEMENT 1  .\nWRITE 2.\nENDENHANCEMENT."


async def test_a_plug_in_can_follow_its_program_in_one_batch(sap, sim):
    option = OPTION.replace("ZHOST", "ZNEW")
    batch = await sap.objects.create_all(
        [
            NewObject(type="PROG", name="ZNEW", source="REPORT znew.\nFORM run.\nENDFORM."),
            NewObject(type="ENHO", name="ZHOOK", fields={"enhancementOption": option}),
        ]
    )
    assert batch.ok
    assert (await sap.changes.undo(batch.batch_id)).ok
    assert not sim.exists("ENHO/XHH", "ZHOOK")


async def test_deleting_a_plug_in_that_cannot_be_created_says_so(sap, sim):
    sim.add_document("ENHO/XHH", "ZHOOK", option=r"\PR:ZCL_A====CP\EX:S\EI", source="* Code")
    result = await sap.objects.delete(*HOOK, dry_run=True)
    assert any("CANNOT CREATE IT AGAIN" in note for note in result.notes)


async def test_an_enhancement_is_put_before_the_reviewer_by_default(sap, sim):
    async def decline(proposal):
        assert [item.destructive for item in proposal.items] == [True]
        return Decision([])

    create = sap.reviewed_by(decline).objects.create
    with pytest.raises(errors.Declined):
        await create(*HOOK, "WRITE 1.", fields={"enhancementOption": OPTION})
    assert not sim.exists("ENHO/XHH", "ZHOOK")
