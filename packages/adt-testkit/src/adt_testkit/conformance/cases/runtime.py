"""Short dumps and profiler traces. Nothing is made to dump, and no trace is requested."""

from datetime import UTC, datetime, timedelta

from adt_core import errors
from adt_core.ops import dumps
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Trial, expect, refused


@case("The dump feed is read, and so is its newest dump if it has one", optional=True)
async def newest_dump(trial: Trial) -> None:
    items = await trial.sap.run(dumps.feed(1))
    expect(len(items) <= 1, f"A limit of 1 gave {len(items)} dumps.")
    for item in items:
        dump = await trial.sap.dumps.read(item.entry.id)
        expect(dump.error == item.entry.error, f"{item.entry.error} was read as {dump.error}.")
        expect(dump.chapters, f"No chapter was found. {' '.join(dump.notes)}")
        time = item.entry.system_time
        same = await trial.sap.dumps.list(since=time, until=time)
        expect(item.entry in same.dumps, f"The period of its own second lacks it. {same.gap}")


@case("SAP itself filters dumps by user and runtime error", optional=True)
async def dump_filters(trial: Trial) -> None:
    for attribute, mask in (("user", "NO_SUCH_USER"), ("runtimeError", "*NO_SUCH_ERROR*")):
        items = await trial.sap.run(dumps.feed(1, [dumps.condition(attribute, mask)]))
        expect(not items, f"The filter on {attribute} is ignored.")


@case("A mask for the user is taken, and the feed is as short as we say", optional=True)
async def dump_window(trial: Trial) -> None:
    await trial.sap.dumps.list(user="NO_SUCH*")
    found = await trial.sap.dumps.list(until=datetime.now(UTC) - timedelta(days=10))
    expect(found.gap and not found.dumps, f"The feed has {len(found.dumps)} older dump(s).")


@case("Traces and requests are listed, and a finished trace, if any, has hits", optional=True)
async def traces(trial: Trial) -> None:
    await trial.sap.traces.requests()
    listed = await trial.sap.traces.list()
    for trace in [each for each in listed.traces if each.state == "finished"][:1]:
        hits = await trial.sap.traces.hitlist(trace.id)
        expect(hits.rows, f"The hit list of {trace.id} is empty.")


@case("A trace that does not exist is an error, not an empty hit list", optional=True)
async def missing_trace(trial: Trial) -> None:
    await trial.sap.traces.list(limit=1)
    with refused(errors.SapError, "SAP gave a hit list."):
        await trial.sap.traces.hitlist("0" * 32)
