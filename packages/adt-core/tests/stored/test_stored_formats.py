"""What users have stored must open in every later release. These texts never change."""

import hashlib
import json

from adt_core import load_config

JOURNAL_V1 = """{
 "version": 1, "id": "261225-120000-000000aa", "time": "2026-12-25T12:00:00+00:00",
 "kind": "update", "type": "PROG/P", "name": "ZOLD", "group": null, "package": "$TMP",
 "description": "Old", "transport": null, "batch": null, "undoes": [],
 "before": {"main": "REPORT zold."}, "after": {"main": "REPORT zold.\\nWRITE 1."}
}"""
SIDECAR_V1 = """{
 "version": 1, "system": "DEFAULT", "object": {"type": "PROG/P", "name": "ZOLD"},
 "time": "2026-12-25T12:00:00+00:00",
 "files": {"zold.prog.abap": {"part": "main", "hash": "879c3373b3e934e7",
                              "changedAt": "2026-12-25T11:00:00Z"}}
}"""
SYNC_STATE_V1 = """{"version": 1, "systems": {"SYSTEM": {"package": "$P", "objects": {
 "PROG:ZOLD": {"type": "PROG/P", "description": "Old", "checked": "0123456789abcdef",
               "created_by_this_manifest": "$P", "parts": {"main": {
                 "sap": "879c3373b3e934e7", "local": "a944a2719f789891",
                 "pulled": "879c3373b3e934e7"}}},
 "PROG:ZNEW": {"creating": "$P", "parts": {"main": {
                 "sending": "b2d9c572dca7c890", "sending_from": "b2d9c572dca7c890"}}}}}}}"""
CONFIG_V1 = """
version = 1
default_system = "DEV"
read_only = false
deny_actions = ["SAPWrite.delete"]
file_roots = ["work"]
plugins = ["stamp"]
audit = {enabled = true, path = "audit.jsonl"}

[systems.DEV]
url = "https://dev.invalid"
user = "ME"
password = "keyring:DEV"
review = "always"
allow_writes = true
allowed_packages = ["Z*"]
"""


async def test_a_journal_entry_of_version_1_can_be_undone(sap, sim, tmp_path):
    sim.add("PROG", "ZOLD", "REPORT zold.\nWRITE 1.")
    folder = tmp_path / "home" / "state" / "journal" / sap.config.identity
    folder.mkdir(parents=True)
    (folder / "261225-120000-000000aa.json").write_text(JOURNAL_V1)
    assert (await sap.changes.undo(type="PROG", name="ZOLD")).ok
    assert sim.source("PROG", "ZOLD") == "REPORT zold."


async def test_a_sidecar_of_version_1_vouches_for_its_file(connect, sim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sim.add("PROG", "ZOLD", "REPORT zold.\nWRITE 1.")
    (tmp_path / "zold.prog.abap").write_text("REPORT zold.\n")
    (tmp_path / "zold.prog.abap.json").write_text(SIDECAR_V1)
    await connect().objects.download("PROG", "ZOLD", "zold.prog.abap")
    assert (tmp_path / "zold.prog.abap").read_text() == "REPORT zold.\nWRITE 1.\n"


def test_a_configuration_of_version_1_leads_to_the_same_folders(tmp_path):
    (tmp_path / "config.toml").write_text(CONFIG_V1)
    config = load_config(tmp_path / "config.toml")
    assert (config.system().identity, config.system().review) == ("1630d91ab14d74ce", "always")
    assert (config.storage.file_roots, config.plugins) == ((tmp_path / "work",), ("stamp",))


async def test_a_sync_state_of_version_1_keeps_its_baselines(connect, sim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sap, state = connect(), tmp_path / "f/.push-state.json"
    system = hashlib.sha256(f"{sim.url} {sap.config.client}".encode()).hexdigest()[:16]
    sim.add("PROG", "ZOLD", "REPORT zold.\nWRITE 1.", "$P")
    await sap.objects.create("PROG", "ZNEW", "REPORT znew.", package="$P")
    state.parent.mkdir()
    state.write_text(SYNC_STATE_V1.replace("SYSTEM", system))
    (tmp_path / "f/zold.prog.abap").write_text("report zold.")
    (tmp_path / "f/znew.prog.abap").write_text("REPORT znew.\nWRITE 2.")
    report = await sap.sync.status("f")
    assert [each.files[0].state for each in report.objects] == ["local_changed", "sap_changed"]
    before = json.loads(SYNC_STATE_V1)["systems"]["SYSTEM"]["objects"]
    assert json.loads(state.read_text())["systems"][system]["objects"] == before | {
        "PROG:ZNEW": {
            "created_by_this_manifest": "$P",
            "parts": {"main": {"sap": "b2d9c572dca7c890"}},
        }
    }
