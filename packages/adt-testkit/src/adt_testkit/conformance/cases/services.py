"""OData services and the logs around them. No row is read, and no trace is switched on."""

from datetime import UTC, datetime

from adt_core import errors
from adt_core.ops import gateway_log
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import NotOnRelease, Trial, expect, refused

_BINDINGS = 10


@case("A published binding, if one is found, has a URL that serves its metadata", optional=True)
async def metadata(trial: Trial) -> None:
    if "SRVB/SVB" in trial.system.missing_types:
        raise NotOnRelease("This release has no service bindings.")
    for hit in (await trial.sap.search.objects("*", type="SRVB", limit=_BINDINGS)).hits:
        binding = await trial.sap.documents.service_binding(hit.name)
        if binding.published and binding.binding_type == "ODATA":
            url = binding.services[0].url
            expect(url, f"{hit.name} is published, but has no URL.")
            model = await trial.sap.odata.describe(url)
            expect(model.version == binding.odata_version, f"{url} is of OData {model.version}.")
            expect(any(each.keys for each in model.entity_sets), f"No set of {url} has a key.")
            return


@case("An unknown service is an error, which leads to its entry in the log", optional=True)
async def failed_request(trial: Trial) -> None:
    await trial.sap.logs.gateway_errors(limit=1)
    entry = ""
    try:
        await trial.sap.odata.describe("/sap/opu/odata/sap/ZADT_NO_SUCH_SRV")
    except errors.SapError as error:
        entry = error.properties.get("logEntry", "")
    expect(entry, "No entry was found for the request.")
    found = await trial.sap.logs.gateway_error(entry)
    expect(found.location.line, f"{entry} has no line.")
    expect(
        found.short_text or not trial.sap.config.policy.allow_data_preview, f"{entry} has no text."
    )


@case("SAP itself filters gateway errors, and an unknown one is not found", optional=True)
async def gateway_filters(trial: Trial) -> None:
    old = datetime(2000, 1, 1, tzinfo=UTC)
    for name, op in (
        ("username", gateway_log.feed(1, "NO_SUCH_USER")),
        ("timestamp", gateway_log.feed(1, until=old)),
    ):
        expect(not await trial.sap.run(op), f"The filter on {name} is ignored.")
    with refused(errors.NotFound, "SAP gave an error page."):
        await trial.sap.logs.gateway_error(f"FrontendError/{'0' * 32}")


@case("System messages are listed, each with a text", optional=True)
async def system_messages(trial: Trial) -> None:
    for message in (await trial.sap.logs.system_messages()).entries:
        expect(message.title or message.text, f"Message {message.id} has no text.")


@case("The state of ST05 names each server, and who has switched a trace on", optional=True)
async def sql_trace_state(trial: Trial) -> None:
    for state in await trial.sap.traces.sql_trace_state():
        expect(state.instance, "A server has no name.")
        expect(state.changed_by or not state.recording, f"{state.instance} names nobody.")
