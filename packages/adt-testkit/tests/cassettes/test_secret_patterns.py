"""The same secrets are recognised by everything that masks."""

import json

import pytest

from adt_core import Request, Response
from adt_core._util.log import mask
from adt_core.ops import raw
from adt_core.ops.gcts_abapgit import Mask
from adt_core.services.admin._redaction import redact
from adt_testkit.cassettes.scrubbing import Scrubber
from adt_testkit.cassettes.tape import Exchange

SECRET = "s3cr3tvalue"
GCTS = "/sap/bc/cts_abapvcs/repository"


def in_cassette(text):
    scrubber, exchange = Scrubber(), Exchange(Request("POST", GCTS, body=text), Response(200))
    scrubber.learn(exchange)
    return scrubber.exchange(exchange).request.body.decode()


def in_raw_reply(text):
    return raw.redact(Request("GET", GCTS), text)


MESSAGES = {
    "log": lambda text: mask(None, "info", {"event": text})["event"],
    "git": Mask(),
    "report": lambda text: redact(text, []),
    "cassette": in_cassette,
}


@pytest.mark.parametrize("masked", [*MESSAGES.values(), in_raw_reply], ids=[*MESSAGES, "raw"])
@pytest.mark.parametrize(
    "name",
    [
        *("SAP_SESSIONID_A4H_001", "MYSAPSSO2", "sap-contextid"),
        *("sap-XSRF_A4H_001", "sap-password", "lockHandle"),
    ],
)
def test_what_opens_a_session(masked, name):
    assert SECRET not in masked(f"/a?{name}={SECRET}")
    assert SECRET in masked(f"/a?version={SECRET}")


@pytest.mark.parametrize("masked", MESSAGES.values(), ids=MESSAGES)
@pytest.mark.parametrize("token", [f"eyJhbGci.{SECRET}.c2ln", f"ghp_{SECRET}", f"glpat-{SECRET}"])
def test_a_token_by_its_shape(masked, token):
    assert SECRET not in masked(f"refused {token} today")


@pytest.mark.parametrize("masked", [in_cassette, in_raw_reply])
@pytest.mark.parametrize("key", ["CLIENT_VCS_AUTH_TOKEN", "CLIENT_VCS_AUTH_PWD", "VCS_SSH_KEY"])
@pytest.mark.parametrize("order", [list, reversed])
def test_a_git_credential_among_the_settings(masked, key, order):
    setting = dict(order([("key", key), ("type", "x"), ("value", SECRET)]))
    text = masked(json.dumps({"config": [setting, {"key": "VCS_TARGET_DIR", "value": "src/abap"}]}))
    assert SECRET not in text
    assert "src/abap" in text
