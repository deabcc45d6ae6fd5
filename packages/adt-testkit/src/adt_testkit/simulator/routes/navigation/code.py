"""Definitions, completion and type hierarchies, for the source that comes with the request."""

import re
from collections.abc import Iterator

from adt_testkit.simulator.routes.navigation import symbols
from adt_testkit.simulator.routes.navigation.symbols import SELECTORS, Resolver, Symbol, Text
from adt_testkit.simulator.routes.navigation.tokens import NAME, Place
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import Repository, RepositoryObject
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import ABAP_XML, TEXT, XML, Reply, vendor
from adt_testkit.simulator.wire.xml import Markup, abap_data, core, document, element, fields, xmlns

_HIERARCHY_MEDIA = vendor("typehierachy.result.v1")  # SAP's spelling.
_TARGET = Collection(
    "navigation/target",
    "Navigation",
    ("adt/categories/navigation", "target"),
    templates=(
        (
            "http://www.sap.com/adt/categories/navigation/options",
            "navigation/target{?uri,filter,fullname}",
        ),
    ),
)
_COMPLETION = Collection(
    "abapsource/codecompletion/proposal",
    "Code Completion",
    ("adt/categories/abapsource/codecompletion", "proposal"),
)
_HIERARCHY = Collection(
    "abapsource/typehierarchy",
    "Type Hierarchy",
    ("adt/categories/abapsource", "typehierarchy"),
    accepts=(_HIERARCHY_MEDIA,),
)
_TYPED = re.compile(rf"(?:{NAME})?$")


def _cursor(call: Call) -> tuple[Resolver, int, int]:
    uri = call.parameter("uri")
    item, part = symbols.addressed(call.system.repository, uri)
    at = symbols.position(uri)
    if not (part and at):
        raise errors.bad_request("The URI must be that of a source, with a position")
    source = call.request.body.decode(errors="replace").replace("\r\n", "\n")
    if not 1 <= at[0] <= source.count("\n") + 1 or not source:
        raise errors.bad_request("The position lies outside of the source")
    return Resolver(call.system.repository, Text(item, part, source)), *at


def _choice(call: Call, name: str, *allowed: str) -> str:
    if call.parameter(name) not in allowed:
        raise errors.bad_request(f"The parameter {name} is one of {', '.join(allowed)}")
    return call.parameter(name)


@route("POST", _TARGET.path, listed=_TARGET)
def _target(call: Call) -> Reply:
    call.expect(TEXT)
    media_type, wanted = (
        call.negotiate(XML),
        _choice(call, "filter", "definition", "implementation"),
    )
    resolver, line, column = _cursor(call)
    index = resolver.text.parsed.index_at(line, column)
    found = None if index is None else resolver.resolve(index)
    if found is None:
        raise errors.bad_request("No navigation target was found")
    if isinstance(found, RepositoryObject):
        token, text = symbols.own_name(found), symbols.main_text(found)
        uri = f"{text.uri}#start={token.line},{token.column}" if text.source else found.uri
    else:
        uri = (_implementation(resolver, found) if wanted == "implementation" else found).uri
    own = resolver.text.parsed.tokens[index or 0]
    if uri == f"{resolver.text.uri}#start={own.line},{own.column}":
        told = "Definition location found; where-used list may be possible"
        raise errors.SapError(400, "NavigationFailure", told, "ED/263")
    return document(element("adtcore:objectReference", core(uri=uri), xmlns("adtcore")), media_type)


def _implementation(resolver: Resolver, method: Symbol) -> Symbol:
    """The body in the declaring class, or in the current class for a method of an interface."""
    name, owner = method.declaration.token.text, method.declaration.place.owner
    for text in (resolver.text, method.text, *symbols.active_texts(method.text.item)):
        for each in text.parsed.declarations:
            own = (each.place.owner, each.token.text) == (owner, name)
            if each.kind == "METHOD" and (own or each.token.text == f"{owner}~{name}"):
                return Symbol(text, each)
    return method


@route("POST", _COMPLETION.path, listed=_COMPLETION)
def _completion(call: Call) -> Reply:
    call.expect(TEXT, XML)
    media_type = call.negotiate(ABAP_XML)
    resolver, line, column = _cursor(call)
    left = resolver.text.source.split("\n")[line - 1][:column].upper()
    typed = found[0] if (found := _TYPED.search(left)) else ""
    offered: dict[str, bool] = {}
    for name, inherited in _candidates(resolver, line, column - len(typed), typed):
        if name.startswith(typed):
            offered.setdefault(name, inherited)
    if call.request.query.get("signalCompleteness") == "true":
        offered["@end"] = False
    rows = [
        fields(IDENTIFIER=name, PREFIXLENGTH=str(len(typed)), IS_INHERITED=str(int(inherited)))
        for name, inherited in offered.items()
    ]
    return document(abap_data(*(element("SCC_COMPLETION", row) for row in rows)), media_type)


def _candidates(
    resolver: Resolver, line: int, column: int, typed: str
) -> Iterator[tuple[str, bool]]:
    """Names, and whether each is inherited. Global ones come once something is typed."""
    parsed = resolver.text.parsed
    index = sum((token.line, token.column) < (line, column) for token in parsed.tokens) - 1
    place = parsed.places.get(parsed.tokens[index], Place()) if index >= 0 else Place()
    selector = parsed.before(index + 1)
    qualified = selector in SELECTORS
    owner = resolver.qualifier(index) if qualified else place.owner
    family = {each.declaration.token.text for each in resolver.lineage(place.owner)}
    for each in resolver.members(owner) if qualified else resolver.visible(place):
        found = each.declaration
        home = found.place.owner
        allowed = {"PUBLIC": True, "PROTECTED": home in family}.get(found.visibility)
        if (allowed or home == place.owner) and (selector != "=>" or found.static):
            yield found.token.text, home not in {"", owner} and not found.place.procedure
    if typed and not qualified:
        keys = sorted(resolver.repository.objects)
        yield from ((name, False) for pool, name in keys if pool in {"CLAS", "TABL", "DDLS"})


@route("POST", _HIERARCHY.path, listed=_HIERARCHY)
def _hierarchy(call: Call) -> Reply:
    call.expect(TEXT)
    media_type = call.negotiate(_HIERARCHY_MEDIA)
    upwards = _choice(call, "type", "superTypes", "subTypes") == "superTypes"
    resolver, line, column = _cursor(call)
    index = resolver.text.parsed.index_at(line, column)
    start = None if index is None else resolver.type_named(resolver.text.parsed.tokens[index].text)
    if start is None:
        raise errors.bad_request("The position is not on a class or an interface")
    found: list[tuple[Symbol, Symbol | None]] = [(start, None)]
    seen = {start.identity}
    for each, _ in found:
        relatives = _above(resolver.repository, each) if upwards else _below(resolver, each)
        for relative in relatives:
            if relative.identity not in seen:
                seen.add(relative.identity)
                found.append((relative, each))
    namespace = {"xmlns:hierarchy": "http://www.sap.com/adt/abapsource/typehierarchy"}
    entries = element("entries", *(_entry(*pair) for pair in found))
    return document(element("hierarchy:info", namespace, xmlns("adtcore"), entries), media_type)


def _named_by(symbol: Symbol) -> list[str]:
    name, parsed = symbol.declaration.token.text, symbol.text.parsed
    return list(filter(None, [parsed.superclass[name], *parsed.interfaces.get(name, ())]))


def _above(repository: Repository, symbol: Symbol) -> Iterator[Symbol]:
    return filter(None, map(Resolver(repository, symbol.text).type_named, _named_by(symbol)))


def _below(resolver: Resolver, symbol: Symbol) -> Iterator[Symbol]:
    """A local type has subtypes in its own object only."""
    name, home, own = symbol.declaration.token.text, symbol.text.item, resolver.text
    items = resolver.repository.objects.values() if name == home.name else [home]
    for stored in (text for item in items for text in symbols.active_texts(item)):
        text = own if (stored.item, stored.part) == (own.item, own.part) else stored
        for found in text.parsed.declarations if name in text.source.upper() else ():
            if found.kind in {"CLASS", "INTERFACE"} and name in _named_by(Symbol(text, found)):
                yield Symbol(text, found)


def _entry(symbol: Symbol, parent: Symbol | None) -> Markup:
    code = "CLAS/OC" if symbol.declaration.kind == "CLASS" else "INTF/OI"
    name = symbol.declaration.token.text.lower()
    about = core(uri=symbol.uri, type=code, name=name, parentUri=parent.uri if parent else None)
    return element("entry", about, {"hasDefOrImpl": True})
