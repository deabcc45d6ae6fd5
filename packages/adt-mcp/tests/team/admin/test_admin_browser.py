"""The admin of a real `adt-mcp --http` process, in a real browser that all tests share."""

import asyncio
import json
import os
import re
import shutil
import sys
from contextlib import AsyncExitStack

import mcp
import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from adt_core.config.locating import config_file
from adt_testkit import Simulator

pytestmark = pytest.mark.asyncio(loop_scope="module")

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
MARKUP = "<img src=x onerror=alert(1)>"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser
        await browser.close()


class Admin:
    """A person at the admin, and an agent whose client cannot ask."""

    def __init__(self, page, link):
        self.page, self.link, self.url = page, link, link.partition("/login")[0]

    async def press(self, name, role="button"):
        await self.page.get_by_role(role, name=name).first.click()
        await self.page.wait_for_load_state()

    async def follow(self, name):
        await self.press(name, "link")

    async def fill(self, **fields):
        for name, value in fields.items():
            await self.page.locator(f"[name={name}]").fill(value)

    async def shows(self, text):
        await expect(self.page.locator("main")).to_contain_text(text, timeout=30_000)

    async def write(self, **arguments):
        async with mcp.Client(f"{self.url}/mcp") as client:
            result = await client.call_tool("SAPWrite", arguments)
        return not result.is_error, "\n".join(part.text for part in result.content)


@pytest_asyncio.fixture(loop_scope="module")
async def sim():
    async with Simulator() as running:
        yield running


@pytest_asyncio.fixture(loop_scope="module")
async def start(browser, sim):
    """`settings` follow the logon of DEV. The printed link is opened."""
    requests, complaints = [], []

    async def stop(process):
        process.terminate()
        await asyncio.wait_for(process.communicate(), 30)

    async def start(settings):
        config_file().parent.mkdir(parents=True, exist_ok=True)
        logon = f'url = "{sim.url}"\nuser = "{sim.user}"\npassword = "env:DEV_PASSWORD"'
        config_file().write_text(f"[systems.DEV]\n{logon}\n{settings}\n")
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "adt_mcp", "--http", "--address=0"),
            env=os.environ | {"DEV_PASSWORD": sim.password},
            stderr=asyncio.subprocess.PIPE,
        )
        stack.push_async_callback(stop, process)
        page = await browser.new_page(permissions=["clipboard-read", "clipboard-write"])
        stack.push_async_callback(page.close)
        await asyncio.wait_for(process.stderr.readuntil(b"Admin: "), 60)
        admin = Admin(page, (await process.stderr.readline()).decode().strip())
        page.on("request", lambda r: r.url.startswith(admin.url) or requests.append(r.url))
        page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
        page.on("pageerror", complaints.append)
        page.on("dialog", complaints.append)
        await page.goto(admin.link)
        return admin

    async with AsyncExitStack() as stack:
        yield start
    assert (requests, complaints) == ([], [])


async def add(admin, sim, name):
    await admin.follow("Add a system")
    await expect(admin.page.locator("#bearer_token")).to_be_hidden()
    await admin.page.get_by_role("checkbox", name=re.compile(r"^Write")).check()
    await admin.fill(name=name, url=sim.url, user=sim.user, password=sim.password)
    await admin.page.keyboard.press("Enter")
    await admin.shows(f"{name.upper()} is saved")


async def test_add_test_rename_and_remove_a_system(start, sim):
    admin = await start("")
    await add(admin, sim, "other")
    await admin.follow("Systems")
    await admin.follow("DEV")
    await admin.follow("Edit")
    await admin.fill(name="s4d")
    await admin.press("Save")
    await admin.shows("S4D is saved")
    await admin.press("Test")
    await admin.shows("Connected")
    sim.set_password(sim.user, "changed-on-sap")
    await admin.press("Test")
    await admin.shows("rejected the logon")
    sim.set_password(sim.user, sim.password)
    await admin.press("Test")
    await admin.shows("Connected")

    await admin.follow("Remove")
    await admin.shows("It is the default system")
    await admin.press("Remove S4D")
    await admin.shows("No system is the default")
    create = {"action": "create", "type": "PROG", "name": "ZX", "source": "REPORT zx."}
    assert await admin.write(**create) == (False, "Name a system. Configured: OTHER.")
    async with mcp.Client(f"{admin.url}/mcp") as client:
        listed = (await client.list_tools()).tools[0].input_schema["properties"]
    assert listed["system"]["enum"] == ["OTHER"]
    assert (await admin.write(**create, system="OTHER"))[0]


async def test_review_search_and_undo(start, sim):
    admin = await start('allow_writes = true\nreview = "always"')
    page, original = admin.page, sim.source(**ORDER)
    edits = [{"old": "A sales order", "new": MARKUP}, {"old": "five", "new": "six"}]
    change = {"action": "replace", **ORDER, "edits": edits, "activate": True}
    await page.goto(re.search(r"http\S+/reviews/\w+", (await admin.write(**change))[1])[0])
    await admin.shows("Activation: yes")
    await expect(page.locator(".diff .add").first).to_contain_text(MARKUP)
    await page.get_by_role("radio", name="Decline").nth(1).check()
    await page.keyboard.press("Enter")  # It must not save.
    await page.get_by_label("Note on item 2").fill("It is five.")
    await admin.press("Save decision")
    await admin.shows("Accepted 1 of 2")
    ok, text = await admin.write(**change)
    assert (ok, "It is five." in text) == (True, True)
    assert sim.source(**ORDER, version="active") == original.replace("A sales order", MARKUP)

    for name in ("ZPAY", "ZPAY_X"):
        assert not (await admin.write(action="create", type="PROG", name=name, package="ZSHOP"))[0]
    await admin.follow("Audit log")
    rows = page.locator("tbody tr")
    searches = [("zpay", "refused", "ZPAY"), ("zcl_order", "partly accepted", "It is five.")]
    for name, outcome, found in searches:
        await admin.fill(name=name)
        await page.get_by_label("Outcome").select_option(outcome)
        await admin.press("Filter")
        await expect(rows.first).to_contain_text(found)
        await expect(rows.filter(has_text="ZPAY_X")).to_have_count(0)

    await admin.follow("Changes")
    await admin.follow("CLAS ZCL_ORDER")
    await admin.press("Undo…")
    await expect(page.locator(".diff .del")).to_contain_text(MARKUP)
    await admin.press("Undo on DEV")
    await admin.shows("Updated CLAS ZCL_ORDER")
    assert sim.source(**ORDER) == original


async def test_a_narrow_window_and_logging_out(start, browser):
    admin = await start("")
    await admin.page.set_viewport_size({"width": 360, "height": 700})
    for name in ("Systems", "Reviews", "Changes", "Audit log", "Connect"):
        await admin.follow(name)
        await admin.shows(name)
        assert await admin.page.evaluate("document.documentElement.scrollWidth") <= 360, name
    await admin.press("Copy")
    copied = json.loads(await admin.page.evaluate("navigator.clipboard.readText()"))
    assert copied["mcpServers"]["adt"]["url"] == f"{admin.url}/mcp"

    await admin.press("Log out")
    await admin.shows("this command opens the admin")
    async with await browser.new_page() as other:
        await other.goto(admin.link)
        await expect(other.locator("main")).to_contain_text("This link is used up")
