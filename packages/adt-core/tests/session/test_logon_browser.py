"""Single sign-on in a real Chromium, which can reach nothing but loopback."""

import asyncio
import os
import shutil
import sys
from urllib.parse import urlsplit

import aiohttp
import pytest

import adt_core
from adt_core import SystemConfig, errors
from adt_core._session.auth import form
from adt_testkit import SsoPage

OFFLINE = (
    "--disable-background-networking --disable-component-update --no-first-run --no-sandbox"
    " --password-store=basic --no-proxy-server --headless"
    " '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost'"
)


@pytest.fixture
def chromium(tmp_path, monkeypatch):
    """It never shows a window, and notes in `starts` whether it was asked for one."""
    names = ("chromium", "chromium-browser", "google-chrome")
    found = next(filter(None, map(shutil.which, names)), None)
    if sys.platform == "win32" or not (found or os.environ.get("CI")):
        pytest.skip("needs Chromium on the PATH, and a POSIX shell")
    assert found, "CI needs Chromium"
    script = tmp_path / "browser"
    script.write_text(
        '#!/bin/sh\ncase "$*" in *--headless*) mode=headless;; *) mode=visible;; esac\n'
        f'echo $mode >> "{tmp_path}/starts"\nexec "{found}" {OFFLINE} "$@"\n'
    )
    script.chmod(0o700)
    monkeypatch.setenv("ADT_MCP_BROWSER", str(script))
    monkeypatch.setattr(form, "_SETTLES_IN", 0.3)
    return script


@pytest.fixture
async def sso(sim):
    async with SsoPage(sim) as page:
        yield page


def starts(chromium):
    return chromium.with_name("starts").read_text().split()


async def test_headless_fills_two_steps_once_and_then_uses_what_it_stored(
    connect, sim, sso, chromium
):
    sso.two_step = True
    options = {"sso": "headless", "user": sso.email, "password": sso.password}
    sap = connect(**options)
    await asyncio.gather(*(sap.admin.ping() for _ in range(5)))
    await sap.objects.replace_method("ZCL_ORDER", "total", "    result = 42.", overwrite=True)
    assert sap.logon.status().user == "DEVELOPER"
    await sap.close()
    later = connect(**options)
    await later.admin.ping()
    assert (starts(chromium), len(sim.sessions), sim.locks) == (["headless"], 1, [])
    sim.expire_sessions()
    await later.admin.ping()
    assert (starts(chromium), sso.passwords_sent) == (["headless"] * 2, 1)
    assert not any("idp=" in r.headers.get("cookie", "") for r in sim.requests)
    assert await later.logon.forget()
    assert not [*chromium.parent.rglob("secrets/*.json"), *chromium.parent.rglob("Cookies")]


async def test_a_wrong_password_is_typed_once_and_a_second_factor_is_named(connect, sso, chromium):
    sap = connect(sso="headless", user=sso.email, password=adt_core.store_secret("P", "s3cr3t"))
    with pytest.raises(errors.LogonFailed, match="rejected the password") as caught:
        await sap.admin.ping()
    assert "s3cr3t" not in str(caught.value)
    other = connect(sso="headless", user=sso.email, password="keyring:P")
    for attempt in (sap.admin.ping, other.admin.ping):
        with pytest.raises(errors.LogonFailed, match="not sent again"):
            await attempt()
    assert (sso.failed_logons, len(starts(chromium))) == (1, 2)
    adt_core.store_secret("P", sso.password)
    sso.then = "second_factor"
    with pytest.raises(errors.LogonFailed, match=r"(?s)second factor.*--mode visible"):
        await sap.logon.refresh()
    assert (sso.passwords_sent, sso.failed_logons) == (2, 1)


async def test_for_a_remote_caller_only_login_opens_a_window(sim, sso, chromium):
    config = SystemConfig(url=sim.url, sso="visible")
    async with adt_core.connect(config, caller="anna") as sap:
        with pytest.raises(errors.LogonFailed, match=r"(?s)waits for a person.*adt-mcp login"):
            await sap.admin.ping()
        assert starts(chromium) == ["headless"]
        sim.on("GET", "*/systeminformation").status(
            200, "", {"Set-Cookie": "{}={}; path=/".format(*sim.browser_cookies().popitem())}
        )
        assert (await sap.logon.login()).user == "DEVELOPER"
        assert starts(chromium) == ["headless", "visible"]


async def test_cdp_borrows_from_the_users_browser_and_leaves_it_as_it_was(
    connect, sim, sso, chromium, tmp_path
):
    arguments = ("--remote-debugging-port=0", f"--user-data-dir={tmp_path / 'own'}", "about:blank")
    browser = await asyncio.create_subprocess_exec(
        chromium, *arguments, stderr=asyncio.subprocess.PIPE
    )
    try:
        async for line in browser.stderr:
            if b"ws://" in line:
                break
        cdp = f"http://{urlsplit(line.split()[-1].decode()).netloc}"
        sap = connect(user="", password="", sso="cdp", cdp_url=cdp)
        with pytest.raises(errors.LogonFailed, match="The browser is not logged on"):
            await sap.logon.refresh()
        assert not sim.requests
        sim.on("GET", "*/systeminformation").status(
            200, "", {"Set-Cookie": "{}={}; path=/".format(*sim.browser_cookies().popitem())}
        )
        await sap.admin.ping()
        await sap.close()
        async with aiohttp.ClientSession() as http, http.get(f"{cdp}/json") as reply:
            tabs = [tab["url"] for tab in await reply.json() if tab["type"] == "page"]
        assert (tabs, browser.returncode, len(sim.sessions)) == (["about:blank"], None, 1)
    finally:
        browser.terminate()
        await browser.communicate()


@pytest.mark.parametrize(
    ("origin", "refusal"),
    [
        ("https://idp.example", ""),
        ("http://sap.example:8000", ""),
        ("http://idp.example", "is not encrypted, so nothing was typed"),
    ],
)
def test_the_password_is_not_typed_into_a_foreign_page_in_the_clear(origin, refusal):
    config = SystemConfig(url="http://sap.example:8000", sso="headless", user="ME", password="x")
    assert form.LogonForm(config, None, "x")._refusal(origin) == refusal  # noqa: SLF001


@pytest.mark.wine_lacks("what Playwright's driver needs to start")
async def test_a_missing_browser_or_extra_is_named(connect, monkeypatch):
    sap = connect(sso="headless", browser="/no/such/browser")
    with pytest.raises(errors.ConfigError, match=r"(?s)is not installed.*ADT_MCP_BROWSER"):
        await sap.logon.login()
    monkeypatch.setitem(sys.modules, "playwright.async_api", None)
    with pytest.raises(errors.ConfigError, match="extra `browser`"):
        await sap.logon.login("cdp")
