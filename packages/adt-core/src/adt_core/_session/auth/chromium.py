"""Starting, or attaching to, Chrome, Edge or Chromium through Playwright."""

import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from adt_core._session.auth.callback import plain_environment
from adt_core._util import disk
from adt_core._util.programs import find_program
from adt_core._util.tasks import uninterrupted
from adt_core.config import SystemConfig
from adt_core.config.values import variable
from adt_core.errors import ConfigError, LogonFailed, StorageError, Unreachable
from adt_core.policy import setting

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Page, Playwright

_PROGRAMS = {
    "chrome": ("google-chrome", "google-chrome-stable"),
    "msedge": ("microsoft-edge", "microsoft-edge-stable"),
    "chromium": ("chromium", "chromium-browser"),
}
_QUIET = ("--disable-background-networking", "--disable-component-update", "--disable-sync")
_CHOOSE = "Set ADT_MCP_BROWSER (browser in the configuration file) to chrome, msedge or a path."


def closed(config: SystemConfig) -> str:
    return f"The browser was closed before the logon to {config.name} was finished."


@asynccontextmanager
async def launched(
    config: SystemConfig, profile: Path, *, visible: bool
) -> AsyncIterator["BrowserContext"]:
    """A browser on a profile of our own, which keeps the identity provider's session."""
    try:
        for folder in (profile.parent, profile):
            disk.private_folder(folder)
    except OSError as error:
        raise StorageError(f"The browser's profile cannot be made: {error}") from None
    async with _playwright(config) as playwright:
        context = await _launch(playwright, config, profile, visible=visible)
        try:
            yield context
        finally:
            with suppress(Exception):
                await uninterrupted(context.close())


@asynccontextmanager
async def attached(config: SystemConfig) -> AsyncIterator["BrowserContext"]:
    """The user's running browser. At the end only our connection is dropped."""
    url = config.cdp_url or variable("ADT_MCP_CDP") or "http://127.0.0.1:9222"
    async with _playwright(config) as playwright:
        from playwright.async_api import Error

        try:
            browser = await playwright.chromium.connect_over_cdp(url, timeout=config.timeout * 1000)
        except Error:
            place = re.sub(r"^\w+://(?:[^/]*@)?|[/?].*", "", url)
            raise LogonFailed(
                f"No browser answers for remote debugging at {place}.",
                hint="Start Chrome or Edge with --remote-debugging-port=9222 and a --user-data-dir"
                " of its own, or set ADT_MCP_CDP (cdp_url in the configuration file).",
            ) from None
        yield browser.contexts[0]


async def visit(page: "Page", url: str, limit: float) -> None:
    """Open a URL. Only network errors are raised: a logon can end in an error page or download."""
    from playwright.async_api import Error

    try:
        await page.goto(url, wait_until="commit", timeout=limit * 1000)
    except Error as error:
        code = re.search(r"net::(ERR_\w+)", error.message)
        if not code or re.search("ABORTED|HTTP_RESPONSE_CODE|AUTH_CREDENTIALS", code[1]):
            return
        hint = (
            "The browser does not read ca_file: add the company's CA to the operating system."
            if "CERT" in code[1]
            else "Check the URL, the VPN and the proxy settings."
        )
        raise Unreachable(
            f"The browser cannot open {urlsplit(url).netloc} or its logon page: {code[1]}.",
            hint=hint,
        ) from None


@asynccontextmanager
async def _playwright(config: SystemConfig) -> AsyncIterator["Playwright"]:
    try:
        from playwright.async_api import Error, async_playwright
    except ImportError:
        raise ConfigError(
            f"{setting('sso')} needs Playwright, which is not installed.",
            hint="Add the package playwright, as the extra `browser` does: docs/installation.md.",
        ) from None
    playwright = await async_playwright().start()
    try:
        yield playwright
    except Error as error:  # Never chained: its call log holds what was typed.
        if "has been closed" in error.message:
            raise LogonFailed(closed(config), hint=f"Run `adt-mcp login {config.name}`.") from None
        raise LogonFailed(f"The browser failed: {_first_line(error.message)}") from None
    finally:
        await uninterrupted(playwright.stop())


async def _launch(
    playwright: "Playwright", config: SystemConfig, profile: Path, *, visible: bool
) -> "BrowserContext":
    from playwright.async_api import Error

    chosen = (config.browser or variable("ADT_MCP_BROWSER")).strip()
    for name in [chosen] if chosen else _PROGRAMS:
        if not (program := _program(name)):
            continue
        try:
            return await playwright.chromium.launch_persistent_context(
                profile,
                headless=not visible,
                no_viewport=visible,
                accept_downloads=False,
                ignore_https_errors=config.insecure,
                handle_sigint=False,
                env={**plain_environment()},
                timeout=max(config.timeout, 30) * 1000,
                **program | _network(config),
            )
        except Error as error:
            if re.search(r"is not found|doesn't exist", _first_line(error.message)):
                continue
            if visible and re.search(r"X ?server|\$DISPLAY", error.message, re.IGNORECASE):
                raise LogonFailed(
                    "There is no display on which to show the browser.",
                    hint="Log on from a desktop, or use the mode headless or cdp.",
                ) from None
            raise LogonFailed(
                f"The browser {name} does not start: {_first_line(error.message)}",
                hint=f"A company policy may forbid remote control of it. {_CHOOSE}",
            ) from None
    raise ConfigError(f"{chosen or 'Chrome, Edge or Chromium'} is not installed.", hint=_CHOOSE)


def _program(name: str) -> dict[str, Any]:
    known = "msedge" if name.lower() == "edge" else name.lower()
    names = _PROGRAMS.get(known, (os.path.expanduser(name),))  # noqa: PTH111
    if path := next(filter(None, map(find_program, names)), None):
        return {"executable_path": path}
    return {"channel": known} if known in _PROGRAMS else {}


def _network(config: SystemConfig) -> dict[str, Any]:
    if not config.proxy:
        return {"args": [*_QUIET, *(["--no-proxy-server"] if config.proxy == "" else [])]}
    url = urlsplit(config.proxy)
    proxy = {"server": f"{url.scheme}://{url.netloc.rpartition('@')[2]}"}
    if url.username:
        proxy |= {"username": unquote(url.username), "password": unquote(url.password or "")}
    return {"args": _QUIET, "proxy": proxy}


def _first_line(message: str) -> str:
    return re.sub(r"\?\S+", "", message.partition("\n")[0])[:200]
