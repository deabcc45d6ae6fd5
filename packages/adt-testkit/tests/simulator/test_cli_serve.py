"""`adt-testkit serve`."""

import asyncio
import signal
import socket
import sys
from asyncio.subprocess import PIPE

import pytest

from adt_core import connect
from adt_testkit.cli import main


@pytest.mark.usefixtures("signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
async def test_it_serves_a_folder_until_a_signal(tmp_path, monkeypatch, stop):
    (tmp_path / "zhello.prog.abap").write_text("REPORT zhello.\n")
    (tmp_path / "zx.tabl.xml").write_text("")
    options = ["--release", "758", "--latency-ms", "1", "--package", "ZX", "--from", tmp_path]
    options.append("--transportable")
    server = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "adt_testkit", "serve", *options, stdout=PIPE, stderr=PIPE
    )
    try:
        for _ in range(4):
            monkeypatch.setenv(*(await server.stdout.readline()).decode().strip().split("="))
        async with connect() as sap:
            assert (await sap.system.info()).release == "758"
            assert (await sap.objects.info("PROG", "ZHELLO")).package == "ZX"
            assert (await sap.transports.check("PROG", "ZHELLO")).needs_request
    finally:
        server.send_signal(stop)
        log = (await server.communicate())[1].decode()
    assert server.returncode == 0
    assert "Not loaded: zx.tabl.xml" in log
    assert "Traceback" not in log


def test_a_taken_port_or_a_missing_folder_is_a_message(capsys, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["serve", "--port", port]) == 2
    assert port in capsys.readouterr().err
    assert main(["serve", "--from", str(tmp_path / "none")]) == 2
    assert "is not a folder" in capsys.readouterr().err
    assert main(["serve", "--transportable"]) == 2
    assert "--transportable needs --from" in capsys.readouterr().err
    assert main(["serve", "--transportable", "--from", str(tmp_path), "--package", "$X"]) == 2
    assert "$X cannot be transportable" in capsys.readouterr().err


@pytest.mark.parametrize("option", ["--port=70000", "--latency-ms=nan", "--release=700"])
def test_a_bad_option_is_named(capsys, option):
    with pytest.raises(SystemExit, match="2"):
        main(["serve", option])
    assert f"argument {option.partition('=')[0]}" in capsys.readouterr().err
