"""An identity provider's logon page before a simulated system."""

import secrets
from html import escape
from typing import Literal, Self
from urllib.parse import parse_qsl, urlencode

from aiohttp import web

from adt_testkit.logon.site import Site
from adt_testkit.simulator import Simulator
from adt_testkit.simulator.server import ASSERTIONS
from adt_testkit.simulator.state.access import Access
from adt_testkit.simulator.wire.http import HTML, Reply, Request

_NAME = '<label>E-mail <input type="email" name="login"></label>'
_PASSWORD = '<label>Password <input type="password" name="passwd"></label>'  # noqa: S105
_DECOY = '<input type="password" tabindex="-1" aria-hidden="true" style="position:fixed;top:-9em">'
_AFTER = {
    "second_factor": '<label>Code <input type="tel" name="otp"></label>',
    "new_password": '<input type="password" name="new"><input type="password" name="again">',
}


class SsoPage(Site):
    """While it runs, `sim` sends here whoever is not logged on, unless they disable SAML.

    It has the redirects, forms and cookies of SAML, but not its XML. `email` and `password` log
    `sim.user` on, and a lasting cookie remembers that. `then` is a further demand after the
    password, which nothing satisfies.
    """

    email = "developer@example.invalid"

    def __init__(
        self,
        sim: Simulator,
        *,
        two_step: bool = False,
        then: Literal["second_factor", "new_password"] | None = None,
    ) -> None:
        self._sim, self.two_step, self.then = sim, two_step, then
        self._access = sim._system.state(Access)  # noqa: SLF001
        self.password = "Sso-Passw0rd"  # noqa: S105
        self.passwords_sent = 0
        self.failed_logons = 0
        self._remembered: set[str] = set()
        self._targets: dict[str, str] = {}
        self._assertions: dict[str, str] = {}

    async def __aenter__(self) -> Self:
        await super().__aenter__()
        self._access.sign_on = self._sign_on
        return self

    async def __aexit__(self, *details: object) -> None:
        self._access.sign_on = None
        await super().__aexit__(*details)

    def forget_browsers(self) -> None:
        """End the identity provider's own sessions, so that the form shows again."""
        self._remembered.clear()

    def _sign_on(self, request: Request) -> Reply:
        """The simulator's half."""
        if not request.path.startswith(ASSERTIONS):
            ticket = secrets.token_hex(8)
            self._targets[ticket] = f"{request.path}?{urlencode(request.query_items)}"
            return Reply.of("", HTML, 302, {"Location": f"{self.url}/sso?SAMLRequest={ticket}"})
        assertion = dict(parse_qsl(request.body.decode(errors="replace"))).get("SAMLResponse", "")
        if not (target := self._assertions.pop(assertion, None)):
            return Reply.of("<html><title>Unknown assertion</title></html>", HTML, 403)
        reply = Reply.of("", HTML, 302, {"Location": self._sim.url + target})
        for name, value in self._sim.browser_cookies().items():
            reply.headers.add("Set-Cookie", f"{name}={value}; path=/; HttpOnly")
        return reply

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        target = self._targets.get(request.query.get("SAMLRequest", ""))
        if target is None:
            return web.Response(status=404)
        if request.cookies.get("idp") in self._remembered:
            return self._assert(target)
        form = dict(parse_qsl(await request.text()))
        problem = ""
        if "passwd" in form:
            self.passwords_sent += 1
            if (form.get("login", "").lower(), form["passwd"]) == (self.email, self.password):
                return _form(_AFTER[self.then]) if self.then else self._assert(target)
            self.failed_logons += 1
            problem = "<p>The e-mail address or the password is wrong.</p>"
        if self.two_step and "login" in form:
            named = f'<input type="hidden" name="login" value="{escape(form["login"])}">'
            return _form(problem + named + _PASSWORD)
        return _form(problem + _NAME + (_DECOY if self.two_step else _PASSWORD))

    def _assert(self, target: str) -> web.Response:
        assertion, browser = secrets.token_hex(16), secrets.token_hex(16)
        self._assertions[assertion] = target
        self._remembered.add(browser)
        page = _page(
            f'<form method="post" action="{self._sim.url}{ASSERTIONS}{self._sim.client}">'
            f'<input type="hidden" name="SAMLResponse" value="{assertion}"></form>'
            "<script>document.forms[0].submit()</script>"
        )
        page.set_cookie("idp", browser, max_age=86_400, httponly=True)
        return page


def _form(fields: str) -> web.Response:
    return _page(f'<form method="post">{fields}<button>Continue</button></form>')


def _page(body: str) -> web.Response:
    return web.Response(text=f"<!doctype html><title>Sign in</title>{body}", content_type=HTML)
