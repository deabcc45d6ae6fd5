"""Definitions, completion, hierarchies and CDS graphs."""

import pytest

from adt_core import ObjectRef, Policy, errors

ADT = "/sap/bc/adt"
ORDER = f"{ADT}/oo/classes/zcl_order"
ALL_RELEASES = pytest.mark.parametrize(
    "sim", [{"release": name} for name in ("750", "816")], indirect=True
)


def place(found):
    target = found.target
    return target.ref.name, target.part, target.line, target.column


def add_class(sim, name, header="", body=""):
    definition = f"CLASS {name} DEFINITION PUBLIC {header}.\n{body}\nENDCLASS."
    sim.add("CLAS", name, f"{definition}\nCLASS {name} IMPLEMENTATION.\nENDCLASS.")


@pytest.mark.parametrize(
    ("asked", "line", "column", "expected"),
    [
        ({"uri": ORDER}, 42, 20, ("ZCL_ORDER", "main", 12, 13)),
        ({"uri": ORDER}, 42, 25, ("ZCL_ORDER", "main", 12, 13)),
        ({"uri": ORDER, "implementation": True}, 42, 22, ("ZCL_ORDER", "main", 34, 10)),
        ({"uri": ORDER}, 43, 8, ("ZCL_ORDER", "main", 42, 10)),
        ({"uri": ORDER}, 26, 8, ("ZCL_ORDER", "main", 8, 17)),
        ({"uri": ORDER}, 9, 42, ("ZIF_ORDER", "main", 2, 9)),
        ({"uri": ORDER, "include": "testclasses"}, 11, 12, ("ZCL_ORDER", "main", 6, 13)),
        ({"uri": f"{ORDER}/source/main#start=42,19"}, None, None, ("ZCL_ORDER", "main", 12, 13)),
        ({"type": "FUNC", "name": "z_order_price"}, 8, 21, ("ZCL_ORDER", "main", 2, 7)),
        ({"type": "PROG", "name": "ZORDER_REPORT"}, 6, 11, ("ZORDER_REPORT", "main", 9, 6)),
        ({"type": "PROG", "name": "ZORDER_REPORT"}, 17, 6, ("ZORDER_TOP", "main", 1, 6)),
        ({"type": "DDLS", "name": "ZI_ORDER"}, 4, 18, ("ZORDERS", "main", 6, 14)),
    ],
)
async def test_definitions(sap, asked, line, column, expected):
    found = await sap.navigation.definition(**asked, line=line, column=column)
    assert place(found) == expected
    assert found.symbol.lower() in found.target.text.lower()


async def test_sap_gets_the_span_from_zero_and_the_main_program(sim, sap):
    await sap.navigation.definition("INCL", "ZORDER_TOP", line=1, column=38)
    sent = next(each for each in sim.requests if each.path.endswith("target")).query["uri"]
    assert sent == (
        f"{ADT}/programs/includes/zorder_top/source/main"
        "?context=%2Fsap%2Fbc%2Fadt%2Fprograms%2Fprograms%2Fzorder_report#start=1,35;end=1,42"
    )


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
async def test_unsaved_text_as_people_save_it(sap, start, end):
    source = start + end.join(["DATA x TYPE REF TO /acme/cl_x.", "", 'CLEAR x. " Größe'])
    asked = {"type": "PROG", "name": "ZORDER_REPORT", "source": source}
    found = await sap.navigation.definition(**asked, line=1, column=20)
    assert (found.symbol, found.target.ref.name) == ("/acme/cl_x", "/ACME/CL_X")
    assert place(await sap.navigation.definition(**asked, line=3, column=7))[2:] == (1, 6)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"uri": ORDER, "line": 0, "column": 1}, "lines 1 to 51"),
        ({"uri": ORDER, "line": 42, "column": 0}, "no column 0"),
        ({"uri": ORDER, "line": 42, "column": 1}, "total at 20"),
        ({"uri": ORDER, "line": 42}, "Give `line` and `column`"),
        ({"name": "ZCL_ORDER"}, "Give `uri`, or"),
        ({"uri": ORDER, "name": "ZCL_OTHER"}, "Give only one"),
        ({"uri": f"{ADT}/unknown/x"}, "whose source can be read"),
        ({"type": "DEVC", "name": "ZSHOP"}, "no source text"),
    ],
)
async def test_bad_input_names_its_cause(sap, asked, message):
    with pytest.raises(errors.InvalidInput, match=message):
        await sap.navigation.definition(**asked)


async def test_no_target_is_an_answer_but_a_failure_is_not(sim, sap):
    keyword = {"uri": ORDER, "line": 2, "column": 1}
    assert (await sap.navigation.definition(**keyword)).target is None
    sim.on("POST", "*/navigation/target").status(200, "")
    assert (await sap.navigation.definition(**keyword)).notes == ("SAP names no target.",)
    for status, error in ((403, errors.NotAuthorized), (404, errors.Unsupported)):
        sim.on("POST", "*/navigation/target").status(status, "No")
        with pytest.raises(error):
            await sap.navigation.definition(**keyword)


async def test_a_draft_is_mentioned_and_can_be_chosen(sim, sap):
    text = sim.source("CLAS", "ZCL_ORDER")
    await sap.objects.update("CLAS", "ZCL_ORDER", f'" new\n{text}')
    active = await sap.navigation.definition(uri=ORDER, line=42, column=20)
    draft = await sap.navigation.definition(uri=ORDER, line=43, column=20, version="auto")
    assert (active.target.line, draft.target.line, draft.notes) == (12, 13, ())
    assert "a draft exists" in active.notes[0]


async def test_navigating_does_not_move_the_baseline(sim, sap):
    seen = (await sap.objects.read("CLAS", "ZCL_ORDER")).text
    sim.as_user("OTHER").edit("CLAS", "ZCL_ORDER", seen.replace("* 5 /", "* 7 /"))
    await sap.navigation.definition(uri=ORDER, line=42, column=20, version="auto")
    await sap.objects.update("CLAS", "ZCL_ORDER", seen.replace("<= 0", "< 1"))
    assert all(change in sim.source("CLAS", "ZCL_ORDER") for change in ("* 7 /", "< 1"))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("order->", [("ADD_ITEM", 0), ("TOTAL", 0), ("DISCOUNT", 0)]),
        ("order->to", [("TOTAL", 2)]),
        ("zif_order=>it", [("ITEM", 2), ("ITEM_TABLE", 2)]),
        ("CLEAR ord", [("ORDER", 3)]),
        ("zcl_shop_p", [("ZCL_SHOP_PRICING", 10)]),
        ("unknown->", []),
    ],
)
async def test_completion(sap, typed, expected):
    source = f"DATA order TYPE REF TO zcl_order.\n{typed}"
    found = await sap.navigation.completion(
        "PROG", "ZORDER_REPORT", source=source, line=2, column=len(typed) + 1
    )
    assert [(each.text, each.typed) for each in found.proposals] == expected


async def test_completion_is_cut_and_only_for_abap(sap):
    found = await sap.navigation.completion("FUNC", "Z_ORDER_PRICE", line=9, column=10, limit=2)
    assert (len(found.proposals), found.found, found.truncated) == (2, 3, True)
    with pytest.raises(errors.InvalidInput, match="works in ABAP"):
        await sap.navigation.completion("DDLS", "ZI_ORDER", line=1, column=1)


@ALL_RELEASES
async def test_hierarchy_needs_no_permission_and_tells_direct_from_remote(sim, connect):
    sim.add("INTF", "ZIF_B", "INTERFACE zif_b PUBLIC.\nENDINTERFACE.")
    add_class(sim, "zcl_a", body="PUBLIC SECTION. INTERFACES zif_order.")
    add_class(sim, "zcl_b", "INHERITING FROM zcl_a")
    add_class(
        sim, "zcl_c", '" from here\n INHERITING FROM zcl_b', "PUBLIC SECTION. INTERFACES: zif_b."
    )
    add_class(sim, "zcl_d", "INHERITING FROM zcl_c")
    add_class(sim, "zcl_e", "INHERITING FROM zcl_d")
    navigation = connect(Policy()).navigation
    found = await navigation.hierarchy(name="zcl_c")
    assert (found.superclass, found.interfaces) == ("ZCL_B", ("ZIF_B",))
    assert (found.inherited, found.subtypes, found.notes) == (
        ("ZCL_A", "ZIF_ORDER"),
        ("ZCL_D",),
        (),
    )
    found = await navigation.hierarchy(name="ZIF_ORDER", limit=1)
    assert (found.is_interface, found.subtypes, found.found) == (True, ("ZCL_A",), 2)


async def test_hierarchy_of_local_classes(sim, sap):
    source = "CLASS a DEFINITION.\nENDCLASS.\nCLASS b DEFINITION INHERITING FROM a.\nENDCLASS."
    asked = {"type": "PROG", "name": "ZORDER_REPORT", "source": source}
    assert (await sap.navigation.hierarchy(**asked, line=2)).subtypes == ("B",)
    assert (await sap.navigation.hierarchy(**asked, line=3)).superclass == "A"
    with pytest.raises(errors.InvalidInput, match="a at 1, b at 3"):
        await sap.navigation.hierarchy(**asked)


async def test_subtypes_without_parents_are_not_called_direct(sim, sap):
    entries = "".join(f'<entry adtcore:name="{name}"/>' for name in ("zcl_order", "zcl_x"))
    body = f'<info xmlns:adtcore="http://www.sap.com/adt/core"><entries>{entries}</entries></info>'
    sim.on("POST", "*/typehierarchy", query={"type": "subTypes"}).status(200, body)
    found = await sap.navigation.hierarchy(uri=ORDER)
    assert found.subtypes == ("ZCL_X",)
    assert "which subtypes are direct" in found.notes[0]


@ALL_RELEASES
async def test_cds_graph(sim, sap):
    text = """define view entity ZR_Sales as select from ZI_Order as o
      left outer to one join t001 on t001.bukrs = o.OrderId // join nothing
      inner join /acme/t on 1 = 1
      association to ZI_Unused as _u on 1 = 1 { key o.OrderId }"""
    sim.add("DDLS", "ZR_SRC", text)
    root = await sap.navigation.cds_dependencies(name="zr_src")
    assert [(x.name, x.relation, x.kind) for x in root.walk()] == [
        ("ZR_SRC", "", "CDS_VIEW_ENTITY"),
        ("ZI_ORDER", "FROM", "CDS_VIEW_ENTITY"),
        ("ZORDERS", "FROM", "TABLE"),
        ("T001", "LEFT_OUTER_JOIN", "TABLE"),
        ("/ACME/T", "INNER_JOIN", "TABLE"),
    ]
    assert (root.entity, root.tables) == ("ZR_SALES", ["/ACME/T", "T001", "ZORDERS"])


async def test_access_controls_are_no_data_sources(sim, sap):
    sim.add("DCLS", "ZROLE", "define role ZROLE { grant select on ZI_Order; }")
    root = await sap.navigation.cds_dependencies(uri=ObjectRef("DDLS", "ZI_ORDER").uri)
    assert (root.access_controls, [x.name for x in root.sources]) == (("ZROLE",), ["ZORDERS"])
    with pytest.raises(errors.InvalidInput, match="Only a CDS view"):
        await sap.navigation.cds_dependencies("CLAS", "ZCL_ORDER")


async def test_a_declaration_is_its_own_definition(sap):
    found = await sap.navigation.definition(uri=ORDER, line=12, column=15)
    assert (place(found), found.notes) == (("ZCL_ORDER", "main", 12, 13), ())


async def test_the_recorded_target(captures, sim, sap):
    body = (captures / "navigation/target-definition.xml").read_bytes()
    sim.add("INTF", "ZIF_I91_PROBE", "INTERFACE zif_i91_probe." + "\n" * 7 + "  METHODS process.")
    sim.on("POST", "*/navigation/target").status(200, body, {"Content-Type": "application/xml"})
    found = await sap.navigation.definition(uri=ORDER, line=42, column=20)
    assert (place(found), found.target.text) == (
        ("ZIF_I91_PROBE", "main", 8, 11),
        "METHODS process.",
    )


@pytest.mark.parametrize(
    ("call", "options", "cause"),
    [
        ("references", {"method": "total", "line": 1, "column": 1}, "not both"),
        ("references", {"include": "testclasses"}, "no where-used list of its own"),
        ("references", {"uri": "/sap/bc/adt/oo/interfaces/zcl_order"}, "the type is CLAS"),
        ("definition", {"line": 1, "column": 8, "main_program": "ZP"}, "no main program"),
    ],
)
async def test_an_argument_that_would_be_ignored_is_refused(sap, call, options, cause):
    with pytest.raises(errors.InvalidInput, match=cause):
        await getattr(sap.navigation, call)("CLAS", "ZCL_ORDER", **options)


async def test_an_answer_without_its_lines_is_not_reused(sap, sim):
    sim.on("POST", "*/usageSnippets").status(500)
    first, second = [
        await sap.navigation.references("CLAS", "ZCL_ORDER", snippets=True) for _ in "12"
    ]
    assert [any(usage.lines for usage in each.usages) for each in (first, second)] == [False, True]


async def test_a_failed_search_is_not_taken_for_a_missing_object(sap, sim):
    sim.on("GET", "*/search", times=None).status(500)
    with pytest.raises(errors.ShortDump):
        await sap.context.impact("ZORDERS")
