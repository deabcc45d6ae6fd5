"""Fixtures, markers and options for pytest. It loads in every run, so it imports late."""

from __future__ import annotations

import hashlib
import re
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import pytest

if TYPE_CHECKING:
    from pathlib import Path

    from adt_core import Client, SystemConfig
    from adt_testkit import Cassette, Simulator

_T = TypeVar("_T")

_SIMULATOR = "simulator"
_CASSETTE: pytest.StashKey[Cassette] = pytest.StashKey()
_PASSED: pytest.StashKey[bool] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("adt", "ADT cassettes")
    group.addoption(
        "--adt-record",
        choices=("none", "once", "all"),
        default="none",
        help="record no cassette (the default), the missing ones, or all",
    )
    group.addoption(
        "--adt-system",
        metavar="NAME",
        help=f"the configured system to record from, or `{_SIMULATOR}`",
    )


def pytest_configure(config: pytest.Config) -> None:
    for line in (
        "adt_cassette(path=None, *, shipped, secrets, keep, ignore_query): replay or record.",
        "adt_simulator(**options): the options of the simulated system.",
    ):
        config.addinivalue_line("markers", line)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    """Fail a test whose code swallowed a miss."""
    cassette = item.stash.get(_CASSETTE, None)
    try:
        yield
    except Exception as error:
        if cassette and cassette.misses and error not in cassette.misses:
            error.add_note(f"Before this: {cassette.misses[0]}")
        raise
    if cassette and cassette.misses:
        pytest.fail(str(cassette.misses[0]), pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.when == "call":
        item.stash[_PASSED] = report.passed
    return report


def _async_fixture(function: Callable[..., AsyncIterator[Any]]) -> Any:
    try:
        import pytest_asyncio
    except ImportError:

        def unavailable() -> None:
            message = f"{function.__name__} needs pytest-asyncio: pip install pytest-asyncio"
            pytest.fail(message, pytrace=False)

        return pytest.fixture(unavailable, name=function.__name__)
    return pytest_asyncio.fixture(function)


@_async_fixture
async def adt_simulator(request: pytest.FixtureRequest) -> AsyncIterator[Simulator]:
    """A running simulated system of this test's own. The `adt_simulator` marker sets it up."""
    from adt_testkit import Simulator

    marker = request.node.get_closest_marker("adt_simulator") or pytest.mark.adt_simulator.mark
    async with Simulator(*marker.args, **marker.kwargs) as simulator:
        yield simulator


@pytest.fixture
def adt_cassette(request: pytest.FixtureRequest) -> Iterator[Cassette | None]:
    """The cassette of a test with the `adt_cassette` marker. Only a passed test saves it."""
    marker = request.node.get_closest_marker("adt_cassette")
    if marker is None:
        yield None
        return
    cassette = _or_fail(lambda: _open(request, *marker.args, **marker.kwargs))
    request.node.stash[_CASSETTE] = cassette.__enter__()
    yield cassette
    if request.node.stash.get(_PASSED, default=False):
        cassette.__exit__(None)


@pytest.fixture
def adt_system(request: pytest.FixtureRequest, adt_cassette: Cassette | None) -> SystemConfig:
    """The simulator; for a test with a cassette, the system to record, or a stand-in for it."""
    import adt_core

    name = request.config.getoption("--adt-system")
    if adt_cassette and not adt_cassette.recording:
        return adt_cassette.system
    if adt_cassette and name != _SIMULATOR:
        return _or_fail(lambda: adt_core.load_config().system(name))
    from adt_testkit.simulated import system_of

    return system_of(request.getfixturevalue("adt_simulator"))


@_async_fixture
async def adt_client(
    adt_system: SystemConfig,
    adt_cassette: Cassette | None,
    tmp_path_factory: pytest.TempPathFactory,
) -> AsyncIterator[Client]:
    """A client for `adt_system`, with a journal, an audit log and a cache of its own."""
    import attrs

    import adt_core

    folder = tmp_path_factory.mktemp("adt")
    storage = adt_core.Storage(
        journal_path=folder / "journal", audit_path=folder / "audit.jsonl", cache=folder / "cache"
    )
    if not adt_system.uses_sso:  # Else the user's own state holds what `adt-mcp login` stored.
        storage = attrs.evolve(storage, state=folder / "state")
    transport = adt_cassette.transport(adt_system) if adt_cassette else None
    async with adt_core.connect(adt_system, storage=storage, transport=transport) as client:
        yield client


def _open(
    request: pytest.FixtureRequest,
    path: str | Path | None = None,
    *,
    shipped: str | None = None,
    **options: Any,
) -> Cassette:
    from adt_testkit import Cassette, CassetteError

    if shipped:
        if path:
            raise CassetteError("adt_cassette takes a path or `shipped`, not both.")
        return Cassette(Cassette.shipped(shipped).path, "none", **options)
    if request.config.getoption("--adt-system") == _SIMULATOR:
        from adt_testkit.simulated import ORIGIN

        options.setdefault("origin", ORIGIN)
    file = request.path.parent / (path or f"cassettes/{request.path.stem}/{_name(request)}.json")
    return Cassette(file, request.config.getoption("--adt-record"), **options)


def _name(request: pytest.FixtureRequest) -> str:
    """A file name that is valid, and differs from every other test's, on any file system."""
    nodes = request.node.listchain()
    name = ".".join(n.name for n in nodes if isinstance(n, pytest.Class | pytest.Item))
    if re.fullmatch(r"[\w.]{1,100}", name, re.ASCII):
        return name
    readable = re.sub(r"[^\w.]+", "-", name, flags=re.ASCII)[:80].rstrip("-")
    return f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _or_fail(make: Callable[[], _T]) -> _T:
    """Show the message alone: the traceback would be the plugin's."""
    from adt_core import AdtError

    try:
        return make()
    except AdtError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
