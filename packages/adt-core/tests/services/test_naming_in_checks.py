"""The services that check, navigate and sync take an `ObjectRef` wherever they take a name."""

from operator import attrgetter

import pytest

import adt_core
from adt_core import ObjectRef
from adt_core.errors import InvalidInput

ORDER = ObjectRef("CLAS", "ZCL_ORDER")
VIEW = ObjectRef("DDLS", "ZI_ORDER")
MODULE = ObjectRef("FUNC", "Z_ORDER_PRICE", "ZORDER_API")


@pytest.mark.parametrize("service", ["atc", "unit"])
@pytest.mark.parametrize("ref", [ORDER, MODULE], ids=str)
async def test_a_run_takes_a_type_and_a_name_or_refs(sap, service, ref):
    run = getattr(sap, service).run
    expected = await run([ref])
    assert await run(ref) == expected
    assert await run(ref.type.name, ref.name.lower()) == expected


async def test_a_grading_and_a_test_filter_take_a_type_and_a_name(sap):
    assert [grade.ref for grade in (await sap.atc.clean_core("CLAS", "ZCL_ORDER")).grades] == [
        ORDER
    ]
    report = await sap.unit.run("CLAS", "ZCL_ORDER", method="sums_items")
    assert [result.method for result in report.results] == ["SUMS_ITEMS"]


@pytest.mark.parametrize(
    "args", [("ZCL_ORDER",), (["CLAS", "ZCL_ORDER"],), (ORDER, "ZCL_ORDER"), (ORDER, VIEW), (None,)]
)
async def test_a_run_says_how_to_name_its_objects(sim, sap, args):
    for run in (sap.atc.run, sap.atc.clean_core, sap.unit.run):
        with pytest.raises(TypeError, match="by its type and name"):
            await run(*args)
    assert not sim.requests


@pytest.mark.parametrize(
    ("call", "ref", "options"),
    [
        ("atc.object_state", MODULE, {}),
        ("atc.quickfixes", ORDER, {"line": 1}),
        ("context.dependencies", MODULE, {}),
        ("context.usages", ORDER, {}),
        ("navigation.definition", MODULE, {"line": 8, "column": 21}),
        ("navigation.completion", MODULE, {"line": 9, "column": 10}),
        ("navigation.references", ORDER, {"fresh": True}),
        ("navigation.hierarchy", ORDER, {}),
        ("navigation.cds_dependencies", VIEW, {}),
    ],
    ids=str,
)
async def test_a_ref_stands_for_type_and_name(sap, call, ref, options):
    method = attrgetter(call)(sap)
    assert await method(ref, **options) == await method(ref.type.name, ref.name, **options)


@pytest.mark.parametrize(
    ("call", "ref"),
    [
        ("context.impact", VIEW),
        ("context.structure", ObjectRef("TABL", "T000")),
        ("context.usages", ObjectRef("INTF", "ZIF_ORDER")),
        ("navigation.hierarchy", ObjectRef("INTF", "ZIF_ORDER")),
        ("navigation.cds_dependencies", VIEW),
        ("navigation.cds_sql", VIEW),
    ],
    ids=str,
)
async def test_a_ref_stands_for_a_name_alone(sap, call, ref):
    method = attrgetter(call)(sap)
    assert await method(ref) == await method(ref.name)


@pytest.mark.parametrize(
    "call",
    [
        "context.impact",
        "context.structure",
        "navigation.cds_sql",
        "unit.cds_test_cases",
        "rap.missing_handlers",
        "rap.add_handlers",
        "rap.scaffold",
        "rap.is_published",
        "rap.publish",
        "rap.unpublish",
    ],
)
async def test_a_ref_of_another_type_is_refused(sim, sap, call):
    with pytest.raises(InvalidInput, match="not FUNC Z_ORDER_PRICE"):
        await attrgetter(call)(sap)(MODULE)
    assert not sim.requests


async def test_the_formatter_takes_a_ref_in_place_of_a_text(sap):
    expected = await sap.lint.format(type="FUNC", name=MODULE.name)
    assert await sap.lint.format(MODULE) == await sap.lint.format(type=MODULE) == expected
    with pytest.raises(TypeError, match="by its type and name"):
        await sap.lint.format(MODULE, type="CLAS")


async def test_a_sync_takes_refs_and_tells_a_files_origin(sim, tmp_path):
    config = adt_core.SystemConfig(url=sim.url, user=sim.user, password=sim.password)
    storage = adt_core.Storage(file_roots=(tmp_path,))
    async with adt_core.connect(config, storage=storage) as sap:
        package = (await sap.objects.info(ORDER)).package
        report = await sap.sync.pull("shop", package, objects=[ORDER, "DDLS:ZI_ORDER"])
        assert [each.ref for each in report.objects] == [ORDER, VIEW]
        file = tmp_path / "shop" / "zcl_order.clas.abap"
        origin = sap.sync.origin_of(file, ORDER)
        assert (origin.part, origin.text) == ("main", file.read_text("utf-8").rstrip("\n"))
        assert sap.sync.origin_of(file, VIEW) is None
        with pytest.raises(TypeError, match="ObjectRef or TYPE:NAME"):
            await sap.sync.status("shop", objects=[("CLAS", "ZCL_ORDER")])


async def test_lint_takes_a_type_and_a_name(sap):
    stored = await sap.lint.format(ORDER)
    assert await sap.lint.format("CLAS", "ZCL_ORDER") == stored
    assert await sap.lint.format(ORDER.type, "zcl_order") == stored
    assert "ZCL_ORDER" not in (await sap.lint.format("REPORT zx.", name="ZCL_ORDER")).upper()
    for call in (sap.lint.check, sap.lint.fix):
        with pytest.raises(InvalidInput, match=r"(?i)abaplint.*domain"):
            await call("DOMA", "ZORDER_STATUS")
