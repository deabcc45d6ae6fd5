import asyncio
import json

import pytest
from attrs import evolve

import adt_core
from adt_core import Request, errors
from adt_core.wire import envelope
from adt_testkit import Cassette, CassetteError, CassetteMiss, Simulator
from adt_testkit.simulated import system_of

SOURCE = "/sap/bc/adt/programs/programs/za/source/main"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "tapes" / "flow.json"


async def run(cassette, steps, system=None):
    system = system or cassette.system
    async with adt_core.connect(system, transport=cassette.transport(system)) as sap:
        return await steps(sap)


async def record(path, steps, prepare=None, **options):
    async with Simulator(**options) as sim:
        if prepare:
            prepare(sim)
        return await run(Cassette(path, "all"), steps, system_of(sim))


def written(path, *exchanges, **options):
    """A transport on (target, reply text, further request fields, further reply fields)."""
    entries = [
        {
            "request": {"method": "GET", "target": target} | dict(*more[:1]),
            "response": {"status": 200, "body": [text]} | dict(*more[1:]),
        }
        for target, text, *more in exchanges
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"adt_cassette": 1, "exchanges": entries}))
    return Cassette(path, "none", **options).transport()


async def read_report(sap):
    return (await sap.objects.read("PROG", "ZORDER_REPORT", version="inactive")).text


async def edit_report(sap):
    before = await read_report(sap)
    await sap.objects.update(
        "PROG", "ZORDER_REPORT", "REPORT zorder_report.", activate=True, overwrite=True
    )
    return before, await read_report(sap)


async def test_a_read_gives_the_old_text_before_a_write_and_the_new_one_after(path):
    before, after = await record(path, edit_report)
    cassette = Cassette(path, "none")
    assert await run(cassette, edit_report) == (before, after)
    assert before != after == "REPORT zorder_report."
    assert cassette.unplayed == cassette.misses == []


async def test_modes(path):
    with pytest.raises(CassetteError, match="There is no cassette"):
        Cassette(path, "none")
    with pytest.raises(CassetteError, match="once, none or all"):
        Cassette(path, "new")
    async with Simulator() as sim:
        first = await run(Cassette(path, "once"), read_report, system_of(sim))
        sim.add("PROG", "ZORDER_REPORT", "REPORT newer.")
        sim.requests.clear()
        assert await run(Cassette(path, "once"), read_report, system_of(sim)) == first
        assert sim.requests == []
        await run(Cassette(path, "all"), read_report, system_of(sim))
    assert await run(Cassette(path), read_report) == "REPORT newer."


async def test_the_stand_in_has_the_recorded_permissions(path):
    async with Simulator() as sim:
        await run(Cassette(path), read_report, evolve(system_of(sim), policy=adt_core.Policy()))
    with pytest.raises(errors.Refused):
        await run(Cassette(path), edit_report)


async def test_one_cassette_takes_one_system(path):
    async with Simulator() as one, Simulator() as other:
        cassette = Cassette(path)
        cassette.transport(system_of(one))
        with pytest.raises(CassetteError, match="one system"):
            cassette.transport(system_of(other))


@pytest.mark.parametrize("batch", [True, False])
async def test_concurrent_calls_replay_in_any_order(path, batch):
    names = ["ZCL_ORDER", "ZCL_SHOP_STOCK", "/ACME/CL_X"]

    async def read_all(sap):
        sources = await asyncio.gather(*(sap.objects.read("CLAS", name) for name in names))
        info = await sap.system.info()
        assert info.identity.user == sap.config.user
        return {source.ref.name: source.text for source in sources}, evolve(info, identity=None)

    recorded = await record(path, read_all, batch=batch)
    names.reverse()
    assert await run(Cassette(path), read_all) == recorded
    assert recorded[1].has_batch is batch


async def test_an_envelope_replays_in_other_cuts_and_as_single_requests(path):
    reads = [
        Request("GET", f"/sap/bc/adt/programs/programs/z{n}/source/main", (), {"accept": "*/*"})
        for n in range(6)
    ]

    def prepare(sim):
        for n in range(6):
            sim.add("PROG", f"Z{n}", f"\nREPORT z{n}.")

    async def steps(sap):
        channel = sap._ctx.executor._channel  # noqa: SLF001
        await channel.read_all(reads[:4])
        for read in reads[4:]:
            await channel.session.send_in_logon(read)

    await record(path, steps, prepare)
    assert "multipart/mixed; boundary" not in path.read_text()
    transport = Cassette(path).transport()
    with pytest.raises(CassetteMiss, match="/missing"):
        await transport.send(envelope.pack([reads[5], Request("GET", "/missing")]))
    replies = envelope.unpack(await transport.send(envelope.pack([reads[n] for n in (5, 0, 4)])), 3)
    replies += [await transport.send(reads[n]) for n in (3, 2, 1)]
    assert [r.text for r in replies] == [f"\r\nREPORT z{n}." for n in (5, 0, 4, 3, 2, 1)]


async def test_faults_replay(path):
    def prepare(sim):
        sim.on("GET", "*/zorder_report/source/main").expire_session()
        sim.on("GET", "*/search", times=2).drop()

    async def steps(sap):
        text = await read_report(sap)
        with pytest.raises(errors.NetworkError):
            await sap.search.objects("Z*")
        return text

    recorded = await record(path, steps, prepare)
    cassette = Cassette(path)
    assert await run(cassette, steps) == recorded
    assert cassette.unplayed == []


async def test_a_rejected_logon_replays(path):
    async with Simulator() as sim:
        with pytest.raises(errors.LogonFailed):
            await run(Cassette(path), read_report, evolve(system_of(sim), password="Wrong-one"))
    with pytest.raises(errors.LogonFailed):
        await run(Cassette(path), read_report)


async def test_conditional_reads_follow_the_cache_of_the_replaying_client(path):
    tagged = {"headers": {"etag": "v1"}}
    unchanged = (SOURCE, "", {"headers": {"if-none-match": "v1"}}, {"status": 304})
    transport = written(path, (SOURCE, "text", {}, tagged), *[unchanged] * 3)
    replies = [
        await transport.send(Request("GET", SOURCE, (), {"if-none-match": tag} if tag else {}))
        for tag in ("v1", "v1", "", "v0")
    ]
    assert [(r.status, r.text) for r in replies] == [(304, "")] * 2 + [(200, "text")] * 2
    with pytest.raises(CassetteMiss, match="only a 304"):
        await written(path, unchanged).send(Request("GET", SOURCE))


async def test_what_a_match_tolerates(path):
    form = {"method": "PUT", "headers": {"content-type": "multipart/form-data; boundary=one"}}
    transport = written(
        path,
        ("/A%2fb?x=1&lockHandle=OLD&y=2&ideId=3", "found", form | {"body": ["--one\r\nv"]}),
        ignore_query=["ideId"],
    )
    query = {"y": 2, "sap-client": "200", "lockHandle": "NEW", "x": 1, "ideId": 4, "_": 5}
    headers = {"content-type": "multipart/form-data; boundary=two", "x-csrf-token": "other"}
    assert (
        await transport.send(Request("PUT", "/a%2FB", query, headers, "--two\nv"))
    ).text == "found"


@pytest.mark.parametrize(
    "request_",
    [
        Request("POST", "/a", {"x": 1, "lockHandle": "H"}, body="one"),
        Request("PUT", "/b", {"x": 1, "lockHandle": "H"}, body="one"),
        Request("PUT", "/a", {"x": 2, "lockHandle": "H"}, body="one"),
        Request("PUT", "/a", {"x": 1}, body="one"),
        Request("PUT", "/a", {"x": 1, "lockHandle": "H"}, body="One"),
    ],
)
async def test_what_a_match_does_not_tolerate(path, request_):
    transport = written(path, ("/a?x=1&lockHandle=H", "", {"method": "PUT", "body": ["one"]}))
    with pytest.raises(CassetteMiss, match="nearest recording is exchange 1"):
        await transport.send(request_)


async def test_an_answer_plays_once(path):
    transport = written(path, ("/a", "first"), ("/a", "second"))
    assert [(await transport.send(Request("GET", "/a"))).text for _ in "12"] == ["first", "second"]
    with pytest.raises(CassetteMiss, match="recorded 2 times"):
        await transport.send(Request("GET", "/a"))


async def test_a_miss_shows_the_changed_line_even_inside_base64(path):
    def check(word):
        return lambda sap: sap.objects.check("PROG", "ZORDER_REPORT", f"REPORT z.\nWRITE '{word}'.")

    await record(path, check("old"))
    with pytest.raises(CassetteMiss) as miss:
        await run(Cassette(path), check("new"))
    assert "\n REPORT z.\n-WRITE 'old'.\n+WRITE 'new'.\n" in str(miss.value)


async def test_with_raises_a_swallowed_miss(path):
    written(path, ("/a", ""))
    with pytest.raises(CassetteMiss, match="GET /b"), Cassette(path) as cassette:
        await asyncio.gather(
            cassette.transport().send(Request("GET", "/b")), return_exceptions=True
        )


async def test_with_saves_nothing_after_an_exception(path):
    async def fail(system):
        with Cassette(path) as cassette:
            await run(cassette, read_report, system)
            raise ZeroDivisionError

    async with Simulator() as sim:
        with pytest.raises(ZeroDivisionError):
            await fail(system_of(sim))
    assert not path.exists()


async def test_an_outage_does_not_replace_a_cassette(path):
    await record(path, read_report)
    before = path.read_bytes()
    async with Simulator() as sim:
        sim.on("GET", "*", times=None).drop()
        with pytest.raises(errors.NetworkError):
            await run(Cassette(path, "all"), read_report, system_of(sim))
    assert path.read_bytes() == before
