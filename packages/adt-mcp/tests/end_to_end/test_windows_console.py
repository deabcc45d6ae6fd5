"""Ctrl-C on Windows, which goes to a console and not to a process."""

import asyncio
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="Elsewhere, Ctrl-C is a signal")

PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""


async def test_ctrl_c_during_a_write_frees_the_lock(sim, environment):
    arrived, proceed = asyncio.Event(), asyncio.Event()

    async def hold():
        arrived.set()
        await proceed.wait()

    sim.on("PUT", "*").call(hold)
    write = ["SAPWrite", "action=update", "type=PROG", "name=ZORDER_REPORT", "overwrite=true"]
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "adt_mcp", "call", *write, "source=REPORT zorder_report."),
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        creationflags=subprocess.CREATE_NO_WINDOW,  # A console of its own.
    )
    try:
        await asyncio.wait_for(arrived.wait(), 120)
        assert sim.locks
        keyboard = await asyncio.create_subprocess_exec(
            sys.executable, "-c", PRESS_CTRL_C, str(process.pid)
        )
        assert await keyboard.wait() == 0
        await asyncio.sleep(0.5)
    finally:
        proceed.set()
        output, _ = await process.communicate()
    assert (process.returncode, output.strip()) == (130, b"Interrupted.")
    assert (sim.locks, sim.contexts, sim.sessions) == ([], [], [])
