"""The admin of the real `adt-mcp` process in a real browser, and its commands."""

import json
import os
import re
import shutil

import pytest
from playwright.async_api import async_playwright, expect

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
MARKUP = "<img src=x onerror=alert(1)>"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture
def environment():
    return dict(os.environ)


@pytest.fixture
async def page():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield await browser.new_page(permissions=["clipboard-read", "clipboard-write"])
        await browser.close()


async def press(page, name, role="button"):
    await page.get_by_role(role, name=name).first.click()


async def shows(page, text):
    await expect(page.locator("main")).to_contain_text(text, timeout=30_000)


async def add_and_test(page, sim):
    await press(page, "Add a system", "link")
    for label, value in {"Name": "dev", "URL": sim.url, "User": sim.user}.items():
        await page.get_by_role("textbox", name=label, exact=True).fill(value)
    await expect(page.locator("#bearer_token")).to_be_hidden()
    await page.get_by_role("checkbox", name=re.compile(r"^Write")).check()
    await page.get_by_label("Review", exact=True).select_option("always")
    await page.locator("#password").fill(sim.password)
    await page.keyboard.press("Enter")
    await shows(page, "DEV is saved")
    await press(page, "Test")
    await shows(page, "Connected")


async def browse_in_a_narrow_window(page):
    await page.set_viewport_size({"width": 360, "height": 700})
    for name in ("Systems", "Changes", "Audit log", "Connect"):
        await press(page, name, "link")
        await shows(page, name)
        await page.wait_for_load_state()
        assert await page.evaluate("document.documentElement.scrollWidth") <= 360, name
    await press(page, "Copy")
    copied = json.loads(await page.evaluate("navigator.clipboard.readText()"))
    assert "--admin" in copied["mcpServers"]["adt"]["args"]


async def test_add_test_review_and_undo(page, sim, start_server, run_command, audit_lines):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on(
        "console", lambda said: said.type in {"warning", "error"} and complaints.append(said.text)
    )
    page.on("pageerror", complaints.append)
    page.on("dialog", complaints.append)

    server = await start_server("--admin", "--address", "0")  # Its client cannot elicit.
    link = (await run_command("admin", "--print"))[1].strip()
    await page.goto(link)
    await add_and_test(page, sim)

    original = sim.source(**ORDER)
    edits = [{"old": "A sales order", "new": MARKUP}, {"old": "five", "new": "six"}]
    asked = await server.call("SAPWrite", action="replace", **ORDER, edits=edits)
    assert (asked.ok, sim.source(**ORDER), "token=" in asked.text) == (False, original, False)
    await press(page, "Log out")
    await page.goto(re.search(r"http\S+/reviews/\w+", asked.text)[0])
    await shows(page, "Or enter the admin token")
    await page.goto((await run_command("admin", "--print"))[1].strip())
    await expect(page.locator(".diff .add").first).to_contain_text(MARKUP)
    await page.get_by_role("radio", name="Decline").nth(1).check()
    await page.get_by_label("Note on item 2").fill("It is five.")
    await press(page, "Save decision")
    await shows(page, "Accepted 1 of 2")
    done = await server.call("SAPWrite", action="replace", **ORDER, edits=edits)
    assert (done.ok, "It is five." in done.text) == (True, True)
    assert sim.source(**ORDER) == original.replace("A sales order", MARKUP)

    await press(page, "Changes", "link")
    await press(page, "CLAS ZCL_ORDER", "link")
    await press(page, "Undo…")
    await expect(page.locator(".diff .del")).to_contain_text(MARKUP)
    await press(page, "Undo on DEV")
    await shows(page, "Updated CLAS ZCL_ORDER")
    assert (sim.source(**ORDER), audit_lines()[-1]["tool"]) == (original, "admin.undo")

    await browse_in_a_narrow_window(page)
    origin = link.partition("login")[0]
    assert ([url for url in requests if not url.startswith(origin)], complaints) == ([], [])
    server.process.kill()
    await server.process.wait()
    code, output = await run_command("admin", "--print")
    assert (code, "No server with a web admin is running" in output) == (2, True)


async def test_import_config_command(run_command, sim, tmp_path):
    system = {"host": sim.url, "client": sim.client, "user": sim.user, "password": sim.password}
    (source := tmp_path / "config.json").write_text(
        json.dumps({"systems": {"dev": system, "x": 1}})
    )
    code, output = await run_command("import-config", str(source))
    assert (code, "DEV: added" in output, "X: NOT taken over" in output) == (1, True, True)
    assert (await run_command("call", "SAPRead", "type=CLAS", "name=ZCL_ORDER"))[0] == 0
