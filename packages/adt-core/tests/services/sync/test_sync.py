"""Folders of sources, against the simulator."""

import asyncio
import json
import shutil
from contextlib import suppress

import pytest

import adt_core
from adt_core import Policy, errors
from adt_core._session.network import HttpTransport
from adt_core.proposal import Decision
from adt_core.services.sync import _state as state_module
from adt_testkit import Simulator

CLASS = """CLASS zcl_tax DEFINITION PUBLIC.
  PUBLIC SECTION.
    METHODS rate.
ENDCLASS.

CLASS zcl_tax IMPLEMENTATION.
  METHOD rate.
    DATA(rate) = 19.
  ENDMETHOD.
ENDCLASS."""
TESTS = "CLASS ltc DEFINITION FOR TESTING.\nENDCLASS."
REPORT = "REPORT ztax.\nWRITE 1.\nWRITE 2.\nWRITE 3.\nWRITE 4."
NEW_CLASS = {
    "type": "CLAS",
    "name": "ZCL_TAX",
    "action": "create",
    "phase": 1,
    "files": {"main": "CLAS/tax.abap", "testclasses": "CLAS/tests.abap"},
}
OLD_REPORT = {
    "type": "PROG",
    "name": "ZTAX",
    "action": "edit",
    "phase": 1,
    "files": {"main": "r.abap"},
}


@pytest.fixture(autouse=True)
def _in_scratch(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.fsync", lambda _: None)


def make_case(folder, objects=(NEW_CLASS, OLD_REPORT), **more):
    (folder / "CLAS").mkdir(parents=True, exist_ok=True)
    manifest = {"case": "TAX", "system": "DEV", "package": "$TMP", "objects": objects} | more
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=1))
    for name, text in {"CLAS/tax.abap": CLASS, "CLAS/tests.abap": TESTS, "r.abap": REPORT}.items():
        (folder / name).write_text(text + "\n")
    return folder


@pytest.fixture
def case(tmp_path, sim):
    sim.add("PROG", "ZTAX", REPORT)
    return make_case(tmp_path / "case")


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def results(report):
    return {each.ref.name: each.result for each in report.objects}


def states(report):
    return [file.state for each in report.objects for file in each.files]


def puts(sim):
    return [sent.path for sent in sim.requests if sent.method == "PUT" and sent.status < 300]


async def test_a_phase_is_synced_activated_and_undone(sim, sap, case):
    assert states(await sap.sync.status(case)) == ["missing", "missing", "same"]
    edit(case / "r.abap", "1", "9")
    dry = await sap.sync.sync(case, phase=1, dry_run=True)
    assert results(dry) == {"ZCL_TAX": "would_create", "ZTAX": "would_write"}
    assert puts(sim) == []
    report = await sap.sync.sync(case, phase=1)
    assert [each.written_roles for each in report.objects] == [("main", "testclasses"), ("main",)]
    assert not sim.is_active("CLAS", "ZCL_TAX")
    assert (await sap.sync.activate(case, phase=1)).counts == {"activated": 2}
    assert sim.source("CLAS", "ZCL_TAX", "active", "testclasses") == TESTS
    assert (await sap.sync.sync(case, phase=1)).counts == {"unchanged": 2}
    assert (await sap.changes.undo(report.batch_id)).ok
    assert not sim.exists("CLAS", "ZCL_TAX")
    assert sim.source("PROG", "ZTAX") == REPORT


async def test_baselines_guard_sap(sim, sap, case):
    only = {"objects": ["prog:ztax"]}
    edit(case / "r.abap", "1", "9")
    assert "accept_sap" in (await sap.sync.sync(case, **only)).objects[0].messages[0]
    assert "accept_sap" in (await sap.sync.status(case, **only)).objects[0].files[0].note
    assert states(await sap.sync.status(case, **only)) == ["differs"]
    await sap.sync.accept_sap(case, **only)
    assert states(await sap.sync.status(case, **only)) == ["local_changed"]
    sim.as_user("ANNA").edit("PROG", "ZTAX", REPORT.replace("1", "7"))
    assert states(await sap.sync.status(case, **only)) == ["both_changed"]
    assert results(await sap.sync.sync(case, **only)) == {"ZTAX": "refused"}
    assert results(await sap.sync.pull(case, merge=True, **only)) == {"ZTAX": "conflict"}
    await sap.sync.accept_sap(case, **only)
    assert (await sap.sync.sync(case, **only)).ok
    sim.as_user("ANNA").edit("PROG", "ZTAX", REPORT)
    assert states(await sap.sync.status(case, **only)) == ["sap_changed"]
    assert results(await sap.sync.activate(case, **only)) == {"ZTAX": "refused"}


async def test_ownership_packages_and_whole_classes(sim, sap, case):
    sim.add("CLAS", "ZCL_TAX", CLASS, includes={"testclasses": TESTS})
    sim.add("PROG", "ZTAX", REPORT, "ZSHOP")
    mine, other = (await sap.sync.sync(case, phase=1)).objects
    assert "did not create it" in mine.messages[0]
    assert "in package ZSHOP" in other.messages[0]
    make_case(case, [NEW_CLASS | {"action": "edit"}, OLD_REPORT | {"name": "ZNONE"}])
    await sap.sync.status(case)
    edit(case / "CLAS/tax.abap", "19", "7")
    sim.as_user("ANNA").edit("CLAS", "ZCL_TAX", f"{TESTS}\n* mine", include="testclasses")
    assert (await sap.sync.sync(case, phase=1)).counts == {"refused": 2}
    assert puts(sim) == []


async def test_errors_point_at_files_and_stop_activation(sim, sap, case):
    sim.script_syntax_error("= 19", "No such rate")
    report = await sap.sync.sync(case, phase=1)
    assert report.objects[0].messages == ("CLAS/tax.abap:8:16 E: No such rate",)
    assert (await sap.sync.activate(case, phase=1)).objects[0].result == "refused"
    edit(case / "CLAS/tax.abap", "19", "7")
    assert (await sap.sync.check(case, phase=1)).counts == {"clean": 2}


async def test_activation_takes_nothing_along(sim, sap, case):
    sim.add("CLAS", "ZCL_TAX", CLASS)
    make_case(case, [NEW_CLASS | {"action": "edit"}], purpose="ut")
    await sap.sync.status(case)

    async def refusal():
        assert (await sap.sync.sync(case, phase=1)).ok
        return "".join((await sap.sync.activate(case, phase=1)).objects[0].messages)

    edit(case / "CLAS/tax.abap", "19", "7")
    assert "+ DATA ( RATE ) = 7." in await refusal()
    friends = CLASS.replace("PUBLIC.", "PUBLIC GLOBAL FRIENDS ltc.")
    (case / "CLAS/tax.abap").write_text(f"CLASS ltc DEFINITION DEFERRED.\n{friends}")
    anna = sim.as_user("ANNA")
    anna.edit("CLAS", "ZCL_TAX", "DATA x.", include="macros", activate=False)
    assert "extra_on_sap" in states(await sap.sync.status(case))
    assert "part macros" in await refusal()
    anna.edit("CLAS", "ZCL_TAX", "* a comment", include="macros", activate=False)
    with pytest.raises(errors.Conflict, match=r"\(macros\) by ANNA"):
        await refusal()
    sim.as_user(sim.user).edit("CLAS", "ZCL_TAX", "* ours", include="macros", activate=False)
    assert await refusal() == ""
    assert sim.is_active("CLAS", "ZCL_TAX")


async def test_a_binding_is_only_created(sim, sap, case):
    sim.add("SRVD", "ZSD", "define service ZSD { expose ZI_ORDER; }")
    binding = {"type": "SRVB", "name": "ZSB", "action": "create", "phase": 5, "files": {}}
    make_case(case, [binding | {"service_definition": "ZSD", "binding_version": "V4"}])
    assert results(await sap.sync.sync(case, phase=5)) == {"ZSB": "created"}
    assert results(await sap.sync.sync(case, phase=5)) == {"ZSB": "unchanged"}
    assert (await sap.sync.activate(case, phase=5)).ok
    assert sim.is_active("SRVB", "ZSB")


async def test_one_review_and_declined_hunks_stay_local(sim, connect, case):
    asked = []

    async def reviewer(proposal):
        asked.append(len(proposal.items))
        return Decision({2})

    sap = connect(review="always").reviewed_by(reviewer)
    await sap.sync.status(case)
    (case / "r.abap").write_text(REPORT.replace("1", "8").replace("4", "9"))
    report = await sap.sync.sync(case, phase=1)
    assert (asked, results(report)) == ([3], {"ZCL_TAX": "declined", "ZTAX": "partly_written"})
    assert sim.source("PROG", "ZTAX") == REPORT.replace("1", "8")
    assert states(await sap.sync.status(case))[-1] == "local_changed"


async def test_a_change_just_before_the_lock_survives_two_syncs(sim, sap, case):
    make_case(case, [OLD_REPORT])
    await sap.sync.status(case)
    edit(case / "r.abap", "1", "8")
    sim.on("POST", "*/ztax").call(
        lambda: sim.as_user("ANNA").edit("PROG", "ZTAX", REPORT.replace("4", "9"))
    )
    await sap.sync.sync(case, phase=1)
    assert results(await sap.sync.sync(case, phase=1)) == {"ZTAX": "refused"}
    assert results(await sap.sync.pull(case)) == {"ZTAX": "pulled"}
    assert (case / "r.abap").read_text() == REPORT.replace("1", "8").replace("4", "9") + "\n"


def config_of(sim):
    return adt_core.SystemConfig(
        url=sim.url, user=sim.user, password=sim.password, policy=Policy.permissive()
    )


def client_of(sim):
    return adt_core.connect(config_of(sim))


class Killed(BaseException):
    pass


class Dying(HttpTransport):
    """At request `cut` the folder is copied as it is, and SAP hears nothing after that."""

    def __init__(self, sim, folder, cut, lands):
        super().__init__(config_of(sim))
        self.folder, self.left, self.lands = folder, cut, lands

    async def send(self, *args, **options):
        self.left -= 1
        if self.left == 0:
            shutil.copytree(self.folder, self.folder.with_suffix(".frozen"))
            if self.lands:
                await super().send(*args, **options)
        if self.left <= 0:
            raise Killed
        return await super().send(*args, **options)


async def killed_and_rerun(sim, folder, cut, *, lands):
    """False if the sync needs fewer requests. Else the last request that SAP got."""
    if sim.exists("CLAS", "ZCL_TAX"):
        sim.as_user("ANNA").delete("CLAS", "ZCL_TAX")
    sim.add("PROG", "ZTAX", REPORT)
    shutil.copytree(folder.with_name("case"), folder)
    sim.requests.clear()
    network = Dying(sim, folder, cut, lands)
    with suppress(Killed):
        async with adt_core.connect(config_of(sim), transport=network) as sap:
            await sap.sync.sync(folder, phase=1)
    await network.close()
    sim.expire_sessions()
    if network.left > 0:
        return False
    last = sim.requests[-1]
    async with client_of(sim) as sap:
        report = await sap.sync.sync(folder.with_suffix(".frozen"), phase=1)
        assert report.ok, (cut, lands, report)
    assert len(puts(sim)) == len(set(puts(sim))) == 3, (cut, lands)
    assert sum(sent.path.endswith("/oo/classes") for sent in sim.requests) == 1
    assert sim.source("CLAS", "ZCL_TAX") == CLASS
    assert sim.source("CLAS", "ZCL_TAX", include="testclasses") == TESTS
    assert sim.source("PROG", "ZTAX") == REPORT.replace("1", "9")
    return last


async def test_a_kill_at_any_request_repeats_and_loses_nothing(sim, sap, case):
    await sap.sync.status(case)
    edit(case / "r.abap", "1", "9")
    cut = 1
    while last := await killed_and_rerun(sim, case.with_name(f"a{cut}"), cut, lands=True):
        if last.method == "PUT" or last.path.endswith(("/classes", "/includes")):
            assert await killed_and_rerun(sim, case.with_name(f"b{cut}"), cut, lands=False)
        cut += 1
    assert cut > 20


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("DDLS", "define view entity ZNEW as select from zorders { key id }"),
        ("TABL", "define table znew { key a : abap.int4; b : abap.int4; }"),
        ("PROG", "REPORT znew.\nWRITE 1."),
    ],
)
async def test_a_creation_whose_first_write_failed_is_completed(sim, sap, case, kind, text):
    make_case(case, [OLD_REPORT | {"type": kind, "name": "ZNEW", "action": "create"}])
    (case / "r.abap").write_text(text)
    sim.on("PUT", "*").status(400)
    sim.on("DELETE", "*").status(403)
    assert results(await sap.sync.sync(case, phase=1)) == {"ZNEW": "failed"}
    assert results(await sap.sync.sync(case, phase=1)) == {"ZNEW": "written"}
    assert sim.source(kind, "ZNEW") == text


async def test_a_refused_creation_gives_no_ownership(sim, sap, case):
    sim.on("POST", "*/oo/classes").status(400)
    report = await sap.sync.sync(case, phase=1)
    assert (report.objects[0].result, report.batch_id) == ("failed", None)
    await sap.objects.create("CLAS", "ZCL_TAX")
    assert results(await sap.sync.sync(case, phase=1))["ZCL_TAX"] == "refused"


async def test_two_runs_take_turns(sim, sap, connect, case, monkeypatch):
    both = await asyncio.gather(*(each.sync.sync(case, phase=1) for each in (sap, connect())))
    assert sorted(results(report)["ZCL_TAX"] for report in both) == ["created", "unchanged"]
    monkeypatch.setattr(state_module, "LOCK_WAIT", 0.01)
    proceed, has_begun = asyncio.Event(), asyncio.Event()

    async def hold():
        has_begun.set()
        await proceed.wait()

    sim.on("GET", "*/ztax").call(hold)
    first = asyncio.create_task(sap.sync.status(case))
    await has_begun.wait()
    with pytest.raises(errors.Conflict, match="Another run"):
        await sap.sync.status(case)
    proceed.set()
    assert (await first).ok


async def test_files_as_windows_saves_them(sim, sap, case):
    for name in ("manifest.json", "CLAS/tax.abap", "r.abap"):
        text = (case / name).read_text()
        text = text.swapcase().replace("/", "\\\\") if name == "manifest.json" else text
        (case / name).write_text(text, "utf-8-sig", newline="\r\n")
    assert results(await sap.sync.sync(case, phase=1)) == {
        "ZCL_TAX": "created",
        "ZTAX": "unchanged",
    }
    assert sim.source("CLAS", "ZCL_TAX") == CLASS


@pytest.mark.parametrize("path", ["../r.abap", "..\\r.abap", "C:\\r.abap", "/r.abap", "OUT/r.abap"])
async def test_paths_stay_in_the_folder(sim, sap, case, path):
    (case / "out").symlink_to(case.parent)
    make_case(case, [NEW_CLASS, OLD_REPORT | {"phase": 2, "files": {"main": path}}])
    with pytest.raises(errors.Refused, match="out of the folder"):
        await sap.sync.sync(case, phase=1)
    assert sim.requests == []


async def test_another_system_or_state_version_is_refused(connect, sap, case):
    with pytest.raises(errors.Refused, match="for system DEV"):
        await connect(name="QAS").sync.status(case)
    (case / ".push-state.json").write_text('{"version": 99}')
    with pytest.raises(errors.StorageError, match="has version 99"):
        await sap.sync.status(case)
    assert (case / ".push-state.json").read_text() == '{"version": 99}'


async def test_pull_keeps_merges_and_removes(sim, connect, tmp_path):
    sap, folder, anna = connect(Policy()), tmp_path / "shop", sim.as_user("ANNA")
    for name in "ABCD":
        sim.add("PROG", f"Z{name}", REPORT, "$P_SUB" if name == "D" else "$P")
    sim.add_package("$P_SUB", "$P")
    sim.add_document("AUTH", "ZFLAG", "$P")
    assert list((await sap.sync.pull(folder, "$P")).skipped) == ["AUTH ZFLAG"]
    assert (folder / "sub/zd.prog.abap").exists()
    for name in "abc":
        edit(folder / f"z{name}.prog.abap", "1", "8")
    (folder / "notes.txt").write_text("mine")
    anna.edit("PROG", "ZB", REPORT.replace("4", "9"))
    anna.delete("PROG", "ZC")
    anna.delete("PROG", "ZD")
    report = await sap.sync.pull(folder)
    assert results(report) == {"ZA": "kept", "ZB": "conflict", "ZC": "conflict", "ZD": "removed"}
    assert "merges cleanly" in report.objects[1].files[0].note
    assert "notes.txt" in report.skipped
    assert results(await sap.sync.pull(folder, merge=True))["ZB"] == "merged"
    assert (folder / "zb.prog.abap").read_text() == REPORT.replace("1", "8").replace(
        "4", "9"
    ) + "\n"
    for ending in ("abap", "xml"):
        assert sorted(path.name[:2] for path in folder.rglob(f"z*.{ending}")) == ["za", "zb", "zc"]
    again = await connect().sync.sync(folder)
    assert results(again) == {"ZA": "written", "ZB": "written", "ZC": "refused"}


async def test_every_type_makes_the_round_trip(sim, sap, tmp_path):
    sim.add("TABL/DS", "ZLINE", "define structure zline { id : abap.int4; }")
    user = CLASS.replace("zcl_tax", "/acme/cl_a").replace("19", "zcl_order=>x")
    sim.add("CLAS", "/ACME/CL_A", user, description="Uses orders")
    folder = tmp_path / "all"
    await sap.sync.pull(folder, "$TMP")
    assert (folder / "#acme#cl_a.clas.abap").exists()
    async with Simulator(sample=False) as empty, client_of(empty) as other:
        empty.add_package("$TMP")
        report = await other.sync.sync(folder)
        assert report.counts == {"created": 11}
        order = list(results(report))
        assert order.index("ZIF_ORDER") < order.index("ZCL_ORDER") < order.index("/ACME/CL_A")
        assert (await other.sync.activate(folder)).counts == {"activated": 11}
        await other.sync.pull(tmp_path / "again", "$TMP")
    first, second = (
        {path.name: path.read_text() for path in each.glob("[#z]*")}
        for each in (folder, tmp_path / "again")
    )
    assert first == second


async def test_a_checkout_needs_no_manifest(sim, sap, tmp_path):
    source = tmp_path / "repo/src/stock"
    source.mkdir(parents=True)
    (tmp_path / "repo/.abapgit.xml").write_text("<a><STARTING_FOLDER>/src/</STARTING_FOLDER></a>")
    (source / "ZCL_TAX.CLAS.ABAP").write_text(CLASS)
    described = "<VSEOCLASS><DESCRIPT>Taxes</DESCRIPT></VSEOCLASS>"
    (source / "zcl_tax.clas.xml").write_text(f"<asx:values>{described}</asx:values>")
    (source / "zg.fugr.saplzg.abap").write_text("INCLUDE lzgtop.\nINCLUDE lzguxx.")
    (source / "zg.fugr.z_f.abap").write_text(
        'FUNCTION z_f.\n*"  IMPORTING\n*"     VALUE(IV_A) TYPE  I\n  WRITE iv_a.\nENDFUNCTION.'
    )
    report = await sap.sync.sync(tmp_path / "repo", "ZSHOP", transport="DEVK900001")
    assert (report.counts, list(report.skipped)) == ({"created": 3}, [])
    info = await sap.objects.info("CLAS", "ZCL_TAX")
    assert (info.package, info.description) == ("ZSHOP_STOCK", "Taxes")
    assert "IMPORTING\n    VALUE(IV_A)" in sim.source("FUNC", "Z_F")
    laid_out = "FUNCTION z_f\n  IMPORTING\n    VALUE(iv_a) TYPE i.\n\n\n  WRITE iv_a.\nENDFUNCTION."
    sim.add("FUNC", "Z_F", laid_out, "ZSHOP_STOCK", group="ZG")
    assert (await sap.sync.status(tmp_path / "repo")).ok


async def test_clone(sim, sap):
    sim.add_package("$COPY")
    assert (await sap.sync.clone_package("$TMP", "$COPY")).ok
    long = await sap.sync.clone_package("$TMP", "$COPY", suffix="_VERY_LONG", dry_run=False)
    assert long.problems == ("ZORDERS_VERY_LONG has 17 characters, and may have 16.",)
    assert puts(sim) == []
    assert (await sap.sync.clone_package("$TMP", "$COPY", activate=True, dry_run=False)).ok
    assert "zif_order_vn" in sim.source("CLAS", "ZCL_ORDER_VN", "active")
    assert "zorders_vn" in sim.source("DDLS", "ZI_ORDER_VN")
    assert sim.exists("INCL", "LZORDER_API_VNTOP")
    again = await sap.sync.clone_package("$TMP", "$COPY", dry_run=False)
    assert "ZCL_ORDER_VN exists already, as CLAS/OC." in again.problems
    assert (await sap.sync.clone_package("$ORDER_DDIC", "$COPY", prefix="Y", dry_run=False)).ok
    assert "YZORDER_STATUS" in sim.document("DTEL", "YZORDER_STATE").values()


async def test_nothing_in_a_manifest_or_state_is_passed_over(sap, case):
    make_case(case, [NEW_CLASS, OLD_REPORT | {"phase": None}])
    assert (await sap.sync.status(case, phase=1)).skipped == {"PROG:ZTAX": "in no phase"}
    (case / ".push-state.json").write_text('{"version": 1, "systems": {"a": {"package": null}}}')
    with pytest.raises(errors.StorageError, match="fields of version"):
        await sap.sync.status(case)


async def test_an_object_in_no_phase_is_named_beside_its_namesake(sap, case):
    view = {"type": "DDLS", "name": "ZTAX", "action": "edit", "files": {"main": "CLAS/tax.abap"}}
    make_case(case, [OLD_REPORT, view])
    assert (await sap.sync.status(case, phase=1)).skipped == {"DDLS:ZTAX": "in no phase"}
