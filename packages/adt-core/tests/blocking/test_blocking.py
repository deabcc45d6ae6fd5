"""The client without await. The simulator runs on the loop's thread, so the tests may block."""

import asyncio
import contextvars
import inspect
import os
import pydoc
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import pytest

import adt_core
from adt_core import Decision, Effect, Policy, Pool, SystemConfig, blocking
from adt_core._context.base import Service
from adt_core.errors import Declined, InvalidInput, NotFound, Refused
from adt_core.services.compare import _service
from adt_testkit import Simulator

ORDER = ("CLAS", "ZCL_ORDER")
TOTAL = ("ZCL_ORDER", "total", "    result = 2.")


@pytest.fixture
def sim():
    with blocking.wrap(Simulator()) as simulator:
        yield simulator


def config(sim, **options):
    logon = {"url": sim.url, "user": sim.user, "password": sim.password}
    return SystemConfig(**logon, policy=Policy.permissive(), **options)


@pytest.fixture
def sap(sim):
    with blocking.connect(config(sim, review="always")) as client:
        yield client


@pytest.fixture
def writer(sim):
    with blocking.connect(config(sim)) as client:
        yield client


@pytest.fixture
def variables(sim, monkeypatch):
    values = {"URL": sim.url, "USER": sim.user, "PASSWORD": sim.password, "ALLOW_WRITES": "1"}
    for name, value in values.items():
        monkeypatch.setenv(f"SAP_{name}", value)


def logoffs(sim):
    return sum(request.path.endswith("/logoff") for request in sim.requests)


def test_results_and_errors_are_the_clients_own(sap, sim):
    source = sap.objects.read(*ORDER)
    assert type(source) is adt_core.Source
    assert source.text == sim.source(*ORDER)
    with pytest.raises(NotFound):
        sap.objects.read("PROG", "ZNOPE")
    with pytest.raises(TypeError, match="name"):
        sap.objects.read("PROG")
    with pytest.raises(AttributeError, match="'Objects' object has no attribute 'reed'"):
        sap.objects.reed  # noqa: B018


def test_every_method_shows_through(sap, sim):
    original = adt_core.connect(config(sim))
    assert inspect.signature(blocking.connect) == inspect.signature(adt_core.connect)
    services = [n for n in dir(original) if isinstance(getattr(original, n), Service)]
    assert len(services) >= 24
    for proxy, real in [
        (sap, original),
        *((getattr(sap, n), getattr(original, n)) for n in services),
    ]:
        assert dir(proxy) == [name for name in dir(real) if not name.startswith("_")]
        assert proxy.__doc__ == real.__doc__
        for name in (name for name in dir(proxy) if inspect.ismethod(getattr(real, name))):
            ours, theirs = getattr(proxy, name), getattr(real, name)
            assert not inspect.iscoroutinefunction(ours)
            assert ours.__doc__ == theirs.__doc__
            assert inspect.signature(ours) == inspect.signature(theirs)
    assert "replace_method(self, " in pydoc.render_doc(sap.objects, renderer=pydoc.plaintext)


def test_views_block_and_keep_their_limits(writer):
    reader = writer.limited_to(Effect.READ)
    assert reader.objects.read(*ORDER).text
    with pytest.raises(Refused):
        reader.objects.replace_method(*TOTAL, overwrite=True)


def test_two_clients_meet_in_one_call_and_share_a_pool(sim):
    pool = blocking.wrap(Pool())
    with (
        blocking.wrap(Simulator()) as other,
        blocking.connect(config(sim, name="A"), pool=pool) as a,
        blocking.connect(config(other, name="B"), pool=pool) as b,
    ):
        assert blocking.wrap(_service.systems)(a, b, "ZCL_ORDER").is_same
    pool.close()


def test_threads_share_a_client(sap, sim):
    with ThreadPoolExecutor(4) as threads:
        texts = set(threads.map(lambda _: sap.objects.read(*ORDER).text, range(8)))
    assert texts == {sim.source(*ORDER)}


def test_callbacks_run_on_the_calling_thread_and_may_use_the_client(sap, sim):
    seen = []

    def note(_):
        seen.append((threading.current_thread(), bool(sap.objects.peek(*ORDER).text)))

    def reviewer(proposal):
        note(proposal)
        return Decision([1])

    with adt_core.on_progress(note):
        assert (
            sap.reviewed_by(reviewer)
            .objects.replace_method(*TOTAL, activate=True, overwrite=True)
            .ok
        )
    assert len(seen) > 1
    assert set(seen) == {(threading.current_thread(), True)}


def test_an_async_reviewer_works_too(sap):
    async def decline(_):
        await asyncio.sleep(0)
        return Decision()

    for reviewer in (decline, lambda proposal: decline(proposal)):  # noqa: PLW0108
        with pytest.raises(Declined):
            sap.reviewed_by(reviewer=reviewer).objects.replace_method(*TOTAL, overwrite=True)


def test_an_edit_that_uses_the_client_fails_where_it_would_hang(writer, sim):
    before = sim.source(*ORDER)
    with pytest.raises(InvalidInput, match="waiting for this function"):
        writer.objects.edit(*ORDER, lambda _: writer.objects.read(*ORDER).text)
    assert (sim.source(*ORDER), sim.locks) == (before, [])
    writer.objects.edit(*ORDER, lambda old: f"* {threading.current_thread().name}\n{old}")
    assert sim.source(*ORDER).startswith(f"* {threading.current_thread().name}\n")


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit, ZeroDivisionError])
@pytest.mark.parametrize("place", ["reviewer", "edit", "listener"])
def test_a_callback_that_raises_leaves_nothing(sap, writer, sim, place, error):
    def fail(_):
        raise error

    calls = {
        "reviewer": lambda: sap.reviewed_by(fail).objects.replace_method(*TOTAL, overwrite=True),
        "edit": lambda: writer.objects.edit(*ORDER, fail),
        "listener": adt_core.on_progress(fail)(
            lambda: writer.objects.replace_method(*TOTAL, activate=True, overwrite=True)
        ),
    }
    with pytest.raises(error):
        calls[place]()
    assert sim.locks == []
    assert writer.objects.replace_method("ZCL_ORDER", "total", "    result = 3.", overwrite=True).ok


def test_ctrl_c_cancels_the_call_and_unlocks_before_it_is_raised(writer, sim):
    held = []

    async def interrupt():
        held.extend(sim._proxy_target.locks)  # noqa: SLF001
        signal.raise_signal(signal.SIGINT)
        await asyncio.sleep(0.5)

    sim.on("PUT", "*/source/main").call(interrupt)
    with pytest.raises(KeyboardInterrupt):
        writer.objects.replace_method(*TOTAL, activate=True, overwrite=True)
    assert held
    assert sim.locks == []
    assert "result = 2." not in sim.source(*ORDER, version="active")
    assert writer.objects.read(*ORDER).text


def test_the_debugger_is_a_context_manager(writer, sim):
    source = sim.source(*ORDER)
    with writer.debugger as debugger:
        debugger.set_breakpoint(*ORDER, line=source[: source.index("result =")].count("\n") + 1)
        assert len(debugger.breakpoints) == 1
    assert writer.debugger.breakpoints == []


class Shelf:
    """Has each async shape that a service could return."""

    label = contextvars.ContextVar("label", default="none")

    def __init__(self):
        self.events = []

    async def children(self):
        return {"all": [Shelf()]}

    async def count(self):
        token = self.label.set("counting")
        try:
            for number in range(3):
                await asyncio.sleep(0)
                yield number
        finally:
            self.label.reset(token)
            self.events.append("closed")

    def __aiter__(self):
        return self.count()

    @asynccontextmanager
    async def opened(self):
        token = self.label.set("open")
        try:
            yield Shelf()
        except KeyError:
            self.events.append("swallowed")
        self.label.reset(token)

    async def read_label(self):
        return self.label.get()


def test_iterators_context_managers_and_nested_results():
    shelf = blocking.wrap(Shelf())
    assert list(shelf) == list(shelf.children()["all"][0].count()) == [0, 1, 2]
    for _ in shelf.count():
        break
    with shelf.opened() as inner:
        assert next(inner.count()) == 0
        raise KeyError
    assert shelf.events == ["closed", "closed", "swallowed"]


def test_the_callers_context_variables_apply():
    def labelled():
        Shelf.label.set("mine")
        return blocking.wrap(Shelf()).read_label()

    assert contextvars.copy_context().run(labelled) == "mine"


SCRIPT = """
import atexit, os, sys, adt_core
sap = adt_core.blocking.connect()
sap.objects.lock("CLAS", "ZCL_ORDER")
if hasattr(os, "fork"):
    if not (child := os.fork()):
        try:
            sap.objects.read("CLAS", "ZCL_ORDER")
        except adt_core.AdtError as error:
            print(error.message)
        sys.exit()
    os.waitpid(child, 0)
# Like a logoff that must resolve a host name, the journal needs a worker thread.
atexit.register(sap.objects.replace_method, "ZCL_ORDER", "total", "    result = 2.", overwrite=True)
sys.exit(3)
"""


@pytest.mark.usefixtures("variables")
def test_an_exit_without_close_logs_off(sim):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", SCRIPT]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert (done.returncode, done.stderr) == (3, "")
    assert ("parent process" in done.stdout) == hasattr(os, "fork")
    assert "result = 2." in sim.source(*ORDER)
    assert (sim.locks, sim.sessions) == ([], [])
