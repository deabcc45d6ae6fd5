"""The where-used list of the active sources, its scope and its snippets."""

import base64
from collections.abc import Iterator
from urllib.parse import quote
from xml.etree import ElementTree as ET

from attrs import Factory, define, frozen

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.documents import store
from adt_testkit.simulator.routes.navigation import symbols
from adt_testkit.simulator.routes.navigation.symbols import Resolver, Symbol, Text
from adt_testkit.simulator.routes.navigation.tokens import Place, Token
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import MAIN, Package, Repository, RepositoryObject
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import XML, Reply, vendor
from adt_testkit.simulator.wire.xml import Attributes, Markup, core, document, element, xmlns

_PATH = "repository/informationsystem/usage"
_URI = "http://www.sap.com/adt/ris/usageReferences"
_NS = f"{{{_URI}}}"
_RELATION = "http://www.sap.com/adt/relations/informationsystem/usageReferences"
_CATEGORY = "adt/categories/respository"
_REFERENCES = Collection(
    f"{_PATH}References",
    "Usage References",
    (_CATEGORY, "usageReferences"),
    templates=(
        (_RELATION, _PATH + "References{?uri}"),
        (f"{_RELATION}/scope", _PATH + "References/scope{?uri}"),
    ),
)
_SNIPPETS = Collection(f"{_PATH}Snippets", "Usage Snippets", (_CATEGORY, "usageSnippets"))
_FIRST_IN_LOWER_CASE = 816
_LABELS = {
    MAIN: "Class Definition",
    "definitions": "Local Class Definitions",
    "implementations": "Local Class Implementation",
    "macros": "Macros",
    "testclasses": "Local Test Classes",
}
_SCOPE_CODES = {"PROG/P": "PROG/1P", "PROG/I": "PROG/1P", "FUGR/F": "PROG/1F", "FUGR/I": "PROG/1F"}
_CLASS_DEFAULTS = {"CLAS/OC", "INTF/OI", "PROG/1P", "PROG/1F"}
_NAMING_FIELDS = {
    types.DATA_ELEMENT.code: ("type_name", ("DOMA",)),
    types.TABLE_TYPE.code: ("type_name", ("TABL", "DTEL", "TTYP")),
    types.BINDING.code: ("service_definition", ("SRVD",)),
}

_Target = RepositoryObject | Symbol


@frozen
class _Use:
    """The mentions in one text, or in one method of a class's main source."""

    text: Text
    method: Token | None
    tokens: list[Token]
    direct: bool

    @property
    def uri(self) -> str:
        """Its row's URI."""
        if self.method:
            return f"{self.text.uri}#type=CLAS%2FOM;name={quote(self.method.text, safe='')}"
        return self.text.uri if self.text.item.type is types.CLASS else self.text.item.uri


@define
class _Issued:
    """The identifiers that lists have handed out."""

    uses: dict[str, _Use] = Factory(dict)


@frozen
class _Writer:
    """The prefix differs between systems, and some clients read only one of the two."""

    prefix: str

    @classmethod
    def of(cls, call: Call) -> "_Writer":
        is_new = int(call.system.release.components["SAP_BASIS"]) >= _FIRST_IN_LOWER_CASE
        return cls("usagereferences" if is_new else "usageReferences")

    def __call__(self, name: str, *content: Attributes | str | None) -> Markup:
        return element(f"{self.prefix}:{name}", *content)

    def reply(self, name: str, media_type: str, *content: Attributes | str | None) -> Reply:
        return document(self(name, {f"xmlns:{self.prefix}": _URI}, *content), media_type)


def _media(name: str) -> str:
    return vendor(f"repository.usagereferences.{name}.v1")


def _target(call: Call) -> _Target:
    repository, uri = call.system.repository, call.parameter("uri")
    item, part = symbols.addressed(repository, uri)
    if not (at := symbols.position(uri)):
        if "#type=" in uri:
            raise errors.bad_request("A member must be named by its position")
        return item
    for text in symbols.active_texts(item):
        index = text.parsed.index_at(*at) if text.part == part else None
        if index is not None and (found := Resolver(repository, text).resolve(index)):
            return found
    raise errors.bad_request("The position names nothing that has a where-used list")


def _name(target: _Target) -> str:
    if isinstance(target, Symbol):
        return target.declaration.token.text
    return symbols.own_name(target).text


def _scope_code(row: types.ObjectType) -> str:
    return _SCOPE_CODES.get(row.code, row.code)


def _offered(target: _Target) -> dict[str, bool]:
    """The types, and whether each is searched by default. For a class, most are not."""
    is_class = isinstance(target, RepositoryObject) and target.type.pool == "CLAS"
    codes = map(_scope_code, types.TYPES)
    return {code: not is_class or code in _CLASS_DEFAULTS for code in codes}


def _payload(call: Call) -> str:
    return base64.encodebytes(call.parameter("uri").encode()).decode().strip()


@route("POST", f"{_PATH}References/scope")
def _scope(call: Call) -> Reply:
    if not call.system.release.modern:
        raise errors.no_resource(call.request.path)
    call.document(f"{_NS}usageScopeRequest", _media("scope.request"))
    media_type, target, u = (
        call.negotiate(_media("scope.response")),
        _target(call),
        _Writer.of(call),
    )
    item = target if isinstance(target, RepositoryObject) else target.text.item
    rows = [
        u("type", {"name": code, "isSelected": default, "isDefault": default})
        for code, default in _offered(target).items()
    ]
    about = {"displayName": f"{_name(target)} ({item.type.label})", "globalType": item.type.code}
    return u.reply(
        "usageScopeResult",
        media_type,
        {"localUsage": False},
        u("objectIdentifier", about),
        u("grade", {"definitions": False, "elements": False, "indirectReferences": True}),
        u("objectTypes", *rows),
        u("payload", _payload(call)),
    )


def _selection(call: Call, scope: ET.Element | None, target: _Target) -> tuple[set[str], bool]:
    """The types to search, and whether indirect uses count."""
    if scope is None:
        return {code for code, default in _offered(target).items() if default}, True
    if scope.findtext(f"{_NS}payload") != _payload(call):
        raise errors.invalid_data("The scope's payload is not that of this object")
    rows = scope.iterfind(f"{_NS}objectTypes/{_NS}type[@isSelected='true']")
    indirect = scope.find(f"{_NS}grade[@indirectReferences='true']") is not None
    return {row.get("name", "") for row in rows}, indirect


@route("POST", f"{_PATH}References", listed=_REFERENCES)
def _references(call: Call) -> Reply:
    request = call.document(f"{_NS}usageReferenceRequest", _media("request"))
    media_type, target, u = call.negotiate(_media("result")), _target(call), _Writer.of(call)
    selected, indirect = _selection(call, request.find(f"{_NS}scope"), target)
    found = _all_uses(call.system.repository, target, indirect=indirect)
    uses = [use for use in found if _scope_code(use.text.item.type) in selected]
    about = {
        "numberOfResults": str(len({use.text.item for use in uses})),
        "resultDescription": f"[{call.system.sid}] Where-Used List: {_name(target)}",
        "referencedObjectIdentifier": "",
    }
    rows = _rows(call, uses, _name(target))
    return u.reply("usageReferenceResult", media_type, about, u("referencedObjects", *rows))


def _all_uses(repository: Repository, target: _Target, *, indirect: bool) -> list[_Use]:
    """What uses a view that is built on the target uses the target indirectly."""
    uses = list(_uses(repository, target, direct=True))
    seen: set[object] = {target, *(use.text.item for use in uses)}
    for use in uses if indirect else ():
        if use.text.item.type is types.VIEW:
            further = _uses(repository, use.text.item, direct=False)
            new = [each for each in further if each.text.item not in seen]
            seen.update(each.text.item for each in new)
            uses.extend(new)
    return uses


def _uses(repository: Repository, target: _Target, *, direct: bool) -> Iterator[_Use]:
    name = _name(target)
    for item in repository.objects.values():
        if _is_typed_by(item, target):
            yield _Use(Text(item, MAIN, ""), None, [], direct)
        for text in symbols.active_texts(item) if item is not target else ():
            if name not in text.source.upper():
                continue
            resolver, groups = Resolver(repository, text), dict[Token | None, list[Token]]()
            for index, token in enumerate(text.parsed.tokens):
                if token.text.strip("'") == name and _means(resolver, index, target):
                    groups.setdefault(_method_around(text, token), []).append(token)
            yield from (_Use(text, method, tokens, direct) for method, tokens in groups.items())


def _is_typed_by(item: RepositoryObject, target: _Target) -> bool:
    """Objects without source name what they use in one field."""
    field, pools = _NAMING_FIELDS.get(item.type.code, ("", ()))
    if not (isinstance(target, RepositoryObject) and target.type.pool in pools):
        return False
    active = item.parts[MAIN].active
    if not active:
        return False
    values = store.load(active)
    is_domain = values.get("type_kind") == "domain"
    return values[field] == _name(target) and is_domain == (target.type is types.DOMAIN)


def _means(resolver: Resolver, index: int, target: _Target) -> bool:
    found, text = resolver.resolve(index), resolver.text
    if not (isinstance(found, Symbol) and isinstance(target, Symbol)):
        return found is target
    declares = target.identity == (text.item, text.part, text.parsed.tokens[index])
    # The body of a class's own method is no use of it. That of an interface's method is one.
    implements = text.parsed.before(index) == "METHOD" and text.parsed.before(index, 2) != "CALL"
    return found.identity == target.identity and not (declares or implements)


def _method_around(text: Text, token: Token) -> Token | None:
    if text.item.type is not types.CLASS or text.part != MAIN:
        return None
    procedure = text.parsed.places.get(token, Place()).procedure
    methods = (found.token for found in text.parsed.declarations if found.kind == "METHOD")
    return next((method for method in methods if method.text == procedure), None)


def _rows(call: Call, uses: list[_Use], name: str) -> list[Markup]:
    """The tree of packages, objects and members, flattened, with children before parents."""
    packages, u = call.system.repository.packages, _Writer.of(call)
    rows: dict[str, Markup] = {}

    def add(uri: str, parent: str | None, about: Attributes, home: Package, *more: str) -> None:
        traits, identifier = more or (None, None)
        is_package = about.get("adtcore:type") == "DEVC/K"
        rows[uri] = u(
            "referencedObject",
            {"uri": uri, "parentUri": parent, "isResult": False},
            {"canHaveChildren": bool(more) or is_package, "usageInformation": traits},
            u(
                "adtObject",
                about,
                xmlns("adtcore"),
                element("adtcore:packageRef", core(uri=home.uri, type="DEVC/K", name=home.name)),
            ),
            identifier and element("objectIdentifier", identifier),
        )

    def add_object(item: RepositoryObject, *more: str) -> None:
        about = core(responsible=item.author, name=item.name, type=item.type.code)
        add(
            item.uri,
            (item.group or packages[item.package]).uri,
            about,
            packages[item.package],
            *more,
        )

    for use in uses:
        item = use.text.item
        identifier = f"ABAPFullName;{use.uri};\\TY:{name}"
        call.system.state(_Issued).uses[identifier] = use
        grade = "gradeDirect" if use.direct else "gradeIndirect"
        traits = f"{grade},include{'Test' if use.text.part == 'testclasses' else 'Productive'}"
        if use.uri == item.uri:
            add_object(item, traits, identifier)
        else:
            label = use.method.text if use.method else _LABELS[use.text.part]
            about = core(responsible=item.author, name=label)
            add(use.uri, item.uri, about, packages[item.package], traits, identifier)
        for owner in (item, item.group):
            if owner and owner.uri not in rows:
                add_object(owner)
        for package in map(packages.__getitem__, call.system.repository.ancestry(item.package)):
            about = core(responsible=package.responsible, name=package.name, type="DEVC/K")
            add(package.uri, package.parent and packages[package.parent].uri, about, package)
    return list(rows.values())


@route("POST", f"{_PATH}Snippets", listed=_SNIPPETS)
def _snippets(call: Call) -> Reply:
    request = call.document(f"{_NS}usageSnippetRequest", XML)
    media_type, u = call.negotiate(XML), _Writer.of(call)
    issued = call.system.state(_Issued).uses
    wanted = [n.text for n in request.iterfind(f"{_NS}objectIdentifiers/{_NS}objectIdentifier")]
    rows = [
        u(
            "codeSnippetObject",
            element("objectIdentifier", key),
            u("codeSnippets", *_lines(u, issued[key])),
        )
        for key in wanted
        if key in issued
    ]
    return u.reply("usageSnippetResult", media_type, u("codeSnippetObjects", *rows))


def _lines(u: _Writer, use: _Use) -> Iterator[Markup]:
    """Within a method of a global class, lines count from its METHOD statement."""
    lines = use.text.source.split("\n")
    grade = "gradeDirect" if use.direct else "gradeIndirect"
    for token in {token.line: token for token in use.tokens}.values():
        line = token.line - (use.method.line - 1 if use.method else 0)
        span = f"start={line},{token.column};end={line},{token.end}"
        yield u(
            "codeSnippet",
            {"uri": f"{use.uri};{span}" if use.method else f"{use.text.uri}#{span}"},
            {"matches": f"{token.column}-{token.end},accessUnknown,{grade}"},
            element("content", lines[token.line - 1]),
            element("description", "Usage Kind: direct usage" if use.direct else None),
        )
