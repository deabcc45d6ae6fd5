"""The route table, and the one dispatch that serves plain requests and batch parts."""

import re
from collections.abc import Awaitable, Callable
from fnmatch import fnmatchcase
from typing import TypeVar
from urllib.parse import unquote
from xml.etree import ElementTree as ET

from attrs import Factory, define, frozen

from adt_testkit.simulator.state.sessions import Context, Session
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import ADT, Reply, Request, base_type


@define
class Call:
    """A request that has passed logon and the CSRF check. `params` are decoded path segments."""

    system: System
    request: Request
    session: Session
    context: Context | None
    params: dict[str, str] = Factory(dict)

    @property
    def user(self) -> str:
        """Who is calling."""
        return self.session.user

    def parameter(self, name: str) -> str:
        """Read a mandatory query parameter."""
        if not self.request.query.get(name):
            raise errors.missing_parameter(name)
        return self.request.query[name]

    def negotiate(self, *offered: str, listed: bool = True) -> str:
        """Pick the reply's media type, or refuse with 406, naming the types if `listed`."""
        wishes = self.request.headers["Accept"].split(",")
        for wish in sorted(wishes, key=_quality, reverse=True):
            for media_type in offered:
                if _covers(wish, media_type):
                    return media_type
        names = ", ".join(offered) if listed else ""
        text = f"The message content is not acceptable. Accepted content types: {names}"
        type_id = "ExceptionResourceNotAcceptable"
        raise SapError(406, type_id, text, "SADT_RESOURCE/044", names[:50], names[50:])

    def expect(self, *supported: str) -> None:
        """Refuse a body whose media type is absent (400) or not one of these (415)."""
        sent = self.request.headers.get("Content-Type")
        if not sent:
            text = "Content type missing"
            raise SapError(400, "ExceptionResourceBadRequest", text, subtype="contentTypeMissing")
        if not any(_covers(sent, media_type) for media_type in supported):
            text = f"Unsupported Media Type. Supported Media Types: {', '.join(supported)}"
            raise SapError(415, "ExceptionUnsupportedMediaType", text)

    def document(self, root: str, *supported: str) -> ET.Element:
        """Read the XML body. `root` is `prefix:name` or `{namespace}name`.

        Without `supported`, the content type does not matter.
        """
        if supported:
            self.expect(*supported)
        tag = root if root.startswith("{") else xml.qualified(root)
        found = xml.parse(self.request.body)
        if found is None or found.tag != tag:
            raise errors.invalid_data(f"System expected the element '{tag}'")
        return found


def _covers(pattern: str, media_type: str) -> bool:
    return fnmatchcase(base_type(media_type), base_type(pattern))


def _quality(wish: str) -> float:
    found = re.search(r";\s*q=(\d(?:\.\d+)?)", wish)
    return float(found[1]) if found else 1.0


Handler = Callable[[Call], Reply | Awaitable[Reply]]
H = TypeVar("H", bound=Handler)


@frozen
class Collection:
    """An entry of the discovery document. `category` is the scheme's path and the term."""

    path: str
    title: str
    category: tuple[str, str]
    accepts: tuple[str, ...] = ()
    templates: tuple[tuple[str, str], ...] = ()
    """Pairs of relation and URI template."""


@frozen
class _Resource:
    pattern: re.Pattern[str]
    handlers: dict[str, Handler] = Factory(dict)


COLLECTIONS: list[Collection] = []
_RESOURCES: dict[str, list[_Resource]] = {}


def route(method: str, path: str, *, listed: Collection | None = None) -> Callable[[H], H]:
    """Register a handler, sync or async.

    `path` is relative to `/sap/bc/adt/` unless it starts with a slash. `{name}` stands for one
    segment, and loses against a fixed one. `listed` is the route's entry in discovery.
    """
    full = path if path.startswith("/") else ADT + path
    pattern = re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>[^/]+)", re.escape(full)))

    def register(handler: H) -> H:
        siblings = _RESOURCES.setdefault(_area(full), [])
        resource = next((each for each in siblings if each.pattern == pattern), None)
        if resource is None:
            siblings.append(resource := _Resource(pattern))
            siblings.sort(key=lambda each: each.pattern.groups)
        if method in resource.handlers:
            raise ValueError(f"{method} {path} has a route already.")
        resource.handlers[method] = handler
        if listed:
            COLLECTIONS.append(listed)
        return handler

    return register


def _area(path: str) -> str:
    return path.removeprefix(ADT).partition("/")[0]


async def dispatch(call: Call) -> Reply:
    """Answer a call in SAP's order: routing, method, resource."""
    try:
        handler = _find(call)
        if handler is None:
            return errors.no_endpoint()
        reply = handler(call)
        return reply if isinstance(reply, Reply) else await reply
    except SapError as error:
        return error.reply()


def _find(call: Call) -> Handler | None:
    request = call.request
    if not call.system.release.serves(request.path.removeprefix(ADT)):
        raise errors.no_resource(request.path)
    for resource in _RESOURCES.get(_area(request.path), ()):
        if found := resource.pattern.fullmatch(request.path):
            break
    else:
        return None
    handler = resource.handlers.get(request.method)
    if handler is None:
        text = f"Resource controller does not support method {request.method}"
        raise SapError(405, "ExceptionMethodNotSupported", text)
    if not request.headers.get("Accept"):
        type_id, text = "ExceptionResourceBadRequest", "Accept header missing"
        raise SapError(400, type_id, text, "SADT_RESOURCE/034", subtype="acceptHeaderMissing")
    call.params = {name: unquote(value) for name, value in found.groupdict().items()}
    return handler
