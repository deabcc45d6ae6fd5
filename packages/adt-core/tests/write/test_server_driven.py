"""Server-driven objects on the write path, and the check of their JSON."""

import json

import pytest

from adt_core import NewObject, Verb, errors
from adt_core.objects.types import SERVER_DRIVEN, Content

pytestmark = pytest.mark.parametrize("sim", [{"release": "816"}], indirect=True)

RANGE = ("NROB", "ZORDER")
HEAD = {
    "formatVersion": "1",
    "header": {"description": "Aufträge & <Co>", "originalLanguage": "en"},
}
OWN = {
    "NROB": {
        "configuration": {"bufferedNumbers": 10, "buffering": "mainBuffer"},
        "interval": {"numberLengthDomain": "NUM10", "percentWarning": 0.3, "prefix": False},
    },
    "APLO": {"subobjects": [{"name": "POST", "description": "Posting"}]},
}
NUMBERS = json.dumps(HEAD | OWN["NROB"])


@pytest.mark.parametrize("row", SERVER_DRIVEN, ids=lambda row: row.name)
async def test_each_type_is_created_changed_deleted_and_brought_back(sap, sim, row):
    is_json = row.content is Content.JSON
    source = (
        json.dumps(HEAD | OWN.get(row.name, {}), ensure_ascii=False)
        if is_json
        else "define x { Aufträge }"
    )
    made = await sap.objects.create(row, "ZORDER", source, activate=True)
    assert made.ok
    assert sim.is_active(row.name, "ZORDER")
    first = await sap.documents.server_driven(row.name, "zorder")
    assert first.description == ("Aufträge & <Co>" if is_json else "ZORDER")

    changed = await sap.objects.update(row, "ZORDER", source.replace("Aufträge", "Orders"))
    assert (changed.ok, changed.is_active) == (True, Verb.ACTIVATE not in row.verbs)
    assert (await sap.changes.undo(changed.journal_id, activate=True)).ok
    assert sim.source(row.name, "ZORDER", "active") == first.source

    deleted = await sap.objects.delete(row, "ZORDER")
    assert (await sap.changes.undo(deleted.journal_id, activate=True)).ok
    assert (await sap.documents.server_driven(row.name, "ZORDER")).source == first.source
    assert (await sap.changes.undo(made.journal_id)).ok
    assert not sim.exists(row.name, "ZORDER")


async def test_a_log_object_is_active_without_any_source(sap):
    made = await sap.objects.create("APLO", "ZLOG", activate=True)
    assert (made.ok, made.is_active) == (True, True)
    assert (await sap.changes.undo(made.journal_id)).ok


async def test_a_colleagues_change_is_merged_whatever_the_layout(sap, sim):
    await sap.objects.create(*RANGE, NUMBERS, activate=True)
    read = (await sap.documents.server_driven(*RANGE)).source
    sim.add(*RANGE, read.replace('"mainBuffer"', '"parallel"'))
    mine = "\ufeff" + json.dumps(json.loads(read), indent="\t").replace("NUM10", "NUM12")
    assert (await sap.objects.update(*RANGE, mine.replace("\n", "\r\n"))).ok
    assert sim.source(*RANGE) == read.replace("mainBuffer", "parallel").replace("NUM10", "NUM12")


async def test_a_default_that_sap_leaves_out_is_shown_and_hinders_no_undo(sap, sim):
    source = NUMBERS.replace('"en"', '"en", "abapLanguageVersion": "standard"')
    made = await sap.objects.create(*RANGE, source, description="Other")
    assert any('-    "abapLanguageVersion"' in note for note in made.notes)
    assert json.loads(sim.source(*RANGE))["header"]["description"] == "Other"
    assert (await sap.changes.undo(made.journal_id)).ok


@pytest.mark.parametrize(
    ("old", "new", "error", "said"),
    [
        ("0.3", "0.35", errors.CheckFailed, r"\$.interval.percentWarning: 0.35 is not a multiple"),
        ("prefix", "prefx", errors.CheckFailed, "'prefx' was unexpected"),
        ('"en"', '"de"', errors.InvalidInput, "logon language EN"),
        ("0.3", "NaN", errors.InvalidInput, "NaN"),
        ("0.3", "0.3,", errors.InvalidInput, "not valid JSON.*line 1"),
        ("0.3", '0.3, "prefix": true', errors.InvalidInput, "'prefix' stands twice"),
    ],
)
async def test_faulty_json_is_never_sent(sap, sim, old, new, error, said):
    with pytest.raises(error, match=said):
        await sap.objects.create(*RANGE, NUMBERS.replace(old, new))
    assert not sim.exists(*RANGE)


async def test_only_new_faults_block_and_an_edit_must_leave_json(sap, sim):
    sim.add(*RANGE, json.dumps(json.loads(NUMBERS.replace("0.3", "0")), indent=2))
    assert (await sap.objects.replace(*RANGE, [("NUM10", "NUM12")])).ok
    with pytest.raises(errors.InvalidInput, match="not valid JSON"):
        await sap.objects.replace(*RANGE, [('"NUM12",', '"NUM12"')], preflight=False)
    with pytest.raises(errors.InvalidInput, match="in its JSON source"):
        await sap.objects.update(*RANGE, fields={"description": "New"})


@pytest.mark.parametrize(
    "schema", ['{"properties": {"formatVersion": {"const": "2"}}}', "[]", "reference"]
)
async def test_a_schema_that_cannot_judge_is_noted_and_nothing_is_fetched(connect, sim, schema):
    if schema == "reference":
        schema = json.dumps({"properties": {"header": {"$ref": f"{sim.url}/elsewhere.json"}}})
    sim.on("GET", "*/numberranges/objects/*schema").status(200, schema)
    made = await connect().objects.create(*RANGE, NUMBERS)
    assert made.ok
    assert any("not checked against SAP's schema" in note for note in made.notes)
    assert not any("elsewhere" in request.path for request in sim.requests)


async def test_a_recorded_schema_is_usable(sap, sim, captures):
    recorded = (captures / "generators/schema-business-object.json").read_bytes()
    sim.on("GET", "*/numberranges/objects/*schema").status(200, recorded)
    with pytest.raises(errors.CheckFailed, match="'projectName' is a required property"):
        await sap.objects.create(*RANGE, '{"general": {}}')


async def test_a_type_in_use_is_not_deleted_but_goes_with_its_users(sap, sim):
    sources = {"ZBASE": "define type zbase : abap.int4;", "ZCHILD": "define type zchild : zbase;"}
    new = [NewObject(type="DRTY", name=name, source=text) for name, text in sources.items()]
    batch = await sap.objects.create_all(new)
    with pytest.raises(errors.SapError, match="used by ZCHILD"):
        await sap.objects.delete("DRTY", "ZBASE")
    assert not sim.locks
    assert (await sap.changes.undo(batch.batch_id)).ok
    assert not sim.exists("DRTY", "ZBASE")
