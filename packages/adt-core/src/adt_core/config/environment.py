"""Which variables hold secrets, and so are kept from the programs that we start."""

import os

_OURS = ("SAP_", "ADT_MCP_", "ARC1_", "VCAP_")
_named: set[str] = set()
"""The variables that a configuration has named. None is removed, since its secret stays set."""


def note_references(value: object) -> None:
    """Remember each `env:NAME` in a text, or at any depth of a table."""
    if isinstance(value, str) and value.startswith("env:"):
        _named.add(value.removeprefix("env:").upper())
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            note_references(item)


def without_secrets() -> dict[str, str]:
    """The environment without our own variables, and those that a configuration has named."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(_OURS) and name.upper() not in _named
    }
