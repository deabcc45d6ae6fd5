"""Fixtures and settings that the tests of all packages share."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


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
        if name.startswith(("SAP_", "ADT_MCP_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ADT_MCP_HOME", str(tmp_path / "home"))
