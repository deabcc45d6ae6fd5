"""The examples on the test kit's pages. Those that are tests run in `test_plugin.py`."""

from adt_core import Storage
from adt_testkit.conformance.runner import Run
from adt_testkit.simulated import system_of


async def test_the_simulator_page(examples, run_example, wire):
    *others, endpoint = examples("simulator.md")
    for example in others:
        await run_example(example, sim=wire.sim)
    assert wire.sim.document("DOMA", "ZFLAG")["length"] == 2
    notes = (await run_example(endpoint))["Notes"]
    wire.sim._system.state(notes).texts["1"] = "Noted"  # noqa: SLF001
    assert (await wire.get("example/notes/1")).text == "Noted"
    assert (await wire.get("example/notes/2")).status == 404


async def test_the_cassettes_page(examples, run_example, sim, monkeypatch, tmp_path):
    _, example = examples("cassettes.md")
    config = tmp_path / "config.toml"
    config.write_text(f'[systems.DEV]\nurl="{sim.url}"\nuser="{sim.user}"\npassword="env:WORD"')
    monkeypatch.setenv("WORD", sim.password)
    monkeypatch.setenv("ADT_MCP_CONFIG", str(config))
    monkeypatch.chdir(tmp_path)
    assert (await run_example(example))["cassette"].saved
    config.unlink()
    assert not (await run_example(example))["cassette"].recording


async def test_the_conformance_page(examples, run_example, sim):
    [example] = examples("conformance.md")
    case = (await run_example(example, __name__="example"))["activates"]
    run = Run(system_of(sim), Storage(), "$TMP")
    assert (await run({"example": [case]})).exit_code == 0
