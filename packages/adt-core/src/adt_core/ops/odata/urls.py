"""The URL of an OData request, taken apart so that what is judged is what is sent."""

import re
from typing import Self
from urllib.parse import quote, unquote, urlsplit

from attrs import evolve, frozen

from adt_core.errors import InvalidInput
from adt_core.wire.http import Pairs

_NAME = r"[A-Za-z0-9_]+"
_ROOT = re.compile(
    rf"(?P<root>/sap/opu/odata(?:4(?:/{_NAME}){{6}}|(?:/{_NAME}){{2}}(?:;v=[0-9]{{1,4}})?))"
    r"(?P<rest>(?:[/?#].*)?)",
    re.IGNORECASE | re.ASCII | re.DOTALL,
)
_QUOTED = r"'[^']*'"
_OPTIONS = {
    *("$filter", "$select", "$expand", "$orderby", "$top", "$skip", "$skiptoken"),
    *("$count", "$inlinecount", "$search", "search", "$apply", "$compute"),
}
_PLAIN = {"$select", "$expand", "$orderby", "$top", "$skip", "$count", "$inlinecount"}
_OURS = {"$format", "sap-client", "sap-language", "sap-statistics", "saml2"}
"""Options that we set ourselves."""
_PORTS = {"http": 80, "https": 443}
_FORMS = (
    "It is /sap/opu/odata/NAMESPACE/SERVICE/... for V2, and"
    " /sap/opu/odata4/NAMESPACE/GROUP/REPOSITORY/NAMESPACE/SERVICE/VERSION/... for V4."
    " Of the parameters after a semicolon only v= is taken: the others lead to other systems."
)


@frozen
class ODataUrl:
    """`root` is the path of the service. The segments below it and the options are decoded."""

    root: str
    segments: tuple[str, ...] = ()
    options: Pairs = ()

    @property
    def is_v4(self) -> bool:
        return self.root.startswith("/sap/opu/odata4/")

    @property
    def group(self) -> str:
        """The name of the V4 service group, or of the V2 service, with its namespace."""
        namespace, name = self.root.upper().partition(";")[0].split("/")[4:6]
        return name if namespace == "SAP" else f"/{namespace}/{name}"

    @property
    def path(self) -> str:
        return "/".join([self.root, *(quote(each, safe="$(),='") for each in self.segments)])

    @property
    def selects(self) -> bool:
        """Whether it picks rows by their values, so that its status or time could tell these."""
        texts = (*self.segments, *(value for _, value in self.options))
        has_key = len(self.segments) > 1 or any("(" in text for text in texts)
        return has_key or not dict(self.options).keys() <= _PLAIN

    def __str__(self) -> str:
        query = "&".join(f"{name}={value}" for name, value in self.options)
        return f"{self.path}?{query}" if query else self.path

    def with_option(self, name: str, value: object) -> Self:
        return evolve(self, options=tuple((dict(self.options) | {name: str(value)}).items()))

    def below(self, rest: str, client: str = "") -> Self:
        """The request `rest`, such as `Sales?$top=1`. It may be percent-encoded or plain."""
        if not rest.isprintable():
            raise InvalidInput("The URL holds a control character.")
        path, _, query = _pieces(rest, "#", most=1)[0].partition("?")
        segments = tuple(_decoded(each) for each in _pieces(path, "/") if each)
        return evolve(self, segments=segments, options=_options(query, client))


def is_url(text: str) -> bool:
    """Whether this is a URL or a path, and not a name such as `/DMO/UI_TRAVEL`."""
    return bool(re.match(r"(?i)\s*(\w+:|//|/?sap/|/\w*/\w*/)", text))


def parse(text: str, system: str = "", client: str = "") -> ODataUrl:
    """Read a path, or a whole URL of the `system`."""
    text, base = text.strip(), system.rstrip("/")
    if origin := re.match(r"(?:\w+:)?//[^/]*", text):
        if _origin(origin[0]) != _origin(base):
            raise InvalidInput(
                "The URL is not of this system, so it was not called.",
                hint="If that host is another way to this system, give the path without it.",
            )
        text = text[origin.end() :].removeprefix(urlsplit(base).path)
    if not (found := _ROOT.fullmatch(text if text.startswith("/") else f"/{text}")):
        raise InvalidInput(f"{text[:200]!r} is not the path of an OData service.", hint=_FORMS)
    _, _, _, kind, own = found["root"].split("/", 4)
    own = re.sub(r"(?i);v=0*(\d+)$", lambda v: "" if v[1] == "1" else f";v={v[1]:0>4}", own)
    return ODataUrl(f"/sap/opu/{kind.lower()}/{own}").below(found["rest"], client)


def literal(text: str) -> str:
    """A text as an OData string."""
    return "'{}'".format(text.replace("'", "''"))


def _origin(url: str) -> tuple[object, ...]:
    try:
        parts = urlsplit(url)
        return parts.scheme, parts.username, parts.hostname, parts.port or _PORTS.get(parts.scheme)
    except ValueError:
        return (url,)


def _pieces(text: str, separator: str, *, most: int = 0) -> list[str]:
    """Split at a character, except within a string."""
    cuts = [x.start() for x in re.finditer(f"{_QUOTED}|{separator}", text) if x[0] == separator]
    cuts = cuts[: most or None]
    return [text[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, len(text)], strict=True)]


def _decoded(text: str) -> str:
    try:
        return unquote(text, errors="strict")
    except UnicodeError:
        raise InvalidInput(
            f"The escapes in {text[:80]!r} are not UTF-8.", hint="Write a percent sign as %25."
        ) from None


def _options(query: str, client: str) -> Pairs:
    options: dict[str, str] = {}
    for piece in filter(None, _pieces(query, "&")):
        name, _, value = piece.partition("=")
        # A plus is a blank, except in a string and before the zone of a time.
        value = re.sub(rf"({_QUOTED}|(?<=\d)\+\d\d:)|\+", lambda x: x[1] or " ", value)
        name, value = _decoded(name).strip().lower(), _decoded(value)
        if name == "sap-client" and client and value.zfill(3) != client:
            raise InvalidInput(f"The URL is for client {value[:10]}, and the logon for {client}.")
        if name in options:
            raise InvalidInput(f"The URL has the option {name} twice.")
        if name in _OPTIONS:
            options[name] = value
        elif name not in _OURS:
            raise InvalidInput(
                f"The option {name[:60]!r} is not one that is known to only read.",
                hint=f"Leave it out. These are taken: {', '.join(sorted(_OPTIONS))}.",
            )
    return tuple(options.items())
