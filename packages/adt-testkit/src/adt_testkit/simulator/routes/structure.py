"""The object structure: a class's members with their positions, and a function group's members."""

from collections.abc import Iterator

from attrs import Factory, define

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator import workbench
from adt_testkit.simulator.routes.navigation.tokens import Token, chained, parse
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.repository import MAIN, Address
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.http import Reply, segment, vendor

_ELEMENT = "abapsource:objectStructureElement"
_RELATION = "http://www.sap.com/adt/relations/source/"
_MEDIA_TYPE = vendor("objectstructure.v2")
_ATTRIBUTES = {"DATA", "CLASS-DATA", "CONSTANTS"}


@define
class _Member:
    """A class or one of its components. `spans` has the first and last token of each link."""

    code: str
    traits: dict[str, str | bool | None] = Factory(dict)
    spans: dict[str, tuple[Token, Token]] = Factory(dict)

    def place(self, side: str, name: list[Token], first: Token, last: Token) -> None:
        self.spans |= {f"{side}Identifier": (name[0], name[-1]), f"{side}Block": (first, last)}

    def close(self, side: str, last: Token) -> None:
        self.spans[f"{side}Block"] = self.spans[f"{side}Block"][0], last


@route("GET", "oo/classes/{name}/objectstructure")
def _class(call: Call) -> Reply:
    found, release = workbench.readable(call, types.CLASS), call.system.release
    media_type = call.negotiate(_MEDIA_TYPE if release.modern else vendor("objectstructure"))
    source = found.parts[MAIN].shown(call.request.query.get("version")).text
    href = "./source/main" if release.cloud else f"./../{segment(found.name)}/source/main"
    own, members = _outline(source)
    rows = [
        xml.element(_ELEMENT, xml.core(type=code, name=name), member.traits, *_links(href, spans))
        for name, member in members.items()
        for code, spans in _rows(member, split=not release.modern)
    ]
    head = _head(call.request.path, found.name, own.code)
    root = xml.element(_ELEMENT, head, own.traits, *_links(href, own.spans), *rows)
    return xml.document(root, media_type)


def _outline(source: str) -> tuple[_Member, dict[str, _Member]]:
    own, members = _Member(types.CLASS.code), dict[str, _Member]()
    side, visibility, method, depth = "", "public", None, 0
    for statement in chained(parse(source, "abap").tokens):
        words, first, last = [token.text for token in statement], statement[0], statement[-1]
        is_static = words[0].startswith("CLASS-") or words[0] == "CONSTANTS"
        traits: dict[str, str | bool | None] = {
            "level": "static" if is_static else "instance",
            "visibility": visibility,
        }
        match words:
            case ["CLASS", _, "DEFINITION" | "IMPLEMENTATION" as word, *rest]:
                side = word.lower()
                own.place(side, statement[1:2], first, last)
                own.traits |= {"visibility": "public", **_modifiers(rest)}
            case ["ENDCLASS"] if side:
                own.close(side, last)
            case [word, "SECTION"]:
                visibility = word.lower()
            case ["METHODS" | "CLASS-METHODS", _, *rest]:
                name = _name(statement)
                members[_text(name)] = member = _Member("CLAS/OM", traits | _modifiers(rest))
                member.place("definition", name, first, last)
            case ["METHOD", _, *_]:
                name = _name(statement)
                inherited = _Member("CLAS/OM", {"level": "instance", "visibility": "public"})
                method = members.setdefault(_text(name), inherited)
                method.place("implementation", name, first, last)
            case ["ENDMETHOD"] if method:
                method.close("implementation", last)
            case [word, "BEGIN" | "END" as edge, "OF", *_] if word in _ATTRIBUTES:
                depth += 1 if edge == "BEGIN" else -1
            case [word, attribute, *_] if (
                word in _ATTRIBUTES and side == "definition" and not depth
            ):
                members[attribute] = member = _Member("CLAS/OA", traits)
                member.place("definition", statement[1:2], first, last)
    return own, members


def _modifiers(words: list[str]) -> dict[str, str | bool | None]:
    return {word.lower(): True for word in ("ABSTRACT", "FINAL") if word in words}


def _name(statement: list[Token]) -> list[Token]:
    """The tokens of a method's name, which can be `interface~method`."""
    return statement[1:4] if statement[2:] and statement[2].text == "~" else statement[1:2]


def _text(tokens: list[Token]) -> str:
    return "".join(token.text for token in tokens)


def _rows(member: _Member, *, split: bool) -> Iterator[tuple[str, dict[str, tuple[Token, Token]]]]:
    """7.50 lists a method twice: with its declaration's block, and with its body's."""
    if not (split and member.code == "CLAS/OM"):
        yield member.code, member.spans
        return
    for code, block in [("CLAS/OO", "definitionBlock"), ("CLAS/OM", "implementationBlock")]:
        if block in member.spans:
            yield code, {k: v for k, v in member.spans.items() if k == block or "Block" not in k}


def _links(href: str, spans: dict[str, tuple[Token, Token]]) -> Iterator[xml.Markup]:
    for relation, (first, last) in spans.items():
        span = f"#start={first.line},{first.column};end={last.line},{last.end}"
        yield _link(relation, href + span)


def _link(relation: str, href: str) -> xml.Markup:
    return xml.element("atom:link", {"rel": _RELATION + relation, "href": href})


def _head(base: str, name: str, code: str) -> xml.Attributes:
    namespaces = xml.xmlns("adtcore", "abapsource", "atom")
    return {"xml:base": base, **xml.core(name=name, type=code), **namespaces}


@route("GET", "functions/groups/{name}/objectstructure")
def _group(call: Call) -> Reply:
    if not call.system.release.modern:
        return errors.no_endpoint()
    group = workbench.target(call, types.GROUP)
    rows = (
        xml.element(
            _ELEMENT,
            xml.core(name=member.name, type=member.type.code),
            _link("definitionIdentifier", f"{member.uri}/source/main"),
        )
        for member in call.system.repository.members(group)
    )
    source = f"{group.uri}/source/main"
    head, link = _head(source, group.name, group.type.code), _link("definitionIdentifier", source)
    return xml.document(xml.element(_ELEMENT, head, link, *rows), call.negotiate(_MEDIA_TYPE))


@route("GET", "repository/objectstructure")
def _tree(call: Call) -> Reply:
    """A function group's members as a flat list of nodes, below a folder for each kind."""
    name, repository = call.parameter("objectname").upper(), call.system.repository
    if call.parameter("objecttype") != types.GROUP.code:
        raise errors.bad_request("Only function groups are simulated")
    if (group := repository.find(Address(types.GROUP, name))) is None:
        raise errors.not_found(name)
    nodes: list[xml.Markup] = []

    def add(parent: int, **values: str | bool) -> int:
        number = len(nodes) + 2
        ids = {"nodeid": f"{number:06d}", "parentid": f"{parent:06d}"}
        nodes.append(xml.element("projectexplorer:node", ids, values))
        return number

    for row, title, code in [
        (types.GROUP_INCLUDE, "Includes", types.INCLUDE.code),
        (types.FUNCTION, "Function Modules", types.FUNCTION.code),
    ]:
        if members := [each for each in repository.members(group) if each.type is row]:
            folder = add(1, isfolder=True, description=title, objecttype=code)
            for each in members:
                named = {"description": each.name, "objectname": each.name, "objecturi": each.uri}
                add(folder, isfolder=False, objecttype=row.code, **named)
    namespace = {"xmlns:projectexplorer": "http://www.sap.com/adt/projectexplorer"}
    root = xml.element("projectexplorer:objectstructure", namespace, *nodes)
    return xml.document(root, vendor("projectexplorer.objectstructure"))
