"""Objects whose source is JSON, and their schemas."""

import json

from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Trial, expect


@case("The schema of number range objects is served", optional=True)
async def schema(trial: Trial) -> None:
    found = (await trial.sap.documents.schema("NROB"))["properties"]
    expect({"formatVersion", "interval"} <= found.keys(), f"It describes {', '.join(found)}.")


@case("A log object's JSON is stored, and is active at once", writes=True, optional=True)
async def log_object(trial: Trial) -> None:
    header = {"description": "{label}", "originalLanguage": trial.sap.config.language.lower()}
    entries = [{"name": "FIRST", "description": "Größe"}]
    source = json.dumps({"formatVersion": "1", "header": header, "subobjects": entries})
    ref = await trial.create("APLO", source, activate=False)
    found = await trial.sap.documents.server_driven(ref.type, ref.name)
    stored = json.loads(found.source).get("subobjects")
    expect((found.version, stored) == ("active", entries), f"It is {found.version}, with {stored}.")
