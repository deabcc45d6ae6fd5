"""What is imported on first use is all there, and is what its type says."""

import subprocess
import sys
from functools import cached_property

import pytest

import adt_core
from adt_core import Client, Effect, SystemConfig
from adt_core._context.base import Service


@pytest.mark.parametrize("name", adt_core.__all__)
def test_each_public_name_is_found_and_listed(name):
    assert getattr(adt_core, name) is not None
    assert name in dir(adt_core)


@pytest.mark.parametrize("name", ["nothing", "no.thing", ""])
def test_an_unknown_name_is_an_attribute_error(name):
    assert not hasattr(adt_core, name)
    assert not hasattr(adt_core.services, name)


async def test_each_view_makes_its_own_services_once(tmp_path):
    config = SystemConfig(url="http://127.0.0.1:9", user="U", password="P")
    declared = {
        name: member.func.__annotations__["return"]
        for name, member in vars(Client).items()
        if isinstance(member, cached_property)
    }
    assert {"objects", "debugger", "packages"} <= set(declared)
    async with adt_core.connect(config, storage=adt_core.Storage(state=tmp_path)) as sap:
        for name, declaration in declared.items():
            service = getattr(sap, name)
            assert isinstance(service, Service)
            assert declaration == type(service).__name__
            assert getattr(sap, name) is service
            assert getattr(sap.limited_to(Effect.READ), name) is not service


def test_importing_the_package_alone_reaches_its_modules():
    program = """
import sys, adt_core
assert not [name for name in sys.modules if name.startswith("adt_core.services")]
print(adt_core.blocking.wrap, adt_core.services.compare.package, adt_core.abap.merge.hunks)
print(adt_core.ops.source.read_text, adt_core._session.session.Session)
"""
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
