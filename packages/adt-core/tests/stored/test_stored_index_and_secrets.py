"""The usage index and the secrets of format version 1, as commit 7a1a35c wrote them.

The index is an SQL dump. The token is that of a simulator, and the other secrets are made up.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import keyring
import pytest

from adt_core import SystemConfig
from adt_core._session.account import Account
from adt_core._session.auth import btp, strategy_for
from adt_core._session.auth.base import StrategyContext
from adt_core.config.folders import home
from adt_core.config.secret import Secret
from adt_core.config.vault import Vault
from adt_core.services.context._store import Store

STORED = Path(__file__).parent / "index_and_secrets_v1"
URL = "http://127.0.0.1:33803"
"""Of the system that they were stored for. Nothing is sent there."""


@pytest.fixture
def index(sap):
    folder = home("cache") / sap.config.identity
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "usages-1.sqlite")) as db:
        db.executescript((STORED / "usages-1.sql").read_text("utf-8"))


@pytest.fixture
def secret_files():
    shutil.copytree(STORED / "secrets", home("state") / "secrets")


async def stored_proof(config):
    ticket = await strategy_for(StrategyContext(config, Vault(), Account())).obtain(
        None, interactive=False
    )
    assert not ticket.is_new
    return ticket.proof


def test_a_system_keeps_the_name_of_its_folders():
    assert SystemConfig(url=URL, user="DEVELOPER", password="x").identity == "b9c9f5a3059efa87"


@pytest.mark.usefixtures("index")
async def test_the_index_answers_with_every_edge(sim, sap):
    sim.add("FUGR", "ZOLD_GROUP")
    sim.add("FUNC", "Z_OLD_MODULE", group="ZOLD_GROUP")
    found = {}
    for name, kind in [("ZIF_OLD", "INTF"), ("ZCL_OLD", "CLAS"), ("Z_OLD_MODULE", "FUNC")]:
        usages = await sap.context.usages(kind, name)
        found[name] = [(x.type, x.name, x.package, x.relation.value) for x in usages.users]
    report = ("PROG", "ZOLD_REPORT", "ZOLD_SUB")
    assert found == {
        "ZIF_OLD": [("CLAS", "ZCL_OLD", "ZOLD", "IMPLEMENTS"), (*report, "USES")],
        "ZCL_OLD": [(*report, "USES")],
        "Z_OLD_MODULE": [(*report, "CALLS")],
    }
    state = usages.index
    assert (state.packages, state.objects, state.edges) == (("ZOLD", "ZOLD_SUB"), 3, 4)


@pytest.mark.usefixtures("index")
async def test_the_index_keeps_what_a_refresh_needs(sap):
    store = Store(home("cache") / sap.config.identity)
    assert store.parents() == {"ZOLD": None, "ZOLD_SUB": "ZOLD"}
    assert store.etags(["ZOLD_SUB"]) == {("PROG", "ZOLD_REPORT"): {"main": "2026123113161500163"}}
    assert store.coverage().checked == pytest.approx(1798722976.96, abs=0.01)


@pytest.mark.usefixtures("secret_files")
def test_a_password_in_a_file():
    assert Secret("keyring:DEV").reveal() == 'made-up größe "password"'


def test_a_short_and_a_split_value_in_the_keyring(monkeypatch):
    entries = json.loads((STORED / "keyring.json").read_text("utf-8"))
    monkeypatch.setattr(keyring, "get_password", lambda app, name: entries[app].get(name))
    assert Secret("keyring:QAS").reveal() == "made-up password"
    assert Secret("keyring:LONG").reveal() == "".join(f"{n:03}," for n in range(160))


@pytest.mark.usefixtures("secret_files")
async def test_the_cookies_of_a_browser_logon():
    who = {"user": "anna@example.com", "password": "x"}
    proof = await stored_proof(SystemConfig(url="https://dev.example.com", sso="headless", **who))
    assert proof.cookies == {"SAP_SESSIONID_DEV_100": "made-up-session-cookie"}


@pytest.mark.usefixtures("secret_files")
async def test_the_tokens_of_a_btp_logon(monkeypatch):
    monkeypatch.setattr(btp, "time", SimpleNamespace(time=lambda: 1798722977))
    uaa = {"url": "http://localhost:34083", "clientid": "sb-abap!b1|abap!b2", "clientsecret": "x"}
    config = SystemConfig(btp_service_key=json.dumps({"url": URL, "uaa": uaa}))
    proof = await stored_proof(config)
    assert proof.authorization.endswith(".oB5spZ3YMY8EmZ7wQxYQRKYYLpMfINYAMUdV2ssHsNs")
    assert proof.expires_at == 1798726577.4414527
    strategy = strategy_for(StrategyContext(config, Vault(), Account()))
    assert "9648ac46935de5912ea445c36fa2eb97-r" in strategy.secrets()
