"""Recording, and the conformance suite, on a system that is logged on to without a password."""

import asyncio
import json

import aiohttp
import pytest

import adt_core
from adt_core._session.auth import btp
from adt_testkit import Cassette, CassetteError, OAuthServer, cli

WITH_TLS = pytest.mark.parametrize("sim", [{"tls": True}], indirect=True)


@pytest.fixture
async def configure(sim, monkeypatch, tmp_path):
    """Makes `sim` the configured system. A logon that needs a person is made, and then stored."""

    async def by(method):
        variables = {"URL": sim.url, "CA_FILE": sim.ca_file, "ALLOW_WRITES": "1"}
        if method == "certificate":
            files = sim.client_certificate()
            variables |= {"CLIENT_CERT": files.cert_file, "CLIENT_KEY": files.key_file}
        else:
            variables |= {
                "bearer": {"BEARER_TOKEN": sim.issue_token()},
                "cookies": {"COOKIE_FILE": sim.cookie_file(tmp_path / "cookies.txt")},
                "btp": {"BTP_SERVICE_KEY": json.dumps(oauth.service_key)},
            }[method]
        for name, value in variables.items():
            monkeypatch.setenv(f"SAP_{name}", str(value))
        async with adt_core.connect() as sap:
            await sap.logon.login(on_url=oauth.visit)
        monkeypatch.delattr(btp, "callback")  # Nobody is there to log on a second time.
        if method == "btp":
            sim.revoke_tokens()  # What follows starts with a refusal and a renewal.
        return sap.config

    async with OAuthServer(sim) as oauth:
        yield by


async def command(*words):
    """On this loop, which serves the simulator."""
    arguments = cli.parser().parse_args(words)
    return await arguments.run(arguments)


@WITH_TLS
@pytest.mark.parametrize("method", ["bearer", "cookies", "btp", "certificate"])
async def test_neither_user_nor_secret_is_stored_and_it_replays(sim, configure, tmp_path, method):
    real, path = await configure(method), tmp_path / "c.json"
    private = {sim.user, "eyJ"}
    for _ in ("record", "replay"):
        with Cassette(path, mode="once") as cassette:
            system = real if cassette.recording else cassette.system
            async with adt_core.connect(system, transport=cassette.transport(system)) as sap:
                await sap.objects.create("PROG", "ZNEW", "REPORT znew.", package="$TMP")
                private |= {session.id for session in sim.sessions}
    assert [text for text in private if text in path.read_text("utf-8")] == []
    assert cassette.unplayed == []


@WITH_TLS
@pytest.mark.parametrize("method", ["bearer", "cookies", "btp", "certificate"])
async def test_the_conformance_suite_uses_the_configured_logon(sim, configure, tmp_path, method):
    await configure(method)
    only = "--only=connection", "--only=locks"
    assert await command("conformance", "--package=$TMP", *only) == 0
    assert (sim.locks, sim.contexts) == ([], [])
    assert not (tmp_path / "home" / "state" / "journal").exists()
    async with adt_core.connect() as sap:  # A renewed token has not been lost.
        assert (await sap.logon.refresh()).user == sim.user


@WITH_TLS
async def test_the_proxy_lends_a_certificate_only_when_told_to(sim, configure, tmp_path):
    system, cassette = await configure("certificate"), Cassette(tmp_path / "c.json")
    with pytest.raises(CassetteError, match="--lend-certificate"):
        await asyncio.wait_for(command("record", str(cassette.path)), 1)
    async with cassette.serve(system, lend_certificate=True) as url, aiohttp.ClientSession() as web:
        assert (await web.get(f"{url}/sap/bc/adt/oo/classes/zcl_order")).status == 200
    assert sim.user not in cassette.path.read_text("utf-8")
