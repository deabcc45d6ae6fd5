"""The command line beside a file or variables, through the real process."""

import asyncio
import os
import subprocess
import sys

import pytest

SYSTEM = '[systems.DEV]\nurl = "{url}"\nuser = "ME"\npassword = "env:PW"\n'
WRITE = ["call", "SAPWrite", "action=create", "type=PROG", "name=ZNEW", "source=REPORT znew."]
LOGON = {"SAP_USER": "ME", "SAP_PASSWORD": "x"}


@pytest.mark.parametrize(
    ("words", "variables"),
    [
        (["--config=config.toml", "--allow-writes=false"], {"PW": "x"}),
        (["--allow-writes=true"], LOGON | {"SAP_ALLOW_WRITES": "false"}),
        (["--allow-writes=false", "--allow-writes=true"], LOGON),
        (["--demo", "--allow-writes=false"], {}),
    ],
)
async def test_no_source_overrules_a_restriction(sim, tmp_path, words, variables):
    (tmp_path / "config.toml").write_text(SYSTEM.format(url=sim.url) + "allow_writes = true\n")
    done = await asyncio.to_thread(
        subprocess.run,
        [sys.executable, "-m", "adt_mcp", *WRITE, *words],
        env=os.environ | {"SAP_URL": sim.url} | variables,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2
    assert "this needs SAP_ALLOW_WRITES" in done.stdout + done.stderr
    assert sim.requests == []
