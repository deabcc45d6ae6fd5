import asyncio
import html
import json
import re
import sys
import time
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

import httpx2
import pytest

from adt_core import load_config
from adt_core.config import LOGON_KEYS
from adt_core.config.editing import ConfigFile
from adt_core.config.locating import config_file
from adt_core.errors import ConfigError
from adt_mcp._dispatch.settings import Settings
from adt_mcp._team.admin import diffs, site, system_form
from adt_mcp._team.admin.running import running_servers
from adt_mcp._team.hub import Hub
from adt_mcp._team.port import serving
from adt_mcp._team.settings import Address
from adt_testkit import OAuthServer

KEY = "an-api-key-of-ann-0123"
ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
EDITS = [{"old": "A sales order", "new": "An order"}, {"old": "five", "new": "six"}]
REPLACE = {"action": "replace", **ORDER, "edits": EDITS}
MARKUP = "<img src=x onerror=alert(1)>"


def hidden(page, name):
    return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', page.text)[1])


def text_of(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page.text))


class Admin:
    def __init__(self, hub, link, http):
        self.hub, self.link, self.http, self.get = hub, link, http, http.get

    async def log_on(self):
        self.csrf = hidden(await self.get(self.link), "csrf")

    async def post(self, path, **form):
        return await self.http.post(path, data={"csrf": self.csrf} | form)

    async def edit(self, **form):
        entry = ConfigFile(self.hub.file).entries()["DEV"]
        shown = system_form.filled(entry.settings) | {"revision": entry.revision}
        return await self.post("/systems/DEV/edit", **shown | form)

    async def newest_change(self):
        return html.unescape(re.search(r'"(/changes/[^"]+)"', (await self.get("/changes")).text)[1])

    async def undo(self, path, **form):
        return await self.post(path, confirmed=hidden(await self.post(path), "confirmed"), **form)


@pytest.fixture
async def start(sim, monkeypatch):
    """Serves in this process. `settings` follow the logon of DEV; with None there is no file."""
    monkeypatch.setenv("DEV_PASSWORD", sim.password)
    monkeypatch.setenv("ANN_KEY", KEY)
    async with AsyncExitStack() as stack:

        async def start(settings="allow_writes = true", *, log_on=True, mcp=True):
            if settings is not None:
                config_file().parent.mkdir(exist_ok=True)
                config_file().write_text(
                    f'# Mine\n[systems.DEV]\nurl = "{sim.url}"\nuser = "{sim.user}"\n'
                    f'password = "env:DEV_PASSWORD"\n{settings}\n'
                )
            hub = Hub(partial(load_config, may_be_empty=True), config_file(), Settings())
            link, stop = asyncio.Future(), asyncio.Event()

            async def serve():  # The block must end in the task that began it.
                async with serving(hub, Address(port=0), mcp=mcp) as given:
                    link.set_result(given)
                    await stop.wait()

            task = asyncio.create_task(serve())
            given = await next(asyncio.as_completed([link, task]))
            stack.push_async_callback(asyncio.wait_for, task, 30)
            stack.callback(stop.set)
            http = httpx2.AsyncClient(base_url=hub.url, follow_redirects=True)
            admin = Admin(hub, given, await stack.enter_async_context(http))
            if log_on:
                await admin.log_on()
            return admin

        yield start


ANN = '[callers.ann]\napi_key = "env:ANN_KEY"\nprofile = "admin"'


async def test_no_page_opens_without_the_token_and_no_form_without_csrf(start, sim):
    admin = await start(ANN, log_on=False)
    before = config_file().read_text()
    pages = [(method, re.sub(r"\{.*?\}", "DEV", path)) for method, path, _ in site._PAGES]  # noqa: SLF001
    for method, path in pages:
        page = await admin.http.request(method, path, headers={"Authorization": f"Bearer {KEY}"})
        assert "this command opens the admin" in page.text, path
    for wrong in (KEY, "é", f"{int(time.time()) + 60}.00.00"):
        assert (await admin.http.post("/login", data={"token": wrong})).status_code == 403
    token = admin.link.rpartition("=")[2]
    as_key = await admin.http.post("/mcp", headers={"Authorization": f"Bearer {token}"})
    assert as_key.status_code == 401

    await admin.log_on()
    assert (await admin.http.post("/mcp")).status_code == 401
    for path in [path for method, path in pages if method == "POST"] + ["/logout"]:
        for csrf in ("", "wrong"):
            assert (await admin.post(path, csrf=csrf)).status_code == 403, path
    assert (config_file().read_text(), sim.requests) == (before, [])

    cookies = dict(admin.http.cookies)
    await admin.post("/logout")
    admin.http.cookies.update(cookies)
    assert (await admin.get("/")).url.path == "/login"


async def test_logon_cookie_and_headers(start):
    admin = await start(log_on=False)
    await admin.get("/reviews/abc?x=1")
    page = await admin.get(admin.link)
    assert (page.url.raw_path, page.status_code) == (b"/reviews/abc?x=1", 404)
    cookie = page.history[0].headers.get_list("set-cookie")[0]
    assert re.match(rf"adt_admin_{page.url.port}=.*HttpOnly.*SameSite=lax", cookie)
    for target in ("//example.com", "/\\example.com", "https://example.com"):
        moved = await admin.get("/login", params={"next": target}, follow_redirects=False)
        assert moved.headers["location"] == "/"
    big = await admin.http.post("/login", data={"token": "x" * 1024 * 1024})
    for reply in (page, big, await admin.get("/static/admin.css"), await admin.get("/nothing")):
        assert "default-src 'none'" in reply.headers["content-security-policy"]
        assert "frame-ancestors 'none'" in reply.headers["content-security-policy"]
        assert reply.headers["cache-control"] == "no-store"
    assert big.status_code == 413


async def test_a_chosen_token_is_not_printed_and_a_ticket_works_once(start, monkeypatch):
    for token, cause in (("short", "at least 16"), (KEY, "also an API key")):
        monkeypatch.setenv("ADT_MCP_ADMIN_TOKEN", token)
        with pytest.raises(ConfigError, match=cause):
            await start(ANN)
    monkeypatch.setenv("ADT_MCP_ADMIN_TOKEN", token := "the-admins-own-token")
    admin = await start()
    assert token not in admin.link
    with monkeypatch.context() as earlier:
        earlier.setattr(time, "time", lambda now=time.time(): now - 301)  # noqa: B008
        expired = running_servers()[0].link()
    admin.http.cookies.clear()
    assert [(await admin.get(link)).status_code for link in (admin.link, expired)] == [403, 403]
    assert (await admin.get("/login", params={"token": token})).status_code == 403
    assert token not in (running_servers()[0].token)
    assert (await admin.http.post("/login", data={"token": token})).url.path == "/"

    restarted = await start(log_on=False)
    assert (await restarted.get(admin.link.removeprefix(admin.hub.url))).status_code == 403


async def test_no_tool_reads_the_token(start, tmp_path, monkeypatch, is_private):
    monkeypatch.setenv("SAP_FILE_ROOTS", tmp_path.anchor)
    admin = await start()
    (note,) = (tmp_path / "home" / "state" / "admin").glob("*.json")
    assert is_private(note)
    for path in (note, *[Path("/proc/self/environ")] * (sys.platform == "linux")):
        arguments = {"action": "update", **ORDER, "sourceFile": str(path), "dryRun": True}
        assert "toolkit's own files" in (await admin.hub.app().call("SAPWrite", arguments)).text


async def test_from_no_file_to_a_system_and_back(start, sim):
    admin = await start(None)
    assert "No system is in use yet" in (await admin.get("/")).text
    form = system_form.filled({}) | {"name": "dev", "user": sim.user, "password": "wrong-one"}
    faulty = await admin.post("/systems/new", **form | {"url": f"me:pw@{MARKUP}"})
    assert (faulty.status_code, config_file().exists()) == (422, False)
    assert ("URL must be like" in faulty.text, hidden(faulty, "name")) == (True, "dev")
    assert not re.search("wrong-one|me:pw|<img src=x", faulty.text)

    await admin.post("/systems/new", **form | {"url": sim.url})
    for _ in range(6):
        assert "rejected the logon" in (await admin.post("/systems/DEV/test")).text
    assert sim.failed_logons == 2  # Many systems lock a user at 3.
    await admin.edit(password=sim.password, allow_writes="on")
    assert "Connected" in (await admin.post("/systems/DEV/test")).text
    assert (await admin.hub.app().call("SAPWrite", REPLACE)).ok
    pages = [await admin.get(p) for p in ("/", "/systems/DEV", "/systems/DEV/edit", "/connect")]
    assert not any(f'"{sim.password}"' in page.text for page in pages)
    assert f'"{sim.password}"' not in config_file().read_text()

    revision = hidden(await admin.get("/systems/DEV/remove"), "revision")
    assert "DEV is removed" in (await admin.post("/systems/DEV/remove", revision=revision)).text
    reply = await admin.hub.app().call("SAPRead", ORDER)
    assert "No SAP system is configured" in reply.text


async def test_editing(start, sim):
    admin = await start('read_only = "yes"  # for now\nlock_idle = 60\nproxy = ""')
    before = config_file().read_text()
    assert ((await admin.edit()).status_code, config_file().read_text()) == (200, before)
    moved = {"url": "http://127.0.0.1:1"}
    assert "enter password again" in (await admin.edit(**moved)).text
    assert "the secret itself" in (await admin.edit(**moved, password="env:DEV_PASSWORD")).text
    assert "enter the token" in (await admin.edit(method="bearer", password="unused")).text
    assert "must be a number" in (await admin.edit(timeout="1,5")).text
    stale = await admin.edit(revision="older", client="222")
    assert (stale.status_code, 'value="222"' in stale.text) == (409, True)
    assert config_file().read_text() == before

    await admin.edit(read_only="", allowed_packages="", method="bearer", bearer_token="t0ken")
    system = admin.hub.config.system()
    assert (system.logon_method, system.lock_idle) == ("bearer", 60)
    assert system.policy.allowed_packages == ()
    assert "read_only = false  # for now" in config_file().read_text()


async def test_lists_and_missing_entries(start, sim):
    admin = await start()
    await admin.edit(allowed_packages="$TMP Z*;Y*, /NS/*")
    assert admin.hub.config.system().policy.allowed_packages == ("$TMP", "Z*", "Y*", "/NS/*")
    form = system_form.filled({}) | {"name": "QAS", "url": sim.url, "user": "ME"}
    text = text_of(await admin.post("/systems/new", **form))
    assert ("Enter the password." in text, "keyring" in text) == (True, False)


@pytest.mark.parametrize(
    "limit", ["read_only = true", 'deny_actions = ["SAPWrite.create"]', 'allowed_packages = ["Y*"]']
)
async def test_the_refusals_of_one_object_are_found(start, limit):
    admin = await start(f"allow_writes = true\n{limit}")
    for name in ("ZPAY", "ZPAY_X"):
        create = {"action": "create", "type": "PROG", "name": name}
        assert not (await admin.hub.app().call("SAPWrite", create)).ok
    page = await admin.get("/audit?name=zpay&outcome=refused")
    assert (page.text.count(">refused</span>"), "ZPAY_X" in page.text) == (1, False)


async def test_a_decision_is_logged_though_the_agent_never_returns(start):
    admin = await start('allow_writes = true\nreview = "always"')
    path = re.search(r"/reviews/\w+", (await admin.hub.app().call("SAPWrite", REPLACE)).text)[0]
    await admin.post(path, note_2="Keep five")
    text = text_of(await admin.get("/audit?name=zcl_order&outcome=declined"))
    assert ("Note: Keep five" in text, "a person, in the web admin" in text) == (True, True)


async def test_a_logon_by_browser_waits_in_the_background(start, sim, tmp_path):
    async def anew():
        await asyncio.sleep(0.1)
        return await admin.get("/systems/BTP")

    def logon_link(page):
        return html.unescape(re.search(r'href="(http[^"]+)"', page.text)[1])

    admin = await start(None)
    async with OAuthServer(sim) as oauth:
        key = {"method": "btp", "btp_service_key": json.dumps(oauth.service_key)}
        await admin.post("/systems/new", name="BTP", **system_form.filled({}) | key)
        waiting = await admin.post("/systems/BTP/login")
        assert "Not tested" in (await admin.post("/systems/BTP/cancel")).text
        page = await admin.post("/systems/BTP/login")
        while "Open the logon page" not in page.text:
            assert "Waiting for your logon" in page.text
            page = await anew()
        assert await oauth.visit(logon_link(page)) == 200
        while "Cancel" in page.text:
            page = await anew()
        assert ("Connected" in page.text, sim.user in page.text) == (True, True)
        shown = [waiting, page, await admin.get("/systems/BTP/edit")]
        assert not any(oauth.client_secret in text_of(each) + each.text for each in shown)

    stored = tmp_path / "home" / "state" / "secrets"
    assert len(list(stored.glob("*.json"))) == 2
    await admin.post("/systems/BTP/remove", revision=hidden(shown[-1], "revision"))
    assert list(stored.glob("*.json")) == []


async def test_variables_cannot_be_edited(start, sim, monkeypatch):
    for name, value in {"URL": sim.url, "USER": "ME", "PASSWORD": "hunter2"}.items():
        monkeypatch.setenv(f"SAP_{name}", value)
    admin = await start(None, mcp=False)
    for page in (await admin.get("/"), await admin.post("/systems/new", name="X")):
        assert "comes from the SAP_* variables" in page.text
    snippet = text_of(await admin.get("/connect"))
    assert (f'"SAP_URL": "{sim.url}"' in snippet, "hunter2" in snippet) == (True, False)


async def test_markup_shows_as_text(start):
    admin = await start('allow_writes = true\nreview = "always"')
    source = f"REPORT zx.\n* {MARKUP}\n* </textarea></td> {{{{ 7 * 7 }}}} \u202e"
    create = {"action": "create", "type": "PROG", "name": "ZX", "source": source}
    call = partial(admin.hub.app().call, "SAPWrite", create | {"description": MARKUP})
    path = re.search(r"/reviews/\w+", (await call()).text)[0]
    await admin.post(path, item_1="accept", note_1=f"</textarea>{MARKUP}")
    pages = [await admin.get(path)]
    assert (await call()).ok
    change = await admin.newest_change()
    pages += [await admin.get(change), await admin.post(change), await admin.get("/changes")]
    pages += [
        await admin.get("/audit", params={"system": MARKUP, "text": f'">{MARKUP}'}),
        await admin.get(f"/systems/{MARKUP}"),
    ]
    for page in pages:
        assert MARKUP.lower() in text_of(page).lower()
        assert "<img src=x" not in page.text.lower()
    assert "{{ 7 * 7 }} <U+202E>" in text_of(pages[0])


async def test_declining_all(start, sim):
    admin = await start('allow_writes = true\nreview = "always"')
    path = re.search(r"/reviews/\w+", (await admin.hub.app().call("SAPWrite", REPLACE)).text)[0]
    await admin.post(path, item_1="accept", note_2="Keep five", decline_all="1")
    reply = await admin.hub.app().call("SAPWrite", REPLACE)
    assert (reply.ok, "Keep five" in reply.text, sim.is_active(**ORDER)) == (False, True, True)


async def test_undoing_for_a_caller_whom_only_the_audit_log_knows(start, sim, audit_lines):
    original = sim.source(**ORDER)
    assert (await (await start()).hub.app("oidc:bob/é").call("SAPWrite", REPLACE)).ok
    admin = await start('allow_writes = true\nreview = "always"')
    change = await admin.newest_change()
    seal = hidden(await admin.post(change), "confirmed")
    later = partial(re.sub, "any discount", "rebates")
    sim.as_user(sim.user).edit("CLAS", "ZCL_ORDER", later, activate=False)
    assert "This is the new plan" in (await admin.post(change, confirmed=seal)).text
    assert "six" in sim.source(**ORDER)

    assert "undone" in (await admin.undo(change, activate="on")).text
    assert (sim.source(**ORDER, version="active"), sim.locks) == (later(original), [])
    put = [line for line in audit_lines() if line.get("method") == "PUT"][-1]
    assert (put["tool"], put["caller"]) == ("admin.undo", "oidc:bob/é")
    assert "admin.undo" in (await admin.get("/audit?text=put&outcome=ok")).text
    assert "nothing left to undo" in (await admin.post(change)).text


@pytest.mark.parametrize("was_active", [False, True])
async def test_a_deleted_object_comes_back_active_only_if_it_was(start, was_active):
    admin = await start('allow_writes = true\nreview = "never"')
    report = {"type": "PROG", "name": "ZNEW"}
    create = {"action": "create", "source": "REPORT znew.", "activate": was_active}
    for arguments in (create, {"action": "delete"}):
        assert (await admin.hub.app().call("SAPWrite", report | arguments)).ok
    page = await admin.post(await admin.newest_change())
    assert ('name="activate" checked' in page.text) == was_active


async def test_an_undo_of_running_code_activates_or_offers_to(start, sim):
    admin, original = await start(), sim.source(**ORDER)
    assert (await admin.hub.app().call("SAPWrite", REPLACE | {"activate": True})).ok
    change = await admin.newest_change()
    assert 'name="activate" checked' in (await admin.post(change)).text
    assert "STILL RUNS" in (await admin.undo(change)).text
    assert "Only a draft. Activate" in (await admin.get("/changes")).text
    assert "Activate CLAS ZCL_ORDER" in (await admin.get(change)).text
    await admin.post(change, activate_undo="1")
    assert sim.source(**ORDER, version="active") == original
    assert "Only a draft" not in (await admin.get("/changes")).text


@pytest.mark.parametrize("at_once", [True, False])
async def test_an_undo_that_costs_table_data_is_activated_once_that_is_shown(start, sim, at_once):
    admin, table = await start(), {"type": "TABL", "name": "ZORDERS"}
    edits = [{"old": "abap.dats;", "new": "abap.dats;\n  remark : abap.char(9);"}]
    added = {"action": "replace", **table, "edits": edits, "activate": True}
    assert (await admin.hub.app().call("SAPWrite", added)).ok
    change = await admin.newest_change()
    assert "column REMARK is removed" in (await admin.post(change)).text
    await admin.undo(change, **({"activate": "on"} if at_once else {}))
    if not at_once:
        asking = await admin.post(change, activate_undo="1", confirmed="stale")
        assert "column REMARK is removed" in asking.text
        assert "remark" in sim.source(**table, version="active")
        await admin.post(change, activate_undo="1", confirmed=hidden(asking, "confirmed"))
    assert "remark" not in sim.source(**table, version="active")


async def test_the_filter_takes_a_type_and_a_conflict_names_the_colleague(start, sim):
    admin = await start()
    assert (await admin.hub.app().call("SAPWrite", REPLACE)).ok
    for asked, shown in {
        " clas  zcl_order": "+2",
        "PROG ZCL_ORDER": "None fits",
        "NOPE ZCL_ORDER": "Unknown object type",
    }.items():
        assert shown in text_of(await admin.get("/changes", params={"name": asked}))
    sim.as_user("ANNA").edit("CLAS", "ZCL_ORDER", lambda text: text.replace("six", "ten"))
    assert "last changed by ANNA" in (await admin.post(await admin.newest_change())).text


async def test_undoing_a_batch(start, sim):
    admin = await start()
    objects = [{"type": "PROG", "name": n, "source": f"REPORT {n}."} for n in ("ZA", "ZB")]
    assert (
        await admin.hub.app().call("SAPWrite", {"action": "batch_create", "objects": objects})
    ).ok
    page = await admin.undo(await admin.newest_change())
    assert ("Deleted PROG ZA" in page.text, "SAPWrite" in page.text) == (True, False)
    assert not any(sim.exists("PROG", name) for name in ("ZA", "ZB"))


async def test_a_change_set_is_one_entry_with_one_diff_and_one_undo(start, sim):
    admin, before = await start(), sim.source("CLAS", "ZCL_ORDER")
    new = {"action": "create", "type": "PROG", "name": "ZNEW", "source": "REPORT znew."}
    later = REPLACE | {"edits": [{"old": "six", "new": "seven"}]}
    for each in (REPLACE, new, later):
        await admin.hub.app().call("SAPWrite", each | {"changeSet": "job/1", "activate": True})
    listed = await admin.get("/changes")
    assert listed.text.count('href="/changes/') == 1
    assert re.search(r"(?s)Change set job/1CLAS ZCL_ORDER, PROG ZNEW.*\+3 .2", text_of(listed))
    diff = text_of(await admin.get(path := await admin.newest_change()))
    assert ("seven percent" in diff, "six percent" in diff) == (True, False)
    one = re.search(r'"(/changes/[^"]+)"', (await admin.get("/changes?name=ZNEW")).text)[1]
    assert "part of the change set job/1" in (await admin.get(html.unescape(one))).text
    await admin.undo(path, activate="on")
    assert (sim.source("CLAS", "ZCL_ORDER", "active"), sim.exists("PROG", "ZNEW")) == (
        before,
        False,
    )


async def test_the_agent_does_not_overwrite_an_undo(start, sim):
    admin = await start()
    call = admin.hub.app().call
    (await call("SAPRead", ORDER)).delivered()
    (await call("SAPWrite", REPLACE)).delivered()
    believed = sim.source(**ORDER)
    await admin.undo(await admin.newest_change())
    source = believed.replace("any discount", "rebates")
    refusal = await call("SAPWrite", {"action": "update", **ORDER, "source": source})
    assert (refusal.ok, "taken back" in refusal.text) == (False, True)
    assert "five" in sim.source(**ORDER)


def test_diff_rows():
    diff = (
        "--- before\n+++ after\n@@ -9,2 +9,2 @@\n a\n--- x = 1.\n+-- x = 22.\n@@ -20,0 +21 @@\n+@@"
    )
    assert [(r.kind, r.old, r.new, r.head, r.marked, r.tail) for r in diffs.rows(diff)] == [
        ("same", 9, 9, "a", "", ""),
        ("del", 10, None, "-- x = ", "1", "."),
        ("add", None, 10, "-- x = ", "22", "."),
        ("gap", None, None, "", "", ""),
        ("add", None, 21, "@@", "", ""),
    ]


@pytest.mark.parametrize(
    ("method", "key", "text"),
    [
        ("cookies", "cookie_file", "MYSAPSSO2=s3cret/x; a=b"),
        ("btp", "btp_service_key_file", '{ "clientsecret": "s3cret"}'),
        ("certificate", "client_key", "-----BEGIN PRIVATE KEY----- s3cret"),
    ],
)
async def test_a_secret_in_place_of_its_file_is_neither_saved_nor_shown(start, method, key, text):
    page = await (await start()).edit(method=method, **{key: text})
    assert "not its contents" in page.text
    assert "s3cret" not in page.text + config_file().read_text()


async def test_kerberos_and_a_destination_can_be_chosen_and_left(start):
    def logon():
        settings = ConfigFile(admin.hub.file).entries()["DEV"].settings
        return {key: value for key, value in settings.items() if key in LOGON_KEYS}

    admin = await start()
    await admin.edit(method="kerberos", user="", kerberos_spn="HTTP/dev")
    await admin.edit(language="DE")
    assert logon() == {"kerberos": True, "kerberos_spn": "HTTP/dev"}
    await admin.edit(method="destination", url="", btp_destination="DEV")
    assert logon() == {"btp_destination": "DEV"}
    assert admin.hub.config.system("DEV").url == "destination://DEV"
    page = await admin.edit(pp_enabled="on")
    assert "SAP_XSUAA_AUTH" in page.text


async def test_a_system_of_sap_logon_fills_the_form_for_reading_only(start, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("SAPLOGON_LSXML_FILE", str(file := tmp_path / "landscape.xml"))
    file.write_text(
        f'<Landscape><Services><Service type="SAPGUI" name="{html.escape(MARKUP)}" systemid="QAS"'
        ' server="qas.invalid:3201"/></Services></Landscape>'
    )
    admin = await start(None)
    assert 'href="/systems/known"' in (await admin.get("/")).text
    page = await admin.get("/systems/known")
    assert (MARKUP in page.text, MARKUP in text_of(page)) == (False, True)
    form = await admin.get(re.search(r'"(/systems/new\?known=\w+)"', page.text)[1])
    assert re.search(r'name="url"[^>]* value="https://qas.invalid:44301"', form.text)
    for part in ('name="read_only" checked', "is a guess", "required> I have checked the URL"):
        assert part in form.text
    assert (await admin.get("/systems/new?known=https://other.invalid")).status_code == 404
    assert not config_file().exists()
