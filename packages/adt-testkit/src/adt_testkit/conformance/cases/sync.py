"""Working on local files."""

import json
import tempfile
from pathlib import Path

from attrs import evolve

from adt_core.services.sync import Sync
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Trial, expect


@case("A pulled file is edited, synced once and activated", writes=True)
async def round_trip(trial: Trial) -> None:
    ref = await trial.create()
    entry = {"type": "CLAS", "name": ref.name, "action": "edit", "phase": 1}
    manifest = {"package": trial.package, "objects": [entry | {"files": {"main": "main.abap"}}]}
    with tempfile.TemporaryDirectory() as name:
        folder, link = Path(name), trial.sap._ctx  # noqa: SLF001
        sync = Sync(evolve(link, storage=evolve(link.storage, file_roots=(folder,))))
        (folder / "manifest.json").write_text(json.dumps(manifest), "utf-8")
        expect((await sync.pull(folder)).counts == {"pulled": 1}, "The pull wrote no file.")
        file = folder / "main.abap"
        file.write_text(file.read_text("utf-8").replace("first", "edited"), "utf-8")
        for result in ("written", "unchanged"):
            [outcome] = (await sync.sync(folder, phase=1, transport=trial.transport)).objects
            expect(outcome.result == result, f"{ref} is {outcome.result}: {outcome.messages}")
        expect((await sync.activate(folder, phase=1)).ok, "The activation failed.")
        expect((await sync.status(folder)).ok, "After the activation, SAP differs from the file.")
    expect("edited" in await trial.text(ref, "active"), "The change is not active.")
