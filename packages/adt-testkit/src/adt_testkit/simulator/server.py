"""The HTTP front: injected faults, logon, the CSRF check and stateful contexts."""

import asyncio
import base64
from contextlib import nullcontext, suppress

from aiohttp import web
from attrs import Factory, define

from adt_testkit.simulator.faults import Effects
from adt_testkit.simulator.gateway import Gateway
from adt_testkit.simulator.routing import Call, dispatch
from adt_testkit.simulator.state.access import Access
from adt_testkit.simulator.state.sessions import Session
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import HTML, Reply, Request

LOGOFF = "/sap/public/bc/icf/logoff"
ASSERTIONS = "/sap/saml2/sp/acs/"
_CONTEXT = "sap-contextid"


@define
class Front:
    """Takes each request through what SAP does before any resource runs."""

    system: System
    latency_ms: float
    requests: list[Request] = Factory(list)
    peak_in_flight: int = 0
    _in_flight: set[asyncio.Task[Reply | None]] = Factory(set)

    async def handle(self, incoming: web.BaseRequest) -> web.StreamResponse:
        """Serve one round trip. The work goes on when the client disconnects."""
        try:
            body = await incoming.content.read()
        except ConnectionError:
            return web.Response(status=400)
        request = Request.parse(incoming.method, incoming.raw_path, incoming.headers.items(), body)
        subject = (incoming.get_extra_info("peercert") or {}).get("subject", ())
        request.certificate = dict(pair for part in subject for pair in part).get("commonName", "")
        self.requests.append(request)
        effects = self.system.faults.draw(request)
        work = asyncio.create_task(self._serve(request, effects))
        self._in_flight.add(work)
        work.add_done_callback(self._in_flight.discard)
        self.peak_in_flight = max(self.peak_in_flight, len(self._in_flight))
        reply = await asyncio.shield(work)
        if reply is None:
            if incoming.transport:
                incoming.transport.abort()
            return web.Response()
        request.status = reply.status
        if effects.cut_off:
            return await _cut_off(incoming, reply)
        return web.Response(status=reply.status, body=reply.body, headers=reply.headers)

    async def stop(self) -> None:
        """Cut off whatever is still running."""
        for work in self._in_flight:
            work.cancel()
        await asyncio.gather(*self._in_flight, return_exceptions=True)

    @property
    def _session_cookie(self) -> str:
        return f"SAP_SESSIONID_{self.system.sid}_{self.system.client}"

    async def _serve(self, request: Request, effects: Effects) -> Reply | None:
        logons = self.system.logons
        if self.latency_ms:
            await asyncio.sleep(self.latency_ms / 1000)
        context = None if request.path == LOGOFF else logons.contexts.get(request.cookie(_CONTEXT))
        async with context.turn if context else nullcontext():
            injected = await effects.before()
            if effects.expire:
                logons.end_session(request.cookie(self._session_cookie))
            if effects.drop == "before":
                return None
            gateway = self.system.state(Gateway)
            reply = injected or effects.after(await gateway.forward(request, self._answer))
        return None if effects.drop else reply

    async def _answer(self, request: Request) -> Reply:
        system = self.system
        known = request.cookie(self._session_cookie)
        if request.path == LOGOFF:
            system.logons.end_session(known)
            return Reply.of("<html><body>You have been logged off.</body></html>", HTML)
        binding = f"sap-XSRF_{system.sid}_{system.client}"
        if "Authorization" in request.headers and known not in system.logons.sessions:
            known = request.cookie(binding)
        session = self._log_on(request, system.logons.sessions.get(known))
        if session is None or request.path.startswith(ASSERTIONS):
            return self._challenge(request)
        token = request.headers.get("X-CSRF-Token", "")
        reads = request.method in {"GET", "HEAD", "OPTIONS"}
        if reads or token == session.token:
            reply = await self._in_context(request, session)
        else:
            reply = errors.csrf_refused()
        if reads and token.lower() == "fetch":
            reply.headers["x-csrf-token"] = session.token
        if session.id != known:
            _set_cookie(reply, "sap-usercontext", f"sap-client={system.client}")
            # Unless it is asked for a security session, a cloud system only binds the CSRF token.
            is_asked = request.headers.get("x-sap-security-session") == "create"
            by_token = request.headers.get("Authorization", "").lower().startswith("bearer ")
            is_session = is_asked or not (system.release.cloud and by_token)
            _set_cookie(reply, self._session_cookie if is_session else binding, session.id)
        return reply

    def _challenge(self, request: Request) -> Reply:
        system = self.system
        if (sign_on := system.state(Access).sign_on) and not _disables_saml(request):
            return sign_on(request)
        realm = f"SAP NetWeaver Application Server [{system.sid}/{system.client}]"
        reply = errors.unauthorized(realm)
        if system.state(Access).negotiate:
            reply.headers.add("WWW-Authenticate", "Negotiate")
        return reply

    def _log_on(self, request: Request, session: Session | None) -> Session | None:
        """Check a password or a token whenever one is sent, beside a live cookie too."""
        logons, access = self.system.logons, self.system.state(Access)
        client = request.query.get("sap-client") or request.headers.get("sap-client")
        our_client = client in {None, self.system.client}
        authorization = request.headers.get("Authorization")
        scheme, _, token = (authorization or "").partition(" ")
        if authorization is None:
            user = session.user if session else request.certificate.upper()
        elif scheme.lower() == "bearer":
            user = access.bearer(token, self.system.sid)
        elif scheme.lower() == "negotiate":
            user = access.kerberos(token)
        elif access.sign_on and not _disables_saml(request):
            return None
        else:
            name, password = _basic(authorization)
            user = logons.aliases.get(name, name)
            if not password or not logons.verify(user if our_client else "", password):
                return None
        if not our_client or not (user in logons.users or (session and session.user == user)):
            return None
        if session and session.user == user:
            return session
        return logons.open_session(user, request.query.get("sap-language", "EN").upper())

    async def _in_context(self, request: Request, session: Session) -> Reply:
        logons = self.system.logons
        mode = request.headers.get("X-sap-adt-sessiontype", "").lower()
        cookie = request.cookie(_CONTEXT)
        context = None
        if cookie not in {"", "0"}:
            context = logons.contexts.get(cookie)
            if context is None or context.session != session.id:
                return _set_cookie(errors.dead_context(), _CONTEXT, "0")
        elif mode == "stateful" and self.system.release.stateful:
            context = logons.open_context(session)
        reply = await dispatch(Call(self.system, request, session, context))
        if context is None:
            return reply
        if mode == "stateless" or session.id not in logons.sessions:
            logons.end_context(context)
            return _set_cookie(reply, _CONTEXT, "0")
        return reply if context.id == cookie else _set_cookie(reply, _CONTEXT, context.id)


async def _cut_off(incoming: web.BaseRequest, reply: Reply) -> web.StreamResponse:
    """Send half of a body that was announced as longer, and hang up."""
    response = web.StreamResponse(status=reply.status, headers=reply.headers)
    response.content_length = len(reply.body) + 1
    await response.prepare(incoming)
    await response.write(reply.body[: len(reply.body) // 2])
    if incoming.transport:
        incoming.transport.close()
    return response


def _disables_saml(request: Request) -> bool:
    return "disabled" in {request.query.get("saml2"), request.headers.get("X-SAP-SAML2")}


def _basic(authorization: str) -> tuple[str, str]:
    scheme, _, encoded = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            user, _, password = base64.b64decode(encoded).decode().partition(":")
            return user.upper(), password
    return "", ""


def _set_cookie(reply: Reply, name: str, value: str) -> Reply:
    reply.headers.add("Set-Cookie", f"{name}={value}; path=/")
    return reply
