"""A stand-in for SAP in offline tests of ADT clients."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adt_testkit.cassettes.cassette import Cassette
    from adt_testkit.cassettes.errors import CassetteError, CassetteMiss
    from adt_testkit.logon.oauth import OAuthServer
    from adt_testkit.logon.sso import SsoPage
    from adt_testkit.logon.subaccount import Subaccount
    from adt_testkit.simulator import Simulator
    from adt_testkit.simulator.state.debugger import Instance, ProgramStep

__all__ = [
    "Cassette",
    "CassetteError",
    "CassetteMiss",
    "Instance",
    "OAuthServer",
    "ProgramStep",
    "Simulator",
    "SsoPage",
    "Subaccount",
]

# Imported on first use, so that `import adt_testkit` does not load aiohttp.
_HOMES = {
    "Cassette": "adt_testkit.cassettes.cassette",
    "CassetteError": "adt_testkit.cassettes.errors",
    "CassetteMiss": "adt_testkit.cassettes.errors",
    "Instance": "adt_testkit.simulator.state.debugger",
    "OAuthServer": "adt_testkit.logon.oauth",
    "ProgramStep": "adt_testkit.simulator.state.debugger",
    "Simulator": "adt_testkit.simulator",
    "SsoPage": "adt_testkit.logon.sso",
    "Subaccount": "adt_testkit.logon.subaccount",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
