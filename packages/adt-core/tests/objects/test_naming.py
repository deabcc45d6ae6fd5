"""Every call about one object takes its type and name, or its reference."""

import inspect

import pytest
from attrs import evolve

from adt_core import ObjectRef, Policy, SystemConfig, blocking
from adt_core import connect as connect_to
from adt_core.errors import InvalidInput, NotFound, Refused
from adt_core.services import compare
from adt_core.services.objects import Objects
from adt_testkit import Simulator

ORDER = ObjectRef("CLAS", "ZCL_ORDER")
REPORT = ObjectRef("PROG", "ZORDER_REPORT")
PRICE = ObjectRef("FUNC", "Z_ORDER_PRICE", "ZORDER_API")
FORMS = ObjectRef("PROG", "ZFORMS")
FORMS_TEXT = "REPORT zforms.\nFORM one.\n  WRITE 1.\nENDFORM."
DRY = {"dry_run": True}
BLIND = {"dry_run": True, "overwrite": True}

DEFINITION = """CLASS zcl_order DEFINITION PUBLIC.
  PUBLIC SECTION.
    METHODS: add_item, discount, total.
ENDCLASS."""
ANY_TYPE = {
    "objects.info": (PRICE, (), {}),
    "objects.read": (PRICE, (), {"force_refresh": True}),
    "objects.peek": (ORDER, (), {"include": "testclasses", "force_refresh": True}),
    "objects.peek_all": (ORDER, (), {"force_refresh": True}),
    "objects.read_all": (ORDER, (), {"force_refresh": True}),
    "objects.outline": (ORDER, (), {"force_refresh": True}),
    "objects.list_methods": (ORDER, (), {"force_refresh": True}),
    "objects.read_public": (ORDER, (), {"force_refresh": True}),
    "objects.read_lines": (PRICE, (1, 2), {"force_refresh": True}),
    "objects.grep": (PRICE, ("function",), {"force_refresh": True}),
    "objects.download": (PRICE, ("price.abap",), {"force_refresh": True}),
    "objects.resolve": (PRICE, (), {}),
    "objects.create": (ObjectRef("PROG", "ZNEW"), ("REPORT znew.",), DRY),
    "objects.update": (FORMS, ("REPORT zforms.",), BLIND),
    "objects.upload": (FORMS, ("forms.abap",), BLIND),
    "objects.edit": (PRICE, (lambda old: f"{old}\n* Seen",), DRY),
    "objects.replace": (FORMS, ([("WRITE 1", "WRITE 2")],), DRY),
    "objects.replace_unit": (FORMS, ("one", "  WRITE 2."), BLIND),
    "objects.set_text_symbols": (REPORT, ("002=New",), DRY),
    "objects.set_text_elements": (REPORT, (), DRY | {"headings": "listHeader=New"}),
    "objects.delete": (FORMS, (), DRY),
    "objects.lock": (PRICE, (), {}),
    "objects.unlock": (PRICE, (), {}),
    "objects.check": (FORMS, ("REPORT zforms.",), {}),
    "objects.activate": (PRICE, (), {}),
    "revisions.list": (PRICE, (), {}),
    "documents.api_state": (ORDER, (), {}),
    "documents.enhancement_options": (REPORT, (), {}),
    "documents.text_elements": (REPORT, (), {}),
}
ONE_TYPE = {
    "objects.members": (PRICE.container, (), {}),
    "objects.read_method": (ORDER, ("total",), {"force_refresh": True}),
    "objects.read_methods": (ORDER, (["total"],), {"force_refresh": True}),
    "objects.replace_method": (ORDER, ("total", "    result = 1."), BLIND),
    "objects.replace_signature": (ORDER, ("total", "METHODS total."), BLIND | {"check": False}),
    "objects.change_visibility": (ORDER, ("total", "private"), BLIND | {"check": False}),
    "objects.delete_method": (ORDER, ("total",), BLIND | {"check": False}),
    "objects.add_method": (ORDER, ("extra",), DRY),
    "objects.replace_definition": (ORDER, (DEFINITION,), DRY | BLIND | {"check": False}),
    "documents.domain": (ObjectRef("DOMA", "ZORDER_STATUS"), (), {}),
    "documents.data_element": (ObjectRef("DTEL", "ZORDER_STATE"), (), {}),
    "documents.table_type": (ObjectRef("TTYP", "ZORDER_TAB"), (), {}),
    "documents.message_class": (ObjectRef("MSAG", "ZORDER_MSG"), (), {}),
    "packages.contents": (ObjectRef("DEVC", "ZSHOP"), (), {"fresh": True}),
    "packages.walk": (ObjectRef("DEVC", "ZSHOP"), (), {"fresh": True}),
    "packages.sources": (ObjectRef("DEVC", "ZSHOP"), (), {}),
}
WITHOUT_SAMPLE = {
    "documents.lock_object": "ENQU",
    "documents.service_binding": "SRVB",
    "documents.knowledge_document": "SKTD",
    "documents.authorization_field": "AUTH",
    "documents.enhancement": "ENHO",
}


def method(sap, path):
    service, name = path.split(".")
    return getattr(getattr(sap, service), name)


@pytest.fixture
def _samples(sim, tmp_path, monkeypatch):
    sim.add("PROG", "ZFORMS", FORMS_TEXT)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "forms.abap").write_text("REPORT zforms.")


def test_each_method_of_objects_is_covered():
    public = {name for name, _ in inspect.getmembers(Objects) if not name.startswith("_")}
    covered = {path.removeprefix("objects.") for path in ANY_TYPE | ONE_TYPE}
    assert public - covered == {
        "create_all",
        "inactive",
        "includes_behind",
        "read_file",
        "resolve_all",
    }


@pytest.mark.usefixtures("_samples")
@pytest.mark.parametrize("path", ANY_TYPE)
async def test_a_ref_stands_for_type_name_and_group(sap, path):
    call, (ref, args, options) = method(sap, path), ANY_TYPE[path]
    group = {"group": ref.group} if ref.group else {}
    by_ref = await call(ref, *args, **options)
    assert by_ref == await call(ref.type.name, ref.name.lower(), *args, **options, **group)


@pytest.mark.parametrize("path", ONE_TYPE)
async def test_a_ref_stands_for_the_name_of_its_type(sap, path):
    call, (ref, args, options) = method(sap, path), ONE_TYPE[path]
    assert await call(ref, *args, **options) == await call(ref.name, *args, **options)
    with pytest.raises(InvalidInput, match=f"type {ref.type.name}, not PROG ZORDER_REPORT"):
        await call(REPORT, *args, **options)


@pytest.mark.parametrize(("path", "type"), WITHOUT_SAMPLE.items())
async def test_a_ref_of_a_missing_document_is_not_found(sap, path, type):
    with pytest.raises(NotFound, match=r"(?i)znone"):
        await method(sap, path)(ObjectRef(type, "ZNONE"))
    with pytest.raises(InvalidInput, match=f"type {type}, not CLAS ZCL_ORDER"):
        await method(sap, path)(ORDER)


async def test_the_documentation_of_a_ref_is_that_of_its_name(sap):
    fields = {"refObjectType": "DDLS"}
    await sap.objects.create("SKTD", "ZI_ORDER", "Orders.", fields=fields, activate=True)
    assert "Orders." in await sap.documents.documentation(ObjectRef("DDLS", "ZI_ORDER"))


async def test_a_wrong_shape_is_a_type_error_and_sends_nothing(sap, sim):
    source = await sap.objects.read(ORDER)
    sim.requests.clear()
    wrong = [(source,), (("CLAS", "ZCL_ORDER"),), ([ORDER],), ("CLAS", ORDER), (source, "X")]
    for path in [*ANY_TYPE, "changes.history", "changes.undo"]:
        for given in wrong:
            with pytest.raises(TypeError, match="by one ObjectRef"):
                await method(sap, path)(*given)
    for path, (_, args, _) in ONE_TYPE.items():
        with pytest.raises(TypeError, match="a name or an ObjectRef, not Source"):
            await method(sap, path)([source] if path == "packages.walk" else source, *args)
    for name in ("transaction", "view", "feature_toggle"):
        with pytest.raises(TypeError, match="a string, not ObjectRef"):
            await getattr(sap.documents, name)(ORDER)
    for call in (sap.objects.read, sap.objects.activate):
        with pytest.raises(TypeError, match="by one ObjectRef"):
            await call("ZCL_ORDER")
    with pytest.raises(TypeError, match="by one ObjectRef"):
        await sap.objects.activate(ORDER, "PROG", "ZORDER_REPORT")
    assert sim.requests == []


async def test_type_and_name_can_be_keywords(sap):
    assert (await sap.objects.read(type="CLAS", name="ZCL_ORDER")).ref == ORDER
    assert (await sap.objects.read("CLAS", name="ZCL_ORDER")).ref == ORDER


async def test_a_ref_brings_its_group_and_no_other(sap, sim):
    await sap.objects.read(PRICE)
    assert not [each for each in sim.requests if "search" in each.path]
    assert (await sap.objects.read(PRICE, group="zorder_api")).ref == PRICE
    with pytest.raises(InvalidInput, match="not in the function group ZOTHER"):
        await sap.objects.read(PRICE, group="ZOTHER")
    with pytest.raises(TypeError, match="goes with a type and a name"):
        await sap.objects.activate(PRICE, group="ZOTHER")


async def test_activation_by_type_and_name(sap, sim):
    await sap.objects.edit(PRICE, lambda old: f"{old}\n* Seen")
    assert not sim.is_active("FUNC", PRICE.name)
    assert (await sap.objects.activate("FUNC", PRICE.name)).ok
    assert sim.is_active("FUNC", PRICE.name)


@pytest.mark.parametrize("path", ["revisions.list", "documents.text_elements"])
async def test_a_single_string_is_a_name_whose_type_is_searched(sap, path):
    call = method(sap, path)
    assert (await call("ZCL_ORDER")).ref == (await call(name="ZCL_ORDER")).ref == ORDER
    with pytest.raises(TypeError, match="The name is missing"):
        await call()


@pytest.mark.parametrize("given", [(REPORT,), ("PROG", "ZORDER_REPORT")])
async def test_history_and_undo_of_one_object(sap, sim, given):
    before = sim.source("PROG", REPORT.name)
    for ref in (REPORT, ORDER):
        await sap.objects.edit(ref, lambda old: f"{old}\n* Seen")
    assert [each.entry.ref for each in await sap.changes.history(*given)] == [REPORT]
    assert (await sap.changes.undo(*given)).ok
    assert sim.source("PROG", REPORT.name) == before
    assert sim.source("CLAS", ORDER.name).endswith("* Seen")


async def test_comparing_by_ref_finds_a_module_in_another_group(sap, sim):
    assert (await compare.versions(sap, PRICE)).subject == str(PRICE)
    async with Simulator(sid="QAS", sample=False) as qas:
        qas.add("FUNC", PRICE.name, sim.source("FUNC", PRICE.name), group="ZMOVED")
        config = SystemConfig(name="QAS", url=qas.url, user=qas.user, password=qas.password)
        async with connect_to(config) as other:
            assert (await compare.systems(sap, other, PRICE)).is_same
            found = await compare.package(sap, other, ObjectRef("DEVC", "ZSHOP"))
            assert found.subject == "package ZSHOP"


async def test_a_denied_call_is_refused_and_audited_by_its_ref(connect, audit_lines):
    sap = connect(evolve(Policy.permissive(), deny_actions="SAPWrite.delete"))
    with pytest.raises(Refused):
        await sap.objects.delete(REPORT)
    assert REPORT.name in str(audit_lines()[-1])


def test_a_blocking_callback_after_a_ref():
    with blocking.wrap(Simulator()) as sim:
        logon = {"url": sim.url, "user": sim.user, "password": sim.password}
        with blocking.connect(SystemConfig(**logon, policy=Policy.permissive())) as sap:
            assert sap.objects.edit(PRICE, lambda old: f"{old}\n* Seen").written
        assert sim.source("FUNC", PRICE.name).endswith("* Seen")


async def test_a_search_takes_the_type_of_a_ref_and_a_package_ref(sap):
    shop = ObjectRef("DEVC", "ZSHOP")
    found = await sap.search.objects("ZORDER*", type=REPORT.type)
    assert [hit.ref for hit in found.hits] == [REPORT]
    scan = await sap.search.scan("METHOD", shop, object_types=ORDER.type)
    assert scan.hits
    assert scan == await sap.search.scan("METHOD", "ZSHOP", object_types="CLAS")
    text = await sap.search.text("METHOD", type=ORDER.type, package=shop)
    assert list(text.hits) == scan.hits
    with pytest.raises(TypeError, match="takes references"):
        await sap.search.scan("METHOD", objects=[("CLAS", "ZCL_ORDER")])


async def test_other_values_in_place_of_a_name_are_type_errors(sap):
    with pytest.raises(TypeError, match="a string, not ObjectRef"):
        await sap.objects.read("FUNC", PRICE.name, group=PRICE.container)
    with pytest.raises(TypeError, match="not ObjectRef"):
        await sap.objects.resolve_all([(ORDER, ORDER.name, None)])
    with pytest.raises(TypeError, match="must be a NewObject"):
        await sap.objects.create_all([("PROG", "ZNEW")])


async def test_one_method_name_is_not_taken_letter_by_letter(sap):
    [found] = await sap.objects.read_methods(ORDER, "total")
    assert found.name.lower() == "total"
