"""Windows' console. Ctrl-C and a closed window go to it, and not to a process."""

import asyncio
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="It needs Windows' console")

# As Windows closes a window: it runs the handlers in a new thread, and then kills the process.
IN_A_WINDOW = """
import ctypes, os, socket, sys, threading
from adt_mcp.cli import main

def close():
    socket.create_connection(("127.0.0.1", int(sys.argv[1]))).recv(1)
    ctypes.windll.kernelbase.CtrlRoutine(2)
    os._exit(9)

threading.Thread(target=close, daemon=True).start()
sys.exit(main(sys.argv[2:]))
"""


@pytest.mark.usefixtures("signals")
@pytest.mark.parametrize("ending", ["Ctrl-C", "closed window"])
async def test_an_end_during_a_write_frees_the_lock(sim, environment, ending):
    windows = asyncio.Queue()

    async def interrupt():
        locks.extend(sim.locks)
        if ending == "Ctrl-C":
            process.send_signal(signal.SIGINT)
        else:
            (await windows.get()).write(b"x")
        await asyncio.sleep(0.5)

    locks = []
    sim.on("PUT", "*").call(interrupt)
    write = ["SAPWrite", "action=update", "type=PROG", "name=ZORDER_REPORT", "overwrite=true"]
    async with await asyncio.start_server(lambda _, w: windows.put_nowait(w), "127.0.0.1") as mouse:
        port = str(mouse.sockets[0].getsockname()[1])
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", IN_A_WINDOW, port, "call", *write, "source=REPORT z."),
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        output, _ = await process.communicate()
    assert (process.returncode, output.strip(), len(locks)) == (130, b"Interrupted.", 1)
    assert (sim.locks, sim.contexts, sim.sessions) == ([], [], [])


def test_a_console_is_a_terminal_and_nul_is_none():
    code = (
        "from adt_mcp._commands.prompts import is_terminal as t;"
        "print(t(open('CONIN$')), t(open('NUL')), t(open('NUL', 'w')))"
    )
    command = [sys.executable, "-c", code]
    output = subprocess.check_output(command, creationflags=subprocess.CREATE_NO_WINDOW)
    assert output.split() == [b"True", b"False", b"False"]
