"""The admin's routes, with their security headers, logon and CSRF check."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, quote, unquote

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from adt_core import AdtError, log
from adt_core.errors import ConfigError
from adt_mcp._team.admin import audit, changes, reviews, snippets, systems
from adt_mcp._team.admin.access import SESSION_LIFETIME, TOKEN_VARIABLE, secrets_equal
from adt_mcp._team.admin.running import RunningServer, registered
from adt_mcp._team.admin.state import Admin
from adt_mcp._team.admin.visit import Visit
from adt_mcp._team.callers import hashed
from adt_mcp._team.hub import Hub
from adt_mcp._team.web.guard import peer

_Handler = Callable[[Visit], Awaitable[Response]]

_MAX_BODY = 1024 * 1024
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self';"
        " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # With no-referrer, a form is posted with Origin: null.
    "Cache-Control": "no-store",
}
_PAGES: list[tuple[str, str, _Handler]] = [
    ("GET", "/", systems.overview),
    ("GET", "/systems/known", systems.known),
    ("GET", "/systems/new", systems.form),
    ("POST", "/systems/new", systems.save),
    ("GET", "/systems/{name:path}/edit", systems.form),
    ("POST", "/systems/{name:path}/edit", systems.save),
    ("GET", "/systems/{name:path}/remove", systems.confirm_removal),
    ("POST", "/systems/{name:path}/remove", systems.remove),
    ("POST", "/systems/{name:path}/test", systems.check),
    ("POST", "/systems/{name:path}/login", systems.log_on),
    ("POST", "/systems/{name:path}/cancel", systems.cancel),
    ("GET", "/systems/{name:path}", systems.details),
    ("GET", "/reviews", reviews.overview),
    ("GET", "/reviews/{id}", reviews.details),
    ("POST", "/reviews/{id}", reviews.decide),
    ("GET", "/changes", changes.overview),
    ("GET", "/changes/{id}", changes.details),
    ("POST", "/changes/{id}", changes.undo),
    ("GET", "/audit", audit.overview),
    ("GET", "/connect", snippets.overview),
]


@asynccontextmanager
async def admin_site(hub: Hub, port: int) -> AsyncIterator[tuple[BaseRoute, str]]:
    """The route that takes all remaining paths, and a link that logs on once."""
    admin = Admin(hub, port)
    _require_own_token(admin)
    routes: list[BaseRoute] = [
        Route(path, partial(_serve, admin, handler), methods=[method])
        for method, path, handler in [*_PAGES, ("POST", "/logout", _log_out)]
    ]
    routes += [
        Route("/login", partial(_serve, admin, _log_on), methods=["GET", "POST"]),
        Mount("/static", StaticFiles(packages=[("adt_mcp._team.admin", "static")])),
    ]
    app = Starlette(
        routes=routes,
        middleware=[Middleware(RequestBodyLimitMiddleware, _MAX_BODY)],
        exception_handlers={404: partial(_not_found, admin)},
    )
    server = RunningServer(hub.url, port, admin.access.key)
    with registered(server):
        try:
            yield Mount("", partial(_with_headers, app)), server.link()
        finally:
            await admin.close()


async def _with_headers(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(_HEADERS)
        await send(message)

    await app(scope, receive, send_with_headers)


def _visit(admin: Admin, request: Request, body: bytes = b"") -> Visit:
    session = admin.access.sessions.get(request.cookies.get(f"adt_admin_{admin.port}", ""))
    return Visit(admin, request, session, dict(parse_qsl(body.decode(errors="replace"))))


async def _serve(admin: Admin, handler: _Handler, request: Request) -> Response:
    visit = _visit(admin, request, await request.body())
    if handler is not _log_on:
        if not visit.session:
            return _to_logon(visit)
        if request.method == "POST" and not secrets_equal(
            visit.form.get("csrf", ""), visit.session.csrf
        ):
            problem = "This form is not from your current logon. Load its page anew."
            return visit.page("error", 403, title="Nothing was changed", problem=problem)
    try:
        return await handler(visit)
    except AdtError as error:
        return visit.page("error", 400, title="That did not work", problem=str(error))


async def _not_found(admin: Admin, request: Request, error: Exception) -> Response:
    problem = error.detail if isinstance(error, HTTPException) else ""
    problem = "There is no such page." if problem == "Not Found" else problem
    return _visit(admin, request).page("error", 404, title="Not found", problem=problem)


def _cookie(visit: Visit, kind: str = "") -> dict[str, Any]:
    """The options of a cookie. Its name has the port, as browsers share cookies between ports.

    SameSite=Strict would drop it when a link in a chat is followed.
    """
    return {
        "key": f"adt_admin_{visit.admin.port}{kind}",
        "httponly": True,
        "samesite": "lax",
        "secure": visit.hub.url.startswith("https:"),
    }


def _to_logon(visit: Visit) -> Response:
    """Redirect to the logon page. A cookie keeps the target, as the logon may use another tab."""
    if visit.request.method == "POST":
        return _logon_page(visit, "Nothing was changed: you are not logged on.")
    response, scope = visit.redirect("/login"), visit.request.scope
    wanted = f"{quote(scope['path'])}?{scope['query_string'].decode('latin-1')}".removesuffix("?")
    response.set_cookie(value=quote(wanted, safe=""), max_age=900, **_cookie(visit, "_next"))
    return response


def _logon_page(visit: Visit, problem: str = "") -> Response:
    port, has_token = visit.admin.port, bool(visit.admin.access.token)
    return visit.page(
        "login", 403 if problem else 200, problem=problem, port=port, has_token=has_token
    )


async def _log_on(visit: Visit) -> Response:
    token, ticket = visit.form.get("token", "").strip(), visit.param("token")
    if not (visit.session or token or ticket):
        return _logon_page(visit)
    _require_own_token(visit.admin)
    session = visit.admin.access.log_on(token=token, ticket=ticket)
    if not (session := visit.session or session):
        log.info("admin logon refused", address=peer(visit.request.scope))
        used = "This link is used up: each works once, within five minutes."
        return _logon_page(visit, "That is not this server's token." if token else used)
    remembered = visit.request.cookies.get(_cookie(visit, "_next")["key"], "")
    wanted = visit.param("next") or unquote(remembered)
    response = visit.redirect(wanted if re.fullmatch(r"/[a-z][\w/%.=&?+-]*", wanted) else "/")
    response.set_cookie(value=session.id, max_age=SESSION_LIFETIME, **_cookie(visit))
    response.delete_cookie(**_cookie(visit, "_next"))
    return response


async def _log_out(visit: Visit) -> Response:
    if visit.session:
        visit.admin.access.sessions.pop(visit.session.id, None)
    response = visit.redirect("/login")
    response.delete_cookie(**_cookie(visit))
    return response


def _require_own_token(admin: Admin) -> None:
    if any(caller.key_hash == hashed(admin.access.token) for caller in admin.hub.callers.values()):
        raise ConfigError(
            f"{TOKEN_VARIABLE} is also an API key, so a model could accept its own changes.",
            hint="Give the admin a token of its own.",
        )
