"""The bundle for Claude Desktop never sends a password that its form may have changed."""

import json
import re
import runpy
from pathlib import Path

import pytest

from adt_core import errors

BUNDLE = Path(__file__).parents[4] / "scripts" / "mcpb"
PLACE = "${user_config.password}"


def arriving(typed):
    """What JavaScript's `replace` makes of the manifest's value, and the bundle of that."""
    manifest = json.loads((BUNDLE / "manifest.json").read_bytes())
    head, tail = manifest["server"]["mcp_config"]["env"]["SAP_PASSWORD"].split(PLACE)
    meaning = {"$$": "$", "$&": PLACE, "$`": head, "$'": tail}
    value = head + re.sub(r"\$[$&`']", lambda found: meaning[found[0]], typed) + tail
    return runpy.run_path(str(BUNDLE / "server.py"))["typed_password"](value)


@pytest.mark.parametrize("typed", ["Pa$$word", "a$&b", "a$`b", "a$'b", "$`", "$'", "a$"])
def test_a_password_with_a_dollar_is_not_sent(typed):
    with pytest.raises(errors.ConfigError, match="in place of each"):
        arriving(typed)


@pytest.mark.parametrize("password", ["", "[plain]", "Pa$$word", "$[a$&]$"])
def test_any_password_can_be_typed(password):
    assert arriving(password.replace("$", "{dollar}")) == password
