"""What a change does beside its own source: to texts, attributes, users and extended objects."""

import asyncio

import pytest

from adt_core import Decision, NewObject, ObjectRef, Policy, errors
from adt_core.services.changes import Edit, ObjectEdit, ObjectRemoval

REPORT = ObjectRef("PROG", "ZREP")
SOURCE = "REPORT zrep.\nPARAMETERS p_a TYPE c."
TEXTS = {"symbols": "001=One", "selections": "P_A=Field", "headings": "listHeader=Head"}
TABLE = (
    "@AbapCatalog.enhancement.category : #EXTENSIBLE_ANY\n"
    "define table zbase {\n  key client : abap.clnt;\n}"
)
VIEW = "define view entity ZI_BASE as select from zbase { key client }"


@pytest.mark.parametrize(
    ("category", "line"), [("symbols", "002=Two"), ("headings", "columnHeader_1=Two")]
)
async def test_a_deletion_stops_at_texts_that_a_colleague_has_added(connect, sim, category, line):
    sim.set_password("OTHER", sim.password)
    sap, other = connect(), connect(user="OTHER")
    await sap.objects.create(REPORT, SOURCE, text_elements=TEXTS, activate=True)
    await other.objects.set_text_elements(REPORT, **{category: line}, activate=True)
    with pytest.raises(errors.Conflict, match=rf"(?s)not deleted.*\+{line}"):
        await sap.objects.delete(REPORT)
    await sap.documents.text_elements(REPORT)
    assert (await sap.objects.delete(REPORT)).ok


async def test_a_task_kind_alone_does_not_take_a_remote_module_from_its_callers(sap):
    await sap.objects.create("FUGR", "ZGROUP")
    await sap.objects.create("FUNC", "Z_FAR", group="ZGROUP", fields={"processingType": "rfc"})
    with pytest.raises(errors.InvalidInput, match="processingType update only"):
        await sap.objects.update("FUNC", "Z_FAR", fields={"updateTaskKind": "startDelayed"})


async def test_an_object_is_not_renamed_under_another_language(connect, sim):
    await connect().objects.create(REPORT, SOURCE, text_elements=TEXTS, activate=True)
    with pytest.raises(errors.Unsupported, match="original language of PROG ZREP is EN"):
        await connect(language="DE").refactor.rename_object(REPORT, "ZNEU", activate=True)
    assert not sim.exists("PROG", "ZNEU")


@pytest.mark.parametrize(
    ("type", "source"),
    [
        ("TABL", "extend type zbase with zmore {\n  zzf : abap.char(1);\n}"),
        ("DDLS", "extend view entity ZI_BASE with { 'a' as zzf }"),
    ],
)
@pytest.mark.parametrize("package", ["$TMP", "$THEIRS"])
async def test_extending_what_may_not_be_changed_is_reviewed(connect, sim, type, source, package):
    sim.add_package("$THEIRS")
    sim.add("TABL", "ZBASE", TABLE, package=package)
    sim.add("DDLS", "ZI_BASE", VIEW, package=package)
    asked = []

    async def accept(proposal):
        asked.append(proposal)
        return Decision([1])

    sap = connect(policy=Policy(allow_writes=True)).reviewed_by(accept)
    assert (await sap.objects.create(type, "ZMORE", source)).ok
    shown = [(x.items[0].destructive, "in $THEIRS, outside" in x.details[-1]) for x in asked]
    assert shown == [(True, True)] * (package == "$THEIRS")


async def test_a_deletion_names_only_the_users_that_its_set_leaves(sap, sim):
    sim.add("CLAS", "ZCL_GONE")
    use = "DATA one TYPE REF TO zcl_gone."
    for name in ("ZFREED", "ZSTILL", "ZUNTOUCHED"):
        sim.add("PROG", name, f"REPORT {name}.\n{use}")
    result = await sap.changes.apply(
        [
            ObjectEdit(ObjectRef("PROG", "ZFREED"), [Edit(lambda x: x.replace(use, "WRITE 1."))]),
            ObjectEdit(ObjectRef("PROG", "ZSTILL"), [Edit(lambda x: x.replace(" one", " two"))]),
            ObjectRemoval(ObjectRef("CLAS", "ZCL_GONE")),
        ],
        dry_run=True,
    )
    assert "It is used by PROG ZSTILL, PROG ZUNTOUCHED." in result.results[-1].notes


async def test_a_deletion_says_that_it_takes_a_released_api(sap):
    async def is_warned():
        result = await sap.objects.delete("CLAS", "ZCL_ORDER", dry_run=True)
        return any("RELEASED API" in note for note in result.notes)

    assert not await is_warned()
    await sap.documents.set_api_state("CLAS", "ZCL_ORDER", state="RELEASED")
    assert await is_warned()


async def test_texts_too_long_to_show_name_the_call_that_reads_them(sap, monkeypatch):
    monkeypatch.setattr("adt_core._write.merge.rebase._MAX_SHOWN", 10)
    await sap.objects.create(REPORT, SOURCE, text_elements=TEXTS)
    with pytest.raises(errors.Conflict, match=r"Read it with .*text_elements"):
        await sap.objects.set_text_elements(REPORT, symbols="001=New", expected_hash="0" * 16)


async def test_a_fault_that_items_share_is_told_once(sap):
    items = [NewObject(type="PROG", name=f"Z{x}", package="ZSHOP") for x in "ABC"]
    with pytest.raises(errors.TransportError) as refusal:
        await sap.changes.apply(items)
    assert str(refusal.value).count("needs a transport request") == 1
    assert "(Item 1, PROG ZA.)\nThe same holds for PROG ZB, PROG ZC." in str(refusal.value)


@pytest.mark.parametrize(
    "step",
    [
        ("POST", "*/programs/programs"),
        ("PUT", "*/zrep/source/main"),
        ("PUT", "*/source/symbols"),
        ("PUT", "*/source/headings"),
        ("POST", "*/activation"),
    ],
)
async def test_a_set_that_creates_texts_can_be_finished(connect, sim, monkeypatch, step):
    async def nothing(*_, **__):
        pass

    new = NewObject(
        type="PROG",
        name="ZREP",
        source=SOURCE,
        fields={"fixPointArithmetic": False},
        text_elements=TEXTS,
    )
    items = [new, ObjectEdit(REPORT, fields={"description": "Later"})]
    monkeypatch.setattr("adt_core._write.sets.run._Run._after_stop", nothing)
    task = asyncio.ensure_future(connect().in_change_set("job").changes.apply(items, activate=True))
    sim.on(*step).call(task.cancel)
    await asyncio.wait([task])
    sap = connect()
    assert (await sap.changes.finish("job")).ok
    texts, info = await sap.documents.text_elements(REPORT), await sap.objects.info(REPORT)
    found = [x.text for x in (*texts.symbols, *texts.selections, *texts.headings) if x.text]
    assert (found, info.description, info.is_active) == (["One", "Field", "Head"], "Later", True)
