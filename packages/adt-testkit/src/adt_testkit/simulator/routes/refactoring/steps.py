"""Evaluating and previewing a refactoring. The wording of the refusals is our own."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from xml.etree import ElementTree as ET

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.routes import package_changes
from adt_testkit.simulator.routes.navigation import symbols
from adt_testkit.simulator.routes.navigation.symbols import Text
from adt_testkit.simulator.routes.navigation.tokens import NAME
from adt_testkit.simulator.routes.refactoring.declarations import Declared, outline
from adt_testkit.simulator.routes.refactoring.extraction import (
    Change,
    Extraction,
    Position,
    extraction,
)
from adt_testkit.simulator.routes.refactoring.meanings import Meanings
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import RepositoryObject
from adt_testkit.simulator.syntax import Checker
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import XML, Reply
from adt_testkit.simulator.wire.xml import Markup, core, document, element, xmlns

_RESOURCE = Collection(
    "refactorings", "Refactoring", ("adt/categories/refactorings", "refactoring")
)
_RELATION = "http://www.sap.com/adt/relations/refactoring/"
_NAMESPACE = "http://www.sap.com/adt/refactoring/{}refactoring"
_RANGE = re.compile(r"#start=(\d+),(\d+);end=(\d+),(\d+)")
_NEW_NAME = re.compile(rf"(?=\D)(?=.{{1,30}}$)(?:{NAME}|<\w+>)")


@route("POST", _RESOURCE.path, listed=_RESOURCE)
def _step(call: Call) -> Reply:
    step, kind = call.parameter("step"), call.request.query.get("rel", "").removeprefix(_RELATION)
    handler = {
        ("evaluate", "rename"): _evaluate_rename,
        ("preview", "rename"): _preview_rename,
        ("evaluate", "extractmethod"): _evaluate_extraction,
        ("preview", "extractmethod"): _preview_extraction,
    }.get((step, kind))
    return document(handler(call), XML) if handler else package_changes.move(call)


def _selection(call: Call, uri: str) -> tuple[Meanings, Text, Position, Position]:
    """A user works on the drafts of the addressed object and their own, and else on active text."""
    repository = call.system.repository
    addressed, part = symbols.addressed(repository, uri)

    @cache
    def texts(item: RepositoryObject) -> list[Text]:
        found = []
        for name, each in item.parts.items() if item.type.language == "abap" else ():
            is_own = item is addressed or each.newest.author == call.user
            found.append(Text(item, name, each.shown(None if is_own else "active").text))
        return found

    text = next((each for each in texts(addressed) if each.part == part), None)
    if not (text and (span := _RANGE.search(uri))):
        raise errors.bad_request("The URI must be that of an ABAP source, with a range")
    start, end = (_read(text, *map(int, span.group(at, at + 1))) for at in (1, 3))
    return Meanings(repository, texts), text, start, end


def _line(text: Text, number: int) -> str:
    return "".join(text.source.split("\n", number)[number - 1 : number])


def _read(text: Text, line: int, units: int) -> Position:
    """ABAP counts columns in UTF-16 units."""
    return line, len(
        _line(text, line).encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore")
    )


def _written(text: Text, line: int, column: int) -> str:
    return f"{line},{len(_line(text, line)[:column].encode('utf-16-le')) // 2}"


def _target(call: Call, uri: str) -> tuple[Meanings, Declared]:
    meanings, text, (line, column), _ = _selection(call, uri)
    for sentence in outline(text).sentences:
        for at, token in enumerate(sentence.tokens):
            covers = token.line == line and token.column <= column < token.end
            if covers and (found := meanings.of(sentence, at)):
                return meanings, found
    raise errors.bad_request("The selection names nothing that can be renamed")


def _occurrences(meanings: Meanings, target: Declared) -> Iterator[Change]:
    """Other objects are found through the where-used index, which knows only active text."""
    name, home = target.token.text, target.sentence.text
    for item in [home.item] if target.sentence.header else meanings.repository.objects.values():
        indexed = (name in text.source.upper() for text in symbols.active_texts(item))
        for text in meanings.texts(item) if item is home.item or any(indexed) else ():
            sentences = outline(text).sentences if name in text.source.upper() else ()
            tokens = {
                each.tokens[at]
                for each in sentences
                if name in each.words
                for at, word in enumerate(each.words)
                if word == name and meanings.of(each, at) is target
            }
            yield from (Change(text, t[1:], (t.line, t.end)) for t in sorted(tokens))


def _generic(title: str, uri: str, sources: list[tuple[Text, list[Change]]]) -> Markup:
    def generic(name: str, *content: str) -> Markup:
        return element(f"generic:{name}", *content)

    def delta(change: Change) -> Markup:
        start, end = (_written(change.text, *at) for at in (change.start, change.end))
        span = f"#start={start};end={end}"
        old, new = generic("contentOld", change.old), generic("contentNew", change.new)
        return generic("textReplaceDelta", generic("rangeFragment", span), old, new)

    def affected(text: Text, changes: list[Change]) -> Markup:
        item = text.item
        about = core(uri=text.uri, type=item.type.code, name=item.name)
        if item.type is types.CLASS:  # SAP names the include of the class pool.
            about = core(
                uri=text.uri, type="CLAS/I", name=f"{item.name:=<30}CS", parentUri=item.uri
            )
        deltas = generic("textReplaceDeltas", *map(delta, changes))
        content = deltas, generic("userContent")
        return element("generic:affectedObject", xmlns("adtcore"), about, *content)

    return element(
        "generic:genericRefactoring",
        {"xmlns:generic": _NAMESPACE.format("generic")},
        generic("title", title),
        generic("adtObjectUri", uri),
        generic("affectedObjects", *(affected(*each) for each in sources)),
        generic("transport"),
        generic("ignoreSyntaxErrorsAllowed", "false"),
        generic("ignoreSyntaxErrors", "false"),
        generic("userContent"),
    )


def _by_source(changes: list[Change]) -> list[tuple[Text, list[Change]]]:
    return [(text, list(own)) for text, own in groupby(changes, lambda change: change.text)]


def _sent(call: Call, kind: str, root: str, field: str) -> tuple[ET.Element, str, str]:
    """The document of a preview, the URI that was evaluated, and the checked new name."""
    own, generic = (f"{{{_NAMESPACE.format(each)}}}" for each in (kind, "generic"))
    sent = call.document(own + root, XML)
    for affected in sent.iter(f"{generic}affectedObject"):
        if affected.find(f"{generic}textReplaceDeltas") is None:
            raise errors.invalid_data("System expected the element 'textReplaceDeltas'")
    name = sent.findtext(own + field, "")
    if not _NEW_NAME.fullmatch(name):
        raise errors.bad_request(f"The name {name} is not valid")
    return sent, sent.findtext(f".//{generic}adtObjectUri", ""), name


def _evaluate_rename(call: Call) -> Markup:
    uri = call.parameter("uri")
    meanings, target = _target(call, uri)
    name = target.token.text.lower()
    return element(
        "rename:renameRefactoring",
        {"xmlns:rename": _NAMESPACE.format("rename")},
        element("rename:oldName", name),
        element("rename:newName", name),
        _generic("Rename", uri, _by_source(list(_occurrences(meanings, target)))),
        element("rename:userContent"),
    )


def _preview_rename(call: Call) -> Markup:
    sent, uri, name = _sent(call, "rename", "renameRefactoring", "newName")
    meanings, target = _target(call, uri)
    owner = meanings.owner(target.sentence)
    is_member = owner and target.siblings is owner.inner
    inherited = is_member and meanings.member(owner, name.upper())
    if inherited or (target.kind, name.upper()) in target.siblings:
        raise errors.bad_request(f"{name.upper()} has already been declared")
    return Markup(ET.tostring(sent, "unicode"))


def _extraction(call: Call, uri: str) -> tuple[Meanings, Extraction]:
    selection = _selection(call, uri)
    meanings, text = selection[:2]
    if any(each.fails for each in call.system.state(Checker).check(text.item.type, text.source)):
        raise errors.bad_request("The source has syntax errors")
    return meanings, extraction(*selection)


def _evaluate_extraction(call: Call) -> Markup:
    def own(tag: str, *content: str) -> Markup:
        return element(f"extractmethod:{tag}", *content)

    uri = call.parameter("uri")
    _, found = _extraction(call, uri)
    parameters = [
        own(
            "parameter",
            *(own(tag, each.name) for tag in ("id", "name")),
            *(own("direction", each.direction), own("byValue", "false")),
            *(own("typeType", "type"), own("type", each.type), own("userContent")),
        )
        for each in found.parameters
    ]
    return element(
        "extractmethod:extractMethodRefactoring",
        {"xmlns:extractmethod": _NAMESPACE.format("extractmethod")},
        *(own("name"), own("isStatic", str(found.is_static).lower())),
        *(own("visibility", "private"), own("classBasedExceptions", "false")),
        *(own("parameters", *parameters), own("exceptions"), own("content", found.content)),
        _generic("Extract Method", uri, [(found.text, [])]),
        own("className", found.owner.token.text),
        *(own("isEventAllowed", "false"), own("isEvent", "false")),
        *(own("userContent"), own("isForTesting", "false")),
    )


def _preview_extraction(call: Call) -> Markup:
    sent, uri, name = _sent(call, "extractmethod", "extractMethodRefactoring", "name")
    meanings, found = _extraction(call, uri)
    if sent.findtext("{*}className") != found.owner.token.text:
        raise errors.bad_request("The class is not that of the selection")
    if meanings.member(found.owner, name.upper()):
        raise errors.bad_request(f"{name.upper()} has already been declared")
    return _generic("Extract Method", uri, _by_source(found.changes(name)))
