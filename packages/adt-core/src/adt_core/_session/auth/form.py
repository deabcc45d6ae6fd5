"""Filling in an identity provider's logon form. The password is submitted once at most."""

import re
import time
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from adt_core._session.password_guard import PasswordGuard
from adt_core.config import SystemConfig, is_secure_url

if TYPE_CHECKING:
    from playwright.async_api import ElementHandle, Page

# Two-step forms keep a password field off the screen, for password managers.
_USABLE = ":visible:enabled:not([readonly]):not([aria-hidden=true]):not([tabindex='-1'])"
_PASSWORDS = f"input[type=password]{_USABLE}"
_TEXTS = f"input:is([type=text],[type=email],[type=tel],[type=number],:not([type])){_USABLE}"
_ASKS_FOR_USER = re.compile(r"user|login|mail|identifier|account|alias", re.IGNORECASE)
_SETTLES_IN = 1.0
"""For how many seconds an obstacle must last to count. Pages within a redirect are briefer."""


class LogonForm:
    """Fills in a logon form. Without a password, it only reports that there is one."""

    def __init__(self, config: SystemConfig, guard: PasswordGuard, password: str) -> None:
        self._config, self._guard, self._password = config, guard, password
        self._has_named = self._has_submitted = False
        self._is_admitted: bool | None = None
        self._obstacle, self._since = "", 0.0

    @property
    def hint(self) -> str:
        if not self._has_submitted and self._is_admitted is not False:
            return ""
        return (
            "To keep the account from being locked, the password from"
            f" {self._config.password.origin} is not sent again."
            f" {self._config.password.how_to_replace} If the password is right: "
        )

    def succeeded(self) -> None:
        if self._has_submitted:
            self._guard.clear()

    async def advance(self, page: "Page") -> str:
        """Take the next step, if there is one. Return why the logon cannot go on, or nothing."""
        from playwright.async_api import Error

        try:
            obstacle = await self._step(page)
        except Error:  # The page is being left. The caller notices a closed one.
            obstacle = ""
        if obstacle != self._obstacle:
            self._obstacle, self._since = obstacle, time.monotonic()
        return obstacle if time.monotonic() - self._since >= _SETTLES_IN else ""

    async def _step(self, page: "Page") -> str:
        if await page.evaluate("document.readyState") == "loading":
            return ""
        passwords = await page.query_selector_all(_PASSWORDS)
        texts = await page.query_selector_all(_TEXTS)
        if not (passwords or texts):
            return ""
        # Asked of the field, since the page may have moved on: a handle stays with its document.
        origin = await [*passwords, *texts][0].evaluate("e => e.ownerDocument.location.origin")
        where = f"The logon page of {self._config.name} at {urlsplit(origin).netloc}"
        if len(passwords) > 1:
            return f"{where} asks for a new password."
        if self._has_submitted:
            return await self._outcome(passwords, where)
        if self._password and self._is_admitted is None:
            self._is_admitted = await self._guard.admits()
        if reason := self._refusal(origin):
            return f"{where} {reason}."
        return await self._fill(passwords, texts, where)

    async def _outcome(self, passwords: list["ElementHandle"], where: str) -> str:
        if not passwords:
            return f"{where} asks for more than a password, such as a second factor."
        is_back = not await passwords[0].input_value()
        return f"{where} rejected the password of {self._config.user}." if is_back else ""

    def _refusal(self, origin: str) -> str:
        if not self._password:
            return "waits for a person"
        if self._is_admitted is False:
            return "was given this password before, without success"
        is_own = urlsplit(origin)[:2] == urlsplit(self._config.url)[:2]
        return "" if is_own or is_secure_url(origin) else "is not encrypted, so nothing was typed"

    async def _fill(
        self, passwords: list["ElementHandle"], texts: list["ElementHandle"], where: str
    ) -> str:
        name = await _user_field(texts)
        if not passwords:
            if name is None or self._has_named:
                is_stuck = name is None or not await name.input_value()
                return f"{where} does not ask {self._config.user} for a password." * is_stuck
            await name.fill(self._config.user, timeout=5000)
            self._has_named = True
            await name.press("Enter", timeout=5000)
            return ""
        if name:
            await name.fill(self._config.user, timeout=5000)
        await passwords[0].fill(self._password, timeout=5000)
        # It counts as rejected until the logon is known to have worked.
        self._has_submitted = True
        await self._guard.rejected()
        await passwords[0].press("Enter", timeout=5000)
        return ""


async def _user_field(texts: list["ElementHandle"]) -> "ElementHandle | None":
    for each in texts:
        if _ASKS_FOR_USER.search(
            await each.evaluate("e => [e.name, e.id, e.type, e.autocomplete] + ''")
        ):
            return each
    return texts[0] if len(texts) == 1 else None
