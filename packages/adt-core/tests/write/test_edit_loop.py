"""Reading, the write path and activation, through the SDK."""

import asyncio
import json

import pytest

from adt_core import ObjectRef, errors

ORDER = ("CLAS", "ZCL_ORDER")
REF = ObjectRef(*ORDER)
SOURCES = {
    "PROG": "REPORT znew.",
    "INCL": "DATA x TYPE i.",
    "CLAS": "CLASS znew DEFINITION PUBLIC.\nENDCLASS.\nCLASS znew IMPLEMENTATION.\nENDCLASS.",
    "INTF": "INTERFACE znew PUBLIC.\nENDINTERFACE.",
    "FUNC": "FUNCTION znew.\nENDFUNCTION.",
    "FUGR/I": "DATA x TYPE i.",
    "DDLS": "define view entity ZNEW as select from zorders { key id }",
    "DCLS": "define role ZNEW { grant select on ZI_ORDER; }",
    "DDLX": "annotate view ZI_ORDER with { id; }",
    "BDEF": "managed;\ndefine behavior for ZNEW { create; }",
    "SRVD": "define service ZNEW { expose ZI_ORDER; }",
    "TABL": "define table znew { key id : abap.int4; }",
    "TABL/DS": "define structure znew { id : abap.int4; }",
}


@pytest.fixture
def colleague(sim):
    def edit(old, new, **options):
        sim.as_user("COLLEAGUE").edit(*ORDER, lambda text: text.replace(old, new), **options)

    return edit


@pytest.mark.parametrize("sim", [{"batch": True}, {"batch": False}], indirect=True)
@pytest.mark.parametrize(("kind", "source"), SOURCES.items(), ids=SOURCES)
async def test_the_life_of_each_type(sap, sim, kind, source):
    name = "LZORDER_APIF01" if kind == "FUGR/I" else "ZNEW"
    short = {"FUGR/I": "INCL", "TABL/DS": "TABL"}.get(kind, kind)
    created = await sap.objects.create(
        short if kind != "FUGR/I" else kind,
        name,
        source,
        group=None if kind == "INCL" else "ZORDER_API",
        activate=True,
    )
    assert (created.ok, created.is_active, created.package) == (True, True, "$TMP")
    assert (await sap.objects.read(short, name)).text == source

    updated = await sap.objects.update(short, name, f"\n{source}")
    assert updated.ref == created.ref
    draft = await sap.objects.read(short, name, version="auto")
    assert (draft.text, draft.version, draft.hash) == (
        f"\n{source}",
        "inactive",
        updated.parts[0].hash,
    )

    assert (await sap.objects.delete(short, name)).ok
    with pytest.raises(errors.NotFound):
        await sap.objects.read(short, name)
    assert (sim.locks, sim.contexts) == ([], [])


async def test_a_read_always_shows_what_sap_has_now(sap, sim, colleague):
    await sap.objects.read(*ORDER)
    colleague("five", "six")
    fresh = await sap.objects.read(*ORDER)
    assert ("six percent" in fresh.text, fresh.from_cache, fresh.has_draft) == (True, False, False)
    colleague("six", "seven", activate=False)
    assert (await sap.objects.read(*ORDER)).has_draft
    assert "seven" in (await sap.objects.read(*ORDER, version="inactive")).text
    assert not (await sap.objects.read(*ORDER, force_refresh=True)).from_cache


async def test_a_merged_change_survives_later_writes_by_a_caller_who_never_read_it(
    sap, sim, colleague
):
    text = (await sap.objects.read(*ORDER)).text
    colleague("five", "six")
    first = await sap.objects.update(*ORDER, text + "\n* 1")
    await sap.objects.update(*ORDER, text + "\n* 2", expected_hash=first.parts[0].hash)
    await sap.objects.read_method("ZCL_ORDER", "total", version="auto")
    await sap.objects.update(*ORDER, text + "\n* 3")
    assert sim.source(*ORDER) == text.replace("five", "six") + "\n* 3"


async def test_an_edit_of_the_active_text_keeps_the_draft(sap, sim, colleague):
    colleague("five", "six", activate=False)
    text = (await sap.objects.read(*ORDER)).text
    await sap.objects.update(*ORDER, text + "\n* ours")
    assert sim.source(*ORDER) == text.replace("five", "six") + "\n* ours"


async def test_parallel_updates_from_one_read_merge(sap, sim):
    text = (await sap.objects.read(*ORDER)).text
    await asyncio.gather(*(sap.objects.update(*ORDER, t) for t in (f"* a\n{text}", f"{text}\n* b")))
    assert sim.source(*ORDER) == f"* a\n{text}\n* b"


async def test_expected_hash_works_across_processes(connect, colleague):
    read = await connect().objects.read(*ORDER)
    assert (
        await connect().objects.update(*ORDER, read.text + "\n* 1", expected_hash=read.hash)
    ).written
    with pytest.raises(errors.Conflict, match="no longer as you read it"):
        await connect().objects.update(*ORDER, read.text + "\n* 2", expected_hash=read.hash)


async def test_an_unread_text_is_not_replaced(connect, sim, colleague):
    with pytest.raises(errors.Conflict, match="text that you have not read"):
        await connect().objects.update(*ORDER, SOURCES["CLAS"])
    colleague("five", "six", activate=False)
    with pytest.raises(errors.Conflict, match="draft by COLLEAGUE"):
        await connect().objects.update(*ORDER, SOURCES["CLAS"])


async def test_delete_spares_an_object_that_changed(sap, sim, colleague):
    await sap.objects.read(*ORDER)
    colleague("five", "six")
    with pytest.raises(errors.Conflict, match="six percent"):
        await sap.objects.delete(*ORDER)
    await sap.objects.read(*ORDER)
    sim.on("POST", "*", query={"_action": "LOCK"}).call(lambda: colleague("six", "seven"))
    with pytest.raises(errors.Conflict, match="seven percent"):
        await sap.objects.delete(*ORDER)
    assert sim.exists(*ORDER)


async def test_only_errors_that_the_change_introduces_block_it(sap, sim):
    sim.script_syntax_error("old_fault", "Old")
    sim.script_syntax_error("new_fault", "New")
    await sap.objects.read(*ORDER)
    with pytest.raises(errors.CheckFailed, match=r"Old \[CLAS ZCL_ORDER, line 35"):
        await sap.objects.replace_method("ZCL_ORDER", "total", "old_fault( ).")
    assert sim.is_active(*ORDER)
    assert (
        await sap.objects.replace_method("ZCL_ORDER", "total", "old_fault( ).", check=False)
    ).written

    result = await sap.objects.replace_method("ZCL_ORDER", "add_item", "RETURN.")
    assert (result.written, [error.text for error in result.check.errors]) == (True, ["Old"])
    with pytest.raises(errors.CheckFailed) as caught:
        await sap.objects.replace_method("ZCL_ORDER", "discount", "new_fault( ).")
    assert "Old" not in str(caught.value)


async def test_a_check_that_did_not_run_is_not_clean_and_does_not_block(sap, sim):
    report = await sap.objects.check("CLAS", "ZCL_NEW", SOURCES["CLAS"])
    assert (report.ok, bool(report.not_checked)) == (False, True)
    sim.on("POST", "*/checkruns", times=None).status(500, "Dump")
    result = await sap.objects.update(*ORDER, sim.source(*ORDER) + "\n*")
    assert (result.written, result.check.not_checked) == (True, "Dump (HTTP 500)")


async def test_dry_runs_and_unchanged_text_take_no_lock(sap, sim):
    text = (await sap.objects.read(*ORDER)).text
    results = [
        await sap.objects.update(*ORDER, "\ufeff" + text.replace("\n", "  \r\n") + "\r\n"),
        await sap.objects.update(*ORDER, text + "\n* x", dry_run=True, activate=True),
        await sap.objects.create("PROG", "ZNEW", "REPORT znew.", dry_run=True),
        await sap.objects.delete(*ORDER, dry_run=True),
    ]
    assert not any(result.written for result in results)
    assert "+* x" in results[1].parts[0].diff
    assert not any("_action" in request.query for request in sim.requests)
    with pytest.raises(TypeError, match="dryrun"):
        await sap.objects.update(*ORDER, "* x", dryrun=True)


@pytest.mark.parametrize(
    ("source", "message"),
    [(" \r\n", "would wipe"), ("*" * 256, "255"), ("*\n" * 2**23 + "*", "16 MiB")],
    ids=["empty", "long line", "huge"],
)
async def test_sources_that_cannot_be_right_are_refused_at_once(sap, sim, source, message):
    with pytest.raises(errors.InvalidInput, match=message):
        await sap.objects.update(*ORDER, source)
    assert sim.requests == []


async def test_a_missing_test_include_is_created(sap, sim):
    with pytest.raises(errors.NotFound, match="has no testclasses include"):
        await sap.objects.read("CLAS", "/ACME/CL_X", include="testclasses")
    await sap.objects.update("CLAS", "/ACME/CL_X", "* tests", include="testclasses")
    assert sim.source("CLAS", "/ACME/CL_X", include="testclasses") == "* tests"


async def test_the_replaced_text_is_journalled_unless_sap_refuses(sap, sim, tmp_path):
    before = sim.source(*ORDER)
    result = await sap.objects.replace_method("ZCL_ORDER", "total", "RETURN.", overwrite=True)
    sim.on("PUT", "*").status(400)
    with pytest.raises(errors.SapError):
        await sap.objects.replace_method("ZCL_ORDER", "total", "CLEAR result.")
    [file] = (tmp_path / "home" / "state" / "journal").rglob("*.json")
    entry = json.loads(file.read_bytes())
    assert (entry["version"], entry["id"], entry["before"]) == (
        2,
        result.journal_id,
        {"main": before},
    )


async def test_an_accepted_write_that_changed_nothing_is_no_success(sap, sim):
    sim.on("PUT", "*").status(200, "")
    result = await sap.objects.replace_method(
        "ZCL_ORDER", "total", "RETURN.", activate=True, overwrite=True
    )
    assert (result.ok, result.activation) == (False, None)
    sim.on("DELETE", "*").status(200, "")
    assert "still exists" in (await sap.objects.delete("PROG", "ZORDER_REPORT")).problem


async def test_transports(sap, sim):
    other = sim.add_transport("Other")
    with pytest.raises(errors.TransportError, match=f"DEVK900001.*not by {other}"):
        await sap.objects.replace_method(
            "ZCL_SHOP_PRICING", "net_price", "RETURN.", transport=other
        )
    with pytest.raises(errors.TransportError, match=other):
        await sap.objects.create("PROG", "ZNEW", package="ZSHOP")
    created = await sap.objects.create(
        "PROG", "ZNEW", "REPORT znew.", package="zshop", transport=other.lower()
    )
    assert created.transport == (await sap.objects.delete("PROG", "ZNEW")).transport == other


async def test_a_foreign_lock_is_reported(sap, sim):
    sim.as_user("COLLEAGUE").lock(*ORDER)
    with pytest.raises(errors.ObjectLocked, match="COLLEAGUE"):
        await sap.objects.replace_method("ZCL_ORDER", "total", "RETURN.", overwrite=True)
    assert len(sim.locks) == 1


async def test_create_uses_the_logon_language_and_keeps_text_as_text(connect, sim):
    sap = connect(language="DE")
    await sap.objects.create("PROG", "ZNEW", description='Größe <a href="x">&')
    info = await sap.objects.info("PROG", "ZNEW")
    assert (info.language, info.description) == ("DE", 'Größe <a href="x">&')
    [body] = [request.body for request in sim.requests if request.path.endswith("/programs")]
    assert b'adtcore:language="DE" adtcore:masterLanguage="DE"' in body
    with pytest.raises(errors.AlreadyExists):
        await sap.objects.create("PROG", "ZNEW", "REPORT other.")
    with pytest.raises(errors.InvalidInput, match="use ZC_VIEW"):
        await sap.objects.create("DDLS", "Zc_View")


async def test_a_create_that_stops_halfway_says_what_exists(sap, sim):
    sim.on("PUT", "*").status(500)
    with pytest.raises(errors.AdtError, match="PROG ZNEW now exists"):
        await sap.objects.create("PROG", "ZNEW", "REPORT znew.\nWRITE 1.")
    result = await sap.objects.create("CLAS", "ZCL_NEW", "CLASS zcl_new DEFINITION.", activate=True)
    assert (result.written, result.ok, bool(result.check.errors)) == (True, False, True)


@pytest.mark.parametrize("sim", [{"release": "cloud"}], indirect=True)
async def test_create_on_cloud(sap, sim):
    sim.add_package("ZDEV")
    await sap.objects.create("CLAS", "ZEMPTY", package="ZDEV")
    assert (
        await sap.objects.update("CLAS", "ZEMPTY", SOURCES["CLAS"].replace("znew", "zempty"))
    ).package == "ZDEV"
    assert (
        await sap.objects.create("CLAS", "ZNEW", SOURCES["CLAS"], package="ZDEV", activate=True)
    ).is_active


@pytest.mark.parametrize("sim", [{"release": "750"}], indirect=True)
async def test_a_table_is_read_as_a_structure_but_never_written_as_one(sap, sim):
    text = (await sap.objects.read("TABL", "ZORDERS")).text
    for kind in ("TABL", "TABL/DS"):
        with pytest.raises(errors.Unsupported, match="SE11"):
            await sap.objects.update(kind, "ZORDERS", text + "\n")
    assert not any("_action" in request.query for request in sim.requests)


async def test_the_second_phase_takes_only_the_objects_own_parts(sap, sim):
    await sap.objects.edit("PROG", "ZORDER_REPORT", lambda text: text + "\n* unrelated")
    await sap.objects.replace_method("ZCL_ORDER", "total", "RETURN.", overwrite=True)
    sim.script_preaudit(*ORDER)
    assert (await sap.objects.activate(REF)).ok
    assert (sim.is_active(*ORDER), sim.is_active("PROG", "ZORDER_REPORT")) == (True, False)


async def test_each_object_of_an_activation_gets_its_own_verdict(sap, sim):
    sim.script_syntax_error("fault", "Broken")
    sim.script_syntax_error("doubt", "Odd", severity="W")
    await sap.objects.edit("PROG", "ZORDER_REPORT", lambda text: text + "\ndoubt.")
    await sap.objects.replace_method("ZCL_ORDER", "total", "fault.", check=False, overwrite=True)
    refs = REF, ObjectRef("PROG", "ZORDER_REPORT"), ObjectRef("INTF", "ZIF_ORDER")
    report = await sap.objects.activate(*refs)
    assert (report.ok, [o.status for o in report.objects]) == (
        False,
        ["error", "warning", "active"],
    )


async def test_an_activation_is_believed_only_after_reading_back(sap, sim):
    await sap.objects.replace_method("ZCL_ORDER", "total", "RETURN.", overwrite=True)
    sim.on("POST", "*/activation").status(200, "")
    assert (await sap.objects.activate(REF)).objects[0].status == "error"


@pytest.mark.parametrize("sim", [{"batch": False}], indirect=True)
@pytest.mark.parametrize(("done", "status"), [(True, "active"), (False, "unverified")])
async def test_an_activation_without_reply_is_looked_up_not_repeated(sap, sim, done, status):
    await sap.objects.replace_method("ZCL_ORDER", "total", "RETURN.", overwrite=True)
    sim.on("POST", "*/activation").drop(after=done)
    assert (await sap.objects.activate(REF)).objects[0].status == status
    assert sum(request.path.endswith("/activation") for request in sim.requests) == 1


async def test_an_include_of_two_programs_needs_a_choice(sap, sim):
    sim.add("PROG", "ZSECOND", "REPORT zsecond.\nINCLUDE zorder_top.")
    result = await sap.objects.edit("INCL", "ZORDER_TOP", lambda text: text + "\n* x")
    assert "ZSECOND" in result.check.not_checked
    with pytest.raises(errors.InvalidInput, match="ZORDER_REPORT, ZSECOND"):
        await sap.objects.activate(result.ref)
    assert (await sap.objects.check("INCL", "ZORDER_TOP", main_program="zsecond")).ok
    assert (await sap.objects.activate(result.ref, main_program="zsecond")).ok


async def test_search(sap, sim):
    sim.add("PROG", "ZGROESSE", "REPORT zgroesse.")
    assert [hit.name for hit in (await sap.search.objects("zgröß*")).hits] == ["ZGROESSE"]
    found = await sap.search.objects("Z*", type="class", limit=2)
    assert ([hit.type for hit in found.hits], found.truncated) == (["CLAS/OC"] * 2, True)
    with pytest.raises(errors.InvalidInput, match="object type NOPE"):
        await sap.search.objects("Z*", type="nope")


async def test_editing_a_new_method_does_not_count_as_seeing_the_rest(sap, sim, colleague):
    text = (await sap.objects.read(*ORDER)).text
    colleague("five", "six")
    colleague("  METHOD add_item.", "  METHOD added.\n  ENDMETHOD.\n  METHOD add_item.")
    await sap.objects.replace_method("ZCL_ORDER", "added", "RETURN.")
    await sap.objects.update(*ORDER, text + "\n* ours")
    assert "six percent" in sim.source(*ORDER)


async def test_a_removal_beside_a_method_that_was_read_stays_unseen(sap, sim, colleague):
    colleague("\n  METHOD total.", "\n* remark\n  METHOD total.")
    text = (await sap.objects.read(*ORDER)).text
    colleague("* remark\n", "")
    await sap.objects.read_method("ZCL_ORDER", "total")
    await sap.objects.update(*ORDER, text + "\n* ours")
    assert "* remark" not in sim.source(*ORDER)


async def test_another_users_draft_is_never_dropped_or_activated_in_silence(sap, sim, colleague):
    colleague("five", "six", activate=False)
    sim.as_user("OTHER").edit(*ORDER, "* new tests", include="testclasses", activate=False)
    await sap.objects.read_method("ZCL_ORDER", "total", version="auto")
    assert (
        "changes by COLLEAGUE"
        in (await sap.objects.replace_method("ZCL_ORDER", "total", "RETURN.")).notes[0]
    )
    with pytest.raises(errors.Conflict, match="have not read"):
        await sap.objects.update(*ORDER, SOURCES["CLAS"])
    await sap.objects.read(*ORDER, version="auto")
    with pytest.raises(errors.Conflict, match="draft by OTHER"):
        await sap.objects.delete(*ORDER)
    with pytest.raises(errors.Conflict) as refusal:
        await sap.objects.activate(REF)
    assert "ZCL_ORDER by COLLEAGUE" in str(refusal.value)
    assert "(testclasses) by OTHER" in str(refusal.value)


async def test_a_group_include_is_one_object_for_reads_and_writes(sap, sim):
    include = ("INCL", "LZORDER_APITOP")
    text = (await sap.objects.read(*include)).text
    sim.as_user("COLLEAGUE").edit(*include, f"* theirs\n{text}")
    await sap.objects.update(*include, f"{text}\n* ours")
    assert sim.source(*include) == f"* theirs\n{text}\n* ours"


async def test_sending_back_the_active_text_does_not_activate_the_draft(sap, sim):
    await sap.objects.replace_method("ZCL_ORDER", "total", "RETURN.", overwrite=True)
    active = (await sap.objects.read(*ORDER)).text
    with pytest.raises(errors.Conflict):
        await sap.objects.update(*ORDER, active, activate=True)
    draft = await sap.objects.read(*ORDER, version="auto")
    await sap.objects.update(*ORDER, active, activate=True, expected_hash=draft.hash)
    assert sim.source(*ORDER) == sim.source(*ORDER, version="active") == active


async def test_an_edit_that_a_parallel_call_made_first_is_still_activated(sap, sim):
    edits = (
        sap.objects.replace_method("ZCL_ORDER", "total", "RETURN.", activate=a, overwrite=True)
        for a in (False, True)
    )
    assert (await asyncio.gather(*edits))[1].is_active == sim.is_active(*ORDER) is True


async def test_a_gateway_timeout_is_read_back_and_audited(sap, sim, audit_lines):
    sim.on("PUT", "*").drop(after=True)
    await sap.objects.create("PROG", "ZNEW", "REPORT znew.")
    created, _, lost, found, _ = audit_lines()
    assert (created["objects"], created["package"]) == (["PROG ZNEW"], "$TMP")
    assert (lost["inDoubt"], found["method"], found["ok"]) == (True, "PUT", True)
    sim.on("POST", "*/activation").status(504)
    assert (await sap.objects.activate(ObjectRef("PROG", "ZNEW"))).objects[0].status == "unverified"
