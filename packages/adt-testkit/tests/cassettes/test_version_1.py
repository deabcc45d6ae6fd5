"""Cassettes that the first release wrote."""

import json
from pathlib import Path

import pytest

import adt_core
from adt_core import Effect, Operation, errors
from adt_core.wire.http import get
from adt_testkit import Cassette
from adt_testkit.cassettes import tape
from adt_testkit.cassettes.errors import CassetteMiss


def read(path):
    return Operation(get(path), lambda reply: reply.body, Effect.READ)


@pytest.fixture(params=["envelope", "no_envelope"])
def path(request):
    return Path(__file__).with_name("version_1") / f"{request.param}.json"


def test_it_opens_whole(path, tmp_path):
    tape.save(tape.load(path), tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes()) == json.loads(path.read_bytes())
    system = Cassette(path, "none").system
    assert (system.language, system.check_before_write) == ("DE", False)
    assert tuple(system.policy.allowed_packages) == ("$TMP", "Z*")
    with pytest.raises(errors.Refused):
        system.policy.check_table("ZSECRET")


async def test_it_replays_to_its_end(path):
    forbidden, binary = read("/forbidden"), read("/binary")
    with Cassette(path, "none") as cassette:
        async with adt_core.connect(cassette.system, transport=cassette.transport()) as sap:
            results = await sap._ctx.executor.batch([forbidden, binary])  # noqa: SLF001
            with pytest.raises(errors.NetworkError):
                await sap.run(read("/dropped"))
            assert len((await sap.search.objects("ZCL_ORDER")).hits) == 1
    assert (results.get(forbidden).text, results[binary]) == ("No authorization", b"\xff\x00")
    assert cassette.unplayed == []


async def test_a_request_that_it_lacks_says_to_record_it_again(path, tmp_path):
    cassette = Cassette(path, "none")
    async with adt_core.connect(cassette.system, transport=cassette.transport()) as sap:
        with pytest.raises(CassetteMiss, match=r"record the cassette again.*newer release"):
            await sap._ctx.executor.batch([read("/binary"), read("/new")])  # noqa: SLF001
        assert not (tmp_path / "home" / "state" / "sessions").exists()
