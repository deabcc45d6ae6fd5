"""The simulated profiler answers with the names that a real one sent."""

import pytest

import adt_core

BASE = "runtime/traces/abaptraces"


@pytest.mark.parametrize(
    ("recording", "path", "lacks"),
    [
        ("run-entry.xml", "{id}", {"uri"}),
        ("request-created.xml", "requests", {"uri"}),
        ("hitlist.xml", "{id}/hitlist", {"@dbAccessAnchor", "@objectReferenceQuery"}),
        ("db-accesses.xml", "{id}/dbAccesses", {"table"}),
    ],
)
async def test_names_match(captures, wire, recording, path, lacks, names):
    sim = wire.sim
    config = adt_core.SystemConfig(
        url=sim.url, user=sim.user, password=sim.password, policy=adt_core.Policy.permissive()
    )
    async with adt_core.connect(config) as sap:
        await sap.traces.start()
    key = sim.add_trace("CLAS", "ZCL_ORDER", [(0, "main", 9)], [("T000", "select", 1, 5)])
    ours = names((await wire.get(f"{BASE}/{path.format(id=key)}")).text)
    theirs = names((captures / "traces" / recording).read_bytes())
    assert ours - theirs == set()
    topmost = {path for path in theirs - ours if path.rpartition(" ")[0] in ours}
    assert {path.rpartition(" ")[2].rpartition("}")[2] for path in topmost} == lacks


async def test_what_is_incomplete_is_refused(wire):
    empty = f'<parameters xmlns="http://www.sap.com/adt/{BASE}"/>'
    assert (await wire.post(f"{BASE}/parameters", empty, "application/xml")).status == 400
    assert (await wire.send("POST", f"{BASE}/requests?traceUser=X")).status == 400
    with pytest.raises(ValueError, match="one level at a time"):
        wire.sim.add_trace("PROG", "ZORDER_REPORT", [(0, "a", 1), (2, "b", 1)])
