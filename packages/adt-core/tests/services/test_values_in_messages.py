"""SAP's wording of other people's errors can quote their data, so it follows the data switch."""

import re

import pytest

from adt_core import Policy, errors
from adt_core.ops import dumps_text

VALUE = "DE89 3704 0044"
OPEN = Policy(allow_data_preview=True)


@pytest.fixture
def dump(sim):
    sim.add("PROG", "ZPAY", "REPORT zpay.\nWRITE 1.")
    return lambda error: sim.add_dump(error, "PROG", "ZPAY", 2, text=f'"{VALUE}" is no number')


async def answers(sap, key):
    return [
        await sap.dumps.list(),
        await sap.dumps.families(),
        await sap.dumps.read(key),
        await sap.dumps.read(key, full=True),
        await sap.dumps.read(key, ["shortText", "errorAnalysis", "callStack"], full=True),
    ]


@pytest.mark.parametrize("has_single_dumps", [True, False])
async def test_a_dump_quotes_a_value_only_with_the_switch(sim, connect, dump, has_single_dumps):
    key = dump("CONVT_NO_NUMBER")
    if not has_single_dumps:
        sim.on("GET", "*/runtime/dump/*", times=None).status(404)
    assert all(VALUE in repr(each) for each in await answers(connect(OPEN), key))
    closed = await answers(connect(Policy()), key)
    assert VALUE not in repr(closed)
    assert all("allow_data_preview" in each.notes[-1] for each in closed)
    assert "WRITE 1." in repr(closed[2].chapters)
    assert [each.name for each in closed[4].chapters] == ["shortText", "errorAnalysis", "callStack"]


async def test_a_fault_of_the_code_itself_is_worded_without_the_switch(connect, dump):
    found = await answers(connect(Policy()), dump("SYNTAX_ERROR"))
    assert all(VALUE in repr(each) and not each.notes for each in found)


def test_the_full_text_leaves_out_a_chapter_that_sap_does_not_list():
    rule = "-" * 30
    text = "\n".join([rule, "|Stack|", "|1 ZPAY|", rule, "", rule, "|Other|", f"|{VALUE}|", rule])
    kept = dumps_text.without_data(text, [dumps_text.Heading("kap11", "Stack", 2)], ())
    assert ("ZPAY" in kept, VALUE in kept, "Left out" in kept) == (True, False, True)


@pytest.mark.parametrize(
    "path", ["runtime/dumps", "runtime/dump/1/summary", "vit/runtime/dumps/1", "runtime//dumps"]
)
async def test_a_raw_request_is_no_way_around(connect, path):
    with pytest.raises((errors.Refused, errors.InvalidInput)):
        await connect(Policy()).raw.request("GET", f"/sap/bc/adt/{path}")


@pytest.mark.parametrize(
    ("traced", "shown"),
    [
        ("/sap/opu/odata/sap/ZHR_SRV/Pay('4711')?$top=1", "/sap/opu/odata/sap/ZHR_SRV…"),
        ("/zapi/customers/4711", "/zapi…"),
        *[(name, name) for name in ("ZPAY", "/ACME/PAY", "/sap/bc/adt/oo/classrun/ZCL_PAY")],
    ],
)
async def test_a_traced_url_ends_at_its_service(sim, connect, captures, traced, shown):
    entry = (captures / "traces/run-entry.xml").read_text("utf-8").partition("?>")[2]
    entry = re.sub(r"(?<=objectName>)[^<]+(?=</)", traced, entry, count=1)
    sim.on("GET", "*/abaptraces", times=None).status(200, f"<feed>{entry}</feed>")
    for policy, name in ((OPEN, traced), (Policy(), shown)):
        assert (await connect(policy).traces.list()).traces[0].object_name == name
    with pytest.raises(errors.Refused):
        await connect(Policy()).raw.request("GET", "/sap/bc/adt/runtime/traces/abaptraces")
