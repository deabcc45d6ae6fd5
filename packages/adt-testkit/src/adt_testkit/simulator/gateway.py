"""A proxy or gateway before the system, and the ways in which it can differ from SAP."""

from collections.abc import Awaitable, Callable

from attrs import Factory, define, evolve

from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import HTML, TEXT, Reply, Request

GATEWAYS = (
    "needs-password",
    "logon-page-200",
    "logon-page-403",
    "logon-page-500",
    "drops-cookies",
    "drops-context",
    "keeps-cookies",
    "keeps-context",
    "adds-cookies",
    "redirects",
)
"""What `Simulator.set_gateway` takes."""

_CONTEXT = "sap-contextid"
_PREFIX = "/gateway"
_FAILED = "<html><head><title>Anmeldung fehlgeschlagen</title></head><body></body></html>"


@define
class Gateway:
    """Without behaviours it passes everything on as it is."""

    behaviours: frozenset[str] = frozenset()
    _jar: dict[str, str] = Factory(dict)

    async def forward(
        self, request: Request, upstream: Callable[[Request], Awaitable[Reply]]
    ) -> Reply:
        """Take a request to the system, and its reply back."""
        if not self.behaviours:
            return await upstream(request)
        if refusal := self._refusal(request):
            return refusal
        passed = evolve(request, path=request.path.removeprefix(_PREFIX))
        passed.headers = request.headers.copy()
        for name, value in self._jar.items():  # After the client's own, which therefore win.
            passed.headers.add("Cookie", f"{name}={value}")
        reply = await upstream(passed)
        request.parts = passed.parts
        for behaviour in self.behaviours:
            if behaviour.startswith("logon-page-") and reply.status == 401:
                return Reply.of(_FAILED, HTML, int(behaviour[-3:]))
        for cookie in reply.headers.popall("Set-Cookie", []):
            if self._passes(*cookie.partition(";")[0].split("=", 1)):
                reply.headers.add("Set-Cookie", cookie)
        if "adds-cookies" in self.behaviours:
            reply.headers.add("Set-Cookie", "handshake=deleted; Max-Age=0")
        return reply

    def _refusal(self, request: Request) -> Reply | None:
        if "needs-password" in self.behaviours and "Authorization" not in request.headers:
            return errors.unauthorized("Gateway")
        if "redirects" in self.behaviours and not request.path.startswith(_PREFIX):
            return Reply.of("", TEXT, 307, {"Location": _PREFIX + request.path})
        if "adds-cookies" in self.behaviours:
            if request.cookie("handshake"):
                return Reply.of("A deleted cookie came back", TEXT, 400)
            if not request.cookie("route"):
                headers = {"Location": request.path, "Set-Cookie": "route=a1; path=/"}
                return Reply.of("", TEXT, 302, headers)
        return None

    def _passes(self, name: str, value: str) -> bool:
        def does(verb: str) -> bool:
            kinds = ("cookies", "context") if name == _CONTEXT else ("cookies",)
            return any(f"{verb}-{kind}" in self.behaviours for kind in kinds)

        if name == _CONTEXT and value == "0":  # A deletion passes, and the stale value stays.
            return True
        if does("keeps"):
            self._jar[name] = value
        return not (does("keeps") or does("drops"))
