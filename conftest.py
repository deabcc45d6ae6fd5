"""Fixtures and settings that the tests of all packages share."""

import asyncio
import gc
import json
import os
import re
import signal
import subprocess
import sys
import textwrap
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

import adt_core
from adt_testkit import Simulator

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
# No test touches a real keyring, nor does a process that it starts.
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
# A shell's `&` makes a run ignore Ctrl+C, and the processes that it starts would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keep the garbage collector off the modules and tests, which live as long as the run."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(10_000)  # As in `adt-mcp`.
        gc.enable()


@pytest.fixture(scope="session")
def captures():
    """The folder of bodies that real SAP systems sent."""
    folder = os.environ.get("ADT_CAPTURES")
    if not folder:
        pytest.skip("ADT_CAPTURES does not name the folder of recorded SAP replies")
    return Path(folder)


@pytest.fixture(autouse=True)
def _private_environment(monkeypatch, tmp_path):
    """Keep every test away from the developer's systems, proxies and stored state."""
    for name in list(os.environ):
        if name.startswith(("SAP_", "ADT_MCP_", "ARC1_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ADT_MCP_HOME", str(tmp_path / "home"))


def pytest_configure(config):
    config.addinivalue_line("markers", "wine_lacks(what): skip the test under Wine")


def pytest_runtest_setup(item):
    if (mark := item.get_closest_marker("wine_lacks")) and sys.platform == "win32":
        import ctypes

        if hasattr(ctypes.windll.ntdll, "wine_get_version"):
            pytest.skip(f"Wine lacks {mark.args[0]}")


@pytest.fixture(autouse=sys.platform == "win32")
def _links_or_skip(monkeypatch):
    """Skip a test at its first symbolic link, where none can be made."""
    make = Path.symlink_to

    def symlink_to(link, *target, **options):
        with suppress(OSError):
            make(link, *target, **options)
        if not (link.is_symlink() or link.name.endswith("current")):  # pytest does without its own.
            pytest.skip("Wine has no symbolic links, and Windows wants a privilege for them")

    monkeypatch.setattr(Path, "symlink_to", symlink_to)


PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""


@pytest.fixture
def signals(monkeypatch):
    """Windows has no signals. There a process gets its own console, and `send_signal` is Ctrl-C."""

    def press_ctrl_c(process, _number):
        subprocess.run([sys.executable, "-c", PRESS_CTRL_C, str(process.pid)], check=True)  # noqa: S603

    if sys.platform == "win32":
        start = partial(asyncio.create_subprocess_exec, creationflags=subprocess.CREATE_NO_WINDOW)
        monkeypatch.setattr(asyncio, "create_subprocess_exec", start)
        monkeypatch.setattr(asyncio.subprocess.Process, "send_signal", press_ctrl_c)


@pytest.fixture(scope="session")
def is_private():
    """Tells whether other users are kept from a file or folder, by its mode or its ACL."""

    def by_acl(path):
        import win32security as security

        acl = security.GetFileSecurity(str(path), security.DACL_SECURITY_INFORMATION)
        acl = acl.GetSecurityDescriptorDacl()
        allowed = {str(acl.GetAce(index)[2]) for index in range(acl.GetAceCount())}
        everyone_and_users = {"PySID:S-1-1-0", "PySID:S-1-5-11", "PySID:S-1-5-32-545"}
        return not allowed & everyone_and_users

    return by_acl if sys.platform == "win32" else lambda path: not path.stat().st_mode & 0o077


@pytest.fixture
async def sim(request):
    """A simulated system with the sample application. Parametrize it indirectly with options."""
    async with Simulator(**getattr(request, "param", {})) as simulator:
        yield simulator


@pytest.fixture
async def connect(sim):
    """Makes clients of `sim`. By default they may do everything."""
    async with AsyncExitStack() as stack:

        def make(policy=None, **options):
            config = adt_core.SystemConfig(
                **{"url": sim.url, "user": sim.user, "password": sim.password} | options,
                policy=policy or adt_core.Policy.permissive(),
            )
            client = adt_core.connect(config)
            stack.push_async_callback(client.close)
            return client

        yield make


@pytest.fixture
def sap(connect):
    return connect()


@pytest.fixture
def as_chats(monkeypatch):
    """Each call of the test comes from an unknown chat, as on a server."""
    monkeypatch.setattr("adt_core._context.readers.current", lambda: os.urandom(8).hex())


@pytest.fixture
def audit_lines(tmp_path):
    """Reads the audit log of this test, without the lines that announce a request."""
    path = tmp_path / "home" / "state" / "audit.jsonl"

    def read():
        lines = map(json.loads, path.read_text("utf-8").splitlines())
        return [line for line in lines if line.get("event") != "sending"]

    return read


@pytest.fixture(scope="session")
def examples():
    """The Python blocks of the manual, in order, by the name of each page that has any."""
    root = Path(__file__).parent
    fenced = re.compile(r"^ *(`{3,}|~{3,}) *py.*\n((?s:.*?))^ *\1", re.MULTILINE | re.IGNORECASE)
    pages = [*root.glob("*.md"), *root.glob("docs/**/*.md")]
    found = {page.name: fenced.findall(page.read_text("utf-8")) for page in pages}
    return {
        name: [textwrap.dedent(code) for _, code in blocks]
        for name, blocks in found.items()
        if blocks
    }
