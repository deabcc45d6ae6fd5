"""The names that a released manual shows stay where they are."""

from importlib import import_module

import pytest

import adt_core

NAMES = {
    "adt_core": "connect load_config on_progress Client SystemConfig TokenCallback Effect Decision"
    " AdtError Pool Operation Grant Credentials Proof store_secret forget_secret revocable_reads",
    "adt_core.errors": "AdtError ConfigError InvalidInput LimitExceeded Refused Declined"
    " StorageError NetworkError Unreachable TimedOut OutcomeUnknown UnexpectedReply Conflict"
    " CheckFailed TransportError SapError LogonFailed NotAuthorized NotFound NoSourceYet"
    " Unsupported AlreadyExists ObjectLocked LockLost MediaTypeRefused ShortDump",
    "adt_core.blocking": "connect wrap",
    "adt_core.config.editing": "ConfigFile Profile",
    "adt_core.config.importing": "import_config",
    "adt_core.services.audit": "AuditFilter AuditTrail",
    "adt_core.services.atc": "sarif",
    "adt_core.services.transports": "queue",
    "adt_core.services.compare": "systems transport package versions",
    "adt_core.abap.outline": "public_section",
    "adt_mcp.declare": "action arg",
    "adt_mcp.render": "change",
    "adt_mcp.tools": "WRITE SEARCH Tool",
    "adt_testkit": "Simulator Cassette OAuthServer Instance ProgramStep",
    "adt_testkit.oidc": "Issuer",
    "adt_testkit.conformance.catalog": "case",
    "adt_testkit.conformance.trial": "Trial expect",
    "adt_testkit.simulator.routing": "Call route",
    "adt_testkit.simulator.wire.errors": "not_found",
    "adt_testkit.simulator.wire.http": "Reply",
    "adt_testkit.simulator.unit_tests": "limit_risk_level",
}
SERVICES = (
    *("admin", "atc", "changes", "context", "data", "debugger", "documents", "dumps", "git"),
    *("launchpad", "lint", "logon", "navigation", "objects", "packages", "rap", "raw"),
    *("revisions", "search", "sync", "system", "traces", "transports", "unit"),
)


@pytest.mark.parametrize("module", NAMES)
def test_a_module_keeps_its_names(module):
    assert [
        name for name in NAMES[module].split() if not hasattr(import_module(module), name)
    ] == []


async def test_the_client_keeps_its_services(sap):
    assert all(type(getattr(sap, name)).__module__.startswith("adt_core.") for name in SERVICES)
    assert isinstance(sap, adt_core.Client)
