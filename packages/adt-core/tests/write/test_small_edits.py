"""Every kind of object and edit, through the write path."""

import json

import pytest

from adt_core import NewObject, Policy, errors
from adt_core.services.objects import FunctionParameter, ParameterKind

ORDER = ("CLAS", "ZCL_ORDER")
DOCUMENTS = {
    "DOMA": (
        {"dataType": "CHAR", "length": 2, "fixedValues": [{"low": "A", "description": "<&>"}]},
        {"lowercase": True},
    ),
    "DTEL": ({"dataType": "CHAR", "length": 4, "shortLabel": "Größe"}, {"longLabel": "Long"}),
    "TTYP": ({"rowType": "ZORDERS"}, {"description": "Other"}),
    "MSAG": ({"messages": [{"number": "001", "shortText": "One &1"}]}, {"description": "Other"}),
    "SRVB": ({"serviceDefinition": "ZSD", "odataVersion": "V4"}, {"description": "Other"}),
}


@pytest.mark.parametrize("kind", DOCUMENTS)
async def test_the_life_of_a_document(sap, sim, kind):
    sim.add("SRVD", "ZSD", "define service ZSD { expose ZI_ORDER; }")
    first, second = DOCUMENTS[kind]
    created = await sap.objects.create(
        kind, "ZNEW", fields=first, description="First", activate=True
    )
    assert (created.ok, created.is_active, created.notes) == (True, True, ())
    original = json.loads(created.parts[0].after)

    updated = await sap.objects.update(kind, "ZNEW", fields=second)
    assert json.loads(updated.parts[0].after) == original | second
    assert (await sap.objects.delete(kind, "ZNEW")).ok
    for _ in range(2):
        undone = await sap.changes.undo(type=kind, name="ZNEW", activate=True)
    assert json.loads(undone.results[0].parts[0].after) == original
    assert (sim.locks, sim.contexts) == ([], [])


async def test_documentation_is_written_as_markdown(sap, sim):
    sim.add("DDLS", "ZV", "define view entity ZV as select from zorders { key id }")
    await sap.objects.create("SKTD", "ZV", "# Größe", fields={"refObjectType": "DDLS"})
    await sap.objects.update("SKTD", "ZV", "# New\r\ntext")
    await sap.objects.activate(await sap.objects.resolve("SKTD", "ZV"))
    assert await sap.documents.documentation("ZV") == "# New\ntext"


async def test_replace_lands_together_or_not_at_all(sap, sim):
    with pytest.raises(errors.InvalidInput, match="ENDMETHOD"):
        await sap.objects.replace(*ORDER, [("five", "six"), ("ENDMETHOD.", "x")])
    assert sim.is_active(*ORDER)
    before = sim.source(*ORDER)
    await sap.objects.replace(*ORDER, [("five", "six"), (" * 5 / 100", "")])
    assert sim.source(*ORDER) == before.replace("five", "six").replace(" * 5 / 100", "")


async def test_a_form_is_replaced_in_the_draft_that_holds_another_change(sap, sim):
    report = "REPORT zr.\nFORM calc.\n  WRITE 1.\nENDFORM.\nFORM print.\n  WRITE 2.\nENDFORM."
    sim.add("PROG", "ZR", report)
    await sap.objects.read("PROG", "ZR")
    sim.as_user("COLLEAGUE").edit("PROG", "ZR", report.replace("2", "22"), activate=False)
    await sap.objects.replace_unit("PROG", "ZR", "calc", "  WRITE 11.")
    assert sim.source("PROG", "ZR") == report.replace("2", "22").replace("1", "11")


async def test_methods_of_a_local_class_that_is_split_over_two_includes(sap, sim):
    other = sim.as_user("COLLEAGUE")
    parts = {
        "definitions": "CLASS lcl DEFINITION.\n  PUBLIC SECTION.\n    METHODS a.\nENDCLASS.",
        "implementations": "CLASS lcl IMPLEMENTATION.\n  METHOD a.\n  ENDMETHOD.\nENDCLASS.",
    }
    for part, text in parts.items():
        other.edit(*ORDER, text, include=part)

    added = await sap.objects.add_method("ZCL_ORDER", "b", "    RETURN.", local_class="lcl")
    assert [change.part for change in added.parts] == list(parts)
    await sap.objects.replace_signature("ZCL_ORDER", "b", "METHODS b IMPORTING x TYPE i.")
    await sap.objects.replace_method("ZCL_ORDER", "b", "    WRITE x.")
    assert "METHODS b IMPORTING x TYPE i." in sim.source(*ORDER, include="definitions")
    assert "WRITE x." in sim.source(*ORDER, include="implementations")
    await sap.objects.delete_method("ZCL_ORDER", "b")
    assert {part: sim.source(*ORDER, include=part) for part in parts} == parts


async def test_methods_of_the_global_class(sap, sim):
    before = sim.source(*ORDER)
    await sap.objects.add_method("ZCL_ORDER", "METHODS count RETURNING VALUE(result) TYPE i.")
    await sap.objects.change_visibility("ZCL_ORDER", "count", "private")
    assert "METHODS count" in sim.source(*ORDER).partition("PRIVATE SECTION")[2]
    await sap.objects.replace_method("ZCL_ORDER", "get_items", "    result = items.")
    await sap.objects.delete_method("ZCL_ORDER", "count")
    assert sim.source(*ORDER) == before


async def test_a_function_keeps_its_signature_unless_it_is_replaced(sap, sim):
    function = ("FUNC", "Z_ORDER_PRICE")
    signature = (await sap.objects.read(*function)).text.partition(".")[0]
    for source in ("  WRITE 1.", "FUNCTION z_order_price.\n  WRITE 2.\nENDFUNCTION."):
        await sap.objects.update(*function, source)
        assert sim.source(*function).startswith(signature + ".")
    parameter = FunctionParameter(ParameterKind.IMPORTING, "iv_x", "i", optional=True)
    await sap.objects.update(*function, parameters=[parameter])
    words = sim.source(*function).lower().split()
    assert words == [
        "function",
        "z_order_price",
        "importing",
        "iv_x",
        "type",
        "i",
        "optional.",
        "write",
        "2.",
        "endfunction.",
    ]


async def test_text_symbols_are_merged_and_come_back_with_their_object(sap, sim):
    await sap.objects.create("PROG", "ZR", "REPORT zr.")
    await sap.objects.set_text_symbols("PROG", "ZR", "001=One\r\n002=Two")
    result = await sap.objects.set_text_symbols("PROG", "ZR", "002=\n003=Größe")
    assert [line for line in result.parts[0].after.split("\n") if "=" in line] == [
        "001=One",
        "003=Größe",
    ]
    await sap.objects.delete("PROG", "ZR")
    await sap.changes.undo(type="PROG", name="ZR")
    assert not (await sap.objects.set_text_symbols("PROG", "ZR", "001=One\n003=Größe")).written
    assert sim.locks == []


async def test_untouched_lines_of_a_view_keep_their_trailing_blanks(sap, sim):
    view = "define view entity ZV as select from zorders {  \n  key id \n}"
    sim.add("DDLS", "ZV", view)
    await sap.objects.replace("DDLS", "ZV", [("zorders", "zother")])
    assert sim.source("DDLS", "ZV") == view.replace("zorders", "zother")


async def test_local_checks_block_only_what_is_certainly_wrong(sap):
    wrong = "CLASS zother DEFINITION PUBLIC.\nENDCLASS.\nCLASS zother IMPLEMENTATION.\nENDCLASS."
    with pytest.raises(errors.CheckFailed, match="preflight=False"):
        await sap.objects.create("CLAS", "ZNEW", wrong)
    assert (await sap.objects.create("CLAS", "ZNEW", wrong, preflight=False)).written
    table = "define table zd {\n  key id : abap.int4;\n  include sych_bdl_draft_admin_inc;\n}"
    assert "%admin" in (await sap.objects.create("TABL", "ZD", table)).notes[0]


async def test_a_view_names_what_uses_it(sap, sim):
    sim.add("DDLS", "ZC_ORDER", "define view entity ZC_ORDER as projection on ZI_ORDER { key id }")
    result = await sap.objects.edit("DDLS", "ZI_ORDER", lambda text: f"// x\n{text}")
    assert "DDLS ZC_ORDER" in result.notes[-1]
    sim.on("DELETE", "*").status(400, "In use")
    with pytest.raises(errors.SapError, match=r"(?s)In use.*Delete first.*ZC_ORDER"):
        await sap.objects.delete("DDLS", "ZI_ORDER")

    sim.script_syntax_error("nothing", "The column is unknown")
    sim.on("PUT", "*").status(400, "Cannot be saved")
    with pytest.raises(errors.SapError, match=r"(?s)Cannot be saved.*column is unknown"):
        await sap.objects.replace("DDLS", "ZC_ORDER", [("key id", "key nothing")], check=False)


async def test_a_function_group_goes_only_without_code(sap, sim):
    with pytest.raises(errors.InvalidInput, match="FUNC Z_ORDER_PRICE"):
        await sap.objects.delete("FUGR", "ZORDER_API")
    items = [
        NewObject(type="FUGR", name="ZG"),
        NewObject(type="FUNC", name="Z_F", group="ZG", source="RETURN."),
    ]
    batch = await sap.objects.create_all(items)
    assert (batch.ok, sim.is_active("FUNC", "Z_F")) == (True, True)
    assert (await sap.changes.undo(batch.batch_id)).ok
    assert not sim.exists("FUGR", "ZG")


def program(name, body="", **more):
    return NewObject(type="PROG", name=name, source=f"REPORT {name}.\n{body}", **more)


async def test_a_batch_is_checked_whole_before_the_first_write(connect, sim):
    sap = connect(Policy(allow_writes=True))
    items = [
        program("ZA"),
        program("ZA"),
        program("ZORDER_REPORT"),
        program("ZB", package="ZSHOP"),
        program("Zc"),
    ]
    with pytest.raises(errors.AdtError) as caught:
        await sap.objects.create_all(items)
    for fault in (
        "listed twice",
        "exists already",
        "SAP_ALLOWED_PACKAGES",
        "use ZC",
        "Nothing was created",
    ):
        assert fault in str(caught.value)
    assert not sim.exists("PROG", "ZA")
    with pytest.raises(errors.LimitExceeded):
        await sap.objects.create_all([program("ZA")] * 501)


@pytest.mark.parametrize("at_end", [False, True])
async def test_a_batch_that_stops_says_what_exists(sap, sim, at_end):
    transport = sim.add_transport("Batch")
    sim.on("PUT", "*/zb/*").status(500)
    second = NewObject(type="PROG", name="ZB", source="REPORT zb.\nWRITE 1.")
    items = [program("ZA", package="ZSHOP", transport=transport), second, program("ZC")]
    batch = await sap.objects.create_all(items, activate_at_end=at_end)
    [done] = batch.results
    assert (batch.ok, done.is_active, done.transport) == (False, True, transport)
    assert ("PROG ZB now exists" in batch.problem, [ref.name for ref in batch.remaining]) == (
        True,
        ["ZC"],
    )
    assert (await sap.changes.undo(batch.batch_id)).ok
    assert not any(sim.exists("PROG", name) for name in ("ZA", "ZB", "ZC"))


async def test_a_downloaded_file_stays_based_on_its_download(connect, sim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sap, file = connect(), tmp_path / "zcl_order.clas.abap"
    await sap.objects.download(*ORDER, file)
    sim.as_user("COLLEAGUE").edit(*ORDER, lambda text: text.replace("five", "six"))
    await sap.objects.read(*ORDER)
    for line in ("* one\n", "* two\n"):
        file.write_text(file.read_text() + line)
        await sap.objects.upload(*ORDER, file)
    assert sim.source(*ORDER).endswith("* one\n* two")
    with pytest.raises(errors.Conflict):
        await connect().objects.upload(*ORDER, file)
    assert "six percent" in sim.source(*ORDER)

    tests = tmp_path / "zcl_order.clas.testclasses.abap"
    tests.write_text(tests.read_text() + "* more\n")
    assert (await connect().objects.upload(*ORDER, tests)).parts[0].part == "testclasses"


async def test_files_do_not_move_the_base_of_an_inline_update(connect, sim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sap, file = connect(), tmp_path / "zcl_order.clas.abap"
    text = (await sap.objects.read(*ORDER)).text
    sim.as_user("COLLEAGUE").edit(*ORDER, text.replace("five", "six"))
    await sap.objects.download(*ORDER, file)
    file.write_text("* file\n" + file.read_text())
    await sap.objects.upload(*ORDER, file)
    await sap.objects.update(*ORDER, text + "\n* inline")
    assert sim.source(*ORDER) == f"* file\n{text.replace('five', 'six')}\n* inline"


async def test_a_conflict_on_a_text_symbol_is_cured_by_reading(connect, sim):
    ours, report = connect(), ("PROG", "ZORDER_REPORT")
    await ours.objects.set_text_symbols(*report, "001=a", overwrite=True)
    sim.as_user("ANNA").edit_text_elements(*report, "@MaxLength:20\n001=b")
    with pytest.raises(errors.Conflict):
        await ours.objects.set_text_symbols(*report, "001=c")
    await ours.documents.text_elements("ZORDER_REPORT")
    with pytest.raises(errors.Conflict):  # It may have been another chat that read.
        await ours.objects.set_text_symbols(*report, "001=c")
    assert (await ours.objects.set_text_symbols(*report, "001=b and c")).written


async def test_the_comment_block_of_se37_becomes_the_signature(sap, sim):
    block = '*"------\n*"*"Local Interface:\n*"  IMPORTING\n*"     VALUE(IV_A) TYPE  I\n*"------'
    source = f"FUNCTION z_f.\n{block}\n  RETURN.\nENDFUNCTION."
    result = await sap.objects.create("FUNC", "Z_F", source, group="ZORDER_API")
    assert "was left out" in result.notes[0]
    assert "iv_a" in sim.source("FUNC", "Z_F").partition(".")[0].lower()


async def test_a_method_is_added_to_local_types_outside_the_main_source(sap, sim):
    types = "INTERFACE lif.\nENDINTERFACE.\nCLASS lcl DEFINITION ABSTRACT.\nENDCLASS."
    await sap.objects.update(*ORDER, types, include="definitions")
    await sap.objects.update(
        *ORDER, "CLASS lcl IMPLEMENTATION.\nENDCLASS.", include="implementations"
    )
    await sap.objects.add_method("ZCL_ORDER", "run", local_class="lif")
    assert "lif.\n  METHODS run." in sim.source(*ORDER, include="definitions")
    for method, body, cause in [("go", "x = 1.", "cannot have a body"), ("lif~run", "", "by its")]:
        with pytest.raises(errors.InvalidInput, match=cause):
            await sap.objects.add_method(
                "ZCL_ORDER", method, body, abstract=True, local_class="lcl"
            )


@pytest.mark.parametrize("first", ["definitions", "implementations"])
async def test_the_name_of_a_new_method_can_give_its_local_class(sap, sim, first):
    parts = {"definitions": "", "implementations": ""}
    parts[first] += "CLASS lcl DEFINITION.\n  PUBLIC SECTION.\nENDCLASS.\n"
    parts["implementations"] += "CLASS lcl IMPLEMENTATION.\nENDCLASS."
    for part, text in parts.items():
        sim.as_user("COLLEAGUE").edit(*ORDER, text, include=part)
    await sap.objects.add_method("ZCL_ORDER", "LCL=>run", "RETURN.")
    await sap.objects.add_method("ZCL_ORDER", "lcl->lif~go")
    assert "METHODS run." in sim.source(*ORDER, include=first)
    assert "METHOD run.\n    RETURN." in sim.source(*ORDER, include="implementations")
    assert "METHOD lif~go." in sim.source(*ORDER, include="implementations")
    with pytest.raises(errors.InvalidInput, match="names class lcl"):
        await sap.objects.add_method("ZCL_ORDER", "lcl=>stop", local_class="other")


async def test_a_table_that_was_missing_is_found_once_it_exists(sap, sim):
    with pytest.raises(errors.NotFound):
        await sap.objects.info("TABL", "ZLATE")
    sim.add("TABL", "ZLATE", "define table zlate { key id : abap.int4; }")
    assert (await sap.objects.info("TABL", "ZLATE")).ref.type.code == "TABL/DT"
