"""Starts `adt-mcp` by forking an interpreter that has done the imports, which are most of a start.

The fork is a process of its own, with its own variables, folder, streams, signals and exit. What
the server imports on first use, it still imports then. This file is also the interpreter's script.
"""

import asyncio
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_AHEAD = ("adt_mcp.cli", "adt_mcp._commands.serve", "adt_core.client", "adt_core._session.network")
"""What a server needs for its first call of any kind, beside the actions."""


class Template:
    """The interpreter that is forked."""

    def __init__(self):
        self._channel, theirs = socket.socketpair()
        self._options = _interpreter_options(os.environ)
        with theirs:
            self._process = subprocess.Popen([sys.executable, "-P", __file__], stdin=theirs)

    def suits(self, env):
        return _interpreter_options(env) == self._options

    async def start(self, arguments, env, *, merges_stderr):
        """Like `create_subprocess_exec`, with pipes for stdin and stdout."""
        status, their_status = socket.socketpair()
        their_stdin, stdin = os.pipe()
        stdout, their_stdout = os.pipe()
        streams = [their_stdin, their_stdout, their_stdout if merges_stderr else 2]
        with their_status:
            socket.send_fds(self._channel, [b"."], [their_status.fileno(), *streams])
        os.close(their_stdin)
        os.close(their_stdout)

        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(limit=2**24)
        reading = asyncio.StreamReaderProtocol(reader)
        await loop.connect_read_pipe(lambda: reading, os.fdopen(stdout, "rb", 0))
        writer, _ = await loop.connect_write_pipe(asyncio.Protocol, os.fdopen(stdin, "wb", 0))
        reports, order = await asyncio.open_connection(sock=status)
        order.write(json.dumps([arguments, env, Path.cwd()], default=os.fspath).encode() + b"\n")
        return Fork(int(await reports.readline()), writer, reader, reports, order)

    def close(self):
        self._channel.close()
        self._process.wait(30)


class Fork:
    """What the tests use of `asyncio.subprocess.Process`."""

    def __init__(self, pid, stdin, stdout, reports, order):
        self.pid, self.stdin, self.stdout, self.returncode = pid, stdin, stdout, None
        self._ended = asyncio.create_task(self._watch(reports, order))

    async def _watch(self, reports, order):
        try:
            self.returncode = int(await reports.readline())
        finally:
            order.close()
            self.stdin.close()

    async def wait(self):
        await asyncio.shield(self._ended)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _interpreter_options(env):
    """The variables that take effect only when an interpreter starts."""
    return {k: v for k, v in env.items() if k.startswith(("PYTHON", "LC_", "LANG", "TZ"))}


def _import_ahead():
    gc.disable()
    for name in _AHEAD:
        importlib.import_module(name)
    from adt_mcp._dispatch.catalog import all_actions

    all_actions()
    gc.freeze()


def _await_order():
    """Serve the tests until they hang up. Only a fork returns, with the descriptors for it."""
    channel = socket.socket(fileno=os.dup(0))
    while descriptors := socket.recv_fds(channel, 1, 4)[1]:
        if not os.fork():
            channel.close()
            return descriptors
        for descriptor in descriptors:
            os.close(descriptor)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    with suppress(ChildProcessError):
        while True:
            os.wait()
    sys.exit()


def _become_server(status, *streams):
    """Fork once more: the parent reports the id and the exit code, and the child returns."""
    with socket.socket(fileno=status) as tests, tests.makefile("rw", encoding="utf-8") as line:
        arguments, env, folder = json.loads(line.readline())
        if pid := os.fork():
            try:
                for descriptor in streams:
                    os.close(descriptor)
                tests.sendall(b"%d\n" % pid)
                tests.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            finally:
                os._exit(0)
    for number, (name, mode) in enumerate([("stdin", "r"), ("stdout", "w"), ("stderr", "w")]):
        os.dup2(streams[number], number)
        os.close(streams[number])
        buffering = 1 if name == "stderr" else -1
        setattr(sys, name, os.fdopen(number, mode, buffering, encoding="utf-8", closefd=False))
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)
    sys.path.insert(0, folder)
    sys.argv[1:] = arguments


if __name__ == "__main__":
    _import_ahead()
    _become_server(*_await_order())
    runpy.run_module("adt_mcp", run_name="__main__", alter_sys=True)
