"""Creating, checking and saving, where SAP's own rules surprise."""

import pytest

from adt_core import NewObject, errors
from adt_core.services.objects import FunctionParameter

REPORT = ("PROG", "ZORDER_REPORT")
GROUP = ("FUGR", "ZORDER_API")
SELECT = "SELECT * FROM zorders INTO TABLE @DATA(rows)."
RELEASES = [{"release": "750", "stateful": True}, {"release": "758"}, {"release": "816"}]
STRAY = """CLASS zcl_new DEFINITION PUBLIC.
* Here a comment is welcome.
ENDCLASS.
CLASS zcl_new IMPLEMENTATION.
  METHOD one.
* And here.
  ENDMETHOD. " And perhaps here.
  " But not here.
  METHOD two.
  ENDMETHOD.
ENDCLASS.
* After the end it is again."""


@pytest.mark.parametrize("sim", RELEASES, indirect=True)
async def test_a_report_with_modern_sql_is_created_checked_and_active(sap):
    result = await sap.objects.create("PROG", "ZNEW", f"REPORT znew.\n{SELECT}", activate=True)
    assert (result.ok, result.is_active, result.check.ok) == (True, True, True)
    assert (await sap.objects.info("PROG", "ZNEW")).fixed_point_arithmetic


@pytest.mark.parametrize("sim", RELEASES, indirect=True)
async def test_a_new_group_takes_modules_with_modern_sql(sap, sim):
    frame = "INCLUDE lznewtop.\nINCLUDE lznewuxx."
    assert (await sap.objects.create("FUGR", "ZNEW", frame)).ok
    source = f"FUNCTION z_new.\n{SELECT}\nENDFUNCTION."
    result = await sap.objects.create("FUNC", "Z_NEW", source, group="ZNEW", activate=True)
    assert (result.ok, sim.is_active("FUGR", "ZNEW")) == (True, True)


async def test_a_new_report_with_an_error_stays_a_draft(sap):
    result = await sap.objects.create("PROG", "ZNEW", "REPORT znew.\nIF 1 = 1.", activate=True)
    assert (result.ok, result.is_active, len(result.check.errors)) == (False, False, 1)


async def test_the_text_of_a_report_that_does_not_exist_gets_no_verdict(sap):
    source = f"REPORT znew.\n{SELECT}"
    dry = await sap.objects.create("PROG", "ZNEW", source, dry_run=True)
    for report in (dry.check, await sap.objects.check("PROG", "ZNEW", source)):
        assert (report.errors, "once it exists" in report.not_checked) == ((), True)


@pytest.mark.parametrize("sim", RELEASES, indirect=True)
@pytest.mark.parametrize("named", [REPORT, GROUP])
async def test_an_object_without_a_draft_is_checked_as_it_is(sap, named):
    assert (await sap.objects.check(*named)).ok


async def test_a_group_that_was_never_activated_gets_no_false_error(sap, sim):
    await sap.objects.create("FUGR", "ZNEW")
    assert (await sap.objects.check("FUGR", "ZNEW")).ok
    sim.script_syntax_error("lznewtop", "The REPORT/PROGRAM statement is missing.")
    report = await sap.objects.check("FUGR", "ZNEW")
    assert (report.errors, "never activated" in report.not_checked) == ((), True)


async def test_an_old_error_of_the_active_version_does_not_block(sap, sim):
    sim.script_syntax_error("REPORT zorder_report", "An old fault")
    assert (await sap.objects.edit(*REPORT, lambda text: f"{text}\n* more")).written


async def test_technical_settings_do_not_block_a_structure(sap, sim):
    text = "Tab. ZS is of type INTTAB (Technical settings are not meaningful)"
    sim.script_syntax_error("define structure", text)
    result = await sap.objects.create("TABL", "ZS", "define structure zs { a : abap.int4; }")
    assert (result.ok, result.check.messages[0].severity) == (True, "warning")


@pytest.mark.parametrize(
    ("rest", "accepted"),
    [
        ("", False),
        ("* INCLUDE lzorder_apiuxx.", False),
        ("include: lzorder_apif01, LZORDER_APIUXX.", True),
        ("INCLUDE lzorder_apiu01.", True),
    ],
)
async def test_a_group_keeps_the_include_of_its_modules(sap, rest, accepted):
    edit = sap.objects.edit(*GROUP, lambda _text: f"INCLUDE lzorder_apitop.\n{rest}")
    if accepted:
        assert (await edit).written
    else:
        with pytest.raises(errors.CheckFailed, match="INCLUDE LZORDER_APIUXX"):
            await edit


@pytest.mark.parametrize(("kind", "group", "limit"), [("FUGR", None, 40), ("FUNC", GROUP[1], 74)])
async def test_descriptions_have_the_limit_of_their_type(sap, kind, group, limit):
    with pytest.raises(errors.InvalidInput, match=f"at most {limit}"):
        await sap.objects.create(kind, "ZNEW", group=group, description="x" * (limit + 1))
    assert (await sap.objects.create(kind, "ZNEW", group=group, description="x" * limit)).ok


@pytest.mark.parametrize(
    ("kind", "source", "sent"),
    [
        (
            "BDEF",
            "extension;\n// extend behavior for X\nextend behavior for ZI_Order {}",
            '"base_bdef">ZI_ORDER<',
        ),
        ("SRVD", "extend service ZUI_ORDER with { expose ZI_ORDER; }", 'srvdSourceType="X"'),
        ("TABL", "extend type zbase with znew { zz : abap.int4; }", '"base_structure">ZBASE<'),
    ],
)
async def test_an_extension_is_created_as_one(sap, sim, kind, source, sent):
    sim.add("TABL", "ZBASE", "define table zbase { key id : abap.int4; }")
    assert (await sap.objects.create(kind, "ZNEW", source, activate=True)).is_active
    assert any(sent.encode() in request.body for request in sim.requests)


async def test_a_refused_first_text_leaves_nothing_behind(sap, sim):
    with pytest.raises(errors.SapError, match="unknown comments") as caught:
        await sap.objects.create("CLAS", "ZCL_NEW", STRAY)
    assert "outside the methods: line 8." in str(caught.value)
    assert "was deleted again" in str(caught.value)
    assert (sim.exists("CLAS", "ZCL_NEW"), len(await sap.changes.history())) == (False, 0)
    assert (await sap.objects.create("CLAS", "ZCL_NEW", STRAY.replace('  " But not here.', ""))).ok


async def test_a_shell_that_cannot_be_deleted_is_named_and_journalled(sap, sim):
    sim.on("DELETE", "*").status(403)
    with pytest.raises(errors.SapError, match="CLAS ZCL_NEW now exists"):
        await sap.objects.create("CLAS", "ZCL_NEW", STRAY)
    assert len(await sap.changes.history()) == 1


async def test_a_shell_that_a_colleague_has_written_to_stays(sap, sim):
    sim.on("POST", "*/zcl_new").call(
        lambda: sim.as_user("ANNA").edit("CLAS", "ZCL_NEW", "* hers", activate=False)
    )
    with pytest.raises(errors.SapError, match="now exists"):
        await sap.objects.create("CLAS", "ZCL_NEW", STRAY)
    assert sim.source("CLAS", "ZCL_NEW") == "* hers"


@pytest.mark.parametrize("sim", [{"release": "750"}], indirect=True)
async def test_a_system_that_takes_no_write_gets_no_empty_object(sap, sim):
    with pytest.raises(errors.Unsupported, match="abapfs_extensions"):
        await sap.objects.create("PROG", "ZNEW", "REPORT znew.\nWRITE 1.")
    assert not sim.exists("PROG", "ZNEW")


@pytest.mark.parametrize("sim", RELEASES[:1], indirect=True)
async def test_750_spells_a_structure_its_own_way(sap):
    with pytest.raises(errors.CheckFailed, match="define type"):
        await sap.objects.create("TABL", "ZS", "define structure zs { a : abap.int4; }")
    assert (await sap.objects.create("TABL", "ZS", "define type zs { a : abap.int4; }")).ok


async def test_a_create_that_sap_calls_failed_but_made_goes_on(sap, sim):
    sim.on("POST", "*/programs").status(400, "Something went wrong", after=True)
    result = await sap.objects.create("PROG", "ZNEW", "REPORT znew.\nWRITE 1.")
    assert (result.ok, sim.source("PROG", "ZNEW")) == (True, "REPORT znew.\nWRITE 1.")


async def test_what_a_colleague_created_meanwhile_is_not_taken_for_ours(sap, sim):
    def hers():
        sim.add("PROG", "ZNEW", "REPORT znew.")
        sim.as_user("ANNA").edit("PROG", "ZNEW", "REPORT hers.")

    sim.on("POST", "*/programs").call(hers).status(500, "Connection timed out")
    with pytest.raises(errors.AdtError):
        await sap.objects.create("PROG", "ZNEW", "REPORT znew.\nWRITE 1.")
    assert sim.source("PROG", "ZNEW") == "REPORT hers."


async def test_an_object_that_was_never_activated_is_not_shown_as_active(sap, connect):
    await sap.objects.create("TABL", "ZT", "define table zt { key id : abap.int4; }")
    for client in (sap, sap, connect()):
        source = await client.objects.read("TABL", "ZT", version="active")
        assert (source.version, source.has_draft, "key id" in source.text) == (
            "inactive",
            True,
            True,
        )


@pytest.mark.parametrize("version", ["V2", "V4"])
async def test_a_binding_that_only_claims_to_be_published_is_published(sap, sim, version):
    sim.add("SRVD", "ZSD", "define service ZSD { expose ZI_ORDER; }")
    sim.add_document("SRVB", "/NS/SB", service_definition="ZSD", odata_version=version)
    await sap.rap.publish("/NS/SB")
    sim.as_user("ANNA").withdraw_service("/NS/SB")
    assert not await sap.rap.is_published("/NS/SB")
    assert not (await sap.documents.service_binding("/NS/SB")).published
    assert (await sap.rap.publish("/NS/SB")).changed
    assert sim.is_published("/NS/SB")


async def test_a_missing_module_is_not_found_although_its_source_is_a_server_error(sap):
    with pytest.raises(errors.NotFound):
        await sap.objects.read("FUNC", "Z_NONE", group=GROUP[1])


async def test_a_group_with_a_new_include_can_be_undone_as_a_batch(sap, sim):
    include = NewObject(type="INCL", name="LZNEWF01", group="ZNEW", source="FORM f.\nENDFORM.")
    batch = await sap.objects.create_all([NewObject(type="FUGR", name="ZNEW"), include])
    assert batch.ok
    assert (await sap.changes.undo(batch.batch_id)).problem is None
    assert not sim.exists("FUGR", "ZNEW")


async def test_the_line_of_a_deleted_include_stays_as_a_comment(sap, sim):
    await sap.objects.create("INCL", "LZORDER_APIF01", group=GROUP[1])
    await sap.objects.delete("INCL", "LZORDER_APIF01")
    assert sim.source(*GROUP).endswith("\n*INCLUDE lzorder_apif01.")


async def test_only_a_function_module_is_created_with_parameters(sap, sim):
    parameters = [FunctionParameter(kind="importing", name="a", type="i")]
    with pytest.raises(errors.InvalidInput, match="`parameters` cannot apply to PROG ZNEW"):
        await sap.objects.create("PROG", "ZNEW", "REPORT znew.", parameters=parameters)
    assert not (await sap.search.objects("ZNEW")).hits


async def test_a_description_that_the_label_overrides_is_noted(sap):
    source = "@EndUserText.label : 'Ann''s'\ndefine structure {} {{ a : abap.int4; }}"

    def is_noted(result):
        return any("follows the label" in note for note in result.notes)

    create = sap.objects.create
    assert not is_noted(await create("TABL", "ZA", source.format("za"), description="Ann's"))
    assert is_noted(await create("TABL", "ZB", source.format("zb"), description="Other"))
    assert is_noted(await sap.objects.update("TABL", "ZA", fields={"description": "Other"}))
