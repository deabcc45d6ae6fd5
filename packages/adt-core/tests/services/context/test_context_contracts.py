import pytest

from adt_core.errors import InvalidInput, NotFound


def clas(name, public="", body=""):
    return f"""CLASS {name} DEFINITION PUBLIC.
  PUBLIC SECTION.
    METHODS run. " remark
    {public}
  PRIVATE SECTION.
    METHODS hidden.
ENDCLASS.
CLASS {name} IMPLEMENTATION.
  METHOD run.
    {body}
  ENDMETHOD.
ENDCLASS."""


def names(found):
    return [each.ref.name for each in found.contracts]


def add_twenty(sim):
    """Classes, interfaces, an interface named like a class, and function modules."""
    body = [f"zcl_d{n}=>run( )." for n in range(12)] + [f"x = zif_d{n}=>c." for n in range(5)]
    for n in range(11):
        sim.add("CLAS", f"ZCL_D{n}", clas(f"zcl_d{n}"))
    for name in ["zcl_d11", *(f"zif_d{n}" for n in range(5))]:
        sim.add("INTF", name, f"INTERFACE {name} PUBLIC.\nENDINTERFACE.")
    for n in range(3):
        source = f"FUNCTION z_d{n}\n  IMPORTING a TYPE i.\n  secret = 1.\nENDFUNCTION."
        sim.add("FUNC", f"Z_D{n}", source, group="ZG")
        body.append(f"CALL FUNCTION 'Z_D{n}'.")
    sim.add("CLAS", "ZCL_ROOT", clas("zcl_root", body="\n".join(body)))


async def test_twenty_dependencies_take_at_most_six_requests_with_the_logon(sim, sap):
    add_twenty(sim)
    found = await sap.context.dependencies("CLAS", "ZCL_ROOT")
    assert (len(found.contracts), found.unresolved, found.omitted) == (20, (), ())
    assert len(sim.requests) <= 6
    texts = {each.ref.name: each.text for each in found.contracts}
    assert texts["Z_D0"] == "FUNCTION z_d0\n  IMPORTING a TYPE i.\nENDFUNCTION."
    assert (
        texts["ZCL_D0"]
        == "CLASS zcl_d0 DEFINITION PUBLIC.\n  PUBLIC SECTION.\n    METHODS run.\nENDCLASS."
    )


@pytest.mark.parametrize("sim", [{}, {"release": "750"}], indirect=True)
async def test_a_dependency_changed_or_deleted_a_moment_ago_shows(sim, sap):
    add_twenty(sim)
    await sap.context.dependencies("CLAS", "ZCL_ROOT")
    sim.add("CLAS", "ZCL_D3", clas("zcl_d3", "METHODS brand_new."))
    sim.as_user("OTHER").delete("CLAS", "ZCL_D4")
    found = await sap.context.dependencies("CLAS", "ZCL_ROOT")
    [changed] = [each for each in found.contracts if "brand_new" in each.text]
    assert (changed.ref.name, changed.methods) == ("ZCL_D3", 2)
    assert [each.name for each in found.unresolved] == ["ZCL_D4"]


async def test_baselines_stay_so_that_a_foreign_change_survives_our_write(sim, sap):
    sim.add("CLAS", "ZCL_A", clas("zcl_a", body="x = 1."))
    seen = await sap.objects.read("CLAS", "ZCL_A")
    sim.add("CLAS", "ZCL_A", clas("zcl_a", "METHODS theirs.", "x = 1."))
    await sap.context.dependencies("CLAS", "ZCL_A")
    await sap.context.dependencies("PROG", "ZNEW", source="zcl_a=>run( ).")
    await sap.objects.update("CLAS", "ZCL_A", seen.text.replace("x = 1", "x = 2"))
    assert "theirs" in sim.source("CLAS", "ZCL_A")
    assert "x = 2" in sim.source("CLAS", "ZCL_A")


async def test_depth_cycles_and_local_includes(sim, sap):
    local = {"implementations": "CLASS lcl DEFINITION INHERITING FROM zcl_c. ENDCLASS."}
    sim.add(
        "CLAS", "ZCL_A", clas("zcl_a", body="zcl_b=>run( )."), includes={"testclasses": "zt=>a( )."}
    )
    sim.add("CLAS", "ZCL_B", clas("zcl_b", body="lcl=>run( ). zcl_a=>run( )."), includes=local)
    sim.add("CLAS", "ZCL_C", clas("zcl_c", body="zcl_d=>run( )."))
    sim.add("CLAS", "ZCL_D", clas("zcl_d", body="zcl_e=>run( )."))
    assert names(await sap.context.dependencies("CLAS", "ZCL_B")) == ["ZCL_A", "ZCL_C"]
    found = await sap.context.dependencies("CLAS", "ZCL_A", depth=3)
    assert [(c.ref.name, c.depth, c.via) for c in found.contracts] == [
        ("ZCL_B", 1, "ZCL_A"),
        ("ZCL_C", 2, "ZCL_B"),
        ("ZCL_D", 3, "ZCL_C"),
    ]
    assert found.unresolved == ()


async def test_the_limit_prefers_customer_objects_and_names_the_rest(sim, sap):
    sim.add("CLAS", "CL_SAP", clas("cl_sap"))
    source = "cl_sap=>run( ). cl_abap_typedescr=>x( ). zcl_gone=>x( ). NEW zcl_order( )."
    found = await sap.context.dependencies("PROG", "ZNEW", source=source, limit=1)
    assert names(found) == ["ZCL_ORDER"]
    assert [each.name for each in found.unresolved] == ["ZCL_GONE"]
    assert (found.omitted, found.standard) == (("CL_SAP",), ("CL_ABAP_TYPEDESCR",))


async def test_a_program_counts_with_its_includes(sim, sap):
    sim.add("PROG", "ZP", "REPORT zp.\nINCLUDE zp_a.\nINCLUDE zp_gone.\nlcl=>run( ).")
    sim.add(
        "INCL", "ZP_A", "INCLUDE zp_a.\nCLASS lcl DEFINITION INHERITING FROM zcl_order. ENDCLASS."
    )
    found = await sap.context.dependencies("PROG", "ZP")
    assert (names(found), [each.name for each in found.unresolved]) == (["ZCL_ORDER"], ["ZP_GONE"])


@pytest.mark.parametrize("sim", [{}, {"release": "750"}], indirect=True)
async def test_a_view_leads_to_its_table(sap):
    [table] = (await sap.context.dependencies("DDLS", "ZI_ORDER")).contracts
    assert table.text.startswith("define table zorders {\n  key client : abap.clnt not null;")


async def test_a_behavior_definition_leads_to_its_entity_and_class(sim, sap):
    source = "managed implementation in class zcl_order unique;\ndefine behavior for ZI_Order {}"
    sim.add("BDEF", "ZI_ORDER", source)
    assert names(await sap.context.dependencies("BDEF", "ZI_ORDER")) == ["ZI_ORDER", "ZCL_ORDER"]


async def test_an_unreadable_dependency_is_named_with_the_cause(sim, sap):
    sim.on("GET", "*/zif_order/source/main", times=2).status(500, "Out of memory")
    found = await sap.context.dependencies("FUNC", "Z_ORDER_PRICE")
    assert names(found) == ["ZCL_ORDER"]
    assert [(x.name, "Out of memory" in x.reason) for x in found.unresolved] == [
        ("ZIF_ORDER", True)
    ]


async def test_bad_requests(sap):
    with pytest.raises(NotFound):
        await sap.context.dependencies("CLAS", "ZCL_NONE")
    for kind, options in (("CLAS", {"depth": 4}), ("CLAS", {"limit": 0}), ("DEVC", {})):
        with pytest.raises(InvalidInput):
            await sap.context.dependencies(kind, "ZCL_ORDER", **options)


@pytest.fixture
def chain(sim):
    """ZCL_ROOT names ZCL_A alone, and reaches the others through it."""
    sim.add("INTF", "ZIF_T", "INTERFACE zif_t PUBLIC. TYPES: id TYPE i, idle TYPE i. ENDINTERFACE.")
    sim.add("CLAS", "ZCL_TOP", clas("zcl_top", "METHODS c IMPORTING id TYPE zif_t=>id."))
    sim.add("CLAS", "ZCL_B", clas("zcl_b").replace("PUBLIC.", "PUBLIC INHERITING FROM zcl_top."))
    sim.add("CLAS", "ZCL_A", clas("zcl_a", "METHODS b RETURNING VALUE(r) TYPE REF TO zcl_b."))
    local = """CLASS lcl DEFINITION. PUBLIC SECTION. METHODS run. ENDCLASS.
      CLASS lcl IMPLEMENTATION. METHOD run. NEW zcl_order( ). ENDMETHOD. ENDCLASS."""
    main = clas("zcl_root", "DATA: a TYPE REF TO zcl_a, idle TYPE i.", "a->b( )->c( 1 ).")
    sim.add("CLAS", "ZCL_ROOT", main, includes={"implementations": local})


async def test_used_members_lead_to_objects_that_the_source_does_not_name(sim, sap, chain):
    found = await sap.context.dependencies("CLAS", "ZCL_ROOT", used_only=True)
    assert [(each.ref.name, each.via) for each in found.contracts] == [
        ("ZCL_A", "ZCL_ROOT"),
        ("ZCL_ORDER", "ZCL_ROOT"),
        ("ZCL_B", "ZCL_A"),
        ("ZCL_TOP", "ZCL_B"),
        ("ZIF_T", "ZCL_TOP"),
    ]
    assert found.contracts[-1].text == "INTERFACE zif_t PUBLIC.\n  TYPES id TYPE i.\nENDINTERFACE."
    sim.add("INTF", "ZIF_T", "INTERFACE zif_t PUBLIC. TYPES id TYPE string. ENDINTERFACE.")
    found = await sap.context.dependencies("CLAS", "ZCL_ROOT", used_only=True)
    assert "id TYPE string" in found.contracts[-1].text
    found = await sap.context.dependencies("CLAS", "ZCL_ROOT", used_only=True, limit=3)
    assert found.omitted == ("ZCL_TOP",)


async def test_one_method_has_its_own_dependencies(sap, chain):
    found = await sap.context.dependencies("CLAS", "ZCL_ROOT", method="Run", used_only=True)
    assert names(found) == ["ZCL_A", "ZCL_B", "ZCL_TOP", "ZIF_T"]
    assert found.own.split("\n")[2:-1] == ["  METHODS run.", "  DATA a TYPE REF TO zcl_a."]
    assert names(await sap.context.dependencies("CLAS", "ZCL_ROOT", method="lcl=>run")) == [
        "ZCL_ORDER"
    ]
    source = "FORM a. NEW zcl_a( ). ENDFORM. FORM b. NEW zcl_b( ). ENDFORM."
    assert names(await sap.context.dependencies("PROG", "ZN", source=source, method="b")) == [
        "ZCL_B"
    ]
    with pytest.raises(InvalidInput, match="no implementation of method walk"):
        await sap.context.dependencies("CLAS", "ZCL_ROOT", method="walk")
    with pytest.raises(InvalidInput, match="has no methods"):
        await sap.context.dependencies("DDLS", "ZI_ORDER", method="run")


async def test_a_deeper_level_adds_what_the_dependencies_use(sim, sap, chain):
    sim.add("CLAS", "ZCL_A", clas("zcl_a", body="DATA x TYPE zif_t=>idle."))
    found = await sap.context.dependencies(
        "PROG", "ZN", source="NEW zcl_a( ).", depth=2, used_only=True
    )
    assert [(each.depth, "idle" in each.text) for each in found.contracts] == [
        (1, False),
        (2, True),
    ]


async def test_a_class_that_cds_names_stays_whole(sim, sap):
    sim.add("BDEF", "ZI_ORDER", "managed implementation in class zcl_order unique;")
    [contract] = (await sap.context.dependencies("BDEF", "ZI_ORDER", used_only=True)).contracts
    assert (contract.used_only, contract.methods > 0) == (False, True)


async def test_a_member_behind_a_dictionary_type_is_sought_and_else_named(sap, chain):
    source = """DATA: a TYPE REF TO zcl_a, o TYPE REF TO zcl_order, row TYPE zddic.
      FORM f. row-ref->b( ). row-other->lost( ). ENDFORM."""
    found = await sap.context.dependencies("PROG", "ZN", source=source, method="f", used_only=True)
    assert (names(found), found.warnings) == (
        ["ZCL_A"],
        ("The class of these is unknown: LOST( ).",),
    )
