"""Batches of queries and their evidence files."""

import json
import re

import pytest

from adt_core import errors
from adt_core.services.data import BatchQuery


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    return folder


async def test_evidence_files(sap, sim, work):
    rows = [{"id": 4, "note": "a\tb\r\n(9 rows)  "}, {"id": 5, "note": "ä" * 201}, {"id": 6}]
    sim.add_table("znotes", {"id": "key numc(4)", "note": "string"}, rows)
    queries = [
        BatchQuery("1", "SELECT *\n  FROM znotes", max_rows=2, out="1-1\\01.txt"),
        BatchQuery("2", "SELECT COUNT(*) AS n FROM znotes", out="count.txt"),
    ]
    assert (await sap.data.batch(queries, out_dir="out", output="both")).ok
    head, *lines = (work / "out/1-1/01.txt").read_bytes().decode().split("\n")
    assert re.fullmatch(r"\[data_preview] system \S+ \| \d{4}-\d\d-\d\d \d\d:\d\d", head)
    body = ["ID\tNOTE", "0004\ta b (9 rows)", f"0005\t{'ä' * 200}…"]
    assert lines == ["SELECT * FROM znotes", *body, "(2 of 3 rows)", ""]
    assert (work / "out/count.txt").read_text("utf-8").endswith("N\n3\n(1 row)\n")
    document = json.loads((work / "out/1-1/01.json").read_bytes())
    assert (document["version"], document["rows"][1]) == (1, ["0005", "ä" * 201])


async def test_an_existing_file_is_kept_unless_overwritten(sap, sim, work):
    (work / "a.txt").write_text("old")
    queries = [BatchQuery("a", "t000", out="a.txt")]
    [item] = (await sap.data.batch(queries, out_dir=".")).items
    assert (item.status, sim.requests, (work / "a.txt").read_text()) == ("kept", [], "old")
    await sap.data.batch(queries, out_dir=".", overwrite=True)
    assert (work / "a.txt").read_text().endswith("(2 rows)\n")


@pytest.mark.parametrize(("stop", "last"), [(False, "ok"), (True, "not_run")])
async def test_a_failure_is_its_querys_own(sap, stop, last):
    queries = [BatchQuery("a", "t000"), BatchQuery("b", "usr02"), BatchQuery("c", "t000")]
    result = await sap.data.batch(queries, stop_on_error=stop)
    assert ([item.status for item in result.items], result.ok) == (["ok", "failed", last], False)


@pytest.mark.parametrize("sim", [{"latency_ms": 20}], indirect=True)
async def test_four_run_at_a_time(sap, sim):
    assert (await sap.data.batch([BatchQuery(str(n), "t000") for n in range(12)])).ok
    assert 2 <= sim.peak_in_flight <= 4


async def test_a_lost_logon_writes_nothing(sap, sim, work):
    await sap.data.preview("t000")
    sim.set_password(sim.user, "changed")
    sim.expire_sessions()
    with pytest.raises(errors.LogonFailed, match="no file was written"):
        await sap.data.batch([BatchQuery("a", "t000", out="a.txt")], out_dir="out")
    assert not (work / "out").exists()


@pytest.mark.parametrize("overwrite", [True, False])
async def test_a_lost_logon_leaves_no_earlier_result_as_its_own(sap, sim, work, overwrite):
    queries = [BatchQuery(name, "t000", out=f"{name}.txt") for name in "ab"]
    await sap.data.batch(queries[:1], out_dir="out", output="both")
    sim.set_password(sim.user, "changed")
    sim.expire_sessions()
    with pytest.raises(errors.LogonFailed, match="given up"):
        await sap.data.batch(queries, out_dir="out", output="both", overwrite=overwrite)
    found = {file.name: "ERROR: " in file.read_text() for file in (work / "out").iterdir()}
    assert found == {"a.txt": overwrite, "a.json": overwrite}


def writing(*outs):
    return [BatchQuery(str(n), "t000", out=out) for n, out in enumerate(outs)]


@pytest.mark.parametrize(
    ("queries", "message"),
    [
        *((writing(out), "plain file name") for out in ("../x", "/x", "C:\\x", "a/", "nul.txt")),
        (writing("a.txt", "./A.TXT"), "query 0 already"),
        (writing("a", "a/b"), "below a file"),
        ([BatchQuery("a", "t000")] * 2, "id of its own"),
        ([BatchQuery("a", "t000", return_rows=6)], "return_rows"),
        ([BatchQuery("a", "t000", max_rows=5001)], "5,000"),
        (writing(*[None] * 201), "limit of 200"),
        ([], "either"),
    ],
)
async def test_bad_input_is_refused_before_any_call(sap, sim, queries, message):
    with pytest.raises(errors.InvalidInput, match=message):
        await sap.data.batch(queries, out_dir="out")
    assert sim.requests == []


async def test_files_stay_under_the_roots_and_the_folder(sap, work):
    with pytest.raises(errors.Refused, match="SAP_FILE_ROOTS"):
        await sap.data.batch(writing("a.txt"), out_dir=work.parent)
    (work / "out").mkdir()
    (work / "out/link").symlink_to(work)
    with pytest.raises(errors.InvalidInput, match="through a link"):
        await sap.data.batch(writing("link/a.txt"), out_dir="out")


async def test_queries_from_a_file(sap, work):
    def save(**query):
        text = json.dumps({"queries": [{"id": 1, "sql": "t000"} | query]}, indent=1)
        (work / "q.json").write_text(text, "utf-8-sig", newline="\r\n")

    save(max_rows=1)
    assert len((await sap.data.batch(file="q.json")).items[0].table) == 1
    for query, message in [
        ({"limit": 1}, "no field 'limit'"),
        ({"max_rows": "x"}, "whole number"),
        ({"out": "q.json"}, "file of queries"),
    ]:
        save(**query)
        with pytest.raises(errors.InvalidInput, match=message):
            await sap.data.batch(file="q.json", out_dir=".", overwrite=True)


async def test_a_failed_query_replaces_the_earlier_evidence(sap, work):
    def queries(first):
        return [BatchQuery("a", first, out="a.txt"), BatchQuery("b", "t000", out="b.txt")]

    options = {"out_dir": "out", "output": "both", "stop_on_error": True}
    await sap.data.batch(queries("SELECT mtext FROM t000"), **options)
    failed = await sap.data.batch(queries("SELECT nope\nFROM t000"), overwrite=True, **options)
    assert [item.status for item in failed.items] == ["failed", "not_run"]
    _, statement, error = (work / "out/a.txt").read_text().splitlines()
    assert statement == "SELECT nope FROM t000"
    assert error.startswith('ERROR: Unknown column name "NOPE".')
    assert (
        (work / "out/b.txt").read_text().endswith("ERROR: Not run, as an earlier query failed.\n")
    )
    document = json.loads((work / "out/a.json").read_text())
    assert (document["error"], "rows" in document) == (error, False)

    again = await sap.data.batch(queries("SELECT mtext FROM t000"), **options)
    assert [item.status for item in again.items] == [
        "ok",
        "ok",
    ]  # An error is not kept as a result.
    assert (work / "out/a.txt").read_text().endswith("(2 rows)\n")
