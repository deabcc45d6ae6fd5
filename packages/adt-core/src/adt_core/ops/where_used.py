"""The where-used list, its scope, and the source lines behind its entries.

Lists and lines can run to tens of megabytes. Their operations therefore yield the bare body, which
`read_usages` and `read_snippets` stream wherever the caller finds room for it.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from sys import intern
from urllib.parse import unquote

from attrs import evolve, field, frozen

from adt_core.objects.refs import ADT, locate
from adt_core.objects.types import PACKAGE, find_type
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, post
from adt_core.wire.operation import Effect, Operation

_PATH = f"{ADT}/repository/informationsystem/usage"
_MEDIA = f"{VENDOR}repository.usagereferences."
_NAMESPACE = {"xmlns:u": f"{xml.SAP}adt/ris/usageReferences"}
_AFFECTED = xml.element("u:affectedObjects")
_FRAGMENT = re.compile(r"[#;]type=([^;]+);name=([^;]+)")
_MAX_NESTING = 10


@frozen(kw_only=True)
class UsageLine:
    """A line of the active source. `line` is None if SAP's position could not be placed in it."""

    line: int | None
    text: str
    part: str


@frozen(kw_only=True)
class Usage:
    """One place of use. `type` (a slash code), `name` and `package` are of the owning object."""

    type: str
    name: str
    package: str
    uri: str
    member: str = ""
    """The method, or SAP's label of the section or include. Empty for the object as a whole."""
    is_direct: bool = True
    is_test: bool = False
    """Only test code uses it here."""
    lines: tuple[UsageLine, ...] = ()


@frozen
class UsageList:
    """Each usage with the identifier by which SAP gives its lines, and SAP's count of objects."""

    entries: Iterator[tuple[Usage, str]]
    length: int
    total: int | None


@frozen
class Snippet:
    """A line as SAP reports it. If `uri` names a member, its position counts from that member."""

    uri: str
    text: str


@frozen
class UsageScope:
    """What SAP offers to search in. All but the selection goes back as it came."""

    types: tuple[str, ...]
    _document: xml.Node = field(repr=False)

    def element(self, selected: Callable[[str], bool], *, indirect: bool) -> xml.Element:
        def copied(node: xml.Node, *names: str, **changed: bool) -> xml.Element:
            kept = {name: node[name] or None for name in names}
            flags = {name: str(value).lower() for name, value in changed.items()}
            return xml.element(f"u:{node.name}", kept | flags)

        root = self._document
        types = [
            copied(node, "name", "isDefault", isSelected=selected(node["name"]))
            for node in root.children("objectTypes/type")
        ]
        return xml.element(
            "u:scope",
            {"localUsage": root["localUsage"] or None},
            *(copied(n, "displayName", "globalType") for n in root.children("objectIdentifier")),
            *(
                copied(node, "definitions", "elements", indirectReferences=indirect)
                for node in root.children("grade")
            ),
            xml.element("u:objectTypes", None, *types),
            *(xml.element("u:payload", None, node.text()) for node in root.children("payload")),
        )


def scope(uri: str) -> Operation[UsageScope]:
    request = post(
        f"{_PATH}References/scope",
        {"uri": uri},
        body=xml.element("u:usageScopeRequest", _NAMESPACE, _AFFECTED).document(),
        content_type=f"{_MEDIA}scope.request.v1+xml",
        accept=f"{_MEDIA}scope.response.v1+xml",
    )
    return Operation(request, decode_scope, Effect.READ)


def decode_scope(response: Response) -> UsageScope:
    root = xml.parse(response.body, "usageScopeResult")
    return UsageScope(tuple(node["name"] for node in root.children("objectTypes/type")), root)


def usages(uri: str, within: xml.Element | None = None) -> Operation[bytes]:
    """Read a where-used list.

    Without a scope, SAP searches its default one, which leaves many types out.
    """
    content = [_AFFECTED, within] if within else [_AFFECTED]
    request = post(
        f"{_PATH}References",
        {"uri": uri},
        body=xml.element("u:usageReferenceRequest", _NAMESPACE, *content).document(),
        content_type=f"{_MEDIA}request.v1+xml",
        accept=f"{_MEDIA}result.v1+xml",
        slow=True,
    )
    return Operation(request, _body, Effect.READ)


def snippets(identifiers: Iterable[str]) -> Operation[bytes]:
    listed = [xml.element("u:objectIdentifier", {"optional": "false"}, x) for x in identifiers]
    content = [xml.element("u:objectIdentifiers", None, *listed), _AFFECTED]
    request = post(
        f"{_PATH}Snippets",
        body=xml.element("u:usageSnippetRequest", _NAMESPACE, *content).document(),
        content_type="application/*",
        accept="application/*",
        slow=True,
    )
    return Operation(request, _body, Effect.READ)


def _body(response: Response) -> bytes:
    return response.body


def member_in(uri: str) -> tuple[str, str] | None:
    """The type and the name in a fragment such as `#type=CLAS%2FOM;name=RUN`."""
    found = _FRAGMENT.search(uri)
    return (unquote(found[1]), unquote(found[2])) if found else None


_Row = tuple[str, str, str]
"""The parent's URI, the type and the name."""


def read_usages(body: bytes) -> UsageList:
    """Fold SAP's flattened tree, whose rows come in any order, into usages with their owners."""
    # Plain tuples of text, which the garbage collector drops from its lists. As many objects
    # would start full collections, and those stop every thread.
    rows: dict[str, _Row] = {}
    found: list[tuple[str, str, str, str, str, str]] = []

    def visit(node: xml.Node) -> None:
        about = node.child("adtObject")
        uri, identifier = node["uri"], node.text("objectIdentifier").strip()
        kind, name = intern(about["adtcore:type"]), about["adtcore:name"]
        rows.setdefault(uri, (intern(node["parentUri"]), kind, name))
        traits = intern(node["usageInformation"])
        if traits or identifier or node["isResult"] == "true":
            package = intern(about.child("adtcore:packageRef")["adtcore:name"])
            found.append((kind, name, package, uri, traits, identifier))

    def entries() -> Iterator[tuple[Usage, str]]:
        for kind, name, package, uri, traits, identifier in found:
            usage = Usage(
                type=kind,
                name=name,
                package=package,
                uri=uri,
                is_direct="gradeDirect" in traits or "grade" not in traits,
                is_test="includeTest" in traits and "includeProductive" not in traits,
            )
            yield _owned(usage, rows), identifier

    root = xml.stream(body, "usageReferenceResult", "referencedObjects/referencedObject", visit)
    total = root["numberOfResults"]
    return UsageList(entries(), len(found), int(total) if total.isdecimal() else None)


def _owned(usage: Usage, rows: dict[str, _Row]) -> Usage:
    """The usage under its object's name, not its member's. A function module keeps its own."""
    if find_type(usage.type):
        return usage
    if ref := locate(usage.uri).ref:
        is_whole = not usage.type and usage.name.upper() == ref.name
        member = "" if is_whole else usage.name
        return evolve(usage, type=ref.type.code, name=ref.name, member=member)
    own = owner = rows[usage.uri]
    for _ in range(_MAX_NESTING):
        parent = rows.get(owner[0])
        if not parent or parent[1] == PACKAGE.code or find_type(owner[1]):
            break
        owner = parent
    if owner is own:
        return evolve(usage, type=usage.type or (member_in(usage.uri) or ("", ""))[0])
    return evolve(usage, type=owner[1], name=owner[2], member=usage.name)


def read_snippets(body: bytes) -> dict[str, list[Snippet]]:
    """The lines of each identifier."""
    found: dict[str, list[Snippet]] = {}

    def visit(node: xml.Node) -> None:
        found.setdefault(node.text("objectIdentifier").strip(), []).extend(
            Snippet(each["uri"], each.text("content").strip())
            for each in node.children("codeSnippets/codeSnippet")
        )

    xml.stream(body, "usageSnippetResult", "codeSnippetObjects/codeSnippetObject", visit)
    return found
