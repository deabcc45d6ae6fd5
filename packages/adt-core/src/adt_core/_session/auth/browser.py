"""Single sign-on in the user's own browser, whose session we then borrow."""

import asyncio
import re
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from adt_core._session import cookies
from adt_core._session.account import CredentialState
from adt_core._session.auth import base, chromium
from adt_core._session.auth.form import LogonForm
from adt_core._session.password_guard import PasswordGuard, basic
from adt_core._util.progress import report
from adt_core.config import Proof
from adt_core.config.model import SSO_MODES
from adt_core.errors import InvalidInput, LogonFailed, StorageError
from adt_core.objects.refs import ADT

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Page


class _NeedsPerson(LogonFailed):
    """The browser works, and is not logged on."""


class Browser(base.StoringStrategy):
    """Logon by browser. It tries stored cookies, the browser's profile, then a form or person."""

    async def obtain(self, stale: Proof | None, *, interactive: bool) -> CredentialState:
        mode = self._config.sso
        async with self._process_lock():
            stored = Proof(cookies=(await asyncio.to_thread(self._load)).get("cookies", {}))
            if stored.cookies and stored != stale:
                return CredentialState(stored, is_new=False)
            if mode == "visible" and (self._profile.exists() or not interactive):
                try:
                    return await self._run("headless", fills=False)
                except _NeedsPerson:
                    if not interactive:
                        raise
            return await self._run(mode, interactive=interactive)

    async def login(self, mode: str | None, on_url: base.OnUrl | None) -> CredentialState:
        mode = (mode or self._config.sso).strip().lower()
        if mode not in SSO_MODES:
            raise InvalidInput(f"The mode must be visible, headless or cdp, not {mode!r}.")
        async with self._process_lock():
            return await self._run(mode, interactive=True)

    async def forget(self) -> bool:
        async with self._process_lock():
            had_profile = self._profile.exists()
            try:
                if had_profile:
                    await asyncio.to_thread(shutil.rmtree, self._profile)
            except OSError as error:
                raise StorageError(f"{self._profile} cannot be removed: {error}") from None
            return await super().forget() or had_profile

    def rejection(self, proof: Proof) -> tuple[str, str]:
        return (
            f"the browser's cookies for client {self._config.client}",
            f"Run `{self._login_command}`. The system's URL must be the one that the browser ends"
            " up at.",
        )

    def secrets(self) -> Iterable[str]:
        return self.maskable(self._load().get("cookies", {}).values())

    @property
    def _profile(self) -> Path:
        return self._ctx.vault.state / "browser" / self._config.identity

    async def _run(
        self, mode: str, *, fills: bool = True, interactive: bool = False
    ) -> CredentialState:
        config = self._config
        if mode == "cdp":
            async with chromium.attached(config) as context:
                found = await self._accepted(context, [])
                found = found or await self._in_new_tab(context, interactive=interactive)
        else:
            form = None
            if mode == "headless":
                wanted = fills and config.password
                password = await asyncio.to_thread(config.password.reveal) if wanted else ""
                state, known = self._ctx.vault.state, self._ctx.account.rejections
                guard = PasswordGuard(config, state, known, basic(config.user, password))
                form = LogonForm(config, guard, password)
            async with chromium.launched(config, self._profile, visible=not form) as context:
                page = context.pages[0] if context.pages else await context.new_page()
                found = await self._wait(context, page, form)
        await asyncio.to_thread(self._save, cookies=found)
        return CredentialState(Proof(cookies=found))

    async def _in_new_tab(self, context: "BrowserContext", *, interactive: bool) -> dict[str, str]:
        if not interactive:
            raise _NeedsPerson(
                f"The browser is not logged on to {self._config.name}.",
                hint=f"Open {self._start} in it, or run `{self._login_command}`.",
            )
        page = await context.new_page()
        try:
            return await self._wait(context, page, None)
        finally:
            with suppress(Exception):
                await page.close()

    @property
    def _start(self) -> str:
        """The URL to open. A browser shows this resource, but would download the discovery."""
        query = {"sap-client": self._config.client, "sap-language": self._config.language}
        return f"{self._config.url}{ADT}/core/http/systeminformation?{urlencode(query)}"

    async def _wait(
        self, context: "BrowserContext", page: "Page", form: LogonForm | None
    ) -> dict[str, str]:
        """Wait until the browser is logged on, by `form` or by a person. Return its cookies."""
        name, limit = self._config.name, self._config.timeout if form else base.LOGON_TIMEOUT
        manual_hint = f"Run `{self._login_command} --mode visible`, and log on in the window."
        deadline = time.monotonic() + limit
        tried: list[dict[str, str]] = []
        report(f"Logging on to {name} in the browser")
        await chromium.visit(page, self._start, limit)
        while True:
            if page.is_closed():
                raise LogonFailed(chromium.closed(self._config), hint=manual_hint)
            if found := await self._accepted(context, tried):
                if form:
                    form.succeeded()
                return found
            if form and (obstacle := await form.advance(page)):
                raise _NeedsPerson(obstacle, hint=form.hint + manual_hint)
            if time.monotonic() > deadline:
                raise _NeedsPerson(
                    f"The logon to {name} was not finished within {limit:g} s. The browser stands"
                    f" at {re.split('[?#;]', page.url)[0]}.",
                    hint=(form.hint if form else "") + manual_hint,
                )
            await asyncio.sleep(0.1)

    async def _accepted(
        self, context: "BrowserContext", tried: list[dict[str, str]]
    ) -> dict[str, str] | None:
        """The browser's cookies, if SAP accepts them. It also keeps those of ended sessions."""
        jar = await context.cookies(f"{self._config.url}{ADT}/")
        jar.sort(key=lambda cookie: len(cookie["path"]))
        found = cookies.sendable({cookie["name"]: cookie["value"] for cookie in jar})
        if found in tried or not cookies.has_session(found) or not self._ctx.try_cookies:
            return None
        tried.append(found)
        return await self._ctx.try_cookies(found)
